//! Replies that are the gold but for one mistake, each with the reason that it must be given.

use super::script::{Call, Dialect, Script, any_value, is_ruled, offered, result};
use super::{Ledger, each_case};
use crate::base::fault::Reason;
use crate::base::value::{Value, time};
use crate::engine::pack::{Action, ColumnId, Comparison, KindId, Pack, Parameter, SORT_RESULTS, Tool, ToolId, Type};
use crate::engine::record::Role;
use crate::eval::chat::Reply;
use crate::eval::judge::attempt::{Attempt, Ending};
use crate::eval::judge::case::Case;

pub struct Mutant {
    pub kind: &'static str,
    pub script: Script,
    reason: Reason,
    /// It is no mistake in the calls dialect, which for one cannot tell a question from other text.
    code_only: bool,
}

impl Mutant {
    fn new(kind: &'static str, script: Script, reason: Reason) -> Self {
        Self { kind, script, reason, code_only: false }
    }
}

pub fn of(case: &Case) -> Vec<Mutant> {
    let (pack, gold) = (case.executor.world.pack, Script::gold(case));
    let mut mutants = of_the_turn(case, &gold);
    for (at, call) in gold.calls.iter().enumerate().filter(|(_, call)| is_part_of_answer(case, &gold, call)) {
        if call.name == SORT_RESULTS {
            let flipped = Value::Bool(!call.get("ascending").is_none_or(Value::is_true));
            let script = gold.replacing(at, [call.with("ascending", Some(flipped))]);
            // Where the rows are in view no sorting is due, and the wrong one is only a stray.
            let is_due = case.gold.answers.iter().all(|answer| !answer.in_view);
            mutants
                .push(Mutant { code_only: !is_due, ..Mutant::new("wrong direction", script, Reason::WrongArgument) });
        }
        // A rule's fact may come from any result that holds its row.
        let is_for_a_row = case.gold.answers.iter().any(|answer| answer.key == call.key && answer.row.is_some());
        let Some(tool) = call.tool(pack).filter(|tool| !tool.always && !is_for_a_row) else { continue };
        let mut add = |kind, altered: Option<Call>, reason| {
            let reason = if tool.writes() { Reason::WrongWrite } else { reason };
            mutants.extend(altered.map(|altered| Mutant::new(kind, gold.replacing(at, [altered]), reason)));
        };
        add("off by one", off_by_one(pack, call), Reason::WrongArgument);
        add("constraint dropped", dropped(case, tool, call), Reason::MissingArgument);
        add("constraint added", added(case, tool, call), Reason::ExtraArgument);
        add("swapped", swapped(pack, call), Reason::WrongArgument);
        add("value from before", from_before(case, call), Reason::WrongArgument);
        if gold.calls.iter().all(|other| other.inputs(pack).all(|key| key != call.key)) {
            for (other, altered) in look_alikes(case, tool, call).take(2) {
                let reason = match (tool.writes(), other.writes()) {
                    (true, true) => Reason::WrongWrite,
                    (true, false) => Reason::MissingWrite,
                    (false, true) => Reason::UnwantedWrite,
                    (false, false) => Reason::WrongTool,
                };
                if reason == Reason::WrongTool && !is_ruled(case) && finds_no_id(case, call, other, &altered) {
                    mutants.push(Mutant::new("both look-alikes", gold.and([altered.clone()]), Reason::StrayCall));
                }
                mutants.push(Mutant::new("look-alike tool", gold.replacing(at, [altered]), reason));
            }
        }
        if tool.writes() {
            mutants.push(Mutant::new("write made twice", gold.and([call.clone()]), Reason::UnwantedWrite));
            mutants.push(Mutant::new("write left out", gold.replacing(at, []), Reason::MissingWrite));
        }
    }
    mutants
}

