//! What keeps a workbook from being read. Reading goes on after each, so that all are reported at once.

use std::cell::RefCell;

use serde::Deserialize;

use super::words::Words;
use crate::base::error::{Error, Result};

/// More than this many are only counted.
const LISTED: usize = 200;

/// Each has a sentence under `[problems]` in `grammars/<locale>/workbook.toml`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::EnumCount)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    Heading,
    More,
    UnknownLayout,
    NoSheet,
    NoColumn,
    HeaderTwice,
    Formula,
    NotAnObject,
    NoFirstTool,
    ToolTwice,
    DescribedTwice,
    UnnamedParameter,
    Type,
    YesOrNo,
    ParameterTwice,
    RoleWithoutTool,
    NoId,
    UnknownId,
    Speaker,
    NoCall,
    NoParameter,
    ArgumentTwice,
    Call,
    Arguments,
    Tools,
    Date,
    Transcript,
    OwnSpeaker,
    TurnOrder,
    NoRows,
    UnreadColumn,
    UnreadTool,
    UnreadSheet,
    UnreadRow,
}

pub struct Problems {
    words: &'static Words,
    found: RefCell<Vec<String>>,
}

impl Problems {
    pub fn new(locale: &str) -> Self {
        Self { words: Words::of(locale), found: RefCell::default() }
    }

    /// The sentence, after its place if it has one. The values fill its `{}` in turn.
    pub fn say(&self, place: &str, problem: Problem, values: &[&str]) -> String {
        let values = values.iter().copied().chain(std::iter::repeat(""));
        let sentence = self.words.problems[&problem].split("{}").zip(values).flat_map(<[&str; 2]>::from);
        [place, if place.is_empty() { "" } else { ": " }].into_iter().chain(sentence).collect()
    }

    pub fn add(&self, place: &str, problem: Problem, values: &[&str]) {
        self.found.borrow_mut().push(self.say(place, problem, values));
    }

    pub fn finish(&self) -> Result<()> {
        let mut found = self.found.take();
        let count = found.len();
        if count > LISTED {
            found.truncate(LISTED);
            found.push(self.say("", Problem::More, &[&(count - LISTED).to_string()]));
        }
        if count > 1 {
            found.insert(0, self.say("", Problem::Heading, &[&count.to_string()]));
        }
        if found.is_empty() { Ok(()) } else { Err(Error::new(found.join("\n  "))) }
    }
}

#[cfg(test)]
mod tests {
    use strum::EnumCount;

    use super::*;

    #[test]
    fn both_languages_word_every_problem_with_the_same_slots() {
        let slots =
            |locale| Words::of(locale).problems.values().map(|text| text.matches("{}").count()).collect::<Vec<_>>();
        assert_eq!((slots("en").len(), slots("en")), (Problem::COUNT, slots("ko")));
    }
}
