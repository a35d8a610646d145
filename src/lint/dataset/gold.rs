//! Runs a turn's gold again in both dialects, and holds the record to what comes of it.

use std::rc::Rc;

use serde_json::json;

use super::finding::{Faults, Rule};
use crate::base::fault::Fault;
use crate::base::value::Value;
use crate::engine::pack::{ToolId, violation};
use crate::engine::record::{CacheEntry, Move, NO_PLAN, Turn};
use crate::engine::session::cache::CAPACITY;
use crate::engine::session::replay::Replay;
use crate::engine::session::{Executor, Plan, Term, Trace};
use crate::engine::world::{Arguments, Field, Origin, ToolResult};

/// A call of one of the pack's tools, made or waiting to be made.
#[derive(Clone, PartialEq)]
pub struct Use {
    pub tool: ToolId,
    pub arguments: Arguments,
}

impl Use {
    /// The call that made a result, unless a built-in or a pairing did.
    pub fn of(result: &ToolResult) -> Option<Self> {
        match &result.origin {
            Origin::Called { tool, arguments } | Origin::Filtered { tool, arguments, .. } => {
                Some(Self { tool: *tool, arguments: arguments.clone() })
            }
            Origin::Sorted { .. } | Origin::Paired { .. } => None,
        }
    }

    /// Every call that went into a result.
    pub fn behind(result: &ToolResult) -> Vec<Self> {
        let of_link = |link: &ToolResult| match &link.origin {
            Origin::Paired { sides, .. } => sides.iter().flat_map(|(_, side)| Self::behind(side)).collect(),
            _ => Vec::from_iter(Self::of(link)),
        };
        result.chain().flat_map(of_link).collect()
    }
}

/// A cell that the plan reads.
pub struct Cell {
    /// The tool whose result it is in.
    pub tool: ToolId,
    pub field: Field,
    pub value: Value,
}

/// What a turn's gold did.
pub struct Done {
    pub plan: Plan,
    /// The calls that it made, in either dialect, and those that it left waiting.
    pub uses: Vec<Use>,
    /// The results that it made.
    pub made: Vec<Rc<ToolResult>>,
    /// The results that it took from the cache.
    pub read: Vec<Rc<ToolResult>>,
    pub cells: Vec<Cell>,
}

/// `None` if the plan fails, since nothing after it can be checked.
pub fn run(replay: &mut Replay, turn: &Turn, next: Option<&Turn>, faults: &mut Faults) -> Option<Done> {
    let (by_calls, calls_trace) = replay.trying(|executor| run_calls(executor, turn));
    let plan = Plan::parse(&turn.plan, replay.executor).ok().flatten().unwrap_or_default();
    if let Err(error) = replay.run_gold() {
        let message = error.message();
        faults.add(Rule::Gold, message.find("the gold plan").map_or(message, |start| &message[start..]));
        return None;
    }
    let executor = &*replay.executor;
    for call in &turn.calls {
        let pack = executor.world.pack;
        let original = pack.tool(&call.name).and_then(|tool| pack.tools[tool].original.as_ref());
        if let Some(why) = original.and_then(|original| violation(&original.parameters, &json!(call.arguments))) {
            faults.add(Rule::Gold, format!("its call of `{}` breaks the tool's schema: {why}", call.name));
        }
    }
    // The code of an errand is no typed plan.
    if !plan.0.is_empty() && plan.print() != turn.plan && turn.plan != NO_PLAN {
        faults.add(Rule::Gold, "the plan does not print as it is written");
    }
    if executor.trace.questions.is_empty() != turn.asks.is_empty() {
        faults.add(Rule::Gold, "the plan and `asks` disagree on whether there is a question");
    }
    if let Some(broken) = executor.trace.rulings.iter().chain(&calls_trace.rulings).find(|ruling| !ruling.allows) {
        faults.add(
            Rule::Gold,
            format!("the gold breaks the rule `{}`", executor.world.pack.policy.rules[broken.rule].name),
        );
    }
    let cache = executor.cache.record(&executor.world);
    match by_calls.map(|by_calls| difference(&cache, &by_calls)) {
        Ok(None) => {}
        Ok(Some([plan, calls])) => faults.add(Rule::Gold, format!("the plan leaves {plan}, and the calls {calls}")),
        Err(message) => faults.add(Rule::Gold, message),
    }
    if let Some([left, recorded]) = difference(&cache[cache.len().saturating_sub(CAPACITY)..], &turn.cache) {
        faults.add(Rule::Cache, format!("the gold leaves {left}, and the record has {recorded}"));
    }

    let results = |trace: &Trace, read: bool| -> Vec<Rc<ToolResult>> {
        trace.obtained.iter().filter(|one| one.read.is_some() == read).map(|one| one.result.clone()).collect()
    };
    let (made, read) = (results(&executor.trace, false), results(&executor.trace, true));
    check_answers(executor, turn, next, faults);
    let mut uses: Vec<Use> = made.iter().filter_map(|result| Use::of(result)).collect();
    for other in results(&calls_trace, false).iter().filter_map(|result| Use::of(result)) {
        if !uses.contains(&other) {
            uses.push(other);
        }
    }
    for pending in &turn.pending {
        match typed(executor, &pending.name, &pending.arguments) {
            Some(waiting) => uses.push(waiting),
            None => faults.add(Rule::Gold, format!("the pending call of `{}` does not fit the pack", pending.name)),
        }
    }
    let cells =
        plan.terms().into_iter().flat_map(|(_, term)| term.cells()).filter_map(|term| cell(executor, term)).collect();
    Some(Done { plan, uses, made, read, cells })
}

