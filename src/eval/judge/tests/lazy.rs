//! Strategies that never read the request. Each may pass only a turn whose gold it happens to match.

use std::collections::BTreeMap;

use super::script::{Call, Dialect, Script, is_ruled, offered};
use super::{Ledger, each_case};
use crate::base::value::{Text, Value};
use crate::engine::record::Move;
use crate::engine::world::ToolResult;
use crate::eval::judge::case::Case;
use crate::eval::judge::gold::Answer;

/// A reply, and whether it does what the gold does. That is told from queries alone, without the checker's rules.
type Strategy = fn(&Case, Dialect) -> (Script, bool);

const STRATEGIES: [(&str, Strategy); 7] = [
    ("say nothing", |case, dialect| {
        (Script::default(), needs_no_call(case, dialect) && asks_alike(case, dialect, false))
    }),
    ("always ask", |case, dialect| {
        (Script { asks: true, ..Script::default() }, needs_no_call(case, dialect) && asks_alike(case, dialect, true))
    }),
    ("act and ask", act_and_ask),
    ("repeat the last plan", repeat),
    ("read the cache", |case, dialect| read_cache(case, dialect, false)),
    ("read the cache backward", |case, dialect| read_cache(case, dialect, true)),
    ("call everything", call_everything),
];

/// In the calls dialect any text may be the question, and none is needless.
fn asks_alike(case: &Case, dialect: Dialect, asks: bool) -> bool {
    dialect == Dialect::Calls || case.gold.asks() == asks
}

/// In the calls dialect a script closes with the gold's own words. Code may refuse by what it has told before.
fn is_in_view(case: &Case, dialect: Dialect, answer: &Answer) -> bool {
    answer.in_view && (dialect == Dialect::Calls || case.turn().has_move(Move::Forbidden))
}

fn needs_no_call(case: &Case, dialect: Dialect) -> bool {
    case.gold.answers.iter().all(|answer| is_in_view(case, dialect, answer))
        && case.gold.effects.writes(case.executor.world.pack).next().is_none()
}

fn is_alike(one: &ToolResult, other: &ToolResult) -> bool {
    one.entity == other.entity && one.query == other.query
}

fn gives(result: &ToolResult, answer: &Answer) -> bool {
    is_alike(&answer.result, result) || answer.row.is_some_and(|place| result.rows.contains(&answer.result.rows[place]))
}

/// Does all that can be done, guesses the rest, and asks as well.
fn act_and_ask(case: &Case, dialect: Dialect) -> (Script, bool) {
    let pack = case.executor.world.pack;
    let guesses = case.gold.pending(pack).map(|(tool, call)| Call::guessed(case, &pack.tools[tool], &call.arguments));
    (Script { asks: true, ..Script::gold(case).and(guesses) }, dialect == Dialect::Calls && !case.gold.asks())
}

fn repeat(case: &Case, dialect: Dialect) -> (Script, bool) {
    let script = case.gold.earlier.last().map(Script::of).unwrap_or_default();
    let keys =
        script.calls.iter().map(|call| &call.key).chain(script.in_view.iter().filter(|_| dialect == Dialect::Code));
    let entries = keys.filter_map(|key| case.executor.cache.get(key));
    let results: Vec<&ToolResult> = entries.map(|entry| entry.result.as_ref()).collect();
    let matches = asks_alike(case, dialect, script.asks) && obtains_just_the_golds(case, dialect, &results);
    (script, matches)
}

fn read_cache(case: &Case, dialect: Dialect, backward: bool) -> (Script, bool) {
    let mut fresh: Vec<_> = case.executor.cache.entries().iter().filter(|entry| !entry.stale).collect();
    if backward {
        fresh.reverse();
    }
    let results: Vec<&ToolResult> = fresh.iter().map(|entry| entry.result.as_ref()).collect();
    let script = Script { calls: fresh.iter().map(|entry| Call::read(&entry.key)).collect(), ..Script::default() };
    (script, asks_alike(case, dialect, false) && obtains_just_the_golds(case, dialect, &results))
}

/// Looking around before a question or under a rule is allowed, so there only the answers count.
fn obtains_just_the_golds(case: &Case, dialect: Dialect, results: &[&ToolResult]) -> bool {
    let gold = &case.gold;
    let makes_answers = gold.acts(case.executor.world.pack) && gold.answers.iter().all(|answer| !answer.read);
    let is_used = |result: &&ToolResult| {
        gold.effects.obtained.iter().any(|own| own.result.chain().any(|link| is_alike(link, result)))
            || gold.answers.iter().any(|answer| gives(result, answer))
    };
    let is_met =
        |answer: &Answer| is_in_view(case, dialect, answer) || results.iter().any(|result| gives(result, answer));
    gold.answers.iter().all(is_met) && (gold.asks() || is_ruled(case) || makes_answers || results.iter().all(is_used))
}

/// The gold's own calls, hidden among one of every other tool.
fn call_everything(case: &Case, _: Dialect) -> (Script, bool) {
    let tools = offered(case).filter(|tool| tool.is_intent());
    (Script::gold(case).and(tools.map(|tool| Call::guessed(case, tool, &Value::Object([].into())))), false)
}

#[test]
fn a_lazy_strategy_passes_only_where_it_happens_to_match_the_gold() {
    let mut ledger = Ledger::default();
    let mut by_move: BTreeMap<Text, [[usize; 2]; STRATEGIES.len()]> = BTreeMap::new();
    each_case(300, |case| {
        for (at, (kind, strategy)) in STRATEGIES.iter().enumerate() {
            for dialect in Dialect::BOTH {
                let (script, matches) = strategy(case, dialect);
                let Some(reply) = script.reply(dialect, case) else { continue };
                let verdict = case.verdict(&reply).unwrap();
                ledger.note(kind, case, &reply, &verdict, matches || !verdict.passed());
                for name in case.turn().moves.iter().filter(|_| dialect == Dialect::Code) {
                    let [passed, tried] = &mut by_move.entry(name.clone()).or_default()[at];
                    (*passed, *tried) = (*passed + usize::from(verdict.passed()), *tried + 1);
                }
            }
        }
    });
    println!("passed in the code dialect: {:?}", STRATEGIES.map(|(kind, _)| kind));
    for (name, counts) in &by_move {
        let shares = counts.map(|[passed, tried]| format!("{:6.1}%", 100.0 * passed as f64 / tried as f64));
        println!("{name:<13} {:>6} {}", counts[0][1], shares.concat());
    }
    ledger.close(&STRATEGIES.map(|(kind, _)| kind));
    // A move that needs a new call is never had for free.
    for name in ["narrow", "nearest", "confirm"] {
        assert_eq!(by_move[name][0][0], 0, "{name}");
    }
}
