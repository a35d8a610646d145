//! Runs a pack's expressions. One that makes no sense gives null, which `domain check` reports.
//!
//! Most of an expression only reads what is there, so values are lent, and copied only into what it makes.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::fmt::Write;

use ruff_python_ast::Operator;

use super::functions::{arithmetic, call, compare, item};
use super::loops::{Binding, item_at};
use super::numbers::{Number, is_numeric};
use super::rows::{At, Row, World};
use crate::base::random::{Dice, Draw, mix};
use crate::base::value::{Text, Value};
use crate::engine::pack::expression::{Expression, Function, RowsOf};
use crate::engine::pack::{ColumnId, EntityId};

const NULL: Cow<Value> = Cow::Borrowed(&Value::Null);

#[derive(Clone, Copy)]
pub(super) enum Locals<'a> {
    /// A column is being drawn, in the world as it was before any write.
    Cells(At<'a>),
    /// A tool is being run, on its arguments.
    Values(&'a [Value]),
}

/// The innermost open `for`.
pub(super) type Bound<'a> = Option<&'a Binding<'a>>;

/// One run of one expression.
pub(super) struct Frame<'a> {
    pub world: &'a World<'a>,
    locals: Locals<'a>,
    pub dice: RefCell<Dice>,
    /// The seed that all rows of the column share.
    pub deck: u64,
    pub row: u32,
    rows: u32,
    /// How many items its comprehensions have gone over.
    pub steps: Cell<u32>,
}

#[inline(always)]
fn owned(number: Option<Number>) -> Cow<'static, Value> {
    Cow::Owned(number.map_or(Value::Null, Value::from))
}

impl World<'_> {
    /// Runs one of a tool's expressions on its arguments.
    pub fn evaluate_on(&self, expression: &Expression, values: &[Value], seed: u64) -> Value {
        Frame::new(self, Locals::Values(values), seed, 0, 1).run(expression)
    }

    /// What `run` gives, with the records that its expressions have read cells of by name, in that order.
    pub fn noting_reads<T>(&self, run: impl FnOnce() -> T) -> (T, Vec<(Row, Vec<ColumnId>)>) {
        self.reads.replace(Some(Vec::new()));
        let (outcome, mut records) = (run(), Vec::<(Row, Vec<ColumnId>)>::new());
        for (row, column) in self.reads.take().unwrap_or_default() {
            match records.iter_mut().find(|(known, _)| *known == row) {
                Some((_, columns)) if columns.contains(&column) => {}
                Some((_, columns)) => columns.push(column),
                None => records.push((row, vec![column])),
            }
        }
        (outcome, records)
    }

    #[inline(always)]
    pub(super) fn cell_of(&self, rows: RowsOf, number: u32, column: ColumnId, live: bool) -> Cow<'_, Value> {
        match rows {
            RowsOf::Table(table) => Cow::Borrowed(self.pack.tables[table].cell(number as usize, column)),
            RowsOf::Entity(entity) => self.cell_of_record(entity, number, column, live),
        }
    }

    fn cell_of_record(&self, entity: EntityId, number: u32, column: ColumnId, live: bool) -> Cow<'_, Value> {
        if live && let Some(reads) = &mut *self.reads.borrow_mut() {
            reads.extend(self.row(entity, number, live).map(|row| (row, column)));
        }
        self.row_at(entity, number, live).map_or(NULL, |row| self.cell_at(row, column))
    }
}

impl<'a> Frame<'a> {
    pub fn new(world: &'a World<'a>, locals: Locals<'a>, deck: u64, row: u32, rows: u32) -> Self {
        Self { world, locals, dice: Dice(mix(deck, row.into())).into(), deck, row, rows, steps: Cell::new(0) }
    }

    /// Whether it sees the dialogue's writes.
    pub fn is_live(&self) -> bool {
        matches!(self.locals, Locals::Values(_))
    }

    pub fn run(&self, expression: &Expression) -> Value {
        self.node(expression, None).into_owned()
    }

