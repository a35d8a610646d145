//! The user says what to do in one case, and what in the other.

use std::rc::Rc;

use super::{Item, inquire, narrow, request};
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{Bound, Reference, UserAct};
use crate::engine::generate::scenario::constrain::rounded;
use crate::engine::generate::scenario::draw::{Drawn, Narrowing};
use crate::engine::generate::scenario::state::{Change, Edit, Gate, IntentId, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ColumnId, Condition, Order, TestName, ToolId, ToolKind};
use crate::engine::record::Move;
use crate::engine::session::Relation;
use crate::engine::world::Row;

/// How often the last request of a mix that has a condition hangs on it.
const SHARE: f64 = 0.35;

/// A wish, and a second best of the same kind for the case that nothing meets it. That is so half of the time.
pub fn fallback(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    let intent = turn.intent(index);
    let (current, mut never) = (Drawn::of(intent), narrow::waived(turn, index));
    never.extend(intent.arguments.iter().map(|(at, _)| *at));
    // Whoever knows a name has no second choice.
    let label = turn.pack.entities[turn.pack.tools[intent.tool].entity].label;
    never.extend(
        turn.pack.tools[intent.tool].parameters.position(|known| label.is_some() && known.comparison.column() == label),
    );
    let is_needed = random.chance(0.5);
    let met = |random: &mut Random, only| {
        let wanted = Narrowing { least: 1, is_later: true, never: &never, only, ..Narrowing::default() };
        let Drawn { arguments, mut stated, query, rows } = turn.narrowed(random, intent.tool, &current, wanted)?;
        Some((stated.pop()?, intent.with(arguments, query, rows)))
    };
    let seen = turn.shown(index)?.rows();
    let ((first, tried), (second, then)) = (0..4).find_map(|_| {
        let (first, tried) = if is_needed { narrow::unmet(turn, random, index)? } else { met(random, None)? };
        // Nobody wonders whether there are any while they are looking at one.
        tried.rows.iter().all(|row| !seen.contains(row)).then_some(())?;
        let second = met(random, Some(first.parameter)).filter(|(_, then)| !tried.query.covers(&then.query))?;
        let is_apart = first.value.items().iter().all(|item| !second.0.value.items().contains(item));
        is_apart.then_some(((first, tried), second))
    })?;
    let act = UserAct::Fallback { topic: turn.topic(index)?, first, second, is_needed };
    let gate = Gate {
        cell: None,
        holds: is_needed,
        then: Edit { index, intent: then.into(), want: Want::Result },
        ruled: None,
        otherwise: None,
    };
    let mut change = Change::says(Move::Conditional, act).edits(index, tried, Want::Result);
    change.add_move(Move::Narrow);
    Some(Change { gate: Some(gate), ..change })
}

/// Whether the goal's next request takes one of this intent's rows.
pub fn can_take(turn: &TurnContext, index: IntentId) -> bool {
    let is_next = |tool: ToolId| turn.goal.tools.last() == Some(&tool);
    turn.may_point(true)
        && turn.pack.links.iter().any(|link| link.takes && link.from == turn.intent(index).tool && is_next(link.to))
}

/// "If it has parking, book it", with the next in an order as the other case.
pub fn take_if(index: IntentId, row: &Row, column: ColumnId, next: Option<(Order, usize)>) -> Item {
    let row = row.clone();
    Rc::new(move |turn, random| {
        let otherwise = next.map(|(order, place)| Edit {
            index,
            intent: turn.state.intents[index].clone(),
            want: Want::Ranked(order, place),
        });
        let (cell, holds) = (turn.cell_of(random, index, &row, Some(column))?, turn.world.cell(&row, column).is_true());
        provided(turn, random, &row, (cell, None), holds, otherwise)
    })
}

/// The goal's next request, for a row of which a cell decides.
fn provided(
    turn: &TurnContext,
    random: &mut Random,
    row: &Row,
    (cell, bound): (Reference, Bound),
    holds: bool,
    otherwise: Option<Edit>,
) -> Option<Change> {
    // The condition has named the row, so the request says "it".
    let (index, mut goal, mut state) = (cell.topic.intent, turn.goal.clone(), turn.state.clone());
    goal.set_witness(index, row);
    state.subject = state.shown(index).and_then(|shown| shown.rows().iter().position(|named| named == row));
    state.focus = Some(index);
    let after = TurnContext { goal: &goal, state: &state, ..*turn };
    let tool = *goal.tools.last()?;
    let intent = (0..4).find_map(|_| request::open(&after, random, tool))?;
    let mut change = request::announce(&after, intent);
    let (UserAct::Request { need, .. }, then) = (change.user_acts.pop()?, change.edits.pop()?) else { return None };
    let order =
        otherwise.as_ref().and_then(|edit| if let Want::Ranked(order, _) = edit.want { Some(order) } else { None });
    change.user_acts.push(UserAct::Provided {
        cell: cell.clone(),
        bound: bound.clone(),
        need,
        otherwise: order,
        holds,
    });
    if !holds {
        (change.moves, change.links) = (Vec::from_iter(order.map(|_| Move::Alternative)), Vec::new());
    }
    change.moves.insert(0, Move::Conditional);
    Some(Change { gate: Some(Gate { cell: Some((cell, bound)), holds, then, ruled: None, otherwise }), ..change })
}

