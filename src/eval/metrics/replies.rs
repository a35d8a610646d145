//! The replies file. Only an index is held, since a million long replies would not fit in memory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use indexmap::IndexSet;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::base::error::{Error, InFile, Place, Result};
use crate::base::fault::{Fault, Reason};
use crate::base::text;
use crate::base::value::Value;
use crate::engine::generate::id;
use crate::eval::chat::{Dialect, Reply, too_long};

/// The longest line that is read at all.
pub const LINE_LIMIT: u64 = 256 << 20;
/// JSON longer than this cannot be a reply within the limit, even with escapes and tool messages.
const JSON_LIMIT: usize = 16 << 20;
pub const TRIAL_LIMIT: usize = 1_000;
const EXAMPLE: &str = r#"write one object a line, such as {"id": "…", "turn": 1, "reply": "…"}"#;

/// One run of a model over a benchmark.
#[derive(Default)]
pub struct Replies {
    name: String,
    file: Option<Mutex<File>>,
    ids: IndexSet<Box<str>, rustc_hash::FxBuildHasher>,
    /// Sorted by dialogue, turn and trial.
    entries: Vec<Entry>,
    /// For each id, whether a dialogue has asked for it.
    claimed: Vec<AtomicBool>,
    trials: Vec<u32>,
    /// How many more replies are chat messages than are texts.
    lead_of_messages: i64,
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    dialogue: u32,
    pub turn: u32,
    pub trial: u32,
    line: usize,
    kind: Kind,
    /// Where the JSON of the reply or the error lies in the file.
    span: Range<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Whole,
    Truncated,
    Malformed,
    FailedRequest,
}

/// What the file holds for one turn and trial. A reply that is absent or cannot be read stands as an empty one.
pub(super) struct Found {
    pub reply: Reply,
    /// The fault that it has whatever a judge says.
    pub fault: Option<Fault>,
}

impl Found {
    pub fn nothing() -> Self {
        Self::unread(Fault::new(Reason::Missing, "the file has no reply for this turn"))
    }

    pub fn text(text: String) -> Self {
        Reply::Text(text).within_limit().map_or_else(Self::unread, |reply| Self { reply, fault: None })
    }

    fn unread(fault: Fault) -> Self {
        Self { reply: Reply::Text(String::new()), fault: Some(fault) }
    }
}

/// The stretch of the file that a thread read last. A dialogue's lines are mostly neighbours.
#[derive(Default)]
pub(super) struct Window {
    start: u64,
    bytes: Vec<u8>,
}

/// Data frames write an absent field as `null` and a count as `1.0`, so fields are read loosely and then checked.
#[derive(Deserialize)]
struct Line<'a> {
    id: Option<Value>,
    turn: Option<Value>,
    trial: Option<Value>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    reply: Option<&'a RawValue>,
    /// BFCL's name for the reply to its one turn.
    #[serde(borrow, default, deserialize_with = "even_null")]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    truncated: Option<Value>,
    malformed: Option<Value>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

