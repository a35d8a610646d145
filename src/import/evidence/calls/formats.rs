//! Finds the calls in one record of a log: a chat in OpenAI's or Anthropic's form, or a plain call.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

/// Where a record keeps more records.
const HOLDERS: [&str; 9] =
    ["request", "body", "messages", "input", "response", "choices", "message", "output", "content"];
const ARGUMENTS: [&str; 5] = ["arguments", "args", "input", "parameters", "params"];
const RESULTS: [&str; 5] = ["result", "output", "response", "content", "return"];
/// How many calls may wait for their results.
const WAITING_LIMIT: usize = 1_000;
const DEPTH_LIMIT: usize = 12;

pub struct Call {
    /// What the log calls it, if anything.
    pub id: String,
    pub name: String,
    pub arguments: Json,
    pub result: Answer,
}

pub enum Answer {
    Unknown,
    Failure,
    Value(Json),
}

/// Pairs calls with their results, which may stand on later lines.
#[derive(Default)]
pub struct Finder {
    /// In the order in which they were made.
    calls: Vec<Call>,
    waiting: FxHashMap<String, usize>,
    /// Whether the last record was of a form that it knows, with calls or not.
    pub understood: bool,
}

fn first<'j>(record: &'j Json, keys: &[&str]) -> Option<&'j Json> {
    keys.iter().find_map(|key| record.get(key))
}

/// JSON that stands in a text, or else the value itself.
fn decoded(value: &Json) -> Json {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[', '"']));
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

/// A result without the wrapping of a chat message, of MCP or of `exec`.
fn answer(written: &Json) -> Answer {
    let value = decoded(written);
    let text_of = |blocks: &Json| {
        blocks
            .as_array()
            .filter(|blocks| blocks.iter().all(|block| block["type"] == "text"))?
            .first()?
            .get("text")
            .cloned()
    };
    let size = value.as_object().map_or(0, serde_json::Map::len);
    let says_error =
        value.as_str().is_some_and(|text| pattern!(r"(?i)^\W*(error|exception|traceback)\b").is_match(text));
    let has_error =
        size <= 3 && value.get("error").is_some_and(|error| !matches!(error, Json::Null | Json::Bool(false)));
    match text_of(&value).or_else(|| text_of(&value["content"])) {
        _ if says_error || has_error || value["refused"] == true || value["isError"] == true => Answer::Failure,
        _ if value["structuredContent"].is_object() => Answer::Value(value["structuredContent"].clone()),
        Some(text) => answer(&text),
        // A list under `value` is OData's own envelope.
        None if size == 1 && value.get("value").is_some_and(|inner| !inner.is_array()) => {
            Answer::Value(value["value"].clone())
        }
        None if value.is_null() => Answer::Unknown,
        None => Answer::Value(value),
    }
}

impl Finder {
    /// The calls that are complete after this record. With `ends_chat`, no result is awaited any longer.
    pub fn take(&mut self, record: &Json, ends_chat: bool) -> Vec<Call> {
        self.understood = false;
        self.walk(record, 0);
        if ends_chat || self.waiting.is_empty() || self.calls.len() > WAITING_LIMIT {
            self.waiting.clear();
            return std::mem::take(&mut self.calls);
        }
        Vec::new()
    }

    fn walk(&mut self, record: &Json, depth: usize) {
        let text = |key: &str| record[key].as_str();
        match (record, text("type").or(text("role")).unwrap_or_default()) {
            _ if depth > DEPTH_LIMIT => {}
            (Json::Array(records), _) => records.iter().for_each(|record| self.walk(record, depth + 1)),
            (_, "tool" | "tool_result" | "function_call_output") if first(record, &ARGUMENTS).is_none() => {
                self.answer(text("tool_call_id").or(text("tool_use_id")).or(text("call_id")).or(text("name")), record);
            }
            _ if record["role"] == "function" => self.answer(text("name"), record),
            (Json::Object(_), _) if let Some(calls) = record["calls"].as_array() => {
                self.understood = true;
                for (at, call) in calls.iter().enumerate() {
                    let result = &record["results"][at];
                    if let Some(call) = self.call(call).filter(|_| !result.is_null()) {
                        call.result = answer(result.get("value").unwrap_or(result));
                    }
                }
            }
            (Json::Object(_), _) if record.get("role").is_none() && self.call(record).is_some() => {}
            (Json::Object(_), _) => {
                self.understood |= record.get("role").is_some();
                let inner = HOLDERS.iter().chain(&["tool_calls", "function_call"]).filter_map(|key| record.get(key));
                inner.filter(|inner| !inner.is_string()).for_each(|inner| self.walk(inner, depth + 1));
            }
            _ => {}
        }
    }

    fn call(&mut self, record: &Json) -> Option<&mut Call> {
        let named = record.get("function").filter(|function| function.is_object()).unwrap_or(record);
        let name = first(named, &["name", "tool", "tool_name", "function"])?.as_str()?.to_owned();
        let (arguments, result) = (first(named, &ARGUMENTS), first(record, &RESULTS));
        arguments.or(result)?;
        let id = first(record, &["call_id", "id"]).and_then(Json::as_str).unwrap_or_default().to_owned();
        if result.is_none() {
            self.waiting.insert(if id.is_empty() { name.clone() } else { id.clone() }, self.calls.len());
        }
        let arguments = arguments.map(decoded).unwrap_or_default();
        self.calls.push(Call { id, name, arguments, result: result.map_or(Answer::Unknown, answer) });
        self.understood = true;
        self.calls.last_mut()
    }

    fn answer(&mut self, id: Option<&str>, record: &Json) {
        self.understood = true;
        if let Some(call) = id.and_then(|id| self.waiting.remove(id)) {
            let result = first(record, &RESULTS).map_or(Answer::Unknown, answer);
            self.calls[call].result = if record["is_error"] == true { Answer::Failure } else { result };
        }
    }
}
