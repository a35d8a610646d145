//! A team's tools: a sheet with a row for each tool or for each parameter, or a JSON list.

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::super::calls::{split_outside, unnumbered};
use super::super::cell;
use super::super::problems::{Problem, Problems};
use super::super::words::Words;
use super::mapping::Field;
use super::sheet::{Entry, Page, find};
use super::words::Mark;
use crate::interop::authoring::shapes::{parameters_of, tool_of, values_in};
use crate::interop::authoring::standard_type;

/// By name. A tool whose parameters are not given has none of `parameters`.
pub type Tools = IndexMap<String, Json>;

/// A JSON list of tools, or of tasks that hold them.
pub fn listed(text: &str) -> Option<Vec<Json>> {
    let items =
        values_in(text)?.into_iter().flat_map(|value| if let Json::Array(items) = value { items } else { vec![value] });
    let tools = items.flat_map(|item| item["tools"].as_array().cloned().unwrap_or_else(|| vec![item]));
    tools.map(tool_of).collect()
}

/// The schema that the first type among some words stands for. With none it takes any value.
fn typed(text: &str) -> Json {
    let known = |word: &str| {
        Words::wire_name(|words| &words.types, standard_type(word)?)
            .or((word == "list" || word == "array").then_some("list_of_any"))
    };
    let text = text.to_lowercase();
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    match known(&text).or_else(|| words.find_map(known)) {
        Some(name) if name.starts_with("list_of_") || text.contains("[]") => json!({"type": "array"}),
        Some(format @ ("date" | "date-time")) => json!({"type": "string", "format": format}),
        Some("any") | None => json!({}),
        Some(name) => json!({"type": name}),
    }
}

fn is_required(text: &str) -> bool {
    Mark::Required.is_in(text) && !Mark::Optional.is_in(text)
}

fn declare(tool: &mut Json, name: &str, schema: Json, is_required: bool) {
    let parameters = &mut tool["parameters"];
    parameters["properties"][name] = schema;
    if let Some(required) = parameters["required"].as_array_mut().filter(|_| is_required) {
        required.push(name.into());
    }
}

/// All of a tool's parameters in a cell: a JSON Schema, or a list such as `city (string, required), nights`.
fn declare_all(tool: &mut Json, text: &str) -> Option<()> {
    if text.starts_with(['{', '`']) {
        let mut parameters = parameters_of(values_in(text)?.pop()?)?;
        for schema in parameters["properties"].as_object_mut()?.values_mut() {
            if let Some(words) = schema.as_str() {
                *schema = typed(words);
            }
        }
        tool["parameters"] = parameters;
        return Some(());
    }
    let text = unnumbered(text);
    let items = if text.contains('\n') { text.lines().collect() } else { split_outside(&text, &[',', ';'])? };
    for item in items.into_iter().map(str::trim).filter(|item| !item.is_empty()) {
        let bare = item.trim_start_matches('*');
        let (name, rest) = bare.split_at(bare.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(bare.len()));
        let mut schema = typed(rest);
        schema["description"] = rest.trim_matches([' ', ':', '*']).into();
        declare(tool, Some(name).filter(|name| !name.is_empty())?, schema, is_required(&item.replacen(name, "", 1)));
    }
    Some(())
}

pub fn read(page: &Page, tools: &mut Tools, problems: &Problems) {
    let report =
        |entry: Entry, problem| problems.add(&page.grid.name_of(entry.cell.row, entry.cell.column), problem, &[]);
    let has_parameters = page.columns.iter().any(|(_, field)| matches!(field, Field::Parameter | Field::Parameters));
    let mut current = None;
    for row in page.rows() {
        let given = |field| find(&row, field).filter(|entry| !Mark::Nothing.is_in(entry.text));
        let text = |field| given(field).map_or("", |entry| entry.text);
        current = given(Field::Tool).map(|entry| entry.text).or(current);
        let Some(name) = current else {
            report(row[0], Problem::NoFirstTool);
            continue;
        };
        let tool =
            tools.entry(name.into()).or_insert_with(|| json!({"name": name, "description": text(Field::Description)}));
        if has_parameters && tool.get("parameters").is_none() {
            tool["parameters"] = json!({"type": "object", "properties": {}, "required": []});
        }
        if let Some(role) = Words::wire_name(|words| &words.roles, text(Field::Role)) {
            tool["role"] = role.into();
        }
        if let Some(entry) = given(Field::Parameters).filter(|entry| declare_all(tool, entry.text).is_none()) {
            report(entry, Problem::Tools);
        }
        let Some(parameter) = given(Field::Parameter) else { continue };
        if tool["parameters"]["properties"].get(parameter.text).is_some() {
            report(parameter, Problem::ParameterTwice);
        }
        let mut schema = typed(text(Field::Type));
        if let Some(allowed) = given(Field::Allowed) {
            let holder = if schema["type"] == "array" { &mut schema["items"] } else { &mut schema };
            holder["enum"] = cell::read_list(&allowed.text.replace(" / ", ",").replace('|', ","), holder);
        }
        if let Some(meaning) = given(Field::Meaning) {
            schema["description"] = meaning.text.into();
        }
        declare(tool, parameter.text, schema, is_required(text(Field::Required)));
    }
}
