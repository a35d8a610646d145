//! A scenario's turns, with their texts read once and only when a rule asks.

use std::cell::OnceCell;
use std::ops::Range;

use chrono::NaiveDate;
use serde_json::Value as Json;

use super::catalog::Catalog;
use super::words::Cue;
use crate::interop::authoring::{FREE_TEXT, Object, Scenario, Spot, Task, Tool, ToolCall, places_of, plain};
use crate::reading::passage::{Fact, Passage};

pub struct Script<'s> {
    pub scenario: &'s Scenario,
    pub task: Option<&'s Task>,
    catalog: &'s Catalog<'s>,
    spot: Spot,
    contents: Vec<OnceCell<Passage>>,
    thinks: Vec<OnceCell<Passage>>,
    background: OnceCell<Passage>,
}

pub struct Turn<'s> {
    pub script: &'s Script<'s>,
    pub messages: Range<usize>,
    pub today: Option<NaiveDate>,
    /// The user's messages that make up the request: this one, after those that the assistant only asked about.
    pub request: Vec<usize>,
    pub calls: Vec<Call<'s>>,
}

pub struct Call<'s> {
    pub name: &'s str,
    pub arguments: &'s Object,
    pub accept: &'s Object,
    pub tool: Option<&'s Tool>,
    pub message: usize,
    pub spot: Spot,
    pub leaves: Vec<Leaf<'s>>,
}

/// One plain value among a call's arguments.
pub struct Leaf<'s> {
    /// The parameter, or the field of a group.
    pub name: &'s str,
    pub value: &'s Json,
    pub schema: &'s Json,
    /// Two for a date with a time. None for free text.
    pub facts: Vec<Fact>,
    pub spot: Spot,
}

fn gather<'s>(name: &'s str, value: &'s Json, schema: &'s Json, spot: Spot, leaves: &mut Vec<Leaf<'s>>) {
    match value {
        Json::Object(fields) => {
            fields
                .iter()
                .for_each(|(name, field)| gather(name, field, &schema["properties"][name], spot.field(name), leaves));
        }
        Json::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| gather(name, item, &schema["items"], spot.item(index), leaves));
        }
        _ => leaves.push(Leaf { name, value, schema, facts: Fact::of(value), spot }),
    }
}

fn holds(value: &Json, test: &impl Fn(&Fact) -> bool) -> bool {
    match value {
        Json::Object(fields) => fields.values().any(|field| holds(field, test)),
        Json::Array(items) => items.iter().any(|item| holds(item, test)),
        _ => Fact::of(value).iter().any(test),
    }
}

impl<'s> Script<'s> {
    pub fn new(scenario: &'s Scenario, spot: Spot, catalog: &'s Catalog<'s>, task: Option<&'s Task>) -> Self {
        let cells = || scenario.messages.iter().map(|_| OnceCell::new()).collect();
        Self { scenario, task, catalog, spot, contents: cells(), thinks: cells(), background: OnceCell::new() }
    }

    pub fn spot(&self, message: usize) -> Spot {
        self.spot.field("messages").item(message)
    }

    fn today(&self, message: usize) -> NaiveDate {
        self.scenario.now(message).unwrap_or_default().date()
    }

    /// A message's text, less its asides.
    pub fn content(&self, index: usize) -> &Passage {
        self.contents[index].get_or_init(|| {
            let message = &self.scenario.messages[index];
            let mut text = message.text().into_owned();
            for aside in &message.asides {
                let places: Vec<_> = places_of(aside, &text).collect();
                places.into_iter().rev().for_each(|place| text.replace_range(place, "…"));
            }
            Passage::new(&text, self.today(index))
        })
    }

    pub fn think(&self, index: usize) -> &Passage {
        self.thinks[index].get_or_init(|| Passage::new(&self.scenario.messages[index].think, self.today(index)))
    }

    /// Every call, with its message's index.
    pub fn calls(&self) -> impl Iterator<Item = (usize, &'s ToolCall)> {
        self.scenario
            .messages
            .iter()
            .enumerate()
            .flat_map(|(index, message)| message.tool_calls.iter().map(move |call| (index, call)))
    }

