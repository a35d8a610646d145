//! Says how a reply's result differs from the gold's, in the user's own words where it can.

use std::fmt::Write;

use super::case::{Breach, Case};
use crate::base::fault::Reason;
use crate::base::value::{Value, python};
use crate::engine::pack::Parameter;
use crate::engine::record::Role;
use crate::engine::world::{Test, ToolResult, World};
use crate::eval::metrics::Culprit;

/// The most letters of a reply's own text that an explanation repeats.
const QUOTE_LIMIT: usize = 300;

pub(super) fn shortened(text: &str) -> String {
    match text.char_indices().nth(QUOTE_LIMIT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A result as the cache's summary puts it.
pub(super) fn call(world: &World, result: &ToolResult) -> String {
    format!("`{}`", shortened(result.summary(world)))
}

pub(super) fn wrong_tool(world: &World, expected: &ToolResult, got: &ToolResult) -> Breach {
    let explanation = format!("expected {}, got {}", call(world, expected), call(world, got));
    let [expected, got] = [expected, got].map(|result| world.pack.tools[result.tool()].name.clone());
    Breach::new(Reason::WrongTool, explanation).blaming(Culprit::Tools { expected, got })
}

/// How two results of one tool differ.
pub(super) struct Difference<'a> {
    expected: &'a ToolResult,
    got: &'a ToolResult,
    /// Wrong values first, then missing ones, then extra ones.
    mismatches: Vec<Mismatch<'a>>,
}

enum Mismatch<'a> {
    Wrong(Argument<'a>, Argument<'a>),
    Missing(Argument<'a>),
    Extra(Argument<'a>),
}

#[derive(Clone)]
struct Argument<'a> {
    parameter: &'a Parameter,
    value: Value,
    test: Test,
}

impl Argument<'_> {
    /// Whether the two speak of one thing, as an airport's code and its city do.
    fn has_subject_of(&self, other: &Self) -> bool {
        let places = matches!((&self.test, &other.test), (Test::Place { key, .. }, Test::Place { key: same, .. }) if key == same);
        places || self.parameter.name == other.parameter.name
    }
}

impl<'a> Difference<'a> {
    /// The difference from the nearest of `others`.
    pub fn least(
        world: &World<'a>,
        expected: &'a ToolResult,
        others: impl Iterator<Item = &'a ToolResult>,
    ) -> Option<Self> {
        others.map(|got| Self::between(world, expected, got)).min_by_key(|difference| difference.mismatches.len())
    }

    fn between(world: &World<'a>, expected: &'a ToolResult, got: &'a ToolResult) -> Self {
        let pack = world.pack;
        if let (Some(own), Some(others)) = (expected.pairing(pack), got.pairing(pack)) {
            let differing = own.into_iter().zip(others).find(|(own, other)| !own.1.is_same_as(other.1, pack));
            return match differing {
                Some(((_, own), (_, other))) if own.tool() == other.tool() => Self::between(world, own, other),
                _ => Self { expected, got, mismatches: Vec::new() },
            };
        }
        let [wanted, given] = [expected, got].map(|result| arguments(world, result));
        let holds = |result: &ToolResult, argument: &Argument| {
            result.query.ensures(world.domain, result.entity, argument.test.clone())
        };
        let is_shared = |argument: &Argument, others: &[Argument]| {
            others.iter().any(|other| other.parameter.name == argument.parameter.name && other.value == argument.value)
        };
        let is_spare = |argument: &Argument| matches!(argument.test, Test::Given { spare: true, .. });
        let mut mismatches = Vec::new();
        for own in wanted.iter().filter(|own| !holds(got, own) && !is_shared(own, &given)) {
            // The state that the gold has too is not a wrong city.
            let is_also_due =
                |other: &Argument| other.parameter.name != own.parameter.name && is_shared(other, &wanted);
            let other = given.iter().rfind(|other| other.has_subject_of(own) && !is_also_due(other));
            mismatches.push(other.map_or(Mismatch::Missing(own.clone()), |o| Mismatch::Wrong(own.clone(), o.clone())));
        }
        for other in given.iter().filter(|other| !holds(expected, other) && !is_shared(other, &wanted)) {
            match wanted.iter().rfind(|own| own.has_subject_of(other)) {
                Some(own) if holds(got, own) => mismatches.push(Mismatch::Wrong(own.clone(), other.clone())),
                None if !is_spare(other) => mismatches.push(Mismatch::Extra(other.clone())),
                _ => {}
            }
        }
        mismatches.sort_by_key(|mismatch| match mismatch {
            Mismatch::Wrong(..) => 0,
            Mismatch::Missing(_) => 1,
            Mismatch::Extra(_) => 2,
        });
        Self { expected, got, mismatches }
    }

