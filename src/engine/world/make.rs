//! The tools that make a row from their arguments: compute, opaque and write.

use typed_index_collections::{TiVec, ti_vec};

use super::collections::{members, set_part};
use super::query::Query;
use super::result::{Arguments, Origin, Refusal, ToolResult};
use super::rows::{Row, World};
use crate::base::random::{hash, mix};
use crate::base::value::Value;
use crate::engine::pack::{Action, ColumnId, Effect, KindId, NOT_FOUND, ParameterId, Tool, ToolId, ToolKind};
use crate::engine::record::CellChange;

/// One application of an effect, worked out and not yet made.
struct Change<'e> {
    effect: &'e Effect,
    keys: Option<Value>,
    cells: TiVec<ColumnId, Option<Value>>,
    /// Each with its column, and the steps into the cell.
    parts: Vec<(ColumnId, Vec<Value>, Value)>,
}

impl World<'_> {
    /// A call's arguments by parameter, with defaults, and then the tool's `let`: what its expressions see.
    pub fn locals(&self, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Vec<Value> {
        let tool = &self.pack.tools[tool];
        let mut locals = Vec::with_capacity(tool.locals.len() + 4);
        locals.resize_with(tool.parameters.len(), Value::default);
        for (at, value) in tool.defaults.iter().chain(arguments.iter().rev()) {
            locals[at.number()] = value.clone();
        }
        for value in &tool.lets {
            locals.push(self.evaluate_on(value, &locals, self.seed_of(tool, &locals)));
        }
        locals
    }

    /// What a tool's `let` or `shape` draws with. Few draw at all, and records take long to digest.
    pub(super) fn seed_of(&self, tool: &Tool, locals: &[Value]) -> u64 {
        locals.iter().filter(|_| tool.draws).fold(self.domain.seed, |seed, local| local.digest(seed))
    }

    /// Whether a value of a kind holds, at any depth, a key that names no record.
    fn names_nothing(&self, kind: KindId, value: &Value) -> bool {
        let kind = &self.pack.kinds[kind];
        value.items().iter().any(|item| match kind.owner {
            Some(entity) => self.number_of(entity, item, true).is_none(),
            None => kind
                .fields
                .iter()
                .filter(|field| !field.map)
                .any(|field| item.field(&field.name).is_some_and(|value| self.names_nothing(field.kind, value))),
        })
    }

    /// The first argument that should name a record, and does not.
    pub(super) fn unknown_key(&self, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Option<ParameterId> {
        let unknown = |(parameter, value): &&(ParameterId, Value)| {
            self.names_nothing(self.pack.tools[tool].parameters[*parameter].kind, value)
        };
        arguments.iter().find(unknown).map(|(parameter, _)| *parameter)
    }

    /// Why the tool would refuse this call, if it would.
    pub fn refusal(&self, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Option<Refusal> {
        self.refusal_with(tool, arguments, &self.locals(tool, arguments))
    }

    fn refusal_with(&self, tool: ToolId, arguments: &[(ParameterId, Value)], locals: &[Value]) -> Option<Refusal> {
        if let Some(parameter) = self.unknown_key(tool, arguments) {
            return Some(Refusal { name: NOT_FOUND.into(), parameter: Some(parameter) });
        }
        let Action::Make { requires, .. } = &self.pack.tools[tool].action else { return None };
        let unmet =
            requires.iter().find(|required| !self.evaluate_on(&required.that, locals, self.domain.seed).is_true())?;
        Some(Refusal { name: unmet.refusal.clone(), parameter: unmet.wrong.as_ref().map(|wrong| wrong.0) })
    }

    /// What the call returns. It changes nothing: see `write`.
    pub fn make(&self, tool: ToolId, arguments: Arguments) -> ToolResult {
        let mut locals = self.locals(tool, &arguments);
        self.make_with(tool, arguments, &mut locals)
    }

    /// Like `make`, for a caller that has the call's `locals`. They end as they were.
    pub fn make_with(&self, tool: ToolId, arguments: Arguments, locals: &mut Vec<Value>) -> ToolResult {
        let entity = self.pack.tools[tool].entity;
        let query = Query::of(self.domain, tool, &arguments);
        let refusal = self.refusal_with(tool, &arguments, locals);
        let mut rows = Vec::new();
        if refusal.is_none() {
            let call = self.digest(tool, &query);
            let seed = mix(call, self.overlay.calls.iter().filter(|earlier| **earlier == call).count() as u64);
            let first = locals.len();
            for column in &self.pack.entities[entity].columns {
                locals.push(self.settle(self.evaluate_on(&column.draw, locals, mix(seed, column.seed)), column));
            }
            rows.push(self.made_row(entity, 0, locals.drain(first..)));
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
        let Origin::Called { tool, arguments } = &made.origin else { return Vec::new() };
        self.write_with(made, self.locals(*tool, arguments))
    }

    /// Like `write`, for a caller that has the call's `locals`.
    pub fn write_with(&mut self, made: &ToolResult, mut locals: Vec<Value>) -> Vec<Row> {
        let (Origin::Called { tool, .. }, Some(returned)) = (&made.origin, made.rows.first()) else {
            return Vec::new();
        };
        let seed = self.digest(*tool, &made.query);
        locals.extend(self.pack.entities[made.entity].columns.keys().map(|column| self.cell(returned, column)));
        // Every effect reads the world as it was before the call.
        let mut changes = Vec::new();
        for (number, effect) in self.pack.tools[*tool].effects().iter().enumerate() {
            let Some(each) = &effect.each else {
                changes.extend(self.plan_change(effect, &locals, seed, mix(seed, number as u64)));
                continue;
            };
            for (time, names) in members(&self.evaluate_on(each, &locals, seed)).enumerate() {
                let own = mix(mix(seed, number as u64), time as u64);
                changes.extend(self.plan_change(effect, &[&locals, names.items()].concat(), own, own));
            }
        }
        let mut touched = Vec::new();
        for change in changes {
            let effect = change.effect;
            match &change.keys {
                Some(keys) => keys.items().iter().for_each(|key| self.apply(&change, key, &mut touched)),
                None => {
                    let last = self.writes(effect.entity, true).next_back();
                    let index = last.map_or(0, |(index, _)| index + 1).max(self.len(effect.entity));
                    let row = self.inserted_row(effect.entity, index, change.cells);
                    self.overlay.rows.insert((effect.entity, index), Some(row.clone()));
                    touched.push(row);
                }
            }
        }
        self.overlay.calls.push(seed);
        touched
    }

    /// Works out one application of an effect, unless its `when` does not hold.
    fn plan_change<'e>(&self, effect: &'e Effect, locals: &[Value], seed: u64, own: u64) -> Option<Change<'e>> {
        let evaluate = |expression| self.evaluate_on(expression, locals, seed);
        if effect.when.as_ref().is_some_and(|when| !evaluate(when).is_true()) {
            return None;
        }
        let columns = &self.pack.entities[effect.entity].columns;
        let drawn = |column: ColumnId, value| self.evaluate_on(value, locals, mix(own, columns[column].seed));
        // An optional argument that was left out changes nothing.
        let mut cells = ti_vec![None; columns.len()];
        for (column, value) in &effect.values {
            let cell = self.settle(drawn(*column, value), &columns[*column]);
            cells[*column] = Some(cell).filter(|cell| !cell.is_null() || columns[*column].nullable);
        }
        let parts = effect
            .parts
            .iter()
            .map(|part| (part.column, part.steps.iter().map(evaluate).collect(), drawn(part.column, &part.value)));
        let parts = parts.filter(|(_, _, value)| !value.is_null()).collect();
        Some(Change { effect, keys: effect.key.as_ref().map(evaluate), cells, parts })
    }

    fn apply(&mut self, change: &Change, key: &Value, touched: &mut Vec<Row>) {
        let effect = change.effect;
        let Some(old) = self.find(effect.entity, key, true) else { return };
        let new = (!effect.deletes).then(|| {
            let mut cells = self.over(&old, change.cells.clone());
            for (column, steps, value) in &change.parts {
                set_part(cells[*column].get_or_insert_default(), steps, value.clone());
            }
            self.inserted_row(effect.entity, old.index, cells)
        });
        self.overlay.rows.insert((effect.entity, old.index), new.clone());
        touched.extend([old].into_iter().chain(new));
    }

    /// Fills the cells that are not given from a row, apart from those that follow others.
    fn over(&self, old: &Row, mut cells: TiVec<ColumnId, Option<Value>>) -> TiVec<ColumnId, Option<Value>> {
        for (at, column) in self.pack.entities[old.entity()].columns.iter_enumerated() {
            if !column.follows && cells[at].is_none() {
                cells[at] = Some(self.cell(old, at));
            }
        }
        cells
    }

    /// Changes a record with no call, so no cache knows of it. Returns nothing if there is no such cell.
    pub fn set_cell(&mut self, change: &CellChange) -> Option<()> {
        let id = self.pack.entity(&change.entity).ok()?;
        let (entity, old) = (&self.pack.entities[id], self.find(id, &change.key, true)?);
        let (column, mut cells) = (entity.column(&change.column).ok()?, ti_vec![None; entity.columns.len()]);
        cells[column] = Some(self.settle(change.value.clone(), &entity.columns[column]));
        let new = self.inserted_row(id, old.index, self.over(&old, cells));
        self.overlay.rows.insert((id, old.index), Some(new));
        Some(())
    }

    /// Whether a result would come out differently, now that a write has touched these rows.
    pub fn is_outdated(&self, result: &ToolResult, touched: &[Row]) -> bool {
        let is_touched =
            || touched.iter().any(|row| row.entity() == result.entity && self.meets_all(row, &result.query));
        match &result.origin {
            Origin::Sorted { prior, .. } => self.is_outdated(prior, touched),
            Origin::Filtered { prior, .. } if result.narrowed.is_some() => self.is_outdated(prior, touched),
            Origin::Paired { sides, .. } => sides.iter().any(|(_, side)| self.is_outdated(side, touched)),
            Origin::Called { tool, arguments } if matches!(self.pack.tools[*tool].action, Action::Make { .. }) => {
                !self.pack.tools[*tool].writes() && {
                    let again = self.shaped_like(result, self.make(*tool, arguments.clone()));
                    again.rows != result.rows || again.value != result.value
                }
            }
            // A shaped lookup shows only its value, so the rest of its record may change.
            Origin::Called { tool, arguments }
                if self.pack.tools[*tool].kind == ToolKind::Lookup && result.value.is_some() =>
            {
                let is_same = |again| self.shaped_like(result, again).value == result.value;
                is_touched() && !self.search(*tool, arguments.clone()).is_ok_and(is_same)
            }
            _ => is_touched(),
        }
    }

    fn shaped_like(&self, result: &ToolResult, mut again: ToolResult) -> ToolResult {
        if let (Origin::Called { tool, arguments }, Some(_)) = (&again.origin, &result.value)
            && let Some(locals) = self.shape_locals(&again, &self.locals(*tool, arguments))
        {
            self.shape(&mut again, &locals);
        }
        again
    }
}
