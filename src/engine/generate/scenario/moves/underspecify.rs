//! The user leaves out something required.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{How, Pick, Stated};
use crate::engine::generate::scenario::state::{Intent, Status};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ParameterId, Required, Type};

/// The intent with one or two of its required values unsaid.
pub fn leave_out(turn: &TurnContext, random: &mut Random, mut intent: Intent) -> Option<Intent> {
    if intent.stated.iter().any(|stated| matches!(stated.pick(), Some(Pick::Best(_)))) {
        return None;
    }
    let mut open: Vec<ParameterId> = intent
        .stated
        .iter()
        .filter(|stated| can_be_left_out(turn, &intent, stated))
        .map(|stated| stated.parameter)
        .collect();
    random.shuffle(&mut open);
    open.truncate(if random.chance(0.35) { 2 } else { 1 });
    let goes = |stated: &Stated| {
        open.contains(&stated.parameter)
            || turn.parameter(intent.tool, stated.parameter).after.is_some_and(|after| open.contains(&after))
    };
    (intent.unsaid, intent.stated) = std::mem::take(&mut intent.stated).into_iter().partition(goes);
    // Nobody names a neighbourhood or a flight number, and not the city or the day.
    let is_particular = |stated: &Stated| {
        let parameter = turn.parameter(intent.tool, stated.parameter);
        let kind = &turn.pack.kinds[parameter.kind];
        !parameter.is_required() && kind.ty == Type::Text && !kind.listed && !kind.free
    };
    let is_optional = |stated: &Stated| !turn.parameter(intent.tool, stated.parameter).is_required();
    intent.status = Status::Incomplete;
    (!intent.unsaid.is_empty() && !intent.unsaid.iter().any(is_optional) && !intent.stated.iter().any(is_particular))
        .then_some(intent)
}

/// Only if nothing visible could fill it, or else a guess would be as good as a question.
fn can_be_left_out(turn: &TurnContext, intent: &Intent, stated: &Stated) -> bool {
    let parameter = turn.parameter(intent.tool, stated.parameter);
    let holds_kind = |other: &Intent| {
        let tool = &turn.pack.tools[other.tool];
        other.arguments.iter().any(|(at, _)| tool.parameters[*at].kind == parameter.kind)
            || turn.pack.entities[tool.entity].visible().any(|(_, column)| column.kind == parameter.kind)
    };
    let mut visible = turn.state.intents.iter().filter(|other| holds_kind(other));
    // The day that a stay ends does not follow from the one request that it starts with.
    let only_its_start =
        |other: &Intent| parameter.after.is_some() && intent.parent.is_some() && other.tool != intent.tool;
    let unfillable = visible.next().is_none_or(|other| only_its_start(other) && visible.next().is_none());
    let in_context = turn.pack.context.iter().any(|(_, kind)| *kind == parameter.kind);
    parameter.is_required()
        && parameter.said == Required::No
        && !matches!(stated.how, How::Reference(_))
        && unfillable
        && !in_context
        && parameter.default.is_none()
}
