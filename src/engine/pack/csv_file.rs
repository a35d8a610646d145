//! Reads a CSV file as people and spreadsheets save it: any common separator, a title above the header, empty rows.

use std::io::{BufRead, Read};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use typed_index_collections::TiVec;

use super::form::Form;
use super::spelling::Spelling;
use super::table::{Table, TableColumn};
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::text::composed;
use crate::base::value::{Text, Value};

/// The header must be among this many lines at the top.
const HEAD_LINES: usize = 40;

/// A file's cells, still as text.
pub struct CsvFile {
    file: String,
    separator: u8,
    header_row: usize,
    columns: Vec<CsvColumn>,
    /// Each record's row in the file, as a spreadsheet numbers it.
    rows: Vec<u32>,
}

#[derive(Default)]
struct CsvColumn {
    name: Text,
    texts: IndexSet<Text, FxBuildHasher>,
    codes: Vec<u32>,
}

/// One record's cells, in the columns that are kept.
struct Cells<'r> {
    record: &'r csv::StringRecord,
    places: &'r [usize],
}

impl Cells<'_> {
    fn get(&self, column: usize) -> &str {
        self.record.get(self.places[column]).unwrap_or_default().trim()
    }
}

/// A header's name without the letter case and spacing that people vary.
pub fn plain(name: &str) -> Text {
    composed(name)
        .split(|c: char| c.is_whitespace() || c == '-')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
        .to_lowercase()
        .into()
}

fn records<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

/// The separator and record that name the most of `expected`; without any, the first of the widest records.
fn find_header(head: &[u8], expected: &[&str]) -> (u8, usize) {
    let expected: Vec<Text> = expected.iter().map(|name| plain(name)).collect();
    let mut best = ((0, 0), b',', 0);
    for separator in *b",;\t|" {
        for (number, record) in records(head, separator).records().map_while(Result::ok).enumerate() {
            let named = record.iter().filter(|cell| expected.contains(&plain(cell))).count();
            if named >= expected.len().max(2) {
                return (separator, number);
            }
            let filled = record.iter().filter(|cell| !cell.trim().is_empty()).count();
            // Without names to go by, only the top rows are candidates: a cell further down may hold `|` or `;`.
            if (named, filled) > best.0 && (named > 0 || best.0.1 < 2 || separator == best.1) {
                best = ((named, filled), separator, number);
            }
            if expected.is_empty() && filled > 1 {
                break;
            }
        }
        if expected.is_empty() && best.0.1 > 1 && best.2 == 0 {
            break;
        }
    }
    (best.1, best.2)
}

impl CsvFile {
    /// Where `expected` names columns, the others are dropped.
    pub fn read(file: &str, text: impl BufRead, expected: &[&str]) -> Result<Self> {
        Self::scan(file, text, expected, |columns, _, cells| {
            for (at, column) in columns.iter_mut().enumerate() {
                let cell = cells.get(at);
                let code = column.texts.get_index_of(cell).unwrap_or_else(|| column.texts.insert_full(cell.into()).0);
                column.codes.push(code as u32);
            }
            Ok(())
        })
    }

    /// Hands over each record's row in the file and its cells in the `expected` columns, and keeps none.
    pub fn each_row(
        file: &str,
        text: impl BufRead,
        expected: &[&str],
        mut take: impl FnMut(usize, &[&str]) -> Result<()>,
    ) -> Result<()> {
        let mut order: Vec<usize> = Vec::new();
        let scanned = Self::scan(file, text, expected, |columns, row, cells| {
            if order.is_empty() {
                order.extend(expected.iter().filter_map(|name| columns.iter().position(|own| own.name == plain(name))));
            }
            take(row, &order.iter().map(|at| cells.get(*at)).collect::<Vec<_>>())
        });
        scanned.map(drop)
    }

