//! A whole episode with a model. The model keeps its own history, in its server's words, and the episode the record.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde_json::{Value as Json, json};

use super::journal::Slot;
use super::queue::{Extent, Work, Written};
use super::talk::{ask, echo};
use crate::base::error::{Error, Result};
use crate::base::random::{hash, mix};
use crate::client::response::{Ending, Usage};
use crate::client::{Client, Stop};
use crate::engine::dataset::Line;
use crate::eval::chat::{Arguments, Message, Names, ToolSchema};
use crate::eval::episode::{Episode, Heard, Stage, id_of};

/// Stands for an empty text in the model's history, which several servers refuse.
const NOTHING: &str = "…";

pub struct Live<'s> {
    stage: &'s Stage,
    /// The turns that a limit on tokens or steps has ended.
    cut_short: AtomicU64,
}

impl<'s> Live<'s> {
    pub fn new(stage: &'s Stage) -> Self {
        Self { stage, cut_short: AtomicU64::new(0) }
    }

    pub fn cut_short(&self) -> u64 {
        self.cut_short.load(Relaxed)
    }

    fn play(&self, client: &Client, episode: &mut Episode, id: &str, most: u32, usage: &mut Usage) -> Result<(), Stop> {
        let written = |message: Message| message.json(Arguments::Encoded);
        let mut sent = vec![written(Message::System(episode.system().into()))];
        loop {
            sent.push(written(Message::User(episode.user().into())));
            let names = Names::new(&ToolSchema::all_in(episode.tools()));
            let tools = if episode.tools()[0].is_null() { Json::Null } else { names.send(episode.tools().clone()) };
            // A model that is out of steps ends its turn without a word.
            let (mut last, mut text, mut is_cut) = (json!({}), String::new(), true);
            for _ in 0..most {
                let (message, step, ending) = ask(client, &names, &sent, &tools, usage)?;
                let (echo, ids) = echo(message, &step, mix(hash(0, id), sent.len() as u64));
                if step.calls.is_empty() {
                    (last, text, is_cut) = (echo, step.text, ending == Ending::Truncated);
                    break;
                }
                sent.push(names.send(echo));
                for (id, call) in ids.into_iter().zip(step.calls) {
                    let content = episode.call(&call.name, call.arguments.map_err(|(fault, _)| fault));
                    let content = content.map_err(Stop::Fatal)?;
                    if episode.is_done() {
                        return Ok(());
                    }
                    sent.push(names.send(written(Message::Tool { id: id.into(), name: call.name, content })));
                }
            }
            self.cut_short.fetch_add(u64::from(is_cut), Relaxed);
            last["role"] = json!("assistant");
            last["content"] = json!(if text.trim().is_empty() { NOTHING } else { text.as_str() });
            if let Json::Object(fields) = &mut last {
                fields.shift_remove("tool_calls");
            }
            sent.push(last);
            match episode.say(&text).map_err(Stop::Fatal)? {
                Heard::Done(_) => return Ok(()),
                Heard::User { system: Some(system), .. } => sent = vec![written(Message::System(system))],
                Heard::User { .. } => {}
            }
        }
    }
}

impl Work for Live<'_> {
    type Dialogue = Line;

    fn dialogues(&self) -> impl Iterator<Item = Result<Line>> + Send {
        self.stage.lines()
    }

    fn outline(&self, line: &Line) -> Result<(String, usize)> {
        Ok((id_of(line)?, 1))
    }

    fn worker(&self, client: &Client, extent: &Extent) -> impl FnMut(&Line, &Slot, &mut Usage) -> Result<Written> {
        let setup = self.stage.setup();
        move |line: &Line, slot: &Slot, usage: &mut Usage| -> Result<Written> {
            let episode = Episode::new(setup.as_ref().map_err(Error::clone)?, Arc::new(line.dialogue()?));
            let mut episode = episode.map_err(|error| error.at(line.place()))?;
            let stop = self.play(client, &mut episode, &slot.0, extent.most_steps, usage).err();
            Ok(Written { line: json!(episode.stored(slot.2)), stop })
        }
    }
}
