//! Values as Python literals, and the one guarded way into the Python parser.

use std::fmt::Write;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Number, Pattern, Stmt, UnaryOp};
use ruff_python_codegen::{Generator, Indentation};
use ruff_python_parser::{Mode, ParseErrorType, ParseOptions};
use ruff_source_file::LineEnding;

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

/// Parses untrusted code. The tree is at most about [`DEPTH_LIMIT`] deep, so callers may recurse over it.
pub fn parse(code: &str) -> Result<Vec<Stmt>, Unparsed> {
    parse_allowing(code, |_| false)
}

/// Parses as `ast.parse` does, which the papers' evaluators call. It lets a call repeat a keyword.
pub fn parse_like_ast(code: &str) -> Result<Vec<Stmt>, Unparsed> {
    parse_allowing(code, |error| matches!(error, ParseErrorType::DuplicateKeywordArgumentError(_)))
}

/// An expression's text, as `ast.unparse` gives it.
pub fn unparse(expr: &Expr) -> String {
    Generator::new(&Indentation::default(), LineEnding::Lf).with_mode(ruff_python_codegen::Mode::AstUnparse).expr(expr)
}

fn parse_allowing(code: &str, allowed: fn(&ParseErrorType) -> bool) -> Result<Vec<Stmt>, Unparsed> {
    // The parser bounds its own recursion, but it builds `1+1+…` and `a.b.c…` in a loop, a level for every two bytes,
    // and dropping that tree recurses. So code that could be deep enough to matter gets a stack to match.
    const SHORT: usize = 2 << 10;
    const STACK_PER_BYTE: usize = 1 << 10;
    if code.len() <= SHORT {
        return parse_on_this_stack(code, allowed);
    }
    if code.len() > CODE_LIMIT {
        return Err(Unparsed::Limit(format!("the code is over the limit of {} KB", CODE_LIMIT >> 10)));
    }
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(code.len() * STACK_PER_BYTE);
        match parser.spawn_scoped(scope, || parse_on_this_stack(code, allowed)) {
            Ok(parser) => parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => Err(Unparsed::Limit(format!("there is no room to parse code this long: {error}"))),
        }
    })
}

/// The statement around the nesting and the leaf inside it are levels to the parser, but not to a reader.
const TREE_DEPTH_LIMIT: usize = DEPTH_LIMIT + 2;

fn parse_on_this_stack(code: &str, allowed: fn(&ParseErrorType) -> bool) -> Result<Vec<Stmt>, Unparsed> {
    let options = ParseOptions::from(Mode::Module).with_max_recursion_depth(TREE_DEPTH_LIMIT as u16);
    let parsed = ruff_python_parser::parse_unchecked(code, options).try_into_module().expect("parsed as a module");
    let mut depth = Depth::default();
    depth.visit_body(parsed.suite());
    if depth.exceeded || parsed.errors().iter().any(|error| error.error == ParseErrorType::RecursionLimitExceeded) {
        return Err(Unparsed::Limit(format!("the code is nested over the limit of {DEPTH_LIMIT} deep")));
    }
    match parsed.errors().iter().find(|error| !allowed(&error.error)) {
        Some(error) => {
            let line = memchr::memchr_iter(b'\n', &code.as_bytes()[..error.location.start().to_usize()]).count() + 1;
            Err(Unparsed::Syntax(format!("line {line}: {}", error.error)))
        }
        None => Ok(parsed.into_suite().into_iter().collect()),
    }
}

/// Walks a tree no further down than the limit.
#[derive(Default)]
struct Depth {
    now: usize,
    exceeded: bool,
}

impl Depth {
    fn descend(&mut self, walk: impl FnOnce(&mut Self)) {
        self.exceeded |= self.now == TREE_DEPTH_LIMIT;
        if !self.exceeded {
            self.now += 1;
            walk(self);
            self.now -= 1;
        }
    }
}

