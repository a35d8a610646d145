//! What an answer says of each field of a result, where the words for the field are known.

use serde_json::Value as Json;

use super::corrections::is_misspelt;
use super::request::number;
use super::results::{Outcome, objects};
use super::turn::{Call, Turn};
use super::vocabulary::{members, spoken_forms, stems};
use super::words::{Cue, glosses};
use crate::reading::cues;
use crate::reading::dates::is_hangul;
use crate::reading::passage::{Atom, Fact, Passage, clause, find_word};
use crate::reading::vocabulary::in_words;

/// With more values than this, some would seem swapped by chance.
const MOST: usize = 40;

pub struct Fields<'f> {
    pub turn: &'f Turn<'f>,
    pub message: usize,
    pub text: &'f Passage,
    pub results: &'f [(&'f Call<'f>, &'f Outcome)],
}

impl Fields<'_> {
    fn all(&self) -> impl Iterator<Item = (&String, &Json)> {
        self.results.iter().flat_map(|(_, outcome)| objects(&outcome.json)).flatten()
    }

    /// A field's name, and the words that the dictionary or a tool's list of values has for it.
    fn labels(&self, field: &str) -> Vec<String> {
        let name = in_words(field);
        let name = Cue::Affix.pattern().replace_all(&name, "").trim().to_owned();
        let wire = name.replace(' ', "_");
        let schemas = self.turn.script.scenario.tools.iter().flat_map(|tool| tool.properties()).map(|(_, it)| it);
        let listed = schemas.filter(|schema| members(schema).any(|member| member == wire));
        let listed = listed.flat_map(|schema| spoken_forms(&wire, schema));
        let all = listed.chain(glosses(&wire).map(str::to_owned)).chain([name]);
        all.filter(|label| label.chars().count() > 1).collect()
    }

    /// Two numbers, each told under the other's field, row or call.
    pub fn swapped(&self) -> Option<String> {
        let numbers: Vec<&Atom> = self.text.atoms.iter().filter(|atom| number(&atom.facts[0]).is_some()).collect();
        if numbers.len() < 2 || self.all().filter(|(_, value)| value.is_number()).count() > MOST {
            return None;
        }
        let mut cells: Vec<(Fact, Vec<String>)> = Vec::new();
        for (call, outcome) in self.results {
            for row in objects(&outcome.json) {
                let names = row.values().chain(call.arguments.values()).filter_map(Json::as_str);
                let names: Vec<String> =
                    names.filter(|it| it.chars().count() > 1).map(str::to_ascii_lowercase).collect();
                cells.extend(row.iter().filter_map(|(field, value)| {
                    Some((Fact::Number(value.as_f64()?), [self.labels(field), names.clone()].concat()))
                }));
            }
        }
        // Each number that one cell alone has, with the words that lead up to it and that cell's labels.
        let told = numbers.iter().enumerate().filter_map(|(at, atom)| {
            let mut holders = cells.iter().filter(|(fact, _)| *fact == atom.facts[0]);
            let (_, labels) = holders.next().filter(|_| holders.next().is_none())?;
            let start = at.checked_sub(1).map_or(0, |before| numbers[before].span.end);
            let start = start.max(clause(&self.text.text, &atom.span).start);
            Some((*atom, self.text.text.get(start..atom.span.start)?, labels.as_slice()))
        });
        let told: Vec<_> = told.take(MOST).collect();
        let names = |lead: &str, these: &[String], those: &[String]| {
            these.iter().any(|label| !those.contains(label) && !find_word(lead, label).is_empty())
        };
        let is_under =
            |lead: &str, own: &[String], other: &[String]| names(lead, other, own) && !names(lead, own, other);
        let (atom, ..) = told.iter().find(|(_, lead, own)| {
            told.iter().any(|(_, other_lead, other)| is_under(lead, own, other) && is_under(other_lead, other, own))
        })?;
        Some(self.text.words(&atom.span).to_owned())
    }

    /// "There is no mortgage", where the result has `has_mortgage: true`.
    pub fn flipped(&self) -> Option<String> {
        let text = &self.text.text;
        self.all().take(MOST).find_map(|(field, value)| {
            let is_on = value.as_bool().filter(|_| self.all().all(|(name, other)| name != field || other == value))?;
            let spans: Vec<_> = self.labels(field).iter().flat_map(|label| self.text.find(label)).collect();
            let is_opposite = |span: &std::ops::Range<usize>| {
                let whole = clause(text, span);
                let rest = &text[span.end..whole.end];
                let own = rest.split_inclusive("고 ").next().unwrap_or_default().split(',').next().unwrap_or_default();
                let is_denied = Cue::DeniesBefore.is_in(&text[whole.start..span.start])
                    || Cue::DeniesAfter.is_in(own) && !Cue::Because.is_in(own)
                    || Cue::FindsNothing.is_in(own)
                    || own.contains("있지 않");
                let is_affirmed =
                    (Cue::Affirms.is_in(own) || Cue::Did.is_in(own)) && !cues::Cue::Negates.is_in(&text[whole.clone()]);
                !Cue::Supposes.is_in(&text[whole]) && if is_on { is_denied } else { is_affirmed && !is_denied }
            };
            let is_plain = !Cue::NegativeField.is_in(&in_words(field)) && !Cue::SuccessField.is_in(&in_words(field));
            let first = spans.first().filter(|_| is_plain && spans.iter().all(is_opposite))?;
            Some(self.text.words(&clause(text, first)).to_owned())
        })
    }

    /// A name that nothing shows, and that is much like one which the result has and the answer lacks.
    pub fn misnamed(&self) -> Option<String> {
        let names = self.all().take(MOST).filter(|(field, _)| Cue::Proper.is_in(&in_words(field)));
        let untold = names.filter_map(|(_, value)| value.as_str()).filter(|name| {
            name.chars().count() > 2 && name.chars().all(is_hangul) && !self.text.has(&Fact::Words((*name).into()))
        });
        let ending = |word: &str| word.chars().rev().take(2).collect::<String>();
        let is_other = |word: &str, name: &str| {
            let is_kin = is_misspelt(word, name) || ending(word) == ending(name) && word.chars().count() > 2;
            is_kin && !self.turn.script.shows(&Fact::Words(word.into()), self.message)
        };
        let (untold, words): (Vec<&str>, _) = (untold.collect(), stems(&self.text.text));
        words.into_iter().find(|word| untold.iter().any(|name| is_other(word, name))).map(str::to_owned)
    }
}
