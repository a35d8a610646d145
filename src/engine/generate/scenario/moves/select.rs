//! The user asks for an order, or picks a row for another request.

use super::request;
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::{Change, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

pub fn propose(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let owed = !turn.state.pending_tools.is_empty();
    if random.chance(if owed { 0.8 } else { 0.2 })
        && let Some(intent) = request::open(turn, random, true)
    {
        return Some(request::announce(turn, intent));
    }
    // A sort takes up nothing of the mix, so it needs a spare turn.
    if owed && turn.spare_turns == 0 || turn.state.last_move == Some(Move::Select) {
        return None;
    }
    let (index, intent) = turn.subject(random, |intent| intent.rows.len() > 2)?;
    let order = random.choose(turn.orders(intent))?;
    let entity = turn.pack.tools[intent.tool].entity;
    let column = turn.pack.entities[entity].columns[order.column].name.as_str();
    let mut entries =
        turn.cache.entries().iter().filter(|entry| entry.result.entity == entity && entry.result.query == intent.query);
    let cells: Vec<_> = intent.rows.iter().map(|row| turn.world.cell(row, order.column)).collect();
    if entries.any(|entry| entry.result.order() == Some((column, order.ascending)))
        || cells.iter().all(|cell| *cell == cells[0])
    {
        return None;
    }
    let act = UserAct::Sort { topic: turn.topic(index)?, order };
    Some(Change::says(Move::Select, act).edits(index, turn.state.intents[index].clone(), Want::Sorted(order)))
}
