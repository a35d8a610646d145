//! The turns or episodes that still lack a line, shared out among a bounded number of threads.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use indicatif::{HumanCount, ProgressBar};
use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use super::journal::{Holds, Journal, Slot};
use crate::base::error::{Error, Result};
use crate::base::progress;
use crate::client::response::{Kind, Usage};
use crate::client::{Client, Stop};

/// After so many turns in a row have failed, the fault is not theirs.
const FAILURES_IN_A_ROW: u64 = 20;
const STACK_BYTES: usize = 8 << 20;

/// How much of a script is run, and how.
pub struct Extent {
    /// The first so many dialogues.
    pub limit: Option<usize>,
    pub trials: u32,
    pub concurrency: usize,
    /// The most requests for one turn.
    pub most_steps: u32,
}

#[derive(Default)]
pub struct Outcome {
    /// How many first dialogues the file covers.
    pub dialogues: usize,
    /// Replies that earlier runs got, and those that this one did.
    pub resumed: u64,
    pub replies: u64,
    pub failed: u64,
    pub last_failure: String,
    /// Whether turns were left unasked, because all were failing.
    pub gave_up: bool,
    pub usage: Usage,
}

/// What a model is asked for: its reply to each turn, or whole episodes.
pub trait Work: Sync {
    type Dialogue: Send + Sync;

    fn dialogues(&self) -> impl Iterator<Item = Result<Self::Dialogue>> + Send;

    /// A dialogue's id, and how many lines it has in a trial.
    fn outline(&self, dialogue: &Self::Dialogue) -> Result<(String, usize)>;

    /// Makes one thread's worker, on that thread.
    fn worker(
        &self,
        client: &Client,
        extent: &Extent,
    ) -> impl FnMut(&Self::Dialogue, &Slot, &mut Usage) -> Result<Written>;
}

/// A slot's line as far as it got, and why it got no further.
pub struct Written {
    pub line: Json,
    pub stop: Option<Stop>,
}

type Done = (Slot, Usage, Result<Written>);

pub fn run<S: Work>(source: &S, client: &Client, mut journal: Journal, extent: &Extent) -> Result<Outcome> {
    let outcome = survey(source, &journal, extent).and_then(|(due, mut outcome)| {
        if outcome.resumed > 0 {
            let (path, [resumed, left]) =
                (journal.path().display(), [outcome.resumed, due.len() as u64].map(HumanCount));
            eprintln!("Resuming {path}: it has {resumed} {}, and {left} are to come.", journal.holds.lines());
        }
        ask(source, client, &mut journal, extent, due, &mut outcome).map(|()| outcome)
    });
    let closed = journal.close();
    outcome.and_then(|outcome| closed.map(|()| outcome))
}

/// The slots without a reply, each after its dialogue's place in the script.
fn survey<S: Work>(source: &S, journal: &Journal, extent: &Extent) -> Result<(Vec<(usize, Slot)>, Outcome)> {
    let (mut due, mut outcome) = (Vec::new(), Outcome::default());
    let (mut unseen, limit): (FxHashSet<&str>, _) =
        (journal.earlier_ids().collect(), extent.limit.unwrap_or(usize::MAX));
    for (place, dialogue) in source.dialogues().enumerate() {
        if place >= limit && unseen.is_empty() {
            break;
        }
        let (id, turns) = source.outline(&dialogue?)?;
        unseen.remove(id.as_str());
        outcome.dialogues += 1;
        for turn in (1..=turns).filter(|_| place < limit) {
            for slot in (1..=extent.trials).map(|trial| (id.clone(), turn, trial)) {
                match journal.earlier(&slot) {
                    Some(true) => outcome.resumed += 1,
                    _ => due.push((place, slot)),
                }
            }
        }
    }
    if let Some(id) = unseen.iter().min() {
        return Err(journal.of_another_dataset(id));
    }
    match (due.is_empty(), outcome.resumed) {
        (true, 0) => Err(Error::new("there are no dialogues to run").cure("check the path and `--split`")),
        (true, _) => Err(journal.finished()),
        (false, _) => Ok((due, outcome)),
    }
}

