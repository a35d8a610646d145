//! The fields of the paired files that we understand. A field that is missing reads as empty, for `review` to name.

use std::borrow::Cow;
use std::ops::Range;

use chrono::NaiveDateTime;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};

use crate::base::value::time::local_time;
use crate::reading::dates::is_hangul;

pub type Object = Map<String, Json>;

/// What `accept` holds for an argument of which any wording is right.
pub const FREE_TEXT: &str = "free_text";

/// The field in which a reviewer lists the rules whose warnings are in order.
pub const ACCEPTED: &str = "accepted_warnings";

/// The field that marks a record of a chat file or of a team's own sheet, where our conventions do not apply.
pub const FREE_FORM: &str = "free_form";

fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// One entry of the catalog.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Task {
    #[serde(deserialize_with = "or_empty")]
    pub domain: String,
    #[serde(deserialize_with = "or_empty")]
    pub sub_domain: String,
    #[serde(deserialize_with = "or_empty")]
    pub task: String,
    pub tools: Vec<Tool>,
    pub free_form: bool,
}

impl Task {
    pub fn with_role(&self, role: &str) -> impl Iterator<Item = &str> {
        self.tools.iter().filter(move |tool| tool.role == role).map(|tool| tool.name.as_str())
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Tool {
    pub name: String,
    #[serde(default, deserialize_with = "or_empty")]
    pub description: String,
    /// A JSON Schema.
    #[serde(default)]
    pub parameters: Json,
    /// In the catalog: `target`, `similar` or `decoy`.
    #[serde(default, deserialize_with = "or_empty")]
    pub role: String,
}

impl Tool {
    /// A scenario may leave a tool's parameters to the catalog.
    pub fn has_schema(&self) -> bool {
        self.parameters.get("properties").is_some()
    }

    pub fn properties(&self) -> impl Iterator<Item = (&String, &Json)> {
        self.parameters["properties"].as_object().into_iter().flatten()
    }
}

/// The names that an object's schema requires.
pub fn required(schema: &Json) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str)
}

/// The steps of a path into a call's arguments: `address.city`, or `items[1].name`, where items count from 1.
fn steps(path: &str) -> impl Iterator<Item = Result<&str, usize>> {
    path.split(['.', '['])
        .map(|part| part.strip_suffix(']').and_then(|number| number.parse().ok()).map_or(Ok(part), Err))
}

/// Null where the tool declares nothing there.
pub fn schema_at<'s>(parameters: &'s Json, path: &str) -> &'s Json {
    let inner = |schema: &'s Json, step| match step {
        Ok(name) => &schema["properties"][name],
        Err(_) => &schema["items"],
    };
    parameters["properties"].get(path).unwrap_or_else(|| steps(path).fold(parameters, inner))
}

/// The same path as a JSON pointer.
pub fn pointer(path: &str) -> String {
    steps(path)
        .map(|step| step.map_or_else(|number| format!("/{}", number.wrapping_sub(1)), |name| format!("/{name}")))
        .collect()
}

/// The types that a schema allows, by their JSON Schema names, though it may use BFCL's. None means any.
pub fn types(schema: &Json) -> Vec<&str> {
    let named = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    named.iter().filter_map(Json::as_str).filter_map(standard_type).collect()
}

pub fn standard_type(name: &str) -> Option<&str> {
    match name {
        "dict" => Some("object"),
        "float" | "double" => Some("number"),
        "tuple" | "list" => Some("array"),
        "int" => Some("integer"),
        "str" => Some("string"),
        "bool" => Some("boolean"),
        "any" => None,
        name => Some(name),
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Scenario {
    #[serde(deserialize_with = "or_empty")]
    pub query_id: String,
    #[serde(deserialize_with = "or_empty")]
    pub domain: String,
    #[serde(deserialize_with = "or_empty")]
    pub sub_domain: String,
    #[serde(deserialize_with = "or_empty")]
    pub task: String,
    pub tools: Vec<Tool>,
    pub messages: Vec<Message>,
    pub metadata: Json,
    pub free_form: bool,
}

impl Scenario {
    /// When the user speaks the message at `index`.
    pub fn now(&self, index: usize) -> Option<NaiveDateTime> {
        let sent = self.messages.iter().take(index + 1).rev().find_map(|message| message.now.as_deref());
        local_time(sent.or(self.metadata["now"].as_str())?)
    }

    /// The messages of each turn, from the user's up to the user's next.
    pub fn turns(&self) -> Vec<std::ops::Range<usize>> {
        let starts: Vec<usize> = (0..self.messages.len()).filter(|at| self.messages[*at].role == "user").collect();
        let ends = starts.iter().skip(1).copied().chain([self.messages.len()]);
        starts.iter().zip(ends).map(|(start, end)| *start..end).collect()
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub fn is_korean(&self) -> bool {
        match self.metadata["locale"].as_str() {
            Some(locale) => locale.starts_with("ko"),
            None => self.messages.iter().any(|message| message.text().contains(is_hangul)),
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Message {
    #[serde(deserialize_with = "or_empty")]
    pub role: String,
    /// Text, though a tool's result may be any value.
    pub content: Json,
    #[serde(deserialize_with = "or_empty")]
    pub think: String,
    #[serde(deserialize_with = "or_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The tool whose result this is.
    pub name: Option<String>,
    /// Where time has passed since the scenario's own `now`.
    pub now: Option<String>,
    /// The user's words that look like a value, and that no call of the turn should take.
    #[serde(deserialize_with = "or_empty")]
    pub asides: Vec<String>,
}

impl Message {
    pub fn text(&self) -> Cow<'_, str> {
        plain(&self.content)
    }
}

/// Where an aside stands in a text. "2" does not stand in "2026".
pub fn places_of(aside: &str, text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_digit = |c: char| c.is_ascii_digit();
    let joins = move |left: &str, right: &str| left.ends_with(is_digit) && right.starts_with(is_digit);
    let places = text.match_indices(aside).map(|(start, found)| start..start + found.len());
    places.filter(move |at| !at.is_empty() && !joins(&text[..at.start], aside) && !joins(aside, &text[at.end..]))
}

/// A value as a person reads it: text without its quotation marks.
pub fn plain(value: &Json) -> Cow<'_, str> {
    match value {
        Json::Null => "".into(),
        Json::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct ToolCall {
    pub name: String,
    #[serde(default, deserialize_with = "or_empty")]
    pub arguments: Object,
    /// By parameter: a list of other right values, among which `""` lets it be left out, or [`FREE_TEXT`].
    #[serde(default, deserialize_with = "or_empty")]
    pub accept: Object,
    /// Other calls, each of which is right in its place.
    #[serde(default, deserialize_with = "or_empty")]
    pub alternatives: Vec<ToolCall>,
    /// Calls that a reply may make first, to fetch again what this one takes from an earlier turn.
    #[serde(default, deserialize_with = "or_empty")]
    pub may_precede: Vec<ToolCall>,
    /// What one of those returns.
    #[serde(default)]
    pub result: Json,
}
