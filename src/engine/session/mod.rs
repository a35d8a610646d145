//! The typed plan: print it, parse it, run it against a world and a cache.

mod bind;
pub mod cache;
mod calls;
mod executor;
mod host;
mod nest;
mod parse;
pub mod replay;
mod run;
mod sentence;

use std::fmt::Write;

pub use calls::native_built_ins;
#[cfg(test)]
pub use calls::takes_result;
pub use executor::{Checkpoint, Executor, Obtained, Trace};
pub use host::{Datum, Host, ResultId};
pub use nest::{flatten, is_place, nest_terms, nest_values, term_at};
pub use run::Variables;
pub use sentence::ReadCell;

use crate::base::value::python::{write_joined, write_literal, write_string};
use crate::base::value::{Text, Value};

/// Straight-line code: assignments and calls.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan(pub Vec<Statement>);

#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    pub target: Option<Text>,
    pub term: Term,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    Literal(Value),
    Variable(Text),
    /// A list with an item that is not a literal.
    List(Vec<Term>),
    /// A dict with a value that is not a literal.
    Object(Vec<(Text, Term)>),
    Call {
        name: Text,
        positional: Vec<Term>,
        named: Vec<(Text, Term)>,
    },
    /// `result.search_results[row]["column"]`
    Cell {
        result: Box<Term>,
        row: i64,
        column: Text,
    },
    /// An f-string, whose parts are literal texts and cells.
    Format(Vec<Term>),
}

impl Plan {
    /// The plan as Python.
    pub fn print(&self) -> String {
        let mut out = String::with_capacity(256);
        for statement in &self.0 {
            if !out.is_empty() {
                out.push('\n');
            }
            if let Some(target) = &statement.target {
                out.push_str(target);
                out.push_str(" = ");
            }
            statement.term.print(&mut out);
        }
        out
    }
}

impl Term {
    pub fn call(name: &str, named: Vec<(Text, Term)>) -> Self {
        Self::Call { name: name.into(), positional: Vec::new(), named }
    }

    /// The cells that it reads, in their order.
    pub fn cells(&self) -> Vec<&Self> {
        match self {
            Self::Literal(_) | Self::Variable(_) => Vec::new(),
            Self::List(items) | Self::Format(items) => items.iter().flat_map(Self::cells).collect(),
            Self::Call { positional, named, .. } => {
                positional.iter().chain(named.iter().map(|(_, term)| term)).flat_map(Self::cells).collect()
            }
            Self::Object(fields) => fields.iter().flat_map(|(_, term)| term.cells()).collect(),
            Self::Cell { .. } => vec![self],
        }
    }

    /// The variable that holds the first cell which it reads.
    pub fn source(&self) -> Option<&Text> {
        let Self::Cell { result, .. } = *self.cells().first()? else { return None };
        if let Self::Variable(name) = &**result { Some(name) } else { None }
    }

    fn print(&self, out: &mut String) {
        match self {
            Self::Format(parts) => sentence::print(parts, out),
            Self::Literal(value) => write_literal(value, out),
            Self::Variable(name) => out.push_str(name),
            Self::List(items) => write_joined(out, ['[', ']'], items, Self::print),
            Self::Object(fields) => write_joined(out, ['{', '}'], fields, |(name, term), out| {
                write_string(name, out);
                out.push_str(": ");
                term.print(out);
            }),
            Self::Call { name, positional, named } => {
                out.push_str(name);
                let named = named.iter().map(|(name, term)| (Some(name), term));
                write_joined(
                    out,
                    ['(', ')'],
                    positional.iter().map(|term| (None, term)).chain(named),
                    |(name, term), out| {
                        if let Some(name) = name {
                            out.push_str(name);
                            out.push('=');
                        }
                        term.print(out);
                    },
                );
            }
            Self::Cell { result, row, column } => {
                result.print(out);
                _ = write!(out, ".search_results[{row}][");
                write_string(column, out);
                out.push(']');
            }
        }
    }
}
