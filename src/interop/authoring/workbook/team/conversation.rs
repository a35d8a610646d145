//! One scenario's rows as its messages. A row is a message, a turn or several turns.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value as Json, json};

use super::super::calls::{self, unnumbered};
use super::super::grid::Cell;
use super::super::problems::Problem;
use super::super::{Cells, arguments};
use super::Reader;
use super::mapping::{Field, Speaker};
use super::sheet::{Entry, find};
use super::tools::Tools;
use super::words::Mark;
use crate::interop::authoring::shapes::values_in;
use crate::interop::authoring::{Spot, chat, plain};

pub struct Conversation<'c> {
    reader: &'c Reader<'c>,
    /// The scenario's own tools, which come before the workbook's.
    offered: &'c Tools,
    spot: Spot,
    cells: &'c mut Cells,
    messages: Vec<Json>,
    /// Reasoning that waits for the assistant's next message.
    think: Option<(String, Cell)>,
    /// The tools of the calls that have no result yet.
    waiting: VecDeque<Json>,
    speaker: Option<Speaker>,
}

/// A dash stands for an empty cell.
fn is_blank(text: &str) -> bool {
    text.chars().all(|c| matches!(c, '-' | '–' | '—'))
}

impl<'c> Conversation<'c> {
    pub fn new(reader: &'c Reader<'c>, offered: &'c Tools, spot: Spot, cells: &'c mut Cells) -> Self {
        let (messages, think, waiting, speaker) = Default::default();
        Self { reader, offered, spot, cells, messages, think, waiting, speaker }
    }

    /// The messages so far.
    pub fn messages(&mut self) -> &mut [Json] {
        &mut self.messages
    }

    pub fn finish(mut self) -> Vec<Json> {
        self.settle_think();
        self.messages
    }

    /// A field that comes again starts the row's next step.
    pub fn row(&mut self, row: &[Entry]) {
        let mut step: Vec<Entry> = Vec::new();
        for entry in row.iter().filter(|entry| entry.field.is_content() && !is_blank(entry.text)) {
            let opens_turn = entry.field == Field::User && find(&step, Field::Answer).is_some();
            if opens_turn || find(&step, entry.field).is_some() {
                self.step(&std::mem::take(&mut step));
            }
            step.push(*entry);
        }
        self.step(&step);
    }

    /// What the `message` of a speaker's row is.
    fn field_of_message(&self, speaker: Speaker, message: &str, step: &[Entry]) -> Field {
        let has = |field| find(step, field).is_some_and(|entry| !Mark::Nothing.is_in(entry.text));
        let is_call = || message.ends_with(['}', ']', ')']) && self.read_calls(message).is_some();
        match speaker {
            Speaker::User => Field::User,
            Speaker::Think => Field::Think,
            Speaker::System if self.waiting.is_empty() => Field::System,
            Speaker::Tool if self.waiting.is_empty() && !has(Field::Calls) && !has(Field::Tool) && is_call() => {
                Field::Calls
            }
            Speaker::Tool | Speaker::System => Field::Result,
            Speaker::Call if has(Field::Calls) || has(Field::Arguments) || has(Field::Parameter) => Field::Message,
            Speaker::Call if has(Field::Tool) => Field::Arguments,
            Speaker::Call => Field::Calls,
            Speaker::Assistant if has(Field::Result) => Field::Answer,
            Speaker::Assistant if has(Field::Calls) || has(Field::Tool) => Field::Message,
            Speaker::Assistant if message.starts_with(['{', '[', '<']) && is_call() => Field::Calls,
            Speaker::Assistant => Field::Answer,
        }
    }

    fn step(&mut self, step: &[Entry]) {
        let mut step = step.to_vec();
        if let Some(label) = find(&step, Field::Speaker) {
            self.speaker = self.reader.speaker(label.text);
            if self.speaker.is_none() {
                return self.reader.report(label.cell, Problem::OwnSpeaker, &[label.text]);
            }
        }
        if let Some(at) = step.iter().position(|entry| entry.field == Field::Message) {
            let Some(speaker) = self.speaker else { return self.reader.report(step[at].cell, Problem::Speaker, &[]) };
            step[at].field = self.field_of_message(speaker, step[at].text, &step);
        }
        // On a result's own row, the tool only says whose result it is.
        let answers = |entry: &Entry| entry.field == Field::Tool && self.waiting.contains(&entry.text.into());
        let is_result = find(&step, Field::Result).is_some() && find(&step, Field::Arguments).is_none();
        let whose = step.iter().position(answers).filter(|_| is_result).map(|at| step.remove(at).text);

        let each = |field: Field| step.iter().copied().filter(move |entry| entry.field == field);
        each(Field::System).for_each(|entry| self.say("system", entry));
        each(Field::Dialogue).for_each(|entry| self.transcript(entry));
        // Beside a whole conversation, the calls are those of its last turn.
        let is_answer = |last: &mut Json| last["role"] == "assistant" && last.get("tool_calls").is_none();
        let closing =
            each(Field::Dialogue).next().and_then(|entry| Some((self.messages.pop_if(is_answer)?, entry.cell)));
        each(Field::User).for_each(|entry| self.say("user", entry));
        for entry in each(Field::Think) {
            let (text, _) = self.think.get_or_insert((String::new(), entry.cell));
            *text = format!("{text}\n{}", entry.text).trim().to_owned();
        }
        self.calls(&step);
        each(Field::Result).for_each(|entry| self.results(entry, whose));
        closing.into_iter().for_each(|(message, cell)| self.push(message, cell));
        each(Field::Answer).for_each(|entry| self.say("assistant", entry));
    }

