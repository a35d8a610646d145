//! `grammars/<locale>/columns.toml`: the words that teams use in their own sheets. Those of every language are understood.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;

use super::mapping::{Field, Speaker};
use crate::base::embedded::{self, Grammars};
use crate::base::text::composed;
use crate::interop::authoring::LOCALES;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Aside,
    Nothing,
    Required,
    Optional,
    Today,
    Verdict,
    Request,
    Reply,
}

#[derive(Deserialize)]
pub struct Comments {
    pub opening: String,
    pub unread: String,
    pub no_user: String,
    pub no_date: String,
    pub unknown_speakers: String,
}

#[derive(Deserialize)]
struct File {
    comments: Comments,
    marks: IndexMap<Mark, String>,
    headers: IndexMap<Field, String>,
    tool_headers: IndexMap<Field, String>,
    speakers: IndexMap<Speaker, String>,
}

static FILES: LazyLock<[File; 2]> = LazyLock::new(|| {
    LOCALES.map(|locale| {
        let source = embedded::source::<Grammars>(&format!("{locale}/columns.toml"));
        source.and_then(|source| source.toml()).expect("a built-in file")
    })
});

/// The patterns of both languages, in the order of the English file.
fn patterns<K: Copy + Eq + std::hash::Hash>(table: fn(&File) -> &IndexMap<K, String>) -> Vec<(K, Regex)> {
    let either = |key: &K| FILES.each_ref().map(|file| format!("(?:{})", table(file)[key])).join("|");
    table(&FILES[0]).keys().map(|key| (*key, Regex::new(&either(key)).expect("a built-in pattern"))).collect()
}

pub fn letters(text: &str) -> String {
    composed(text).chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

/// Longer text is no header or label.
fn first_match<K: Copy>(patterns: &[(K, Regex)], text: &str) -> Option<K> {
    let unglossed = text.split(['(', '[']).find(|part| part.contains(char::is_alphabetic)).unwrap_or_default();
    let find = |text: &str| {
        let letters = Some(letters(text)).filter(|letters| letters.chars().count() <= 30)?;
        patterns.iter().find(|(_, pattern)| pattern.is_match(&letters)).map(|(key, _)| *key)
    };
    find(unglossed).or_else(|| find(text))
}

/// What a header most likely stands for, on a sheet of scenarios or on one of tools.
pub fn field(header: &str, of_tools: bool) -> Option<Field> {
    static TABLES: LazyLock<[Vec<(Field, Regex)>; 2]> =
        LazyLock::new(|| [patterns(|file| &file.headers), patterns(|file| &file.tool_headers)]);
    match header.trim() {
        "#" if !of_tools => Some(Field::Id),
        _ => first_match(&TABLES[usize::from(of_tools)], header).filter(|_| !Mark::Aside.is_in(header)),
    }
}

pub fn speaker(label: &str) -> Option<Speaker> {
    static SPEAKERS: LazyLock<Vec<(Speaker, Regex)>> = LazyLock::new(|| patterns(|file| &file.speakers));
    first_match(&SPEAKERS, label)
}

impl Mark {
    pub fn is_in(self, text: &str) -> bool {
        static MARKS: LazyLock<Vec<(Mark, Regex)>> = LazyLock::new(|| patterns(|file| &file.marks));
        MARKS.iter().any(|(mark, pattern)| *mark == self && pattern.is_match(&composed(text).trim().to_lowercase()))
    }
}

pub fn comments(locale: &str) -> &'static Comments {
    &FILES[LOCALES.iter().position(|known| *known == locale).unwrap_or(0)].comments
}
