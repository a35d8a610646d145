//! Turns Python that Monty lacks into calls of the prelude. Every line keeps its number.

use std::collections::{BTreeMap, BTreeSet};

use ruff_python_ast::helpers::any_over_body;
use ruff_python_ast::visitor::source_order::{self, SourceOrderVisitor};
use ruff_python_ast::{Alias, Arguments, CmpOp, Expr, ExprAttribute, ExprGenerator, Operator, Stmt, StmtImportFrom};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::gaps::NATIVE_MODULES;
use super::prelude;
use crate::base::fault::{Fault, Reason};
use crate::base::value::python;

const ORDERINGS: &[&str] = &["sorted", "sort", "min", "max", "nsmallest", "nlargest", "groupby"];

pub struct Program {
    pub source: String,
    /// How many lines stand before the code's first.
    pub prelude_lines: u32,
}

pub fn rewrite(code: &str) -> Result<Program, Fault> {
    let statements = python::parse(code)?;
    let (has_durations, has_sets) = (code.contains("datetime"), any_over_body(&statements, makes_set));
    let mut rewriter = Rewriter { code, has_durations, has_sets, ..Rewriter::default() };
    rewriter.visit_body(&statements);
    if rewriter.returns_outside {
        return Err(Fault::new(Reason::Syntax, "`return` outside a function"));
    }
    rewriter.insert(TextSize::of(code), "");
    let mut source = prelude::source(rewriter.needs.iter().map(String::as_str));
    for name in rewriter.builtins {
        source.extend([name, " = _builtin_", name, "\n"]);
    }
    let prelude_lines = source.lines().count() as u32;
    // The value of a last expression would be copied out of the interpreter for nothing.
    source.extend([&rewriter.out, "\npass"]);
    Ok(Program { source, prelude_lines })
}

/// Copies the code from left to right, so edits must be made in that order.
#[derive(Default)]
struct Rewriter<'a> {
    code: &'a str,
    copied: TextSize,
    out: String,
    /// The prelude's definitions that the output uses.
    needs: BTreeSet<String>,
    /// Built-in names that the prelude replaces.
    builtins: BTreeSet<&'a str>,
    /// Each imported module, by the name that the code knows it by.
    modules: BTreeMap<&'a str, &'a str>,
    /// Where a generator starts that `next`, `any` or `all` may leave unfinished, and the truth that ends it.
    stops: BTreeMap<TextSize, &'static str>,
    /// The attributes that are passed as functions.
    callbacks: Vec<TextRange>,
    has_durations: bool,
    has_sets: bool,
    /// How many function definitions are open.
    functions: usize,
    returns_outside: bool,
}

impl<'a> Rewriter<'a> {
    fn replace(&mut self, range: TextRange, text: &str) {
        self.out.extend([&self.code[TextRange::new(self.copied, range.start())], text]);
        self.out.extend(self.code[range].matches('\n').skip(text.matches('\n').count()).map(|_| " \\\n"));
        self.copied = range.end();
    }

    fn insert(&mut self, at: TextSize, text: &str) {
        self.replace(TextRange::empty(at), text);
    }

    fn need(&mut self, definition: &str) {
        self.needs.insert(definition.into());
    }

    /// Opens a call of a prelude function, in place of `range`.
    fn open(&mut self, range: TextRange, function: &str, first_arguments: &str) {
        self.need(function);
        // `in(a)%b` must not become one name with the function's.
        let touches_word = self.code[..range.start().to_usize()].ends_with(char::is_alphanumeric);
        self.replace(range, &format!("{}{function}({first_arguments}", if touches_word { " " } else { "" }));
    }

    fn wrap(&mut self, expr: &'a Expr, function: &str, first_arguments: &str) {
        self.open(TextRange::empty(expr.start()), function, first_arguments);
        self.visit_expr(expr);
        self.insert(expr.end(), ")");
    }

