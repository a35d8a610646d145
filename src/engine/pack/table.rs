//! A table in memory. Each column keeps its distinct values once, so that a large table stays smaller than its file.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::ColumnId;
use crate::base::error::{Error, Result};
use crate::base::random::{hash, mix};
use crate::base::value::{Text, Value};

#[derive(Debug)]
pub struct Table {
    pub name: Text,
    pub columns: TiVec<ColumnId, TableColumn>,
}

#[derive(Debug)]
pub struct TableColumn {
    pub name: Text,
    values: Vec<Value>,
    /// Per row, its place in `values`.
    codes: Vec<u32>,
    index: OnceLock<FxHashMap<Value, Vec<u32>>>,
}

impl TableColumn {
    pub fn new(name: Text, values: Vec<Value>, codes: Vec<u32>) -> Self {
        Self { name, values, codes, index: OnceLock::new() }
    }
}

impl Table {
    pub fn len(&self) -> usize {
        // A column that the file did not have is empty.
        self.columns.iter().map(|column| column.codes.len()).find(|len| *len > 0).unwrap_or(0)
    }

    /// The distinct values of each column.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.columns.iter().flat_map(|column| &column.values)
    }

    pub fn column(&self, name: &str) -> Result<ColumnId> {
        let names = || self.columns.iter().map(|column| &column.name);
        self.columns
            .position(|known| known.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| Error::unknown(&format!("column of `{}`", self.name), name, names()))
    }

    /// Null for a row or column that the file did not have.
    #[inline]
    pub fn cell(&self, row: usize, column: ColumnId) -> &Value {
        let column = &self.columns[column];
        column.codes.get(row).map_or(&Value::Null, |&code| &column.values[code as usize])
    }

    /// The place of a cell's value among its column's `distinct` ones.
    pub fn code(&self, row: usize, column: ColumnId) -> u32 {
        self.columns[column].codes[row]
    }

    /// A column's values, in order of first appearance.
    pub fn distinct(&self, column: ColumnId) -> &[Value] {
        &self.columns[column].values
    }

    /// The rows whose cell is `value`, in order.
    pub fn rows_with(&self, column: ColumnId, value: &Value) -> &[u32] {
        let column = &self.columns[column];
        let index = column.index.get_or_init(|| {
            let mut rows = vec![Vec::new(); column.values.len()];
            for (row, &code) in column.codes.iter().enumerate() {
                rows[code as usize].push(row as u32);
            }
            column.values.iter().cloned().zip(rows).collect()
        });
        index.get(value).map_or(&[], Vec::as_slice)
    }

    /// A digest of the cells, whatever the file's separator or spellings were.
    pub fn digest(&self, seed: u64) -> u64 {
        self.columns.iter().fold(hash(seed, &self.name), |seed, column| {
            let seed = column.values.iter().fold(seed, |seed, value| value.digest(seed));
            column.codes.iter().fold(seed, |seed, &code| mix(seed, code.into()))
        })
    }
}
