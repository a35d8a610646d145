//! A dialogue that is longer than any one errand is a round of several, each whole, and mostly of those that a rule decides.

use super::{Goal, errand, turns_for};
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::Further;
use crate::engine::generate::scenario::state::Intent;
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{Demand, EntityId, Mix, Pack, ToolId};
use crate::engine::recipe::Settings;
use crate::engine::world::Row;

/// A recipe whose dialogues all have so many turns makes rounds.
const FEWEST_TURNS: usize = 12;
/// The turns that are kept back for an errand which has yet to bring a verdict.
const TURNS_PER_VERDICT: usize = 3;
/// The most plans that a customer makes in one round.
const PLANS: usize = 2;

pub fn makes_rounds(settings: &Settings) -> bool {
    settings.turns[0] >= FEWEST_TURNS
}

/// Whether a rule allows or forbids a first request for one of these tools.
pub fn is_decided(pack: &Pack, tools: &[ToolId]) -> bool {
    let mut rules = tools.iter().flat_map(|tool| pack.policy.about(*tool));
    rules.any(|(rule, _)| pack.policy.rules[rule].demand == Demand::Allows)
}

/// The turns to keep back while the user asks for these tools.
pub fn reserve(goal: &Goal, pack: &Pack, tools: &[ToolId]) -> usize {
    goal.lacking_verdicts().count().saturating_sub(usize::from(is_decided(pack, tools))) * TURNS_PER_VERDICT
}

/// Gives the goal its next errand, if any fits.
pub fn add(goal: &mut Goal, turn: &TurnContext, random: &mut Random) -> Option<()> {
    let pack = turn.pack;
    let left = goal.turns[1].saturating_sub(goal.played + turns_for(pack, &goal.closer));
    let record = own_record(&goal.view(turn));
    let fresh = turn.dialogue.mixes.iter().enumerate().filter(|(_, mix)| mix.errands.is_empty()).map(|(at, mix)| {
        let is_repeated = mix.name == turn.dialogue.mix.name || goal.further.iter().any(|(_, other)| other.mix == at);
        let further = Further { mix: at, keeps_record: record.is_some() && is_about_own(turn, mix), is_repeated };
        let mut tools = errand(pack, mix);
        tools.truncate(if further.keeps_record { 1 } else { tools.len() });
        ((Some(further), tools), weight(goal, turn, mix, further.keeps_record))
    });
    let onward = onward(turn).map(|(tools, weight)| ((None, tools), weight));
    let suits = |tools: &[ToolId]| {
        turns_for(pack, tools) + reserve(goal, pack, tools) <= left
            && (goal.falls_short(pack) || is_decided(pack, tools))
    };
    let (further, tools) = random.weighted(fresh.chain(onward).filter(|((_, tools), _)| suits(tools)))?;
    goal.further.extend(further.map(|further| (goal.played, further)));
    (goal.starts_anew, goal.is_extra) = (further.is_some(), true);
    goal.begin(turn.recipe, random, tools);
    Some(())
}

/// The rows of a list that an earlier errand has made or changed. Staff do not undo their own work.
pub fn dealt_with(turn: &TurnContext, list: &Intent) -> Vec<Row> {
    let pack = turn.pack;
    let key = pack.entities[pack.tools[list.tool].entity].key;
    let Some(key) = key.filter(|_| turn.searches(list.tool) && !turn.is_on_offer(list.tool)) else { return Vec::new() };
    let mut ids = Vec::new();
    for write in turn.state.intents.iter().filter(|own| own.thread != list.thread && pack.tools[own.tool].writes()) {
        ids.extend(write.arguments.iter().map(|(_, value)| value.clone()));
        for row in &write.rows {
            ids.extend(pack.entities[row.entity()].visible().map(|(at, _)| turn.world.cell(row, at)));
        }
    }
    list.rows.iter().filter(|row| !ids.is_empty() && ids.contains(&turn.world.cell(row, key))).cloned().collect()
}

fn is_own(turn: &TurnContext, entity: Option<EntityId>) -> bool {
    entity.is_some_and(|entity| turn.recipe.vocabulary[entity].is_own)
}

fn is_about_own(turn: &TurnContext, mix: &Mix) -> bool {
    let mut parameters = mix.intents.last().into_iter().flat_map(|tool| &turn.pack.tools[*tool].parameters);
    parameters.any(|known| is_own(turn, turn.pack.kinds[known.kind].owner))
}

/// The record of the user's own that the dialogue has been about: its entity and its id.
pub fn own_record(turn: &TurnContext) -> Option<(EntityId, Value)> {
    let given = turn.state.intents.iter().rev().find_map(|intent| {
        intent.arguments.iter().find_map(|(at, id)| {
            let owner = turn.pack.kinds[turn.parameter(intent.tool, *at).kind].owner;
            Some((owner.filter(|_| is_own(turn, owner))?, id.clone()))
        })
    });
    given.or_else(|| {
        let (_, row) = turn.goal.witnesses.iter().find(|(_, row)| is_own(turn, Some(row.entity())))?;
        Some((row.entity(), turn.world.cell(row, turn.pack.entities[row.entity()].key?)))
    })
}

