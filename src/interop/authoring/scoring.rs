//! Paired scenarios as a benchmark. They have no world, so a turn's calls are matched by BFCL's rules.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value as Json;

use super::{FREE_TEXT, File, Message, Paired, Scenario, Spot, Tool, ToolCall, chat, plain, pointer};
use crate::base::error::{Error, Place, Result};
use crate::base::fault::Fault;
use crate::base::matching::matching;
use crate::base::value::time::with_weekday;
use crate::base::value::{Text, Value};
use crate::eval::chat::{Reply, Step, extract_code, print_call, spoken_text};
use crate::eval::metrics::{Exhibit, Facet, Question, Recorder, ScoreSource, Speaker, Verdict};
use crate::interop::bfcl::decode::decode;
use crate::interop::bfcl::matcher::{Accept, Expected, Given, Made, Signature, match_calls};
use crate::reading::dates::is_hangul;

/// Scenarios that a model can be asked and scored on: each has an id of its own, and each tool its parameters.
pub enum Authored {
    Paired(Vec<Scenario>),
    /// A chat file, which is read a line at a time.
    Chat(PathBuf),
}

/// A scenario on its way to a thread.
pub enum Entry {
    At(usize),
    Line(chat::Line),
}

impl Scenario {
    /// Why no model can be scored on it.
    fn flaw(&self) -> Option<String> {
        let mut calls = self.messages.iter().flat_map(|message| &message.tool_calls);
        match calls.find(|call| self.tool(&call.name).is_none()) {
            _ if self.turns().is_empty() => Some("has no message from the user".into()),
            undeclared => undeclared.map(|call| format!("calls `{}`, which it does not offer", call.name)),
        }
    }
}

fn unfit(flaw: &str) -> Error {
    Error::new(format!("the scenario {flaw}")).cure("mend the errors that `turnsmith review` lists")
}

impl Authored {
    pub fn count(&self) -> Option<u64> {
        if let Self::Paired(scenarios) = self { Some(scenarios.len() as u64) } else { None }
    }

    pub fn entries(&self) -> Box<dyn Iterator<Item = Result<Entry>> + Send> {
        match self {
            Self::Paired(scenarios) => Box::new((0..scenarios.len()).map(|index| Ok(Entry::At(index)))),
            Self::Chat(path) => match chat::lines(path) {
                Ok(lines) => Box::new(lines.map(|line| line.map(Entry::Line))),
                Err(error) => Box::new([Err(error)].into_iter()),
            },
        }
    }

    pub fn scenario(&self, entry: &Entry) -> Result<Cow<'_, Scenario>> {
        match (self, entry) {
            (Self::Paired(scenarios), Entry::At(index)) => Ok(Cow::Borrowed(&scenarios[*index])),
            (Self::Chat(path), Entry::Line(line)) => {
                let scenario = line.scenario(path)?;
                match scenario.flaw() {
                    Some(flaw) => Err(unfit(&flaw).cure(chat::LEAVE_OUT).at(Place::line(path, line.number))),
                    None => Ok(Cow::Owned(scenario)),
                }
            }
            _ => unreachable!("an entry comes from the scenarios that read it"),
        }
    }

    pub fn open_chat(path: &Path) -> Result<Self> {
        chat::lines(path)?.next().transpose().map(|_| Self::Chat(path.to_owned()))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let paired = Paired::open(path)?;
        let mut ids = FxHashSet::default();
        for (index, scenario) in paired.scenarios.iter().enumerate() {
            let is_own = !scenario.query_id.is_empty() && ids.insert(&scenario.query_id);
            if let Some(flaw) = if is_own { scenario.flaw() } else { Some("has no id of its own".into()) } {
                return Err(unfit(&flaw).at(Place::part(path, paired.place(&Spot::record(File::Scenarios, index)))));
            }
        }
        let Paired { tasks, mut scenarios, .. } = paired;
        for Scenario { tools, domain, task, .. } in &mut scenarios {
            for tool in tools.iter_mut().filter(|tool| !tool.has_schema()) {
                let listed = tasks.iter().flat_map(|entry| entry.tools.iter().map(move |tool| (entry, tool)));
                let own = listed
                    .filter(|(_, listed)| listed.name == tool.name)
                    .min_by_key(|(entry, _)| (entry.domain != *domain, entry.task != *task));
                tool.parameters = own.map_or_else(|| tool.parameters.take(), |(_, listed)| listed.parameters.clone());
            }
        }
        Ok(Self::Paired(scenarios))
    }
}

pub fn to_value(json: &Json) -> Value {
    Value::deserialize(json).unwrap_or_default()
}

impl ScoreSource for Authored {
    type Dialogue = Entry;
    type Extra = ();

    fn size(&self) -> Option<u64> {
        self.count()
    }

