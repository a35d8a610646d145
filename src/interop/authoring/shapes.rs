//! Calls and tools in the shapes that other programs and other people give them, turned into ours.

use std::borrow::Cow;

use indexmap::IndexMap;
use ruff_python_ast::Stmt;
use serde_json::{Value as Json, json};

use super::Object;
use crate::base::text;
use crate::base::value::python;

const NAMES: [&str; 6] = ["name", "tool", "tool_name", "function", "function_name", "api"];
const ARGUMENTS: [&str; 5] = ["arguments", "args", "parameters", "params", "input"];
/// The fields of a call that are neither its name nor its arguments.
const LABELS: [&str; 5] = ["id", "call_id", "type", "index", "accept"];

/// The values in a text: JSON or Python's literals, one or several, perhaps in a code fence or with curly quotes.
pub fn values_in(text: &str) -> Option<Vec<Json>> {
    fn read(text: &str) -> Option<Vec<Json>> {
        let in_python = || {
            let statements = python::parse(&format!("[{text}]")).ok()?;
            let [Stmt::Expr(list)] = &statements[..] else { return None };
            serde_json::from_value(json!(python::literal(&list.value)?)).ok()
        };
        let in_turn = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>();
        in_turn.or_else(|_| serde_json::from_str(&format!("[{text}]"))).ok().or_else(in_python)
    }
    let text = text.trim();
    let text = text.strip_prefix("```").map_or(text, |code| code.trim_start_matches(char::is_alphabetic));
    let text = text.trim_end_matches('`');
    read(text).or_else(|| read(&text.replace(['“', '”'], "\"").replace(['‘', '’'], "'").replace('\u{a0}', " ")))
}

/// The calls in a call, a list of them, or an object that holds only such a list.
pub fn calls_of(json: &Json) -> Option<Vec<Json>> {
    let only = json.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    match only.filter(|inner| inner.is_array()).unwrap_or(json) {
        Json::Array(items) => items.iter().map(call_of).collect(),
        _ => call_of(json).map(|call| vec![call]),
    }
}

fn call_of(json: &Json) -> Option<Json> {
    let fields = json["function"].as_object().or(json.as_object())?;
    let own = || fields.iter().filter(|(key, value)| !LABELS.contains(&key.as_str()) && !value.is_null());
    let known = |keys: &[&str]| keys.iter().find_map(|key| fields.get(*key).filter(|value| !value.is_null()));
    let (name, arguments) = match (known(&NAMES), known(&ARGUMENTS), &own().collect::<Vec<_>>()[..]) {
        (Some(name), Some(arguments), _) => (name.as_str()?, arguments),
        (Some(Json::String(name)), None, [_]) => (name.as_str(), &Json::Null),
        (None, None, [(name, arguments @ Json::Object(_))]) => (name.as_str(), *arguments),
        // Under keys in the author's own language.
        (None, _, [(_, Json::String(name)), (_, arguments @ Json::Object(_))]) => (name.as_str(), *arguments),
        _ => return None,
    };
    let arguments: Object = match arguments {
        Json::Null => Object::new(),
        Json::String(text) if text.trim().is_empty() => Object::new(),
        Json::String(text) => serde_json::from_str(text).ok()?,
        other => other.as_object()?.clone(),
    };
    let mut call = json!({"name": Some(name.trim()).filter(|name| !name.is_empty())?, "arguments": arguments});
    if let Some(accept) = json.get("accept").filter(|accept| accept.is_object()) {
        call["accept"] = accept.clone();
    }
    Some(call)
}

/// A tool as OpenAI, Anthropic or MCP declares it.
pub fn tool_of(mut json: Json) -> Option<Json> {
    let mut declared = if json["function"].is_object() { json["function"].take() } else { json };
    let name = declared["name"].as_str()?.to_owned();
    let schema = ["parameters", "input_schema", "inputSchema"].into_iter().find(|key| !declared[key].is_null());
    let parameters = parameters_of(schema.map_or(Json::Null, |key| declared[key].take()))?;
    let description = declared["description"].as_str().unwrap_or_default();
    Some(json!({"name": name, "description": description, "parameters": parameters}))
}

