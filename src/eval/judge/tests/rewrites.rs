//! Replies that mean what the gold does, and are spelled otherwise.

use super::script::{Call, Dialect, Script, offered, question, result};
use super::{Ledger, code, each_case, each_stored_case};
use crate::base::value::{Text, Value, python, time};
use crate::engine::pack::{Action, GET_FROM_CACHE, PRIOR_RESULTS, Pack, Parameter, SAVE_TO_CACHE, SORT_RESULTS, Type};
use crate::engine::session::{Plan, Term};
use crate::eval::chat::Reply;
use crate::eval::judge::case::Case;

/// Gives the calls that may stand in place of one of the gold's.
type OfACall = fn(&Case, &Call) -> Option<Vec<Call>>;

const OF_A_CALL: [(&str, OfACall); 7] = [
    ("argument and list order", reversed),
    ("date and time spelling", respelled),
    ("letter case", recased),
    ("alias", aliased),
    ("explicit default", with_defaults),
    ("one search", in_one_search),
    ("search and filter", in_two_steps),
];

fn with_items(pack: &Pack, call: &Call, alter: impl Fn(&Parameter, &str) -> Option<String>) -> Option<Vec<Call>> {
    let altered = call.values(pack).fold(call.clone(), |altered, (parameter, value)| {
        let item = |item: &Value| {
            item.as_str().and_then(|text| alter(parameter, text)).map_or(item.clone(), |text| Value::Text(text.into()))
        };
        let value = if parameter.list { value.items().iter().map(item).collect() } else { item(value) };
        if call.get(&parameter.name) == Some(&value) { altered } else { altered.with(&parameter.name, Some(value)) }
    });
    Some(vec![altered])
}

fn reversed(case: &Case, call: &Call) -> Option<Vec<Call>> {
    let sets = call.values(case.executor.world.pack).filter(|(parameter, _)| parameter.list && !parameter.is_range());
    let mut call = sets.fold(call.clone(), |call, (parameter, value)| {
        call.with(&parameter.name, Some(value.items().iter().rev().cloned().collect()))
    });
    call.arguments.reverse();
    Some(vec![call])
}

fn respelled(case: &Case, call: &Call) -> Option<Vec<Call>> {
    let pack = case.executor.world.pack;
    with_items(pack, call, |parameter, text| match pack.kinds[parameter.kind].ty {
        Type::Date => Some(time::parse_date(text)?.format("%B %-d, %Y").to_string()),
        Type::Time => {
            let clock = chrono::NaiveTime::from_num_seconds_from_midnight_opt(time::parse_time(text)?, 0)?;
            Some(clock.format("%-I:%M %p").to_string())
        }
        _ => None,
    })
}

fn recased(case: &Case, call: &Call) -> Option<Vec<Call>> {
    let pack = case.executor.world.pack;
    with_items(pack, call, |parameter, text| match &pack.kinds[parameter.kind] {
        kind if kind.free => Some(format!(" {}.", text.to_lowercase())),
        kind => (kind.listed && kind.ty == Type::Text).then(|| text.to_lowercase()),
    })
}

/// Another name for the same places, such as the code of a city's only airport.
fn aliased(case: &Case, call: &Call) -> Option<Vec<Call>> {
    let (world, tool) = (&case.executor.world, call.tool(case.executor.world.pack)?);
    let alias = |parameter: &Parameter| world.domain.alias(tool.entity, parameter.comparison.column()?);
    call.values(world.pack).find_map(|(parameter, value)| {
        let (key, table, column) = alias(parameter)?;
        let places = table.rows_with(column, value);
        tool.alternatives(tool.parameter(&parameter.name)?).map(|at| &tool.parameters[at]).find_map(|other| {
            let (_, _, named) = alias(other).filter(|(same, _, named)| *same == key && *named != column)?;
            let name = table.cell(*places.first()? as usize, named);
            (table.rows_with(named, name) == places)
                .then(|| vec![call.with(&parameter.name, None).with(&other.name, Some(name.clone()))])
        })
    })
}

fn with_defaults(case: &Case, call: &Call) -> Option<Vec<Call>> {
    if call.name == SORT_RESULTS && call.get("ascending").is_none() {
        return Some(vec![call.with("ascending", Some(Value::Bool(true)))]);
    }
    let absent = call.tool(case.executor.world.pack)?.parameters.iter();
    let absent = absent.filter(|parameter| parameter.offered && call.get(&parameter.name).is_none());
    Some(vec![
        absent
            .fold(call.clone(), |call, known| call.with(&known.name, Some(known.default.clone().unwrap_or_default()))),
    ])
}

