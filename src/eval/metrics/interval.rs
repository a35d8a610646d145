//! Rates and differences with intervals. Turns of one dialogue tend to fail together, so the dialogue is the unit
//! that is sampled.

use serde::Serialize;

/// The normal quantile of a two-sided 95% interval.
pub const Z95: f64 = 1.959_963_984_540_054;

/// A handful of failures says little about how turns go together, so the estimate of that starts from this much of a
/// dialogue in which they all do. Without it, simulated coverage falls to 90% where few dialogues have a failure.
const DOUBT: f64 = 0.1;

/// An estimate and its 95% interval. All three are `None` where nothing was counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Rate {
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// What it is a share of.
    pub count: u64,
}

/// The sums that a ratio and its variance need, over dialogues that each add `part` of `whole`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clusters {
    clusters: f64,
    part: f64,
    whole: f64,
    part_squares: f64,
    whole_squares: f64,
    products: f64,
}

impl Clusters {
    pub fn add(&mut self, part: f64, whole: f64) {
        if whole > 0.0 {
            self.clusters += 1.0;
            self.part += part;
            self.whole += whole;
            self.part_squares += part * part;
            self.whole_squares += whole * whole;
            self.products += part * whole;
        }
    }

    pub fn part(&self) -> f64 {
        self.part
    }

    pub fn dialogues(&self) -> u64 {
        self.clusters as u64
    }

    fn ratio(&self) -> f64 {
        self.part / self.whole
    }

    /// The cluster-robust variance of the ratio.
    fn variance(&self) -> f64 {
        let ratio = self.ratio();
        let residuals = self.part_squares - 2.0 * ratio * self.products + ratio * ratio * self.whole_squares;
        residuals.max(0.0) / (self.whole * self.whole) * self.clusters / (self.clusters - 1.0).max(1.0)
    }

    pub fn rate(&self) -> Rate {
        self.rate_within(Z95)
    }

    /// Wilson's interval, at the number of independent turns that would give the same variance.
    pub fn rate_within(&self, z: f64) -> Rate {
        if self.whole == 0.0 {
            return Rate::default();
        }
        let value = self.ratio();
        let spread = value * (1.0 - value);
        // How many turns tell as much as one independent turn: from 1, up to a whole dialogue.
        let most = self.whole_squares / self.whole;
        let seen = self.variance() * self.whole * self.whole;
        let effect = (seen + DOUBT * most * most) / (self.whole * spread + DOUBT * most);
        let widened = effect * (student(z, self.clusters - 1.0) / z).powi(2);
        let size = self.whole / widened.max(1.0).min(most);
        let pull = z * z / size;
        let middle = (value + pull / 2.0) / (1.0 + pull);
        let reach = z * (spread / size + pull / size / 4.0).sqrt() / (1.0 + pull);
        self.estimate((middle - reach).clamp(0.0, value), (middle + reach).clamp(value, 1.0))
    }

    /// The mean of differences that run from -1 to 1. One made-up flip each way keeps the interval open where the
    /// runs agree, as in Bonett and Price's interval for paired proportions.
    pub fn difference(&self) -> Rate {
        if self.whole == 0.0 {
            return Rate::default();
        }
        let variance = self.variance() + 2.0 / (self.whole * self.whole);
        let reach = student(Z95, self.clusters - 1.0) * variance.sqrt();
        self.estimate((self.ratio() - reach).max(-1.0), (self.ratio() + reach).min(1.0))
    }

    fn estimate(&self, low: f64, high: f64) -> Rate {
        Rate { value: Some(self.ratio()), low: Some(low), high: Some(high), count: self.whole as u64 }
    }
}

