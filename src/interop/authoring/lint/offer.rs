//! The tools that a scenario offers and calls, against the catalog and its roles.

use serde_json::Value as Json;

use super::catalog::{Catalog, nearest, same_text};
use super::finding::{Findings, Rule};
use super::think::names;
use super::turn::Turn;
use crate::base::error::Severity;
use crate::interop::authoring::{Scenario, Spot, Task, Tool, required};

pub fn check_offer<'c>(
    catalog: &Catalog<'c>,
    task: Option<&'c Task>,
    scenario: &Scenario,
    spot: &Spot,
    findings: &mut Findings,
) {
    let spot = spot.field("tools");
    for (index, tool) in scenario.tools.iter().enumerate() {
        let spot = spot.item(index);
        let Some(listed) = catalog.tool(&tool.name, task, &scenario.domain) else {
            let nearest = nearest(&tool.name, catalog.names());
            findings.error(Rule::ToolNotInCatalog, "unknown", &spot).with("tool", &tool.name).with("nearest", nearest);
            continue;
        };
        if !same_text(&tool.description, &listed.description) {
            let finding = findings.error(Rule::ToolDiffers, "description", &spot.field("description"));
            finding.with("tool", &tool.name).with("description", &listed.description);
        }
        if let Some(name) = differing_parameter(tool, listed).filter(|_| tool.has_schema()) {
            findings
                .error(Rule::ToolDiffers, "parameter", &spot.field("parameters"))
                .with("tool", &tool.name)
                .with("parameter", name);
        }
    }
    let Some(task) = task else { return };
    for (role, rule) in [("similar", Rule::SimilarNotOffered), ("decoy", Rule::DecoyNotOffered)] {
        let absent: Vec<&str> = task.with_role(role).filter(|name| scenario.tool(name).is_none()).collect();
        if !absent.is_empty() {
            let severity = Severity::error_if(absent.len() == task.with_role(role).count());
            findings.add(severity, rule, "absent", &spot).with("tools", absent.join(", "));
        }
    }
}

fn differing_parameter<'t>(a: &'t Tool, b: &'t Tool) -> Option<&'t str> {
    let facts = |tool: &'t Tool, name: &str| -> (&'t Json, bool) {
        (&tool.parameters["properties"][name], required(&tool.parameters).any(|other| other == name))
    };
    a.properties().chain(b.properties()).map(|(name, _)| name.as_str()).find(|name| facts(a, name) != facts(b, name))
}

pub fn check_calls(turn: &Turn, findings: &mut Findings) {
    let (scenario, task) = (turn.script.scenario, turn.script.task);
    let has_role = |name: &str, role| task.is_some_and(|task| task.with_role(role).any(|other| other == name));
    for call in &turn.calls {
        if scenario.tool(call.name).is_none() {
            let nearest = nearest(call.name, scenario.tools.iter().map(|tool| tool.name.as_str()));
            findings.error(Rule::ToolNotOffered, "absent", &call.spot).with("tool", call.name).with("nearest", nearest);
        }
        if has_role(call.name, "decoy") {
            findings.error(Rule::DecoyCalled, "called", &call.spot).with("tool", call.name);
        }
        // Whether its condition holds is for a person to say. A call beside the target's is not in its place.
        if has_role(call.name, "similar") && !turn.calls.iter().any(|other| has_role(other.name, "target")) {
            let targets: Vec<&str> = task.iter().flat_map(|task| task.with_role("target")).collect();
            let think = turn.think(call.message);
            let is_weighed = names(&think, call.name) && targets.iter().any(|target| names(&think, target));
            let does_task = turn.script.calls().any(|(_, other)| has_role(&other.name, "target"));
            if !(is_weighed && does_task) {
                findings
                    .warning(Rule::SimilarCalled, "instead", &call.spot)
                    .with("tool", call.name)
                    .with("targets", targets.join(", "));
            }
        }
    }
}
