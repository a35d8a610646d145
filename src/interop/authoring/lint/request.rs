//! Each argument against what the user asked for last: its numbers, its directions and its switches.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::finding::{Findings, Rule};
use super::periods::is_date;
use super::stated::is_given_up;
use super::turn::{Call, Leaf, Turn};
use super::vocabulary::{keywords, meaning};
use super::words::Cue;
use crate::base::error::Severity;
use crate::interop::authoring::{plain, required};
use crate::reading::dates::{Form, Period};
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

pub struct Case<'c> {
    pub turn: &'c Turn<'c>,
    pub call: &'c Call<'c>,
    pub leaf: &'c Leaf<'c>,
    /// The parameter's name and description, in lower case.
    pub about: String,
}

/// The severity, the rule's message, and the user's words.
pub type Fault = (Severity, &'static str, String);

pub fn check(turn: &Turn, findings: &mut Findings) {
    for call in &turn.calls {
        let mut told = FxHashSet::default();
        for leaf in call.leaves.iter().filter(|leaf| !leaf.facts.is_empty()) {
            if findings.has(&leaf.spot) {
                continue;
            }
            let case = Case { turn, call, leaf, about: format!("{} {}", in_words(leaf.name), meaning(leaf.schema)) };
            let fault = match leaf.facts[leaf.facts.len() - 1] {
                Fact::Number(value) if !case.is_stated(value) => case.unstated_number(value),
                Fact::Truth(is_on) => case.switch(is_on),
                Fact::Number(value) => case.replaced().or_else(|| case.partial(value)).or_else(|| case.swapped()),
                Fact::Days(days) => case.unstated_day(days).or_else(|| case.replaced()),
                Fact::Words(_) => case.renamed().or_else(|| case.amended()).or_else(|| case.swapped()),
                _ => case.replaced().or_else(|| case.swapped()),
            };
            // One correction is of one argument.
            let fault = fault
                .or_else(|| case.unshifted())
                .filter(|(_, message, said)| !["replaced", "differs"].contains(message) || told.insert(said.clone()));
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
    pub fn left_over(&self, said: &'c Passage) -> impl Iterator<Item = &'c Atom> {
        let is_passed = |atom: &Atom| {
            let is_bare = !said.text.is_ascii() && Cue::Unitless.is_in(&said.text[atom.span.end..]);
            let meant = number(&atom.facts[0]).map(|it| Fact::Number(if is_bare && it < 1e4 { it * 1e4 } else { it }));
            let is_it = |fact: &Fact| atom.means(fact) || meant.as_ref() == Some(fact);
            self.turn.script.passes(|index, _| index >= self.turn.messages.start, is_it)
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

    /// Whether the user asks for a value that is worked out. A rate that a call takes as it is works nothing out.
    fn derives(&self, said: &Passage) -> bool {
        let is_passed = |atom: &&Atom| self.turn.leaves().flat_map(|leaf| &leaf.facts).any(|fact| atom.means(fact));
        let ends: Vec<usize> = said.atoms.iter().filter(is_passed).map(|atom| atom.span.end).collect();
        Cue::Derives.pattern().find_iter(&said.text).any(|found| !ends.contains(&found.start()))
    }

    /// One factor of "five each for 120 people", or one of two amounts that go together, in place of the whole.
    fn partial(&self, value: f64) -> Option<Fault> {
        if self.turn.leaves().filter(|leaf| leaf.name == self.leaf.name).count() > 1
            || self.leaf.value.is_string()
            || Cue::PerUnit.is_in(&self.about)
        {
            return None;
        }
        self.turn.said().find_map(|said| {
            let own = said.atoms.iter().find(|atom| atom.facts[0] == Fact::Number(value))?;
            let after = |atom: &Atom| &said.text[atom.span.end..];
            let other = self.left_over(said).find(|other| {
                let Some(theirs) = number(&other.facts[0]).filter(|theirs| *theirs > 1.0) else { return false };
                let is_product = Cue::Each.is_in(after(own)) != Cue::Each.is_in(after(other))
                    && !is_money(said, other)
                    && !Cue::Converts.is_in(after(other));
                let is_sum = is_money(said, own) && is_money(said, other) && Cue::Sums.is_in(&said.text);
                let whole = Fact::Number(if is_product { value * theirs } else { value + theirs });
                // The value may itself be the whole: "600 in all, five each".
                let is_whole = is_product && Cue::Each.is_in(after(other)) && !Cue::Counts.is_in(after(own))
                    || Cue::Total.is_in(&said.text[..own.span.start])
                    || is_product && after(own).trim_start().chars().next() == after(other).trim_start().chars().next();
                (is_product || is_sum) && !is_whole && !self.turn.leaves().any(|leaf| leaf.facts.contains(&whole))
            })?;
            let both = own.span.start.min(other.span.start)..own.span.end.max(other.span.end);
            Some((Severity::Warning, "partial", said.words(&both).to_owned()))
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
        let shifts = said.iter().any(|said| self.derives(said));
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
                    || said.has(&Fact::Number(1.0)) && is_near(by + theirs, value)
            })
        };
        let is_slipped = is_amount && (1..=4).any(|zeros| is_near((theirs / value).log10().abs(), f64::from(zeros)));
        let sum: f64 = rivals.iter().map(|(.., theirs)| theirs).sum();
        let is_worked = rivals.iter().any(|rival| is_converted(rival) || comes_of(rival.2)) || is_near(sum, value);
        // The 2038 of a flight's number is no rating.
        let is_remote = !is_amount && theirs / value > 100.0 && !is_near((theirs / value).log10().fract(), 0.0);
        if is_worked
            || is_remote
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
