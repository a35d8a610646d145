//! Why a turn fails.

use serde::{Deserialize, Serialize};

/// The first scoring rule that a reply breaks, in the order of the rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Its request failed, so there is no reply.
    Unanswered,
    Missing,
    Truncated,
    Syntax,
    UnknownTool,
    InvalidCall,
    Stale,
    Unsupported,
    Error,
    Limit,
    Policy,
    WrongWrite,
    MissingWrite,
    UnwantedWrite,
    ShouldAsk,
    NeedlessQuestion,
    NoAction,
    WrongTool,
    WrongArgument,
    MissingArgument,
    ExtraArgument,
    Incomplete,
    StrayCall,
    Unsaved,
    WastedCalls,
    FalseClaim,
    BadConfirmation,
    ShouldDecline,
    InventedValue,
    WrongAnswer,
}

/// The name that it has in JSON.
impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What stopped a call or a plan. It is a result of scoring, never an error of ours.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub reason: Reason,
    pub message: String,
}

impl Fault {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }

    /// Whether a call raised for how it was written.
    pub fn is_malformed(&self) -> bool {
        matches!(self.reason, Reason::Syntax | Reason::UnknownTool | Reason::InvalidCall)
    }
}

impl From<crate::base::value::python::Unparsed> for Fault {
    fn from(unparsed: crate::base::value::python::Unparsed) -> Self {
        match unparsed {
            crate::base::value::python::Unparsed::Syntax(message) => Self::new(Reason::Syntax, message),
            crate::base::value::python::Unparsed::Limit(message) => Self::new(Reason::Limit, message),
        }
    }
}
