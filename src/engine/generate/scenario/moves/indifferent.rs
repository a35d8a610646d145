//! The user does not mind about what the assistant has asked, and goes on to what they do mind about.

use crate::base::random::Random;
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::Change;
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;
use crate::engine::world::argument;

/// How often a question that is passed over gets a word first.
const SHARE: f64 = 0.8;

pub fn add(turn: &TurnContext, random: &mut Random, change: &mut Change) -> Option<()> {
    let (index, hint) = turn.state.hint.as_ref()?;
    let (parameter, edit) = (hint.parameter()?, change.edits.first().filter(|edit| edit.index == *index)?);
    let goes_on = matches!(
        change.user_acts[..],
        [UserAct::Narrow { .. }
            | UserAct::Fallback { .. }
            | UserAct::Best { .. }
            | UserAct::Sort { .. }
            | UserAct::Alternative { .. }]
    );
    // Whoever asks for the cheapest does mind about the price.
    let column = turn.parameter(edit.intent.tool, parameter).comparison.column();
    let price = turn.pack.goals.entities[turn.pack.tools[edit.intent.tool].entity].price;
    let is_ordered_by_it = match change.user_acts[0] {
        UserAct::Best { order, .. } | UserAct::Sort { order, .. } => Some(order.column) == column.or(price),
        _ => false,
    };
    let edits = change.edits.iter().chain(change.gate.iter().map(|gate| &gate.then));
    let is_stated = edits.into_iter().any(|edit| argument(&edit.intent.arguments, parameter).is_some());
    (goes_on && !is_stated && !is_ordered_by_it && turn.feels_like(random, Move::Indifferent, SHARE)).then_some(())?;
    change.user_acts.insert(0, UserAct::Indifferent(edit.intent.tool, parameter));
    change.add_move(Move::Indifferent);
    Some(())
}
