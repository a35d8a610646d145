//! The user states a need. This is `act` where it changes something, and `carry` too where it leans on an earlier one.

use std::rc::Rc;

use super::retry;
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{How, Need, Stated, UserAct};
use crate::engine::generate::scenario::feed::Feed;
use crate::engine::generate::scenario::state::{Change, Intent, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ParameterId, Required, ToolId, ToolKind};
use crate::engine::record::Move;
use crate::engine::world::argument;

/// How often a new request states no optional value, one, two and three.
const EXTRAS: [f64; 4] = [0.42, 0.4, 0.15, 0.03];

pub fn propose(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let mut intent = open(turn, random, false)?;
    let spare_turns = turn
        .spare_turns
        .saturating_sub(usize::from(turn.pack.tools[intent.tool].confirm && turn.state.pending_tools.is_empty()));
    if spare_turns > 0 && random.chance(0.18 * turn.recipe.factor(Move::Retry)) {
        retry::plant_refusal(turn, random, &mut intent);
    }
    let order = random.choose(turn.orders(&intent)).filter(|_| random.chance(0.06 * turn.recipe.factor(Move::Select)));
    let mut change = announce(turn, intent);
    if let (Some(wanted), UserAct::Request { order, .. }) = (order, &mut change.user_acts[0]) {
        (*order, change.edits[0].want) = (Some(wanted), Want::Sorted(wanted));
        change.add_move(Move::Select);
    }
    Some(change)
}

/// The mix's next intent; once the mix is through, one more of its tools. With `picking`, it takes a value from a
/// row that the user picks.
pub fn open(turn: &TurnContext, random: &mut Random, picking: bool) -> Option<Intent> {
    let owed = turn.state.pending_tools.last().copied();
    let again =
        turn.dialogue.mix.intents.iter().filter(|tool| !turn.pack.tools[**tool].confirm || turn.spare_turns > 0);
    let uses = |tool: ToolId| turn.state.intents.iter().filter(|intent| intent.tool == tool).count();
    let again = again.filter(|tool| !turn.pack.tools[**tool].last && uses(**tool) <= turn.padding());
    let again =
        again.map(|&tool| (tool, turn.pack.tools[tool].weight * turn.recipe.tool_factors[tool] * novelty(turn, tool)));
    let tool = owed.or_else(|| random.weighted(again))?;
    let declared = &turn.pack.tools[tool];

    let link = random.weighted(turn.links_to(tool).map(|link| (link, turn.pack.links[link.0].weight)));
    let followed = link.and_then(|link| turn.follow(random, link, picking));
    // Only the mix's first tool starts a new thread, and a short dialogue seldom has two.
    let starts = tool == turn.dialogue.mix.intents[0] && (turn.spare_turns > 8 || random.chance(0.3));
    let linked_in_mix = link.is_some() || owed.is_none() && turn.pack.links.iter().any(|link| link.to == tool);
    let feed = match followed {
        Some(feed) => feed,
        None if linked_in_mix && (picking || owed.is_some() || !starts) => return None,
        None if picking => turn.pass_id(random, tool, true)?,
        None => {
            let share = turn.pack.style.passed_id_share;
            turn.pass_id(random, tool, false).filter(|_| owed.is_some() || random.chance(share)).unwrap_or_default()
        }
    };
    let Feed { mut stated, parent, picked } = feed;
    let (is_fed, places) = (!stated.is_empty(), standing_scopes(turn, tool));
    for place in &places {
        match stated.iter().find(|fed| fed.parameter == place.parameter) {
            Some(fed) if fed.value != place.value => return None,
            Some(_) => {}
            None => stated.push(place.clone()),
        }
    }
    let extras = random.weighted(EXTRAS.into_iter().enumerate())?;
    let mut drawn = match turn.draw(random, tool, &stated, extras) {
        // The record in hand may not suit the tool, as a closed ticket cannot be closed.
        None if turn.pack.style.drops_unfit_records && !picked && parent.is_none() => {
            turn.draw(random, tool, &places, extras)?
        }
        drawn => drawn?,
    };
    let moves_scope = |said: &Stated| {
        let parameter = &declared.parameters[said.parameter];
        parameter.scope && !parameter.is_required() && stated.iter().all(|fed| fed.parameter != said.parameter)
    };
    if is_fed && drawn.stated.iter().any(moves_scope) || turn.moves_a_row(tool, &drawn.query, &drawn.rows) {
        return None;
    }
    turn.describe(random, tool, &mut drawn.stated, turn.recipe.settings.depth);

    // A second request that differs only in optional values would be taken for a change to the first.
    let is_required = |at: ParameterId| {
        declared.parameters[at].is_required()
            || turn.pack.style.said_is_required && declared.writes() && declared.parameters[at].said == Required::Yes
    };
    let required = || drawn.arguments.iter().filter(|(at, _)| is_required(*at));
    let is_twin = |other: &Rc<Intent>| match declared.kind {
        _ if turn.pack.tools[other.tool].entity != declared.entity => false,
        ToolKind::Search if turn.pack.style.avoids_repeats && other.rows == drawn.rows => true,
        ToolKind::Search | ToolKind::Lookup if required().count() == 0 => {
            other.query.covers(&drawn.query) || drawn.query.covers(&other.query)
        }
        _ => required().all(|(at, value)| turn.ensures(&other.query, tool, (*at, value), &drawn.arguments)),
    };
    if turn.state.intents.iter().any(is_twin) {
        return None;
    }
    Some(Intent {
        tool,
        status: if declared.confirm { Status::AwaitingConfirmation } else { Status::Done },
        first: Some(Rc::new(drawn.arguments.clone())),
        pinned: picked && drawn.stated.iter().any(|stated| turn.is_date(tool, stated.parameter) && stated.is_picked()),
        reverted: false,
        arguments: drawn.arguments,
        query: drawn.query,
        rows: drawn.rows,
        stated: drawn.stated,
        unsaid: Vec::new(),
        correction: None,
        parent,
        thread: turn.state.thread + usize::from(parent.is_none() && owed.is_none() && linked_in_mix),
        visit: turn.state.visit,
    })
}

