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

use super::state::{Change, Status};
use super::turn_context::TurnContext;
use crate::base::random::Random;

pub struct Move {
    pub name: &'static str,
    /// Its usual weight when the user is free to say anything. With 0 it only replies, or goes along with another.
    weight: f64,
    /// It takes up one of the mix's intents.
    pub opens: bool,
    pub tries: usize,
    pub propose: fn(&TurnContext, &mut Random) -> Option<Change>,
}

const fn entry(
    name: &'static str,
    weight: f64,
    opens: bool,
    tries: usize,
    propose: fn(&TurnContext, &mut Random) -> Option<Change>,
) -> Move {
    Move { name, weight, opens, tries, propose }
}

fn along_with_another(_: &TurnContext, _: &mut Random) -> Option<Change> {
    None
}

pub const MOVES: [Move; 20] = [
    entry("request", 1.0, true, 6, request::propose),
    entry("underspecify", 0.45, true, 2, underspecify::propose),
    entry("multi", 0.22, true, 2, multi::propose),
    entry("narrow", 3.2, false, 2, narrow::propose),
    entry("revise", 2.6, false, 4, revise::propose),
    entry("revert", 0.9, false, 1, revert::propose),
    entry("shift_date", 0.8, false, 2, shift_date::propose),
    entry("select", 1.3, true, 2, select::propose),
    entry("nearest", 2.0, false, 1, nearest::propose),
    entry("recall", 0.3, false, 2, recall::propose),
    entry("decline", 0.25, false, 3, decline::propose),
    entry("chat", 0.35, false, 1, chat::propose),
    entry("answer", 0.0, false, 1, answer::propose),
    entry("relax", 0.0, false, 12, revise::relax),
    entry("confirm", 0.0, false, 1, confirm::confirm),
    entry("withdraw", 0.0, false, 1, confirm::withdraw),
    entry("retry", 0.0, false, 1, retry::propose),
    entry("act", 0.0, false, 0, along_with_another),
    entry("carry", 0.0, false, 0, along_with_another),
    entry("self_correct", 0.0, false, 0, along_with_another),
];

pub fn move_names() -> impl Iterator<Item = &'static str> {
    MOVES.iter().map(|known| known.name)
}

/// Whether a move only ever follows from the turn before.
pub fn is_reply(name: &str) -> bool {
    MOVES.iter().any(|known| known.name == name && known.weight == 0.0 && known.tries > 0)
}

/// Each move's weight now. When `pressed`, the turns that are left are all needed for the mix.
pub fn weights(turn: &TurnContext, pressed: bool) -> [f64; MOVES.len()] {
    let state = turn.state;
    let waiting = turn.waiting().map(|(_, intent)| intent.status);
    let next = state.pending_tools.last().map(|tool| &turn.pack.tools[*tool]);
    std::array::from_fn(|index| {
        let (known, factor) = (&MOVES[index], turn.recipe.move_factors()[index]);
        // What must be said is said whatever its weight.
        let owed = factor.max(1e-6);
        match (waiting, known.name) {
            (Some(Status::Incomplete), "answer") | (Some(Status::Refused), "retry") | (Some(Status::Done), "relax") => {
                owed
            }
            (Some(Status::AwaitingConfirmation), "confirm") => 4.0 * owed,
            (Some(Status::AwaitingConfirmation), "withdraw") => factor,
            (Some(Status::AwaitingConfirmation), "revise") if turn.spare_turns > 0 => factor,
            (Some(_), _) => 0.0,
            (None, "decline") if state.withheld.is_some() && !state.intents.is_empty() => 3.0,
            (None, "request") if next.is_some() => {
                let factor =
                    if next.is_some_and(|tool| tool.writes()) { turn.recipe.factor("act").max(1e-6) } else { owed };
                // Without the cache, a row can be pointed at only while the assistant's list is the last thing said.
                let now_or_never = !turn.pack.builtins && state.focus.is_some();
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
            (None, "underspecify" | "multi") if next.is_some() && !pressed => known.weight * factor * 3.0,
            (None, "chat" | "decline") if !turn.pack.builtins => {
                known.weight * factor * if state.idle_turns < turn.padding() { 0.25 } else { 0.0 }
            }
            // People seldom do the same thing twice running.
            (None, name) if name == state.last_move => known.weight * factor * 0.45,
            (None, _) => known.weight * factor,
        }
    })
}

/// Adds the moves that go along with another.
pub fn garnish(turn: &TurnContext, random: &mut Random, change: &mut Change) {
    self_correct::add(turn, random, change);
}
