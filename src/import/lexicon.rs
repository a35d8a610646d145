//! What the importer knows of its languages and of common parameters, from `grammars/*/import/`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};

use crate::base::embedded::{self, Grammars};
use crate::base::error::{Error, Result};

pub static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| parse("en/import/words.toml"));
pub static VALUES: LazyLock<Values> = LazyLock::new(|| parse("en/import/values.toml"));
pub static KOREAN_WORDS: LazyLock<KoreanWords> = LazyLock::new(|| parse("ko/import/words.toml"));
pub static ENGLISH: LazyLock<Language> = LazyLock::new(|| Language {
    name: "en",
    phrases: parse("en/import/phrases.toml"),
    values: parse("en/import/stock.toml"),
});
pub static KOREAN: LazyLock<Language> = LazyLock::new(|| Language {
    name: "ko",
    phrases: parse("ko/import/phrases.toml"),
    values: parse("ko/import/stock.toml"),
});
pub static PHRASES: LazyLock<&Phrases> = LazyLock::new(|| &ENGLISH.phrases);

/// A language that a pack can be written in.
pub struct Language {
    pub name: &'static str,
    pub phrases: Phrases,
    pub values: Stocked,
}

impl Language {
    pub fn all() -> [&'static Self; 2] {
        [&ENGLISH, &KOREAN]
    }

    /// A region after the name is passed over.
    pub fn named(name: &str) -> Result<&'static Self> {
        let is_named =
            |language: &&Self| name.split(['-', '_']).next().is_some_and(|own| own.eq_ignore_ascii_case(language.name));
        Self::all()
            .into_iter()
            .find(is_named)
            .ok_or_else(|| Error::unknown("locale that `import` writes", name, Self::all().map(|known| known.name)))
    }

    pub fn is_english(&self) -> bool {
        self.name == "en"
    }

    /// The name of a pack's file of words.
    pub fn file(&self) -> String {
        format!("{}.toml", self.name)
    }

    /// Whether some words from a catalog are in this language.
    pub fn could_say(&self, texts: &[String]) -> bool {
        texts.iter().any(|text| super::korean::is_korean(text)) != self.is_english()
    }
}

fn parse<T: serde::de::DeserializeOwned>(path: &str) -> T {
    let parsed = embedded::source::<Grammars>(path).and_then(|file| file.toml());
    parsed.unwrap_or_else(|error| panic!("a built-in file of the importer is malformed: {error}"))
}

/// What a verb does to its object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    List,
    Get,
    /// It works something out, and changes nothing.
    Compute,
    Create,
    Update,
    /// It puts a record in a final state.
    Finish,
    Delete,
    Login,
    Logout,
    /// It readies other tools, as a sync does.
    Prepare,
    /// Any other change.
    Act,
}

/// A regular expression. One that is left out matches anything.
#[derive(Default)]
pub struct Pattern(Option<Regex>);

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|pattern| pattern.is_match(text))
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pattern = Regex::new(&format!("(?i){}", String::deserialize(deserializer)?));
        pattern.map(|pattern| Self(Some(pattern))).map_err(serde::de::Error::custom)
    }
}

/// Words with spaces between them.
pub struct WordSet(rustc_hash::FxHashSet<String>);

impl WordSet {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}

impl<'de> Deserialize<'de> for WordSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(String::deserialize(deserializer)?.split_whitespace().map(str::to_owned).collect()))
    }
}

fn by_verb<'de, D: Deserializer<'de>>(deserializer: D) -> Result<FxHashMap<String, Deed>, D::Error> {
    let lists = IndexMap::<Deed, WordSet>::deserialize(deserializer)?;
    Ok(lists.into_iter().flat_map(|(deed, verbs)| verbs.0.into_iter().map(move |verb| (verb, deed))).collect())
}

#[derive(Deserialize)]
pub struct Lexicon {
    #[serde(deserialize_with = "by_verb")]
    pub verbs: FxHashMap<String, Deed>,
    pub noun_like_verbs: WordSet,
    pub prepositions: WordSet,
    pub determiners: WordSet,
    pub fillers: WordSet,
    pub vague_nouns: WordSet,
    pub mass_nouns: WordSet,
    pub jargon: WordSet,
    pub format_words: WordSet,
    pub credit_verbs: WordSet,
    pub debit_verbs: WordSet,
    pub final_states: WordSet,
    pub first_states: WordSet,
    pub states: WordSet,
    pub short_words: WordSet,
    pub facet_words: WordSet,
    /// Names that an entity, or a column, cannot have in an expression.
    pub reserved: WordSet,
    pub reserved_columns: WordSet,
    /// Names that mean the same cell.
    pub same: FxHashMap<String, String>,
    pub privacy: Privacy,
    pub capitals: Vec<String>,
    pub abbreviations: FxHashMap<String, String>,
    pub compounds: FxHashMap<String, Vec<String>>,
    pub plurals: IndexMap<String, String>,
    pub participles: FxHashMap<String, String>,
    /// What people say for a label that is no noun phrase.
    pub called: FxHashMap<String, String>,
    pub labels: Labels,
}

/// By which labels recorded values are private, or are words that sort things.
#[derive(Deserialize)]
pub struct Privacy {
    pub secret: Pattern,
    pub personal: Pattern,
    pub identifying: Pattern,
    pub prose: Pattern,
    pub id: Pattern,
    pub category: Pattern,
    pub given_names: WordSet,
}

#[derive(Deserialize)]
pub struct KoreanWords {
    #[serde(deserialize_with = "by_verb")]
    pub verbs: FxHashMap<String, Deed>,
    /// By its stem, the 하다 verb that stands for a native one.
    pub native_verbs: IndexMap<String, String>,
    pub vague_nouns: WordSet,
    /// By their English.
    pub nouns: FxHashMap<String, String>,
}

