//! Writes grids as an .xlsx file that is pleasant to fill in. Every cell is text, so that a spreadsheet neither
//! reads `=…` as a formula nor turns an id into a number.

use std::collections::BTreeMap;
use std::io::Cursor;

use rust_xlsxwriter::utility::{column_number_to_name, quote_sheet_name};
use rust_xlsxwriter::{
    DataValidation, DataValidationErrorStyle, DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, Formula,
    IgnoreError, Workbook, Worksheet, XlsxError,
};

use super::grid::{Cell, Grid, check_unpacked_size};
use super::problems::Problems;
use super::table::{Column, Sheet, Table};
use super::words::{Term, Words};
use crate::base::error::{Error, Result};
use crate::base::output::AtomicFile;
use crate::interop::authoring::LOCALES;

const LAST_ROW: u32 = 1_048_575;
const CELL_LIMIT: usize = 32_767;

#[derive(Clone, Copy)]
pub struct Style<'s> {
    pub locale: &'s str,
    /// The choices of "Accepted warnings" in the catalog's sheets, and in the scenarios'. Excel takes 255 characters of each.
    pub warnings: &'s [Vec<&'s str>; 2],
}

/// A remark on a cell.
pub struct Note {
    pub cell: Cell,
    pub is_error: bool,
    pub text: String,
}

impl From<XlsxError> for Error {
    fn from(error: XlsxError) -> Self {
        Self::new(error.to_string())
    }
}

fn body() -> Format {
    Format::new().set_num_format("@").set_text_wrap().set_align(FormatAlign::Top)
}

fn heading() -> Format {
    body().set_bold().set_font_color(0xFF_FF_FF).set_background_color(0x2F_54_96)
}

fn width(column: Column) -> u8 {
    match column {
        Column::Message | Column::Think => 48,
        Column::Description | Column::Meaning | Column::Offered => 42,
        Column::Tool | Column::Task | Column::Context | Column::Allowed => 28,
        Column::Required | Column::Minimum | Column::Maximum | Column::Locale | Column::Default => 10,
        Column::QueryId | Column::Speaker | Column::Role | Column::Domain | Column::Type => 14,
        _ => 20,
    }
}

/// `headers` is given for a team's own layout: each sheet that was read, and the row of its header.
pub fn save(
    grids: &[Grid],
    headers: Option<&[(usize, u32)]>,
    draft: AtomicFile,
    style: Style,
    notes: &[Note],
) -> Result<()> {
    let words = Words::of(style.locale);
    let problems = Problems::new(style.locale);
    let ours = Sheet::ALL.into_iter().filter(|_| headers.is_none());
    let tables: Vec<Table> = ours.map(|sheet| Table::find(grids, sheet, &problems)).collect();
    let mut workbook = Workbook::new();
    // The same data gives the same bytes.
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    for (index, grid) in grids.iter().enumerate() {
        let page = workbook.add_worksheet().set_name(&grid.name)?;
        page.set_landscape().set_print_fit_to_pages(1, 0).ignore_error_range(
            0,
            0,
            LAST_ROW,
            63,
            IgnoreError::NumberStoredAsText,
        )?;
        for merge in &grid.merges {
            // A merge that cannot be copied changes no value.
            _ = page.merge_range(merge.start.0, merge.start.1 as u16, merge.end.0, merge.end.1 as u16, "", &body());
        }
        let sheet =
            Sheet::ALL.into_iter().find(|sheet| tables.get(*sheet as usize).is_some_and(|table| table.index == index));
        let header = headers.into_iter().flatten().find(|(sheet, _)| *sheet == index);
        let notes: Vec<&Note> = notes.iter().filter(|note| note.cell.sheet == index).collect();
        match (sheet, header) {
            (Some(sheet), _) => {
                let table = &tables[sheet as usize];
                let findings = findings_column(grid, table.header);
                write_cells(page, grid, |row, column| (column != findings).then(|| look(sheet, table, grid, row)))?;
                prepare_columns(page, sheet, &tables, grids, style)?;
                write_notes(page, grid, (table.header, findings), &notes, words)?;
                page.set_active(notes.iter().any(|note| note.is_error) && sheet == Sheet::Dialogue);
            }
            (None, Some(&(_, header))) => {
                let findings = findings_column(grid, header);
                let look = |row| if row == header { Look::Heading } else { Look::Body };
                page.set_column_range_width(0, findings, 28)?.set_freeze_panes(header + 1, 0)?;
                write_cells(page, grid, |row, column| (column != findings).then(|| look(row)))?;
                write_notes(page, grid, (header, findings), &notes, words)?;
            }
            (None, None) => write_prose(page, grid, words)?,
        }
    }
    let bytes = workbook.save_to_buffer()?;
    check_unpacked_size(Cursor::new(&bytes))?;
    draft.finish_with(bytes)
}

