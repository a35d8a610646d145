//! Tools' names as the chat APIs allow them: up to 64 letters, digits, `_` and `-`.

use std::sync::Arc;

use serde_json::Value as Json;

use super::ToolSchema;

const LONGEST: usize = 64;

/// The names that had to change, each with what it is sent as.
pub struct Names(Vec<(String, String)>);

impl Names {
    pub fn new(tools: &[Arc<ToolSchema>]) -> Self {
        let mut changed: Vec<(String, String)> = Vec::new();
        for tool in tools {
            let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
            let plain: String = tool.name.chars().map(allowed).take(LONGEST).collect();
            if plain == tool.name {
                continue;
            }
            let (mut sent, mut number) = (plain.clone(), 1);
            while tools.iter().any(|other| other.name == sent) || changed.iter().any(|(_, other)| *other == sent) {
                number += 1;
                sent = format!("{}_{number}", &plain[..plain.len().min(LONGEST - 8)]);
            }
            changed.push((tool.name.to_string(), sent));
        }
        Self(changed)
    }

    /// Renames a list of tools, or the calls or the result in a message, for sending.
    pub fn send(&self, mut json: Json) -> Json {
        rename(&mut json, |name| self.0.iter().find(|(own, _)| own == name).map(|(_, sent)| sent));
        json
    }

    /// Gives a message's calls their tools' own names.
    pub fn receive(&self, mut json: Json) -> Json {
        rename(&mut json, |name| self.0.iter().find(|(_, sent)| sent == name).map(|(own, _)| own));
        json
    }
}

fn rename<'n>(json: &mut Json, new_name: impl Fn(&str) -> Option<&'n String>) {
    let change = |name: Option<&mut Json>| {
        if let Some(Json::String(name)) = name
            && let Some(new) = new_name(name)
        {
            name.clone_from(new);
        }
    };
    change(json.get_mut("name"));
    let functions = if json.is_array() { Some(json) } else { json.get_mut("tool_calls") };
    for item in functions.and_then(Json::as_array_mut).into_iter().flatten() {
        change(item.pointer_mut("/function/name"));
    }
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
}
