//! The user wants two things close together.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{How, Stated, UserAct};
use crate::engine::generate::scenario::state::{Change, Intent, IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::graph::{Edge, Node};
use crate::engine::pack::{Action, Comparison, Mix, Pack, ToolId};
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

/// A list narrowed to one row that the assistant has named, by that name.
fn singled_out(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<(Stated, Intent)> {
    let (intent, tool) = (turn.intent(index), &turn.pack.tools[turn.intent(index).tool]);
    let label = turn.pack.entities[tool.entity].label.filter(|_| intent.rows.len() > 1)?;
    let at = tool.parameters.position(|known| known.comparison == Comparison::Equal(label))?;
    let row = turn.goal.witness(index).or_else(|| random.pick(turn.shown(index)?.rows()))?;
    let name = turn.fed(intent.tool, at, turn.world.cell(row, label), How::Plain)?;
    let narrowed = turn.rewritten(intent, turn.with(intent.tool, &intent.arguments, &name))?;
    (narrowed.rows.len() == 1).then_some((name, narrowed))
}

/// The nearest of this list to a row of an earlier one. Only where no row can be singled out is it asked for each, since a
/// reply can tell only of the first.
pub fn say(turn: &TurnContext, random: &mut Random, with: IntentId) -> Option<Change> {
    let other = Some(turn.intent(with)).filter(|other| other.rows.len() > 1)?;
    let earlier = turn
        .answered()
        .filter(|(index, each)| *index < with && is_side(turn.pack, each.tool) && each.tool != other.tool);
    let (index, whole) = earlier.last()?;
    let (named, each) = singled_out(turn, random, index).map_or((None, whole.clone()), |(name, one)| (Some(name), one));
    let each = &each;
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
    let act = UserAct::Nearest { each: turn.topic(index)?, named, other: turn.topic(with)? };
    let small = each.rows.len() * other.rows.len() <= 10_000;
    (small && !is_done)
        .then(|| Change::says(Move::Nearest, act).edits(index, each.clone(), Want::Paired { tool, with }))
}
