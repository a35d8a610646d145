//! The figures that stand beside `outcome`, for one reply.

use std::rc::Rc;

use super::deeds::Deeds;
use super::gold::Gold;
use crate::engine::pack::Pack;
use crate::engine::session::cache::Cache;
use crate::engine::world::{Origin, ToolResult};

/// Whether the cache holds the same results as the gold's, keys and repeats aside. A stale entry can no longer be
/// used, so it holds nothing.
pub(super) fn cache_match(gold: &Gold, reply: &Deeds, pack: &Pack) -> bool {
    fn fresh(cache: &Cache) -> impl Iterator<Item = &Rc<ToolResult>> {
        cache.entries().iter().filter(|entry| !entry.stale).map(|entry| &entry.result)
    }
    let (own, others) = (&gold.deeds.cache, &reply.cache);
    let holds = |cache: &Cache, result: &Rc<ToolResult>| fresh(cache).any(|known| Rc::ptr_eq(known, result));
    let ordered = gold.answers.iter().filter(|answer| answer.ordered && holds(own, &answer.result));
    fresh(own).all(|result| holds(others, result) || fresh(others).any(|other| result.is_same_as(other, pack)))
        && fresh(others).all(|other| holds(own, other) || fresh(own).any(|result| result.is_same_as(other, pack)))
        && ordered.into_iter().all(|answer| fresh(others).any(|other| answer.is_met_by(other, pack)))
}

/// Where the gold reuses the cache, whether the reply did too. Reading an entry and fetching it anyway is no reuse.
pub(super) fn reuse(gold: &Gold, reply: &Deeds, pack: &Pack) -> Option<bool> {
    gold.deeds.read().next()?;
    let fetches_again = reply.made().any(|made| {
        matches!(made.origin, Origin::Called { .. })
            && gold.deeds.read().any(|(_, read)| read.tool() == made.tool())
            && !gold.deeds.made().any(|own| matches!(own.origin, Origin::Called { .. }) && own.is_same_as(made, pack))
    });
    Some(reply.read().next().is_some() && !fetches_again)
}

/// Where a value is missing and the reply asks, whether it uses the name of a missing parameter, or one of the
/// pack's words for it.
pub(super) fn on_topic(gold: &Gold, reply: &Deeds, pack: &Pack, locale: &str) -> Option<bool> {
    let asked = Some(gold.asked_parameters(pack)).filter(|asked| !asked.is_empty() && reply.asks())?;
    let words = &pack.locale(locale).ok()?.words;
    let question = plain(&reply.questions.join(" "));
    Some(asked.into_iter().any(|(tool, parameter)| {
        let name = pack.tools[tool].parameters[parameter].name.as_str();
        let tables = words.of_parameter(pack, tool, name);
        let known = tables.iter().flat_map(|table| table.names.iter().chain(&table.ask));
        known.map(String::as_str).chain([name]).any(|word| holds_word(&question, &plain(word)))
    }))
}

/// In lower case, with one space for whatever stands between words.
fn plain(text: &str) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// A word may go on, into a plural or a particle, but may not start inside another: "date" is not in "update".
fn holds_word(text: &str, word: &str) -> bool {
    let starts_word = |at: usize| !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
    !word.is_empty() && text.match_indices(word).any(|(at, _)| starts_word(at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_whatever_its_case_hyphens_and_ending() {
        let holds = |text, word| holds_word(&plain(text), &plain(word));
        assert!(holds("Which Check-in dates?", "check in date"));
        assert!(holds("출발일은 언제인가요?", "출발일"));
        assert!(!holds("Shall I update it?", "date"));
        assert!(!holds("Anything else?", "?"));
    }
}
