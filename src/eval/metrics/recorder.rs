//! Where a judge gets the replies to a turn, and writes down how they came out.

use super::baseline::Constant;
use super::replies::{Entry, Found, Window};
use super::sample::{Gate, Quota};
use super::{Exhibit, Facet, Question, Replies, Verdict};
use crate::base::error::Result;
use crate::base::fault::Reason;
use crate::base::value::Text;
use crate::eval::chat::Reply;

/// One thread's marks.
pub struct Recorder<'a, E> {
    runs: Vec<Run<'a>>,
    constants: &'a [Constant],
    mix: Text,
    /// The next turn's reply, where it came with the dialogue.
    answer: Option<String>,
    gate: Option<Gate<'a>>,
    /// The last turn's failed replies that the report wants, each with its place among the attempts.
    wanted: Vec<(usize, Reply)>,
    marked: Vec<Marked>,
    extra: E,
}

/// Where a judge counts a reply in the benchmark's own figures.
pub struct Account<'e, E> {
    pub figures: &'e mut E,
    /// Why the reply fails whatever the judge says.
    pub spoilt: Option<Reason>,
}

struct Run<'a> {
    replies: &'a Replies,
    window: Window,
    /// What is left of the current dialogue's entries.
    entries: &'a [Entry],
}

/// A dialogue that has been judged.
pub(super) struct Marked {
    pub id: String,
    pub turns: Vec<MarkedTurn>,
}

pub(super) struct MarkedTurn {
    /// Its labels are sorted and distinct.
    pub question: Question,
    /// One for each trial of each run, in that order.
    pub attempts: Vec<Attempt>,
    /// A bit for each constant reply that passes.
    pub constants: u8,
}

pub(super) struct Attempt {
    pub trial: u32,
    pub verdict: Verdict,
    pub shown: Option<Box<(Exhibit, Reply)>>,
}

impl<'a, E: Default> Recorder<'a, E> {
    pub(super) fn new(runs: &[&'a Replies], constants: &'a [Constant], quota: Option<&'a Quota>) -> Self {
        Self {
            runs: runs.iter().map(|replies| Run { replies, window: Window::default(), entries: &[] }).collect(),
            constants,
            mix: Text::default(),
            answer: None,
            gate: quota.map(Gate::new),
            wanted: Vec::new(),
            marked: Vec::new(),
            extra: E::default(),
        }
    }

    /// Starts a dialogue of so many user turns. `mix` may be empty.
    pub fn dialogue(&mut self, id: &str, mix: &str, turns: usize) -> Result<()> {
        for run in &mut self.runs {
            run.entries = run.replies.claim(id, turns)?;
        }
        self.mix = mix.into();
        self.marked.push(Marked { id: id.to_owned(), turns: Vec::with_capacity(turns) });
        Ok(())
    }

    /// Gives the next turn's reply, where the benchmark's own files hold it.
    pub fn answer(&mut self, reply: Option<String>) {
        self.answer = reply;
    }

    /// Judges the next turn. `judge` is called once for each trial, and without an account for constant replies. It
    /// must start from the gold's state each time. Where the reply is absent or over the limit it gets an empty text,
    /// so that the other figures still count the turn; there, and for a broken-off reply, the sheet puts in the reason.
    pub fn turn(
        &mut self,
        mut question: Question,
        mut judge: impl FnMut(&Reply, Option<Account<'_, E>>) -> Result<Verdict>,
    ) -> Result<()> {
        let turns = &mut self.marked.last_mut().expect("a judge starts a dialogue before its turns").turns;
        let number = turns.len() as u32 + 1;
        question.labels.push((Facet::Turn, compact_str::ToCompactString::to_compact_string(&number)));
        if !self.mix.is_empty() {
            question.labels.push((Facet::Mix, self.mix.clone()));
        }
        question.labels.sort_unstable();
        question.labels.dedup();

        self.wanted.clear();
        let mut attempts = Vec::with_capacity(self.runs.iter().map(|run| run.replies.trials().len()).sum());
        for run in &mut self.runs {
            for &trial in run.replies.trials() {
                let Found { reply, fault } =
                    self.answer.take().map_or_else(|| run.next(number, trial), |text| Ok(Found::text(text)))?;
                let spoilt = fault.as_ref().map(|fault| fault.reason);
                let mut verdict = judge(&reply, Some(Account { figures: &mut self.extra, spoilt }))?;
                if spoilt.is_some() {
                    verdict = Verdict { fault, culprit: None, ..verdict };
                }
                if spoilt == Some(Reason::Unanswered) {
                    verdict.cache_match = verdict.cache_match.map(|_| false);
                }
                if let (Some(gate), Some(reason)) = (&mut self.gate, verdict.reason())
                    && gate.admits(&question, reason)
                {
                    self.wanted.push((attempts.len(), reply));
                }
                attempts.push(Attempt { trial, verdict, shown: None });
            }
        }
        let mut constants = 0;
        for (bit, constant) in self.constants.iter().enumerate().filter(|(_, constant)| constant.may_pass(&question)) {
            constants |= u8::from(judge(&constant.reply, None)?.passed()) << bit;
        }
        turns.push(MarkedTurn { question, attempts, constants });
        Ok(())
    }

    /// Describes the turn just judged. `exhibit` is called only for a failed reply that a report will show.
    pub fn exhibit(&mut self, mut exhibit: impl FnMut(&Reply) -> Exhibit) {
        let Some(turn) = self.marked.last_mut().and_then(|dialogue| dialogue.turns.last_mut()) else { return };
        for (attempt, reply) in self.wanted.drain(..) {
            turn.attempts[attempt].shown = Some(Box::new((exhibit(&reply), reply)));
        }
    }

    pub(super) fn hand_in(&mut self) -> (Vec<Marked>, E) {
        (std::mem::take(&mut self.marked), std::mem::take(&mut self.extra))
    }
}

impl Run<'_> {
    fn next(&mut self, turn: u32, trial: u32) -> Result<Found> {
        match self.entries.split_first() {
            Some((entry, rest)) if (entry.turn, entry.trial) == (turn, trial) => {
                self.entries = rest;
                self.replies.read(entry, &mut self.window)
            }
            _ => Ok(Found::nothing()),
        }
    }
}
