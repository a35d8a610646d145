//! Dialogues of the errands that a pack writes itself.
//!
//! A `request` is drawn from the world, its verdict first. Its `gold` is code that is put together from the pack's finds
//! and checks, and then run. In `talk` the user and the gold take turns.

mod gold;
mod request;
mod talk;

use std::rc::Rc;

use strum::VariantArray;

pub use self::request::Request;
pub use self::talk::{Talk, play_errands};
use crate::base::value::{Text, Value};
use crate::engine::pack::{FindId, RuleId};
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
    /// After a refusal, they put this anew.
    Instead(FindId),
    /// They think of more, which is all that this request holds.
    Add(Rc<Request>),
    Insist,
    Confirm,
    Withdraw,
    Close,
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

/// A turn without its words.
#[derive(Clone)]
pub struct Exchange {
    pub request: Rc<Request>,
    pub says: Says,
    pub reply: Reply,
    /// By find, what the assistant has worked out.
    pub values: Rc<[Value]>,
    /// For each step of the code, the find that it is for; a write has none. The calls take only the first few.
    pub steps: Vec<Option<FindId>>,
    /// The record, but for its sentences.
    pub turn: Turn,
}
