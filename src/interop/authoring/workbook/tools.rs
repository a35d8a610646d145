//! The Tools sheet: a row for each parameter. A field of a group is named `group.field`.

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::problems::{Problem, Problems};
use super::table::{Column, Row, Table};
use super::words::Words;
use super::{Cell, Cells, cell};
use crate::interop::authoring::{Object, Spot, plain, required, types};

/// Parts a tool's name from the number of its definition, where one name has several: `get_order #2`.
const VARIANT: &str = " #";
const LIST: &str = "list_of_";
const DEPTH_LIMIT: usize = 32;

const OF_PARAMETER: [Column; 7] = [
    Column::Type,
    Column::Required,
    Column::Meaning,
    Column::Allowed,
    Column::Default,
    Column::Minimum,
    Column::Maximum,
];

/// The tools of a workbook, by their labels.
pub struct Definitions(IndexMap<String, Definition>);

struct Definition {
    tool: Json,
    place: String,
    description: Cell,
    parameters: Vec<(String, Cell)>,
    used: bool,
}

impl Definitions {
    pub fn read(table: &Table) -> Self {
        let mut definitions = IndexMap::new();
        for rows in table.rows.iter().fold(Vec::new(), group_by_tool) {
            let (head, label) = (rows[0], rows[0].get(Column::Tool));
            if label.is_empty() {
                table.report(head, Column::Tool, Problem::NoFirstTool, &[]);
                continue;
            }
            let mut tool = from_rows(&rows, Some(table));
            if !head.has(Column::Parameter) {
                table.read_rest(head, &mut tool);
            }
            let cell = |row: &&Row| (row.get(Column::Parameter).to_owned(), table.cell(row, Column::Meaning));
            let definition = Definition {
                tool,
                place: table.name(head, Column::Tool),
                description: table.cell(head, Column::Description),
                parameters: rows.iter().map(cell).collect(),
                used: false,
            };
            if let Some(earlier) = definitions.insert(label.to_owned(), definition) {
                table.report(head, Column::Tool, Problem::ToolTwice, &[label, &earlier.place]);
            }
        }
        Self(definitions)
    }

    /// A tool that the sheet lacks is only a name, for `review` to point at.
    pub fn take(&mut self, label: &str) -> Json {
        self.0.get_mut(label).map_or_else(
            || json!({"name": name_of(label)}),
            |definition| {
                definition.used = true;
                definition.tool.clone()
            },
        )
    }

    /// Records the cells that define the tool at `spot`.
    pub fn locate(&self, label: &str, spot: &Spot, cells: &mut Cells) {
        let Some(definition) = self.0.get(label) else { return };
        cells.insert(spot.field("description"), definition.description);
        for (name, cell) in &definition.parameters {
            cells.insert(spot.field("parameters.properties").field(name), *cell);
        }
    }

    pub fn unused(&self, problems: &Problems) -> Vec<String> {
        let unused = self.0.iter().filter(|(_, definition)| !definition.used);
        unused.map(|(label, definition)| problems.say(&definition.place, Problem::UnreadTool, &[label])).collect()
    }
}

/// A name that is filled down starts no new tool.
fn group_by_tool<'r>(mut groups: Vec<Vec<&'r Row>>, row: &'r Row) -> Vec<Vec<&'r Row>> {
    match groups.last_mut() {
        Some(group) if !row.has(Column::Tool) || row.get(Column::Tool) == group[0].get(Column::Tool) => group.push(row),
        _ => groups.push(vec![row]),
    }
    groups
}

fn name_of(label: &str) -> Json {
    let numbered = label.rsplit_once(VARIANT).filter(|(_, number)| number.parse::<u32>().is_ok());
    cell::read_text(numbered.map_or(label, |(name, _)| name))
}

