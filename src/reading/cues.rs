//! `grammars/<locale>/reading.toml`: the words by which a reply is read. A reply may be in either language, or in both,
//! so the words of both are looked for. Each pattern is compiled once, when a text in its script first needs it.

use std::collections::BTreeMap;
use std::ops::{BitOr, Range};
use std::sync::{LazyLock, OnceLock};

use regex::{Regex, RegexSet};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use strum::EnumCount;

use crate::base::embedded::{self, Grammars};

/// A pattern over text in lower case. The English file explains each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, EnumCount)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    Abbreviation,
    ClauseBreak,
    Idioms,
    Requests,
    Offers,
    GoAhead,
    Refers,
    Open,
    Chooses,
    Bare,
    Declines,
    Warns,
    Obstacle,
    Instead,
    DeclinesAll,
    Conditions,
    Negates,
    Fails,
    Unless,
    Yes,
    No,
    Nothing,
    Single,
    Holds,
    Either,
    Focus,
    Joins,
    Separator,
    PointsBack,
    Presumes,
    Stranded,
    Vague,
    Identifies,
    Optional,
    Ending,
    Done,
    Unreal,
    Tally,
    Active,
    Past,
    Perfect,
    Present,
    Terse,
    Earlier,
    Besides,
    Already,
    Theirs,
    Others,
    Figurative,
    Source,
    Target,
    Without,
    Dictates,
    Money,
    Counted,
    Measured,
    Mean,
    Gap,
    Rough,
    Numbered,
    Example,
    Bound,
    Standard,
    Reads,
}

/// Some of the groups of one table: topics, or verbs. A group has one name in both languages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Groups(u128);

impl Groups {
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl BitOr for Groups {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<Groups> for Groups {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        all.into_iter().fold(Self::default(), Self::bitor)
    }
}

/// Each group has two patterns: a topic's names and the ways to ask for it, or a verb's stems and its completed forms.
#[derive(Debug, Clone, Copy)]
pub enum Table {
    Topics,
    Verbs,
}

#[derive(Deserialize)]
struct File {
    /// A space in a pattern may be left out in the text.
    loose_spaces: bool,
    fillers: String,
    cues: BTreeMap<Cue, Vec<String>>,
    topics: BTreeMap<String, [String; 2]>,
    verbs: BTreeMap<String, [String; 2]>,
}

struct Language {
    file: File,
    writes: Script,
    cues: [OnceLock<Option<Regex>>; Cue::COUNT],
    /// For each table, its first patterns alone and then both.
    sets: [[OnceLock<Patterns>; 2]; 2],
    completed: OnceLock<Regex>,
}

/// Whether a text has a language's letters.
type Script = fn(&str) -> bool;
type Patterns = (RegexSet, Vec<Groups>);

static LANGUAGES: LazyLock<[Language; 2]> = LazyLock::new(|| {
    let scripts: [(&str, Script); 2] = [("en", |_| true), ("ko", has_hangul)];
    scripts.map(|(locale, writes)| {
        let source = embedded::source::<Grammars>(&format!("{locale}/reading.toml"));
        let file = source.and_then(|source| source.toml()).expect("a built-in file");
        let cues = std::array::from_fn(|_| OnceLock::new());
        Language { file, writes, cues, sets: Default::default(), completed: OnceLock::new() }
    })
});

fn languages(text: &str) -> impl Iterator<Item = &'static Language> {
    LANGUAGES.iter().filter(move |language| (language.writes)(text))
}

/// It runs before every search, so it looks only for the first byte of a syllable.
fn has_hangul(text: &str) -> bool {
    let bytes = text.as_bytes();
    !text.is_ascii() && [0xec, 0xeb, 0xea, 0xed].iter().any(|first| bytes.contains(first))
}

impl Language {
    /// Classes and boundaries are ASCII's, which keeps a pattern small and its search on the fast path.
    fn pattern(&self, written: &str) -> String {
        let pattern = written.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]").replace(r"\w", "[a-z0-9'-]");
        if self.file.loose_spaces { pattern.replace(' ', " ?") } else { pattern }
    }

    fn regex(&self, written: &str) -> Regex {
        Regex::new(&self.pattern(written)).expect("a built-in pattern")
    }

    fn cue(&self, cue: Cue) -> Option<&Regex> {
        self.cues[cue as usize].get_or_init(|| Some(self.regex(&self.file.cues.get(&cue)?.join("|")))).as_ref()
    }

    fn table(&self, table: Table) -> &BTreeMap<String, [String; 2]> {
        match table {
            Table::Topics => &self.file.topics,
            Table::Verbs => &self.file.verbs,
        }
    }

    /// A group's words start a word, where the language parts its words reliably.
    fn word_start(&self) -> &str {
        if self.file.loose_spaces { "" } else { r"\b" }
    }
}

