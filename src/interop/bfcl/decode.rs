//! Reads the calls in a text reply, such as `[f(a=1), g.h(b="x")]`, as BFCL does.

use ruff_python_ast::{Expr, ExprCall, Operator, Stmt, UnaryOp};

use super::matcher::{Given, Made};
use crate::base::fault::{Fault, Reason};
use crate::base::value::python::{self, literal, unparse};
use crate::base::value::{Text, Value};
use crate::engine::session::{Term, plain};
use crate::eval::chat::{without_reasoning, written_calls};

/// The special tokens that Llama and LFM put around calls in Python.
const PYTHON_TOKENS: [&str; 5] =
    ["<|python_tag|>", "<|python_start|>", "<|python_end|>", "<|tool_call_start|>", "<|tool_call_end|>"];

/// The calls in a reply as its model wrote it: after any reasoning, in Python or as JSON. BFCL has a handler for each
/// model to do this. Prose holds no call.
pub fn decode_raw(reply: &str, is_tool: &impl Fn(&str) -> bool) -> Result<Vec<Made>, Fault> {
    let as_python = |text: &str| if text.contains('(') { decode(text) } else { Ok(Vec::new()) };
    let plain = as_python(reply);
    if plain.as_ref().is_ok_and(|made| !made.is_empty()) || starts_as_python(reply) {
        return plain;
    }
    let mut text = without_reasoning(reply)?;
    if text.contains('|') {
        text = PYTHON_TOKENS.iter().fold(text.into_owned(), |text, token| text.replace(token, "")).into();
    }
    let written = if starts_as_python(&text) { Vec::new() } else { written_calls(&text, is_tool) };
    match written[..] {
        [] if text.trim() == reply => plain,
        [] => as_python(text.trim()),
        _ => written.iter().map(Made::native).collect(),
    }
}

/// Whether it opens with a call, or a list of them. Such a reply is read by BFCL's rules alone.
pub fn starts_as_python(text: &str) -> bool {
    let call = text.trim_start_matches(|c: char| c.is_whitespace() || c == '`' || c == '[');
    let rest = call.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
    rest.len() < call.len() && rest.starts_with('(')
}

pub fn decode(reply: &str) -> Result<Vec<Made>, Fault> {
    let text = reply.trim_matches(['`', '\n', ' ']);
    let (open, close) = (if text.starts_with('[') { "" } else { "[" }, if text.ends_with(']') { "" } else { "]" });
    let code = [open, text, close].concat();
    plain::call_list(&code)
        .and_then(|calls| calls.into_iter().map(of_plain).collect())
        .map_or_else(|| of_tree(&code), Ok)
}

fn of_plain(call: Term) -> Option<Made> {
    let Term::Call { name, named, .. } = call else { return None };
    let arguments = named.into_iter().map(|(name, term)| match term {
        Term::Literal(value) => Some((name, Given::Value(value))),
        Term::Variable(word) => Some((name, Given::Value(Value::Text(word)))),
        _ => None,
    });
    Some(Made { name, arguments: arguments.collect::<Option<_>>()?, native: false })
}

fn of_tree(code: &str) -> Result<Vec<Made>, Fault> {
    let statements = python::parse_like_ast(code)?;
    let not_calls = || Fault::new(Reason::Syntax, "the reply is not a list of calls, such as [f(a=1)]");
    let [Stmt::Expr(statement)] = &statements[..] else { return Err(not_calls()) };
    let list = statement.value.as_list_expr().ok_or_else(not_calls)?;
    list.iter().map(|item| made(item.as_call_expr().ok_or_else(not_calls)?)).collect()
}

fn made(call: &ExprCall) -> Result<Made, Fault> {
    let mut arguments = Vec::with_capacity(call.arguments.keywords.len());
    for keyword in &call.arguments.keywords {
        let mut is_foreign = false;
        let given = match (&keyword.value, &mut is_foreign) {
            (Expr::Tuple(tuple), is_foreign) => Given::Tuple(items(&tuple.elts, is_foreign)?),
            (other, is_foreign) => Given::Value(value(other, is_foreign)?),
        };
        let given = if is_foreign { Given::Foreign(unparse(&keyword.value)) } else { given };
        set(&mut arguments, keyword.arg.as_ref().map_or("**", |name| name.as_str()).into(), given);
    }
    Ok(Made { name: dotted_name(&call.func), arguments, native: false })
}

