//! Solved examples, drawn from the train split by seed.

use std::collections::BTreeMap;

use super::{Builder, Walk, mended};
use crate::base::error::{Error, Result};
use crate::base::random::{Draw, Random};
use crate::engine::dataset::{Dataset, Job};
use crate::engine::record::{Dialogue, Split, Turn};
use crate::engine::session::Executor;
use crate::engine::world::Domain;

/// More examples than this fit no model's context.
const SHOT_LIMIT: usize = 1_000;
/// Examples are chosen among so many first dialogues, which are as random as any, or among one for each example.
const POOL: usize = 100;

impl<'d> Builder<'d> {
    /// Where the train split is too short, its later dialogues are generated: a recipe fixes them all.
    pub fn draw_shots_from(&mut self, dataset: &Dataset, domain: &'d Domain) -> Result<()> {
        let size = self.pool_size()?;
        let pool = dataset.dialogues(Split::Train).take(size).collect::<Result<Vec<_>>>()?;
        if pool.len() < self.options.shots {
            return self.generate_shots(&Job::new(dataset.located_recipe())?);
        }
        self.draw_shots(&pool, domain)
    }

    /// Takes the examples from a recipe's train split, without a dataset.
    pub fn generate_shots(&mut self, job: &Job) -> Result<()> {
        let (size, generator) = (self.pool_size()? as u64, job.generator()?);
        let mut worker = generator.worker();
        let pool = (0..size).map(|index| worker.dialogue(Split::Train, index)).collect::<Result<Vec<_>>>()?;
        self.draw_shots(&pool, &job.domain)
    }

    fn pool_size(&self) -> Result<usize> {
        match self.options.shots {
            0 => Ok(0),
            shots @ ..=SHOT_LIMIT => Ok(shots.max(POOL)),
            shots => Err(Error::new(format!("{shots} examples are over the limit of {SHOT_LIMIT}"))),
        }
    }

    fn draw_shots(&mut self, pool: &[Dialogue], domain: &Domain) -> Result<()> {
        if pool.is_empty() {
            return Ok(());
        }
        let builder = Builder::new(&domain.pack, &self.locale.name, &self.options)?;
        let mut executor = Executor::new(domain);
        for (number, (dialogue, turn)) in (1..).zip(choose(pool, self.options.shots, domain.seed)) {
            let dialogue = mended(&mut executor, &pool[dialogue])?;
            let mut walk = Walk::new(&builder, &mut executor, &dialogue)?;
            (0..=turn).try_for_each(|_| walk.advance().map(drop))?;
            self.shots.extend(walk.example(number)?);
        }
        Ok(())
    }
}

/// What a turn shows a model: its moves, its tools, and whether it asks or does nothing.
fn lessons(turn: &Turn) -> Vec<&str> {
    let mut lessons: Vec<&str> = turn.moves.iter().map(AsRef::as_ref).collect();
    lessons.extend(turn.calls.iter().map(|call| call.name.as_str()));
    lessons.push(match (turn.asks.is_empty(), turn.calls.is_empty()) {
        (false, _) => "?",
        (true, true) => "-",
        (true, false) => "!",
    });
    lessons.sort_unstable();
    lessons.dedup();
    lessons
}

/// The places of `count` turns, each from another dialogue. Each is the turn whose lessons are the most common among
/// those shown least, so a few examples cover what matters most, and the first of many are the same as a few.
fn choose(pool: &[Dialogue], count: usize, seed: u64) -> Vec<(usize, usize)> {
    let mut candidates = Vec::new();
    let mut weights: BTreeMap<&str, f64> = BTreeMap::new();
    for (at, dialogue) in pool.iter().enumerate() {
        for (index, turn) in dialogue.turns.iter().enumerate() {
            let lessons = lessons(turn);
            lessons.iter().for_each(|lesson| *weights.entry(lesson).or_default() += 1.0);
            candidates.push((at, index, lessons));
        }
    }
    Random::new(seed, "shots", 0, 0).shuffle(&mut candidates);
    let mut chosen = Vec::new();
    while chosen.len() < count {
        // Late and crowded turns make long examples, so they must earn their place.
        let worth = |(_, index, lessons): &&(usize, usize, Vec<&str>)| {
            lessons.iter().map(|lesson| weights[lesson]).sum::<f64>() / (4 + lessons.len() + index) as f64
        };
        let Some((at, index, lessons)) = candidates.iter().max_by(|a, b| worth(a).total_cmp(&worth(b))).cloned() else {
            break;
        };
        lessons.iter().for_each(|lesson| *weights.entry(lesson).or_default() /= 8.0);
        candidates.retain(|candidate| candidate.0 != at);
        chosen.push((at, index));
    }
    chosen
}
