//! The replies or episodes file of a run. Each line is appended whole as it comes, and holds the settings that it was made with.

use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value as Json};

use crate::base::error::{Error, InFile, Place, Result};
use crate::base::output::Outputs;
use crate::base::text;

const AFRESH: &str = "write to another `--out`, or pass `--force` to start afresh";

/// A dialogue's id, a turn and a trial. A whole episode stands as turn 1.
pub type Slot = (String, usize, u32);

/// What a line is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Replies,
    Episodes,
}

impl Holds {
    pub fn lines(self) -> &'static str {
        if self == Self::Replies { "replies" } else { "episodes" }
    }

    /// What a line answers.
    pub fn tasks(self) -> &'static str {
        if self == Self::Replies { "turns" } else { "episodes" }
    }
}

pub struct Journal {
    pub(super) holds: Holds,
    path: PathBuf,
    file: File,
    settings: Json,
    /// For each slot that earlier runs wrote, whether it got a reply and not only failed requests.
    earlier: FxHashMap<Slot, bool>,
    /// The length to cut the file to before the first new line. Until then nothing is lost, even with `force`.
    keep: Option<u64>,
    /// Whether a new line has taken the place of a failed request's.
    has_retried: bool,
}

#[derive(Deserialize)]
struct Line {
    id: String,
    turn: Option<usize>,
    marks: Option<IgnoredAny>,
    trial: Option<u32>,
    error: Option<IgnoredAny>,
    run: Option<Map<String, Json>>,
}

impl Line {
    fn parse(bytes: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(text::without_mark(bytes))
    }

    fn slot(&self) -> Slot {
        (self.id.clone(), self.turn.unwrap_or(1), self.trial.unwrap_or(1))
    }

    fn is_among(&self, holds: Holds) -> bool {
        match holds {
            Holds::Replies => self.turn.is_some() && self.run.is_some(),
            Holds::Episodes => self.marks.is_some(),
        }
    }
}