#[derive(Clone, Copy)]
enum Look {
    Body,
    Heading,
    Strong,
    /// The first row of a tool, task or turn.
    Opening,
}

fn look(sheet: Sheet, table: &Table, grid: &Grid, row: u32) -> Look {
    let text = |column| grid.text(row, table.positions[&column]);
    let opens = match sheet {
        Sheet::Dialogue => Words::wire_name(|words| &words.speakers, text(Column::Speaker)) == Some("user"),
        Sheet::Tools => !text(Column::Tool).is_empty(),
        Sheet::Tasks => !text(Column::Task).is_empty(),
        Sheet::Scenarios => false,
    };
    match row.cmp(&table.header) {
        std::cmp::Ordering::Equal => Look::Heading,
        std::cmp::Ordering::Greater if opens => Look::Opening,
        _ => Look::Body,
    }
}

/// A cell that has no look is left out.
fn write_cells(page: &mut Worksheet, grid: &Grid, look: impl Fn(u32, u16) -> Option<Look>) -> Result<()> {
    let formats = [
        body(),
        heading(),
        body().set_bold(),
        body().set_background_color(0xEA_F0_F9).set_border_top(FormatBorder::Hair),
    ];
    for (&row, cells) in &grid.rows {
        for (&column, text) in cells {
            if text.encode_utf16().count() > CELL_LIMIT {
                let message =
                    format!("{} is over the limit of {CELL_LIMIT} characters in a cell", grid.name_of(row, column));
                return Err(Error::new(message).cure("shorten the value, or keep to the JSON files"));
            }
            if let Some(look) = look(row, column) {
                page.write_string_with_format(row, column, text, &formats[look as usize])?;
            }
        }
    }
    Ok(())
}

/// The guide, the example, and any sheet of the author's own.
fn write_prose(page: &mut Worksheet, grid: &Grid, words: &Words) -> Result<()> {
    let is_guide = grid.name == words.names.guide;
    let names_sheet = |row: u32| {
        Sheet::named(grid.text(row, 0)).is_some()
            && row.checked_sub(1).is_none_or(|above| grid.rows.get(&above).is_none_or(BTreeMap::is_empty))
    };
    page.set_column_range_width(0, 11, 26)?;
    if is_guide {
        page.set_screen_gridlines(false).set_column_width(1, 110)?;
    }
    write_cells(page, grid, |row, column| {
        Some(match is_guide {
            true if row == 0 || names_sheet(row) => Look::Heading,
            true if column == 0 => Look::Strong,
            false if names_sheet(row) => Look::Strong,
            false if row > 0 && names_sheet(row - 1) => Look::Heading,
            _ => Look::Body,
        })
    })
}

