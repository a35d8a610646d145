//! The user wants something done for every row of a short list.

use std::rc::Rc;

use super::request;
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{How, Pick, Reference, Stated};
use crate::engine::generate::scenario::recipe_context::RecipeContext;
use crate::engine::generate::scenario::state::{Change, Each, Intent};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ToolId, ToolKind};
use crate::engine::record::Move;
use crate::engine::session::ROWS_IN_VIEW;

/// How often an errand that could be for every row is, and how often the user then asks for that.
const SHARES: [f64; 2] = [0.35, 0.9];
/// How many lists are drawn, to find one whose rows all suit.
const TRIES: usize = 24;

/// Whether an errand, whose tools these are from the last, is to be for every row of a list.
pub fn is_wanted(recipe: &RecipeContext, random: &mut Random, tools: &[ToolId]) -> bool {
    let (pack, [last, list, ..]) = (recipe.pack, tools) else { return false };
    let owner = pack.goals.tools[*last].each.and_then(|at| pack.kinds[pack.tools[*last].parameters[at].kind].owner);
    let is_list = pack.tools[*list].kind == ToolKind::Search && owner == Some(pack.tools[*list].entity);
    // A rule that decides every call would have to be tested row by row.
    let is_free = pack.policy.about(*last).all(|(_, rule)| rule.when.is_some());
    is_list && is_free && random.chance(recipe.share(Move::Each, SHARES[0]))
}

/// Whether a list is short, and a tool could be called for each of its rows.
pub fn suits(turn: &TurnContext, list: &Intent, tool: ToolId) -> bool {
    let key = turn.pack.entities[turn.pack.tools[list.tool].entity].key;
    let (Some(at), Some(key)) = (turn.pack.goals.tools[tool].each, key) else { return false };
    let mut random = Random::new(0, "each", 0, 0);
    let takes = |id: Stated| turn.draw(&mut random, tool, &[id], 0).is_some();
    let ids = list.rows.iter().map(|row| turn.fed(tool, at, turn.world.cell(row, key), How::Plain));
    (2..=ROWS_IN_VIEW).contains(&list.rows.len())
        && ids.collect::<Option<Vec<_>>>().is_some_and(|ids| ids.into_iter().all(takes))
}

/// The request for such a list, or the one for each of its rows.
pub fn say(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Change> {
    match turn.goal.tools[..] {
        [last, _] if turn.goal.sweeps => {
            let list =
                (0..TRIES).find_map(|_| request::open(turn, random, tool).filter(|list| suits(turn, list, last)))?;
            Some(request::announce(turn, list))
        }
        [_] if turn.goal.sweeps => for_every_row(turn, random, tool),
        _ => None,
    }
}

fn for_every_row(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Change> {
    let (parameter, source) = (turn.pack.goals.tools[tool].each?, turn.state.focus?);
    // After a question about one row, "all of them" would come from nowhere.
    let is_list = turn.state.numbered && turn.state.subject.is_none();
    (is_list && random.chance(SHARES[1])).then_some(())?;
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
    let goes_through = |(arguments, id): (_, &Value)| {
        turn.fed(tool, parameter, id.clone(), How::Plain).is_some()
            && turn.probe(tool, &arguments).is_some_and(|(_, rows)| rows.len() == 1)
    };
    let is_plain = intent.stated.iter().all(|stated| !matches!(stated.how, How::Span(_)));
    (is_plain && intent.calls().into_iter().zip(values.iter()).all(goes_through)).then_some(())?;
    let mut change = request::announce(turn, intent);
    change.moves.retain(|kind| *kind != Move::Select);
    change.add_move(Move::Each);
    Some(change)
}
