//! Proposes the mapping of a workbook that is not in our layout, from its headers and from what its cells look like.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};

use super::super::grid::{Grid, HEAD_ROWS};
use super::contents::{self, Column, is_call, is_date, is_json, is_name};
use super::mapping::{Field, Part, Speaker};
use super::sheet::headers_in;
use super::words::{self, Mark};
use crate::interop::authoring::today::stated_moment;

/// How many rows show what a column holds.
const SAMPLE: usize = 300;

struct Guess<'g> {
    grid: &'g Grid,
    header: u32,
    columns: Vec<Column<'g>>,
}

impl<'g> Guess<'g> {
    /// The header is the first row in which the most cells are words that we know.
    fn new(grid: &'g Grid, of_tools: bool) -> Self {
        let worth = |text: &&str| match () {
            () if text.parse::<f64>().is_ok() || is_json(text) || is_date(text) => -2,
            () => i32::from(words::field(text, of_tools).is_some()),
        };
        let known = |row: &u32| headers_in(grid, *row).values().map(worth).sum::<i32>();
        let width = |row: &u32| grid.rows[row].len().min(2);
        let header =
            grid.rows.keys().copied().take(HEAD_ROWS).min_by_key(|row| std::cmp::Reverse((width(row), known(row))));
        let header = header.unwrap_or(0);
        let names: Vec<(u16, String)> =
            headers_in(grid, header).into_iter().map(|(at, text)| (at, words::letters(text))).collect();
        let column = |(at, text): (u16, &'g str)| {
            let name = words::letters(text);
            let is_numbered = !name.is_empty() && text.contains(|c: char| c.is_ascii_digit());
            let namesakes = names.iter().filter(|(other, own)| *other == at || is_numbered && *own == name);
            let rows = || grid.rows.range(header + 1..).filter(|(_, cells)| cells.len() > 1).take(SAMPLE);
            let cells = namesakes.flat_map(|(at, _)| rows().map(move |(row, _)| grid.text(*row, *at))).take(4 * SAMPLE);
            let cells = cells.filter(|cell| !cell.is_empty() && *cell != text && !Mark::Nothing.is_in(cell)).collect();
            Column { at, header: text, field: words::field(text, of_tools), cells }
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
        contents::infer(&mut guess.columns);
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
        guess.keep_one(Field::Speaker, |column| std::cmp::Reverse(column.parties()));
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

    /// Each label of a speaker that we do not know, with what its rows show it to be.
    fn own_speakers(&self) -> Vec<(&'g str, Option<Speaker>)> {
        let cell = |row: u32, field: Field| {
            let column = self.columns.iter().find(|column| column.field == Some(field));
            column
                .map(|column| self.grid.text(row, column.at))
                .filter(|text| !text.is_empty() && !Mark::Nothing.is_in(text))
        };
        let heading = cell(self.header, Field::Speaker);
        let rows = self.grid.rows.range(self.header + 1..).filter(|(_, cells)| cells.len() > 1);
        let rows = rows.filter_map(|(row, _)| Some((*row, cell(*row, Field::Speaker)?)));
        let rows: Vec<(u32, &str)> = rows.filter(|(_, label)| Some(*label) != heading).take(SAMPLE).collect();
        let makes_call = |row: u32| match cell(row, Field::Message) {
            Some(text) => is_call(text),
            None => cell(row, Field::Calls).or(cell(row, Field::Tool)).is_some(),
        };
        let is_user = |label: &str| {
            let is_first = rows
                .iter()
                .find(|(_, own)| words::speaker(own) != Some(Speaker::System))
                .is_some_and(|(_, own)| *own == label);
            words::speaker(label).map_or(is_first, |speaker| speaker == Speaker::User)
        };
        let judge = |label: &str| {
            let own: Vec<usize> = (0..rows.len()).filter(|at| rows[*at].1 == label).collect();
            let mostly = |test: &dyn Fn(usize) -> bool| 2 * own.iter().filter(|at| test(**at)).count() > own.len();
            let ends_turn = |at: usize| rows.get(at + 1).is_none_or(|(_, next)| is_user(next));
            let opens_turn = |at: usize| at > 0 && words::speaker(rows[at - 1].1) == Some(Speaker::Assistant);
            match () {
                () if is_user(label) => Some(Speaker::User),
                () if own.iter().all(|at| makes_call(rows[*at].0)) => Some(Speaker::Call),
                () if mostly(&|at| {
                    cell(rows[at].0, Field::Message).is_some_and(|text| is_json(text) && !is_call(text))
                }) =>
                {
                    Some(Speaker::Tool)
                }
                () if own.iter().any(|at| ends_turn(*at)) => Some(Speaker::Assistant),
                () if mostly(&|at| at > 0 && makes_call(rows[at - 1].0)) => Some(Speaker::Tool),
                () if mostly(&opens_turn) => Some(Speaker::User),
                () => None,
            }
        };
        let unknown: IndexSet<&str> =
            rows.iter().map(|(_, label)| *label).filter(|it| words::speaker(it).is_none()).collect();
        unknown.into_iter().map(|label| (label, judge(label))).collect()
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
    let labels: IndexMap<&str, Option<Speaker>> = alike.iter().flat_map(|guess| guess.own_speakers()).collect();
    let mut lines = String::new();
    write_entries(&mut lines, labels.iter().filter_map(|(label, speaker)| Some((speaker.as_ref()?.as_ref(), *label))));
    if !labels.is_empty() {
        let unknown: Vec<String> = labels.iter().filter(|(_, it)| it.is_none()).map(|(label, _)| flat(label)).collect();
        let note = if unknown.is_empty() {
            String::new()
        } else {
            format!(" # {} {}", comments.unknown_speakers, unknown.join(", "))
        };
        _ = writeln!(out, "speakers = {{ {} }}{note}", lines.lines().collect::<Vec<_>>().join(", "));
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
