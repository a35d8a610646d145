//! An argument that the user asks to move or scale: 하루 미뤄 주세요, "an hour later", 절반만.

use std::ops::Range;

use super::request::{Case, Fault};
use super::turn::{Turn, writes};
use super::words::Cue;
use crate::base::error::Severity;
use crate::base::value::time::add_days;
use crate::reading::dates::Period;
use crate::reading::numbers;
use crate::reading::passage::Fact;

#[derive(Clone, Copy)]
enum Step {
    Days(i64),
    Minutes(i64),
    Twofold,
}

pub struct Shift {
    message: usize,
    span: Range<usize>,
    step: Step,
}

impl Shift {
    /// The request's one shift. Two may add up or cancel out.
    pub fn of(turn: &Turn) -> Option<Self> {
        let mut all = turn.request.iter().flat_map(|message| {
            let found = Cue::Moves.pattern().find_iter(&turn.script.content(*message).text);
            found.map(|found| (*message, found.range()))
        });
        let (message, span) = all.next().filter(|_| all.next().is_none())?;
        let said = turn.script.content(message);
        let words = &said.text[span.clone()];
        let is_moment = |fact: &Fact| matches!(fact, Fact::Days(_) | Fact::Time(_));
        // 10일 in 9월 10일 늦게 is no length.
        if said.atoms.iter().any(|atom| atom.span.contains(&span.start) && is_moment(&atom.facts[0]))
            || Cue::Conditional.is_in(said.clause(&span))
        {
            return None;
        }
        let counts = numbers::find(words);
        let count = counts.first().map_or(1.0, |count| count.value);
        let step = match () {
            () if Cue::Twofold.is_in(words) => Step::Twofold,
            () if Cue::Hours.is_in(words) => {
                let half = if words.contains('반') { 30.0 } else { 0.0 };
                Step::Minutes((count * 60.0 + counts.get(1).map_or(half, |minutes| minutes.value)) as i64)
            }
            () if Cue::Minutes.is_in(words) => Step::Minutes(count as i64),
            () if Cue::Weeks.is_in(words) => Step::Days((count * 7.0) as i64),
            () => Step::Days(count as i64),
        };
        Some(Self { message, span, step })
    }

    /// The values one step away on either side. None for a value of another kind.
    fn neighbours(&self, fact: &Fact) -> Vec<Fact> {
        match (self.step, fact) {
            (Step::Days(by), Fact::Days(days)) => [-by, by]
                .into_iter()
                .filter_map(|by| add_days(days.start, by))
                .map(Period::day)
                .map(Fact::Days)
                .collect(),
            (Step::Minutes(by), Fact::Time(time)) => {
                let moved = |by: i64| Fact::Time((i64::from(*time) + by % 1440 * 60).rem_euclid(86_400) as u32);
                vec![moved(-by), moved(by)]
            }
            (Step::Twofold, Fact::Number(number)) => vec![Fact::Number(number / 2.0), Fact::Number(number * 2.0)],
            _ => Vec::new(),
        }
    }

    /// Whether a value lies one step from another that has come up.
    pub fn explains(&self, turn: &Turn, fact: &Fact) -> bool {
        let (script, end) = (turn.script, turn.calls.last().map_or(turn.messages.end, |call| call.message));
        self.neighbours(fact).iter().any(|other| {
            let mut heard = (0..end).filter(|index| script.scenario.messages[*index].role != "assistant");
            heard.any(|index| script.content(index).has(other))
                || script.background().has(other)
                || script.passes(|index, _| index <= end, |passed| passed == other)
        })
    }

    /// Whether a call takes the step itself, as `days=2` does.
    fn is_passed(&self, turn: &Turn) -> bool {
        let sizes = match self.step {
            Step::Days(by) => [by as f64, by as f64 / 7.0],
            Step::Minutes(by) => [by as f64, by as f64 / 60.0],
            Step::Twofold => [0.5, 50.0],
        };
        turn.leaves().any(|leaf| leaf.value.as_f64().is_some_and(|value| sizes.contains(&value.abs())))
    }
}

impl Case<'_> {
    /// No value of this one's kind has moved as the user asked.
    pub fn unshifted(&self) -> Option<Fault> {
        let (turn, script, shift) = (self.turn, self.turn.script, Shift::of(self.turn)?);
        let is_of_kind = |fact: &&Fact| !shift.neighbours(fact).is_empty();
        let fact = self.leaf.facts.iter().find(is_of_kind)?;
        let is_restated = turn.request.iter().filter(|index| **index >= shift.message).any(|index| {
            let mut atoms = script.content(*index).atoms.iter();
            atoms.any(|atom| atom.means(fact) && (*index > shift.message || atom.span.start >= shift.span.end))
        });
        // A record is looked up by its old value before it is changed.
        let is_due = writes(self.call.name, self.call.tool)
            || script.calls().any(|(index, call)| index < turn.messages.start && call.name == self.call.name);
        let mut kin = turn.leaves().flat_map(|leaf| &leaf.facts).filter(is_of_kind);
        let is_old = |fact: &Fact| script.shows(fact, self.call.message);
        // Half of an odd or rounded amount is not exact, so any new number may be it.
        let has_moved = kin.any(|it| shift.explains(turn, it) || matches!(shift.step, Step::Twofold) && !is_old(it));
        let said = script.content(shift.message).words(&shift.span).to_owned();
        (is_due && !is_restated && !has_moved && !shift.is_passed(turn))
            .then(|| (Severity::Warning, if is_old(fact) { "replaced" } else { "differs" }, said))
    }
}
