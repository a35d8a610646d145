//! A dialogue as a pure function of packs, settings, seed, split and index: a scenario first, then its words.

use crate::error::{Error, Result};
use crate::recipe::{Holdouts, Settings, Weights};
use crate::record::{Dialogue, Split};
use crate::value::Text;
use crate::world::Domain;

/// What a recipe asks of each dialogue.
pub struct Request<'r> {
    pub locale: &'r str,
    /// Empty for all of the pack's.
    pub mixes: &'r [String],
    pub settings: &'r Settings,
    pub weights: &'r Weights,
    pub holdouts: Holdouts,
    /// The digest of packs and recipe that each id holds.
    pub digest: Text,
}

/// Shared by all threads.
pub struct Generator<'d> {
    domain: &'d Domain,
}

/// One thread's part of a generator.
pub struct Worker<'g> {
    generator: &'g Generator<'g>,
}

impl<'d> Generator<'d> {
    /// Checks the request's names against the pack.
    pub fn new(domain: &'d Domain, _request: &Request) -> Result<Self> {
        Ok(Self { domain })
    }

    /// The pools that are too small to divide, and that the splits therefore share.
    pub fn shared_pools(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn worker(&self) -> Worker<'_> {
        Worker { generator: self }
    }
}

impl Worker<'_> {
    /// `index` counts from 0.
    pub fn dialogue(&mut self, _split: Split, _index: u64) -> Result<Dialogue> {
        Err(Error::new(format!("{} cannot be generated yet", self.generator.domain.pack.name)))
    }
}