/// As in a dict, a repeated name keeps its last value.
fn set<T>(fields: &mut Vec<(Text, T)>, name: Text, value: T) {
    match fields.iter_mut().find(|(known, _)| *known == name) {
        Some(field) => field.1 = value,
        None => fields.push((name, value)),
    }
}

fn dotted_name(function: &Expr) -> Text {
    match function {
        Expr::Name(name) => name.id.as_str().into(),
        Expr::Attribute(attribute) => match dotted_name(&attribute.value) {
            owner if owner.is_empty() => attribute.attr.as_str().into(),
            owner => owner + "." + &attribute.attr,
        },
        _ => Text::default(),
    }
}

fn items(items: &[Expr], is_foreign: &mut bool) -> Result<Value, Fault> {
    items.iter().map(|item| value(item, is_foreign)).collect()
}

/// Sets `is_foreign` where BFCL reads a value that JSON cannot hold, and fails where BFCL raises.
fn value(expr: &Expr, is_foreign: &mut bool) -> Result<Value, Fault> {
    let unreadable = || {
        let source: String = unparse(expr).chars().take(200).collect();
        Fault::new(Reason::Syntax, format!("`{source}` is not a value that BFCL reads"))
    };
    let read = match expr {
        Expr::Name(name) => Some(name.id.as_str().into()),
        Expr::EllipsisLiteral(_) => Some("...".into()),
        Expr::List(list) => Some(items(&list.elts, is_foreign)?),
        Expr::Tuple(tuple) => items(&tuple.elts, is_foreign).map(|_| None)?,
        Expr::Dict(dict) => {
            let mut fields = Vec::new();
            for item in dict {
                let key = value(item.key.as_ref().ok_or_else(unreadable)?, is_foreign)?;
                *is_foreign |= key.as_str().is_none();
                set(&mut fields, key.as_str().unwrap_or_default().into(), value(&item.value, is_foreign)?);
            }
            Some(Value::Object(fields.into()))
        }
        // BFCL negates whatever the operator is.
        Expr::UnaryOp(unary) if unary.operand.is_number_literal_expr() || unary.operand.is_boolean_literal_expr() => {
            number(&unary.operand).and_then(negative)
        }
        Expr::BinOp(_) => Some(computed(expr).ok_or_else(unreadable)?),
        Expr::Call(call) if !call.arguments.keywords.is_empty() => {
            let Made { name, arguments, .. } = made(call)?;
            let plain = |(name, given)| if let Given::Value(value) = given { Some((name, value)) } else { None };
            let arguments: Option<_> = arguments.into_iter().map(plain).collect();
            arguments.map(|arguments| Value::Object([(name, Value::Object(arguments))].into()))
        }
        Expr::Call(_) | Expr::Subscript(_) => Some(unparse(expr).as_str().into()),
        Expr::NumberLiteral(_) => number(expr),
        _ if expr.is_literal_expr() => literal(expr),
        _ => return Err(unreadable()),
    };
    *is_foreign |= read.is_none();
    Ok(read.unwrap_or_default())
}

/// A whole number too large for 64 bits becomes a float, as it does when an answer file is read.
fn number(expr: &Expr) -> Option<Value> {
    match literal(expr) {
        Some(Value::Bool(truth)) => Some(Value::Int(truth.into())),
        None => unparse(expr).parse().ok().map(Value::Float),
        other => other,
    }
}

fn negative(number: Value) -> Option<Value> {
    match number {
        Value::Int(whole) => whole.checked_neg().map(Value::Int),
        other => other.as_f64().map(|number| Value::Float(-number)),
    }
}

