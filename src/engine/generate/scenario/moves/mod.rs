//! The moves. Each proposes a change to the intents; none writes a plan, so they combine freely.

mod answer;
mod chat;
mod confirm;
mod decline;
mod multi;
mod narrow;
mod nearest;
mod recall;
mod request;
mod retry;
mod revert;
mod revise;
mod select;
mod self_correct;
mod shift_date;
mod underspecify;

use strum::{EnumCount, VariantArray};

use super::state::{Change, Status};
use super::turn_context::TurnContext;
use crate::base::random::Random;
use crate::engine::record::Move;

/// How a move is drawn.
pub struct Proposer {
    /// Its usual weight when the user is free to say anything. With 0 it only replies, or goes along with another.
    weight: f64,
    /// It takes up one of the mix's intents.
    pub opens: bool,
    pub tries: usize,
    pub propose: fn(&TurnContext, &mut Random) -> Option<Change>,
}

const fn entry(
    weight: f64,
    opens: bool,
    tries: usize,
    propose: fn(&TurnContext, &mut Random) -> Option<Change>,
) -> Proposer {
    Proposer { weight, opens, tries, propose }
}

fn along_with_another(_: &TurnContext, _: &mut Random) -> Option<Change> {
    None
}

pub fn proposer(kind: Move) -> Proposer {
    match kind {
        Move::Request => entry(1.0, true, 6, request::propose),
        Move::Underspecify => entry(0.45, true, 2, underspecify::propose),
        Move::Multi => entry(0.22, true, 2, multi::propose),
        Move::Narrow => entry(3.2, false, 2, narrow::propose),
        Move::Revise => entry(2.6, false, 4, revise::propose),
        Move::Revert => entry(0.9, false, 1, revert::propose),
        Move::ShiftDate => entry(0.8, false, 2, shift_date::propose),
        Move::Select => entry(1.3, true, 2, select::propose),
        Move::Nearest => entry(2.0, false, 1, nearest::propose),
        Move::Recall => entry(0.3, false, 2, recall::propose),
        Move::Decline => entry(0.25, false, 3, decline::propose),
        Move::Chat => entry(0.35, false, 1, chat::propose),
        Move::Answer => entry(0.0, false, 1, answer::propose),
        Move::Relax => entry(0.0, false, 12, revise::relax),
        Move::Confirm => entry(0.0, false, 1, confirm::confirm),
        Move::Withdraw => entry(0.0, false, 1, confirm::withdraw),
        Move::Retry => entry(0.0, false, 1, retry::propose),
        Move::Act | Move::Carry | Move::SelfCorrect => entry(0.0, false, 0, along_with_another),
    }
}

/// Whether a move only ever follows from the turn before.
pub fn is_reply(kind: Move) -> bool {
    let Proposer { weight, tries, .. } = proposer(kind);
    weight == 0.0 && tries > 0
}

/// Each move's weight now. When `pressed`, the turns that are left are all needed for the mix.
pub fn weights(turn: &TurnContext, pressed: bool) -> [f64; Move::COUNT] {
    let state = turn.state;
    let waiting = turn.waiting().map(|(_, intent)| intent.status);
    let next = state.pending_tools.last().map(|tool| &turn.pack.tools[*tool]);
    std::array::from_fn(|index| {
        let kind = Move::VARIANTS[index];
        let (known, factor) = (proposer(kind), turn.recipe.factor(kind));
        // What must be said is said whatever its weight.
        let owed = factor.max(1e-6);
        match (waiting, kind) {
            (Some(Status::Incomplete), Move::Answer)
            | (Some(Status::Refused), Move::Retry)
            | (Some(Status::Done), Move::Relax) => owed,
            (Some(Status::AwaitingConfirmation), Move::Confirm) => 4.0 * owed,
            (Some(Status::AwaitingConfirmation), Move::Withdraw) => factor,
            (Some(Status::AwaitingConfirmation), Move::Revise) if turn.spare_turns > 0 => factor,
            (Some(_), _) => 0.0,
            (None, Move::Decline) if state.withheld.is_some() && !state.intents.is_empty() => 3.0,
            (None, Move::Request) if next.is_some() => {
                let factor =
                    if next.is_some_and(|tool| tool.writes()) { turn.recipe.factor(Move::Act).max(1e-6) } else { owed };
                // Without the cache, a row can be pointed at only while the assistant's list is the last thing said.
                let now_or_never = turn.pack.style.picks_only_from_lists && state.focus.is_some();
                factor
                    * if pressed {
                        1.0
                    } else if now_or_never {
                        10.0
                    } else {
                        3.5
                    }
            }
            (None, _) if pressed && (next.is_none() || !known.opens) => 0.0,
            (None, Move::Underspecify | Move::Multi) if next.is_some() && !pressed => known.weight * factor * 3.0,
            (None, Move::Chat | Move::Decline) if turn.pack.style.limits_padding => {
                known.weight * factor * if state.idle_turns < turn.padding() { 0.25 } else { 0.0 }
            }
            // People seldom do the same thing twice running.
            (None, _) if Some(kind) == state.last_move => known.weight * factor * 0.45,
            (None, _) => known.weight * factor,
        }
    })
}

/// Adds the moves that go along with another.
pub fn garnish(turn: &TurnContext, random: &mut Random, change: &mut Change) {
    self_correct::add(turn, random, change);
}
