//! What a model sees of a native call's result.

use serde_json::{Value as Json, json};

use crate::base::fault::Fault;
use crate::base::value::{Text, Value};
use crate::engine::pack::Pack;
use crate::engine::session::Executor;
use crate::engine::session::cache::CAPACITY;
use crate::engine::world::ToolResult;
use crate::eval::chat::Step;

/// Runs a native call. Returns its result's key, and the content of its tool message.
pub fn call_tool(executor: &mut Executor, name: &str, arguments: &Value) -> Result<(Text, String), Fault> {
    let (key, shown) = show_call(executor, name, arguments)?;
    Ok((key, if let Json::String(text) = shown { text } else { shown.to_string() }))
}

/// Whether a model needs the keys of results: only to pass them on.
pub fn uses_keys(pack: &Pack) -> bool {
    pack.style.has_cache_tools || pack.tools.iter().any(|tool| !tool.is_intent())
}

/// Runs a native call. Returns its result's key, and what a model is shown.
pub fn show_call(executor: &mut Executor, name: &str, arguments: &Value) -> Result<(Text, Json), Fault> {
    let fresh: Vec<Text> = executor.cache.entries().iter().filter(|e| !e.stale).map(|e| e.key.clone()).collect();
    let (key, result) = executor.call_native(name, arguments)?;
    let tool = &executor.world.pack.tools[result.tool()];
    let is_bare = tool.shape.is_some() && !uses_keys(executor.world.pack);
    let mut shown = if is_bare { json!({}) } else { json!({"key": key}) };
    if let Some(refusal) = &result.refusal {
        shown["refused"] = json!(refusal.name);
        if let Some(parameter) = refusal.parameter {
            shown["parameter"] = json!(tool.parameters[parameter].place());
        }
        return Ok((key, shown));
    }
    match result.value() {
        Some(value) if is_bare => return Ok((key, json!(value))),
        Some(value) => shown["value"] = json!(value),
        None => {
            shown["count"] = json!(result.rows.len());
            shown["rows"] = json!(first_rows(executor, &result));
        }
    }
    let outdated: Vec<&Text> = fresh.iter().filter(|key| executor.cache.get(key).is_some_and(|e| e.stale)).collect();
    if !outdated.is_empty() {
        shown["now_stale"] = json!(outdated);
    }
    Ok((key, shown))
}

fn first_rows(executor: &Executor, result: &ToolResult) -> Vec<Value> {
    let wide = result.is_wide(executor.world.pack);
    let rows = result.objects(&executor.world).take(result.rows_in_view(executor.world.pack)).map(|row| match row {
        Value::Object(cells) if wide => Value::Object(
            cells.iter().filter(|(_, cell)| !matches!(cell, Value::Null | Value::Bool(false))).cloned().collect(),
        ),
        row => row,
    });
    rows.collect()
}

/// The content of the tool message for a call that raised.
pub fn fault_content(message: &str) -> String {
    json!({"error": message}).to_string()
}

/// Runs a reply's calls in order, and gives the content of each one's tool message.
pub fn tool_results(executor: &mut Executor, steps: &[Step]) -> Vec<String> {
    let results = steps.iter().flat_map(|step| &step.calls).map(|call| {
        let arguments = call.arguments.as_ref().map_err(|(fault, _)| fault.clone());
        let result = arguments.and_then(|arguments| call_tool(executor, &call.name, arguments));
        result.map_or_else(|fault| fault_content(&fault.message), |(_, content)| content)
    });
    results.collect()
}

/// Each key that outlasts the turn, with its rows.
pub fn cache_rows(executor: &Executor) -> Value {
    let entries = executor.cache.entries();
    let kept = entries[entries.len().saturating_sub(CAPACITY)..].iter();
    Value::Object(kept.map(|entry| (entry.key.clone(), entry.result.objects(&executor.world).collect())).collect())
}
