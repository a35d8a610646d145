//! The tools that read rows: search, lookup, filter, sort and nearest.

use std::rc::Rc;

use super::functions::miles;
use super::query::{Query, Test, fold};
use super::result::{Arguments, Origin, Partner, Refusal, ToolResult};
use super::rows::{Row, World};
use super::shape::{INVALID_CURSOR, skipped};
use crate::base::error::Error;
use crate::base::fault::{Fault, Reason};
use crate::base::random::mix;
use crate::base::value::Value;
use crate::engine::pack::{ColumnId, EntityId, NOT_FOUND, Nearest, ToolId, ToolKind};

/// The most rows that a result may hold.
const RESULT_LIMIT: usize = 1_000_000;
/// The most partitions that one search may draw, which bounds its memory as the limit on rows does a table's.
const PARTITION_LIMIT: usize = 5_000;

/// One row in so many lies in any one scope.
const SCOPES: u64 = 5;

fn too_large() -> Fault {
    Fault::new(
        Reason::Limit,
        format!("the result is over the limit of {RESULT_LIMIT} rows or {PARTITION_LIMIT} partitions"),
    )
}

impl World<'_> {
    pub fn meets(&self, row: &Row, test: &Test) -> bool {
        let cell = |column: &ColumnId| self.cell(row, *column);
        match test {
            Test::Place { key, places } => places.binary_search(&self.key(row, *key)).is_ok(),
            Test::OneOf { column, values } => {
                cell(column).items().iter().any(|item| values.binary_search(item).is_ok())
            }
            Test::Caseless { column, values } => cell(column)
                .items()
                .iter()
                .filter_map(Value::as_str)
                .any(|cell| values.binary_search(&cell.to_lowercase().as_str().into()).is_ok()),
            Test::Range { column, low, high } => {
                let cell = cell(column);
                !cell.is_null() && cell >= *low && (high.is_null() || cell <= *high)
            }
            Test::Text { column, text, whole } => cell(column)
                .items()
                .iter()
                .filter_map(Value::as_str)
                .any(|cell| if *whole { fold(cell) == text } else { fold(cell).contains(text.as_str()) }),
            Test::Within { columns: [from, to], values, .. } => {
                let (from, to) = (cell(from), cell(to));
                !from.is_null() && values.iter().any(|value| from <= *value && *value <= to)
            }
            Test::AnyTrue { columns } => columns.iter().any(|column| cell(column).is_true()),
            Test::AnyAtMost { columns, bound } => {
                columns.iter().map(cell).any(|cell| !cell.is_null() && cell <= *bound)
            }
            Test::Given { .. } => true,
        }
    }

    pub fn meets_all(&self, row: &Row, query: &Query) -> bool {
        // What the dialogue has written is in every scope, so that a new record can be found again.
        let in_scope = |scope: u64| {
            mix(scope, row.index.into()).is_multiple_of(SCOPES)
                || self.overlay.rows.contains_key(&(row.entity(), row.index))
        };
        query.scope.is_none_or(in_scope) && query.tests.iter().all(|test| self.meets(row, test))
    }

    /// The values that a query allows one part of the partition key, unless it leaves that part open.
    pub fn key_values<'q>(&self, entity: EntityId, part: usize, query: &'q Query) -> Option<&'q [Value]> {
        query.tests.iter().find_map(|test| match test {
            Test::Place { key, places } if *key == part => Some(places.as_slice()),
            Test::OneOf { column, values } if *column == self.pack.entities[entity].partition[part] => Some(values),
            _ => None,
        })
    }

    /// The rows of one partition, in order.
    pub fn partition(&self, entity: EntityId, key: &[Value]) -> Vec<Row> {
        match &self.domain.tables[entity] {
            Some(own) => {
                let block = self.block(entity, &[]);
                own.partitions
                    .get(key)
                    .into_iter()
                    .flatten()
                    .map(|&index| Row { block: block.clone(), index })
                    .collect()
            }
            None => {
                let block = self.block(entity, key);
                (0..block.len.get()).map(|index| Row { block: block.clone(), index }).collect()
            }
        }
    }

    /// The rows that meet a query, in the table's order.
    pub fn select(&self, entity: EntityId, query: &Query) -> Result<Vec<Row>, Fault> {
        Ok(self.page(entity, query)?.0)
    }

    /// The rows that a query returns, and how many meet it on all pages.
    fn page(&self, entity: EntityId, query: &Query) -> Result<(Vec<Row>, usize), Fault> {
        let parts = self.pack.entities[entity].partition.len();
        let mut rows = if parts == 0 {
            let sets = query.tests.iter().filter_map(|test| match test {
                Test::OneOf { column, values } | Test::Caseless { column, values } => {
                    Some((*column, values.as_slice()))
                }
                _ => None,
            });
            // An id picks out the fewest rows.
            let is_id =
                |column: ColumnId| self.pack.kinds[self.pack.entities[entity].columns[column].kind].owner.is_some();
            self.candidates(entity, sets.min_by_key(|(column, _)| !is_id(*column)), true)
        } else {
            let allowed: Vec<&[Value]> =
                (0..parts).map(|part| self.key_values(entity, part, query).unwrap_or_default()).collect();
            let count = allowed.iter().fold(1usize, |count, values| count.saturating_mul(values.len()));
            if count > PARTITION_LIMIT {
                return Err(too_large());
            }
            let mut rows = Vec::new();
            let mut key = vec![Value::Null; parts];
            for mut number in 0..count {
                for (part, values) in allowed.iter().enumerate().rev() {
                    key[part] = values[number % values.len()].clone();
                    number /= values.len();
                }
                rows.append(&mut self.partition(entity, &key));
            }
            if self.domain.tables[entity].is_some() {
                rows.sort_unstable_by_key(|row| row.index);
            }
            rows
        };
        rows.retain(|row| self.meets_all(row, query));
        let total = rows.len();
        rows.drain(..query.skip.min(total));
        rows.truncate(query.limit.unwrap_or(usize::MAX));
        if rows.len() > RESULT_LIMIT { Err(too_large()) } else { Ok((rows, total)) }
    }

    /// A search or a lookup.
    pub fn search(&self, tool: ToolId, arguments: Arguments) -> Result<ToolResult, Fault> {
        let declared = &self.pack.tools[tool];
        let query = Query::of(self.domain, tool, &arguments);
        let (rows, total) = self.page(declared.entity, &query)?;
        let missing = rows.is_empty() && declared.kind == ToolKind::Lookup;
        let refusal = match declared.page_size.and_then(|size| skipped(declared, &arguments, size).err()) {
            Some(cursor) => Some(Refusal { name: INVALID_CURSOR.into(), parameter: Some(cursor) }),
            None => missing.then(|| Refusal { name: NOT_FOUND.into(), parameter: self.unknown_key(tool, &arguments) }),
        };
        Ok(ToolResult {
            refusal,
            total,
            ..ToolResult::new(declared.entity, rows, query, Origin::Called { tool, arguments })
        })
    }

    /// `prior` holds rows of the filter's entity, or pairs of which one side does.
    pub fn filter(&self, tool: ToolId, prior: &Rc<ToolResult>, arguments: Arguments) -> ToolResult {
        if let Some(sides) = prior.pairing(self.pack) {
            let mut sides = sides.map(|(_, side)| side.clone());
            let side = usize::from(sides[0].entity != self.pack.tools[tool].entity);
            sides[side] = Rc::new(self.filter(tool, &sides[side], arguments.clone()));
            let pairs = prior.rows.iter().zip(&prior.partners);
            let kept = pairs.filter(|(row, partner)| self.meets_all([row, &partner.row][side], &sides[side].query));
            let (rows, partners) = kept.map(|(row, partner)| (row.clone(), partner.clone())).unzip();
            let origin = Origin::Filtered { tool, prior: prior.clone(), arguments };
            let result = ToolResult::new(prior.entity, rows, Query::default(), origin);
            return ToolResult { partners, narrowed: Some(sides), ..result };
        }
        let query = prior.query.and(self.domain, tool, &arguments);
        let rows = prior.rows.iter().filter(|row| self.meets_all(row, &query)).cloned().collect();
        ToolResult::new(prior.entity, rows, query, Origin::Filtered { tool, prior: prior.clone(), arguments })
    }

    /// Stable in both directions, with empty cells last.
    pub fn sort(&self, prior: &Rc<ToolResult>, column: &str, ascending: bool) -> Result<ToolResult, Fault> {
        // A pair's `rating_hotels` is plain `rating` where the other side has no such column.
        let plain = || {
            prior
                .pairing(self.pack)?
                .iter()
                .find_map(|(side, _)| column.strip_suffix(side.name.as_str())?.strip_suffix('_'))
        };
        let named = |name| Some((name, prior.field(self.pack, name)?));
        let Some((column, field)) = named(column).or_else(|| named(plain()?)) else {
            let error = Error::unknown("column", column, prior.fields(self.pack).into_iter().map(|(name, _)| name));
            return Err(Fault::new(Reason::InvalidCall, error.to_string().replace("\n  help:", ";")));
        };
        let mut order: Vec<(Value, usize)> =
            (0..prior.rows.len()).map(|row| (prior.cell(self, row, field), row)).collect();
        order.sort_by(|(a, _), (b, _)| {
            a.is_null().cmp(&b.is_null()).then_with(|| if ascending { a.cmp(b) } else { b.cmp(a) })
        });
        let rows = order.iter().map(|(_, row)| prior.rows[*row].clone()).collect();
        let partners = order.iter().filter_map(|(_, row)| prior.partners.get(*row).cloned()).collect();
        let origin = Origin::Sorted { prior: prior.clone(), column: column.into(), ascending };
        Ok(ToolResult {
            partners,
            refusal: prior.refusal.clone(),
            ..ToolResult::new(prior.entity, rows, prior.query.clone(), origin)
        })
    }

    /// Pairs two results. `sides` holds each with its place among the tool's inputs; `group` is 0 or 1.
    pub fn pair(
        &self,
        tool: ToolId,
        nearest: &Nearest,
        sides: [(usize, Rc<ToolResult>); 2],
        group: usize,
    ) -> Result<ToolResult, Fault> {
        if sides[0].1.rows.len().saturating_mul(sides[1].1.rows.len()) > RESULT_LIMIT {
            return Err(too_large());
        }
        let [left, right] = [0, 1].map(|side| {
            let input = &nearest.inputs[sides[side].0];
            let located = sides[side].1.rows.iter().filter_map(|row| {
                let [latitude, longitude] = input.position.map(|column| self.cell(row, column).as_f64());
                let label = if side == group { self.cell(row, input.label) } else { Value::Null };
                Some((row, self.cell(row, input.on), [latitude?, longitude?], label))
            });
            located.collect::<Vec<_>>()
        });
        let mut pairs = Vec::new();
        for a in &left {
            pairs.extend(right.iter().filter(|b| a.1 == b.1).map(|b| ([&a.3, &b.3][group], miles(a.2, b.2), a.0, b.0)));
        }
        pairs.sort_by(|a, b| a.0.cmp(b.0).then(a.1.total_cmp(&b.1)));
        let rows = pairs.iter().map(|pair| pair.2.clone()).collect();
        let partners = pairs.iter().map(|pair| Partner { row: pair.3.clone(), miles: pair.1 }).collect();
        let origin = Origin::Paired { tool, sides: sides.clone(), group };
        Ok(ToolResult { partners, ..ToolResult::new(self.pack.tools[tool].entity, rows, Query::default(), origin) })
    }
}