impl Replies {
    /// Indexes a file, or standard input where the path is `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let (name, file) = seekable(path)?;
        Self::index(name, file)
    }

    #[cfg(test)]
    pub(super) fn from_stream(name: &str, bytes: impl Read) -> Result<Self> {
        Self::index(name.to_owned(), decoded(name, bytes)?)
    }

    /// Stands for the replies that come with a benchmark's dialogues: one trial, in the code dialect.
    pub fn own(name: &str) -> Self {
        Self { name: name.to_owned(), trials: vec![1], ..Self::default() }
    }

    pub(super) fn is_own(&self) -> bool {
        self.file.is_none()
    }

    fn index(name: String, mut file: File) -> Result<Self> {
        file.rewind().in_file(&name)?;
        let mut reader = BufReader::with_capacity(1 << 16, file.try_clone().in_file(&name)?);
        let mut replies = Self { name, file: Some(Mutex::new(file)), ..Self::default() };
        let (mut bytes, mut offset) = (Vec::new(), 0);
        for line in 1.. {
            bytes.clear();
            match reader.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut bytes).in_file(&replies.name)? {
                0 => break,
                _ => replies.add(&bytes, line, offset).map_err(|error| error.at(Place::line(&replies.name, line)))?,
            }
            offset += bytes.len() as u64;
        }
        replies.sort()?;
        replies.claimed.resize_with(replies.ids.len(), AtomicBool::default);
        if replies.trials.is_empty() {
            replies.trials.push(1);
        }
        Ok(replies)
    }

    fn add(&mut self, bytes: &[u8], number: usize, offset: u64) -> Result<()> {
        let Some(line) = parse_line(bytes)? else { return Ok(()) };
        let error = line.error.filter(|error| !matches!(error.get(), "false" | "\"\""));
        let (json, kind) = match (error, line.reply.or(line.result)) {
            (Some(error), _) => (error, Kind::FailedRequest),
            (None, Some(reply)) if line.malformed.as_ref().is_some_and(Value::is_true) => (reply, Kind::Malformed),
            (None, Some(reply)) if line.truncated.as_ref().is_some_and(Value::is_true) => (reply, Kind::Truncated),
            (None, Some(reply)) => (reply, Kind::Whole),
            (None, None) => return Err(Error::new("the line has neither `reply` nor `error`").cure(EXAMPLE)),
        };
        if kind != Kind::FailedRequest {
            let json = json.get();
            self.lead_of_messages += i64::from(json.starts_with(['[', '{'])) - i64::from(json.starts_with('"'));
        }
        let id = match &line.id {
            Some(Value::Text(id)) => Cow::Borrowed(id.as_str()),
            Some(Value::Int(id)) => Cow::Owned(id.to_string()),
            _ => return Err(Error::new("the line has no `id`").cure(EXAMPLE)),
        };
        let turn = match &line.turn {
            None if line.result.is_some() => 1,
            None => return Err(Error::new("the line has no `turn`").cure(EXAMPLE)),
            Some(turn) => ordinal("turn", turn)?,
        };
        let trial = line.trial.as_ref().map_or(Ok(1), |trial| ordinal("trial", trial))?;
        if let Err(at) = self.trials.binary_search(&trial) {
            self.trials.insert(at, trial);
            if self.trials.len() > TRIAL_LIMIT {
                return Err(Error::new(format!("the file is over the limit of {TRIAL_LIMIT} trials"))
                    .cure("number each turn's trials from 1"));
            }
        }
        let dialogue = self.ids.get_index_of(&*id).unwrap_or_else(|| self.ids.insert_full(id.into()).0) as u32;
        let start = offset + (json.get().as_ptr().addr() - bytes.as_ptr().addr()) as u64;
        self.entries.push(Entry {
            dialogue,
            turn,
            trial,
            line: number,
            kind,
            span: start..start + json.get().len() as u64,
        });
        Ok(())
    }

    /// A failed request is not a reply, so a line that retries it takes its place.
    fn sort(&mut self) -> Result<()> {
        let slot = |entry: &Entry| (entry.dialogue, entry.turn, entry.trial);
        self.entries.sort_unstable_by_key(|entry| (slot(entry), entry.kind == Kind::FailedRequest, entry.line));
        let clashes = self.entries.array_windows().filter(|[a, b]| slot(a) == slot(b) && b.kind != Kind::FailedRequest);
        if let Some([first, second]) = clashes.min_by_key(|[_, second]| second.line) {
            let Entry { turn, trial, line, .. } = first;
            let id = &self.ids[first.dialogue as usize];
            return Err(Error::new(format!("line {line} already has a reply for `{id}`, turn {turn}, trial {trial}"))
                .cure("remove one of them, or give each its own `trial`")
                .at(self.place(second)));
        }
        self.entries.dedup_by_key(|entry| slot(entry));
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The trial numbers that occur anywhere in the file. Every turn is due in each of them.
    pub fn trials(&self) -> &[u32] {
        &self.trials
    }

    /// The dialect of most of its replies.
    pub(super) fn dialect(&self) -> Dialect {
        if self.lead_of_messages > 0 { Dialect::Calls } else { Dialect::Code }
    }

    fn place(&self, entry: &Entry) -> Place {
        Place::line(&self.name, entry.line)
    }

    /// A dialogue's entries, by turn and trial.
    pub(super) fn claim(&self, id: &str, turns: usize) -> Result<&[Entry]> {
        let Some(dialogue) = self.ids.get_index_of(id) else { return Ok(&[]) };
        if self.claimed[dialogue].swap(true, Relaxed) {
            return Err(Error::new(format!("two dialogues have the id `{id}`")).cure("give each its own id"));
        }
        let from = &self.entries[self.entries.partition_point(|entry| (entry.dialogue as usize) < dialogue)..];
        let entries = &from[..from.iter().take_while(|entry| entry.dialogue as usize == dialogue).count()];
        match entries.iter().find(|entry| entry.turn as usize > turns) {
            Some(entry) => Err(Error::new(format!("`{id}` has no turn {}: its last is turn {turns}", entry.turn))
                .cure("count the user's turns only, from 1")
                .at(self.place(entry))),
            None => Ok(entries),
        }
    }

    /// A dialogue's replies, each with its turn and trial. One that is cut off or unreadable is `None`.
    pub fn of_dialogue(&self, id: &str, turns: usize) -> Result<Vec<(usize, u32, Option<Reply>)>> {
        let (mut window, mut replies) = (Window::default(), Vec::new());
        for entry in self.claim(id, turns)?.iter().filter(|entry| entry.kind != Kind::FailedRequest) {
            let Found { reply, fault } = self.read(entry, &mut window)?;
            replies.push((entry.turn as usize, entry.trial, fault.is_none().then_some(reply)));
        }
        Ok(replies)
    }

    /// Tells whether the run answered another edition of a dialogue, from before or after a change to its pack.
    pub(super) fn has_other_edition(&self) -> impl Fn(&str) -> bool {
        let places: rustc_hash::FxHashSet<_> = self.ids.iter().filter_map(|own| id::place(own)).collect();
        move |id| !self.ids.contains(id) && id::place(id).is_some_and(|place| places.contains(&place))
    }

    /// Whether some dialogue has had the id of some line.
    pub fn is_claimed(&self) -> bool {
        self.claimed.iter().any(|claimed| claimed.load(Relaxed))
    }

    /// Fails on the first line whose id no dialogue had.
    pub fn refuse_unclaimed(&self, example: Option<&str>) -> Result<()> {
        let unclaimed = self.entries.iter().filter(|entry| !self.claimed[entry.dialogue as usize].load(Relaxed));
        let Some(first) = unclaimed.clone().min_by_key(|entry| entry.line) else { return Ok(()) };
        let id: String = self.ids[first.dialogue as usize].chars().take(200).collect();
        let others = match unclaimed.count() {
            1 => String::new(),
            count => format!(" ({count} of {} lines have an unknown id)", self.entries.len()),
        };
        let example = example.map(|id| format!(", whose ids look like `{id}`")).unwrap_or_default();
        Err(Error::new(format!("no dialogue has the id `{id}`{others}"))
            .cure(format!("check that the replies were made for this dataset, `--split` and `--limit`{example}"))
            .at(self.place(first)))
    }

    pub(super) fn read(&self, entry: &Entry, window: &mut Window) -> Result<Found> {
        if entry.span.end - entry.span.start > JSON_LIMIT as u64 && entry.kind != Kind::FailedRequest {
            return Ok(Found::unread(too_long()));
        }
        let json = self.json(&entry.span, window).map_err(|error| error.at(self.place(entry)))?;
        let fault = match entry.kind {
            Kind::Whole => None,
            Kind::Truncated => Some(Fault::new(Reason::Truncated, "a limit or a content filter cut the reply off")),
            Kind::Malformed => Some(Fault::new(Reason::Syntax, "the server could not read the model's call")),
            Kind::FailedRequest => {
                let why = text::parse_json(json).unwrap_or_else(|_| json.to_owned());
                return Ok(Found::unread(Fault::new(Reason::Unanswered, why)));
            }
        };
        Ok(match Reply::parse(json).map_err(|error| error.at(self.place(entry)))? {
            Ok(reply) => Found { reply, fault },
            Err(fault) => Found::unread(fault),
        })
    }

    fn json<'w>(&self, span: &Range<u64>, window: &'w mut Window) -> Result<&'w str> {
        if let Some(file) = &self.file
            && (span.start < window.start || span.end > window.start + window.bytes.len() as u64)
        {
            let wanted = (span.end - span.start).max(16 << 10);
            window.start = span.start;
            window.bytes.clear();
            window.bytes.reserve(wanted as usize);
            let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(span.start))?;
            (&*file).take(wanted).read_to_end(&mut window.bytes)?;
        }
        let bytes = window.bytes.get((span.start - window.start) as usize..(span.end - window.start) as usize);
        let json = bytes.and_then(|bytes| str::from_utf8(bytes).ok());
        json.ok_or_else(|| Error::new("the file changed while it was being read"))
    }
}

