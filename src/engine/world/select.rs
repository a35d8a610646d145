//! The expressions that go over an entity or a table, with tests by column: `pick`, `deal`, `where`, `count`, `total`.

use std::borrow::Cow;

use super::evaluate::{Bound, Frame};
use super::functions::arithmetic;
use super::numbers::dealt;
use crate::base::random::Draw;
use crate::base::value::Value;
use crate::engine::pack::ColumnId;
use crate::engine::pack::expression::{CellTest, RowsOf, Selection};

/// A [`CellTest`] with its values.
struct Wanted<'v> {
    column: ColumnId,
    low: Cow<'v, Value>,
    high: Option<Cow<'v, Value>>,
}

/// Whether a list has an item, or a map a key.
fn holds(cell: &Value, wanted: &Value) -> bool {
    match cell {
        Value::List(items) => items.contains(wanted),
        _ => wanted.as_str().is_some_and(|key| cell.field(key).is_some()),
    }
}

impl Wanted<'_> {
    fn is_met_by(&self, cell: &Value, selection: Selection) -> bool {
        let low = &*self.low;
        match self.high.as_deref() {
            None => cell == low || matches!(selection, Selection::All) && holds(cell, low),
            Some(high) => !cell.is_null() && cell >= low && (high.is_null() || cell <= high),
        }
    }
}

impl Frame<'_> {
    #[inline(never)]
    pub(super) fn select(&self, selection: Selection, rows: RowsOf, tests: &[CellTest], bound: Bound) -> Value {
        let counts = matches!(selection, Selection::Count | Selection::Total(_));
        let wanted = tests.iter().map(|CellTest { column, low, high }| Wanted {
            column: *column,
            low: self.value(low, bound),
            high: high.as_ref().map(|high| self.value(high, bound)),
        });
        let wanted: Vec<Wanted> = wanted.filter(|one| !(counts && one.low.is_null() && one.high.is_none())).collect();
        let numbers = self.numbers(selection, rows, &wanted);
        let len = match (&numbers, rows) {
            (Some(numbers), _) => numbers.len(),
            (None, RowsOf::Table(table)) => self.world.pack.tables[table].len(),
            (None, RowsOf::Entity(entity)) => self.world.len(entity) as usize,
        };
        let number = |place: usize| numbers.as_ref().map_or(place as u32, |numbers| numbers[place]);
        match selection {
            Selection::Pick | Selection::Deal if len == 0 => Value::Null,
            Selection::Pick => Value::Int(number(self.dice.borrow_mut().below(len)).into()),
            Selection::Deal => Value::Int(number(dealt(len as u64, self) as usize).into()),
            Selection::All => (0..len).map(|place| Value::Int(number(place).into())).collect(),
            Selection::Count => Value::Int(len as i64),
            Selection::Total(column) => (0..len).fold(Value::Int(0), |sum, place| {
                let cell = self.world.cell_of(rows, number(place), column, self.is_live());
                arithmetic(ruff_python_ast::Operator::Add, &sum, &cell).unwrap_or(sum)
            }),
        }
    }

    /// The rows that meet the tests. `None` stands for every row, which need not be listed.
    fn numbers(&self, selection: Selection, rows: RowsOf, wanted: &[Wanted]) -> Option<Cow<'_, [u32]>> {
        let (world, live, exact) = (self.world, self.is_live(), wanted.iter().filter(|one| one.high.is_none()));
        Some(match rows {
            RowsOf::Table(_) if wanted.is_empty() => return None,
            RowsOf::Entity(entity) if wanted.is_empty() && !(live && world.has_other_rows(entity)) => return None,
            RowsOf::Table(table) => {
                let table = &world.pack.tables[table];
                let passes = |row: &u32| {
                    wanted.iter().all(|one| one.is_met_by(table.cell(*row as usize, one.column), selection))
                };
                match exact.map(|one| table.rows_with(one.column, &one.low)).min_by_key(|rows| rows.len()) {
                    Some(rows) if wanted.len() == 1 => rows.into(),
                    Some(rows) => rows.iter().copied().filter(passes).collect(),
                    None => (0..table.len() as u32).filter(passes).collect(),
                }
            }
            RowsOf::Entity(entity) => {
                let mut single =
                    exact.filter(|one| !matches!(*one.low, Value::List(_) | Value::Object(_) | Value::Null));
                let among = single.next().map(|one| (one.column, std::slice::from_ref(&*one.low), false));
                // An index of plain cells is exact, until the dialogue writes.
                if let (Some((column, [value], _)), [_]) = (among, wanted)
                    && !world.pack.entities[entity].columns[column].may_have_members()
                    && !(live && world.has_written(entity))
                {
                    return Some(world.numbers_with(entity, column, value, false));
                }
                let passes = |row| wanted.iter().all(|one| one.is_met_by(&world.cell_at(row, one.column), selection));
                let mut numbers = world.candidates(entity, among, live);
                numbers.retain(|number| world.row_at(entity, *number, live).is_some_and(passes));
                numbers.into()
            }
        })
    }
}
