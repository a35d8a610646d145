//! An episode as a line of an episodes file. Its verdict is worked out afresh from the line, with no user.

use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::conduct::Conduct;
use super::script::Script;
use super::{Mark, Setup, Verdict, verdict};
use crate::base::error::{Error, Result};
use crate::base::fault::{Fault, Reason};
use crate::base::value::Value;
use crate::engine::record::Dialogue;
use crate::eval::chat::{Arguments, Message};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    pub id: String,
    /// From 1.
    pub trial: u32,
    /// OpenAI's chat messages. Each visit starts with its system message.
    pub messages: Vec<Json>,
    /// One for each of the user's messages.
    pub marks: Vec<Mark>,
    /// The user has left. Otherwise the agent did.
    pub done: bool,
}

impl Stored {
    pub(super) fn new(id: &str, trial: u32, messages: &[Message], marks: &[Mark], done: bool) -> Self {
        let messages = messages.iter().map(|message| message.json(Arguments::Encoded)).collect();
        Self { id: id.to_owned(), trial, messages, marks: marks.to_vec(), done }
    }
}

/// Makes the line's calls again, on a fresh world. What its tool messages say counts for nothing.
pub fn judge(setup: &Rc<Setup>, dialogue: Arc<Dialogue>, stored: &Stored) -> Result<Verdict> {
    let script = Rc::new(Script::new(setup, dialogue)?);
    let (mut conduct, mut marks) = (Conduct::new(&script)?, stored.marks.iter());
    let broken = |what: &str| Error::new(format!("the episode of {} {what}", stored.id)).cure("play it again");
    for message in &stored.messages {
        let text = message["content"].as_str().unwrap_or_default();
        match message["role"].as_str() {
            Some("user") => {
                let is_next = |mark: &&Mark| (conduct.at() + 1..=script.turns.len()).contains(&mark.turn);
                conduct.listen(
                    text,
                    *marks.next().filter(is_next).ok_or_else(|| broken("has a user's message without its mark"))?,
                );
            }
            Some("assistant") if conduct.log.marks.is_empty() => return Err(broken("does not start with the user")),
            Some("assistant") => match message["tool_calls"].as_array().filter(|calls| !calls.is_empty()) {
                Some(calls) => calls.iter().map(|call| &call["function"]).for_each(|call| {
                    let decoded = call["arguments"].as_str().and_then(|text| serde_json::from_str(text).ok());
                    let arguments = decoded.or_else(|| Value::deserialize(&call["arguments"]).ok()).unwrap_or_default();
                    conduct.call(call["name"].as_str().unwrap_or_default(), &arguments);
                }),
                None => drop(conduct.say(text)),
            },
            Some("system" | "tool") => {}
            _ => return Err(broken("has a message with no known `role`")),
        }
    }
    if conduct.log.marks.is_empty() {
        return Err(broken("has no message of the user's"));
    }
    let unfinished = (!stored.done).then(|| Fault::new(Reason::Unanswered, "the agent left before the end"));
    Ok(verdict::of(&conduct, unfinished))
}
