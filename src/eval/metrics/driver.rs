//! Runs judges on all cores, and takes in their marks in the order of the dialogues.

use std::io::Write;

use serde::Serialize;

use super::baseline::Constant;
use super::comparison::{Comparison, Pairing};
use super::recorder::Marked;
use super::sample::{Quota, Sample};
use super::tally::Tally;
use super::{Extra, Recorder, Replies, ScoreSource, Scores};
use crate::base::error::{Error, Result};
use crate::base::fault::Reason;
use crate::base::{parallel, progress};

/// Dialogues that a thread takes at once. It is fixed, because extra figures are summed batch by batch.
const BATCH: usize = 16;
/// Room for the Python parser and the plan, which both recurse.
const STACK: usize = 32 << 20;

pub struct Driver {
    pub threads: usize,
}

impl Default for Driver {
    fn default() -> Self {
        Self { threads: parallel::all_cores() }
    }
}

impl Driver {
    /// Scores one run. It also writes a line per turn and trial to `details`, and fills `sample` for a report.
    pub fn score<B: ScoreSource>(
        &self,
        benchmark: &B,
        replies: &Replies,
        mut details: Option<&mut dyn Write>,
        mut sample: Option<&mut Sample>,
    ) -> Result<Scores> {
        let constants = Constant::all(replies.dialect(), benchmark.locale())?;
        let mut tally = Tally::new(replies.trials().len(), constants.iter().map(|constant| constant.written.clone()));
        let quota = Quota::default();
        let (extra, first_id) =
            self.run(benchmark, &[replies], &constants, sample.is_some().then_some(&quota), |dialogue| {
                tally.add(&dialogue);
                if let Some(details) = &mut details {
                    write_details(&dialogue, details)?;
                }
                if let Some(sample) = &mut sample {
                    sample.add(dialogue, &quota);
                }
                Ok(())
            })?;
        refuse_strangers(replies, benchmark.is_cut(), &first_id)?;
        Ok(tally.finish(&extra))
    }

    /// Scores two runs turn by turn, in one pass. A dialogue that changed between them is left out.
    pub fn compare<B: ScoreSource>(&self, benchmark: &B, a: &Replies, b: &Replies) -> Result<Comparison> {
        let mut pairing = Pairing::new(a.trials().len());
        let (editions, mut is_other, mut changed) = ([a, b].map(Replies::has_other_edition), [false; 2], 0);
        let (_, first_id) = self.run(benchmark, &[a, b], &[], None, |dialogue| {
            match editions.each_ref().map(|has_other| has_other(&dialogue.id)) {
                [false, false] => pairing.add(&dialogue),
                [in_a, in_b] => (is_other, changed) = ([is_other[0] || in_a, is_other[1] || in_b], changed + 1),
            }
            Ok(())
        })?;
        refuse_strangers(a, benchmark.is_cut() || is_other[0], &first_id)?;
        refuse_strangers(b, benchmark.is_cut() || is_other[1], &first_id)?;
        Ok(Comparison { changed, ..pairing.finish() })
    }

    /// Returns the first dialogue's id too.
    fn run<B: ScoreSource>(
        &self,
        benchmark: &B,
        runs: &[&Replies],
        constants: &[Constant],
        quota: Option<&Quota>,
        mut take: impl FnMut(Marked) -> Result<()>,
    ) -> Result<(B::Extra, String)> {
        let bar = progress::bar("Scoring", benchmark.size());
        let (mut extra, mut first_id) = (B::Extra::default(), None);
        let start = || {
            let (mut judge, mut sheet) = (benchmark.judge(), Recorder::new(runs, constants, quota));
            move |batch: Vec<Result<B::Dialogue>>| {
                let judged = batch.into_iter().try_for_each(|dialogue| judge(dialogue?, &mut sheet));
                let marks = sheet.hand_in();
                judged.map(|()| marks)
            }
        };
        let dialogues: Box<dyn Iterator<Item = _> + Send> = match runs {
            [replies] if replies.is_own() => Box::new(benchmark.answered_dialogues()),
            _ => Box::new(benchmark.dialogues()),
        };
        let batches = parallel::batches(dialogues, BATCH);
        parallel::map_with_stack(self.threads, STACK, batches, start, |(marked, more): (Vec<Marked>, B::Extra)| {
            extra.merge(more);
            bar.inc(marked.len() as u64);
            first_id = first_id.take().or_else(|| Some(marked.first()?.id.clone()));
            marked.into_iter().try_for_each(&mut take)
        })?;
        let nothing = || Error::new("there are no dialogues to score").cure("check the path and `--split`");
        Ok((extra, first_id.ok_or_else(nothing)?))
    }
}

/// Fails on a reply that no dialogue has claimed. With `expects_some`, only if none has been claimed at all.
fn refuse_strangers(replies: &Replies, expects_some: bool, example: &str) -> Result<()> {
    if expects_some && replies.is_claimed() { Ok(()) } else { replies.refuse_unclaimed(Some(example)) }
}

fn write_details(dialogue: &Marked, out: &mut dyn Write) -> Result<()> {
    #[derive(Serialize)]
    struct Detail<'a> {
        id: &'a str,
        turn: usize,
        trial: u32,
        pass: bool,
        reason: Option<Reason>,
        explanation: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        rule: Option<&'a str>,
    }
    let mut lines = Vec::new();
    for (turn, marked) in (1..).zip(&dialogue.turns) {
        for attempt in &marked.attempts {
            let (pass, reason) = (attempt.verdict.passed(), attempt.verdict.reason());
            let explanation = attempt.verdict.fault.as_ref().map(|fault| &*fault.message);
            let rule = attempt.verdict.rule();
            let detail = Detail { id: &dialogue.id, turn, trial: attempt.trial, pass, reason, explanation, rule };
            serde_json::to_writer(&mut lines, &detail)?;
            lines.push(b'\n');
        }
    }
    Ok(out.write_all(&lines)?)
}
