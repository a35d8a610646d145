//! A name or a listed value, where the user has since chosen another.

use std::ops::Range;

use serde_json::Value as Json;

use super::corrections::{is_chosen, is_misspelt, reconsiders};
use super::finding::{Findings, Rule};
use super::request::{Case, Fault, is_taken_back};
use super::results::objects;
use super::turn::{Leaf, Turn};
use super::vocabulary::{meaning, members, spoken_forms, stems};
use super::words::Cue;
use crate::base::error::Severity;
use crate::reading::cues;
use crate::reading::dates::is_hangul;
use crate::reading::passage::{Atom, Fact, Passage, clause, find_word, squeeze};

/// Where a text picks something by name: the 익산 of 익산으로 해 주세요.
pub fn picks(said: &Passage) -> impl Iterator<Item = Range<usize>> {
    Cue::Picks.captured(&said.text).filter(|span| {
        !Cue::Nameless.is_in(&said.text[span.clone()])
            && said.atoms.iter().all(|atom| atom.span.end <= span.start || span.end <= atom.span.start)
            && !is_taken_back(said, span)
            && !Cue::Conditional.is_in(said.clause(span))
    })
}

/// How a user would say a text, in lower case.
fn forms(leaf: &Leaf) -> Vec<String> {
    let Some(value) = leaf.value.as_str() else { return Vec::new() };
    match members(leaf.schema).next() {
        Some(_) => [spoken_forms(value, leaf.schema), vec![value.to_ascii_lowercase()]].concat(),
        None => Some(value.to_ascii_lowercase()).filter(|name| name.chars().count() > 1).into_iter().collect(),
    }
}

/// Whether a word is that of a value which the turn's calls pass.
fn is_taken(turn: &Turn, word: &str) -> bool {
    let holds = |form: String| squeeze(&form).contains(word) || form.chars().count() > 1 && word.contains(&form);
    turn.leaves().flat_map(forms).any(holds)
}

/// The user changes a request to something that no call takes, and every argument is known to come from elsewhere.
pub fn check(turn: &Turn, findings: &mut Findings) {
    let (script, start) = (turn.script, turn.messages.start);
    let (Some(call), said) = (turn.calls.last(), script.content(start)) else { return };
    let was_said = |leaf: &Leaf| {
        let mut before = script.users(start).map(|index| script.content(index));
        before.any(|text| forms(leaf).iter().any(|form| !text.find(form).is_empty()))
    };
    let is_explained = |leaf: &Leaf| match members(leaf.schema).next() {
        Some(_) => was_said(leaf),
        None => !leaf.facts.is_empty() && leaf.facts.iter().all(|fact| script.shows(fact, call.message)),
    };
    let is_name =
        |leaf: &Leaf| matches!(leaf.facts[..], [Fact::Words(_)]) && !Cue::Wording.is_in(&meaning(leaf.schema));
    if !Cue::Revises.is_in(&said.text)
        || turn.calls.iter().any(|call| findings.has_within(&call.spot))
        || !call.leaves.iter().any(|leaf| is_name(leaf) && was_said(leaf))
        || !turn.leaves().all(is_explained)
    {
        return;
    }
    let is_ignored = |span: &Range<usize>| {
        let word = &said.text[span.clone()];
        // What a result or an answer has shown may only point at a row.
        word.chars().count() > 1
            && Cue::Settles.is_in(&["¤", &said.text[span.end..]].concat())
            && !is_taken(turn, word)
            && !script.shows(&Fact::Words(word.into()), start)
            && script.scenario.tools.iter().all(|tool| !tool.description.contains(word))
    };
    if let Some(span) = picks(said).find(is_ignored) {
        let finding = findings.warning(Rule::UnstatedValue, "ignored", &call.spot.field("arguments"));
        finding.with("said", said.words(&span)).with("tool", call.name);
    }
}