/// The quantile of Student's t that answers to a normal one, by the Cornish-Fisher expansion.
fn student(z: f64, freedom: f64) -> f64 {
    let s = z * z;
    let terms = [
        (s + 1.0) / 4.0,
        ((5.0 * s + 16.0) * s + 3.0) / 96.0,
        (((3.0 * s + 19.0) * s + 17.0) * s - 15.0) / 384.0,
        ((((79.0 * s + 776.0) * s + 1482.0) * s - 1920.0) * s - 945.0) / 92160.0,
    ];
    z * (1.0 + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / freedom.max(1.0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::{Dice, Draw};

    const RUNS: usize = 2_500;

    /// Passes and turns of one dialogue. Drawing from Pólya's urn gives any two of its turns that correlation.
    fn dialogue(dice: &mut Dice, rate: f64, correlation: f64) -> (f64, f64) {
        let (turns, mut passes) = (2 + dice.below(11), 0.0);
        for turn in 0..turns {
            let chance =
                (rate * (1.0 - correlation) + passes * correlation) / (1.0 + (turn as f64 - 1.0) * correlation);
            passes += f64::from(dice.chance(chance));
        }
        (passes, turns as f64)
    }

    fn coverage(truth: f64, mut estimate: impl FnMut(&mut Dice) -> Rate) -> f64 {
        let mut dice = Dice(1);
        let covers = |rate: Rate| rate.low <= Some(truth) && Some(truth) <= rate.high;
        (0..RUNS).filter(|_| covers(estimate(&mut dice))).count() as f64 / RUNS as f64
    }

    fn rate_coverage(dialogues: usize, rate: f64, correlation: f64) -> f64 {
        let covered = coverage(rate, |dice| {
            let mut clusters = Clusters::default();
            for _ in 0..dialogues {
                let (passes, turns) = dialogue(dice, rate, correlation);
                clusters.add(passes, turns);
            }
            clusters.rate()
        });
        println!("{dialogues} dialogues, rate {rate}, correlation {correlation}: {covered}");
        covered
    }

    #[test]
    fn the_interval_covers_the_true_rate_93_to_97_times_in_100() {
        for (dialogues, rate) in [(50, 0.2), (50, 0.5), (50, 0.8), (200, 0.5), (200, 0.95), (600, 0.8)] {
            for correlation in [0.0, 0.1, 0.4, 0.8] {
                assert!((0.93..=0.97).contains(&rate_coverage(dialogues, rate, correlation)));
            }
        }
    }

    #[test]
    fn with_few_dialogues_or_few_failures_it_errs_on_the_wide_side() {
        for (dialogues, rate) in [(5, 0.5), (20, 0.5), (20, 0.95), (50, 0.95), (200, 0.99)] {
            for correlation in [0.0, 0.1, 0.4, 0.8] {
                assert!(rate_coverage(dialogues, rate, correlation) >= 0.93);
            }
        }
    }

    #[test]
    fn the_interval_of_a_difference_covers_the_true_one_93_to_97_times_in_100() {
        for (dialogues, correlation) in [(50, 0.0), (50, 0.3), (200, 0.6)] {
            let covered = coverage(0.05, |dice| {
                let mut clusters = Clusters::default();
                for _ in 0..dialogues {
                    // A fifth of the turns flip, and a dialogue's all flip the same way: up in 5 dialogues of 8.
                    let (flips, turns) = dialogue(dice, 0.2, correlation);
                    clusters.add(if dice.chance(0.625) { flips } else { -flips }, turns);
                }
                clusters.difference()
            });
            println!("difference over {dialogues} dialogues, correlation {correlation}: {covered}");
            assert!((0.93..=0.97).contains(&covered));
        }
    }

    #[test]
    fn dialogues_of_one_turn_give_wilsons_interval() {
        let mut clusters = Clusters::default();
        (0..100).for_each(|index| clusters.add(f64::from(index < 80), 1.0));
        let Rate { low, high, .. } = clusters.rate();
        assert!((low.unwrap() - 0.71117).abs() < 1e-5 && (high.unwrap() - 0.86663).abs() < 1e-5);
    }

    #[test]
    fn no_interval_has_zero_width() {
        for (dialogues, passes) in [1, 2, 100_000].into_iter().flat_map(|count| [0.0, 2.0, 4.0].map(|p| (count, p))) {
            let mut clusters = Clusters::default();
            (0..dialogues).for_each(|_| clusters.add(passes, 4.0));
            for Rate { value, low, high, .. } in [clusters.rate(), clusters.difference()] {
                assert!(low < high && low <= value && value <= high, "{dialogues} dialogues of {passes} passes");
            }
        }
    }
}
