//! What an answer says of each field of a result, where the words for the field are known.

use std::ops::Range;

use serde_json::Value as Json;

use super::corrections::is_misspelt;
use super::request::number;
use super::results::{Outcome, objects};
use super::turn::{Call, Leaf, Turn};
use super::vocabulary::{bare_name, meaning, members, spoken_forms, stems};
use super::words::{Cue, glosses};
use crate::interop::authoring::plain;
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

/// A value of a result.
struct Cell<'c> {
    field: &'c str,
    fact: Fact,
    /// The words for its field, and for a number those of its row and its call too.
    labels: Vec<String>,
}

/// Where an answer tells a cell's value.
struct Told<'t> {
    span: Range<usize>,
    /// The words that lead up to it.
    lead: &'t str,
    cell: &'t Cell<'t>,
}

impl Fields<'_> {
    fn all(&self) -> impl Iterator<Item = (&String, &Json)> {
        self.results.iter().flat_map(|(_, outcome)| objects(&outcome.json)).flatten()
    }

    /// A field's name, and the words that the dictionary or a tool's list of values has for it.
    fn labels(&self, field: &str) -> Vec<String> {
        let wire = bare_name(field);
        let schemas = self.turn.script.scenario.tools.iter().flat_map(|tool| tool.properties()).map(|(_, it)| it);
        let listed = schemas.filter(|schema| members(schema).any(|member| member == wire));
        let listed = listed.flat_map(|schema| spoken_forms(&wire, schema));
        let all = listed.chain(glosses(&wire).map(str::to_owned)).chain([wire.replace('_', " ")]);
        all.filter(|label| label.chars().count() > 1).collect()
    }

    /// A value that is told under another's field, row or call.
    pub fn misplaced(&self) -> Option<String> {
        if self.all().filter(|(_, value)| value.is_number()).count() > MOST {
            return None;
        }
        let mut cells = Vec::new();
        for (call, outcome) in self.results {
            for row in objects(&outcome.json) {
                let names = row.values().chain(call.arguments.values()).filter_map(Json::as_str);
                let names = names.filter(|it| it.chars().count() > 1).map(str::to_ascii_lowercase);
                let names: Vec<String> = names.chain(call.leaves.iter().flat_map(with_noun)).collect();
                cells.extend(row.iter().filter_map(|(field, value)| {
                    let labels = [self.labels(field), names.clone()].concat();
                    Some(Cell { field, fact: Fact::Number(value.as_f64()?), labels })
                }));
            }
        }
        // The five of Five Points is part of a name.
        let is_in_name = |atom: &Atom| {
            let said = &self.text.text[atom.span.clone()];
            said.starts_with(char::is_alphabetic)
                && self.results.iter().any(|(_, outcome)| !find_word(&outcome.words, said).is_empty())
        };
        let numbers = self.text.atoms.iter().filter(|atom| number(&atom.facts[0]).is_some() && !is_in_name(atom));
        let numbers = numbers.map(|atom| {
            let mut holders = cells.iter().filter(|cell| cell.fact == atom.facts[0]);
            (atom.span.clone(), holders.next().filter(|_| holders.next().is_none()))
        });
        let (numbers, texts) = (self.told(numbers, &cells), self.texts());
        let names = self.told(texts.iter().map(|(span, cell)| (span.clone(), Some(cell))), &[]);
        let stands_in = |told: &&Told| {
            let mut untold = cells.iter().filter(|cell| !self.text.has(&cell.fact));
            untold.any(|other| self.is_given_for(told, other))
        };
        let wrong = swapped(&numbers).or_else(|| swapped(&names)).or_else(|| numbers.iter().find(stands_in));
        let wrong = wrong.or_else(|| names.iter().find(|told| self.is_named_for_another(told)))?;
        Some(self.text.words(&wrong.span).to_owned())
    }

    /// Whether a text is given as the value of another field, whose own is not told.
    fn is_named_for_another(&self, told: &Told) -> bool {
        let is_untold = |text: &str| {
            let is_told = |word: &str| word.chars().count() > 1 && self.text.has(&Fact::Words(word.into()));
            text.starts_with(is_hangul) && !text.split(' ').any(is_told)
        };
        let mut others = self.all().take(MOST).filter(|(_, value)| value.as_str().is_some_and(is_untold));
        Cue::Equals.is_in(&self.text.text[told.span.end..])
            && others.any(|(field, _)| {
                self.is_given_for(told, &Cell { field, fact: told.cell.fact.clone(), labels: self.labels(field) })
            })
    }

    /// The values that one cell alone has, among some that are in the order of the text. Numbers may share the words
    /// that lead up to them, as long as no label of `cells` stands between.
    fn told<'t>(
        &'t self,
        values: impl Iterator<Item = (Range<usize>, Option<&'t Cell<'t>>)>,
        cells: &[Cell],
    ) -> Vec<Told<'t>> {
        let (mut start, mut end) = (0, 0);
        let told = values.filter_map(|(span, cell)| {
            // In "line A made 300, 12 of them faulty" the one label leads up to both.
            let between = self.text.text.get(end..span.start).unwrap_or_default();
            let is_labelled = cells.iter().flat_map(|it| &it.labels).any(|label| !find_word(between, label).is_empty());
            let is_new = cells.is_empty() || is_labelled || between.split_whitespace().count() > 2;
            (start, end) = (if is_new { end } else { start }.max(clause(&self.text.text, &span).start), span.end);
            Some(Told { cell: cell?, lead: self.text.text.get(start..span.start)?, span })
        });
        told.take(MOST).collect()
    }

    /// Where the answer tells each text of the result, by the longest word that no other text has.
    fn texts(&self) -> Vec<(Range<usize>, Cell<'_>)> {
        let all: Vec<_> = self.all().filter_map(|(field, value)| Some((field, value.as_str()?))).take(MOST).collect();
        let is_own = |word: &&str| word.chars().count() > 1 && all.iter().filter(|it| it.1.contains(word)).count() == 1;
        let told = all.iter().filter_map(|&(field, text)| {
            let word = text.split(' ').filter(is_own).max_by_key(|word| word.len())?.to_ascii_lowercase();
            let span = self.text.find(&word).into_iter().next()?;
            Some((span, Cell { field, fact: Fact::Words(word), labels: self.labels(field) }))
        });
        let mut told: Vec<_> = told.collect();
        told.sort_by_key(|(span, _)| span.start);
        told
    }

    /// Whether the words right beside a number name another cell, and nothing in its clause names its own.
    fn is_given_for(&self, told: &Told, other: &Cell) -> bool {
        let is_subject = |label: &String| {
            !told.cell.labels.contains(label)
                && find_word(told.lead, label).iter().any(|span| Cue::Attributes.is_in(&told.lead[span.end..]))
        };
        other.labels.iter().any(is_subject) && !names(self.text.clause(&told.span), told.cell, other)
            || Cue::Remains.is_in(&self.text.text[told.span.end..])
                && Cue::Spent.is_in(told.cell.field)
                && !Cue::Remainder.is_in(told.cell.field)
                && Cue::Remainder.is_in(other.field)
    }

    /// "There is no mortgage", where the result has `has_mortgage: true`.
    pub fn flipped(&self) -> Option<String> {
        let text = &self.text.text;
        self.all().take(MOST).find_map(|(field, value)| {
            let is_on = value.as_bool().filter(|_| self.all().all(|(name, other)| name != field || other == value))?;
            let spans: Vec<_> = self.labels(field).iter().flat_map(|label| self.text.find(label)).collect();
            let is_opposite = |span: &Range<usize>| {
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
        let (script, words) = (self.turn.script, stems(&self.text.text));
        let is_new = |word: &str| !script.shows(&Fact::Words(word.into()), self.message);
        let is_untold = |word: &str| word.chars().all(is_hangul) && !self.text.has(&Fact::Words(word.into()));
        let ending = |word: &str| word.chars().rev().take(2).collect::<String>();
        let other = self.all().take(MOST).find_map(|(field, value)| {
            let (parts, is_proper): (Vec<&str>, _) =
                (value.as_str()?.split(' ').collect(), Cue::Proper.is_in(&in_words(field)));
            let is_other = |index: &usize| {
                let word = words[*index];
                let is_person = |name: &&str| name.chars().count() == 3 && Cue::Person.is_in(&format!("{name}님"));
                let is_kin = match parts[..] {
                    [name] if is_proper && name.chars().count() > 2 && word.chars().count() > 2 => {
                        is_untold(name) && (is_misspelt(word, name) || ending(word) == ending(name))
                    }
                    // 곤지암 허브 for 옥천 허브.
                    [name, noun] if is_proper && words.get(index + 1) == Some(&noun) => {
                        is_untold(name)
                            && self.text.text.contains(&format!("{word} {noun}"))
                            && word.chars().count() > 1
                            && !Cue::Determiner.is_in(word)
                            && !Cue::Nameless.is_in(word)
                    }
                    _ => parts.iter().copied().filter(is_person).any(|it| is_misspelt(word, it) && is_untold(it)),
                };
                is_kin && is_new(word)
            };
            (0..words.len()).find(is_other)
        })?;
        Some(words[other].to_owned())
    }
}

/// An argument that is too short to be found alone, with its noun: A라인, 2 공장, line A.
fn with_noun(leaf: &Leaf) -> Vec<String> {
    let (value, about) = (plain(leaf.value).to_ascii_lowercase(), meaning(leaf.schema));
    let noun = about.split([' ', '(']).next().filter(|noun| noun.starts_with(is_hangul)).unwrap_or(leaf.name);
    let forms = [format!("{value}{noun}"), format!("{value} {noun}"), format!("{noun} {value}")];
    forms.into_iter().filter(|_| value.chars().count() == 1).collect()
}

/// Whether a text has a label of one cell that the other lacks.
fn names(text: &str, cell: &Cell, other: &Cell) -> bool {
    cell.labels.iter().any(|label| !other.labels.contains(label) && !find_word(text, label).is_empty())
}

/// The first of two values that each stand under the other's label.
fn swapped<'s, 't>(told: &'s [Told<'t>]) -> Option<&'s Told<'t>> {
    let is_under =
        |it: &Told, other: &Told| names(it.lead, other.cell, it.cell) && !names(it.lead, it.cell, other.cell);
    told.iter().find(|it| told.iter().any(|other| is_under(it, other) && is_under(other, it)))
}
