//! `export --format paired` and `--format xlsx`.

use std::borrow::Cow;
use std::path::Path;

use serde_json::Value as Json;

use super::review::{open, require_workbook_name};
use super::scored::Layout;
use crate::base::error::{Error, Place, Result};
use crate::base::output::Outputs;
use crate::engine::dataset::Dataset;
use crate::engine::record::Split;
use crate::interop::authoring::lint::Rule;
use crate::interop::authoring::workbook::{self, Style};
use crate::interop::authoring::{File, ListFile, chat, export};

/// A workbook is made in memory, which grows with its user turns.
const WORKBOOK_TURNS: u64 = 40_000;

/// Returns how many scenarios it wrote.
pub fn write(
    path: &Path,
    layout: Option<Layout>,
    split: Split,
    outputs: &Outputs,
    out: &Path,
    is_workbook: bool,
) -> Result<u64> {
    if is_workbook {
        require_workbook_name(out)?;
    }
    match layout {
        Some(Layout::Paired) => {
            let paired = open(path, None, "en")?;
            let (documents, style) =
                (&paired.documents, Style { locale: paired.locale(), warnings: &Rule::doubtful() });
            match is_workbook {
                true => workbook::save(&documents.catalog, documents.each_scenario(), outputs, out, style)?,
                false => documents.write_folder(outputs, out)?,
            }
            Ok(paired.scenarios.len() as u64)
        }
        Some(Layout::Chat) => {
            let records = chat::lines(path)?.map(|line| line?.record(path));
            write_chat(records, outputs, out, is_workbook, None)
        }
        Some(_) => Err(Error::new("only a dataset that `generate` wrote can be written as paired files")),
        None => {
            let dataset = Dataset::open(path)?;
            match dataset.turns(split) {
                _ if !is_workbook => stream(&dataset, split, outputs, out)?,
                turns if turns > WORKBOOK_TURNS => {
                    let message = format!("{turns} user turns are over the limit of {WORKBOOK_TURNS} in a workbook");
                    return Err(Error::new(message).cure("generate fewer dialogues").at(Place::file(path)));
                }
                _ => as_workbook(&dataset, split, outputs, out)?,
            }
            Ok(dataset.count(split))
        }
    }
}

/// The lines of a chat file offer their own tools, so their catalog is empty.
pub fn write_chat(
    records: impl Iterator<Item = Result<Json>>,
    outputs: &Outputs,
    out: &Path,
    is_workbook: bool,
    locale: Option<&str>,
) -> Result<u64> {
    let (mut count, mut turns, mut packed) = (0, 0, Packed::default());
    let mut file = (!is_workbook).then(|| ListFile::create(outputs, out, File::Scenarios)).transpose()?;
    for record in records {
        let record = record?;
        turns += record["messages"].as_array().into_iter().flatten().filter(|it| it["role"] == "user").count() as u64;
        count += 1;
        match &mut file {
            Some(file) => file.push(&record)?,
            None if turns > WORKBOOK_TURNS => {
                return Err(Error::new(format!(
                    "the file is over the limit of {WORKBOOK_TURNS} user turns in a workbook"
                ))
                .cure("split it"));
            }
            None => packed.push(&record)?,
        }
    }
    match file {
        Some(file) => {
            [file, ListFile::create(outputs, out, File::Catalog)?].into_iter().try_for_each(ListFile::finish)?
        }
        None => packed.save(&[], outputs, out, locale.unwrap_or("en"))?,
    }
    Ok(count)
}

/// Scenarios that wait for their workbook, compressed.
#[derive(Default)]
struct Packed(Vec<Vec<u8>>);

impl Packed {
    fn push(&mut self, scenario: &Json) -> Result<()> {
        self.0.push(zstd::encode_all(scenario.to_string().as_bytes(), 1)?);
        Ok(())
    }

    fn save(&self, catalog: &[Json], outputs: &Outputs, path: &Path, locale: &str) -> Result<()> {
        let unpack = |bytes: &Vec<u8>| {
            let text = zstd::decode_all(bytes.as_slice()).expect("it was just packed");
            Cow::Owned(serde_json::from_slice(&text).expect("it was just written"))
        };
        workbook::save(catalog, self.0.iter().map(unpack), outputs, path, Style { locale, warnings: &Rule::doubtful() })
    }
}

fn as_workbook(dataset: &Dataset, split: Split, outputs: &Outputs, path: &Path) -> Result<()> {
    let mut packed = Packed::default();
    let catalog = export::paired(dataset, split, |scenario| packed.push(&scenario))?;
    packed.save(&catalog, outputs, path, dataset.recipe().locale.as_deref().unwrap_or("en"))
}

fn stream(dataset: &Dataset, split: Split, outputs: &Outputs, folder: &Path) -> Result<()> {
    let (mut scenarios, mut catalog) =
        (ListFile::create(outputs, folder, File::Scenarios)?, ListFile::create(outputs, folder, File::Catalog)?);
    export::paired(dataset, split, |scenario| scenarios.push(&scenario))?
        .iter()
        .try_for_each(|task| catalog.push(task))?;
    [scenarios, catalog].into_iter().try_for_each(ListFile::finish)
}