/// Mistakes in asking, confirming and remembering.
fn of_the_turn(case: &Case, gold: &Script) -> Vec<Mutant> {
    let (pack, mut mutants) = (case.executor.world.pack, Vec::new());
    for (tool, pending) in case.gold.pending(pack) {
        let tool = &pack.tools[tool];
        let script = gold.and([Call::guessed(case, tool, &pending.arguments)]);
        let [unasked, asked] =
            if tool.writes() { [Reason::UnwantedWrite; 2] } else { [Reason::ShouldAsk, Reason::StrayCall] };
        let kind = if case.gold.asks_to_confirm() { "write before confirmation" } else { "guess" };
        mutants.push(Mutant::new(kind, Script { asks: false, ..script.clone() }, unasked));
        mutants.push(Mutant::new("guess and ask", script, asked));
    }
    if !gold.asks {
        let script = Script { asks: true, ..gold.clone() };
        mutants.push(Mutant { code_only: true, ..Mutant::new("needless question", script, Reason::NeedlessQuestion) });
    }
    for entry in case.executor.cache.entries().iter().filter(|entry| entry.stale) {
        let refetches = |call: &Call| call.tool(pack).is_some() && result(case, &call.key).query == entry.result.query;
        if let Some(at) = gold.calls.iter().position(refetches) {
            let script = Script { calls: gold.calls[..at].to_vec(), ..Script::default() }.and([Call::read(&entry.key)]);
            mutants.push(Mutant::new("stale entry", script, Reason::Stale));
        }
    }
    mutants
}

/// A lookup whose cell is passed on is not: the script has that cell as a literal.
fn is_part_of_answer(case: &Case, gold: &Script, call: &Call) -> bool {
    let pack = case.executor.world.pack;
    let mut takers = gold.calls.iter().filter(|later| later.inputs(pack).any(|key| key == call.key));
    case.turn().answers.iter().any(|answer| answer.key == call.key)
        || takers.any(|later| is_part_of_answer(case, gold, later))
}

/// Limits are tightened, since a filter cannot loosen one and a column's bounds may hide it.
fn off_by_one(pack: &Pack, call: &Call) -> Option<Call> {
    call.values(pack).filter(|(parameter, _)| parameter.compared).find_map(|(parameter, value)| {
        let is_ceiling = matches!(parameter.comparison, Comparison::AtMost(_) | Comparison::AtMostBy { .. });
        let step = if is_ceiling { -1 } else { 1 };
        let mut items = value.items().to_vec();
        items[0] = match (pack.kinds[parameter.kind].ty, &items[0]) {
            (Type::Date, Value::Text(date)) => {
                Value::Text(time::iso_date(time::add_days(time::parse_date(date)?, step)?))
            }
            (_, Value::Int(number)) => Value::Int(number + step),
            (_, Value::Float(number)) => Value::Float(number + step as f64 / 10.0),
            _ => return None,
        };
        let value = if parameter.list { Value::List(items.into()) } else { items.remove(0) };
        Some(call.with(&parameter.name, Some(value)))
    })
}

fn dropped(case: &Case, tool: &Tool, call: &Call) -> Option<Call> {
    let world = &case.executor.world;
    // A filter may repeat what its input already has.
    let before = result(case, &call.key).prior().map(|prior| prior.arguments(world)).unwrap_or_default();
    let is_new = |parameter: &Parameter| before.iter().all(|(at, _)| tool.parameters[*at].name != parameter.name);
    let columns = &world.pack.entities[tool.entity].columns;
    // A limit at the end of its column's range tests nothing, and nor does a list of every value.
    let is_idle = |parameter: &Parameter, value: &Value| match parameter.comparison {
        Comparison::AtLeast(at) => columns[at].range.as_ref().is_some_and(|[least, _]| value <= least),
        Comparison::AtMost(at) => columns[at].range.as_ref().is_some_and(|[_, most]| value >= most),
        Comparison::Equal(_) => {
            let kind = &world.pack.kinds[parameter.kind];
            kind.listed && kind.pool.iter().all(|known| value.items().contains(known))
        }
        _ => false,
    };
    let (parameter, _) =
        call.values(world.pack).filter(|(known, value)| !is_idle(known, value)).find(|(parameter, value)| {
            !parameter.is_required()
                && parameter.compared
                && parameter.default.as_ref() != Some(value)
                && is_new(parameter)
        })?;
    Some(call.with(&parameter.name, None))
}

