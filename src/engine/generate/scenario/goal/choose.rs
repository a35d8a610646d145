//! The user chooses among things on offer: the first, in an order or as they come, that has what they ask about.

use super::{Goal, Opening};
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::Cause;
use crate::engine::generate::scenario::moves::{Item, alternative, conditional, inquire, select};
use crate::engine::generate::scenario::state::IntentId;
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ColumnId, Order};
use crate::engine::record::Move;
use crate::engine::session::FIRST_ROWS;
use crate::engine::world::Row;

const RANKING_SHARE: f64 = 0.72;
const INQUIRING_SHARE: f64 = 0.8;
/// How often the first row will not do, and how often the second will not either.
const REJECTING_SHARES: [f64; 2] = [0.86, 0.2];
/// How often a user asks a yes or no of a row that then has it. More would make "yes" a good guess.
const REASSURED_SHARE: f64 = 0.3;

pub fn start(goal: &mut Goal, turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Opening> {
    // If no request follows, saying which it is takes a turn of its own.
    let turn = &TurnContext { room: turn.room.saturating_sub(usize::from(turn.goal.tools.is_empty())), ..*turn };
    let (intent, shown) = (turn.intent(index), turn.shown(index)?);
    let is_ranked = shown.order.is_some() && shown.named == 1 && intent.rows.len() > 1;
    // Of three rows anyone can see which is the cheapest, and a round spends no turn on any list that was read out whole.
    let is_open =
        shown.order.is_none() && intent.rows.len() > if turn.goal.is_round { shown.named } else { FIRST_ROWS };
    let ranks = is_ranked || is_open && turn.room > 0 && turn.feels_like(random, Move::Select, RANKING_SHARE);
    let orders = turn.superlatives(intent).filter(|order| ranks && shown.order.is_none_or(|known| known == *order));
    let may_do = |row: &&Row| !turn.goal.has_turned_down(row);
    // The pack lists first the order that most people go by.
    let orders = orders.zip(1..).map(|(order, rank)| (order, 1.0 / f64::from(rank))).collect();
    let ranking = random.first_weighted(orders, |order| {
        let rows = turn.ranking(&intent.rows, order, 3);
        // Nobody asks for the earliest of a list that starts with it.
        let is_news = shown.order.is_some() || !rows.iter().copied().take(2).eq(shown.rows().iter().take(2));
        (is_news && !rows.is_empty() && rows.iter().all(may_do)).then_some((order, rows))
    });

    let mut items: Vec<Item> = Vec::new();
    let (order, candidates) = match ranking {
        Some((order, rows)) => {
            items.extend((!is_ranked).then(|| select::best(index, order)));
            (Some(order), rows)
        }
        None => {
            let wants_more = turn.room > 0
                && !turn.goal.is_round
                && !shown.further(turn.pack).is_empty()
                && turn.feels_like(random, Move::Alternative, 0.8);
            let rows = if wants_more { shown.further(turn.pack) } else { shown.rows() };
            let mut rows: Vec<&Row> = rows.iter().filter(may_do).collect();
            items.extend(wants_more.then(|| alternative::more(index)));
            random.shuffle(&mut rows);
            (None, rows)
        }
    };
    let room = turn.room.saturating_sub(items.len());
    let rejects = |share: &&f64| {
        turn.feels_like(random, if order.is_some() { Move::Alternative } else { Move::Inquire }, **share)
    };
    let rejected = REJECTING_SHARES.iter().take_while(rejects).count().min(candidates.len().checked_sub(1)?);
    let inquires = turn.feels_like(random, Move::Inquire, INQUIRING_SHARE);
    // Each row that is turned down for a fact takes a question, and in an order the asking for the next as well.
    let cost = |rejected: usize| 1 + rejected * (1 + usize::from(order.is_some()));
    let asked = (0..=rejected).rev().filter(|rejected| inquires && cost(*rejected) <= room);
    let reasoned = asked
        .into_iter()
        .find_map(|rejected| Some((rejected, fact(turn, random, index, order, &candidates[..=rejected])?)));
    let (rejected, fact) = match (reasoned, order) {
        (Some((rejected, fact)), _) => (rejected, Some(fact)),
        (None, Some(_)) => (rejected.min(room).min(1), None),
        (None, None) => (0, None),
    };
    for (place, row) in candidates[..=rejected].iter().enumerate() {
        let next = order.filter(|_| place < rejected).map(|order| (order, place + 1));
        let is_yes_or_no = fact.is_some_and(|fact| matches!(turn.world.cell(row, fact), Value::Bool(_)));
        let can_branch = is_yes_or_no && (next.is_some() || place == rejected) && conditional::can_take(turn, index);
        match fact {
            Some(fact) if can_branch && turn.feels_like(random, Move::Conditional, 0.16) => {
                let otherwise = order.filter(|_| place + 1 < candidates.len()).map(|order| (order, place + 1));
                items.push(conditional::take_if(index, row, fact, otherwise));
                continue;
            }
            Some(fact) => items.push(inquire::about(index, row, fact)),
            None => {}
        }
        items.extend(
            next.map(|(order, place)| {
                alternative::next(index, order, place, (!is_yes_or_no).then_some(Cause::Dislike))
            }),
        );
    }
    goal.set_witness(index, candidates[rejected]);
    goal.unaccepted.push(index);
    let mut items = items.into_iter();
    let first = items.next()?;
    let opening = first(turn, random).map(|change| (change, items.collect()));
    // A witness that the user never got to see is none.
    if opening.is_none() {
        goal.set_witness(index, shown.rows().first()?);
    }
    opening
}

/// A column to ask about. Where it is a yes or no, only the last of the rows has it.
fn fact(
    turn: &TurnContext,
    random: &mut Random,
    index: IntentId,
    order: Option<Order>,
    rows: &[&Row],
) -> Option<ColumnId> {
    let (last, rejected) = rows.split_last()?;
    let may_reassure = random.chance(REASSURED_SHARE);
    let mut open = inquire::columns(turn, index);
    open.retain(|(column, _)| order.is_none_or(|order| order.column != *column));
    random.first_weighted(open, |column| {
        let decides = match turn.world.cell(last, column) {
            Value::Bool(_) if rejected.is_empty() && !may_reassure => false,
            Value::Bool(has) => has && rejected.iter().all(|row| turn.world.cell(row, column) == Value::Bool(false)),
            cell => rejected.is_empty() && inquire::is_worth_telling(&cell),
        };
        decides.then_some(column)
    })
}
