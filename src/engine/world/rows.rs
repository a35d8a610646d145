//! One thread's view of a world: rows whose cells are drawn when first read, and one dialogue's writes on top.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use chrono::NaiveDate;

use super::block::{Block, Partitions};
use super::domain::Domain;
use super::evaluate::{Frame, Locals};
use super::stock::Dated;
use crate::base::random::mix;
use crate::base::value::Value;
use crate::engine::pack::{Column, ColumnId, EntityId, Pack};

/// A row as it was when a tool returned it: a later write makes a new row, and leaves this one alone.
#[derive(Debug, Clone)]
pub struct Row {
    pub(super) entity: EntityId,
    pub(super) index: u32,
    /// A row that a finite entity or a user's table starts with has none.
    pub(super) block: Option<Rc<Block>>,
}

/// A row, borrowed.
#[derive(Clone, Copy)]
pub(super) struct At<'a> {
    pub entity: EntityId,
    pub index: u32,
    pub block: Option<&'a Block>,
}

impl Row {
    pub fn entity(&self) -> EntityId {
        self.entity
    }

    /// The key of its partition, which is empty in a finite entity or a user's table.
    pub fn partition(&self) -> &[Value] {
        self.block.as_ref().map_or(&[], |block| &block.key)
    }

    pub fn identity(&self) -> (u64, u32) {
        (self.block.as_ref().map_or(self.entity.number() as u64, |block| block.id), self.index)
    }

    pub(super) fn at(&self) -> At<'_> {
        At { entity: self.entity, index: self.index, block: self.block.as_deref() }
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && self.identity() == other.identity()
    }
}

/// What one dialogue has written.
#[derive(Clone, Default)]
pub struct Overlay {
    /// By entity and row number: the row as it now is, or `None` once deleted.
    pub(super) rows: BTreeMap<(EntityId, u32), Option<Row>>,
    /// A digest of each write so far, so that the same call made twice gives two ids.
    pub(super) calls: Vec<u64>,
}

pub struct World<'d> {
    pub domain: &'d Domain,
    pub pack: &'d Pack,
    /// The day on which the dialogue starts.
    pub today: NaiveDate,
    pub overlay: Overlay,
    pub(super) partitions: RefCell<Partitions>,
    pub(super) dated: RefCell<Dated>,
    /// What is being drawn depends on `today`.
    pub(super) has_read_today: Cell<bool>,
    /// How many cells are being drawn, one inside the other.
    depth: Cell<u32>,
    /// While it is not `None`, the cells of records that a tool's or a rule's expressions read.
    pub(super) reads: RefCell<Option<Vec<(Row, ColumnId)>>>,
}

impl<'d> World<'d> {
    pub fn new(domain: &'d Domain) -> Self {
        let (pack, (overlay, partitions, dated, has_read_today, depth, reads)) = (&domain.pack, Default::default());
        Self { domain, pack, today: pack.now[0], overlay, partitions, dated, has_read_today, depth, reads }
    }

    /// Starts a dialogue. No row of an earlier one may be read afterwards.
    pub fn begin(&mut self, today: NaiveDate) {
        if today != self.today {
            self.dated.get_mut().clear();
        }
        (self.today, self.overlay) = (today, Overlay::default());
        self.partitions.get_mut().begin_dialogue();
    }

    pub fn cell(&self, row: &Row, column: ColumnId) -> Value {
        self.peek(row, column).into_owned()
    }

    /// A cell that is only looked at, and so need not be copied.
    #[inline(always)]
    pub fn peek<'a>(&'a self, row: &'a Row, column: ColumnId) -> Cow<'a, Value> {
        self.cell_at(row.at(), column)
    }

    #[inline(always)]
    pub(super) fn cell_at<'a>(&'a self, At { entity, index, block }: At<'a>, column: ColumnId) -> Cow<'a, Value> {
        let Some(block) = block else { return self.stock_cell(entity, index, column) };
        Cow::Borrowed(block.get(index, column).unwrap_or_else(|| self.draw_in_block(block, entity, index, column)))
    }

    /// Draws a cell of one of `len` rows that share an `id`. A key that is drawn from its own kind gives nothing, where
    /// it would never end.
    #[inline(always)]
    pub(super) fn draw(&self, at: At, column: &Column, id: u64, len: u32) -> Option<Value> {
        let depth = self.depth.get();
        if depth > 100 {
            return None;
        }
        self.depth.set(depth + 1);
        let value = Frame::new(self, Locals::Cells(at), mix(id, column.seed), at.index, len).run(&column.draw);
        self.depth.set(depth);
        Some(self.settle(value, column))
    }

