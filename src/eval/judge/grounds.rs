//! Rule 4, for a fact of an errand that no one answer holds, such as a total over several orders. Code has no text for
//! the user, so it must obtain what the fact is worked out from. Any result that holds those values will do.

use super::case::{Breach, Case};
use super::effects::Effects;
use crate::base::fault::Reason;
use crate::base::value::Value;
use crate::engine::record::Fact;
use crate::engine::session::Obtained;
use crate::reading::figures::{is_to_the_cent, sums};
use crate::reading::numbers;
use crate::reading::passage::ids;

pub(super) fn check(case: &Case, reply: &Effects, code: &str) -> Result<(), Breach> {
    let (gold, world) = (&case.gold, &case.executor.world);
    if !gold.looks_up_a_fact() || !case.is_errand() || gold.effects.writes(world.pack).next().is_some() {
        return Ok(());
    }
    let contents = |results: &[Obtained]| -> Value {
        let rows = results.iter().flat_map(|known| known.result.objects(world));
        rows.chain(results.iter().filter_map(|known| known.result.value().cloned())).collect()
    };
    let (own, got) = (contents(&gold.effects.obtained), contents(&reply.obtained));
    let answers: Value = gold.answers.iter().flat_map(|answer| answer.result.objects(world)).collect();
    for fact in &gold.turn.tells {
        let grounds = grounds(case, fact, &own);
        let is_covered = grounds.iter().any(|value| answers.holds(value));
        let lacking = grounds.iter().find(|value| !got.holds(value));
        if let Some(value) = lacking.filter(|_| !is_covered && !is_written(case, fact, code)) {
            let reason = if reply.obtained.is_empty() { Reason::NoAction } else { Reason::Incomplete };
            return Err(Breach::new(reason, format!("{}: expected a result that holds {value}, got none", fact.slot)));
        }
    }
    Ok(())
}

/// The fact itself if the gold's results hold it, and else the ids and amounts of theirs by which the gold explains it.
fn grounds(case: &Case, fact: &Fact, results: &Value) -> Vec<Value> {
    let parts = fact.value.items();
    if parts.iter().all(|part| results.holds(part)) {
        return parts.to_vec();
    }
    let is_figure = |value: &Value| match value {
        Value::Text(text) => ids(&text.to_ascii_lowercase()).any(|id| id.len() > 4 && id.len() + 1 >= text.len()),
        other => other.as_f64().is_some_and(|number| number >= 20.0 || number.fract() != 0.0),
    };
    let mut values = Vec::new();
    add_scalars(results, &mut values);
    values
        .into_iter()
        .filter(|value| is_figure(value) && !case.gold.prose().places(value).is_empty())
        .cloned()
        .collect()
}

fn add_scalars<'v>(value: &'v Value, all: &mut Vec<&'v Value>) {
    match value {
        Value::List(items) => items.iter().for_each(|item| add_scalars(item, all)),
        Value::Object(fields) => fields.iter().for_each(|(_, field)| add_scalars(field, all)),
        scalar => all.push(scalar),
    }
}

/// Code may take a fact, or the amounts that add up to it, from the conversation.
fn is_written(case: &Case, fact: &Fact, code: &str) -> bool {
    let mut amounts: Vec<f64> = numbers::find(code).iter().map(|number| number.value).collect();
    amounts.retain(|amount| !case.gold.prose().places(&Value::Float(*amount)).is_empty());
    fact.value.items().iter().all(|part| match part.as_f64() {
        Some(total) => sums(&amounts).any(|sum| is_to_the_cent(sum, total.abs())),
        None => code.contains(&part.to_string()),
    })
}
