//! Two runs over the same turns. Pairing them cancels how hard each turn is, so a small change can be told from noise.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Facet;
use super::interval::{Clusters, Rate};
use super::sheet::{Attempt, Marked};
use crate::base::fault::Reason;
use crate::base::value::Text;

/// What `compare --json` prints. Every rate is over the turns that both runs have scored.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub dialogues: u64,
    pub turns: u64,
    /// The turns left out, because one run or both have only failed requests for them.
    pub unscored: u64,
    #[serde(flatten)]
    pub outcome: Paired,
    pub by_move: BTreeMap<Text, Paired>,
    /// The turns that pass less often in B than in A.
    pub broken: Vec<Flip>,
    pub fixed: Vec<Flip>,
}

#[derive(Debug, Default, Serialize)]
pub struct Paired {
    pub a: Rate,
    pub b: Rate,
    /// B less A.
    pub difference: Rate,
}

#[derive(Debug, Serialize)]
pub struct Flip {
    pub id: String,
    pub turn: usize,
    /// The share of the turn's trials that passed, in each run.
    pub a: f64,
    pub b: f64,
    /// Why it first failed in the worse run.
    pub reason: Reason,
    pub explanation: String,
}

/// Passes in A, passes in B, and turns.
#[derive(Default, Clone, Copy)]
struct Sums(f64, f64, f64);

impl Sums {
    fn add(&mut self, a: f64, b: f64) {
        *self = Self(self.0 + a, self.1 + b, self.2 + 1.0);
    }
}

#[derive(Default)]
struct PairedClusters {
    a: Clusters,
    b: Clusters,
    difference: Clusters,
}

impl PairedClusters {
    fn add(&mut self, Sums(a, b, turns): Sums) {
        self.a.add(a, turns);
        self.b.add(b, turns);
        self.difference.add(b - a, turns);
    }

    fn finish(&self) -> Paired {
        Paired { a: self.a.rate(), b: self.b.rate(), difference: self.difference.difference() }
    }
}

#[derive(Default)]
pub(super) struct Pairing {
    trials_of_a: usize,
    outcome: PairedClusters,
    by_move: BTreeMap<Text, PairedClusters>,
    comparison: Comparison,
}

impl Pairing {
    pub fn new(trials_of_a: usize) -> Self {
        Self { trials_of_a, ..Self::default() }
    }

    pub fn add(&mut self, dialogue: &Marked) {
        let out = &mut self.comparison;
        out.dialogues += 1;
        out.turns += dialogue.turns.len() as u64;
        let (mut whole, mut by_move) = (Sums::default(), BTreeMap::<&Text, Sums>::new());
        for (number, turn) in (1..).zip(&dialogue.turns) {
            let (in_a, in_b) = turn.attempts.split_at(self.trials_of_a);
            let (Some(a), Some(b)) = (share_passed(in_a), share_passed(in_b)) else {
                out.unscored += 1;
                continue;
            };
            whole.add(a, b);
            for (_, name) in turn.question.labels.iter().filter(|(facet, _)| *facet == Facet::Move) {
                by_move.entry(name).or_default().add(a, b);
            }
            let (flips, worse) = if b < a { (&mut out.broken, in_b) } else { (&mut out.fixed, in_a) };
            if let Some(fault) = worse.iter().find_map(|attempt| attempt.verdict.as_ref().ok()?.fault.as_ref())
                && a != b
            {
                let (id, explanation) = (dialogue.id.clone(), fault.message.clone());
                flips.push(Flip { id, turn: number, a, b, reason: fault.reason, explanation });
            }
        }
        self.outcome.add(whole);
        for (name, sums) in by_move {
            self.by_move.entry(name.clone()).or_default().add(sums);
        }
    }

    pub fn finish(self) -> Comparison {
        let by_move = self.by_move.into_iter().map(|(name, clusters)| (name, clusters.finish())).collect();
        Comparison { outcome: self.outcome.finish(), by_move, ..self.comparison }
    }
}

fn share_passed(attempts: &[Attempt]) -> Option<f64> {
    let verdicts = attempts.iter().filter_map(|attempt| attempt.verdict.as_ref().ok());
    let scored = verdicts.clone().count();
    (scored > 0).then(|| verdicts.filter(|verdict| verdict.passed()).count() as f64 / scored as f64)
}
