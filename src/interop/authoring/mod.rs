//! A tool catalog and scenarios that people write: two JSON files, or the same as a workbook.

mod alternatives;
pub mod chat;
pub mod export;
pub mod lint;
mod prompts;
mod record;
mod scoring;
mod setting;
mod shapes;
mod today;
pub mod workbook;

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::base::error::{Error, InFile, Place, Result};
use crate::base::output::{AtomicFile, Outputs};
use crate::base::text::Source;
pub use record::*;
pub use scoring::Authored;

/// The languages of workbooks and of findings.
pub const LOCALES: [&str; 2] = ["en", "ko"];

/// The most that either file, or an unpacked workbook, may hold.
pub const SIZE_LIMIT: u64 = 256 << 20;
const TOOL_LIMIT: usize = 5_000;

/// The two files as they were written, with any fields that we do not know.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Documents {
    pub catalog: Vec<Json>,
    pub scenarios: Vec<Json>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum File {
    Catalog,
    Scenarios,
}

impl File {
    pub fn name(self) -> &'static str {
        match self {
            Self::Catalog => "tools_catalog_multiturn.json",
            Self::Scenarios => "benchmark_scenarios_multiturn.json",
        }
    }
}

/// A JSON path into one of the two files, such as `$[3].messages[1].think`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Spot {
    pub file: File,
    pub path: String,
}

impl Spot {
    pub fn record(file: File, index: usize) -> Self {
        Self { file, path: format!("$[{index}]") }
    }

    pub fn field(&self, name: &str) -> Self {
        Self { file: self.file, path: format!("{}.{name}", self.path) }
    }

    pub fn item(&self, index: usize) -> Self {
        Self { file: self.file, path: format!("{}[{index}]", self.path) }
    }

    /// This spot, and then each that holds it.
    pub fn outward(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), |spot| {
            Some(Self { file: spot.file, path: spot.path[..spot.path.rfind(['.', '['])?].to_owned() })
        })
    }
}

/// Paired data, read and understood.
pub struct Paired {
    pub documents: Documents,
    pub tasks: Vec<Task>,
    pub scenarios: Vec<Scenario>,
    /// The workbook that it came from, if it did.
    pub origin: Option<workbook::Origin>,
}

impl Paired {
    /// Reads a folder of the two files, or a workbook.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, None, "en")
    }

    /// `columns` names the file that maps a team's own headers. A workbook's problems are reported in `locale`.
    pub fn open_with(path: &Path, columns: Option<&Path>, locale: &str) -> Result<Self> {
        let is_folder = std::fs::metadata(path).in_file(path)?.is_dir();
        if is_folder && columns.is_some() {
            return Err(Error::new("`--columns` is for a spreadsheet, and this is a folder").at(Place::file(path)));
        }
        let paired = if is_folder {
            let (catalog, tasks) = read_list(path, File::Catalog)?;
            let (records, scenarios) = read_list(path, File::Scenarios)?;
            Self { documents: Documents { catalog, scenarios: records }, tasks, scenarios, origin: None }
        } else if workbook::is_named(path) {
            let locale = LOCALES.into_iter().find(|known| *known == locale).unwrap_or("en");
            workbook::open(path, columns.map(workbook::Mapping::open).transpose()?.as_ref(), locale)?
        } else {
            let cure = "name the folder that holds both JSON files, save the workbook as .xlsx, or for JSON Lines pass `--layout chat`";
            return Err(Error::new("this is neither a folder nor a workbook").cure(cure).at(Place::file(path)));
        };
        let names: rustc_hash::FxHashSet<&str> =
            paired.tasks.iter().flat_map(|task| &task.tools).map(|tool| tool.name.as_str()).collect();
        if names.len() > TOOL_LIMIT {
            let message = format!("the catalog has {} tools, over the limit of {TOOL_LIMIT}", names.len());
            return Err(Error::new(message).cure("split it by domain").at(Place::file(path)));
        }
        Ok(paired)
    }

    pub fn new(documents: Documents, origin: Option<workbook::Origin>) -> Result<Self> {
        fn understand<T: DeserializeOwned>(paired: &Paired, file: File, records: &[Json]) -> Result<Vec<T>> {
            let fault = |index, error| Error::new(format!("{}: {error}", paired.place(&Spot::record(file, index))));
            records
                .iter()
                .enumerate()
                .map(|(index, json)| T::deserialize(&*shapes::composed(json)).map_err(|e| fault(index, e)))
                .collect()
        }
        let mut paired = Self { documents, tasks: Vec::new(), scenarios: Vec::new(), origin };
        paired.tasks = understand(&paired, File::Catalog, &paired.documents.catalog)?;
        paired.scenarios = understand(&paired, File::Scenarios, &paired.documents.scenarios)?;
        Ok(paired)
    }

    /// The sheet and cell of a spot, or its file and JSON path.
    pub fn place(&self, spot: &Spot) -> String {
        let cell = self.origin.as_ref().and_then(|origin| Some(origin.name(origin.cell(spot)?)));
        cell.unwrap_or_else(|| format!("{} {}", spot.file.name(), spot.path))
    }

    /// What was in the workbook and is in no record.
    pub fn left_unread(&self) -> &[String] {
        self.origin.as_ref().map_or(&[], |origin| &origin.left_unread)
    }

    /// The language of most scenarios, or else of the workbook's headers.
    pub fn locale(&self) -> &'static str {
        let korean = self.scenarios.iter().filter(|scenario| scenario.is_korean()).count();
        match &self.origin {
            Some(origin) if self.scenarios.is_empty() => origin.locale,
            _ if korean * 2 > self.scenarios.len() => "ko",
            _ => "en",
        }
    }
}

