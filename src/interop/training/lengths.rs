//! How long training rows are. A trainer cuts off a long row's end, which is the part that teaches.

use std::collections::BTreeMap;

use indicatif::HumanCount;

/// One row's length, in tokens or else in characters.
#[derive(Debug, Clone, Copy)]
pub struct Size {
    pub whole: usize,
    /// The part that carries loss.
    pub taught: usize,
}

#[derive(Debug, Default)]
pub struct Lengths {
    /// How many rows have each length.
    rows: BTreeMap<usize, u64>,
    taught: u64,
    /// The turns that are in no row, since none with them was short enough.
    pub too_long: u64,
    /// The turns that are in no pair, since no near miss of theirs fails.
    pub unpaired: u64,
}

impl Lengths {
    pub fn add(&mut self, size: Size) {
        *self.rows.entry(size.whole).or_default() += 1;
        self.taught += size.taught as u64;
    }

    pub fn merge(&mut self, other: Self) {
        other.rows.into_iter().for_each(|(length, count)| *self.rows.entry(length).or_default() += count);
        self.taught += other.taught;
        self.too_long += other.too_long;
        self.unpaired += other.unpaired;
    }

    /// Two sentences on the rows, if there are any. `unit` is a plural with a capital.
    pub fn summary(&self, unit: &str) -> Option<String> {
        let [median, most, all] = [0.5, 0.95, 1.0].map(|share| Some(HumanCount(self.quantile(share)? as u64)));
        let total: u64 = self.rows.iter().map(|(length, count)| *length as u64 * count).sum();
        Some(format!(
            "{unit} in a row: median {}, 95% up to {}, longest {}.\n{unit} in all: {}, of which {:.1}% carry loss.",
            median?,
            most?,
            all?,
            HumanCount(total),
            100.0 * self.taught as f64 / total.max(1) as f64
        ))
    }

    /// The length that this share of the rows keep to.
    fn quantile(&self, share: f64) -> Option<usize> {
        let (wanted, mut seen) = (share * self.rows.values().sum::<u64>() as f64, 0);
        self.rows.iter().find_map(|(length, count)| {
            seen += count;
            (seen as f64 >= wanted).then_some(*length)
        })
    }
}
