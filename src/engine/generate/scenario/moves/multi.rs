//! The user asks for two things at once.

use super::{narrow, request, underspecify};
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::state::Change;
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

pub fn propose(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let reads = |turn: &TurnContext, random: &mut Random| {
        request::open(turn, random, false).filter(|intent| !turn.pack.tools[intent.tool].writes())
    };
    let mut change = if turn.state.intents.is_empty() || random.chance(0.6) {
        request::announce(turn, reads(turn, random)?)
    } else {
        narrow::narrow(turn, random)?
    };
    // A row could not be picked from a list that is only one of two answers.
    if turn.pack.style.picks_only_from_lists
        && turn.searches(change.edits[0].intent.tool)
        && !turn.state.pending_tools.is_empty()
    {
        return None;
    }
    let mut state = turn.state.clone();
    state.apply(&change);
    let turn = &TurnContext { state: &state, ..*turn };
    let mut intent = reads(turn, random)?;
    // Two calls of one tool might as well be one call with a list.
    if intent.tool == change.edits[0].intent.tool && intent.parent.is_none()
        || intent
            .stated
            .iter()
            .any(|stated| stated.is_picked() || turn.pack.style.keeps_pairs_plain && !stated.is_plain())
    {
        return None;
    }
    if !turn.pack.style.keeps_pairs_plain
        && turn.spare_turns > 0
        && random.chance(0.3 * turn.recipe.factor(Move::Underspecify))
    {
        intent = underspecify::leave_out(turn, random, intent.clone()).unwrap_or(intent);
    }
    let second = request::announce(turn, intent);
    change.moves.insert(0, Move::Multi);
    second.moves.into_iter().for_each(|kind| change.add_move(kind));
    change.user_acts.extend(second.user_acts);
    change.edits.extend(second.edits);
    change.links.extend(second.links);
    Some(change)
}
