//! Each argument against what the user asked for last: its numbers, its corrections, its directions and its switches.

use std::ops::Range;

use super::finding::{Findings, Rule};
use super::periods::is_date;
use super::stated::is_given_up;
use super::turn::{Call, Leaf, Turn};
use super::vocabulary::{keywords, meaning, members};
use super::words::Cue;
use crate::base::error::Severity;
use crate::interop::authoring::{plain, required};
use crate::reading::dates::{Form, Period, is_hangul};
use crate::reading::passage::{Atom, Fact, Passage};
use crate::reading::vocabulary::in_words;
use crate::reading::{cues, numbers};

/// How many numbers are tried in sums and products. With more, nearly any would be one.
const OPERANDS: usize = 40;

/// "30만 원 말고", "not Friday".
pub fn is_taken_back(said: &Passage, span: &Range<usize>) -> bool {
    Cue::RetractsAfter.is_in(&said.text[span.end..]) || Cue::RetractsBefore.is_in(&said.text[..span.start])
}

pub fn is_money(text: &Passage, atom: &Atom) -> bool {
    cues::Cue::Money.is_around(&text.text, &atom.span) || text.words(&atom.span).contains(['만', '억'])
}

pub fn number(fact: &Fact) -> Option<f64> {
    if let Fact::Number(number) = fact { Some(*number) } else { None }
}

pub fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(1.0)
}

/// Whether a number is the sum, difference, product, quotient or share of two, to the nearest whole one.
pub fn follows(value: f64, a: f64, b: f64) -> bool {
    let share = a * b / 100.0;
    let is_it = |worked: f64| is_near(worked.abs(), value) || value >= 100.0 && (worked.abs() - value).abs() < 1.0;
    [a + b, a - b, a * b, a / b, b / a].into_iter().any(is_it)
        || a.min(b) <= 100.0 && [share, a.max(b) + share, a.max(b) - share].into_iter().any(is_it)
}

struct Case<'c> {
    turn: &'c Turn<'c>,
    call: &'c Call<'c>,
    leaf: &'c Leaf<'c>,
    /// The parameter's name and description, in lower case.
    about: String,
}

