//! JSON Lines of `messages` and `tools`, as training sets and logs have them. Each line is read as a scenario.

use std::io::{BufRead, Read};
use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::lint::{Slots, say};
use super::shapes::{calls_of, composed, tool_of, tools_called, values_in};
use super::today::{announced, stated_moment};
use super::{ACCEPTED, FREE_FORM, Object, Scenario, plain};
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::text;
use crate::base::value::time::iso_moment;

const LINE_LIMIT: u64 = 16 << 20;

pub const LEAVE_OUT: &str = "`turnsmith convert FILE OTHER.jsonl --layout chat --only-passing` leaves such lines out";

/// The fields that may name a conversation.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    id: Json,
    query_id: Json,
    conversation_id: Json,
    uuid: Json,
}

/// The id of a line, which is never that of an earlier one. Only digests are kept, since a file may have millions.
fn id_of(json: &str, number: usize, seen: &mut FxHashSet<u64>) -> String {
    let Named { id, query_id, conversation_id, uuid } = text::parse_json(json).unwrap_or_default();
    let given = [id, query_id, conversation_id, uuid].iter().map(|id| plain(id).into_owned()).find(|id| !id.is_empty());
    match given {
        Some(id) if seen.insert(xxhash_rust::xxh3::xxh3_64(id.as_bytes())) => id,
        Some(id) => format!("{id}#{number}"),
        None => format!("line-{number}"),
    }
}

/// A line that is not blank, not yet parsed, so that threads can share that work.
pub struct Line {
    /// Counts from 1.
    pub number: usize,
    pub id: String,
    pub text: String,
}

/// Why a line is no conversation.
#[derive(Debug)]
pub struct Unread {
    /// Which message of the rule `unreadable` it gets.
    pub case: &'static str,
    /// The field at fault, or what the JSON parser says.
    pub detail: String,
}

pub struct Conversation {
    /// As a paired file has it.
    pub record: Json,
    /// For each of the record's messages, where the line has it.
    pub paths: Vec<String>,
}

pub fn lines(path: &Path) -> Result<impl Iterator<Item = Result<Line>> + Send + use<>> {
    let file = std::fs::File::open(path).in_file(path)?;
    let is_packed = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let bytes: Box<dyn Read + Send> =
        if is_packed { Box::new(flate2::read::MultiGzDecoder::new(file)) } else { Box::new(file) };
    let (mut reader, path, mut number, mut is_first) = (text::decode(bytes), path.to_owned(), 0, true);
    let mut seen = FxHashSet::default();
    let mut next = move || loop {
        let mut bytes = Vec::new();
        if reader.by_ref().take(LINE_LIMIT + 1).read_until(b'\n', &mut bytes).in_file(&path)? == 0 {
            let empty = Error::new("the file has no conversations").at(Place::file(&path));
            return if is_first { Err(empty) } else { Ok(None) };
        }
        number += 1;
        let refuse = |message: &str, cure: &str| Error::new(message).cure(cure).at(Place::line(&path, number));
        if bytes.len() as u64 > LINE_LIMIT {
            let message = format!("the line is over the limit of {} MB", LINE_LIMIT >> 20);
            return Err(refuse(&message, "give each conversation a line of its own"));
        }
        let text = String::from_utf8(bytes).map_err(|_| refuse("the file is not UTF-8 text", "save it as UTF-8"))?;
        // Files that were joined keep their byte order marks.
        match text.trim_start_matches('\u{feff}').trim() {
            "" => {}
            json if std::mem::take(&mut is_first) && (json.starts_with('[') || json == "{") => {
                let cure =
                    "give each conversation a line of its own: `jq -c '.[]'` does so for a list, `jq -c .` for objects";
                return Err(refuse("the file is not JSON Lines", cure));
            }
            json => return Ok(Some(Line { number, id: id_of(json, number, &mut seen), text: json.to_owned() })),
        }
    };
    Ok(std::iter::from_fn(move || next().transpose()))
}

impl Unread {
    fn new(case: &'static str, detail: impl ToString) -> Self {
        Self { case, detail: detail.to_string() }
    }

    pub fn at(self, place: Place) -> Error {
        let message = say("en", &format!("unreadable.{}", self.case), &Slots::from([("detail", self.detail)]));
        Error::new(message).cure(LEAVE_OUT).at(place)
    }
}

/// A list, which some datasets hold as JSON in a string.
fn list(given: Json) -> Option<Vec<Json>> {
    match given {
        Json::Null => Some(Vec::new()),
        Json::String(text) if text.trim().is_empty() => Some(Vec::new()),
        Json::String(text) => serde_json::from_str(&text).ok(),
        Json::Array(items) => Some(items),
        _ => None,
    }
}

