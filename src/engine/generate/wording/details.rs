//! Constraints as phrases in a row after their noun or verb, and the joints between them.

use super::lists::List;
use super::marks::{self, first_word};
use super::phrases::Place;
use super::writer::Writer;
use crate::base::value::Text;
use crate::engine::generate::scenario::acts::Stated;
use crate::engine::pack::ToolId;

impl Writer<'_> {
    /// Constraints as `after` phrases in a row. With `own_words`, only where the pack has phrases for them all.
    pub(super) fn details(&mut self, tool: ToolId, stated: &[&Stated], own_words: bool) -> bool {
        let lists = &self.lexicon.lists;
        if let Some(shared) = &lists.shared_openings {
            return self.gathered_details(tool, stated, own_words, shared);
        }
        let is_clause = |opening: &str| lists.clause_endings.iter().any(|end| opening.ends_with(end));
        let is_among = |opening: &str, openings: &[Text]| openings.iter().any(|own| own == opening);
        let (mut optional, mut openings, mut after_pointer) = (0, Vec::<Text>::new(), false);
        stated.iter().enumerate().all(|(place, one)| {
            let write = |w: &mut Self| match own_words {
                true => w.phrase(tool, one, Place::After),
                false => w.any_phrase(tool, one, Place::After),
            };
            let start = self.draft.len();
            // A phrase that opens as an earlier one does is drawn again.
            let repeats = |w: &Self| place > 0 && is_among(first_word(&w.draft[start..]), &openings);
            if !((0..3).any(|_| self.attempt(|w| write(w) && !repeats(w))) || write(self)) {
                return false;
            }
            let opening = Text::from(first_word(&self.draft[start..]));
            let clashes =
                || is_among(&opening, &openings) || openings.iter().any(|own| is_clause(own)) && is_clause(&opening);
            optional += usize::from(!self.is_required(tool, one));
            // "And who" needs an earlier "who".
            let is_relative = |opening: &str| lists.relatives.has(opening);
            let joint = match optional {
                2.. if openings.len() == 1 && is_relative(&opening) != is_relative(&openings[0]) => {
                    (after_pointer || !is_relative(&opening)).then_some(name!("join.aside"))
                }
                // A record's description may stand within a sentence, where one comma would call for another.
                2.. if openings.len() == 1 && !self.lists_records(tool) => Some(name!("join.details")),
                1.. if openings.len() > 1 => Some(name!("join.aside")),
                _ => (after_pointer || clashes()).then_some(name!("join.aside")),
            };
            let start = if openings.is_empty() { start } else { self.link_clauses(start) };
            if place + 1 < stated.len() {
                openings.push(opening);
                after_pointer = !one.is_plain() && marks::words(&self.draft[start..]).count() > 3;
            }
            let joint = joint.and_then(|joint| self.capture(|w| w.word(joint)));
            self.draft.insert_str(start, joint.map_or(" ", |joint| &self.captured[joint.range()]));
            true
        })
    }

    /// Where two clauses that qualify a noun meet at `start`, gives the first the ending that links them, as 있는 becomes
    /// 있고. Returns where the second starts then.
    fn link_clauses(&mut self, start: usize) -> usize {
        let lists = &self.lexicon.lists;
        if lists.last_endings.is_empty() {
            return start;
        }
        let ending = |draft: &str| {
            let words = draft.trim_end_matches(|c| !marks::is_letter(c));
            let mut pairs = lists.last_endings.iter().zip(lists.linking_endings.iter());
            pairs.find_map(|(last, linking)| Some((words.strip_suffix(last)?.len()..words.len(), linking)))
        };
        let Some((range, linking)) = ending(&self.draft[start..]).and_then(|_| ending(&self.draft[..start])) else {
            return start;
        };
        let moved = start + linking.len() - range.len();
        self.draft.replace_range(range, linking);
        moved
    }

    /// The same as `details`, with the phrases that open with the same `shared` words made into one: "with A, B and C". It follows the
    /// others, but for those that a comma sets apart.
    fn gathered_details(&mut self, tool: ToolId, stated: &[&Stated], own_words: bool, shared: &List) -> bool {
        let mut gathered: Vec<(&str, Vec<String>)> = shared.iter().map(|opening| (opening, Vec::new())).collect();
        let (mut apart, mut openings) = (String::new(), Vec::new());
        for stated in stated {
            let Some(phrase) = self.capture(|w| {
                w.phrase(tool, stated, Place::After) || !own_words && w.any_phrase(tool, stated, Place::After)
            }) else {
                return false;
            };
            let phrase = self.text_of(phrase).to_owned();
            let (marks, words) = phrase.split_at(phrase.find(|c: char| c.is_ascii()).unwrap_or(0));
            let group = gathered.iter_mut().find_map(|(opening, group)| Some((words.strip_prefix(*opening)?, group)));
            if let Some((rest, group)) = group.filter(|(rest, _)| rest.starts_with(' ')) {
                group.push(format!("{marks}{}", rest.trim_start()));
                continue;
            }
            match words.split_once(' ').unwrap_or((words, "")) {
                (",", rest) => apart += &format!(", {marks}{rest}"),
                (opening, _) => {
                    let clashes = openings.iter().any(|known| known == opening);
                    _ = (!clashes || self.word(name!("join.aside"))) && self.raw(" ") && self.raw(&phrase);
                    openings.push(opening.to_owned());
                }
            }
        }
        for (opening, group) in gathered.iter().filter(|(_, group)| !group.is_empty()) {
            let opening = format!(" {opening} ");
            // In "the pet with the tag X with a quantity of 2", the second phrase would seem to go on with the first.
            _ = (!self.draft.contains(&opening) || self.word(name!("join.aside"))) && self.raw(&opening);
            self.join(group, name!("join.and"), |w, phrase| w.raw(phrase));
        }
        self.raw(&apart)
    }
}
