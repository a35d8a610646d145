//! A split of one of our datasets, as a script.

use std::ops::RangeInclusive;

use super::{Builder, Dialect, PromptSource, PromptTurn, Visitor, Walk, mended};
use crate::base::error::Result;
use crate::engine::dataset::{Dataset, Line};
use crate::engine::record::{Dialogue, Split};
use crate::engine::session::Executor;
use crate::engine::world::Domain;

/// A dataset's world with its prompt builder, examples included.
pub struct Prompter<'d> {
    dataset: &'d Dataset,
    domain: &'d Domain,
    builder: Builder<'d>,
}

pub struct SplitSource<'p> {
    prompter: &'p Prompter<'p>,
    split: Split,
}

impl<'d> Prompter<'d> {
    pub fn new(dataset: &'d Dataset, domain: &'d Domain, options: &super::Options) -> Result<Self> {
        let mut builder = Builder::new(&domain.pack, dataset.recipe().locale.as_deref().unwrap_or("en"), options)?;
        builder.draw_shots_from(dataset, domain)?;
        Ok(Self { dataset, domain, builder })
    }

    pub fn prompts(&self, split: Split) -> Result<SplitSource<'_>> {
        self.dataset.require(split)?;
        Ok(SplitSource { prompter: self, split })
    }
}

impl<'d> Builder<'d> {
    /// Hands over some of a dialogue's turns, which count from 1.
    pub fn read(
        &self,
        executor: &mut Executor<'d>,
        dialogue: &Dialogue,
        wanted: RangeInclusive<usize>,
        visit: Visitor,
    ) -> Result<()> {
        let dialogue = mended(executor, dialogue)?;
        let mut walk = Walk::new(self, executor, &dialogue)?;
        while walk.number() < *wanted.end() && walk.advance()? {
            if wanted.contains(&walk.number()) {
                visit(&mut walk)?;
            }
        }
        Ok(())
    }
}

impl PromptSource for SplitSource<'_> {
    type Dialogue = Line;

    fn dialect(&self) -> Dialect {
        self.prompter.builder.dialect()
    }

    fn size(&self) -> Option<u64> {
        Some(self.prompter.dataset.count(self.split))
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<Line>> + Send {
        self.prompter.dataset.lines(self.split)
    }

    fn outline(&self, line: &Line) -> Result<(String, usize)> {
        line.dialogue().map(|dialogue| (dialogue.id, dialogue.turns.len()))
    }

    fn reader(&self) -> impl FnMut(&Line, RangeInclusive<usize>, Visitor) -> Result<()> {
        let mut executor = Executor::new(self.prompter.domain);
        move |line: &Line, wanted, visit: Visitor| {
            let read = self.prompter.builder.read(&mut executor, &line.dialogue()?, wanted, visit);
            read.map_err(|error| error.at(line.place()))
        }
    }
}