impl Visitor<'_> for Depth {
    fn visit_stmt(&mut self, stmt: &Stmt) {
        self.descend(|depth| visitor::walk_stmt(depth, stmt));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.descend(|depth| visitor::walk_expr(depth, expr));
    }

    fn visit_pattern(&mut self, pattern: &Pattern) {
        self.descend(|depth| visitor::walk_pattern(depth, pattern));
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

/// Python's `==`: `True` equals `1`, and a dict's order does not count.
pub fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Bool(truth), number) | (number, Value::Bool(truth)) if number.as_f64().is_some() => {
            number.as_i64() == Some(i64::from(*truth))
        }
        (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| equal(a, b)),
        (Value::Object(fields), Value::Object(others)) => {
            fields.len() == others.len()
                && fields.iter().all(|(name, value)| b.field(name).is_some_and(|other| equal(value, other)))
        }
        _ => a == b,
    }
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
        Value::Date(_) | Value::Time(_) | Value::Moment(_) => write_string(&value.text(), out),
        Value::List(items) => write_joined(out, ['[', ']'], items.iter(), write_literal),
        Value::Object(fields) => write_joined(out, ['{', '}'], fields.iter(), |(name, value), out| {
            write_string(name, out);
            out.push_str(": ");
            write_literal(value, out);
        }),
        _ => _ = value.write(out),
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
    write_escaped(text, out);
    out.push('"');
}

/// Writes what stands between a string's quotes.
pub fn write_escaped(mut text: &str, out: &mut String) {
    // Text from a user's table must not close the tag or the fence that a plan stands in.
    while let Some(at) = text.bytes().position(|byte| matches!(byte, b'"' | b'\\' | b'<' | b'`' | 0..b' ' | 0x7f)) {
        out.push_str(&text[..at]);
        match text.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            byte => _ = write!(out, "\\x{byte:02x}"),
        }
        text = &text[at + 1..];
    }
    out.push_str(text);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is a start, a part to repeat, a middle, a second part to repeat as often, and an end.
    const NESTINGS: &[[&str; 5]] = &[
        ["x = ", "[", "1", "]", ""],
        ["x = ", "(", "1", ")", ""],
        ["x = ", "{1:", "1", "}", ""],
        ["x = ", "f(a=", "1", ")", ""],
        ["x = ", "a[", "1", "]", ""],
        ["x = 1", "+1", "", "", ""],
        ["x = 1", "**1", "", "", ""],
        ["x = ", "-", "1", "", ""],
        ["x = ", "not ", "1", "", ""],
        ["x = a", ".b", "", "", ""],
        ["x = a", "()", "", "", ""],
        ["x = a", "[0]", "", "", ""],
        ["x = ", "lambda:", "1", "", ""],
        ["x = ", "lambda a=", "1", ":1", ""],
        ["x = ", "1 if 1 else ", "1", "", ""],
        ["x = ", "f'{", "1", "}'", ""],
        ["x = ", "[1 for a in ", "b", "]", ""],
        ["a", ".b", "", "", " = 1"],
        ["match a:\n case ", "[", "1", "]", ": pass"],
        ["match a:\n case a", ".b", "", "", ": pass"],
    ];

    fn nested([start, open, middle, close, end]: [&str; 5], depth: usize) -> String {
        [start, &open.repeat(depth), middle, &close.repeat(depth), end].concat()
    }

    fn on_a_small_stack(test: fn()) {
        std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
    }

    #[test]
    fn deep_code_is_refused_at_any_length() {
        on_a_small_stack(|| {
            for &nesting in NESTINGS {
                let step = nesting[1].len() + nesting[3].len();
                assert!(parse(&nested(nesting, DEPTH_LIMIT / 2 - 1)).is_ok(), "{nesting:?}");
                for depth in [DEPTH_LIMIT + 3, 2000 / step, 2100 / step, (CODE_LIMIT - 40) / step, 100_000] {
                    assert!(matches!(parse(&nested(nesting, depth)), Err(Unparsed::Limit(_))), "{nesting:?} {depth}");
                }
            }
        });
    }

    #[test]
    fn deep_code_that_is_also_broken_is_refused() {
        on_a_small_stack(|| {
            for part in ["(", "[", "1+", "a.", "async ", "f'{a:{", "*", "await ", "yield ", "if a:", "(a:=", "@a."] {
                for start in ["", "match a:\n case ", "del ", "with "] {
                    for length in [2000, CODE_LIMIT - 40] {
                        assert!(parse(&format!("{start}{} )", part.repeat(length / part.len()))).is_err(), "{part}");
                    }
                }
            }
        });
    }

    #[test]
    fn the_limit_is_on_depth_and_not_on_length() {
        assert!(parse(&nested(NESTINGS[0], DEPTH_LIMIT)).is_ok());
        assert!(parse(&nested(NESTINGS[0], DEPTH_LIMIT + 1)).is_err());
        assert_eq!(parse(&"x = f(a.b + 1, '((((')\n".repeat(2000)).unwrap().len(), 2000);
    }

    #[test]
    fn a_syntax_error_names_its_line() {
        assert!(matches!(parse("a = 1\nb = = 2"), Err(Unparsed::Syntax(message)) if message.starts_with("line 2: ")));
    }
}