fn weight(goal: &Goal, turn: &TurnContext, mix: &Mix, keeps_record: bool) -> f64 {
    let (pack, dialogue) = (turn.pack, turn.dialogue);
    let further = goal.further.iter().map(|(_, further)| dialogue.mixes[further.mix]);
    let earlier = || [dialogue.mix].into_iter().chain(further.clone());
    let is_asked = |tool: &ToolId| {
        earlier().any(|other| other.intents.contains(tool)) || turn.state.intents.iter().any(|own| own.tool == *tool)
    };
    let is_repeated = mix.intents.last().is_some_and(is_asked);
    let worth = match mix.intents.iter().any(|tool| pack.tools[*tool].writes()) {
        _ if is_decided(pack, &mix.intents) => 1.0,
        true => 0.2,
        false => 0.02,
    };
    if !turn.recipe.serves_customers() {
        // Staff mostly keep to their own line of work.
        return worth * if is_repeated { 0.005 } else { 1.0 } * if mix.group == dialogue.mix.group { 4.0 } else { 1.0 };
    }
    let is_open = match earlier().find(|other| is_about_own(turn, other)) {
        // Nobody picks a seat on a flight that they have tried to cancel.
        Some(first) if is_about_own(turn, mix) => keeps_record && first.group == mix.group && !is_repeated,
        None if is_about_own(turn, mix) => true,
        _ => !mix.intents.iter().any(is_asked) && earlier().filter(|other| !is_about_own(turn, other)).count() < PLANS,
    };
    // Whoever has a record of their own sees to it before making other plans.
    worth * f64::from(is_open) * if is_about_own(turn, mix) { 3.0 } else { 1.0 }
}

/// The further legs of the plan that a customer is making, each with what takes its row.
fn onward<'t>(turn: &'t TurnContext) -> impl Iterator<Item = (Vec<ToolId>, f64)> + 't {
    let (pack, state) = (turn.pack, turn.state);
    let is_wanted = |tool: ToolId| turn.dialogue.mixes.iter().any(|mix| mix.intents.contains(&tool));
    let is_leg = move |tool: &ToolId| {
        let asked = state.intents.iter().filter(|intent| intent.tool == *tool).count();
        turn.links_to(*tool).any(|(link, _)| !pack.links[link].takes && asked <= usize::from(pack.links[link].closes))
    };
    let legs = pack.tools.keys().filter(move |tool| turn.recipe.serves_customers() && is_wanted(*tool)).filter(is_leg);
    legs.map(move |tool| {
        // A day that is not carried over might lie outside the plan.
        let taker = pack.links.iter().find(|link| {
            let is_carried = |at| link.carry.iter().any(|carried| carried.parameter == at);
            let mut dates = pack.tools[link.to].parameters.keys().filter(|at| turn.is_date(link.to, *at));
            link.takes && link.from == tool && is_wanted(link.to) && dates.all(is_carried)
        });
        (taker.map(|link| link.to).into_iter().chain([tool]).collect(), if taker.is_some() { 1.0 } else { 0.1 })
    })
}

/// Whether a request would have a customer in two places at once, with one of their last plans.
pub fn clashes(turn: &TurnContext, new: &Intent) -> bool {
    let span = |thread: usize| {
        let intents = turn.state.intents.iter().map(AsRef::as_ref).chain([new]).filter(|own| own.thread == thread);
        let days = intents.flat_map(|intent: &Intent| {
            let entity = turn.pack.tools[intent.tool].entity;
            let given = intent.arguments.iter().map(|(_, value)| value);
            let named = intent.arguments.iter().filter_map(|(at, id)| {
                let owner = turn.pack.kinds[turn.parameter(intent.tool, *at).kind].owner;
                turn.world.find(owner.filter(|_| is_own(turn, owner))?, id, true)
            });
            let listed = intent.rows.iter().filter(move |_| is_own(turn, Some(entity))).cloned();
            let cells = named.chain(listed).flat_map(|row| {
                turn.pack.entities[row.entity()]
                    .visible()
                    .filter_map(move |(at, _)| turn.world.cell(&row, at).as_date())
            });
            given.flat_map(Value::items).filter_map(Value::as_date).chain(cells)
        });
        let days = days.map(|day| (day - turn.today()).num_days()).filter(|day| *day > 0);
        days.map(|day| (day, day)).reduce(|(first, last), (day, _)| (first.min(day), last.max(day)))
    };
    let is_plan = turn.recipe.serves_customers() && turn.state.intents.iter().any(|other| other.thread != new.thread);
    // A further request about the record in hand lies on that record's days.
    let keeps_record = turn.goal.errand().is_some_and(|further| further.keeps_record);
    let Some((first, last)) = (is_plan && !keeps_record).then(|| span(new.thread)).flatten() else { return false };
    let mut others = (new.thread.saturating_sub(PLANS + 2)..new.thread).filter_map(span);
    others.any(|(from, to)| first <= to + 2 && from <= last + 2)
}
