//! The catalog: finding things in it, and its own faults.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::finding::{Findings, Rule};
use super::vocabulary::{element, keywords};
use crate::base::error::Severity;
use crate::interop::authoring::{File, Scenario, Spot, Task, Tool, plain, required, types};

/// Names that say nothing of what they name, so that only a description can.
const VAGUE: [&str; 14] = [
    "id", "no", "number", "code", "key", "name", "type", "kind", "category", "status", "target", "date", "value",
    "level",
];

pub struct Catalog<'c> {
    tasks: &'c [Task],
    positions: FxHashMap<[&'c str; 3], usize>,
    /// Each tool's definitions, with their domains.
    tools: FxHashMap<&'c str, Vec<(&'c str, &'c Tool)>>,
}

fn naming(task: &Task) -> [&str; 3] {
    [&task.domain, &task.sub_domain, &task.task].map(|name| name.trim())
}

pub fn same_text(a: &str, b: &str) -> bool {
    a == b || a.split_whitespace().eq(b.split_whitespace())
}

/// The known name that is most like a wrong one, or nothing.
pub fn nearest<'n>(name: &str, known: impl IntoIterator<Item = &'n str>) -> &'n str {
    let scored = known.into_iter().map(|other| (strsim::jaro_winkler(name, other), other));
    scored.filter(|(likeness, _)| *likeness > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map_or("", |(_, other)| other)
}

impl<'c> Catalog<'c> {
    pub fn new(tasks: &'c [Task]) -> Self {
        let mut catalog = Self { tasks, positions: FxHashMap::default(), tools: FxHashMap::default() };
        for (index, task) in tasks.iter().enumerate() {
            catalog.positions.entry(naming(task)).or_insert(index);
            task.tools.iter().for_each(|tool| catalog.tools.entry(&tool.name).or_default().push((&task.domain, tool)));
        }
        catalog
    }

    pub fn position(&self, scenario: &Scenario) -> Option<usize> {
        self.positions.get(&[&scenario.domain, &scenario.sub_domain, &scenario.task].map(|name| name.trim())).copied()
    }

