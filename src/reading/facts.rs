//! Whether a text tells a fact, or states another in its place.

use std::ops::Range;

use chrono::Timelike;

use super::Prose;
use super::cues::{Cue, stems};
use super::dates::{Period, is_hangul};
use super::figures::is_near;
use super::numbers;
use super::passage::{Fact, squeeze};
use super::rivals::Rivals;
use crate::base::value::Value;

/// A value, with the words by which it and its rivals are said.
#[derive(Debug, Clone, Default)]
pub struct Expected {
    pub value: Value,
    /// Its spoken forms, beside the value itself.
    pub forms: Vec<String>,
    pub rivals: Rivals,
    /// The names of what it is the value of. A yes or no is told by them.
    pub slot: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Telling {
    Tells,
    /// It states this in its place, or beside it as an alternative.
    Other(String),
    Silent,
}

impl Expected {
    pub fn plain(value: Value) -> Self {
        Self { value, ..Self::default() }
    }
}

impl Prose<'_> {
    /// A list is told where each of its items is, and an object where each of its fields is.
    pub fn tells(&self, expected: &Expected) -> Telling {
        let parts: Vec<&Value> = match &expected.value {
            Value::Bool(truth) => return self.tells_truth(*truth, &expected.slot),
            Value::Null => return if Cue::Nothing.is_in(&self.own) { Telling::Tells } else { Telling::Silent },
            Value::List(items) => items.iter().collect(),
            Value::Object(fields) => fields.iter().map(|(_, field)| field).collect(),
            _ => return self.tells_one(expected),
        };
        let mut tellings =
            parts.into_iter().map(|part| self.tells(&Expected { value: part.clone(), ..expected.clone() }));
        tellings.find(|telling| *telling != Telling::Tells).unwrap_or(Telling::Tells)
    }

    /// Whether it plainly does not tell a fact that another text tells in words of its own: it opens with the wrong one
    /// of yes and no, or has no sign of the fact and none of the other's words.
    pub fn strays_from(&self, other: &Prose, expected: &Expected) -> bool {
        let by_opening = Expected::plain(expected.value.clone());
        let contradicts = matches!(expected.value, Value::Bool(_))
            && other.tells(&by_opening) == Telling::Tells
            && matches!(self.tells(&by_opening), Telling::Other(_));
        let is_beside_it = || !stems(&other.own).iter().any(|stem| self.own.contains(stem)) && !self.denies();
        contradicts || self.tells(expected) == Telling::Silent && is_beside_it()
    }

    fn tells_one(&self, expected: &Expected) -> Telling {
        let own = self.affirmed(expected);
        let others = self.rivals(expected, &own);
        let hedges = |other: &&Range<usize>| {
            own.iter().any(|own| {
                let between = self.text.get(own.end.min(other.end)..own.start.max(other.start));
                between.is_some_and(|between| between.len() < 24 && Cue::Either.is_in(between))
            })
        };
        let in_words = match expected.value.as_i64() {
            Some(0) => Cue::Nothing.is_in(&self.own),
            Some(1) => Cue::Single.is_in(&self.own),
            _ => false,
        };
        match others.iter().find(hedges).or(others.first().filter(|_| own.is_empty() && !in_words)) {
            Some(other) => Telling::Other(self.words(other).into()),
            None if own.is_empty() && !in_words => Telling::Silent,
            None => Telling::Tells,
        }
    }

    /// Where it states a value, and does not deny it.
    pub(super) fn affirmed(&self, expected: &Expected) -> Vec<Range<usize>> {
        let mut places = self.places(&expected.value);
        places.extend(expected.forms.iter().flat_map(|form| self.places_of_words(form)));
        // "Daon" is not stated by "Daon Asia", where that is another value.
        let rivals: Vec<_> = if places.is_empty() { Vec::new() } else { self.named_rivals(&expected.rivals) };
        places.retain(|own| !rivals.iter().any(|rival| holds(rival, own) && rival != own) && !self.is_denied(own));
        places
    }

    /// Where it states another value that could stand in the place of one. `own` is where it states that one.
    fn rivals(&self, expected: &Expected, own: &[Range<usize>]) -> Vec<Range<usize>> {
        let mut places = self.named_rivals(&expected.rivals);
        if let Some(fact) = facts(&expected.value).pop().filter(|fact| !matches!(fact, Fact::Words(_))) {
            let alike = self.passage().atoms.iter().filter(|atom| atom.facts.iter().any(|other| other.is_like(&fact)));
            places.extend(alike.map(|atom| atom.span.clone()));
        }
        places.retain(|other| !own.iter().any(|own| holds(own, other) || holds(other, own)) && !self.is_denied(other));
        places
    }

    pub(super) fn named(&self, forms: &[String]) -> Vec<Range<usize>> {
        forms.iter().flat_map(|form| self.places_of_words(form)).collect()
    }

    pub(super) fn is_denied(&self, place: &Range<usize>) -> bool {
        Cue::Without.is_around(&self.text, place)
    }

