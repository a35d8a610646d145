//! The Dialogue sheet. A row with a speaker starts a message, a row with a tool starts a call, and each argument has
//! a row.

use serde_json::{Value as Json, json};

use super::problems::Problem;
use super::table::{Column, Row, Table};
use super::words::{Term, Words};
use super::{Cells, arguments, calls, cell};
use crate::interop::authoring::{Object, Spot};

/// A cell holds 32,767 UTF-16 units, and the exact spelling of a character takes up to six.
const CHARACTERS_PER_CELL: usize = 5_000;

/// Where the schema of a called tool is looked for.
#[derive(Clone, Copy)]
pub struct Schemas<'j> {
    pub offered: &'j [Json],
    pub catalog: &'j [Json],
}

impl<'j> Schemas<'j> {
    fn of(self, name: &Json) -> &'j Json {
        let listed = self.catalog.iter().filter_map(|task| task["tools"].as_array()).flatten();
        self.offered
            .iter()
            .chain(listed)
            .find(|tool| tool["name"] == *name)
            .map_or(&Json::Null, |tool| &tool["parameters"])
    }
}

fn role_of(text: &str) -> Option<Json> {
    cell::read_exact(text).or_else(|| Words::wire_name(|words| &words.speakers, text).map(Json::from))
}

/// Whether a row goes on with the call above, although its tool is filled down.
fn continues_call(row: &Row, call: &[&Row]) -> bool {
    !row.has(Column::Tool)
        || row.get(Column::Tool) == call[0].get(Column::Tool)
            && row.has(Column::Parameter)
            && call.iter().all(|above| above.get(Column::Parameter) != row.get(Column::Parameter))
}

/// Whether a row goes on with the message above, although its speaker may be filled down.
fn continues_message(row: &Row, message: &[&Row]) -> bool {
    let repeats = |column| !row.has(column) || row.get(column) == message[0].get(column);
    match row.get(Column::Speaker) {
        "" => true,
        speaker if Words::is(Term::Continued, speaker) => true,
        _ => {
            let call = message.iter().rposition(|above| above.has(Column::Tool)).map(|last| {
                let same = |above: &&Row| above.get(Column::Tool) == message[last].get(Column::Tool);
                &message[message.iter().position(same).unwrap_or(last)..]
            });
            [Column::Speaker, Column::Message, Column::Think].into_iter().all(repeats)
                && row.has(Column::Parameter)
                && call.is_some_and(|call| continues_call(row, call))
        }
    }
}

fn group<'r>(rows: impl IntoIterator<Item = &'r Row>, continues: fn(&Row, &[&Row]) -> bool) -> Vec<Vec<&'r Row>> {
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for row in rows {
        match groups.last_mut() {
            Some(group) if continues(row, group) => group.push(row),
            _ => groups.push(vec![row]),
        }
    }
    groups
}

/// A message's own fields.
fn message_of(rows: &[&Row], role: Json, calls: Vec<Json>) -> Json {
    let head = rows[0];
    let mut message = Object::from_iter([("role".into(), role)]);
    if message["role"] == "tool" {
        head.read_text(Column::Tool, &mut message, "name");
    }
    head.read_text(Column::Think, &mut message, "think");
    let mut content = cell::read_text(head.get(Column::Message));
    for row in rows[1..].iter().filter(|row| Words::is(Term::Continued, row.get(Column::Speaker))) {
        if let (Json::String(text), Json::String(more)) = (&mut content, cell::read_text(row.get(Column::Message))) {
            text.push_str(&more);
        }
    }
    message.insert("content".into(), content);
    if !calls.is_empty() {
        message.insert("tool_calls".into(), calls.into());
    }
    if head.has(Column::Now) {
        message.insert("now".into(), cell::read(head.get(Column::Now), &cell::moment()));
    }
    if head.has(Column::Asides) {
        message.insert("asides".into(), cell::read(head.get(Column::Asides), &cell::texts()));
    }
    rows.iter().for_each(|row| row.read_accepted(&mut message));
    message.into()
}

/// The calls that a Tool cell starts: it has a tool's name, or whole calls as people paste them.
fn calls_in(text: &str, schemas: Schemas) -> Option<Vec<Json>> {
    let named = || vec![json!({"name": cell::read_text(text), "arguments": {}})];
    if cell::read_exact(text).is_some() || !text.contains(['{', '(']) {
        return Some(named());
    }
    calls::read(text, &|name| schemas.of(&name.into())).or_else(|| (!text.contains(['{', '='])).then(named))
}

