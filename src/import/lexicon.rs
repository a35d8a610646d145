//! What the importer knows of English and of common parameters, from `grammars/en/import/`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};

pub static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| parse(include_str!("../../grammars/en/import/words.toml")));
pub static VALUES: LazyLock<Values> = LazyLock::new(|| parse(include_str!("../../grammars/en/import/values.toml")));
pub static PHRASES: LazyLock<Phrases> = LazyLock::new(|| parse(include_str!("../../grammars/en/import/phrases.toml")));

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).unwrap_or_else(|error| panic!("a built-in file of the importer is malformed: {error}"))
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
    pub capitals: Vec<String>,
    pub abbreviations: FxHashMap<String, String>,
    pub compounds: FxHashMap<String, Vec<String>>,
    pub plurals: IndexMap<String, String>,
    pub participles: FxHashMap<String, String>,
    /// What people say for a label that is no noun phrase.
    pub called: FxHashMap<String, String>,
    pub labels: Labels,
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
    pub conversation: Pattern,
    pub plumbing: Pattern,
    pub presentation: Pattern,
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
}

#[derive(Deserialize)]
pub struct Values {
    pub text: Vec<TextRule>,
    pub number: Vec<NumberRule>,
    pub pools: IndexMap<String, Vec<String>>,
}

#[derive(Deserialize)]
pub struct TextRule {
    #[serde(default)]
    pub label: Pattern,
    #[serde(default)]
    pub within: Pattern,
    #[serde(default)]
    pub about: Pattern,
    pub pool: String,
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
    pub say: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Phrases {
    pub beyond: Vec<String>,
    pub asides: Vec<String>,
    pub synonyms: Vec<Vec<String>>,
    pub rewrites: Vec<Rewrite>,
    /// Rewrites in the first person, for a request that the assistant never repeats.
    pub own_rewrites: Vec<Rewrite>,
    pub parameter: Vec<ParameterRule>,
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
    pub fn say(&self, key: &str, blanks: &[(&str, &str)]) -> Vec<String> {
        filled(&self.templates[key], blanks)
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
        assert!(VALUES.text.iter().all(|rule| VALUES.pools[&rule.pool].len() > 3));
    }
}
