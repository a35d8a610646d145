//! The paired files as a workbook that needs no JSON.
//!
//! Each sheet has a file here that both reads and writes it. A writer tries the friendly spelling of a value, reads it
//! back, and falls back on an exact one where the two differ. What no column holds goes into "Other fields".

mod arguments;
mod cell;
mod dialogue;
mod grid;
mod paint;
mod patch;
mod scenarios;
mod table;
mod tasks;
mod tools;
mod words;

use std::path::Path;

use rustc_hash::FxHashMap;

use super::{Documents, File, Paired, Spot};
use crate::base::error::{Error, InFile, Result};
pub use grid::Cell;
use grid::Grid;
pub use paint::{Note, Style};
use table::{Row, Sheet, Table};
use words::Words;

pub fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["xlsx", "xlsm"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

type Cells = FxHashMap<Spot, Cell>;

/// A workbook that has been read, and the cell that each value came from.
pub struct Origin {
    grids: Vec<Grid>,
    cells: Cells,
    /// The language of its headers.
    pub locale: &'static str,
    pub left_unread: Vec<String>,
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
    pub fn save_copy(&self, path: &Path, style: Style, notes: &[Note]) -> Result<()> {
        paint::save(&self.grids, path, Style { locale: self.locale, ..style }, notes).in_file(path)
    }
}

pub fn open(path: &Path) -> Result<Paired> {
    grid::load(path).and_then(read).in_file(path)
}

fn read(grids: Vec<Grid>) -> Result<Paired> {
    let (mut cells, mut left_unread) = (Cells::default(), Vec::new());
    let [tools, tasks, scenarios, dialogue] = Sheet::ALL.map(|sheet| Table::find(&grids, sheet));
    let tables = [tools?, tasks?, scenarios?, dialogue?];
    left_unread.extend(tables.iter().flat_map(Table::unknown_columns));
    let [tools, tasks, scenarios, dialogue] = &tables;

    let mut tools = tools::Definitions::read(tools)?;
    let catalog = tasks::read(tasks, &mut tools, &mut cells)?;
    let scenarios = scenarios::read(scenarios, dialogue, &catalog, &mut tools, &mut cells)?;
    left_unread.extend(tools.unused());
    let locale = dialogue.locale;
    Paired::new(Documents { catalog, scenarios }, Some(Origin { grids, cells, locale, left_unread }))
}

fn tabulate(documents: &Documents, words: &Words) -> [Vec<Row>; 4] {
    let mut tools = tools::Labels::default();
    let tasks = tasks::write(&documents.catalog, &mut tools, words);
    let (scenarios, dialogue) = scenarios::write(documents, &mut tools, words);
    [tools.write(words), tasks, scenarios, dialogue]
}

/// Lays the documents out as a workbook, and reads that back, so that nothing can be lost unnoticed.
pub fn lay_out(documents: &Documents, locale: &str) -> Result<Paired> {
    let words = Words::of(locale);
    let sheets = Sheet::ALL.into_iter().zip(tabulate(documents, words));
    let grids = sheets.map(|(sheet, rows)| table::to_grid(sheet, rows, words));
    let paired = read([words.guide()].into_iter().chain(grids).chain([example(words)]).collect())?;
    let files = [
        (File::Catalog, &documents.catalog, &paired.documents.catalog),
        (File::Scenarios, &documents.scenarios, &paired.documents.scenarios),
    ];
    for (file, before, after) in files {
        if let Some(index) = (0..before.len().max(after.len())).find(|index| before.get(*index) != after.get(*index)) {
            let message = format!("{} $[{index}] cannot be put in a workbook without change", file.name());
            return Err(Error::new(message).cure("run `turnsmith review`, and mend repeated ids or tasks first"));
        }
    }
    Ok(paired)
}

pub fn save(documents: &Documents, path: &Path, style: Style) -> Result<()> {
    lay_out(documents, style.locale)?.origin.map_or(Ok(()), |origin| origin.save_copy(path, style, &[]))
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
    for (sheet, rows) in Sheet::ALL.into_iter().zip(tabulate(&documents, words)) {
        let part = table::to_grid(sheet, rows, words);
        grid.push([part.name.clone()]);
        part.rows.into_values().for_each(|row| grid.push_cells(row));
        grid.push([String::new()]);
    }
    grid
}
