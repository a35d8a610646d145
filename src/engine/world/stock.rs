//! The rows that a finite entity starts with. They are the same in every dialogue, so all worlds and threads of a
//! domain share them and their indices. Only what turns out to depend on `today` stays with one world.

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::collections::members;
use super::query::lower;
use super::rows::{At, World};
use crate::base::random::hash;
use crate::base::value::Value;
use crate::engine::pack::{ColumnId, Entity, EntityId};

/// What is drawn may read what is not yet, on any thread. So each value is drawn first and then put in its place, and
/// threads that race for one draw the same.
pub(super) struct Stock {
    /// Seeds the entity's cells.
    pub id: u64,
    pub columns: TiVec<ColumnId, StockColumn>,
    /// The columns whose traits say that they depend on `today`.
    pub dated: Vec<ColumnId>,
    len: OnceLock<u32>,
    /// Each row as an object.
    records: Shelf,
}

pub(super) struct StockColumn {
    pub varies: bool,
    cells: Shelf,
    /// By the cells as they are, and by them in lower case.
    indices: [OnceLock<Index>; 2],
}

type Index = FxHashMap<Value, Vec<u32>>;

/// A value for each row, which takes no room before the first is put there.
#[derive(Default)]
struct Shelf(OnceLock<Box<[OnceLock<Value>]>>);

/// One world's share of the stock, for one day.
#[derive(Default)]
pub(super) struct Dated {
    cells: FxHashMap<(EntityId, ColumnId, u32), Value>,
    indices: FxHashMap<(EntityId, ColumnId, bool), Index>,
}

impl Stock {
    pub fn new(seed: u64, entity: &Entity) -> Self {
        let columns = entity.columns.iter().map(|column| StockColumn {
            varies: column.traits.varies,
            cells: Shelf::default(),
            indices: Default::default(),
        });
        let dated = entity.columns.keys().filter(|column| entity.columns[*column].traits.dated).collect();
        let (len, records) = Default::default();
        Self { id: hash(seed, &entity.name), columns: columns.collect(), dated, len, records }
    }
}

impl Shelf {
    #[inline]
    fn get(&self, index: u32) -> Option<&Value> {
        self.0.get()?[index as usize].get()
    }

    fn put(&self, index: u32, len: u32, value: Value) -> &Value {
        self.0.get_or_init(|| (0..len.max(1)).map(|_| OnceLock::new()).collect())[index as usize].get_or_init(|| value)
    }
}

impl Dated {
    pub fn clear(&mut self) {
        self.cells.clear();
        self.indices.clear();
    }
}

fn folded(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |text| Value::Text(lower(text)))
}