    /// What `draw` gives, and whether that depends on `today`.
    #[inline(always)]
    pub(super) fn noting_the_day<T>(&self, draw: impl FnOnce() -> T) -> (T, bool) {
        let outer = self.has_read_today.replace(false);
        let (drawn, inner) = (draw(), self.has_read_today.get());
        self.has_read_today.set(outer || inner);
        (drawn, inner)
    }

    /// One part of a row's partition key.
    pub fn key(&self, row: &Row, part: usize) -> Value {
        match &self.domain.tables[row.entity] {
            Some(own) => own.key(&self.pack.entities[row.entity], row.index as usize, part),
            None => row.partition()[part].clone(),
        }
    }

    /// A row of a finite entity or a user's table, by number. `live` takes the dialogue's writes into account.
    pub fn row(&self, entity: EntityId, index: u32, live: bool) -> Option<Row> {
        match self.write_to(entity, index, live) {
            Some(written) => written.clone(),
            None => (index < self.len(entity)).then_some(Row { entity, index, block: None }),
        }
    }

    /// Like `row`, for a row that is only looked at.
    #[inline]
    pub(super) fn row_at(&self, entity: EntityId, index: u32, live: bool) -> Option<At<'_>> {
        match self.write_to(entity, index, live) {
            Some(written) => written.as_ref().map(Row::at),
            None => (index < self.len(entity)).then_some(At { entity, index, block: None }),
        }
    }

    #[inline]
    fn write_to(&self, entity: EntityId, index: u32, live: bool) -> Option<&Option<Row>> {
        if live && !self.overlay.rows.is_empty() { self.overlay.rows.get(&(entity, index)) } else { None }
    }

    pub(super) fn has_written(&self, entity: EntityId) -> bool {
        !self.overlay.rows.is_empty() && self.writes(entity, true).next().is_some()
    }

    /// The rows of an entity that the dialogue has written, in order.
    pub(super) fn writes(&self, entity: EntityId, live: bool) -> impl DoubleEndedIterator<Item = (u32, &Option<Row>)> {
        let rows = &self.overlay.rows;
        let written =
            if live && !rows.is_empty() { rows.range((entity, 0)..=(entity, u32::MAX)) } else { Default::default() };
        written.map(|((_, index), row)| (*index, row))
    }

    /// Whether the dialogue has inserted or deleted a row of a finite entity.
    pub(super) fn has_other_rows(&self, entity: EntityId) -> bool {
        self.writes(entity, true).any(|(index, row)| row.is_none() || index >= self.len(entity))
    }

    /// The numbers of a finite entity's rows, in order: all, or at least those whose cell in one column is or holds one
    /// of some values, which may be caseless. Those of deleted rows are among them.
    pub(super) fn candidates(
        &self,
        entity: EntityId,
        among: Option<(ColumnId, &[Value], bool)>,
        live: bool,
    ) -> Vec<u32> {
        let mut numbers = Vec::new();
        match among {
            Some((column, values, caseless)) => {
                values.iter().for_each(|value| numbers.extend(&*self.numbers_with(entity, column, value, caseless)));
            }
            None => numbers.extend(0..self.len(entity)),
        }
        numbers.extend(self.writes(entity, live).map(|(index, _)| index));
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }

    /// The record with this key.
    pub fn find(&self, entity: EntityId, key: &Value, live: bool) -> Option<Row> {
        self.row(entity, self.number_of(entity, key, live)?, live)
    }

    /// The number of the first record with this key.
    pub(super) fn number_of(&self, entity: EntityId, key: &Value, live: bool) -> Option<u32> {
        let column = self.pack.entities[entity].key?;
        let has_key =
            |index: &u32| self.row_at(entity, *index, live).is_some_and(|at| *self.cell_at(at, column) == *key);
        let listed = self.numbers_with(entity, column, key, false);
        if !(live && self.has_written(entity) || self.pack.entities[entity].columns[column].may_have_members()) {
            return listed.first().copied();
        }
        let listed = listed.iter().copied().find(has_key);
        let written = self.writes(entity, live).map(|(index, _)| index);
        written.take_while(|index| listed.is_none_or(|listed| *index < listed)).find(has_key).or(listed)
    }
}