pub fn read(table: &Table, rows: &[&Row], schemas: Schemas, spot: &Spot, cells: &mut Cells) -> Vec<Json> {
    const OF_CALL: [Column; 4] = [Column::Tool, Column::Parameter, Column::Value, Column::Accept];
    let says_something = |row: &&Row| {
        row.first_of(&[Column::Speaker, Column::Message, Column::Think, Column::Accepted])
            .or(row.first_of(&OF_CALL))
            .is_some()
    };
    let mut messages = Vec::new();
    let mut unanswered = std::collections::VecDeque::new();
    for rows in group(rows.iter().copied().filter(says_something), continues_message) {
        let (head, spot) = (rows[0], spot.item(messages.len()));
        let no_speaker = |row: &Row| table.report(row, Column::Speaker, Problem::Speaker, &[]);
        let Some(role) = role_of(head.get(Column::Speaker)) else {
            no_speaker(head);
            continue;
        };
        let has_own_text = |row: &Row| {
            [Column::Message, Column::Think]
                .iter()
                .any(|column| row.has(*column) && row.get(*column) != head.get(*column))
        };
        rows.iter().filter(|row| !row.has(Column::Speaker) && has_own_text(row)).for_each(|row| no_speaker(row));
        let of_calls = if role == "tool" { &OF_CALL[1..] } else { &OF_CALL[..] };
        let mut calls = Vec::new();
        for rows in group(rows.iter().copied().filter(|row| row.first_of(of_calls).is_some()), continues_call) {
            if role == "tool" || !rows[0].has(Column::Tool) {
                table.report(rows[0], Column::Tool, Problem::NoCall, &[]);
                continue;
            }
            let mut started = calls_in(rows[0].get(Column::Tool), schemas).unwrap_or_default();
            let Some(mut call) = started.pop() else {
                table.report(rows[0], Column::Tool, Problem::Call, &[]);
                continue;
            };
            for call in started {
                cells.insert(spot.field("tool_calls").item(calls.len()), table.cell(rows[0], Column::Tool));
                calls.push(call);
            }
            let (parameters, spot) = (schemas.of(&call["name"]), spot.field("tool_calls").item(calls.len()));
            arguments::read(&rows, &mut call, parameters, |row, problem| {
                table.report(row, Column::Parameter, problem, &[])
            });
            if rows[0].number != head.number {
                table.read_rest(rows[0], &mut call);
            }
            for row in rows.iter().filter(|row| row.has(Column::Parameter)) {
                let path = row.get(Column::Parameter);
                cells.insert(spot.field("accept").field(path), table.cell(row, Column::Accept));
                for holder in spot
                    .field("arguments")
                    .field(path)
                    .outward()
                    .take_while(|holder| *holder != spot.field("arguments"))
                {
                    cells.entry(holder).or_insert(table.cell(row, Column::Value));
                }
            }
            cells.insert(spot, table.cell(rows[0], Column::Tool));
            calls.push(call);
        }
        if role != "tool" {
            unanswered = calls.iter().map(|call| call["name"].clone()).collect();
        }
        let mut message = message_of(&rows, role, calls);
        if message["role"] == "tool"
            && let Some(name) = unanswered.pop_front()
            && message.get("name").is_none()
        {
            message["name"] = name;
        }
        table.read_rest(head, &mut message);
        let located = [(Column::Think, "think"), (Column::Message, "content"), (Column::Now, "now")];
        cells.extend(located.map(|(column, field)| (spot.field(field), table.cell(head, column))));
        cells.insert(spot, table.cell(head, Column::Speaker));
        messages.push(message);
    }
    messages
}

pub fn write(message: &Json, schemas: Schemas, words: &Words) -> Vec<Row> {
    let (role, calls) = (&message["role"], message["tool_calls"].as_array().cloned().unwrap_or_default());
    let mut rows = vec![Row::default()];
    let speaker = role.as_str().and_then(|role| words.speakers.get(role));
    rows[0].set(Column::Speaker, speaker.cloned().unwrap_or_else(|| cell::exact(role)));
    rows[0].write_text(Column::Think, message.get("think").filter(|think| *think != ""));
    if role == "tool" {
        rows[0].write_text(Column::Tool, Some(&message["name"]));
    }
    rows[0]
        .set(Column::Now, message.get("now").map(|now| cell::write(now, &cell::moment(), words)).unwrap_or_default());
    rows[0].set(
        Column::Asides,
        message.get("asides").map(|asides| cell::write(asides, &cell::texts(), words)).unwrap_or_default(),
    );
    rows[0].write_accepted(message);
    match message.get("content") {
        Some(Json::String(text)) => {
            for (index, part) in text.chars().collect::<Vec<_>>().chunks(CHARACTERS_PER_CELL).enumerate() {
                if index > 0 {
                    rows.push(Row::default());
                    rows[index].set(Column::Speaker, &words.terms[&Term::Continued]);
                }
                rows[index].write_text(Column::Message, Some(&json!(String::from_iter(part))));
            }
        }
        other => rows[0].write_text(Column::Message, other),
    }
    let from_columns = message_of(&rows.iter().collect::<Vec<_>>(), role.clone(), calls.clone());
    rows[0].write_rest(message, &from_columns);

    for (index, call) in calls.iter().enumerate() {
        let (mut head, mut arguments) = arguments::write(call, schemas.of(&call["name"]), words);
        // A call that shared its row with an argument could pass for more of the same tool's call above it.
        let is_repeat = index > 0 && calls[index - 1]["name"] == call["name"];
        if !is_repeat && !arguments.is_empty() {
            head.join(arguments.remove(0));
        }
        if index == 0
            && rows.len() == 1
            && !head.has(Column::Other)
            && (rows[0].has(Column::Think) || !head.has(Column::Parameter))
        {
            rows[0].join(head);
        } else {
            rows.push(head);
        }
        rows.extend(arguments);
    }
    rows
}
