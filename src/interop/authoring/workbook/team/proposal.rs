//! Proposes the mapping of a workbook that is not in our layout, from its headers and from what its cells look like.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::super::calls;
use super::super::grid::{Grid, HEAD_ROWS};
use super::mapping::{Field, Part, Speaker};
use super::sheet::headers_in;
use super::words::{self, Mark};
use crate::interop::authoring::today::stated_moment;

/// How many rows show what a column holds.
const SAMPLE: usize = 300;

struct Column<'g> {
    header: &'g str,
    field: Option<Field>,
    cells: Vec<&'g str>,
}

impl Column<'_> {
    fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        2 * self.cells.iter().filter(|text| test(text)).count() > self.cells.len()
    }

    fn distinct(&self) -> IndexSet<&str> {
        self.cells.iter().copied().collect()
    }
}

struct Guess<'g> {
    grid: &'g Grid,
    header: u32,
    columns: Vec<Column<'g>>,
}

fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

impl<'g> Guess<'g> {
    /// The header is the first row in which the most cells are words that we know.
    fn new(grid: &'g Grid, of_tools: bool) -> Self {
        let known =
            |row: &u32| headers_in(grid, *row).values().filter(|text| words::field(text, of_tools).is_some()).count();
        let width = |row: &u32| grid.rows[row].len().min(2);
        let header =
            grid.rows.keys().copied().take(HEAD_ROWS).min_by_key(|row| std::cmp::Reverse((width(row), known(row))));
        let header = header.unwrap_or(0);
        let column = |(at, text): (u16, &'g str)| {
            let cells = grid
                .rows
                .range(header + 1..)
                .filter(|(_, cells)| cells.len() > 1)
                .take(SAMPLE)
                .map(|(row, _)| grid.text(*row, at));
            let cells = cells.filter(|cell| !cell.is_empty() && *cell != text && !Mark::Nothing.is_in(cell)).collect();
            Column { header: text, field: words::field(text, of_tools), cells }
        };
        Self { grid, header, columns: headers_in(grid, header).into_iter().map(column).collect() }
    }

    fn has(&self, field: Field) -> bool {
        self.columns.iter().any(|column| column.field == Some(field))
    }

    fn rename(&mut self, from: Field, to: Option<Field>) {
        self.columns.iter_mut().filter(|column| column.field == Some(from)).for_each(|column| column.field = to);
    }

    /// Of the columns of a field that a sheet has once, keeps the one that is least by a measure.
    fn keep_one<K: Ord>(&mut self, field: Field, measure: impl Fn(&Column) -> K) {
        let rivals = self.columns.iter().enumerate().filter(|(_, column)| column.field == Some(field));
        let kept = rivals.min_by_key(|(_, column)| measure(column)).map(|(at, _)| at);
        self.rename(field, None);
        kept.into_iter().for_each(|at| self.columns[at].field = Some(field));
    }