    /// Reasoning that no message of the assistant follows belongs to the one before.
    fn settle_think(&mut self) {
        let Some((think, cell)) = self.think.clone() else { return };
        match self.messages.last_mut().filter(|last| last["role"] == "assistant" && last.get("think").is_none()) {
            Some(last) => last["think"] = think.into(),
            None => self.push(json!({"role": "assistant", "content": ""}), cell),
        }
        self.think = None;
    }

    fn push(&mut self, mut message: Json, cell: Cell) {
        if message["role"] == "user" {
            self.settle_think();
        }
        let spot = self.spot.item(self.messages.len());
        if let Some((think, cell)) = self.think.take_if(|_| message["role"] == "assistant") {
            message["think"] = think.into();
            self.cells.insert(spot.field("think"), cell);
        }
        if message["role"] != "tool" {
            self.waiting.clear();
        }
        self.cells.insert(spot, cell);
        self.messages.push(message);
    }

    fn say(&mut self, role: &str, entry: Entry) {
        self.push(json!({"role": role, "content": entry.text}), entry.cell);
    }

    fn parameters(&self, tool: &str) -> &'c Json {
        self.offered.get(tool).or_else(|| self.reader.tools.get(tool)).map_or(&Json::Null, |tool| &tool["parameters"])
    }

    fn read_calls(&self, text: &str) -> Option<Vec<Json>> {
        calls::read(text, &|tool| self.parameters(tool))
    }

    /// The calls of a cell of names, and of one with the arguments of each.
    fn named_calls(&self, names: Entry, given: Option<Entry>) -> Option<Vec<Json>> {
        let listed = unnumbered(names.text).replace("->", ",");
        let listed = listed.split(['\n', ',', ';', '→']).map(str::trim).filter(|name| !name.is_empty());
        let tools: Vec<&str> = listed.collect();
        if !tools.iter().all(|name| name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))) {
            self.reader.report(names.cell, Problem::Call, &[]);
            return None;
        }
        let text = given.map_or("".into(), |given| unnumbered(given.text));
        let objects = values_in(&text).map(|values| match &values[..] {
            [Json::Array(items)] => items.clone(),
            _ => values,
        });
        let texts: Vec<String> = match objects.filter(|objects| objects.len() == tools.len()) {
            Some(objects) => objects.iter().map(Json::to_string).collect(),
            None if text.is_empty() || tools.len() == 1 => vec![text.to_string(); tools.len()],
            None => text.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect(),
        };
        let call = |(name, text): (&&str, &String)| {
            Some(json!({"name": name, "arguments": calls::arguments(text, self.parameters(name))?}))
        };
        let calls = tools.iter().zip(&texts).map(call).collect::<Option<_>>().filter(|_| texts.len() == tools.len());
        calls.or_else(|| {
            self.reader.report(given.unwrap_or(names).cell, Problem::Arguments, &[]);
            None
        })
    }

    fn calls(&mut self, step: &[Entry]) {
        let given = |field| find(step, field).filter(|entry| !Mark::Nothing.is_in(entry.text));
        let (listed, parameter) = (given(Field::Arguments), given(Field::Parameter));
        let turn = self.messages.iter().rev().take_while(|message| message["role"] != "user");
        let last = turn.filter_map(|message| message["tool_calls"].as_array()?.last()).next();
        // A tool's name may be filled down the rows of its arguments.
        let goes_on = |entry: &Entry| {
            last.zip(parameter)
                .is_some_and(|(last, it)| last["name"] == entry.text && last["arguments"].get(it.text).is_none())
        };
        match given(Field::Calls).or(given(Field::Tool)).filter(|entry| !goes_on(entry)) {
            Some(entry) => {
                let calls = self.read_calls(entry.text).or_else(|| self.named_calls(entry, listed)).unwrap_or_default();
                self.add_calls(calls, entry.cell, listed.map(|listed| listed.cell), find(step, Field::Message));
            }
            None => listed.into_iter().for_each(|listed| self.reader.report(listed.cell, Problem::NoCall, &[])),
        }
        match (parameter, find(step, Field::Value)) {
            (Some(parameter), Some(value)) => self.argument(parameter, value),
            (None, Some(value)) => self.reader.report(value.cell, Problem::NoParameter, &[]),
            (_, None) => {}
        }
    }

    /// Calls that follow others with nothing in between are made together.
    fn add_calls(&mut self, calls: Vec<Json>, cell: Cell, arguments: Option<Cell>, said: Option<Entry>) {
        if !calls.is_empty()
            && (said.is_some()
                || self.think.is_some()
                || self.waiting.is_empty()
                || self.messages.last().is_some_and(|last| last["role"] == "tool"))
        {
            let content = said.map_or("", |said| said.text);
            self.push(
                json!({"role": "assistant", "content": content, "tool_calls": []}),
                said.map_or(cell, |said| said.cell),
            );
        }
        let spot = self.spot.item(self.messages.len().saturating_sub(1)).field("tool_calls");
        let Some(made) = self.messages.last_mut().and_then(|last| last.get_mut("tool_calls")?.as_array_mut()) else {
            return;
        };
        for call in calls {
            self.cells.insert(spot.item(made.len()), cell);
            self.cells.extend(arguments.map(|cell| (spot.item(made.len()).field("arguments"), cell)));
            self.waiting.push_back(call["name"].clone());
            made.push(call);
        }
    }

    /// One more argument of the last call, whose result and answer may stand in its first row.
    fn argument(&mut self, parameter: Entry, value: Entry) {
        let mut turn = self.messages.iter().enumerate().rev().take_while(|(_, message)| message["role"] != "user");
        let place =
            turn.find_map(|(index, message)| Some((index, message["tool_calls"].as_array()?.len().checked_sub(1)?)));
        let Some((index, at)) = place else { return self.reader.report(parameter.cell, Problem::NoCall, &[]) };
        let schema = self.parameters(&plain(&self.messages[index]["tool_calls"][at]["name"]));
        let given = &mut self.messages[index]["tool_calls"][at]["arguments"];
        if arguments::set(given, parameter.text, value.text, schema).is_none() {
            self.reader.report(parameter.cell, Problem::ArgumentTwice, &[]);
        }
        let spot = self.spot.item(index).field("tool_calls").item(at).field("arguments").field(parameter.text);
        self.cells.insert(spot, value.cell);
    }

    /// A cell holds the results of several calls if it has as many values or lines.
    fn results(&mut self, entry: Entry, whose: Option<&str>) {
        let (due, text) = (self.waiting.len(), unnumbered(entry.text));
        if due == 0 && Mark::Nothing.is_in(entry.text) {
            return;
        }
        let values = values_in(&text).map(|values| match &values[..] {
            [Json::Array(items)] if items.len() == due => items.iter().map(|item| plain(item).into_owned()).collect(),
            _ => values.iter().map(|value| plain(value).into_owned()).collect(),
        });
        let parts: Vec<String> = values.unwrap_or_else(|| text.lines().map(String::from).collect());
        let is_several = due > 1 && parts.len() == due && whose.is_none() && self.speaker.is_none();
        for content in if is_several { parts } else { vec![entry.text.to_owned()] } {
            let at = self.waiting.iter().position(|tool| whose.is_none_or(|whose| tool == whose));
            let mut message = json!({"role": "tool", "content": content});
            if let Some(name) = at.and_then(|at| self.waiting.remove(at)) {
                message["name"] = name;
            }
            self.push(message, entry.cell);
        }
    }

    /// A whole conversation in a cell: chat messages in JSON, or lines that open with their speaker.
    fn transcript(&mut self, entry: Entry) {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^ *(?:[\[<(]([^\]>)\n]{1,24})[\]>)] *[:：]?|([^:：>\n]{1,24})[:：>])")
                .expect("a fixed pattern")
        });
        if let Ok(Json::Array(given)) = serde_json::from_str(entry.text) {
            let Some(messages) = chat::messages_of(given) else {
                return self.reader.report(entry.cell, Problem::Transcript, &[]);
            };
            return messages.into_iter().for_each(|message| self.push(message, entry.cell));
        }
        let labels = LABEL.captures_iter(entry.text).filter_map(|found| {
            let label = found.get(1).or(found.get(2))?.as_str().trim();
            self.reader.speaker(label).map(|_| (label, found.get_match().range()))
        });
        let labels: Vec<_> = labels.collect();
        if labels.first().is_none_or(|(_, first)| first.start > 0) {
            return self.reader.report(entry.cell, Problem::Transcript, &[]);
        }
        let ends = labels.iter().skip(1).map(|(_, next)| next.start).chain([entry.text.len()]);
        for ((label, span), end) in labels.iter().zip(ends) {
            let said = Entry { field: Field::Message, text: entry.text[span.end..end].trim(), ..entry };
            self.step(&[Entry { field: Field::Speaker, text: label, ..entry }, said]);
        }
        self.speaker = None;
    }
}
