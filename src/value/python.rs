//! Values as Python literals, and the one guarded way into the Python parser.

use std::fmt::Write;

use ruff_python_ast::{Expr, Number, Stmt, UnaryOp};

use super::Value;

/// The most code that a reply may hold, in bytes.
pub const CODE_LIMIT: usize = 64 << 10;
/// The deepest that code may nest.
pub const DEPTH_LIMIT: usize = 100;

/// Why code was not parsed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unparsed {
    Syntax(String),
    Limit(String),
}

/// Parses untrusted code.
pub fn parse(code: &str) -> Result<Vec<Stmt>, Unparsed> {
    if code.len() > CODE_LIMIT {
        return Err(Unparsed::Limit(format!("the code is over the limit of {} KB", CODE_LIMIT >> 10)));
    }
    match ruff_python_parser::parse_module(code) {
        Ok(parsed) => Ok(parsed.into_syntax().body.into_iter().collect()),
        Err(error) => Err(Unparsed::Syntax(error.error.to_string())),
    }
}

/// The value of a literal, as `ast.literal_eval` gives it. Tuples become lists.
pub fn literal(expr: &Expr) -> Option<Value> {
    Some(match expr {
        Expr::NoneLiteral(_) => Value::Null,
        Expr::BooleanLiteral(truth) => Value::Bool(truth.value),
        Expr::StringLiteral(text) => text.value.to_str().into(),
        Expr::NumberLiteral(number) => match &number.value {
            Number::Int(whole) => Value::Int(whole.as_i64()?),
            Number::Float(number) => Value::Float(*number),
            Number::Complex { .. } => return None,
        },
        Expr::UnaryOp(unary) if unary.operand.is_number_literal_expr() => match (unary.op, literal(&unary.operand)?) {
            (UnaryOp::USub, Value::Int(number)) => Value::Int(-number),
            (UnaryOp::USub, Value::Float(number)) => Value::Float(-number),
            (UnaryOp::UAdd, number) => number,
            _ => return None,
        },
        Expr::List(list) => list.elts.iter().map(literal).collect::<Option<_>>()?,
        Expr::Tuple(tuple) => tuple.elts.iter().map(literal).collect::<Option<_>>()?,
        Expr::Dict(dict) => {
            let fields = dict.items.iter().map(|item| {
                Some((item.key.as_ref()?.as_string_literal_expr()?.value.to_str().into(), literal(&item.value)?))
            });
            Value::Object(fields.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

pub fn repr(value: &Value) -> String {
    let mut out = String::new();
    write_literal(value, &mut out);
    out
}

/// Writes a value as a literal that CPython reads back. Dates and times become strings.
pub fn write_literal(value: &Value, out: &mut String) {
    match value {
        Value::Text(text) => write_string(text, out),
        Value::Date(_) | Value::Time(_) | Value::Moment(_) => _ = write!(out, "\"{value}\""),
        Value::List(items) => write_joined(out, ['[', ']'], items, write_literal),
        Value::Object(fields) => write_joined(out, ['{', '}'], fields, |(name, value), out| {
            write_string(name, out);
            out.push_str(": ");
            write_literal(value, out);
        }),
        _ => _ = write!(out, "{value}"),
    }
}

/// Writes items between brackets, with commas.
pub fn write_joined<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(T, &mut String),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push_str(", ");
        }
        write(item, out);
    }
    out.push(close);
}

pub fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for letter in text.chars() {
        match letter {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            // Text from a user's table must not close the tag or the fence that a plan stands in.
            '<' | '`' | '\0'..' ' | '\x7f' => _ = write!(out, "\\x{:02x}", letter as u32),
            _ => out.push(letter),
        }
    }
    out.push('"');
}
