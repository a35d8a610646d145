//! Two runs over the same turns. Pairing them cancels how hard each turn is, so a small change can be told from noise.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::Facet;
use super::interval::{Clusters, Rate};
use super::recorder::{Attempt, Marked};
use crate::base::fault::Reason;
use crate::base::value::Text;

/// What `compare --json` prints.
#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub dialogues: u64,
    pub turns: u64,
    /// The dialogues that are left out, since a run answered another edition of them.
    pub changed: u64,
    /// The turns for which either run has a failed request, and how many such requests each has. They are failures.
    pub unscored: u64,
    pub unanswered: Unanswered,
    #[serde(flatten)]
    pub outcome: Paired,
    pub by_move: BTreeMap<Text, Paired>,
    /// The turns that pass less often in B than in A.
    pub broken: Vec<Flip>,
    pub fixed: Vec<Flip>,
    /// Each dialogue's episodes stand as its one turn.
    #[serde(skip)]
    pub is_of_episodes: bool,
}

impl Comparison {
    pub fn json(&self) -> Json {
        let mut out = json!(self);
        if self.is_of_episodes {
            let remove = |json: &mut Json, name: &str| json.as_object_mut().and_then(|all| all.shift_remove(name));
            remove(&mut out, "turns");
            for flips in ["broken", "fixed"] {
                out[flips].as_array_mut().into_iter().flatten().for_each(|flip| _ = remove(flip, "turn"));
            }
        }
        out
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Unanswered {
    pub a: u64,
    pub b: u64,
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
            let [a, b] = [in_a, in_b].map(|attempts| count(attempts, None) as f64 / attempts.len() as f64);
            let [lost_a, lost_b] = [in_a, in_b].map(|attempts| count(attempts, Some(Reason::Unanswered)));
            out.unanswered = Unanswered { a: out.unanswered.a + lost_a, b: out.unanswered.b + lost_b };
            out.unscored += u64::from(lost_a + lost_b > 0);
            whole.add(a, b);
            for (_, name) in turn.question.labels.iter().filter(|(facet, _)| *facet == Facet::Move) {
                by_move.entry(name).or_default().add(a, b);
            }
            let (flips, worse) = if b < a { (&mut out.broken, in_b) } else { (&mut out.fixed, in_a) };
            if let Some(fault) = worse.iter().find_map(|attempt| attempt.verdict.fault.as_ref())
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

/// How many fail for a reason, or with none, pass.
fn count(attempts: &[Attempt], reason: Option<Reason>) -> u64 {
    attempts.iter().filter(|attempt| attempt.verdict.reason() == reason).count() as u64
}
