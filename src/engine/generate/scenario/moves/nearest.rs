//! The user wants two things close together.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::{Change, Intent, IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::graph::{Edge, Node};
use crate::engine::pack::{Action, Mix, Pack, ToolId};
use crate::engine::record::Move;

/// Whether a tool's rows can be matched with others by distance.
pub fn is_side(pack: &Pack, tool: ToolId) -> bool {
    let mut pairings = pack
        .tools
        .iter()
        .filter_map(|other| if let Action::Nearest(nearest) = &other.action { Some(nearest) } else { None });
    pairings.any(|nearest| nearest.inputs.iter().any(|input| input.entity == pack.tools[tool].entity))
}

/// Whether a mix has two such lists, and takes a row of neither.
pub fn suits(pack: &Pack, mix: &Mix) -> bool {
    let is_taken = |tool: &ToolId| {
        pack.links.iter().any(|link| link.takes && link.from == *tool && mix.intents.contains(&link.to))
    };
    let sides: Vec<&ToolId> = mix.intents.iter().filter(|tool| is_side(pack, **tool)).collect();
    pack.style.has_cache_tools && sides.len() > 1 && !sides.into_iter().any(is_taken)
}

/// For each row of an earlier list, the nearest of this one.
pub fn say(turn: &TurnContext, random: &mut Random, with: IntentId) -> Option<Change> {
    let other = Some(turn.intent(with)).filter(|other| other.rows.len() > 1)?;
    let earlier = turn
        .answered()
        .filter(|(index, each)| *index < with && is_side(turn.pack, each.tool) && each.tool != other.tool);
    let (index, each) = earlier.last()?;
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
    let (tool, nearest) = random.choose(pairings)?;
    let entity = |intent: &Intent| turn.pack.tools[intent.tool].entity;
    let place = |intent: &Intent| {
        let on = nearest.inputs.iter().find(|input| input.entity == entity(intent))?.on;
        let first = turn.world.cell(&intent.rows[0], on);
        intent.rows.iter().all(|row| turn.world.cell(row, on) == first).then_some(first)
    };
    (place(each)? == place(other)?).then_some(())?;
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