    /// Where it states a value, in any spelling.
    pub fn places(&self, value: &Value) -> Vec<Range<usize>> {
        let meaning = |fact: &Fact| {
            let atoms = self.passage().atoms.iter().filter(|atom| atom.means(fact));
            atoms.map(|atom| atom.span.clone()).collect::<Vec<_>>()
        };
        // Only text that opens with a digit may be a number, a day or a time.
        if let Some(words) = value.as_str().filter(|text| text.starts_with(char::is_alphabetic)) {
            return self.places_of_words(words);
        }
        match (value, &facts(value)[..]) {
            (Value::List(items), _) => items.iter().flat_map(|item| self.places(item)).collect(),
            (Value::Object(fields), _) => fields.iter().flat_map(|(_, field)| self.places(field)).collect(),
            (_, [Fact::Number(number)]) => self.places_of_number(number.abs()),
            (_, [day @ Fact::Days(_), time]) if !meaning(day).is_empty() => meaning(time),
            (_, [fact @ (Fact::Days(_) | Fact::Time(_))]) => meaning(fact),
            (Value::Text(text), _) => self.places_of_words(text),
            _ => Vec::new(),
        }
    }

    fn places_of_number(&self, wanted: f64) -> Vec<Range<usize>> {
        let means = |number: &numbers::Number| {
            // 300만 is not 300, though a parameter in those units would take it so.
            let is_scaled_down = |meaning: f64| meaning * 999.0 < number.value;
            let is_it = |meaning: f64| is_near(meaning, wanted) && !is_scaled_down(meaning);
            !number.is_doubtful && (is_it(number.value) || number.meanings(&self.text).into_iter().any(is_it))
        };
        // A small number may be a day of the month or an hour.
        let is_part = |span: &Range<usize>| {
            let is_other = |fact: &Fact| matches!(fact, Fact::Time(_) | Fact::Id(_));
            let passage = self.passage();
            passage.atoms.iter().any(|atom| holds(&atom.span, span) && atom.facts.first().is_some_and(is_other))
                || passage.phrases.iter().any(|phrase| phrase.is_day && holds(&phrase.span, span))
        };
        let found = self.numbers().iter().filter(|number| means(number));
        found.filter(|number| number.value > 60.0 || !is_part(&number.span)).map(|number| number.span.clone()).collect()
    }

    /// Where some words stand whole, whatever their case, spacing and punctuation.
    pub(super) fn places_of_words(&self, words: &str) -> Vec<Range<usize>> {
        let letters = squeeze(words);
        let Some(first) = letters.chars().next().filter(|_| self.letters().contains(&letters)) else {
            return Vec::new();
        };
        let in_word = |c: char| c.is_ascii_alphanumeric();
        let place = |start: usize| {
            let mut rest =
                self.text[start..].char_indices().take(4 * letters.len()).filter(|(_, c)| c.is_alphanumeric());
            let mut end = start;
            for letter in letters.chars() {
                let (at, c) =
                    rest.next().filter(|(_, c)| *c == letter || !c.is_ascii() && c.to_lowercase().eq([letter]))?;
                end = start + at + c.len_utf8();
            }
            let (before, after) = (&self.text[..start], &self.text[end..]);
            let after =
                if letters.ends_with(char::is_alphabetic) { after.strip_prefix('s').unwrap_or(after) } else { after };
            let runs_on = in_word(first) && before.ends_with(in_word)
                || letters.ends_with(in_word) && after.starts_with(in_word)
                || letters.chars().count() < 3 && is_hangul(first) && before.ends_with(is_hangul);
            (!runs_on).then_some(start..end)
        };
        // Only letters beyond ASCII may still be capitals.
        let capital = first.to_uppercase().next().filter(|capital| !capital.is_ascii() && *capital != first);
        let starts = [first].into_iter().chain(capital).flat_map(|c| self.text.match_indices(c));
        starts.filter_map(|(start, _)| place(start)).collect()
    }

    /// By the slot's words with or without a negation in their clause, or else by an opening yes or no.
    fn tells_truth(&self, truth: bool, slot: &[String]) -> Telling {
        let names: Vec<String> = slot.iter().map(|name| name.to_lowercase().replace('_', " ")).collect();
        let starts_word = |at: &usize| !self.own[..*at].ends_with(|c: char| c.is_ascii_alphanumeric());
        let place = |name: &String| {
            let mut words = stems(name).into_iter().rev();
            words.find_map(|stem| {
                self.own.match_indices(stem).map(|(at, _)| at).find(starts_word).map(|at| at..at + stem.len())
            })
        };
        let is_stated = |place: &Range<usize>| !self.sentences[self.sentence_at(place)].is_question;
        let clause = names.iter().filter_map(place).find(is_stated).map(|place| self.clause(&place));
        let by_words =
            clause.map(|clause| (!self.has(Cue::Negates, &clause) && !self.has(Cue::Fails, &clause), clause));
        let opening = self.sentences.first().and_then(|first| {
            let said = [(Cue::No, false), (Cue::Yes, true)].into_iter().find(|(cue, _)| self.has(*cue, &first.span));
            said.map(|(_, said)| (said, first.span.clone()))
        });
        match by_words.or(opening) {
            Some((said, _)) if said == truth => Telling::Tells,
            Some((_, place)) => Telling::Other(self.words(&place).into()),
            None => Telling::Silent,
        }
    }
}

