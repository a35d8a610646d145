//! Whether one argument is right. The oddities here are BFCL's, kept so that scores equal the leaderboard's.

use std::mem::{Discriminant, discriminant};

use super::matcher::{Accept, Given, Schema};
use super::plain;
use crate::base::value::Value;
use crate::base::value::python::equal;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mismatch {
    Type,
    Value,
}

type Type = Discriminant<Value>;

fn named_type(name: &Value) -> Type {
    discriminant(&match name.items().iter().filter_map(Value::as_str).find(|name| *name != "null") {
        Some("integer") => Value::Int(0),
        Some("float" | "number") => Value::Float(0.0),
        Some("boolean") => Value::Bool(false),
        Some("array" | "tuple") => Value::List(Default::default()),
        Some("dict" | "object") => Value::Object(Default::default()),
        // BFCL takes `any` for a string too.
        _ => "".into(),
    })
}

pub fn is_blank(value: &Value) -> bool {
    value.as_str() == Some("")
}

pub fn compare(name: &str, schema: &Schema, accept: &Accept, given: &Given) -> Result<(), Mismatch> {
    let given = match given {
        Given::Value(value) => value,
        Given::Tuple(items) if schema.kind.as_str() == Some("tuple") => items,
        Given::Tuple(_) | Given::Foreign(_) => return Err(Mismatch::Type),
    };
    let is_right = match accept {
        Accept::Alternatives(alternatives) => is_among(schema, alternatives, given)?,
        Accept::OneOf { .. } if schema.kind.as_str() == Some("integer") && matches!(given, Value::Float(_)) => {
            return Err(Mismatch::Type);
        }
        Accept::OneOf { values, .. } => values.iter().any(|value| plain::is_same(name, value, given)),
        Accept::FreeText { .. } => given.as_str().is_some_and(|text| !text.trim().is_empty()),
    };
    if is_right { Ok(()) } else { Err(Mismatch::Value) }
}

fn answer_type(alternatives: &[Value]) -> Option<Type> {
    alternatives.iter().find(|value| !is_blank(value)).map(discriminant)
}

fn is_among(schema: &Schema, alternatives: &[Value], given: &Value) -> Result<bool, Mismatch> {
    let declared = named_type(&schema.kind);
    let given = match given {
        Value::Int(whole) if declared == discriminant(&Value::Float(0.0)) => &Value::Float(*whole as f64),
        other => other,
    };
    let (answered, item_type) = (answer_type(alternatives), schema.items.field("type").map(named_type));
    let fits = match (given, item_type) {
        _ if discriminant(given) != declared => answered == Some(discriminant(given)),
        (Value::List(items), Some(item_type)) => alternatives.iter().any(|alternative| {
            let Value::List(answers) = alternative else { return true };
            items.iter().map(discriminant).all(|kind| kind == item_type || Some(kind) == answer_type(answers))
        }),
        _ => true,
    };
    if !fits {
        return Err(Mismatch::Type);
    }
    // An answer of another type than the schema's stands for a variable's name, and is compared as it is.
    let is_variable = answered.is_some_and(|answered| answered != declared);
    let of_dicts = item_type == Some(discriminant(&Value::Object(Default::default())));
    Ok(alternatives.iter().any(|alternative| match (given, alternative) {
        _ if is_variable => equal(given, alternative),
        (Value::Object(_), _) => dict_fits(given, alternative),
        (Value::List(items), Value::List(answers)) => {
            pairwise(items, answers, if of_dicts { dict_fits } else { alike })
        }
        (Value::List(items), _) => items.is_empty() && is_blank(alternative),
        _ => alike(given, alternative),
    }))
}

fn pairwise(a: &[Value], b: &[Value], test: fn(&Value, &Value) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| test(a, b))
}

fn dict_fits(given: &Value, answer: &Value) -> bool {
    let (Value::Object(fields), Value::Object(answers)) = (given, answer) else { return false };
    let is_right =
        |name, value| answer.field(name).is_some_and(|right| right.items().iter().any(|it| alike(value, it)));
    fields.iter().all(|(name, value)| is_right(name, value))
        && answers.iter().all(|(name, right)| given.field(name).is_some() || right.items().iter().any(is_blank))
}

