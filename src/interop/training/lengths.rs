//! How long training rows are. A trainer cuts off a long row's end, which is the part that teaches.

use std::collections::BTreeMap;

#[derive(Debug, Default)]
pub struct Lengths {
    /// How many rows have each length, in characters.
    rows: BTreeMap<usize, u64>,
    /// The turns that are in no row, since none with them was short enough.
    pub turns_left_out: u64,
}

impl Lengths {
    pub fn add(&mut self, length: usize) {
        *self.rows.entry(length).or_default() += 1;
    }

    pub fn merge(&mut self, other: Self) {
        other.rows.into_iter().for_each(|(length, count)| *self.rows.entry(length).or_default() += count);
        self.turns_left_out += other.turns_left_out;
    }

    /// The length that this share of the rows keep to.
    pub fn quantile(&self, share: f64) -> Option<usize> {
        let (wanted, mut seen) = (share * self.rows.values().sum::<u64>() as f64, 0);
        self.rows.iter().find_map(|(length, count)| {
            seen += count;
            (seen as f64 >= wanted).then_some(*length)
        })
    }
}
