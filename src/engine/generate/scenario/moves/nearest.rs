//! The user wants two things close together.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::scene::Scene;
use crate::engine::generate::scenario::speech::Speech;
use crate::engine::generate::scenario::state::{Change, Goal, Intent};
use crate::engine::pack::Action;
use crate::engine::pack::graph::{Edge, Node};

pub fn propose(scene: &Scene, random: &mut Random) -> Option<Change> {
    let (index, each) = scene.subject(random, |_| true)?;
    let pairings = scene.stage.graph.leaving(Node::Tool(each.tool)).filter_map(|edge| match edge {
        (Node::Tool(tool), Edge::Result) => {
            if let Action::Nearest(nearest) = &scene.pack.tools[tool].action {
                Some((tool, nearest))
            } else {
                None
            }
        }
        _ => None,
    });
    let (tool, nearest) =
        random.choose(pairings).filter(|_| scene.pack.builtins && scene.state.last_move != "nearest")?;
    let entity = |intent: &Intent| scene.pack.tools[intent.tool].entity;
    let place = |intent: &Intent| {
        let on = nearest.inputs.iter().find(|input| input.entity == entity(intent))?.on;
        let first = scene.world.cell(&intent.rows[0], on);
        intent.rows.iter().all(|row| scene.world.cell(row, on) == first).then_some(first)
    };
    let own = place(each)?;
    let (with, other) = random.choose(scene.answered().filter(|(_, other)| {
        entity(other) != entity(each) && other.rows.len() > 1 && place(other).as_ref() == Some(&own)
    }))?;
    let is_done = scene.cache.entries().iter().filter_map(|entry| entry.result.pairing(scene.pack)).any(|sides| {
        [each, other].iter().all(|intent| {
            sides.iter().any(|(input, side)| input.entity == entity(intent) && side.query == intent.query)
        })
    });
    let speech = Speech::Nearest { each: scene.topic(index)?, other: scene.topic(with)? };
    let small = each.rows.len() * other.rows.len() <= 10_000;
    (small && !is_done).then(|| {
        Change::says("nearest", speech).edits(index, scene.state.intents[index].clone(), Goal::Paired { tool, with })
    })
}
