//! The user goes back to an earlier version of a request.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::{Change, Intent, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::ParameterId;
use crate::engine::record::Move;

pub fn propose(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let can_revert =
        |intent: &Intent| turn.pack.style.has_cache_tools && !intent.reverted && !turn.pack.tools[intent.tool].writes();
    let (index, intent) = turn.subject(random, can_revert)?;
    // "The previous results" are one entry only right after a plain change.
    let just_changed =
        turn.state.focus == Some(index) && matches!(turn.state.last_move, Some(Move::Narrow | Move::Revise));
    let previous = turn.state.previous.as_ref().filter(|_| just_changed);
    // "The first search" is one entry only if the noun has no other request.
    let first = intent.first.as_ref().filter(|_| turn.rivals(index).next().is_none());
    let versions = [(previous, false), (first, true)].into_iter();
    let (arguments, to_first) = random.choose(versions.filter_map(|(version, to_first)| Some((version?, to_first))))?;
    let earlier = Intent { reverted: true, ..turn.rewritten(intent, arguments.to_vec())? };
    let required = |arguments: &[(ParameterId, crate::base::value::Value)]| {
        arguments.iter().filter(|(at, _)| turn.parameter(intent.tool, *at).is_required()).cloned().collect::<Vec<_>>()
    };
    let is_linked = intent.parent.is_some()
        || turn.state.intents.iter().any(|other| other.parent.is_some_and(|parent| parent.1 == index));
    let strands_others = is_linked && required(arguments) != required(&intent.arguments);
    if strands_others
        || earlier.rows.is_empty()
        || earlier.rows == intent.rows
        || !turn.is_cached(intent.tool, &earlier.query)
    {
        return None;
    }
    Some(Change::says(Move::Revert, UserAct::Revert { topic: turn.topic(index)?, to_first }).edits(
        index,
        earlier,
        Want::Result,
    ))
}
