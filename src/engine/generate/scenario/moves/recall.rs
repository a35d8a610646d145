//! The user comes back hours or days later, when only the cache is left, and asks for an earlier result.

use chrono::{NaiveTime, TimeDelta, Timelike};

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{Need, UserAct};
use crate::engine::generate::scenario::state::{Change, Intent, IntentId, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

pub fn say(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    let (state, intent) = (turn.state, turn.intent(index));
    let is_list = intent.status == Status::Done && turn.searches(intent.tool) && !intent.rows.is_empty();
    // Only this request comes along to the next visit, so the goal's others must be able to do without the rest.
    let is_latest = state.intents.last_key() == Some(index) || turn.goal.tools.is_empty();
    let is_unhurried = turn.goal.unaccepted.is_empty() || turn.goal.tools.is_empty();
    let is_needed_alone = |tool: &_| {
        !turn.pack.links.iter().any(|link| {
            link.takes && link.to == *tool && link.from != intent.tool && !turn.goal.tools.contains(&link.from)
        })
    };
    let is_alone = is_latest && is_unhurried && turn.goal.tools.iter().all(is_needed_alone);
    (turn.pack.style.has_cache_tools && is_list && is_alone).then_some(())?;
    // One that has not come up in this visit is recalled within it.
    let later = (intent.visit == state.visit).then(|| {
        if state.now.hour() < 16 && random.chance(0.4) {
            state.now + TimeDelta::minutes(random.between(60, (19 - i64::from(state.now.hour())) * 60))
        } else {
            let days = random.between(1, 9).min(random.between(1, 9));
            state.now.date().and_time(NaiveTime::MIN)
                + TimeDelta::days(days)
                + TimeDelta::minutes(random.between(7 * 60, 19 * 60))
        }
    });
    let today = later.unwrap_or(state.now).date();
    let is_past = intent.arguments.iter().any(|(at, value)| {
        let least = turn.parameter(intent.tool, *at).days[0];
        least >= 0
            && value.items().iter().filter_map(|item| item.as_date()).any(|date| (date - today).num_days() < least)
    });
    // The words must fit this entry, and no entry with another query.
    let entity = turn.pack.tools[intent.tool].entity;
    let queries =
        turn.cache.entries().iter().filter(|entry| entry.result.entity == entity).map(|entry| &entry.result.query);
    let (own, rivals): (Vec<_>, Vec<_>) = queries.partition(|query| **query == intent.query);
    let named = intent
        .arguments
        .iter()
        .filter(|(at, _)| turn.parameter(intent.tool, *at).is_required() && !turn.is_date(intent.tool, *at));
    let stated = turn
        .distinguish(intent, rivals, named.count().max(1))
        .filter(|stated| !is_past && !own.is_empty() && stated.len() <= 4)?;
    let recalled = Intent { first: None, visit: state.visit + u32::from(later.is_some()), ..intent.clone() };
    let change = Change::says(Move::Recall, UserAct::Recall(Need { tool: intent.tool, stated, link: None }));
    Some(Change { later, ..change.edits(index, recalled, Want::Result) })
}
