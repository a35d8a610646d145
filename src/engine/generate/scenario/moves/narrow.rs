//! The user tightens a search that has already been answered.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::draw::Drawn;
use crate::engine::generate::scenario::state::{Change, Intent, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ParameterId, ToolKind};
use crate::engine::record::Move;
use crate::engine::world::Arguments;

pub fn propose(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let in_vain = turn.spare_turns > 0 && random.chance(0.25 * turn.recipe.factor(Move::Relax));
    in_vain.then(|| ask_too_much(turn, random)).flatten().or_else(|| narrow(turn, random))
}

fn can_narrow(turn: &TurnContext, intent: &Intent) -> bool {
    turn.pack.tools[intent.tool].kind == ToolKind::Search && intent.rows.len() > turn.pack.style.rows_in_view
}

pub fn narrow(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let (index, intent) = turn.subject(random, |intent| can_narrow(turn, intent))?;
    let current = Drawn {
        arguments: intent.arguments.clone(),
        stated: Vec::new(),
        query: intent.query.clone(),
        rows: intent.rows.clone(),
    };
    let least = if intent.rows.len() > 3 && random.chance(0.8) { 2 } else { 1 };
    let mut drawn = turn.narrowed(random, intent.tool, &current, least, true)?;
    if random.chance(0.18) {
        drawn = turn.narrowed(random, intent.tool, &drawn, least, true).unwrap_or(drawn);
    }
    let act = UserAct::Narrow { topic: turn.topic(index)?, stated: drawn.stated };
    Some(Change::says(Move::Narrow, act).edits(
        index,
        intent.with(drawn.arguments, drawn.query, drawn.rows),
        Want::Result,
    ))
}

/// A constraint that some row meets, but none that meets the others too. The next turn gives one of them up.
fn ask_too_much(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let (index, intent) = turn.subject(random, |intent| can_narrow(turn, intent))?;
    let tool = intent.tool;
    let is_optional = |at: ParameterId| turn.optional(tool).any(|(other, _)| other == at);
    let required: Arguments = intent.arguments.iter().filter(|(at, _)| !is_optional(*at)).cloned().collect();
    let (_, all) = turn.probe(tool, &required).filter(|_| required.len() < intent.arguments.len())?;
    // A second bound on one column would contradict the first.
    let column = |at: ParameterId| turn.parameter(tool, at).comparison.column();
    let is_open = |at: ParameterId| {
        intent.arguments.iter().all(|(given, _)| *given != at && (column(at).is_none() || column(*given) != column(at)))
    };
    (0..8).find_map(|_| {
        let at = random.weighted(turn.optional(tool).filter(|(at, _)| is_open(*at)))?;
        let stated = turn.constrain(random, tool, at, &intent.arguments, &all)?;
        // An id or a name with the wrong attributes is a contradiction, not a wish.
        let kind = &turn.pack.kinds[turn.parameter(tool, at).kind];
        let emptied = turn
            .rewritten(intent, turn.with(tool, &intent.arguments, &stated))
            .filter(|emptied| emptied.rows.is_empty())?;
        let act = UserAct::Narrow { topic: turn.topic(index)?, stated: vec![stated] };
        (kind.listed || kind.ty != crate::engine::pack::Type::Text)
            .then(|| Change::says(Move::Narrow, act).edits(index, emptied, Want::Result))
    })
}
