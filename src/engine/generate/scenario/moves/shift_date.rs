//! The user moves a date by some days, and with it all that hangs on it.

use super::revise;
use crate::base::random::{Draw, Random};
use crate::base::value::{Value, time};
use crate::engine::generate::scenario::acts::{Cause, How, Stated, UserAct};
use crate::engine::generate::scenario::goal::clashes;
use crate::engine::generate::scenario::state::{Change, Intent, IntentId, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::ParameterId;
use crate::engine::record::Move;

const DAYS: [(i64, f64); 9] =
    [(1, 4.0), (2, 3.0), (3, 1.5), (4, 0.5), (7, 2.0), (14, 0.5), (-1, 3.0), (-2, 1.5), (-7, 0.7)];

fn dates(turn: &TurnContext, intent: &Intent) -> Vec<ParameterId> {
    intent.arguments.iter().map(|(at, _)| *at).filter(|at| turn.is_date(intent.tool, *at)).collect()
}

pub fn say(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    let subject = Some(turn.intent(index)).filter(|intent| !dates(turn, intent).is_empty())?;
    let is_tied = |other: &Intent| other.parent.is_some() || subject.parent.is_some();
    let intents = turn.state.intents.iter_enumerated();
    let moving = intents.filter(|(at, other)| {
        *at == index || other.thread == subject.thread && is_tied(other) && !dates(turn, other).is_empty()
    });
    let mut moving: Vec<(IntentId, &Intent)> = moving.map(|(at, other)| (at, &**other)).collect();
    // The end of the last stay can move alone.
    let end = dates(turn, subject).into_iter().find(|at| turn.parameter(subject.tool, *at).after.is_some());
    let is_last = moving.last().is_some_and(|last| last.0 == index)
        && moving.iter().filter(|(_, other)| other.tool != subject.tool).count() < 2;
    let only = end.filter(|_| is_last && random.chance(0.35));
    if only.is_some() {
        moving = vec![(index, subject)];
    }
    // A row that has been chosen is for its day.
    moving.iter().all(|(at, _)| turn.goal.witness(*at).is_none()).then_some(())?;
    let days = random.weighted(DAYS.into_iter().filter(|(days, _)| only.is_none() || days.abs() < 4))?;
    let mut change = Change::default();
    let mut topics = Vec::new();
    for &(at, intent) in moving.iter().take(3) {
        topics.push(turn.topic(at)?);
        change = change.edits(at, shifted(turn, intent, only, days)?, Want::Result);
    }
    (topics.len() == moving.len()).then(|| {
        Change { edits: change.edits, ..Change::says(Move::ShiftDate, UserAct::Shift { topics, only, days }) }
            .because(Cause::PlansChanged)
    })
}

/// Asked to confirm a write that has one date of their own choosing, the user moves that.
pub fn before_confirming(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    let intent = turn.intent(index);
    matches!(dates(turn, intent)[..], [only] if !revise::is_tied(turn, index, intent, only)).then_some(())?;
    let days = random.weighted(DAYS)?;
    let act = UserAct::Shift { topics: vec![turn.topic(index)?], only: None, days };
    let change = Change::says(Move::ShiftDate, act).because(Cause::PlansChanged);
    Some(change.edits(index, shifted(turn, intent, None, days)?, Want::Result))
}

fn shifted(turn: &TurnContext, intent: &Intent, only: Option<ParameterId>, days: i64) -> Option<Intent> {
    let tool = &turn.pack.tools[intent.tool];
    let open = if tool.writes() { Status::AwaitingConfirmation } else { Status::Done };
    if intent.status != open || intent.visit != turn.state.visit || intent.pinned || tool.period.is_some() {
        return None;
    }
    let (mut arguments, mut stated) = (intent.arguments.clone(), Vec::new());
    for (at, value) in
        arguments.iter_mut().filter(|(at, _)| turn.is_date(intent.tool, *at) && only.is_none_or(|only| only == *at))
    {
        // A day that has passed is a fact, and no plan.
        let date = value.items().first()?.as_date().filter(|date| *date >= turn.today())?;
        let moved = Value::Date(time::add_days(date, days)?);
        if value.items().len() > 1 || !tool.parameters[*at].is_required() {
            return None;
        }
        let moved = if tool.parameters[*at].list { Value::List([moved].into()) } else { moved };
        stated.push(Stated::new(*at, moved.clone(), How::Shifted(std::mem::replace(value, moved), days)));
    }
    for one in &stated {
        let ([first, last], date) =
            (turn.window(intent.tool, one.parameter, &arguments)?, one.value.items()[0].as_date()?);
        // A later day is always possible, but for one in the past or the end of a span.
        let parameter = &tool.parameters[one.parameter];
        if date < first || date > last && (parameter.days[1] <= 0 || parameter.after.is_some()) {
            return None;
        }
    }
    let moved = turn
        .rewritten(intent, arguments)
        .filter(|moved| !moved.rows.is_empty() && !turn.is_cached(moved.tool, &moved.query) && !clashes(turn, moved))?;
    Some(Intent { stated, rethought: true, first: None, ..moved })
}
