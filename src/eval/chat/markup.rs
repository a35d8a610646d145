//! Tool calls as models write them into their text, where no server has lifted them out.

use std::sync::LazyLock;

use regex::Regex;

use super::reply::{NativeCall, named_call, parsed_call};
use crate::base::fault::{Fault, Reason};
use crate::base::value::Value;

/// What shows a call whatever its tool.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // A tag or special token that is named for calls, with or without its maker's prefix.
        r"<[/|｜]*[A-Za-z_:]*(?i-u:tool_?call|tool_use|tool_code|function_?call|use_mcp_tool)",
        r"</?[|｜ ]*(?:DSML|tool▁call)|<(?:[a-z]+:)?(?:function=|function name=|invoke name=|arg_key>|tools>)",
        r"<\|(?i-u:python_tag|python_start|start_action|action_start|tools_prefix|call)\|>",
        r"\[(?:TOOL_CALLS|TOOL_REQUEST|ARGS|CALL_ID)\]|functools\[|✿FUNCTION✿|(?m:^Action Input:)",
        r"(?:```|~~~)tool_(?:code|call)",
        // Harmony and Kimi, whose special tokens a server may have dropped.
        r"to=functions\.|(?:commentary|analysis|assistant) to=|functions\.[A-Za-z0-9_.-]+:[0-9]",
        // GLM-4.
        r#"(?m:^[a-z]+(?:_[a-z0-9]+)+\r?\n\{["}])"#,
        r#""(?:tool_calls|function_call|tool_name|recipient_name)"[ \n]*:"#,
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// A key of a JSON call: one that names the tool, with that name, or one that holds the arguments.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?:name|tool|function|action)["'][ \r\n]*:[ \r\n]*["']([^"'\n]*)"#;
    let arguments = r#"(?:arguments|parameters|args|input|tool_input|action_input)["'][ \r\n]*:"#;
    Regex::new(&format!(r#"["'](?:{name}|{arguments})"#)).expect("the pattern is valid")
});

/// A call that the server failed to lift out of the text is a broken call, never an abstention.
pub fn refuse_markup(text: &str, is_tool: &impl Fn(&str) -> bool) -> Result<(), Fault> {
    let has_mark = |[a, b, c]: [u8; 3]| memchr::memchr3(a, b, c, text.as_bytes()).is_some();
    if !(has_mark(*b"<[{") || has_mark(*b"=`~") || text.contains('✿') || text.contains("Action Input:")) {
        return Ok(());
    }
    let found = MARKUP.find(text).map(|found| found.as_str());
    let found = found.or_else(|| json_call(text, is_tool)).or_else(|| name_before_arguments(text, is_tool));
    found.map_or(Ok(()), |found| {
        let shown: String = found.chars().take(60).collect();
        Err(Fault::new(Reason::Syntax, format!("tool-call markup is left in the text: `{shown}`")))
    })
}

/// An object that names a tool, or has a name and arguments in either order.
fn json_call<'t>(text: &'t str, is_tool: &impl Fn(&str) -> bool) -> Option<&'t str> {
    let (mut name, mut has_arguments) = (None, false);
    KEY.captures_iter(&text[text.find('{')?..]).find_map(|key| {
        match key.get(1) {
            Some(found) => name = Some(found.as_str()),
            None => has_arguments = true,
        }
        name.filter(|name| has_arguments || is_tool(name))
    })
}

/// A tool's name with nothing but punctuation between it and an object, or as a tag of its own.
fn name_before_arguments<'t>(text: &'t str, is_tool: &impl Fn(&str) -> bool) -> Option<&'t str> {
    let before_object = text.split_inclusive('{').filter_map(|part| {
        let part = part.strip_suffix('{')?.trim_end();
        words(part.strip_suffix("json").unwrap_or(part)).next_back()
    });
    let as_tag = text.split('<').skip(1).filter_map(|part| part.split([' ', '>']).next());
    before_object.chain(as_tag).find_map(|word| tool_in(word, is_tool))
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_.-".contains(c)).filter(|word| !word.is_empty())
}

fn tool_in<'t>(word: &'t str, is_tool: &impl Fn(&str) -> bool) -> Option<&'t str> {
    [Some(word), word.strip_prefix("functions.")].into_iter().flatten().find(|name| is_tool(name))
}

/// The calls that a text holds as JSON: objects that name their tool, and objects of arguments after a tool's name.
/// An object that is not valid JSON ends the search with no calls.
pub fn written_calls(mut text: &str, is_tool: &impl Fn(&str) -> bool) -> Vec<NativeCall> {
    let mut calls = Vec::new();
    while let Some(start) = text.find('{') {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let Some(Ok(object)) = values.next() else { return Vec::new() };
        let named: Vec<_> =
            object.field("tool_calls").unwrap_or(&object).items().iter().filter_map(named_call).collect();
        match (words(&text[..start]).rev().find_map(|word| tool_in(word, is_tool)), &object) {
            _ if !named.is_empty() => calls.extend(named),
            (Some(name), _) => calls.push(parsed_call(name, &object)),
            (None, Value::Object(fields)) => {
                let keyed = fields.iter().filter(|(name, _)| is_tool(name));
                calls.extend(keyed.map(|(name, arguments)| parsed_call(name, arguments)));
            }
            _ => {}
        }
        text = &text[start + values.byte_offset()..];
    }
    calls
}
