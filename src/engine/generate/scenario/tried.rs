//! Tells when drawing again is in vain.

use crate::base::random::mix;
use crate::engine::world::Arguments;

/// After so many draws that were made before, few new ones are left to find.
const REPEATS: usize = 3;

/// The digests of the draws that have led nowhere.
#[derive(Default)]
pub struct Tried {
    seen: Vec<u64>,
    repeats: usize,
}

impl Tried {
    /// Notes a draw, and says whether it is the first of its kind.
    pub fn add(&mut self, digest: u64) -> bool {
        let is_new = !self.seen.contains(&digest);
        self.seen.extend(is_new.then_some(digest));
        self.repeats += usize::from(!is_new);
        is_new
    }

    pub fn is_spent(&self) -> bool {
        self.repeats >= REPEATS
    }
}

pub fn digest(seed: u64, arguments: &Arguments) -> u64 {
    arguments.iter().fold(seed, |digest, (at, value)| value.digest(mix(digest, at.number() as u64)))
}
