//! What a model answered at one turn, in either dialect.

use std::fmt::Write;

use crate::base::error::{Error, Result};
use crate::base::fault::{Fault, Reason};
use crate::base::value::python::{self, DEPTH_LIMIT};
use crate::base::value::{Text, Value};

/// The most that a model may write in one turn, in bytes.
pub const REPLY_LIMIT: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq)]
pub enum Reply {
    /// The code dialect, as the model wrote it. [`extract_code`](super::extract_code) finds the code.
    Text(String),
    /// The calls dialect: the assistant's messages, without those of tools.
    Steps(Vec<Step>),
}

/// One message of the assistant.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Step {
    /// As the model wrote it. [`spoken_text`](super::spoken_text) checks it.
    pub text: String,
    pub calls: Vec<NativeCall>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NativeCall {
    pub name: Text,
    /// An object, or what is wrong with the arguments and how they were written.
    pub arguments: Result<Value, (Fault, String)>,
}

impl Reply {
    /// Reads the JSON of a line's `reply`. The inner error is the model's, and the outer one the file's.
    pub fn parse(json: &str) -> Result<Result<Self, Fault>> {
        match parse_json(json) {
            Ok(Value::Text(text)) => Ok(Self::Text(text.into_string()).within_limit()),
            Ok(value) => Ok(Self::from_value(&value)?.within_limit()),
            Err(fault) => Ok(Err(fault)),
        }
    }

    /// Reads a string, a chat message, a list of messages, or calls: each `{"name", "arguments"}`, or BFCL's
    /// `{name: arguments}`.
    pub fn from_value(value: &Value) -> Result<Self> {
        match value {
            Value::Null => return Ok(Self::Text(String::new())),
            Value::Text(text) => return Ok(Self::Text(text.as_str().into())),
            _ => {}
        }
        let is_list = matches!(value, Value::List(_));
        let call = |item| named_call(item).or_else(|| bfcl_call(item).filter(|_| is_list));
        if let Some(calls) = value.items().iter().map(call).collect::<Option<Vec<_>>>()
            && !calls.is_empty()
        {
            return Ok(Self::Steps(vec![Step { text: String::new(), calls }]));
        }
        value.items().iter().filter_map(|message| step(message).transpose()).collect::<Result<_>>().map(Self::Steps)
    }

    /// The reply itself, unless it is over the limit.
    pub fn within_limit(self) -> Result<Self, Fault> {
        let call_size = |call: &NativeCall| {
            call.name.len() + call.arguments.as_ref().map_or_else(|(_, written)| written.len(), size)
        };
        let size = match &self {
            Self::Text(text) => text.len(),
            Self::Steps(steps) => {
                steps.iter().map(|s| s.text.len() + s.calls.iter().map(call_size).sum::<usize>()).sum()
            }
        };
        if size > REPLY_LIMIT { Err(too_long()) } else { Ok(self) }
    }

    /// The reply as a person would read it, with one native call a line.
    pub fn print(&self) -> String {
        let steps = match self {
            Self::Text(text) => return text.clone(),
            Self::Steps(steps) => steps,
        };
        let mut lines = Vec::new();
        for step in steps {
            lines.extend(Some(step.text.trim().to_owned()).filter(|text| !text.is_empty()));
            lines.extend(step.calls.iter().map(|call| match &call.arguments {
                Ok(arguments) => print_call(&call.name, arguments),
                Err((_, written)) => format!("{}({written})", call.name),
            }));
        }
        lines.join("\n")
    }
}

/// A native call as Python would write it.
pub fn print_call(name: &str, arguments: &Value) -> String {
    let mut out = name.to_owned();
    let fields = if let Value::Object(fields) = arguments { &fields[..] } else { &[] };
    python::write_joined(&mut out, ['(', ')'], fields, |(name, value), out| {
        _ = write!(out, "{name}=");
        python::write_literal(value, out);
    });
    out
}

pub fn too_long() -> Fault {
    Fault::new(Reason::Limit, format!("the reply is over the limit of {} MB", REPLY_LIMIT >> 20))
}