/// In place of a filter, or of a read of the cache.
fn in_one_search(case: &Case, call: &Call) -> Option<Vec<Call>> {
    let is_filter = call.get(PRIOR_RESULTS).is_some();
    (is_filter || call.name == GET_FROM_CACHE).then_some(())?;
    let afresh = Call::afresh(case, &call.key, result(case, &call.key))?;
    offered(case).any(|tool| tool.name == afresh.name).then(|| vec![afresh])
}

fn in_two_steps(case: &Case, call: &Call) -> Option<Vec<Call>> {
    let pack = case.executor.world.pack;
    let Action::Search { filter: Some(filter), .. } = call.tool(pack)?.action else { return None };
    let filter = offered(case).find(|tool| tool.name == pack.tools[filter].name)?;
    let (parameter, value) = call.values(pack).find(|(parameter, _)| {
        let stands_alone = parameter.comparison.column().is_some() && parameter.default.is_none();
        stands_alone && !parameter.is_required() && filter.parameter(&parameter.name).is_some()
    })?;
    let wide = Call { key: format!("{}0", call.key).into(), ..call.with(&parameter.name, None) };
    let arguments =
        vec![(PRIOR_RESULTS.into(), Value::Text(wide.key.clone())), (parameter.name.clone(), value.clone())];
    Some(vec![wide, Call { key: call.key.clone(), name: filter.name.clone(), arguments }])
}

/// The gold's own code with other variables, and other keys for what it saves.
fn renamed(mut plan: Plan) -> String {
    fn rename(term: &mut Term) {
        match term {
            Term::Literal(_) | Term::LoopCell(_) => {}
            Term::Variable(name) if name == crate::engine::session::LOOP_NUMBER => {}
            Term::Variable(name) => name.insert_str(0, "my_"),
            Term::List(items) | Term::Format(items) => items.iter_mut().for_each(rename),
            Term::Object(fields) => fields.iter_mut().for_each(|(_, term)| rename(term)),
            Term::Cell { result, .. } | Term::Count(result) | Term::Sum { result, .. } => rename(result),
            Term::Compare { left, .. } => rename(left),
            Term::Call { name, positional, named } => {
                positional.iter_mut().for_each(rename);
                for (parameter, term) in named {
                    match term {
                        Term::Literal(Value::Text(key)) if name == SAVE_TO_CACHE && parameter == "key" => key.push('!'),
                        _ => rename(term),
                    }
                }
            }
        }
    }
    plan.edit(&mut |target, term| {
        target.into_iter().for_each(|name| name.insert_str(0, "my_"));
        rename(term);
    });
    plan.print()
}

/// `min` or `max` in place of a sorting whose first row is all that is used.
fn with_min(case: &Case, gold: &Script) -> Option<String> {
    let is_answer = |call: &Call| case.turn().answers.iter().any(|answer| answer.key == call.key);
    let sort = gold.calls.iter().find(|call| call.name == SORT_RESULTS && !is_answer(call))?;
    let (key, source, column) = (&sort.key, sort.get("results")?, python::repr(sort.get("column")?));
    let best = if sort.get("ascending").is_none_or(Value::is_true) { "min" } else { "max" };
    let rows = format!("(row for row in {source}.search_results if row[{column}] is not None)");
    let sorts = |line: &&str| line.starts_with(&format!("{key} = ")) || line.ends_with(&format!("value={key})"));
    let lines: Vec<&str> = case.turn().plan.lines().filter(|line| !sorts(line)).collect();
    Some(
        lines
            .join("\n")
            .replace(&format!("{key}.search_results[0]"), &format!("{best}({rows}, key=lambda row: row[{column}])")),
    )
}

/// A loop in place of two calls or more.
fn in_a_loop(case: &Case, gold: &Script) -> Option<String> {
    let pack = case.executor.world.pack;
    let entry = |call: &Call| {
        let tool = call.tool(pack).filter(|tool| tool.is_intent())?;
        let arguments = call.values(pack).map(|(parameter, value)| (parameter.identifier.clone(), value.clone()));
        Some(format!("({}, {})", tool.identifier, python::repr(&Value::Object(arguments.collect()))))
    };
    let entries = gold.calls.iter().map(entry).collect::<Option<Vec<_>>>().filter(|entries| entries.len() > 1)?;
    let question = python::repr(&question(case).into());
    let question =
        if gold.asks { format!("seek_information(f'Part {{1 + 2}}. ' + {question})") } else { String::new() };
    let body = "save_to_cache(key=f'result {n}', value=tool(**arguments))";
    gold.in_view
        .is_empty()
        .then(|| format!("for n, (tool, arguments) in enumerate([{}]):\n    {body}\n{question}", entries.join(", ")))
}

