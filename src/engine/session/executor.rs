//! The one executor. Gold plans and models' replies call the same tools, on the same world and cache.

use std::rc::Rc;
use std::sync::Arc;

use chrono::{NaiveDateTime, NaiveTime};

use super::bind::Given;
use super::script::Parsed;
use super::{Datum, Host, ResultId, Ruling};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value, time};
use crate::engine::pack::{
    Action, BUILT_INS, EntityId, GET_FROM_CACHE, NOT_FOUND, Nearest, PRIOR_RESULTS, SAVE_TO_CACHE, SEEK_INFORMATION,
    SORT_RESULTS, ToolId,
};
use crate::engine::session::cache::Cache;
use crate::engine::world::{Domain, Origin, Overlay, ToolResult, World};

/// The most tool calls that one plan may make.
const CALL_LIMIT: usize = 1_000;
/// The most rows that one plan's results may hold together, which keeps it within the limit on memory.
const ROWS_LIMIT: usize = 4_000_000;
/// The most cells of one result that code may read. More would not fit the sandbox's memory, and would fill ours first.
const CELLS_LIMIT: usize = 1_000_000;

/// One dialogue's state between and during its turns.
pub struct Executor<'d> {
    pub world: World<'d>,
    pub cache: Cache,
    pub now: NaiveDateTime,
    /// The pack's tools on offer, where that is not all of them.
    pub offered: Option<Vec<ToolId>>,
    /// While a reply runs, the tools that the gold calls. A call of a stand-in for one of them runs as that one's.
    pub due: Vec<ToolId>,
    /// What the current turn has done.
    pub trace: Trace,
    /// The dialogue's context facts, as an object. Rules may read them.
    pub context: Value,
    /// The visit's calls that rules may ask for.
    pub(super) history: Option<Arc<[Value]>>,
    pub(super) parsed: Parsed,
    visit: u32,
}

#[derive(Debug, Clone, Default)]
pub struct Trace {
    /// In the order obtained. A `ResultId` is a place in this list.
    pub obtained: Vec<Obtained>,
    /// What was passed to `seek_information`.
    pub questions: Vec<Text>,
    /// How many calls were malformed, or of no use for another reason that their results do not show.
    pub slips: usize,
    /// What the pack's rules said of each call, as it was made.
    pub rulings: Vec<Ruling>,
    calls: usize,
    rows: usize,
}

#[derive(Debug, Clone)]
pub struct Obtained {
    pub result: Rc<ToolResult>,
    /// The key that it was read from, unless a call made it.
    pub read: Option<Text>,
}

/// A session as it stood at the start of a turn.
#[derive(Clone)]
pub struct Checkpoint {
    cache: Cache,
    overlay: Overlay,
    history: Option<Arc<[Value]>>,
    now: NaiveDateTime,
    visit: u32,
}

impl<'d> Executor<'d> {
    pub fn new(domain: &'d Domain) -> Self {
        let world = World::new(domain);
        let now = world.today.and_time(NaiveTime::MIN);
        let (cache, due, trace, context, history, parsed) = Default::default();
        Self { world, cache, now, offered: None, due, trace, context, history, parsed, visit: 1 }
    }

    /// Starts a dialogue at the `now` of its first turn, with an empty cache and every tool on offer.
    pub fn begin_dialogue(&mut self, now: NaiveDateTime) {
        self.world.begin(now.date());
        (self.context, self.history) = Default::default();
        (self.cache, self.trace, self.offered, self.now, self.visit) =
            (Cache::default(), Trace::default(), None, now, 1);
    }

    pub fn begin_turn(&mut self, now: NaiveDateTime, visit: u32) {
        if visit != self.visit {
            self.cache.expire(&self.world, now);
            self.history = None;
        }
        (self.now, self.visit, self.trace) = (now, visit, Trace::default());
    }

    pub fn end_turn(&mut self) {
        self.cache.evict();
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let (overlay, history) = (self.world.overlay.clone(), self.history.clone());
        Checkpoint { cache: self.cache.clone(), overlay, history, now: self.now, visit: self.visit }
    }

    /// Undoes everything since the checkpoint, and returns the trace of it.
    pub fn restore(&mut self, Checkpoint { cache, overlay, history, now, visit }: Checkpoint) -> Trace {
        self.history = history;
        (self.cache, self.world.overlay, self.now, self.visit) = (cache, overlay, now, visit);
        std::mem::take(&mut self.trace)
    }

    pub fn result(&self, id: ResultId) -> &Rc<ToolResult> {
        &self.trace.obtained[id.0 as usize].result
    }

    pub(super) fn offered_tool(&self, name: &str) -> Option<ToolId> {
        self.world.pack.tool(name).filter(|tool| self.offered.as_ref().is_none_or(|offered| offered.contains(tool)))
    }

