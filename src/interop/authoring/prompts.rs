//! Paired scenarios as a script. A call gets the authored result of the call that it matches.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use chrono::{Datelike, NaiveDateTime};
use serde_json::{Value as Json, json};
use tera::context;

use super::scoring::{Entry, to_value};
use super::{Authored, Scenario, Tool, plain};
use crate::base::error::{Error, Result};
use crate::base::random::{hash, mix};
use crate::eval::chat::Step;
use crate::eval::chat::{
    Cut, Dialect, Message, Options, Prompt, PromptSource, PromptTurn, Sentences, ToolCall, ToolSchema, Visitor,
    call_id, fault_content, with_thought,
};
use crate::interop::bfcl::matcher::Made;

pub struct PairedSource<'p> {
    authored: &'p Authored,
    options: Options,
    english: Sentences,
    korean: Sentences,
}

struct PairedTurn<'c> {
    options: &'c Options,
    sentences: &'c Sentences,
    scenario: &'c Scenario,
    number: usize,
    messages: Range<usize>,
}

impl Authored {
    pub fn prompts(&self, options: &Options) -> Result<PairedSource<'_>> {
        if options.shots > 0 {
            return Err(Error::new("paired and chat files have no train split to take examples from")
                .cure("leave out `--shots`"));
        }
        let (english, korean) = (Sentences::new("en")?, Sentences::new("ko")?);
        Ok(PairedSource { authored: self, options: options.clone(), english, korean })
    }
}

impl PromptSource for PairedSource<'_> {
    type Dialogue = Entry;

    fn dialect(&self) -> Dialect {
        self.options.dialect
    }

    fn size(&self) -> Option<u64> {
        self.authored.count()
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<Entry>> + Send {
        self.authored.entries()
    }

    fn outline(&self, entry: &Entry) -> Result<(String, usize)> {
        self.authored.scenario(entry).map(|scenario| (scenario.query_id.clone(), scenario.turns().len()))
    }

    fn reader(&self) -> impl FnMut(&Entry, RangeInclusive<usize>, Visitor) -> Result<()> {
        |entry: &Entry, wanted: RangeInclusive<usize>, visit: Visitor| {
            let (scenario, options) = (&*self.authored.scenario(entry)?, &self.options);
            let sentences = if scenario.is_korean() { &self.korean } else { &self.english };
            let mut turns = (1..).zip(scenario.turns()).filter(|(number, _)| wanted.contains(number));
            turns.try_for_each(|(number, messages)| {
                visit(&mut PairedTurn { options, sentences, scenario, number, messages })
            })
        }
    }
}

impl Tool {
    fn schema(&self) -> ToolSchema {
        let mut parameters =
            if self.has_schema() { self.parameters.clone() } else { json!({"type": "object", "properties": {}}) };
        crate::interop::bfcl::respell(&mut parameters, |name| super::standard_type(name).unwrap_or("string"));
        ToolSchema { name: self.name.as_str().into(), description: self.description.clone(), parameters }
    }
}

impl PairedTurn<'_> {
    fn is_code(&self) -> bool {
        self.options.dialect == Dialect::Code
    }

    /// The result of each call in a message: the first that follows it under its tool's name, or under none.
    fn results_of(&self, index: usize) -> Vec<String> {
        let messages = &self.scenario.messages;
        let mut results: Vec<_> = messages[index + 1..].iter().take_while(|next| next.role == "tool").collect();
        let mut result = |tool: &String| {
            let found = results.iter().position(|result| result.name.as_ref().is_none_or(|name| name == tool));
            found.map_or_else(|| "{}".into(), |found| results.remove(found).text().into_owned())
        };
        messages[index].tool_calls.iter().map(|call| result(&call.name)).collect()
    }

    /// One of the assistant's messages, and the results of its calls.
    fn step(&self, index: usize) -> Result<Vec<Message>> {
        let (message, results) = (&self.scenario.messages[index], self.results_of(index));
        if self.is_code() && !results.is_empty() {
            let results = self.sentences.say("paired.results", &context! { results => &results })?;
            return Ok(vec![Message::said(listed(&message.tool_calls)), Message::User(results)]);
        }
        let seed = mix(hash(0, self.id()), index as u64);
        let calls: Vec<ToolCall> = ((1..).zip(&message.tool_calls))
            .map(|(count, call)| ToolCall {
                id: call_id(mix(seed, count)),
                name: call.name.as_str().into(),
                arguments: to_value(&call.arguments.clone().into()),
            })
            .collect();
        let answer = |(call, content): (&ToolCall, String)| Message::Tool {
            id: call.id.clone(),
            name: call.name.clone(),
            content,
        };
        let answers: Vec<Message> = calls.iter().zip(results).map(answer).collect();
        Ok([Message::Assistant { content: message.text().into_owned(), calls }].into_iter().chain(answers).collect())
    }

    fn steps(&self) -> impl Iterator<Item = usize> {
        self.messages.clone().filter(|index| self.scenario.messages[*index].role == "assistant")
    }

    fn now(&self, now: NaiveDateTime) -> Result<Json> {
        let weekday = self.sentences.say("weekday", &context! { day => &now.weekday().num_days_from_monday() })?;
        Ok(json!({"weekday": weekday, "date": now.date().to_string(), "time": now.format("%H:%M").to_string()}))
    }

    fn system(&self) -> Result<String> {
        let background = &self.scenario.metadata["context"];
        let fact = |(name, value): (&String, &Json)| json!({"name": name, "label": "", "value": plain(value)});
        let setting = context! {
            now => &self.scenario.now(0).map(|now| self.now(now)).transpose()?,
            context => &background.as_object().into_iter().flatten().map(fact).collect::<Vec<_>>(),
            cache => &[0; 0],
            current => &false
        };
        let own = self.scenario.messages.iter().take_while(|message| message.role == "system");
        let own = own.map(|message| message.text()).collect::<Vec<_>>().join("\n\n");
        // A line of a chat file is a whole prompt already.
        if self.scenario.free_form && self.scenario.metadata.get("line").is_some() && !self.is_code() {
            return Ok(self.options.system.clone().unwrap_or(own));
        }
        let tools = self.scenario.tools.iter().filter(|_| self.is_code()).map(|tool| json!(tool.schema()).to_string());
        let slots = context! {
            opening => self.options.system.as_ref().unwrap_or(&own).trim(),
            code => &self.is_code(),
            tools => &tools.collect::<Vec<_>>(),
            setting => &self.sentences.say("setting", &setting)?,
            background => &if background.is_object() { "".into() } else { plain(background) }
        };
        self.sentences.say("paired.system", &slots)
    }
}

