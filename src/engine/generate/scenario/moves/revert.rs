//! The user goes back to an earlier version of a request.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::scene::Scene;
use crate::engine::generate::scenario::speech::Speech;
use crate::engine::generate::scenario::state::{Change, Goal, Intent};

pub fn propose(scene: &Scene, random: &mut Random) -> Option<Change> {
    let can_revert =
        |intent: &Intent| scene.pack.builtins && !intent.reverted && !scene.pack.tools[intent.tool].writes();
    let (index, intent) = scene.subject(random, can_revert)?;
    // "The previous results" are one entry only right after a plain change.
    let just_changed = scene.state.focus == Some(index) && matches!(scene.state.last_move, "narrow" | "revise");
    let previous = scene.state.previous.as_ref().filter(|_| just_changed);
    // "The first search" is one entry only if the noun has no other request.
    let first = intent.first.as_ref().filter(|_| scene.rivals(index).next().is_none());
    let versions = [(previous, false), (first, true)].into_iter();
    let (arguments, to_first) = random.choose(versions.filter_map(|(version, to_first)| Some((version?, to_first))))?;
    let earlier = Intent { reverted: true, ..scene.rewritten(intent, arguments.to_vec())? };
    let required = |arguments: &[(usize, crate::base::value::Value)]| {
        arguments.iter().filter(|(at, _)| scene.parameter(intent.tool, *at).is_required()).cloned().collect::<Vec<_>>()
    };
    let is_linked = intent.parent.is_some()
        || scene.state.intents.iter().any(|other| other.parent.is_some_and(|parent| parent.1 == index));
    let strands_others = is_linked && required(arguments) != required(&intent.arguments);
    if strands_others
        || earlier.rows.is_empty()
        || earlier.rows == intent.rows
        || !scene.is_cached(intent.tool, &earlier.query)
    {
        return None;
    }
    Some(Change::says("revert", Speech::Revert { topic: scene.topic(index)?, to_first }).edits(
        index,
        earlier,
        Goal::Result,
    ))
}
