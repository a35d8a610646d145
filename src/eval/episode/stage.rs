//! A dataset's split, as something whose episodes can be played on any thread.

use std::rc::Rc;
use std::sync::Arc;

use serde::Deserialize;

use super::{Episode, Setup};
use crate::base::error::{Error, Result};
use crate::base::{parallel, progress};
use crate::engine::dataset::{Dataset, Line};
use crate::engine::record::{Dialogue, Split};
use crate::engine::world::Domain;

/// Dialogues that a thread takes at once.
const BATCH: usize = 8;

pub struct Stage {
    dataset: Dataset,
    domain: Arc<Domain>,
    split: Split,
    system: Option<String>,
    /// Only the first so many dialogues are played and scored.
    pub limit: Option<usize>,
}

impl Stage {
    /// Refuses a split that is empty, or has no goals. `system` opens the prompt in place of the pack's description.
    pub fn new(dataset: Dataset, domain: Domain, split: Split, system: Option<String>) -> Result<Self> {
        dataset.require(split)?;
        let stage = Self { dataset, domain: Arc::new(domain), split, system, limit: None };
        if let Some(line) = stage.lines().next().transpose()? {
            Episode::new(&stage.setup()?, Arc::new(line.dialogue()?)).map_err(|error| error.at(line.place()))?;
        }
        Ok(stage)
    }

    pub fn locale(&self) -> &str {
        self.dataset.recipe().locale.as_deref().unwrap_or("en")
    }

    /// Each thread needs its own.
    pub fn setup(&self) -> Result<Rc<Setup>> {
        Setup::open(self.domain.clone(), self.locale(), self.system.clone())
    }

    /// All of the split, whatever the limit.
    pub fn lines(&self) -> impl Iterator<Item = Result<Line>> + Send + use<> {
        self.dataset.lines(self.split)
    }

    /// Works on each dialogue within the limit. `take` gets the results in the order of the dialogues.
    pub fn each<Done: Send>(
        &self,
        doing: &str,
        threads: usize,
        work: impl Fn(&Rc<Setup>, Arc<Dialogue>) -> Result<Done> + Sync,
        mut take: impl FnMut(Done) -> Result<()>,
    ) -> Result<()> {
        let limit = self.limit.unwrap_or(usize::MAX);
        let bar = progress::bar(doing, Some(self.dataset.count(self.split).min(limit as u64)));
        let start = || {
            let (setup, work) = (self.setup(), &work);
            move |lines: Vec<Result<Line>>| -> Result<Vec<Done>> {
                let setup = setup.as_ref().map_err(Error::clone)?;
                let one = |line: Line| work(setup, Arc::new(line.dialogue()?)).map_err(|error| error.at(line.place()));
                lines.into_iter().map(|line| one(line?)).collect()
            }
        };
        parallel::map(threads, parallel::batches(self.lines().take(limit), BATCH), start, |done: Vec<Done>| {
            bar.inc(done.len() as u64);
            done.into_iter().try_for_each(&mut take)
        })
    }
}

/// A dialogue's id, without the cost of reading the rest.
pub fn id_of(line: &Line) -> Result<String> {
    #[derive(Deserialize)]
    struct Head {
        id: String,
    }
    match serde_json::from_str::<Head>(&line.text) {
        Ok(head) => Ok(head.id),
        Err(_) => line.dialogue().map(|dialogue| dialogue.id),
    }
}
