//! The user says a wrong value and takes it back in the same breath.

use crate::base::random::{Draw, Random};
use crate::base::value::{Value, time};
use crate::engine::generate::scenario::acts::{Stated, UserAct};
use crate::engine::generate::scenario::state::Change;
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ToolId, Type};
use crate::engine::record::Move;

const SHARE: f64 = 0.025;

pub fn add(turn: &TurnContext, random: &mut Random, change: &mut Change) {
    let (tool, stated) = match change.user_acts.last_mut() {
        Some(UserAct::Request { need, .. } | UserAct::Answer(need)) => (need.tool, &mut need.stated),
        Some(UserAct::Narrow { topic, stated, .. }) => (topic.need.tool, stated),
        _ => return,
    };
    if !random.chance(SHARE * turn.recipe.factor(Move::SelfCorrect)) {
        return;
    }
    let said: Vec<Value> = stated.iter().flat_map(|stated| stated.value.items()).cloned().collect();
    if let Some(stated) =
        random.choose(stated.iter_mut().filter(|stated| stated.is_plain() && stated.value.items().len() == 1))
    {
        stated.slip = slip(turn, random, tool, stated).filter(|slip| !said.contains(slip));
        if stated.slip.is_some() {
            change.add_move(Move::SelfCorrect);
        }
    }
}

/// A value near the right one.
fn slip(turn: &TurnContext, random: &mut Random, tool: ToolId, stated: &Stated) -> Option<Value> {
    let parameter = turn.parameter(tool, stated.parameter);
    let (kind, right) = (&turn.pack.kinds[parameter.kind], &stated.value.items()[0]);
    match right {
        // A wrong id is deleted, and not left to stand.
        _ if !parameter.choices.is_empty() || kind.free || kind.owner.is_some() => None,
        Value::Date(date) => {
            time::add_days(*date, if parameter.days[1] > 0 { 1 } else { -1 } * random.between(1, 2)).map(Value::Date)
        }
        _ if kind.is_numeric() => Some(
            kind.number(right.as_f64().map(|right| right + (right / kind.step / 10.0).round().max(2.0) * kind.step)?),
        )
        .filter(|slip| kind.range.is_none_or(|[_, most]| slip.as_f64().is_some_and(|number| number <= most))),
        _ if kind.ty == Type::Text && (kind.listed || kind.holdout) => turn.any_value(random, parameter.kind),
        _ => None,
    }
}