/// A file of JSON lines as UTF-8 that can be read in any order, with its name. `-` is standard input.
pub fn seekable(path: &Path) -> Result<(String, File)> {
    if path == Path::new("-") {
        return Ok(("standard input".into(), decoded("standard input", std::io::stdin())?));
    }
    let name = path.display().to_string();
    let mut file = File::open(path).in_file(path)?;
    // Without a byte order mark the text is the bytes, and can be read where it lies.
    if file.metadata().in_file(path)?.is_file() && first_byte(&mut file).in_file(path)? == b'{' {
        return Ok((name, file));
    }
    decoded(&name, file).map(|copy| (name, copy))
}

fn decoded(name: &str, bytes: impl Read) -> Result<File> {
    let mut copy = tempfile::tempfile().in_file(std::env::temp_dir())?;
    std::io::copy(&mut text::decode(bytes), &mut copy).in_file(name)?;
    Ok(copy)
}

fn first_byte(file: &mut File) -> std::io::Result<u8> {
    let mut byte = [0];
    let read = file.read(&mut byte)?;
    file.rewind()?;
    Ok(if read == 0 { b'{' } else { byte[0] })
}

fn parse_line(bytes: &[u8]) -> Result<Option<Line<'_>>> {
    if bytes.len() as u64 == LINE_LIMIT {
        return Err(Error::new(format!("the line is over the limit of {} MB", LINE_LIMIT >> 20)).cure(EXAMPLE));
    }
    let cut_off = || Error::new("the line is cut off").cure("remove it, or let the run that wrote it finish");
    let text = str::from_utf8(text::without_mark(bytes)).map_err(|error| match error.error_len() {
        None => cut_off(),
        Some(_) => Error::new("the line is not UTF-8 text").cure("save the file as UTF-8"),
    })?;
    let text = text.trim();
    match text {
        "" => return Ok(None),
        "{" => return Err(Error::new("the object does not end on its line").cure(EXAMPLE)),
        _ if text.starts_with('[') => return Err(Error::new("the line starts a JSON array").cure(EXAMPLE)),
        _ if !text.starts_with('{') => return Err(Error::new("the line is not a JSON object").cure(EXAMPLE)),
        _ => {}
    }
    serde_json::from_str(text).map(Some).map_err(|error| {
        if error.is_eof() {
            return cut_off();
        }
        let message = error.to_string().replace(" at line 1 column ", " at column ");
        Error::new(format!("the line is not valid JSON: {message}")).cure(EXAMPLE)
    })
}

/// Reads a field that counts from 1.
pub fn ordinal(field: &str, value: &Value) -> Result<u32> {
    let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
    number.and_then(|number| u32::try_from(number).ok()).filter(|number| *number > 0).ok_or_else(|| {
        let shown: String = value.to_string().chars().take(40).collect();
        Error::new(format!("`{field}` is {shown}")).cure(format!("`{field}` is a whole number, and counts from 1"))
    })
}
