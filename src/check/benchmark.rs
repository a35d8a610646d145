//! A dataset's split, as something that `check` and `compare` can score.

use std::path::Path;

use super::judge::{Case, Judge};
use crate::dataset::{Dataset, Line};
use crate::error::Result;
use crate::record::Split;
use crate::sandbox::Sandbox;
use crate::score::{Benchmark, Exhibit, Question, Reply, Sheet, Speaker, print_call};
use crate::value::Value;
use crate::world::Domain;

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

impl Benchmark for DatasetSplit {
    type Dialogue = Line;
    type Extra = ();

    fn size(&self) -> Option<u64> {
        Some(self.dataset.count(self.split))
    }

    fn dialogues(&self) -> Result<impl Iterator<Item = Result<Line>>> {
        Ok(self.dataset.lines(self.split))
    }

    fn judge(&self) -> Result<impl FnMut(Line, &mut Sheet<'_, ()>) -> Result<()>> {
        let mut judge = Judge::new(&self.domain, Sandbox::default());
        Ok(move |line: Line, sheet: &mut Sheet<'_, ()>| {
            let dialogue = line.dialogue()?;
            sheet.dialogue(&dialogue.id, &dialogue.mix, dialogue.turns.len())?;
            let judged = judge.each_turn(&dialogue, |case| {
                sheet.turn(Question::of(case.turn(), case.is_acting()), |reply, ()| case.verdict(reply))?;
                sheet.exhibit(|reply| exhibit(case, reply));
                Ok(())
            });
            judged.map_err(|error| error.at(line.place()))
        })
    }
}

fn exhibit(case: &Case, reply: &Reply) -> Exhibit {
    let turn = case.turn();
    let mut setting = turn.now.format("%A %Y-%m-%d %H:%M").to_string();
    if let Value::Object(facts) = &case.dialogue.context {
        setting.extend(facts.iter().map(|(name, value)| format!(", {name} = {value}")));
    }
    let mut conversation = Vec::new();
    for earlier in case.gold.earlier.iter().filter(|earlier| earlier.visit == turn.visit) {
        conversation.extend([(Speaker::User, earlier.user.clone()), (Speaker::Assistant, earlier.assistant.clone())]);
    }
    conversation.push((Speaker::User, turn.user.clone()));
    let gold = match reply {
        Reply::Text(_) => turn.plan.clone(),
        Reply::Steps(_) => {
            let calls = turn.calls.iter().map(|call| print_call(&call.name, &call.arguments));
            let text = (case.gold.asks() || turn.calls.is_empty()).then(|| turn.assistant.clone());
            calls.chain(text).collect::<Vec<_>>().join("\n")
        }
    };
    Exhibit { setting, conversation, cache: case.session.cache.record(&case.session.world), gold }
}