/// With no table, the rows are our own and cannot be at fault.
fn from_rows(rows: &[&Row], table: Option<&Table>) -> Json {
    let report = |row: &Row, column, problem| table.iter().for_each(|table| table.report(row, column, problem, &[]));
    let mut tool = Object::from_iter([("name".into(), name_of(rows[0].get(Column::Tool)))]);
    rows[0].read_text(Column::Description, &mut tool, "description");
    let mut parameters = json!({"type": "object", "properties": {}});
    for row in rows {
        if row.has(Column::Description) && row.get(Column::Description) != rows[0].get(Column::Description) {
            report(row, Column::Description, Problem::DescribedTwice);
        }
        if !row.has(Column::Parameter) {
            if row.first_of(&OF_PARAMETER).is_some() {
                report(row, Column::Parameter, Problem::UnnamedParameter);
            }
            continue;
        }
        let mut schema = schema_of(row).unwrap_or_else(|| {
            report(row, Column::Type, Problem::Type);
            json!({})
        });
        match table {
            Some(table) => table.read_rest(row, &mut schema),
            None => serde_json::from_str(row.get(Column::Other))
                .iter()
                .for_each(|rest| super::patch::apply(rest, &mut schema)),
        }
        let answer = Words::truth(row.get(Column::Required));
        if answer.is_none() && row.has(Column::Required) {
            report(row, Column::Required, Problem::YesOrNo);
        }
        let is_required = row.has(Column::Required) && answer == Some(true);
        let (group, name) = group_of(&mut parameters, row.get(Column::Parameter), DEPTH_LIMIT);
        let properties = group.entry("properties").or_insert_with(|| json!({})).as_object_mut();
        if properties.is_none_or(|properties| properties.insert(name.clone(), schema).is_some()) {
            report(row, Column::Parameter, Problem::ParameterTwice);
        }
        if is_required && let Json::Array(names) = group.entry("required").or_insert_with(|| json!([])) {
            names.push(name.into());
        }
    }
    tool.insert("parameters".into(), parameters);
    rows.iter().for_each(|row| row.read_accepted(&mut tool));
    tool.into()
}

/// The schema of what a list holds, or of the value itself.
fn element(schema: &Json) -> &Json {
    if schema["type"] == "array" { &schema["items"] } else { schema }
}

/// The group that a dotted name lies in, and the rest of the name.
fn group_of<'s>(schema: &'s mut Json, path: &str, depth: usize) -> (&'s mut Object, String) {
    let is_group = |name: &str| depth > 0 && element(&schema["properties"][name])["type"] == "object";
    match path.split_once('.').filter(|(name, _)| is_group(name)) {
        Some((name, rest)) => {
            let inner = &mut schema["properties"][name];
            group_of(if inner["type"] == "array" { &mut inner["items"] } else { inner }, rest, depth - 1)
        }
        None => (schema.as_object_mut().expect("it has the type `object`"), plain(&cell::read_text(path)).into_owned()),
    }
}

fn schema_of(row: &Row) -> Option<Json> {
    let word = row.get(Column::Type);
    let name = if word.is_empty() { "any" } else { Words::wire_name(|words| &words.types, word)? };
    let mut item = match name.strip_prefix(LIST).unwrap_or(name) {
        "any" => json!({}),
        format @ ("date" | "date-time") => json!({"type": "string", "format": format}),
        name => json!({"type": name}),
    };
    if row.has(Column::Allowed) {
        item["enum"] = cell::read_list(row.get(Column::Allowed), &item);
    }
    for (column, field) in [(Column::Minimum, "minimum"), (Column::Maximum, "maximum")] {
        if row.has(column) {
            item[field] = cell::read(row.get(column), &json!({"type": "number"}));
        }
    }
    let mut schema = if name.starts_with(LIST) { json!({"type": "array", "items": item}) } else { item };
    if row.has(Column::Default) {
        schema["default"] = cell::read(row.get(Column::Default), &schema);
    }
    row.read_text(Column::Meaning, schema.as_object_mut()?, "description");
    Some(schema)
}

