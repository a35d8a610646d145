//! What a model sees of a native call's result.

use serde_json::json;

use crate::base::fault::Fault;
use crate::base::value::{Text, Value};
use crate::engine::session::Executor;
use crate::engine::session::cache::CAPACITY;
use crate::eval::chat::Step;

/// The rows that are shown. They must cover every row that the assistant numbers, which a user may then point at.
const ROWS: usize = 5;
/// A row with more columns than this is wide: fewer are shown, without their false and empty cells.
const NARROW: usize = 12;
pub(super) const WIDE_ROWS: usize = 3;

/// Runs a native call. Returns its result's key, and the content of its tool message.
pub fn call_tool(session: &mut Executor, name: &str, arguments: &Value) -> Result<(Text, String), Fault> {
    let fresh: Vec<Text> = session.cache.entries().iter().filter(|e| !e.stale).map(|e| e.key.clone()).collect();
    let (key, result) = session.call_native(name, arguments)?;
    let mut shown = json!({"key": key});
    if let Some(refusal) = &result.refusal {
        shown["refused"] = json!(refusal.name);
        if let Some(parameter) = refusal.parameter {
            shown["parameter"] = json!(session.world.pack.tools[result.tool()].parameters[parameter].name);
        }
        return Ok((key, shown.to_string()));
    }
    let wide = result.fields(session.world.pack).len() > NARROW;
    let rows = result.objects(&session.world).take(if wide { WIDE_ROWS } else { ROWS }).map(|row| match row {
        Value::Object(cells) if wide => Value::Object(
            cells.into_iter().filter(|(_, cell)| !matches!(cell, Value::Null | Value::Bool(false))).collect(),
        ),
        row => row,
    });
    shown["count"] = json!(result.rows.len());
    shown["rows"] = json!(rows.collect::<Vec<_>>());
    let outdated: Vec<&Text> = fresh.iter().filter(|key| session.cache.get(key).is_some_and(|e| e.stale)).collect();
    if !outdated.is_empty() {
        shown["now_stale"] = json!(outdated);
    }
    Ok((key, shown.to_string()))
}

/// The content of the tool message for a call that raised.
pub fn fault_content(message: &str) -> String {
    json!({"error": message}).to_string()
}

/// Runs a reply's calls in order, and gives the content of each one's tool message.
pub fn tool_results(session: &mut Executor, steps: &[Step]) -> Vec<String> {
    let results = steps.iter().flat_map(|step| &step.calls).map(|call| {
        let arguments = call.arguments.as_ref().map_err(|(fault, _)| fault.clone());
        let result = arguments.and_then(|arguments| call_tool(session, &call.name, arguments));
        result.map_or_else(|fault| fault_content(&fault.message), |(_, content)| content)
    });
    results.collect()
}

/// Each key that outlasts the turn, with its rows.
pub fn cache_rows(session: &Executor) -> Value {
    let entries = session.cache.entries();
    let kept = entries[entries.len().saturating_sub(CAPACITY)..].iter();
    Value::Object(kept.map(|entry| (entry.key.clone(), entry.result.objects(&session.world).collect())).collect())
}