fn too_deep() -> Fault {
    Fault::new(Reason::Limit, format!("the arguments are nested over the limit of {DEPTH_LIMIT} deep"))
}

fn size(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len() + 2,
        Value::List(items) => items.iter().map(|item| size(item) + 1).sum(),
        Value::Object(fields) => fields.iter().map(|(name, value)| name.len() + size(value) + 4).sum(),
        _ => 1,
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::List(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.iter().map(|(_, value)| depth(value)).max().unwrap_or(0),
        _ => 0,
    }
}

fn parse_json(json: &str) -> Result<Value, Fault> {
    crate::base::text::parse_json(json).map_err(|error| {
        if error.to_string().starts_with("recursion limit") {
            too_deep()
        } else {
            Fault::new(Reason::Syntax, format!("the arguments are not valid JSON: {error}"))
        }
    })
}

const MESSAGE_FIELDS: [&str; 4] = ["role", "content", "tool_calls", "function_call"];

/// A message, or `None` where it is not the assistant's.
fn step(message: &Value) -> Result<Option<Step>> {
    if MESSAGE_FIELDS.iter().all(|name| message.field(name).is_none()) {
        let cure = if message.field("choices").is_some() {
            "give the completion's `choices[0].message`"
        } else {
            r#"give a string, a message such as {"role": "assistant", "content": "…"}, or a list of messages"#
        };
        return Err(Error::new("the reply is neither text nor a chat message").cure(cure));
    }
    let given = |name| message.field(name).filter(|value| !value.is_null());
    if given("role").and_then(Value::as_str).is_some_and(|role| !matches!(role, "assistant" | "model")) {
        return Ok(None);
    }
    let mut step = Step::default();
    for part in given("content").map_or(&[][..], Value::items) {
        match part.field("type").and_then(Value::as_str) {
            Some("tool_use") => step.calls.push(native_call(part)),
            Some("text" | "output_text") | None => {
                step.text.push_str(part.field("text").unwrap_or(part).as_str().unwrap_or_default());
            }
            Some(_) => {}
        }
    }
    let calls = given("tool_calls").or(given("function_call")).map_or(&[][..], Value::items);
    step.calls.extend(calls.iter().map(|call| native_call(call.field("function").unwrap_or(call))));
    Ok(Some(step))
}

const ARGUMENT_FIELDS: [&str; 4] = ["arguments", "input", "parameters", "args"];

fn native_call(function: &Value) -> NativeCall {
    let name = function.field("name").or(function.field("tool_name")).and_then(Value::as_str).unwrap_or_default();
    parsed_call(name, ARGUMENT_FIELDS.iter().find_map(|name| function.field(name)).unwrap_or(&Value::Null))
}

/// `given` is an object, or the JSON of one.
pub fn parsed_call(name: &str, given: &Value) -> NativeCall {
    NativeCall { name: name.into(), arguments: arguments(given) }
}

/// A call that stands by itself, outside any message.
pub(super) fn named_call(item: &Value) -> Option<NativeCall> {
    let function = item.field("function").unwrap_or(item);
    let has = |names: &[&str]| names.iter().any(|name| function.field(name).is_some());
    (has(&["name", "tool_name"]) && has(&ARGUMENT_FIELDS) && !has(&MESSAGE_FIELDS)).then(|| native_call(function))
}

fn bfcl_call(item: &Value) -> Option<NativeCall> {
    let Value::Object(fields) = item else { return None };
    let [(name, given @ (Value::Text(_) | Value::Object(_)))] = &fields[..] else { return None };
    (!MESSAGE_FIELDS.contains(&name.as_str())).then(|| parsed_call(name, given))
}