    fn of_scenarios(grid: &'g Grid) -> Self {
        let mut guess = Self::new(grid, false);
        for column in guess.columns.iter_mut().filter(|column| !column.cells.is_empty()) {
            let is_call = |text: &str| {
                calls::read(text, &|_| &Json::Null).is_some() && text.is_ascii() | text.contains(['{', '='])
            };
            let is_label = |text: &str| words::speaker(text).is_some();
            let is_script = |text: &str| {
                text.starts_with("[{")
                    || text.split([':', '：', ']', '>']).next().is_some_and(is_label) && text.contains('\n')
            };
            let are_speakers = column.mostly(is_label) && column.distinct().len() > 1;
            column.field = match column.field {
                Some(Field::Speaker) | None if are_speakers => Some(Field::Speaker),
                Some(Field::Speaker) if column.distinct().len() > 6 || !column.cells.iter().any(|it| is_label(it)) => {
                    None
                }
                None | Some(Field::Arguments | Field::Answer | Field::Tool) if column.mostly(is_call) => {
                    Some(Field::Calls)
                }
                Some(Field::Calls) if column.mostly(is_name) => Some(Field::Tool),
                Some(Field::Arguments) if column.mostly(is_name) => Some(Field::Parameter),
                Some(Field::Answer) if column.mostly(|text| text.starts_with('{')) => Some(Field::Result),
                Some(Field::Dialogue | Field::Message) if column.mostly(is_script) => Some(Field::Dialogue),
                Some(Field::Dialogue) => Some(Field::Message),
                Some(Field::Now) if !column.mostly(|text| stated_moment(text).is_some()) => None,
                Some(Field::Id) if column.mostly(|text| text.chars().count() > 24) => None,
                field => field,
            };
        }
        // A column that numbers the rows is no scenario's id where another has fewer values, or has codes.
        guess
            .keep_one(Field::Id, |column| (column.distinct().len(), column.mostly(|text| text.parse::<u32>().is_ok())));
        // `3-1` and `3-2` are two turns of one scenario.
        let is_turn = |text: &str| {
            text.rsplit_once(['-', '_'])
                .is_some_and(|(case, turn)| case.ends_with(|c: char| c.is_ascii_digit()) && turn.len() == 1)
        };
        let numbers_turns = |column: &Column| {
            column.field == Some(Field::Id) && column.mostly(is_turn) && column.distinct().len() == column.cells.len()
        };
        if !guess.has(Field::Turn) && !guess.has(Field::Speaker) && guess.columns.iter().any(numbers_turns) {
            guess.rename(Field::Id, Some(Field::Turn));
        }
        guess.keep_one(Field::Speaker, |column| !column.mostly(|text| words::speaker(text).is_some()));
        for field in [Field::Turn, Field::Now, Field::Domain, Field::SubDomain, Field::Task, Field::Context] {
            guess.keep_one(field, |_| ());
        }
        if guess.has(Field::Speaker) {
            if !guess.has(Field::Message) {
                guess.rename(Field::User, Some(Field::Message));
            }
            guess.keep_one(Field::Message, |column| std::cmp::Reverse(column.cells.len()));
        } else {
            // "Utterance 2", beside "Question".
            guess.rename(Field::Message, Some(Field::User));
        }
        if guess.has(Field::Calls) && !guess.has(Field::Arguments) {
            guess.rename(Field::Tool, None);
        }
        guess
    }

    fn of_tools(grid: &'g Grid) -> Self {
        let mut guess = Self::new(grid, true);
        for column in
            guess.columns.iter_mut().filter(|it| matches!(it.field, Some(Field::Parameter | Field::Parameters)))
        {
            column.field =
                Some(if column.cells.iter().all(|text| is_name(text)) { Field::Parameter } else { Field::Parameters });
        }
        // A description to the right of the parameter is the parameter's.
        let after = guess.columns.iter_mut().skip_while(|column| column.field != Some(Field::Parameter));
        after
            .filter(|column| column.field == Some(Field::Description))
            .for_each(|column| column.field = Some(Field::Meaning));
        Field::OF_TOOLS.into_iter().for_each(|field| guess.keep_one(field, |column| !column.mostly(is_name)));
        guess
    }

    fn part(&self) -> Part {
        let mut headers: Vec<_> =
            self.columns.iter().filter_map(|it| Some((it.field?, it.header.to_owned()))).collect();
        headers.sort_by_key(|(field, _)| *field);
        Part { sheets: Vec::new(), headers }
    }

    /// The day that a title above the header gives for all the conversations.
    fn today(&self) -> Option<String> {
        let titles =
            self.grid.rows.range(..self.header).map(|(_, cells)| cells.values().cloned().collect::<Vec<_>>().join(" "));
        titles
            .filter(|title| Mark::Today.is_in(title))
            .find_map(|title| Some(stated_moment(&title)?.date().to_string()))
    }
}