pub(super) fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// What a scalar comes to. A record holds dates and times as text.
pub(super) fn facts(value: &Value) -> Vec<Fact> {
    match value {
        Value::Int(_) | Value::Float(_) => value.as_f64().map(Fact::Number).into_iter().collect(),
        Value::Date(date) => vec![Fact::Days(Period::day(*date))],
        Value::Time(seconds) => vec![Fact::Time(*seconds)],
        Value::Moment(at) => vec![Fact::Days(Period::day(at.date())), Fact::Time(at.num_seconds_from_midnight())],
        Value::Text(text) => Fact::of_text(text),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::prose::read;
    use super::*;

    fn strings(words: &[&str]) -> Vec<String> {
        words.iter().map(ToString::to_string).collect()
    }

    fn assert_tells(expected: &Expected, right: &[&str], other: &[&str], silent: &[&str]) {
        for text in right {
            assert_eq!(read(text).tells(expected), Telling::Tells, "{text}");
        }
        for text in other {
            assert!(matches!(read(text).tells(expected), Telling::Other(_)), "{text}");
        }
        for text in silent {
            assert_eq!(read(text).tells(expected), Telling::Silent, "{text}");
        }
    }

    fn plain(value: serde_json::Value) -> Expected {
        Expected::plain(serde_json::from_value(value).unwrap())
    }

    #[test]
    fn money_is_told_in_any_spelling() {
        let right =
            ["**₩3,000,000**", "3 million won", "three million", "KRW 3M", "삼백만 원", "300만원입니다", "3백만 원"];
        assert_tells(&plain(json!(3_000_000)), &right, &["30만 원", "300 won", "3,000,000 or 4,000,000"], &["A lot."]);
        assert_tells(&plain(json!(1250.5)), &["$1,250.50"], &["$1,250"], &[]);
    }

    #[test]
    fn a_count_is_not_told_by_a_date_a_time_or_an_id() {
        let silent = ["It is due on March 3 at 3 pm, as AB-3.", "3월 3일입니다."];
        assert_tells(
            &plain(json!(3)),
            &["Three are left.", "세 건입니다.", "3, not 4."],
            &["4, not 3.", "2 or 3"],
            &silent,
        );
        assert_tells(&plain(json!(0)), &["There are none.", "한 건도 없습니다."], &["There are 2."], &[]);
        assert_tells(&plain(json!(1)), &["Just a single flight.", "하나뿐입니다."], &["Two flights."], &[]);
        assert_tells(&plain(json!(150)), &["2 hours 30 minutes", "2시간 반"], &["2 hours 15 minutes"], &[]);
    }

    #[test]
    fn dates_and_times_are_told_in_any_spelling() {
        let right = ["Thursday, March 12th", "the day after tomorrow", "3월 12일", "2026-03-12"];
        assert_tells(&plain(json!("2026-03-12")), &right, &["March 13", "내일입니다"], &["At 12."]);
        assert_tells(&plain(json!("14:30")), &["2:30 p.m.", "오후 2시 반"], &["2:30 am"], &["Later."]);
        assert_tells(&plain(json!("2026-03-12T14:30:00")), &["March 12 at 14:30"], &["March 13 at 14:30"], &[]);
    }

    #[test]
    fn names_ids_and_enums_are_told_by_their_words() {
        let name = Expected { forms: strings(&["박도윤"]), ..plain(json!("Doyun Park")) };
        assert_tells(&name, &["It's doyun park's.", "박도윤 고객님입니다."], &[], &["Doyun Parker"]);
        assert_tells(&plain(json!("ST-204")), &["st‑204", "ST 204를"], &["ST-2045"], &[]);
        let (forms, rivals) = (strings(&["수령 완료"]), Rivals::of_words(["pending", "partly received", "대기"]));
        let status = Expected { forms, rivals, ..plain(json!("received")) };
        let other = ["It is pending.", "It was partly received.", "Received or pending.", "대기 중입니다."];
        assert_tells(&status, &["Received, not pending.", "수령완료 상태입니다."], &other, &["It is not received."]);
        assert_tells(&plain(json!(["Seoul", "Busan"])), &["Busan and Seoul"], &[], &["Only Seoul"]);
    }

    #[test]
    fn a_yes_or_no_is_told_by_the_slots_words_or_an_opening_answer() {
        let pool = |truth| Expected { slot: strings(&["has_pool", "수영장"]), ..plain(json!(truth)) };
        let yes = ["Yes!", "It has a pool, but no gym.", "네, 수영장이 있습니다."];
        let no = ["No.", "It doesn't have a pool.", "네, 확인해 보니 수영장은 없습니다.", "아니요."];
        assert_tells(&pool(true), &yes, &no, &["It has a gym.", "Do you want a pool?"]);
        assert_tells(&pool(false), &no, &yes, &["No problem, let me see."]);
    }
}
