//! The user changes, loosens or drops a constraint. After an empty result, this is `relax`.

use super::shift_date;
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{Cause, Hint, How, Revision, Stated, UserAct};
use crate::engine::generate::scenario::goal::clashes;
use crate::engine::generate::scenario::state::{Change, Intent, IntentId, Want, without};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{Comparison, ParameterId, Required, ToolId, Type};
use crate::engine::record::Move;
use crate::engine::session::{FIRST_ROWS, ROWS_IN_VIEW};
use crate::engine::world::Row;

/// For records on file, and for things on offer.
const REVISING_SHARES: [f64; 2] = [0.12, 0.28];
const SHIFTING_SHARE: f64 = 0.08;
/// How often a change that takes the user to another place altogether is let stand.
const MOVING_SHARE: f64 = 0.4;
/// How much cheaper the cheapest must get for the price to have been the cause.
const CHEAPER: f64 = 0.85;

/// Now and then the user has cause to change a request that has just been answered.
pub fn rethink(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    let intent = turn.at_hand(index).filter(|intent| !intent.rethought)?;
    // In a round, a check that is run again for a slip would only be padding.
    (!turn.goal.is_round || turn.searches(intent.tool)).then_some(())?;
    let share = REVISING_SHARES[usize::from(turn.is_on_offer(intent.tool))];
    let shifted =
        turn.feels_like(random, Move::ShiftDate, SHIFTING_SHARE).then(|| shift_date::say(turn, random, index));
    shifted.flatten().or_else(|| turn.feels_like(random, Move::Revise, share).then(|| say(turn, random, index))?)
}

pub fn say(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    let intent = turn.intent(index);
    (0..4).find_map(|_| {
        let (revision, revised) = revise(turn, random, index, intent, true)?;
        let cause = cause(turn, intent, &revision, &revised)?;
        let is_elsewhere =
            matches!(&revision, Revision::Replace(stated) if is_name(turn, intent.tool, stated.parameter));
        let shows = !turn.searches(intent.tool) || read_out(&revised.rows) != read_out(&intent.rows);
        (shows && (cause != Cause::PlansChanged || !is_elsewhere || random.chance(MOVING_SHARE))).then_some(())?;
        let change = Change::says(Move::Revise, UserAct::Revise { topic: turn.topic(index)?, revision });
        Some(change.because(cause).edits(index, Intent { rethought: true, first: None, ..revised }, Want::Result))
    })
}

/// The rows of a list that the assistant names.
fn read_out(rows: &[Row]) -> &[Row] {
    if rows.len() > ROWS_IN_VIEW { &rows[..FIRST_ROWS] } else { rows }
}

/// Why someone would make this change, if there is any reason.
fn cause(turn: &TurnContext, intent: &Intent, revision: &Revision, revised: &Intent) -> Option<Cause> {
    let replaced = if let Revision::Replace(stated) = revision { Some(stated.parameter) } else { None };
    let is_short = intent.rows.len() <= ROWS_IN_VIEW;
    if !turn.searches(intent.tool) {
        let is_slip =
            turn.pack.tools[intent.tool].writes() || replaced.is_some_and(|at| is_name(turn, intent.tool, at));
        return Some(if is_slip { Cause::Mistaken } else { Cause::Comparing });
    }
    if !turn.is_on_offer(intent.tool) || !turn.pack.style.has_cache_tools {
        // In a round, to swap one kind of record for another would only be padding.
        (!turn.goal.is_round || replaced.is_none()).then_some(())?;
        let seeks_one = is_short
            && !turn.goal.tools.is_empty()
            && replaced.is_none_or(|at| !turn.parameter(intent.tool, at).is_required());
        return if seeks_one { Some(Cause::NotThere) } else { replaced.map(|_| Cause::Mistaken) };
    }
    let lowest = |rows: &[Row]| turn.lowest_price(intent.tool, read_out(rows));
    let prices = lowest(&revised.rows).zip(lowest(&intent.rows));
    match replaced {
        Some(at) if turn.parameter(intent.tool, at).is_required() => Some(Cause::PlansChanged),
        _ if prices.is_some_and(|(now, before)| now < before * CHEAPER) => Some(Cause::TooDear),
        Some(at) if turn.parameter(intent.tool, at).said != Required::No => Some(Cause::PlansChanged),
        _ => (is_short && revised.rows.len() > intent.rows.len()).then_some(Cause::TooFew),
    }
}

