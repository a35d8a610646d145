//! The user tightens a search that has already been answered.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::draw::Drawn;
use crate::engine::generate::scenario::scene::Scene;
use crate::engine::generate::scenario::speech::Speech;
use crate::engine::generate::scenario::state::{Change, Goal, Intent};
use crate::engine::pack::ToolKind;
use crate::engine::world::Arguments;

/// Without the built-ins, a result of no more rows than this is in full view, and needs no call to narrow.
const ROWS_IN_VIEW: usize = 5;

pub fn propose(scene: &Scene, random: &mut Random) -> Option<Change> {
    let in_vain = scene.spare_turns > 0 && random.chance(0.25 * scene.stage.factor("relax"));
    in_vain.then(|| ask_too_much(scene, random)).flatten().or_else(|| narrow(scene, random))
}

fn can_narrow(scene: &Scene, intent: &Intent) -> bool {
    scene.pack.tools[intent.tool].kind == ToolKind::Search
        && intent.rows.len() > if scene.pack.builtins { 1 } else { ROWS_IN_VIEW }
}

pub fn narrow(scene: &Scene, random: &mut Random) -> Option<Change> {
    let (index, intent) = scene.subject(random, |intent| can_narrow(scene, intent))?;
    let current = Drawn {
        arguments: intent.arguments.clone(),
        stated: Vec::new(),
        query: intent.query.clone(),
        rows: intent.rows.clone(),
    };
    let least = if intent.rows.len() > 3 && random.chance(0.8) { 2 } else { 1 };
    let mut drawn = scene.narrowed(random, intent.tool, &current, least, true)?;
    if random.chance(0.18) {
        drawn = scene.narrowed(random, intent.tool, &drawn, least, true).unwrap_or(drawn);
    }
    let speech = Speech::Narrow { topic: scene.topic(index)?, stated: drawn.stated };
    Some(Change::says("narrow", speech).edits(
        index,
        intent.with(drawn.arguments, drawn.query, drawn.rows),
        Goal::Result,
    ))
}

/// A constraint that some row meets, but none that meets the others too. The next turn gives one of them up.
fn ask_too_much(scene: &Scene, random: &mut Random) -> Option<Change> {
    let (index, intent) = scene.subject(random, |intent| can_narrow(scene, intent))?;
    let tool = intent.tool;
    let is_optional = |at: usize| scene.optional(tool).any(|(other, _)| other == at);
    let required: Arguments = intent.arguments.iter().filter(|(at, _)| !is_optional(*at)).cloned().collect();
    let (_, all) = scene.probe(tool, &required).filter(|_| required.len() < intent.arguments.len())?;
    // A second bound on one column would contradict the first.
    let column = |at: usize| scene.parameter(tool, at).comparison.column();
    let is_open = |at: usize| {
        intent.arguments.iter().all(|(given, _)| *given != at && (column(at).is_none() || column(*given) != column(at)))
    };
    (0..8).find_map(|_| {
        let at = random.weighted(scene.optional(tool).filter(|(at, _)| is_open(*at)))?;
        let stated = scene.constrain(random, tool, at, &intent.arguments, &all)?;
        // An id or a name with the wrong attributes is a contradiction, not a wish.
        let kind = &scene.pack.kinds[scene.parameter(tool, at).kind];
        let emptied = scene
            .rewritten(intent, scene.with(tool, &intent.arguments, &stated))
            .filter(|emptied| emptied.rows.is_empty())?;
        let speech = Speech::Narrow { topic: scene.topic(index)?, stated: vec![stated] };
        (kind.listed || kind.ty != crate::engine::pack::Type::Text)
            .then(|| Change::says("narrow", speech).edits(index, emptied, Goal::Result))
    })
}
