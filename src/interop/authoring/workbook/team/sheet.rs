//! A team's sheet, found by its headers wherever those stand.

use std::collections::BTreeMap;

use super::super::grid::{Cell, Grid, HEAD_ROWS};
use super::super::problems::{Problem, Problems};
use super::super::words::same_word;
use super::mapping::{Field, Part};

pub struct Page<'g> {
    pub grid: &'g Grid,
    pub index: usize,
    pub header: u32,
    /// In the order in which they are read.
    pub columns: Vec<(u16, Field)>,
    /// The vertical merges of each column: the last row of each, by its first.
    merges: BTreeMap<(u16, u32), u32>,
}

/// A cell that is not empty.
#[derive(Debug, Clone, Copy)]
pub struct Entry<'g> {
    pub field: Field,
    pub cell: Cell,
    pub text: &'g str,
}

/// A row's cells as headers. One that is merged from above counts, as where a header takes two rows.
pub fn headers_in(grid: &Grid, row: u32) -> BTreeMap<u16, &str> {
    let merged = grid.merges.iter().filter(|merge| merge.start.0 < row && row <= merge.end.0);
    let above = merged.map(|merge| (merge.start.1 as u16, grid.text(merge.start.0, merge.start.1 as u16)));
    let own = grid.rows.get(&row).into_iter().flatten().map(|(at, text)| (*at, text.trim()));
    above.chain(own).filter(|(_, text)| !text.is_empty()).collect()
}

pub fn is_same(written: &str, named: &str) -> bool {
    written == named || same_word(written, named) && named.contains(char::is_alphanumeric)
}

impl<'g> Page<'g> {
    /// The row that has the most of a part's headers, and those that it lacks.
    fn new<'p>(grid: &'g Grid, index: usize, part: &'p Part) -> (Self, Vec<&'p str>) {
        let lacking = |row: u32| -> Vec<&str> {
            let written = headers_in(grid, row);
            let named = part.headers.iter().map(|(_, header)| header.as_str());
            named.filter(|named| !written.values().any(|written| is_same(written, named))).collect()
        };
        let header = grid.rows.keys().copied().take(HEAD_ROWS).min_by_key(|row| lacking(*row).len()).unwrap_or(0);
        let written = headers_in(grid, header);
        let field = |text: &str| part.headers.iter().find(|(_, named)| is_same(text, named)).map(|(field, _)| *field);
        let mut columns: Vec<_> = written.iter().filter_map(|(at, text)| Some((*at, field(text)?))).collect();
        // "Question 1, Question 2, Answer 1, Answer 2" is read by its numbers.
        let number =
            |at: &u16| written[at].matches(|c: char| c.is_ascii_digit()).collect::<String>().parse::<u32>().ok();
        if columns.iter().all(|(at, field)| !field.is_content() || number(at).is_some()) {
            columns.sort_by_key(|(at, _)| number(at));
        }
        // One turn opens with the user's words, wherever their column stands.
        let count = |field: Field| columns.iter().filter(|(_, own)| *own == field).count();
        if count(Field::User) == 1 && count(Field::Answer) == 1 {
            columns.sort_by_key(|(_, field)| *field != Field::User);
        }
        let merges = grid.merges.iter().map(|merge| ((merge.start.1 as u16, merge.start.0), merge.end.0)).collect();
        (Self { grid, index, header, columns, merges }, lacking(header))
    }

    /// The sheets that a part names, or else each that has its headers and is not `taken`.
    pub fn all(grids: &'g [Grid], part: &Part, taken: &[usize], problems: &Problems) -> Vec<Self> {
        let is_named = |grid: &Grid| part.sheets.iter().any(|name| is_same(&grid.name, name));
        for name in part.sheets.iter().filter(|name| !grids.iter().any(|grid| is_same(&grid.name, name))) {
            problems.add("", Problem::NoSheet, &[name]);
        }
        let is_due = |(index, grid): &(usize, &Grid)| match part.sheets.is_empty() {
            true => !taken.contains(index),
            false => is_named(grid),
        };
        let pages = grids.iter().enumerate().filter(is_due).map(|(index, grid)| Self::new(grid, index, part));
        let (whole, mut faulty): (Vec<_>, Vec<_>) = pages.partition(|(_, lacking)| lacking.is_empty());
        if part.sheets.is_empty() {
            faulty.sort_by_key(|(_, lacking)| lacking.len());
            faulty.truncate(usize::from(whole.is_empty()));
            if whole.is_empty() && faulty.is_empty() {
                part.headers.iter().for_each(|(_, header)| problems.add("", Problem::NoColumn, &[header]));
            }
        }
        for (page, lacking) in faulty {
            lacking.into_iter().for_each(|header| problems.add(&page.grid.name, Problem::NoColumn, &[header]));
        }
        for (page, _) in &whole {
            let is_read = |(row, at): &&(u32, u16)| *row > page.header && page.columns.iter().any(|(own, _)| own == at);
            for (row, at) in page.grid.broken.iter().filter(is_read) {
                problems.add(&page.grid.name_of(*row, *at), Problem::Formula, &[]);
            }
            let mut headings: Vec<Field> = Vec::new();
            for (at, field) in page.columns.iter().filter(|(_, field)| matches!(field, Field::Id | Field::Speaker)) {
                if headings.contains(field) {
                    problems.add(&page.grid.name_of(page.header, *at), Problem::HeaderTwice, &[]);
                }
                headings.push(*field);
            }
        }
        whole.into_iter().map(|(page, _)| page).collect()
    }

    /// A line such as "Part 2: refunds", alone in its row: merged across others, or where a speaker would be.
    fn is_banner(&self, row: &[Entry]) -> bool {
        let [Entry { field, cell, .. }] = row else { return false };
        let is_wide = |merge: &calamine::Dimensions| {
            merge.start == (cell.row, cell.column.into()) && merge.end.1 > merge.start.1 + 1
        };
        *field == Field::Speaker || self.grid.rows[&cell.row].len() == 1 && self.grid.merges.iter().any(is_wide)
    }

    /// Each row below the header that has anything to read. A merged cell that describes a scenario counts in each of
    /// its rows, and one that is part of the conversation is said once.
    pub fn rows(&self) -> impl Iterator<Item = Vec<Entry<'g>>> {
        let written = headers_in(self.grid, self.header);
        let entries = move |row: u32| {
            let entry = |&(column, field): &(u16, Field)| {
                let merge = self.merges.range((column, self.header + 1)..(column, row + 1)).next_back();
                let top =
                    merge.filter(|(_, last)| field.is_heading() && **last >= row).map_or(row, |((_, top), _)| *top);
                let (text, cell) = (self.grid.text(top, column), Cell { sheet: self.index, row, column });
                (!text.is_empty()).then_some(Entry { field, cell, text })
            };
            self.columns.iter().filter_map(entry).collect::<Vec<_>>()
        };
        let rows = self.grid.rows.range(self.header + 1..).map(move |(row, _)| entries(*row));
        rows.filter(move |row| {
            let repeats_header = row.len() > 1 && row.iter().all(|entry| written[&entry.cell.column] == entry.text);
            !row.is_empty() && !repeats_header && !self.is_banner(row)
        })
    }
}

pub fn find<'g>(row: &[Entry<'g>], field: Field) -> Option<Entry<'g>> {
    row.iter().find(|entry| entry.field == field).copied()
}
