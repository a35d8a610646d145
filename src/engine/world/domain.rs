//! What all threads share of a world: the pack, the seed, the user's own tables, and the stock of drawn rows.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use typed_index_collections::TiVec;

use super::database;
use super::stock::Stock;
use crate::base::error::{Error, Place, Result};
use crate::base::text;
use crate::base::value::Value;
use crate::engine::pack::expression::RowsOf;
use crate::engine::pack::{
    Column, ColumnId, CsvFile, Entity, EntityId, Kind, KindId, Pack, TABLE_LIMIT, Table, TableColumn, Type,
};

/// Stands for an entity's name, where a JSON file names its entities itself.
pub const DATABASE: &str = "*";

/// Any other file of rows is read as CSV.
pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

pub struct Domain {
    pub pack: Pack,
    pub seed: u64,
    /// The share of its dialogues in which a model sees other names for tools and parameters.
    pub rename: f64,
    /// Per entity, the table that replaces its drawn rows.
    pub tables: TiVec<EntityId, Option<UserTable>>,
    pub(super) stocks: TiVec<EntityId, Stock>,
}

/// A table given with `--data`. Its columns stand in the entity's order.
pub struct UserTable {
    pub table: Table,
    /// Per partition key, what the table holds in place of the pack's table of places.
    places: Vec<Option<Places>>,
    pub(super) partitions: FxHashMap<Box<[Value]>, Vec<u32>>,
}

/// The distinct combinations of one key's alias columns (a city with its state), and the one that each row has.
struct Places {
    table: Table,
    of_row: Vec<u32>,
}

/// What becomes of a table's cell that is not among its kind's `values`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strays {
    Kept,
    Refused,
}

impl Domain {
    /// `data` pairs an entity's name, or [`DATABASE`], with a file.
    pub fn new(pack: Pack, seed: u64, data: &[(String, PathBuf)]) -> Result<Self> {
        Self::read(pack, seed, data, Strays::Kept)
    }

    /// Requests are drawn from a table's cells, so here none may be outside the values that a tool lists.
    pub fn for_generating(pack: Pack, seed: u64, data: &[(String, PathBuf)]) -> Result<Self> {
        Self::read(pack, seed, data, Strays::Refused)
    }

    fn read(mut pack: Pack, seed: u64, data: &[(String, PathBuf)], strays: Strays) -> Result<Self> {
        let mut tables: TiVec<EntityId, Option<UserTable>> = pack.entities.iter().map(|_| None).collect();
        for (name, path) in data {
            let only = (name != DATABASE).then(|| pack.entity(name)).transpose()?;
            let read: Vec<(EntityId, UserTable)> = match only {
                Some(entity) if !is_json(path) => {
                    vec![(entity, UserTable::read(path, &pack.entities[entity], &pack, strays)?)]
                }
                _ => (database::read(path, only, &pack, strays)?.into_iter())
                    .map(|(entity, table)| (entity, UserTable::of(table, &pack.entities[entity])))
                    .collect(),
            };
            for (entity, table) in read {
                if tables[entity].replace(table).is_some() {
                    let error = Error::new(format!("two tables are given for `{}`", pack.entities[entity].name));
                    return Err(error.cure("join them into one file"));
                }
            }
        }
        pack.form.learn(tables.iter().flatten().flat_map(|own| own.table.values()));
        let stocks = pack.entities.iter().map(|entity| Stock::new(seed, entity)).collect();
        Ok(Self { stocks, pack, seed, rename: 0.0, tables })
    }

    /// A digest of the pack and of the tables' cells.
    pub fn digest(&self) -> u64 {
        self.tables.iter().flatten().fold(self.pack.digest, |digest, own| own.table.digest(digest))
    }

    /// The values of a kind that all of the user's tables with such a column have, sorted; `None` if none has one.
    pub fn own_values(&self, kind: KindId) -> Option<Vec<Value>> {
        let per_table = self.tables.iter().zip(&self.pack.entities).filter_map(|(own, entity)| {
            let table = &own.as_ref()?.table;
            let columns = entity.visible().filter(|(_, column)| column.kind == kind && !column.nullable);
            Some(columns.flat_map(|(at, _)| table.distinct(at)).collect::<BTreeSet<_>>()).filter(|set| !set.is_empty())
        });
        Some(per_table.reduce(|all, next| &all & &next)?.into_iter().cloned().collect())
    }

    /// The table whose rows are the values of one partition key, unless that key is a plain column.
    pub fn places(&self, entity: EntityId, key: usize) -> Option<&Table> {
        let declared = &self.pack.entities[entity];
        match (&self.tables[entity], declared.columns[declared.partition[key]].traits.row_of) {
            (Some(own), _) => own.places[key].as_ref().map(|places| &places.table),
            (None, Some(RowsOf::Table(table))) => Some(&self.pack.tables[table]),
            (None, _) => None,
        }
    }

    /// For a column that is an alias of a partition key: that key, its table of places, and the column there.
    pub fn alias(&self, entity: EntityId, column: ColumnId) -> Option<(usize, &Table, ColumnId)> {
        let (key, source) = self.pack.entities[entity].columns[column].alias?;
        Some((key, self.places(entity, key)?, if self.tables[entity].is_some() { column } else { source }))
    }
}

