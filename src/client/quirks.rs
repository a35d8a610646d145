//! What one server demands of a request and others do not. Each is learnt from its refusal.

use serde_json::{Map, Value as Json, json};

use super::response::Words;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Quirks {
    /// OpenAI's reasoning models refuse `max_tokens`, and most other servers know no other name.
    completion_tokens: bool,
    /// DeepSeek and Kimi want their reasoning back, even in messages that the gold wrote.
    reasoning: Reasoning,
    /// Azure refuses a tool whose description has more characters.
    pub longest_description: Option<usize>,
}

/// Which of the assistant's messages must have `reasoning_content`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reasoning {
    #[default]
    None,
    WithCalls,
    All,
}

impl Quirks {
    /// Learns from the refusal of a request that was made under `used`, and tells whether to ask again. Demands only
    /// ever grow, so the asking ends.
    pub fn learn(&mut self, used: Self, complaint: &str) -> bool {
        let words = Words::new(complaint);
        if words.has(&["max completion tokens"]) && words.has(&["not supported"]) {
            self.completion_tokens = true;
        } else if words.has(&["reasoning content"]) && words.has(&["missing", "passed back", "required"]) {
            let next = if used.reasoning == Reasoning::None { Reasoning::WithCalls } else { Reasoning::All };
            self.reasoning = self.reasoning.max(next);
        } else if let Some(longest) = maximum_length(complaint).filter(|_| words.has(&["description"])) {
            self.longest_description = Some(self.longest_description.map_or(longest, |known| known.min(longest)));
        } else {
            return false;
        }
        *self != used
    }

    pub fn apply(&self, body: &mut Map<String, Json>) {
        if self.completion_tokens
            && let Some(most) = body.shift_remove("max_tokens")
        {
            body.entry("max_completion_tokens").or_insert(most);
        }
        for message in items(body, "messages").filter(|message| message["role"] == "assistant") {
            let least = if message["tool_calls"].is_array() { Reasoning::WithCalls } else { Reasoning::All };
            if self.reasoning >= least && message["reasoning_content"].is_null() {
                message["reasoning_content"] = json!("");
            }
        }
        let Some(longest) = self.longest_description else { return };
        for description in items(body, "tools").filter_map(|tool| tool.pointer_mut("/function/description")) {
            *description = description.as_str().unwrap_or_default().chars().take(longest).collect::<String>().into();
        }
    }
}

fn items<'b>(body: &'b mut Map<String, Json>, name: &str) -> impl Iterator<Item = &'b mut Json> + use<'b> {
    body.get_mut(name).and_then(Json::as_array_mut).into_iter().flatten()
}

fn maximum_length(complaint: &str) -> Option<usize> {
    let (_, rest) = complaint.split_once("maximum length")?;
    rest.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}
