//! A goal in a sentence.

use super::requests::{Asked, Number};
use super::writer::Writer;
use crate::base::error::Result;
use crate::engine::generate::scenario::Pursued;
use crate::engine::generate::scenario::acts::restate;

/// How many requests a summary names.
const NAMED_TASKS: usize = 3;

impl Writer<'_> {
    /// It names the changes that the user wants; if there are none, the last things that they look for.
    pub fn summary(&mut self, tasks: &[Pursued]) -> Result<String> {
        self.is_user = false;
        let writes = |task: &&Pursued| self.pack.tools[task.tool].writes() && !self.pack.tools[task.tool].always;
        let any_writes = tasks.iter().any(|task| writes(&task));
        let aims: Vec<&Pursued> = tasks.iter().filter(|task| !any_writes || writes(task)).collect();
        let aim = |w: &mut Self, task: &&Pursued| {
            let stated = restate(&w.pack.tools[task.tool], &task.arguments);
            let asked = Asked { tool: task.tool, stated: &stated, link: None };
            w.say(name!("assistant.goal"), scope!(|w| "do" => w.attempt(|w| w.apart(|w| w.verb_phrase(asked, true))) || w.noun(task.tool, Number::Plural))) && w.raw(" ")
        };
        let named = &aims[aims.len().saturating_sub(NAMED_TASKS)..];
        Ok(self.compose("the goal", |w| named.iter().all(|task| aim(w, task)))?.into())
    }
}
