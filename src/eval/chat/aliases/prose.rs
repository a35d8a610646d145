//! Swaps the names in sentences. A name may also be a plain word or a column, so each kind of text has its own rule.

use super::Aliases;
use crate::base::text::find_word;
use crate::engine::record::Turn;
use crate::eval::chat::Dialect;

const ARTICLES: [&str; 8] = ["a", "an", "the", "this", "that", "their", "which", "same"];

/// A name that stands in a text with no mark that shows it to be one.
struct Bare<'t> {
    name: &'t str,
    is_tool: bool,
    before: &'t str,
    after: &'t str,
}

/// Whether no sentence would have it as a plain word.
fn is_compound(name: &str) -> bool {
    name.chars().any(|letter| !letter.is_alphabetic()) || name.chars().skip(1).any(char::is_uppercase)
}

fn joins(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl Aliases {
    fn is_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column == name)
    }

    /// A pack's description of a tool or a parameter.
    pub fn in_description(&self, text: &str, dialect: Dialect) -> String {
        self.in_prose(text, dialect, false, |bare| is_compound(bare.name) && !self.is_column(bare.name))
    }

    /// A cached result's query.
    pub fn in_summary(&self, text: &str, dialect: Dialect) -> String {
        self.in_prose(text, dialect, false, |bare| {
            bare.is_tool && (bare.before.is_empty() || bare.before.ends_with('('))
        })
    }

    /// A turn's reasoning. What its plan quotes is a column. A plain word is a parameter if the turn is about that
    /// one, unless it is quoted from the user or follows an article.
    pub fn in_reasoning(&self, text: &str, turn: &Turn, dialect: Dialect) -> String {
        let in_plan = |name: &str, after: char| find_word(&turn.plan, &format!("{name}{after}")).is_some();
        self.in_prose(text, dialect, false, |&Bare { name, is_tool, before, .. }| {
            if is_tool {
                return is_compound(name) || in_plan(name, '(') || turn.pending.iter().any(|call| call.name == name);
            }
            let slots = turn.mentions.iter().map(|mention| &mention.slot);
            let is_meant = in_plan(name, '=') || turn.asks.iter().chain(slots).any(|slot| slot == name);
            let last_word = before.trim_end().rsplit(' ').next().unwrap_or_default().to_lowercase();
            let is_plain = ARTICLES.contains(&last_word.as_str())
                || before.ends_with('=')
                || before.matches('“').count() > before.matches('”').count();
            (is_compound(name) || is_meant && !is_plain) && !turn.plan.contains(&format!("\"{name}\""))
        })
    }

    /// What is wrong with a reply that [`Self::in_reply`] has changed, in the names that the reply had.
    pub fn in_fault(&self, text: &str, dialect: Dialect) -> String {
        let lists_columns = text.contains("column");
        self.in_prose(text, dialect, true, |bare| {
            bare.after.starts_with([':', '('])
                || is_compound(bare.name) && !(lists_columns && self.is_column(bare.name))
        })
    }

    /// A name in backticks, or a parameter before `=`, is always swapped. Aliases are swapped only `both_ways`.
    fn in_prose(&self, text: &str, dialect: Dialect, both_ways: bool, is_name: impl Fn(&Bare) -> bool) -> String {
        if self.is_empty() {
            return text.to_owned();
        }
        let (mut swapped, mut done) = (String::with_capacity(text.len()), 0);
        for (at, _) in text.char_indices() {
            let (before, rest) = text.split_at(at);
            if at < done || before.ends_with(joins) {
                continue;
            }
            let tables = [(&self.tools, true), (&self.parameters, false)].into_iter();
            let names = tables.flat_map(|(table, is_tool)| {
                table.0.iter().flat_map(move |entry| {
                    let spellings =
                        [&entry.name, &entry.identifier].into_iter().chain(both_ways.then_some(&entry.alias));
                    spellings.map(move |name| (name.as_str(), table, is_tool))
                })
            });
            let whole =
                names.filter(|(name, ..)| rest.strip_prefix(name).is_some_and(|after| !after.starts_with(joins)));
            let meant = whole.filter(|&(name, _, is_tool)| {
                let after = &rest[name.len()..];
                match after.starts_with('=') {
                    true => !is_tool,
                    false => {
                        before.ends_with('`') && after.starts_with('`')
                            || is_name(&Bare { name, is_tool, before, after })
                    }
                }
            });
            if let Some((name, table, _)) = meant.max_by_key(|(name, _, is_tool)| (name.len(), *is_tool)) {
                swapped.extend([&text[done..at], table.swap(name, dialect).map_or(name, |other| other.as_str())]);
                done = at + name.len();
            }
        }
        swapped + &text[done..]
    }
}
