//! The user says yes, or no, to a write that the assistant has restated, or sees a mistake in it.

use super::{revise, shift_date};
use crate::base::random::Random;
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::{Change, Intent, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

const WITHDRAWING_SHARE: f64 = 0.035;
const CORRECTING_SHARE: f64 = 0.07;
const SHIFTING_SHARE: f64 = 0.08;

pub fn say(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let (index, intent) = turn.waiting(Status::AwaitingConfirmation)?;
    let with = |status: Status| Intent { status, ..intent.clone() };
    let may_correct = turn.room > 1 && intent.correction.is_none() && intent.each.is_none() && !intent.rethought;
    if may_correct
        && turn.feels_like(random, Move::Revise, CORRECTING_SHARE)
        && let Some(change) = revise::say(turn, random, index)
    {
        return Some(change);
    }
    if may_correct
        && turn.feels_like(random, Move::ShiftDate, SHIFTING_SHARE)
        && let Some(change) = shift_date::before_confirming(turn, random, index)
    {
        return Some(change);
    }
    if turn.goal.tools.is_empty() && turn.feels_like(random, Move::Withdraw, WITHDRAWING_SHARE) {
        return Some(Change::says(Move::Withdraw, UserAct::Withdraw).edits(
            index,
            with(Status::Withdrawn),
            Want::Nothing,
        ));
    }
    let status = if intent.correction.is_some() { Status::Refused } else { Status::Done };
    let mut change = Change::says(Move::Confirm, UserAct::Confirm).edits(index, with(status), Want::Result);
    change.moves.extend(intent.each.as_ref().map(|_| Move::Each));
    Some(change)
}