fn listed<'c>(calls: impl IntoIterator<Item = &'c super::ToolCall>) -> String {
    format!("[{}]", calls.into_iter().map(super::ToolCall::print).collect::<Vec<_>>().join(", "))
}

impl PromptTurn for PairedTurn<'_> {
    fn id(&self) -> &str {
        &self.scenario.query_id
    }

    fn number(&self) -> usize {
        self.number
    }

    fn prompt(&self, _cut: Option<&Cut>) -> Result<Prompt> {
        let system = Some(self.system()?).filter(|system| !system.is_empty());
        let (scenario, mut messages) = (self.scenario, Vec::from_iter(system.map(Message::System)));
        // Many chat templates take a system message only at the start, so a later one joins the user's next.
        let mut notes = String::new();
        let history = scenario.messages[..=self.messages.start].iter().enumerate();
        for (index, message) in history.skip_while(|(_, message)| message.role == "system") {
            match message.role.as_str() {
                "system" => notes += &format!("{}\n\n", message.text()),
                "assistant" => messages.extend(self.step(index)?),
                "user" => {
                    let before = scenario.now(index.saturating_sub(1)).map(|before| before.date());
                    let text = match scenario.now(index).filter(|now| Some(now.date()) != before && notes.is_empty()) {
                        Some(now) => self
                            .sentences
                            .say("new_day", &context! { now => &self.now(now)?, user => &message.text() })?,
                        None => message.text().into_owned(),
                    };
                    messages.push(Message::User(std::mem::take(&mut notes) + &text));
                }
                _ => {}
            }
        }
        let tools = scenario.tools.iter().filter(|_| !self.is_code()).map(|tool| Arc::new(tool.schema()));
        Ok(Prompt { messages, tools: tools.collect() })
    }

    fn gold(&self) -> Result<Vec<Message>> {
        let authored = || self.steps().map(|index| &self.scenario.messages[index]);
        let calls: Vec<_> = authored().flat_map(|message| &message.tool_calls).collect();
        if self.is_code() && !calls.is_empty() {
            return Ok(vec![Message::said(listed(calls))]);
        }
        let mut gold = Vec::new();
        for index in self.steps() {
            let (mut step, think) = (self.step(index)?, &self.scenario.messages[index].think);
            if let Some(Message::Assistant { content, .. }) =
                step.first_mut().filter(|_| self.options.reasoning && !self.is_code() && !think.is_empty())
            {
                *content = with_thought(think, content);
            }
            gold.append(&mut step);
        }
        if authored().all(|message| message.text().trim().is_empty() && message.tool_calls.is_empty()) {
            let think = authored()
                .next()
                .filter(|_| self.options.reasoning && !self.is_code())
                .map_or("", |first| &first.think);
            gold = vec![Message::said(with_thought(think, &self.sentences.say("paired.no_call", &context! {})?))];
        }
        Ok(gold)
    }

    fn ends_visit(&self) -> bool {
        self.messages.end == self.scenario.messages.len()
    }

    fn results(&mut self, steps: &[Step]) -> Option<Vec<String>> {
        let pairs = |index: usize| self.scenario.messages[index].tool_calls.iter().zip(self.results_of(index));
        let mut due: Vec<_> = self.steps().flat_map(pairs).collect();
        let spare = due.iter().flat_map(|(call, _)| &call.may_precede);
        let spare: Vec<_> = spare.map(|call| (call, plain(&call.result).into_owned())).collect();
        due.extend(spare);
        let unknown = self.sentences.say("paired.no_result", &context! {}).ok()?;
        let mut answer = |call| {
            let made = Made::native(call).map_err(|fault| fault.message)?;
            let found = due.iter().position(|(due, _)| self.scenario.is_same_call(due, &made));
            found.map(|found| due.remove(found).1).ok_or_else(|| unknown.clone())
        };
        let calls = steps.iter().flat_map(|step| &step.calls);
        Some(calls.map(|call| answer(call).unwrap_or_else(|why| fault_content(&why))).collect())
    }
}
