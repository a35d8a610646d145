//! Adds up the verdicts of live episodes. To the tally, the comparison and the report, an episode is a dialogue of one turn.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::{Value as Json, json};

use super::baseline;
use super::comparison::{Comparison, Pairing};
use super::interval::{Clusters, Rate};
use super::junit::Suite;
use super::recorder::{Attempt, Marked, MarkedTurn};
use super::sample::Quota;
use super::tally::Tally;
use super::{Exhibit, Facet, Question, Sample, Scores, Verdict};
use crate::base::error::Result;
use crate::base::fault::Reason;
use crate::base::output::AtomicFile;
use crate::base::value::Text;
use crate::eval::chat::{Reply, Step};

/// How many of the episodes that fail for one reason a report shows.
const SHOWN: usize = 200;

/// The fields of `check --json` that only single turns have.
const OF_TURNS: [&str; 12] = [
    "turns",
    "truncated",
    "unsupported",
    "dialogue",
    "acting",
    "abstaining",
    "cache_match",
    "reuse",
    "on_topic",
    "by_turn",
    "wrong_parameters",
    "confused_tools",
];

/// A dialogue whose episodes have been judged.
pub struct Played {
    pub id: String,
    /// Sorted and distinct.
    pub labels: Vec<(Facet, Text)>,
    /// One for each trial of each file, in that order.
    pub trials: Vec<Trial>,
    /// For each of the [`constants`], whether an agent passes by saying nothing else.
    pub constants: Vec<bool>,
}

pub struct Trial {
    pub number: u32,
    pub verdict: Verdict,
    pub progress: f64,
    /// For a report. Its `gold` is the gold's end state, and the text beside it the agent's.
    pub shown: Option<(Exhibit, String)>,
}

/// The rates that only episodes have.
#[derive(Debug, Clone, Copy)]
pub struct Figures {
    pub progress: Rate,
    pub silent: Rate,
}

/// Where each verdict goes, besides into the figures.
#[derive(Default)]
pub struct Outlets<'a> {
    pub details: Option<&'a mut AtomicFile>,
    pub junit: Option<&'a mut AtomicFile>,
    pub sample: Option<&'a mut Sample>,
}

/// Takes the dialogues in their order.
pub type Take<'t> = &'t mut dyn FnMut(Played) -> Result<()>;

/// What the agents of the baseline say at every turn: nothing, or that they cannot.
pub fn constants(locale: &str) -> Result<[String; 2]> {
    Ok([String::new(), baseline::refusal(locale)?])
}

pub fn score(
    trials: usize,
    constants: &[String],
    Outlets { mut details, junit, mut sample }: Outlets<'_>,
    judge: impl FnOnce(Take<'_>) -> Result<()>,
) -> Result<Scores> {
    let mut tally = Tally::new(trials, constants.iter().map(|text| json!({"role": "assistant", "content": text})));
    let (mut progress, mut silent, mut suite) = (Clusters::default(), Clusters::default(), Suite::default());
    let (quota, mut failures) = (Quota::default(), BTreeMap::<Reason, usize>::new());
    judge(&mut |mut played: Played| {
        progress.add(played.trials.iter().map(|trial| trial.progress).sum(), trials as f64);
        silent.add(if played.constants[0] { trials as f64 } else { 0.0 }, trials as f64);
        for trial in &mut played.trials {
            if let Some(details) = &mut details {
                writeln!(details, "{}", trial.detail(&played.id))?;
            }
            if junit.is_some() {
                suite.add(&played.id, &format!("trial {}", trial.number), trial.verdict.fault.as_ref());
            }
            if let Some(reason) = trial.verdict.reason() {
                let count = failures.entry(reason).or_default();
                *count += 1;
                trial.shown = trial.shown.take().filter(|_| *count <= SHOWN);
            }
        }
        let marked = played.marked();
        tally.add(&marked);
        if let Some(sample) = &mut sample {
            sample.keeps_all_messages = true;
            sample.add(marked, &quota);
        }
        Ok(())
    })?;
    if let Some(junit) = junit {
        suite.write(junit)?;
    }
    Ok(Scores { episodes: Some(Figures { progress: progress.rate(), silent: silent.rate() }), ..tally.finish(&()) })
}

pub fn compare(trials_of_a: usize, judge: impl FnOnce(Take<'_>) -> Result<()>) -> Result<Comparison> {
    let mut pairing = Pairing::new(trials_of_a);
    judge(&mut |played: Played| {
        pairing.add(&played.marked());
        Ok(())
    })?;
    Ok(Comparison { is_of_episodes: true, ..pairing.finish() })
}

impl Played {
    fn marked(self) -> Marked {
        let attempt = |Trial { number, verdict, shown, .. }: Trial| {
            let as_reply = |text| Reply::Steps(vec![Step { text, calls: Vec::new() }]);
            Attempt { trial: number, verdict, shown: shown.map(|(exhibit, own)| Box::new((exhibit, as_reply(own)))) }
        };
        let turn = MarkedTurn {
            question: Question { acting: true, in_view: false, labels: self.labels },
            attempts: self.trials.into_iter().map(attempt).collect(),
            constants: self.constants.iter().enumerate().map(|(bit, passes)| u8::from(*passes) << bit).sum(),
        };
        Marked { id: self.id, turns: vec![turn] }
    }
}

impl Trial {
    /// Its line of `--details`.
    fn detail(&self, id: &str) -> Json {
        let mut line = json!({
            "id": id,
            "trial": self.number,
            "pass": self.verdict.passed(),
            "progress": self.progress,
            "reason": self.verdict.reason(),
            "explanation": self.verdict.fault.as_ref().map(|fault| &fault.message),
        });
        if let Some(rule) = self.verdict.rule() {
            line["rule"] = json!(rule);
        }
        line
    }
}

impl Figures {
    /// Makes what `check --json` prints of turns into what it prints of episodes.
    pub(super) fn json(&self, scores: &Scores, of_turns: Json) -> Json {
        let mut out = json!({"episodes": scores.outcome.count});
        for (name, field) in of_turns.as_object().into_iter().flatten() {
            if !OF_TURNS.contains(&name.as_str()) {
                out[name] = field.clone();
            }
            if name == "outcome" {
                out["progress"] = json!(self.progress);
                out["silent"] = json!(self.silent);
            }
        }
        out
    }

    /// The rates to show, each with its name and what it is a share of.
    pub(super) fn shown(&self, scores: &Scores) -> Vec<(String, Rate, &'static str)> {
        let mut shown = vec![
            ("outcome".to_owned(), scores.outcome, "episodes that pass"),
            ("progress".to_owned(), self.progress, "how much of a goal is reached, on average"),
            ("silent".to_owned(), self.silent, "episodes that a silent agent passes"),
            ("baseline".to_owned(), scores.baseline, "the same, or by always refusing if that does better"),
        ];
        if let [_, .., last] = scores.pass_k[..] {
            shown.insert(2, (format!("pass^{}", scores.trials), last, "dialogues that pass in every trial"));
        }
        shown
    }
}
