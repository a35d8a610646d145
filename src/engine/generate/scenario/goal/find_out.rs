//! The user wants to know something of a result: a part of it, a figure, its extreme, or one fact of a row.

use super::{Opening, shortlist};
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::moves::{alternative, inquire, narrow, select, tally};
use crate::engine::generate::scenario::state::{IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

/// How often there is such a question, where the list is what the user came for and where it is a step on the way.
const SHARES: [f64; 2] = [0.9, 0.45];

pub fn start(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Opening> {
    let (intent, shown) = (turn.intent(index), turn.shown(index)?);
    let is_on_the_way = !turn.goal.tools.is_empty();
    (turn.room > 0 && !(is_on_the_way && turn.goal.is_round) && random.chance(SHARES[usize::from(is_on_the_way)]))
        .then_some(())?;
    let is_long = turn.pack.is_long_list(intent.rows.len());
    if is_long && let Some(opening) = shortlist::detour(turn, random, index) {
        return Some(opening);
    }
    let (long, is_sorted) = (f64::from(is_long), shown.order.is_some());
    let usual = [
        (Move::Narrow, long),
        (Move::Tally, 1.0),
        (Move::Select, f64::from(!is_sorted)),
        (Move::Inquire, 1.0 - long * 0.7),
        (Move::Alternative, long * 0.15),
    ];
    let mut ways = usual.map(|(kind, weight)| (kind, weight * turn.recipe.factor(kind)));
    while let Some(at) = random.weighted(ways.iter().map(|(_, weight)| *weight).enumerate()) {
        let change = match ways[at].0 {
            Move::Narrow => narrow::say(turn, random, index, None, Want::Result),
            Move::Tally => tally::say(turn, random, index),
            Move::Select if is_long && random.chance(0.25) => select::sort(turn, random, index),
            Move::Select => match extreme(turn, random, index) {
                None => None,
                opening => return opening,
            },
            Move::Alternative if is_sorted || shown.further(turn.pack).is_empty() => None,
            Move::Alternative => alternative::more(index)(turn, random),
            _ => random.pick(shown.rows()).and_then(|row| inquire::anything(turn, random, index, row)),
        };
        if let Some(change) = change {
            return Some((change, Vec::new()));
        }
        ways[at].1 = 0.0;
    }
    None
}

/// The first in an order, and then perhaps the second, or a fact about it.
fn extreme(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Opening> {
    let intent = turn.intent(index);
    // Of a few rows that were just read out, anyone can see which is the largest.
    let order = random.choose(turn.superlatives(intent)).filter(|_| turn.pack.is_long_list(intent.rows.len()))?;
    let ranking = turn.ranking(&intent.rows, order, 2);
    let open = inquire::columns(turn, index).into_iter().filter(|(column, _)| *column != order.column);
    // Nobody asks for the newest of a list that starts with it.
    let first = *ranking.first().filter(|first| intent.rows.first() != Some(**first))?;
    let fact = random.weighted(open).filter(|column| inquire::is_worth_telling(&turn.world.cell(first, *column)));
    let rest = match fact {
        _ if turn.room < 2 => None,
        _ if ranking.len() > 1 && turn.feels_like(random, Move::Alternative, 0.35) => {
            Some(alternative::next(index, order, 1, None))
        }
        Some(fact) if turn.feels_like(random, Move::Inquire, 0.5) => Some(inquire::about(index, first, fact)),
        _ => None,
    };
    Some((select::best(index, order)(turn, random)?, rest.into_iter().collect()))
}
