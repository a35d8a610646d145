//! The tool-call F1 of a reply that makes the commonest calls at every turn. That figure counts names alone, so such a
//! reply scores well without passing anything.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::calls::{Calls, Overlap};
use crate::base::value::Text;

/// A tool, and how many calls of it come earlier in the same plan.
type Nth = (Text, usize);

/// What the golds of one mix call.
#[derive(Debug, Default)]
pub struct Called {
    turns: u64,
    counts: FxHashMap<Nth, u64>,
}

impl Called {
    pub fn add(&mut self, gold: &Calls) {
        self.turns += 1;
        for (at, name) in gold.names().enumerate() {
            let earlier = gold.names().take(at).filter(|other| *other == name).count();
            *self.counts.entry((name.clone(), earlier)).or_default() += 1;
        }
    }

    pub fn merge(&mut self, later: Self) {
        self.turns += later.turns;
        later.counts.into_iter().for_each(|(call, count)| *self.counts.entry(call).or_default() += count);
    }

    fn overlap(&self, reply: &[&Nth]) -> Overlap {
        let both = reply.iter().filter_map(|call| self.counts.get(*call)).sum();
        Overlap { both, gold: self.counts.values().sum(), reply: self.turns * reply.len() as u64 }
    }
}

/// The mean F1 over the mixes, for the number of calls that makes it highest.
pub fn best_f1(mixes: &[&Called]) -> f64 {
    let mut pooled: BTreeMap<&Nth, u64> = BTreeMap::new();
    mixes.iter().flat_map(|mix| &mix.counts).for_each(|(call, count)| *pooled.entry(call).or_default() += count);
    let mut calls: Vec<&Nth> = pooled.keys().copied().collect();
    calls.sort_by_key(|call| Reverse(pooled[call]));
    let mean = |reply: &[&Nth]| mixes.iter().map(|mix| mix.overlap(reply).f1()).sum::<f64>() / mixes.len() as f64;
    (1..=calls.len().min(32)).map(|length| mean(&calls[..length])).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::Code;

    #[test]
    fn the_commonest_calls_are_made_as_far_as_they_raise_the_score() {
        let mut called = Called::default();
        for gold in ["a()\nsave()\nsave()", "b()\nsave()\nsave()", "c()\nsave()", "d()\nsave()\nsave()"] {
            called.add(&Calls::in_code(&Code::parse(gold)).unwrap());
        }
        // Two saves a turn: 7 of those 8 calls are among the gold's 11.
        assert_eq!(best_f1(&[&called]), 14.0 / 19.0);
    }
}
