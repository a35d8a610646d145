//! A workbook's cells as text, whatever type the spreadsheet gave them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use calamine::{DataRef, Dimensions, Reader, Xlsx};
use chrono::{NaiveDate, NaiveTime, TimeDelta, Timelike};

use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::base::value::time::{clock, iso_date, iso_moment};
use crate::interop::authoring::SIZE_LIMIT;

/// A header must be among this many rows at the top.
pub const HEAD_ROWS: usize = 50;

/// Sheets, rows and columns count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub sheet: usize,
    pub row: u32,
    pub column: u16,
}

/// One sheet. It is sparse, since a stray cell may stand a million rows down.
#[derive(Debug, Default)]
pub struct Grid {
    pub name: String,
    pub rows: BTreeMap<u32, BTreeMap<u16, String>>,
    pub merges: Vec<Dimensions>,
    /// The cells whose formula gave an error.
    pub broken: Vec<(u32, u16)>,
}

impl Grid {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.push_cells((0..).zip(cells).filter(|(_, text)| !text.is_empty()).collect());
    }

    pub fn push_cells(&mut self, cells: BTreeMap<u16, String>) {
        self.rows.insert(self.rows.last_key_value().map_or(0, |(last, _)| last + 1), cells);
    }

    pub fn text(&self, row: u32, column: u16) -> &str {
        self.rows.get(&row).and_then(|cells| cells.get(&column)).map_or("", |text| text.trim())
    }

    /// `Dialogue!C7`.
    pub fn name_of(&self, row: u32, column: u16) -> String {
        format!("{}!{}", self.name, rust_xlsxwriter::utility::row_col_to_cell(row, column))
    }
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::new(format!("this is not a workbook that can be read: {error}"))
        .cure("save it as an Excel workbook (.xlsx), without a password")
}

fn too_large() -> Error {
    Error::new(format!("the workbook is over the limit of {} MB unpacked", SIZE_LIMIT >> 20)).cure("split it by domain")
}

/// Counts the bytes that really come out, since an archive can misstate its sizes.
pub fn check_unpacked_size(file: impl Read + Seek) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file).map_err(unreadable)?;
    if archive.decompressed_size().is_some_and(|size| size > SIZE_LIMIT.into()) {
        return Err(too_large());
    }
    let mut room = SIZE_LIMIT;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?.take(room + 1);
        let size = std::io::copy(&mut part, &mut std::io::sink()).map_err(unreadable)?;
        room = room.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

pub fn is_text(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["csv", "tsv"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// One sheet, saved as text. Its separator is the one that parts a row near the top into the most short cells, as
/// those of a header are.
fn load_text(path: &Path) -> Result<Grid> {
    let text = Source::read(path, SIZE_LIMIT)?.text;
    let records = |separator: u8| {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        reader.into_records()
    };
    let is_header =
        |cell: &&str| (1..40).contains(&cell.trim().chars().count()) && !cell.contains(['"', '{', '}', '\t', ';']);
    let width = |separator: &u8| {
        let head = records(*separator).take(HEAD_ROWS).map_while(Result::ok);
        head.filter(|row| row.iter().all(|cell| cell.trim().is_empty() || is_header(&cell)))
            .map(|row| row.iter().filter(is_header).count())
            .max()
    };
    let separator = b"|;\t,".iter().copied().max_by_key(width).unwrap_or(b',');
    let (mut grid, mut end) = (Grid::new("CSV"), 0);
    let mut rows = records(separator);
    while let Some(record) = rows.next() {
        let record = record.map_err(|error| Error::new(error.to_string()))?;
        // The reader skips empty lines, which count as rows and may part scenarios.
        let gap = text.as_bytes()[end..].iter().take_while(|byte| b"\r\n".contains(byte));
        let ends_last = usize::from(end > 0 && text.as_bytes()[end - 1] == b'\r');
        (ends_last..gap.filter(|byte| **byte == b'\n').count()).for_each(|_| grid.push([]));
        end = rows.reader().position().byte() as usize;
        let cells = record.iter().take(usize::from(u16::MAX));
        grid.push(cells.map(|cell| if cell.trim().is_empty() { String::new() } else { cell.replace("\r\n", "\n") }));
    }
    grid.rows.retain(|_, cells| !cells.is_empty());
    Ok(grid)
}

pub fn load(path: &Path) -> Result<Vec<Grid>> {
    if is_text(path) {
        return Ok(vec![load_text(path)?]);
    }
    check_unpacked_size(BufReader::new(File::open(path)?))?;
    let mut workbook = Xlsx::new(BufReader::new(File::open(path)?)).map_err(unreadable)?;
    // One shared string can stand in any number of cells.
    let mut room = SIZE_LIMIT;
    let mut grids = Vec::new();
    let sheets = workbook.sheets_metadata().to_vec();
    for sheet in sheets.iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet) {
        let mut grid = Grid::new(&sheet.name);
        grid.merges = workbook.merge_cells_by_sheet_name(&sheet.name).map_err(unreadable)?;
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(unreadable)?;
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let (row, column) = cell.get_position();
            let (column, text) = (u16::try_from(column).map_err(unreadable)?, text_of(cell.get_value()));
            room = room.checked_sub(text.len() as u64).ok_or_else(too_large)?;
            if matches!(cell.get_value(), DataRef::Error(_)) {
                grid.broken.push((row, column));
            }
            if !text.trim().is_empty() {
                grid.rows.entry(row).or_default().insert(column, text);
            }
        }
        grids.push(grid);
    }
    Ok(grids)
}

fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // A spreadsheet shows 15 digits; the rest is the noise of its arithmetic.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::SharedString(text) => text.replace("\r\n", "\n"),
        DataRef::String(text) | DataRef::DurationIso(text) => text.replace("\r\n", "\n"),
        DataRef::DateTimeIso(text) => text.trim_end_matches("T00:00:00").to_owned(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            clock((time.as_f64() * 86_400.0).round() as u32, false).into()
        }
        DataRef::DateTime(time) => {
            let moment = time.as_datetime().and_then(|moment| moment.checked_add_signed(TimeDelta::milliseconds(500)));
            match moment.and_then(|moment| moment.with_nanosecond(0)) {
                Some(moment) if moment.time() == NaiveTime::MIN => iso_date(NaiveDate::from(moment)).into(),
                Some(moment) => iso_moment(moment).into(),
                None => time.as_f64().to_string(),
            }
        }
    }
}
