//! T1's files as a script, with the travel pack's prompt. They tell no date, so the prompt has none.

use std::ops::RangeInclusive;

use super::files::{Dialogue, T1, Utterance};
use crate::base::error::{Error, Result};
use crate::base::value::Value;
use crate::engine::dataset::Job;
use crate::engine::recipe::Recipe;
use crate::engine::record::NO_PLAN;
use crate::engine::session::Executor;
use crate::eval::chat::Step;
use crate::eval::chat::{
    Builder, Cut, Dialect, Message, Options, Prompt, PromptSource, PromptTurn, Situation, Visitor,
};
use crate::eval::chat::{cache_rows, code_reply, tool_results};
use crate::eval::metrics::Speaker;
use crate::sandbox::{Code, Sandbox};

pub struct T1Source<'t> {
    files: &'t T1,
    builder: Builder<'t>,
}

struct T1Turn<'c, 't> {
    builder: &'c Builder<'t>,
    executor: &'c mut Executor<'t>,
    sandbox: &'c mut Sandbox,
    id: &'c str,
    number: usize,
    earlier: &'c [Utterance],
    said: &'c Utterance,
    gold_has_run: bool,
}

impl T1 {
    /// Examples are generated from the built-in recipe `t1`, so that they hold nothing of the files.
    pub fn prompts(&self, options: &Options) -> Result<T1Source<'_>> {
        let mut builder = Builder::new(&self.domain.pack, "en", options)?;
        if options.shots > 0 {
            builder.generate_shots(&Job::new(Recipe::open("t1")?)?)?;
        }
        Ok(T1Source { files: self, builder })
    }
}

impl PromptSource for T1Source<'_> {
    type Dialogue = Dialogue;

    fn dialect(&self) -> Dialect {
        self.builder.dialect()
    }

    fn size(&self) -> Option<u64> {
        None
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<Dialogue>> + Send {
        self.files.read()
    }

    fn outline(&self, dialogue: &Dialogue) -> Result<(String, usize)> {
        Ok((dialogue.id.clone(), dialogue.utterances.iter().filter(|said| said.speaker == Speaker::User).count()))
    }

    fn reader(&self) -> impl FnMut(&Dialogue, RangeInclusive<usize>, Visitor) -> Result<()> {
        let (mut executor, mut sandbox) = (Executor::new(&self.files.domain), Sandbox::default());
        move |dialogue: &Dialogue, wanted: RangeInclusive<usize>, visit: Visitor| {
            executor.begin_dialogue(self.files.domain.pack.now[0].into());
            let mut number = 0;
            for (at, said) in dialogue.utterances.iter().enumerate() {
                let is_turn = said.speaker == Speaker::User;
                number += usize::from(is_turn);
                if number > *wanted.end() {
                    break;
                }
                let mut asked = T1Turn {
                    builder: &self.builder,
                    executor: &mut executor,
                    sandbox: &mut sandbox,
                    id: &dialogue.id,
                    number,
                    earlier: &dialogue.utterances[..at],
                    said,
                    gold_has_run: false,
                };
                if is_turn && wanted.contains(&number) {
                    visit(&mut asked)?;
                }
                asked.run_gold()?;
            }
            Ok(())
        }
    }
}

impl T1Turn<'_, '_> {
    /// As in T1's evaluator, a gold that raises leaves the cache as the error found it.
    fn run_gold(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.gold_has_run, true) {
            _ = Code::parse(&self.said.plan).run(Some(self.executor.now), self.executor, self.sandbox)?;
            self.executor.trace = Default::default();
        }
        Ok(())
    }
}

impl PromptTurn for T1Turn<'_, '_> {
    fn id(&self) -> &str {
        self.id
    }

    fn number(&self) -> usize {
        self.number
    }

    fn prompt(&self, _cut: Option<&Cut>) -> Result<Prompt> {
        let history = self.earlier.iter().map(|said| (said.speaker == Speaker::User, said.text.as_str())).collect();
        let situation = Situation { now: None, context: &Value::Null, history, user: &self.said.text };
        self.builder.single_message(&situation, self.executor)
    }

    fn gold(&self) -> Result<Vec<Message>> {
        if self.builder.dialect() == Dialect::Calls {
            return Err(Error::new("T1's files hold their gold only as code").cure("pass `--dialect code`"));
        }
        Ok(vec![Message::said(code_reply(if self.said.plan.is_empty() { NO_PLAN } else { &self.said.plan }, None))])
    }

    fn ends_visit(&self) -> bool {
        true
    }

    fn results(&mut self, steps: &[Step]) -> Option<Vec<String>> {
        let before = self.executor.checkpoint();
        let results = tool_results(self.executor, steps);
        self.executor.restore(before);
        Some(results)
    }

    fn cache_after(&mut self) -> Result<Value> {
        self.run_gold().map(|()| cache_rows(self.executor))
    }
}
