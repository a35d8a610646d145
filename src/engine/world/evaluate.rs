//! Runs a pack's expressions. One that makes no sense gives null, which `domain check` reports.

use std::fmt::Write;

use compact_str::format_compact;

use super::functions::{arithmetic, call, compare, dealt};
use super::rows::{Row, World};
use crate::base::random::{Dice, Draw, mix};
use crate::base::value::{Text, Value, time};
use crate::engine::pack::expression::{ARITY, CellTest, Expression, RowsOf, Selection};
use crate::engine::pack::{Column, ColumnId, EntityId, KindId, Type};

#[derive(Clone, Copy)]
pub(super) enum Locals<'a> {
    /// A column is being drawn, in the world as it was before any write.
    Cells(&'a Row),
    /// A tool is being run, on its arguments.
    Values(&'a [Value]),
}

pub(super) struct Frame<'a> {
    locals: Locals<'a>,
    pub dice: Dice,
    /// The seed that all rows of the column share.
    pub deck: u64,
    pub row: u32,
    rows: u32,
    /// The item that each open `for` is at, and how many items all of them have gone over.
    pub bound: Vec<Value>,
    pub steps: u32,
}

impl<'a> Frame<'a> {
    pub fn new(locals: Locals<'a>, deck: u64, row: u32, rows: u32) -> Self {
        Self { locals, dice: Dice(mix(deck, row.into())), deck, row, rows, bound: Vec::new(), steps: 0 }
    }

    fn is_live(&self) -> bool {
        matches!(self.locals, Locals::Values(_))
    }
}

/// Whether a list has an item, or a map a key.
fn holds(cell: &Value, wanted: &Value) -> bool {
    match cell {
        Value::List(items) => items.contains(wanted),
        _ => wanted.as_str().is_some_and(|key| cell.field(key).is_some()),
    }
}