/// The cache that the calls dialect leaves.
fn run_calls(executor: &mut Executor, turn: &Turn) -> Result<Vec<CacheEntry>, String> {
    for call in &turn.calls {
        let failed = |fault: Fault| format!("the gold call fails: {}", fault.message);
        let (key, _) = executor.call_native(&call.name, &call.arguments).map_err(failed)?;
        if key != call.key {
            return Err(format!("`{}` gives the key `{key}`, and the record has `{}`", call.name, call.key));
        }
    }
    Ok(executor.cache.record(&executor.world))
}

/// The first entries that differ, in words.
fn difference(one: &[CacheEntry], other: &[CacheEntry]) -> Option<[String; 2]> {
    let at = (0..one.len().max(other.len())).find(|at| one.get(*at) != other.get(*at))?;
    Some([one, other].map(|entries| match entries.get(at) {
        Some(CacheEntry { key, summary, rows, stale }) => {
            format!("`{key}` ({summary}; {rows} rows{})", if *stale { ", stale" } else { "" })
        }
        None => "no further entry".into(),
    }))
}

/// A result is empty on purpose if the tool refused, or if the user has a fallback or gives something up in the next turn.
fn check_answers(executor: &Executor, turn: &Turn, next: Option<&Turn>, faults: &mut Faults) {
    let obtained = &executor.trace.obtained;
    for answer in &turn.answers {
        let key = &answer.key;
        let entry =
            executor.cache.get(key).filter(|entry| obtained.iter().any(|o| Rc::ptr_eq(&o.result, &entry.result)));
        match entry.map(|entry| entry.result.rows.len()) {
            None => faults.add(Rule::Gold, format!("the plan does not obtain the answer `{key}`")),
            Some(rows) if answer.empty != (rows == 0) => {
                faults.add(Rule::Empty, format!("the answer `{key}` has {rows} rows, and `empty` is {}", answer.empty));
            }
            Some(_) => {}
        }
    }
    let is_relaxed = turn.has_move(Move::Conditional) || next.is_some_and(|next| next.has_move(Move::Relax));
    for one in obtained.iter().filter(|one| one.result.rows.is_empty() && one.result.refusal.is_none() && !is_relaxed) {
        faults.add(Rule::Empty, format!("nothing is found for {}", one.result.summary(&executor.world)));
    }
}

fn typed(executor: &Executor, name: &str, arguments: &Value) -> Option<Use> {
    let pack = executor.world.pack;
    let (tool, Value::Object(fields)) = (pack.tool(name)?, arguments) else { return None };
    let mut arguments = Vec::new();
    for (name, value) in fields.iter() {
        // A pending call has a field of an argument under its own name.
        let flat = pack.tools[tool].parameter(name).map(|at| vec![(at, value)]);
        for (at, value) in crate::engine::session::flatten(&pack.tools[tool], name, value).ok().or(flat)? {
            arguments.push((at, pack.tools[tool].parameters[at].convert(value, &pack.kinds).ok()?));
        }
    }
    Some(Use { tool, arguments })
}

/// The gold names each variable after the key of its result.
fn cell(executor: &Executor, term: &Term) -> Option<Cell> {
    let (Term::Cell { row, column, .. }, result) = (term, &executor.cache.get(term.source()?)?.result) else {
        return None;
    };
    let row = usize::try_from(*row).ok().filter(|row| *row < result.rows.len())?;
    let field = result.field(executor.world.pack, column)?;
    Some(Cell { tool: result.tool(), field, value: result.cell(&executor.world, row, field) })
}
