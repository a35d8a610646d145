//! The user says yes, or no, to a write that the assistant has restated.

use crate::base::random::Random;
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::{Change, Intent, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

pub fn confirm(turn: &TurnContext, _: &mut Random) -> Option<Change> {
    let (index, intent) = turn.waiting()?;
    let status = if intent.correction.is_some() { Status::Refused } else { Status::Done };
    Some(Change::says(Move::Confirm, UserAct::Confirm).edits(index, Intent { status, ..intent.clone() }, Want::Result))
}

pub fn withdraw(turn: &TurnContext, _: &mut Random) -> Option<Change> {
    let (index, intent) = turn.waiting()?;
    Some(Change::says(Move::Withdraw, UserAct::Withdraw).edits(
        index,
        Intent { status: Status::Withdrawn, ..intent.clone() },
        Want::Nothing,
    ))
}