    fn obtain(&mut self, result: Rc<ToolResult>, read: Option<Text>) -> Result<Datum, Fault> {
        self.trace.rows += if read.is_none() { result.rows.len() } else { 0 };
        if self.trace.rows > ROWS_LIMIT {
            return Err(Fault::new(
                Reason::Limit,
                format!("the plan's results are over the limit of {ROWS_LIMIT} rows in all"),
            ));
        }
        self.trace.obtained.push(Obtained { result, read });
        Ok(Datum::Result(ResultId(self.trace.obtained.len() as u32 - 1)))
    }

    /// Obtains a cached result, if there is one under the key.
    pub(super) fn read(&mut self, key: Text) -> Result<Option<Datum>, Fault> {
        match self.cache.get(&key) {
            Some(entry) if entry.stale => {
                Err(Fault::new(Reason::Stale, format!("`{key}` is stale, and must be fetched again")))
            }
            Some(entry) => self.obtain(entry.result.clone(), Some(key)).map(Some),
            None => Ok(None),
        }
    }

    fn dispatch(
        &mut self,
        name: &str,
        mut positional: Vec<Datum>,
        mut named: Vec<(Text, Datum)>,
    ) -> Result<Datum, Fault> {
        self.trace.calls += 1;
        if self.trace.calls > CALL_LIMIT {
            return Err(Fault::new(Reason::Limit, format!("the plan is over the limit of {CALL_LIMIT} tool calls")));
        }
        if name == SEEK_INFORMATION {
            named.extend(positional.pop().map(|question| ("query".into(), question)));
        }
        let given = Given::new(name, named);
        match self.offered_tool(name) {
            None if !BUILT_INS.contains(&name) => {
                Err(Fault::new(Reason::UnknownTool, format!("there is no tool named `{name}`")))
            }
            _ if !positional.is_empty() => Err(given.invalid("arguments must be passed by keyword")),
            None => self.call_built_in(name, given),
            Some(tool) => {
                let stands_in = |due: &ToolId| self.world.pack.tools[*due].stand_ins.contains(&tool);
                let due = self.due.iter().copied().find(stands_in).filter(|_| !self.due.contains(&tool));
                let result = self.call_tool(due.unwrap_or(tool), given)?;
                self.obtain(Rc::new(result), None)
            }
        }
    }

    fn call_built_in(&mut self, name: &str, mut given: Given) -> Result<Datum, Fault> {
        match name {
            SAVE_TO_CACHE => {
                let (key, value) = (given.text("key")?, given.result("value")?);
                given.finish()?;
                self.cache.save(key, self.result(value).clone(), self.now);
            }
            GET_FROM_CACHE => {
                let key = given.text("key")?;
                given.finish()?;
                return Ok(self.read(key)?.unwrap_or(Datum::Value(Value::Null)));
            }
            SEEK_INFORMATION => {
                let question = given.text("query")?;
                given.finish()?;
                self.trace.questions.push(question);
            }
            SORT_RESULTS => {
                let (results, column) = (given.result("results")?, given.text("column")?);
                let truth = |value: &Value| matches!(value, Value::Bool(_)).then(|| value.is_true());
                let ascending = given.optional("ascending", "True or False", truth)?;
                given.finish()?;
                let sorted = self.world.sort(self.result(results), &column, ascending.unwrap_or(true))?;
                return self.obtain(Rc::new(sorted), None);
            }
            _ => return adjust_date(given).map(Datum::Value),
        }
        Ok(Datum::Value(Value::Null))
    }

    fn call_tool(&mut self, index: ToolId, mut given: Given) -> Result<ToolResult, Fault> {
        let pack = self.world.pack;
        let tool = &pack.tools[index];
        match &tool.action {
            Action::Search { .. } => {
                let arguments = given.arguments(tool, pack)?;
                let has_expressions = tool.shape.is_some() || pack.policy.about(index).next().is_some();
                let own = if has_expressions { self.world.locals(index, &arguments) } else { Vec::new() };
                let mut found = self.world.search(index, arguments)?;
                self.rule_on(&found, &own);
                if let Some(locals) = self.world.shape_locals(&found, &own) {
                    self.world.shape(&mut found, &locals);
                }
                Ok(found)
            }
            Action::Filter { .. } => {
                let prior = self.input(&mut given, PRIOR_RESULTS, tool.entity, true)?;
                let prior = prior
                    .ok_or_else(|| given.invalid(format!("`{PRIOR_RESULTS}` is required, and must be a result")))?;
                Ok(self.world.filter(index, &prior, given.arguments(tool, pack)?))
            }
            Action::Nearest(nearest) => self.pair(index, nearest, given),
            Action::Make { .. } => {
                let arguments = given.arguments(tool, pack)?;
                let mut own = self.world.locals(index, &arguments);
                let mut made = self.world.make_with(index, arguments, &mut own);
                self.rule_on(&made, &own);
                let locals = self.world.shape_locals(&made, &own);
                if tool.writes() {
                    let touched = self.world.write_with(&made, own);
                    self.cache.outdate(&self.world, &touched);
                }
                if let Some(locals) = locals {
                    self.world.shape(&mut made, &locals);
                }
                Ok(made)
            }
        }
    }

