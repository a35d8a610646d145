//! Adds verdicts up into figures.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::{Map, Value as Json, json};
use strum::VariantArray;

use super::episodes::Figures;
use super::interval::{Clusters, Rate};
use super::recorder::Marked;
use super::{Culprit, Extra, Facet, Verdict};
use crate::base::fault::Reason;
use crate::base::value::Text;

/// A slice is called weak only this many standard errors below the whole, since some hundred slices are looked at.
const Z_WEAK: f64 = 3.0;

/// The figures of one run. Counts of failures are over turns and trials.
#[derive(Debug, Clone, Default)]
pub struct Scores {
    pub dialogues: u64,
    pub turns: u64,
    pub trials: usize,
    pub passed: u64,
    pub outcome: Rate,
    /// The `outcome` of the best constant reply, and that reply as a replies file would hold it.
    pub baseline: Rate,
    pub baseline_reply: Json,
    /// pass^k for k from 1 to the number of trials. The first is `dialogue`.
    pub pass_k: Vec<Rate>,
    pub acting: Rate,
    pub abstaining: Rate,
    pub cache_match: Rate,
    pub reuse: Rate,
    pub on_topic: Rate,
    /// By facet, then by name or number.
    pub slices: Vec<Slice>,
    /// The commonest first, as are the culprits.
    pub reasons: Vec<Cause>,
    pub culprits: Vec<(Culprit, u64)>,
    /// The slices in which the model is reliably worse than on the whole, the costliest first.
    pub weaknesses: Vec<Weakness>,
    pub extra: Map<String, Json>,
    pub extra_headline: Vec<(String, f64)>,
    /// With it, all that is counted is episodes, and not turns.
    pub episodes: Option<Figures>,
}

#[derive(Debug, Clone)]
pub struct Slice {
    pub facet: Facet,
    pub name: Text,
    pub outcome: Rate,
}

#[derive(Debug, Clone)]
pub struct Weakness {
    pub slice: Slice,
    /// How many more turns would pass if the slice did as well as the whole.
    pub cost: f64,
    /// Its commonest reason.
    pub reason: Reason,
}

/// A reason, how often it was given, and the first time.
#[derive(Debug, Clone)]
pub struct Cause {
    pub reason: Reason,
    pub count: u64,
    pub id: String,
    pub turn: usize,
    pub explanation: String,
}

/// A share that is counted turn by turn, and clustered when a dialogue ends.
#[derive(Default)]
struct Share {
    closed: Clusters,
    hits: u32,
    tries: u32,
}

impl Share {
    fn count(&mut self, hit: Option<bool>) {
        self.hits += u32::from(hit == Some(true));
        self.tries += u32::from(hit.is_some());
    }

    fn close(&mut self) {
        self.closed.add(std::mem::take(&mut self.hits).into(), std::mem::take(&mut self.tries).into());
    }
}

#[derive(Default)]
struct SliceTally {
    outcome: Share,
    reasons: BTreeMap<Reason, u64>,
}

#[derive(Default)]
pub(super) struct Tally {
    dialogues: u64,
    turns: u64,
    outcome: Share,
    /// The `outcome` of each constant reply.
    constants: Vec<(Json, Clusters)>,
    acting: Share,
    abstaining: Share,
    cache_match: Share,
    reuse: Share,
    on_topic: Share,
    pass_k: Vec<Clusters>,
    slices: IndexMap<(Facet, Text), SliceTally, rustc_hash::FxBuildHasher>,
    /// The slices that the current dialogue has counted in.
    open: Vec<usize>,
    reasons: BTreeMap<Reason, Cause>,
    culprits: BTreeMap<Culprit, u64>,
}

impl Tally {
    /// `constants` are the constant replies, as a file would hold them.
    pub fn new(trials: usize, constants: impl Iterator<Item = Json>) -> Self {
        let constants = constants.map(|written| (written, Clusters::default())).collect();
        Self { constants, pass_k: vec![Clusters::default(); trials], ..Self::default() }
    }

