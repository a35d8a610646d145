//! The user tries a wish, does not like what it leaves, and goes back.

use std::rc::Rc;

use super::{Item, narrow};
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{Cause, UserAct};
use crate::engine::generate::scenario::state::{Change, Intent, IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;
use crate::engine::session::ROWS_IN_VIEW;

/// How much dearer the cheapest must have become to be worth going back for.
const DEARER: f64 = 1.2;

/// The try, and the way back from it.
pub fn what_if(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<(Change, Item)> {
    let before = Some(turn.intent(index)).filter(|_| turn.pack.style.has_cache_tools)?;
    let (tried, cause) = (0..4).find_map(|_| {
        let tried = narrow::say(turn, random, index, None, Want::Result)?;
        let rows = &tried.edits[0].intent.rows;
        let prices = turn.lowest_price(before.tool, rows).zip(turn.lowest_price(before.tool, &before.rows));
        let cause = match rows.len() {
            _ if prices.is_some_and(|(now, then)| now > then * DEARER) => Cause::TooDear,
            ..=3 => Cause::TooFew,
            _ => return None,
        };
        // Only of a list that is read out whole can they tell that it will not do.
        (rows.len() <= ROWS_IN_VIEW).then_some((tried, cause))
    })?;
    // "The first search" is one entry only if the noun has no other request.
    let is_first = before.first.as_deref() == Some(&before.arguments) && turn.rivals(index).next().is_none();
    let (to_first, earlier) = (is_first && random.chance(0.4), Rc::new(Intent { rethought: true, ..before.clone() }));
    let back: Item = Rc::new(move |turn, _| {
        let change = Change::says(Move::Revert, UserAct::Revert { topic: turn.topic(index)?, to_first });
        Some(change.because(cause).edits(index, earlier.clone(), Want::Result))
    });
    Some((tried, back))
}
