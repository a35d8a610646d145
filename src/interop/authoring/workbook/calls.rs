//! Whole calls in one cell, as people type them: JSON, `name(a=1, b="x")`, or a name and then JSON.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value as Json, json};

use super::cell;
use crate::interop::authoring::shapes::{calls_of, values_in};
use crate::interop::authoring::{Object, types};

/// Parts a text where a separator stands outside brackets and quotation marks. `None` where those do not pair up.
pub fn split_outside<'t>(text: &'t str, separators: &[char]) -> Option<Vec<&'t str>> {
    let (mut parts, mut start, mut depth, mut quote, mut before) = (Vec::new(), 0, 0usize, None, ' ');
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (Some(_), _) if before == '\\' => {}
            (Some(closing), _) => quote = Some(closing).filter(|closing| *closing != c),
            // An apostrophe within a word opens nothing.
            (None, '"' | '\'') if !before.is_alphanumeric() => quote = Some(c),
            (None, '“') => quote = Some('”'),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.checked_sub(1)?,
            (None, _) if depth == 0 && separators.contains(&c) => {
                parts.push(&text[start..at]);
                start = at + c.len_utf8();
            }
            _ => {}
        }
        before = if before == '\\' { ' ' } else { c };
    }
    parts.push(&text[start..]);
    (depth == 0 && quote.is_none()).then_some(parts)
}

/// Without the numbers or bullets that open its lines.
pub fn unnumbered(text: &str) -> std::borrow::Cow<'_, str> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^ *(?:[0-9]{1,2}\)|[0-9]{1,2}\. |[(\[][0-9]{1,2}[)\]] |[①-⑳]|[-•·*→] ) *")
            .expect("a fixed pattern")
    });
    MARK.replace_all(text, "")
}

/// `parameters` gives a tool's schema, by which a value without quotation marks is read.
pub fn read<'s>(text: &str, parameters: &dyn Fn(&str) -> &'s Json) -> Option<Vec<Json>> {
    static NAMED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)^([\w.-]+)\s*(?:\((.*)\)|:?\s*(\{.*\}))$").expect("a fixed pattern"));
    let in_json = |text: &str| Some(values_in(text)?.iter().map(calls_of).collect::<Option<Vec<_>>>()?.concat());
    let one = |text: &str| {
        let Some(parts) = NAMED.captures(text) else { return in_json(text) };
        let given = parts.get(2).or(parts.get(3))?.as_str();
        Some(vec![json!({"name": &parts[1], "arguments": arguments(given, parameters(&parts[1]))?})])
    };
    in_json(text).or_else(|| {
        let text = unnumbered(text).replace("<tool_call>", "").replace("</tool_call>", "\n");
        let text = text.trim();
        let text = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text);
        let parts = split_outside(text, &['\n', ',', ';', '→'])?;
        let each: Option<Vec<Vec<Json>>> =
            parts.into_iter().map(str::trim).filter(|it| !it.is_empty()).map(one).collect();
        each.map(|calls| calls.concat()).or_else(|| one(text).filter(|_| !text.contains('(')))
    })
}

/// One call's arguments: a JSON object, or `name=value` and `name: value`, parted by commas or lines.
pub fn arguments(text: &str, parameters: &Json) -> Option<Object> {
    static PAIR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s)^\s*"?([^\W\d][\w.-]*)"?\s*[=:](.*)$"#).expect("a fixed pattern"));
    let text = text.trim();
    if text.is_empty() || text.starts_with(['{', '`']) {
        let mut values = values_in(text).filter(|values| values.len() <= 1)?;
        return values.pop().map_or(Some(Object::new()), |object| object.as_object().cloned());
    }
    let mut pairs: Vec<(String, String)> = Vec::new();
    for part in split_outside(&unnumbered(text), &['\n', ',', ';'])? {
        match PAIR.captures(part) {
            Some(pair) => pairs.push((pair[1].to_owned(), pair[2].to_owned())),
            None if part.trim().is_empty() => {}
            // The comma was the value's own, as in 1,500.
            None => pairs.last_mut()?.1.extend([",", part]),
        }
    }
    let mut arguments = Object::new();
    for (name, text) in pairs {
        let (text, schema) = (text.trim(), &parameters["properties"][&name]);
        let is_literal = text.starts_with(['"', '\'', '“', '‘', '[', '{']);
        let literal = values_in(text).filter(|values| values.len() == 1).and_then(|mut values| values.pop());
        let value = match literal {
            Some(value) if is_literal || value.is_null() || types(schema).is_empty() => value,
            None if is_literal => return None,
            _ => cell::read(text, schema),
        };
        arguments.insert(name, value).is_none().then_some(())?;
    }
    Some(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_read_as_people_type_them() {
        let schema = json!({"properties": {"sum": {"type": "integer"}, "to": {"type": "string"}}});
        let call = json!({"name": "pay", "arguments": {"sum": 1500, "to": "0417"}});
        for (text, count) in [
            (r#"pay(sum=1500, to="0417")"#, 1),
            ("pay(sum=1,500, to=0417)", 1),
            (r#"pay({"sum": 1500, "to": "0417"})"#, 1),
            ("pay\n{\"sum\": 1500,\n \"to\": \"0417\"}", 1),
            ("[pay(sum=1500, to='0417'), pay(sum: 1500, to: 0417)]", 2),
            (
                "1) pay {\"sum\": 1500, \"to\": \"0417\"}\n2) {\"name\": \"pay\", \"arguments\": {\"sum\": 1500, \"to\": \"0417\"}}",
                2,
            ),
        ] {
            assert_eq!(read(text, &|_| &schema), Some(vec![call.clone(); count]), "{text}");
        }
        for text in ["pay", "pay(1500)", "pay(sum=1, sum=2)", "pay(to='a)", "pay(sum=1) twice", r#"pay {"sum": }"#] {
            assert_eq!(read(text, &|_| &schema), None, "{text}");
        }
    }
}