fn alike(a: &Value, b: &Value) -> bool {
    let (Value::Text(a), Value::Text(b)) = (a, b) else { return equal(a, b) };
    a == b || standard(a) == standard(b)
}

pub fn standard(text: &str) -> String {
    text.replace([' ', ',', '.', '/', '-', '_', '*', '^'], "").to_lowercase().replace('\'', "\"")
}

/// An alternative as a model would write it: each key of a dict takes its first value.
pub fn example(alternative: &Value) -> Value {
    match alternative {
        Value::List(items) => items.iter().map(example).collect(),
        Value::Object(fields) => {
            let first = |right: &Value| right.items().iter().find(|value| !is_blank(value)).cloned();
            Value::Object(fields.iter().filter_map(|(name, right)| Some((name.clone(), first(right)?))).collect())
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::decode::decode;
    use super::*;

    #[test]
    fn arguments_are_judged_as_bfcl_judges_them() {
        // Each is a type, its items' type, the alternatives, arguments that pass, and arguments that fail.
        type Texts = &'static [&'static str];
        let cases: &[(&str, &str, &str, Texts, Texts)] = &[
            ("string", "", r#"["St. John's"]"#, &[r#"'st john"s'"#], &["'St Johns'", "1"]),
            ("string", "", r#"["", "a"]"#, &["a", "'-'"], &["None"]),
            ("integer", "", "[1]", &["1", "3 - 2"], &["1.0", "True", "'1'"]),
            ("float", "", "[0.5, 2.0]", &["2", "1 / 2"], &["0.5000001"]),
            ("float", "", "[2]", &["2", "2.0"], &["'2'"]),
            ("integer", "", r#"["data['n']"]"#, &[r#"data["n"]"#], &["\"DATA['n']\""]),
            ("string", "", r#"[null, "a"]"#, &["None", "'a'"], &["'A'"]),
            ("any", "", "[3]", &["3"], &["3.0"]),
            ("array", "string", r#"[["a b", "c"]]"#, &["['AB', 'c']"], &["['c', 'a b']", "('a b', 'c')", "[]"]),
            ("array", "float", "[[1.0]]", &["[1.0]"], &["[1]"]),
            ("array", "float", r#"["", [1.0]]"#, &["[1]", "[True]", "[]"], &["['1']"]),
            ("array", "array", r#"[[["a"]]]"#, &["[['a']]"], &["[['A']]", "[('a',)]"]),
            ("tuple", "float", "[[1.5, 2.5]]", &["(1.5, 2.5)", "[1.5, 2.5]"], &["(2.5, 1.5)"]),
            ("dict", "", r#"[{"a": ["x", "y"], "b": ["", 1]}]"#, &["{'a': 'Y'}", "{'b': 1.0, 'a': x}"], &["{'b': 1}"]),
            ("dict", "", r#"[{"a": [["x"]]}]"#, &["{'a': ['x']}"], &["{'a': ['X']}", "{'a': ['x'], 'c': 1}", "{1: 2}"]),
            ("array", "dict", r#"[[{"a": [1]}, {"a": [2]}]]"#, &["[{'a': 1}, {'a': 2}]"], &["[{'a': 2}, {'a': 1}]"]),
        ];
        for &(kind, items, alternatives, right, wrong) in cases {
            let items =
                if items.is_empty() { Value::Null } else { Value::Object([("type".into(), items.into())].into()) };
            let schema = Schema { kind: kind.into(), items };
            let accept = Accept::Alternatives(serde_json::from_str(alternatives).unwrap());
            for argument in right.iter().chain(wrong) {
                let given = &decode(&format!("f(x={argument})")).unwrap()[0].arguments[0].1;
                assert_eq!(
                    compare("x", &schema, &accept, given).is_ok(),
                    right.contains(argument),
                    "{alternatives} {argument}"
                );
            }
        }
    }
}
