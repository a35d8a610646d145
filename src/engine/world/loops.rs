//! Runs comprehensions, and turns the rows that an expression gives into objects.

use std::ops::ControlFlow;

use super::collections::members;
use super::evaluate::{Bound, Frame};
use super::rows::World;
use crate::base::value::Value;
use crate::engine::pack::expression::{Clause, Expression, Function, Gives, Known, Loop, RowsOf};

/// The most items that one expression's comprehensions may go over. Past it they give `None`.
const STEP_LIMIT: u32 = 4_000_000;

/// The item that an open `for` is at.
pub(super) struct Binding<'a> {
    item: &'a Value,
    /// How many `for`s are around this one.
    depth: usize,
    outer: Bound<'a>,
}

/// The item of the `for` that has so many around it.
#[inline]
pub(super) fn item_at(bound: Bound<'_>, depth: usize) -> &Value {
    let mut bindings = std::iter::successors(bound, |binding| binding.outer);
    bindings.find(|binding| binding.depth == depth).map_or(&Value::Null, |binding| binding.item)
}

impl Frame<'_> {
    #[inline(never)]
    pub(super) fn run_loop(&self, looped: &Loop, bound: Bound) -> Value {
        let mut items = Vec::new();
        let flow = self.go_over(&looped.clauses, bound, &mut |bound| match looped.gives {
            Gives::List => {
                items.push(self.value(&looped.yields, bound).into_owned());
                ControlFlow::Continue(())
            }
            Gives::First => ControlFlow::Break(self.value(&looped.yields, bound).into_owned()),
            gives => match self.is_true(&looped.yields, bound) == (gives == Gives::Any) {
                true => ControlFlow::Break(Value::Bool(gives == Gives::Any)),
                false => ControlFlow::Continue(()),
            },
        });
        match (flow, looped.gives) {
            (ControlFlow::Break(value), _) => value,
            (_, Gives::List) => Value::List(items.into()),
            (_, Gives::First) => Value::Null,
            (_, gives) => Value::Bool(gives == Gives::All),
        }
    }

    fn go_over(
        &self,
        clauses: &[Clause],
        outer: Bound,
        yields: &mut impl FnMut(Bound) -> ControlFlow<Value>,
    ) -> ControlFlow<Value> {
        let Some((clause, inner)) = clauses.split_first() else { return yields(outer) };
        let depth = outer.map_or(0, |outer| outer.depth + 1);
        let mut step = |item: &Value| {
            if self.steps.get() >= STEP_LIMIT {
                return ControlFlow::Break(Value::Null);
            }
            self.steps.set(self.steps.get() + 1);
            let bound = Some(&Binding { item, depth, outer });
            match clause.tests.iter().all(|test| self.is_true(test, bound)) {
                true if inner.is_empty() => yields(bound),
                true => self.go_over(inner, bound, yields),
                false => ControlFlow::Continue(()),
            }
        };
        // The first two need no list to be made.
        match &clause.items {
            Expression::List(items) if items.len() == 1 => step(&self.value(&items[0], outer)),
            Expression::Call(Function::Values, whole) => {
                self.value(&whole[0], outer).fields().iter().try_for_each(|(_, value)| step(value))
            }
            items => match &*self.value(items, outer) {
                Value::List(items) => items.iter().try_for_each(step),
                other => members(other).try_for_each(|item| step(&item)),
            },
        }
    }
}

impl World<'_> {
    #[inline(never)]
    pub(super) fn records(&self, known: &Known, value: &Value, live: bool) -> Value {
        match (known, value) {
            (Known::Row(RowsOf::Entity(entity)), Value::Int(number)) => {
                self.row_at(*entity, *number as u32, live).map_or(Value::Null, |row| self.record_at(row))
            }
            (Known::Row(RowsOf::Table(table)), Value::Int(number)) => {
                let table = &self.pack.tables[*table];
                let cells = table.columns.iter_enumerated();
                Value::Object(
                    cells.map(|(at, column)| (column.name.clone(), table.cell(*number as usize, at).clone())).collect(),
                )
            }
            (Known::List(known), Value::List(items)) => {
                items.iter().map(|item| self.records(known, item, live)).collect()
            }
            (Known::Tuple(known), Value::List(items)) if known.len() == items.len() => {
                known.iter().zip(items.iter()).map(|(known, item)| self.records(known, item, live)).collect()
            }
            (Known::Tuple(_), items) => self.records(&Known::list(known.item()), items, live),
            (_, value) => value.clone(),
        }
    }
}
