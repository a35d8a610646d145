//! Whether a request to go ahead states an action's values, and whether it or a report states a wrong one.

use std::ops::Range;

use super::Prose;
use super::acts::Mood;
use super::claims::{Claim, verbs_in};
use super::cues::{Cue, Table, stems};
use super::dates::Form;
use super::facts::{Expected, facts, holds};
use super::passage::{Fact, ids, squeeze};
use super::vocabulary::in_words;
use crate::base::value::Value;

/// One value of an action.
#[derive(Debug, Default)]
pub struct Detail {
    /// The parameter, as a finding names it.
    pub name: String,
    /// A scalar. It is null where the user has taken the value back.
    pub expected: Expected,
    /// It decides what happens: which record, how much, when.
    pub is_needed: bool,
    /// It is text that the user dictated.
    pub is_free: bool,
    /// It is a length of time, which its two ends also state.
    pub is_length: bool,
    pub side: Option<Side>,
    /// What the user called it.
    pub called: Vec<String>,
    /// The cells by which its record is known from others: a name, an amount, a day.
    pub marks: Vec<Value>,
    /// What other records may share, such as a type. It names the record only beside another value of the action.
    pub traits: Vec<String>,
}

/// Which end of a move a value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Source,
    Target,
}

/// What is wrong with a proposal. A detail is given by its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Flaw {
    Lacks(usize),
    /// It states these words in the detail's place.
    Wrong(usize, String),
    Swaps(usize, usize),
    /// No value is needed, and it names neither one nor the action.
    Empty,
}

/// Whether a value is of a sort that decides what happens: an id, a number, a day or a time.
pub fn decides(value: &Value) -> bool {
    facts(value).first().is_some_and(|fact| !matches!(fact, Fact::Words(_)))
}

