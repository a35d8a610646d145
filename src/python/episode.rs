//! Live episodes for Python. An episode cannot leave its thread and a Python object can, so all episodes of an engine
//! live on one thread of their own, and Python holds their numbers.

use std::sync::mpsc::{Sender, channel};
use std::{process, thread};

use pyo3::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use crate::api::{self, Dialogue, Domain, Episodes};
use crate::base::error::{Error, Result};
use crate::base::parallel::STACK_BYTES;

type Job = Box<dyn FnOnce(&mut Open) + Send>;

/// What the thread holds.
struct Open {
    domain: Domain,
    prepared: Option<Episodes>,
    episodes: FxHashMap<u64, api::Episode>,
    started: u64,
}

impl Open {
    fn keep(&mut self, episode: api::Episode) -> u64 {
        self.started += 1;
        self.episodes.insert(self.started, episode);
        self.started
    }

    fn episode(&mut self, number: u64) -> Result<&mut api::Episode> {
        self.episodes.get_mut(&number).ok_or_else(|| Error::new("the episode is gone"))
    }
}

/// The way to the thread, which ends when the last of these is dropped.
#[derive(Clone)]
pub(super) struct Host {
    jobs: Sender<Job>,
    process: u32,
}

impl Host {
    pub(super) fn new(domain: Domain) -> Result<Self> {
        let (jobs, waiting) = channel::<Job>();
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let mut open = Open { domain, prepared: None, episodes: FxHashMap::default(), started: 0 };
            waiting.into_iter().for_each(|job| job(&mut open));
        })?;
        Ok(Self { jobs, process: process::id() })
    }

    /// A forked process has none of its parent's threads.
    pub(super) fn is_here(&self) -> bool {
        self.process == process::id()
    }

    fn run<T: Send + 'static>(&self, job: impl FnOnce(&mut Open) -> Result<T> + Send + 'static) -> Result<T> {
        if !self.is_here() {
            return Err(Error::new("the episode belongs to another process").cure("start it in this one"));
        }
        let (answer, answered) = channel();
        _ = self.jobs.send(Box::new(move |open| drop(answer.send(job(open)))));
        answered.recv().map_err(|_| Error::new("the episodes' thread failed"))?
    }

    pub(super) fn start(self, dialogue: Dialogue) -> Result<Episode> {
        let number = self.run(move |open| {
            let episodes = match &mut open.prepared {
                Some(prepared) => prepared,
                none => none.insert(Episodes::new(&open.domain, open.domain.locale())?),
            };
            let episode = episodes.start(&dialogue)?;
            Ok(open.keep(episode))
        })?;
        Ok(Episode { host: self, number })
    }
}

#[pyclass(frozen)]
pub(super) struct Episode {
    host: Host,
    number: u64,
}

impl Episode {
    fn with<T: Send + 'static>(
        &self,
        py: Python,
        job: impl FnOnce(&mut api::Episode) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let number = self.number;
        py.detach(|| self.host.run(move |open| job(open.episode(number)?)))
    }
}

#[pymethods]
impl Episode {
    fn system(&self, py: Python) -> Result<String> {
        self.with(py, |episode| Ok(episode.system().to_owned()))
    }

    fn tools(&self, py: Python) -> Result<String> {
        self.with(py, |episode| Ok(episode.tools().to_string()))
    }

    fn user(&self, py: Python) -> Result<String> {
        self.with(py, |episode| Ok(episode.user().to_owned()))
    }

    fn done(&self, py: Python) -> Result<bool> {
        self.with(py, |episode| Ok(episode.is_done()))
    }

    /// Arguments that are no JSON go to the tool as a text, which it refuses.
    fn call(&self, py: Python, name: String, arguments: &str) -> Result<String> {
        let arguments: Json = serde_json::from_str(arguments).unwrap_or_else(|_| json!(arguments));
        self.with(py, move |episode| episode.call(&name, &arguments))
    }

    fn say(&self, py: Python, text: String) -> Result<Option<String>> {
        self.with(py, move |episode| episode.say(&text))
    }

    fn verdict(&self, py: Python) -> Result<String> {
        self.with(py, |episode| Ok(episode.verdict().to_string()))
    }

    fn play_gold(&self, py: Python) -> Result<()> {
        self.with(py, |episode| episode.play_gold().map(drop))
    }

    fn line(&self, py: Python, trial: u32) -> Result<String> {
        self.with(py, move |episode| Ok(episode.line(trial).to_string()))
    }

    fn fork(&self, py: Python) -> Result<Self> {
        let number = self.number;
        let forked = py.detach(|| {
            self.host.run(move |open| {
                let fork = open.episode(number)?.fork();
                Ok(open.keep(fork))
            })
        })?;
        Ok(Self { host: self.host.clone(), number: forked })
    }
}

impl Drop for Episode {
    fn drop(&mut self) {
        let number = self.number;
        if self.host.is_here() {
            _ = self.host.jobs.send(Box::new(move |open| drop(open.episodes.remove(&number))));
        }
    }
}