fn read_list<T: DeserializeOwned>(folder: &Path, file: File) -> Result<(Vec<Json>, Vec<T>)> {
    let path = folder.join(file.name());
    let source = Source::read(&path, SIZE_LIMIT)?;
    let fault = |error: serde_json::Error| {
        let cure = "the file is one JSON list; see docs/authoring.md for the shape of its records";
        Error::new(error.to_string()).cure(cure).at(Place::line(&path, error.line()))
    };
    Ok((serde_json::from_str(&source.text).map_err(fault)?, serde_json::from_str(&source.text).map_err(fault)?))
}

impl Documents {
    /// Whether a reviewer has accepted a rule's warnings on the thing at a spot, or on one that holds it.
    pub fn accepts(&self, spot: &Spot, rule: &str) -> bool {
        let records = if spot.file == File::Catalog { &self.catalog } else { &self.scenarios };
        let mut steps = spot.path.split(['.', '[']).skip(1).map(|step| step.trim_end_matches(']'));
        let record = steps.next().and_then(|index| records.get(index.parse::<usize>().ok()?));
        let mut holders = std::iter::successors(record, |holder| {
            let step = steps.next()?;
            holder.get(step).or_else(|| holder.get(step.parse::<usize>().ok()?))
        });
        holders.any(|holder| holder[ACCEPTED].as_array().is_some_and(|rules| rules.iter().any(|it| it == rule)))
    }

    pub fn each_scenario(&self) -> impl workbook::Scenarios<'_> {
        self.scenarios.iter().map(Cow::Borrowed)
    }

    pub fn write_folder(&self, outputs: &Outputs, folder: &Path) -> Result<()> {
        let mut files =
            [ListFile::create(outputs, folder, File::Catalog)?, ListFile::create(outputs, folder, File::Scenarios)?];
        for (file, records) in files.iter_mut().zip([&self.catalog, &self.scenarios]) {
            records.iter().try_for_each(|record| file.push(record))?;
        }
        files.into_iter().try_for_each(ListFile::finish)
    }
}

/// One of the two files, written a record at a time.
pub struct ListFile {
    draft: AtomicFile,
    path: PathBuf,
    is_empty: bool,
}

impl ListFile {
    pub fn create(outputs: &Outputs, folder: &Path, file: File) -> Result<Self> {
        let path = folder.join(file.name());
        Ok(Self { draft: outputs.create(&path)?.at_most(SIZE_LIMIT, "write fewer scenarios"), path, is_empty: true })
    }

    pub fn push(&mut self, record: &Json) -> Result<()> {
        let opening = if std::mem::take(&mut self.is_empty) { '[' } else { ',' };
        let text = serde_json::to_string_pretty(record)?.replace('\n', "\n  ");
        write!(self.draft, "{opening}\n  {text}").in_file(&self.path)
    }

    pub fn finish(mut self) -> Result<()> {
        writeln!(self.draft, "{}]", if self.is_empty { '[' } else { '\n' }).in_file(&self.path)?;
        self.draft.finish()
    }
}

/// The files that [`Paired::open`] reads.
pub fn files(path: &Path) -> Vec<PathBuf> {
    match path.is_dir() {
        true => [File::Catalog, File::Scenarios].map(|file| path.join(file.name())).into(),
        false => vec![path.to_owned()],
    }
}
