//! Rates and differences with intervals. Turns of one dialogue tend to fail together, so the dialogue is the unit
//! that is sampled.

use serde::Serialize;

/// The normal quantile of a two-sided 95% interval.
pub const Z95: f64 = 1.959_963_984_540_054;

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

    fn ratio(&self) -> f64 {
        self.part / self.whole
    }

    /// How many dialogues of equal size would weigh as evenly as these do.
    fn even_clusters(&self) -> f64 {
        self.whole * self.whole / self.whole_squares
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
        // Where all passed or all failed, nothing shows how turns go together, so each dialogue counts as one.
        let size = if spread <= 0.0 || self.clusters < 2.0 {
            self.even_clusters()
        } else {
            let size = (spread / self.variance()).min(self.whole) * (z / student(z, self.clusters - 1.0)).powi(2);
            size.max(self.even_clusters())
        };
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
