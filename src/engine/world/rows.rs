//! One thread's view of a world: rows whose cells are drawn when first read, and one dialogue's writes on top.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use chrono::NaiveDate;
use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::collections::members;
use super::domain::Domain;
use super::evaluate::{Frame, Locals};
use crate::base::random::{hash, mix};
use crate::base::value::Value;
use crate::engine::pack::{ColumnId, EntityId, Pack, ROW_LIMIT};

/// Partitions are kept between dialogues, since cities come up again, until they hold this many cells.
const KEPT_CELLS: usize = 1 << 20;

/// One partition, all of a finite entity, or a single row that a call made or wrote.
#[derive(Debug)]
pub(super) struct Block {
    pub entity: EntityId,
    /// Seeds its cells, and tells it from every other block.
    pub id: u64,
    pub key: Box<[Value]>,
    pub len: Cell<u32>,
    /// The number of its first row. Only a written row's block starts above 0.
    first: u32,
    in_user_table: bool,
    /// The `today` that its dated cells were drawn for.
    day: Cell<NaiveDate>,
    /// The places of the dated cells that have been drawn.
    dated: RefCell<Vec<usize>>,
    cells: RefCell<Vec<Option<Value>>>,
    indices: RefCell<FxHashMap<ColumnId, Index>>,
}

type Index = FxHashMap<Value, Vec<u32>>;

/// A row as it was when a tool returned it: a later write makes a new row, and leaves this one alone.
#[derive(Debug, Clone)]
pub struct Row {
    pub(super) block: Rc<Block>,
    pub(super) index: u32,
}

impl Row {
    pub fn entity(&self) -> EntityId {
        self.block.entity
    }

    /// The key of its partition, which is empty in a finite entity or a user's table.
    pub fn partition(&self) -> &[Value] {
        &self.block.key
    }

    pub fn identity(&self) -> (u64, u32) {
        (self.block.id, self.index)
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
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
    /// Blocks that any dialogue may need again, and blocks that only this one will.
    blocks: [RefCell<FxHashMap<u64, Rc<Block>>>; 2],
    kept_cells: Cell<usize>,
    /// How many cells are being drawn, one inside the other.
    depth: Cell<u32>,
    /// While it is not `None`, the cells of records that a tool's or a rule's expressions read.
    pub(super) reads: RefCell<Option<Vec<(Row, ColumnId)>>>,
}

impl<'d> World<'d> {
    pub fn new(domain: &'d Domain) -> Self {
        let (pack, overlay) = (&domain.pack, Overlay::default());
        Self {
            domain,
            pack,
            today: pack.now[0],
            overlay,
            blocks: Default::default(),
            kept_cells: Cell::new(0),
            depth: Cell::new(0),
            reads: RefCell::new(None),
        }
    }

    /// Starts a dialogue. No row of an earlier one may be read afterwards.
    pub fn begin(&mut self, today: NaiveDate) {
        (self.today, self.overlay) = (today, Overlay::default());
        self.blocks[1].get_mut().clear();
        if self.kept_cells.get() > KEPT_CELLS {
            self.blocks[0].get_mut().clear();
            self.kept_cells.set(0);
        }
    }

    /// The block for a partition key; for a finite entity or a user's table, the key is empty.
    pub(super) fn block(&self, entity: EntityId, key: &[Value]) -> Rc<Block> {
        let declared = &self.pack.entities[entity];
        let mut id = hash(self.domain.seed, &declared.name);
        let mut passing = false;
        for (part, value) in key.iter().enumerate() {
            // A place is hashed by its name, so that adding a city to the table changes no other city's rows.
            let places = self.domain.places(entity, part).zip(value.as_i64());
            passing |= places.is_none();
            id = places.map_or(value, |(table, row)| table.cell(row as usize, ColumnId::FIRST)).digest(id);
        }
        let blocks = &self.blocks[usize::from(passing)];
        if let Some(block) = blocks.borrow().get(&id) {
            self.forget_dated_cells(block);
            return block.clone();
        }
        let own = self.domain.tables[entity].as_ref();
        let block = Rc::new(Block { key: key.into(), in_user_table: own.is_some(), ..self.empty_block(entity, id) });
        if let Some(own) = own {
            block.len.set(own.table.len() as u32);
        } else if let Some(rows) = &declared.rows {
            block.cells.borrow_mut().resize(declared.columns.len(), None);
            let first = Row { block: block.clone(), index: 0 };
            let len = self.evaluate(rows, &mut Frame::new(Locals::Cells(&first), mix(id, 0), 0, 0));
            let len = len.as_f64().map_or(0, |len| (len as usize).min(ROW_LIMIT));
            block.len.set(len as u32);
            block.cells.borrow_mut().resize(declared.columns.len() * len.max(1), None);
            self.kept_cells.set(self.kept_cells.get() + if passing { 0 } else { declared.columns.len() * len });
        }
        blocks.borrow_mut().insert(id, block.clone());
        block
    }

