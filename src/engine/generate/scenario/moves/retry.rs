//! The user tries again, with a corrected value, after a tool refused.

use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{Stated, UserAct};
use crate::engine::generate::scenario::state::{Change, Intent, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{Action, ToolKind};
use crate::engine::record::Move;

pub fn say(turn: &TurnContext) -> Option<Change> {
    let (index, intent) = turn.waiting(Status::Refused)?;
    let (at, value) = intent.correction.clone()?;
    let stated = Stated::plain(at, value);
    let corrected = turn.rewritten(intent, turn.with(intent.tool, &intent.arguments, &stated))?;
    let change = Change::says(Move::Retry, UserAct::Retry { tool: intent.tool, stated });
    Some(change.edits(index, Intent { status: Status::Done, ..corrected }, Want::Result))
}

/// Has the user give one value that the tool refuses: one that breaks a requirement, or a mistyped id.
pub fn plant_refusal(turn: &TurnContext, random: &mut Random, intent: &mut Intent) -> Option<()> {
    let tool = &turn.pack.tools[intent.tool];
    let requires = if let Action::Make { requires, .. } = &tool.action { requires.as_slice() } else { &[] };
    // An id that is in full view is not mistyped, and an assistant would be right to mend it.
    let is_in_view = |stated: &Stated| {
        let given = |other: &Intent| other.arguments.iter().any(|(_, value)| *value == stated.value);
        let is_id = turn.pack.kinds[tool.parameters[stated.parameter].kind].owner.is_some();
        let in_rows = |other: &Intent| {
            let mut columns = turn.pack.entities[turn.pack.tools[other.tool].entity].visible();
            columns.any(|(at, _)| other.rows.iter().any(|row| turn.world.cell(row, at) == stated.value))
        };
        is_id
            && turn
                .state
                .intents
                .iter()
                .any(|other| given(other) || !turn.pack.style.mistypes_ids_in_view && in_rows(other))
    };
    let weight = |stated: &Stated| match stated.parameter {
        _ if !stated.is_plain() || is_in_view(stated) => 0.0,
        at if requires.iter().any(|required| required.wrong.as_ref().is_some_and(|wrong| wrong.0 == at)) => 4.0,
        at => f64::from(turn.pack.kinds[tool.parameters[at].kind].owner.is_some()),
    };
    let place = random.weighted(intent.stated.iter().map(weight).enumerate())?;
    let (at, right) = (intent.stated[place].parameter, intent.stated[place].value.clone());
    let parameter = &tool.parameters[at];
    let wrong = match random
        .choose(requires.iter().filter_map(|required| required.wrong.as_ref()).filter(|wrong| wrong.0 == at))
    {
        Some((_, wrong)) => {
            turn.world.evaluate_on(wrong, &turn.world.locals(intent.tool, &intent.arguments), random.bits())
        }
        None if tool.kind != ToolKind::Search && turn.pack.kinds[parameter.kind].owner.is_some() => {
            (0..20).filter_map(|_| mistyped(random, &right)).find(|wrong| turn.allows(parameter.kind, wrong))?
        }
        None => return None,
    };
    let wrong = Stated::plain(
        at,
        parameter.convert(&wrong, &turn.pack.kinds).ok().filter(|wrong| turn.allows(parameter.kind, wrong))?,
    );
    let arguments = turn.with(intent.tool, &intent.arguments, &wrong);
    let is_blamed = turn.world.refusal(intent.tool, &arguments).is_some_and(|refusal| refusal.parameter == Some(at));
    intent.query = is_blamed.then(|| crate::engine::world::Query::of(turn.recipe.domain, intent.tool, &arguments))?;
    (intent.arguments, intent.rows, intent.first) = (arguments, Vec::new(), None);
    (intent.stated[place], intent.correction) = (wrong, Some((at, right)));
    if !tool.confirm {
        intent.status = Status::Refused;
    }
    Some(())
}

/// An id with one of its last digits wrong.
fn mistyped(random: &mut Random, id: &Value) -> Option<Value> {
    let mut text = id.to_string();
    let (place, _) = random.choose(text.char_indices().rev().filter(|(_, c)| c.is_ascii_digit()).take(3))?;
    text.replace_range(place..=place, &random.between(1, 9).to_string());
    Some(text.as_str().into())
}
