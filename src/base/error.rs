//! The one error type: what went wrong, where, and how to mend it.

use std::fmt;
use std::path::Path;

use crate::base::text::printable;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad usage or input. Its text names the place and, where there is one, the cure.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    message: String,
    place: Option<Place>,
    cure: Option<String>,
    closed_pipe: bool,
}

/// How much a finding of `domain check` or `review` matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    /// It works, but perhaps not as its author thinks.
    Warning,
}

/// A file, and a line or cell in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: String,
    pub within: Within,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Within {
    File,
    Line(usize),
    /// A cell, a JSON path or the like, in words.
    Part(String),
}

impl Place {
    pub fn file(file: impl AsRef<Path>) -> Self {
        Self { file: file.as_ref().display().to_string(), within: Within::File }
    }

    /// `line` counts from 1.
    pub fn line(file: impl AsRef<Path>, line: usize) -> Self {
        Self { within: Within::Line(line), ..Self::file(file) }
    }

    pub fn part(file: impl AsRef<Path>, part: impl Into<String>) -> Self {
        Self { within: Within::Part(part.into()), ..Self::file(file) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.within {
            Within::File => write!(f, "{}", self.file),
            Within::Line(line) => write!(f, "{}:{line}", self.file),
            Within::Part(part) => write!(f, "{}, {part}", self.file),
        }
    }
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), place: None, cure: None, closed_pipe: false }))
    }

    /// Sets the place, unless a nearer caller already has.
    pub(crate) fn at(mut self, place: Place) -> Self {
        self.0.place.get_or_insert(place);
        self
    }

    pub(crate) fn cure(mut self, cure: impl Into<String>) -> Self {
        self.0.cure = Some(cure.into());
        self
    }

    /// Says, before the message, which of several like things it is about.
    pub(crate) fn about(mut self, what: &str) -> Self {
        self.0.message = format!("{what}: {}", self.0.message);
        self
    }

    /// A name that is not among `known`, with the nearest one as the cure.
    pub(crate) fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
        let error = Self::new(format!("there is no {what} named `{name}`"));
        match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(nearest) if likeness(nearest) > 0.85 => error.cure(format!("did you mean `{nearest}`?")),
            Some(_) if known.len() <= 24 => error.cure(format!("use one of: {}", known.join(", "))),
            _ => error,
        }
    }

    /// What went wrong, without the place and the cure.
    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    pub(crate) fn is_closed_pipe(&self) -> bool {
        self.0.closed_pipe
    }
}

/// An error may quote any file, so its text is made printable.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.0.place {
            write!(f, "{}: ", printable(&place.to_string()))?;
        }
        f.write_str(&printable(&self.0.message))?;
        self.0.cure.as_ref().map_or(Ok(()), |cure| write!(f, "\n  help: {}", printable(cure)))
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        if let Some(ours) = error.get_ref().and_then(|inner| inner.downcast_ref::<Self>()) {
            return ours.clone();
        }
        let mut new = Self::new(error.to_string());
        new.0.closed_pipe = error.kind() == std::io::ErrorKind::BrokenPipe;
        new
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() { std::io::Error::from(error).into() } else { Self::new(error.to_string()) }
    }
}

/// Names the file that an operation failed on.
pub(crate) trait InFile<T> {
    fn in_file(self, file: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, file: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| error.into().at(Place::file(file)))
    }
}
