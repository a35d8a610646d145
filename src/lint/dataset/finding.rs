//! What an audit can find wrong.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::error::{Error, Place};

/// How many findings of one rule are kept. All are counted.
const KEPT: u64 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Checksum,
    Record,
    Gold,
    Cache,
    Empty,
    Mention,
    Date,
    Source,
    Unused,
    Target,
    Leakage,
    Duplicates,
}

impl Rule {
    /// Each rule, with what holds when it finds nothing.
    pub const ALL: [(Self, &str); 12] = [
        (Self::Checksum, "every file is as it was written"),
        (Self::Record, "every line is a dialogue of its split"),
        (Self::Gold, "every gold runs, meets its schemas, and does the same in both dialects"),
        (Self::Cache, "every gold leaves the recorded cache"),
        (Self::Empty, "no result is empty by accident"),
        (Self::Mention, "every mention is in the user's text, and says its value"),
        (Self::Date, "every date phrase has one reading, which is its value"),
        (Self::Source, "every argument has a visible source"),
        (Self::Unused, "every value that the user states is in the gold"),
        (Self::Target, "every target states only what was shown before it"),
        (Self::Leakage, "nothing held out is shared"),
        (Self::Duplicates, "at most 1% of a split repeats"),
    ];
}

/// The name that it has in JSON.
impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: Rule,
    /// A file, and a line where there is one.
    pub place: String,
    pub id: Option<String>,
    /// Counts from 1.
    pub turn: Option<usize>,
    pub message: String,
}

impl Finding {
    pub fn new(rule: Rule, place: &Place, message: impl Into<String>) -> Self {
        Self { rule, place: place.to_string(), id: None, turn: None, message: message.into() }
    }

    pub fn of(rule: Rule, error: &Error) -> Self {
        Self::new(rule, error.place().unwrap_or(&Place::file("")), error.message())
    }
}

/// The first findings of each rule, and the number of all.
#[derive(Debug, Default)]
pub struct Findings {
    pub kept: Vec<Finding>,
    pub counts: BTreeMap<Rule, u64>,
}

impl Findings {
    pub fn add(&mut self, finding: Finding) {
        let count = self.counts.entry(finding.rule).or_default();
        *count += 1;
        if *count <= KEPT {
            self.kept.push(finding);
        }
    }

    pub fn total(&self) -> u64 {
        self.counts.values().sum()
    }
}

/// What is wrong with one turn, each thing once.
#[derive(Default)]
pub struct Faults(pub Vec<(Rule, String)>);

impl Faults {
    pub fn add(&mut self, rule: Rule, message: impl Into<String>) {
        let fault = (rule, message.into());
        if !self.0.contains(&fault) {
            self.0.push(fault);
        }
    }
}