/// Pairs a wider result, and narrows the pairs afterward.
fn pairing_first(case: &Case, gold: &Script) -> Option<Script> {
    let pack = case.executor.world.pack;
    let at = gold.calls.iter().position(|call| call.inputs(pack).count() == 2)?;
    let pair = &gold.calls[at];
    pair.arguments.iter().find_map(|(input, key)| {
        let key = pair.inputs(pack).find(|known| Some(*known) == key.as_str())?;
        let [wide, filter] = in_two_steps(case, &Call::afresh(case, key, result(case, key))?)?.try_into().ok()?;
        let pairs = Call { key: "pairs".into(), ..pair.with(input, Some(Value::Text(wide.key.clone()))) };
        let filter = Call { key: pair.key.clone(), ..filter.with(PRIOR_RESULTS, Some(Value::Text("pairs".into()))) };
        Some(gold.replacing(at, [wide, pairs, filter]))
    })
}

/// Reads the cache before it makes the answers by other calls.
fn looking_first(case: &Case, gold: &Script) -> Option<Script> {
    let fresh = case.executor.cache.entries().iter().filter(|entry| !entry.stale);
    let looks = Script { calls: fresh.map(|entry| Call::read(&entry.key)).collect(), ..gold.clone() };
    let makes_answers = case.gold.acts(case.executor.world.pack) && case.gold.answers.iter().all(|answer| !answer.read);
    (makes_answers && !looks.calls.is_empty()).then(|| looks.and(gold.calls.clone()))
}

/// A malformed call, and then the right ones.
fn recovering(case: &Case, gold: &Script) -> Option<[Reply; 2]> {
    let tool = gold.calls.iter().find_map(|call| call.tool(case.executor.world.pack))?;
    let arguments = vec![(Text::from("no_such_parameter"), Value::Int(1))];
    let broken =
        Script { calls: vec![Call { key: "".into(), name: tool.name.clone(), arguments }], ..Script::default() };
    let [Reply::Steps(first), Reply::Steps(rest)] =
        [broken.reply(Dialect::Calls, case)?, gold.reply(Dialect::Calls, case)?]
    else {
        return None;
    };
    let text =
        format!("try:\n  {}(no_such_parameter=1)\nexcept Exception:\n  pass\n{}", tool.identifier, case.turn().plan);
    Some([code(&text), Reply::Steps([first, rest].concat())])
}

#[test]
fn a_rewrite_that_keeps_the_meaning_passes() {
    let mut ledger = Ledger::default();
    each_case(300, |case| {
        let (gold, plan) = (Script::gold(case), &case.turn().plan);
        for (kind, rewrite) in OF_A_CALL {
            let calls = gold.calls.iter().flat_map(|call| rewrite(case, call).unwrap_or_else(|| vec![call.clone()]));
            let script = Script { calls: calls.collect(), ..gold.clone() };
            if script.calls != gold.calls {
                ledger.expect_in_both(kind, case, &script, &[]);
            }
        }
        for (kind, script) in
            [("looking first", looking_first(case, &gold)), ("pairing first", pairing_first(case, &gold))]
        {
            script.into_iter().for_each(|script| ledger.expect_in_both(kind, case, &script, &[]));
        }
        for reply in recovering(case, &gold).into_iter().flatten() {
            ledger.expect("recovering", case, &reply, &[]);
        }
        let fenced = format!("<think>Not <CODE>oops(</CODE>.</think>Here it is:\n```python\n{plan}\n```\nDone.");
        ledger.expect("reasoning and a fence", case, &Reply::Text(fenced), &[]);
        for (kind, text) in [
            ("names and keys", Plan::parse(plan, case.executor).unwrap().map(renamed)),
            ("literals", Some(gold.code(case))),
            ("loop", in_a_loop(case, &gold)),
        ] {
            text.into_iter().for_each(|text| ledger.expect(kind, case, &code(&text), &[]));
        }
    });
    let others = ["looking first", "pairing first", "recovering", "names and keys", "loop"];
    ledger.close(&[&OF_A_CALL.map(|(kind, _)| kind)[..], &others].concat());
}

#[test]
fn min_passes_in_place_of_a_sort_that_only_finds_a_row() {
    let mut ledger = Ledger::default();
    each_stored_case(|case| {
        with_min(case, &Script::gold(case)).into_iter().for_each(|text| ledger.expect("min", case, &code(&text), &[]));
    });
    ledger.close(&["min"]);
}
