//! The user hears that a rule forbids their request. They may insist, and may take what is offered in its place.

use std::rc::Rc;

use crate::base::random::Random;
use crate::engine::generate::scenario::acts::{Stated, UserAct};
use crate::engine::generate::scenario::policy::{Refusal, Ruled};
use crate::engine::generate::scenario::state::{Change, Intent, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

const INSISTING_SHARE: f64 = 0.25;
const ACCEPTING_SHARE: f64 = 0.75;

/// With nothing, the user lets it go.
pub fn react(turn: &TurnContext, random: &mut Random, ruled: &Ruled) -> Option<Change> {
    let refusal = ruled.refusal.as_ref().filter(|refusal| refusal.hand_over.is_none())?;
    // In a round no offer goes unanswered, so the last turn is kept for that.
    let is_last = turn.goal.is_round && turn.room < 2 && turn.goal.tools.is_empty() && !turn.goal.is_out_of_turns();
    let taken = is_last.then(|| take_offer(turn, refusal)).flatten();
    if taken.is_some() || turn.room == 0 {
        return taken;
    }
    if turn.state.last_move != Some(Move::Insist) && turn.feels_like(random, Move::Insist, INSISTING_SHARE) {
        let again = Ruled { facts: Vec::new(), decisions: vec![(refusal.rule, false)], ..ruled.clone() };
        let mut change = Change { ruled: Some(Rc::new(again)), ..Change::says(Move::Insist, UserAct::Insist) };
        change.add_move(Move::Forbidden);
        return Some(change);
    }
    (turn.goal.is_round || turn.feels_like(random, Move::Retry, ACCEPTING_SHARE))
        .then(|| take_offer(turn, refusal))
        .flatten()
}

/// The offer has stated the whole call, so taking it is the user's agreement too.
fn take_offer(turn: &TurnContext, refusal: &Refusal) -> Option<Change> {
    let ((index, intent), offered) = (turn.waiting(Status::Forbidden)?, refusal.instead.as_ref()?);
    let mut changed = offered.iter().filter(|given| !intent.arguments.contains(given));
    let (at, value) = changed.next().filter(|_| changed.next().is_none())?;
    let taken = Intent { status: Status::Done, ..turn.rewritten(intent, offered.clone())? };
    let retry = UserAct::Retry { tool: intent.tool, stated: Stated::plain(*at, value.clone()) };
    Some(Change::says(Move::Retry, retry).edits(index, taken, Want::Result))
}
