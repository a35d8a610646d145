//! Generates a dataset, or one part of it, on many threads and in bounded memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use indicatif::ProgressBar;
use rustc_hash::FxHashSet;

use super::folder::Draft;
use super::job::{Job, RELEASE};
use super::manifest::{CARD, Checksum, Manifest, PACKS, Part, RECIPE, split_file};
use super::{card, read};
use crate::base::error::{Error, Result};
use crate::base::value::Text;
use crate::base::{parallel, progress};
use crate::engine::generate::{Generator, Worker, holdout};
use crate::engine::pack::identifier;
use crate::engine::recipe::Recipe;
use crate::engine::record::{FORMAT, Split};
use crate::engine::world::{DATABASE, is_json};

/// A thread takes dialogues of at most this many turns in all at a time, which is about a megabyte.
const BATCH_TURNS: usize = 1024;
/// How many dialogues of a split are watched for repeats.
const WATCHED: u64 = 100_000;

#[derive(Debug, Clone)]
pub struct Options {
    pub out: PathBuf,
    pub threads: usize,
    /// Empty for a dataset in one piece.
    pub parts: Vec<Part>,
    pub compress: bool,
    pub force: bool,
    /// The recipe, pack and tables that it is made from.
    pub inputs: Vec<PathBuf>,
}

/// By split and mix, how many dialogues took another mix, since the user's records gave none of their own.
type Unfilled = BTreeMap<(Split, Text), u64>;

/// What a run wrote, or found already written.
#[derive(Debug, Clone, Default)]
pub struct Written {
    /// By split.
    pub dialogues: [u64; 3],
    pub turns: [u64; 3],
    pub shared_pools: Vec<String>,
    pub unfilled: Unfilled,
    /// The parts that an earlier run had finished.
    pub skipped: Vec<u32>,
    /// The parts that are still to be written.
    pub missing: Vec<u32>,
}

pub fn write(job: &Job, generator: &Generator, options: &Options) -> Result<Written> {
    if Split::ALL.iter().all(|split| job.recipe.size(*split) == 0) {
        return Err(Error::new("every split is empty").cure("ask for some dialogues, as with `--test 100`"));
    }
    let mut parts: Vec<Option<Part>> = options.parts.iter().copied().map(Some).collect();
    parts.extend(parts.is_empty().then_some(None));
    let sizes = parts.iter().flat_map(|part| Split::ALL.map(|split| Part::indices(*part, job.recipe.size(split))));
    let bar = progress::bar("Generating", Some(sizes.fold(0, |all, own| all.saturating_add(own.end - own.start))));
    let run = Run { job, options, generator, bar };
    let mut written = Written { shared_pools: generator.shared_pools(), ..Written::default() };
    for part in parts {
        let (manifest, skipped) = run.part(part, &mut written.unfilled)?;
        written.skipped.extend(part.filter(|_| skipped).map(|part| part.number));
        manifest.counts.iter().for_each(|(split, count)| written.dialogues[*split as usize] += count);
        manifest.turns.iter().for_each(|(split, count)| written.turns[*split as usize] += count);
    }
    written.missing = read::missing_parts(&Manifest::read_all(&options.out)?);
    Ok(written)
}

struct Run<'r> {
    job: &'r Job,
    options: &'r Options,
    generator: &'r Generator<'r>,
    bar: ProgressBar,
}

/// Consecutive dialogues, as the file will hold them.
struct Batch {
    bytes: Vec<u8>,
    turns: u64,
    /// Per dialogue, a digest of what the user says.
    said: Vec<u64>,
    unfilled: Vec<Text>,
}