/// A search that finds nothing, loosened so that it brings up rows which the user has not just seen.
pub fn loosened(
    turn: &TurnContext,
    random: &mut Random,
    index: IntentId,
    intent: &Intent,
) -> Option<(Revision, Intent)> {
    let is_news =
        |revised: &Intent| revised.query.covers(&intent.query) && !turn.is_cached(intent.tool, &revised.query);
    (0..8).find_map(|_| revise(turn, random, index, intent, false).filter(|(_, revised)| is_news(revised)))
}

/// Nothing was found. The user gives up what the assistant suggests, or keeps that and loosens something else.
pub fn relax(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    let intent = turn.intent(index);
    let own = loosened(turn, random, index, intent);
    let (act, revised) = match (own, turn.state.hint(index)) {
        (Some((revision, revised)), _) => (UserAct::Relax { topic: turn.topic(index)?, revision }, revised),
        (None, Some(Hint::Drop(stated))) => {
            let revised =
                turn.rewritten(intent, without(&intent.arguments, &turn.pack.tools[intent.tool], stated.parameter))?;
            let revision = Revision::Drop(stated.parameter, stated.value.clone());
            let agrees = turn.feels_like(random, Move::Accept, 0.75);
            (
                if agrees {
                    UserAct::Agree(intent.tool, None)
                } else {
                    UserAct::Relax { topic: turn.topic(index)?, revision }
                },
                revised,
            )
        }
        _ => return None,
    };
    let accepts = matches!(act, UserAct::Agree(..)).then_some(Move::Accept);
    let mut change = Change::says(Move::Relax, act).edits(index, revised, Want::Result);
    change.moves.extend(accepts);
    Some(change)
}

/// Whether something else hangs on a required argument, so that changing it would leave the rest in doubt.
pub fn is_tied(turn: &TurnContext, index: IntentId, intent: &Intent, at: ParameterId) -> bool {
    let from_link = intent.parent.is_some_and(|(link, _)| {
        turn.pack.links[link].carry.iter().chain(&turn.pack.links[link].after).any(|carried| carried.parameter == at)
    });
    let has_children = turn.state.intents.iter().any(|other| other.parent.is_some_and(|(_, parent)| parent == index));
    from_link
        || has_children
        || intent.arguments.iter().any(|(other, _)| turn.parameter(intent.tool, *other).after == Some(at))
}

/// Whether a change to an argument is a change of mind. "Change the stock to X" might ask for a write, a record lies in
/// one scope only, another mode is another question about it, and an option that filters nothing is no condition to give up.
fn is_criterion(turn: &TurnContext, intent: &Intent, at: ParameterId) -> bool {
    let is_id = |at: ParameterId| turn.pack.kinds[turn.parameter(intent.tool, at).kind].owner.is_some();
    let parameter = turn.parameter(intent.tool, at);
    let is_option = turn.pack.kinds[parameter.kind].ty == Type::Boolean && parameter.comparison == Comparison::None;
    let is_mode = !turn.searches(intent.tool);
    let names_record = intent.arguments.iter().any(|(other, _)| is_id(*other));
    !(is_id(at) || is_option || parameter.limits || (parameter.scope || is_mode) && names_record)
}

fn is_name(turn: &TurnContext, tool: ToolId, at: ParameterId) -> bool {
    let kind = &turn.pack.kinds[turn.parameter(tool, at).kind];
    kind.ty == Type::Text && !kind.listed
}

