//! A dialogue of a mix that has errands: played, and then worded.

use super::holdout::{SHORTEST_HELD_SHAPE, split_of, split_of_words};
use super::scenario::DeadEnd;
use super::scenario::errand::{Talk, play_errands};
use super::wording::Writer;
use super::{ATTEMPTS, Generator, WORDINGS, Worker};
use crate::base::error::Result;
use crate::base::random::Random;
use crate::base::value::Text;
use crate::engine::pack::Mix;
use crate::engine::record::{Cue, Dialogue, FORMAT, Goal, Outcome, Split};

impl Worker<'_> {
    /// The mix that was due at this index, if the dialogue has another in its place.
    pub fn unfilled_mix(&self, dialogue: &Dialogue, index: u64) -> Option<Text> {
        let rotation = &self.generator.rotation;
        Some(&rotation[(index % rotation.len() as u64) as usize].name).filter(|due| **due != dialogue.mix).cloned()
    }

    /// One split of the user's own records may have nobody who could come for this mix. The dialogue then has the next
    /// mix for which somebody could.
    pub(super) fn errand_dialogue(&mut self, mix: &Mix, split: Split, index: u64) -> Result<Dialogue> {
        let Generator { recipe, rotation, .. } = self.generator;
        let mut dead_ends = Vec::new();
        if let Some(dialogue) = self.attempt_errands(mix, split, index, &mut dead_ends)? {
            return Ok(dialogue);
        }
        let error = self.generator.explain(mix, split, &dead_ends);
        if recipe.domain.tables.iter().all(Option::is_none) {
            return Err(error);
        }
        let (earlier, later) = rotation.split_at((index % rotation.len() as u64) as usize);
        let mut tried = vec![&mix.name];
        for other in later.iter().chain(earlier).filter(|other| !other.errands.is_empty()) {
            if !tried.contains(&&other.name) {
                if let Some(dialogue) = self.attempt_errands(other, split, index, &mut Vec::new())? {
                    return Ok(dialogue);
                }
                tried.push(&other.name);
            }
        }
        Err(error.cure("give it more records, or put no rule to the test: set `forbidden = 0` under [weights.moves]"))
    }

    fn attempt_errands(
        &mut self,
        mix: &Mix,
        split: Split,
        index: u64,
        dead_ends: &mut Vec<DeadEnd>,
    ) -> Result<Option<Dialogue>> {
        let recipe = &self.generator.recipe;
        let mut has_been_long = false;
        let is_long = |talk: &Talk| recipe.holdouts.shapes && talk.exchanges.len() >= SHORTEST_HELD_SHAPE;
        for attempt in 0..ATTEMPTS {
            let mut random = Random::new(recipe.domain.seed, split.name(), index, attempt);
            // An outline that no attempt can fill is given up, in the end.
            let outline =
                Random::new(recipe.domain.seed, "outline", index, attempt / (ATTEMPTS / 4) * 3 + split as u64);
            let fits = |talk: &Talk| {
                // One that has been long enough stays so, or the rarer splits would fill with short dialogues.
                has_been_long = (has_been_long || is_long(talk)) && attempt < ATTEMPTS / 2;
                if is_long(talk) { split_of(&talk.shape().name()) == split } else { !has_been_long }
            };
            let talk = match play_errands(recipe, &mut self.session, (&mut random, outline), (split, mix), fits) {
                Ok(talk) => talk,
                Err(dead_end) => {
                    dead_ends.push(dead_end);
                    continue;
                }
            };
            for wording in attempt * WORDINGS..(attempt + 1) * WORDINGS {
                let dialogue = self.word_errands(&talk, mix, split, [index, wording])?;
                if is_long(&talk) || split_of_words(dialogue.turns.iter().map(|turn| &turn.user)) == split {
                    return Ok(Some(dialogue));
                }
            }
            dead_ends.push(DeadEnd::Words);
        }
        Ok(None)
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
