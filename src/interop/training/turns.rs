//! The formats with a line per turn: `gold`, `states` and `prompts`. Each returns how many lines it wrote.

use serde_json::{Value as Json, json};

use super::rows::{RowFile, RowSink, Rows};
use crate::base::error::Result;
use crate::base::random::{hash, mix};
use crate::base::value::Value;
use crate::eval::chat::{ALL_TURNS, Arguments, Cue, Dialect, Message, Script, ToolCall, call_id, messages_json};
use crate::eval::chat::{Reply, Step};
use crate::eval::metrics::Replies;

fn each_turn<S: Script>(
    script: &S,
    file: &mut RowFile,
    write: impl Fn(&mut dyn Cue, &mut Rows) -> Result<()> + Sync,
) -> Result<u64> {
    file.fill(script, || {
        let (mut read, write) = (script.reader(), &write);
        move |dialogue: &S::Dialogue, rows: &mut Rows| read(dialogue, ALL_TURNS, &mut |cue| write(cue, rows))
    })
}

pub fn gold(script: &impl Script, file: &mut RowFile, style: Arguments) -> Result<u64> {
    each_turn(script, file, |cue, rows| {
        let gold = cue.gold()?;
        let reply = match script.dialect() {
            Dialect::Code => json!(gold.iter().map(Message::content).collect::<String>()),
            Dialect::Calls => messages_json(&gold, style),
        };
        rows.push(json!({"id": cue.id(), "turn": cue.number(), "reply": reply}))
    })
}

pub fn states(script: &impl Script, file: &mut RowFile) -> Result<u64> {
    each_turn(script, file, |cue, rows| {
        let cache = cue.cache_after()?;
        rows.push(json!({"id": cue.id(), "turn": cue.number(), "cache": cache}))
    })
}

/// With `replies`, only the turns that they leave unfinished, each with the results of its calls so far.
pub fn prompts<S: Script>(script: &S, file: &mut RowFile, replies: Option<&Replies>, style: Arguments) -> Result<u64> {
    let Some(replies) = replies else {
        return each_turn(script, file, |cue, rows| rows.push(prompt_row(cue, script.dialect(), &[], style)?));
    };
    let count = file.fill(script, || {
        let mut read = script.reader();
        move |dialogue: &S::Dialogue, rows: &mut Rows| {
            let (id, turns) = script.outline(dialogue)?;
            let found = replies.of_dialogue(&id, turns)?;
            read(dialogue, ALL_TURNS, &mut |cue| {
                for &trial in replies.trials() {
                    let so_far = match found.iter().find(|reply| (reply.0, reply.1) == (cue.number(), trial)) {
                        None => Some(Vec::new()),
                        Some((_, _, Some(Reply::Steps(steps)))) => unfinished(cue, steps),
                        Some(_) => None,
                    };
                    let Some(so_far) = so_far else { continue };
                    let mut row = prompt_row(cue, script.dialect(), &so_far, style)?;
                    if script.dialect() == Dialect::Calls {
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

pub fn prompt_row(cue: &dyn Cue, dialect: Dialect, so_far: &[Message], style: Arguments) -> Result<Json> {
    let mut prompt = cue.prompt(None)?;
    prompt.messages.extend_from_slice(so_far);
    let mut row = json!({"id": cue.id(), "turn": cue.number()});
    row["messages"] = messages_json(&prompt.messages, style);
    if dialect == Dialect::Calls {
        row["tools"] = prompt.tools_json();
        row["multi_step"] = json!(cue.gold()?.iter().filter(|message| !message.calls().is_empty()).count() > 1);
    }
    Ok(row)
}

/// A reply so far with the results of its calls, unless it has ended with an answer.
fn unfinished(cue: &mut dyn Cue, steps: &[Step]) -> Option<Vec<Message>> {
    if steps.last().is_some_and(|step| step.calls.is_empty()) {
        return None;
    }
    let mut results = (1..).zip(cue.results(steps)?);
    let (seed, mut messages) = (mix(hash(0, cue.id()), cue.number() as u64), Vec::new());
    for step in steps {
        let (mut calls, mut answers) = (Vec::new(), Vec::new());
        for (call, (count, content)) in step.calls.iter().zip(&mut results) {
            let (id, name) = (call_id(mix(seed, count)), call.name.clone());
            answers.push(Message::Tool { id: id.clone(), name: name.clone(), content });
            // Servers refuse a history with arguments that are not JSON. The result says what was wrong with them.
            let arguments = call.arguments.clone().unwrap_or(Value::Object(Box::default()));
            calls.push(ToolCall { id, name, arguments });
        }
        messages.push(Message::Assistant { content: step.text.clone(), calls });
        messages.append(&mut answers);
    }
    Some(messages)
}
