//! The four sheets and their columns, found by their headers wherever those stand.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value as Json;

use super::grid::{Cell, Grid, HEAD_ROWS};
use super::problems::{Problem, Problems};
use super::words::{Words, same_word};
use super::{cell, patch};
use crate::interop::authoring::{ACCEPTED, LOCALES, Object};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sheet {
    Tools,
    Tasks,
    Scenarios,
    Dialogue,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    Tool,
    Description,
    Parameter,
    Type,
    Required,
    Meaning,
    Allowed,
    Default,
    Minimum,
    Maximum,
    Domain,
    SubDomain,
    Task,
    Role,
    QueryId,
    Now,
    Locale,
    Offered,
    Context,
    Speaker,
    Message,
    Think,
    Value,
    Accept,
    Asides,
    Accepted,
    Other,
}

impl Sheet {
    pub const ALL: [Self; 4] = [Self::Tools, Self::Tasks, Self::Scenarios, Self::Dialogue];

    /// The columns that the sheet must have, and those that it may.
    fn needs_and_takes(self) -> (&'static [Column], &'static [Column]) {
        use Column::*;
        match self {
            Self::Tools => {
                (&[Tool, Description, Parameter, Type, Required, Meaning], &[Allowed, Default, Minimum, Maximum])
            }
            Self::Tasks => (&[Domain, SubDomain, Task, Tool, Role], &[]),
            Self::Scenarios => (&[QueryId, Domain, SubDomain, Task, Now, Locale], &[Offered, Context]),
            Self::Dialogue => (&[QueryId, Speaker, Message, Think, Tool, Parameter, Value], &[Accept, Asides, Now]),
        }
    }

    pub fn columns(self) -> impl Iterator<Item = Column> {
        let (needs, takes) = self.needs_and_takes();
        needs.iter().chain(takes).copied().chain([Column::Accepted, Column::Other])
    }

    pub fn named(name: &str) -> Option<(Self, &'static str)> {
        let mut all = LOCALES.into_iter().flat_map(|locale| Self::ALL.map(|sheet| (sheet, locale)));
        all.find(|(sheet, locale)| same_word(&Words::of(locale).sheets[sheet].name, name))
    }

    pub fn column_named(self, header: &str) -> Option<Column> {
        self.columns().find(|column| Words::all().any(|words| same_word(&words.headers[column], header)))
    }
}

/// The cells of one row that are not empty.
#[derive(Debug, Clone, Default)]
pub struct Row {
    pub number: u32,
    cells: BTreeMap<Column, String>,
}

impl Row {
    pub fn get(&self, column: Column) -> &str {
        self.cells.get(&column).map_or("", String::as_str)
    }

    pub fn has(&self, column: Column) -> bool {
        self.cells.contains_key(&column)
    }

    pub fn first_of(&self, columns: &[Column]) -> Option<Column> {
        columns.iter().copied().find(|column| self.has(*column))
    }

    pub fn set(&mut self, column: Column, text: impl Into<String>) {
        match text.into() {
            text if text.is_empty() => self.cells.remove(&column),
            text => self.cells.insert(column, text),
        };
    }

    pub fn join(&mut self, other: Self) {
        self.cells.extend(other.cells);
    }

    /// Sets a field of `object` from a cell of text, unless that is empty.
    pub fn read_text(&self, column: Column, object: &mut Object, field: &str) {
        if self.has(column) {
            object.insert(field.into(), cell::read_text(self.get(column)));
        }
    }

    pub fn write_text(&mut self, column: Column, value: Option<&Json>) {
        self.set(column, value.map(cell::write_text).unwrap_or_default());
    }

    /// Adds the rules in "Accepted warnings" to those that `object` has.
    pub fn read_accepted(&self, object: &mut Object) {
        for rule in cell::split(self.get(Column::Accepted)) {
            if let Json::Array(rules) = object.entry(ACCEPTED).or_insert_with(|| Json::Array(Vec::new())) {
                rules.push(rule.into());
            }
        }
    }

