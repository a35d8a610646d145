//! The names of tools and of their arguments as the chat APIs allow them: up to 64 letters, digits, `_` and `-`, and
//! in an argument's also `.`.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::{ToolSchema, portable};

const LONGEST: usize = 64;

/// The names that had to change, each with what it is sent as.
struct Spellings(Vec<(String, String)>);

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Out,
    Back,
}

impl Spellings {
    fn new(names: &IndexSet<&str>, marks: &str) -> Self {
        let mut changed: Vec<(String, String)> = Vec::new();
        for name in names {
            let allowed = |c: char| if c.is_ascii_alphanumeric() || marks.contains(c) { c } else { '_' };
            let plain: String = name.chars().map(allowed).take(LONGEST).collect();
            if plain == *name {
                continue;
            }
            let (mut sent, mut number) = (plain.clone(), 1);
            while names.contains(sent.as_str()) || changed.iter().any(|(_, other)| *other == sent) {
                number += 1;
                sent = format!("{}_{number}", &plain[..plain.len().min(LONGEST - 8)]);
            }
            changed.push((name.to_string(), sent));
        }
        Self(changed)
    }

    fn change(&self, name: &mut String, way: Way) {
        let mut pairs = self.0.iter().map(|(own, sent)| if way == Way::Out { (own, sent) } else { (sent, own) });
        if let Some((_, new)) = pairs.find(|(old, _)| *old == name) {
            name.clone_from(new);
        }
    }

    fn change_text(&self, name: Option<&mut Json>, way: Way) {
        if let Some(Json::String(name)) = name {
            self.change(name, way);
        }
    }

    fn change_keys(&self, fields: &mut serde_json::Map<String, Json>, way: Way) {
        for (mut key, value) in std::mem::take(fields) {
            self.change(&mut key, way);
            fields.insert(key, value);
        }
    }

    fn change_in_value(&self, value: &mut Json, way: Way) {
        match value {
            Json::Array(items) => items.iter_mut().for_each(|item| self.change_in_value(item, way)),
            Json::Object(fields) => {
                self.change_keys(fields, way);
                fields.values_mut().for_each(|field| self.change_in_value(field, way));
            }
            _ => {}
        }
    }

    /// Arguments that are not JSON stay as the model wrote them.
    fn change_in_arguments(&self, arguments: &mut Json, way: Way) {
        let Json::String(encoded) = arguments else { return self.change_in_value(arguments, way) };
        if let Ok(mut value) = crate::base::text::parse_json::<Json>(encoded) {
            self.change_in_value(&mut value, way);
            *encoded = value.to_string();
        }
    }

    fn change_in_schema(&self, schema: &mut Json) {
        portable::each_schema(schema, &mut |schema| {
            if let Some(Json::Object(properties)) = schema.get_mut("properties") {
                // A name in another script says nothing once it is respelled.
                for (name, property) in properties.iter_mut().filter(|(name, p)| !name.is_ascii() && p.is_object()) {
                    let described = property["description"].as_str().map(|words| format!("{name}: {words}"));
                    property["description"] = described.unwrap_or_else(|| name.clone()).into();
                }
                self.change_keys(properties, Way::Out);
            }
            let required = schema.get_mut("required").and_then(Json::as_array_mut);
            required.into_iter().flatten().for_each(|name| self.change_text(Some(name), Way::Out));
        });
    }
}

pub struct Names {
    tools: Spellings,
    /// By its own name, each tool that has a key to respell.
    keys: IndexMap<String, Spellings>,
}

impl Names {
    pub fn new(tools: &[Arc<ToolSchema>]) -> Self {
        let keys = tools.iter().map(|tool| (tool.name.to_string(), Spellings::new(&keys(&tool.parameters), "-.")));
        Self {
            tools: Spellings::new(&tools.iter().map(|tool| tool.name.as_str()).collect(), "-"),
            keys: keys.filter(|(_, keys)| !keys.0.is_empty()).collect(),
        }
    }

