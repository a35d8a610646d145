//! Derives a turn's gold from the intents and the cache, and runs it. No move writes a plan of its own.

use std::rc::Rc;

use super::acts::{AssistantAct, How, Pick, PlannedTurn, Reference, Stated, Step, Thought};
use super::state::{Edit, Intent, State, Status, Want};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::pack::{
    ADJUST_DATE, Action, ColumnId, Comparison, EntityId, GET_FROM_CACHE, Order, PRIOR_RESULTS, Pack, ParameterId,
    SAVE_TO_CACHE, SORT_RESULTS, ToolId,
};
use crate::engine::record::{Answer, CONFIRMATION, Call, Pending};
use crate::engine::session::cache::Entry;
use crate::engine::session::{Datum, Executor, ReadCell, Statement, Term, Variables, nest_terms, nest_values};
use crate::engine::world::{Arguments, Field, Query, Test, ToolResult, argument};

/// A result that the plan holds in a variable named after its key.
#[derive(Clone)]
pub struct Held {
    pub key: Text,
    pub result: Rc<ToolResult>,
    /// The step of the calls dialect after which the model has seen it; 0 while only the cache has.
    step: u32,
}

/// One argument in both dialects, and the step that must come before it is known.
struct Passed {
    name: Text,
    identifier: Text,
    term: Term,
    value: Value,
    step: u32,
}

impl Passed {
    fn literal(name: &str, value: Value) -> Self {
        Self { name: name.into(), identifier: name.into(), term: Term::Literal(value.clone()), value, step: 0 }
    }

    fn result(name: &str, held: &Held) -> Self {
        Self {
            term: Term::Variable(held.key.clone()),
            step: held.step,
            ..Self::literal(name, Value::Text(held.key.clone()))
        }
    }
}

pub struct Gold<'a, 'd> {
    session: &'a mut Executor<'d>,
    pack: &'d Pack,
    state: &'a State,
    planned: &'a mut PlannedTurn,
    variables: Variables,
    held: Vec<Held>,
}

impl<'a, 'd> Gold<'a, 'd> {
    pub fn new(session: &'a mut Executor<'d>, state: &'a State, planned: &'a mut PlannedTurn) -> Self {
        Self { pack: session.world.pack, session, state, planned, variables: Variables::default(), held: Vec::new() }
    }

    /// Does what one edit calls for, and returns its answer if it has one.
    pub fn fulfil(&mut self, Edit { intent, want, .. }: &Edit) -> Result<Option<Held>, Fault> {
        let tool = intent.tool;
        let held = match (intent.status, *want) {
            (_, Want::Nothing) => return Ok(None),
            (Status::Incomplete | Status::AwaitingConfirmation, _) => return self.ask(intent).map(|()| None),
            (_, Want::Result) => self.obtain(tool, &intent.arguments, &intent.query, &intent.stated)?,
            (_, Want::Sorted(order)) => {
                let held = self.obtain(tool, &intent.arguments, &intent.query, &intent.stated)?;
                self.sort(&held, order)?
            }
            (_, Want::Paired { tool, with }) => self.pair(tool, [intent, &self.state.intents[with]])?,
        };
        let held = self.look_at(held);
        let order = if let Want::Sorted(order) = *want { Some(order) } else { None };
        let (result, paired) = (held.result.clone(), matches!(want, Want::Paired { .. }));
        self.planned.answers.push(Answer {
            key: held.key.clone(),
            ordered: paired || order.is_some(),
            empty: result.rows.is_empty(),
        });
        self.planned.assistant_acts.push(match paired {
            true => AssistantAct::Paired(result),
            false => AssistantAct::Result { tool, arguments: intent.arguments.clone(), result, order, numbered: 0 },
        });
        Ok(Some(held))
    }