    fn locale(&self) -> &str {
        const SAMPLE: usize = 200;
        let is_korean = |entry: Result<Entry>| {
            Some(self.scenario(&entry.ok()?).ok()?.messages.iter().any(|said| said.text().contains(is_hangul)))
        };
        let sample: Vec<bool> = self.entries().take(SAMPLE).map_while(is_korean).collect();
        if sample.iter().filter(|is_korean| **is_korean).count() * 2 > sample.len() { "ko" } else { "en" }
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<Entry>> + Send {
        self.entries()
    }

    fn judge(&self) -> impl FnMut(Entry, &mut Recorder<'_, ()>) -> Result<()> {
        |entry: Entry, sheet: &mut Recorder<'_, ()>| {
            let scenario = self.scenario(&entry)?;
            let turns = scenario.turns();
            sheet.dialogue(&scenario.query_id, &scenario.task, turns.len())?;
            for turn in turns {
                let due: Vec<&ToolCall> =
                    scenario.messages[turn.clone()].iter().flat_map(|message| &message.tool_calls).collect();
                let mut labels: Vec<_> = due.iter().map(|call| (Facet::Tool, call.name.as_str().into())).collect();
                labels.extend(
                    due.iter()
                        .flat_map(|call| call.arguments.keys())
                        .map(|name| (Facet::Parameter, name.as_str().into())),
                );
                sheet.turn(Question { acting: !due.is_empty(), in_view: false, labels }, |reply, _| {
                    let verdict =
                        scenario.calls_in(reply).map_or_else(Verdict::from, |made| scenario.verdict(&due, &made));
                    let text = verdict.passed().then(|| scenario.words_in(reply)).flatten();
                    Ok(text
                        .and_then(|text| scenario.fault_in_words(turn.clone(), &text))
                        .map_or(verdict, Verdict::from))
                })?;
                sheet.exhibit(|_| scenario.exhibit(turn.start, &due));
            }
            Ok(())
        }
    }
}

impl Scenario {
    fn calls_in(&self, reply: &Reply) -> Result<Vec<Made>, Fault> {
        let is_tool = |name: &str| self.tool(name).is_some();
        match reply {
            Reply::Steps(steps) => {
                spoken_text(steps, is_tool)?;
                steps.iter().flat_map(|step| &step.calls).map(Made::native).collect()
            }
            Reply::Text(text) => {
                let code = extract_code(text, is_tool)?;
                // A list of calls, as BFCL has it, or one call to a line.
                let by_lines =
                    || code.lines().filter(|line| !line.trim().is_empty()).map(decode).collect::<Result<Vec<_>, _>>();
                let made = decode(&code).or_else(|fault| by_lines().map(|lines| lines.concat()).map_err(|_| fault))?;
                Ok(made.into_iter().filter(|call| call.name != "print" || is_tool("print")).collect())
            }
        }
    }

    /// What a reply says to the user, if anything. In the code dialect that is a reply which holds no code.
    fn words_in(&self, reply: &Reply) -> Option<String> {
        let is_tool = |name: &str| self.tool(name).is_some();
        let text = match reply {
            Reply::Steps(steps) => spoken_text(steps, is_tool),
            Reply::Text(text) if extract_code(text, is_tool).ok()?.is_empty() => {
                spoken_text(&[Step { text: text.clone(), calls: Vec::new() }], is_tool)
            }
            Reply::Text(_) => return None,
        };
        text.ok().filter(|text| !text.is_empty())
    }

    fn verdict(&self, due: &[&ToolCall], made: &[Made]) -> Verdict {
        let tools: Vec<Signature> = self.tools.iter().map(Tool::signature).collect();
        let made: &[Made] = &made.iter().map(|call| without_nulls(call, &tools)).collect::<Vec<_>>();
        let expect = |call: &ToolCall| call.expected(self.tool(&call.name), made);
        // A fault is told against the way that the reply took.
        let taken = |call: &&ToolCall| {
            expect(call.ways().find(|way| made.iter().any(|made| made.name == way.name)).unwrap_or(call))
        };
        let verdict = match_calls(&tools, &due.iter().map(taken).collect::<Vec<_>>(), made);
        if verdict.passed() || due.len() > made.len() {
            return verdict;
        }
        // Where one call would suit two that are due, the first match may be the wrong one.
        let is = |wanted: &ToolCall, call: usize| match_calls(&tools, &[expect(wanted)], &made[call..=call]).passed();
        let fits = |wanted: usize, call: usize| due[wanted].ways().any(|way| is(way, call));
        let takers = matching(due.len(), made.len(), fits);
        let has_all = takers.iter().flatten().count() == due.len();
        let mut spare: Vec<&ToolCall> = due.iter().flat_map(|call| &call.may_precede).collect();
        let is_spare =
            |call: usize| spare.iter().position(|spare| is(spare, call)).map(|at| spare.remove(at)).is_some();
        if has_all && (0..made.len()).filter(|call| takers[*call].is_none()).all(is_spare) {
            Verdict::default()
        } else {
            verdict
        }
    }

