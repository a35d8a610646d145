//! The cells of one partition, each drawn when it is first read, or of one row that a call made or wrote.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use chrono::NaiveDate;
use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::evaluate::{Frame, Locals};
use super::rows::{At, Row, World};
use crate::base::random::mix;
use crate::base::value::Value;
use crate::engine::pack::{Column, ColumnId, EntityId, ROW_LIMIT};

#[derive(Debug)]
pub(super) struct Block {
    /// Seeds its cells, and tells it from every other block.
    pub id: u64,
    pub key: Box<[Value]>,
    pub len: u32,
    /// The number of its first row. Only a written row's block starts above 0.
    first: u32,
    /// The `today` that its cells were drawn for.
    day: NaiveDate,
    /// A cell has read `today` by a way that its column's traits do not show.
    is_dated: Cell<bool>,
    strips: TiVec<ColumnId, Strip>,
}

/// A block's cells in one column.
#[derive(Debug)]
enum Strip {
    /// One for all rows.
    One(OnceCell<Value>),
    /// Most columns are never read, and so take no room.
    Many(OnceCell<Box<[OnceCell<Value>]>>),
}

impl Strip {
    fn clear(&mut self) {
        match self {
            Self::One(cell) => _ = cell.take(),
            Self::Many(cells) => _ = cells.take(),
        }
    }
}

impl Block {
    #[inline(always)]
    pub fn get(&self, index: u32, column: ColumnId) -> Option<&Value> {
        match &self.strips[column] {
            Strip::One(cell) => cell.get(),
            Strip::Many(cells) => cells.get()?[index as usize].get(),
        }
    }

    #[inline]
    fn put(&self, index: u32, column: ColumnId, value: Value) -> &Value {
        let cell = match &self.strips[column] {
            Strip::One(cell) => cell,
            Strip::Many(cells) => {
                &cells.get_or_init(|| (0..self.len.max(1)).map(|_| OnceCell::new()).collect())[index as usize]
            }
        };
        cell.get_or_init(|| value)
    }
}

/// A dialogue's partitions are kept for the next, since cities come up again, until they have this many cells.
const KEPT_CELLS: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Partitions {
    /// Those that any dialogue may need again, and those that only this one will.
    blocks: [FxHashMap<u64, Rc<Block>>; 2],
    kept_cells: usize,
}

impl Partitions {
    pub fn begin_dialogue(&mut self) {
        self.blocks[1].clear();
        if self.kept_cells > KEPT_CELLS {
            self.blocks[0].clear();
            self.kept_cells = 0;
        }
    }
}

impl World<'_> {
    /// The block for a partition key.
    pub(super) fn block(&self, entity: EntityId, key: &[Value]) -> Rc<Block> {
        let (mut id, mut passing) = (self.domain.stocks[entity].id, false);
        for (part, value) in key.iter().enumerate() {
            // A place is hashed by its name, so that adding a city to the table changes no other city's rows.
            let places = self.domain.places(entity, part).zip(value.as_i64());
            passing |= places.is_none();
            id = places.map_or(value, |(table, row)| table.cell(row as usize, ColumnId::FIRST)).digest(id);
        }
        if let Some(block) = self.partitions.borrow_mut().blocks[usize::from(passing)].get_mut(&id)
            && (block.day == self.today || self.bring_to_today(entity, block))
        {
            return block.clone();
        }
        let (block, mut partitions) = (Rc::new(self.new_block(entity, id, key)), self.partitions.borrow_mut());
        partitions.kept_cells += if passing { 0 } else { block.strips.len() * block.len.max(1) as usize };
        partitions.blocks[usize::from(passing)].insert(id, block.clone());
        block
    }

    /// Forgets the cells that depend on the day, where that is possible.
    fn bring_to_today(&self, entity: EntityId, block: &mut Rc<Block>) -> bool {
        let Some(block) = Rc::get_mut(block).filter(|block| !block.is_dated.get()) else { return false };
        self.domain.stocks[entity].dated.iter().for_each(|column| block.strips[*column].clear());
        block.day = self.today;
        true
    }

    /// Draws how many rows there are, and nothing else.
    pub(super) fn new_block(&self, entity: EntityId, id: u64, key: &[Value]) -> Block {
        let declared = &self.pack.entities[entity];
        let strip = |varies| if varies { Strip::Many(OnceCell::new()) } else { Strip::One(OnceCell::new()) };
        let strips = self.domain.stocks[entity].columns.iter().map(|column| strip(column.varies)).collect();
        let mut block = Block { key: key.into(), ..self.empty_block(id, 0, 0, strips) };
        for (column, value) in declared.partition.iter().zip(key) {
            block.put(0, *column, value.clone());
        }
        if let Some(rows) = &declared.rows {
            let first = Locals::Cells(At { entity, index: 0, block: Some(&block) });
            let len = Frame::new(self, first, mix(id, 0), 0, 0).run(rows).as_f64();
            block.len = len.map_or(0, |len| (len as usize).min(ROW_LIMIT)) as u32;
            // These had room for the first row only.
            block
                .strips
                .iter_mut()
                .filter(|strip| matches!(strip, Strip::Many(cells) if cells.get().is_some()))
                .for_each(Strip::clear);
        }
        block
    }

    fn empty_block(&self, id: u64, first: u32, len: u32, strips: TiVec<ColumnId, Strip>) -> Block {
        Block { id, key: Box::default(), len, first, day: self.today, is_dated: Cell::new(false), strips }
    }

    /// A row whose cells are all given.
    pub(super) fn made_row(&self, entity: EntityId, index: u32, cells: impl IntoIterator<Item = Value>) -> Row {
        let mut id = mix(entity.number() as u64, index.into());
        let strips =
            cells.into_iter().inspect(|cell| id = cell.digest(id)).map(|cell| Strip::One(cell.into())).collect();
        Row { entity, index, block: Some(Rc::new(self.empty_block(id, index, 1, strips))) }
    }

    /// A row that is drawn like the entity's others, but for the cells given.
    pub(super) fn inserted_row(&self, entity: EntityId, index: u32, given: TiVec<ColumnId, Option<Value>>) -> Row {
        if given.iter().all(Option::is_some) {
            return self.made_row(entity, index, given.into_iter().flatten());
        }
        let id = given.iter().flatten().fold(self.domain.seed, |id, cell| cell.digest(id));
        let strips = given.into_iter().map(|cell| Strip::One(cell.map(OnceCell::from).unwrap_or_default()));
        let block = self.empty_block(id, index, index + 1, strips.collect());
        let at = At { entity, index, block: Some(&block) };
        self.made_row(entity, index, block.strips.keys().map(|column| self.cell_at(at, column).into_owned()))
    }

    #[inline(never)]
    pub(super) fn draw_in_block<'b>(
        &self,
        block: &'b Block,
        entity: EntityId,
        index: u32,
        column: ColumnId,
    ) -> &'b Value {
        let declared @ Column { traits, .. } = &self.pack.entities[entity].columns[column];
        let at = At { entity, index: if traits.varies { index } else { block.first }, block: Some(block) };
        let (value, is_dated) = self.noting_the_day(|| self.draw(at, declared, block.id, block.len));
        block.is_dated.set(block.is_dated.get() || is_dated && !traits.dated);
        value.map_or(&Value::Null, |value| block.put(index, column, value))
    }
}
