//! The user wants two things close together.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::{Change, Intent, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::Action;
use crate::engine::pack::graph::{Edge, Node};
use crate::engine::record::Move;

pub fn propose(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let (index, each) = turn.subject(random, |_| true)?;
    let pairings = turn.recipe.graph.leaving(Node::Tool(each.tool)).filter_map(|edge| match edge {
        (Node::Tool(tool), Edge::Result) => {
            if let Action::Nearest(nearest) = &turn.pack.tools[tool].action {
                Some((tool, nearest))
            } else {
                None
            }
        }
        _ => None,
    });
    let (tool, nearest) = random
        .choose(pairings)
        .filter(|_| turn.pack.style.has_cache_tools && turn.state.last_move != Some(Move::Nearest))?;
    let entity = |intent: &Intent| turn.pack.tools[intent.tool].entity;
    let place = |intent: &Intent| {
        let on = nearest.inputs.iter().find(|input| input.entity == entity(intent))?.on;
        let first = turn.world.cell(&intent.rows[0], on);
        intent.rows.iter().all(|row| turn.world.cell(row, on) == first).then_some(first)
    };
    let own = place(each)?;
    let (with, other) = random.choose(turn.answered().filter(|(_, other)| {
        entity(other) != entity(each) && other.rows.len() > 1 && place(other).as_ref() == Some(&own)
    }))?;
    let is_done = turn.cache.entries().iter().filter_map(|entry| entry.result.pairing(turn.pack)).any(|sides| {
        [each, other].iter().all(|intent| {
            sides.iter().any(|(input, side)| input.entity == entity(intent) && side.query == intent.query)
        })
    });
    let act = UserAct::Nearest { each: turn.topic(index)?, other: turn.topic(with)? };
    let small = each.rows.len() * other.rows.len() <= 10_000;
    (small && !is_done).then(|| {
        Change::says(Move::Nearest, act).edits(index, turn.state.intents[index].clone(), Want::Paired { tool, with })
    })
}