fn ask<S: Work>(
    source: &S,
    client: &Client,
    journal: &mut Journal,
    extent: &Extent,
    due: Vec<(usize, Slot)>,
    outcome: &mut Outcome,
) -> Result<()> {
    let (all, threads) = (due.len() as u64, extent.concurrency.min(due.len()));
    let (mut dialogues, mut current) = (source.dialogues().enumerate(), None);
    let tasks = Mutex::new(due.into_iter().map(move |(place, slot)| {
        if current.as_ref().is_none_or(|(at, _)| *at != place) {
            current = dialogues.find(|(at, _)| *at == place).map(|(at, dialogue)| (at, dialogue.map(Arc::new)));
        }
        let vanished = || Err(Error::new("the dialogues changed during the run"));
        (slot, current.as_ref().map_or_else(vanished, |(_, dialogue)| dialogue.clone()))
    }));
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next().filter(|_| !client.is_halted());
    // A thread asks for nothing more until its reply is taken, so a killed run loses only what was under way.
    let (sender, done) = mpsc::sync_channel::<Done>(0);
    let work = |sender: mpsc::SyncSender<Done>| {
        let mut worker = source.worker(client, extent);
        while let Some((slot, dialogue)) = next() {
            let mut usage = Usage::default();
            let written = dialogue.and_then(|dialogue| worker(&*dialogue, &slot, &mut usage));
            if matches!(written, Err(_) | Ok(Written { stop: Some(Stop::Fatal(_)), .. })) {
                client.halt();
            }
            _ = sender.send((slot, usage, written));
        }
    };
    let bar = progress::counting("Running", Some(all), &format!("{}, {{msg}}", journal.holds.tasks()));
    bar.set_message("0 tokens");
    std::thread::scope(|scope| {
        let mut ledger = Ledger { journal, outcome, bar, in_a_row: 0, warned_of: Vec::new() };
        let mut result = Ok(());
        for sender in std::iter::repeat_n(sender, threads) {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || work(sender));
            result = result.and(thread.map(drop).map_err(Error::from));
        }
        for done in done {
            result = result.and(ledger.enter(done));
            if result.is_err() || ledger.outcome.gave_up {
                client.halt();
            }
        }
        ledger.outcome.gave_up &= ledger.outcome.replies + ledger.outcome.failed < all;
        result
    })
}

/// Takes in the threads' answers.
struct Ledger<'l> {
    journal: &'l mut Journal,
    outcome: &'l mut Outcome,
    bar: ProgressBar,
    in_a_row: u64,
    warned_of: Vec<Kind>,
}

impl Ledger<'_> {
    fn enter(&mut self, (slot, usage, written): Done) -> Result<()> {
        self.outcome.usage += usage;
        let (Written { mut line, stop }, mut refusal) = (written?, None);
        let is_live = self.journal.holds == Holds::Episodes;
        match stop {
            None => (self.outcome.replies, self.in_a_row) = (self.outcome.replies + 1, 0),
            Some(Stop::Failed(failure)) => {
                if !self.warned_of.contains(&failure.kind) {
                    self.warned_of.push(failure.kind);
                    let turn = if is_live { String::new() } else { format!(", turn {}", slot.1) };
                    self.bar.suspend(|| eprintln!("warning: {}{turn}: {}", slot.0, failure.message));
                }
                self.outcome.failed += 1;
                // A turn that failed before, or that a working server refuses, says nothing of those after it.
                let has_worked = self.outcome.replies + self.outcome.resumed > 0;
                let is_its_own = self.journal.earlier(&slot).is_some()
                    || matches!(failure.kind, Kind::Flagged | Kind::PromptCut)
                    || (failure.kind == Kind::Refused && has_worked);
                self.in_a_row += u64::from(!is_its_own);
                self.outcome.gave_up |= self.in_a_row >= FAILURES_IN_A_ROW;
                refusal = (self.outcome.gave_up && failure.kind == Kind::Refused).then(|| {
                    Error::new(format!("the server refuses every request: {}", failure.message)).cure(match is_live {
                        true => "check the sampling flags, and that the server takes tool calls",
                        false => "check the sampling flags and `--dialect`; `--compact` makes prompts shorter",
                    })
                });
                line["error"] = json!(failure.message);
                self.outcome.last_failure = failure.message;
            }
            Some(Stop::Fatal(error)) => return Err(error),
            Some(Stop::Halted) => return Ok(()),
        }
        line["usage"] = json!(usage);
        self.journal.append(&slot, line)?;
        let Outcome { usage, failed, .. } = &self.outcome;
        let tokens = HumanCount(usage.prompt_tokens.saturating_add(usage.completion_tokens));
        self.bar.set_message(format!("{tokens} tokens, {failed} failed"));
        self.bar.inc(1);
        refusal.map_or(Ok(()), Err)
    }
}