impl World<'_> {
    /// Runs one of a tool's expressions on its arguments.
    pub fn evaluate_on(&self, expression: &Expression, values: &[Value], seed: u64) -> Value {
        self.evaluate(expression, &mut Frame::new(Locals::Values(values), seed, 0, 1))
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

    /// Half of all nodes are leaves, which are not worth a call.
    #[inline(always)]
    pub(super) fn evaluate(&self, expression: &Expression, frame: &mut Frame) -> Value {
        match (expression, frame.locals) {
            (Expression::Constant(Value::Int(number)), _) => Value::Int(*number),
            (Expression::Constant(Value::Float(number)), _) => Value::Float(*number),
            (Expression::Local(index), Locals::Cells(row)) => self.cell(row, ColumnId::new(*index)),
            _ => self.evaluate_node(expression, frame),
        }
    }

    fn evaluate_node(&self, expression: &Expression, frame: &mut Frame) -> Value {
        match expression {
            Expression::Constant(value) => value.clone(),
            Expression::Local(index) => match frame.locals {
                Locals::Cells(row) => self.cell(row, ColumnId::new(*index)),
                Locals::Values(values) => values.get(*index).cloned().unwrap_or_default(),
            },
            Expression::Bound(depth) => frame.bound.get(*depth).cloned().unwrap_or_default(),
            Expression::Loop(looped) => self.run_loop(looped, frame),
            Expression::Records(known, value) => self.records(known, self.evaluate(value, frame), frame.is_live()),
            Expression::Row => Value::Int(frame.row.into()),
            Expression::Rows => Value::Int(frame.rows.into()),
            Expression::Today => Value::Date(self.today),
            Expression::List(items) => items.iter().map(|item| self.evaluate(item, frame)).collect(),
            Expression::Object(fields) => {
                Value::Object(fields.iter().map(|(name, value)| (name.clone(), self.evaluate(value, frame))).collect())
            }
            Expression::Format(parts) => {
                let mut text = Text::default();
                for (part, width) in parts {
                    match part {
                        Expression::Constant(Value::Text(plain)) if *width == 0 => text.push_str(plain),
                        _ => match self.evaluate(part, frame) {
                            Value::Int(number) => _ = write!(text, "{number:0width$}"),
                            value => _ = write!(text, "{value}"),
                        },
                    }
                }
                Value::Text(text)
            }
            Expression::Not(operand) => Value::Bool(!self.evaluate(operand, frame).is_true()),
            Expression::Arithmetic(operator, sides) => {
                let left = self.evaluate(&sides[0], frame);
                arithmetic(*operator, &left, &self.evaluate(&sides[1], frame)).unwrap_or_default()
            }
            Expression::Compare(operator, sides) => {
                let left = self.evaluate(&sides[0], frame);
                Value::Bool(match &sides[1] {
                    Expression::Constant(right) => compare(*operator, &left, right),
                    right => compare(*operator, &left, &self.evaluate(right, frame)),
                })
            }
            Expression::All(parts) => self.first_that_is(false, parts, frame),
            Expression::Any(parts) => self.first_that_is(true, parts, frame),
            Expression::If(parts) => {
                let branch = if self.evaluate(&parts[0], frame).is_true() { 1 } else { 2 };
                self.evaluate(&parts[branch], frame)
            }
            Expression::Call(function, arguments) => {
                // Constants, often long lists, are lent and not copied.
                let mut computed: [Value; ARITY] = Default::default();
                for (slot, argument) in computed.iter_mut().zip(arguments) {
                    if !matches!(argument, Expression::Constant(_)) {
                        *slot = self.evaluate(argument, frame);
                    }
                }
                let values: [&Value; ARITY] = std::array::from_fn(|index| match arguments.get(index) {
                    Some(Expression::Constant(value)) => value,
                    _ => &computed[index],
                });
                call(*function, &values[..arguments.len()], frame).unwrap_or_default()
            }
            Expression::Find(rows, key) => {
                let key = self.evaluate(key, frame);
                let number = match *rows {
                    RowsOf::Table(table) => self.pack.tables[table].rows_with(ColumnId::FIRST, &key).first().copied(),
                    RowsOf::Entity(entity) => self.find(entity, &key, frame.is_live()).map(|row| row.index),
                };
                number.map_or(Value::Null, |number| Value::Int(number.into()))
            }
            Expression::Cell(rows, row, column) => match self.evaluate(row, frame) {
                Value::Int(number) => self.cell_of(*rows, number as u32, *column, frame.is_live()),
                _ => Value::Null,
            },
            Expression::Select(selection, rows, tests) => self.select_rows(*selection, *rows, tests, frame),
            Expression::Sample(kind) => {
                let live = frame.is_live();
                self.sample(*kind, &mut frame.dice, live)
            }
        }
    }

    /// Python's `and` and `or`: the first part whose truth is `wanted`, or else the last.
    fn first_that_is(&self, wanted: bool, parts: &[Expression], frame: &mut Frame) -> Value {
        let mut value = Value::Null;
        for part in parts {
            value = self.evaluate(part, frame);
            if value.is_true() == wanted {
                break;
            }
        }
        value
    }

    fn cell_of(&self, rows: RowsOf, number: u32, column: ColumnId, live: bool) -> Value {
        match rows {
            RowsOf::Table(table) => self.pack.tables[table].cell(number as usize, column).clone(),
            RowsOf::Entity(entity) => self.row(entity, number, live).map_or(Value::Null, |row| {
                if live && let Some(reads) = &mut *self.reads.borrow_mut() {
                    reads.push((row.clone(), column));
                }
                self.cell(&row, column)
            }),
        }
    }

    fn select_rows(&self, selection: Selection, rows: RowsOf, tests: &[CellTest], frame: &mut Frame) -> Value {
        let live = frame.is_live();
        let counts = matches!(selection, Selection::Count | Selection::Total(_));
        let mut bounds: Vec<(ColumnId, Value, Option<Value>)> = Vec::with_capacity(tests.len());
        for test in tests {
            let low = self.evaluate(&test.low, frame);
            let high = test.high.as_ref().map(|high| self.evaluate(high, frame));
            if !(counts && low.is_null() && high.is_none()) {
                bounds.push((test.column, low, high));
            }
        }
        let meets = |cell: &Value, (_, low, high): &(ColumnId, Value, Option<Value>)| match high {
            None => cell == low || matches!(selection, Selection::All) && holds(cell, low),
            Some(high) => !cell.is_null() && cell >= low && (high.is_null() || cell <= high),
        };
        let exact = bounds.iter().filter(|(_, _, high)| high.is_none());
        let mut kept = Vec::new();
        // `None` stands for every row, which need not be listed.
        let (numbers, len): (Option<&[u32]>, usize) = match rows {
            RowsOf::Table(table) => {
                let table = &self.pack.tables[table];
                let indexed =
                    exact.map(|(column, value, _)| table.rows_with(*column, value)).min_by_key(|rows| rows.len());
                let passes = |row: &u32| bounds.iter().all(|bound| meets(table.cell(*row as usize, bound.0), bound));
                match (bounds.len(), indexed) {
                    (0 | 1, Some(_)) | (0, None) => (indexed, table.len()),
                    (_, indexed) => {
                        match indexed {
                            Some(rows) => kept.extend(rows.iter().copied().filter(passes)),
                            None => kept.extend((0..table.len() as u32).filter(passes)),
                        }
                        (Some(&kept), 0)
                    }
                }
            }
            RowsOf::Entity(entity) if bounds.is_empty() && !(live && self.has_other_rows(entity)) => {
                (None, self.len(entity) as usize)
            }
            RowsOf::Entity(entity) => {
                let single =
                    exact.filter(|(_, value, _)| !matches!(value, Value::List(_) | Value::Object(_) | Value::Null));
                let among = single.map(|(column, value, _)| (*column, std::slice::from_ref(value))).next();
                let candidates = self.candidates(entity, among, live).into_iter();
                let passing =
                    candidates.filter(|row| bounds.iter().all(|bound| meets(&self.cell(row, bound.0), bound)));
                kept.extend(passing.map(|row| row.index));
                (Some(&kept), 0)
            }
        };
        let len = numbers.map_or(len, <[u32]>::len);
        let number = |place: usize| numbers.map_or(place as u32, |numbers| numbers[place]);
        match selection {
            Selection::Pick | Selection::Deal if len == 0 => Value::Null,
            Selection::Pick => Value::Int(number(frame.dice.below(len)).into()),
            Selection::Deal => Value::Int(number(dealt(len as u64, frame) as usize).into()),
            Selection::All => (0..len).map(|place| Value::Int(number(place).into())).collect(),
            Selection::Count => Value::Int(len as i64),
            Selection::Total(column) => (0..len).fold(Value::Int(0), |sum, place| {
                let cell = self.cell_of(rows, number(place), column, live);
                arithmetic(ruff_python_ast::Operator::Add, &sum, &cell).unwrap_or(sum)
            }),
        }
    }

    /// The key of any partition of an entity.
    pub fn sample_partition(&self, entity: EntityId, dice: &mut impl Draw) -> Vec<Value> {
        let entity = &self.pack.entities[entity];
        let part = |column: &ColumnId| match entity.columns[*column].traits.row_of {
            Some(RowsOf::Table(table)) => Value::Int(dice.below(self.pack.tables[table].len()) as i64),
            _ => self.sample(entity.columns[*column].kind, dice, false),
        };
        entity.partition.iter().map(part).collect()
    }

    /// Any value of a kind. A date lies in the past year.
    pub fn sample(&self, kind: KindId, dice: &mut impl Draw, live: bool) -> Value {
        let kind = &self.pack.kinds[kind];
        if let Some((entity, key)) = kind.owner.and_then(|entity| Some((entity, self.pack.entities[entity].key?))) {
            let number = dice.below(self.len(entity) as usize) as u32;
            return self.cell_of(RowsOf::Entity(entity), number, key, live);
        }
        if let Some(value) = dice.pick(&kind.pool) {
            return value.clone();
        }
        let date = time::add_days(self.today, dice.between(-365, 0)).unwrap_or(self.today);
        let minute = dice.between(16, 38) as u32 * 30;
        match kind.ty {
            Type::Text => Value::Text(format_compact!("{}-{}", kind.name, dice.between(100, 999))),
            Type::Integer | Type::Number | Type::Minutes => {
                let [low, high] = kind.steps(kind.range.unwrap_or([1.0, 100.0]));
                kind.number(dice.between(low as i64, high as i64) as f64 * kind.step)
            }
            Type::Boolean => Value::Bool(dice.chance(0.5)),
            Type::Date => Value::Date(date),
            Type::Time => Value::Time(minute * 60),
            Type::Datetime => date.and_hms_opt(minute / 60, minute % 60, 0).map_or(Value::Null, Value::Moment),
            Type::Object => {
                let fields = kind.fields.iter().map(|field| {
                    if field.map {
                        return (field.name.clone(), Value::Object(Default::default()));
                    }
                    let value = self.sample(field.kind, dice, live);
                    (field.name.clone(), if field.list { Value::List([value].into()) } else { value })
                });
                Value::Object(fields.collect())
            }
        }
    }

    /// Gives a drawn value its column's type, and keeps it within the column's bounds.
    pub(super) fn settle(&self, value: Value, column: &Column) -> Value {
        let kind = &self.pack.kinds[column.kind];
        let value = match (kind.ty, value) {
            (_, value @ Value::Null) => return value,
            (_, value) if column.is_hidden() => return value,
            (Type::Integer | Type::Minutes, Value::Float(number)) => Value::Int(number.round() as i64),
            (Type::Number, Value::Int(number)) => Value::Float(number as f64),
            (Type::Text, Value::Int(number)) => Value::Text(format_compact!("{number}")),
            (Type::Date | Type::Time | Type::Datetime, text @ Value::Text(_)) => {
                kind.convert_scalar(&text).unwrap_or(text)
            }
            (_, value) => value,
        };
        match &column.range {
            Some([low, high]) if !column.list && !column.map => value.max(low.clone()).min(high.clone()),
            _ => value,
        }
    }
}
