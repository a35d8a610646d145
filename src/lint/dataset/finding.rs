//! What an audit can find wrong.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::{Display, EnumMessage, VariantArray};

use crate::base::error::{Error, Place};

/// How many findings of one rule are kept. All are counted.
const KEPT: u64 = 20;

/// Each rule's message is what holds when it finds nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display, EnumMessage, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    #[strum(message = "every file is as it was written")]
    Checksum,
    #[strum(message = "every line is a dialogue of its split")]
    Record,
    #[strum(message = "every gold runs, meets its schemas, and does the same in both dialects")]
    Gold,
    #[strum(message = "every gold leaves the recorded cache")]
    Cache,
    #[strum(message = "no result is empty by accident")]
    Empty,
    #[strum(message = "every mention is in the user's text, and says its value")]
    Mention,
    #[strum(message = "every date phrase has one reading, which is its value")]
    Date,
    #[strum(message = "every argument has a visible source")]
    Source,
    #[strum(message = "every value that the user states is in the gold")]
    Unused,
    #[strum(message = "every target states only what was shown before it")]
    Target,
    #[strum(message = "nothing held out is shared")]
    Leakage,
    #[strum(message = "at most one dialogue, or 1% of a split, repeats")]
    Duplicates,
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