impl World<'_> {
    /// How many rows a finite entity or a user's table starts with.
    #[inline]
    pub fn len(&self, entity: EntityId) -> u32 {
        self.domain.stocks[entity].len.get().copied().unwrap_or_else(|| self.draw_len(entity))
    }

    #[cold]
    fn draw_len(&self, entity: EntityId) -> u32 {
        let stock = &self.domain.stocks[entity];
        let len = match &self.domain.tables[entity] {
            Some(own) => own.table.len() as u32,
            None => self.new_block(entity, stock.id, &[]).len,
        };
        *stock.len.get_or_init(|| len)
    }

    #[inline(never)]
    pub(super) fn stock_cell(&self, entity: EntityId, index: u32, column: ColumnId) -> Cow<'_, Value> {
        let stock = &self.domain.stocks[entity].columns[column];
        match stock.cells.get(if stock.varies { index } else { 0 }) {
            Some(value) => Cow::Borrowed(value),
            None => self.unshelved_cell(entity, index, column),
        }
    }

    #[inline(never)]
    fn unshelved_cell(&self, entity: EntityId, index: u32, column: ColumnId) -> Cow<'_, Value> {
        let (stock, len) = (&self.domain.stocks[entity], self.len(entity));
        let declared = &self.pack.entities[entity].columns[column];
        let draw = |index| self.draw(At { entity, index, block: None }, declared, stock.id, len);
        if let Some(own) = &self.domain.tables[entity] {
            return match declared.follows {
                true => Cow::Owned(draw(index).unwrap_or_default()),
                false => Cow::Borrowed(own.table.cell(index as usize, column)),
            };
        }
        let (index, room) = if stock.columns[column].varies { (index, len) } else { (0, 1) };
        if let Some(value) = self.dated.borrow().cells.get(&(entity, column, index)) {
            self.has_read_today.set(true);
            return Cow::Owned(value.clone());
        }
        match self.noting_the_day(|| draw(index)) {
            (None, _) => Cow::Owned(Value::Null),
            (Some(value), false) => Cow::Borrowed(stock.columns[column].cells.put(index, room, value)),
            (Some(value), true) => {
                self.dated.borrow_mut().cells.insert((entity, column, index), value.clone());
                Cow::Owned(value)
            }
        }
    }

    /// A row as an object of its visible columns.
    pub(super) fn record_at(&self, at: At) -> Value {
        let record = || {
            let columns = self.pack.entities[at.entity].visible();
            let fields = columns.map(|(column, named)| (named.name.clone(), self.cell_at(at, column).into_owned()));
            Value::Object(fields.collect())
        };
        // A user's table may be large, and is not held twice.
        if at.block.is_some() || self.domain.tables[at.entity].is_some() {
            return record();
        }
        let records = &self.domain.stocks[at.entity].records;
        records.get(at.index).cloned().unwrap_or_else(|| match self.noting_the_day(record) {
            (record, true) => record,
            (record, false) => records.put(at.index, self.len(at.entity), record).clone(),
        })
    }

    /// The rows whose cell is or holds a value, in order. A row that holds it twice comes twice.
    pub(super) fn numbers_with(
        &self,
        entity: EntityId,
        column: ColumnId,
        value: &Value,
        caseless: bool,
    ) -> Cow<'_, [u32]> {
        let declared = &self.pack.entities[entity].columns[column];
        let folds = caseless && self.pack.kinds[declared.kind].ignore_case;
        if let Some(own) = &self.domain.tables[entity]
            && !(declared.list || declared.map || declared.follows || folds)
        {
            return own.table.rows_with(column, value).into();
        }
        let key = if folds { &folded(value) } else { value };
        match self.domain.stocks[entity].columns[column].indices[usize::from(folds)].get() {
            Some(index) => index.get(key).map_or(&[][..], Vec::as_slice).into(),
            None => self.numbers_in_own_index(entity, column, key, folds).into(),
        }
    }

    /// Makes the index where there is none, and hands it to the stock unless it depends on `today`.
    #[cold]
    fn numbers_in_own_index(&self, entity: EntityId, column: ColumnId, key: &Value, folds: bool) -> Vec<u32> {
        let numbers = |index: &Index| index.get(key).cloned().unwrap_or_default();
        if let Some(index) = self.dated.borrow().indices.get(&(entity, column, folds)) {
            self.has_read_today.set(true);
            return numbers(index);
        }
        let (index, is_dated) = self.noting_the_day(|| self.index(entity, column, folds));
        let numbers = numbers(&index);
        if is_dated {
            self.dated.borrow_mut().indices.insert((entity, column, folds), index);
        } else {
            _ = self.domain.stocks[entity].columns[column].indices[usize::from(folds)].set(index);
        }
        numbers
    }

    fn index(&self, entity: EntityId, column: ColumnId, folds: bool) -> Index {
        let (declared, mut index) = (&self.pack.entities[entity].columns[column], Index::default());
        let has_members = declared.may_have_members();
        for number in 0..self.len(entity) {
            let mut add = |key| index.entry(if folds { folded(&key) } else { key }).or_default().push(number);
            match self.stock_cell(entity, number, column).into_owned() {
                cell @ (Value::List(_) | Value::Object(_)) if has_members => members(&cell).for_each(add),
                cell => add(cell),
            }
        }
        index
    }
}
