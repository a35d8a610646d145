//! Rule 4: a reply obtains every answer. Where it does not, this finds the likeliest cause.

use super::case::{Breach, Case};
use super::effects::Effects;
use super::explain::{self, Difference};
use super::gold::{Answer, Order};
use super::strays::StrayCheck;
use super::tells;
use crate::base::fault::Reason;
use crate::engine::pack::Action;
use crate::engine::world::{ToolResult, World};
use crate::eval::metrics::Culprit;

pub(super) fn check(case: &Case, reply: &Effects, strays: &StrayCheck, in_code: bool) -> Result<(), Breach> {
    let pack = case.executor.world.pack;
    let is_met = |answer: &Answer| {
        reply.obtained.iter().any(|known| answer.is_met_by(&known.result, pack))
            || answer.in_view && (!in_code || tells::are_grounds_told(case, answer))
    };
    case.gold
        .answers
        .iter()
        .find(|answer| !is_met(answer))
        .map_or(Ok(()), |answer| Err(cause(case, reply, strays, answer)))
}

fn cause(case: &Case, reply: &Effects, strays: &StrayCheck, answer: &Answer) -> Breach {
    let (world, gold) = (&case.executor.world, &case.gold);
    let (pack, expected) = (world.pack, answer.result.as_ref());
    let lacks =
        |reason, what: &str| Breach::new(reason, format!("expected {}, {what}", explain::call(world, expected)));
    if reply.obtained.is_empty() {
        return lacks(Reason::NoAction, "got no call");
    }
    let is_answer = |result: &ToolResult| gold.answers.iter().any(|other| other.is_met_by(result, pack));
    let rival = reply.made().filter(|made| answer.is_rivalled_by(made, pack) && !is_answer(made)).last();
    if let Some(breach) = rival.and_then(|rival| wrong_order(world, expected, rival)) {
        return breach;
    }
    // The calls that may have been meant for this answer: neither a step that the gold takes too, nor one to another.
    let gold_makes = |result: &ToolResult| gold.effects.made().any(|own| own.is_same_as(result, pack));
    let tries = || reply.made().filter(|made| !gold_makes(made) && !strays.leads_to_answer(made));
    let alike: Vec<&ToolResult> = tries().filter(|made| made.tool() == expected.tool()).collect();
    let last_steps = alike.iter().filter(|made| !alike.iter().any(|later| is_step_to(made, later)));
    if let Some(difference) = Difference::least(world, expected, last_steps.copied()) {
        return difference.explain(case);
    }
    if reply.obtained.iter().any(|known| expected.is_same_as(&known.result, pack)) {
        return lacks(Reason::Incomplete, "got its rows in another order");
    }
    let other_tools = || tries().filter(|made| !pack.tools[made.tool()].always && !gold.obtains(made, pack));
    // Another way to look up what the gold looks up is a step, and was not meant as the answer.
    let looks_up = |own: &ToolResult, made: &ToolResult| own.entity == made.entity && !is_answer(own);
    let is_step = |made: &ToolResult| {
        strays.is_excused(made) && gold.effects.obtained.iter().any(|own| looks_up(&own.result, made))
    };
    if let Some(other) = other_tools().find(|made| !is_step(made)) {
        return explain::wrong_tool(world, expected, other);
    }
    if let Some((key, other)) = reply.read().find(|(_, read)| answer.read && !is_answer(read)) {
        let [wanted, got] = [expected, other].map(|result| explain::call(world, result));
        let explanation = format!("key: expected {}, which is {wanted}, got {key}, which is {got}", answer.key);
        return Breach::new(Reason::WrongArgument, explanation).blaming(Culprit::Parameter("key".into()));
    }
    lacks(Reason::Incomplete, "but it stops short of that")
}

fn is_step_to(step: &ToolResult, result: &ToolResult) -> bool {
    result.prior().is_some_and(|prior| std::ptr::eq(prior.as_ref(), step))
}

fn wrong_order(world: &World, expected: &ToolResult, got: &ToolResult) -> Option<Breach> {
    let direction = |ascending| if ascending { "True" } else { "False" };
    let (parameter, expected, got) = match (Order::of(expected)?, Order::of(got)?) {
        (Order::Sorted { column: own, .. }, Order::Sorted { column, .. }) if own != column => ("column", own, column),
        (Order::Sorted { ascending: own, .. }, Order::Sorted { ascending, .. }) => {
            ("ascending", direction(own), direction(ascending))
        }
        (Order::Grouped(own), Order::Grouped(other)) => {
            let Action::Nearest(nearest) = &world.pack.tools[expected.tool()].action else { return None };
            let [own, other] = [own, other].map(|entity| world.pack.entities[entity].name.as_str());
            (nearest.group.as_str(), own, other)
        }
        _ => return None,
    };
    let breach = Breach::new(Reason::WrongArgument, format!("{parameter}: expected {expected}, got {got}"));
    Some(breach.blaming(Culprit::Parameter(parameter.into())))
}
