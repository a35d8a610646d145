//! A number, date, time or id that the user has since corrected.

use chrono::Datelike;

use super::request::{Case, Fault, is_money, is_taken_back, number};
use super::words::Cue;
use crate::base::error::Severity;
use crate::reading::dates::Form;
use crate::reading::passage::{Atom, Fact, Passage};

/// What a number counts, as far as its first letter tells.
fn unit(text: &Passage, atom: &Atom) -> Option<char> {
    let after = &text.text[atom.span.end..];
    match () {
        () if is_money(text, atom) => Some('₩'),
        () if Cue::Unitless.is_in(after) => None,
        () => after.trim_start().chars().next().filter(|c| c.is_alphabetic() || *c == '%'),
    }
}

/// "3시로 할게요", "make it 3 pm".
pub fn is_chosen(said: &Passage, atom: &Atom) -> bool {
    let text = &said.text;
    let before = &text[text.floor_char_boundary(atom.span.start.saturating_sub(30))..atom.span.start];
    Cue::Settles.is_in(&[before, "¤", &text[atom.span.end..]].concat())
}

/// 21일 without its month, which is not read as a date since it may be a length.
pub fn day_of_month(said: &Passage, atom: &Atom) -> Option<u32> {
    let day = number(&atom.facts[0]).filter(|day| (1.0..=31.0).contains(day))?;
    said.text[atom.span.end..].starts_with('일').then_some(day as u32)
}

pub fn reconsiders(text: &str) -> bool {
    Cue::Revises.is_in(text) || Cue::Rethinks.is_in(text)
}

/// Two words of one length that differ in one letter.
pub fn is_misspelt(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.chars().zip(b.chars()).filter(|(a, b)| a != b).count() == 1
}

impl Case<'_> {
    /// The user has given another value since, or has taken this one back in the same breath.
    pub fn replaced(&self) -> Option<Fault> {
        let (fact, script) = (self.leaf.facts.last()?, self.turn.script);
        let mentions =
            (0..self.call.message).rev().filter(|index| script.scenario.messages[*index].role != "assistant");
        let (at, text, own) = mentions
            .map(|index| (index, script.content(index)))
            .find_map(|(index, text)| Some((index, text, text.atoms.iter().rfind(|atom| atom.means(fact))?)))?;
        let is_new = |said: &Passage, atom: &Atom| {
            self.turn
                .said()
                .take_while(|earlier| !std::ptr::eq(*earlier, said))
                .all(|earlier| !earlier.has(&atom.facts[0]))
        };
        let is_one_day = || {
            let mut days = self.turn.leaves().flat_map(|leaf| &leaf.facts).filter(|it| matches!(it, Fact::Days(_)));
            self.turn.request.contains(&at) && days.all(|it| it == fact)
        };
        let is_like = |said: &Passage, atom: &Atom| match (fact, &atom.facts[0]) {
            (Fact::Number(ours), Fact::Number(theirs)) => match (unit(said, atom), unit(text, own)) {
                (Some(a), Some(b)) => a == b && ((0.05..=20.0).contains(&(theirs / ours)) || is_chosen(said, atom)),
                // A correction often leaves out the unit, and the 만 of an amount.
                (_, unit) => {
                    let is_close = |by: f64| (0.2..=5.0).contains(&(theirs * by / ours));
                    (is_close(1.0) || unit == Some('₩') && is_close(1e4))
                        && (reconsiders(&said.text) || self.is_echoed(atom, fact))
                        && is_new(said, atom)
                }
            },
            (Fact::Id(own), Fact::Id(other)) => fact.is_like(&atom.facts[0]) && own.len() == other.len(),
            (Fact::Days(ours), Fact::Number(_)) => {
                day_of_month(said, atom).is_some_and(|day| day != ours.start.day())
                    && is_chosen(said, atom)
                    && is_one_day()
            }
            (Fact::Days(ours), Fact::Days(theirs)) => {
                let is_sure =
                    said.phrases.iter().any(|it| it.span == atom.span && it.is_day && it.form != Form::Doubtful);
                // A weekday alone may lie in any week.
                let is_other = ours.start.weekday() != theirs.start.weekday() || said.words(&atom.span).contains(' ');
                is_sure && is_other && is_chosen(said, atom) && is_one_day()
            }
            (_, other) => fact.is_like(other),
        };
        let is_after = |index: usize, atom: &Atom| {
            let between = text.text.get(own.span.end..atom.span.start).unwrap_or_default();
            index > at
                || is_taken_back(text, &own.span)
                || Cue::Rethinks.is_in(between)
                || is_chosen(text, atom) && !is_chosen(text, own)
        };
        self.turn.request.iter().rev().filter(|index| **index >= at).find_map(|index| {
            let said = script.content(*index);
            let is_stated =
                |atom: &Atom| !Cue::Conditional.is_in(said.clause(&atom.span)) || Cue::Revises.is_in(&said.text);
            let atom =
                self.left_over(said).find(|atom| is_like(said, atom) && is_after(*index, atom) && is_stated(atom))?;
            Some((Severity::Warning, "replaced", said.words(&atom.span).to_owned()))
        })
    }

    /// The assistant's last question has the other value, and no longer this one.
    fn is_echoed(&self, atom: &Atom, fact: &Fact) -> bool {
        let (script, start) = (self.turn.script, self.turn.messages.start);
        let question = (self.turn.request.len() > 1).then(|| script.content(start - 1));
        question.is_some_and(|question| question.has(&atom.facts[0]) && !question.has(fact))
    }
}