    pub fn add(&mut self, dialogue: &Marked) {
        self.dialogues += 1;
        self.turns += dialogue.turns.len() as u64;
        for (number, turn) in (1..).zip(&dialogue.turns) {
            let verdicts = || turn.attempts.iter().map(|attempt| &attempt.verdict);
            turn.question.labels.iter().for_each(|label| self.count_in_slice(verdicts(), label));
            for verdict in verdicts() {
                self.count(verdict, turn.question.acting);
                if let Some(fault) = &verdict.fault {
                    let first = || Cause {
                        reason: fault.reason,
                        count: 0,
                        id: dialogue.id.clone(),
                        turn: number,
                        explanation: fault.message.clone(),
                    };
                    self.reasons.entry(fault.reason).or_insert_with(first).count += 1;
                }
            }
        }
        let Self { outcome, acting, abstaining, cache_match, reuse, on_topic, .. } = self;
        [outcome, acting, abstaining, cache_match, reuse, on_topic].into_iter().for_each(Share::close);
        self.open.drain(..).for_each(|slice| self.slices[slice].outcome.close());
        self.count_whole(dialogue);
        let trials = self.pass_k.len();
        for (bit, (_, outcome)) in self.constants.iter_mut().enumerate() {
            let passes = dialogue.turns.iter().filter(|turn| turn.constants & (1 << bit) != 0).count();
            outcome.add((passes * trials) as f64, (dialogue.turns.len() * trials) as f64);
        }
    }

    fn count(&mut self, verdict: &Verdict, acting: bool) {
        let passed = verdict.passed();
        self.outcome.count(Some(passed));
        if acting { &mut self.acting } else { &mut self.abstaining }.count(Some(passed));
        self.cache_match.count(verdict.cache_match);
        self.reuse.count(verdict.reuse.filter(|_| passed));
        self.on_topic.count(verdict.on_topic);
        if let Some(culprit) = verdict.culprit.as_ref().filter(|_| !passed) {
            *self.culprits.entry(culprit.clone()).or_default() += 1;
        }
    }

    fn count_in_slice<'v>(&mut self, verdicts: impl Iterator<Item = &'v Verdict>, label: &(Facet, Text)) {
        let known = self.slices.get_index_of(label);
        let index = known.unwrap_or_else(|| self.slices.insert_full(label.clone(), SliceTally::default()).0);
        let slice = &mut self.slices[index];
        if slice.outcome.tries == 0 {
            self.open.push(index);
        }
        for verdict in verdicts {
            slice.outcome.count(Some(verdict.passed()));
            if let Some(reason) = verdict.reason() {
                *slice.reasons.entry(reason).or_default() += 1;
            }
        }
    }

    /// C(c, k) / C(n, k), for c passes in n trials.
    fn count_whole(&mut self, dialogue: &Marked) {
        if dialogue.turns.is_empty() {
            return;
        }
        let passes_whole = |trial: &usize| dialogue.turns.iter().all(|turn| turn.attempts[*trial].verdict.passed());
        let passes = (0..self.pass_k.len()).filter(passes_whole).count() as u32;
        let (mut chance, trials) = (1.0, self.pass_k.len() as f64);
        for (drawn, pass_k) in (0_u32..).zip(&mut self.pass_k) {
            chance *= f64::from(passes.saturating_sub(drawn)) / (trials - f64::from(drawn));
            // The trials hold this many independent draws of k, which bounds how narrow the interval can be.
            let draws = (trials / f64::from(drawn + 1)).floor();
            pass_k.add(chance * draws, draws);
        }
    }

    pub fn finish(mut self, extra: &impl Extra) -> Scores {
        let outcome = self.outcome.closed.rate();
        let order = |(facet, name): &(Facet, Text)| (*facet, name.parse::<u32>().ok(), name.clone());
        self.slices.sort_by_cached_key(|label, _| order(label));
        let (mut slices, mut weaknesses) = (Vec::new(), Vec::new());
        for ((facet, name), tally) in self.slices {
            let slice = Slice { facet, name, outcome: tally.outcome.closed.rate() };
            let commonest = tally.reasons.into_iter().max_by_key(|(reason, count)| (*count, Reverse(*reason)));
            if let (Some(whole), Some((reason, _))) = (outcome.value, commonest)
                && tally.outcome.closed.rate_within(Z_WEAK).high.is_some_and(|high| high < whole)
            {
                let cost = whole * slice.outcome.count as f64 - tally.outcome.closed.part();
                weaknesses.push(Weakness { slice: slice.clone(), cost, reason });
            }
            slices.push(slice);
        }
        weaknesses.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        let mut reasons: Vec<Cause> = self.reasons.into_values().collect();
        reasons.sort_by_key(|cause| Reverse(cause.count));
        let mut culprits: Vec<_> = self.culprits.into_iter().collect();
        culprits.sort_by_key(|(_, count)| Reverse(*count));
        let best = self.constants.into_iter().rev().max_by(|(_, a), (_, b)| a.part().total_cmp(&b.part()));
        let (baseline_reply, baseline) = best.unwrap_or_default();
        Scores {
            dialogues: self.dialogues,
            turns: self.turns,
            trials: self.pass_k.len(),
            passed: self.outcome.closed.part() as u64,
            outcome,
            baseline: baseline.rate(),
            baseline_reply,
            pass_k: self.pass_k.iter().map(|pass_k| Rate { count: pass_k.dialogues(), ..pass_k.rate() }).collect(),
            acting: self.acting.closed.rate(),
            abstaining: self.abstaining.closed.rate(),
            cache_match: self.cache_match.closed.rate(),
            reuse: self.reuse.closed.rate(),
            on_topic: self.on_topic.closed.rate(),
            slices,
            reasons,
            culprits,
            weaknesses,
            extra: extra.json(),
            extra_headline: extra.headline(),
            episodes: None,
        }
    }
}

