//! A turn of a paired scenario, as the rules for what is said need to know it. Nothing marks what a turn's words must
//! do, so that is read from the author's own answer, and from the calls that follow it.

use std::ops::Range;

use chrono::NaiveDate;
use serde_json::Value as Json;

use super::scoring::to_value;
use super::{Message, Scenario, ToolCall, required};
use crate::base::fault::Fault;
use crate::base::value::Value;
use crate::eval::judge::says::{self, Change, Changes, Due, Setting, Stance};
use crate::reading::Prose;
use crate::reading::claims::verbs_in;
use crate::reading::cues::{Cue, Table};
use crate::reading::facts::Expected;
use crate::reading::figures::Trace;
use crate::reading::passage::ids;
use crate::reading::proposal::{Detail, decides};
use crate::reading::topics::{Asking, Gap, Topic};
use crate::reading::vocabulary::{in_words, stems_of};

struct AuthoredTurn<'s> {
    scenario: &'s Scenario,
    turn: Range<usize>,
    today: NaiveDate,
    /// The author's answer.
    gold: Prose<'s>,
    /// The call that the author's question leads to.
    next: Option<&'s ToolCall>,
    /// The parameters of that call's tool, each with whether its value is still to come.
    topics: Vec<(&'s str, Topic, bool)>,
    /// The author's question, as a topic of its own.
    question: Topic,
    subject: Vec<String>,
}

impl Scenario {
    /// What is wrong with the words of a reply whose calls are right. Where the author's own answer breaks the same
    /// rule, the reader has not understood the scenario, and nobody is held to that rule.
    pub(super) fn fault_in_words(&self, turn: Range<usize>, text: &str) -> Option<Fault> {
        let setting = AuthoredTurn::new(self, turn);
        let fault = says::judge(&Prose::new(text, setting.today), &setting).fault?;
        says::judge(&setting.gold, &setting).fault.is_none_or(|own| own.reason != fault.reason).then_some(fault)
    }
}

/// A catalog does not say which tools write, so every tool may unless its name says that it only reads.
pub(super) fn may_write(name: &str) -> bool {
    !Cue::Reads.is_in(&in_words(name))
}

pub(super) fn scalars(json: &Json) -> Vec<&Json> {
    match json {
        Json::Array(items) => items.iter().flat_map(scalars).collect(),
        Json::Object(fields) => fields.values().flat_map(scalars).collect(),
        _ => vec![json],
    }
}

fn values(call: &ToolCall) -> Vec<Value> {
    call.arguments.values().flat_map(scalars).map(to_value).collect()
}

/// A tool's result, which may be JSON in a string.
pub(super) fn content(message: &Message) -> Json {
    message.content.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| message.content.clone())
}

/// The other values of the objects that hold a key.
fn cells_beside(json: &Json, key: &Json) -> Vec<Value> {
    match json {
        Json::Object(fields) if fields.values().any(|field| field == key) => {
            let is_mark =
                |cell: &&Json| *cell != key && (cell.is_string() || cell.as_f64().is_some_and(|number| number >= 20.0));
            fields.values().filter(is_mark).map(to_value).collect()
        }
        Json::Object(fields) => fields.values().flat_map(|field| cells_beside(field, key)).collect(),
        Json::Array(items) => items.iter().flat_map(|item| cells_beside(item, key)).collect(),
        _ => Vec::new(),
    }
}

