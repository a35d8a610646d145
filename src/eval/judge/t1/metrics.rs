//! The paper's 21 metrics, per mix.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json};

use super::bleu::bleu;
use super::calls::{Calls, Overlap};
use super::constant::{Called, best_f1};
use crate::base::value::Text;
use crate::eval::metrics::Extra;

/// One reply, as T1's evaluator sees it.
pub struct Observed<'a> {
    pub gold: Option<&'a Calls>,
    pub reply: Option<&'a Calls>,
    pub raised: bool,
    /// Whether both caches hold the same chains of calls.
    pub same_cache: bool,
}

#[derive(Debug, Default)]
pub struct Metrics(BTreeMap<Text, Mix>);

#[derive(Debug, Default)]
struct Mix {
    all: Sums,
    executable: Sums,
    called: Called,
    /// For each file, its executable turns and all its turns.
    files: BTreeMap<usize, (u64, u64)>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Sums {
    turns: u64,
    same_caches: u64,
    tools: Overlap,
    parameters: Overlap,
    questions: u64,
    bleu: f64,
}

fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

impl Overlap {
    fn add(&mut self, other: Self) {
        *self = Self { both: self.both + other.both, gold: self.gold + other.gold, reply: self.reply + other.reply };
    }

    pub(super) fn f1(self) -> f64 {
        ratio(2 * self.both, self.gold + self.reply)
    }
}

impl Sums {
    fn add(&mut self, other: &Self) {
        self.turns += other.turns;
        self.same_caches += other.same_caches;
        self.tools.add(other.tools);
        self.parameters.add(other.parameters);
        self.questions += other.questions;
        self.bleu += other.bleu;
    }

    fn write(&self, prefix: &str, out: &mut Map<String, Json>) {
        let mut put = |name: &str, value: f64| out.insert(format!("{prefix}{name}"), value.into());
        put("cache_summary_exact_match_avg", ratio(self.same_caches, self.turns));
        for (name, overlap) in [("tool_calling", self.tools), ("tool_param", self.parameters)] {
            let Overlap { both, gold, reply } = overlap;
            put(&format!("{name}_micro_precision"), ratio(both, reply));
            put(&format!("{name}_micro_recall"), ratio(both, gold));
            put(&format!("{name}_micro_accuracy"), ratio(both, gold + reply - both));
            put(&format!("{name}_micro_f1"), overlap.f1());
        }
        put("seek_SacreBLEU_avg", self.bleu / self.questions.max(1) as f64);
    }
}

impl Metrics {
    /// `file` tells a mix's files apart, since `code_success_rate` is a mean over them.
    pub fn add(&mut self, mix: &str, file: usize, observed: &Observed) {
        let &Observed { gold, reply, raised, .. } = observed;
        let executable = gold.is_none_or(Calls::is_empty) || !(raised || reply.is_none_or(Calls::is_empty));
        self.count(mix, file, observed, executable);
    }

    /// T1's evaluator knows no failed request. Here one misses every call of the gold, and earns nothing.
    pub fn add_unanswered(&mut self, mix: &str, file: usize, gold: Option<&Calls>) {
        self.count(
            mix,
            file,
            &Observed { gold, reply: Some(&Calls::default()), raised: true, same_cache: false },
            false,
        );
    }

    fn constant_f1(&self) -> f64 {
        best_f1(&self.0.values().map(|mix| &mix.called).collect::<Vec<_>>())
    }

    fn count(&mut self, mix: &str, file: usize, observed: &Observed, executable: bool) {
        let &Observed { gold, reply, same_cache, .. } = observed;
        let mut turn = Sums { turns: 1, same_caches: same_cache.into(), ..Sums::default() };
        if let Some((gold, reply)) = gold.zip(reply) {
            (turn.tools, turn.parameters) = gold.compare(reply);
        }
        if let Some(due) = gold.and_then(|gold| gold.question.as_ref()) {
            turn.questions = 1;
            turn.bleu = reply.and_then(|reply| reply.question.as_ref()).map_or(0.0, |asked| bleu(asked, due));
        }
        let mix = self.0.entry(mix.into()).or_default();
        gold.into_iter().for_each(|gold| mix.called.add(gold));
        mix.all.add(&turn);
        if executable {
            mix.executable.add(&turn);
        }
        mix.count(file, (executable.into(), 1));
    }
}

impl Mix {
    fn count(&mut self, file: usize, (executable, all): (u64, u64)) {
        let counts = self.files.entry(file).or_default();
        *counts = (counts.0 + executable, counts.1 + all);
    }

    fn json(&self) -> Json {
        let shares: f64 = self.files.values().map(|&(executable, all)| ratio(executable, all)).sum();
        let mut out = Map::from_iter([("code_success_rate".into(), (shares / self.files.len() as f64).into())]);
        self.all.write("", &mut out);
        self.executable.write("exec_only_", &mut out);
        out.into()
    }
}

impl Extra for Metrics {
    fn merge(&mut self, later: Self) {
        for (name, later) in later.0 {
            let mix = self.0.entry(name).or_default();
            mix.all.add(&later.all);
            mix.executable.add(&later.executable);
            mix.called.merge(later.called);
            later.files.into_iter().for_each(|(file, counts)| mix.count(file, counts));
        }
    }

    fn json(&self) -> Map<String, Json> {
        let mixes = self.0.iter().map(|(name, mix)| (name.to_string(), mix.json()));
        let baseline = serde_json::json!({"tool_calling_micro_f1": self.constant_f1()});
        Map::from_iter([("t1".to_owned(), Json::Object(mixes.collect())), ("t1_baseline".to_owned(), baseline)])
    }

    /// Means over the mixes, as the paper gives them.
    fn headline(&self) -> Vec<(String, f64)> {
        let mean =
            |of: fn(&Sums) -> Overlap| self.0.values().map(|mix| of(&mix.all).f1()).sum::<f64>() / self.0.len() as f64;
        if self.0.is_empty() {
            return Vec::new();
        }
        vec![
            ("T1 tool F1".into(), mean(|sums| sums.tools)),
            ("a constant reply's".into(), self.constant_f1()),
            ("T1 parameter F1".into(), mean(|sums| sums.parameters)),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::Code;

    #[test]
    fn silence_costs_no_f1_and_success_is_a_mean_over_files() {
        let mut metrics = Metrics::default();
        for (file, reply, raised) in [(0, "f(a=1)", false), (0, "", false), (0, "f(a=2)", true), (1, "f(a=1)", false)] {
            let (gold, reply) = (Calls::in_code(&Code::parse("f(a=1)")), Calls::in_code(&Code::parse(reply)));
            let mut part = Metrics::default();
            part.add(
                "mix",
                file,
                &Observed { gold: gold.as_ref(), reply: reply.as_ref(), raised, same_cache: !raised },
            );
            metrics.merge(part);
        }
        let figures = &metrics.json()["t1"]["mix"];
        assert_eq!(figures.as_object().unwrap().len(), 21);
        assert_eq!(figures["code_success_rate"], (1.0 / 3.0 + 1.0) / 2.0);
        assert_eq!(figures["tool_calling_micro_f1"], 1.0);
        assert_eq!(figures["tool_param_micro_accuracy"], 0.5);
        assert_eq!(figures["exec_only_tool_param_micro_accuracy"], 1.0);
        assert_eq!(figures["cache_summary_exact_match_avg"], 0.75);
    }
}