/// Takes out the first of some fields that is not null.
fn take(fields: &mut Object, names: &[&str]) -> Json {
    names.iter().find_map(|name| fields.shift_remove(*name).filter(|value| !value.is_null())).unwrap_or_default()
}

impl Line {
    pub fn conversation(&self) -> Result<Conversation, Unread> {
        let parsed = text::parse_json(&self.text).map_err(|error: serde_json::Error| {
            Unread::new("json", error.to_string().replace("line 1 column", "column"))
        });
        let Json::Object(mut fields) = parsed? else { return Err(Unread::new("messages", "")) };
        let mut script = Messages::default();
        let system = take(&mut fields, &["system"]);
        if !system.is_null() && system != "" {
            script.add(json!({"role": "system", "content": system}), "system".into())?;
        }
        let is_list = |name: &str| fields.get(name).is_some_and(|given| given.is_array() || given.is_string());
        let whole = ["messages", "conversations", "conversation"].into_iter().find(|name| is_list(name));
        for name in whole.map_or(vec!["prompt", "completion"], |name| vec![name]) {
            let given = list(take(&mut fields, &[name])).filter(|given| !given.is_empty());
            for (index, message) in given.ok_or_else(|| Unread::new("messages", ""))?.into_iter().enumerate() {
                script.add(message, format!("{name}[{index}]"))?;
            }
        }
        let (mut messages, paths) = script.finish();

        let declared = take(&mut fields, &["tools", "functions"]);
        let tools: Vec<Json> = match declared {
            Json::Null => tools_called(messages.iter()).into_values().collect(),
            declared => {
                let declared = list(declared).ok_or_else(|| Unread::new("tool", "tools"))?.into_iter().enumerate();
                // A provider's own tool, such as a web search, has no name and is never called in the messages.
                let is_own = |tool: &Json| {
                    tool["name"].is_null() && tool["type"].as_str().is_some_and(|kind| kind != "function")
                };
                let read = |(index, tool)| tool_of(tool).ok_or_else(|| Unread::new("tool", format!("tools[{index}]")));
                declared.filter(|(_, tool)| !is_own(tool)).map(read).collect::<Result<_, _>>()?
            }
        };
        drop_padding(&mut messages, &tools);
        let mut metadata = Object::from_iter([("line".into(), self.number.into())]);
        let now = fields.get("now").or_else(|| fields.get("metadata")?.get("now")).and_then(Json::as_str);
        let mut opening = messages.iter().take_while(|message| message["role"] == "system");
        let now = now.and_then(stated_moment).or_else(|| opening.find_map(|it| announced(it["content"].as_str()?)));
        metadata.extend(now.map(|now| ("now".into(), json!(iso_moment(now)))));
        let mut record = json!({"query_id": self.id, FREE_FORM: true});
        if let Some(rules) = fields.shift_remove(ACCEPTED) {
            record[ACCEPTED] = rules;
        }
        (record["tools"], record["messages"], record["metadata"]) = (tools.into(), messages.into(), metadata.into());
        Ok(Conversation { record, paths })
    }

    pub fn record(&self, file: &Path) -> Result<Json> {
        self.conversation().map(|it| it.record).map_err(|unread| unread.at(Place::line(file, self.number)))
    }

    pub fn scenario(&self, file: &Path) -> Result<Scenario> {
        understand(self.record(file)?).map_err(|unread| unread.at(Place::line(file, self.number)))
    }
}

pub fn understand(record: Json) -> Result<Scenario, Unread> {
    Scenario::deserialize(&*composed(&record)).map_err(|error| Unread::new("json", error))
}

/// Null for an argument that is not required leaves it out. Arrow pads each call with the parameters of all others.
fn drop_padding(messages: &mut [Json], tools: &[Json]) {
    for call in messages.iter_mut().filter_map(|message| message.get_mut("tool_calls")?.as_array_mut()).flatten() {
        let tool = tools.iter().find(|tool| tool["name"] == call["name"]).unwrap_or(&Json::Null);
        let is_required = |name: &str| super::required(&tool["parameters"]).any(|other| other == name);
        if let Some(arguments) = call["arguments"].as_object_mut() {
            arguments.retain(|name, value| !value.is_null() || is_required(name));
        }
    }
}

/// The messages of a list in any of the chat shapes, as a scenario has them.
pub fn messages_of(given: Vec<Json>) -> Option<Vec<Json>> {
    let mut script = Messages::default();
    given.into_iter().try_for_each(|message| script.add(message, String::new())).ok()?;
    Some(script.finish().0)
}

