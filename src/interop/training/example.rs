//! A conversation that teaches, and how each trainer wants it written.

use serde_json::{Value as Json, json};

use super::floats::unalterable;
use crate::base::value::Text;
use crate::eval::chat::{Arguments, Dialect, Message, Names, Prompt, messages_json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trainer {
    Trl,
    OpenAi,
    ShareGpt,
}

/// A prompt with its gold.
pub struct Example {
    pub id: Text,
    /// The last turn that it holds.
    pub turn: usize,
    pub prompt: Prompt,
    pub gold: Vec<Message>,
}

impl Example {
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.prompt.messages.iter().chain(&self.gold)
    }

    pub fn json(&self, trainer: Trainer, dialect: Dialect) -> Json {
        match trainer {
            Trainer::Trl => self.trl(dialect),
            Trainer::OpenAi => self.openai(dialect),
            Trainer::ShareGpt => self.sharegpt(),
        }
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
