//! What is known of a value besides its schema: from notes, from recorded calls, or from an example of a result.

pub mod calls;
mod form;
mod privacy;
mod seen;
mod tally;

use serde_json::Value as Json;

pub use self::form::Form;
pub use self::seen::Seen;
pub use self::tally::learn_from_examples;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witness {
    #[default]
    Nobody,
    Calls,
    Notes,
}

impl Witness {
    /// As a comment in the pack puts it.
    pub fn credit(self) -> &'static str {
        if self == Self::Notes { "from notes.toml" } else { "after the recorded calls" }
    }
}

/// The record that an id names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct IdOf {
    pub source: usize,
    pub noun: String,
    /// What the id is: `id`, `number`, `name`.
    pub form: String,
}

#[derive(Debug, Clone, Default)]
pub struct Evidence {
    /// Who gave the values, the range or the forms.
    pub witness: Witness,
    /// Its values are from a noted example of a result.
    pub is_example: bool,
    pub values: Vec<Json>,
    /// What users say for each of `values`, where that is not the value itself.
    pub spoken: Vec<String>,
    /// The least, the most, and the step between them.
    pub range: Option<[f64; 3]>,
    /// Patterns of values that must not be shown themselves.
    pub forms: Vec<Form>,
    /// How a date is written, for `strftime`, and whether it has a time of day.
    pub date_format: Option<(String, bool)>,
    /// The most characters that a value had, which tells a state's code from its name.
    pub width: Option<usize>,
    /// `Some(None)` says that it is no id, whatever its name.
    pub id_of: Option<Option<IdOf>>,
    /// Who said that.
    pub linker: Witness,
    /// What people call it, and the phrases in which they state it.
    pub called: Option<String>,
    pub phrases: Vec<String>,
    /// Values that were recorded and are private, which only a note can release.
    pub withheld: Vec<Json>,
}

/// A member of one tool's arguments or result, by the names that lead to it. Lists and maps add no step.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Spot {
    pub tool: usize,
    pub path: Vec<String>,
}

/// A result's member whose value an argument takes.
pub struct Flow {
    pub from: Spot,
    pub to: Spot,
    pub witness: Witness,
}

impl Evidence {
    pub fn has_values(&self) -> bool {
        !self.values.is_empty() || !self.forms.is_empty() || self.range.is_some()
    }
}