/// The mix's condition, with a limit on either side of the cell, and whether that holds.
fn bound(turn: &TurnContext, random: &mut Random, condition: &Condition, row: &Row) -> Option<(Bound, bool)> {
    let cell = turn.world.cell(row, condition.column);
    let relation = match (condition.test, &condition.value) {
        (TestName::AtLeast, _) => Relation::AtLeast,
        (TestName::AtMost, _) => Relation::AtMost,
        (_, Some(value)) => return Some((Some((Relation::Equal, value.clone())), cell == *value)),
        (_, None) => return matches!(cell, Value::Bool(_)).then(|| (None, cell.is_true())),
    };
    let kind = &turn.pack.kinds[turn.pack.entities[row.entity()].columns[condition.column].kind];
    let limit = condition.value.clone().or_else(|| {
        let direction = if random.chance(0.5) { 1 } else { -1 };
        let near = cell.as_f64()? * (1.0 + direction as f64 * (0.02 + 0.15 * random.unit()));
        // The kind's range or step may take it far from any figure that the user could expect.
        let is_inside = |limit: f64| kind.range.is_none_or(|[least, most]| least < limit && limit < most);
        let is_near = |limit: &Value| {
            limit.as_f64().is_some_and(|limit| (near / 2.0..=near * 2.0).contains(&limit) && is_inside(limit))
        };
        rounded(random, kind, &kind.number(near), direction).filter(is_near)
    });
    let limit = limit.filter(|limit| limit.as_f64().is_some_and(|limit| limit > 0.0) && *limit != cell)?;
    let holds = relation.holds(cell.as_f64()?.partial_cmp(&limit.as_f64()?)?);
    Some((Some((relation, limit)), holds))
}

/// The mix's last request on its condition. `tool` is the last, or the one before it if that finds a single row.
pub fn on_condition(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Change> {
    let mix = turn.mix();
    let (condition, [.., look, last]) = (mix.condition.as_ref()?, &mix.intents[..]) else { return None };
    let is_list = turn.pack.tools[*look].kind == ToolKind::Search;
    let is_due = if is_list { turn.goal.tools == [*last] } else { turn.goal.tools == [*last, *look] };
    (is_due && turn.feels_like(random, Move::Conditional, SHARE)).then_some(())?;
    if is_list {
        let index = turn.state.focus.filter(|index| turn.intent(*index).tool == *look)?;
        // Nobody makes a condition of what they have been told.
        let is_told = turn.state.inquired == Some((index, condition.column))
            || turn.sayable(*look).stated.contains(&condition.column)
            || inquire::is_tested(turn, turn.intent(index), condition.column);
        let row = turn.goal.witness(index).filter(|_| !is_told)?;
        let (bound, holds) = bound(turn, random, condition, row)?;
        let cell = turn.cell_of(random, index, row, Some(condition.column))?;
        return provided(turn, random, row, (cell, bound), holds, None);
    }
    let first = request::first_of_two(turn, random, [tool, *last])?;
    let (edit, mut state, mut goal) = (first.edits.first()?, turn.state.clone(), turn.goal.clone());
    let row = edit.intent.rows.first().filter(|_| edit.intent.status == Status::Done && edit.intent.rows.len() == 1)?;
    goal.note(turn, &first);
    state.apply(&first);
    let after = TurnContext { state: &state, goal: &goal, ..*turn };
    let (bound, holds) = bound(turn, random, condition, row)?;
    let cell = Reference::to(after.topic(edit.index)?, Some(condition.column), None);
    let second = provided(&after, random, row, (cell, bound), holds, None)?;
    let mut change = Change { gate: second.gate, ..first };
    second.moves.into_iter().for_each(|kind| change.add_move(kind));
    change.user_acts.extend(second.user_acts);
    change.links.extend(second.links);
    Some(change)
}