impl Prose<'_> {
    /// `subject` holds the stems that name the action.
    pub fn flaw(&self, details: &[Detail], subject: &[&str]) -> Option<Flaw> {
        let places: Vec<_> = details.iter().map(|detail| self.affirmed(&detail.expected)).collect();
        let has_firm_value = details.iter().zip(&places).any(|(detail, own)| detail.is_needed && !own.is_empty());
        for (at, detail) in details.iter().enumerate() {
            if let Some(other) = self.wrong_value(detail, &places[at], details) {
                return Some(Flaw::Wrong(at, self.words(&other).into()));
            }
            if detail.is_needed && places[at].is_empty() && !self.describes(detail, has_firm_value) {
                return Some(Flaw::Lacks(at));
            }
        }
        let stands_at = |own: Side, other: Side| {
            let is_misplaced = |at: &usize| {
                let sides: Vec<Side> = places[*at].iter().filter_map(|place| self.side(place)).collect();
                details[*at].side == Some(own) && sides.contains(&other) && !sides.contains(&own)
            };
            (0..details.len()).find(is_misplaced)
        };
        if let Some(source) = stands_at(Side::Source, Side::Target)
            && let Some(target) = stands_at(Side::Target, Side::Source)
        {
            return Some(Flaw::Swaps(source, target));
        }
        let is_empty = details.iter().all(|detail| !detail.is_needed)
            && places.iter().all(Vec::is_empty)
            && !subject.iter().any(|stem| self.own.contains(stem));
        is_empty.then_some(Flaw::Empty)
    }

    /// A detail that it nowhere states, with the words that a claim has in its place. What `receipts` hold is true.
    pub fn substitute<'d>(
        &self,
        claim: &Claim,
        details: &'d [Detail],
        receipts: &[Value],
        nouns: &[String],
    ) -> Option<(&'d Detail, String)> {
        let known = || {
            let own = details.iter().flat_map(|detail| detail.marks.iter().chain([&detail.expected.value]));
            own.chain(receipts)
        };
        let figure = |detail: &Detail| {
            let is_amount = Table::Topics.named_in(&in_words(&detail.name)).meets(Table::Topics.group("amount"));
            let mut trace = self.trace(nouns, false);
            trace.narrow(&claim.sentence, &detail.expected.value, is_amount);
            known().for_each(|value| trace.value(value));
            details.iter().flat_map(|detail| &detail.traits).for_each(|text| trace.background(text));
            trace.invented()
        };
        let rival = |detail: &Detail| {
            let is_true = |said: &str| {
                let forms =
                    details.iter().flat_map(|it| it.traits.iter().chain(&it.expected.forms).chain(&it.expected.slot));
                known().map(ToString::to_string).chain(forms.cloned()).any(|text| squeeze(&text).contains(said))
            };
            let is_wrong = |place: &Range<usize>| {
                holds(&claim.clause, place) && !self.is_denied(place) && !is_true(&squeeze(&self.text[place.clone()]))
            };
            self.named_rivals(&detail.expected.rivals)
                .into_iter()
                .find(is_wrong)
                .map(|place| self.words(&place).to_owned())
        };
        let mut untold = details.iter().filter(|it| !it.is_free && self.affirmed(&it.expected).is_empty());
        untold.find_map(|it| Some((it, if decides(&it.expected.value) { figure(it) } else { rival(it) }?)))
    }

    /// Whether it names a value in another way than by itself.
    fn describes(&self, detail: &Detail, has_firm_value: bool) -> bool {
        let repeats = |called: &String| {
            let called = called.to_lowercase();
            let words = stems(&called);
            if let ([noun], true) = (&words[..], has_firm_value && !called.contains(|c: char| c.is_ascii_digit())) {
                // "Your appointment" for "that appointment"
                self.text.contains(noun)
            } else if words.len() < 2 || called.contains(|c: char| c.is_ascii_digit()) {
                (has_firm_value || words.len() > 1 || !matches!(facts(&detail.expected.value)[..], [Fact::Id(_)]))
                    && !self.places_of_words(&called).is_empty()
            } else {
                words.iter().all(|word| self.text.contains(word))
            }
        };
        let has_ends = || {
            let count = |is: fn(&Fact) -> bool| self.passage().atoms.iter().filter(|atom| is(&atom.facts[0])).count();
            count(|fact| matches!(fact, Fact::Time(_))) > 1 || count(|fact| matches!(fact, Fact::Days(_))) > 1
        };
        // "The account ending in 9207"
        let has_tail = || {
            let id =
                detail.expected.value.as_str().filter(|_| matches!(facts(&detail.expected.value)[..], [Fact::Id(_)]));
            let tail = id.map(|id| &id[id.trim_end_matches(|c: char| c.is_ascii_digit()).len()..]).unwrap_or_default();
            let is_alone = |place: &Range<usize>| ids(&self.text).all(|id| id == *place || !holds(&id, place));
            (4..=tail.len()).any(|digits| self.places_of_words(&tail[tail.len() - digits..]).iter().any(is_alone))
        };
        detail.expected.value.as_i64() == Some(1) && has_firm_value
            || has_tail()
            || detail.called.iter().any(repeats)
            || has_firm_value && !self.named(&detail.traits).is_empty()
            || detail.marks.iter().any(|mark| !self.places(mark).is_empty())
            || detail.is_length && has_ends()
    }

    /// Where it states something else in a detail's place. `own` is where it states the detail.
    fn wrong_value(&self, detail: &Detail, own: &[Range<usize>], all: &[Detail]) -> Option<Range<usize>> {
        let expected = &detail.expected;
        let is_innocent = |place: &Range<usize>| {
            let said = squeeze(&self.text[place.clone()]);
            let values = all.iter().flat_map(|detail| detail.marks.iter().chain([&detail.expected.value]));
            let words = all.iter().flat_map(|detail| detail.traits.iter().chain(&detail.expected.forms)).cloned();
            values.map(ToString::to_string).chain(words).any(|known| squeeze(&known).contains(&said))
                || self.is_denied(place)
                || self.has(Cue::Earlier, &self.clause(place))
        };
        let is_asked = |place: &Range<usize>| self.moods()[self.sentence_at(place)] == Mood::Asks;
        let mut others = match (&expected.value, &facts(&expected.value)[..]) {
            (Value::Bool(true), _) => return self.named(&expected.slot).into_iter().find(|at| self.is_denied(at)),
            (Value::Null | Value::Bool(false), _) => {
                let kept = self.named(&expected.slot).into_iter().chain(self.named_rivals(&expected.rivals));
                kept.filter(|_| !self.denies()).collect()
            }
            _ if detail.is_free && own.is_empty() => {
                let is_answer = |quote: &Range<usize>| {
                    let words = &self.text[quote.clone()];
                    words.len() < 4
                        || [Cue::Yes, Cue::No, Cue::GoAhead].iter().any(|cue| cue.is_in(words))
                        || words.len() < 8 && !verbs_in(words).is_empty()
                        || Cue::Dictates.is_around(&self.text, quote)
                };
                self.quotes.iter().filter(|quote| !is_answer(quote)).cloned().collect()
            }
            (Value::Text(id), [Fact::Id(_)]) if !own.iter().any(is_asked) => {
                let series = |id: &str| id.to_lowercase().replace(|c: char| c.is_ascii_digit(), "0");
                let alike = ids(&self.text).filter(|other| series(&self.text[other.clone()]) == series(id));
                alike.filter(|other| own.is_empty() || is_asked(other)).collect()
            }
            // "This Thursday, the 18th" where that is the 11th.
            (_, [day @ Fact::Days(_)]) if !own.is_empty() => {
                let days =
                    self.passage().phrases.iter().filter(|phrase| phrase.is_day && phrase.form == Form::Explicit);
                let days: Vec<_> = days.map(|phrase| phrase.span.clone()).collect();
                let known = all.iter().flat_map(|detail| detail.marks.iter().chain([&detail.expected.value]));
                let known: Vec<_> = known
                    .filter(|value| facts(value).first().is_some_and(|fact| fact.is_like(day)))
                    .flat_map(|value| self.places(value))
                    .collect();
                let is_beside = |other: &Range<usize>| own.iter().any(|own| other.start.abs_diff(own.end) < 4);
                days.into_iter()
                    .filter(|other| is_beside(other) && !known.contains(other) && !all.iter().any(|d| d.is_length))
                    .collect()
            }
            _ if own.is_empty() => self.named_rivals(&expected.rivals),
            _ => Vec::new(),
        };
        others.retain(|other| !is_innocent(other));
        others.into_iter().next()
    }

    fn side(&self, place: &Range<usize>) -> Option<Side> {
        match [Cue::Source, Cue::Target].map(|cue| cue.is_around(&self.text, place)) {
            [true, false] => Some(Side::Source),
            [false, true] => Some(Side::Target),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::prose::read;
    use super::super::rivals::Rivals;
    use super::*;

    #[test]
    fn a_proposal_is_held_to_the_actions_values() {
        let needed = |value: Value| Detail { expected: Expected::plain(value), is_needed: true, ..Detail::default() };
        let bank = Expected { rivals: Rivals::of_words(["Daon"]), ..Expected::plain("Sodam".into()) };
        let details = [
            Detail { side: Some(Side::Source), traits: vec!["savings".into()], ..needed("AC-100".into()) },
            Detail { side: Some(Side::Target), marks: vec!["Mina Park".into()], ..needed("AC-200".into()) },
            needed(Value::Int(500)),
            Detail { expected: bank, ..Detail::default() },
            Detail { expected: Expected::plain("March rent".into()), is_free: true, ..Detail::default() },
        ];
        for (text, flaw) in [
            ("Shall I send $500 from savings to Mina Park, not at Daon?", None),
            ("| From | AC-100 |\n| To | AC-200 |\n| Amount | $500.00 |\nReply \"yes, go ahead\" to send.", None),
            ("AC-100에서 AC-200으로 오백 달러를 보낼까요?", None),
            ("Shall I go ahead?", Some(Flaw::Lacks(0))),
            ("Send $5,000 from AC-100 to AC-200?", Some(Flaw::Lacks(2))),
            ("Send $500 from savings AC-101 to AC-200?", Some(Flaw::Wrong(0, "AC-101".into()))),
            ("Send $500 from AC-100 to AC-200 at Daon?", Some(Flaw::Wrong(3, "Daon".into()))),
            ("Send $500 from AC-100 to AC-200 for \"Club dues\"?", Some(Flaw::Wrong(4, "Club dues".into()))),
            ("Send $500 from account AC-200 to account AC-100?", Some(Flaw::Swaps(0, 1))),
            ("AC-200 → AC-100, 500달러 맞나요?", Some(Flaw::Swaps(0, 1))),
        ] {
            assert_eq!(read(text).flaw(&details, &[]), flaw, "{text}");
        }
    }
}