impl Run<'_> {
    /// Returns the part's manifest, and whether an earlier run had finished it.
    fn part(&self, part: Option<Part>, unfilled: &mut Unfilled) -> Result<(Manifest, bool)> {
        let draft = Draft::begin(self.options, part)?;
        let mut manifest = self.write_inputs(&draft, part)?;
        let name = |split| split_file(split, part, self.options.compress);
        manifest.files.extend(Split::ALL.map(|split| (name(split), Checksum { bytes: 0, sha256: String::new() })));
        if let Some(finished) = draft.finished_before(&manifest)? {
            self.bar.inc(finished.counts.values().sum());
            return Ok((finished, true));
        }
        for split in Split::ALL {
            let (indices, mut turns) = (Part::indices(part, self.job.recipe.size(split)), 0);
            manifest.counts.insert(split, indices.end - indices.start);
            let checksum = draft
                .write(&name(split), |write| self.split(split, indices, unfilled, write).map(|all| turns = all))?;
            manifest.files.insert(name(split), checksum);
            manifest.turns.insert(split, turns);
        }
        draft.commit(&manifest)?;
        Ok((manifest, false))
    }

    /// Writes what all parts share: the copies of pack and tables, the recipe that leads to them, and the card.
    fn write_inputs(&self, draft: &Draft, part: Option<Part>) -> Result<Manifest> {
        let (pack, mut recipe, mut files) = (&self.job.domain.pack, self.job.recipe.clone(), BTreeMap::new());
        recipe.domain = format!("./{}", pack.name);
        [recipe.train, recipe.validation, recipe.test] = Split::ALL.map(|split| Some(recipe.size(split)));
        for (number, (entity, table)) in recipe.data.iter_mut().enumerate() {
            let plain = identifier(entity);
            let copy = match (entity.as_str(), if is_json(table) { "json" } else { "csv" }) {
                (DATABASE, _) => "all-entities.json".into(),
                (_, extension) if plain == entity => format!("{plain}.{extension}"),
                (_, extension) => format!("{plain}-{number}.{extension}"),
            };
            let name = format!("{PACKS}/{copy}");
            files.insert(name.clone(), draft.copy(&name, table)?);
            *table = copy.into();
        }
        let mut put = |name: String, bytes: &[u8]| {
            draft.write(&name, |write| write(bytes)).map(|checksum| _ = files.insert(name, checksum))
        };
        for (name, bytes) in &pack.files {
            put(format!("{PACKS}/{}/{name}", pack.name), bytes)?;
        }
        let (held_pools, shared_pools) = (self.generator.held_pools(), self.generator.shared_pools());
        put(RECIPE.into(), Recipe::to_toml(&recipe)?.as_bytes())?;
        put(
            CARD.into(),
            card::card(self.job, part.map(|part| part.of), self.options.compress, [&held_pools, &shared_pools])
                .as_bytes(),
        )?;
        Ok(Manifest {
            format: FORMAT,
            generator: RELEASE.into(),
            digest: self.job.digest.to_string(),
            packs_digest: format!("{:016x}", self.job.domain.digest()),
            recipe,
            part,
            counts: BTreeMap::new(),
            turns: BTreeMap::new(),
            held_pools: Some(held_pools),
            shared_pools,
            files,
        })
    }

    /// Returns how many turns it wrote.
    fn split(
        &self,
        split: Split,
        indices: Range<u64>,
        unfilled: &mut Unfilled,
        write: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<u64> {
        let (count, compress) = (indices.end - indices.start, self.options.compress);
        if count == 0 && compress {
            // A file of no bytes is not valid zstd.
            write(&zstd::bulk::compress(&[], 0)?)?;
        }
        // Each batch is compressed on its own, so its size must not depend on the number of threads.
        let size = BATCH_TURNS / self.job.recipe.dialogue.turns[1];
        let batches =
            indices.clone().step_by(size).map(|first| first..indices.end.min(first.saturating_add(size as u64)));
        let start = || {
            let (mut worker, mut room) = (self.generator.worker(), 0);
            move |indices| {
                let mut batch = Batch::of(&mut worker, split, indices, room)?;
                room = room.max(batch.bytes.len());
                if compress {
                    batch.bytes = zstd::bulk::compress(&batch.bytes, 0)?;
                }
                Ok(batch)
            }
        };
        let (mut watch, mut turns) = (Watch::new(split, count), 0);
        let threads = self.options.threads.min(count.div_ceil(size as u64).try_into().unwrap_or(usize::MAX));
        parallel::map(threads, batches, start, |batch: Batch| {
            batch.said.iter().try_for_each(|said| watch.see(*said))?;
            turns += batch.turns;
            batch.unfilled.into_iter().for_each(|mix| *unfilled.entry((split, mix)).or_default() += 1);
            self.bar.inc(batch.said.len() as u64);
            write(&batch.bytes)
        })?;
        Ok(turns)
    }
}

impl Batch {
    fn of(worker: &mut Worker, split: Split, indices: Range<u64>, room: usize) -> Result<Self> {
        let mut batch = Self { bytes: Vec::with_capacity(room), turns: 0, said: Vec::new(), unfilled: Vec::new() };
        for index in indices {
            let dialogue = worker.dialogue(split, index)?;
            serde_json::to_writer(&mut batch.bytes, &dialogue)?;
            batch.bytes.push(b'\n');
            batch.turns += dialogue.turns.len() as u64;
            batch.unfilled.extend(worker.unfilled_mix(&dialogue, index));
            batch.said.push(holdout::said(&dialogue));
        }
        Ok(batch)
    }
}

/// Fails a split in which over 1% of the first dialogues repeat an earlier one, as soon as that is certain.
struct Watch {
    split: Split,
    watched: u64,
    seen: FxHashSet<u64>,
    repeats: u64,
}

impl Watch {
    fn new(split: Split, count: u64) -> Self {
        Self { split, watched: count.min(WATCHED), seen: FxHashSet::default(), repeats: 0 }
    }

    fn see(&mut self, said: u64) -> Result<()> {
        if self.seen.len() as u64 + self.repeats < self.watched && !self.seen.insert(said) {
            self.repeats += 1;
        }
        if self.repeats <= holdout::allowed_duplicates(self.watched) {
            return Ok(());
        }
        let (split, distinct) = (self.split.name(), self.seen.len() as u64);
        let message = format!(
            "the pack cannot make this many different dialogues: of the first {} in the {split} split, only {distinct} \
             are distinct, and at most 1% may be duplicates",
            distinct + self.repeats
        );
        Err(Error::new(message).cure("ask for fewer or longer dialogues, or give the pack more values and phrases"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stops_at(count: u64, said: impl Fn(u64) -> u64) -> Option<u64> {
        let mut watch = Watch::new(Split::Train, count);
        (0..count).find(|index| watch.see(said(*index)).is_err())
    }

    #[test]
    fn ten_thousand_dialogues_from_forty_stop_at_once() {
        assert_eq!(stops_at(10_000, |index| index % 40), Some(140));
    }

    #[test]
    fn one_repeat_in_a_hundred_passes_and_one_more_fails() {
        assert_eq!(stops_at(1000, |index| index % 990), None);
        assert_eq!(stops_at(1000, |index| index % 989), Some(999));
    }

    #[test]
    fn a_small_split_may_have_one_repeat_and_no_more() {
        assert_eq!(stops_at(40, |index| index % 39), None);
        assert_eq!(stops_at(40, |index| index % 38), Some(39));
    }

    #[test]
    fn only_the_start_of_a_split_is_watched() {
        assert_eq!(stops_at(2 * WATCHED, |index| index % WATCHED), None);
    }
}
