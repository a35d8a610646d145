//! How a world differs from what it was before any write.

use serde::Serialize;

use super::rows::{Row, World};
use crate::base::value::{Text, Value};

/// The rows that were made, changed and deleted, by entity and then in the table's order. It tells states and not
/// calls: a write that was undone is not in it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct StateDiff {
    pub made: Vec<RowDiff>,
    pub changed: Vec<RowDiff>,
    pub deleted: Vec<RowDiff>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RowDiff {
    pub entity: Text,
    /// The cell of the entity's key column, or null if it has none.
    pub key: Value,
    /// Cells by column, hidden ones too: of a changed row only those that differ. Null for a row that was made.
    pub before: Value,
    /// Likewise, and null for a row that was deleted.
    pub after: Value,
}

impl World<'_> {
    pub fn diff(&self) -> StateDiff {
        let mut diff = StateDiff::default();
        for (&(id, index), after) in &self.overlay.rows {
            let (entity, before) = (&self.pack.entities[id], self.row(id, index, false));
            let (list, row) = match (&before, after) {
                (None, None) => continue,
                (None, Some(row)) => (&mut diff.made, row),
                (Some(row), Some(_)) => (&mut diff.changed, row),
                (Some(row), None) => (&mut diff.deleted, row),
            };
            let cell = |row: &Option<Row>, column| row.as_ref().map(|row| self.cell(row, column));
            let differing: Vec<_> = entity.columns.keys().filter(|&at| cell(&before, at) != cell(after, at)).collect();
            let cells = |row: &Option<Row>| {
                let cells = differing.iter().map(|&at| Some((entity.columns[at].name.clone(), cell(row, at)?)));
                cells.collect::<Option<_>>().map_or(Value::Null, Value::Object)
            };
            if !differing.is_empty() {
                let key = entity.key.map_or(Value::Null, |key| self.cell(row, key));
                list.push(RowDiff { entity: entity.name.clone(), key, before: cells(&before), after: cells(after) });
            }
        }
        diff
    }
}