impl UserTable {
    fn read(path: &Path, entity: &Entity, pack: &Pack, strays: Strays) -> Result<Self> {
        text::check_size(path, TABLE_LIMIT)?;
        let expected: Vec<&str> = stored(entity).map(|column| column.name.as_str()).collect();
        let mut csv = CsvFile::read(&path.display().to_string(), text::open(path)?, &expected)?;
        let columns = entity.columns.iter().map(|column| read_column(&mut csv, column, pack, strays));
        let table = Table { name: entity.name.clone(), columns: columns.collect::<Result<_>>()? };
        if let Some(key) = entity.key
            && let Some(twice) = table.distinct(key).iter().find(|value| table.rows_with(key, value).len() > 1)
        {
            let place = Place::part(path, format!("column `{}`", entity.columns[key].name));
            return Err(Error::new(format!("two rows have the key `{twice}`")).at(place));
        }
        Ok(Self::of(table, entity))
    }

    fn of(table: Table, entity: &Entity) -> Self {
        let places = (0..entity.partition.len()).map(|key| Places::of(&table, entity, key)).collect();
        let mut own = Self { table, places, partitions: FxHashMap::default() };
        let mut key = Vec::new();
        for row in (0..own.table.len()).filter(|_| !entity.partition.is_empty()) {
            key.clear();
            key.extend((0..entity.partition.len()).map(|part| own.key(entity, row, part)));
            match own.partitions.get_mut(key.as_slice()) {
                Some(rows) => rows.push(row as u32),
                None => _ = own.partitions.insert(key.as_slice().into(), vec![row as u32]),
            }
        }
        own
    }

    /// One part of a row's partition key.
    pub(super) fn key(&self, entity: &Entity, row: usize, part: usize) -> Value {
        match &self.places[part] {
            Some(places) => Value::Int(places.of_row[row].into()),
            None => self.table.cell(row, entity.partition[part]).clone(),
        }
    }
}

/// The columns that a user's table must have.
fn stored(entity: &Entity) -> impl Iterator<Item = &Column> {
    entity.visible().map(|(_, column)| column).filter(|column| !column.follows)
}

fn read_column(csv: &mut CsvFile, column: &Column, pack: &Pack, strays: Strays) -> Result<TableColumn> {
    let kind = &pack.kinds[column.kind];
    csv.take_column(&column.name, |text, spelling| {
        let mut value = match text {
            "" if column.nullable => return Ok(Value::Null),
            "" => return Err("the cell is empty".into()),
            _ if column.map => {
                serde_json::from_str(text).map_err(|_| format!("expected a JSON object, got `{text}`"))?
            }
            _ if column.list => {
                serde_json::from_str(text).map_err(|_| format!("expected a JSON list, got `{text}`"))?
            }
            _ if pack.form.is_canonical() && kind.ty == Type::Datetime => {
                kind.moment(text).map_or_else(|| spelling.read(text, kind.ty), |moment| Ok(Value::Moment(moment)))?
            }
            _ => spelling.read(text, kind.ty)?,
        };
        if pack.form.is_canonical() {
            pack.form.apply(&mut value);
        }
        let value = match &column.range {
            Some([low, high]) if !(low..=high).contains(&&value) => {
                Err(format!("`{text}` is not from {low} to {high}"))
            }
            _ if kind.ty == Type::Text || column.list || column.map => kind
                .convert_held(&value, column.list, column.map, &pack.kinds)
                .map_err(|wanted| format!("expected {wanted}")),
            _ => Ok(value),
        }?;
        stray_in(&value, kind, column.map, pack).filter(|_| strays == Strays::Refused).map_or(Ok(value), Err)
    })
}

/// Tells of the first value, at any depth, that its kind does not list.
pub(super) fn stray(value: &Value, kind: &Kind, pack: &Pack) -> Option<String> {
    match value {
        Value::List(items) => items.iter().find_map(|item| stray(item, kind, pack)),
        Value::Object(_) => kind
            .fields
            .iter()
            .find_map(|field| stray_in(value.field(&field.name)?, &pack.kinds[field.kind], field.map, pack)),
        _ if !kind.listed || kind.convert(value, &pack.kinds).is_ok_and(|value| kind.pool.contains(&value)) => None,
        _ => {
            let listed: Vec<String> = kind.pool.iter().map(Value::to_string).collect();
            Some(format!("`{value}` is not among the `values` of `{}`: {}", kind.name, listed.join(", ")))
        }
    }
}

fn stray_in(value: &Value, kind: &Kind, map: bool, pack: &Pack) -> Option<String> {
    match value {
        Value::Object(entries) if map => entries.iter().find_map(|(_, value)| stray(value, kind, pack)),
        _ => stray(value, kind, pack),
    }
}

impl Places {
    fn of(table: &Table, entity: &Entity, key: usize) -> Option<Self> {
        entity.columns[entity.partition[key]].traits.row_of?;
        let is_alias = |column: ColumnId| entity.columns[column].alias.is_some_and(|alias| alias.0 == key);
        let aliases: Vec<ColumnId> = entity.columns.keys().filter(|&column| is_alias(column)).collect();
        let mut seen: IndexSet<Vec<u32>, FxBuildHasher> = IndexSet::default();
        let (mut first_rows, mut codes) = (Vec::new(), Vec::new());
        let of_row = (0..table.len()).map(|row| {
            codes.clear();
            codes.extend(aliases.iter().map(|&column| table.code(row, column)));
            seen.get_index_of(&codes).unwrap_or_else(|| {
                first_rows.push(row);
                seen.insert_full(codes.clone()).0
            }) as u32
        });
        let of_row = of_row.collect();
        let columns = entity.columns.iter_enumerated().map(|(index, column)| {
            let codes = first_rows.iter().filter(|_| is_alias(index)).map(|&row| table.code(row, index));
            let values = if is_alias(index) { table.distinct(index).to_vec() } else { Vec::new() };
            TableColumn::new(column.name.clone(), values, codes.collect())
        });
        Some(Self { table: Table { name: table.name.clone(), columns: columns.collect() }, of_row })
    }
}