    /// The next `symbol` after an operand. Only brackets, space and comments can stand in between.
    fn find(&self, symbol: &str, mut at: TextSize) -> TextRange {
        loop {
            let rest = &self.code[at.to_usize()..];
            if rest.starts_with(symbol) {
                return TextRange::at(at, TextSize::of(symbol));
            }
            at += TextSize::new(if rest.starts_with('#') { rest.find(['\n', '\r']).unwrap_or(1) as u32 } else { 1 });
        }
    }

    fn member(&mut self, module: &str, name: &str) -> Option<String> {
        let definition = format!("_{module}__{name}");
        prelude::defines(&definition).then(|| {
            self.need(&definition);
            definition
        })
    }

    fn lacking(&mut self, what: &str) -> String {
        self.need("_lacking");
        format!("_lacking('{what}')")
    }

    fn import(&mut self, alias: &'a Alias) -> String {
        let (module, known_as) = (alias.name.as_str(), alias.asname.as_ref().unwrap_or(&alias.name).as_str());
        if NATIVE_MODULES.contains(&module) {
            self.modules.insert(known_as, module);
            format!("import {module} as {known_as}")
        } else if prelude::has_module(module) {
            self.modules.insert(known_as, module);
            format!("{known_as} = None")
        } else {
            self.lacking(module)
        }
    }

    fn import_from(&mut self, import: &StmtImportFrom, alias: &Alias) -> String {
        let module = import.module.as_ref().map_or(".", |module| module.as_str());
        let (name, known_as) = (&alias.name, alias.asname.as_ref().unwrap_or(&alias.name));
        match self.member(module, name) {
            Some(definition) => format!("{known_as} = {definition}"),
            None if module == "__future__" => "pass".into(),
            None if module == "typing" && name == "*" => "pass".into(),
            None if module == "datetime" && name == "*" => {
                "from datetime import date, datetime, time, timedelta, timezone".into()
            }
            None if NATIVE_MODULES.contains(&module) && name != "*" => {
                format!("from {module} import {name} as {known_as}")
            }
            None => self.lacking(&format!("{module}.{name}")),
        }
    }

    /// An expression's new text, for an edit that moves it.
    fn moved(&mut self, expr: &'a Expr) -> String {
        let before = (std::mem::take(&mut self.out), std::mem::replace(&mut self.copied, expr.start()));
        self.visit_expr(expr);
        self.insert(expr.end(), "");
        self.copied = before.1;
        format!("({})", std::mem::replace(&mut self.out, before.0))
    }

    /// A statement that gives a target a value, or with no value deletes it.
    fn store(&mut self, target: &'a Expr, value: Option<&str>) -> String {
        let Expr::Subscript(item) = target else {
            return format!("{} = {}", self.moved(target), value.unwrap_or("None"));
        };
        let container = self.moved(&item.value);
        match (item.slice.as_ref(), value) {
            (Expr::Slice(slice), _) => {
                self.need("_splice");
                let bounds = [&slice.lower, &slice.upper, &slice.step]
                    .map(|bound| bound.as_ref().map_or("None".into(), |bound| self.moved(bound)));
                format!("_splice({container}, {}, {})", bounds.join(", "), value.unwrap_or("[]"))
            }
            (key, Some(value)) => format!("{container}[{}] = {value}", self.moved(key)),
            (key, None) => format!("{container}.pop({})", self.moved(key)),
        }
    }

    /// Monty assigns to no slice, and unpacks only into names.
    fn assign(&mut self, target: &'a Expr, value: &'a Expr) -> Option<Vec<String>> {
        let is_place = |target: &Expr| target.is_subscript_expr() || target.is_attribute_expr();
        let targets = match target {
            Expr::Subscript(item) if item.slice.is_slice_expr() => {
                let value = self.moved(value);
                return Some(vec![self.store(target, Some(&value))]);
            }
            Expr::Tuple(tuple) if tuple.iter().any(is_place) && !tuple.iter().any(Expr::is_starred_expr) => &tuple.elts,
            _ => return None,
        };
        let parts: Vec<String> = (0..targets.len()).map(|index| format!("_part_{index}")).collect();
        let mut statements = vec![format!("{}, = {}", parts.join(", "), self.moved(value))];
        statements.extend(targets.iter().zip(&parts).map(|(target, part)| self.store(target, Some(part))));
        Some(statements)
    }

