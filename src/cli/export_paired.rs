//! `export --format paired` and `--format xlsx`.

use std::borrow::Cow;
use std::path::Path;

use super::review::{open, require_workbook_name};
use super::scored::Layout;
use crate::base::error::{Error, Place, Result};
use crate::base::output::Outputs;
use crate::engine::dataset::Dataset;
use crate::engine::record::Split;
use crate::interop::authoring::lint::Rule;
use crate::interop::authoring::workbook::{self, Style};
use crate::interop::authoring::{File, ListFile, export};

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
            let paired = open(path)?;
            let (documents, style) =
                (&paired.documents, Style { locale: paired.locale(), warnings: &Rule::doubtful() });
            match is_workbook {
                true => workbook::save(&documents.catalog, documents.each_scenario(), outputs, out, style)?,
                false => documents.write_folder(outputs, out)?,
            }
            Ok(paired.scenarios.len() as u64)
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

fn as_workbook(dataset: &Dataset, split: Split, outputs: &Outputs, path: &Path) -> Result<()> {
    let mut packed = Vec::new();
    let catalog = export::paired(dataset, split, |scenario| {
        packed.push(zstd::encode_all(scenario.to_string().as_bytes(), 1)?);
        Ok(())
    })?;
    let unpack = |bytes: &Vec<u8>| {
        let text = zstd::decode_all(bytes.as_slice()).expect("it was just packed");
        Cow::Owned(serde_json::from_slice(&text).expect("it was just written"))
    };
    let style = Style { locale: dataset.recipe().locale.as_deref().unwrap_or("en"), warnings: &Rule::doubtful() };
    workbook::save(&catalog, packed.iter().map(unpack), outputs, path, style)
}

fn stream(dataset: &Dataset, split: Split, outputs: &Outputs, folder: &Path) -> Result<()> {
    let (mut scenarios, mut catalog) =
        (ListFile::create(outputs, folder, File::Scenarios)?, ListFile::create(outputs, folder, File::Catalog)?);
    export::paired(dataset, split, |scenario| scenarios.push(&scenario))?
        .iter()
        .try_for_each(|task| catalog.push(task))?;
    [scenarios, catalog].into_iter().try_for_each(ListFile::finish)
}