/// Gives each column its width, its hint and its drop-down list.
fn prepare_columns(page: &mut Worksheet, sheet: Sheet, tables: &[Table], grids: &[Grid], style: Style) -> Result<()> {
    let (table, words) = (&tables[sheet as usize], Words::of(style.locale));
    page.set_freeze_panes(table.header + 1, 1)?;
    for (&column, &at) in &table.positions {
        page.set_column_width(at, width(column))?.set_column_format(at, &body())?;
        let among = |choices: Vec<&str>| DataValidation::new().allow_list_strings(&choices);
        let listed =
            |list: &'static indexmap::IndexMap<String, String>| among(list.values().map(String::as_str).collect());
        let from = |source: Sheet| {
            let source = &tables[source as usize];
            let (name, letter) =
                (quote_sheet_name(&grids[source.index].name), column_number_to_name(source.positions[&column]));
            let (first, last) = (source.header + 2, source.rows.last().map_or(source.header, |row| row.number) + 1000);
            DataValidation::new()
                .allow_list_formula(Formula::new(format!("={name}!${letter}${first}:${letter}${last}")))
        };
        let validation = match (sheet, column) {
            (_, Column::Type) => listed(&words.types)?,
            (_, Column::Role) => listed(&words.roles)?,
            (_, Column::Speaker) => listed(&words.speakers)?,
            (_, Column::Required) => among(vec![&words.terms[&Term::Yes], &words.terms[&Term::No]])?,
            (_, Column::Locale) => among(LOCALES.into())?,
            (_, Column::Accept) => {
                among(vec![&words.terms[&Term::AnyText], &words.terms[&Term::MayOmit]])?.show_error_message(false)
            }
            (_, Column::Accepted) => {
                among(style.warnings[usize::from(sheet >= Sheet::Scenarios)].clone())?.show_error_message(false)
            }
            (Sheet::Tasks | Sheet::Dialogue, Column::Tool | Column::Parameter) => from(Sheet::Tools),
            (Sheet::Scenarios, Column::Domain | Column::SubDomain | Column::Task) => from(Sheet::Tasks),
            (Sheet::Dialogue, Column::QueryId) => from(Sheet::Scenarios),
            _ => DataValidation::new().allow_any_value(),
        };
        let hint: String = words.help(sheet, column).chars().take(255).collect();
        let validation = validation.set_error_style(DataValidationErrorStyle::Warning).set_input_message(hint)?;
        page.add_data_validation(table.header + 1, at, LAST_ROW, at, &validation)?;
    }
    Ok(())
}

/// The column that holds an earlier review's findings, or else the first free one.
fn findings_column(grid: &Grid, header: u32) -> u16 {
    let earlier = grid.rows[&header].iter().find(|(_, header)| Words::is_findings(header)).map(|(at, _)| *at);
    earlier.unwrap_or_else(|| {
        grid.rows.values().filter_map(|cells| cells.keys().last()).max().map_or(0, |last| last.saturating_add(1))
    })
}

fn write_notes(
    page: &mut Worksheet,
    grid: &Grid,
    (header, findings): (u32, u16),
    notes: &[&Note],
    words: &Words,
) -> Result<()> {
    if notes.is_empty() {
        return Ok(());
    }
    let summary = |notes: &[&Note]| {
        let text = notes.iter().map(|note| note.text.as_str()).collect::<Vec<_>>().join("\n");
        let colour = if notes.iter().any(|note| note.is_error) { 0xFF_C7_CE } else { 0xFF_EB_9C };
        (text.chars().take(CELL_LIMIT / 4).collect::<String>(), body().set_background_color(colour))
    };
    page.set_column_width(findings, 70)?.write_string_with_format(
        header,
        findings,
        &words.names.findings,
        &heading(),
    )?;
    let mut notes = notes.to_vec();
    notes.sort_by_key(|note| note.cell);
    for in_row in notes.chunk_by(|a, b| a.cell.row == b.cell.row) {
        let (row, (text, format)) = (in_row[0].cell.row, summary(in_row));
        page.write_string_with_format(row, findings, text, &format)?;
        for in_cell in in_row.chunk_by(|a, b| a.cell == b.cell) {
            let (column, (text, format)) = (in_cell[0].cell.column, summary(in_cell));
            page.write_string_with_format(row, column, grid.text(row, column), &format)?;
            page.insert_note(
                row,
                column,
                &rust_xlsxwriter::Note::new(text).add_author_prefix(false).set_width(360).set_height(140),
            )?;
        }
    }
    Ok(())
}