    pub fn task(&self, scenario: &Scenario) -> Option<&'c Task> {
        self.position(scenario).map(|position| &self.tasks[position])
    }

    pub fn task_of(&self, scenario: &Scenario, spot: &Spot, findings: &mut Findings) -> Option<&'c Task> {
        if let Some(task) = self.task(scenario) {
            return Some(task);
        }
        let given = [&scenario.domain, &scenario.sub_domain, &scenario.task].map(|name| name.trim());
        let within = |depth: usize| self.tasks.iter().map(naming).filter(move |known| known[..depth] == given[..depth]);
        let depth = (0..2).find(|depth| within(depth + 1).next().is_none()).unwrap_or(2);
        let field = ["domain", "sub_domain", "task"][depth];
        let nearest = nearest(given[depth], within(depth).map(|known| known[depth]));
        findings
            .error(Rule::UnknownTask, field, &spot.field(field))
            .with("name", given[depth])
            .with("nearest", nearest);
        None
    }

    /// The task's own definition of a tool, or else the domain's, or else any.
    pub fn tool(&self, name: &str, task: Option<&'c Task>, domain: &str) -> Option<&'c Tool> {
        task.and_then(|task| task.tools.iter().find(|tool| tool.name == name)).or_else(|| {
            let definitions = self.tools.get(name)?;
            definitions.iter().find(|(of, _)| *of == domain).or(definitions.first()).map(|(_, tool)| *tool)
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &'c str> {
        self.tasks.iter().flat_map(|task| &task.tools).map(|tool| tool.name.as_str())
    }

    /// The findings of each task.
    pub fn check(&self) -> Vec<Findings> {
        let mut parameters: FxHashMap<(&str, &str), Vec<(&Tool, &Json)>> = FxHashMap::default();
        let check = |(index, task): (usize, &'c Task)| {
            let (spot, mut findings) = (Spot::record(File::Catalog, index), Findings::default());
            if task.free_form {
                return findings;
            }
            self.check_task(index, &spot, &mut findings);
            for (at, tool) in task.tools.iter().enumerate() {
                let spot = spot.field("tools").item(at);
                self.check_tool(task, at, &spot, &mut findings);
                for (name, schema) in tool.properties() {
                    let others = parameters.entry((&task.domain, name)).or_default();
                    if others.iter().all(|(other, _)| other.name != tool.name) {
                        check_meaning(name, (tool, schema), others, &spot, &mut findings);
                        others.push((tool, schema));
                    }
                }
            }
            findings
        };
        self.tasks.iter().enumerate().map(check).collect()
    }

    fn check_task(&self, index: usize, spot: &Spot, findings: &mut Findings) {
        let task = &self.tasks[index];
        for (field, _) in ["domain", "sub_domain", "task"].iter().zip(naming(task)).filter(|(_, name)| name.is_empty())
        {
            findings.error(Rule::CatalogEntry, "unnamed", &spot.field(field)).with("field", field);
        }
        if self.positions[&naming(task)] != index {
            findings.error(Rule::CatalogEntry, "repeated_task", spot).with("task", &task.task);
        }
        if task.with_role("target").next().is_none() {
            findings.error(Rule::CatalogEntry, "no_target", spot).with("task", &task.task);
        }
    }

    fn check_tool(&self, task: &Task, at: usize, spot: &Spot, findings: &mut Findings) {
        let tool = &task.tools[at];
        let mut add = |severity, case, spot: &Spot, parameter: &str| {
            findings
                .add(severity, Rule::CatalogEntry, case, spot)
                .with("tool", &tool.name)
                .with("parameter", parameter);
        };
        if !["target", "similar", "decoy"].contains(&tool.role.as_str()) {
            add(Severity::Error, "role", &spot.field("role"), "");
        }
        if task.tools[..at].iter().any(|other| other.name == tool.name) {
            add(Severity::Error, "repeated_tool", spot, "");
        }
        if tool.description.trim().is_empty() {
            add(Severity::Error, "undescribed", &spot.field("description"), "");
        }
        for name in required(&tool.parameters).filter(|name| tool.parameters["properties"].get(name).is_none()) {
            add(Severity::Error, "required", &spot.field("parameters"), name);
        }
        let first = self.tool(&tool.name, None, &task.domain).unwrap_or(tool);
        if !same_text(&first.description, &tool.description) || first.parameters != tool.parameters {
            add(Severity::Warning, "redefined", &spot.field("description"), "");
        }
    }
}

/// Whether two schemas cannot take the same value.
fn exclude_each_other(a: &Json, b: &Json) -> bool {
    let (a, b) = (element(a), element(b));
    let kinds = |schema| types(schema).into_iter().map(|name| if name == "integer" { "number" } else { name });
    let other_type =
        kinds(a).next().is_some() && kinds(b).next().is_some() && kinds(a).all(|a| kinds(b).all(|b| a != b));
    let other_values = match (a["enum"].as_array(), b["enum"].as_array()) {
        (Some(a), Some(b)) => 2 * a.iter().filter(|value| b.contains(value)).count() < a.len().min(b.len()),
        _ => false,
    };
    other_type || other_values
}

fn check_meaning(
    name: &str,
    (tool, schema): (&Tool, &Json),
    others: &[(&Tool, &Json)],
    spot: &Spot,
    findings: &mut Findings,
) {
    let meaning = plain(&schema["description"]);
    let is_bare = |meaning: &str| VAGUE.contains(&name) && keywords(meaning).iter().all(|word| word == name);
    let case_of = |(_, theirs): &(&Tool, &Json)| {
        let their_meaning = plain(&theirs["description"]);
        let is_alike = same_text(&meaning, &their_meaning) || meaning.is_empty() || their_meaning.is_empty();
        if is_alike && exclude_each_other(schema, theirs) {
            return Some("unlike");
        }
        // Where the values are listed and alike, they show that the meaning is one.
        let is_listed = [schema, theirs].iter().all(|schema| element(schema).get("enum").is_some());
        (!is_listed && (is_bare(&meaning) || is_bare(&their_meaning))).then_some("vague")
    };
    if let Some((case, (other, _))) = others.iter().find_map(|other| Some((case_of(other)?, other))) {
        let spot = spot.field("parameters.properties").field(name);
        let finding = findings.warning(Rule::AmbiguousParameter, case, &spot);
        finding.with("parameter", name).with("tool", &tool.name).with("other", &other.name);
    }
}