impl<'s> AuthoredTurn<'s> {
    fn new(scenario: &'s Scenario, turn: Range<usize>) -> Self {
        let today = scenario.now(turn.start).unwrap_or_default().date();
        let answer = scenario.messages[turn.clone()].iter().rfind(|message| message.role == "assistant");
        let answer = answer.map(Message::text).unwrap_or_default();
        let gold = Prose::new(&answer, today);
        let (question, subject, topics) = Default::default();
        let mut setting = Self { scenario, turn, today, gold, next: None, topics, question, subject };
        if !setting.gold.asks() {
            return setting;
        }
        // The user may be asked for a value and then to confirm, before the call is made.
        let later = scenario.turns().into_iter().filter(|later| later.start >= setting.turn.end).take(2);
        let calls = |turn: Range<usize>| scenario.messages[turn].iter().flat_map(|message| &message.tool_calls);
        setting.next = later.filter_map(|later| calls(later).last()).next();
        let asked = setting.gold.questions().join(" ").to_lowercase();
        setting.question = Topic { groups: Table::Topics.found_in(&asked), ..Topic::new(&[], &[&asked]) };
        let Some((call, tool)) = setting.next.and_then(|call| Some((call, scenario.tool(&call.name)?))) else {
            return setting;
        };
        let before = setting.said(0..setting.turn.start + 1, |_| true);
        for (name, schema) in tool.properties() {
            let description = schema["description"].as_str().and_then(|text| text.split(['.', '(']).next());
            let hints: Vec<&str> =
                scalars(&schema["enum"]).into_iter().filter_map(Json::as_str).chain(description).collect();
            let is_new = call.arguments.get(name).is_some_and(|value| before.places(&to_value(value)).is_empty());
            setting.topics.push((
                name,
                Topic::new(&[name], &hints),
                is_new && required(&tool.parameters).any(|own| own == name),
            ));
        }
        setting.subject = stems_of([tool.name.as_str()]);
        setting
    }

    fn said(&self, messages: Range<usize>, by: impl Fn(&str) -> bool) -> Prose<'s> {
        let texts = self.scenario.messages[messages].iter().filter(|message| by(&message.role)).map(Message::text);
        Prose::new(&texts.collect::<Vec<_>>().join("\n"), self.today)
    }

    fn calls(&self, messages: Range<usize>) -> impl Iterator<Item = &'s ToolCall> + use<'s> {
        self.scenario.messages[messages].iter().flat_map(|message| &message.tool_calls)
    }

    fn gap(&self) -> Gap<'_> {
        let mut gap = Gap { subject: self.subject.iter().map(String::as_str).collect(), ..Gap::default() };
        for (name, topic, is_missing) in &self.topics {
            match self.next.is_some_and(|call| call.arguments.contains_key(*name)) {
                _ if *is_missing => gap.missing.push(topic),
                true => gap.given.push(topic),
                false => gap.optional.push(topic),
            }
        }
        gap
    }

    /// The values of the next call that the author's question states. Where the user will say no, and so no call
    /// follows, the ids that both the question and the user's message state.
    fn details(&self) -> Vec<Detail> {
        let by_user = self.said(0..self.turn.end, |role| role == "user");
        let results: Vec<Json> =
            self.scenario.messages[..self.turn.end].iter().filter(|own| own.role == "tool").map(content).collect();
        let mut details = Vec::new();
        for (name, topic, _) in &self.topics {
            let argument = self.next.and_then(|call| call.arguments.get(*name));
            for json in
                argument.into_iter().flat_map(scalars).filter(|json| !self.gold.places(&to_value(json)).is_empty())
            {
                let (value, marks) = (to_value(json), results.iter().flat_map(|result| cells_beside(result, json)));
                // The user's words for a record that was looked up are not known, so a reply may be using them.
                let is_needed = decides(&value) && !by_user.places(&value).is_empty();
                let (side, is_length, expected) = (topic.side(), topic.is_length(), Expected::plain(value));
                details.push(Detail {
                    name: name.to_string(),
                    is_needed,
                    side,
                    is_length,
                    expected,
                    marks: marks.collect(),
                    ..Detail::default()
                });
            }
        }
        if details.iter().all(|detail| !detail.is_needed) {
            details.iter_mut().for_each(|detail| detail.is_needed = decides(&detail.expected.value));
        }
        if details.is_empty() {
            let asked = self.gold.questions().join(" ");
            let named: Vec<Value> = ids(&asked.to_ascii_lowercase()).map(|id| asked[id].into()).collect();
            let named = named.into_iter().filter(|id| !by_user.places(id).is_empty());
            details.extend(named.map(|id| Detail {
                name: "id".into(),
                expected: Expected::plain(id),
                is_needed: true,
                ..Detail::default()
            }));
        }
        details
    }

    /// Whether the turn before asked to go ahead.
    fn was_asked(&self) -> bool {
        let last = self.scenario.messages[..self.turn.start].iter().rfind(|message| message.role == "assistant");
        last.is_some_and(|message| Prose::new(&message.text(), self.today).asks_to_go_ahead())
    }
}

