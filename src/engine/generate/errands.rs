//! A dialogue of a mix that has errands: played, and then worded.

use super::holdout::{SHORTEST_HELD_SHAPE, split_of, split_of_words};
use super::scenario::DeadEnd;
use super::scenario::errand::{Talk, play_errands};
use super::wording::Writer;
use super::{ATTEMPTS, Generator, WORDINGS, Worker};
use crate::base::error::Result;
use crate::base::random::Random;
use crate::engine::pack::Mix;
use crate::engine::record::{Cue, Dialogue, FORMAT, Goal, Outcome, Split};

impl Worker<'_> {
    pub(super) fn errand_dialogue(&mut self, mix: &Mix, split: Split, index: u64) -> Result<Dialogue> {
        let recipe = &self.generator.recipe;
        let (mut dead_ends, mut has_been_long) = (Vec::new(), false);
        let is_long = |talk: &Talk| recipe.holdouts.shapes && talk.exchanges.len() >= SHORTEST_HELD_SHAPE;
        let has_own_data = recipe.domain.tables.iter().any(Option::is_some);
        let others: Vec<&Mix> = self.generator.rotation.iter().copied().filter(|mix| !mix.errands.is_empty()).collect();
        for attempt in 0..ATTEMPTS {
            // One split of the user's records may have nobody who could come for this mix.
            let gives_way = has_own_data && attempt >= ATTEMPTS / 2;
            let mix = if gives_way { others[attempt as usize % others.len()] } else { mix };
            let mut random = Random::new(recipe.domain.seed, split.name(), index, attempt);
            // An outline that no attempt can fill is given up, in the end.
            let outline =
                Random::new(recipe.domain.seed, "outline", index, attempt / (ATTEMPTS / 4) * 3 + split as u64);
            let is_scarce = attempt >= ATTEMPTS / 4;
            let fits = |talk: &Talk| {
                // One that has been long enough stays so, or the rarer splits would fill with short dialogues.
                has_been_long = (has_been_long || is_long(talk)) && attempt < ATTEMPTS / 2;
                if is_long(talk) { split_of(&talk.shape().name()) == split } else { !has_been_long }
            };
            let talk =
                match play_errands(recipe, &mut self.session, (&mut random, outline), (split, mix), is_scarce, fits) {
                    Ok(talk) => talk,
                    Err(dead_end) => {
                        dead_ends.push(dead_end);
                        continue;
                    }
                };
            for wording in attempt * WORDINGS..(attempt + 1) * WORDINGS {
                let dialogue = self.word_errands(&talk, mix, split, [index, wording])?;
                if is_long(&talk) || split_of_words(dialogue.turns.iter().map(|turn| &turn.user)) == split {
                    return Ok(dialogue);
                }
            }
            dead_ends.push(DeadEnd::Words);
        }
        Err(self.generator.explain(mix, split, &dead_ends))
    }

    fn word_errands(&self, talk: &Talk, mix: &Mix, split: Split, [index, wording]: [u64; 2]) -> Result<Dialogue> {
        let Generator { recipe, lexicon, .. } = self.generator;
        let random = Random::new(recipe.domain.seed, "words", index, wording * Split::ALL.len() as u64 + split as u64);
        let mut writer = Writer::new(lexicon, recipe, &self.session.world, random, (split, mix));
        let before = [None].into_iter().chain(talk.exchanges.iter().map(Some));
        let turns = talk.exchanges.iter().zip(before).map(|(exchange, before)| writer.exchange(exchange, before));
        let turns = turns.collect::<Result<_>>()?;
        let has = |outcome: &Outcome| talk.tasks.iter().any(|task| task.outcome == *outcome);
        let outcome = [Outcome::GivenUp, Outcome::Refused].into_iter().find(has).unwrap_or(Outcome::Met);
        Ok(Dialogue {
            format: FORMAT,
            id: String::new(),
            domain: recipe.pack.name.clone(),
            mix: mix.name.clone(),
            split,
            locale: recipe.locale.name.clone(),
            shape: talk.shape().name(),
            context: talk.context.clone(),
            tools: None,
            goal: Some(Goal {
                summary: writer.errand_summary(&talk.exchanges)?,
                outcome,
                tasks: talk.tasks.clone(),
                casual: writer.is_casual(),
                agenda: vec![Cue { again: None, points: false, answers: false }; talk.exchanges.len()],
                mishap: None,
            }),
            turns,
        })
    }
}