#[derive(Default)]
struct Messages {
    /// Each with its path, and for a result the place of its call among those of its message.
    read: Vec<(Json, String, Option<usize>)>,
    /// The ids and names of the last calls. One that has had its result is gone.
    waiting: Vec<Option<(Json, Json)>>,
}

/// Takes out of a text what stands between each pair of tags.
fn untag(text: &mut String, tag: &str) -> Vec<String> {
    let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
    let (mut inside, mut outside, mut rest) = (Vec::new(), String::new(), text.as_str());
    while let Some((before, after)) = rest.split_once(&open) {
        let Some((inner, after)) = after.split_once(&close) else { break };
        inside.push(inner.trim().to_owned());
        outside += before;
        rest = after;
    }
    if !inside.is_empty() {
        *text = (outside + rest).trim().to_owned();
    }
    inside
}

fn text_of(content: &Json) -> String {
    let parts = content.as_array().filter(|parts| !parts.is_empty());
    let texts = parts.and_then(|parts| {
        parts.iter().map(|part| part["text"].as_str().filter(|_| part["type"].is_string())).collect::<Option<Vec<_>>>()
    });
    texts.map_or_else(|| plain(content).into_owned(), |texts| texts.join("\n"))
}

impl Messages {
    fn add(&mut self, message: Json, path: String) -> Result<(), Unread> {
        let Json::Object(mut fields) = message else { return Err(Unread::new("message", path)) };
        let (speaker, content) = (take(&mut fields, &["role", "from"]), take(&mut fields, &["content", "value"]));
        let speaker = speaker.as_str().ok_or_else(|| Unread::new("message", &path))?.trim().to_lowercase();
        let role = match speaker.as_str() {
            "human" => "user",
            "gpt" | "model" | "function_call" | "tool_call" => "assistant",
            "developer" => "system",
            "function" | "ipython" | "observation" | "tool_response" | "function_response" => "tool",
            other => other,
        };
        if role == "tool" {
            let (mut text, id) = (text_of(&content), take(&mut fields, &["tool_call_id"]));
            let (tagged, name) = (untag(&mut text, "tool_response"), take(&mut fields, &["name"]));
            let texts = if tagged.is_empty() { vec![text] } else { tagged };
            texts.into_iter().for_each(|text| self.result(text, &id, &name, &path));
            return Ok(());
        }
        let thought = take(&mut fields, &["think", "reasoning_content", "reasoning", "thinking"]);
        let mut thinks: Vec<String> = thought.as_str().map(String::from).into_iter().collect();
        let mut given = match take(&mut fields, &["tool_calls", "function_call"]) {
            call @ Json::Object(_) => vec![call],
            calls => list(calls).ok_or_else(|| Unread::new("call", &path))?,
        };
        let (mut texts, before) = (Vec::new(), self.read.len());
        for part in content.as_array().map_or(std::slice::from_ref(&content), Vec::as_slice) {
            match part["type"].as_str() {
                Some("tool_use") => given.push(part.clone()),
                Some("tool_result") => self.result(text_of(&part["content"]), &part["tool_use_id"], &Json::Null, &path),
                Some("thinking") => thinks.push(plain(&part["thinking"]).into_owned()),
                Some("redacted_thinking") => {}
                Some(kind) if !part["text"].is_string() => texts.push(format!("[{kind}]")),
                _ => texts.push(plain(part.get("text").unwrap_or(part)).into_owned()),
            }
        }
        let mut text = texts.join("\n");
        if role == "assistant" {
            thinks.extend(untag(&mut text, "think"));
            let mut written = untag(&mut text, "tool_call");
            written.extend(speaker.ends_with("_call").then(|| std::mem::take(&mut text)));
            for calls in written.iter().filter(|calls| !calls.is_empty()) {
                given.extend(values_in(calls).ok_or_else(|| Unread::new("call", &path))?);
            }
        } else if role == "user" {
            untag(&mut text, "tool_response")
                .into_iter()
                .for_each(|it| self.result(it, &Json::Null, &Json::Null, &path));
        }
        if self.read.len() > before && text.is_empty() {
            return Ok(());
        }
        let mut calls = Vec::new();
        self.waiting.clear();
        for json in &given {
            for call in calls_of(json).ok_or_else(|| Unread::new("call", &path))? {
                self.waiting.push(Some((json["id"].clone(), call["name"].clone())));
                calls.push(call);
            }
        }
        let mut message = json!({"role": role});
        thinks.retain(|think| !think.is_empty());
        if !thinks.is_empty() {
            message["think"] = thinks.join("\n").into();
        }
        message["content"] = text.into();
        if !calls.is_empty() {
            message["tool_calls"] = calls.into();
        }
        self.read.push((message, path, None));
        Ok(())
    }

