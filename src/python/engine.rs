//! A world with its dialogues: those of a folder, or those that a recipe makes.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use clap::ValueEnum;
use pyo3::prelude::*;
use serde_json::json;

use super::prompter::Prompter;
use crate::base::error::{Error, Result};
use crate::engine::dataset::{Dataset, Job, Line};
use crate::engine::generate::Generator;
use crate::engine::recipe::{self, Recipe};
use crate::engine::record::{Dialogue, Split};
use crate::engine::world::Domain;
use crate::eval::chat::Reply;
use crate::eval::judge::Judge;
use crate::eval::metrics::Verdict;
use crate::sandbox::Sandbox;

self_cell::self_cell!(
    pub(super) struct Maker {
        owner: Job,
        #[not_covariant]
        dependent: Generator,
    }
);

pub(super) enum Source {
    Folder(Dataset, Box<Domain>),
    Recipe(Maker),
}

impl Source {
    pub(super) fn domain(&self) -> &Domain {
        match self {
            Self::Folder(_, domain) => domain,
            Self::Recipe(maker) => &maker.borrow_owner().domain,
        }
    }

    fn maker(&self) -> Result<&Maker> {
        if let Self::Recipe(maker) = self { Ok(maker) } else { Err(Error::new("a folder makes no new dialogues")) }
    }

    pub(super) fn recipe(&self) -> &Recipe {
        match self {
            Self::Folder(dataset, _) => dataset.recipe(),
            Self::Recipe(maker) => &maker.borrow_owner().recipe,
        }
    }
}

#[pyclass(frozen)]
pub(super) struct Engine(Arc<Source>);

/// A split's lines, a batch at a time.
#[pyclass(frozen)]
pub(super) struct Lines(Mutex<Box<dyn Iterator<Item = Result<Line>> + Send>>);

fn split_named(name: &str) -> Result<Split> {
    Split::from_str(name, false).map_err(|_| Error::unknown("split", name, Split::ALL.map(Split::name)))
}

/// Refuses a damaged line here, where its place is known.
fn whole(line: Line) -> Result<String> {
    line.dialogue().map(|_| line.text)
}

/// Refuses a turn that the dialogue does not have.
pub(super) fn dialogue_with(line: &str, turn: usize) -> Result<Dialogue> {
    let dialogue: Dialogue = serde_json::from_str(line)?;
    if !(1..=dialogue.turns.len()).contains(&turn) {
        return Err(Error::new(format!("{} has no turn {turn}", dialogue.id)).cure("turns count from 1"));
    }
    Ok(dialogue)
}

#[pymethods]
impl Engine {
    #[staticmethod]
    fn open(py: Python, folder: PathBuf) -> Result<Self> {
        py.detach(|| {
            let dataset = Dataset::open(&folder)?;
            let domain = Box::new(dataset.domain()?);
            Ok(Self(Arc::new(Source::Folder(dataset, domain))))
        })
    }

    #[staticmethod]
    fn make(py: Python, recipe: Option<&str>, overrides: &str) -> Result<Self> {
        py.detach(|| {
            let recipe = Recipe::open(recipe.unwrap_or(recipe::DEFAULT))?;
            let job = Job::new(recipe.overridden_by(serde_json::from_str(overrides)?)?)?;
            Ok(Self(Arc::new(Source::Recipe(Maker::try_new(job, Job::generator)?))))
        })
    }

    /// Tells apart any two recipes that give different dialogues.
    fn digest(&self) -> Result<String> {
        Ok(self.0.maker()?.borrow_owner().digest.to_string())
    }

    fn count(&self, split: &str) -> Result<u64> {
        Ok(self.0.recipe().size(split_named(split)?))
    }

    fn read(&self, split: &str) -> Result<Lines> {
        let Source::Folder(dataset, _) = &*self.0 else { return Err(Error::new("a recipe has no files to read")) };
        Ok(Lines(Mutex::new(Box::new(dataset.lines(split_named(split)?)))))
    }

    fn generate(&self, py: Python, split: &str, start: u64, stop: u64) -> Result<Vec<String>> {
        let (maker, split) = (self.0.maker()?, split_named(split)?);
        py.detach(|| {
            maker.with_dependent(|_, generator| {
                let mut worker = generator.worker();
                (start..stop).map(|index| Ok(serde_json::to_string(&worker.dialogue(split, index)?)?)).collect()
            })
        })
    }

    fn prompter(&self, py: Python, options: &str) -> Result<Prompter> {
        py.detach(|| Prompter::new(self.0.clone(), &serde_json::from_str(options)?))
    }

    /// For each line, turn and reply as JSON, the verdict as JSON.
    fn verdicts(&self, py: Python, cases: Vec<(String, usize, String)>) -> Result<Vec<String>> {
        py.detach(|| {
            let (mut judge, mut verdicts) = (Judge::new(self.0.domain(), Sandbox::default()), Vec::new());
            for same in cases.chunk_by(|a, b| a.1 == b.1 && a.0 == b.0) {
                let (line, turn, _) = &same[0];
                judge.turns(&dialogue_with(line, *turn)?, turn - 1..*turn, |case| {
                    for (_, _, reply) in same {
                        let verdict =
                            Reply::parse(reply)?.map_or_else(|f| Ok(Verdict::from(f)), |r| case.verdict(&r))?;
                        let explanation = verdict.fault.as_ref().map(|fault| &fault.message);
                        verdicts.push(json!([verdict.passed(), verdict.reason(), explanation]).to_string());
                    }
                    Ok(())
                })?;
            }
            Ok(verdicts)
        })
    }
}

#[pymethods]
impl Lines {
    /// Empty at the end.
    fn take(&self, py: Python, most: usize) -> Result<Vec<String>> {
        py.detach(|| {
            let mut lines = self.0.lock().map_err(|_| Error::new("an earlier read failed"))?;
            lines.by_ref().take(most).map(|line| line.and_then(whole)).collect()
        })
    }
}
