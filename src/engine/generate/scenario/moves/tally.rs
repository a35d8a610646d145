//! The user asks how many, or how much in all.

use super::narrow;
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::{Change, Intent, IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;
use crate::engine::session::ROWS_IN_VIEW;

/// A tool that shapes or pages its own results may not say how many rows there are.
pub fn is_countable(turn: &TurnContext, intent: &Intent) -> bool {
    let tool = &turn.pack.tools[intent.tool];
    tool.shape.is_none() && intent.query.limit.is_none()
}

/// A sum of these rows, if there is a column to add up and a model is shown them all.
pub fn total(turn: &TurnContext, random: &mut Random, intent: &Intent) -> Option<Want> {
    let totals = &turn.pack.goals.entities[turn.pack.tools[intent.tool].entity].totals;
    let column = *random.pick(totals).filter(|_| (2..=ROWS_IN_VIEW).contains(&intent.rows.len()))?;
    intent.rows.iter().all(|row| turn.world.cell(row, column).as_f64().is_some()).then_some(Want::Total(column))
}

/// The assistant has said how many rows there are, so a count is of some of them.
pub fn say(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    is_countable(turn, turn.intent(index)).then_some(())?;
    if let Some(want) = total(turn, random, turn.intent(index)) {
        let act = UserAct::Narrow { topic: turn.topic(index)?, stated: Vec::new(), want };
        return Some(Change::says(Move::Tally, act).edits(index, turn.state.intents[index].clone(), want));
    }
    let mut change = narrow::say(turn, random, index, None, Want::Count)?;
    if let (Some(sum), UserAct::Narrow { want, .. }) =
        (total(turn, random, &change.edits[0].intent), &mut change.user_acts[0])
    {
        (*want, change.edits[0].want) = (sum, sum);
    }
    Some(change)
}
