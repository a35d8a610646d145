//! The paired files as a workbook that needs no JSON.
//!
//! Each sheet has a file here that both reads and writes it. A writer tries the friendly spelling of a value, reads it
//! back, and falls back on an exact one where the two differ. What no column holds goes into "Other fields".

mod arguments;
mod calls;
mod cell;
mod dialogue;
mod grid;
mod paint;
mod patch;
mod problems;
mod scenarios;
mod table;
mod tasks;
mod team;
mod tools;
mod words;

use std::borrow::Cow;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{Documents, File, Paired, Spot};
use crate::base::error::{Error, InFile, Result};
use crate::base::output::Outputs;
pub use grid::Cell;
use grid::Grid;
pub use paint::{Note, Style};
use problems::{Problem, Problems};
use table::{Row, Sheet, Table};
pub use team::Mapping;
use words::Words;

pub fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["xlsx", "xlsm"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
        || grid::is_text(path)
}

type Cells = FxHashMap<Spot, Cell>;

/// A workbook that has been read, and the cell that each value came from.
pub struct Origin {
    grids: Vec<Grid>,
    cells: Cells,
    /// The language of its headers.
    pub locale: &'static str,
    pub left_unread: Vec<String>,
    /// In a team's own layout, each sheet that was read and the row of its header.
    headers: Option<Vec<(usize, u32)>>,
}

impl Origin {
    /// The cell of a value, or of the nearest thing that holds it.
    pub fn cell(&self, spot: &Spot) -> Option<Cell> {
        spot.outward().find_map(|spot| self.cells.get(&spot).copied())
    }

    pub fn name(&self, cell: Cell) -> String {
        self.grids[cell.sheet].name_of(cell.row, cell.column)
    }

    /// Writes every sheet again, each value in its own cell, with notes beside some.
    pub fn save_copy(&self, outputs: &Outputs, path: &Path, style: Style, notes: &[Note]) -> Result<()> {
        let style = Style { locale: self.locale, ..style };
        paint::save(&self.grids, self.headers.as_deref(), outputs.create(path)?, style, notes).in_file(path)
    }
}

/// Problems are reported in `locale`.
pub fn open(path: &Path, columns: Option<&Mapping>, locale: &'static str) -> Result<Paired> {
    let (grids, problems) = (grid::load(path).in_file(path)?, Problems::new(locale));
    match columns {
        Some(mapping) => team::read(grids, mapping, locale),
        None if table::is_our_layout(&grids) => read(grids, &problems),
        None => Err(Error::new(problems.say("", Problem::UnknownLayout, &[&path.display().to_string()]))),
    }
    .in_file(path)
}

/// A file for `--columns`, if the workbook is in a layout other than ours.
pub fn proposal(path: &Path, locale: &str) -> Option<String> {
    let grids = grid::load(path).ok().filter(|grids| !table::is_our_layout(grids))?;
    Some(team::propose(&grids, locale))
}

fn read(grids: Vec<Grid>, problems: &Problems) -> Result<Paired> {
    let (mut scenarios, mut of_scenarios) = (Vec::new(), Cells::default());
    let (catalog, mut origin) = read_each(grids, problems, |scenario, cells| {
        scenarios.push(scenario);
        of_scenarios.extend(cells);
        Ok(())
    })?;
    of_scenarios.extend(origin.cells);
    origin.cells = of_scenarios;
    Paired::new(Documents { catalog, scenarios }, Some(origin))
}

/// Hands over the scenarios one by one, and returns the catalog. The origin has only the catalog's cells.
fn read_each(
    grids: Vec<Grid>,
    problems: &Problems,
    take: impl FnMut(Json, Cells) -> Result<()>,
) -> Result<(Vec<Json>, Origin)> {
    let (mut cells, mut left_unread) = (Cells::default(), Vec::new());
    let tables = Sheet::ALL.map(|sheet| Table::find(&grids, sheet, problems));
    left_unread.extend(tables.iter().flat_map(Table::unknown_columns));
    let [tools, tasks, scenarios, dialogue] = &tables;

    let mut tools = tools::Definitions::read(tools);
    let catalog = tasks::read(tasks, &mut tools, &mut cells);
    scenarios::read(scenarios, dialogue, &catalog, &mut tools, take)?;
    problems.finish()?;
    left_unread.extend(tools.unused(problems));
    let locale = dialogue.locale;
    Ok((catalog, Origin { grids, cells, locale, left_unread, headers: None }))
}