/// An object's schema, from itself or from its properties alone. Arrow's padding with nulls is dropped.
pub fn parameters_of(given: Json) -> Option<Json> {
    let mut schema = match given {
        Json::Null => Object::new(),
        Json::String(text) => serde_json::from_str(&text).ok()?,
        Json::Object(fields) => fields,
        _ => return None,
    };
    schema.retain(|_, value| !value.is_null());
    if !schema.contains_key("properties") && schema.get("type").is_none_or(|kind| kind != "object" && kind != "dict") {
        let is_required = |(_, property): &(&String, &Json)| property["required"] == true;
        let required: Vec<String> = schema.iter().filter(is_required).map(|(name, _)| name.clone()).collect();
        return Some(json!({"type": "object", "properties": schema, "required": required}));
    }
    schema.entry("properties").or_insert_with(|| json!({})).as_object_mut()?.retain(|_, value| !value.is_null());
    Some(schema.into())
}

/// The tools that some messages call, for a file that declares none. Each takes what its calls pass.
pub fn tools_called<'j>(messages: impl Iterator<Item = &'j Json>) -> IndexMap<String, Json> {
    let mut tools: IndexMap<String, Json> = IndexMap::new();
    for call in messages.filter_map(|message| message["tool_calls"].as_array()).flatten() {
        let name = call["name"].as_str().unwrap_or_default();
        let bare = || json!({"name": name, "description": "", "parameters": {"type": "object", "properties": {}}});
        let properties = &mut tools.entry(name.into()).or_insert_with(bare)["parameters"]["properties"];
        for (parameter, value) in call["arguments"].as_object().into_iter().flatten() {
            let typed = match value {
                Json::String(_) => json!({"type": "string"}),
                Json::Number(_) => json!({"type": "number"}),
                Json::Bool(_) => json!({"type": "boolean"}),
                Json::Array(_) => json!({"type": "array"}),
                Json::Object(_) => json!({"type": "object"}),
                Json::Null => json!({}),
            };
            let known = &mut properties[parameter];
            *known = if known.is_null() || *known == typed { typed } else { json!({}) };
        }
    }
    tools
}

/// With its Hangul in whole syllables, which a Mac may save letter by letter. No word is found in that form.
pub fn composed(json: &Json) -> Cow<'_, Json> {
    fn is_composed(json: &Json) -> bool {
        let is_whole = |text: &str| matches!(text::composed(text), Cow::Borrowed(_));
        match json {
            Json::String(text) => is_whole(text),
            Json::Array(items) => items.iter().all(is_composed),
            Json::Object(fields) => fields.iter().all(|(name, field)| is_whole(name) && is_composed(field)),
            _ => true,
        }
    }
    fn compose(json: &Json) -> Json {
        match json {
            Json::String(text) => text::composed(text).into(),
            Json::Array(items) => items.iter().map(compose).collect(),
            Json::Object(fields) => fields.iter().map(|(name, field)| (text::composed(name), compose(field))).collect(),
            other => other.clone(),
        }
    }
    if is_composed(json) { Cow::Borrowed(json) } else { Cow::Owned(compose(json)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<Vec<Json>> {
        Some(values_in(text)?.iter().map(calls_of).collect::<Option<Vec<_>>>()?.concat())
    }

    #[test]
    fn every_shape_of_a_call_reads_the_same() {
        for text in [
            r#"{"name": "f", "arguments": {"a": true}}"#,
            r#"[{"id": "c1", "type": "function", "function": {"name": "f", "arguments": "{\"a\": true}"}}]"#,
            r#"{"tool_calls": [{"tool": "f", "params": {"a": true}}]}"#,
            r#"{"f": {"a": true}}"#,
            r#"{"도구": "f", "인자": {"a": true}}"#,
            "```json\n{“name”: “f”, “args”: {“a”: true}}\n```",
            "{'name': 'f', 'arguments': {'a': True}}",
        ] {
            assert_eq!(read(text), Some(vec![json!({"name": "f", "arguments": {"a": true}})]), "{text}");
        }
    }

    #[test]
    fn what_may_not_be_a_call_is_not_read_as_one() {
        for text in [r#"{"name": "f", "a": 1}"#, r#"{"name": "f", "arguments": "{a"}"#, r#"{"a": 1}"#, "[1]", "{"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
