//! A workbook's own words, from `grammars/<locale>/workbook.toml`. Those of every language are understood.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::grid::Grid;
use super::problems::Problem;
use super::table::{Column, Sheet};
use crate::base::embedded::{self, Grammars};
use crate::interop::authoring::{Documents, LOCALES};

#[derive(Deserialize)]
pub struct Words {
    pub names: Names,
    /// The opening of the guide, as pairs of a heading and its text.
    steps: Vec<(String, String)>,
    pub headers: BTreeMap<Column, String>,
    pub sheets: BTreeMap<Sheet, SheetWords>,
    pub terms: BTreeMap<Term, String>,
    /// By wire name, as are the two below.
    pub speakers: IndexMap<String, String>,
    pub roles: IndexMap<String, String>,
    pub types: IndexMap<String, String>,
    pub problems: BTreeMap<Problem, String>,
    pub example: Documents,
}

#[derive(Deserialize)]
pub struct Names {
    pub guide: String,
    pub example: String,
    pub findings: String,
    pub shared: String,
}

#[derive(Deserialize)]
pub struct SheetWords {
    pub name: String,
    purpose: String,
    pub help: BTreeMap<Column, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Term {
    Yes,
    No,
    AnyText,
    MayOmit,
    Continued,
    AcceptedHelp,
    OtherHelp,
}

/// Equal but for case, spacing, punctuation and the way that Hangul is composed.
pub fn same_word(a: &str, b: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

impl Words {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        LOCALES.into_iter().map(Self::of)
    }

    pub fn of(locale: &str) -> &'static Self {
        static WORDS: LazyLock<[Words; 2]> = LazyLock::new(|| {
            LOCALES.map(|locale| {
                let source = embedded::source::<Grammars>(&format!("{locale}/workbook.toml"));
                source.and_then(|source| source.toml()).expect("a built-in file")
            })
        });
        &WORDS[LOCALES.iter().position(|known| *known == locale).unwrap_or(0)]
    }

    pub fn is(term: Term, text: &str) -> bool {
        Self::all().any(|words| same_word(&words.terms[&term], text))
    }

    pub fn is_findings(header: &str) -> bool {
        Self::all().any(|words| same_word(&words.names.findings, header))
    }

    pub fn truth(text: &str) -> Option<bool> {
        let means = |term, others: [&str; 5]| Self::is(term, text) || others.iter().any(|other| same_word(other, text));
        let (yes, no) =
            (means(Term::Yes, ["true", "y", "o", "네", "1"]), means(Term::No, ["false", "n", "x", "아니오", "0"]));
        (yes || no).then_some(yes)
    }

    /// The wire name of a word from a drop-down list. The wire name itself is understood too.
    pub fn wire_name(list: fn(&Self) -> &IndexMap<String, String>, text: &str) -> Option<&'static str> {
        let mut entries = Self::all().flat_map(list);
        entries.find(|(name, word)| same_word(word, text) || same_word(name, text)).map(|(name, _)| name.as_str())
    }

    pub fn help(&self, sheet: Sheet, column: Column) -> &str {
        match column {
            Column::Accepted => &self.terms[&Term::AcceptedHelp],
            Column::Other => &self.terms[&Term::OtherHelp],
            _ => &self.sheets[&sheet].help[&column],
        }
    }

    pub fn guide(&self) -> Grid {
        let mut grid = Grid::new(&self.names.guide);
        self.steps.iter().for_each(|(heading, text)| grid.push([heading.clone(), text.clone()]));
        for sheet in Sheet::ALL {
            grid.push([]);
            grid.push([self.sheets[&sheet].name.clone(), self.sheets[&sheet].purpose.clone()]);
            let own = sheet.columns().filter(|column| self.sheets[&sheet].help.contains_key(column));
            own.for_each(|column| grid.push([self.headers[&column].clone(), self.help(sheet, column).to_owned()]));
        }
        grid
    }
}
