//! One line of a dataset. Users script against these fields, so they are only ever added to.

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};

use crate::base::value::{Text, Value};

/// The version of the dataset format, which covers how a world's cells are drawn.
pub const FORMAT: u32 = 1;

/// The gold of a turn with nothing to do.
pub const NO_PLAN: &str = "print(\"No planning needed\")";

/// What `asks` holds when the gold asks whether to go ahead with a write.
pub const CONFIRMATION: &str = "confirmation";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    Train,
    Validation,
    Test,
}

impl Split {
    pub const ALL: [Self; 3] = [Self::Train, Self::Validation, Self::Test];

    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Validation => "validation",
            Self::Test => "test",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dialogue {
    pub format: u32,
    pub id: String,
    pub domain: Text,
    pub mix: Text,
    pub split: Split,
    pub locale: Text,
    pub shape: Text,
    /// An object of facts that the prompt shows, such as who is signed in.
    pub context: Value,
    /// The pack's tools on offer, where that is not all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Text>>,
    pub turns: Vec<Turn>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// Counts from 1. The prompt shows only the current visit's conversation.
    pub visit: u32,
    pub now: NaiveDateTime,
    pub user: String,
    pub moves: Vec<Text>,
    pub mentions: Vec<Mention>,
    pub think: String,
    /// The gold in the code dialect.
    pub plan: String,
    /// The same gold in the calls dialect.
    pub calls: Vec<Call>,
    pub answers: Vec<Answer>,
    /// The parameters that the gold asks for, or [`CONFIRMATION`].
    pub asks: Vec<Text>,
    /// The calls that wait for the user's answer, with the arguments known so far.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<Pending>,
    /// The whole expected cache after the turn.
    pub cache: Vec<CacheEntry>,
    pub assistant: String,
    /// The pack's links that the turn walks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Text>,
    /// Digests of the frames in `user` that are held out from the other splits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Text>,
}

/// Where the user states a value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    /// An exact part of the user's text.
    pub text: Text,
    /// The parameter; for a distractor, the value kind.
    pub slot: Text,
    /// In wire form. Each item of a list, and each spoken end of a range, has its own mention.
    pub value: Value,
    pub role: Role,
    /// How the value is put, where that is not plainly: a kind of date phrase, `reference` (it points at something
    /// earlier), `topic` (it says which request is meant) or `implied` (the phrase stands for the whole argument).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<Text>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Used,
    Superseded,
    Distractor,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Counts from 1. A call needs the results of earlier steps only.
    pub step: u32,
    /// The cache key of its result.
    pub key: Text,
    pub name: Text,
    pub arguments: Value,
}

/// A result that the user asked for in this turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub key: Text,
    pub ordered: bool,
    /// The result has no rows on purpose: the user asked for too much, or the tool refused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub empty: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    pub name: Text,
    pub arguments: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CacheEntry {
    pub key: Text,
    pub summary: String,
    pub rows: usize,
    pub stale: bool,
}