    fn empty_block(&self, entity: EntityId, id: u64) -> Block {
        let ((key, len, dated, cells, indices), day) = (Default::default(), Cell::new(self.today));
        Block { entity, id, key, len, first: 0, in_user_table: false, day, dated, cells, indices }
    }

    fn forget_dated_cells(&self, block: &Block) {
        if block.day.replace(self.today) == self.today {
            return;
        }
        let (columns, mut cells) = (&self.pack.entities[block.entity].columns, block.cells.borrow_mut());
        block.dated.borrow_mut().drain(..).for_each(|place| cells[place] = None);
        block.indices.borrow_mut().retain(|column, _| !columns[*column].traits.dated);
    }

    /// A row whose cells are all given.
    pub(super) fn made_row(&self, entity: EntityId, index: u32, cells: Vec<Value>) -> Row {
        let id = cells.iter().fold(mix(entity.number() as u64, index.into()), |id, cell| cell.digest(id));
        let cells = RefCell::new(cells.into_iter().map(Some).collect());
        Row { block: Rc::new(Block { first: index, cells, len: Cell::new(1), ..self.empty_block(entity, id) }), index }
    }

    /// A row that is drawn like the entity's others, but for the cells given.
    pub(super) fn inserted_row(&self, entity: EntityId, index: u32, given: TiVec<ColumnId, Option<Value>>) -> Row {
        let columns = given.keys();
        let id = given.iter().flatten().fold(self.domain.seed, |id, cell| cell.digest(id));
        let block = Block {
            first: index,
            cells: RefCell::new(given.into()),
            len: Cell::new(index + 1),
            ..self.empty_block(entity, id)
        };
        let row = Row { block: Rc::new(block), index };
        self.made_row(entity, index, columns.map(|column| self.cell(&row, column)).collect())
    }

    pub fn cell(&self, row: &Row, column: ColumnId) -> Value {
        let block = &*row.block;
        if let Some(own) = self.domain.tables[block.entity].as_ref().filter(|_| block.in_user_table) {
            let declared = &self.pack.entities[block.entity].columns[column];
            if declared.follows {
                let deck = mix(block.id, self.domain.column_seeds[block.entity][column]);
                let mut frame = Frame::new(Locals::Cells(row), deck, row.index, block.len.get());
                return self.settle(self.evaluate(&declared.draw, &mut frame), declared);
            }
            return own.table.cell(row.index as usize, column).clone();
        }
        let entity = &self.pack.entities[block.entity];
        let index = if entity.columns[column].traits.varies { row.index } else { block.first };
        let place = (index - block.first) as usize * entity.columns.len() + column.number();
        if let Some(value) = &block.cells.borrow()[place] {
            return value.clone();
        }
        self.draw_cell(row, index, column, place)
    }

    #[inline(never)]
    fn draw_cell(&self, row: &Row, index: u32, column: ColumnId, place: usize) -> Value {
        let block = &*row.block;
        let entity = &self.pack.entities[block.entity];
        let declared = &entity.columns[column];
        let value = match entity.partition.iter().position(|&part| part == column) {
            Some(part) => block.key[part].clone(),
            // A key that is drawn from its own kind would never end.
            None if self.depth.get() > 100 => return Value::Null,
            None => {
                self.depth.set(self.depth.get() + 1);
                let deck = mix(block.id, self.domain.column_seeds[block.entity][column]);
                let row = Row { block: row.block.clone(), index };
                let value =
                    self.evaluate(&declared.draw, &mut Frame::new(Locals::Cells(&row), deck, index, block.len.get()));
                self.depth.set(self.depth.get() - 1);
                self.settle(value, declared)
            }
        };
        block.cells.borrow_mut()[place] = Some(value.clone());
        block.dated.borrow_mut().extend(declared.traits.dated.then_some(place));
        value
    }