impl Scores {
    pub fn failures(&self, reason: Reason) -> u64 {
        self.reasons.iter().find(|cause| cause.reason == reason).map_or(0, |cause| cause.count)
    }

    /// The counts that stand beside the headline, because they may not be the model's fault.
    pub fn doubtful(&self) -> Vec<(String, u64)> {
        let reasons: &[Reason] = match self.episodes {
            Some(_) => &[Reason::Missing, Reason::Unanswered],
            None => &[Reason::Unanswered, Reason::Truncated, Reason::Unsupported],
        };
        reasons.iter().map(|reason| (reason.to_string(), self.failures(*reason))).collect()
    }

    /// What one verdict is on.
    pub fn unit(&self) -> &'static str {
        if self.episodes.is_some() { "episode" } else { "turn" }
    }

    /// The rates by their names in the JSON.
    pub fn figures(&self) -> [(&'static str, Rate); 8] {
        [
            ("outcome", self.outcome),
            ("baseline", self.baseline),
            ("dialogue", self.pass_k.first().copied().unwrap_or_default()),
            ("acting", self.acting),
            ("abstaining", self.abstaining),
            ("cache_match", self.cache_match),
            ("reuse", self.reuse),
            ("on_topic", self.on_topic),
        ]
    }

    /// What `check --json` prints.
    pub fn json(&self) -> Json {
        let mut out = json!({
            "dialogues": self.dialogues,
            "turns": self.turns,
            "trials": self.trials,
            "missing": self.failures(Reason::Missing),
            "unscored": self.failures(Reason::Unanswered),
        });
        for (name, count) in self.doubtful() {
            out[name] = count.into();
        }
        for (name, rate) in self.figures() {
            out[name] = json!(rate);
        }
        out["baseline_reply"] = self.baseline_reply.clone();
        out["pass_k"] = (1_u32..).zip(&self.pass_k).map(|(k, rate)| (k.to_string(), json!(rate))).collect();
        for &facet in Facet::VARIANTS {
            let slices = self.slices.iter().filter(|slice| slice.facet == facet);
            out[format!("by_{}", facet.name().replace(' ', "_"))] =
                slices.map(|slice| (slice.name.as_str(), json!(slice.outcome))).collect();
        }
        out["reasons"] = self.reasons.iter().map(|cause| (cause.reason.to_string(), cause.count)).collect();
        let (mut parameters, mut tools, mut rules) = (Map::new(), Vec::new(), Map::new());
        for (culprit, count) in &self.culprits {
            match culprit {
                Culprit::Parameter(name) => _ = parameters.insert(name.to_string(), json!(count)),
                Culprit::Rule(name) => _ = rules.insert(name.to_string(), json!(count)),
                Culprit::Tools { expected, got } => {
                    tools.push(json!({"expected": expected, "got": got, "count": count}))
                }
            }
        }
        out["wrong_parameters"] = parameters.into();
        out["confused_tools"] = tools.into();
        out["broken_rules"] = rules.into();
        for (name, figures) in &self.extra {
            out[name] = figures.clone();
        }
        match &self.episodes {
            Some(figures) => figures.json(self, out),
            None => out,
        }
    }
}