/// The distinct definitions among the tools of tasks and scenarios, by name.
#[derive(Default)]
pub struct Labels(IndexMap<String, Vec<Json>>);

impl Labels {
    pub fn label(&mut self, tool: &Json) -> String {
        let name = cell::first_faithful(&tool["name"], [plain(&tool["name"]).into_owned()], name_of);
        let variants = self.0.entry(name.clone()).or_default();
        let index = variants.iter().position(|known| known == tool).unwrap_or_else(|| {
            variants.push(tool.clone());
            variants.len() - 1
        });
        numbered(&name, index)
    }

    pub fn write(&self, words: &Words) -> Vec<Row> {
        let tools = self.0.iter().flat_map(|(name, variants)| {
            variants.iter().enumerate().map(move |(index, tool)| (numbered(name, index), tool))
        });
        tools.flat_map(|(label, tool)| to_rows(label, tool, words)).collect()
    }
}

fn numbered(name: &str, index: usize) -> String {
    if index == 0 { name.to_owned() } else { format!("{name}{VARIANT}{}", index + 1) }
}

fn to_rows(label: String, tool: &Json, words: &Words) -> Vec<Row> {
    let mut rows = vec![Row::default()];
    rows[0].set(Column::Tool, label);
    rows[0].write_text(Column::Description, tool.get("description"));
    rows[0].write_accepted(tool);
    parameter_rows(&tool["parameters"], "", words, &mut rows);
    let from_columns = from_rows(&rows.iter().collect::<Vec<_>>(), None);
    rows[0].write_rest(tool, &from_columns);
    if rows.len() > 1 && !rows[0].has(Column::Other) {
        let first = rows.remove(1);
        rows[0].join(first);
    }
    rows
}

fn parameter_rows(group: &Json, prefix: &str, words: &Words, rows: &mut Vec<Row>) {
    for (name, schema) in group["properties"].as_object().into_iter().flatten() {
        let item = element(schema);
        let word = match (types(item).first().copied(), item["format"].as_str()) {
            (Some("string"), Some(format @ ("date" | "date-time"))) => format,
            (Some(name), _) if words.types.contains_key(name) => name,
            _ => "any",
        };
        let word = if schema["type"] == "array" { format!("{LIST}{word}") } else { word.to_owned() };
        let path = format!("{prefix}{}", cell::write_text(&name.as_str().into()));
        let mut row = Row::default();
        row.set(Column::Parameter, &path);
        row.set(Column::Type, &words.types[&word]);
        row.set(
            Column::Required,
            cell::write(&required(group).any(|other| other == name).into(), &json!({"type": "boolean"}), words),
        );
        row.write_text(Column::Meaning, schema.get("description"));
        let typed = schema_of(&row).unwrap_or_default();
        let (list, number) = (json!({"type": "array", "items": element(&typed)}), json!({"type": "number"}));
        for (column, value, schema) in [
            (Column::Allowed, item.get("enum"), &list),
            (Column::Default, schema.get("default"), &typed),
            (Column::Minimum, item.get("minimum"), &number),
            (Column::Maximum, item.get("maximum"), &number),
        ] {
            row.set(column, value.map(|value| cell::write(value, schema, words)).unwrap_or_default());
        }
        // The fields of a group have rows of their own.
        let has_fields = item["type"] == "object" && item["properties"].is_object() && !name.contains('.');
        let mut own = schema.clone();
        let holder = if own["type"] == "array" { own.get_mut("items") } else { Some(&mut own) };
        if let Some(Json::Object(holder)) = holder.filter(|_| has_fields) {
            holder.retain(|field, _| field != "properties" && field != "required");
        }
        row.write_rest(&own, &schema_of(&row).unwrap_or_default());
        rows.push(row);
        if has_fields {
            parameter_rows(item, &format!("{path}."), words, rows);
        }
    }
}
