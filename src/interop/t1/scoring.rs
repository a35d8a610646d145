//! T1's files as a benchmark, judged by the same rules as our datasets.

use chrono::NaiveDateTime;

use super::files::{Dialogue, REPLIES, T1};
use crate::base::error::Result;
use crate::base::value::Value;
use crate::engine::record::{self, Turn};
use crate::eval::judge::Judge;
use crate::eval::judge::t1::{Calls, Metrics};
use crate::eval::metrics::{Exhibit, Facet, Question, Recorder, ScoreSource, Speaker};
use crate::sandbox::{Code, Sandbox};

impl ScoreSource for T1 {
    type Dialogue = Dialogue;
    type Extra = Metrics;

    fn size(&self) -> Option<u64> {
        None
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<Dialogue>> + Send {
        self.read()
    }

    fn judge(&self) -> impl FnMut(Dialogue, &mut Recorder<'_, Metrics>) -> Result<()> {
        let mut judge = Judge::new(&self.domain, Sandbox::default());
        move |mut dialogue: Dialogue, recorder: &mut Recorder<'_, Metrics>| {
            let turns = dialogue.utterances.iter_mut().filter(|said| said.speaker == Speaker::User);
            let mut replies = turns.map(|said| said.reply.take()).collect::<Vec<_>>().into_iter();
            let file = dialogue.file;
            let (record, plans, golds) = self.record(dialogue);
            recorder.dialogue(&record.id, &record.mix, record.turns.len())?;
            let mut golds = golds.iter().map(Option::as_ref);
            judge.each_plan(&record, &plans, |case| {
                let gold = golds.next().flatten();
                let mut labels = Vec::with_capacity(8);
                for (tool, parameters) in gold.into_iter().flat_map(Calls::compared) {
                    labels.push((Facet::Tool, tool.clone()));
                    labels.extend(parameters.map(|name| (Facet::Parameter, name.clone())));
                }
                let question = Question { acting: case.is_acting(), in_view: false, labels };
                recorder.answer(replies.next().flatten());
                recorder.turn(question, |reply, account| case.measure(reply, gold, file, account))?;
                recorder.exhibit(|reply| Exhibit {
                    setting: String::new(),
                    gold: case.turn().plan.clone(),
                    ..case.exhibit(reply)
                });
                Ok(())
            })
        }
    }

    fn own_replies(&self) -> Option<&str> {
        Some(REPLIES)
    }

    fn answered_dialogues(&self) -> impl Iterator<Item = Result<Dialogue>> + Send {
        self.read_answered()
    }
}

impl T1 {
    /// As much of a record as T1's files hold; every plan, with whether it is a user turn's; and those turns' calls.
    fn record(&self, dialogue: Dialogue) -> (record::Dialogue, Vec<(Code, bool)>, Vec<Option<Calls>>) {
        let now = NaiveDateTime::from(self.domain.pack.now[0]);
        let count = dialogue.utterances.iter().filter(|said| said.speaker == Speaker::User).count();
        let (mut turns, mut plans, mut golds) =
            (Vec::<Turn>::with_capacity(count), Vec::with_capacity(count), Vec::with_capacity(count));
        for utterance in dialogue.utterances {
            let (code, is_users) = (Code::parse(utterance.plan), utterance.speaker == Speaker::User);
            if is_users {
                let calls = Calls::in_code(&code);
                let asks = calls.as_ref().is_some_and(Calls::asks).then(|| "what is missing".into());
                let (user, plan) = (utterance.text, code.text.clone());
                turns.push(Turn { visit: 1, now, user, plan, asks: asks.into_iter().collect(), ..Turn::default() });
                golds.push(calls);
            } else if let Some(turn) = turns.last_mut() {
                turn.assistant = utterance.text;
            }
            plans.extend((is_users || !code.text.is_empty()).then_some((code, is_users)));
        }
        let record = record::Dialogue {
            format: record::FORMAT,
            goal: None,
            id: dialogue.id,
            domain: "travel".into(),
            mix: dialogue.mix,
            split: self.split,
            locale: "en".into(),
            shape: "".into(),
            context: Value::Null,
            tools: None,
            turns,
        };
        (record, plans, golds)
    }
}
