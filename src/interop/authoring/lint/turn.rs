//! A scenario's turns, with their texts read once and only when a rule asks.

use std::cell::OnceCell;
use std::ops::Range;

use chrono::NaiveDate;
use serde_json::Value as Json;

use super::catalog::Catalog;
use super::results::Outcome;
use super::words::Cue;
use crate::interop::authoring::setting::{may_write, scalars};
use crate::interop::authoring::{FREE_TEXT, Object, Scenario, Spot, Task, Tool, ToolCall, places_of, plain};
use crate::reading::Prose;
use crate::reading::dates::Form;
use crate::reading::passage::{Fact, Passage};
use crate::reading::vocabulary::in_words;

pub struct Script<'s> {
    pub scenario: &'s Scenario,
    pub task: Option<&'s Task>,
    catalog: &'s Catalog<'s>,
    spot: Spot,
    contents: Vec<OnceCell<Passage>>,
    thinks: Vec<OnceCell<Passage>>,
    outcomes: Vec<OnceCell<Outcome>>,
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

impl Call<'_> {
    /// Its name and its values, as words in lower case.
    pub fn words(&self) -> String {
        let values = self.leaves.iter().filter_map(|leaf| leaf.value.as_str()).filter(|text| !text.contains(' '));
        [self.name].into_iter().chain(values).map(in_words).collect::<Vec<_>>().join(" ")
    }
}

impl Leaf<'_> {
    pub fn is_default(&self) -> bool {
        self.schema["default"] == *self.value
            || self.schema["enum"].as_array().is_some_and(|only| only == std::slice::from_ref(self.value))
    }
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

/// Whether a tool may change something, as far as its name and description tell.
pub fn writes(name: &str, tool: Option<&Tool>) -> bool {
    may_write(name) && !tool.is_some_and(|tool| Cue::OnlyReads.is_in(&tool.description.to_ascii_lowercase()))
}

impl<'s> Script<'s> {
    pub fn new(scenario: &'s Scenario, spot: Spot, catalog: &'s Catalog<'s>, task: Option<&'s Task>) -> Self {
        let cells = || scenario.messages.iter().map(|_| OnceCell::new()).collect();
        let outcomes = scenario.messages.iter().map(|_| OnceCell::new()).collect();
        Self {
            scenario,
            task,
            catalog,
            spot,
            contents: cells(),
            thinks: cells(),
            outcomes,
            background: OnceCell::new(),
        }
    }

    pub fn spot(&self, message: usize) -> Spot {
        self.spot.field("messages").item(message)
    }

    fn today(&self, message: usize) -> NaiveDate {
        self.scenario.now(message).map_or_else(|| self.first_day().unwrap_or_default(), |now| now.date())
    }

    /// The first date that a call passes, which gives a year to the dates of a scenario that has no day of its own.
    fn first_day(&self) -> Option<NaiveDate> {
        let mut values = self.calls().flat_map(|(_, call)| call.arguments.values()).flat_map(scalars);
        values.find_map(|value| if let Fact::Days(days) = Fact::of(value).first()? { Some(days.start) } else { None })
    }

    /// A text as read at a message. Without the day, nothing rests on "tomorrow" or on a weekday.
    pub fn read(&self, text: &str, message: usize) -> Passage {
        let mut passage = Passage::new(text, self.today(message));
        if self.scenario.now(message).is_none() {
            for phrase in &mut passage.phrases {
                phrase.wrong_weekday = false;
                phrase.form = if phrase.form == Form::Relative { Form::Doubtful } else { phrase.form };
            }
        }
        passage
    }

    pub fn prose(&self, message: usize) -> Prose<'static> {
        Prose::new(&self.scenario.messages[message].text(), self.today(message))
    }

    /// What a tool's message shows.
    pub fn outcome(&self, message: usize) -> &Outcome {
        self.outcomes[message].get_or_init(|| Outcome::new(self, message))
    }

    pub fn background(&self) -> &Passage {
        self.background.get_or_init(|| self.read(&plain(&self.scenario.metadata["context"]), 0))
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
            self.read(&text, index)
        })
    }

    pub fn think(&self, index: usize) -> &Passage {
        self.thinks[index].get_or_init(|| self.read(&self.scenario.messages[index].think, index))
    }

    /// The user's messages before one.
    pub fn users(&self, before: usize) -> impl DoubleEndedIterator<Item = usize> {
        (0..before).filter(|index| self.scenario.messages[*index].role == "user")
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
        self.passes(|index, _| index < before, |other| other == fact)
            || (0..before).rev().any(|index| self.content(index).has(fact))
            || self.background().has(fact)
    }

    fn call(&self, message: usize, at: usize) -> Call<'s> {
        let ToolCall { name, arguments, accept, .. } = &self.scenario.messages[message].tool_calls[at];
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

    /// The assistant's messages that say something.
    pub fn answers(&self) -> impl Iterator<Item = usize> {
        let messages = &self.script.scenario.messages;
        self.messages.clone().filter(|at| messages[*at].role == "assistant" && !messages[*at].text().trim().is_empty())
    }

    /// Each call before a message with its result, if it has one.
    pub fn results(&self, before: usize) -> Vec<(&Call<'s>, Option<&'s Outcome>)> {
        let (script, mut taken) = (self.script, Vec::new());
        let messages = &script.scenario.messages;
        let mut result = |call: &Call| {
            let mut following = (call.message + 1..before).take_while(|at| messages[*at].role == "tool");
            let at = following
                .find(|at| !taken.contains(at) && messages[*at].name.as_ref().is_none_or(|name| name == call.name))?;
            taken.push(at);
            Some(script.outcome(at))
        };
        self.calls.iter().filter(|call| call.message < before).map(|call| (call, result(call))).collect()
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
