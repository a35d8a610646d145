//! What the user may still want once the mix's errand is done. It is also how a dialogue comes by its fewest turns.

use super::{Goal, Task, errand, round, turns_for};
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::state::Status;
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{Mix, Offer, ToolId};
use crate::engine::record::Move;

/// How often a trip gets one more leg, where there are turns to spare.
const LINKED_SHARE: f64 = 0.3;
const BEYOND_SHARE: f64 = 0.045;
/// After so many turns a mix may have no record left that the user has not asked about.
pub const LONG: usize = 30;
/// How many whole errands a round tries before it makes do with less.
const ROUND_TRIES: usize = 4;

/// The mix of the user's next errand: the dialogue's own, for as long as that has anything new to ask for.
fn next_mix<'a>(goal: &Goal, turn: &TurnContext<'a>, random: &mut Random, attempt: usize) -> &'a Mix {
    let (pack, own) = (turn.pack, turn.dialogue.mix);
    if goal.played < LONG || attempt < 2 || turn.dialogue.withheld.is_some() {
        return own;
    }
    let is_open =
        |mix: &&Mix| mix.errands.is_empty() && mix.intents.iter().all(|at| !pack.goals.tools[*at].is_reserved);
    random.choose(pack.mixes.iter().filter(is_open)).unwrap_or(own)
}

/// Adds to the goal, or says that there is nothing more. `attempt` counts those since the user last spoke, from 1.
pub fn add(goal: &mut Goal, turn: &TurnContext, random: &mut Random, attempt: usize) -> bool {
    let must = goal.falls_short(turn.pack);
    let goes_on = goal.is_round && attempt <= ROUND_TRIES && (must || goal.lacking_verdicts().next().is_some());
    if goes_on && round::add(goal, turn, random).is_some() {
        return true;
    }
    (goal.span, goal.sweeps) = ([goal.played, usize::MAX], false);
    if goal.is_round && !must {
        return false;
    }
    let room = goal.view(turn).room;
    // What lies beyond an errand takes that errand for done.
    let has_failed =
        turn.state.intents.last().is_some_and(|last| matches!(last.status, Status::Withdrawn | Status::Forbidden));
    if !must && (attempt > 1 || goal.is_extra || has_failed) {
        return false;
    }
    goal.is_extra = true;
    let (pack, mix) = (turn.pack, turn.dialogue.mix);
    let fits = |tools: &Vec<ToolId>| turns_for(pack, tools) + usize::from(!must) * 2 <= room;
    let onward =
        mix.intents.iter().copied().filter(|tool| turn.links_to(*tool).any(|(link, _)| !pack.links[link].takes));
    let onward =
        random.choose(onward.filter(|tool| pack.links.iter().any(|link| link.from == *tool && link.to == *tool)));
    // What was taken from the first list is taken from this one too.
    let linked = onward.map(|tool| {
        let takers = pack.links.iter().filter(|link| link.takes && link.from == tool && mix.intents.contains(&link.to));
        takers.map(|link| link.to).take(1).chain([tool]).collect()
    });
    // What is beyond one mix's tools may be another's errand, whose tools a long dialogue may come to have.
    let keeps_to_mix =
        (pack.offer == Offer::All || goal.turns[0] <= LONG) && (!goal.is_round || turn.dialogue.mixes.len() == 1);
    let may_decline = turn.may(Move::Decline) && keeps_to_mix;
    let searches = turn.state.intents.iter_enumerated().filter(|(_, intent)| turn.searches(intent.tool));
    let earlier = random.choose(searches.map(|(index, _)| index));
    if let Some(tools) =
        linked.filter(fits).filter(|_| attempt < 3 && random.chance(if must { 0.7 } else { LINKED_SHARE }))
    {
        goal.tools = tools;
    } else if may_decline
        && (!has_failed && turn.feels_like(random, Move::Decline, BEYOND_SHARE) || must && attempt > 6)
    {
        goal.tasks.push(Task::Beyond);
    } else if let Some(index) = earlier.filter(|_| must && turn.feels_like(random, Move::Recall, 0.15)) {
        goal.tasks.extend([Task::Settle(index), Task::Recall(index)]);
    } else if must {
        // This time the user may want only the start of the errand, as they do where turns are short.
        let mut tools = errand(pack, next_mix(goal, turn, random, attempt));
        let weight = |tool: ToolId| pack.tools[tool].weight * turn.recipe.tool_factors[tool];
        let ends =
            tools.iter().enumerate().map(|(place, tool)| (place, weight(*tool) * if place == 0 { 8.0 } else { 1.0 }));
        tools.drain(..random.weighted(ends).unwrap_or(0));
        while !fits(&tools) && !tools.is_empty() {
            tools.remove(0);
        }
        (goal.starts_anew, goal.tools) = (!tools.is_empty(), tools);
    } else {
        return false;
    }
    true
}
