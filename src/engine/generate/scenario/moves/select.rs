//! The user asks for an order, or picks a row for another request.

use super::request;
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::scene::Scene;
use crate::engine::generate::scenario::speech::Speech;
use crate::engine::generate::scenario::state::{Change, Goal};

pub fn propose(scene: &Scene, random: &mut Random) -> Option<Change> {
    let owed = !scene.state.agenda.is_empty();
    if random.chance(if owed { 0.8 } else { 0.2 })
        && let Some(intent) = request::open(scene, random, true)
    {
        return Some(request::announce(scene, intent));
    }
    // A sort takes up nothing of the mix, so it needs a spare turn.
    if owed && scene.spare_turns == 0 || scene.state.last_move == "select" {
        return None;
    }
    let (index, intent) = scene.subject(random, |intent| intent.rows.len() > 2)?;
    let order = random.choose(scene.orders(intent))?;
    let entity = scene.pack.tools[intent.tool].entity;
    let column = scene.pack.entities[entity].columns[order.column].name.as_str();
    let mut entries = scene
        .cache
        .entries()
        .iter()
        .filter(|entry| entry.result.entity == entity && entry.result.query == intent.query);
    let cells: Vec<_> = intent.rows.iter().map(|row| scene.world.cell(row, order.column)).collect();
    if entries.any(|entry| entry.result.order() == Some((column, order.ascending)))
        || cells.iter().all(|cell| *cell == cells[0])
    {
        return None;
    }
    let speech = Speech::Sort { topic: scene.topic(index)?, order };
    Some(Change::says("select", speech).edits(index, scene.state.intents[index].clone(), Goal::Sorted(order)))
}