    pub fn explain(&self, case: &Case) -> Breach {
        let world = &case.executor.world;
        let expected = |own: &Argument| format!("{}: expected {}", own.parameter.name, quoted(case, own, Role::Used));
        let got = |other: &Argument| quoted(case, other, Role::Superseded);
        let (reason, culprit, explanation) = match self.mismatches.first() {
            Some(Mismatch::Wrong(own, other)) if own.parameter.name != other.parameter.name => {
                (Reason::WrongArgument, own, format!("{}, got {}={}", expected(own), other.parameter.name, got(other)))
            }
            Some(Mismatch::Wrong(own, other)) => {
                (Reason::WrongArgument, own, format!("{}, got {}", expected(own), got(other)))
            }
            Some(Mismatch::Missing(own)) => (Reason::MissingArgument, own, format!("{}, got nothing", expected(own))),
            Some(Mismatch::Extra(other)) => (
                Reason::ExtraArgument,
                other,
                format!("{}: expected nothing, got {}", other.parameter.name, got(other)),
            ),
            None => {
                let [wanted, given] = [self.expected, self.got].map(|result| call(world, result));
                let is_same_call = self.expected.pairing(world.pack).is_none() && self.expected.query == self.got.query;
                return if is_same_call {
                    Breach::new(Reason::Incomplete, format!("{wanted} is fetched on the wrong side of a write"))
                } else if wanted == given {
                    let explanation = format!("{wanted}: arguments that act together must be given in one call");
                    Breach::new(Reason::MissingArgument, explanation)
                } else {
                    Breach::new(Reason::WrongArgument, format!("expected {wanted}, got {given}"))
                };
            }
        };
        Breach::new(reason, explanation).blaming(Culprit::Parameter(culprit.parameter.name.clone()))
    }
}

fn arguments<'a>(world: &World<'a>, result: &ToolResult) -> Vec<Argument<'a>> {
    let (parameters, all) = (&world.pack.tools[result.tool()].parameters, result.arguments(world));
    let compared = all.iter().filter(|(index, _)| parameters[*index].compared).map(|(index, value)| {
        let parameter = &parameters[*index];
        Argument {
            parameter,
            value: value.clone(),
            test: Test::of(world.domain, result.entity, parameter, value, &all),
        }
    });
    compared.collect()
}

/// An argument's value, with the user's latest words for it in that role, unless they are just the value.
fn quoted(case: &Case, Argument { parameter, value, .. }: &Argument, role: Role) -> String {
    let mut out = shortened(&match value.items() {
        [one] => one.to_string(),
        _ => python::repr(value),
    });
    let is_part = |said: &Value| {
        let said = case.executor.world.pack.kinds[parameter.kind].convert_scalar(said).unwrap_or_else(|_| said.clone());
        said == *value || value.items().contains(&said)
    };
    let words = case.gold.turns_back().find_map(|turn| {
        let about = turn.mentions.iter().filter(|mention| mention.slot == parameter.name && mention.role == role);
        let mut words: Vec<&str> = about.filter(|m| is_part(&m.value)).map(|m| m.text.trim_matches('"')).collect();
        words.dedup();
        (!words.is_empty()).then(|| words.join("”, “"))
    });
    match (words, role) {
        (Some(words), Role::Used) if words != out => _ = write!(out, " (“{words}”)"),
        (Some(words), Role::Superseded) => _ = write!(out, " (“{words}”, which the user took back)"),
        _ => {}
    }
    out
}
