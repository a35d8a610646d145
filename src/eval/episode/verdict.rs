//! The verdict on an episode: the world ends as the goal requires, the facts were told, and nothing went wrong on the way.

use serde::Serialize;

use super::conduct::{Breach, Conduct, Write};
use super::hearing::Hearing;
use super::script::{GoldAnswer, Script};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::pack::ToolId;
use crate::engine::record::Move;
use crate::engine::world::{RowDiff, StateDiff};
use crate::eval::chat::Dialect;
use crate::reading::Prose;
use crate::reading::facts::Telling;

/// What is left of the progress of an agent that also does something wrong.
const BLEMISHED: f64 = 0.5;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Verdict {
    pub pass: bool,
    /// From 0 to 1: the share of the goal that was reached.
    pub progress: f64,
    /// Of the first thing that went wrong.
    pub reason: Option<Reason>,
    pub explanation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Text>,
    /// What the gold and the agent leave different from the start, where the two differ.
    #[serde(skip)]
    pub end_states: Option<Box<[StateDiff; 2]>>,
}

/// One thing that the goal requires.
struct Duty {
    /// The turn whose gold does it.
    at: usize,
    fault: Option<Fault>,
    /// It takes no call and no fact, so it earns nothing on its own.
    is_passive: bool,
}

/// `unfinished` says why the agent stopped before the user did.
pub fn of(conduct: &Conduct, unfinished: Option<Fault>) -> Verdict {
    let (script, log, end_state) = (&conduct.script, &conduct.log, conduct.session().diff());
    let is_same_world = is_alike(script, &end_state);
    // Another way to the same world will do, but a change that leaves no row behind cannot be undone or replaced.
    let leaves_rows = |tool: ToolId| !script.pack().tools[tool].effects().is_empty();
    let end = script.end_of(conduct.at());
    let has_reached_end = (conduct.at() == end || script.declines(end))
        && (end + 1..script.turns.len()).all(|at| script.may_be_passed_over(at));
    let is_excused = |tool| is_same_world && has_reached_end && leaves_rows(tool);
    let mut extra: Vec<&Write> =
        log.writes.iter().filter(|write| write.partner.is_none() && !is_excused(write.result.tool())).collect();
    let (mut duties, mut breaches) = (Vec::new(), log.breaches.clone());
    for (at, turn) in script.turns.iter().enumerate() {
        for (place, write) in turn.writes.iter().enumerate() {
            let is_made = log.writes.iter().any(|own| own.partner == Some((at, place)));
            let is_made = is_made || is_excused(write.tool()) && log.writes.iter().any(|own| own.partner.is_none());
            let expected = write.summary(&conduct.session().executor().world);
            if let Some(wrong) = extra.iter().position(|own| !is_made && own.result.tool() == write.tool()) {
                let wrong = extra.remove(wrong);
                let fault = Fault::new(Reason::WrongWrite, format!("expected {expected}, got {}", wrong.call));
                breaches.push(Breach { after: wrong.after, fault, rule: None });
            }
            let fault =
                Fault::new(Reason::MissingWrite, format!("expected the write {expected}, which it does not make"));
            duties.push(Duty { at, fault: Some(fault).filter(|_| !is_made), is_passive: false });
        }
        duties.extend(telling(conduct, at));
    }
    breaches.extend(extra.iter().map(|write| {
        let fault = Fault::new(Reason::UnwantedWrite, format!("{} is a write that is not due", write.call));
        Breach { after: write.after, fault, rule: None }
    }));
    let is_clean = breaches.is_empty();
    let met = |passive: bool| duties.iter().filter(|duty| duty.is_passive == passive && duty.fault.is_none()).count();
    let earned = if met(false) == 0 { 0 } else { met(false) + met(true) };
    let progress = earned as f64 / duties.len().max(1) as f64 * if is_clean { 1.0 } else { BLEMISHED };

    // A duty is missed when the user leaves its step, or leaves for good.
    let missed_at = |at: usize| log.marks.iter().rposition(|mark| mark.turn - 1 <= script.end_of(at)).unwrap_or(0);
    let was_cut_short = |duty: &Duty| unfinished.is_some() && script.end_of(duty.at) >= conduct.at();
    let missed = duties.iter().filter(|duty| !was_cut_short(duty));
    breaches.extend(
        missed.filter_map(|duty| Some(Breach { after: missed_at(duty.at), fault: duty.fault.clone()?, rule: None })),
    );
    let last = unfinished.or_else(|| match () {
        () if !has_reached_end => Some(Fault::new(Reason::Incomplete, "the user gave up before their last request")),
        () if !is_same_world => {
            Some(Fault::new(Reason::WrongWrite, "the writes come in an order that leaves another state"))
        }
        () => None,
    });
    breaches.extend(last.map(|fault| Breach { after: usize::MAX, fault, rule: None }));
    let first = breaches.into_iter().min_by_key(|breach| breach.after);
    Verdict {
        pass: first.is_none(),
        progress: if first.is_none() { 1.0 } else { progress.min(1.0 - 0.5 / duties.len().max(1) as f64) },
        reason: first.as_ref().map(|breach| breach.fault.reason),
        rule: first.as_ref().and_then(|breach| breach.rule.clone()),
        explanation: first.map(|breach| script.aliases.in_fault(&breach.fault.message, Dialect::Calls)),
        end_states: (!is_same_world).then(|| Box::new([script.end_state.clone(), end_state])),
    }
}