    /// Half of all nodes are leaves, which are not worth a call.
    #[inline(always)]
    pub fn value<'v>(&'v self, expression: &'v Expression, bound: Bound<'v>) -> Cow<'v, Value> {
        match expression {
            Expression::Constant(value) => Cow::Borrowed(value),
            Expression::Local(index) => self.local(*index),
            Expression::Bound(depth) => Cow::Borrowed(item_at(bound, *depth)),
            _ => self.node(expression, bound),
        }
    }

    #[inline(always)]
    pub fn local(&self, index: usize) -> Cow<'a, Value> {
        match self.locals {
            Locals::Cells(row) => self.world.cell_at(row, ColumnId::new(index)),
            Locals::Values(values) => values.get(index).map_or(NULL, Cow::Borrowed),
        }
    }

    pub fn is_true(&self, expression: &Expression, bound: Bound) -> bool {
        match expression {
            Expression::Not(operand) => !self.is_true(operand, bound),
            Expression::All(parts) => parts.iter().all(|part| self.is_true(part, bound)),
            Expression::Any(parts) => parts.iter().any(|part| self.is_true(part, bound)),
            Expression::Compare(operator, sides) => {
                compare(*operator, &self.value(&sides[0], bound), &self.value(&sides[1], bound))
            }
            Expression::Call(Function::Chance, arguments) => self.chance(&arguments[0], bound) == Some(true),
            _ => self.value(expression, bound).is_true(),
        }
    }

    /// Each arm of any size is a function of its own, so that the common ones need not pay for its stack.
    pub fn node<'v>(&'v self, expression: &'v Expression, bound: Bound<'v>) -> Cow<'v, Value> {
        match expression {
            Expression::Constant(_) | Expression::Local(_) | Expression::Bound(_) => self.value(expression, bound),
            Expression::Not(_) | Expression::Compare(..) => Cow::Owned(Value::Bool(self.is_true(expression, bound))),
            Expression::All(parts) => self.first_that_is(false, parts, bound),
            Expression::Any(parts) => self.first_that_is(true, parts, bound),
            Expression::If(parts) => self.node(&parts[if self.is_true(&parts[0], bound) { 1 } else { 2 }], bound),
            Expression::Cell(rows, row, column) => self.cell(*rows, row, *column, bound),
            Expression::Arithmetic(operator @ (Operator::Add | Operator::Sub), sides) => {
                Cow::Owned(self.arithmetic(*operator, sides, bound))
            }
            Expression::Arithmetic(..) => owned(self.number(expression, bound)),
            Expression::Call(function, _) if is_numeric(*function) => owned(self.number(expression, bound)),
            Expression::Call(Function::Chance, arguments) => {
                self.chance(&arguments[0], bound).map_or(NULL, |truth| Cow::Owned(Value::Bool(truth)))
            }
            Expression::Call(Function::Item, arguments) => self.item(&arguments[0], &arguments[1], bound),
            Expression::Call(function, arguments) => Cow::Owned(self.call(*function, arguments, bound)),
            Expression::Find(rows, key) => Cow::Owned(self.find(*rows, key, bound)),
            Expression::Select(selection, rows, tests) => Cow::Owned(self.select(*selection, *rows, tests, bound)),
            Expression::Loop(looped) => Cow::Owned(self.run_loop(looped, bound)),
            Expression::Format(parts) => Cow::Owned(self.format(parts, bound)),
            Expression::List(items) => Cow::Owned(self.list(items, bound)),
            Expression::Object(fields) => Cow::Owned(self.object(fields, bound)),
            Expression::Records(known, value) => {
                Cow::Owned(self.world.records(known, &self.node(value, bound), self.is_live()))
            }
            Expression::Sample(kind) => {
                Cow::Owned(self.world.sample(*kind, &mut *self.dice.borrow_mut(), self.is_live()))
            }
            Expression::Row => Cow::Owned(Value::Int(self.row.into())),
            Expression::Rows => Cow::Owned(Value::Int(self.rows.into())),
            Expression::Today => {
                self.world.has_read_today.set(true);
                Cow::Owned(Value::Date(self.world.today))
            }
        }
    }

    /// Python's `and` and `or`: the first part whose truth is `wanted`, or else the last.
    #[inline(never)]
    fn first_that_is<'v>(&'v self, wanted: bool, parts: &'v [Expression], bound: Bound<'v>) -> Cow<'v, Value> {
        let Some((last, others)) = parts.split_last() else { return NULL };
        for part in others {
            let value = self.value(part, bound);
            if value.is_true() == wanted {
                return value;
            }
        }
        self.node(last, bound)
    }

    fn chance(&self, probability: &Expression, bound: Bound) -> Option<bool> {
        let probability = self.number(probability, bound)?.real();
        Some(self.dice.borrow_mut().chance(probability))
    }

    #[inline(always)]
    pub fn cell(&self, rows: RowsOf, row: &Expression, column: ColumnId, bound: Bound) -> Cow<'a, Value> {
        let Some(Number::Int(number)) = self.number(row, bound) else { return NULL };
        self.world.cell_of(rows, number as u32, column, self.is_live())
    }

    #[inline(never)]
    fn arithmetic(&self, operator: Operator, [left, right]: &[Expression; 2], bound: Bound) -> Value {
        arithmetic(operator, &self.value(left, bound), &self.value(right, bound)).unwrap_or_default()
    }

    #[inline(never)]
    fn item<'v>(&'v self, whole: &'v Expression, step: &Expression, bound: Bound<'v>) -> Cow<'v, Value> {
        match &self.value(whole, bound) {
            Cow::Borrowed(whole) => item(whole, &self.value(step, bound)).unwrap_or(NULL),
            Cow::Owned(whole) => Cow::Owned(item(whole, &self.value(step, bound)).unwrap_or(NULL).into_owned()),
        }
    }

    #[inline(never)]
    fn call(&self, function: Function, arguments: &[Expression], bound: Bound) -> Value {
        let value = |argument| self.node(argument, bound);
        let called = match arguments {
            [a] => call(function, &[&self.value(a, bound)], self),
            [a, b] => call(function, &[&self.value(a, bound), &self.value(b, bound)], self),
            [a, b, c] => call(function, &[&value(a), &value(b), &value(c)], self),
            _ => {
                let values: Vec<Cow<Value>> = arguments.iter().map(value).collect();
                call(function, &values.iter().map(Cow::as_ref).collect::<Vec<_>>(), self)
            }
        };
        called.unwrap_or_default()
    }

    #[inline(never)]
    fn find(&self, rows: RowsOf, key: &Expression, bound: Bound) -> Value {
        let key = &*self.value(key, bound);
        let number = match rows {
            RowsOf::Table(table) => self.world.pack.tables[table].rows_with(ColumnId::FIRST, key).first().copied(),
            RowsOf::Entity(entity) => self.world.number_of(entity, key, self.is_live()),
        };
        number.map_or(Value::Null, |number| Value::Int(number.into()))
    }

    #[inline(never)]
    fn format(&self, parts: &[(Expression, usize)], bound: Bound) -> Value {
        let mut text = Text::default();
        for (part, width) in parts {
            _ = match &*self.value(part, bound) {
                Value::Int(number) if *width > 0 => write!(text, "{number:0width$}"),
                value => value.write(&mut text),
            };
        }
        Value::Text(text)
    }

    #[inline(never)]
    fn list(&self, items: &[Expression], bound: Bound) -> Value {
        items.iter().map(|item| self.value(item, bound).into_owned()).collect()
    }

    #[inline(never)]
    fn object(&self, fields: &[(Text, Expression)], bound: Bound) -> Value {
        Value::Object(
            fields.iter().map(|(name, value)| (name.clone(), self.value(value, bound).into_owned())).collect(),
        )
    }
}