    /// A result answers the call that has its id, or else the first that has its name, or else the first.
    fn result(&mut self, content: String, id: &Json, name: &Json, path: &str) {
        let fits = |(own_id, own_name): &(Json, Json)| match id.is_null() || own_id.is_null() {
            true => name.is_null() || name == own_name,
            false => id == own_id,
        };
        let place = self.waiting.iter().position(|call| call.as_ref().is_some_and(fits));
        let answered = place.and_then(|place| self.waiting[place].take()).map(|(_, name)| name);
        // Under its id, a result that answers no call cannot be taken for another's.
        let name = answered.or_else(|| [id, name].into_iter().find(|it| !it.is_null()).map(|it| plain(it).into()));
        self.read.push((json!({"role": "tool", "name": name, "content": content}), path.to_owned(), place));
    }

    /// Results come in any order, and a scenario has them in that of their calls.
    fn finish(mut self) -> (Vec<Json>, Vec<String>) {
        for results in self.read.chunk_by_mut(|a, b| a.2.is_some() && b.2.is_some()) {
            results.sort_by_key(|(_, _, place)| *place);
        }
        self.read.into_iter().map(|(message, path, _)| (message, path)).unzip()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: Json) -> Result<Json, Unread> {
        Line { number: 1, id: String::new(), text: line.to_string() }
            .conversation()
            .map(|conversation| conversation.record)
    }

    #[test]
    fn every_shape_of_a_conversation_reads_the_same() {
        let schema = json!({"type": "object", "properties": {"a": {"type": "integer"}}});
        let tool = json!({"name": "f", "description": "Looks.", "parameters": schema});
        let (user, call) =
            (json!({"role": "user", "content": "Look."}), |a| json!({"name": "f", "arguments": {"a": a}}));
        let sent = |a| json!({"id": a, "type": "function", "function": {"name": "f", "arguments": json!({"a": a}).to_string()}});
        let used = |a| json!({"type": "tool_use", "id": a, "name": "f", "input": {"a": a, "padding": null}});
        let got =
            |a, text| json!({"type": "tool_result", "tool_use_id": a, "content": [{"type": "text", "text": text}]});
        let tagged =
            format!("<think>Two.</think>\n<tool_call>{}</tool_call>\n<tool_call>{}</tool_call>", call(1), call(2));
        for line in [
            json!({"tools": [{"type": "function", "function": tool}], "messages": [user,
                {"role": "assistant", "content": null, "reasoning_content": "Two.", "tool_calls": [sent(1), sent(2)]},
                {"role": "tool", "tool_call_id": 2, "content": "two"}, {"role": "tool", "tool_call_id": 1, "content": "one"}]}),
            json!({"tools": [{"name": "f", "description": "Looks.", "input_schema": schema}], "messages": [user,
                {"role": "assistant", "content": [{"type": "thinking", "thinking": "Two."}, used(1), used(2)]},
                {"role": "user", "content": [got(2, "two"), got(1, "one")]}]}),
            json!({"tools": json!([tool]).to_string(), "conversations": [{"from": "human", "value": "Look."},
                {"from": "gpt", "value": tagged},
                {"from": "tool", "value": "<tool_response>one</tool_response><tool_response>two</tool_response>"}]}),
        ] {
            let record = read(line).unwrap();
            let messages = json!([user, {"role": "assistant", "think": "Two.", "content": "", "tool_calls": [call(1), call(2)]},
                {"role": "tool", "name": "f", "content": "one"}, {"role": "tool", "name": "f", "content": "two"}]);
            assert_eq!((&record["messages"], &record["tools"]), (&messages, &json!([tool])));
        }
    }

    #[test]
    fn a_line_that_is_no_conversation_says_where() {
        let broken = json!({"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{\"a\":"}}]});
        for (line, case, detail) in [
            (json!({"text": "Hello"}), "messages", ""),
            (json!({"messages": [{"content": "Hello"}]}), "message", "messages[0]"),
            (json!({"messages": [broken]}), "call", "messages[0]"),
            (json!({"messages": [{"role": "user", "content": "Hello"}], "tools": [{}]}), "tool", "tools[0]"),
        ] {
            let unread = read(line).unwrap_err();
            assert_eq!((unread.case, unread.detail.as_str()), (case, detail));
        }
    }
}
