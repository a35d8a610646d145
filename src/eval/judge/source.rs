//! A dataset's split, as something that `check` and `compare` can score.

use std::cell::LazyCell;
use std::path::Path;

use super::case::{Case, Judge};
use super::judged_as_named;
use super::t1::{Calls, Metrics};
use crate::base::error::Result;
use crate::base::value::Value;
use crate::base::value::time::with_weekday;
use crate::engine::dataset::{Dataset, Line};
use crate::engine::pack::SEEK_INFORMATION;
use crate::engine::record::Split;
use crate::engine::world::Domain;
use crate::eval::chat::{Aliases, Dialect, Reply, print_call};
use crate::eval::metrics::{Exhibit, Question, Recorder, ScoreSource, Speaker};
use crate::sandbox::{Code, Sandbox};

pub struct DatasetSplit {
    dataset: Dataset,
    domain: Domain,
    split: Split,
}

impl DatasetSplit {
    pub fn open(folder: &Path, split: Split) -> Result<Self> {
        let dataset = Dataset::open(folder)?;
        dataset.require(split)?;
        Ok(Self { domain: dataset.domain()?, dataset, split })
    }
}

impl ScoreSource for DatasetSplit {
    type Dialogue = Line;
    type Extra = Metrics;

    fn size(&self) -> Option<u64> {
        Some(self.dataset.count(self.split))
    }

    fn locale(&self) -> &str {
        self.dataset.recipe().locale.as_deref().unwrap_or("en")
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<Line>> + Send {
        self.dataset.lines(self.split)
    }

    fn judge(&self) -> impl FnMut(Line, &mut Recorder<'_, Metrics>) -> Result<()> {
        let mut judge = Judge::new(&self.domain, Sandbox::default());
        move |line: Line, recorder: &mut Recorder<'_, Metrics>| {
            let dialogue = line.dialogue()?;
            recorder.dialogue(&dialogue.id, &dialogue.mix, dialogue.turns.len())?;
            let aliases = Aliases::of(&self.domain, &dialogue);
            let judged = judge.each_turn(&dialogue, |case| {
                let turn = case.turn();
                let in_code = LazyCell::new(|| Calls::in_code(&Code::parse(&turn.plan)));
                // Native calls are compared with the recorded ones, so most turns can do without the gold's code.
                let needs_code = turn.calls.is_empty() || turn.plan.contains(SEEK_INFORMATION);
                let gold = |reply: &Reply| (needs_code || matches!(reply, Reply::Text(_))).then(|| in_code.as_ref())?;
                let question = Question::of(case.turn(), case.is_acting());
                recorder.turn(question, |reply, account| {
                    judged_as_named(&aliases, reply, |reply| case.measure(reply, gold(reply), 0, account))
                })?;
                recorder.exhibit(|reply| renamed(case.exhibit(reply), &aliases));
                Ok(())
            });
            judged.map_err(|error| error.at(line.place()))
        }
    }
}

/// The gold and the cache, in the names that the model saw.
fn renamed(mut exhibit: Exhibit, aliases: &Aliases) -> Exhibit {
    // In the calls dialect the gold is calls and text, each on lines of its own.
    exhibit.gold = match aliases.in_code(&exhibit.gold) {
        same if same == exhibit.gold => same.split_inclusive('\n').map(|line| aliases.in_code(line)).collect(),
        code => code,
    };
    exhibit.cache.iter_mut().for_each(|entry| entry.summary = aliases.in_summary(&entry.summary, Dialect::Code));
    exhibit
}

impl Case<'_, '_> {
    pub fn exhibit(&self, reply: &Reply) -> Exhibit {
        let turn = self.turn();
        let mut setting = with_weekday(turn.now);
        if let Value::Object(facts) = &self.dialogue.context {
            setting.extend(facts.iter().map(|(name, value)| format!(", {name} = {value}")));
        }
        let mut conversation = Vec::new();
        for earlier in self.gold.earlier.iter().filter(|earlier| earlier.visit == turn.visit) {
            conversation
                .extend([(Speaker::User, earlier.user.clone()), (Speaker::Assistant, earlier.assistant.clone())]);
        }
        conversation.push((Speaker::User, turn.user.clone()));
        let gold = match reply {
            Reply::Text(_) => turn.plan.clone(),
            Reply::Steps(_) => {
                let calls = turn.calls.iter().map(|call| print_call(&call.name, &call.arguments));
                let text = (self.gold.asks() || turn.calls.is_empty()).then(|| turn.assistant.clone());
                calls.chain(text).collect::<Vec<_>>().join("\n")
            }
        };
        Exhibit { setting, conversation, cache: self.executor.cache.record(&self.executor.world), gold }
    }
}