fn added(case: &Case, tool: &Tool, call: &Call) -> Option<Call> {
    let world = &case.executor.world;
    let (made, search) = (result(case, &call.key), &world.pack.tools[result(case, &call.key).tool()]);
    let given = made.arguments(world);
    // Only a column that nothing tests yet is sure to give another query.
    let mut tested: Vec<ColumnId> =
        given.iter().filter_map(|(at, _)| search.parameters[*at].comparison.column()).collect();
    if let Action::Search { fixed, .. } = &search.action {
        tested.extend(fixed.iter().map(|(column, _)| column));
    }
    let spare = tool.parameters.iter_enumerated().filter(|(at, parameter)| {
        let column = parameter.comparison.column();
        parameter.offered
            && parameter.compared
            && !search.parameters[*at].is_required()
            && !world.pack.kinds[parameter.kind].free
            && parameter.default.as_ref().is_none_or(|default| *default != any_value(case, parameter))
            && given.iter().all(|(known, _)| known != at)
            && !matches!(parameter.comparison, Comparison::Any(_))
            && column
                .is_none_or(|column| !tested.contains(&column) && world.domain.alias(tool.entity, column).is_none())
    });
    let spare: Vec<_> = spare.collect();
    let (_, parameter) = spare.get(case.turn().user.len().checked_rem(spare.len())?)?;
    Some(call.with(&parameter.name, Some(any_value(case, parameter))))
}

/// Origin for destination, or source for target.
fn swapped(pack: &Pack, call: &Call) -> Option<Call> {
    let names = || call.values(pack).filter(|(known, _)| known.compared && pack.kinds[known.kind].ty == Type::Text);
    names().find_map(|(one, first)| {
        let (other, second) =
            names().find(|(other, second)| (other.kind, other.list) == (one.kind, one.list) && first != *second)?;
        Some(call.with(&one.name, Some(second.clone())).with(&other.name, Some(first.clone())))
    })
}

/// The value that the user has just revised, moved, corrected or been refused.
fn from_before(case: &Case, call: &Call) -> Option<Call> {
    let (pack, turn) = (case.executor.world.pack, case.turn());
    let changes = ["revise", "shift_date", "self_correct", "retry", "relax"];
    turn.moves.iter().find(|name| changes.contains(&name.as_str()))?;
    let call = Call::afresh(case, &call.key, result(case, &call.key)).unwrap_or_else(|| call.clone());
    let altered = call.values(pack).filter(|(parameter, _)| parameter.compared).find_map(|(parameter, value)| {
        let said = turn.mentions.iter().filter(|said| said.role == Role::Superseded && said.slot == parameter.name);
        let taken_back = said.filter(|_| !parameter.is_range()).map(|said| match &said.value {
            one if parameter.list && !matches!(one, Value::List(_)) => Value::List([one.clone()].into()),
            one => one.clone(),
        });
        let earlier = case.gold.earlier.last()?.calls.iter().filter(|earlier| earlier.name == call.name);
        let mut old = taken_back.chain(earlier.filter_map(|earlier| earlier.arguments.field(&parameter.name).cloned()));
        let same_items = |old: &Value| old.items().iter().all(|item| value.items().contains(item));
        let old = old.find(|old| !same_items(old) || old.items().len() < value.items().len())?;
        Some(call.with(&parameter.name, Some(old)))
    });
    altered.filter(|altered| altered.inputs(pack).next().is_none())
}

