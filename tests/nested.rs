//! Nested cells and arguments, results in their tool's own shape, and the user's database.

use serde_json::{Value as Json, json};

use crate::check::{in_calls, in_code};
use crate::command::{Scratch, each_turn};

const TRACKER: &str = "--domain @repo/tests/packs/tracker";

/// What `exec` gives for each call, in one world.
pub fn results(scratch: &Scratch, flags: &str, calls: &[(&str, Json)]) -> Vec<Json> {
    let calls: Vec<Json> =
        calls.iter().map(|(name, arguments)| json!({"name": name, "arguments": arguments})).collect();
    scratch.write_lines("calls.jsonl", &[json!({"id": 1, "calls": calls})]);
    scratch.run(&format!("exec calls.jsonl {flags}")).ok().json()["results"].as_array().unwrap().clone()
}

fn tracker(calls: &[(&str, Json)]) -> Vec<Json> {
    results(&Scratch::new(), TRACKER, calls)
}

/// A copy of the tracker in `pack`, with more at the end of its `pack.toml`.
pub fn extended(more: &str) -> Scratch {
    let (scratch, folder) = (Scratch::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/packs/tracker"));
    let read = |name: &str| std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
    scratch.write("pack/pack.toml", format!("{}\n{more}", read("pack.toml")));
    scratch.write("pack/en.toml", read("en.toml"));
    scratch
}

#[test]
fn a_cursor_leads_through_every_match_once_and_cannot_be_made_up() {
    let filter = json!({"project": {"id": "P-100"}, "state": "open"});
    let first = tracker(&[("list_issues", json!({"filter": filter}))]).remove(0)["value"].take();
    assert_eq!((&first["total"], first["data"].as_array().unwrap().len()), (&json!(6), 4));
    let later =
        [&first["next"], &json!("4")].map(|cursor| ("list_issues", json!({"filter": filter, "cursor": cursor})));
    let rest = ["I-1004", "I-1005"].map(|id| json!({"id": id, "fields": {"state": "open"}}));
    let wanted =
        [json!({"value": {"data": rest, "total": 6, "next": null}}), json!({"refused": true, "why": "invalid_cursor"})];
    assert_eq!(tracker(&later), wanted);
}

#[test]
fn pages_are_numbered_from_one_and_a_limit_sets_their_size() {
    let page = |page: i64| ("list_projects", json!({"page": page, "per_page": 2}));
    let values: Vec<Json> =
        tracker(&[page(1), page(2), page(50), page(51)]).iter().map(|one| one["value"].clone()).collect();
    assert_eq!(
        json!(values),
        json!([[["P-100", "P-101"], 2], [["P-102", "P-103"], 3], [["P-198", "P-199"], null], [[], null]])
    );
}

#[test]
fn a_nested_argument_is_checked_at_its_place() {
    let create = |fields: Json| ("create_issue", json!({"fields": fields}));
    let given = tracker(&[
        create(json!({"project": {"id": "P-1"}, "title": "a"})),
        create(json!({"title": "a"})),
        create(json!({"project": "P-100", "title": "a"})),
        create(json!({"project": {"id": "P-100", "key": 1}, "title": "a"})),
        ("create_issue", json!({"project_id": "P-100", "title": "a"})),
        create(json!({"project": {"id": "P-100"}, "title": "a"})),
    ]);
    let causes =
        ["not_found", "`fields.project.id` is required", "expected an object", "`fields.project.key`", "`project_id`"];
    for (result, cause) in given.iter().zip(causes) {
        assert!(result["why"].as_str().is_some_and(|why| why.contains(cause)), "{cause}: {result}");
    }
    let made = &given[5]["value"]["issue"];
    assert_eq!((&made["title"], &made["state"], &made["log"]), (&json!("a"), &json!("open"), &json!([])));
}

#[test]
fn effects_change_parts_of_cells_and_the_columns_that_follow_them() {
    let (close, led) =
        (("close_issue", json!({"issues": [{"id": "I-1007"}]})), ("list_projects", json!({"lead": "DI"})));
    let given = tracker(&[led.clone(), close.clone(), close, ("get_project", json!({"project_id": "P-101"})), led]);
    let wanted = json!([
        {"value": [[], null]},
        {"value": 9},
        {"refused": true, "why": "already_closed"},
        {"value": {"lead": "di", "booked": {"ana": 7, "bo": 3}}},
        {"value": [["P-101"], null]},
    ]);
    assert_eq!(json!(given), wanted);
}

#[test]
fn expressions_over_lists_and_maps_give_what_python_does() {
    let cases = [
        ("[a * b for a in range(1, 4) if a != 2 for b in [10, 20]]", json!([10, 20, 30, 60])),
        ("{k: v + 1 for k, v in {'a': 1, 'b': 2}.items() if v > 1}", json!({"b": 3})),
        ("{**{'a': 1, 'b': 2}, 'a': 3, 'c' + 'd': 4}", json!({"a": 3, "b": 2, "cd": 4})),
        (
            "[any([]), all([]), any(x > 1 for x in [1, 2]), all(x > 1 for x in [1, 2])]",
            json!([false, true, true, false]),
        ),
        ("[first(x for x in [1, 2, 3] if x > 1), first([]), sum([]), sum([1, 2.5])]", json!([2, null, 0, 3.5])),
        (
            "[min(['bb', 'a', 'c'], key=lambda s: len(s)), max(['a', 'bb', 'cc'], key=lambda s: len(s))]",
            json!(["a", "bb"]),
        ),
        (
            "sorted([[1, 'a'], [2, 'b'], [1, 'c']], key=lambda p: p[0], reverse=True)",
            json!([[2, "b"], [1, "a"], [1, "c"]]),
        ),
        ("[[i, a + b] for i, (a, b) in enumerate(zip([1, 2, 3], [4, 5]))]", json!([[0, 5], [1, 7]])),
        ("[[1, 2, 3][1:], [1, 2, 3][:-1], 'abcd'[-2:], [1][5:2]]", json!([[2, 3], [1, 2], "cd", []])),
        ("['a' in {'a': 1}, 'P-100' in project, 'P-1' in project, len(project)]", json!([true, true, false, 100])),
        ("[[max([y * x for y in [1, 2]]) for x in [1, 2]], distinct([2, 1, 2])]", json!([[2, 4], [2, 1]])),
        ("max(where(issue, project_id='P-100'), key=lambda one: one.issue_id).state", json!("closed")),
        ("[one.log[0] for one in where(issue, project_id='P-100')[:1]]", json!([{"who": "ana", "hours": 2}])),
        ("'-'.join(' a b '.strip().replace('a', 'c').split(' ')).upper()", json!("C-B")),
        ("hours(moment(date(2026, 1, 2), time(90)) - date(2026, 1, 1))", json!(25.5)),
        ("strftime(date(2026, 1, 2), '%d/%m/%YT%H')", json!("02/01/2026T00")),
        (
            "[calculate(s, 2) for s in ['0.125', '2.675', '-2 ** 2', '1 // 0.1', ' (1.) / .5 ']]",
            json!([0.12, 2.67, -4.0, 9.0, 2.0]),
        ),
        (
            "distinct(calculate(s) for s in ['1 / 0', '007', '1) + (2', '', '2 (3)', '1e3', '9 ** 9 ** 9', '()'])",
            json!([null]),
        ),
    ];
    let tool = |(number, (source, _)): (usize, &(&str, Json))| {
        format!("[tool.t{number}]\nkind = 'compute'\nshape = \"{source}\"\n")
    };
    let scratch = extended(&cases.iter().enumerate().map(tool).collect::<String>());
    let names: Vec<String> = (0..cases.len()).map(|number| format!("t{number}")).collect();
    let calls: Vec<_> = names.iter().map(|name| (name.as_str(), json!({}))).collect();
    for (result, (source, wanted)) in results(&scratch, "--domain pack", &calls).iter().zip(&cases) {
        assert_eq!(&result["value"], wanted, "{source}");
    }
}

#[test]
fn a_misspelt_field_is_an_error_with_its_line_and_the_nearest_name() {
    for (source, cause) in [
        ("project['P-100'].board.leed", "did you mean `lead`?"),
        ("[entry.huors for entry in issue['I-1000'].log]", "did you mean `hours`?"),
        ("issue['I-1000'].log.hours", "is a list"),
    ] {
        let scratch = extended(&format!("[tool.broken]\nkind = 'compute'\nshape = \"{source}\""));
        let line = scratch.read("pack/pack.toml").lines().count();
        let error = scratch.run("exec - --domain pack").refused();
        assert!(error.contains(&format!("pack.toml:{line}:")) && error.contains(cause), "{error}");
    }
}

#[test]
fn code_reads_a_shaped_result_as_its_value() {
    let scratch = Scratch::new();
    let plan = "page = list_issues(filter={'project': {'id': 'P-100'}}).value\n\
                save_to_cache(key='a', value=close_issue(issues=[{'id': page['data'][1]['id']}]))";
    scratch.write_lines("plans.jsonl", &[json!({"id": 1, "plan": plan})]);
    assert_eq!(scratch.run(&format!("exec plans.jsonl {TRACKER}")).ok().json()["cache"], json!({"a": [{"hours": 9}]}));
}

#[test]
fn the_gold_nests_its_arguments_and_passes_in_both_dialects() {
    let scratch = Scratch::new();
    scratch.run(&format!("generate {TRACKER} --test 30 --out data")).ok();
    scratch.run("audit data").ok();
    let dialogues = scratch.lines("data/test.jsonl");
    assert!(each_turn(&dialogues).any(|turn| turn["plan"].as_str().unwrap().contains("issues=[{\"id\": issue_")));
    let calls: Vec<&Json> =
        each_turn(&dialogues).flat_map(|turn| turn["calls"].as_array().into_iter().flatten()).collect();
    assert!(calls.iter().any(|call| call["arguments"]["fields"]["project"]["id"].is_string()));
    for dialect in [in_code, in_calls] {
        scratch.write_replies("gold", |turn, _| dialect(turn));
        scratch.run("check data --replies gold --min-score 1").ok();
    }
}

fn database() -> Json {
    let issue = |id: &str| json!({"issue_id": id, "project_id": "A", "title": "t", "state": "open", "log": [{"who": "cy", "hours": 5}]});
    json!({"project": {"A": {"board": {"lead": "cy"}}}, "issue": [issue("I-1"), issue("I-2")]})
}

#[test]
fn a_database_gives_the_same_world_however_it_was_exported() {
    let scratch = Scratch::new();
    let calls = [
        ("list_projects", json!({"lead": "cy"})),
        ("close_issue", json!({"issues": [{"id": "I-2"}]})),
        ("get_project", json!({"project_id": "A"})),
    ];
    let wanted = json!([{"value": [["A"], null]}, {"value": 5}, {"value": {"lead": "di", "booked": {"cy": 5}}}]);
    let clean = database().to_string();
    let untidy = clean
        .replace("\"issue_id\"", "\"note\":[1],\"IssueId\"")
        .replace(":5", ":\"5\"")
        .replace("{\"project\"", "{\"v\":2,\"Project\"");
    scratch.write("clean.json", &clean);
    scratch.write("untidy.JSON", format!("\u{feff}{untidy}\r\n"));
    scratch.write("issues.json", database()["issue"].to_string());
    scratch.write("projects.csv", "project_id;board\nA;\"{\"\"lead\"\": \"\"cy\"\"}\"\n");
    for data in ["clean.json", "untidy.JSON", "issue=issues.json --data project=projects.csv"] {
        assert_eq!(json!(results(&scratch, &format!("{TRACKER} --data {data}"), &calls)), wanted, "{data}");
    }
}

#[test]
fn a_broken_database_is_refused_with_its_path_and_a_cure() {
    let (scratch, clean) = (Scratch::new(), database().to_string());
    for (from, to, cause) in [
        (":5", ":\"many\"", "db.json, issue[0].log[0].hours: expected an integer"),
        ("\"lead\":\"cy\"", "", "db.json, project[\"A\"].board.lead: the field is missing"),
        ("I-2", "I-1", "db.json, issue[1].issue_id: two records have the key `I-1`"),
        ("{\"board\"", "{\"project_id\":\"B\",\"board\"", "`B` is not the key that the record stands under"),
        ("\"issue\"", "\"issues\"", "did you mean `issue`?"),
        ("}]}]}", "}]}", "db.json:1: EOF"),
        (clean.as_str(), "[]", "name the entity"),
        (clean.as_str(), "{}", "project, issue"),
    ] {
        scratch.write("db.json", clean.replace(from, to));
        let error = scratch.run(&format!("exec - {TRACKER} --data db.json")).refused();
        assert!(error.contains(cause) && error.contains("help:"), "{cause}: {error}");
    }
}

#[test]
fn a_dataset_keeps_its_database() {
    let scratch = Scratch::new();
    let issue = |n: usize| json!({"issue_id": format!("X-{n}"), "project_id": format!("Q-{}", n / 3), "title": "t", "state": "open", "log": []});
    let projects: Vec<Json> =
        (0..80).map(|n| json!({"project_id": format!("Q-{n}"), "board": {"lead": "bo"}})).collect();
    scratch.write("db.json", json!({"project": projects, "issue": (0..240).map(issue).collect::<Json>()}).to_string());
    scratch.run(&format!("generate {TRACKER} --data db.json --test 10 --out data")).ok();
    std::fs::remove_file(scratch.path("db.json")).unwrap();
    scratch.run("audit data").ok();
    assert!(scratch.read("data/test.jsonl").contains("Q-") && !scratch.read("data/test.jsonl").contains("P-1"));
}
