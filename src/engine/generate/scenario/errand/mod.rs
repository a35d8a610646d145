//! Dialogues of the errands that a pack writes itself.
//!
//! `talk` sets a dialogue's course. A `request` and its `truth` are drawn from the world until it gets the verdict that is
//! its `aim`. Its `gold` is code that is put together from the pack's finds and checks, with the `calls` that the cache
//! cannot spare. The user and the gold then `pursue` it, and each turn gets a `record`.

mod aim;
mod calls;
mod gold;
mod pursue;
mod record;
mod request;
mod talk;
mod truth;

use std::rc::Rc;

use strum::VariantArray;

pub use self::request::Request;
pub use self::talk::{Talk, play_errands};
use crate::base::value::{Text, Value};
use crate::engine::pack::{FindId, RuleId, ToolId};
use crate::engine::record::{Move, Turn};

/// Stands in an exchange's code for the question, which has no words yet.
pub const QUESTION: &str = "seek_information()";

/// A pack knows the moves only by their names.
pub fn move_of(name: Option<&Text>) -> Option<Move> {
    Move::VARIANTS.iter().copied().find(|kind| name.is_some_and(|name| name == kind.name()))
}

/// What the user says.
#[derive(Debug, Clone)]
pub enum Says {
    Request {
        /// They say that this rule allows it, which may be false.
        claim: Option<RuleId>,
    },
    Answer(FindId),
    /// After a refusal, they put these anew.
    Instead(Vec<FindId>),
    /// After a refusal, they do without what this request holds.
    Forgo(Rc<Request>),
    /// They think of more, which is all that this request holds.
    Add(Rc<Request>),
    /// They take back what this request holds.
    Drop(Rc<Request>),
    /// Asked to confirm, they put these anew.
    Rethink(Vec<FindId>),
    Insist,
    Confirm,
    Withdraw,
    Close,
}

impl Says {
    /// It changes a request that has had its answer.
    pub fn amends(&self) -> bool {
        self.follows_refusal() || matches!(self, Self::Add(_) | Self::Drop(_) | Self::Rethink(_))
    }

    /// It changes a request that was refused.
    pub fn follows_refusal(&self) -> bool {
        matches!(self, Self::Instead(_) | Self::Forgo(_))
    }
}

/// What the assistant says. The user knows nothing of it but this.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    Ask(FindId),
    Confirm,
    Done,
    Refuse(RuleId),
    Withdrawn,
    Close,
}

/// Calls that are made together.
#[derive(Clone, Copy)]
pub struct Step {
    pub tool: ToolId,
    /// What they are for. A write has none.
    pub find: Option<FindId>,
    /// They only fetch again what a write has made stale.
    pub is_again: bool,
}

/// A turn without its words.
#[derive(Clone)]
pub struct Exchange {
    pub request: Rc<Request>,
    pub says: Says,
    pub reply: Reply,
    /// The rules that the code tests, and the reply that it comes to if they all hold.
    pub tested: Vec<RuleId>,
    pub innermost: Reply,
    /// How many of those it tests on what the cache holds, before its first call.
    pub at_hand: usize,
    /// By find and then by note, what the assistant has worked out.
    pub values: Rc<[Value]>,
    /// The same a turn earlier. It is empty in a request's first turn.
    pub earlier: Rc<[Value]>,
    /// The steps of the code. The calls take only the first few.
    pub steps: Vec<Step>,
    /// The record, but for its sentences.
    pub turn: Turn,
}
