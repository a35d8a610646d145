//! Scenarios that people wrote, shown and scored.

use serde_json::{Value as Json, json};

use crate::command::Scratch;

const FILES: [&str; 2] = ["tools_catalog_multiturn.json", "benchmark_scenarios_multiturn.json"];

/// A folder's two files, as `{"catalog", "scenarios"}`.
pub fn read(scratch: &Scratch, folder: &str) -> Json {
    let [catalog, scenarios] = FILES
        .map(|name| serde_json::from_slice::<Json>(&std::fs::read(scratch.path(folder).join(name)).unwrap()).unwrap());
    json!({"catalog": catalog, "scenarios": scenarios})
}

pub fn write(scratch: &Scratch, folder: &str, documents: &Json) {
    for (name, part) in FILES.iter().zip(["catalog", "scenarios"]) {
        scratch.write(&format!("{folder}/{name}"), documents[part].to_string());
    }
}

/// Two sound Korean scenarios, which are also written to the folder `sound`.
pub fn sound(scratch: &Scratch) -> Json {
    let documents = read(scratch, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/paired"));
    write(scratch, "sound", &documents);
    documents
}

/// Sets the value at each JSON pointer, or for null removes it.
pub fn edited(documents: &Json, edits: &Json) -> Json {
    let mut documents = documents.clone();
    for (pointer, value) in edits.as_object().unwrap() {
        let (holder, name) = pointer.rsplit_once('/').unwrap();
        match (documents.pointer_mut(holder).expect(pointer), value) {
            (Json::Object(fields), Json::Null) => _ = fields.shift_remove(name).expect(pointer),
            (Json::Object(fields), value) => _ = fields.insert(name.into(), value.clone()),
            (Json::Array(items), Json::Null) => _ = items.remove(name.parse().unwrap()),
            (Json::Array(items), value) if name == "-" => items.push(value.clone()),
            (items, value) => items[name.parse::<usize>().unwrap()] = value.clone(),
        }
    }
    documents
}

/// The reason that each reply to one turn fails for, or `pass`.
pub fn reasons(scratch: &Scratch, (id, turn): (&str, usize), replies: &[Json]) -> Vec<String> {
    let line = |(reply, trial): (&Json, usize)| {
        format!("{}\n", json!({"id": id, "turn": turn, "trial": trial, "reply": reply}))
    };
    scratch.write("replies.jsonl", replies.iter().zip(1..).map(line).collect::<String>());
    scratch.run("check sound --layout paired --replies replies.jsonl --details details.jsonl").ok();
    let details = scratch.lines("details.jsonl").into_iter().filter(|line| line["id"] == id && line["turn"] == turn);
    details.map(|line| line["reason"].as_str().unwrap_or("pass").to_owned()).collect()
}

fn calling(calls: &[(&str, &Json)]) -> Json {
    let calls: Vec<Json> =
        calls.iter().map(|(name, arguments)| json!({"function": {"name": name, "arguments": arguments}})).collect();
    json!({"role": "assistant", "content": "", "tool_calls": calls})
}

#[test]
fn accept_allows_other_values_and_free_text_and_nothing_else() {
    let scratch = Scratch::new();
    let gold = sound(&scratch)["scenarios"][1]["messages"][3]["tool_calls"][0]["arguments"].clone();
    let (edits, expected): (Vec<Json>, Vec<&str>) = [
        (json!({}), "pass"),
        (json!({"/memo": "겨울 훈련용", "/needed_on": "2026-03-11", "/items/0/name": "담요"}), "pass"),
        (json!({"/needed_on": "2026-03-13"}), "wrong_argument"),
        (json!({"/items/0/name": "담요", "/items/0/quantity": 4}), "wrong_argument"),
        (json!({"/budget": "1500000"}), "wrong_argument"),
        (json!({"/memo": null}), "missing_argument"),
        (json!({"/urgent": true}), "extra_argument"),
    ]
    .into_iter()
    .unzip();
    let replies: Vec<Json> =
        edits.iter().map(|edits| calling(&[("request_supplies", &edited(&gold, edits))])).collect();
    assert_eq!(reasons(&scratch, ("DEF-00002", 2), &replies), expected);
}

#[test]
fn a_number_in_a_text_keeps_its_marks_and_null_leaves_an_optional_argument_out() {
    let (scratch, call) = (Scratch::new(), "/scenarios/1/messages/3/tool_calls/0");
    let edits = json!({format!("{call}/arguments/unit_id"): "1.5 mg", format!("{call}/arguments/needed_on"): null,
        format!("{call}/accept"): null});
    let documents = edited(&sound(&scratch), &edits);
    write(&scratch, "sound", &documents);
    let cases = [
        ("unit_id", json!("1.5MG"), "pass"),
        ("unit_id", json!("15 mg"), "wrong_argument"),
        ("unit_id", json!("1-5 mg"), "wrong_argument"),
        ("unit_id", json!("1/5 mg"), "wrong_argument"),
        ("needed_on", Json::Null, "pass"),
        ("memo", Json::Null, "missing_argument"),
        ("unknown", Json::Null, "extra_argument"),
    ];
    let replies = cases.each_ref().map(|(name, value, _)| {
        let mut arguments = documents.pointer(call).unwrap()["arguments"].clone();
        arguments[*name] = value.clone();
        calling(&[("request_supplies", &arguments)])
    });
    assert_eq!(reasons(&scratch, ("DEF-00002", 2), &replies), cases.map(|(.., reason)| reason));
}

#[test]
fn a_call_where_none_is_due_fails() {
    let scratch = Scratch::new();
    sound(&scratch);
    let replies = [
        json!({"role": "assistant", "content": "어느 부대인가요?"}),
        json!("어느 부대(ID)인가요?"),
        calling(&[("get_mess_menu", &json!({}))]),
        json!("[get_mess_menu()]"),
        json!("<CODE>request_supplies(unit_id=</CODE>"),
    ];
    assert_eq!(reasons(&scratch, ("DEF-00002", 1), &replies), ["pass", "pass", "stray_call", "stray_call", "syntax"]);
}

#[test]
fn defaults_do_not_count_and_calls_are_matched_in_the_way_that_works() {
    let scratch = Scratch::new();
    let arguments = |network: &str| json!({"network_id": network, "region_id": "RG-07"});
    let name = "diagnose_network_status";
    let calls = json!([{"name": name, "arguments": arguments("NET-1"), "accept": {"network_id": ["NET-2"]}},
                       {"name": name, "arguments": arguments("NET-2")}]);
    write(&scratch, "sound", &edited(&sound(&scratch), &json!({"/scenarios/0/messages/1/tool_calls": calls})));
    let with_default = edited(&arguments("NET-1"), &json!({"/detailed_log": false}));
    let replies = [
        calling(&[(name, &arguments("NET-2")), (name, &with_default)]),
        calling(&[(name, &arguments("NET-1")), (name, &arguments("NET-1"))]),
        json!(format!("{name}(network_id='NET-1', region_id='RG-07')\n{name}(network_id='net 2', region_id='RG-07')")),
    ];
    assert_eq!(reasons(&scratch, ("DEF-00001", 1), &replies), ["pass", "wrong_argument", "pass"]);
}

#[test]
fn a_workbook_is_shown_like_its_files() {
    let scratch = Scratch::new();
    sound(&scratch);
    scratch.run("convert sound book.xlsx").ok();
    let shown = scratch.run("show book.xlsx --layout paired --id DEF-00001").ok().out;
    assert!(
        shown.contains("2 user     지난달 중대") && shown.contains(r#"severity="major""#) && !shown.contains("모포"),
        "{shown}"
    );
    assert!(scratch.run("show sound --layout paired").ok().out.starts_with(&shown));
}

#[test]
fn scenarios_that_share_an_id_are_not_scored() {
    let scratch = Scratch::new();
    write(&scratch, "twice", &edited(&sound(&scratch), &json!({"/scenarios/1/query_id": "DEF-00001"})));
    scratch.write("replies.jsonl", "");
    let message = scratch.run("check twice --layout paired --replies replies.jsonl").refused();
    assert!(message.contains("$[1]") && message.contains("turnsmith review"), "{message}");
}

#[test]
fn the_gold_of_authored_scenarios_passes_in_both_dialects() {
    let scratch = Scratch::new();
    sound(&scratch);
    scratch.run("convert sound book.xlsx").ok();
    scratch.write("idle.jsonl", json!({"id": "DEF-00001", "turn": 1, "reply": "네."}).to_string());
    for dialect in ["code", "calls"] {
        scratch
            .run(&format!("export book.xlsx --layout paired --format gold --dialect {dialect} --out gold.jsonl"))
            .ok();
        let scores = scratch.run("check sound --layout paired --replies gold.jsonl --json").ok().json();
        assert_eq!((&scores["turns"], &scores["outcome"]["value"]), (&json!(5), &json!(1.0)));
    }
    assert_eq!(scratch.run("compare sound gold.jsonl idle.jsonl --layout paired --max-drop 0.5").status, 1);
    scratch.run("check sound --layout paired --replies idle.jsonl --report report.html").ok();
    assert!(scratch.read("report.html").contains("diagnose_network_status(network_id="));
}

#[test]
fn a_prompt_has_the_date_and_the_history_and_a_call_gets_its_authored_result() {
    let scratch = Scratch::new();
    let gold = sound(&scratch)["scenarios"][0]["messages"][5]["tool_calls"][0]["arguments"].clone();
    let wrong = edited(&gold, &json!({"/limit": 2}));
    let reply = calling(&[("list_network_incidents", &wrong), ("list_network_incidents", &gold)]);
    scratch.write("replies.jsonl", json!({"id": "DEF-00001", "turn": 2, "reply": reply}).to_string());
    scratch
        .run("export sound --layout paired --format prompts --dialect calls --replies replies.jsonl --out next.jsonl")
        .ok();
    let prompt = &scratch.lines("next.jsonl")[1];
    let contents: Vec<&str> =
        prompt["messages"].as_array().unwrap().iter().map(|it| it["content"].as_str().unwrap()).collect();
    assert!(contents[0].contains("2026-03-10 화요일") && contents[3].contains("degraded"), "{contents:?}");
    assert!(contents[7].contains("error") && contents[8].contains("IN-3301"), "{contents:?}");
    assert!(!prompt.to_string().contains("ping_device 대신") && !prompt["tools"].to_string().contains("decoy"));
}

/// A reply for each way that a turn's one gold call may be varied, with the turn's id and number.
fn varied(scenarios: &Json, vary: impl Fn(&Json) -> Vec<Json>) -> Vec<Json> {
    let mut lines = Vec::new();
    for scenario in scenarios.as_array().unwrap() {
        let turns = scenario["messages"].as_array().unwrap().split(|message| message["role"] == "user").skip(1);
        for (messages, turn) in turns.zip(1..) {
            let calls: Vec<&Json> =
                messages.iter().filter_map(|message| message["tool_calls"].as_array()).flatten().collect();
            let [call] = calls[..] else { continue };
            let answer = messages.iter().rfind(|message| message["role"] == "assistant").unwrap();
            lines.extend(vary(call).first().map(|made| {
                let steps = [calling(&[(made["name"].as_str().unwrap(), &made["arguments"])]), json!({"role": "assistant", "content": answer["content"]})];
                json!({"id": scenario["query_id"], "source": scenario["metadata"]["source"], "turn": turn, "reply": steps})
            }));
        }
    }
    lines
}

#[test]
fn a_paired_export_passes_a_name_as_it_was_said_and_a_search_in_place_of_a_filter() {
    let as_said = |call: &Json| {
        let mut call = call.clone();
        let accept = call["accept"].as_object().cloned().unwrap_or_default();
        let forms = accept.iter().filter_map(|(name, forms)| Some((name, forms.as_array()?.last()?)));
        let changed =
            forms.filter_map(|(name, form)| call["arguments"].get_mut(name).map(|value| *value = form.clone())).count();
        if changed > 0 { vec![call] } else { Vec::new() }
    };
    let by = |prefix: &'static str| {
        move |call: &Json| {
            let others = call["alternatives"].as_array().into_iter().flatten();
            others
                .filter(|other| other["name"] != call["name"] && other["name"].as_str().unwrap().starts_with(prefix))
                .cloned()
                .collect()
        }
    };
    let mut counts = [0; 3];
    for domain in crate::command::DOMAINS {
        let scratch = Scratch::new();
        scratch.run(&format!("generate --domain {domain} --locale ko --test 15 --out data")).ok();
        scratch.run("export data --format paired --out paired").ok();
        let scenarios = &read(&scratch, "paired")["scenarios"];
        for (count, mut lines) in counts.iter_mut().zip([
            varied(scenarios, as_said),
            varied(scenarios, by("search")),
            varied(scenarios, by("filter")),
        ]) {
            *count += lines.len();
            for source in
                ["paired --layout paired", "data"].into_iter().filter(|_| !lines.is_empty()).collect::<Vec<_>>()
            {
                scratch.write_lines("replies.jsonl", &lines);
                scratch.run(&format!("check {source} --replies replies.jsonl --details details.jsonl")).ok();
                let mut details = scratch.lines("details.jsonl");
                details.retain(|detail| {
                    lines.iter().any(|line| line["id"] == detail["id"] && line["turn"] == detail["turn"])
                });
                assert_eq!(details.len(), lines.len());
                details.retain(|detail| detail["pass"] != true);
                assert_eq!(details, [] as [Json; 0], "{domain} {source}");
                lines.iter_mut().for_each(|line| line["id"] = line["source"].clone());
            }
        }
    }
    assert!(counts[0] > 0 && counts[1] > 0, "{counts:?}");
}

#[test]
fn a_paired_export_shows_the_model_the_policy_that_its_gold_keeps() {
    let scratch = Scratch::new();
    scratch.run("generate --domain finance --test 10 --out data").ok();
    scratch.run("export data --format paired --out paired").ok();
    let scenarios = read(&scratch, "paired")["scenarios"].as_array().unwrap().clone();
    let ruled = scenarios.iter().find(|it| it["metadata"]["context"]["policy"].is_string()).unwrap();
    let (policy, id) = (ruled["metadata"]["context"]["policy"].as_str().unwrap(), &ruled["query_id"]);
    scratch.run("export paired --layout paired --format prompts --dialect calls --out prompts.jsonl").ok();
    let prompt = scratch.lines("prompts.jsonl").into_iter().find(|line| line["id"] == *id).unwrap();
    assert!(prompt["messages"][0]["content"].as_str().unwrap().contains(policy), "{prompt:#}");
}

#[test]
fn a_reply_may_take_an_alternative_or_fetch_again_but_make_no_other_call() {
    let scratch = Scratch::new();
    let (documents, name) = (sound(&scratch), "diagnose_network_status");
    let gold = documents["scenarios"][0]["messages"][1]["tool_calls"][0]["arguments"].clone();
    let (list, of) = ("list_network_incidents", |network: &str| json!({"network_id": network}));
    let edits = json!({
        "/scenarios/0/messages/1/tool_calls/0/alternatives": [{"name": list, "arguments": of("NET-204")}],
        "/scenarios/0/messages/1/tool_calls/0/may_precede": [{"name": list, "arguments": of("NET-1"), "result": "{}"}],
    });
    write(&scratch, "sound", &edited(&documents, &edits));
    let replies = [
        calling(&[(list, &of("NET-204"))]),
        calling(&[(list, &of("NET-1")), (name, &gold)]),
        calling(&[(list, &of("NET-1"))]),
        calling(&[(list, &of("NET-2")), (name, &gold)]),
    ];
    assert_eq!(reasons(&scratch, ("DEF-00001", 1), &replies), ["pass", "pass", "wrong_argument", "stray_call"]);
}