    /// One part of a row's partition key.
    pub fn key(&self, row: &Row, part: usize) -> Value {
        match &self.domain.tables[row.entity()] {
            Some(own) => own.key(&self.pack.entities[row.entity()], row.index as usize, part),
            None => row.block.key[part].clone(),
        }
    }

    /// A row of a finite entity or a user's table, by number. `live` takes the dialogue's writes into account.
    pub fn row(&self, entity: EntityId, index: u32, live: bool) -> Option<Row> {
        if let Some(written) = self.overlay.rows.get(&(entity, index)).filter(|_| live) {
            return written.clone();
        }
        let block = self.block(entity, &[]);
        (index < block.len.get()).then_some(Row { block, index })
    }

    /// How many rows a finite entity or a user's table starts with.
    pub fn len(&self, entity: EntityId) -> u32 {
        self.block(entity, &[]).len.get()
    }

    /// Whether the dialogue has inserted or deleted a row of a finite entity.
    pub(super) fn has_other_rows(&self, entity: EntityId) -> bool {
        let mut written = self.overlay.rows.range((entity, 0)..=(entity, u32::MAX));
        written.any(|((_, index), row)| row.is_none() || *index >= self.len(entity))
    }

    /// The rows of a finite entity, in order: all, or at least those whose cell in one column is or holds one of some values.
    pub(super) fn candidates(&self, entity: EntityId, among: Option<(ColumnId, &[Value])>, live: bool) -> Vec<Row> {
        let block = self.block(entity, &[]);
        let mut numbers: Vec<u32> = match among {
            Some((column, values)) => {
                values.iter().flat_map(|value| self.numbers_with(&block, column, value)).collect()
            }
            None => (0..block.len.get()).collect(),
        };
        let written = self.overlay.rows.range((entity, 0)..=(entity, u32::MAX)).filter(|_| live);
        numbers.extend(written.map(|((_, index), _)| index));
        numbers.sort_unstable();
        numbers.dedup();
        let current = |index| match self.overlay.rows.get(&(entity, index)).filter(|_| live) {
            Some(written) => written.clone(),
            None => Some(Row { block: block.clone(), index }),
        };
        numbers.into_iter().filter_map(current).collect()
    }

    fn numbers_with(&self, block: &Rc<Block>, column: ColumnId, value: &Value) -> Vec<u32> {
        let declared = &self.pack.entities[block.entity].columns[column];
        let ignore_case = self.pack.kinds[declared.kind].ignore_case;
        if let Some(own) = &self.domain.tables[block.entity]
            && !(declared.list || declared.map || declared.follows || ignore_case)
        {
            return own.table.rows_with(column, value).to_vec();
        }
        let folded = |value: Value| match value.as_str() {
            Some(text) if ignore_case => text.to_lowercase().as_str().into(),
            _ => value,
        };
        if !block.indices.borrow().contains_key(&column) {
            let mut index = Index::default();
            for number in 0..block.len.get() {
                match self.cell(&Row { block: block.clone(), index: number }, column) {
                    cell @ (Value::List(_) | Value::Object(_))
                        if declared.list || declared.map || declared.is_hidden() =>
                    {
                        members(&cell).for_each(|one| index.entry(folded(one)).or_default().push(number));
                    }
                    cell => index.entry(folded(cell)).or_default().push(number),
                }
            }
            block.indices.borrow_mut().insert(column, index);
        }
        block.indices.borrow()[&column].get(&folded(value.clone())).cloned().unwrap_or_default()
    }

    /// The record with this key.
    pub fn find(&self, entity: EntityId, key: &Value, live: bool) -> Option<Row> {
        let column = self.pack.entities[entity].key?;
        let candidates = self.candidates(entity, Some((column, std::slice::from_ref(key))), live);
        candidates.into_iter().find(|row| self.cell(row, column) == *key)
    }
}