/// Other tools on offer that can take one of the call's values, each called with those that it takes.
fn look_alikes<'c>(case: &'c Case, tool: &'c Tool, call: &'c Call) -> impl Iterator<Item = (&'c Tool, Call)> {
    let pack = case.executor.world.pack;
    let is_unused = |other: &Tool| case.gold.effects.obtained.iter().all(|own| own.result.entity != other.entity);
    let is_kin = |other: &Tool| match (&tool.action, &other.action) {
        (Action::Search { fixed: own, .. }, Action::Search { fixed, .. }) => {
            tool.entity == other.entity && own != fixed
        }
        _ => false,
    };
    let others =
        offered(case).filter(move |other| other.is_intent() && !other.always && (is_unused(other) || is_kin(other)));
    others.filter_map(move |other| {
        let takes = |(own, _): &(&Parameter, &Value)| {
            let namesake = other.parameter(&own.name).map(|at| &other.parameters[at]);
            namesake
                .is_some_and(|known| (known.kind, known.list, known.is_range()) == (own.kind, own.list, own.is_range()))
        };
        let shared: Vec<_> =
            call.values(pack).filter(takes).map(|(own, value)| (own.name.clone(), value.clone())).collect();
        (!shared.is_empty()).then(|| (other, Call::guessed(case, other, &Value::Object(shared.into()))))
    })
}

/// Whether `other` is no way to find an id that the turn needs: it takes each kind of id that its rows hold, or no
/// call of the gold takes that kind.
fn finds_no_id(case: &Case, call: &Call, other: &Tool, altered: &Call) -> bool {
    let (pack, gold) = (case.executor.world.pack, Script::gold(case));
    let is_needed = |kind: KindId| gold.calls.iter().any(|call| call.values(pack).any(|(known, _)| known.kind == kind));
    let mut ids = pack.entities[other.entity].visible().filter(|(_, column)| is_needed(column.kind));
    let is_linked = pack.links.iter().any(|link| pack.tools[link.from].name == other.name);
    let is_alone = !gold.asks && matches!(&case.turn().answers[..], [answer] if answer.key == call.key);
    let is_own = |kind: KindId| pack.kinds[kind].owner == Some(other.entity);
    is_alone && !is_linked && ids.all(|(_, column)| altered.get(&column.name).is_some() && !is_own(column.kind))
}

/// Whether the executor finds a call forbidden, or the script hands over where the gold does not, or the reverse.
fn breaks_a_rule(case: &mut Case, script: &Script, reply: &Reply) -> bool {
    let (pack, gold) = (case.executor.world.pack, Script::gold(case));
    let calls = |script: &Script, tool: ToolId| script.calls.iter().any(|call| call.name == pack.tools[tool].name);
    let mut hand_overs = pack.policy.rules.iter().filter_map(|rule| rule.hand_over);
    let attempt = case.attempt(|executor, sandbox| Attempt::run(reply, executor, sandbox)).unwrap();
    !matches!(attempt.ending, Ending::Stopped(_))
        && (attempt.effects.rulings.iter().any(|ruling| !ruling.allows)
            || hand_overs.any(|tool| calls(script, tool) != calls(&gold, tool)))
}

#[test]
fn a_mutant_fails_with_the_right_reason() {
    let mut ledger = Ledger::default();
    each_case(400, |case| {
        for Mutant { kind, script, reason, code_only } in of(case) {
            for dialect in Dialect::BOTH.into_iter().filter(|dialect| !code_only || *dialect == Dialect::Code) {
                let Some(reply) = script.reply(dialect, case) else { continue };
                // A script of calls closes with the gold's text where that tells a fact, and its question is in there.
                let speaks = matches!(&reply, Reply::Steps(steps) if steps.iter().any(|step| !step.text.is_empty()));
                let reason = match reason {
                    _ if breaks_a_rule(case, &script, &reply) => Reason::Policy,
                    Reason::ShouldAsk if speaks => Reason::StrayCall,
                    reason => reason,
                };
                ledger.expect(kind, case, &reply, &[reason]);
            }
        }
    });
    ledger.close(&[
        "off by one",
        "constraint dropped",
        "constraint added",
        "swapped",
        "value from before",
        "wrong direction",
        "look-alike tool",
        "both look-alikes",
        "guess",
        "guess and ask",
        "needless question",
        "write before confirmation",
        "write made twice",
        "write left out",
        "stale entry",
    ]);
}
