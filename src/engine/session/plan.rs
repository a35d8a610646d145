//! The little Python that gold is written in, as types, and how it prints.

use std::cmp::Ordering;
use std::fmt::Write;

use super::sentence;
use crate::base::value::python::{write_joined, write_literal, write_string};
use crate::base::value::{Text, Value};

/// A loop's variables.
pub const LOOP_NUMBER: &str = "number";
pub const LOOP_ROW: &str = "row";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan(pub Vec<Statement>);

#[derive(Debug, Clone, PartialEq)]
pub enum Statement {
    Do {
        target: Option<Text>,
        term: Term,
    },
    If {
        test: Term,
        then: Plan,
        otherwise: Plan,
    },
    /// `for number, row in enumerate(result.search_results, first):`
    For {
        result: Term,
        first: i64,
        body: Plan,
    },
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
    /// `row["column"]`
    LoopCell(Text),
    /// An f-string, whose parts are literal texts, cells and a loop's number.
    Format(Vec<Term>),
    /// `len(result.search_results)`
    Count(Box<Term>),
    /// `sum(row["column"] for row in result.search_results)`
    Sum {
        result: Box<Term>,
        column: Text,
    },
    Compare {
        left: Box<Term>,
        relation: Relation,
        right: Value,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Over,
    AtLeast,
    AtMost,
}

impl Relation {
    pub fn sign(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::Over => ">",
            Self::AtLeast => ">=",
            Self::AtMost => "<=",
        }
    }

    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Over => order.is_gt(),
            Self::AtLeast => order.is_ge(),
            Self::AtMost => order.is_le(),
        }
    }
}

impl Plan {
    /// The plan as Python.
    pub fn print(&self) -> String {
        let mut out = String::with_capacity(256);
        self.print_at(0, &mut out);
        out
    }

    fn print_at(&self, depth: usize, out: &mut String) {
        let line = |text: &str, out: &mut String| {
            if !out.is_empty() {
                out.push('\n');
            }
            (0..depth).for_each(|_| out.push_str("    "));
            out.push_str(text);
        };
        if self.0.is_empty() && depth > 0 {
            line("pass", out);
        }
        for statement in &self.0 {
            match statement {
                Statement::Do { target, term } => {
                    line(target.as_deref().unwrap_or_default(), out);
                    out.push_str(if target.is_some() { " = " } else { "" });
                    term.print(out);
                }
                Statement::If { test, then, otherwise } => {
                    line("if ", out);
                    test.print(out);
                    out.push(':');
                    then.print_at(depth + 1, out);
                    if !otherwise.0.is_empty() {
                        line("else:", out);
                        otherwise.print_at(depth + 1, out);
                    }
                }
                Statement::For { result, first, body } => {
                    line("", out);
                    _ = write!(out, "for {LOOP_NUMBER}, {LOOP_ROW} in enumerate(");
                    result.print(out);
                    _ = write!(out, ".search_results, {first}):");
                    body.print_at(depth + 1, out);
                }
            }
        }
    }

    /// Every term as it is written, in whichever branch, each with the variable that it is assigned to.
    pub fn terms(&self) -> Vec<(Option<&Text>, &Term)> {
        let mut terms = Vec::new();
        for statement in &self.0 {
            match statement {
                Statement::Do { target, term } => terms.push((target.as_ref(), term)),
                Statement::If { test, then, otherwise } => {
                    terms.extend([(None, test)].into_iter().chain(then.terms()).chain(otherwise.terms()));
                }
                Statement::For { result, body, .. } => terms.extend([(None, result)].into_iter().chain(body.terms())),
            }
        }
        terms
    }

    /// Hands over the same terms, to be changed.
    pub fn edit(&mut self, edit: &mut impl FnMut(Option<&mut Text>, &mut Term)) {
        for statement in &mut self.0 {
            match statement {
                Statement::Do { target, term } => edit(target.as_mut(), term),
                Statement::If { test, then, otherwise } => {
                    edit(None, test);
                    then.edit(edit);
                    otherwise.edit(edit);
                }
                Statement::For { result, body, .. } => {
                    edit(None, result);
                    body.edit(edit);
                }
            }
        }
    }
}

impl Term {
    pub fn call(name: &str, named: Vec<(Text, Term)>) -> Self {
        Self::Call { name: name.into(), positional: Vec::new(), named }
    }

    pub fn compare(self, relation: Relation, right: Value) -> Self {
        Self::Compare { left: Box::new(self), relation, right }
    }

    /// The cells that it reads by their place, in their order.
    pub fn cells(&self) -> Vec<&Self> {
        match self {
            Self::Literal(_) | Self::Variable(_) | Self::LoopCell(_) | Self::Count(_) | Self::Sum { .. } => Vec::new(),
            Self::List(items) | Self::Format(items) => items.iter().flat_map(Self::cells).collect(),
            Self::Call { positional, named, .. } => {
                positional.iter().chain(named.iter().map(|(_, term)| term)).flat_map(Self::cells).collect()
            }
            Self::Object(fields) => fields.iter().flat_map(|(_, term)| term.cells()).collect(),
            Self::Compare { left, .. } => left.cells(),
            Self::Cell { .. } => vec![self],
        }
    }

    /// The variable that holds the first cell which it reads.
    pub fn source(&self) -> Option<&Text> {
        let Self::Cell { result, .. } = *self.cells().first()? else { return None };
        if let Self::Variable(name) = &**result { Some(name) } else { None }
    }

    pub(super) fn print(&self, out: &mut String) {
        let column = |name: &str, out: &mut String| {
            out.push('[');
            write_string(name, out);
            out.push(']');
        };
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
                let all = positional.iter().map(|term| (None, term)).chain(named);
                write_joined(out, ['(', ')'], all, |(name, term), out| {
                    if let Some(name) = name {
                        out.push_str(name);
                        out.push('=');
                    }
                    term.print(out);
                });
            }
            Self::Cell { result, row, column: name } => {
                result.print(out);
                out.push_str(".search_results[");
                write_literal(&Value::Int(*row), out);
                out.push(']');
                column(name, out);
            }
            Self::LoopCell(name) => {
                out.push_str(LOOP_ROW);
                column(name, out);
            }
            Self::Count(result) => {
                out.push_str("len(");
                result.print(out);
                out.push_str(".search_results)");
            }
            Self::Sum { result, column: name } => {
                _ = write!(out, "sum({LOOP_ROW}");
                column(name, out);
                _ = write!(out, " for {LOOP_ROW} in ");
                result.print(out);
                out.push_str(".search_results)");
            }
            Self::Compare { left, relation, right } => {
                left.print(out);
                _ = write!(out, " {} ", relation.sign());
                write_literal(right, out);
            }
        }
    }
}
