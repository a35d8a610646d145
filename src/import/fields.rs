//! One flat name for a member at any depth, and when two names mean the same cell.

use super::english::{self, singular};
use super::lexicon::LEXICON;

/// The words that a member hands down to its own: none if it only wraps them, as `filter`, `venue` or the record does.
pub fn prefix(outer: &str, name: &str, noun: &str) -> String {
    let label = singular(&english::label(name).to_lowercase());
    let is_plain = LEXICON.labels.wrapper.matches(&label) || LEXICON.labels.grouping.matches(&label) || label == noun;
    if is_plain { outer.to_owned() } else { joined(outer, &label.replace(' ', "_")) }
}

pub fn joined(prefix: &str, name: &str) -> String {
    let is_repeated = english::words(name).starts_with(&english::words(prefix));
    if prefix.is_empty() || is_repeated { name.to_owned() } else { format!("{prefix}_{name}") }
}

/// What is left of a name without the ways in which one catalog varies it: `event_date` is `date` in an event, and
/// `guest_count` is `guests`.
pub fn essence(name: &str, noun: &str) -> String {
    let words: Vec<String> = english::words(name).iter().map(|word| singular(word)).collect();
    let mut text = words.join(" ");
    for opening in [noun, "new", "is", "number of", "total number of"] {
        text = text.strip_prefix(opening).and_then(|rest| rest.strip_prefix(' ')).unwrap_or(&text).to_owned();
    }
    let text = LEXICON.same.get(&text).unwrap_or(&text);
    let rest = pattern!(r" (count|at|on|date|id|uid|gid|sid|list|text|md|markdown)$").replace(text, "");
    LEXICON.same.get(&*rest).map_or(&*rest, String::as_str).to_owned()
}

/// Whether one essence is the other with more words before it, and says enough to stand for it.
pub fn is_short_for(short: &str, long: &str) -> bool {
    long.strip_suffix(short).is_some_and(|rest| rest.ends_with(' ')) && !LEXICON.labels.generic.matches(short)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_a_little_have_one_essence() {
        for [one, other] in [["date", "event_date"], ["guests", "guestCount"], ["status", "state"], ["due", "due_on"]] {
            assert_eq!(essence(one, "event"), essence(other, "event"));
        }
        assert_ne!(essence("start_date", "event"), essence("end_date", "event"));
    }
}
