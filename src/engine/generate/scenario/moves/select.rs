//! The user asks for an order, or for the first row in one.

use std::rc::Rc;

use super::Item;
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::{Change, IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::Order;
use crate::engine::record::Move;

pub fn best(index: IntentId, order: Order) -> Item {
    Rc::new(move |turn, _| {
        let change = Change::says(Move::Select, UserAct::Best { topic: turn.topic(index)?, order });
        Some(change.edits(index, turn.state.intents[index].clone(), Want::Ranked(order, 0)))
    })
}

pub fn sort(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    let intent = turn.intent(index);
    let order = random.choose(turn.superlatives(intent))?;
    // Nobody asks for an order that the list seems to be in.
    let cells = turn.shown(index)?.rows().iter().map(|row| turn.world.cell(row, order.column));
    (!cells.is_sorted_by(|a, b| if order.ascending { a <= b } else { a >= b })).then_some(())?;
    let act = UserAct::Sort { topic: turn.topic(index)?, order };
    Some(Change::says(Move::Select, act).edits(index, turn.state.intents[index].clone(), Want::Sorted(order)))
}
