//! The Tasks sheet: a row for each tool of each task. An empty domain, sub-domain or task is the one above.

use serde_json::{Value as Json, json};

use super::problems::Problem;
use super::table::{Column, Row, Table};
use super::tools::{Definitions, Labels};
use super::words::Words;
use super::{Cells, cell};
use crate::interop::authoring::{File, Object, Spot};

/// The columns that name a task, and their fields.
pub const NAMING: [(Column, &str); 3] =
    [(Column::Domain, "domain"), (Column::SubDomain, "sub_domain"), (Column::Task, "task")];

fn role_of(text: &str) -> Json {
    let known = cell::read_exact(text).or_else(|| Words::wire_name(|words| &words.roles, text).map(Json::from));
    known.unwrap_or_else(|| text.into())
}

fn entry(rows: &[Row], tools: Vec<Json>) -> Json {
    let mut entry = Object::new();
    NAMING.iter().for_each(|(column, field)| rows[0].read_text(*column, &mut entry, field));
    entry.insert("tools".into(), tools.into());
    rows.iter().for_each(|row| row.read_accepted(&mut entry));
    entry.into()
}

pub fn read(table: &Table, definitions: &mut Definitions, cells: &mut Cells) -> Vec<Json> {
    let mut rows = table.unmerged_rows();
    for index in 1..rows.len() {
        for (column, _) in NAMING {
            if !rows[index].has(column) {
                let above = rows[index - 1].get(column).to_owned();
                rows[index].set(column, above);
            }
        }
    }
    let mut catalog = Vec::new();
    for rows in rows.chunk_by(|a, b| NAMING.iter().all(|(column, _)| a.get(*column) == b.get(*column))) {
        let spot = Spot::record(File::Catalog, catalog.len());
        cells.insert(spot.clone(), table.cell(&rows[0], Column::Task));
        cells.extend(NAMING.map(|(column, field)| (spot.field(field), table.cell(&rows[0], column))));
        let mut tools = Vec::new();
        for row in rows {
            if !row.has(Column::Tool) {
                if row.has(Column::Role) {
                    table.report(row, Column::Tool, Problem::RoleWithoutTool, &[]);
                }
                continue;
            }
            let spot = spot.field("tools").item(tools.len());
            let mut tool = definitions.take(row.get(Column::Tool));
            if row.has(Column::Role) {
                tool["role"] = role_of(row.get(Column::Role));
            }
            definitions.locate(row.get(Column::Tool), &spot, cells);
            cells.insert(spot.field("role"), table.cell(row, Column::Role));
            cells.insert(spot, table.cell(row, Column::Tool));
            tools.push(tool);
        }
        let mut entry = entry(rows, tools);
        table.read_rest(&rows[0], &mut entry);
        catalog.push(entry);
    }
    catalog
}

/// A catalog's tool as a scenario offers it.
pub fn without_role(tool: &Json) -> Json {
    let mut tool = tool.clone();
    tool.as_object_mut().map(|tool| tool.shift_remove("role"));
    tool
}

pub fn write(catalog: &[Json], labels: &mut Labels, words: &Words) -> Vec<Row> {
    let mut all = Vec::new();
    for task in catalog {
        let tools = task["tools"].as_array().cloned().unwrap_or_default();
        let mut rows = vec![Row::default(); tools.len().max(1)];
        for (row, tool) in rows.iter_mut().zip(&tools) {
            row.set(Column::Tool, labels.label(&without_role(tool)));
            if let Some(role) = tool.get("role") {
                let word = role.as_str().and_then(|role| words.roles.get(role));
                row.set(Column::Role, cell::first_faithful(role, word.cloned(), role_of));
            }
        }
        NAMING
            .iter()
            .for_each(|(column, field)| rows[0].write_text(*column, Some(task.get(field).unwrap_or(&json!("")))));
        rows[0].write_accepted(task);
        let from_columns = entry(&rows, tools);
        rows[0].write_rest(task, &from_columns);
        all.extend(rows);
    }
    all
}
