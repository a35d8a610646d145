//! Arguments that stand inside others on the wire. The engine knows them flat, each as a parameter with an `at`.

use super::Term;
use crate::base::value::{Text, Value};
use crate::engine::pack::{ParameterId, Tool, identifier};

/// Whether a step of an `at` is a place in a list.
pub fn is_place(step: &str) -> bool {
    step.parse::<usize>().is_ok()
}

/// Gathers the items that share a first step, with `join`, at every depth.
fn gather<T>(items: Vec<(Vec<Text>, T)>, join: &impl Fn(Vec<(Text, T)>) -> T) -> Vec<(Text, T)> {
    let mut groups: indexmap::IndexMap<Text, Vec<(Vec<Text>, T)>> = indexmap::IndexMap::new();
    for (mut steps, item) in items {
        groups.entry(steps.remove(0)).or_default().push((steps, item));
    }
    if groups.keys().all(|step| is_place(step)) {
        groups.sort_by(|a, _, b, _| (a.len(), a).cmp(&(b.len(), b)));
    }
    let joined = groups.into_iter().map(|(step, mut inner)| match inner[0].0.is_empty() {
        true => (step, inner.remove(0).1),
        false => (step, join(gather(inner, join))),
    });
    joined.collect()
}

fn nest<T>(tool: &Tool, named: Vec<(Text, T)>, join: impl Fn(Vec<(Text, T)>) -> T) -> Vec<(Text, T)> {
    let steps = |name: Text| match tool.parameter(&name).map(|at| &tool.parameters[at].at) {
        Some(steps) if !steps.is_empty() => steps.clone(),
        _ => vec![name],
    };
    gather(named.into_iter().map(|(name, item)| (steps(name), item)).collect(), &join)
}

/// A call's flat arguments as the calls dialect writes them.
pub fn nest_values(tool: &Tool, named: Vec<(Text, Value)>) -> Vec<(Text, Value)> {
    if !tool.nests {
        return named;
    }
    nest(tool, named, |fields| match is_place(&fields[0].0) {
        true => fields.into_iter().map(|(_, item)| item).collect(),
        false => Value::Object(fields.into()),
    })
}

/// A call's flat arguments as the code dialect writes them.
pub fn nest_terms(tool: &Tool, named: Vec<(Text, Term)>) -> Vec<(Text, Term)> {
    if !tool.nests {
        return named;
    }
    let nested = nest(tool, named, |fields| match is_place(&fields[0].0) {
        true => Term::List(fields.into_iter().map(|(_, item)| item).collect()),
        false => Term::Object(fields),
    });
    nested.into_iter().map(|(name, term)| (identifier(&name), term)).collect()
}

/// The parameters that one argument of a call gives values for, or what is wrong with it.
pub fn flatten<'v>(tool: &Tool, name: &str, value: &'v Value) -> Result<Vec<(ParameterId, &'v Value)>, String> {
    if let Some(at) = tool.parameter(name).filter(|at| tool.parameters[*at].at.is_empty()) {
        return Ok(vec![(at, value)]);
    }
    let mut heads = tool.parameters.iter().filter_map(|parameter| parameter.at.first());
    let head = heads.find(|head| *head == name || identifier(head) == name).cloned();
    let mut found = Vec::new();
    descend(tool, &mut vec![head.unwrap_or_else(|| name.into())], value, &mut found)?;
    Ok(found)
}

fn descend<'v>(
    tool: &Tool,
    steps: &mut Vec<Text>,
    value: &'v Value,
    found: &mut Vec<(ParameterId, &'v Value)>,
) -> Result<(), String> {
    let below = tool.parameters.iter_enumerated().find(|(_, known)| known.offered && known.at.starts_with(steps));
    let Some((at, parameter)) = below else { return Err(format!("there is no parameter `{}`", steps.join("."))) };
    let parts: Vec<(Text, &Value)> = match (parameter.at.get(steps.len()).map(|step| is_place(step)), value) {
        (None, _) => {
            found.push((at, value));
            return Ok(());
        }
        (Some(false), Value::Object(fields)) => fields.iter().map(|(name, field)| (name.clone(), field)).collect(),
        (Some(true), Value::List(items)) => {
            items.iter().enumerate().map(|(at, item)| (at.to_string().into(), item)).collect()
        }
        (Some(list), _) => {
            return Err(format!("{}: expected {}", steps.join("."), if list { "a list" } else { "an object" }));
        }
    };
    for (step, part) in parts.into_iter().filter(|(_, part)| !part.is_null()) {
        steps.push(step);
        descend(tool, steps, part, found)?;
        steps.pop();
    }
    Ok(())
}

/// What a call in code passes at a parameter's `at`.
pub fn term_at<'t>(named: &'t [(Text, Term)], steps: &[Text]) -> Option<&'t Term> {
    let (head, steps) = steps.split_first()?;
    let (_, whole) = named.iter().find(|(name, _)| *name == identifier(head))?;
    steps.iter().try_fold(whole, |term, step| match term {
        Term::Object(fields) => fields.iter().find(|(name, _)| name == step).map(|(_, term)| term),
        Term::List(items) => items.get(step.parse::<usize>().ok()?),
        _ => None,
    })
}