impl Journal {
    /// `settings` is an object of all that a reply depends on. With `force`, what the file holds is given up.
    pub fn open(path: &Path, holds: Holds, settings: Json, force: bool) -> Result<Self> {
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(Error::new("this is not a plain file")
                .cure(format!("name a file for the {}", holds.lines()))
                .at(Place::file(path)));
        }
        path.parent().map_or(Ok(()), std::fs::create_dir_all).in_file(path)?;
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path).in_file(path)?;
        // Some network file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let error = Error::new("another run is writing this file").cure("wait for it, or write to another `--out`");
            return Err(error.at(Place::file(path)));
        }
        let (path, earlier) = (path.to_owned(), FxHashMap::default());
        let mut journal = Self { holds, path, file, settings, earlier, keep: Some(0), has_retried: false };
        if !force {
            journal.read()?;
        }
        Ok(journal)
    }

    fn read(&mut self) -> Result<()> {
        let (mut reader, mut bytes, mut length) = (BufReader::new(&self.file), Vec::new(), 0);
        for number in 1.. {
            bytes.clear();
            if reader.read_until(b'\n', &mut bytes).in_file(&self.path)? == 0 {
                break;
            }
            let at = |error: Error| error.cure(AFRESH).at(Place::line(&self.path, number));
            match Line::parse(&bytes) {
                Ok(line) if line.is_among(self.holds) => {
                    self.compare(line.run.as_ref().unwrap_or(&Map::new())).map_err(at)?;
                    *self.earlier.entry(line.slot()).or_default() |= line.error.is_none();
                }
                Err(_) if bytes.trim_ascii().is_empty() => {}
                // The run was killed while it wrote this line.
                Err(error) if error.is_eof() && !bytes.ends_with(b"\n") => break,
                _ if self.holds == Holds::Episodes => return Err(at(Error::new("this line is not an episode"))),
                _ => return Err(at(Error::new("this line was not written by `turnsmith run`"))),
            }
            length += bytes.len() as u64;
        }
        self.keep = Some(length);
        Ok(())
    }

    fn compare(&self, earlier: &Map<String, Json>) -> Result<()> {
        let mut names = earlier.keys().chain(self.settings.as_object().into_iter().flat_map(Map::keys));
        // The first release wrote no `pack`, since each of its ids held that digest.
        let counts = |name: &str| name != "pack" || earlier.contains_key(name);
        let differs = |name: &&String| counts(name) && earlier.get(*name) != self.settings.get(name);
        let Some(name) = names.find(differs) else { return Ok(()) };
        let [was, is] =
            [earlier.get(name), self.settings.get(name)].map(|v| v.map_or("not set".into(), Json::to_string));
        Err(Error::new(format!("the file holds a run with other settings: `{name}` was {was}, and is now {is}")))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `Some(true)` where an earlier run got a reply, and `Some(false)` where its requests failed.
    pub fn earlier(&self, slot: &Slot) -> Option<bool> {
        self.earlier.get(slot).copied()
    }

    pub fn earlier_ids(&self) -> impl Iterator<Item = &str> {
        self.earlier.keys().map(|(id, ..)| id.as_str())
    }

    /// For a file that has an id which no dialogue has.
    pub fn of_another_dataset(&self, id: &str) -> Error {
        let lines = if self.holds == Holds::Replies { "replies to" } else { "episodes of" };
        let error = Error::new(format!("the file holds {lines} another dataset or split: no dialogue is `{id}`"));
        error.cure(AFRESH).at(Place::file(&self.path))
    }

    pub(super) fn finished(&self) -> Error {
        let all = if self.holds == Holds::Replies { "a reply for every turn" } else { "every episode" };
        Error::new(format!("the file already holds {all}"))
            .cure("score it with `turnsmith check`, or pass `--force` to ask the model again")
            .at(Place::file(&self.path))
    }

    pub fn append(&mut self, slot: &Slot, mut line: Json) -> Result<()> {
        self.has_retried |= self.earlier.contains_key(slot);
        if self.settings.as_object().is_some_and(|settings| !settings.is_empty()) {
            line["run"] = self.settings.clone();
        }
        self.start_writing().and_then(|()| self.file.write_all(format!("{line}\n").as_bytes())).in_file(&self.path)
    }

    fn start_writing(&mut self) -> std::io::Result<()> {
        let Some(length) = self.keep.take() else { return Ok(()) };
        self.file.set_len(length)?;
        self.file.seek(SeekFrom::Start(length.saturating_sub(1)))?;
        let mut last = Vec::new();
        std::io::Read::read_to_end(&mut self.file, &mut last)?;
        if last.iter().any(|byte| *byte != b'\n') { self.file.write_all(b"\n") } else { Ok(()) }
    }

    /// Leaves one line per slot, and no empty file.
    pub(super) fn close(mut self) -> Result<()> {
        if self.file.metadata().in_file(&self.path)?.len() == 0 {
            return std::fs::remove_file(&self.path).in_file(&self.path);
        }
        if !self.has_retried {
            return Ok(());
        }
        let mut last: FxHashMap<Slot, usize> = FxHashMap::default();
        self.each_line(|number, line, _| {
            last.insert(line.slot(), number);
            Ok(())
        })?;
        let outputs = Outputs::new(Vec::new(), true);
        // A model's replies cannot be derived again.
        let mut draft = outputs.create(&self.path)?.unmarked();
        self.each_line(|number, line, bytes| match line.error.is_none() || last[&line.slot()] == number {
            true => draft.write_all(bytes).and_then(|()| draft.write_all(b"\n")),
            false => Ok(()),
        })?;
        draft.finish()?;
        outputs.commit()
    }

    fn each_line(&mut self, mut take: impl FnMut(usize, Line, &[u8]) -> std::io::Result<()>) -> Result<()> {
        self.file.rewind().in_file(&self.path)?;
        for (number, bytes) in BufReader::new(&self.file).split(b'\n').enumerate() {
            let bytes = bytes.in_file(&self.path)?;
            Line::parse(&bytes).map_or(Ok(()), |line| take(number, line, &bytes)).in_file(&self.path)?;
        }
        Ok(())
    }
}