fn revise(
    turn: &TurnContext,
    random: &mut Random,
    index: IntentId,
    intent: &Intent,
    required_too: bool,
) -> Option<(Revision, Intent)> {
    let (tool, declared) = (intent.tool, &turn.pack.tools[intent.tool]);
    let changeable = turn.restated(intent).into_iter().map(|old| {
        let weight = match declared.parameters[old.parameter].is_required() {
            // To leave an option off is no reason to run something again.
            _ if !turn.searches(tool)
                && turn.pack.kinds[declared.parameters[old.parameter].kind].ty == Type::Boolean =>
            {
                0.0
            }
            _ if turn.pack.style.has_options && !is_criterion(turn, intent, old.parameter) => 0.0,
            true if !required_too || is_tied(turn, index, intent, old.parameter) => 0.0,
            // Another record is another request, more than a change to this one.
            true if turn.pack.kinds[declared.parameters[old.parameter].kind].owner.is_some() => 0.0,
            // So are another person's records.
            true if turn.searches(tool) && !turn.is_on_offer(tool) && is_name(turn, tool, old.parameter) => 0.0,
            true => 0.4,
            // What an earlier request has checked is not swapped for something unchecked.
            false
                if declared.writes()
                    && is_name(turn, tool, old.parameter)
                    && is_tied(turn, index, intent, old.parameter) =>
            {
                0.0
            }
            false => 1.0,
        };
        (old, weight)
    });
    let changeable: Vec<(Stated, f64)> = changeable.collect();
    let old = random.weighted(changeable)?;
    let (at, parameter) = (old.parameter, &declared.parameters[old.parameter]);
    let rest = without(&intent.arguments, declared, at);
    let is_flag = turn.pack.kinds[parameter.kind].ty == Type::Boolean;
    let can_go = turn.searches(tool)
        && *parameter.need() == Required::No
        && (!turn.pack.style.has_options || parameter.comparison != Comparison::None);
    let (revision, arguments) = if can_go && (is_flag || random.chance(0.3)) {
        (!rest.is_empty()).then_some((Revision::Drop(at, old.value), rest))?
    } else {
        // A required value may key the partition, so it is drawn with the other required ones alone.
        let (stated, rows) = if parameter.is_required() && turn.searches(tool) {
            let mut kept = turn.restated(intent);
            kept.retain(|kept| kept.parameter != at && declared.parameters[kept.parameter].is_required());
            let drawn = turn.draw(random, tool, &kept, 0)?;
            (drawn.stated.into_iter().find(|stated| stated.parameter == at)?, Vec::new())
        } else {
            let rows = if turn.searches(tool) { turn.probe(tool, &rest)?.1 } else { Vec::new() };
            (turn.constrain(random, tool, at, &rest, &rows)?, rows)
        };
        let can_extend = parameter.list
            && !parameter.is_range()
            && parameter.choices.is_empty()
            && parameter.several > 0.0
            && parameter.items.is_none()
            && (turn.is_on_offer(tool) || !turn.pack.style.has_cache_tools);
        if can_extend && old.value.items().len() < 3 && random.chance(0.3) {
            let list = turn.with_alternative(random, tool, at, &rest, &rows, &old.value)?;
            let added = Stated::plain(at, list.items().last().cloned().into_iter().collect());
            (Revision::Extend(added), turn.with(tool, &rest, &Stated::plain(at, list)))
        } else {
            let overlaps = parameter.list
                && !parameter.is_range()
                && parameter.choices.is_empty()
                && stated.value.items().iter().any(|item| old.value.items().contains(item));
            let stated = if matches!(stated.how, How::Span(_)) { Stated::plain(at, stated.value) } else { stated };
            let arguments = turn.with(tool, &rest, &stated);
            (!overlaps).then_some((Revision::Replace(stated), arguments))?
        }
    };
    let revised = turn.rewritten(intent, arguments).filter(|revised| !revised.rows.is_empty())?;
    let changes_rows = !turn.searches(tool) || revised.rows != intent.rows && !intent.query.covers(&revised.query);
    let is_twin = turn.rivals(index).any(|rival| rival.query == revised.query)
        || turn.pack.style.avoids_repeats && turn.is_cached(tool, &revised.query)
        || turn.moves_a_row(tool, &revised.query, &revised.rows);
    (changes_rows && revised.query != intent.query && !is_twin && !clashes(turn, &revised))
        .then_some((revision, revised))
}
