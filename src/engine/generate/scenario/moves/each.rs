//! The user wants something done for every row of a short list.

use std::rc::Rc;

use super::request;
use crate::base::random::Random;
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{How, Pick, Reference};
use crate::engine::generate::scenario::state::{Change, Each, Intent};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::ToolId;
use crate::engine::record::Move;
use crate::engine::session::ROWS_IN_VIEW;

const SHARE: f64 = 0.2;

pub fn say(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Change> {
    let (parameter, source) = (turn.pack.goals.tools[tool].each?, turn.state.focus?);
    // After a question about one row, "all of them" would come from nowhere.
    let is_list = turn.goal.tools.len() == 1 && turn.state.numbered && turn.state.subject.is_none();
    (is_list && turn.feels_like(random, Move::Each, SHARE)).then_some(())?;
    let list = &turn.shown(source)?.found.result;
    let column = turn.pack.entities[list.entity].key.filter(|_| (2..=ROWS_IN_VIEW).contains(&list.rows.len()))?;
    (turn.pack.kinds[turn.parameter(tool, parameter).kind].owner == Some(list.entity)).then_some(())?;
    list.rows.iter().all(|row| !turn.goal.has_turned_down(row)).then_some(())?;
    let values: Rc<[Value]> = list.rows.iter().map(|row| turn.world.cell(row, column)).collect();
    let every = Reference::to(turn.topic(source)?, Some(column), Some(Pick::Every(values.clone())));
    let mut given = vec![turn.fed(tool, parameter, values[0].clone(), How::Reference(Rc::new(every)))?];
    given.extend(turn.scope_of(turn.intent(source), tool).filter(|scope| scope.parameter != parameter));
    let drawn = turn.draw(random, tool, &given, 0)?;
    let each = Some(Rc::new(Each { parameter, source, column, values: values.clone() }));
    let intent = Intent { each, ..request::intent(turn, tool, drawn) };
    let suits = |(arguments, id): (_, &Value)| {
        turn.fed(tool, parameter, id.clone(), How::Plain).is_some()
            && turn.probe(tool, &arguments).is_some_and(|(_, rows)| rows.len() == 1)
    };
    let is_plain = intent.stated.iter().all(|stated| !matches!(stated.how, How::Span(_)));
    (is_plain && intent.calls().into_iter().zip(values.iter()).all(suits)).then_some(())?;
    let mut change = request::announce(turn, intent);
    change.moves.retain(|kind| *kind != Move::Select);
    change.add_move(Move::Each);
    Some(change)
}