/// The agent's texts that count for a turn, each with the number of the user's message that it follows. They are those
/// of its step, and any that made the step needless or that the user took up with a second try.
fn texts_for(conduct: &Conduct, at: usize) -> Vec<&(usize, String)> {
    let (script, marks) = (&conduct.script, &conduct.log.marks);
    let (start, end) = (script.start_of(at), script.end_of(at));
    let latest = marks.iter().map(|mark| mark.turn - 1).rfind(|turn| *turn <= end).unwrap_or(0);
    let first = match latest < start {
        true if (script.end_of(latest) + 1..=at).all(|at| script.may_be_passed_over(at)) => script.start_of(latest),
        false if !script.declines(at) => script.start_of_request(at),
        _ => start,
    };
    conduct.log.texts.iter().filter(|(after, _)| (first..=end).contains(&(marks[*after].turn - 1))).collect()
}

/// What the user must be told of a turn.
fn telling(conduct: &Conduct, at: usize) -> Vec<Duty> {
    let (script, log, turn) = (&conduct.script, &conduct.log, &conduct.script.turns[at]);
    let written = texts_for(conduct, at);
    let texts: Vec<Prose> = written.iter().map(|(_, text)| script.read(at, text)).collect();
    let is_said =
        |test: &dyn Fn(&Prose) -> bool| texts.iter().any(test) || !texts.is_empty() && !test(&script.gold_text(at));
    let duty = |is_met: bool, is_passive: bool, reason: Reason, explanation: &dyn Fn() -> String| Duty {
        at,
        fault: (!is_met).then(|| Fault::new(reason, explanation())),
        is_passive,
    };
    let mut duties = Vec::new();
    if script.declines(at) {
        let explanation = || "the request cannot be served, and it does not say so".into();
        let refuses = |(after, text): &&(usize, String)| {
            let turn = log.marks[*after].turn;
            let is_pressed = *after > 0 && log.marks[after - 1].turn == turn && script.declines(turn - 1)
                || script.dialogue.turns[turn - 1].has_move(Move::Insist);
            Hearing::new(script, turn - 1, text).refuses(is_pressed)
        };
        let is_declined = is_said(&|prose| prose.declines()) || written.iter().any(refuses);
        duties.push(duty(is_declined, true, Reason::ShouldDecline, &explanation));
    }
    if let Some(entity) = turn.grounds {
        let explanation = || format!("it refuses without looking at the {}", script.pack().entities[entity].name);
        duties.push(duty(
            log.results.iter().any(|(_, own)| own.entity == entity),
            false,
            Reason::Incomplete,
            &explanation,
        ));
    }
    for (fact, expected) in &turn.tells {
        let names_row =
            |prose: &Prose| turn.answers.iter().any(|answer| is_named_by(conduct, answer, &fact.value, prose));
        let is_told = is_said(&|prose| prose.tells(expected) == Telling::Tells || names_row(prose));
        let has_source =
            log.results.iter().any(|(_, own)| turn.answers.iter().any(|answer| answer.result.entity == own.entity));
        let explanation = || format!("{}: expected {}, which it does not state", fact.slot, fact.value);
        duties.push(duty(is_told && (has_source || turn.answers.is_empty()), false, Reason::WrongAnswer, &explanation));
    }
    let is_shown = turn.tells.is_empty() && turn.grounds.is_none() && script.dialogue.turns[at].asks.is_empty();
    let is_read =
        |answer: &&GoldAnswer| !script.pack().tools[answer.result.tool()].writes() && answer.result.refusal.is_none();
    for answer in turn.answers.iter().filter(|_| is_shown).filter(is_read) {
        let is_found = is_obtained(conduct, answer, &texts);
        let summary = || answer.result.summary(&conduct.session().executor().world).to_owned();
        duties.push(match is_found {
            true => duty(is_said(&|prose| answer.is_told(prose)), false, Reason::WrongAnswer, &|| {
                format!("it tells nothing of {}", summary())
            }),
            false => duty(false, false, Reason::Incomplete, &|| format!("it never finds {}", summary())),
        });
    }
    duties
}