    pub fn write_accepted(&mut self, object: &Json) {
        let rules: Vec<&str> = object[ACCEPTED].as_array().into_iter().flatten().filter_map(Json::as_str).collect();
        self.set(Column::Accepted, rules.join(", ").trim());
    }

    /// Puts in "Other fields" whatever the columns failed to say of `original`.
    pub fn write_rest(&mut self, original: &Json, from_columns: &Json) {
        self.set(
            Column::Other,
            patch::between(from_columns, original).map(|rest| cell::json(&rest)).unwrap_or_default(),
        );
    }
}

/// The rows of a sheet below its header.
pub struct Table<'g> {
    grid: &'g Grid,
    pub problems: &'g Problems,
    /// The columns that it must have and lacks. Its rows are then not read.
    lacking: Vec<Column>,
    pub index: usize,
    pub locale: &'static str,
    pub header: u32,
    pub positions: BTreeMap<Column, u16>,
    pub rows: Vec<Row>,
}

impl<'g> Table<'g> {
    /// A sheet by its name, with its header and as yet no rows.
    pub fn locate(grids: &'g [Grid], sheet: Sheet, problems: &'g Problems) -> Option<Self> {
        let (index, grid, locale) = grids.iter().enumerate().find_map(|(index, grid)| {
            Sheet::named(&grid.name).filter(|(named, _)| *named == sheet).map(|(_, locale)| (index, grid, locale))
        })?;
        let known = |cells: &BTreeMap<u16, String>| -> BTreeMap<Column, u16> {
            cells.iter().rev().filter_map(|(at, text)| Some((sheet.column_named(text)?, *at))).collect()
        };
        let headers = grid.rows.iter().take(HEAD_ROWS).map(|(number, cells)| (*number, known(cells)));
        let (header, positions) = headers.rev().max_by_key(|(_, positions)| positions.len()).unwrap_or_default();
        let lacking = sheet.needs_and_takes().0.iter().copied().filter(|it| !positions.contains_key(it)).collect();
        Some(Self { grid, problems, lacking, index, locale, header, positions, rows: Vec::new() })
    }

    /// A sheet that is absent, or lacks a column, is reported and has no rows.
    pub fn find(grids: &'g [Grid], sheet: Sheet, problems: &'g Problems) -> Self {
        static ABSENT: LazyLock<Grid> = LazyLock::new(Grid::default);
        let Some(mut table) = Self::locate(grids, sheet, problems) else {
            let names: Vec<&str> = Words::all().map(|words| words.sheets[&sheet].name.as_str()).collect();
            problems.add("", Problem::NoSheet, &[&names.join("` / `")]);
            let (lacking, positions, rows) = (sheet.columns().collect(), BTreeMap::new(), Vec::new());
            return Self { grid: &ABSENT, problems, lacking, index: 0, locale: "en", header: 0, positions, rows };
        };
        let grid = table.grid;
        for column in &table.lacking {
            problems.add(&grid.name, Problem::NoColumn, &[&Words::of(table.locale).headers[column]]);
        }
        if !table.is_whole() {
            return table;
        }
        table.check_columns(sheet);
        for (&number, _) in grid.rows.range(table.header..).skip(1) {
            let mut row = Row { number, ..Row::default() };
            table.positions.iter().for_each(|(column, at)| row.set(*column, grid.text(number, *at)));
            let repeats_header =
                row.cells.len() > 2 && row.cells.iter().all(|(column, text)| sheet.column_named(text) == Some(*column));
            if !row.cells.is_empty() && !repeats_header {
                table.rows.push(row);
            }
        }
        table
    }

    pub fn is_whole(&self) -> bool {
        self.lacking.is_empty()
    }

