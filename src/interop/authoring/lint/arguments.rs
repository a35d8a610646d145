//! A call's arguments against its tool's schema.

use chrono::NaiveDate;
use serde_json::Value as Json;

use super::catalog::nearest;
use super::finding::{Findings, Rule};
use super::turn::Call;
use crate::base::value::time::local_time;
use crate::interop::authoring::{FREE_TEXT, Object, Spot, plain, required, schema_at, types};

pub fn check(call: &Call, findings: &mut Findings) {
    let Some(tool) = call.tool else { return };
    let mut checker = Checker { tool: call.name, findings };
    checker.fields(call.arguments, &tool.parameters, "", &call.spot.field("arguments"));
    for (path, accept) in call.accept {
        let (schema, spot) = (schema_at(&tool.parameters, path), call.spot.field("accept").field(path));
        match accept {
            _ if schema.is_null() => checker.undeclared(path, &tool.parameters, &spot),
            Json::Array(values) => {
                values.iter().filter(|value| *value != "").for_each(|value| checker.value(value, schema, path, &spot))
            }
            other if other == FREE_TEXT => {}
            _ => _ = checker.findings.error(Rule::ArgumentType, "accept", &spot).with("parameter", path),
        }
    }
}

struct Checker<'c> {
    tool: &'c str,
    findings: &'c mut Findings,
}

fn has_type(value: &Json, name: &str) -> bool {
    match name {
        "string" => value.is_string(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        "null" => value.is_null(),
        _ => true,
    }
}

/// The spelling that a schema asks of a date, if the text lacks it.
fn misspelt_date(text: &str, schema: &Json) -> Option<&'static str> {
    let meaning = plain(&schema["description"]).to_uppercase();
    let is_day = text.len() == 10 && text.parse::<NaiveDate>().is_ok();
    match schema["format"].as_str() {
        Some("date") => (!is_day).then_some("2026-03-10"),
        Some("date-time") => (is_day || local_time(text).is_none()).then_some("2026-03-10T09:00:00"),
        _ => (meaning.contains("YYYY-MM-DD") && !meaning.contains("HH") && local_time(text).is_none())
            .then_some("2026-03-10"),
    }
}

impl Checker<'_> {
    fn undeclared(&mut self, path: &str, schema: &Json, spot: &Spot) {
        let known = schema["properties"].as_object().into_iter().flat_map(Object::keys).map(String::as_str);
        let finding = self.findings.error(Rule::UndeclaredArgument, "unknown", spot);
        finding.with("tool", self.tool).with("parameter", path).with("nearest", nearest(path, known));
    }

    fn fields(&mut self, fields: &Object, schema: &Json, prefix: &str, spot: &Spot) {
        let is_open = schema["additionalProperties"] == true
            || schema["additionalProperties"].is_object()
            || !prefix.is_empty() && schema.get("properties").is_none();
        for (name, value) in fields {
            let (path, spot) = (format!("{prefix}{name}"), spot.field(name));
            match schema["properties"].get(name) {
                Some(schema) => self.value(value, schema, &path, &spot),
                None if is_open => self.value(value, &schema["additionalProperties"], &path, &spot),
                None => self.undeclared(&path, schema, &spot),
            }
        }
        for name in required(schema).filter(|name| fields.get(*name).is_none_or(|value| value == "")) {
            let finding = self.findings.error(Rule::RequiredMissing, "absent", spot);
            finding.with("tool", self.tool).with("parameter", format!("{prefix}{name}"));
        }
    }

    fn value(&mut self, value: &Json, schema: &Json, path: &str, spot: &Spot) {
        if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
            let attempt = |choice| {
                let mut findings = Findings::default();
                Checker { tool: self.tool, findings: &mut findings }.value(value, choice, path, spot);
                findings.0
            };
            self.findings.0.extend(choices.iter().map(attempt).min_by_key(Vec::len).unwrap_or_default());
        }
        if let Some((rule, case, due)) = flaw(value, schema) {
            self.findings.error(rule, case, spot).with("parameter", path).with("value", value).with("due", due);
            return;
        }
        match value {
            Json::Object(fields) => self.fields(fields, schema, &format!("{path}."), spot),
            // Items that are groups count from 1 in a workbook, whose cell is then the whole argument's.
            Json::Array(items) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| self.value(item, &schema["items"], path, &spot.item(index)));
            }
            _ => {}
        }
    }
}

/// The first thing that the schema asks of the value itself in vain.
fn flaw(value: &Json, schema: &Json) -> Option<(Rule, &'static str, String)> {
    let names = types(schema);
    if !names.is_empty() && !names.iter().any(|name| has_type(value, name)) {
        return Some((Rule::ArgumentType, "other", names.join(", ")));
    }
    let is_same = |known: &Json| known == value || known.is_number() && known.as_f64() == value.as_f64();
    if let Some(known) = schema["enum"].as_array()
        && !known.iter().any(is_same)
        && !value.as_array().is_some_and(|items| items.iter().all(|item| known.contains(item)))
    {
        return Some((Rule::ArgumentEnum, "outside", known.iter().map(plain).collect::<Vec<_>>().join(", ")));
    }
    if let Some(text) = value.as_str().filter(|text| !text.is_empty()) {
        if let Some(example) = misspelt_date(text, schema) {
            return Some((Rule::ArgumentType, "date", example.into()));
        }
        let pattern = schema["pattern"].as_str().filter(|pattern| !matches(pattern, text));
        return pattern.map(|pattern| (Rule::ArgumentType, "pattern", pattern.into()));
    }
    let (size, bounds) = match value {
        Json::Array(items) => (items.len() as f64, [("minItems", "few"), ("maxItems", "many")]),
        other => (other.as_f64()?, [("minimum", "low"), ("maximum", "high")]),
    };
    let broken = bounds
        .into_iter()
        .zip([-1.0, 1.0])
        .find(|((bound, _), side)| schema[bound].as_f64().is_some_and(|bound| (size - bound) * side > 0.0));
    broken.map(|((bound, case), _)| (Rule::ArgumentRange, case, schema[bound].to_string()))
}

/// A pattern that we cannot compile holds nothing against a value.
fn matches(pattern: &str, text: &str) -> bool {
    thread_local! {
        static COMPILED: std::cell::RefCell<rustc_hash::FxHashMap<String, Option<regex::Regex>>> = Default::default();
    }
    const KEPT: usize = 200;
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() > KEPT {
            compiled.clear();
        }
        let pattern = compiled.entry(pattern.to_owned()).or_insert_with(|| regex::Regex::new(pattern).ok());
        pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
    })
}