    /// Whether a reply makes the call that is due, as far as `check` can tell.
    pub fn is_same_call(&self, due: &ToolCall, made: &Made) -> bool {
        self.verdict(&[due], std::slice::from_ref(made)).passed()
    }

    fn exhibit(&self, start: usize, due: &[&ToolCall]) -> Exhibit {
        let line = |message: &Message| {
            let calls = message.tool_calls.iter().map(ToolCall::print);
            let text = [message.text().into_owned()]
                .into_iter()
                .filter(|text| !text.is_empty())
                .chain(calls)
                .collect::<Vec<_>>()
                .join("\n");
            match message.role.as_str() {
                "user" => (Speaker::User, text),
                "assistant" => (Speaker::Assistant, text),
                _ => (Speaker::System, text),
            }
        };
        let today = self.now(start).map(with_weekday);
        Exhibit {
            setting: format!("{} {}", today.unwrap_or_default(), plain(&self.metadata["context"])).trim().to_owned(),
            conversation: self.messages[..=start].iter().map(line).collect(),
            cache: Vec::new(),
            gold: due.iter().map(|call| call.print()).collect::<Vec<_>>().join("\n"),
        }
    }
}

/// Null for an optional argument leaves it out. Strict function calling has no other way to.
fn without_nulls(call: &Made, tools: &[Signature]) -> Made {
    let mut call = call.clone();
    if let Some(Signature { parameters, .. }) = tools.iter().find(|tool| call.is_named(&tool.name)) {
        let is_optional = |name: &Text| parameters.properties.contains_key(name) && !parameters.required.contains(name);
        call.arguments.retain(|(name, given)| *given != Given::Value(Value::Null) || !is_optional(name));
    }
    call
}

impl Tool {
    fn signature(&self) -> Signature {
        Signature {
            name: self.name.as_str().into(),
            parameters: Deserialize::deserialize(&self.parameters).unwrap_or_default(),
        }
    }
}

impl ToolCall {
    /// Itself, and then each call that is right in its place.
    fn ways(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.alternatives)
    }

    pub fn print(&self) -> String {
        print_call(&self.name, &to_value(&self.arguments.clone().into()))
    }

    /// A default may be passed or left out.
    fn expected(&self, tool: Option<&Tool>, made: &[Made]) -> Expected {
        let accept = |(name, schema): (&String, &Json)| {
            let (gold, default) = (self.arguments.get(name), schema.get("default"));
            let others = self.accept.get(name).and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
            let optional = gold.is_none_or(Json::is_null) || gold == default || others.iter().any(|other| other == "");
            if self.accept.get(name).is_some_and(|accept| accept == FREE_TEXT) {
                return Some((name.as_str().into(), Accept::FreeText { optional }));
            }
            let listed = gold.or(default).into_iter().chain(others.iter().filter(|other| *other != ""));
            let values: Vec<Value> =
                listed.map(to_value).chain(made.iter().filter_map(|call| self.variant(name, call))).collect();
            (!values.is_empty()).then(|| (name.as_str().into(), Accept::OneOf { values, optional }))
        };
        Expected {
            name: self.name.as_str().into(),
            arguments: tool.into_iter().flat_map(Tool::properties).filter_map(accept).collect(),
        }
    }

    /// The gold's value of a group, with those parts of a reply's that `accept` allows.
    fn variant(&self, name: &str, made: &Made) -> Option<Value> {
        let is_inner = |path: &str| path.strip_prefix(name).is_some_and(|rest| rest.starts_with(['.', '[']));
        let mut inner = self.accept.iter().filter(|(path, _)| is_inner(path)).peekable();
        inner.peek()?;
        let (_, Given::Value(given)) = made.arguments.iter().find(|(given, _)| given == name)? else { return None };
        let (given, mut gold) = (serde_json::to_value(given).ok()?, self.arguments.get(name)?.clone());
        for (path, accept) in inner {
            let pointer = pointer(path).split_off(name.len() + 1);
            let Some((holder, field)) = pointer.rsplit_once('/') else { continue };
            let lists = |value: &Json| accept.as_array().is_some_and(|values| values.contains(value));
            match (given.pointer(&pointer), gold.pointer_mut(holder)) {
                (Some(part), Some(Json::Object(fields))) if lists(part) || accept == FREE_TEXT && part.is_string() => {
                    fields.insert(field.into(), part.clone());
                }
                (Some(part), Some(Json::Array(items))) if lists(part) => {
                    items.get_mut(field.parse::<usize>().ok()?)?.clone_from(part);
                }
                (None, Some(Json::Object(fields))) if lists(&"".into()) => _ = fields.shift_remove(field),
                _ => {}
            }
        }
        Some(to_value(&gold)).filter(|_| gold != self.arguments[name])
    }
}
