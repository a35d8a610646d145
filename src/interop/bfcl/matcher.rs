//! Matches the calls that a model made with those expected, without running any. It knows nothing of files.

use indexmap::IndexMap;
use serde::Deserialize;

use super::rules::{self, Mismatch};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value, python};
use crate::eval::chat::{NativeCall, print_call};
use crate::eval::metrics::{Culprit, Verdict};

/// What the rules read of a tool's description, in BFCL's spelling or JSON Schema's.
#[derive(Debug, Clone, Deserialize)]
pub struct Signature {
    pub name: Text,
    #[serde(default)]
    pub parameters: Parameters,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Parameters {
    pub properties: IndexMap<Text, Schema, rustc_hash::FxBuildHasher>,
    pub required: Vec<Text>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Schema {
    /// A name, or in JSON Schema a list of them.
    #[serde(rename = "type")]
    pub kind: Value,
    pub items: Value,
}

#[derive(Debug, Clone)]
pub struct Expected {
    pub name: Text,
    pub arguments: Vec<(Text, Accept)>,
}

/// The right values of one argument.
#[derive(Debug, Clone)]
pub enum Accept {
    /// As BFCL's answer files list them: `""` makes the argument optional, and each key of a dict has a list of its
    /// own. They are compared exactly as BFCL does, faults included.
    Alternatives(Vec<Value>),
    /// Plain values, which `plain` compares.
    OneOf { values: Vec<Value>, optional: bool },
    /// Any string that is not blank.
    FreeText { optional: bool },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Made {
    pub name: Text,
    pub arguments: Vec<(Text, Given)>,
    /// Chat APIs allow no dot in a name, so a native call may have `_` for one.
    pub native: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Given {
    Value(Value),
    /// Its items, as a list.
    Tuple(Value),
    /// The source of a value that JSON cannot hold, and that so equals no answer.
    Foreign(String),
}

impl Made {
    pub fn native(call: &NativeCall) -> Result<Self, Fault> {
        let arguments = match &call.arguments {
            Ok(Value::Object(fields)) => &fields[..],
            Ok(_) => &[],
            Err((fault, _)) => return Err(fault.clone()),
        };
        let arguments = arguments.iter().map(|(name, value)| (name.clone(), Given::Value(value.clone()))).collect();
        Ok(Self { name: call.name.clone(), arguments, native: true })
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || (self.native && self.name == name.replace('.', "_"))
    }
}

impl Accept {
    pub fn is_optional(&self) -> bool {
        match self {
            Self::Alternatives(values) => values.iter().any(rules::is_blank),
            Self::OneOf { optional, .. } | Self::FreeText { optional } => *optional,
        }
    }

    /// The right values, as a model would write them.
    fn examples(&self) -> Vec<Value> {
        match self {
            Self::Alternatives(values) => values.iter().filter(|it| !rules::is_blank(it)).map(rules::example).collect(),
            Self::OneOf { values, .. } => values.clone(),
            Self::FreeText { .. } => vec!["…".into()],
        }
    }

    fn describe(&self) -> String {
        match (self, self.examples()) {
            (Self::FreeText { .. }, _) => "some text".into(),
            (_, values) if values.is_empty() => "no value".into(),
            (_, values) => values.iter().map(python::repr).collect::<Vec<_>>().join(" or "),
        }
    }
}

impl Expected {
    /// The first right value of each argument that the answer or the tool requires.
    pub fn example(&self, tools: &[Signature]) -> Value {
        let required = tools.iter().find(|tool| tool.name == self.name).map_or(&[][..], |t| &t.parameters.required);
        let due = self.arguments.iter().filter(|(name, accept)| !accept.is_optional() || required.contains(name));
        let first = |accept: &Accept| accept.examples().into_iter().next().unwrap_or("".into());
        Value::Object(due.map(|(name, accept)| (name.clone(), first(accept))).collect())
    }

    /// The call with each argument's first right value.
    pub fn print(&self) -> String {
        let first = |(name, accept): &(Text, Accept)| Some((name.clone(), accept.examples().into_iter().next()?));
        print_call(&self.name, &Value::Object(self.arguments.iter().filter_map(first).collect()))
    }
}

/// The calls may come in any order: each expected call takes the first unused one that matches it.
pub fn match_calls(tools: &[Signature], expected: &[Expected], made: &[Made]) -> Verdict {
    let mut unused: Vec<&Made> = made.iter().collect();
    let mut unmatched = Vec::new();
    for wanted in expected {
        let tool = tools.iter().find(|tool| tool.name == wanted.name);
        match unused.iter().position(|call| call.is_named(&wanted.name) && flaws(tool, wanted, call).next().is_none()) {
            Some(index) => _ = unused.remove(index),
            None => unmatched.push((tool, wanted)),
        }
    }
    let count = || format!("expected {}, got {}", calls(expected.len()), calls(made.len()));
    let (tool, wanted, other) = match (unmatched.first(), unused.first()) {
        (None, None) => return Verdict::default(),
        (None, Some(stray)) => return Fault::new(Reason::StrayCall, format!("{}: {}", stray.name, count())).into(),
        (Some((_, wanted)), None) => {
            let reason = if made.is_empty() { Reason::NoAction } else { Reason::Incomplete };
            return Fault::new(reason, format!("{}: {}", wanted.name, count())).into();
        }
        (Some(&(tool, wanted)), Some(other)) => (tool, wanted, other),
    };
    let namesakes = unused.iter().filter(|call| call.is_named(&wanted.name));
    let nearest = namesakes.min_by_key(|call| flaws(tool, wanted, call).count());
    if let Some(flaw) = nearest.and_then(|call| flaws(tool, wanted, call).next()) {
        return flaw.verdict();
    }
    // A call of a tool that is due elsewhere did not stand in for this one.
    let other = unused.iter().find(|call| !unmatched.iter().any(|(_, due)| call.is_named(&due.name))).unwrap_or(other);
    let Some(got) = tools.iter().find(|tool| other.is_named(&tool.name)) else {
        return Fault::new(Reason::UnknownTool, format!("there is no tool named `{}`", other.name)).into();
    };
    Verdict {
        culprit: Some(Culprit::Tools { expected: wanted.name.clone(), got: got.name.clone() }),
        ..Fault::new(Reason::WrongTool, format!("expected {}, got {}", wanted.name, got.name)).into()
    }
}

fn calls(count: usize) -> String {
    match count {
        0 => "no call".into(),
        1 => "1 call".into(),
        _ => format!("{count} calls"),
    }
}

/// What is wrong with one argument. It becomes a sentence only if it is reported.
struct Flaw<'a> {
    name: &'a Text,
    accept: Option<&'a Accept>,
    given: Option<&'a Given>,
    /// The type that the schema asks for, where the argument has another.
    kind: Option<&'a Schema>,
}

fn flaws<'a>(tool: Option<&'a Signature>, wanted: &'a Expected, call: &'a Made) -> impl Iterator<Item = Flaw<'a>> {
    let accept = move |name: &Text| wanted.arguments.iter().find(|(known, _)| known == name).map(|(_, accept)| accept);
    let given = call.arguments.iter().filter_map(move |(name, given)| {
        let schema = tool.and_then(|tool| tool.parameters.properties.get(name));
        let (Some(schema), Some(accept)) = (schema, accept(name)) else {
            return Some(Flaw { name, accept: None, given: Some(given), kind: None });
        };
        let kind = (rules::compare(name, schema, accept, given).err()? == Mismatch::Type).then_some(schema);
        Some(Flaw { name, accept: Some(accept), given: Some(given), kind })
    });
    let due = wanted.arguments.iter().filter(|(_, accept)| !accept.is_optional()).map(|(name, _)| name);
    let required = tool.into_iter().flat_map(|tool| &tool.parameters.required);
    let absent = due.chain(required).filter(move |name| call.arguments.iter().all(|(given, _)| given != *name));
    given.chain(absent.map(move |name| Flaw { name, accept: accept(name), given: None, kind: None }))
}

impl Flaw<'_> {
    fn verdict(self) -> Verdict {
        const LONGEST: usize = 300;
        let mut got = match self.given {
            Some(Given::Value(value)) => python::repr(value),
            Some(Given::Tuple(items)) => format!("the tuple {items}"),
            Some(Given::Foreign(source)) => source.clone(),
            None => "nothing".into(),
        };
        if got.len() > LONGEST {
            got.replace_range(got.floor_char_boundary(LONGEST).., "…");
        }
        let (reason, expected) = match (self.accept, self.given) {
            (accept, None) => (Reason::MissingArgument, accept.map_or("a value".into(), Accept::describe)),
            (None, Some(_)) => (Reason::ExtraArgument, "no such argument".into()),
            (Some(accept), Some(_)) => (Reason::WrongArgument, accept.describe()),
        };
        let kind = self.kind.map_or(String::new(), |schema| match schema.items.field("type") {
            Some(items) => format!(" (type {} of {items})", schema.kind),
            None => format!(" (type {})", schema.kind),
        });
        let fault = Fault::new(reason, format!("{}: expected {expected}{kind}, got {got}", self.name));
        Verdict { culprit: Some(Culprit::Parameter(self.name.clone())), ..fault.into() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::super::decode::decode;
    use super::*;

    fn tools() -> Vec<Signature> {
        let properties = json!({"city": {"type": "string"}, "memo": {"type": ["string", "null"]},
            "rooms": {"type": "integer"}, "guest": {"type": "object"}});
        let book = json!({"name": "hotel.book", "parameters": {"properties": properties, "required": ["city"]}});
        from_value(json!([book, {"name": "hotel.find"}])).unwrap()
    }

    fn book(city: &str) -> Expected {
        let one_of = |values, optional| Accept::OneOf { values: from_value(values).unwrap(), optional };
        let arguments = [
            ("city", one_of(json!([city, "NYC"]), false)),
            ("rooms", one_of(json!([1]), true)),
            ("guest", one_of(json!([{"names": ["Ann Lee"], "age": 3}]), true)),
            ("memo", Accept::FreeText { optional: true }),
        ];
        Expected { name: "hotel.book".into(), arguments: arguments.map(|(name, accept)| (name.into(), accept)).into() }
    }

    fn fault(cities: &[&str], reply: &str) -> Option<(Reason, String)> {
        let expected: Vec<_> = cities.iter().map(|city| book(city)).collect();
        match_calls(&tools(), &expected, &decode(reply).unwrap()).fault.map(|fault| (fault.reason, fault.message))
    }

    #[test]
    fn plain_values_match_at_any_depth_and_free_text_is_any_text() {
        let reply =
            "hotel.book(city='nyc', memo='late'), hotel.book(city='Rome', guest={'age': 3, 'names': ['ann-lee']})";
        assert_eq!(fault(&["Oslo", "Rome"], reply), None);
        for wrong in ["memo=' '", "memo=1", "rooms=True", "rooms=1.0", "guest={'age': 3}"] {
            assert_eq!(
                fault(&["Rome"], &format!("hotel.book(city='Rome', {wrong})")).unwrap().0,
                Reason::WrongArgument
            );
        }
    }

    #[test]
    fn a_fault_says_what_differs_in_the_nearest_call() {
        let two = "hotel.book(city='Bern', rooms=3), hotel.book(city='Rome', rooms=2)";
        for (cities, reply, reason, message) in [
            (&["Rome", "Oslo"][..], two, Reason::WrongArgument, "rooms: expected 1, got 2"),
            (&["Rome"], "hotel.book()", Reason::MissingArgument, r#"city: expected "Rome" or "NYC", got nothing"#),
            (&["Rome"], "hotel.book(city='Rome', x=1)", Reason::ExtraArgument, "x: expected no such argument, got 1"),
            (&["Rome"], "hotel.find()", Reason::WrongTool, "expected hotel.book, got hotel.find"),
            (&["Rome"], "hotel_book(city='Rome')", Reason::UnknownTool, "there is no tool named `hotel_book`"),
            (&["Rome"], "[]", Reason::NoAction, "hotel.book: expected 1 call, got no call"),
            (
                &["Rome", "Oslo"],
                "hotel.book(city='Oslo')",
                Reason::Incomplete,
                "hotel.book: expected 2 calls, got 1 call",
            ),
            (&[], "hotel.find()", Reason::StrayCall, "hotel.find: expected no call, got 1 call"),
        ] {
            assert_eq!(fault(cities, reply), Some((reason, message.into())));
        }
    }

    #[test]
    fn a_native_call_may_spell_a_dot_as_an_underscore() {
        let call =
            NativeCall { name: "hotel_book".into(), arguments: Ok(from_value(json!({"city": "Rome"})).unwrap()) };
        assert!(match_calls(&tools(), &[book("Rome")], &[Made::native(&call).unwrap()]).passed());
    }
}