    /// Notes what the rules say of a call, before its effects. One for a record that is not there breaks none.
    fn rule_on(&mut self, result: &ToolResult, own: &[Value]) {
        if let Origin::Called { tool, arguments } = &result.origin
            && !self.world.pack.policy.rules.is_empty()
            && result.refusal.as_ref().is_none_or(|refusal| refusal.name != NOT_FOUND)
        {
            let rulings = self.rulings_with(*tool, arguments, || own.iter().cloned());
            self.trace.rulings.extend(rulings);
            self.remember(result);
        }
    }

    /// An argument that must be a result of one entity, or if `paired`, a pairing with a side of it.
    fn input(
        &self,
        given: &mut Given,
        name: &str,
        entity: EntityId,
        paired: bool,
    ) -> Result<Option<Rc<ToolResult>>, Fault> {
        let result = given.optional_result(name)?.map(|id| self.result(id).clone());
        let has_side = |result: &ToolResult| {
            paired && result.pairing(self.world.pack).into_iter().flatten().any(|(side, _)| side.entity == entity)
        };
        match result.as_ref().filter(|result| result.entity != entity && !has_side(result)) {
            Some(other) => {
                let [wanted, got] = [entity, other.entity].map(|entity| &self.world.pack.entities[entity].name);
                Err(given.invalid(format!("{name}: expected {wanted} rows, got {got} rows")))
            }
            None => Ok(result),
        }
    }

    fn pair(&self, tool: ToolId, nearest: &Nearest, mut given: Given) -> Result<ToolResult, Fault> {
        let mut sides = Vec::new();
        for (place, input) in nearest.inputs.iter().enumerate() {
            sides.extend(self.input(&mut given, &input.name, input.entity, false)?.map(|side| (place, side)));
        }
        let sides: [_; 2] = sides.try_into().map_err(|_| given.invalid("it takes exactly two results"))?;
        let [first, second] = sides.each_ref().map(|(_, side)| self.world.pack.entities[side.entity].name.as_str());
        let side_named = |value: &Value| [first, second].iter().position(|name| Some(*name) == value.as_str());
        let group = given.required(&nearest.group, &format!("\"{first}\" or \"{second}\""), side_named)?;
        given.finish()?;
        self.world.pair(tool, nearest, sides, group)
    }
}

/// The answer keeps the date's spelling.
fn adjust_date(mut given: Given) -> Result<Value, Fault> {
    let read =
        |value: &Value| Some((value.as_date().or_else(|| time::parse_date(value.as_str()?))?, value.to_string()));
    let (date, spelling) = given.required("date", "a date (YYYY-MM-DD)", read)?;
    let days = given.required("delta_days", "an integer", Value::as_i64)?;
    let date = time::add_days(date, days).ok_or_else(|| given.invalid("the date is out of range"))?;
    given.finish()?;
    Ok(Value::Text(time::spell_like(date, &spelling)))
}

impl Host for Executor<'_> {
    fn has_tool(&self, name: &str) -> bool {
        BUILT_INS.contains(&name) || self.offered_tool(name).is_some()
    }

    fn call(&mut self, name: &str, positional: Vec<Datum>, named: Vec<(Text, Datum)>) -> Result<Datum, Fault> {
        self.dispatch(name, positional, named)
            .inspect_err(|fault| self.trace.slips += usize::from(fault.is_malformed()))
    }

    fn rows(&self, result: ResultId) -> Result<Vec<Value>, Fault> {
        let result = self.result(result);
        if result.rows.len() * result.width(self.world.pack) > CELLS_LIMIT {
            let message = format!("the rows that the plan reads are over the limit of {CELLS_LIMIT} cells in a result");
            return Err(Fault::new(Reason::Limit, message));
        }
        Ok(result.objects(&self.world).collect())
    }

    fn value(&self, id: ResultId) -> Result<Value, Fault> {
        match (self.result(id).value(), &self.result(id).refusal) {
            (Some(value), _) => Ok(value.clone()),
            (None, Some(_)) => Ok(Value::Null),
            (None, None) => Ok(Value::List(self.rows(id)?.into())),
        }
    }

    fn summary(&self, result: ResultId) -> String {
        self.result(result).summary(&self.world).to_owned()
    }
}
