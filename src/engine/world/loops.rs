//! Runs comprehensions, and turns the rows that an expression gives into objects.

use std::ops::ControlFlow;

use super::collections::members;
use super::evaluate::Frame;
use super::rows::World;
use crate::base::value::Value;
use crate::engine::pack::expression::{Clause, Gives, Known, Loop, RowsOf};

/// The most items that one expression's comprehensions may go over. Past it they give `None`.
const STEP_LIMIT: u32 = 4_000_000;

impl World<'_> {
    #[inline(never)]
    pub(super) fn run_loop(&self, looped: &Loop, frame: &mut Frame) -> Value {
        let mut items = Vec::new();
        match (self.go_over(&looped.clauses, looped, frame, &mut items), looped.gives) {
            (ControlFlow::Break(value), _) => value,
            (_, Gives::List) => Value::List(items.into()),
            (_, Gives::First) => Value::Null,
            (_, gives) => Value::Bool(gives == Gives::All),
        }
    }

    fn go_over(
        &self,
        clauses: &[Clause],
        looped: &Loop,
        frame: &mut Frame,
        items: &mut Vec<Value>,
    ) -> ControlFlow<Value> {
        let Some((clause, inner)) = clauses.split_first() else {
            let item = self.evaluate(&looped.yields, frame);
            match looped.gives {
                Gives::List => items.push(item),
                Gives::First => return ControlFlow::Break(item),
                gives if item.is_true() == (gives == Gives::Any) => {
                    return ControlFlow::Break(Value::Bool(item.is_true()));
                }
                _ => {}
            }
            return ControlFlow::Continue(());
        };
        for item in members(&self.evaluate(&clause.items, frame)) {
            if frame.steps >= STEP_LIMIT {
                return ControlFlow::Break(Value::Null);
            }
            frame.steps += 1;
            frame.bound.push(item);
            let passes = clause.tests.iter().all(|test| self.evaluate(test, frame).is_true());
            let flow = if passes { self.go_over(inner, looped, frame, items) } else { ControlFlow::Continue(()) };
            frame.bound.pop();
            flow?;
        }
        ControlFlow::Continue(())
    }

    #[inline(never)]
    pub(super) fn records(&self, known: &Known, value: Value, live: bool) -> Value {
        match (known, value) {
            (Known::Row(RowsOf::Entity(entity)), Value::Int(number)) => {
                self.row(*entity, number as u32, live).map_or(Value::Null, |row| self.record(&row))
            }
            (Known::Row(RowsOf::Table(table)), Value::Int(number)) => {
                let table = &self.pack.tables[*table];
                let cells = table.columns.iter_enumerated();
                Value::Object(
                    cells.map(|(at, column)| (column.name.clone(), table.cell(number as usize, at).clone())).collect(),
                )
            }
            (Known::List(known), Value::List(items)) => {
                items.iter().map(|item| self.records(known, item.clone(), live)).collect()
            }
            (Known::Tuple(known), Value::List(items)) if known.len() == items.len() => {
                known.iter().zip(&*items).map(|(known, item)| self.records(known, item.clone(), live)).collect()
            }
            (Known::Tuple(_), items) => self.records(&Known::list(known.item()), items, live),
            (_, value) => value,
        }
    }
}
