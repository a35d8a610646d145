//! The formats with a line per turn: `gold`, `states` and `prompts`. Each returns how many lines it wrote.

use serde_json::{Value as Json, json};

use super::rows::{RowFile, RowSink, Rows};
use crate::base::error::Result;
use crate::base::random::{hash, mix};
use crate::base::value::Value;
use crate::eval::chat::{
    ALL_TURNS, Arguments, Dialect, Message, PromptSource, PromptTurn, ToolCall, call_id, messages_json,
};
use crate::eval::chat::{Reply, Step};
use crate::eval::metrics::Replies;

pub(super) fn each_turn<S: PromptSource>(
    source: &S,
    file: &mut RowFile,
    write: impl Fn(&mut dyn PromptTurn, &mut Rows) -> Result<()> + Sync,
) -> Result<u64> {
    file.fill(source, || {
        let (mut read, write) = (source.reader(), &write);
        move |dialogue: &S::Dialogue, rows: &mut Rows| read(dialogue, ALL_TURNS, &mut |asked| write(asked, rows))
    })
}

pub fn gold(source: &impl PromptSource, file: &mut RowFile, style: Arguments) -> Result<u64> {
    each_turn(source, file, |asked, rows| {
        let gold = asked.gold()?;
        let reply = match source.dialect() {
            Dialect::Code => json!(gold.iter().map(Message::content).collect::<String>()),
            Dialect::Calls => messages_json(&gold, style),
        };
        rows.push(json!({"id": asked.id(), "turn": asked.number(), "reply": reply}))
    })
}

pub fn states(source: &impl PromptSource, file: &mut RowFile) -> Result<u64> {
    each_turn(source, file, |asked, rows| {
        let cache = asked.cache_after()?;
        rows.push(json!({"id": asked.id(), "turn": asked.number(), "cache": cache}))
    })
}

/// With `replies`, only the turns that they leave unfinished, each with the results of its calls so far.
pub fn prompts<S: PromptSource>(
    source: &S,
    file: &mut RowFile,
    replies: Option<&Replies>,
    style: Arguments,
) -> Result<u64> {
    let Some(replies) = replies else {
        return each_turn(source, file, |asked, rows| rows.push(prompt_row(asked, source.dialect(), &[], style)?));
    };
    let count = file.fill(source, || {
        let mut read = source.reader();
        move |dialogue: &S::Dialogue, rows: &mut Rows| {
            let (id, turns) = source.outline(dialogue)?;
            let found = replies.of_dialogue(&id, turns)?;
            read(dialogue, ALL_TURNS, &mut |asked| {
                for &trial in replies.trials() {
                    let so_far = match found.iter().find(|reply| (reply.0, reply.1) == (asked.number(), trial)) {
                        None => Some(Vec::new()),
                        Some((_, _, Some(Reply::Steps(steps)))) => unfinished(asked, steps),
                        Some(_) => None,
                    };
                    let Some(so_far) = so_far else { continue };
                    let mut row = prompt_row(asked, source.dialect(), &so_far, style)?;
                    if source.dialect() == Dialect::Calls {
                        row["reply"] = messages_json(&so_far, style);
                    }
                    if replies.trials() != [1] {
                        row["trial"] = json!(trial);
                    }
                    rows.push(row)?;
                }
                Ok(())
            })
        }
    })?;
    replies.refuse_unclaimed(None).map(|()| count)
}

pub fn prompt_row(asked: &dyn PromptTurn, dialect: Dialect, so_far: &[Message], style: Arguments) -> Result<Json> {
    let mut prompt = asked.prompt(None)?;
    prompt.messages.extend_from_slice(so_far);
    let mut row = json!({"id": asked.id(), "turn": asked.number()});
    row["messages"] = messages_json(&prompt.messages, style);
    if dialect == Dialect::Calls {
        row["tools"] = prompt.tools_json();
        row["multi_step"] = json!(asked.gold()?.iter().filter(|message| !message.calls().is_empty()).count() > 1);
    }
    Ok(row)
}

/// A reply so far with the results of its calls, unless it has ended with an answer.
fn unfinished(asked: &mut dyn PromptTurn, steps: &[Step]) -> Option<Vec<Message>> {
    if steps.last().is_some_and(|step| step.calls.is_empty()) {
        return None;
    }
    let mut results = (1..).zip(asked.results(steps)?);
    let (seed, mut messages) = (mix(hash(0, asked.id()), asked.number() as u64), Vec::new());
    for step in steps {
        let (mut calls, mut answers) = (Vec::new(), Vec::new());
        for (call, (count, content)) in step.calls.iter().zip(&mut results) {
            let (id, name) = (call_id(mix(seed, count)), call.name.clone());
            answers.push(Message::Tool { id: id.clone(), name: name.clone(), content });
            // Servers refuse a history with arguments that are not JSON. The result says what was wrong with them.
            let arguments = call.arguments.clone().unwrap_or(Value::Object(Default::default()));
            calls.push(ToolCall { id, name, arguments });
        }
        messages.push(Message::Assistant { content: step.text.clone(), calls });
        messages.append(&mut answers);
    }
    Some(messages)
}
