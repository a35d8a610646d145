//! The Scenarios sheet: a row for each scenario, with all but its messages.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::problems::Problem;
use super::table::{Column, Row, Table};
use super::tasks::{NAMING, without_role};
use super::tools::{Definitions, Labels};
use super::words::Words;
use super::{Cells, cell, dialogue};
use crate::base::error::Result;
use crate::interop::authoring::{File, Object, Spot, plain};

fn list(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// What an empty "Tools offered" stands for.
fn tools_of_task(catalog: &[Json], row: &Row) -> Vec<Json> {
    let names = NAMING.map(|(column, field)| (field, cell::read_text(row.get(column))));
    let tasks = catalog.iter().filter(|task| names.iter().all(|(field, name)| task[field] == *name));
    tasks.flat_map(|task| list(&task["tools"])).map(without_role).collect()
}

/// Lines of `name: value` are facts; anything else is one text.
fn context_of(text: &str) -> Json {
    let fact = |line: &str| line.split_once(": ").map(|(name, value)| (name.to_owned(), value.into()));
    let facts =
        || text.lines().map(fact).collect::<Option<Object>>().filter(|facts| facts.len() == text.lines().count());
    cell::read_exact(text).or_else(|| facts().map(Json::from)).unwrap_or_else(|| text.into())
}

fn scenario(row: &Row, tools: Vec<Json>, messages: Vec<Json>) -> Json {
    let (mut scenario, mut metadata) = (Object::new(), Object::new());
    row.read_text(Column::QueryId, &mut scenario, "query_id");
    NAMING.iter().for_each(|(column, field)| row.read_text(*column, &mut scenario, field));
    if row.has(Column::Now) {
        metadata.insert("now".into(), cell::read(row.get(Column::Now), &cell::moment()));
    }
    row.read_text(Column::Locale, &mut metadata, "locale");
    metadata.insert("turns".into(), messages.iter().filter(|message| message["role"] == "user").count().into());
    if row.has(Column::Context) {
        metadata.insert("context".into(), context_of(row.get(Column::Context)));
    }
    scenario.extend([
        ("tools".into(), tools.into()),
        ("messages".into(), messages.into()),
        ("metadata".into(), metadata.into()),
    ]);
    row.read_accepted(&mut scenario);
    scenario.into()
}

/// The Dialogue sheet's rows for each scenario, and then those of each id that no scenario has. An empty id is the one
/// above.
fn deal<'t>(heads: &[Row], table: &Table, dialogue: &'t Table) -> Vec<Vec<&'t Row>> {
    let mut by_id: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    heads.iter().enumerate().for_each(|(index, head)| by_id.entry(head.get(Column::QueryId)).or_default().push(index));
    let mut dealt = vec![Vec::new(); heads.len()];
    let mut current = None;
    for row in &dialogue.rows {
        let id = row.get(Column::QueryId);
        if !id.is_empty() || current.is_none() {
            let holders = by_id.entry(id).or_insert_with(|| {
                if table.is_whole() {
                    dialogue.report(
                        row,
                        Column::QueryId,
                        if id.is_empty() { Problem::NoId } else { Problem::UnknownId },
                        &[id],
                    );
                }
                dealt.push(Vec::new());
                vec![dealt.len() - 1]
            });
            // Where scenarios share an id, each mention of it takes the next, so that `review` can report the repeat.
            let next = holders.iter().find(|index| dealt[**index].is_empty() && row.has(Column::Speaker));
            current = next.copied().or(current.filter(|index| holders.contains(index))).or(holders.last().copied());
        }
        current.into_iter().for_each(|current| dealt[current].push(row));
    }
    dealt
}

/// Hands over each scenario, with the cells that it came from.
pub fn read(
    table: &Table,
    dialogue: &Table,
    catalog: &[Json],
    definitions: &mut Definitions,
    mut take: impl FnMut(Json, Cells) -> Result<()>,
) -> Result<()> {
    let heads = table.unmerged_rows();
    for row in heads.iter().filter(|row| !row.has(Column::QueryId)) {
        table.report(row, Column::QueryId, Problem::NoId, &[]);
    }
    for (index, lines) in deal(&heads, table, dialogue).into_iter().enumerate() {
        let Some(row) = heads.get(index) else {
            // They are read only for their own problems.
            let schemas = dialogue::Schemas { offered: &[], catalog };
            dialogue::read(dialogue, &lines, schemas, &Spot::record(File::Scenarios, index), &mut Cells::default());
            continue;
        };
        let (spot, mut cells) = (Spot::record(File::Scenarios, index), Cells::default());
        let located = [(Column::Offered, "tools"), (Column::Now, "metadata.now"), (Column::Locale, "metadata.locale")];
        cells
            .extend(NAMING.iter().chain(&located).map(|(column, field)| (spot.field(field), table.cell(row, *column))));
        cells.insert(spot.clone(), table.cell(row, Column::QueryId));
        let tools = match row.get(Column::Offered) {
            "" => tools_of_task(catalog, row),
            labels => list(&cell::read_list(labels, &json!({"type": "string"})))
                .iter()
                .map(|label| definitions.take(&plain(label)))
                .collect(),
        };
        let schemas = dialogue::Schemas { offered: &tools, catalog };
        let messages = dialogue::read(dialogue, &lines, schemas, &spot.field("messages"), &mut cells);
        let mut scenario = scenario(row, tools, messages);
        table.read_rest(row, &mut scenario);
        take(scenario, cells)?;
    }
    Ok(())
}

/// The rows of this sheet, and of the Dialogue sheet.
pub fn write<'j>(
    catalog: &[Json],
    scenarios: impl Iterator<Item = Cow<'j, Json>>,
    labels: &mut Labels,
    words: &Words,
) -> (Vec<Row>, Vec<Row>) {
    let (mut heads, mut lines) = (Vec::new(), Vec::new());
    for original in scenarios {
        let original = original.as_ref();
        let (tools, messages, metadata) =
            (list(&original["tools"]), list(&original["messages"]), &original["metadata"]);
        let mut row = Row::default();
        row.write_text(Column::QueryId, Some(&original["query_id"]));
        NAMING.iter().for_each(|(column, field)| row.write_text(*column, original.get(field)));
        row.set(
            Column::Now,
            metadata.get("now").map(|now| cell::write(now, &cell::moment(), words)).unwrap_or_default(),
        );
        row.write_text(Column::Locale, metadata.get("locale"));
        if let Some(context) = metadata.get("context") {
            let facts =
                context.as_object().into_iter().flatten().map(|(name, value)| format!("{name}: {}", plain(value)));
            let spellings = [facts.collect::<Vec<_>>().join("\n"), plain(context).into_owned()];
            row.set(Column::Context, cell::first_faithful(context, spellings, context_of));
        }
        if tools != tools_of_task(catalog, &row) {
            let labels: Json = tools.iter().map(|tool| labels.label(tool)).collect();
            row.set(Column::Offered, cell::write(&labels, &cell::texts(), words));
        }
        row.write_accepted(original);
        let from_columns = scenario(&row, tools.to_vec(), messages.to_vec());
        row.write_rest(original, &from_columns);

        let first = lines.len();
        let schemas = dialogue::Schemas { offered: tools, catalog };
        lines.extend(messages.iter().flat_map(|message| dialogue::write(message, schemas, words)));
        if let Some(line) = lines.get_mut(first) {
            line.set(Column::QueryId, row.get(Column::QueryId));
        }
        heads.push(row);
    }
    (heads, lines)
}
