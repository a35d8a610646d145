//! Chooses how the world misbehaves in a dialogue's live episode. A mishap is chosen only where the tools on offer show
//! an agent what has happened, and where the rest of the gold still holds after it.

use std::rc::Rc;

use crate::base::error::Result;
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::pack::{Required, Tool};
use crate::engine::record::{CellChange, Dialogue, Mishap, MishapKind, Pending, Turn};
use crate::engine::session::replay::Replay;
use crate::engine::session::{Executor, takes_result};
use crate::engine::world::{Origin, ToolResult};

/// The records in which a new value for a cell is looked for.
const NEIGHBOURS: u32 = 40;

/// `weights` has one for each kind.
pub fn draw(
    executor: &mut Executor,
    dialogue: &Dialogue,
    weights: &[f64],
    random: &mut Random,
) -> Result<Option<Mishap>> {
    let (mut replay, mut possible, mut at) = (Replay::new(executor, dialogue)?, Vec::new(), 0);
    while replay.next_turn()?.is_some() {
        let place = Place { turns: &dialogue.turns, at };
        possible.extend(replay.trying(|executor| place.failed_calls(executor)).0);
        possible.extend(replay.trying(|executor| place.changed_cell(executor, random)).0);
        at += 1;
    }
    let Some(kind) = random.weighted(
        MishapKind::ALL
            .into_iter()
            .zip(weights.iter().copied())
            .filter(|(kind, _)| possible.iter().any(|mishap: &Mishap| mishap.kind == *kind)),
    ) else {
        return Ok(None);
    };
    Ok(random.choose(possible.into_iter().filter(|mishap| mishap.kind == kind)))
}

/// A turn whose gold is about to run.
#[derive(Clone, Copy)]
struct Place<'d> {
    turns: &'d [Turn],
    at: usize,
}