impl Case<'_> {
    pub fn renamed(&self) -> Option<Fault> {
        let (script, forms) = (self.turn.script, forms(self.leaf));
        let mention = |index: usize| {
            let spans = forms.iter().flat_map(|form| script.content(index).find(form));
            Some((index, spans.max_by_key(|span| (span.start, span.end))?))
        };
        let mut mentions = script.users(self.call.message).rev().filter_map(mention);
        let (at, own) = mentions.next()?;
        let (text, is_listed) = (script.content(at), members(self.leaf.schema).next().is_some());
        // What is left out, or what is replaced, is rightly passed as well.
        if Cue::Excludes.is_in(&self.about) || Cue::Former.is_in(&self.about) {
            return None;
        }
        let fault = |words: &str| Some((Severity::Warning, "replaced", words.to_owned()));
        if self.turn.request.contains(&at) && is_taken_back(text, &own) {
            let instead = picks(text).find(|span| span.start > own.end);
            let rest = text.original[own.start..].split_inclusive(['?', '\n']).next()?.split(". ").next()?;
            return fault(rest).filter(|_| instead.is_none_or(|span| !is_taken(self.turn, &text.text[span])));
        }
        // Within one message, a second thought follows a word that marks it, or a remark on the first.
        let rest = &text.text[own.end..];
        let is_remark = Cue::Topic.is_in(rest) && mentions.next().is_some();
        let since = Cue::Rethinks.pattern().find(rest).map(|found| found.start()).or(is_remark.then_some(0));
        let mut later = self.turn.request.iter().filter_map(|index| match index.cmp(&at) {
            std::cmp::Ordering::Less => None,
            std::cmp::Ordering::Equal => Some((text, own.end + since?)),
            std::cmp::Ordering::Greater => Some((script.content(*index), 0)),
        });
        fault(later.find_map(|(said, from)| {
            let mut picked = picks(said).filter(|span| span.start >= from && self.is_free(&said.text[span.clone()]));
            if is_listed {
                return picked.find(|span| self.is_member(said, span)).map(|span| said.words(&span));
            }
            let name = &forms[0];
            if !name.ends_with(is_hangul) || Cue::Wording.is_in(&self.about) {
                return None;
            }
            let is_source = cues::Cue::Source.is_around(&text.text, &own);
            let is_rival = |span: &Range<usize>| {
                let (word, after) = (&said.text[span.clone()], &said.text[span.end..]);
                self.is_topic(&said.text[from..span.start]) && word.chars().count() > 1
                    || !is_source && self.is_sibling(name, word)
                    || has_title(name, rest) && has_title(word, after)
            };
            picked.find(is_rival).map(|span| said.words(&span)).or_else(|| self.kin(name, rest, &said.text[from..]))
        })?)
    }

    /// The user has since corrected a part of a name: the 김해 of 김해센터, or the 3층 of an address.
    pub fn amended(&self) -> Option<Fault> {
        let (script, name) = (self.turn.script, self.leaf.value.as_str()?.to_ascii_lowercase());
        if [Cue::Excludes, Cue::Former, Cue::Wording].iter().any(|cue| cue.is_in(&self.about)) {
            return None;
        }
        let at = script.users(self.call.message).rfind(|index| !script.content(*index).find(&name).is_empty())?;
        let whole = script.read(&name, at);
        let counted = |text: &Passage, atom: &Atom| {
            let unit = text.text[atom.span.end..].chars().next().filter(|c| is_hangul(*c))?;
            matches!(atom.facts[0], Fact::Number(_)).then_some(unit)
        };
        let later = self.turn.request.iter().filter(|index| **index > at).map(|index| script.content(*index));
        let words = later.rev().find_map(|said| {
            let is_part = |word: &&str| word.chars().count() > 1 && name.split(' ').any(|it| it.starts_with(word));
            let parts = stems(&said.text).into_iter().filter(is_part);
            let last = parts.flat_map(|word| said.find(word)).max_by_key(|span| span.start);
            let is_rival = |atom: &&Atom| {
                counted(said, atom).is_some_and(|unit| whole.atoms.iter().any(|it| counted(&whole, it) == Some(unit)))
                    && !whole.has(&atom.facts[0])
                    && (reconsiders(&said.text) || is_chosen(said, atom))
                    && !is_taken_back(said, &atom.span)
                    && !is_taken(self.turn, &said.text[atom.span.clone()])
                    && !self.turn.leaves().any(|leaf| leaf.facts.contains(&atom.facts[0]))
            };
            let span = last.filter(|span| is_taken_back(said, span));
            let span = span.or_else(|| said.atoms.iter().find(is_rival).map(|atom| atom.span.clone()))?;
            Some(said.words(&(span.start..clause(&said.text, &span).end)).trim())
        })?;
        Some((Severity::Warning, "replaced", words.to_owned()))
    }

    fn is_free(&self, word: &str) -> bool {
        !is_taken(self.turn, word)
            && (members(self.leaf.schema).next().is_some()
                || self.call.tool.is_none_or(|tool| !tool.description.contains(word)))
    }

    fn is_member(&self, said: &Passage, pick: &Range<usize>) -> bool {
        let forms = members(self.leaf.schema).flat_map(|member| spoken_forms(member, self.leaf.schema));
        forms.flat_map(|form| said.find(&form)).any(|span| span.start <= pick.start && pick.start < span.end)
    }

    /// Whether a text ends by naming this parameter, as 도착지만 does 도착 센터.
    fn is_topic(&self, before: &str) -> bool {
        let topic = Cue::Subject.captured(before).next().map(|span| &before[span]);
        topic.is_some_and(|topic| !find_word(&self.about, topic).is_empty())
    }

    /// Whether a result lists the two side by side: as keys, as items, or under one field.
    fn is_sibling(&self, name: &str, word: &str) -> bool {
        let script = self.turn.script;
        let results = (0..self.call.message).filter(|index| script.scenario.messages[*index].role == "tool");
        results.map(|index| objects(&script.outcome(index).json)).any(|rows| {
            let holds = |value: &Json, text: &str| {
                let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                items.iter().filter_map(Json::as_str).any(|item| item.starts_with(text))
            };
            let mut own = rows.iter().copied().flatten().filter(|(_, value)| holds(value, name));
            rows.iter().any(|row| row.contains_key(name) && row.contains_key(word))
                || own.any(|(field, _)| rows.iter().any(|row| row.get(field).is_some_and(|it| holds(it, word))))
        })
    }

    /// A name that is much like this one, that ends as it does, or that has its title, which starts `rest`.
    fn kin<'t>(&self, name: &str, rest: &str, text: &'t str) -> Option<&'t str> {
        let title: String = rest.strip_prefix(' ').unwrap_or_default().chars().take(2).collect();
        let (words, revises) = (stems(text), reconsiders(text));
        let is_other = |index: &usize| {
            let (word, next) = (words[*index], words.get(index + 1).copied().unwrap_or_default());
            let start: String = word.chars().take(3).collect();
            let is_titled =
                title.chars().count() == 2 && next.starts_with(&title) && Cue::Person.is_in(&format!("{word} {next}"));
            let is_kin = word.chars().count() > 1
                && word.chars().last() == name.chars().last()
                && find_word(text, word).iter().any(|span| Cue::Picked.is_in(&text[span.end..]));
            // Any two words of two syllables that share one would seem misspelt.
            name.chars().count() > 2
                && Cue::Proper.is_in(&self.about)
                && is_misspelt(&start, name)
                && self.is_free(&start)
                || revises && (is_kin || is_titled) && self.is_free(word)
        };
        (0..words.len()).find(is_other).map(|index| words[index])
    }
}

/// Whether a word is a person's name, by the title that follows it.
fn has_title(word: &str, after: &str) -> bool {
    Cue::Person.pattern().find(&[word, after].concat()).is_some_and(|found| found.start() == 0)
}
