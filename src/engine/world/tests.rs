//! What verdicts believe of queries, held against brute force on rows.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::{Map, Value as Json, json};

use super::{Domain, Origin, Test, ToolResult, World};
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::pack::Pack;
use crate::engine::session::Executor;

const TESTED: [&str; 13] = [
    "colour",
    "trim",
    "tags",
    "size",
    "least_size",
    "most_size",
    "floor",
    "floors",
    "note",
    "mentions",
    "open_at",
    "plan",
    "budget",
];

type Call = Map<String, Json>;

fn rooms() -> Domain {
    Domain::new(Pack::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/queries")).unwrap(), 1, &[]).unwrap()
}

/// Up to three arguments, whose numbers may lie past the ends of their columns.
fn draw_call(random: &mut Random, parameters: &[&str]) -> Call {
    let mut call = Call::new();
    for _ in 0..random.between(1, 3) {
        let name = *random.pick(parameters).unwrap();
        let mut some = |pool: Json| -> Json {
            (0..random.between(1, 4)).map(|_| random.pick(pool.as_array().unwrap()).unwrap().clone()).collect()
        };
        let value = match name {
            "colour" | "trim" | "tags" => some(json!(["red", "green", "blue"])),
            "size" | "floor" | "open_at" => some(json!([0, 1, 2, 3, 4, 5])),
            "plan" => some(json!(["day", "night"])),
            "note" | "mentions" => some(json!(["sea", "SEA VIEW", "view", "Sea view!"]))[0].take(),
            "floors" => json!([random.between(0, 3), random.between(2, 5)]),
            "limit" | "account" => json!(random.between(1, 2)),
            _ => json!(random.between(0, 5)),
        };
        call.insert(name.into(), value);
    }
    call
}

/// What docs/packs.md says that a call asks of a row, with none of the engine's code.
fn meets(row: &Json, call: &Call) -> bool {
    let items = |value: &Json| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let at_most = |low: &Json, high: &Json| low.as_i64().zip(high.as_i64()).is_some_and(|(low, high)| low <= high);
    let plain = |text: &Json| text.as_str().unwrap().to_lowercase().replace([' ', '.', '!'], "");
    let plans = items(call.get("plan").unwrap_or(&json!(["day", "night"])));
    let plans = || plans.iter().map(|plan| plan.as_str().unwrap());
    call.iter().all(|(name, value)| match name.as_str() {
        "least_size" => at_most(value, &row["size"]),
        "most_size" => at_most(&row["size"], value),
        "floors" => at_most(&value[0], &row["floor"]) && at_most(&row["floor"], &value[1]),
        "note" => plain(&row["note"]) == plain(value),
        "mentions" => plain(&row["note"]).contains(&plain(value)),
        "open_at" => items(value).iter().any(|hour| at_most(&row["opens"], hour) && at_most(hour, &row["closes"])),
        "plan" => plans().any(|plan| row[format!("by_{plan}")] == true),
        "budget" => plans().any(|plan| at_most(&row[format!("{plan}_price")], value)),
        column => items(&row[column]).iter().any(|cell| items(value).contains(cell)),
    })
}

/// A search, and then a filter for each further call.
fn run(executor: &mut Executor, [search, filter]: [&str; 2], calls: &[Call]) -> Rc<ToolResult> {
    executor.begin_turn(executor.now, 1);
    executor.end_turn();
    let mut last = None;
    for call in calls {
        let mut call = call.clone();
        call.extend(last.as_ref().map(|(key, _)| ("prior_results".to_owned(), json!(key))));
        let tool = if last.is_some() { filter } else { search };
        last = Some(executor.call_native(tool, &serde_json::from_value(call.into()).unwrap()).unwrap());
    }
    last.unwrap().1
}

fn rows(result: &ToolResult) -> BTreeSet<(u64, u32)> {
    result.rows.iter().map(|row| row.identity()).collect()
}

/// Holds each belief about each pair of results against their rows. Returns how often it was held of two different
/// queries that have rows: covering, implying an argument's test, and asking the same.
fn assert_sound(executor: &Executor, results: &[(Vec<Call>, Rc<ToolResult>)]) -> [usize; 3] {
    let (world, mut held) = (&executor.world, [0; 3]);
    let sets: Vec<_> = results.iter().map(|(_, result)| rows(result)).collect();
    for ((calls, wide), wide_rows) in results.iter().zip(&sets) {
        assert!(wide.query.covers(&wide.query) && wide.is_same_as(wide, world.pack), "{calls:?}");
        let (Origin::Called { tool, arguments } | Origin::Filtered { tool, arguments, .. }) = &wide.origin else {
            unreachable!()
        };
        let parameters = &world.pack.tools[*tool].parameters;
        let as_written = |(at, value): &(_, _)| Test::of(world.domain, wide.entity, &parameters[*at], value, arguments);
        let tests: Vec<Test> = arguments.iter().map(as_written).collect();
        for ((others, narrow), narrow_rows) in results.iter().zip(&sets) {
            let counts = usize::from(calls != others && !narrow_rows.is_empty());
            if wide.query.covers(&narrow.query) {
                assert!(narrow_rows.is_subset(wide_rows), "{calls:?} does not cover {others:?}");
                held[0] += counts;
            }
            for test in &tests {
                if narrow.query.implies(test) || narrow.query.ensures(world.domain, wide.entity, test.clone()) {
                    assert!(narrow.rows.iter().all(|row| world.meets(row, test)), "{others:?} lets {test:?} fail");
                    held[1] += counts;
                }
            }
            if wide.query.is_met_by(&narrow.query) {
                assert_eq!(wide_rows, narrow_rows, "{calls:?} is not {others:?}");
                held[2] += counts;
            }
        }
    }
    held
}

#[test]
fn the_normal_form_selects_the_rows_that_the_arguments_ask_for_in_any_order() {
    let (domain, mut random) = (rooms(), Random::new(1, "normal form", 0, 0));
    let executor = &mut Executor::new(&domain);
    let all = run(executor, ["search", "filter"], &[Call::new()]);
    let table: Vec<Json> = all.objects(&executor.world).map(|row| json!(row)).collect();
    let mut with_rows = 0;
    for _ in 0..600 {
        let mut calls: Vec<Call> = (0..random.between(1, 3)).map(|_| draw_call(&mut random, &TESTED)).collect();
        let expected = all.rows.iter().zip(&table).filter(|(_, row)| calls.iter().all(|call| meets(row, call)));
        let expected: Vec<_> = expected.map(|(row, _)| row.clone()).collect();
        let result = run(executor, ["search", "filter"], &calls);
        assert!(result.rows == expected, "{calls:?}");
        assert!(executor.world.select(all.entity, &result.query).unwrap() == expected, "{calls:?}");
        assert!(result.chain().all(|earlier| earlier.query.covers(&result.query)), "{calls:?}");
        calls.reverse();
        assert!(result.is_same_as(&run(executor, ["search", "filter"], &calls), &domain.pack), "{calls:?}");
        with_rows += usize::from(!expected.is_empty());
    }
    assert!(with_rows > 200, "{with_rows}");
}

#[test]
fn what_a_query_covers_implies_or_equals_holds_of_the_rows() {
    let (domain, mut random) = (rooms(), Random::new(1, "covers", 0, 0));
    let executor = &mut Executor::new(&domain);
    let related: [&[&str]; 7] = [
        &["size", "least_size", "most_size"],
        &["floor", "floors"],
        &["colour", "trim", "tags"],
        &["note", "mentions", "open_at"],
        &["plan", "budget"],
        &["limit", "account", "colour"],
        &TESTED,
    ];
    for parameters in related {
        let mut draw = |_| {
            // A filter after a limit has fewer rows than its query would select.
            let count = if parameters.contains(&"limit") { 1 } else { random.between(1, 2) };
            let calls: Vec<Call> = (0..count).map(|_| draw_call(&mut random, parameters)).collect();
            (calls.clone(), run(executor, ["search", "filter"], &calls))
        };
        let results: Vec<_> = (0..120).map(&mut draw).collect();
        let held = assert_sound(executor, &results);
        assert!(held.iter().all(|count| *count > 0), "{parameters:?}: {held:?}");
    }
}

#[test]
fn a_place_is_the_same_by_any_of_its_names() {
    let domain = Domain::new(Pack::open("travel").unwrap(), 1, &[]).unwrap();
    let executor = &mut Executor::new(&domain);
    let places = [
        json!({"state": "AL"}),
        json!({"city": "Birmingham"}),
        json!({"city": "Birmingham", "state": "AL"}),
        json!({"city": "Birmingham", "state": "MA"}),
        json!({"city": "Huntsville"}),
        json!({"city": "Boston"}),
    ];
    let search = |call: Json| {
        let calls = vec![call.as_object().unwrap().clone()];
        (calls.clone(), run(executor, ["search_attractions", "filter_attractions"], &calls))
    };
    let results = places.map(search);
    let [covering, _, same] = assert_sound(executor, &results);
    // The state covers three of the others, and the first city's two spellings cover and equal each other.
    assert_eq!([covering, same], [5, 2]);
}

#[test]
fn a_cell_is_the_same_whatever_worlds_have_read_it_and_on_whichever_days() {
    let cells = |world: &mut World, day: usize| {
        world.begin(world.pack.now[day]);
        let entities = ["booking", "hotel"].map(|name| world.pack.entity(name).unwrap());
        let bookings = (0..20).filter_map(|row| world.row(entities[0], row, false));
        let rows = bookings.chain(world.partition(entities[1], &[Value::Int(3)]));
        rows.map(|row| world.record_at(row.at())).collect::<Vec<_>>()
    };
    let travel = || Domain::new(Pack::open("travel").unwrap(), 1, &[]).unwrap();
    let alone = [0, 1].map(|day| cells(&mut World::new(&travel()), day));
    assert!(alone[0].iter().zip(&alone[1]).all(|(first, last)| first != last), "every row has a dated cell");

    let shared = travel();
    std::thread::scope(|scope| {
        for days in [[0, 1, 1, 0], [1, 0, 0, 1]] {
            let (shared, alone) = (&shared, &alone);
            scope.spawn(move || {
                let mut world = World::new(shared);
                days.into_iter().for_each(|day| assert_eq!(cells(&mut world, day), alone[day]));
            });
        }
    });
}

#[test]
fn a_second_world_is_lent_the_cells_and_the_index_that_the_first_has_made() {
    let domain = Domain::new(Pack::open("retail").unwrap(), 1, &[]).unwrap();
    let (worlds, users) = ([World::new(&domain), World::new(&domain)], domain.pack.entity("users").unwrap());
    let (row, column) = (worlds[0].row(users, 7, false).unwrap(), domain.pack.entities[users].key.unwrap());
    let key = worlds[0].cell(&row, column);
    assert_eq!(worlds[0].find(users, &key, true), Some(row.clone()));
    let [first, second] =
        worlds.each_ref().map(|world| (world.peek(&row, column), world.numbers_with(users, column, &key, false)));
    assert!(std::ptr::eq(&*first.0, &*second.0) && std::ptr::eq(&*first.1, &*second.1));
}