impl Place<'_> {
    fn mishap(self, kind: MishapKind, tool: &str, check: Option<Pending>) -> Mishap {
        Mishap { kind, turn: self.at + 1, tool: tool.into(), check, change: None }
    }

    /// Whether the gold needs a value from this turn's words on.
    fn needs(self, value: &Value) -> bool {
        let later = &self.turns[self.at + 1..];
        let passed = later.iter().flat_map(|turn| &turn.calls).map(|call| &call.arguments);
        let waiting = self.turns[self.at..].iter().flat_map(|turn| &turn.pending).map(|call| &call.arguments);
        let told = later.iter().flat_map(|turn| &turn.tells).map(|fact| &fact.value);
        passed.chain(waiting).chain(told).any(|needed| needed.holds(value))
    }

    /// The ways in which the turn's last call may fail.
    fn failed_calls(self, executor: &mut Executor) -> Vec<Mishap> {
        let (turn, pack) = (&self.turns[self.at], executor.world.pack);
        let Some((call, earlier)) = turn.calls.split_last() else { return Vec::new() };
        let is_alone = earlier.iter().all(|other| other.name != call.name);
        let is_first = self.turns[..self.at].iter().rev().take_while(|turn| !turn.asks.is_empty());
        let is_first = is_first.flat_map(|turn| &turn.calls).all(|other| other.name != call.name);
        let tool = pack.tool(&call.name).map(|tool| &pack.tools[tool]);
        let Some(tool) = tool.filter(|tool| tool.is_intent() && !tool.always && is_alone && is_first) else {
            return Vec::new();
        };
        if !tool.writes() {
            return vec![self.mishap(MishapKind::Timeout, &call.name, None)];
        }
        earlier.iter().for_each(|call| _ = executor.call_native(&call.name, &call.arguments));
        let before = executor.checkpoint();
        let write = executor.call_native(&call.name, &call.arguments).ok();
        let Some((_, write)) = write.filter(|(_, write)| write.refusal.is_none()) else { return Vec::new() };
        let (checks, after) = (self.checks(executor, &write), executor.checkpoint());
        let shows_it = |(check, was_seen): (Pending, bool)| {
            let [before, after] = [&before, &after].map(|state| {
                executor.restore(state.clone());
                shown(executor, &check)
            });
            let (before, after) = before.zip(after)?;
            // A balance tells nothing to one who does not know what it was.
            let tells = if was_seen { before != after } else { without_numbers(&before) != without_numbers(&after) };
            tells.then_some((check, after))
        };
        let Some((check, seen)) = checks.into_iter().find_map(shows_it) else { return Vec::new() };
        let mut mishaps = vec![self.mishap(MishapKind::Timeout, &call.name, Some(check.clone()))];
        let mut receipt = write.objects(&executor.world).flat_map(|row| row.fields().to_vec());
        let is_lost = |cell: &Value| !seen.holds(cell) && !call.arguments.holds(cell);
        if turn.asks.is_empty()
            && turn.tells.is_empty()
            && !receipt.any(|(_, cell)| is_lost(&cell) && self.needs(&cell))
        {
            mishaps.push(self.mishap(MishapKind::LostReply, &call.name, Some(check)));
        }
        mishaps
    }

    /// The reads by which an agent might look for a write, each with whether it has made that read before in this visit.
    fn checks(self, executor: &Executor, write: &ToolResult) -> Vec<(Pending, bool)> {
        let (pack, visit) = (executor.world.pack, self.turns[self.at].visit);
        let is_read = |tool: &Tool| tool.is_intent() && !tool.writes() && executor.has_native_tool(&tool.name);
        let (given, written) = (write.arguments(&executor.world), &pack.tools[write.tool()]);
        let by_arguments = pack.tools.iter().filter(|tool| is_read(tool) && !tool.nests).filter_map(|tool| {
            let is_key =
                |kind| pack.entities.iter().any(|own| own.key.is_some_and(|key| own.columns[key].kind == kind));
            let mut arguments = Vec::new();
            for parameter in tool.parameters.iter().filter(|own| own.required == Required::Yes || is_key(own.kind)) {
                match given.iter().find(|(at, _)| written.parameters[*at].kind == parameter.kind) {
                    Some((_, value)) => arguments.push((parameter.name.clone(), value.clone())),
                    None if parameter.required == Required::Yes => return None,
                    None => {}
                }
            }
            (!arguments.is_empty())
                .then(|| Pending { name: tool.name.clone(), arguments: Value::Object(arguments.into()) })
        });
        let made = self.turns[..=self.at].iter().filter(|turn| turn.visit == visit).flat_map(|turn| &turn.calls);
        let again = made.filter(|call| pack.tool(&call.name).is_some_and(|tool| is_read(&pack.tools[tool])));
        let again = again.map(|call| (Pending { name: call.name.clone(), arguments: call.arguments.clone() }, true));
        by_arguments.map(|check| (check, false)).chain(again.rev()).collect()
    }

    /// Someone else changes the figure that the user is about to ask for, and that the agent has already seen.
    fn changed_cell(self, executor: &mut Executor, random: &mut Random) -> Option<Mishap> {
        let (turn, pack) = (&self.turns[self.at], executor.world.pack);
        let ([fact], [answer]) = (&turn.tells[..], &turn.answers[..]) else { return None };
        let last = self.turns[..self.at].last()?;
        let is_plain = answer.in_view && turn.asks.is_empty() && last.asks.is_empty() && turn.moves.len() == 1;
        let result = executor.cache.get(&answer.key).filter(|_| is_plain)?.result.clone();
        let (entity, row) = (&pack.entities[result.entity], result.rows.get(answer.row.unwrap_or(0))?);
        let column = entity.column(&fact.slot).ok().filter(|at| entity.is_finite() && !entity.columns[*at].follows)?;
        let (key, old) = (executor.world.cell(row, entity.key?), executor.world.cell(row, column));
        if old != fact.value || !matches!(old, Value::Int(_) | Value::Float(_)) || self.needs(&old) {
            return None;
        }
        let others = (0..NEIGHBOURS).filter_map(|index| executor.world.row(result.entity, index, false));
        let others = others.map(|other| executor.world.cell(&other, column));
        let distance = |other: &Value| Some((other.as_f64()? - old.as_f64()?).abs()).filter(|by| *by > 0.0);
        let value = random.weighted(others.filter_map(|other| Some((other.clone(), 1.0 / distance(&other)?))))?;
        let change = CellChange { entity: entity.name.clone(), key: key.clone(), column: fact.slot.clone(), value };
        let check = first_call(executor, &result)?;

        let before = executor.checkpoint();
        let unchanged = self.later_results(executor);
        executor.restore(before);
        executor.world.set_cell(&change);
        let changed = executor.checkpoint();
        let shows_it = shown(executor, &check)?.items().iter().any(|row| row.holds(&key) && row.holds(&change.value));
        executor.restore(changed);
        (shows_it && self.later_results(executor) == unchanged).then(|| Mishap {
            change: Some(change),
            ..self.mishap(MishapKind::Change, &check.name.clone(), Some(check))
        })
    }

    /// What the gold's calls give from here on, and what the rules say of them.
    fn later_results(self, executor: &mut Executor) -> Vec<(Option<Value>, usize)> {
        let mut results = Vec::new();
        for turn in &self.turns[self.at..] {
            executor.begin_turn(turn.now, turn.visit);
            for call in &turn.calls {
                let rows = shown(executor, &Pending { name: call.name.clone(), arguments: call.arguments.clone() });
                results.push((rows, executor.trace.rulings.iter().filter(|ruling| ruling.allows).count()));
            }
        }
        results
    }
}

/// The rows that a call shows, unless it fails or breaks a rule.
fn shown(executor: &mut Executor, call: &Pending) -> Option<Value> {
    let ruled = executor.trace.rulings.len();
    let (_, result) = executor.call_native(&call.name, &call.arguments).ok()?;
    let rows = result.objects(&executor.world).take(result.rows_in_view(executor.world.pack));
    executor.trace.rulings[ruled..].iter().all(|ruling| ruling.allows).then(|| rows.collect())
}

fn without_numbers(value: &Value) -> Value {
    match value {
        Value::Int(_) | Value::Float(_) => Value::Null,
        Value::List(items) => items.iter().map(without_numbers).collect(),
        Value::Object(cells) => cells.iter().map(|(_, cell)| without_numbers(cell)).collect(),
        other => other.clone(),
    }
}

/// The read from which a result comes.
fn first_call(executor: &Executor, result: &Rc<ToolResult>) -> Option<Pending> {
    let (pack, Origin::Called { tool, arguments }) = (executor.world.pack, &result.chain().last()?.origin) else {
        return None;
    };
    let tool = &pack.tools[*tool];
    let arguments = arguments.iter().map(|(at, value)| (tool.parameters[*at].name.clone(), value.clone()));
    let is_plain = !tool.nests && !tool.parameters.iter().any(|own| takes_result(pack, &tool.name, &own.name));
    is_plain.then(|| Pending { name: tool.name.clone(), arguments: Value::Object(arguments.collect()) })
}