    fn ask(&mut self, intent: &Intent) -> Result<(), Fault> {
        let (tool, declared) = (intent.tool, &self.pack.tools[intent.tool]);
        let missing: Vec<ParameterId> = intent.unsaid.iter().map(|stated| stated.parameter).collect();
        let is_missing = |at: ParameterId| {
            missing.contains(&at) || declared.period.is_some_and(|[start, end]| at == end && missing.contains(&start))
        };
        let (asked, known): (Vec<_>, Vec<_>) = intent.arguments.iter().partition(|(at, _)| is_missing(*at));
        let name = |at: ParameterId| declared.parameters[at].name.clone();
        let known = Value::Object(known.into_iter().map(|(at, value)| (name(*at), value.clone())).collect());
        self.planned.pending.push(Pending { name: declared.name.clone(), arguments: known });
        if intent.status == Status::Incomplete {
            self.planned.asks.extend(asked.into_iter().map(|(at, _)| name(*at)));
            self.planned.assistant_acts.push(AssistantAct::Question { tool, missing });
        } else {
            // The question restates every argument, so what they depend on is looked up first.
            let looked_up =
                intent.stated.iter().filter(|stated| matches!(stated.how, How::Reference(_) | How::Described(_)));
            self.pass(tool, &intent.arguments, &looked_up.cloned().collect::<Vec<_>>())?;
            self.planned.asks.push(CONFIRMATION.into());
            self.planned.assistant_acts.push(AssistantAct::Confirmation { tool, arguments: intent.arguments.clone() });
        }
        Ok(())
    }

    fn think(&mut self, step: Step, after: u32) {
        self.planned.thoughts.push(Thought { step, calls: self.planned.calls.len(), after });
    }

    fn run(&mut self, target: Option<Text>, term: Term) -> Result<Datum, Fault> {
        let statement = Statement { target, term };
        let datum = self.variables.run(&statement, self.session)?;
        self.planned.plan.0.push(statement);
        Ok(datum)
    }

    fn hold(&mut self, key: Text, term: Term, step: u32) -> Result<Held, Fault> {
        let Datum::Result(id) = self.run(Some(key.clone()), term)? else {
            return Err(Fault::new(Reason::Error, format!("`{key}` is not a result")));
        };
        let held = Held { key, result: self.session.result(id).clone(), step };
        self.held.push(held.clone());
        Ok(held)
    }

    /// Steps never go back, so that both dialects number their keys in the same order.
    fn record_call(&mut self, name: &str, key: &Text, arguments: Vec<(Text, Value)>, after: u32) -> u32 {
        let step = self.planned.calls.last().map_or(0, |call| call.step).max(after + 1);
        self.planned.calls.push(Call {
            step,
            key: key.clone(),
            name: name.into(),
            arguments: Value::Object(arguments.into()),
        });
        step
    }

    /// Makes a call in both dialects, and saves its result.
    fn call(&mut self, [name, identifier]: [&str; 2], entity: EntityId, passed: Vec<Passed>) -> Result<Held, Fault> {
        let key = self.session.cache.next_key(&self.pack.entities[entity].name);
        let after = passed.iter().map(|passed| passed.step).max().unwrap_or(0);
        let (terms, values) = passed.into_iter().map(|one| ((one.identifier, one.term), (one.name, one.value))).unzip();
        let (terms, values) = match self.pack.tool(name).map(|tool| &self.pack.tools[tool]) {
            Some(tool) => (nest_terms(tool, terms), nest_values(tool, values)),
            None => (terms, values),
        };
        let step = self.record_call(name, &key, values, after);
        let held = self.hold(key.clone(), Term::call(identifier, terms), step)?;
        let saved =
            vec![("key".into(), Term::Literal(Value::Text(key.clone()))), ("value".into(), Term::Variable(key))];
        self.run(None, Term::call(SAVE_TO_CACHE, saved))?;
        Ok(held)
    }

    fn call_tool(&mut self, tool: ToolId, passed: Vec<Passed>) -> Result<Held, Fault> {
        let tool = &self.pack.tools[tool];
        self.call([&tool.name, &tool.identifier], tool.entity, passed)
    }

    fn read(&mut self, key: Text) -> Result<Held, Fault> {
        match self.held.iter().find(|held| held.key == key) {
            Some(held) => Ok(held.clone()),
            None => self.hold(
                key.clone(),
                Term::call(GET_FROM_CACHE, vec![("key".into(), Term::Literal(Value::Text(key)))]),
                0,
            ),
        }
    }