fn arguments(given: &Value) -> Result<Value, (Fault, String)> {
    let parsed = match given {
        Value::Text(json) if json.trim().is_empty() => Ok(Value::Null),
        Value::Text(json) => parse_json(json),
        other => Ok(other.clone()),
    };
    let checked = parsed.and_then(|value| match value {
        Value::Null => Ok(Value::Object(Default::default())),
        Value::Object(_) if depth(&value) > DEPTH_LIMIT => Err(too_deep()),
        Value::Object(_) => Ok(value),
        _ => Err(Fault::new(Reason::InvalidCall, "the arguments are not a JSON object")),
    });
    checked.map_err(|fault| (fault, given.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str) -> Reply {
        Reply::parse(json).unwrap().unwrap()
    }

    fn fault_of(arguments: &str) -> Reason {
        let json = serde_json::json!({"tool_calls": [{"name": "f", "arguments": arguments}]});
        let Reply::Steps(steps) = read(&json.to_string()) else { panic!("not steps") };
        steps[0].calls[0].arguments.clone().unwrap_err().0.reason
    }

    #[test]
    fn every_spelling_of_a_native_call_reads_the_same() {
        for json in [
            r#"{"role": "assistant", "content": null, "tool_calls": [{"function": {"name": "f", "arguments": "{\"a\": 1}"}}]}"#,
            r#"[{"role": "assistant", "tool_calls": [{"name": "f", "arguments": {"a": 1}}]}, {"role": "tool", "content": "x"}]"#,
            r#"{"content": "", "tool_calls": null, "function_call": {"name": "f", "arguments": "{\"a\": 1}"}}"#,
            r#"{"content": [{"type": "thinking", "thinking": "hm"}, {"type": "tool_use", "name": "f", "input": {"a": 1}}]}"#,
            r#"[{"f": "{\"a\": 1}"}]"#,
            r#"[{"f": {"a": 1}}]"#,
            r#"[{"name": "f", "arguments": {"a": 1}}]"#,
            r#"{"parameters": {"a": 1}, "name": "f"}"#,
            r#"[{"type": "function", "function": {"name": "f", "arguments": "{\"a\": 1}"}}]"#,
        ] {
            assert!(matches!(read(json), Reply::Steps(steps) if steps.len() == 1), "{json}");
            assert_eq!(read(json).print(), "f(a=1)", "{json}");
        }
    }

    #[test]
    fn a_message_with_only_text_is_not_taken_for_a_call() {
        assert_eq!(read(r#"[{"content": "Which day?"}]"#).print(), "Which day?");
        assert_eq!(read(r#"{"content": [{"type": "text", "text": "Which day?"}]}"#).print(), "Which day?");
        assert_eq!(read("[]"), Reply::Steps(Vec::new()));
    }

    #[test]
    fn broken_arguments_are_the_fault_of_their_call() {
        assert_eq!(fault_of(r#"{"a": "#), Reason::Syntax);
        assert_eq!(fault_of("[1]"), Reason::InvalidCall);
        for depth in [DEPTH_LIMIT, 100_000] {
            assert_eq!(fault_of(&format!(r#"{{"a": {}{}}}"#, "[".repeat(depth), "]".repeat(depth))), Reason::Limit);
        }
    }

    #[test]
    fn half_an_emoji_does_not_spoil_a_reply() {
        assert_eq!(read(r#""\ud83d\ude00 \ud83d \\ud83d""#).print(), "😀 \u{fffd} \\ud83d");
    }

    #[test]
    fn the_limit_counts_what_the_model_wrote_and_not_escapes_or_tool_results() {
        assert!(Reply::parse(&format!("\"{}\"", "\\n".repeat(REPLY_LIMIT))).unwrap().is_ok());
        assert_eq!(Reply::parse(&format!("\"{}\"", "x".repeat(REPLY_LIMIT + 1))).unwrap(), Err(too_long()));
        let message = |role| format!(r#"[{{"role": "{role}", "content": "{}"}}]"#, "x".repeat(REPLY_LIMIT + 1));
        assert!(Reply::parse(&message("tool")).unwrap().is_ok());
        assert_eq!(Reply::parse(&message("assistant")).unwrap(), Err(too_long()));
    }

    #[test]
    fn other_shapes_are_errors_of_the_file() {
        assert!(Reply::parse("7").is_err());
        assert!(Reply::parse(r#"["a", "b"]"#).is_err());
        assert!(Reply::parse(r#"{"choices": []}"#).unwrap_err().to_string().contains("choices[0].message"));
    }
}