/// The severity, the rule's message, and the user's words.
type Fault = (Severity, &'static str, String);

pub fn check(turn: &Turn, findings: &mut Findings) {
    for call in &turn.calls {
        for leaf in call.leaves.iter().filter(|leaf| !leaf.facts.is_empty()) {
            if findings.has(&leaf.spot) {
                continue;
            }
            let case = Case { turn, call, leaf, about: format!("{} {}", in_words(leaf.name), meaning(leaf.schema)) };
            let fault = match leaf.facts[leaf.facts.len() - 1] {
                Fact::Number(value) if !case.is_stated(value) => case.unstated_number(value),
                Fact::Truth(is_on) => case.switch(is_on),
                Fact::Days(days) => case.unstated_day(days),
                Fact::Words(_) => case.renamed().or_else(|| case.swapped()),
                _ => case.replaced().or_else(|| case.swapped()),
            };
            if let Some((severity, message, said)) = fault {
                let finding = findings.add(severity, Rule::UnstatedValue, message, &leaf.spot);
                finding.with("parameter", leaf.name).with("value", plain(leaf.value)).with("said", said);
            }
        }
    }
}

impl<'c> Case<'c> {
    /// All that the assistant could read before the call, the latest first.
    fn texts(&self) -> impl Iterator<Item = &'c Passage> {
        let script = self.turn.script;
        let is_own =
            |index: &usize| *index > self.turn.messages.start && script.scenario.messages[*index].role == "assistant";
        (0..self.call.message)
            .rev()
            .filter(move |index| !is_own(index))
            .map(|index| script.content(index))
            .chain([script.background()])
    }

    fn think(&self) -> &'c Passage {
        self.turn.script.think(self.turn.thinker(self.call.message).unwrap_or(self.call.message))
    }

    fn is_required(&self) -> bool {
        self.call.tool.is_some_and(|tool| required(&tool.parameters).any(|name| name == self.leaf.name))
    }

    /// 300만 is 300 only to a parameter that counts in those units, and the 5 of 5월 is no quantity.
    fn is_stated(&self, value: f64) -> bool {
        let (fact, is_scaled) = (Fact::Number(value.abs()), Cue::Scaled.is_in(&self.about));
        let is_part = Cue::Numbered.is_in(&in_words(self.leaf.name)) || self.leaf.value.is_string();
        let states = |text: &Passage| {
            let means = |atom: &Atom| {
                atom.means(&fact)
                    && (is_scaled || number(&atom.facts[0]).is_none_or(|own| own < value.abs() * 999.0 || own == 0.0))
            };
            let in_phrase = || {
                text.phrases.iter().any(|phrase| phrase.form != Form::Explicit)
                    && !text.atoms.iter().any(|atom| atom.means(&fact))
            };
            text.atoms.iter().any(means) || text.has(&fact) && (is_part || in_phrase())
        };
        self.texts().any(states)
            || self.turn.script.passes(|index, _| index < self.turn.messages.start, |other| *other == fact)
    }

    /// The values of a message that no call takes from now on, and that the user has not taken back.
    fn left_over(&self, said: &'c Passage) -> impl Iterator<Item = &'c Atom> {
        let is_passed = |atom: &Atom| {
            self.turn.script.passes(|index, _| index >= self.turn.messages.start, |fact| atom.means(fact))
        };
        said.atoms.iter().filter(move |atom| {
            let is_one = atom.facts[0] == Fact::Number(1.0) && !said.words(&atom.span).starts_with('1');
            let is_quoted = matches!(atom.facts[0], Fact::Words(_));
            let is_in_text = || {
                self.turn.leaves().any(|leaf| {
                    leaf.facts.iter().all(|fact| matches!(fact, Fact::Words(_)))
                        && leaf.value.as_str().is_some_and(|text| text.contains(said.words(&atom.span)))
                })
            };
            !is_one
                && !is_quoted
                && !Cue::Ordinal.is_in(&said.text[atom.span.end..])
                && !is_taken_back(said, &atom.span)
                && !is_passed(atom)
                && !is_in_text()
        })
    }

    fn unstated_number(&self, value: f64) -> Option<Fault> {
        let said: Vec<&Passage> = self.turn.said().collect();
        // A bare 오백 or 500 may be said for 500만 원.
        let is_bare_amount = |said: &&Passage| {
            numbers::find(&said.text).iter().any(|it| {
                let is_meant = it.is_doubtful && it.value == value
                    || it.value * 1e4 == value
                        && !said.text.is_ascii()
                        && !cues::Cue::Money.is_around(&said.text, &it.span);
                is_meant && !is_taken_back(said, &it.span)
            })
        };
        if said.iter().any(is_bare_amount) {
            return None;
        }
        let rivals = said.iter().rev().flat_map(|said| self.left_over(said).map(move |atom| (*said, atom)));
        let mut rivals: Vec<(&Passage, &Atom, f64)> =
            rivals.filter_map(|(said, atom)| Some((said, atom, number(&atom.facts[0])?))).collect();
        rivals.sort_by(|a, b| (a.2 / value).ln().abs().total_cmp(&(b.2 / value).ln().abs()));
        let known = self.texts().flat_map(|text| &text.atoms).flat_map(|atom| {
            atom.facts.iter().take(1).chain(atom.facts.get(1).filter(|_| number(&atom.facts[0]).is_none()))
        });
        let known: Vec<f64> = known.filter_map(number).filter(|known| *known > 1.0).take(OPERANDS).collect();
        let shifts = said.iter().any(|said| Cue::Derives.is_in(&said.text));
        let is_reckoned = self.think().has(&Fact::Number(value)) && (shifts || Cue::Reckons.is_in(&self.think().text));
        let is_scaled =
            |from: f64| shifts && [0.5, 2.0, 3.0, 1.0 / 3.0, 0.25].iter().any(|by| (from * by - value).abs() < 1.0);
        let comes_of =
            |from: f64| is_scaled(from) || known.iter().any(|other| *other != from && follows(value, from, *other));
        let Some(&(said, atom, theirs)) = rivals.first() else {
            let is_due = (self.is_required() && value > 1.0 || value >= 1000.0)
                && value.fract() == 0.0
                && !self.leaf.is_default();
            let is_told = self.about.contains(&plain(self.leaf.value).into_owned())
                || Cue::Numbered.is_in(&in_words(self.leaf.name));
            let has_days = said.iter().any(|said| !said.phrases.is_empty()) && value < 400.0;
            let is_invented =
                is_due && !is_told && !has_days && !is_reckoned && !known.iter().any(|from| comes_of(*from));
            return is_invented.then(|| (Severity::Warning, "invented", String::new()));
        };
        let is_amount = is_money(said, atom);
        let is_converted = |(said, atom, theirs): &(&Passage, &Atom, f64)| {
            let factors: &[f64] = match is_money(said, atom) {
                true if Cue::Scaled.is_in(&self.about) => &[100.0, 1e3, 1e4, 1e6],
                false if Cue::Converts.is_in(&said.text[atom.span.end..]) => {
                    &[7.0, 12.0, 24.0, 60.0, 100.0, 1e3, 1024.0, 3600.0]
                }
                _ => &[],
            };
            // The 30 of "4 hours and 30 minutes" is passed within 270.
            factors.iter().any(|by| {
                is_near(theirs * by, value)
                    || is_near(theirs / by, value)
                    || known.iter().any(|more| is_near(more * by + theirs, value))
            })
        };
        let is_slipped = is_amount && (1..=4).any(|zeros| is_near((theirs / value).log10().abs(), f64::from(zeros)));
        let sum: f64 = rivals.iter().map(|(.., theirs)| theirs).sum();
        let is_worked = rivals.iter().any(|rival| is_converted(rival) || comes_of(rival.2)) || is_near(sum, value);
        if is_worked
            || is_reckoned && (shifts || !is_slipped)
            || self.leaf.is_default() && !self.is_required() && is_amount
            || value == 0.0
        {
            return None;
        }
        let is_certain =
            is_slipped && rivals.len() == 1 && value >= 1000.0 && !shifts && !Cue::Scaled.is_in(&self.about);
        Some((Severity::error_if(is_certain), "differs", said.words(&atom.span).to_owned()))
    }

    /// A date that a tool requires, where nobody has spoken of any.
    fn unstated_day(&self, days: Period) -> Option<Fault> {
        let is_due = self.is_required()
            && is_date(self.leaf.name, self.leaf.schema)
            && self.turn.today.is_some_and(|today| today != days.start);
        let is_alone = self.turn.leaves().filter(|leaf| matches!(leaf.facts.first(), Some(Fact::Days(_)))).count() == 1;
        let script = self.turn.script;
        let heard = (0..self.call.message).filter(|index| script.scenario.messages[*index].role != "system");
        let mut heard = heard.map(|index| script.content(index)).chain([script.background()]);
        let speaks_of_days = |text: &Passage| !text.phrases.is_empty() || Cue::Someday.is_in(&text.text);
        let is_passed =
            self.turn.script.passes(|index, _| index < self.turn.messages.start, |fact| matches!(fact, Fact::Days(_)));
        (is_due && is_alone && !is_passed && !heard.any(speaks_of_days))
            .then(|| (Severity::Warning, "invented", String::new()))
    }

    /// The user has given another value since, or has taken this one back in the same breath.
    fn replaced(&self) -> Option<Fault> {
        let fact = self.leaf.facts.last()?;
        let unit = |text: &Passage, atom: &Atom| match is_money(text, atom) {
            true => Some('₩'),
            false => text.text[atom.span.end..].trim_start().chars().next().filter(|c| c.is_alphabetic() || *c == '%'),
        };
        let script = self.turn.script;
        let mentions =
            (0..self.call.message).rev().filter(|index| script.scenario.messages[*index].role != "assistant");
        let (at, text, own) = mentions
            .map(|index| (index, script.content(index)))
            .find_map(|(index, text)| Some((index, text, text.atoms.iter().rfind(|atom| atom.means(fact))?)))?;
        let is_like = |said: &Passage, atom: &Atom| match (fact, &atom.facts[0]) {
            (Fact::Number(_), Fact::Number(_)) => unit(said, atom).is_some() && unit(said, atom) == unit(text, own),
            (Fact::Id(own), Fact::Id(other)) => fact.is_like(&atom.facts[0]) && own.len() == other.len(),
            (_, other) => fact.is_like(other),
        };
        let is_later = |index: &&usize| **index > at || **index == at && is_taken_back(text, &own.span);
        self.turn.request.iter().rev().filter(is_later).map(|index| script.content(*index)).find_map(|said| {
            let is_condition =
                |atom: &Atom| Cue::Conditional.is_in(said.clause(&atom.span)) && !Cue::Revises.is_in(&said.text);
            let atom = self.left_over(said).find(|atom| is_like(said, atom) && !is_condition(atom))?;
            Some((Severity::Warning, "replaced", said.words(&atom.span).to_owned()))
        })
    }

    /// The same for a name.
    fn renamed(&self) -> Option<Fault> {
        let name = self
            .leaf
            .value
            .as_str()
            .filter(|name| name.chars().count() > 1 && members(self.leaf.schema).next().is_none())?
            .to_ascii_lowercase();
        let said: Vec<&Passage> = self.turn.said().collect();
        let at = said.iter().rposition(|said| !said.find(&name).is_empty())?;
        let own = said[at].find(&name).pop()?;
        if is_taken_back(said[at], &own) {
            let rest = said[at].original[own.end..].split(['.', '?', '\n']).next()?;
            return Some((Severity::Warning, "replaced", format!("{}{rest}", said[at].words(&own))));
        }
        // A person's name is corrected to one that is much like it.
        let is_near = |word: &String| {
            word.len() == name.len() && word.chars().zip(name.chars()).filter(|(a, b)| a != b).count() == 1
        };
        let words = said[at + 1..].iter().flat_map(|said| said.text.split(|c| !is_hangul(c)));
        let mut words = words.map(|word| word.chars().take(3).collect::<String>()).filter(is_near);
        let other = words.find(|word| {
            Cue::Proper.is_in(&self.about) && self.turn.leaves().all(|leaf| leaf.value != word.as_str())
        })?;
        Some((Severity::Warning, "replaced", other))
    }

    /// "From A to B", where the call goes from B to A.
    fn swapped(&self) -> Option<Fault> {
        let other = self
            .call
            .leaves
            .iter()
            .find(|other| Cue::Origin.is_in(&in_words(other.name)) && other.value != self.leaf.value);
        let other = other.filter(|_| Cue::Destination.is_in(&in_words(self.leaf.name)))?;
        self.turn.said().find_map(|said| {
            let place = |leaf: &Leaf| {
                Some(said.find(&leaf.value.as_str()?.to_ascii_lowercase())).filter(|found| found.len() == 1)?.pop()
            };
            let (target, source) = (place(self.leaf)?, place(other)?);
            let is_source = |span: &Range<usize>| cues::Cue::Source.is_around(&said.text, span);
            let is_swapped =
                is_source(&target) && (!is_source(&source) || cues::Cue::Target.is_around(&said.text, &source));
            is_swapped.then(|| (Severity::Warning, "swapped", other.name.to_owned()))
        })
    }

    /// The user names what a switch turns on, and asks for the opposite of the argument.
    fn switch(&self, is_on: bool) -> Option<Fault> {
        let tool = self.call.tool?;
        let others = tool.properties().filter(|(name, _)| *name != self.leaf.name).map(|(_, schema)| meaning(schema));
        let shared = others.collect::<String>() + &tool.description.split('.').next()?.to_ascii_lowercase();
        let own = meaning(self.leaf.schema);
        let own = own
            .split(['.', '('])
            .next()
            .filter(|own| !Cue::Dismisses.is_in(own) && !Cue::Dismisses.is_in(&in_words(self.leaf.name)))?;
        let words: Vec<String> = keywords(own).into_iter().filter(|word| !shared.contains(word)).collect();
        let said = self.turn.said().filter(|said| words.iter().any(|word| !said.find(word).is_empty())).last()?;
        let hits: Vec<Range<usize>> = words.iter().filter_map(|word| said.find(word).pop()).collect();
        let is_refused =
            hits.iter().any(|hit| is_given_up(said, hit) || Cue::DeniesBefore.is_in(&said.text[..hit.start]));
        let is_plain = if is_on {
            hits.iter().any(|hit| Cue::Refuses.is_in(&said.text[hit.end..]))
        } else {
            hits.len() == words.len() && !cues::Cue::Negates.is_in(&said.text) && !Cue::Dismisses.is_in(&said.text)
        };
        (hits.len() * 2 >= words.len() && is_plain && is_refused == is_on)
            .then(|| (Severity::Warning, "differs", said.clause(&hits[0]).trim().to_owned()))
    }
}