    /// In the calls dialect a key can be passed on unread, but rows must be fetched to be seen. Without the
    /// built-ins, they are still in the conversation.
    fn look_at(&mut self, mut held: Held) -> Held {
        if held.step == 0 && self.pack.style.has_cache_tools {
            self.think(Step::Fetch(held.key.clone()), 0);
            held.step =
                self.record_call(GET_FROM_CACHE, &held.key, vec![("key".into(), Value::Text(held.key.clone()))], 0);
            self.held.iter_mut().filter(|other| other.key == held.key).for_each(|other| other.step = held.step);
        }
        held
    }

    /// The cache's entries of one entity, newest first.
    fn entries(&self, entity: EntityId) -> impl Iterator<Item = &Entry> {
        self.session
            .cache
            .entries()
            .iter()
            .rev()
            .filter(move |entry| entry.result.entity == entity && entry.result.refusal.is_none())
    }

    fn cached(&self, tool: ToolId, query: &Query, stale: bool) -> Option<Text> {
        let mut entries = self.entries(self.pack.tools[tool].entity);
        entries.find(|entry| entry.stale == stale && entry.result.query == *query).map(|entry| entry.key.clone())
    }

    /// Reuses a fresh result that covers the need, or else calls afresh.
    fn obtain(&mut self, tool: ToolId, arguments: &Arguments, query: &Query, stated: &[Stated]) -> Result<Held, Fault> {
        let mut passed = self.pass(tool, arguments, stated)?;
        let read = passed.iter().filter_map(|(at, one)| Some((*at, one.term.source()?.clone()))).collect();
        if self.pack.style.has_cache_tools && !self.pack.tools[tool].writes() {
            if let Some(key) = self.cached(tool, query, false) {
                self.think(Step::Reuse(key.clone()), 0);
                return self.read(key);
            }
            if let Some((filter, from, rest)) = self.cover(tool, arguments, query) {
                let prior = self.read(from.clone())?;
                passed.retain(|(at, _)| argument(&rest, *at).is_some());
                self.think(Step::Filter { tool: filter, arguments: rest, read, from }, 0);
                let passed =
                    [Passed::result(PRIOR_RESULTS, &prior)].into_iter().chain(passed.into_iter().map(|(_, one)| one));
                return self.call_tool(filter, passed.collect());
            }
        }
        self.think(Step::Call { tool, arguments: arguments.clone(), read, stale: self.cached(tool, query, true) }, 0);
        self.call_tool(tool, passed.into_iter().map(|(_, one)| one).collect())
    }

