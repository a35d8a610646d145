//! `grammars/<locale>/review.toml`: the messages, and the words by which text is read. Any text may be in either
//! language, so the words of both are looked for.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use tera::{Context, Tera};

use crate::base::embedded::{self, Grammars};
use crate::interop::authoring::LOCALES;

pub type Slots = BTreeMap<&'static str, String>;

/// A pattern over text in lower case. The grammar files explain each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    Dismisses,
    RejectsBefore,
    RejectsAfter,
    ChoosesBefore,
    ChoosesAfter,
    Defers,
    Asks,
    Corrects,
    Shifts,
    Floats,
    OpensBefore,
    OpensAfter,
    BoundsBefore,
    BoundsAfter,
    Digresses,
    Idiom,
    Resumes,
    Searches,
    Names,
    Named,
    Binds,
    Identifier,
    Ordinal,
    Filler,
    Ending,
    Today,
    RetractsBefore,
    RetractsAfter,
    Revises,
    Roughly,
    Someday,
    Lasts,
    Derives,
    Reckons,
    Scaled,
    Converts,
    Numbered,
    Proper,
    Origin,
    Destination,
    Refuses,
    OnlyReads,
    Orders,
    Withdraws,
    OwnDeed,
    PastField,
    ErrorField,
    SuccessField,
    StatusField,
    Former,
    Failure,
    NoFailure,
    Succeeded,
    Failed,
    Regrets,
    Affirms,
    FindsNothing,
    Lacks,
    Supposes,
    Counts,
    Part,
    Narrows,
    Person,
    Conditional,
    NegativeField,
    Total,
    Stay,
    Favour,
    Informs,
    Stands,
    DeniesBefore,
    DeniesAfter,
    Because,
    Each,
    Sums,
    PerUnit,
    Unitless,
    Rethinks,
    Settles,
    Picked,
    Born,
    Particle,
    Wording,
    Determiner,
    Singles,
    Also,
    Did,
    Affix,
    Moves,
    Twofold,
    Hours,
    Minutes,
    Weeks,
    Picks,
    Nameless,
    Excludes,
    Topic,
    Subject,
    Shuns,
    Acts,
    Reports,
    Invokes,
    Sequences,
    Undoes,
    Foretells,
    PositiveField,
    Agrees,
    Remains,
    Remainder,
    Spent,
    Attributes,
    Equals,
    Inquires,
}

#[derive(Deserialize)]
struct File {
    cues: BTreeMap<Cue, String>,
    states: BTreeMap<String, Vec<String>>,
    sorts: BTreeMap<String, [String; 2]>,
    codes: BTreeMap<String, Vec<String>>,
    glosses: BTreeMap<String, String>,
    messages: BTreeMap<String, BTreeMap<String, String>>,
}

static FILES: LazyLock<[File; 2]> = LazyLock::new(|| {
    LOCALES.map(|locale| {
        let source = embedded::source::<Grammars>(&format!("{locale}/review.toml"));
        source.and_then(|source| source.toml()).expect("a built-in file")
    })
});

impl Cue {
    pub fn pattern(self) -> &'static Regex {
        static PATTERNS: LazyLock<BTreeMap<Cue, Regex>> = LazyLock::new(|| {
            let join = |cue: &Cue| {
                let either = FILES.each_ref().map(|file| format!("(?:{})", file.cues[cue])).join("|");
                // Hangul is no part of an English word: `limit은` names `limit`.
                (*cue, Regex::new(&either.replace(r"\b", r"(?-u:\b)")).expect("a built-in pattern"))
            };
            FILES[0].cues.keys().map(join).collect()
        });
        &PATTERNS[&self]
    }

    pub fn is_in(self, text: &str) -> bool {
        self.pattern().is_match(text)
    }

    pub fn captured(self, text: &str) -> impl Iterator<Item = Range<usize>> {
        captured(self.pattern(), text)
    }
}

/// What stands in the parentheses of each match.
pub fn captured(pattern: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    pattern.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
}