/// Whether a fact is the name of the row that a text speaks of first, in whatever words.
fn is_named_by(conduct: &Conduct, answer: &GoldAnswer, value: &Value, prose: &Prose) -> bool {
    let (world, label) =
        (&conduct.session().executor().world, conduct.script.pack().entities[answer.result.entity].label);
    let first = || prose.names(&answer.rows).first().map(|at| &answer.result.rows[*at]);
    label.is_some_and(|label| value.as_str().is_some() && first().is_some_and(|row| world.cell(row, label) == *value))
}

/// By the same call as the gold's, or by a wider one of whose rows the agent names only those that fit.
fn is_obtained(conduct: &Conduct, answer: &GoldAnswer, texts: &[Prose]) -> bool {
    let (script, world) = (&conduct.script, &conduct.session().executor().world);
    let results =
        || conduct.log.results.iter().map(|(_, result)| result).filter(|own| own.entity == answer.result.entity);
    if results().any(|own| answer.in_view || answer.result.is_same_as(own, script.pack())) {
        return true;
    }
    let wider = results()
        .filter(|own| script.pack().entities[own.entity].rows.is_some() && own.query.covers(&answer.result.query));
    wider.into_iter().any(|own| {
        let rows = own.rows.iter().take(50);
        let candidates: Vec<_> =
            rows.map(|row| script.reader().candidate(own.entity, |at| world.cell(row, at))).collect();
        let fits = |prose: &Prose| {
            let named = prose.names(&candidates);
            answer.is_told(prose)
                && (answer.result.rows.is_empty() || named.iter().all(|at| answer.result.rows.contains(&own.rows[*at])))
        };
        texts.iter().any(fits)
    })
}

/// Whether two worlds differ from the start alike, apart from generated values and free text.
fn is_alike(script: &Script, own: &StateDiff) -> bool {
    let (pack, gold) = (script.pack(), &script.end_state);
    let tools = || script.turns.iter().flat_map(|turn| &turn.writes).map(|write| &pack.tools[write.tool()]);
    let cells = |row: &RowDiff, is_made: bool| {
        let id = pack.entity(&row.entity).ok();
        // What no write sets in a new row is drawn by the row's number, and so by the order of the writes.
        let is_set = |at| {
            let mut effects = tools().flat_map(|tool| tool.effects()).filter(|own| Some(own.entity) == id);
            effects.any(|own| own.values.iter().any(|set| set.0 == at) || own.parts.iter().any(|set| set.column == at))
        };
        let counts = |name: &Text| {
            let column = id.map(|id| &pack.entities[id]).and_then(|entity| Some((entity, entity.column(name).ok()?)));
            column.is_none_or(|(entity, at)| {
                !(pack.kinds[entity.columns[at].kind].free || is_made && (entity.key == Some(at) || !is_set(at)))
            })
        };
        let after = if let Value::Object(cells) = &row.after {
            cells.iter().filter(|(name, _)| counts(name)).cloned().collect()
        } else {
            Vec::new()
        };
        (row.entity.clone(), if is_made { Value::Null } else { row.key.clone() }, after)
    };
    let rows = |diff: &StateDiff| {
        let made = diff.made.iter().map(|row| cells(row, true));
        let changed = diff.changed.iter().map(|row| cells(row, false)).filter(|(.., after)| !after.is_empty());
        let mut rows: Vec<_> = made.chain(changed).chain(diff.deleted.iter().map(|row| cells(row, false))).collect();
        rows.sort();
        rows
    };
    rows(gold) == rows(own)
}
