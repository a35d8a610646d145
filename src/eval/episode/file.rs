//! An episodes file. Only an index is held, since its conversations may not fit in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value as Json, json};

use super::Stored;
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::text;
use crate::base::value::Value;
use crate::eval::metrics::{LINE_LIMIT, TRIAL_LIMIT, ordinal, seekable};

const SOURCE: &str = "give a file that `serve`, `run --live` or `export --format episodes` wrote, with every field";

pub struct EpisodeFile {
    name: String,
    file: Mutex<File>,
    dialogues: IndexMap<String, Entries>,
    trials: BTreeSet<u32>,
}

#[derive(Default)]
struct Entries {
    by_trial: BTreeMap<u32, Entry>,
    is_claimed: AtomicBool,
}

struct Entry {
    line: usize,
    start: u64,
    length: usize,
    has_failed: bool,
}

/// What the index needs of a line.
#[derive(Deserialize)]
struct Head {
    id: Option<String>,
    trial: Option<Value>,
    turn: Option<IgnoredAny>,
    messages: Option<IgnoredAny>,
    error: Option<Value>,
}

/// A line of the file.
pub struct Found {
    pub stored: Stored,
    /// The request to the model that failed, and so ended it.
    pub error: Option<String>,
    pub place: Place,
}

impl EpisodeFile {
    /// Whether a file starts with an episode, and not with a reply.
    pub fn is_one(path: &Path) -> bool {
        let Some(Ok(file)) = path.is_file().then(|| text::open(path)) else { return false };
        let first = file.take(LINE_LIMIT).split(b'\n').map_while(|line| line.ok()).find(|line| !is_blank(line));
        first.is_some_and(|line| parse::<Head>(&line).is_ok_and(|head| head.messages.is_some() && head.turn.is_none()))
    }

    /// Indexes a file, or standard input where the path is `-`. At least `trials` are due of each dialogue.
    pub fn open(path: &Path, trials: u32) -> Result<Self> {
        let (name, mut file) = seekable(path)?;
        file.rewind().in_file(&name)?;
        let mut reader = BufReader::with_capacity(1 << 16, file.try_clone().in_file(&name)?);
        let mut index =
            Self { name, file: Mutex::new(file), dialogues: IndexMap::new(), trials: (1..=trials).collect() };
        let (mut bytes, mut start) = (Vec::new(), 0);
        for line in 1.. {
            bytes.clear();
            if reader.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut bytes).in_file(&index.name)? == 0 {
                break;
            }
            if !is_blank(&bytes) {
                index.add(&bytes, line, start).map_err(|error| error.at(Place::line(&index.name, line)))?;
            }
            start += bytes.len() as u64;
        }
        if index.trials.is_empty() {
            index.trials.insert(1);
        }
        Ok(index)
    }

    /// An episode whose request failed gives way to one that was played again.
    fn add(&mut self, bytes: &[u8], line: usize, start: u64) -> Result<()> {
        let head: Head = parse(bytes)?;
        if head.messages.is_none() && head.turn.is_some() {
            return Err(
                Error::new("the line is a reply to one turn, and not an episode").cure("pass it as `--replies`")
            );
        }
        let (Some(id), Some(_)) = (head.id, head.messages) else {
            return Err(Error::new("the line lacks `id` or `messages`").cure(SOURCE));
        };
        let trial = head.trial.map_or(Ok(1), |trial| ordinal("trial", &trial))?;
        self.trials.insert(trial);
        if self.trials.len() > TRIAL_LIMIT {
            let error = Error::new(format!("the file is over the limit of {TRIAL_LIMIT} trials"));
            return Err(error.cure("number each dialogue's trials from 1"));
        }
        let has_failed = head.error.is_some_and(|error| error.as_str().is_some_and(|text| !text.is_empty()));
        let entries = &mut self.dialogues.entry(id.clone()).or_default().by_trial;
        match entries.get(&trial).filter(|earlier| !earlier.has_failed).map(|earlier| earlier.line) {
            None => _ = entries.insert(trial, Entry { line, start, length: bytes.len(), has_failed }),
            Some(_) if has_failed => {}
            Some(earlier) => {
                let error = Error::new(format!("line {earlier} already has an episode of `{id}`, trial {trial}"));
                return Err(error.cure("remove one of them, or give each its own `trial`"));
            }
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Every dialogue is due in each of them.
    pub fn trials(&self) -> &BTreeSet<u32> {
        &self.trials
    }

    /// Notes that a dialogue has this id, and says whether the file has an episode of it.
    pub fn claim(&self, id: &str) -> bool {
        self.dialogues.get(id).inspect(|entries| entries.is_claimed.store(true, Relaxed)).is_some()
    }

    /// Fails on the first line whose id no dialogue had. With `expects_some`, only if no line was claimed at all.
    pub fn refuse_unclaimed(&self, expects_some: bool) -> Result<()> {
        let is_claimed = |entries: &Entries| entries.is_claimed.load(Relaxed);
        let Some((id, entries)) = self.dialogues.iter().find(|(_, entries)| !is_claimed(entries)) else {
            return Ok(());
        };
        if expects_some && self.dialogues.values().any(is_claimed) {
            return Ok(());
        }
        let line = entries.by_trial.values().map(|entry| entry.line).min().unwrap_or(1);
        Err(Error::new(format!("no dialogue has the id `{}`", &id[..id.floor_char_boundary(200)]))
            .cure("check that the episodes were played on this dataset and `--split`")
            .at(Place::line(&self.name, line)))
    }

    /// `None` for an episode that was never played.
    pub fn read(&self, id: &str, trial: u32) -> Result<Option<Found>> {
        let Some(entry) = self.dialogues.get(id).and_then(|entries| entries.by_trial.get(&trial)) else {
            return Ok(None);
        };
        let (mut bytes, place) = (vec![0; entry.length], Place::line(&self.name, entry.line));
        {
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(entry.start)).in_file(&self.name)?;
            file.read_exact(&mut bytes).in_file(&self.name)?;
        }
        let mut line: serde_json::Map<String, Json> = parse(&bytes).map_err(|error| error.at(place.clone()))?;
        line.insert("trial".into(), json!(trial));
        let error = line.get("error").and_then(Json::as_str).filter(|_| entry.has_failed).map(str::to_owned);
        match serde_json::from_value(Json::Object(line)) {
            Ok(stored) => Ok(Some(Found { stored, error, place })),
            Err(error) => Err(Error::new(format!("the line is not an episode: {error}")).cure(SOURCE).at(place)),
        }
    }
}

fn is_blank(line: &[u8]) -> bool {
    text::without_mark(line).trim_ascii().is_empty()
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    if bytes.len() as u64 >= LINE_LIMIT {
        return Err(Error::new(format!("the line is over the limit of {} MB", LINE_LIMIT >> 20)).cure(SOURCE));
    }
    let cut_off = || Error::new("the line is cut off").cure("remove it, or repeat the command that wrote it");
    let line = str::from_utf8(text::without_mark(bytes)).map_err(|error| match error.error_len() {
        None => cut_off(),
        Some(_) => Error::new("the line is not UTF-8 text").cure("save the file as UTF-8"),
    })?;
    let line = line.trim();
    if !line.starts_with('{') || line == "{" {
        return Err(Error::new("the line is not a JSON object").cure("write each episode as one object on one line"));
    }
    text::parse_json(line).map_err(|error| match error.is_eof() {
        true => cut_off(),
        false => Error::new(format!("the line is not an episode: {error}").replace(" at line 1 ", " at ")).cure(SOURCE),
    })
}