/// How a user gives a value to a parameter that takes any text, by what the parameter is about.
pub fn sorts(about: &str) -> impl Iterator<Item = &'static Regex> {
    static SORTS: LazyLock<Vec<[Regex; 2]>> = LazyLock::new(|| {
        let pairs = FILES.iter().flat_map(|file| file.sorts.values());
        pairs.map(|pair| pair.each_ref().map(|it| Regex::new(it).expect("a built-in pattern"))).collect()
    });
    SORTS.iter().filter(|[subject, _]| subject.is_match(about)).map(|[_, value]| value)
}

/// Groups of states, of which a thing is in one at most.
pub fn states() -> &'static [Vec<Regex>] {
    static STATES: LazyLock<Vec<Vec<Regex>>> = LazyLock::new(|| {
        let either = |(english, korean): (&String, &String)| {
            Regex::new(&format!(r"(?-u:\b)(?:{english})(?-u:\b)|{korean}")).expect("a built-in pattern")
        };
        FILES[0]
            .states
            .iter()
            .map(|(name, group)| group.iter().zip(&FILES[1].states[name]).map(either).collect())
            .collect()
    });
    &STATES
}

/// Where the date may follow in a text in lower case.
pub fn announces_today(text: &str) -> impl Iterator<Item = usize> {
    Cue::Today.pattern().find_iter(text).map(|found| found.end())
}

/// The prefix of ids in a domain that has a customary one.
pub fn code_of(domain: &str) -> Option<&'static str> {
    let mut codes = FILES.iter().flat_map(|file| &file.codes);
    codes.find(|(_, names)| names.contains(&domain.trim().to_lowercase())).map(|(code, _)| code.as_str())
}

/// The everyday words for a common English name or enum value.
pub fn glosses(word: &str) -> impl Iterator<Item = &'static str> {
    FILES.iter().filter_map(move |file| file.glosses.get(word)).flat_map(|words| words.split(", "))
}

/// The message `table.key`. What authors wrote only ever fills its slots.
pub fn say(locale: &str, name: &str, slots: &Slots) -> String {
    static MESSAGES: LazyLock<[Tera; 2]> = LazyLock::new(|| {
        FILES.each_ref().map(|file| {
            let tables = file.messages.iter();
            let named =
                tables.flat_map(|(table, keys)| keys.iter().map(move |(key, text)| (format!("{table}.{key}"), text)));
            let mut tera = Tera::new();
            tera.add_raw_templates(named).expect("built-in messages");
            tera
        })
    });
    let mut context = Context::new();
    slots.iter().for_each(|(slot, text)| context.insert(*slot, text));
    let messages = &MESSAGES[LOCALES.iter().position(|known| *known == locale).unwrap_or(0)];
    messages.render(name, &context).expect("a built-in message, with its slots")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::interop::authoring::lint::Rule;

    #[test]
    fn both_languages_have_the_same_messages_with_the_same_slots() {
        let slot = Regex::new(r"\{\{ (\w+) \}\}").unwrap();
        let [english, korean] = FILES.each_ref().map(|file| {
            let cases =
                file.messages.iter().flat_map(|(table, keys)| keys.iter().map(move |(key, text)| (table, key, text)));
            let slots = |text| slot.captures_iter(text).map(|found| found[1].to_owned()).collect::<BTreeSet<_>>();
            cases.map(|(table, key, text)| (table, key, slots(text))).collect::<Vec<_>>()
        });
        assert_eq!(english, korean);
        assert!(<Rule as strum::VariantNames>::VARIANTS.iter().all(|rule| FILES[0].messages.contains_key(*rule)));
    }

    #[test]
    fn the_manual_lists_every_rule() {
        let manual = include_str!("../../../../docs/authoring.md");
        <Rule as strum::VariantNames>::VARIANTS
            .iter()
            .for_each(|rule| assert!(manual.contains(&format!("| `{rule}` |")), "{rule}"));
    }
}
