//! The user states a need. This is `act` where it changes something, and `carry` too where it leans on an earlier one.

use std::rc::Rc;

use super::{conditional, each, multi, narrow, retry, tally, underspecify};
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{How, Naming, Need, Pick, Reference, Stated, UserAct};
use crate::engine::generate::scenario::draw::Drawn;
use crate::engine::generate::scenario::feed::Feed;
use crate::engine::generate::scenario::goal::{clashes, own_record};
use crate::engine::generate::scenario::state::{Change, Edit, Intent, IntentId, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{LinkId, ParameterId, Required, ToolId, ToolKind};
use crate::engine::record::Move;
use crate::engine::session::ROWS_IN_VIEW;
use crate::engine::world::argument;

/// How often a new request states no optional value, one, two and three.
const EXTRAS: [f64; 4] = [0.55, 0.35, 0.09, 0.01];
const UNDERSPECIFIED_SHARE: f64 = 0.3;
const REFUSED_SHARE: f64 = 0.1;

/// The user asks for the goal's next tool.
pub fn say(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Change> {
    let special = each::say(turn, random, tool).or_else(|| conditional::on_condition(turn, random, tool));
    special.or_else(|| multi::say(turn, random, tool)).or_else(|| alone(turn, random, tool))
}

fn alone(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Change> {
    let described = described(turn, random, tool)?;
    let [Edit { intent, .. }] = &described.edits[..] else { return Some(described) };
    let mut intent = Intent::clone(intent);
    // Nobody asks for more than they have just been told is possible, and a round has the rules to refuse it.
    let may_slip = turn.room > 0 && !turn.goal.is_round && turn.state.last_move != Some(Move::Inquire);
    if turn.room > 0 && turn.feels_like(random, Move::Underspecify, UNDERSPECIFIED_SHARE) {
        intent = underspecify::leave_out(turn, random, intent.clone()).unwrap_or(intent);
    } else if let Some(mistaken) = narrow::misremembered(turn, random, &intent) {
        intent = mistaken;
    } else if may_slip && turn.feels_like(random, Move::Retry, REFUSED_SHARE) {
        retry::plant_refusal(turn, random, &mut intent);
    }
    let gist = gist(turn, random, &intent);
    let mut change = announce(turn, intent);
    if let (Some((kind, gist)), UserAct::Request { want, .. }) = (gist, &mut change.user_acts[0]) {
        (*want, change.edits[0].want) = (gist, gist);
        change.add_move(kind);
    }
    Some(change)
}

/// Now and then the user wants less than the list from the start: its order, its best, its size or its sum.
fn gist(turn: &TurnContext, random: &mut Random, intent: &Intent) -> Option<(Move, Want)> {
    let is_list = intent.status == Status::Done && turn.pack.tools[intent.tool].kind == ToolKind::Search;
    let is_plain =
        intent.stated.iter().all(|stated| stated.is_plain() || matches!(stated.how, How::Period(..) | How::Span(_)));
    (is_list && intent.rows.len() > 1).then_some(())?;
    if turn.is_on_offer(intent.tool) && turn.pack.style.has_cache_tools {
        let order = random
            .choose(turn.superlatives(intent))
            .filter(|_| is_plain && turn.feels_like(random, Move::Select, 0.1))?;
        let is_best = random.chance(0.75) && !turn.ranking(&intent.rows, order, 1).is_empty();
        return Some((Move::Select, if is_best { Want::Ranked(order, 0) } else { Want::Sorted(order) }));
    }
    (turn.goal.tools.len() == 1 && tally::is_countable(turn, intent) && turn.feels_like(random, Move::Tally, 0.2))
        .then_some(())?;
    let count = (intent.rows.len() > ROWS_IN_VIEW || random.chance(0.4)).then_some(Want::Count);
    Some((Move::Tally, tally::total(turn, random, intent).or(count)?))
}

/// The first of two requests in one turn. Its record is not described where a link may have the second say the id.
pub fn first_of_two(turn: &TurnContext, random: &mut Random, [tool, next]: [ToolId; 2]) -> Option<Change> {
    match turn.pack.links.iter().any(|link| (link.from, link.to) == (tool, next)) {
        true => Some(announce(turn, open(turn, random, tool)?)),
        false => described(&TurnContext { room: 0, ..*turn }, random, tool),
    }
}

/// The user's own record, for a further errand about it.
fn kept_record(turn: &TurnContext, tool: ToolId) -> Option<Feed> {
    let (entity, id) = own_record(turn)?;
    let at = turn.pack.tools[tool].parameters.position(|known| turn.pack.kinds[known.kind].owner == Some(entity))?;
    let is_about_it = |index: &IntentId| {
        let last = turn.intent(*index);
        last.status == Status::Done && last.arguments.iter().any(|(_, value)| *value == id)
    };
    let topic = turn
        .state
        .focus
        .filter(|index| turn.may_point(false) && is_about_it(index))
        .and_then(|index| turn.topic(index));
    let how = topic.map_or(How::Plain, |topic| How::Reference(Rc::new(Reference::to(topic, None, None))));
    Some(Feed { stated: vec![turn.fed(tool, at, id, how)?], ..Feed::default() })
}

/// The request, in which the user may describe a record. Where that fits several, the lookup is an intent too.
pub fn described(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Change> {
    let mut opened = open(turn, random, tool)?;
    let is_in_view = turn.pack.style.avoids_repeats && turn.ids_for(tool).next().is_some();
    if is_in_view || turn.describe(random, tool, &mut opened.stated, turn.recipe.settings.depth).is_none() {
        return Some(announce(turn, opened));
    }
    let (need, arguments) = opened.stated.iter().find_map(|stated| match &stated.how {
        How::Described(lookup) => Some((**lookup).clone()),
        _ => None,
    })?;
    let (query, rows) = turn.probe(need.tool, &arguments)?;
    let lookup = intent(turn, need.tool, Drawn { arguments, stated: Vec::new(), query, rows });
    let mut change = announce(turn, Intent { status: Status::Unclear, ..opened });
    let index = turn.state.intents.next_key();
    change.edits[0].index = (index.number() + 1).into();
    change.edits.insert(0, Edit { index, intent: lookup.into(), want: Want::Nothing });
    Some(change)
}

/// What the goal's earlier requests give to this one. Where they have something to give, it must be taken.
fn feed(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Feed> {
    if turn.goal.starts_anew {
        let further = turn.goal.begun_in(turn.goal.played());
        return if further.is_some_and(|further| further.keeps_record) {
            kept_record(turn, tool)
        } else {
            Some(Feed::default())
        };
    }
    // A link that takes a row takes it from the latest list.
    let weight = |(link, source): (LinkId, IntentId)| match (&turn.pack.links[link], turn.intent(source)) {
        (link, _) if link.takes && turn.answered().any(|(other, later)| other > source && later.tool == link.from) => {
            0.0
        }
        (link, _) => link.weight,
    };
    if let Some(link) = random.weighted(turn.links_to(tool).map(|link| (link, weight(link)))) {
        let is_chosen = turn.goal.witness(link.1).is_some() || turn.pack.links[link.0].takes;
        let picks = if is_chosen { random.chance(0.7) } else { turn.feels_like(random, Move::Select, 0.1) };
        return turn.follow(random, link, picks).or_else(|| turn.follow(random, link, !picks));
    }
    // An id in view may belong to another split.
    let is_held_out = |at: ParameterId| turn.pack.kinds[turn.parameter(tool, at).kind].holdout;
    let may_drop = |at: ParameterId| turn.pack.style.drops_unfit_records && (is_held_out(at) || has_written(turn));
    let is_free = turn.ids_for(tool).all(|((_, carried), _)| may_drop(carried.parameter));
    let takes_row = turn.pack.links.iter().any(|link| link.takes && link.to == tool);
    turn.pass_id(random, tool).or_else(|| (is_free && !takes_row).then(Feed::default))
}

fn has_written(turn: &TurnContext) -> bool {
    turn.state.intents.iter().any(|intent| turn.pack.tools[intent.tool].writes())
}

/// A new intent that lacks nothing.
pub fn intent(turn: &TurnContext, tool: ToolId, drawn: Drawn) -> Intent {
    Intent {
        tool,
        status: Status::ready(&turn.pack.tools[tool]),
        first: Some(Rc::new(drawn.arguments.clone())),
        pinned: drawn.stated.iter().any(|stated| turn.is_date(tool, stated.parameter) && stated.pick().is_some()),
        rethought: false,
        each: None,
        arguments: drawn.arguments,
        query: drawn.query,
        rows: drawn.rows,
        stated: drawn.stated,
        unsaid: Vec::new(),
        correction: None,
        parent: None,
        thread: turn.state.thread + usize::from(turn.goal.starts_anew),
        visit: turn.state.visit,
    }
}

/// A request for a tool, with all of its arguments.
pub fn open(turn: &TurnContext, random: &mut Random, tool: ToolId) -> Option<Intent> {
    let (declared, feed) = (&turn.pack.tools[tool], feed(turn, random, tool)?);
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
    let drawn = match turn.draw(random, tool, &stated, extras) {
        // A write may have left the record in hand unfit for the tool, as a closed ticket cannot be closed.
        None if turn.pack.style.drops_unfit_records && has_written(turn) && !picked && parent.is_none() => {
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
    Some(Intent { parent, ..intent(turn, tool, drawn) }).filter(|intent| !clashes(turn, intent))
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

/// The change that opens an intent, with the moves that it amounts to.
pub fn announce(turn: &TurnContext, intent: Intent) -> Change {
    let kind = match intent.status {
        Status::Incomplete => Move::Underspecify,
        _ if turn.pack.tools[intent.tool].writes() => Move::Act,
        _ => Move::Request,
    };
    let link = intent.parent.map(|(link, _)| link);
    let references = || intent.stated.iter().filter_map(Stated::reference);
    let is_implied =
        |stated: &&Stated| references().flat_map(|one| &one.implies).any(|(at, _)| *at == stated.parameter);
    let stated = intent.stated.iter().filter(|stated| !is_implied(stated)).cloned().collect();
    let mut change =
        Change::says(kind, UserAct::Request { need: Need { tool: intent.tool, stated, link }, want: Want::Result });
    change.moves.extend((kind == Move::Underspecify && turn.pack.tools[intent.tool].writes()).then_some(Move::Act));
    change.moves.extend(references().next().map(|_| Move::Carry));
    let selects = |pick: &Pick| !matches!(pick, Pick::Shown { naming: Naming::Subject, .. });
    change.moves.extend(intent.stated.iter().filter_map(Stated::pick).any(selects).then_some(Move::Select));
    change.links.extend(link);
    change.edits(turn.state.intents.next_key(), intent, Want::Result)
}