/// Once an optional scope such as an account has been named, a request that left it out might or might not mean it.
/// So where every turn is a fresh call, the user says it each time.
fn standing_scopes(turn: &TurnContext, tool: ToolId) -> Vec<Stated> {
    let scopes = turn.optional(tool).filter(|(at, weight)| {
        let parameter = turn.parameter(tool, *at);
        turn.pack.style.repeats_scope && parameter.scope && *weight > 0.0
    });
    let latest = |at: ParameterId| {
        let own = turn.parameter(tool, at);
        turn.state.intents.iter().rev().find_map(|other| {
            let theirs = turn.pack.tools[other.tool].parameter(&own.name)?;
            let alike = (turn.parameter(other.tool, theirs).kind, turn.parameter(other.tool, theirs).list);
            argument(&other.arguments, theirs).filter(|_| alike == (own.kind, own.list)).cloned()
        })
    };
    scopes.filter_map(|(at, _)| Some(Stated::plain(at, latest(at)?))).collect()
}

/// Where most turns are new requests, a tool that has been asked for gives way to the others.
fn novelty(turn: &TurnContext, tool: ToolId) -> f64 {
    let intents = turn.state.intents.iter().rev().enumerate();
    let uses = intents.filter(|(_, intent)| turn.pack.style.avoids_repeats && intent.tool == tool);
    uses.map(|(age, _)| if age == 0 { 0.002 } else { 0.05 }).product::<f64>().max(1e-12)
}

/// The change that opens an intent, with the moves that it amounts to.
pub fn announce(turn: &TurnContext, intent: Intent) -> Change {
    let kind = match intent.status {
        Status::Incomplete => Move::Underspecify,
        _ if turn.pack.tools[intent.tool].writes() => Move::Act,
        _ => Move::Request,
    };
    let link = intent.parent.map(|(link, _)| link);
    let mut change = Change::says(
        kind,
        UserAct::Request { need: Need { tool: intent.tool, stated: intent.stated.clone(), link }, order: None },
    );
    if intent.stated.iter().any(|stated| matches!(stated.how, How::Reference(_))) {
        change.add_move(Move::Carry);
    }
    if intent.stated.iter().any(|stated| stated.is_picked()) {
        change.add_move(Move::Select);
    }
    change.links.extend(link);
    change.edits(turn.state.intents.next_key(), intent, Want::Result)
}