    /// The filter, the smallest fresh result that it can narrow to this query, and the arguments that do so.
    fn cover(&self, tool: ToolId, arguments: &Arguments, query: &Query) -> Option<(ToolId, Text, Arguments)> {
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

    /// Works out each argument: a literal, a cell of a row, or a date some days from another.
    fn pass(
        &mut self,
        tool: ToolId,
        arguments: &Arguments,
        stated: &[Stated],
    ) -> Result<Vec<(ParameterId, Passed)>, Fault> {
        let mut passed: Vec<(ParameterId, Passed)> = Vec::with_capacity(arguments.len());
        for (at, value) in arguments {
            let parameter = &self.pack.tools[tool].parameters[*at];
            let value = &self.pack.kinds[parameter.kind].written(value, &self.pack.kinds);
            let worked_out = match stated.iter().find(|stated| stated.parameter == *at).map(|stated| &stated.how) {
                Some(How::Reference(reference)) => self.follow(reference, value)?,
                Some(How::Described(described)) => {
                    let (need, arguments) = &**described;
                    let query = Query::of(self.session.world.domain, need.tool, arguments);
                    let held = self.obtain(need.tool, arguments, &query, &need.stated)?;
                    let key = self.pack.entities[held.result.entity].key.unwrap_or_default();
                    Some(self.cell(held, 0, key))
                }
                Some(How::Shifted(from, days)) => {
                    let moved = from.items().iter().map(|date| self.shift(Term::Literal(date.clone()), date, *days, 0));
                    Some((Term::List(moved.collect()), 0))
                }
                Some(How::Span(days)) => {
                    passed.iter().find(|(other, _)| Some(*other) == parameter.after).map(|(_, base)| {
                        let date = &base.value.items()[0];
                        let term =
                            if let Term::List(items) = &base.term { items[0].clone() } else { base.term.clone() };
                        let term = if let Term::Literal(_) = term { Term::Literal(date.clone()) } else { term };
                        (self.shift(term, date, *days, base.step), base.step)
                    })
                }
                _ => None,
            };
            let (term, step) = match worked_out {
                Some((Term::List(mut items), step)) if !parameter.list => (items.remove(0), step),
                Some((term, step)) if parameter.list && !matches!(term, Term::List(_)) && !self.is_list(&term) => {
                    (Term::List(vec![term]), step)
                }
                Some(worked_out) => worked_out,
                None => (Term::Literal(value.clone()), 0),
            };
            let (name, identifier) = (parameter.name.clone(), parameter.identifier.clone());
            passed.push((*at, Passed { name, identifier, term, value: value.clone(), step }));
        }
        Ok(passed)
    }

    /// Whether a term is a cell that holds a list.
    fn is_list(&self, term: &Term) -> bool {
        self.planned.cells.iter().any(|read| read.term == *term && matches!(read.value, Value::List(_)))
    }

    fn shift(&mut self, term: Term, from: &Value, days: i64, after: u32) -> Term {
        let to = from
            .as_date()
            .and_then(|date| crate::base::value::time::add_days(date, days))
            .map_or(Value::Null, Value::Date);
        self.think(Step::Shift { from: from.clone(), is_read: term.source().is_some(), days, to }, after);
        Term::call(ADJUST_DATE, vec![("date".into(), term), ("delta_days".into(), Term::Literal(Value::Int(days)))])
    }

    /// An earlier argument is a literal, since the cache's summary shows it, unless this very turn read it from a row.
    /// A cell has to be read.
    fn follow(&mut self, reference: &Reference, value: &Value) -> Result<Option<(Term, u32)>, Fault> {
        let Some(column) = reference.column else {
            let read = self.planned.cells.iter().find(|read| read.value.items() == value.items());
            return Ok(read.map(|read| (read.term.clone(), read.step)));
        };
        let source = self.state.intents[reference.topic.intent].clone();
        let mut rows = || match self.cached(source.tool, &source.query, false) {
            Some(key) => self.read(key),
            None if self.pack.tools[source.tool].writes() => {
                Err(Fault::new(Reason::Stale, "the receipt is gone from the cache"))
            }
            None => self.obtain(source.tool, &source.arguments, &source.query, &[]),
        };
        let (held, row) = match &reference.pick {
            None => (rows()?, 0),
            Some(Pick::Best(order)) => {
                let held = rows()?;
                (self.sort(&held, *order)?, 0)
            }
            Some(Pick::Numbered(place, key)) => (self.read(key.clone())?, *place),
        };
        let picked = held.result.rows.get(row).ok_or_else(|| Fault::new(Reason::Error, "the row is gone"))?;
        if reference.pick.is_some()
            && self.pack.style.tells_picked_row
            && !self.planned.assistant_acts.iter().any(|act| matches!(act, AssistantAct::Picked { .. }))
        {
            self.planned.assistant_acts.push(AssistantAct::Picked {
                tool: source.tool,
                arguments: source.arguments.clone(),
                row: picked.clone(),
            });
        }
        Ok(Some(self.cell(held, row, column)))
    }

    fn cell(&mut self, held: Held, row: usize, column: ColumnId) -> (Term, u32) {
        let held = self.look_at(held);
        let name = &self.pack.entities[held.result.entity].columns[column].name;
        let read =
            ReadCell::new(&self.session.world, (&held.key, &held.result), row, (name, Field::Own(column)), held.step);
        self.think(Step::Cell { key: held.key, column: name.clone(), value: read.value.clone() }, held.step);
        let term = read.term.clone();
        self.planned.cells.push(read);
        (term, held.step)
    }

    fn sort(&mut self, held: &Held, Order { column, ascending }: Order) -> Result<Held, Fault> {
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
    fn pair(&mut self, tool: ToolId, intents: [&Intent; 2]) -> Result<Held, Fault> {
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
