use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use serde_json::Value as Json;

use crate::base::error::{Error, Result};
use crate::engine::dataset::Line;
use crate::engine::record;

/// One dialogue with its right answers. It prints as its line of a dataset, and is parsed from that line.
///
/// Wherever a turn is named by its number, the first is 1.
#[derive(Debug, Clone)]
pub struct Dialogue {
    line: String,
    /// Always read from the line, even for a fresh dialogue: there a date is text, which is what the judge expects.
    fields: OnceLock<record::Dialogue>,
}

impl Dialogue {
    pub(super) fn generated(fields: record::Dialogue) -> Result<Self> {
        Ok(Self { line: serde_json::to_string(&fields)?, fields: OnceLock::new() })
    }

    pub(super) fn stored(line: Line) -> Result<Self> {
        Ok(Self { fields: line.dialogue()?.into(), line: line.text })
    }

    pub(super) fn fields(&self) -> &record::Dialogue {
        self.fields.get_or_init(|| serde_json::from_str(&self.line).expect("a record reads back"))
    }

    /// The id by which a replies file names it.
    pub fn id(&self) -> &str {
        &self.fields().id
    }

    /// What the user says in each turn.
    pub fn user_turns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.fields().turns.iter().map(|turn| turn.user.as_str())
    }

    /// Every field, as docs/datasets.md describes them.
    pub fn record(&self) -> Json {
        serde_json::from_str(&self.line).unwrap_or_default()
    }

    pub(super) fn turn(&self, number: usize) -> Result<&record::Turn> {
        let turn = number.checked_sub(1).and_then(|index| self.fields().turns.get(index));
        turn.ok_or_else(|| Error::new(format!("{} has no turn {number}", self.id())).cure("turns count from 1"))
    }
}

impl PartialEq for Dialogue {
    fn eq(&self, other: &Self) -> bool {
        self.fields() == other.fields()
    }
}

impl FromStr for Dialogue {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        Ok(Self { fields: serde_json::from_str::<record::Dialogue>(line)?.into(), line: line.trim().into() })
    }
}

impl fmt::Display for Dialogue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line)
    }
}
