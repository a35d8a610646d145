//! What a user can say. Each move changes the intents; none writes a plan, so they combine freely.

pub mod accept;
pub mod alternative;
pub mod answer;
pub mod chat;
pub mod clarify;
pub mod conditional;
pub mod confirm;
pub mod decline;
pub mod each;
pub mod forbidden;
mod indifferent;
pub mod inquire;
mod multi;
pub mod narrow;
pub mod nearest;
pub mod recall;
pub mod request;
pub mod retry;
pub mod revert;
pub mod revise;
pub mod select;
mod self_correct;
mod shift_date;
pub mod tally;
mod underspecify;

use std::rc::Rc;

use super::state::Change;
use super::turn_context::TurnContext;
use crate::base::random::Random;

/// Something that the user means to say. How it is put depends on what has been said by then.
pub type Item = Rc<dyn Fn(&TurnContext, &mut Random) -> Option<Change>>;

/// Adds the moves that go along with another.
pub fn garnish(turn: &TurnContext, random: &mut Random, change: &mut Change) {
    self_correct::add(turn, random, change);
    indifferent::add(turn, random, change);
}
