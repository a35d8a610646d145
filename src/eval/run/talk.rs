//! One turn with a model: a single request in the code dialect, and calls with their results in the other.

use serde_json::{Value as Json, json};

use super::journal::Slot;
use super::queue::{Extent, Work, Written};
use crate::base::error::Result;
use crate::base::random::{hash, mix};
use crate::client::response::{Ending, Failure, Kind, Usage};
use crate::client::{Client, Stop};
use crate::eval::chat::{Arguments, Dialect, Message, Names, PromptSource, PromptTurn, call_id};
use crate::eval::chat::{Reply, Step};

/// Every turn of a script.
pub struct Turns<'s, S>(pub &'s S);

impl<S: PromptSource> Work for Turns<'_, S> {
    type Dialogue = S::Dialogue;

    fn dialogues(&self) -> impl Iterator<Item = Result<S::Dialogue>> + Send {
        self.0.dialogues()
    }

    fn outline(&self, dialogue: &S::Dialogue) -> Result<(String, usize)> {
        self.0.outline(dialogue)
    }

    fn worker(
        &self,
        client: &Client,
        extent: &Extent,
    ) -> impl FnMut(&S::Dialogue, &Slot, &mut Usage) -> Result<Written> {
        let (mut read, dialect) = (self.0.reader(), self.0.dialect());
        move |dialogue: &S::Dialogue, slot: &Slot, usage: &mut Usage| -> Result<Written> {
            let mut answer = Err(Stop::Halted);
            read(dialogue, slot.1..=slot.1, &mut |asked| {
                answer = talk(client, asked, dialect, extent.most_steps, usage);
                Ok(())
            })?;
            let mut line = json!({"id": slot.0, "turn": slot.1});
            if extent.trials > 1 {
                line["trial"] = json!(slot.2);
            }
            let Answer { reply, ending } = match answer {
                Ok(answer) => answer,
                Err(stop) => return Ok(Written { line, stop: Some(stop) }),
            };
            line["reply"] = reply;
            match ending {
                Ending::Whole => {}
                Ending::Truncated => line["truncated"] = json!(true),
                Ending::Malformed(complaint) => line["malformed"] = json!(complaint),
            }
            Ok(Written { line, stop: None })
        }
    }
}

struct Answer {
    /// A text, or a list of messages.
    reply: Json,
    ending: Ending,
}

/// `usage` also counts the requests of a turn that fails.
fn talk(
    client: &Client,
    asked: &mut dyn PromptTurn,
    dialect: Dialect,
    most_steps: u32,
    usage: &mut Usage,
) -> Result<Answer, Stop> {
    let prompt = asked.prompt(None).map_err(Stop::Fatal)?;
    let names = Names::new(&prompt.tools);
    let tools = if prompt.tools.is_empty() { Json::Null } else { names.send(prompt.tools_json()) };
    let mut sent: Vec<Json> =
        prompt.messages.iter().map(|message| names.send(message.json(Arguments::Encoded))).collect();
    let (mut reply, mut steps) = (Vec::new(), Vec::new());
    for _ in 0..most_steps {
        let (message, step, ending) = ask(client, &names, &sent, &tools, usage)?;
        if dialect == Dialect::Code {
            return Ok(Answer { reply: json!(step.text), ending });
        }
        let (echo, ids) = echo(message.clone(), &step, mix(hash(0, asked.id()), sent.len() as u64));
        reply.push(message);
        steps.push(step);
        let results = if ids.is_empty() || ending != Ending::Whole { None } else { asked.results(&steps) };
        let Some(mut results) = results else { return Ok(Answer { reply: json!(reply), ending }) };
        sent.push(names.send(echo));
        let latest = results.split_off(results.len().saturating_sub(ids.len()));
        for ((id, call), content) in ids.into_iter().zip(&steps[steps.len() - 1].calls).zip(latest) {
            let result = Message::Tool { id: id.into(), name: call.name.clone(), content }.json(Arguments::Encoded);
            sent.push(names.send(result.clone()));
            reply.push(result);
        }
    }
    Ok(Answer { reply: json!(reply), ending: Ending::Truncated })
}

/// The model's next message, with the tools' own names, and how it reads.
pub(super) fn ask(
    client: &Client,
    names: &Names,
    sent: &[Json],
    tools: &Json,
    usage: &mut Usage,
) -> Result<(Json, Step, Ending), Stop> {
    let completion = client.complete(sent, tools)?;
    *usage += completion.usage;
    let (mut message, ending) = (names.receive(completion.message), completion.ending);
    if ending != Ending::Whole && message["role"].is_null() {
        message["role"] = json!("assistant");
    }
    read_step(&message).map(|step| (message, step, ending))
}

/// Reads a message exactly as `check` will.
fn read_step(message: &Json) -> Result<Step, Stop> {
    match serde_json::from_value(message.clone()).ok().and_then(|message| Reply::from_value(&message).ok()) {
        Some(Reply::Steps(mut steps)) if steps.len() == 1 => Ok(steps.remove(0)),
        _ => Err(Stop::Failed(Failure { kind: Kind::Passing, message: "the completion is not a chat message".into() })),
    }
}

/// The message as it goes back to the server, with its calls' ids. The server's own fields stay, since some want their
/// reasoning or its signature back. What a server would refuse is mended: a missing id, or arguments that are not JSON.
pub(super) fn echo(mut message: Json, step: &Step, seed: u64) -> (Json, Vec<String>) {
    let (mut calls, mut ids) = (Vec::new(), Vec::new());
    for (at, call) in step.calls.iter().enumerate() {
        let mut written =
            Some(&message["tool_calls"][at]).filter(|call| call.is_object()).cloned().unwrap_or(json!({}));
        let given = written["id"].as_str().filter(|id| !id.is_empty() && !ids.iter().any(|other| other == id));
        ids.push(given.map_or_else(|| call_id(mix(seed, at as u64)).to_string(), str::to_owned));
        let arguments = call.arguments.as_ref().map_or(json!({}), |arguments| json!(arguments));
        written["id"] = json!(ids[at]);
        written["type"] = json!("function");
        written["function"] = json!({"name": call.name, "arguments": arguments.to_string()});
        calls.push(written);
    }
    if let Json::Object(fields) = &mut message {
        fields.retain(|name, value| !value.is_null() && name != "function_call");
    }
    (message["role"], message["content"], message["tool_calls"]) = (json!("assistant"), json!(step.text), json!(calls));
    (message, ids)
}