/// BFCL hands arithmetic to `eval`. This covers literals, which is all that `eval` has in scope there.
fn computed(expr: &Expr) -> Option<Value> {
    const LONGEST: usize = 4096;
    let (left, operator, right) = match expr {
        Expr::BinOp(operation) => (computed(&operation.left)?, operation.op, computed(&operation.right)?),
        Expr::UnaryOp(unary) if unary.op == UnaryOp::USub => return negative(computed(&unary.operand)?),
        Expr::NumberLiteral(_) => return number(expr),
        _ => return literal(expr),
    };
    let whole = match (&left, operator, &right) {
        (Value::Text(a), Operator::Add, Value::Text(b)) => return Some(Value::Text(a.clone() + b)),
        (Value::List(a), Operator::Add, Value::List(b)) => return Some(a.iter().chain(b.iter()).cloned().collect()),
        (Value::List(items), Operator::Mult, &Value::Int(times)) => {
            let times =
                usize::try_from(times).ok().filter(|times| times.saturating_mul(left.to_string().len()) < LONGEST)?;
            return Some((0..times).flat_map(|_| items.iter().cloned()).collect());
        }
        (&Value::Int(a), _, &Value::Int(b)) => match operator {
            Operator::Add => a.checked_add(b),
            Operator::Sub => a.checked_sub(b),
            Operator::Mult => a.checked_mul(b),
            Operator::Pow => u32::try_from(b).ok().and_then(|power| a.checked_pow(power)),
            Operator::FloorDiv if b > 0 => Some(a.div_euclid(b)),
            Operator::Mod if b > 0 => Some(a.rem_euclid(b)),
            Operator::BitXor => Some(a ^ b),
            _ => None,
        },
        _ => None,
    };
    let (a, b) = (left.as_f64()?, right.as_f64()?);
    let float = match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::Div => a / b,
        Operator::Pow => libm::pow(a, b),
        Operator::FloorDiv => (a / b).floor(),
        Operator::Mod => a - b * (a / b).floor(),
        _ => f64::NAN,
    };
    whole.map(Value::Int).or(float.is_finite().then_some(Value::Float(float)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_positional_arguments_and_repeats_do_not_count() {
        for reply in ["```\n[a.b(x=1)]\n```", "a.b(x=1)", "[a.b(x=1)", "[a.b(7, x=1)]", "[a.b(x=2, x=1)]"] {
            assert_eq!(decode(reply), decode("[a.b(x=1)]"), "{reply}");
        }
        assert_eq!(decode("a.b()").unwrap()[0].name, "a.b");
    }

    #[test]
    fn plain_calls_are_read_as_their_tree_is() {
        for code in ["[]", "[a . b(7, x=-1.50, y=word,\n z={'k': [None, \"\"]}), match(type=True),]"] {
            assert!(plain::call_list(code).is_some(), "{code}");
            assert_eq!(decode(code), of_tree(code));
        }
    }

    #[test]
    fn expressions_have_the_values_that_bfcl_gives_them() {
        for (expression, value) in [
            ("2 ** 3 - 7 // 2", "5"),
            ("-1 / 4", "-0.25"),
            ("+1", "-1"),
            ("[0] * 2 + [1]", "[0, 0, 1]"),
            ("true", "'true'"),
            (r#"g( "a",1 )"#, r#""g('a', 1)""#),
            ("g(a=1)", "{'g': {'a': 1}}"),
        ] {
            assert_eq!(decode(&format!("f(x={expression})")).unwrap(), decode(&format!("f(x={value})")).unwrap());
        }
    }

    #[test]
    fn what_bfcl_cannot_decode_is_a_syntax_fault() {
        let values = ["f(x=a.b)", "f(x=a + 1)", "f(x=1 / 0)", "f(x={1})", "f(x=[0] * 10 ** 12)"];
        for reply in ["```python\n[f()]```", "Sure: [f()]", "[f()]\n[g()]", "[f(), 1]"].iter().chain(&values) {
            assert_eq!(decode(reply).unwrap_err().reason, Reason::Syntax, "{reply}");
        }
    }
}
