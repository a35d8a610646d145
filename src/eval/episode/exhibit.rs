//! What the report shows of a failed episode.

use serde_json::Value as Json;

use super::{Stored, Verdict};
use crate::base::value::Value;
use crate::engine::record::Dialogue;
use crate::engine::world::{RowDiff, StateDiff};
use crate::eval::metrics::{Exhibit, Speaker};

/// The goal, the conversation and the gold's end state, and beside them the agent's end state.
pub fn of(dialogue: &Dialogue, stored: &Stored, verdict: &Verdict) -> (Exhibit, String) {
    let [gold, own] = verdict.end_states.as_deref().map(|states| states.each_ref().map(print)).unwrap_or_default();
    let setting = dialogue.goal.as_ref().map(|goal| goal.summary.clone()).unwrap_or_default();
    let mut conversation = Vec::new();
    for message in &stored.messages {
        let speaker = match message["role"].as_str() {
            Some("system") => Speaker::System,
            Some("user") => Speaker::User,
            Some("tool") => Speaker::Tool,
            _ => Speaker::Assistant,
        };
        let plain = |json: &Json| json.as_str().map_or_else(|| json.to_string(), str::to_owned);
        match message["tool_calls"].as_array().filter(|calls| !calls.is_empty()) {
            Some(calls) => conversation.extend(calls.iter().map(|call| {
                let function = &call["function"];
                (Speaker::Call, format!("{} {}", plain(&function["name"]), plain(&function["arguments"])))
            })),
            None => conversation.push((speaker, message["content"].as_str().unwrap_or_default().to_owned())),
        }
    }
    (Exhibit { setting, conversation, gold, ..Exhibit::default() }, own)
}

/// A line for each row that differs from the start.
fn print(state: &StateDiff) -> String {
    let line = |verb: &str, row: &RowDiff| {
        let cells = if let Value::Object(cells) = &row.after { &cells[..] } else { &[] };
        let cells: Vec<String> = cells.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let key = if row.key.is_null() { String::new() } else { format!(" {}", row.key) };
        format!("{verb} {}{key}({})", row.entity, cells.join(", "))
    };
    let mut lines = Vec::new();
    for (verb, rows) in [("made", &state.made), ("changed", &state.changed), ("deleted", &state.deleted)] {
        lines.extend(rows.iter().map(|row| line(verb, row)));
    }
    lines.join("\n")
}