    fn scan(
        file: &str,
        mut text: impl BufRead,
        expected: &[&str],
        mut take: impl FnMut(&mut [CsvColumn], usize, Cells) -> Result<()>,
    ) -> Result<Self> {
        let mut head = Vec::new();
        for _ in 0..HEAD_LINES {
            text.by_ref().take(1 << 20).read_until(b'\n', &mut head).in_file(file)?;
        }
        let (separator, header) = find_header(&head, expected);
        let mut reader = records(head.as_slice().chain(text), separator);
        let mut csv = Self { file: file.into(), separator, header_row: 1, columns: Vec::new(), rows: Vec::new() };
        let (mut record, mut places, mut width) = (csv::StringRecord::new(), Vec::new(), 0);
        for number in 0.. {
            let more = reader.read_record(&mut record).map_err(|error| unreadable(file, &error))?;
            let row = record.position().map_or(1, |position| position.line() as usize);
            if !more {
                break;
            } else if number == header {
                (csv.header_row, width) = (row, record.len());
                places = csv.take_header(&record, expected)?;
            } else if number > header && record.iter().any(|cell| !cell.trim().is_empty()) {
                if record.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
                    let error = Error::new(format!("the row has {} cells, and the header {width}", record.len()));
                    let cure = "put a cell that holds the separator in double quotes";
                    return Err(error.cure(cure).at(Place::part(file, format!("row {row}"))));
                }
                take(&mut csv.columns, row, Cells { record: &record, places: &places })?;
                csv.rows.push(row as u32);
            }
        }
        if csv.rows.is_empty() {
            return Err(Error::new("the table has no rows below its header").at(Place::file(file)));
        }
        Ok(csv)
    }

    fn take_header(&mut self, header: &csv::StringRecord, expected: &[&str]) -> Result<Vec<usize>> {
        let at = Place::part(&self.file, format!("row {}", self.header_row));
        let mut places = Vec::new();
        for (place, name) in header.iter().map(plain).enumerate() {
            if name.is_empty() || !(expected.is_empty() || expected.iter().any(|known| plain(known) == name)) {
                continue;
            }
            if self.columns.iter().any(|column| column.name == name) {
                return Err(Error::new(format!("two columns are named `{name}`")).cure("remove one").at(at));
            }
            self.columns.push(CsvColumn { name, ..CsvColumn::default() });
            places.push(place);
        }
        let missing = expected.iter().filter(|name| self.columns.iter().all(|column| column.name != plain(name)));
        let missing: Vec<String> = missing.map(|name| format!("`{name}`")).collect();
        if !missing.is_empty() {
            let error = Error::new(format!("the header has no column {}", missing.join(", ")));
            return Err(error.cure(format!("the table needs these columns: {}", expected.join(", "))).at(at));
        }
        Ok(places)
    }

    /// Turns one column's texts into values. `read` says what it wanted of a cell that it cannot take.
    pub fn take_column(
        &mut self,
        name: &str,
        read: impl Fn(&str, &Spelling) -> Result<Value, String>,
    ) -> Result<TableColumn> {
        let found = self.columns.iter_mut().find(|column| column.name == plain(name));
        let CsvColumn { texts, mut codes, .. } = found.map(std::mem::take).unwrap_or_default();
        let spelling = Spelling::of(texts.iter().map(Text::as_str), self.separator);
        let mut values: IndexSet<Value, FxBuildHasher> = IndexSet::default();
        let mut recoded = Vec::with_capacity(texts.len());
        for (code, text) in texts.iter().enumerate() {
            let value = read(text, &spelling).map_err(|message| {
                let record = codes.iter().position(|&other| other as usize == code).unwrap_or_default();
                Error::new(message).at(Place::part(&self.file, format!("row {}, column `{name}`", self.rows[record])))
            })?;
            recoded.push(values.insert_full(value).0 as u32);
        }
        codes.iter_mut().for_each(|code| *code = recoded[*code as usize]);
        Ok(TableColumn::new(name.into(), values.into_iter().collect(), codes))
    }

    /// A pack's own table, in which a column holds numbers or truth values if all of its cells do.
    pub fn into_table(mut self, name: &str, form: &Form) -> Result<Table> {
        let mut columns = TiVec::new();
        for index in 0..self.columns.len() {
            let CsvColumn { name, texts, .. } = &self.columns[index];
            let spelling = Spelling::of(texts.iter().map(Text::as_str), self.separator);
            let filled = || texts.iter().filter(|text| !text.is_empty());
            let padded =
                |text: &str| text.len() > 1 && text.starts_with('0') && text.bytes().all(|b| b.is_ascii_digit());
            let plain_number = |text: &str| text.bytes().all(|b| b.is_ascii_digit() || b"-.,".contains(&b));
            let numbers = filled().all(|text| plain_number(text) && !padded(text) && spelling.number(text).is_ok());
            let truths = filled().all(|text| ["true", "false"].iter().any(|truth| text.eq_ignore_ascii_case(truth)));
            columns.push(self.take_column(&name.clone(), |text, spelling| match text {
                "" => Ok(Value::Null),
                _ if numbers => spelling.number(text),
                _ if truths => Ok(Value::Bool(text.eq_ignore_ascii_case("true"))),
                _ if form.is_canonical() => Ok(Value::from(&*composed(text))),
                _ => Ok(text.into()),
            })?);
        }
        Ok(Table { name: name.into(), columns })
    }
}

fn unreadable(file: &str, error: &csv::Error) -> Error {
    let place = error.position().map_or(Place::file(file), |at| Place::part(file, format!("row {}", at.line())));
    match error.kind() {
        csv::ErrorKind::Utf8 { .. } => Error::new("the file is not UTF-8 text").cure("save it as CSV UTF-8").at(place),
        _ => Error::new(error.to_string()).at(place),
    }
}
