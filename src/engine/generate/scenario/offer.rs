//! Which of the pack's tools a dialogue offers.

use std::collections::BTreeSet;

use super::acts::{PlannedTurn, Step};
use super::recipe_context::RecipeContext;
use super::state::State;
use super::turn_context::DialogueContext;
use crate::base::random::{Draw, Random};
use crate::engine::pack::{Action, Mix, Offer, ToolId};

/// A tool that the user will ask for in vain. No tool of the mix may be able to stand in for it.
pub fn withheld(recipe: &RecipeContext, random: &mut Random, mix: &Mix) -> Option<ToolId> {
    if !random.chance(recipe.settings.withhold) {
        return None;
    }
    let tools = &recipe.pack.tools;
    let near = || mix.intents.iter().chain(&mix.similar);
    let is_apart = |tool: &ToolId| {
        let own_rows = matches!(tools[*tool].action, Action::Make { .. })
            || recipe.pack.entities[tools[*tool].entity].key.is_none();
        own_rows
            && !tools[*tool].always
            && !tools[*tool].last
            && near()
                .all(|other| tools[*other].entity != tools[*tool].entity && !tools[*tool].stand_ins.contains(other))
    };
    let stands_in = |other: &&Mix| other.similar.iter().any(|similar| mix.intents.contains(similar));
    let others = recipe.pack.mixes.iter().filter(|other| !stands_in(other));
    random.choose(others.flat_map(|other| &other.intents).copied().filter(is_apart))
}

/// Those needed, their look-alikes, and others at random up to the recipe's number; `None` for all.
pub fn offered(
    dialogue: &DialogueContext,
    random: &mut Random,
    turns: &[PlannedTurn],
    state: &State,
) -> Option<Vec<ToolId>> {
    let (pack, most) = (dialogue.recipe.pack, dialogue.recipe.settings.tools);
    let called = turns.iter().flat_map(|planned| &planned.calls).filter_map(|call| pack.tool(&call.name));
    let untaken = turns.iter().flat_map(|planned| &planned.thoughts).filter_map(|thought| match thought.step {
        Step::Call { tool, .. } | Step::Filter { tool, .. } | Step::HandOver(tool) => Some(tool),
        _ => None,
    });
    let listed = [&dialogue.mix.intents, &dialogue.mix.similar, &dialogue.mix.decoys].into_iter().flatten().copied();
    let further = turns.iter().filter_map(|planned| planned.further).map(|further| dialogue.mixes[further.mix]);
    let listed = listed.chain(further.flat_map(|mix| mix.intents.iter().chain(&mix.similar)).copied());
    let always = pack.tools.keys().filter(|tool| pack.tools[*tool].always).take(4);
    let mut offered: BTreeSet<ToolId> = called.chain(untaken).chain(listed).chain(always).collect();
    for intent in &state.intents {
        offered.insert(intent.tool);
        // A lookup that a question left for later is needed all the same.
        offered.extend(intent.stated.iter().flat_map(|stated| stated.lookups()));
    }
    let withheld = dialogue.withheld.map(|tool| pack.tools[tool].entity);
    let look_alikes = pack.mixes.iter().filter(|mix| dialogue.withheld.is_some_and(|tool| mix.intents.contains(&tool)));
    let stand_ins = dialogue.withheld.iter().flat_map(|tool| &pack.tools[*tool].stand_ins);
    let look_alikes: Vec<ToolId> = look_alikes.flat_map(|mix| &mix.similar).chain(stand_ins).copied().collect();
    let is_open = |tool: &ToolId| !pack.goals.tools[*tool].is_reserved;
    let is_spare =
        |tool: &ToolId| is_open(tool) && Some(pack.tools[*tool].entity) != withheld && !look_alikes.contains(tool);
    if pack.offer == Offer::All {
        if pack.tools.keys().filter(is_open).count() <= most {
            offered.extend(pack.tools.keys().filter(is_spare));
        }
        for _ in 0..most * 2 {
            let tool = ToolId::new(random.below(pack.tools.len()));
            if offered.len() < most && is_spare(&tool) && pack.tools[tool].is_intent() {
                offered.insert(tool);
            }
        }
    }
    let filters = offered
        .iter()
        .filter_map(|tool| if let Action::Search { filter, .. } = pack.tools[*tool].action { filter } else { None });
    offered.extend(filters.collect::<Vec<_>>());
    offered.retain(|tool| Some(*tool) != dialogue.withheld);
    (offered.len() < pack.tools.len() || pack.offer == Offer::Mix).then(|| offered.into_iter().collect())
}
