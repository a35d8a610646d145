//! Makes another name for a tool or a parameter, which still says what it is for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::embedded::{self, Grammars};
use crate::base::random::{Dice, Draw, hash, mix};
use crate::base::value::Text;
use crate::engine::pack::identifier;

/// The chat APIs take 64 characters.
const LONGEST: usize = 56;
/// The share of dialogues whose tools' names say nothing.
const BLANK: f64 = 0.2;

#[derive(Deserialize)]
struct Vocabulary {
    blanks: Vec<String>,
    tool_prefixes: Vec<String>,
    tool_suffixes: Vec<String>,
    parameter_prefixes: Vec<String>,
    parameter_suffixes: Vec<String>,
    verbs: BTreeMap<String, Vec<String>>,
    words: BTreeMap<String, Vec<String>>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    embedded::source::<Grammars>("en/aliases.toml").and_then(|file| file.toml()).expect("the built-in file is valid")
});

/// One dialogue's way of naming. As in a real catalog, its names share a letter case, their affixes and their words.
pub struct Naming(pub u64);

impl Naming {
    fn dice(&self, purpose: &str) -> Dice {
        Dice(hash(self.0, purpose))
    }

    /// Names for a tool, best first and without end. Only one that `is_described` may get a name that says nothing.
    pub fn tool(&self, name: &str, is_described: bool) -> impl Iterator<Item = Text> {
        let Vocabulary { blanks, tool_prefixes, tool_suffixes, .. } = &*VOCABULARY;
        let mut words = self.reworded(name, true);
        if is_described && self.dice("blank").chance(BLANK) {
            let code = format!("{:03x}", hash(self.0, name) >> 52);
            words = self.dice("blanks").pick(blanks).cloned().into_iter().chain([code]).collect();
        }
        self.spellings(words, [tool_prefixes, tool_suffixes], "tool")
    }

    /// Names for a parameter, best first and without end.
    pub fn parameter(&self, name: &str) -> impl Iterator<Item = Text> {
        let affixes = [&VOCABULARY.parameter_prefixes, &VOCABULARY.parameter_suffixes];
        self.spellings(self.reworded(name, false), affixes, "parameter")
    }

    fn reworded(&self, name: &str, is_tool: bool) -> Vec<String> {
        let mut reworded = Vec::new();
        for (place, word) in words(name).iter().enumerate() {
            let verbs = VOCABULARY.verbs.get(word).filter(|_| is_tool && place == 0);
            let others = verbs.or(VOCABULARY.words.get(word));
            let other = others.and_then(|others| self.dice(word).pick(others)).unwrap_or(word);
            reworded.extend(other.split('_').map(str::to_owned));
        }
        reworded
    }

    /// The words alone, then with an affix, and then with a number too.
    fn spellings(
        &self,
        words: Vec<String>,
        [prefixes, suffixes]: [&'static Vec<String>; 2],
        purpose: &str,
    ) -> impl Iterator<Item = Text> + use<> {
        let mut dice = Dice(mix(hash(self.0, purpose), 1));
        let (is_camel, in_front) = (self.dice("case").chance(0.5), dice.chance(0.4));
        let affix = dice.pick(if in_front { prefixes } else { suffixes }).cloned().unwrap_or_default();
        (0..).map(move |attempt: usize| {
            let mut words = words.clone();
            if attempt > 0 {
                words.insert(if in_front { 0 } else { words.len() }, affix.clone());
            }
            let mut name: String = joined(&words, is_camel).chars().take(LONGEST).collect();
            name.extend((attempt > 1).then(|| attempt.to_string()));
            identifier(&name)
        })
    }
}

/// A name's words in lower case, whether marks or capitals part them.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_small) = (String::new(), false);
    for letter in name.chars() {
        spaced.extend((after_small && letter.is_uppercase()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
        after_small = letter.is_lowercase();
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn joined(words: &[String], is_camel: bool) -> String {
    if !is_camel {
        return words.join("_");
    }
    let mut name = String::new();
    for word in words {
        let start = name.len();
        name.push_str(word);
        if let Some(first) = name.get_mut(start..start + 1).filter(|_| start > 0) {
            first.make_ascii_uppercase();
        }
    }
    name
}
