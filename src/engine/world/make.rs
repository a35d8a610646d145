//! The tools that make a row from their arguments: compute, opaque and write.

use typed_index_collections::{TiSlice, ti_vec};

use super::query::Query;
use super::result::{Arguments, Origin, Refusal, ToolResult, argument};
use super::rows::{Row, World};
use crate::base::random::{hash, mix};
use crate::base::value::Value;
use crate::engine::pack::{Action, ColumnId, Effect, NOT_FOUND, ParameterId, ToolId};

impl World<'_> {
    /// A call's arguments by parameter, with defaults, as a tool's expressions see them.
    pub fn locals(&self, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Vec<Value> {
        let parameters = self.pack.tools[tool].parameters.iter_enumerated();
        parameters
            .map(|(index, known)| argument(arguments, index).or(known.default.as_ref()).cloned().unwrap_or_default())
            .collect()
    }

    /// The first argument that should name a record, and does not.
    pub(super) fn unknown_key(&self, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Option<ParameterId> {
        let unknown = |(parameter, value): &&(ParameterId, Value)| {
            let owner = self.pack.kinds[self.pack.tools[tool].parameters[*parameter].kind].owner;
            owner.is_some_and(|entity| value.items().iter().any(|key| self.find(entity, key, true).is_none()))
        };
        arguments.iter().find(unknown).map(|(parameter, _)| *parameter)
    }

    /// Why the tool would refuse this call, if it would.
    pub fn refusal(&self, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Option<Refusal> {
        if let Some(parameter) = self.unknown_key(tool, arguments) {
            return Some(Refusal { name: NOT_FOUND.into(), parameter: Some(parameter) });
        }
        let Action::Make { requires, .. } = &self.pack.tools[tool].action else { return None };
        let locals = self.locals(tool, arguments);
        let unmet =
            requires.iter().find(|required| !self.evaluate_on(&required.that, &locals, self.domain.seed).is_true())?;
        Some(Refusal { name: unmet.refusal.clone(), parameter: unmet.wrong.as_ref().map(|wrong| wrong.0) })
    }

    /// What the call returns. It changes nothing: see `write`.
    pub fn make(&self, tool: ToolId, arguments: Arguments) -> ToolResult {
        let entity = self.pack.tools[tool].entity;
        let query = Query::of(self.domain, tool, &arguments);
        let refusal = self.refusal(tool, &arguments);
        let mut rows = Vec::new();
        if refusal.is_none() {
            let call = self.digest(tool, &query);
            let seed = mix(call, self.overlay.calls.iter().filter(|earlier| **earlier == call).count() as u64);
            let mut locals = self.locals(tool, &arguments);
            let first = locals.len();
            for (column, name) in self.pack.entities[entity].columns.iter().zip(&self.domain.column_seeds[entity]) {
                locals.push(self.settle(self.evaluate_on(&column.draw, &locals, mix(seed, *name)), column));
            }
            rows.push(self.made_row(entity, 0, locals.split_off(first)));
        }
        ToolResult { refusal, ..ToolResult::new(entity, rows, query, Origin::Called { tool, arguments }) }
    }

    /// Calls that mean the same have the same digest, and so return the same row.
    fn digest(&self, tool: ToolId, query: &Query) -> u64 {
        query.tests.iter().fold(hash(self.domain.seed, &self.pack.tools[tool].name), |seed, test| match test {
            super::Test::Given { parameter, value, spare: false } => value.digest(hash(seed, parameter)),
            _ => seed,
        })
    }

    /// Applies the effects of a call that `make` did not refuse. Returns the rows that it touched, before and after.
    pub fn write(&mut self, made: &ToolResult) -> Vec<Row> {
        let (Origin::Called { tool, arguments }, Some(returned)) = (&made.origin, made.rows.first()) else {
            return Vec::new();
        };
        let seed = self.digest(*tool, &made.query);
        let mut locals = self.locals(*tool, arguments);
        locals.extend(self.pack.entities[made.entity].columns.keys().map(|column| self.cell(returned, column)));
        // Every effect reads the world as it was before the call.
        let effects = self.pack.tools[*tool].effects().iter().enumerate().map(|(number, effect)| {
            let columns = &self.pack.entities[effect.entity].columns;
            let mut given = ti_vec![None; columns.len()];
            for (column, value) in &effect.values {
                let seed = mix(mix(seed, number as u64), self.domain.column_seeds[effect.entity][*column]);
                let cell = self.settle(self.evaluate_on(value, &locals, seed), &columns[*column]);
                // An optional argument that was left out changes nothing.
                given[*column] = Some(cell).filter(|cell| !cell.is_null() || columns[*column].nullable);
            }
            (effect, effect.key.as_ref().map(|key| self.evaluate_on(key, &locals, seed)), given)
        });
        let mut touched = Vec::new();
        for (effect, keys, given) in effects.collect::<Vec<_>>() {
            match keys {
                Some(keys) => keys.items().iter().for_each(|key| self.change(effect, key, &given, &mut touched)),
                None => {
                    let last = self.overlay.rows.range((effect.entity, 0)..=(effect.entity, u32::MAX)).next_back();
                    let index = last.map_or(0, |((_, index), _)| index + 1).max(self.len(effect.entity));
                    let row = self.inserted_row(effect.entity, index, given);
                    self.overlay.rows.insert((effect.entity, index), Some(row.clone()));
                    touched.push(row);
                }
            }
        }
        self.overlay.calls.push(seed);
        touched
    }

    fn change(
        &mut self,
        effect: &Effect,
        key: &Value,
        given: &TiSlice<ColumnId, Option<Value>>,
        touched: &mut Vec<Row>,
    ) {
        let Some(old) = self.find(effect.entity, key, true) else { return };
        let cells =
            given.iter_enumerated().map(|(column, cell)| cell.clone().unwrap_or_else(|| self.cell(&old, column)));
        let new = (!effect.deletes).then(|| self.made_row(effect.entity, old.index, cells.collect()));
        self.overlay.rows.insert((effect.entity, old.index), new.clone());
        touched.extend([old].into_iter().chain(new));
    }

    /// Whether a result would come out differently, now that a write has touched these rows.
    pub fn is_outdated(&self, result: &ToolResult, touched: &[Row]) -> bool {
        match &result.origin {
            Origin::Sorted { prior, .. } => self.is_outdated(prior, touched),
            Origin::Filtered { prior, .. } if result.narrowed.is_some() => self.is_outdated(prior, touched),
            Origin::Paired { sides, .. } => sides.iter().any(|(_, side)| self.is_outdated(side, touched)),
            Origin::Called { tool, arguments } if matches!(self.pack.tools[*tool].action, Action::Make { .. }) => {
                !self.pack.tools[*tool].writes() && self.make(*tool, arguments.clone()).rows != result.rows
            }
            _ => touched.iter().any(|row| row.entity() == result.entity && self.meets_all(row, &result.query)),
        }
    }
}
