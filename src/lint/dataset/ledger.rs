//! Finds what occurs more than once among any number of dialogues, in bounded memory: digests are sorted in runs,
//! which wait in temporary files.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use super::held::Family;
use crate::base::error::{InFile, Result};
use crate::engine::record::Split;

/// How many sightings are sorted in memory: 16 MB of them.
const RUN: usize = 1 << 20;

/// Where something was seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sighting {
    /// In the dataset that this one is held against.
    pub in_other: bool,
    pub split: Split,
    /// Which of the split's dialogues, from 1.
    pub number: u64,
}

/// From the highest bits: the digest, the family, the dataset, the split and the number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u128);

impl Entry {
    fn family(self) -> Family {
        <Family as strum::VariantArray>::VARIANTS[(self.0 >> 61) as usize & 7]
    }

    fn thing(self) -> u128 {
        self.0 >> 61
    }

    fn thing_in_split(self) -> u128 {
        self.0 >> 58
    }

    fn sighting(self) -> Sighting {
        let (split, number) = (Split::ALL[(self.0 >> 58) as usize & 3], self.0 as u64 & ((1 << 58) - 1));
        Sighting { in_other: self.0 >> 60 & 1 == 1, split, number }
    }
}

pub struct Ledger {
    run: usize,
    entries: Vec<Entry>,
    /// Each with its number of entries.
    files: Vec<(File, usize)>,
}

impl Default for Ledger {
    fn default() -> Self {
        Self { run: RUN, entries: Vec::new(), files: Vec::new() }
    }
}

impl Ledger {
    pub fn add(&mut self, family: Family, digest: u64, Sighting { in_other, split, number }: Sighting) -> Result<()> {
        let low = (family as u64) << 61 | u64::from(in_other) << 60 | (split as u64) << 58 | number;
        self.entries.push(Entry(u128::from(digest) << 64 | u128::from(low)));
        if self.entries.len() >= self.run {
            self.entries.sort_unstable();
            // Entities and frames repeat by design, so most runs shrink and stay in memory.
            self.entries.dedup_by(|a, b| a.family() != Family::Dialogues && a.thing_in_split() == b.thing_in_split());
            if self.entries.len() > self.run / 2 {
                self.spill().in_file(std::env::temp_dir())?;
            }
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let mut out = BufWriter::new(tempfile::tempfile()?);
        self.entries.iter().try_for_each(|entry| out.write_all(&entry.0.to_le_bytes()))?;
        let mut file = out.into_inner()?;
        file.rewind()?;
        self.files.push((file, self.entries.len()));
        self.entries.clear();
        Ok(())
    }

    /// Gives each thing with its first sighting in each split that has it, and the number of sightings there. That
    /// number is exact for dialogues only.
    pub fn each_thing(mut self, mut take: impl FnMut(Family, &[(Sighting, u64)])) -> Result<()> {
        self.entries.sort_unstable();
        let mut runs: Vec<Box<dyn Iterator<Item = io::Result<Entry>>>> =
            vec![Box::new(self.entries.into_iter().map(Ok))];
        for (file, count) in self.files {
            let (mut file, mut bytes) = (BufReader::new(file), [0; 16]);
            runs.push(Box::new(
                (0..count).map(move |_| file.read_exact(&mut bytes).map(|()| Entry(u128::from_le_bytes(bytes)))),
            ));
        }
        let mut heads = BinaryHeap::new();
        for (at, run) in runs.iter_mut().enumerate() {
            heads.extend(run.next().transpose()?.map(|entry| Reverse((entry, at))));
        }
        let (mut last, mut group): (Option<Entry>, Vec<(Sighting, u64)>) = (None, Vec::new());
        while let Some(Reverse((entry, at))) = heads.pop() {
            heads.extend(runs[at].next().transpose()?.map(|entry| Reverse((entry, at))));
            if let Some(last) = last.filter(|last| last.thing() != entry.thing()) {
                take(last.family(), &group);
                group.clear();
            }
            match group.last_mut().filter(|_| last.is_some_and(|last| last.thing_in_split() == entry.thing_in_split()))
            {
                Some((_, count)) => *count += 1,
                None => group.push((entry.sighting(), 1)),
            }
            last = Some(entry);
        }
        last.into_iter().for_each(|last| take(last.family(), &group));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::mix;

    #[test]
    fn repeats_are_found_across_runs_on_disk() {
        let mut ledger = Ledger { run: 64, ..Ledger::default() };
        let seen = |split, number| Sighting { in_other: false, split, number };
        for number in 1..=1000 {
            ledger.add(Family::Dialogues, mix(0, number % 999), seen(Split::Train, number)).unwrap();
            ledger.add(Family::Frames, mix(0, number % 3), seen(Split::Train, number)).unwrap();
        }
        ledger.add(Family::Dialogues, mix(0, 1), seen(Split::Test, 7)).unwrap();
        assert!(ledger.files.len() > 10 && ledger.entries.len() < 64);
        let (mut things, mut repeated) = (0, Vec::new());
        let take = |family, group: &[(Sighting, u64)]| {
            things += 1;
            repeated.extend((family == Family::Dialogues && group[0].1 > 1).then(|| group.to_vec()));
        };
        ledger.each_thing(take).unwrap();
        assert_eq!(things, 999 + 3);
        assert_eq!(repeated, [[(seen(Split::Train, 1), 2), (seen(Split::Test, 7), 1)]]);
    }
}
