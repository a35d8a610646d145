//! Training rows. In the code dialect a row is one turn, since each has its own prompt; in the calls dialect, one visit.

use serde_json::{Value as Json, json};

use super::floats::unalterable;
use super::rows::{RowFile, Rows};
use crate::base::error::Result;
use crate::base::value::Text;
use crate::eval::chat::{ALL_TURNS, Arguments, Cue, Dialect, Message, Names, Prompt, Script, messages_json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trainer {
    Trl,
    OpenAi,
    ShareGpt,
}

/// What keeps rows short.
#[derive(Debug, Clone, Copy, Default)]
pub struct Caps {
    pub tools: Option<usize>,
    /// In characters.
    pub length: Option<usize>,
}

/// A turn's prompt with its gold.
pub struct Example {
    id: Text,
    turn: usize,
    prompt: Prompt,
    gold: Vec<Message>,
    length: usize,
}

/// Returns how many rows it wrote.
pub fn training<S: Script>(script: &S, file: &mut RowFile, trainer: Trainer, caps: Caps) -> Result<u64> {
    file.fill(script, || {
        let (mut read, mut gatherer) = (script.reader(), Gatherer::new(script.dialect(), caps));
        move |dialogue: &S::Dialogue, rows: &mut Rows| {
            read(dialogue, ALL_TURNS, &mut |cue| {
                let Some(example) = gatherer.take(cue, &mut rows.lengths.turns_left_out)? else { return Ok(()) };
                rows.lengths.add(example.length);
                rows.push(match trainer {
                    Trainer::Trl => example.trl(script.dialect()),
                    Trainer::OpenAi => example.openai(script.dialect()),
                    Trainer::ShareGpt => example.sharegpt(),
                })
            })
        }
    })
}

/// Goes through turns in order, and gives the examples that are to be rows.
pub struct Gatherer {
    dialect: Dialect,
    caps: Caps,
    /// The visit so far, up to the last turn with which it was short enough.
    kept: Option<Example>,
}

impl Gatherer {
    pub fn new(dialect: Dialect, caps: Caps) -> Self {
        Self { dialect, caps, kept: None }
    }

    pub fn take(&mut self, cue: &dyn Cue, left_out: &mut u64) -> Result<Option<Example>> {
        let ends_row = self.dialect == Dialect::Code || cue.ends_visit();
        if ends_row || self.caps.length.is_some() {
            match self.fitted(cue)? {
                Some(example) => self.kept = Some(example),
                None => *left_out += 1,
            }
        }
        Ok(self.kept.take_if(|_| ends_row))
    }

    /// The turn with as many of its tools as the caps allow.
    fn fitted(&self, cue: &dyn Cue) -> Result<Option<Example>> {
        let fitting = |tools| -> Result<_> {
            Ok(Some(Example::new(cue, tools)?)
                .filter(|example| self.caps.length.is_none_or(|cap| example.length <= cap)))
        };
        if let whole @ Some(_) = fitting(self.caps.tools)? {
            return Ok(whole);
        }
        let mut best = None;
        for tools in 1..self.caps.tools.unwrap_or(usize::MAX) {
            let Some(example) = fitting(Some(tools))? else { break };
            best = Some(example);
        }
        Ok(best)
    }
}

impl Example {
    fn new(cue: &dyn Cue, most_tools: Option<usize>) -> Result<Self> {
        let (prompt, gold) = (cue.prompt(most_tools)?, cue.gold()?);
        let characters = |text: &str| text.chars().count();
        let mut length = prompt.tools.iter().map(|tool| characters(&tool.json().to_string())).sum();
        for message in prompt.messages.iter().chain(&gold) {
            let calls = message.calls().iter().map(|call| call.name.len() + characters(&call.arguments.to_string()));
            length += characters(message.content()) + calls.sum::<usize>();
        }
        Ok(Self { id: cue.id().into(), turn: cue.number(), prompt, gold, length })
    }

    fn messages(&self) -> impl Iterator<Item = &Message> {
        self.prompt.messages.iter().chain(&self.gold)
    }

    /// `tools` is a JSON string, which no loader can pad with nulls.
    pub fn trl(&self, dialect: Dialect) -> Json {
        match dialect {
            Dialect::Code => {
                let [prompt, completion] =
                    [&self.prompt.messages, &self.gold].map(|messages| messages_json(messages, Arguments::Object));
                json!({"id": self.id, "turn": self.turn, "prompt": prompt, "completion": completion})
            }
            Dialect::Calls => {
                let messages: Json = self.messages().map(|m| unalterable(m.json(Arguments::Object))).collect();
                let tools = self.prompt.tools_json().to_string();
                json!({"id": self.id, "turn": self.turn, "messages": messages, "tools": tools})
            }
        }
    }

    /// The service refuses a row with any other field.
    fn openai(&self, dialect: Dialect) -> Json {
        let names = Names::new(&self.prompt.tools);
        let messages: Json = self.messages().map(|message| names.send(message.json(Arguments::Encoded))).collect();
        match dialect {
            Dialect::Code => json!({"messages": messages}),
            Dialect::Calls => json!({"messages": messages, "tools": names.send(self.prompt.tools_json())}),
        }
    }

    /// LLaMA-Factory drops a row unless the user or a tool speaks at odd places and the model at even ones.
    fn sharegpt(&self) -> Json {
        let (mut system, mut said) = ("", Vec::<(&str, String)>::new());
        for message in self.messages() {
            let (from, value) = match message {
                Message::System(text) => {
                    system = text;
                    continue;
                }
                Message::User(text) => ("human", text.clone()),
                Message::Tool { content, .. } => ("observation", content.clone()),
                Message::Assistant { content, calls } if calls.is_empty() => ("gpt", content.clone()),
                Message::Assistant { content, calls } => {
                    let calls: Json = calls.iter().map(|c| json!({"name": c.name, "arguments": c.arguments})).collect();
                    let calls = if calls.get(1).is_some() { &calls } else { &calls[0] };
                    // It finds reasoning in front of a call only in these tags.
                    let reasoning = Some(content).filter(|text| text.starts_with("<think>"));
                    ("function_call", reasoning.map_or_else(|| calls.to_string(), |text| format!("{text}\n\n{calls}")))
                }
            };
            let is_model = |from: &str| matches!(from, "gpt" | "function_call");
            match said.last_mut().filter(|(last, _)| is_model(last) == is_model(from)) {
                Some(last) if from == "function_call" => *last = (from, value),
                Some((_, text)) => text.extend(["\n", &value]),
                None => said.push((from, value)),
            }
        }
        said.pop_if(|(from, _)| *from == "observation");
        let said: Json = said.into_iter().map(|(from, value)| json!({"from": from, "value": value})).collect();
        let tools = if self.prompt.tools.is_empty() { String::new() } else { json!(self.prompt.tools).to_string() };
        json!({"id": self.id, "turn": self.turn, "conversations": said, "system": system, "tools": tools})
    }
}
