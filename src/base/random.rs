//! Seeded streams. Every algorithm here works on the generator's raw output and is pinned by a golden test, because
//! `rand`'s own ranges and shuffles have changed between releases.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A hash that is the same on every platform and in every release.
pub fn hash(seed: u64, bytes: impl AsRef<[u8]>) -> u64 {
    xxh3_64_with_seed(bytes.as_ref(), seed)
}

/// Folds a number into a hash (the SplitMix64 finaliser).
pub fn mix(hash: u64, number: u64) -> u64 {
    let mut z = hash.wrapping_add(number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// Ways to draw from a source of random bits.
pub trait Draw {
    fn bits(&mut self) -> u64;

    /// A number in `0..bound`, or 0 if that is empty.
    fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// A number in `low..=high`, or `low` if that is empty.
    fn between(&mut self, low: i64, high: i64) -> i64 {
        let width = (i128::from(high) - i128::from(low) + 1).max(1) as u128;
        low.wrapping_add(((u128::from(self.bits()) * width) >> 64) as i64)
    }

    /// A number in `0.0..1.0`.
    fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    fn choose<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        self.weighted(items.into_iter().map(|item| (item, 1.0)))
    }

    /// One item, by weight, in a single pass. An item of weight 0 is never drawn.
    fn weighted<T>(&mut self, items: impl IntoIterator<Item = (T, f64)>) -> Option<T> {
        let (mut chosen, mut total) = (None, 0.0);
        for (item, weight) in items.into_iter().filter(|(_, weight)| *weight > 0.0) {
            total += weight;
            if chosen.is_none() || self.unit() * total < weight {
                chosen = Some(item);
            }
        }
        chosen
    }

    /// Draws items by weight, each once, until one gives something. The items that are not drawn cost nothing.
    fn first_weighted<T, U>(&mut self, mut items: Vec<(T, f64)>, mut take: impl FnMut(T) -> Option<U>) -> Option<U> {
        loop {
            let at = self.weighted(items.iter().map(|(_, weight)| *weight).enumerate())?;
            if let Some(taken) = take(items.swap_remove(at).0) {
                return Some(taken);
            }
        }
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

/// A ChaCha8 stream.
#[derive(Clone)]
pub struct Random(ChaCha8Rng);

impl Random {
    /// The stream for one purpose at one position. The parts fill the key side by side and are never added up, so
    /// neighbouring seeds share no stream.
    pub fn new(seed: u64, purpose: &str, index: u64, attempt: u64) -> Self {
        let mut key = [0; 32];
        for (bytes, part) in key.chunks_exact_mut(8).zip([seed, hash(0, purpose), index, attempt]) {
            bytes.copy_from_slice(&part.to_le_bytes());
        }
        Self(ChaCha8Rng::from_seed(key))
    }
}

impl Draw for Random {
    fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }
}

/// The few draws of one cell, which cost no set-up: successive mixes of the cell's hash.
pub struct Dice(pub u64);

impl Draw for Dice {
    fn bits(&mut self) -> u64 {
        self.0 = mix(self.0, 0);
        self.0
    }
}
