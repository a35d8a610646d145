//! The locale's lists of words that a draft is searched for.

use rustc_hash::FxHashMap;

use super::template::{Name, Rule, Templates};
use crate::base::value::Text;

#[derive(Default)]
pub(super) struct List(Vec<Text>);

impl List {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(Text::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, word: &str) -> bool {
        self.iter().any(|known| known.len() == word.len() && known.bytes().eq(word.bytes()))
    }
}

/// Each is empty where the locale lacks it.
pub(super) struct Lists {
    pub first_person: List,
    pub second_person: List,
    pub thanks: List,
    pub people: List,
    pub prepositions: List,
    pub relatives: List,
    pub clause_endings: List,
    pub last_endings: List,
    pub linking_endings: List,
    /// To have this one at all changes how constraints are joined.
    pub shared_openings: Option<List>,
}

impl Lists {
    pub fn new(templates: &Templates, rules: &FxHashMap<Name, Rule>) -> Self {
        let own = |name| rules.get(&name).map(|rule| List(templates.texts(*rule).map(Text::from).collect()));
        let list = |name| own(name).unwrap_or_default();
        Self {
            first_person: list(name!("list.first_person")),
            second_person: list(name!("list.second_person")),
            thanks: list(name!("list.thanks")),
            people: list(name!("list.people")),
            prepositions: list(name!("list.prepositions")),
            relatives: list(name!("list.relatives")),
            clause_endings: list(name!("list.clause_endings")),
            last_endings: list(name!("list.last_endings")),
            linking_endings: list(name!("list.linking_endings")),
            shared_openings: own(name!("list.shared_opening")),
        }
    }
}
