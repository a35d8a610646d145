//! The user asks for one fact about a row.

use std::rc::Rc;

use super::Item;
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{Pick, UserAct};
use crate::engine::generate::scenario::state::{Change, Intent, IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ColumnId, Comparison, Type};
use crate::engine::record::Move;
use crate::engine::world::Row;

/// A guess answers half of such questions, so they are made rarer.
const YES_OR_NO: f64 = 0.12;

fn tests(comparison: &Comparison, column: ColumnId) -> bool {
    match comparison {
        Comparison::Any(columns) | Comparison::AtMostBy { columns, .. } => {
            columns.iter().any(|(_, own)| *own == column)
        }
        other => other.column() == Some(column),
    }
}

/// Whether one of an intent's arguments tests a column, or is the id of the record whose name the column holds.
pub fn is_tested(turn: &TurnContext, intent: &Intent, column: ColumnId) -> bool {
    let pack = turn.pack;
    let kind = pack.entities[pack.tools[intent.tool].entity].columns[column].kind;
    intent.arguments.iter().map(|(at, _)| turn.parameter(intent.tool, *at)).any(|parameter| {
        let owner = pack.kinds[parameter.kind].owner.map(|owner| &pack.entities[owner]);
        let name = owner.and_then(|owner| Some(owner.columns[owner.label?].kind));
        tests(&parameter.comparison, column) || name == Some(kind) && turn.searches(intent.tool)
    })
}

/// The columns that the user does not know yet, weighted as the parameters that test them are.
pub fn columns(turn: &TurnContext, index: IntentId) -> Vec<(ColumnId, f64)> {
    let (intent, shown) = (turn.intent(index), turn.shown(index));
    let parameters = &turn.pack.tools[intent.tool].parameters;
    let is_known = |column: ColumnId| {
        shown.is_some_and(|shown| {
            shown.naming == Some(column) || shown.order.is_some_and(|order| order.column == column)
        }) || is_tested(turn, intent, column)
            || turn
                .state
                .suggested
                .iter()
                .any(|(about, at)| *about == index && tests(&parameters[*at].comparison, column))
    };
    let entity = &turn.pack.entities[turn.pack.tools[intent.tool].entity];
    let ty = |column: ColumnId| turn.pack.kinds[entity.columns[column].kind].ty;
    // A text that all rows have follows from the request, as an airport does from its code.
    let is_shared = |column: ColumnId| {
        let mut cells = intent.rows.iter().map(|row| turn.world.cell(row, column));
        ty(column) == Type::Text
            && intent.rows.len() > 1
            && cells.next().is_some_and(|first| cells.all(|cell| cell == first))
    };
    let weight = |column: ColumnId| {
        let tested = parameters.position(|known| known.comparison.column() == Some(column));
        let weight = tested.map_or(1.0, |at| turn.recipe.parameter_weights[intent.tool][at].clamp(0.3, 3.0));
        if ty(column) == Type::Boolean { weight * YES_OR_NO } else { weight }
    };
    let open = turn
        .sayable(intent.tool)
        .askable
        .iter()
        .copied()
        .filter(|column| !is_known(*column) && turn.pack.tools[intent.tool].shows(*column) && !is_shared(*column));
    open.map(|column| (column, weight(column))).collect()
}

/// An empty cell, or a number that stands for one, is no answer.
pub fn is_worth_telling(cell: &Value) -> bool {
    !cell.is_null() && cell.as_f64().is_none_or(|number| number >= 0.0) && cell.as_str() != Some("")
}

pub fn about(index: IntentId, row: &Row, column: ColumnId) -> Item {
    let row = row.clone();
    Rc::new(move |turn, random| {
        let reference = turn.cell_of(random, index, &row, Some(column))?;
        let Some(Pick::Shown { place, .. }) = reference.pick else { return None };
        let again = turn.state.inquired == Some((index, column));
        let change = Change::says(Move::Inquire, UserAct::Inquire { row: reference, again });
        Some(change.edits(index, turn.state.intents[index].clone(), Want::Cell(place, column)))
    })
}

pub fn anything(turn: &TurnContext, random: &mut Random, index: IntentId, row: &Row) -> Option<Change> {
    let worth_asking = |column| Some(column).filter(|column| is_worth_telling(&turn.world.peek(row, *column)));
    about(index, row, random.first_weighted(columns(turn, index), worth_asking)?)(turn, random)
}