    fn check_columns(&self, sheet: Sheet) {
        for (at, text) in self.grid.rows.get(&self.header).into_iter().flatten() {
            if sheet.column_named(text).is_some_and(|column| self.positions[&column] != *at) {
                self.problems.add(&self.grid.name_of(self.header, *at), Problem::HeaderTwice, &[]);
            }
        }
        let is_read =
            |(row, column): &&(u32, u16)| *row > self.header && self.positions.values().any(|at| at == column);
        for (row, column) in self.grid.broken.iter().filter(is_read) {
            self.problems.add(&self.grid.name_of(*row, *column), Problem::Formula, &[]);
        }
    }

    /// The rows, with a merged cell's text in each row that it spans.
    pub fn unmerged_rows(&self) -> Vec<Row> {
        let mut rows = self.rows.clone();
        for merge in self.grid.merges.iter().filter(|merge| merge.start.0 > self.header) {
            let Some((column, at)) = self.positions.iter().find(|(_, at)| u32::from(**at) == merge.start.1) else {
                continue;
            };
            let first = rows.partition_point(|row| row.number < merge.start.0);
            for row in rows[first..].iter_mut().take_while(|row| row.number <= merge.end.0) {
                row.set(*column, self.grid.text(merge.start.0, *at));
            }
        }
        rows
    }

    /// A warning for each column that holds something and is none of ours.
    pub fn unknown_columns(&self) -> Vec<String> {
        let mut firsts = BTreeMap::new();
        for (number, cells) in self.grid.rows.range(self.header..).skip(1) {
            for at in cells.keys().filter(|at| !self.positions.values().any(|known| known == *at)) {
                firsts.entry(*at).or_insert(*number);
            }
        }
        firsts.retain(|at, _| !Words::is_findings(self.grid.text(self.header, *at)));
        let warn = |(at, row)| self.problems.say(&self.grid.name_of(row, at), Problem::UnreadColumn, &[]);
        firsts.into_iter().map(warn).collect()
    }

    /// A column that the sheet lacks gives the row's first cell.
    pub fn cell(&self, row: &Row, column: Column) -> Cell {
        Cell { sheet: self.index, row: row.number, column: self.positions.get(&column).copied().unwrap_or(0) }
    }

    pub fn name(&self, row: &Row, column: Column) -> String {
        self.grid.name_of(row.number, self.cell(row, column).column)
    }

    pub fn report(&self, row: &Row, column: Column, problem: Problem, values: &[&str]) {
        self.problems.add(&self.name(row, column), problem, values);
    }

    /// Applies a row's "Other fields".
    pub fn read_rest(&self, row: &Row, object: &mut Json) {
        match serde_json::from_str::<Object>(row.get(Column::Other)) {
            Ok(rest) => patch::apply(&rest, object),
            Err(_) if row.has(Column::Other) => self.report(row, Column::Other, Problem::NotAnObject, &[]),
            Err(_) => {}
        }
    }
}

/// Whether a workbook started as our template. A team's own sheets may have our names, but do not have our tasks.
pub fn is_our_layout(grids: &[Grid]) -> bool {
    let problems = Problems::new("en");
    let tables = Sheet::ALL.map(|sheet| Table::locate(grids, sheet, &problems));
    let has_tasks = tables[Sheet::Tasks as usize].as_ref().is_some_and(|tasks| tasks.lacking.len() <= 2);
    let found = || tables.iter().flatten();
    found().count() == 4 || has_tasks && found().count() > 1 || found().filter(|table| table.is_whole()).count() == 3
}

pub fn to_grid(sheet: Sheet, rows: Vec<Row>, words: &Words) -> Grid {
    let mut grid = Grid::new(&words.sheets[&sheet].name);
    grid.push(sheet.columns().map(|column| words.headers[&column].clone()));
    for mut row in rows {
        grid.push(sheet.columns().map(|column| row.cells.remove(&column).unwrap_or_default()));
    }
    grid
}
