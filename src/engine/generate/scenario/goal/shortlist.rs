//! The user brings a long list of things on offer down, by a wish that they had kept back.

use super::Opening;
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::moves::{conditional, narrow, revert, select};
use crate::engine::generate::scenario::state::{IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;
use crate::engine::session::ROWS_IN_VIEW;

pub fn start(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Opening> {
    let intent =
        turn.at_hand(index).filter(|intent| turn.is_on_offer(intent.tool) && turn.pack.style.has_cache_tools)?;
    let share = match turn.state.last_move {
        _ if turn.shown(index)?.order.is_some() => return None,
        Some(Move::Narrow | Move::Conditional | Move::Tally | Move::Relax) => 0.2,
        _ if turn.state.hint(index).is_some() => 0.45,
        _ => 0.35,
    };
    (intent.rows.len() > ROWS_IN_VIEW && turn.feels_like(random, Move::Narrow, share)).then_some(())?;
    if let Some(opening) = detour(turn, random, index) {
        return Some(opening);
    }
    let change = if turn.feels_like(random, Move::Select, 0.08) {
        select::sort(turn, random, index)
    } else {
        let want = if turn.feels_like(random, Move::Tally, 0.1) { Want::Count } else { Want::Result };
        narrow::say(turn, random, index, None, want)
    };
    Some((change?, Vec::new()))
}

/// Now and then a wish is one that the user can do without: it leaves nothing, has a fallback, or turns out badly.
pub fn detour(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Opening> {
    let has_room = f64::from(turn.room > 1 && !turn.intent(index).rethought);
    // Only one who has a choice has a second best, or goes back.
    let chooses = f64::from(turn.is_on_offer(turn.intent(index).tool));
    let weight = |kind: Move, usual: f64| usual * turn.recipe.factor(kind) * f64::from(!turn.goal.is_round);
    let ways = [
        (Move::Relax, weight(Move::Relax, 0.3) * has_room),
        (Move::Revert, weight(Move::Revert, 0.08 * chooses) * has_room),
        (Move::Conditional, weight(Move::Conditional, 0.16 * chooses)),
        (Move::Narrow, 0.64),
    ];
    match random.weighted(ways)? {
        Move::Relax => Some((narrow::ask_too_much(turn, random, index)?, Vec::new())),
        Move::Revert => revert::what_if(turn, random, index).map(|(tried, back)| (tried, vec![back])),
        Move::Conditional => Some((conditional::fallback(turn, random, index)?, Vec::new())),
        _ => None,
    }
}