/// The labels of parameters and columns that have a part to play.
#[derive(Deserialize)]
pub struct Labels {
    pub limit: Pattern,
    pub query: Pattern,
    pub start: Pattern,
    pub end: Pattern,
    pub scope: Pattern,
    pub secret: Pattern,
    pub credential: Pattern,
    pub transport: Pattern,
    /// Nouns of things that others are in.
    pub container: Pattern,
    /// Nouns of things that a change is made with.
    pub means: Pattern,
    pub plumbing: Pattern,
    pub presentation: Pattern,
    pub verdict: Pattern,
    pub payload: Pattern,
    pub wrapper: Pattern,
    pub name: Pattern,
    pub status: Pattern,
    pub acknowledgement: Pattern,
    /// Nouns of things that have a title, and not a name.
    pub written: Pattern,
    pub noise: Pattern,
    pub untold: Pattern,
    pub balance: Pattern,
    pub postposed: Pattern,
    pub generic: Pattern,
    pub grouping: Pattern,
    pub relative: Pattern,
    pub person: Pattern,
    pub remark: Pattern,
    pub placeholder: Pattern,
    pub coded: Pattern,
    pub date_bound: Pattern,
    pub ahead: Pattern,
    pub usually_true: Pattern,
    pub success: Pattern,
    pub moving: Pattern,
}

#[derive(Deserialize)]
pub struct Values {
    pub text: Vec<TextRule>,
    pub number: Vec<NumberRule>,
    /// The English pools that serve in any language.
    pub international: Vec<String>,
}

#[derive(Deserialize)]
pub struct Stocked {
    /// What an amount of money is in the local currency, for each dollar.
    pub money_scale: f64,
    pub people: Vec<String>,
    pub places: Vec<[String; 6]>,
    pub pools: IndexMap<String, Vec<String>>,
    pub terms: IndexMap<String, Vec<String>>,
}

#[derive(Deserialize)]
pub struct TextRule {
    #[serde(default)]
    pub label: Pattern,
    #[serde(default)]
    pub within: Pattern,
    #[serde(default)]
    pub about: Pattern,
    #[serde(default)]
    pub catalog: Pattern,
    pub pool: String,
    /// By the characters that a value has, the pool of its short forms.
    #[serde(default)]
    pub short: FxHashMap<String, String>,
    #[serde(default)]
    pub vague: bool,
    /// Even two examples in the catalog are better than the pool.
    #[serde(default)]
    pub choice: bool,
    #[serde(default)]
    pub free: bool,
    /// It reads well without quotation marks.
    #[serde(default)]
    pub bare: bool,
}

#[derive(Deserialize)]
pub struct NumberRule {
    #[serde(default)]
    pub label: Pattern,
    #[serde(default)]
    pub about: Pattern,
    pub range: [f64; 2],
    pub step: Option<f64>,
    #[serde(default)]
    pub unit: String,
    #[serde(default)]
    pub vague: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Phrases {
    pub beyond: Vec<String>,
    /// What users may want of any record, each after the pattern of a catalog that might do it.
    pub beyond_records: Vec<(Pattern, String)>,
    pub asides: Vec<String>,
    pub synonyms: Vec<Vec<String>>,
    pub rewrites: Vec<Rewrite>,
    /// Rewrites in the first person, for a request that the assistant never repeats.
    pub own_rewrites: Vec<Rewrite>,
    /// What makes a tool's purpose of its request.
    pub purpose_rewrites: Vec<Rewrite>,
    pub parameter: Vec<ParameterRule>,
    /// The rules of its locale that an imported pack replaces.
    pub rules: IndexMap<String, Vec<String>>,
    templates: FxHashMap<String, Vec<String>>,
}

/// A pattern, and what replaces its matches.
#[derive(Deserialize)]
pub struct Rewrite(Pattern, String);

impl Rewrite {
    pub fn apply(&self, text: String) -> String {
        self.0.0.as_ref().map(|pattern| pattern.replace_all(&text, &self.1).into_owned()).unwrap_or(text)
    }
}

#[derive(Deserialize)]
pub struct ParameterRule {
    pub label: Pattern,
    /// Matched against the tool's deed and the value's type, as in `list date`.
    #[serde(default)]
    pub case: Pattern,
    pub after: Vec<String>,
    pub alone: Option<Vec<String>>,
    pub ask: Option<Vec<String>>,
    pub name: Option<String>,
}

/// Templates with each `<blank>` filled in.
pub fn filled(templates: &[String], blanks: &[(&str, &str)]) -> Vec<String> {
    let fill = |template: &String| {
        blanks.iter().fold(template.clone(), |text, (blank, word)| text.replace(&format!("<{blank}>"), word))
    };
    templates.iter().map(fill).collect()
}

impl Phrases {
    /// A template that the language lacks is one that no user says, such as a comment, and is taken from English.
    pub fn say(&self, key: &str, blanks: &[(&str, &str)]) -> Vec<String> {
        filled(self.templates.get(key).unwrap_or_else(|| &PHRASES.templates[key]), blanks)
    }

    pub fn has(&self, key: &str) -> bool {
        self.templates.contains_key(key)
    }

    pub fn one(&self, key: &str, blanks: &[(&str, &str)]) -> String {
        self.say(key, blanks).swap_remove(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_names_a_pool() {
        let seen = crate::import::evidence::Seen::default();
        let stock = crate::import::stock::Stock::new(&ENGLISH, &seen);
        for pool in VALUES.text.iter().flat_map(|rule| rule.short.values().chain([&rule.pool])) {
            assert!(pool.is_empty() || !stock.pool(pool).is_empty(), "{pool}");
        }
    }
}