    /// Monty's methods can be called, but not passed, as in `key=prices.get`.
    fn callback(&mut self, expr: &'a Expr) {
        self.callbacks.extend(expr.is_attribute_expr().then(|| expr.range()));
    }

    fn attribute(&mut self, attribute: &'a ExprAttribute) {
        let name = &attribute.attr;
        if let Some(&module) = attribute.value.as_name_expr().and_then(|value| self.modules.get(value.id.as_str())) {
            if let Some(definition) = self.member(module, name) {
                return self.replace(attribute.range, &definition);
            } else if !NATIVE_MODULES.contains(&module) {
                // The name may have been given to something else since the import.
                return self.wrap(&attribute.value, "_unless_module", &format!("'{module}.{name}', "));
            }
        }
        match format!("_with_{name}") {
            mend if prelude::defines(&mend) => self.wrap(&attribute.value, &mend, ""),
            _ => self.visit_expr(&attribute.value),
        }
    }

    /// Monty runs a generator to its end at once. Where Python would stop early, the rest must not run: it may call
    /// tools, or raise.
    fn generator(&mut self, generator: &'a ExprGenerator) {
        let bracket = TextSize::new(generator.parenthesized.into());
        let site = format!("{}, ", generator.start().to_u32());
        self.open(TextRange::at(generator.start(), bracket), "_generated", &format!("{site}["));
        if let Some(truth) = self.stops.remove(&generator.start()) {
            self.wrap(&generator.elt, "_stop_at", &format!("{site}{truth}, "));
            for clause in &generator.generators {
                self.wrap(&clause.iter, "_until_stopped", &site);
                clause.ifs.iter().for_each(|test| self.visit_expr(test));
            }
        } else {
            self.visit_expr(&generator.elt);
            generator.generators.iter().for_each(|clause| self.visit_comprehension(clause));
        }
        self.replace(TextRange::new(generator.end() - bracket, generator.end()), "])");
    }
}