    /// Makes a list of tools, or the calls or the result in a message, fit for sending.
    pub fn send(&self, mut json: Json) -> Json {
        self.tools.change_text(json.get_mut("name"), Way::Out);
        for function in functions(&mut json) {
            let keys = self.keys_of(function);
            if let (Some(keys), Some(arguments)) = (keys, function.get_mut("arguments")) {
                keys.change_in_arguments(arguments, Way::Out);
            }
            if let Some(parameters) = function.get_mut("parameters") {
                keys.into_iter().for_each(|keys| keys.change_in_schema(parameters));
                portable::reshape(function);
            }
            self.tools.change_text(function.get_mut("name"), Way::Out);
        }
        json
    }

    /// Gives a message's calls their tools' own names and keys.
    pub fn receive(&self, mut json: Json) -> Json {
        for function in functions(&mut json) {
            self.tools.change_text(function.get_mut("name"), Way::Back);
            if let (Some(keys), Some(arguments)) = (self.keys_of(function), function.get_mut("arguments")) {
                keys.change_in_arguments(arguments, Way::Back);
            }
        }
        json
    }

    fn keys_of(&self, function: &Json) -> Option<&Spellings> {
        self.keys.get(function["name"].as_str()?)
    }
}

/// The functions in a list of tools, or in a message's calls.
fn functions(json: &mut Json) -> impl Iterator<Item = &mut Json> {
    let items = if json.is_array() { Some(json) } else { json.get_mut("tool_calls") };
    items.and_then(Json::as_array_mut).into_iter().flatten().filter_map(|item| item.get_mut("function"))
}

/// The names of a schema's properties, at any depth.
fn keys(schema: &Json) -> IndexSet<&str> {
    let (mut keys, mut open) = (IndexSet::new(), vec![schema]);
    while let Some(json) = open.pop() {
        if let Some(Json::Object(properties)) = json.get("properties") {
            keys.extend(properties.keys().map(String::as_str));
        }
        open.extend(json.as_array().into_iter().flatten());
        open.extend(json.as_object().into_iter().flat_map(serde_json::Map::values));
    }
    keys
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_dotted_name_is_sent_without_its_dot_and_never_as_another_tools() {
        let tool =
            |name: &str| Arc::new(ToolSchema { name: name.into(), description: String::new(), parameters: json!({}) });
        let names = Names::new(&[tool("math.gcd"), tool("math_gcd"), tool("a.b")]);
        let calling = |names: [&str; 3]| json!({"tool_calls": names.map(|name| json!({"function": {"name": name}}))});
        let (own, sent) = (calling(["math.gcd", "math_gcd", "a.b"]), calling(["math_gcd_2", "math_gcd", "a_b"]));
        assert_eq!(names.send(own.clone()), sent);
        assert_eq!(names.receive(sent), own);
    }

    #[test]
    fn keys_are_respelled_at_any_depth_and_come_back_as_they_were() {
        let inner = json!({"type": "array", "items": {"properties": {"$top": {}, "이름": {}}, "required": ["$top"]}});
        let parameters = json!({"type": "object", "properties": {"a[b]": inner, "a_b_": {}}});
        let tool = Arc::new(ToolSchema { name: "f.g".into(), description: String::new(), parameters });
        let names = Names::new(std::slice::from_ref(&tool));
        let items = json!({"properties": {"_top": {}, "__": {"description": "이름"}}, "required": ["_top"]});
        let properties = json!({"a_b__2": {"type": "array", "items": items}, "a_b_": {}});
        assert_eq!(names.send(json!([tool.json()]))[0]["function"]["parameters"]["properties"], properties);
        let calling = |name, arguments: Json| json!({"tool_calls": [{"function": {"name": name, "arguments": arguments.to_string()}}]});
        let own = calling("f.g", json!({"a[b]": [{"$top": "$top"}], "a_b_": 1}));
        let sent = calling("f_g", json!({"a_b__2": [{"_top": "$top"}], "a_b_": 1}));
        assert_eq!((names.send(own.clone()), names.receive(sent.clone())), (sent, own));
    }
}
