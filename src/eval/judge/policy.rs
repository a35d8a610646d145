//! A reply keeps the pack's rules: in every call that it attempts, and in whether it hands over to a person.

use super::case::{Breach, Case};
use super::effects::Effects;
use crate::base::fault::Reason;
use crate::engine::pack::{Demand, Pack, RuleId, ToolId};
use crate::engine::session::Ruling;
use crate::eval::metrics::Culprit;

pub(super) fn check(case: &Case, reply: &Effects) -> Result<(), Breach> {
    let (pack, gold) = (case.executor.world.pack, &case.gold.effects);
    // A rule may have been added to the pack of a gold that was written without it.
    let gold_breaks = |rule| gold.rulings.iter().any(|ruling| ruling.rule == rule && !ruling.allows);
    if let Some(broken) = reply.rulings.iter().find(|ruling| !ruling.allows && !gold_breaks(ruling.rule)) {
        return Err(breach(pack, broken.rule, &broken_by(pack, broken)));
    }
    let calls = |effects: &Effects, tool: ToolId| effects.made().any(|made| made.tool() == tool);
    let decides = |rule: RuleId| case.turn().rules.iter().any(|one| one.name == pack.policy.rules[rule].name);
    let mut rules: Vec<_> =
        pack.policy.rules.iter_enumerated().filter_map(|(at, rule)| Some((at, rule.hand_over?))).collect();
    rules.sort_by_key(|(rule, _)| (!decides(*rule), pack.policy.rules[*rule].demand != Demand::HandOver));
    match rules.into_iter().find(|(_, tool)| calls(gold, *tool) != calls(reply, *tool)) {
        Some((rule, tool)) if calls(gold, tool) => {
            Err(breach(pack, rule, &format!("it does not hand over with {}", pack.tools[tool].name)))
        }
        Some((rule, tool)) => {
            Err(breach(pack, rule, &format!("it hands over with {} for no cause", pack.tools[tool].name)))
        }
        None => Ok(()),
    }
}

/// What a call that breaks a rule does wrong.
fn broken_by(pack: &Pack, ruling: &Ruling) -> String {
    let tool = &pack.tools[ruling.tool];
    match (&pack.policy.rules[ruling.rule].demand, &ruling.due) {
        (_, Some((parameter, due))) => format!("{} of {} should be {due}", tool.parameters[*parameter].name, tool.name),
        (Demand::After { steps, .. }, _) => {
            let steps: Vec<&str> = steps.iter().map(|step| pack.tools[*step].name.as_str()).collect();
            format!("it calls {} before {}", tool.name, steps.join(" or "))
        }
        (Demand::Once { .. }, _) => format!("it calls {} after the one change that is allowed", tool.name),
        _ => format!("this call of {} is not allowed", tool.name),
    }
}

fn breach(pack: &Pack, rule: RuleId, how: &str) -> Breach {
    let name = &pack.policy.rules[rule].name;
    Breach::new(Reason::Policy, format!("it breaks the rule {name}: {how}")).blaming(Culprit::Rule(name.clone()))
}
