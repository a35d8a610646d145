//! Obtains a result by the least work: from the cache, by a filter or a sort, or else by a call.

use std::rc::Rc;

use super::Gold;
use super::calls::{Held, Passed};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::acts::{Need, Stated, Step};
use crate::engine::generate::scenario::state::Intent;
use crate::engine::pack::{Action, Comparison, EntityId, Order, PRIOR_RESULTS, ParameterId, SORT_RESULTS, ToolId};
use crate::engine::session::cache::Entry;
use crate::engine::world::{Arguments, Query, Test, argument};

impl Gold<'_, '_> {
    /// The cache's entries of one entity, newest first.
    pub(super) fn entries(&self, entity: EntityId) -> impl Iterator<Item = &Entry> {
        self.session
            .cache
            .entries()
            .iter()
            .rev()
            .filter(move |entry| entry.result.entity == entity && entry.result.refusal.is_none())
    }

    pub(super) fn cached(&self, tool: ToolId, query: &Query, stale: bool) -> Option<Text> {
        let mut entries = self.entries(self.pack.tools[tool].entity);
        entries.find(|entry| entry.stale == stale && entry.result.query == *query).map(|entry| entry.key.clone())
    }

    /// Finds a record that the user has described.
    pub(super) fn look_up(&mut self, (need, arguments): &(Need, Arguments)) -> Result<Held, Fault> {
        self.lookups += 1;
        let query = Query::of(self.session.world.domain, need.tool, arguments);
        let held = self.obtain(need.tool, arguments, &query, &need.stated);
        self.lookups -= 1;
        held
    }

    /// Reuses a fresh result that covers the need, or else calls afresh.
    pub(super) fn obtain(
        &mut self,
        tool: ToolId,
        arguments: &Arguments,
        query: &Query,
        stated: &[Stated],
    ) -> Result<Held, Fault> {
        let is_it = |held: &&Held| held.result.entity == self.pack.tools[tool].entity && held.result.query == *query;
        if let Some(held) = self.held.iter().find(is_it).filter(|held| held.step > 0 && !self.pack.tools[tool].writes())
        {
            return Ok(held.clone());
        }
        let mut passed = self.pass(tool, arguments, stated)?;
        if self.pack.style.has_cache_tools && !self.pack.tools[tool].writes() {
            if let Some(key) = self.cached(tool, query, false) {
                self.think(Step::Reuse { key: key.clone(), lookup: (self.lookups > 0).then_some(tool) }, 0);
                return self.read(key);
            }
            if let Some((filter, from, rest)) = self.cover(tool, arguments, query) {
                let prior = self.read(from.clone())?;
                passed.retain(|(at, _)| argument(&rest, *at).is_some());
                self.think(Step::Filter { tool: filter, arguments: rest, from }, 0);
                let passed =
                    [Passed::result(PRIOR_RESULTS, &prior)].into_iter().chain(passed.into_iter().map(|(_, one)| one));
                return self.call_tool(filter, passed.collect());
            }
        }
        let mut fresh = self.entries(self.pack.tools[tool].entity).filter(|entry| !entry.stale);
        let wider = fresh.find(|entry| entry.result.query.covers(query)).map(|entry| entry.key.clone());
        drop(fresh);
        self.think(
            Step::Call {
                wider,
                tool,
                arguments: arguments.clone(),
                is_lookup: self.lookups > 0,
                stale: self.cached(tool, query, true),
            },
            0,
        );
        self.call_tool(tool, passed.into_iter().map(|(_, one)| one).collect())
    }

    /// The filter, the smallest fresh result that it can narrow to this query, and the arguments that do so.
    pub(super) fn cover(
        &self,
        tool: ToolId,
        arguments: &Arguments,
        query: &Query,
    ) -> Option<(ToolId, Text, Arguments)> {
        let (declared, domain) = (&self.pack.tools[tool], self.session.world.domain);
        let Action::Search { filter: Some(filter), .. } = declared.action else { return None };
        let mut wider: Vec<&Entry> =
            self.entries(declared.entity).filter(|entry| !entry.stale && entry.result.query.covers(query)).collect();
        wider.sort_by_key(|entry| entry.result.rows.len());
        wider.into_iter().find_map(|entry| {
            let is_new = |(at, value): &&(ParameterId, Value)| {
                let test = Test::of(domain, declared.entity, &declared.parameters[*at], value, arguments);
                !entry.result.query.ensures(domain, declared.entity, test)
            };
            let new: Vec<ParameterId> = arguments.iter().filter(is_new).map(|(at, _)| *at).collect();
            // A limit and the argument that chooses its columns act together only within one call, and a period is whole.
            let goes_with = |at: ParameterId, other: &ParameterId| {
                matches!(declared.parameters[*other].comparison, Comparison::AtMostBy { by, .. } if by == at)
                    || declared.period.is_some_and(|period| period.contains(&at) && period.contains(other))
            };
            let rest =
                arguments.iter().filter(|(at, _)| new.contains(at) || new.iter().any(|other| goes_with(*at, other)));
            let rest: Arguments = rest.cloned().collect();
            let offered = rest.iter().all(|(at, _)| self.pack.tools[filter].parameters[*at].offered);
            (offered && entry.result.query.and(domain, filter, &rest) == *query)
                .then(|| (filter, entry.key.clone(), rest))
        })
    }

    pub(super) fn sort(&mut self, held: &Held, Order { column, ascending }: Order) -> Result<Held, Fault> {
        let column = &self.pack.entities[held.result.entity].columns[column].name;
        if held.result.order() == Some((column, ascending)) {
            return Ok(held.clone());
        }
        let sorted =
            self.held.iter().find(|other| other.result.prior().is_some_and(|prior| Rc::ptr_eq(prior, &held.result)));
        if let Some(sorted) = sorted.filter(|sorted| sorted.result.order() == Some((column, ascending))) {
            return Ok(sorted.clone());
        }
        self.think(Step::Sort { key: held.key.clone(), column: column.clone(), ascending }, 0);
        let mut passed = vec![Passed::result("results", held), Passed::literal("column", Value::Text(column.clone()))];
        passed.extend((!ascending).then(|| Passed::literal("ascending", Value::Bool(false))));
        self.call([SORT_RESULTS; 2], held.result.entity, passed)
    }

    /// The first intent is the one to group by.
    pub(super) fn pair(&mut self, tool: ToolId, intents: [&Intent; 2]) -> Result<Held, Fault> {
        let Action::Nearest(nearest) = &self.pack.tools[tool].action else {
            return Err(Fault::new(Reason::InvalidCall, "the tool pairs nothing"));
        };
        let (mut passed, mut keys) = (Vec::new(), [Text::default(), Text::default()]);
        for (intent, key) in intents.iter().zip(&mut keys) {
            let held = self.obtain(intent.tool, &intent.arguments, &intent.query, &intent.stated)?;
            let input = nearest.inputs.iter().find(|input| input.entity == held.result.entity);
            passed.extend(input.map(|input| Passed::result(&input.name, &held)));
            *key = held.key;
        }
        let group = &self.pack.entities[self.pack.tools[intents[0].tool].entity].name;
        passed.push(Passed::literal(&nearest.group, Value::Text(group.clone())));
        self.think(Step::Pair { tool, keys }, 0);
        self.call_tool(tool, passed)
    }
}