/// Scenarios that can be gone through more than once. As trees they take many times the room of their text, so a
/// caller that has many may parse each as it is asked for.
pub trait Scenarios<'j>: Iterator<Item = Cow<'j, Json>> + Clone {}

impl<'j, I: Iterator<Item = Cow<'j, Json>> + Clone> Scenarios<'j> for I {}

fn tabulate<'j>(catalog: &[Json], scenarios: impl Scenarios<'j>, words: &Words) -> [Vec<Row>; 4] {
    let mut tools = tools::Labels::default();
    let tasks = tasks::write(catalog, &mut tools, words);
    let (scenarios, dialogue) = scenarios::write(catalog, scenarios, &mut tools, words);
    [tools.write(words), tasks, scenarios, dialogue]
}

/// Lays records out as a workbook, and reads that back, so that nothing can be lost unnoticed.
fn checked<'j>(catalog: &[Json], mut scenarios: impl Scenarios<'j>, locale: &str) -> Result<Origin> {
    let changed = |file: File, index: usize| {
        let message = format!("{} $[{index}] cannot be put in a workbook without change", file.name());
        Error::new(message).cure("run `turnsmith review`, and mend repeated ids or tasks first")
    };
    let words = Words::of(locale);
    let sheets = Sheet::ALL.into_iter().zip(tabulate(catalog, scenarios.clone(), words));
    let grids = sheets.map(|(sheet, rows)| table::to_grid(sheet, rows, words));
    let (mut count, mut first_changed) = (0, None);
    let (after, origin) = read_each(
        [words.guide()].into_iter().chain(grids).chain([example(words)]).collect(),
        &Problems::new("en"),
        |after, _| {
            if scenarios.next().as_deref() != Some(&after) {
                first_changed.get_or_insert(count);
            }
            count += 1;
            Ok(())
        },
    )?;
    if let Some(index) = (0..catalog.len().max(after.len())).find(|index| catalog.get(*index) != after.get(*index)) {
        return Err(changed(File::Catalog, index));
    }
    first_changed.or(scenarios.next().map(|_| count)).map_or(Ok(origin), |index| Err(changed(File::Scenarios, index)))
}

/// The documents as they would be read from a workbook.
pub fn lay_out(documents: &Documents, locale: &str) -> Result<Paired> {
    read(checked(&documents.catalog, documents.each_scenario(), locale)?.grids, &Problems::new(locale))
}

pub fn save<'j>(
    catalog: &[Json],
    scenarios: impl Scenarios<'j>,
    outputs: &Outputs,
    path: &Path,
    style: Style,
) -> Result<()> {
    checked(catalog, scenarios, style.locale)?.save_copy(outputs, path, style, &[])
}

/// The name of the task that holds the tools of no other.
pub fn shared_task(locale: &str) -> &'static str {
    &Words::of(locale).names.shared
}

/// The four sheets of the example, one above the other.
fn example(words: &Words) -> Grid {
    let mut grid = Grid::new(&words.names.example);
    let mut documents = words.example.clone();
    let tools = documents.catalog[0]["tools"].as_array().into_iter().flatten().map(tasks::without_role);
    documents.scenarios[0]["tools"] = tools.collect();
    for (sheet, rows) in Sheet::ALL.into_iter().zip(tabulate(&documents.catalog, documents.each_scenario(), words)) {
        let part = table::to_grid(sheet, rows, words);
        grid.push([part.name.clone()]);
        part.rows.into_values().for_each(|row| grid.push_cells(row));
        grid.push([String::new()]);
    }
    grid
}
