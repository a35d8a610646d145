//! A question that states what the plan has yet to read. Code is written before any row is seen, so such a question is
//! an f-string.

use super::Term;
use crate::base::text::find_word;
use crate::base::value::python::{repr, write_escaped};
use crate::base::value::{Text, Value};
use crate::engine::world::{Field, ToolResult, World};

/// A cell, and how a plan reads it.
#[derive(Debug, Clone)]
pub struct ReadCell {
    pub term: Term,
    pub value: Value,
    /// As an f-string gives it.
    pub text: Text,
    /// The step of the calls dialect that shows it.
    pub step: u32,
}

impl ReadCell {
    /// The plan holds `result` in the variable `key`.
    pub fn new(
        world: &World,
        (key, result): (&Text, &ToolResult),
        row: usize,
        (column, field): (&Text, Field),
        step: u32,
    ) -> Self {
        Self {
            term: Term::Cell { result: Box::new(Term::Variable(key.clone())), row: row as i64, column: column.clone() },
            value: result.cell(world, row, field),
            text: formatted(&result.wire_cell(world, row, field)),
            step,
        }
    }
}

/// Python's `str`.
pub(super) fn formatted(value: &Value) -> Text {
    match value {
        Value::Date(_) | Value::Time(_) | Value::Moment(_) => repr(value).into(),
        _ => value.text(),
    }
}

impl Term {
    /// A text, which reads each of `cells` where it states that cell's value.
    pub fn sentence(mut text: &str, cells: &[ReadCell]) -> Self {
        let literal = |text: &str| Self::Literal(Value::Text(text.into()));
        let first = |text: &str| {
            let places = cells.iter().filter_map(|cell| Some((find_word(text, &cell.text)?, cell)));
            places.min_by_key(|(at, cell)| (*at, std::cmp::Reverse(cell.text.len())))
        };
        let mut parts = Vec::new();
        while let Some((at, cell)) = first(text) {
            parts.extend([literal(&text[..at]), cell.term.clone()]);
            text = &text[at + cell.text.len()..];
        }
        if parts.is_empty() {
            return literal(text);
        }
        parts.push(literal(text));
        Self::Format(parts)
    }
}

pub(super) fn print(parts: &[Term], out: &mut String) {
    out.push_str("f\"");
    for part in parts {
        if let Term::Literal(value) = part {
            match formatted(value) {
                text if memchr::memchr2(b'{', b'}', text.as_bytes()).is_none() => write_escaped(&text, out),
                text => write_escaped(&text.replace('{', "{{").replace('}', "}}"), out),
            }
        } else {
            let mut printed = String::with_capacity(64);
            part.print(&mut printed);
            // Before Python 3.12, an f-string cannot hold its own kind of quotation mark.
            let has_plain_name = memchr::memchr2(b'\'', b'\\', printed.as_bytes()).is_none();
            out.extend(["{", &if has_plain_name { printed.replace('"', "'") } else { printed }, "}"]);
        }
    }
    out.push('"');
}