/// On one line, which a header's own line breaks must not end.
fn flat(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn write_entries<'t>(out: &mut String, entries: impl IntoIterator<Item = (&'t str, &'t str)>) {
    let mut grouped: IndexMap<&str, IndexSet<String>> = IndexMap::new();
    entries.into_iter().for_each(|(key, text)| _ = grouped.entry(key).or_default().insert(flat(text)));
    for (key, texts) in grouped {
        let mut texts: Vec<toml::Value> = texts.into_iter().map(Into::into).collect();
        _ = writeln!(out, "{key} = {}", if texts.len() == 1 { texts.remove(0) } else { texts.into() });
    }
}

fn write_part(out: &mut String, part: &Part) {
    write_entries(out, part.headers.iter().map(|(field, header)| (field.as_ref(), header.as_str())));
}

pub fn propose(grids: &[Grid], locale: &str) -> String {
    let (comments, mut out) = (words::comments(locale), String::new());
    let guesses: Vec<Guess> = grids.iter().map(Guess::of_scenarios).collect();
    let worth = |guess: &&Guess| {
        let part = guess.part();
        let content = part.headers.iter().filter(|(field, _)| field.is_content()).count();
        (part.holds_a_conversation(), content.min(3), guess.grid.rows.len())
    };
    let Some(best) = guesses.iter().rev().max_by_key(worth) else { return out };
    let part = best.part();
    let is_alike = |guess: &&Guess| part.headers.iter().all(|(_, own)| guess.columns.iter().any(|it| it.header == own));
    let (alike, others): (Vec<&Guess>, Vec<&Guess>) = guesses.iter().partition(is_alike);
    let heads = others.iter().find(|guess| {
        let ids = |guess: &'_ Guess| {
            guess
                .columns
                .iter()
                .find(|it| it.field == Some(Field::Id))
                .and_then(|it| it.cells.first().map(ToString::to_string))
        };
        ids(guess).is_some()
            && ids(guess) == ids(best)
            && [Field::Now, Field::Domain, Field::Task].into_iter().any(|it| guess.has(it))
    });
    let tools = others.iter().filter(|guess| heads.is_none_or(|heads| heads.grid.name != guess.grid.name));
    let mut tools = tools.map(|guess| Guess::of_tools(guess.grid).part());
    let tools = tools.find(|part| part.has(Field::Tool) && part.headers.len() > 1);

    let unread = best.columns.iter().filter(|column| column.field.is_none()).map(|column| flat(column.header));
    let unread = Some(unread.collect::<Vec<_>>().join(", ")).filter(|headers| !headers.is_empty());
    let unread = unread.map_or(String::new(), |headers| format!(" {} {headers}", comments.unread));
    _ = writeln!(out, "# {}{unread}", comments.opening);
    if !part.holds_a_conversation() {
        _ = writeln!(out, "# {}", comments.no_user);
    }
    write_entries(&mut out, alike.iter().filter(|_| alike.len() > 1).map(|guess| ("sheet", guess.grid.name.as_str())));
    write_part(&mut out, &part);
    if !part.has(Field::Now) && !heads.is_some_and(|heads| heads.has(Field::Now)) {
        _ = match best.today() {
            Some(today) => writeln!(out, "today = \"{today}\""),
            None => writeln!(out, "# {}", comments.no_date),
        };
    }
    let labels = alike.iter().flat_map(|guess| &guess.columns).filter(|column| column.field == Some(Field::Speaker));
    let unknown: IndexSet<&str> =
        labels.flat_map(|it| it.cells.iter().copied()).filter(|it| words::speaker(it).is_none()).collect();
    if !unknown.is_empty() {
        let labels: Vec<String> = unknown.into_iter().map(flat).collect();
        let (user, comment) = (Speaker::User.as_ref(), &comments.unknown_speakers);
        _ = writeln!(out, "speakers = {{ {user} = [] }} # {comment} {}", labels.join(", "));
    }
    if let Some(heads) = heads {
        let mut part = heads.part();
        part.headers.retain(|(field, _)| field.is_heading() && *field != Field::Turn);
        out += "[scenarios]\n";
        write_part(&mut out, &part);
    }
    if let Some(part) = tools {
        out += "[tools]\n";
        write_part(&mut out, &part);
    }
    out
}
