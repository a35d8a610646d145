//! `--layout t1`, and T1's tools.

use serde_json::{Value as Json, json};

use crate::command::{Scratch, reference};

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn all_21_metrics_equal_those_of_t1s_evaluator() {
    for set in ["real", "tools"] {
        let ours = &Scratch::new().run(&format!("check @reference/t1/{set} --layout t1 --json")).ok().json()["t1"];
        let expected: Json =
            serde_json::from_slice(&std::fs::read(reference(&format!("t1/{set}/expected.json"))).unwrap()).unwrap();
        for (mix, figures) in expected.as_object().unwrap() {
            assert_eq!([figures, &ours[mix]].map(|figures| figures.as_object().unwrap().len()), [21, 21]);
            for (name, figure) in figures.as_object().unwrap() {
                let got = ours[mix][name].as_f64().unwrap();
                assert!((got - figure.as_f64().unwrap()).abs() < 1e-6, "{mix} {name}: expected {figure}, got {got}");
            }
        }
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn all_500_plans_give_the_rows_that_t1s_tools_give() {
    let scratch = Scratch::new();
    let tables = ["flight", "hotel", "restaurant", "attraction"]
        .map(|entity| format!("--data {entity}=@reference/t1/tools/ontology/single-domain/t1_{entity}_data.csv"));
    scratch.write("out", scratch.run(&format!("exec @reference/t1/tools/cases.jsonl {}", tables.join(" "))).ok().out);
    let (cases, results) = (scratch.lines(reference("t1/tools/cases.jsonl").to_str().unwrap()), scratch.lines("out"));
    assert_eq!([cases.len(), results.len()], [500, 500]);
    let names = |row: &Json| {
        let columns = ["flight_id", "hotel_name", "restaurant_name", "attraction_name"];
        columns.iter().filter_map(|column| row[column].as_str()).collect::<Vec<_>>().join(" | ")
    };
    let differences = cases.iter().zip(&results).filter_map(|(case, result)| {
        let rows =
            |(key, rows): (&String, &Json)| (key.clone(), rows.as_array().unwrap().iter().map(names).collect::<Json>());
        let cache = result["cache"].as_object().map(|cache| cache.iter().map(rows).collect::<Json>());
        let agrees = case["ok"] == result["ok"] && cache.as_ref().is_none_or(|cache| *cache == case["cache"]);
        (!agrees).then(|| format!("{case}\ngot {} {}", json!(cache), result["error"]))
    });
    assert_eq!(differences.collect::<Vec<_>>().join("\n"), "");
}

const SEARCH: &str = "found = search_attractions(city='Boston')\nsave_to_cache(key='all', value=found)";
const FILTER: &str = "art = filter_attractions(prior_results=get_results_from_cache(key='all'), type=['Art', 'Scenic'])\n\
                      save_to_cache(key='art', value=art)";
const ASK: &str = "seek_information('We need to know which city you mean.')";

/// A folder `t1` of one dialogue, with a gold and a reply for each user turn.
pub fn folder(turns: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "t1/ontology/single-domain/t1_attraction_data.csv",
        ",city,state,attraction_name,type,latitude,longitude,neighborhood\n\
         0,Boston,MA,Print Room,Art,42.3,-71.1,Fenway\n1,Boston,MA,Old Fort,Historical,42.4,-71.0,Harbor\n",
    );
    let mut file = csv::Writer::from_writer(Vec::new());
    file.write_record(["ID", "Filled_Template", "Filled_Plan", "generated_plan"]).unwrap();
    for (gold, reply) in turns {
        file.write_record(["7", "assistant: Hello!", "", ""]).unwrap();
        file.write_record(["7", "user: Sights, please.", gold, reply]).unwrap();
    }
    scratch.write("t1/attraction/test/a.csv", file.into_inner().unwrap());
    scratch
}

pub fn tagged(code: &str) -> String {
    format!("<CODE>{code}</CODE>")
}

fn reasons(scratch: &Scratch) -> Json {
    scratch.lines("details").iter().map(|line| line["reason"].clone()).collect()
}

#[test]
fn outcome_follows_what_a_plan_does_and_t1s_figures_how_it_is_spelled() {
    let one_search = "save_to_cache(key='x', value=search_attractions(city='Boston', type=['Scenic', 'Art']))";
    let fenced = format!("```python\n{SEARCH}\n```");
    let turns = [(ASK, &*tagged(ASK)), (SEARCH, &fenced), (FILTER, &tagged(one_search)), ("", "You are welcome.")];
    let scratch = folder(&turns);
    let scores = scratch.run("check t1 --layout t1 --json").ok().json();
    assert_eq!(scores["outcome"]["value"], 1.0);
    let figures = &scores["t1"]["attraction"];
    assert_eq!(figures["code_success_rate"], 0.75);
    assert_eq!(figures["cache_summary_exact_match_avg"], 0.5);
    assert_eq!(figures["tool_calling_micro_recall"], 0.5);
    assert_eq!(figures["seek_SacreBLEU_avg"], 100.0);
}

#[test]
fn the_golds_last_results_are_its_answers() {
    let read = "get_results_from_cache(key='all')";
    let turns = [(ASK, SEARCH), (SEARCH, "pass"), (FILTER, read), (read, read), ("", read), (read, ASK)];
    let replies = turns.map(|(_, reply)| tagged(reply));
    let scratch =
        folder(&turns.iter().zip(&replies).map(|((gold, _), reply)| (*gold, reply.as_str())).collect::<Vec<_>>());
    scratch.run("check t1 --layout t1 --details details").ok();
    assert_eq!(
        reasons(&scratch),
        json!(["should_ask", "no_action", "incomplete", null, "stray_call", "needless_question"])
    );
}

#[test]
fn a_replies_file_takes_the_place_of_the_column_in_either_dialect() {
    let scratch = folder(&[(SEARCH, "")]);
    assert!(scratch.run("show t1 --layout t1").ok().out.starts_with("attraction/a/7  attraction\nassistant  Hello!"));
    let native = json!({"tool_calls": [{"name": "search_attractions", "arguments": {"city": "Boston"}}]});
    for (name, reply) in [("code", json!(tagged(SEARCH))), ("calls", native), ("prose", json!("No."))] {
        scratch.write(name, json!({"id": "attraction/a/7", "turn": 1, "reply": reply}).to_string());
        let scores = scratch.run(&format!("check t1 --layout t1 --replies {name} --json")).ok().json();
        let expected = f64::from(name != "prose");
        assert_eq!(scores["outcome"]["value"], expected);
        assert_eq!(scores["t1"]["attraction"]["tool_param_micro_f1"], expected);
    }
    assert_eq!(scratch.run("compare t1 code prose --layout t1 --max-drop 0.5").status, 1);
}

#[test]
fn a_folder_that_cannot_be_scored_is_refused_with_the_cause() {
    for (path, content, cause) in [
        ("t1/attraction/test/a.csv", "ID,Filled_Template,Filled_Plan\n1,user: Hi,\n", "--replies"),
        ("t1/attraction/test/a.csv", "ID,Filled_Template,generated_plan\n1,user: Hi,\n", "`Filled_Plan`"),
        ("t1/attraction/test/b.csv", "ID,Filled_Template,Filled_Plan,generated_plan\n1,Hi,,\n", "b.csv, row 2"),
        ("t1/hotel/test/a.csv", "", "t1_hotel_data.csv"),
    ] {
        let scratch = folder(&[(SEARCH, "")]);
        scratch.write(path, content);
        let message = scratch.run("check t1 --layout t1").refused();
        assert!(message.contains(cause), "{message}");
    }
    assert!(folder(&[(SEARCH, "")]).run("check t1 --layout t1 --split train").refused().contains("--split"));
}