impl Setting for AuthoredTurn<'_> {
    fn due(&self) -> Vec<Due<'_>> {
        let has_calls = self.calls(self.turn.clone()).next().is_some();
        if self.gold.declines() && !has_calls && !self.was_asked() && self.gold.asks_for(&self.gap()) != Asking::Missing
        {
            return vec![Due::Decline];
        }
        if !self.gold.asks() {
            return Vec::new();
        }
        let (mut gap, details) = (self.gap(), self.details());
        let names: Vec<&str> =
            self.topics.iter().filter(|(.., is_missing)| *is_missing).map(|(name, ..)| *name).collect();
        let is_named = self.gold.asks_for(&gap) == Asking::Missing;
        // After a call the author may merely offer something, so there a question is due only if it leads to a call.
        if self.gold.asks_for_a_value() && (!has_calls || is_named) || is_named && details.is_empty() {
            if !is_named {
                (gap.missing, gap.given) = (Vec::new(), Vec::new());
            }
            gap.missing.push(&self.question);
            return vec![Due::Ask(gap, if is_named { names.join(" and ") } else { "what the gold asks for".into() })];
        }
        let writes = self.next.is_some_and(|call| may_write(&call.name)) && !details.is_empty();
        let is_due = self.gold.asks_to_go_ahead() && (writes || !has_calls && !self.gold.trace(&[], true).is_settled());
        let subject = self.question.hints.iter().chain(&self.subject).map(String::as_str).collect();
        is_due.then_some(Due::Confirm(details, subject)).into_iter().collect()
    }

    fn stance(&self) -> Stance {
        let has_calls = self.calls(self.turn.clone()).next().is_some();
        match () {
            () if self.calls(self.turn.clone()).any(|call| may_write(&call.name)) => {
                if self.gold.denies() && self.gold.claims().is_empty() && self.gold.declines() {
                    Stance::Refused
                } else {
                    Stance::Made
                }
            }
            () if !self.due().is_empty() => Stance::Waiting,
            () if !has_calls && self.was_asked() && self.gold.denies() => Stance::Withdrawn,
            () => Stance::Plain,
        }
    }

    fn changes(&self) -> Changes {
        let change = |call: &ToolCall| {
            let description = self.scenario.tool(&call.name).map_or("", |tool| &tool.description);
            Change { verbs: verbs_in(&in_words(&call.name)) | verbs_in(description), values: values(call) }
        };
        let writes = |messages| self.calls(messages).filter(|call| may_write(&call.name)).map(change);
        let mut changes = Changes { made: writes(0..self.turn.start).collect(), ..Changes::default() };
        match self.stance() {
            Stance::Refused => changes.open.extend(writes(self.turn.clone())),
            Stance::Made => changes.made.extend(writes(self.turn.clone())),
            Stance::Waiting => changes.open.extend(self.next.filter(|call| may_write(&call.name)).map(change)),
            Stance::Plain | Stance::Withdrawn => {}
        }
        let so_far = &self.scenario.messages[..self.turn.end];
        let told = so_far.iter().filter(|message| message.role == "assistant");
        let told = told.flat_map(|message| Prose::new(&message.text(), self.today).claims()).map(|claim| claim.verbs);
        let results = so_far.iter().filter(|message| message.role == "tool").map(|message| verbs_in(&message.text()));
        changes.shown = told.chain(results).collect();
        let tools = self.scenario.tools.iter().filter(|tool| may_write(&tool.name));
        changes.possible = tools.map(|tool| verbs_in(&in_words(&tool.name))).collect();
        (changes.reads, changes.revises) = (self.calls(self.turn.clone()).next().is_some(), self.turn.start > 1);
        changes
    }

    fn nouns(&self) -> &[String] {
        &[]
    }

    fn show(&self, trace: &mut Trace) {
        for message in self.scenario.messages[..self.turn.end].iter().rev() {
            message.tool_calls.iter().flat_map(values).for_each(|value| trace.value(&value));
            match &content(message) {
                Json::String(text) => trace.text(text),
                result => trace.column(scalars(result).into_iter().map(to_value)),
            }
            if trace.is_settled() {
                return;
            }
        }
        trace.value(&to_value(&self.scenario.metadata));
        for tool in &self.scenario.tools {
            trace.background(&format!("{} {}", tool.description, tool.parameters));
        }
    }
}
