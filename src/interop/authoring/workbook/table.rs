//! The four sheets and their columns, found by their headers wherever those stand.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use super::grid::{Cell, Grid};
use super::words::{Words, same_word};
use super::{cell, patch};
use crate::base::error::{Error, Result};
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
    pub index: usize,
    pub locale: &'static str,
    pub header: u32,
    pub positions: BTreeMap<Column, u16>,
    pub rows: Vec<Row>,
}

impl<'g> Table<'g> {
    pub fn find(grids: &'g [Grid], sheet: Sheet) -> Result<Self> {
        let found = grids.iter().enumerate().find_map(|(index, grid)| {
            Sheet::named(&grid.name).filter(|(named, _)| *named == sheet).map(|(_, locale)| (index, grid, locale))
        });
        let Some((index, grid, locale)) = found else {
            let names: Vec<&str> = Words::all().map(|words| words.sheets[&sheet].name.as_str()).collect();
            return Err(Error::new(format!("there is no sheet named `{}`", names.join("` or `")))
                .cure("start from the workbook that `turnsmith template` writes, and keep its sheets' names"));
        };
        let known = |cells: &BTreeMap<u16, String>| -> BTreeMap<Column, u16> {
            cells.iter().rev().filter_map(|(at, text)| Some((sheet.column_named(text)?, *at))).collect()
        };
        let headers = grid.rows.iter().take(50).map(|(number, cells)| (*number, known(cells)));
        let (header, positions) = headers.rev().max_by_key(|(_, positions)| positions.len()).unwrap_or_default();
        if let Some(missing) = sheet.needs_and_takes().0.iter().find(|column| !positions.contains_key(column)) {
            let name = &Words::of(locale).headers[missing];
            return Err(Error::new(format!("the sheet `{}` has no column headed `{name}`", grid.name))
                .cure("keep the header row as the template has it"));
        }
        let mut table = Self { grid, index, locale, header, positions, rows: Vec::new() };
        table.check_columns(sheet)?;
        for (&number, _) in grid.rows.range(header..).skip(1) {
            let mut row = Row { number, ..Row::default() };
            table.positions.iter().for_each(|(column, at)| row.set(*column, grid.text(number, *at)));
            let repeats_header =
                row.cells.len() > 2 && row.cells.iter().all(|(column, text)| sheet.column_named(text) == Some(*column));
            if !row.cells.is_empty() && !repeats_header {
                table.rows.push(row);
            }
        }
        Ok(table)
    }

    fn check_columns(&self, sheet: Sheet) -> Result<()> {
        let fault = |row, column, message: &str| Error::new(format!("{}: {message}", self.grid.name_of(row, column)));
        for (at, text) in self.grid.rows.get(&self.header).into_iter().flatten() {
            if sheet.column_named(text).is_some_and(|column| self.positions[&column] != *at) {
                return Err(fault(self.header, *at, "two columns have this header").cure("rename or delete one"));
            }
        }
        let is_read =
            |(row, column): &&(u32, u16)| *row > self.header && self.positions.values().any(|at| at == column);
        self.grid.broken.iter().find(is_read).map_or(Ok(()), |(row, column)| {
            Err(fault(*row, *column, "the cell holds a formula that fails")
                .cure("to enter text, start it with an apostrophe"))
        })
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
        let warn = |(at, row)| {
            format!("{}: this column has no header that is known, so it is not read", self.grid.name_of(row, at))
        };
        firsts.into_iter().map(warn).collect()
    }

    /// A column that the sheet lacks gives the row's first cell.
    pub fn cell(&self, row: &Row, column: Column) -> Cell {
        Cell { sheet: self.index, row: row.number, column: self.positions.get(&column).copied().unwrap_or(0) }
    }

    pub fn name(&self, row: &Row, column: Column) -> String {
        self.grid.name_of(row.number, self.cell(row, column).column)
    }

    pub fn fault(&self, row: &Row, column: Column, message: impl std::fmt::Display) -> Error {
        Error::new(format!("{}: {message}", self.name(row, column)))
    }

    /// Applies a row's "Other fields".
    pub fn read_rest(&self, row: &Row, object: &mut Json) -> Result<()> {
        if row.has(Column::Other) {
            let rest: Object = serde_json::from_str(row.get(Column::Other)).map_err(|error| {
                self.fault(row, Column::Other, format!("this is not a JSON object: {error}"))
                    .cure("empty the cell; your own notes can go in a new column")
            })?;
            patch::apply(&rest, object);
        }
        Ok(())
    }
}

pub fn to_grid(sheet: Sheet, rows: Vec<Row>, words: &Words) -> Grid {
    let mut grid = Grid::new(&words.sheets[&sheet].name);
    grid.push(sheet.columns().map(|column| words.headers[&column].clone()));
    for mut row in rows {
        grid.push(sheet.columns().map(|column| row.cells.remove(&column).unwrap_or_default()));
    }
    grid
}
