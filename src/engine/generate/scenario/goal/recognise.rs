//! The user is after one record on file, and says what they know of it until the list is short enough to point at it.

use super::{Goal, Opening, shortlist};
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::How;
use crate::engine::generate::scenario::moves::{alternative, inquire, narrow};
use crate::engine::generate::scenario::state::{Intent, IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ParameterId, ToolId};
use crate::engine::record::Move;
use crate::engine::world::Row;

/// How many rows are tried as the witness.
const TRIES: usize = 8;
/// How often the user asks about the record before acting on it: in a single errand, and in a round.
const INQUIRING_SHARES: [f64; 2] = [0.3, 0.08];

/// The first of the goal's tools that takes the key of an intent's rows, with that parameter.
pub fn taker(turn: &TurnContext, intent: &Intent) -> Option<(ToolId, ParameterId)> {
    let entity = turn.pack.tools[intent.tool].entity;
    turn.goal.tools.iter().rev().find_map(|&tool| {
        let mut parameters = turn.pack.tools[tool].parameters.iter_enumerated();
        let id =
            parameters.find(|(_, known)| turn.pack.kinds[known.kind].owner == Some(entity) && known.context.is_none());
        id.map(|(at, _)| (tool, at))
    })
}

/// Nothing is left to say once the witness has been named.
pub fn start(
    goal: &mut Goal,
    turn: &TurnContext,
    random: &mut Random,
    index: IntentId,
    (tool, at): (ToolId, ParameterId),
) -> Option<Opening> {
    let (intent, shown) = (turn.intent(index), turn.shown(index)?);
    let key = turn.pack.entities[turn.pack.tools[intent.tool].entity].key?;
    let suitable = |random: &mut Random, rows: &[Row]| {
        let mut rows: Vec<&Row> = rows.iter().filter(|row| !turn.goal.has_turned_down(row)).collect();
        random.shuffle(&mut rows);
        let suits = |row: &&Row| {
            let id = turn.fed(tool, at, turn.world.cell(row, key), How::Plain);
            id.is_some_and(|id| turn.draw(random, tool, &[id], 0).is_some())
        };
        rows.into_iter().take(TRIES).find(suits).cloned()
    };
    let can_narrow = turn.room > 0 && turn.may(Move::Narrow);
    if can_narrow && turn.pack.is_long_list(intent.rows.len()) && goal.witness(index).is_none() {
        let opening = shortlist::detour(turn, random, index);
        if opening.is_some() {
            return opening;
        }
    }
    let known = goal.witness(index).filter(|row| intent.rows.contains(row)).cloned();
    let witness = known.or_else(|| suitable(random, if can_narrow { &intent.rows } else { shown.rows() }))?;
    goal.set_witness(index, &witness);
    if !shown.rows().contains(&witness) {
        let is_next = turn.room > 0
            && !turn.goal.is_round
            && shown.further(turn.pack).contains(&witness)
            && turn.feels_like(random, Move::Alternative, 0.6);
        let change = match is_next {
            true => alternative::more(index)(turn, random),
            false => can_narrow.then(|| narrow::say(turn, random, index, Some(&witness), Want::Result)).flatten(),
        };
        if let Some(change) = change {
            return Some((change, Vec::new()));
        }
        // Any row in view fits all that the user has said, and so serves as well.
        goal.set_witness(index, &suitable(random, shown.rows())?);
    }
    let is_new = turn.room > 0 && turn.state.last_move != Some(Move::Inquire);
    let share = INQUIRING_SHARES[usize::from(turn.goal.is_round)];
    let witness = goal.witness(index).filter(|_| is_new && turn.feels_like(random, Move::Inquire, share))?;
    Some((inquire::anything(turn, random, index, witness)?, Vec::new()))
}
