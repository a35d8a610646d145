//! The user wants another than what was offered.

use std::rc::Rc;

use super::Item;
use crate::engine::generate::scenario::acts::{Cause, UserAct};
use crate::engine::generate::scenario::state::{Change, IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::Order;
use crate::engine::record::Move;

fn say(turn: &TurnContext, index: IntentId, order: Option<Order>, want: Want) -> Option<Change> {
    let act = UserAct::Alternative { topic: turn.topic(index)?, order };
    turn.shown(index)
        .map(|_| Change::says(Move::Alternative, act).edits(index, turn.state.intents[index].clone(), want))
}

/// The row at this place of the order whose rows are being offered.
pub fn next(index: IntentId, order: Order, place: usize, cause: Option<Cause>) -> Item {
    Rc::new(move |turn, _| Some(Change { cause, ..say(turn, index, Some(order), Want::Ranked(order, place))? }))
}

/// More rows of a long list.
pub fn more(index: IntentId) -> Item {
    Rc::new(move |turn, _| say(turn, index, None, Want::More))
}
