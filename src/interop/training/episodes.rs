//! Live episodes as files: the gold agent's own, and any agent's as training rows. Each returns how many lines it wrote.

use std::rc::Rc;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::example::Example;
use super::rows::{RowSink, Rows};
use super::shape::Shape;
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::value::{Text, Value};
use crate::engine::record::Dialogue;
use crate::eval::chat::{Message, Prompt, ToolCall, ToolSchema, parsed_call};
use crate::eval::episode::{Episode, EpisodeFile, Setup, Stage, Stored};

pub fn gold_episodes(stage: &Stage, sink: &mut impl RowSink) -> Result<u64> {
    fill(stage, sink, |setup, dialogue, rows| {
        let mut episode = Episode::new(setup, dialogue)?;
        episode.play_gold()?;
        rows.push(json!(episode.stored(1)))
    })
}

/// The episodes that become training rows.
#[derive(Clone, Copy)]
pub struct Rollouts<'f> {
    pub file: &'f EpisodeFile,
    pub only_passing: bool,
}

impl Rollouts<'_> {
    /// A row for each visit, with all the tools that the agent was offered.
    pub fn write(&self, stage: &Stage, shape: &Shape, sink: &mut impl RowSink) -> Result<u64> {
        fill(stage, sink, |setup, dialogue, rows| {
            if !self.file.claim(&dialogue.id) {
                return Ok(());
            }
            let tools = ToolSchema::all_in(Episode::new(setup, dialogue.clone())?.tools());
            for &trial in self.file.trials() {
                let Some(found) = self.file.read(&dialogue.id, trial)? else { continue };
                if !found.verdict(setup, &dialogue)?.pass && self.only_passing {
                    continue;
                }
                for example in visits(&found.stored, &tools) {
                    if !shape.add_row(&example, rows)? {
                        rows.too_long += example.messages().filter(|m| matches!(m, Message::User(_))).count() as u64;
                    }
                }
            }
            Ok(())
        })
    }
}

fn fill(
    stage: &Stage,
    sink: &mut impl RowSink,
    add: impl Fn(&Rc<Setup>, Arc<Dialogue>, &mut Rows) -> Result<()> + Sync,
) -> Result<u64> {
    let work = |setup: &Rc<Setup>, dialogue: Arc<Dialogue>| {
        let mut rows = Rows::default();
        add(setup, dialogue, &mut rows).map(|()| rows)
    };
    let mut count = 0;
    stage.each("Exporting", parallel::all_cores(), work, |rows: Rows| {
        count += rows.all.len() as u64;
        sink.take(rows)
    })?;
    Ok(count)
}

/// Each visit, up to the agent's last text in it.
fn visits(stored: &Stored, tools: &[Arc<ToolSchema>]) -> Vec<Example> {
    let messages: Vec<Message> = stored.messages.iter().map(message).collect();
    let users = |messages: &[Message]| messages.iter().filter(|message| matches!(message, Message::User(_))).count();
    let is_own = |message: &Message| matches!(message, Message::Assistant { .. });
    let (mut examples, mut heard) = (Vec::new(), 0);
    for visit in messages.chunk_by(|_, next| !matches!(next, Message::System(_))) {
        let last = visit.iter().rposition(|message| is_own(message) && message.calls().is_empty());
        if let (Some(first), Some(last)) = (visit.iter().position(is_own), last) {
            let mark = stored.marks.get((heard + users(&visit[..last])).saturating_sub(1));
            examples.push(Example {
                id: stored.id.as_str().into(),
                turn: mark.map_or(1, |mark| mark.turn),
                prompt: Prompt { messages: visit[..first].to_vec(), tools: tools.to_vec() },
                gold: visit[first..=last].to_vec(),
            });
        }
        heard += users(visit);
    }
    examples
}

fn message(json: &Json) -> Message {
    let text = |json: &Json| Text::from(json.as_str().unwrap_or_default());
    let call = |call: &Json| {
        let (name, given) = (text(&call["function"]["name"]), Value::deserialize(&call["function"]["arguments"]));
        // Chat templates refuse arguments that are no object. The result says what was wrong with them.
        let arguments = parsed_call(&name, &given.unwrap_or_default()).arguments;
        ToolCall { id: text(&call["id"]), name, arguments: arguments.unwrap_or(Value::Object(Default::default())) }
    };
    let content = json["content"].as_str().unwrap_or_default().to_owned();
    match json["role"].as_str() {
        Some("system") => Message::System(content),
        Some("user") => Message::User(content),
        Some("tool") => Message::Tool { id: text(&json["tool_call_id"]), name: text(&json["name"]), content },
        _ => Message::Assistant {
            content,
            calls: json["tool_calls"].as_array().into_iter().flatten().map(call).collect(),
        },
    }
}
