//! The tools that read rows: search, lookup, filter, sort and nearest.

use std::rc::Rc;

use super::numbers::miles;
use super::query::{Query, Test, fold, lower};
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
        let cell = |column: &ColumnId| self.peek(row, *column);
        match test {
            Test::Place { key, places } => places.has(&self.key(row, *key)),
            Test::OneOf { column, values } => cell(column).items().iter().any(|item| values.has(item)),
            Test::Caseless { column, values } => {
                cell(column).items().iter().filter_map(Value::as_str).any(|cell| values.has(&Value::Text(lower(cell))))
            }
            Test::Range { column, low, high } => {
                let cell = &*cell(column);
                !cell.is_null() && (low.is_null() || cell >= low) && (high.is_null() || cell <= high)
            }
            Test::Text { column, text, whole } => cell(column)
                .items()
                .iter()
                .filter_map(Value::as_str)
                .any(|cell| if *whole { fold(cell) == text } else { fold(cell).contains(text.as_str()) }),
            Test::Within { columns: [from, to], values, .. } => {
                let (from, to) = (cell(from), cell(to));
                !from.is_null() && values.iter().any(|value| *from <= *value && *value <= *to)
            }
            Test::AnyTrue { columns } => columns.iter().any(|column| cell(column).is_true()),
            Test::AnyAtMost { columns, bound } => {
                columns.iter().map(cell).any(|cell| !cell.is_null() && *cell <= *bound)
            }
            Test::Given { .. } => true,
        }
    }

    /// What the dialogue has written is in every scope, so that a new record can be found again.
    fn is_in_scope(&self, row: &Row, scope: u64) -> bool {
        mix(scope, row.index.into()).is_multiple_of(SCOPES) || self.overlay.rows.contains_key(&(row.entity, row.index))
    }

    pub fn meets_all(&self, row: &Row, query: &Query) -> bool {
        query.scope.is_none_or(|scope| self.is_in_scope(row, scope))
            && query.tests.iter().all(|test| self.meets(row, test))
    }

    /// Keeps the rows that meet a query, where all are known to meet the tests that are `met`.
    fn sift(&self, rows: &mut Vec<Row>, query: &Query, met: impl Fn(&Test) -> bool) {
        if let Some(scope) = query.scope {
            rows.retain(|row| self.is_in_scope(row, scope));
        }
        for test in query.tests.iter().filter(|test| !met(test)) {
            rows.retain(|row| self.meets(row, test));
        }
    }

    /// The rows that meet a query, among those that an `earlier` one gave. Its tests are not made again.
    pub fn narrow(&self, rows: &[Row], earlier: &Query, query: &Query) -> Vec<Row> {
        let mut rows = rows.to_vec();
        self.sift(&mut rows, query, |test| earlier.tests.contains(test));
        rows
    }

    /// The values that a query allows one part of the partition key, unless it leaves that part open.
    pub fn key_values<'q>(&self, entity: EntityId, part: usize, query: &'q Query) -> Option<&'q [Value]> {
        query.tests.iter().find_map(|test| match test {
            Test::Place { key, places } if *key == part => Some(&places[..]),
            Test::OneOf { column, values } if *column == self.pack.entities[entity].partition[part] => {
                Some(&values[..])
            }
            _ => None,
        })
    }

    /// The rows of one partition, in order.
    pub fn partition(&self, entity: EntityId, key: &[Value]) -> Vec<Row> {
        let stocked = |index| Row { entity, index, block: None };
        match &self.domain.tables[entity] {
            Some(own) => own.partitions.get(key).map_or(&[][..], Vec::as_slice).iter().copied().map(stocked).collect(),
            None if key.is_empty() => (0..self.len(entity)).map(stocked).collect(),
            None => {
                let block = self.block(entity, key);
                (0..block.len).map(|index| Row { entity, index, block: Some(block.clone()) }).collect()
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
                Test::OneOf { column, values } => Some((*column, &values[..], false)),
                Test::Caseless { column, values } => Some((*column, &values[..], true)),
                _ => None,
            });
            // An id picks out the fewest rows.
            let is_id =
                |column: ColumnId| self.pack.kinds[self.pack.entities[entity].columns[column].kind].owner.is_some();
            let numbers = self.candidates(entity, sets.min_by_key(|(column, ..)| !is_id(*column)), true);
            let mut rows = Vec::with_capacity(numbers.len());
            rows.extend(numbers.into_iter().filter_map(|number| self.row(entity, number, true)));
            rows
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
                match self.partition(entity, &key) {
                    first if rows.is_empty() => rows = first,
                    more => rows.extend(more),
                }
            }
            if self.domain.tables[entity].is_some() {
                rows.sort_unstable_by_key(|row| row.index);
            }
            rows
        };
        self.sift(&mut rows, query, |test| matches!(test, Test::Place { .. }));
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
        let rows = self.narrow(&prior.rows, &prior.query, &query);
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
