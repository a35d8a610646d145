//! The user asks for two things at once.

use super::{request, underspecify};
use crate::base::random::Random;
use crate::engine::generate::scenario::acts::Stated;
use crate::engine::generate::scenario::state::Change;
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::ToolId;
use crate::engine::record::Move;

const SHARE: f64 = 0.14;

pub fn say(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Change> {
    let [.., next, _] = turn.goal.tools[..] else { return None };
    let reads = |tool: ToolId| !turn.pack.tools[tool].writes() && !turn.pack.tools[tool].confirm;
    // Two calls of one tool might as well be one call with a list.
    (reads(tool) && reads(next) && tool != next && turn.feels_like(random, Move::Multi, SHARE)).then_some(())?;
    // The user cannot know that a search will find just one record to go on with.
    let found = Some(turn.pack.tools[tool].entity).filter(|_| turn.searches(tool));
    let mut parameters = turn.pack.tools[next].parameters.iter().filter(|known| known.is_required());
    parameters.all(|known| found.is_none() || turn.pack.kinds[known.kind].owner != found).then_some(())?;
    let mut change = request::first_of_two(turn, random, [tool, next])?;
    let (mut state, mut goal) = (turn.state.clone(), turn.goal.clone());
    goal.note(turn, &change);
    state.apply(&change);
    let turn = &TurnContext { state: &state, goal: &goal, ..*turn };
    let mut intent = request::open(turn, random, next)?;
    // The user has seen no row of the first yet, and so cannot mean one.
    let is_blind =
        |stated: &Stated| stated.pick().is_none() && (stated.is_plain() || !turn.pack.style.keeps_pairs_plain);
    intent.stated.iter().all(is_blind).then_some(())?;
    if !turn.pack.style.keeps_pairs_plain && turn.room > 0 && turn.feels_like(random, Move::Underspecify, 0.25) {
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
