//! What a model sees at a turn. One builder serves training files, `run` and batch inference, so they cannot differ.
//!
//! ```text
//! pack + locale -> signature -+-> listing (code) -+-> Builder -> PromptSource -> PromptTurn -> Prompt, gold
//!                             +-> schema (calls) -+
//! ```

mod aliases;
mod builder;
mod code;
mod cut;
mod lean;
mod learnt;
mod listing;
mod markup;
mod mend;
mod message;
mod names;
mod portable;
mod reasoning;
mod reply;
mod results;
mod schema;
mod sentences;
mod shots;
mod signature;
mod source;
mod split;
mod walk;

pub use aliases::Aliases;
pub use builder::{Builder, Situation};
pub use code::{CODE_TAGS, extract_code, split_at_tag, spoken_text};
pub use cut::{Cut, Retold};
pub use learnt::{learnt, misstates, sentences};
pub use markup::{refuse_markup, written_calls};
pub use mend::mended;
pub use message::{Arguments, Message, ToolCall, ToolSchema, call_id, messages_json};
pub use names::Names;
pub use reasoning::without_reasoning;
pub use reply::{NativeCall, Reply, Step, parsed_call, print_call, too_long};
pub use results::{cache_rows, call_tool, fault_content, show_call, tool_results};
pub use schema::tool_schemas;
pub use sentences::Sentences;
pub use source::{ALL_TURNS, PromptSource, PromptTurn, Visitor};
pub use split::Prompter;
use walk::Walk;
pub use walk::{code_reply, with_thought};

/// How a model calls tools.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// Python that calls the tools, as in T1
    #[default]
    Code,
    /// Native tool calls, as in the chat APIs
    Calls,
}

/// What shapes a prompt.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// How the model calls tools.
    pub dialect: Dialect,
    /// How many solved examples come first.
    pub shots: usize,
    /// Opens the system prompt, in place of the pack's description.
    pub system: Option<String>,
    /// Whether the gold shows reasoning. In the code dialect the model is also asked for it.
    pub reasoning: bool,
    /// Leaves out the notes on tools that a turn can be solved without.
    pub compact: bool,
    /// Leaves the rules and the listing of tools out of the system prompt.
    pub bare: bool,
    /// In the calls dialect, the gold makes one call a message.
    pub single_calls: bool,
}

/// One request to a model.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Prompt {
    pub messages: Vec<Message>,
    /// Empty in the code dialect, whose tools are in the text.
    pub tools: Vec<std::sync::Arc<ToolSchema>>,
}

impl Prompt {
    pub fn tools_json(&self) -> serde_json::Value {
        self.tools.iter().map(|tool| tool.json()).collect()
    }
}
