//! A world with its dialogues: those of a folder, or those that a recipe makes.

use std::path::PathBuf;
use std::sync::Mutex;

use clap::ValueEnum;
use pyo3::prelude::*;
use serde_json::json;

use super::episode::{Episode, Host};
use super::prompter::Prompter;
use crate::api::{self, Dataset, Dialogue, Domain, Generator, Judge, Recipe, Verdict};
use crate::base::error::{Error, Result};
use crate::engine::record::Split;
use crate::sandbox::WorkerCommand;

enum Source {
    Folder(Dataset),
    Recipe(Generator),
}

#[pyclass(frozen)]
pub(super) struct Engine {
    source: Source,
    domain: Domain,
    host: Mutex<Option<Host>>,
}

/// A split's lines, a batch at a time.
#[pyclass(frozen)]
pub(super) struct Lines(Mutex<Box<dyn Iterator<Item = Result<Dialogue>> + Send>>);

fn split_named(name: &str) -> Result<Split> {
    Split::from_str(name, false).map_err(|_| Error::unknown("split", name, Split::ALL.map(Split::name)))
}

impl Engine {
    fn generator(&self) -> Result<&Generator> {
        match &self.source {
            Source::Recipe(generator) => Ok(generator),
            Source::Folder(_) => Err(Error::new("a folder makes no new dialogues")),
        }
    }
}

#[pymethods]
impl Engine {
    #[staticmethod]
    fn open(py: Python, folder: PathBuf) -> Result<Self> {
        py.detach(|| {
            let dataset = Dataset::open(folder)?;
            Ok(Self { domain: dataset.domain()?, source: Source::Folder(dataset), host: Mutex::default() })
        })
    }

    #[staticmethod]
    fn make(py: Python, recipe: Option<&str>, overrides: &str) -> Result<Self> {
        py.detach(|| {
            let generator = Generator::new(Recipe::with(recipe, serde_json::from_str(overrides)?)?)?;
            Ok(Self { domain: generator.domain(), source: Source::Recipe(generator), host: Mutex::default() })
        })
    }

    /// Tells apart any two recipes that give different dialogues.
    fn digest(&self) -> Result<String> {
        Ok(self.generator()?.job().digest.to_string())
    }

    fn count(&self, split: &str) -> Result<u64> {
        split_named(split).map(|split| match &self.source {
            Source::Folder(dataset) => dataset.count(split),
            Source::Recipe(generator) => generator.job().recipe.size(split),
        })
    }

    fn read(&self, split: &str) -> Result<Lines> {
        let Source::Folder(dataset) = &self.source else { return Err(Error::new("a recipe has no files to read")) };
        Ok(Lines(Mutex::new(Box::new(dataset.dialogues(split_named(split)?)))))
    }

    fn generate(&self, py: Python, split: &str, start: u64, stop: u64) -> Result<Vec<String>> {
        let (generator, split) = (self.generator()?, split_named(split)?);
        py.detach(|| generator.stream(split, start..stop).map(|dialogue| Ok(dialogue?.to_string())).collect())
    }

    fn prompter(&self, py: Python, options: &str) -> Result<Prompter> {
        py.detach(|| api::Prompter::new(&self.domain, &serde_json::from_str(options)?).map(Prompter))
    }

    fn episode(&self, py: Python, line: &str) -> Result<Episode> {
        py.detach(|| {
            let mut slot = self.host.lock().map_err(|_| Error::new("an earlier episode failed to start"))?;
            let host = match slot.clone().filter(Host::is_here) {
                Some(host) => host,
                None => slot.insert(Host::new(self.domain.clone())?).clone(),
            };
            drop(slot);
            host.start(line.parse()?)
        })
    }

    /// For each line, turn and reply as JSON, the verdict as JSON.
    fn verdicts(&self, py: Python, cases: Vec<(String, usize, String)>) -> Result<Vec<String>> {
        py.detach(|| {
            let (mut judge, mut verdicts) = (Judge::new(&self.domain, WorkerCommand::own()), Vec::new());
            for same in cases.chunk_by(|a, b| a.1 == b.1 && a.0 == b.0) {
                let (line, turn, _) = &same[0];
                verdicts.extend(judge.verdicts(&line.parse()?, *turn, same.iter().map(|case| case.2.as_str()))?);
            }
            let row = |verdict| match verdict {
                Verdict::Passed => json!([true, null, null]).to_string(),
                Verdict::Failed { reason, explanation } => json!([false, reason, explanation]).to_string(),
            };
            Ok(verdicts.into_iter().map(row).collect())
        })
    }
}

#[pymethods]
impl Lines {
    /// Empty at the end.
    fn take(&self, py: Python, most: usize) -> Result<Vec<String>> {
        py.detach(|| {
            let mut lines = self.0.lock().map_err(|_| Error::new("an earlier read failed"))?;
            lines.by_ref().take(most).map(|dialogue| Ok(dialogue?.to_string())).collect()
        })
    }
}
