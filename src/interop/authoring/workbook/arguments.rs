//! A call's arguments, one to a row. A part of a group is named `address.city`, or in a list `items[1].name`.

use serde_json::{Value as Json, json};

use super::cell;
use super::problems::Problem;
use super::table::{Column, Row};
use super::words::{Term, Words};
use crate::interop::authoring::{FREE_TEXT, Object, plain};

const DEPTH_LIMIT: usize = 64;

enum Step {
    Field(String),
    /// Counts from 1.
    Item(usize),
}

/// The steps of a path, and the schema at its end. A name that the tool declares is never taken apart.
fn steps<'s>(path: &str, parameters: &'s Json) -> (Vec<Step>, &'s Json) {
    if parameters["properties"].get(path).is_some() || cell::read_exact(path).is_some() {
        let name = plain(&cell::read_text(path)).into_owned();
        let schema = &parameters["properties"][&name];
        return (vec![Step::Field(name)], schema);
    }
    let step = |part: &str| match part.strip_suffix(']').and_then(|number| number.parse().ok()) {
        Some(number) => Step::Item(number),
        None => Step::Field(part.to_owned()),
    };
    let steps: Vec<Step> = path.splitn(DEPTH_LIMIT, ['.', '[']).map(step).collect();
    let schema = steps.iter().fold(parameters, |schema, step| match step {
        Step::Field(name) => &schema["properties"][name],
        Step::Item(_) => &schema["items"],
    });
    (steps, schema)
}

/// The still empty place that a path leads to.
fn vacancy<'j>(mut value: &'j mut Json, steps: &[Step]) -> Option<&'j mut Json> {
    for step in steps {
        if value.is_null() {
            *value = if matches!(step, Step::Field(_)) { json!({}) } else { json!([]) };
        }
        value = match (step, value) {
            (Step::Field(name), Json::Object(fields)) => fields.entry(name).or_insert(Json::Null),
            (Step::Item(number), Json::Array(items)) => {
                if *number == items.len() + 1 {
                    items.push(Json::Null);
                }
                items.get_mut(number.checked_sub(1)?)?
            }
            _ => return None,
        };
    }
    value.is_null().then_some(value)
}

/// One alternative to a line. Commas part them only where no value could hold one.
fn accept_of(text: &str, schema: &Json) -> Json {
    if Words::is(Term::AnyText, text) {
        return FREE_TEXT.into();
    }
    let alternative = |line: &str| if Words::is(Term::MayOmit, line) { json!("") } else { cell::read(line, schema) };
    let by_commas = schema.get("enum").is_some() || schema["format"] == "date";
    let lines = text.split(|c| c == '\n' || c == ',' && by_commas).map(str::trim).filter(|line| !line.is_empty());
    cell::read_exact(text).unwrap_or_else(|| lines.map(alternative).collect())
}

/// Gives an argument, or a part of one, the value in a cell. `None` where it has one already.
pub fn set(arguments: &mut Json, path: &str, text: &str, parameters: &Json) -> Option<()> {
    let (steps, schema) = steps(path, parameters);
    vacancy(arguments, &steps).map(|place| *place = cell::read(text, schema))
}

/// Adds the arguments in some rows to a call.
pub fn read(rows: &[&Row], call: &mut Json, parameters: &Json, report: impl Fn(&Row, Problem)) {
    let mut accept = Object::new();
    for row in rows.iter().filter(|row| row.first_of(&[Column::Value, Column::Accept]).is_some()) {
        let path = row.get(Column::Parameter);
        if path.is_empty() {
            report(row, Problem::NoParameter);
            continue;
        }
        if row.has(Column::Value) && set(&mut call["arguments"], path, row.get(Column::Value), parameters).is_none() {
            report(row, Problem::ArgumentTwice);
        }
        let schema = steps(path, parameters).1;
        if row.has(Column::Accept) {
            accept.insert(plain(&cell::read_text(path)).into_owned(), accept_of(row.get(Column::Accept), schema));
        }
    }
    if !accept.is_empty() {
        call["accept"] = accept.into();
    }
}

fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}

fn flatten<'j>(path: String, value: &'j Json, parts: &mut Vec<(String, &'j Json)>) {
    match value {
        Json::Object(fields) if !fields.is_empty() && fields.keys().all(|name| is_plain_name(name)) => {
            fields.iter().for_each(|(name, field)| flatten(format!("{path}.{name}"), field, parts));
        }
        Json::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            items.iter().zip(1..).for_each(|(item, number)| flatten(format!("{path}[{number}]"), item, parts));
        }
        _ => parts.push((path, value)),
    }
}

/// The row that names the tool, and those of the arguments.
pub fn write(call: &Json, parameters: &Json, words: &Words) -> (Row, Vec<Row>) {
    let mut parts = Vec::new();
    for (name, value) in call["arguments"].as_object().into_iter().flatten() {
        match is_plain_name(name) {
            true => flatten(name.clone(), value, &mut parts),
            false => parts.push((cell::exact(&json!(name)), value)),
        }
    }
    let row_of = |path: &str| {
        let mut row = Row::default();
        row.set(Column::Parameter, path);
        row
    };
    let mut rows = Vec::new();
    for (path, value) in parts {
        let mut row = row_of(&path);
        row.set(Column::Value, cell::write(value, steps(&path, parameters).1, words));
        rows.push(row);
    }
    for (path, accept) in call["accept"].as_object().into_iter().flatten() {
        let path = cell::write_text(&json!(path));
        let schema = steps(&path, parameters).1;
        let line = |value: &Json| {
            if value == "" { words.terms[&Term::MayOmit].clone() } else { cell::write(value, schema, words) }
        };
        let lines = accept.as_array().map(|values| values.iter().map(line).collect::<Vec<_>>().join("\n"));
        let spelling = lines.unwrap_or_else(|| words.terms[&Term::AnyText].clone());
        let index = rows.iter().position(|row| row.get(Column::Parameter) == path).unwrap_or_else(|| {
            rows.push(row_of(&path));
            rows.len() - 1
        });
        rows[index].set(Column::Accept, cell::first_faithful(accept, [spelling], |text| accept_of(text, schema)));
    }
    let mut head = Row::default();
    head.write_text(Column::Tool, Some(&call["name"]));
    let mut from_columns = json!({"name": call["name"], "arguments": {}});
    read(&rows.iter().collect::<Vec<_>>(), &mut from_columns, parameters, |_, _| ());
    head.write_rest(call, &from_columns);
    (head, rows)
}
