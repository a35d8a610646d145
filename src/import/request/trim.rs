//! Cuts from a description the words that a user would not say.

use super::{Habits, Request, is_boundary};
use crate::import::Tool;
use crate::import::english::{self, singular};
use crate::import::kinds::Kinds;
use crate::import::lexicon::{LEXICON, PHRASES};
use crate::import::parameters::Parameter;

/// The most words in a phrase.
const WORDS: usize = 14;

impl Request {
    /// Keeps the first clause, which is the request, and drops what the description goes on to explain.
    pub(super) fn shorten(&mut self) {
        let words = &self.words;
        let starts_clause = |at: usize| {
            let next = words.get(at + 1).map(String::as_str).unwrap_or_default();
            let next_is_verb = english::verb(next).is_some() && !LEXICON.noun_like_verbs.has(&singular(next));
            match words[at].as_str() {
                "and" | "or" => {
                    at > 2
                        && (next_is_verb
                            || words.get(at + 2).is_some_and(|word| word == "it")
                            || ["optionally", "then", "the", "it"].contains(&next))
                }
                "," | "-" | "—" | "–" | "so" | "such" | "including" | "via" | "using" | "based" | "given" | "if"
                | "when" | "where" | "e.g" => {
                    at > 1 && !(words[at] == "given" && LEXICON.determiners.has(&words[at - 1]))
                }
                "by" => next.ends_with("ing"),
                "ranked" | "sorted" | "ordered" => next == "by",
                _ => words[at - 1].ends_with([':', ';']),
            }
        };
        let mut end = (1..words.len()).find(|at| starts_clause(*at)).unwrap_or(words.len());
        if end > WORDS {
            end = (3..=WORDS).rev().find(|at| is_boundary(words.get(*at))).unwrap_or(WORDS);
        }
        self.cut(end);
    }

    fn cut(&mut self, end: usize) {
        self.words.truncate(end.max(self.slots.iter().map(|slot| slot.words.end).max().unwrap_or(1)));
        let dangles = |word: &String| {
            is_boundary(Some(word)) && word != "line" || LEXICON.determiners.has(word) && word != "another"
        };
        while self.words.len() > 2 && self.words.last().is_some_and(dangles) {
            self.words.pop();
        }
        if let Some(last) = self.words.last_mut() {
            last.truncate(last.trim_end_matches([':', ';']).len());
        }
    }

    /// "By status" is said by giving the status.
    pub(super) fn drop_criterion(&mut self, parameter: &mut Parameter) {
        let Some(by) = self.words.iter().rposition(|word| word == "by") else { return };
        let criterion: Vec<String> =
            english::words(&self.words[by + 1..].join(" ")).iter().map(|word| singular(word)).collect();
        let own: Vec<String> = english::words(parameter.name()).iter().map(|word| singular(word)).collect();
        let is_id = parameter.key().is_some()
            && criterion.last().is_some_and(|last| ["id", "identifier", "name"].contains(&last.as_str()));
        if criterion.len() <= 3
            && (is_id || criterion.last() == own.last())
            && self.slots.iter().all(|slot| slot.words.end <= by)
        {
            if !parameter.member.required {
                parameter.insist();
            }
            self.cut(by);
        }
    }

    /// Drops the last words where they only speak of a value that has a phrase of its own: "within a date range".
    pub(super) fn drop_repeats(&mut self, tool: &Tool, parameters: &[Parameter], kinds: &Kinds) {
        let noun_of = |known: &Parameter| match known.key() {
            Some(key) => kinds.keys.all[key].noun.clone(),
            None => singular(known.label.trim_end_matches(" name").rsplit(' ').next().unwrap_or_default()),
        };
        let after_slots = self.slots.iter().map(|slot| slot.words.end).max().unwrap_or(0).max(2);
        let head = |words: &[String], at: usize| {
            let phrase = words[at + 1..].iter().take_while(|word| !is_boundary(Some(word)));
            phrase.filter(|word| !["range", "ID", "id"].contains(&word.as_str())).last().map(|word| singular(word))
        };
        let is_named = |at: &usize| {
            let is_slot = |known: &Parameter| self.slots.iter().any(|slot| slot.name == known.name());
            let mut others =
                parameters.iter().filter(|known| known.is_spoken() && known.ty != "boolean" && !is_slot(known));
            let head = head(&self.words, *at).filter(|head| head != tool.purpose.noun());
            LEXICON.prepositions.has(&self.words[*at])
                && self.words[*at] != "of"
                && others.any(|known| Some(noun_of(known)) == head)
        };
        if let Some(at) = (after_slots..self.words.len()).find(is_named) {
            self.cut(at);
        }
        if self.words.len() > after_slots + 2
            && self.words[self.words.len() - 3..][..2] == ["that", "are"]
            && parameters.iter().any(|known| LEXICON.labels.query.matches(&known.label))
        {
            self.cut(self.words.len() - 3);
        }
        // Values come in phrases that open with "with" too.
        let with = (after_slots..self.words.len()).find(|at| self.words[*at] == "with");
        if let Some(at) = with.filter(|_| self.tail.is_empty() && parameters.iter().any(Parameter::is_spoken)) {
            let is_bound = self.words[at - 1].ends_with("ed");
            let at = at - usize::from(is_bound && at > after_slots);
            if tool.purpose.named.iter().any(|word| word == "with") && !is_bound {
                self.tail = PHRASES.one("tail_with", &[("words", &self.words[at + 1..].join(" "))]);
            }
            self.cut(at);
        }
        // What no request names is the one at hand.
        let is_alone = parameters.iter().all(|known| !known.is_spoken() || known.ty == "boolean");
        for at in 1..self.words.len() {
            let head = head(&self.words, at);
            let is_fact = parameters.iter().any(|known| known.has("context") && Some(noun_of(known)) == head);
            if ["a", "an"].contains(&self.words[at].as_str()) && (is_fact || is_alone && at > 1 && !tool.purpose.writes)
            {
                self.words[at] = "the".to_owned();
            }
        }
    }

    /// "In the store" says nothing where many tools end so, and the request is already about one thing.
    pub(super) fn drop_setting(&mut self, tool: &Tool, habits: &Habits) {
        let last = self.words.last().cloned().unwrap_or_default();
        let is_common = habits.endings.get(&(tool.definition.source, last)).is_some_and(|count| *count >= 3);
        let after_slots = self.slots.iter().map(|slot| slot.words.end).max().unwrap_or(usize::MAX);
        let start = self.words.iter().rposition(|word| ["in", "at", "from"].contains(&word.as_str()));
        if let Some(start) = start.filter(|start| {
            is_common && *start >= after_slots && self.words.len() - start <= 4 && !tool.purpose.elsewhere
        }) {
            self.cut(start);
        }
    }
}
