//! `export --format paired` and `--format xlsx`.

use std::path::Path;

use console::style;
use indicatif::HumanCount;

use super::Status;
use super::review::{open, require_workbook_name};
use super::scored::Layout;
use crate::base::error::{Error, InFile, Place, Result};
use crate::engine::dataset::Dataset;
use crate::engine::record::Split;
use crate::interop::authoring::export;
use crate::interop::authoring::lint::Rule;
use crate::interop::authoring::workbook::{self, Style};
use crate::interop::authoring::{Documents, File, ListFile, SIZE_LIMIT};

/// A workbook is made in memory, and more dialogues than this would not fit one that can be read again.
const WORKBOOK_LIMIT: u64 = 20_000;

pub fn run(path: &Path, layout: Option<Layout>, split: Split, out: &Path, is_workbook: bool) -> Result<Status> {
    if is_workbook {
        require_workbook_name(out)?;
    }
    let save = |documents: &Documents, locale: &str| match is_workbook {
        true => workbook::save(documents, out, Style { locale, warnings: &Rule::doubtful() }),
        false => documents.write_folder(out),
    };
    let count = match layout {
        Some(Layout::Paired) => {
            let paired = open(path)?;
            super::review::require_other(path, out)?;
            save(&paired.documents, paired.locale())?;
            paired.scenarios.len() as u64
        }
        Some(_) => return Err(Error::new("only a dataset that `generate` wrote can be written as paired files")),
        None => {
            let dataset = Dataset::open(path)?;
            match dataset.count(split) {
                _ if !is_workbook => stream(&dataset, split, out)?,
                count if count > WORKBOOK_LIMIT => {
                    let message = format!("{count} dialogues are over the limit of {WORKBOOK_LIMIT} in a workbook");
                    return Err(Error::new(message).cure("use `--format paired`").at(Place::file(path)));
                }
                _ => {
                    let mut scenarios = Vec::new();
                    let catalog = export::paired(&dataset, split, |scenario| {
                        scenarios.push(scenario);
                        Ok(())
                    })?;
                    save(&Documents { catalog, scenarios }, dataset.recipe().locale.as_deref().unwrap_or("en"))?;
                }
            }
            dataset.count(split)
        }
    };
    eprintln!("Wrote {} scenarios to {}", HumanCount(count), out.display());
    Ok(Status::Done)
}

fn stream(dataset: &Dataset, split: Split, folder: &Path) -> Result<()> {
    dataset.require(split)?;
    let (mut scenarios, mut catalog) =
        (ListFile::create(folder, File::Scenarios)?, ListFile::create(folder, File::Catalog)?);
    export::paired(dataset, split, |scenario| scenarios.push(&scenario))?
        .iter()
        .try_for_each(|task| catalog.push(task))?;
    [scenarios, catalog].into_iter().try_for_each(ListFile::finish)?;
    let path = folder.join(File::Scenarios.name());
    if path.metadata().in_file(&path)?.len() > SIZE_LIMIT {
        let warning = style("warning:").for_stderr().yellow();
        eprintln!(
            "{warning} the scenarios are over the {} MB that `review` and `--layout paired` read",
            SIZE_LIMIT >> 20
        );
    }
    Ok(())
}