    /// Whether a call that `chosen` picks passes a value that meets the test.
    pub fn passes(&self, chosen: impl Fn(usize, &ToolCall) -> bool, test: impl Fn(&Fact) -> bool) -> bool {
        let mut calls = self.calls().filter(|(index, call)| chosen(*index, call));
        calls.any(|(_, call)| call.arguments.values().any(|value| holds(value, &test)))
    }

    /// Whether the background, or any text or call before a message, has a value.
    pub fn shows(&self, fact: &Fact, before: usize) -> bool {
        let background = || Passage::new(&plain(&self.scenario.metadata["context"]), self.today(0));
        self.passes(|index, _| index < before, |other| other == fact)
            || (0..before).rev().any(|index| self.content(index).has(fact))
            || self.background.get_or_init(background).has(fact)
    }

    fn call(&self, message: usize, at: usize) -> Call<'s> {
        let ToolCall { name, arguments, accept } = &self.scenario.messages[message].tool_calls[at];
        let offered = self.scenario.tool(name).filter(|tool| tool.has_schema());
        let tool = offered.or_else(|| self.catalog.tool(name, self.task, &self.scenario.domain));
        let (spot, mut leaves) = (self.spot(message).field("tool_calls").item(at), Vec::new());
        for (name, value) in arguments {
            let (first, schema) = (leaves.len(), tool.map_or(&Json::Null, |tool| &tool.parameters["properties"][name]));
            gather(name, value, schema, spot.field("arguments").field(name), &mut leaves);
            if accept.get(name).is_some_and(|accept| accept == FREE_TEXT) {
                leaves[first..].iter_mut().for_each(|leaf| leaf.facts.clear());
            }
        }
        Call { name, arguments, accept, tool, message, spot, leaves }
    }

    pub fn turns(&'s self) -> Vec<Turn<'s>> {
        let mut turns: Vec<Turn> = Vec::new();
        for messages in self.scenario.turns() {
            let open = turns.last().filter(|last| last.calls.is_empty() && last.asks());
            let request = open.iter().flat_map(|last| &last.request).copied().chain([messages.start]).collect();
            let places = messages
                .clone()
                .flat_map(|index| (0..self.scenario.messages[index].tool_calls.len()).map(move |at| (index, at)));
            let calls = places.map(|(index, at)| self.call(index, at)).collect();
            let today = self.scenario.now(messages.start).map(|now| now.date());
            turns.push(Turn { script: self, messages, today, request, calls });
        }
        turns
    }
}

impl<'s> Turn<'s> {
    /// Whether the turn ends with a question to the user.
    pub fn asks(&self) -> bool {
        let last =
            self.script.scenario.messages[self.messages.clone()].iter().rfind(|message| message.role == "assistant");
        last.is_some_and(|last| Cue::Asks.is_in(&last.text().to_ascii_lowercase()))
    }

    /// The message whose reasoning stands behind a call: its own, or else the last that has any.
    pub fn thinker(&self, message: usize) -> Option<usize> {
        (self.messages.start..=message)
            .rev()
            .find(|index| !self.script.scenario.messages[*index].think.trim().is_empty())
    }

    /// All of the turn's reasoning up to a message, in lower case.
    pub fn think(&self, message: usize) -> String {
        let thinks =
            self.script.scenario.messages[self.messages.start..=message].iter().map(|message| message.think.as_str());
        thinks.collect::<Vec<_>>().join("\n").to_ascii_lowercase()
    }

    pub fn said(&self) -> impl Iterator<Item = &'s Passage> {
        self.request.iter().map(|index| self.script.content(*index))
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Leaf<'s>> {
        self.calls.iter().flat_map(|call| &call.leaves)
    }

    /// Whether a value that meets the test belongs to this turn's calls, or to another tool's at any time.
    pub fn accounts_for(&self, call: &Call, test: impl Fn(&Fact) -> bool) -> bool {
        self.script.passes(|index, other| self.messages.contains(&index) || other.name != call.name, test)
    }
}
