//! Chat messages, and the two ways in which they are written as JSON.

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::base::random::{Dice, Draw};
use crate::base::value::{Text, Value};

#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    System(String),
    User(String),
    Assistant { content: String, calls: Vec<ToolCall> },
    Tool { id: Text, name: Text, content: String },
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    pub id: Text,
    pub name: Text,
    pub arguments: Value,
}

/// How a call's arguments are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Arguments {
    /// As chat templates want them: given a string, some encode it twice
    Object,
    /// As OpenAI's API wants them
    #[value(name = "string")]
    Encoded,
}

/// A tool as the chat APIs describe one.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ToolSchema {
    pub name: Text,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Json,
}

impl ToolSchema {
    /// Reads back a list of what [`Self::json`] wrote.
    pub fn all_in(tools: &Json) -> Vec<std::sync::Arc<Self>> {
        let read = |function: &Json| Self {
            name: function["name"].as_str().unwrap_or_default().into(),
            description: function["description"].as_str().unwrap_or_default().into(),
            parameters: function["parameters"].clone(),
        };
        tools.as_array().into_iter().flatten().map(|tool| read(&tool["function"]).into()).collect()
    }

    pub fn json(&self) -> Json {
        json!({"type": "function", "function": self})
    }
}

/// Nine letters or digits, which is all that Mistral's template takes.
pub fn call_id(seed: u64) -> Text {
    const ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    let mut dice = Dice(seed);
    (0..9).map(|_| char::from(ALPHABET[dice.below(ALPHABET.len())])).collect()
}

impl Message {
    pub fn said(content: impl Into<String>) -> Self {
        Self::Assistant { content: content.into(), calls: Vec::new() }
    }

    pub fn content(&self) -> &str {
        match self {
            Self::System(content)
            | Self::User(content)
            | Self::Assistant { content, .. }
            | Self::Tool { content, .. } => content,
        }
    }

    pub fn calls(&self) -> &[ToolCall] {
        if let Self::Assistant { calls, .. } = self { calls } else { &[] }
    }

    /// `content` is never null, which breaks several chat templates.
    pub fn json(&self, style: Arguments) -> Json {
        let call = |ToolCall { id, name, arguments }: &ToolCall| {
            let arguments = match style {
                Arguments::Object => json!(arguments),
                Arguments::Encoded => json!(json!(arguments).to_string()),
            };
            json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
        };
        match self {
            Self::System(content) => json!({"role": "system", "content": content}),
            Self::User(content) => json!({"role": "user", "content": content}),
            Self::Assistant { content, calls } if calls.is_empty() => json!({"role": "assistant", "content": content}),
            Self::Assistant { content, calls } => {
                json!({"role": "assistant", "content": content, "tool_calls": calls.iter().map(call).collect::<Json>()})
            }
            Self::Tool { id, name, content } => {
                json!({"role": "tool", "tool_call_id": id, "name": name, "content": content})
            }
        }
    }
}

pub fn messages_json(messages: &[Message], style: Arguments) -> Json {
    messages.iter().map(|message| message.json(style)).collect()
}