impl Cue {
    pub fn is_in(self, text: &str) -> bool {
        languages(text).filter_map(|language| language.cue(self)).any(|pattern| pattern.is_match(text))
    }

    /// Where it stands, in order.
    pub fn find(self, text: &str) -> Vec<Range<usize>> {
        let patterns = languages(text).filter_map(|language| language.cue(self));
        in_order(patterns.flat_map(|pattern| pattern.find_iter(text)))
    }

    /// Whether it is found with `¤` in place of a span. It sees only the words nearby on the span's line.
    pub fn is_around(self, text: &str, span: &Range<usize>) -> bool {
        self.is_in(&around(text, span, "¤"))
    }

    /// The parts of a text between its places.
    pub fn split(self, text: &str) -> Vec<Range<usize>> {
        let (mut parts, mut start) = (Vec::new(), 0);
        for place in self.find(text) {
            parts.extend(Some(start..place.start).filter(|part| !part.is_empty()));
            start = place.end.max(start);
        }
        parts.extend(Some(start..text.len()).filter(|part| !part.is_empty()));
        parts
    }
}

fn in_order<'t>(found: impl Iterator<Item = regex::Match<'t>>) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = found.map(|found| found.range()).collect();
    spans.sort_by_key(|span| span.start);
    spans
}

/// The words near a span on its line, with a mark in its place.
pub(super) fn around(text: &str, span: &Range<usize>, mark: &str) -> String {
    const REACH: usize = 90;
    let before = &text[text.floor_char_boundary(span.start.saturating_sub(REACH))..span.start];
    let after = &text[span.end..text.floor_char_boundary(span.end + REACH)];
    [before.rsplit('\n').next().unwrap_or(before), mark, after.split('\n').next().unwrap_or(after)].concat()
}

impl Table {
    /// The group of a name. The English file has them all.
    pub fn group(self, name: &str) -> Groups {
        Groups(1 << LANGUAGES[0].table(self).keys().position(|known| known == name).expect("a built-in group"))
    }

    /// The groups whose first pattern a text in lower case holds.
    pub fn named_in(self, text: &str) -> Groups {
        self.search(text, 1)
    }

    /// Those of which it holds either pattern.
    pub fn found_in(self, text: &str) -> Groups {
        self.search(text, 2)
    }

    fn search(self, text: &str, patterns: usize) -> Groups {
        let found = languages(text).flat_map(|language| {
            let (set, groups) = language.sets[self as usize][patterns - 1].get_or_init(|| {
                let (table, start) = (language.table(self), language.word_start());
                let pattern = |written: &[String; 2]| {
                    let parts: Vec<&str> = written[..patterns].iter().map(String::as_str).collect();
                    language.pattern(&format!("{start}(?:{})", parts.join("|")))
                };
                let set = RegexSet::new(table.values().map(pattern)).expect("built-in patterns");
                (set, table.keys().map(|name| self.group(name)).collect())
            });
            set.matches(text).into_iter().map(|at| groups[at])
        });
        found.collect()
    }
}

/// Where a text holds a verb of change in a form that may say that it is done.
pub(super) fn completed_verbs(text: &str) -> Vec<Range<usize>> {
    let patterns = languages(text).map(|language| {
        language.completed.get_or_init(|| {
            let mut forms: Vec<&str> = language.file.verbs.values().map(|[_, completed]| completed.as_str()).collect();
            // The first that fits is taken, and "logged you out" is not "logged".
            forms.sort_by_key(|forms| forms.len());
            language.regex(&format!("{0}(?:{1}){0}", language.word_start(), forms.join("|")))
        })
    });
    in_order(patterns.flat_map(|pattern| pattern.find_iter(text)))
}

/// The words of a text in lower case that carry a subject, without their endings.
pub fn stems(text: &str) -> Vec<&str> {
    static FILLERS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| LANGUAGES.iter().flat_map(|language| language.file.fillers.split_whitespace()).collect());
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1 && !FILLERS.contains(word));
    let stems = words.map(|word| {
        // What is left must be long enough to be a word: "red" and "평가" have no ending.
        let ending =
            Cue::Ending.find(word).into_iter().find(|ending| ending.start >= if word.is_ascii() { 3 } else { 6 });
        ending.map_or(word, |ending| &word[..ending.start])
    });
    stems.filter(|stem| !FILLERS.contains(stem)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_none_is_found_in_every_text() {
        assert_eq!(LANGUAGES[0].file.cues.len(), Cue::COUNT);
        for language in &*LANGUAGES {
            for cue in language.file.cues.keys() {
                assert!(!cue.is_in("zq 쀍"), "{cue:?}");
            }
        }
        for table in [Table::Topics, Table::Verbs] {
            assert!(table.found_in("zq 쀍").is_empty() && table.named_in("zq 쀍").is_empty(), "{table:?}");
        }
        assert!(completed_verbs("zq 쀍").is_empty());
    }
}
