//! Text files as people save them: with or without a byte order mark, in UTF-8 or UTF-16.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::base::error::{Error, InFile, Place, Result};

/// Turns bytes into UTF-8, going by the byte order mark.
pub fn decode<R: Read>(bytes: R) -> impl BufRead {
    BufReader::with_capacity(1 << 16, decoder(bytes))
}

fn decoder(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes)
}

/// A line without the byte order marks that it starts with. Files that were joined with `cat` keep theirs.
pub fn without_mark(mut line: &[u8]) -> &[u8] {
    while let Some(rest) = line.strip_prefix("\u{feff}".as_bytes()) {
        line = rest;
    }
    line
}

/// Text from a file, without the characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// A text in NFC. Some systems write Hangul and accents decomposed, which looks the same and compares otherwise.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { Cow::Borrowed(text) } else { Cow::Owned(text.nfc().collect()) }
}

/// Opens a text file for streaming.
pub fn open(path: &Path) -> Result<impl BufRead + Send + use<>> {
    Ok(decode(File::open(path).in_file(path)?))
}

/// Refuses a file larger than `limit` bytes, before anything reads it.
pub fn check_size(path: &Path, limit: u64) -> Result<()> {
    if std::fs::metadata(path).in_file(path)?.len() > limit {
        return Err(Error::new(format!("the file is over the limit of {} MB", limit >> 20)).at(Place::file(path)));
    }
    Ok(())
}

/// Parses JSON that a model had a hand in. Python writes half of a surrogate pair where a tokeniser cut an emoji in
/// two, and that is read as U+FFFD.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\\u(?i:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|(\\u(?i:d[89a-f][0-9a-f]{2}))|\\.";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mend = |found: &Captures| if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&ESCAPE.replace_all(json, mend)))
}

/// A whole text file, which errors can point into.
#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path, limit: u64) -> Result<Self> {
        check_size(path, limit)?;
        Self::decode(path.display().to_string(), File::open(path).in_file(path)?)
    }

    pub fn decode(name: String, bytes: impl Read) -> Result<Self> {
        let mut text = String::new();
        match decoder(bytes).read_to_string(&mut text) {
            Ok(_) => Ok(Self { name, text }),
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                Err(Error::new("the file is not UTF-8 text").cure("save it as UTF-8").at(Place::file(name)))
            }
            Err(error) => Err(error).in_file(name),
        }
    }

    /// The line on which a span of bytes starts.
    pub fn place(&self, span: Range<usize>) -> Place {
        let before = &self.text.as_bytes()[..span.start.min(self.text.len())];
        Place::line(&self.name, memchr::memchr_iter(b'\n', before).count() + 1)
    }

    /// The line of the TOML entry that a path of keys and array indices leads to, or of as much of it as exists.
    pub fn locate(&self, path: &[&str]) -> Place {
        let Ok(root) = toml::de::DeTable::parse(&self.text) else { return Place::file(&self.name) };
        let root = toml::de::DeValue::Table(root.into_inner());
        let (mut value, mut span) = (&root, None);
        for step in path {
            let inner = value.get(*step).or_else(|| value.get(step.parse::<usize>().ok()?));
            let Some(inner) = inner else { break };
            (value, span) = (inner.get_ref(), Some(inner.span()));
        }
        span.map_or_else(|| Place::file(&self.name), |span| self.place(span))
    }

    pub fn toml<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let place = error.span().map_or_else(|| Place::file(&self.name), |span| self.place(span));
            Error::new(error.message().trim_end()).at(place)
        })
    }
}

/// Where a word first stands whole. Only Latin letters and digits join it, since a Korean particle follows with no space.
pub fn find_word(text: &str, word: &str) -> Option<usize> {
    let joins = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let is_whole = |at: &usize| {
        !(word.starts_with(joins) && text[..*at].ends_with(joins)
            || word.ends_with(joins) && text[at + word.len()..].starts_with(joins))
    };
    text.match_indices(word).map(|(at, _)| at).find(is_whole).filter(|_| !word.is_empty())
}
