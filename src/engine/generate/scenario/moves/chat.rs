//! The user thanks, or remarks.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::{Change, Status};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

/// How often a user who has what they came for says so.
/// Any reply passes a parting turn, so more of them would let a constant reply score.
const THANKING_SHARE: f64 = 0.06;
const ACCEPTING_SHARE: f64 = 0.55;

pub fn remark(turn: &TurnContext) -> Option<Change> {
    let follows_help = !matches!(turn.state.last_move, Some(Move::Chat | Move::Decline | Move::Withdraw));
    (follows_help && turn.may(Move::Chat)).then(|| Change::says(Move::Chat, UserAct::Chat { closing: false }))
}

/// The last words, if the user has any. One who has chosen a row mostly says so.
pub fn close(turn: &TurnContext, random: &mut Random, must: bool) -> Option<Change> {
    let has_chosen = !turn.goal.unaccepted.is_empty() && turn.may(Move::Accept) && random.chance(ACCEPTING_SHARE);
    let is_let_down = matches!(turn.state.last_move, Some(Move::Decline | Move::Withdraw | Move::Insist))
        || turn.state.intents.last().is_some_and(|last| last.status == Status::Forbidden);
    let speaks = must || has_chosen || !is_let_down && turn.feels_like(random, Move::Chat, THANKING_SHARE);
    let change = Change::says(Move::Chat, UserAct::Chat { closing: true });
    Some(change).filter(|_| speaks && (must || turn.may(Move::Chat)))
}