impl<'a> SourceOrderVisitor<'a> for Rewriter<'a> {
    fn visit_annotation(&mut self, _: &'a Expr) {}

    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        let statements = match stmt {
            Stmt::Import(import) => Some(import.names.iter().map(|alias| self.import(alias)).collect()),
            Stmt::ImportFrom(from) => Some(from.names.iter().map(|alias| self.import_from(from, alias)).collect()),
            Stmt::Delete(delete) => Some(delete.targets.iter().map(|target| self.store(target, None)).collect()),
            Stmt::Assign(assign) if assign.targets.len() == 1 => self.assign(&assign.targets[0], &assign.value),
            Stmt::AugAssign(update) if update.op == Operator::BitOr => {
                self.need("_or_in_place");
                let value = format!("_or_in_place({}, {})", self.moved(&update.target), self.moved(&update.value));
                Some(vec![self.store(&update.target, Some(&value))])
            }
            _ => None,
        };
        if let Some(statements) = statements {
            return self.replace(stmt.range(), &format!("{}; pass", statements.join("; ")));
        }
        self.returns_outside |= stmt.is_return_stmt() && self.functions == 0;
        self.functions += usize::from(stmt.is_function_def_stmt());
        source_order::walk_stmt(self, stmt);
        self.functions -= usize::from(stmt.is_function_def_stmt());
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) => {
                let definition = format!("_builtin_{}", name.id);
                if prelude::defines(&definition) {
                    self.need(&definition);
                    self.builtins.insert(&name.id);
                }
            }
            Expr::BinOp(operation) => {
                let function = match operation.op {
                    Operator::Mod => "_modulo",
                    Operator::BitOr => "_or",
                    Operator::Div if self.has_durations => "_divide",
                    Operator::FloorDiv if self.has_durations => "_floor_divide",
                    _ => return source_order::walk_expr(self, expr),
                };
                self.open(TextRange::empty(expr.start()), function, "");
                self.visit_expr(&operation.left);
                self.replace(self.find(operation.op.as_str(), operation.left.end()), ",");
                self.visit_expr(&operation.right);
                self.insert(expr.end(), ")");
            }
            Expr::Compare(test)
                if let ([operator @ (CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE)], [right]) =
                    (&test.ops[..], &test.comparators[..])
                    && self.has_sets
                    && !test.left.is_literal_expr()
                    && !right.is_literal_expr() =>
            {
                self.open(TextRange::empty(expr.start()), "_compare", "");
                self.visit_expr(&test.left);
                self.replace(self.find(operator.as_str(), test.left.end()), ",");
                self.visit_expr(right);
                self.insert(expr.end(), &format!(", lambda _left, _right: _left {} _right)", operator.as_str()));
            }
            Expr::Attribute(method) if method.value.as_name_expr().is_some_and(|name| name.id == "str") => {
                self.replace(method.range, &format!("(lambda _text, *_rest: _text.{}(*_rest))", method.attr));
            }
            Expr::Attribute(method) if self.callbacks.contains(&method.range) => {
                self.insert(method.start(), "(lambda *_given: ");
                self.attribute(method);
                self.insert(method.end(), "(*_given))");
            }
            Expr::Attribute(attribute) if attribute.ctx.is_load() => self.attribute(attribute),
            Expr::Generator(generator) => self.generator(generator),
            Expr::Call(call) => {
                match (call.func.as_name_expr().map(|name| name.id.as_str()), call.arguments.args.first()) {
                    (Some("next"), Some(items)) => _ = self.stops.insert(items.start(), "None"),
                    (Some("any"), Some(items)) => _ = self.stops.insert(items.start(), "True"),
                    (Some("all"), Some(items)) => _ = self.stops.insert(items.start(), "False"),
                    (Some("map" | "filter"), Some(function)) => self.callback(function),
                    _ => {}
                }
                let name = call.func.as_attribute_expr().map_or(&self.code[call.func.range()], |method| &method.attr);
                // Tools have a `key` too, which is no function.
                if ORDERINGS.contains(&name)
                    && let Some(key) = call.arguments.find_keyword("key")
                {
                    self.callback(&key.value);
                }
                if name == "timedelta" {
                    self.wrap(&call.func, "_fractional", "");
                    return self.visit_arguments(&call.arguments);
                }
                source_order::walk_expr(self, expr);
            }
            _ => source_order::walk_expr(self, expr),
        }
    }

    /// Monty takes one `**` in a call, so `**a, k=1, **b` becomes `**_merged(a, {'k': 1}, b)`.
    fn visit_arguments(&mut self, arguments: &'a Arguments) {
        let keywords = &arguments.keywords;
        let mut spreads = keywords.iter().filter(|keyword| keyword.arg.is_none());
        let (Some(first), Some(last)) = (spreads.next(), spreads.next_back()) else {
            return source_order::walk_arguments(self, arguments);
        };
        if arguments.args.last().is_some_and(|positional| positional.start() > keywords[0].start()) {
            return source_order::walk_arguments(self, arguments);
        }
        self.need("_merged");
        arguments.args.iter().for_each(|argument| self.visit_expr(argument));
        for keyword in keywords {
            let is_merged = first.range.cover(last.range).contains_range(keyword.range);
            let stars = TextRange::at(keyword.start(), TextSize::of("**"));
            match &keyword.arg {
                None => self.replace(stars, if keyword.range == first.range { "**_merged(" } else { "" }),
                Some(name) if is_merged => {
                    self.replace(name.range.cover(self.find("=", name.end())), &format!("{{'{name}': "));
                }
                Some(_) => {}
            }
            self.visit_expr(&keyword.value);
            if keyword.range == last.range {
                self.insert(keyword.end(), ")");
            } else if is_merged && keyword.arg.is_some() {
                self.insert(keyword.end(), "}");
            }
        }
    }
}

/// Whether an expression may make a set. Code with no such expression compares none.
fn makes_set(expr: &Expr) -> bool {
    match expr {
        Expr::Name(name) => matches!(name.id.as_str(), "set" | "frozenset"),
        Expr::Attribute(method) => matches!(method.attr.as_str(), "keys" | "items"),
        _ => matches!(expr, Expr::Set(_) | Expr::SetComp(_)),
    }
}
