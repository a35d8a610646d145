//! `--layout bfcl`.

use serde_json::json;

use crate::command::{Scratch, reference};

const QUESTIONS: &str = "BFCL_v4_simple_python.json";

fn question(id: &str) -> String {
    let parameters = json!({"type": "dict", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    let tools = json!([{"name": "weather.get", "description": "", "parameters": parameters}]);
    format!(
        "{}\n",
        json!({"id": id, "question": [[{"role": "user", "content": "Is it cold in Oslo?"}]], "function": tools})
    )
}

fn three_questions() -> Scratch {
    let scratch = Scratch::new();
    let ids = ["simple_python_0", "simple_python_1", "simple_python_2"];
    let answer = |id| format!("{}\r\n", json!({"id": id, "ground_truth": [{"weather.get": {"city": ["Oslo"]}}]}));
    scratch.write(QUESTIONS, format!("\u{feff}{}", ids.map(question).join("\n")));
    scratch.write(&format!("possible_answer/{QUESTIONS}"), ids.map(answer).concat());
    scratch
}

fn results(category: &str, replies: &[serde_json::Value]) -> String {
    let line = |(at, reply)| format!("{}\n", json!({"id": format!("{category}_{at}"), "result": reply, "latency": 1}));
    replies.iter().enumerate().map(line).collect()
}

#[test]
fn silence_earns_nothing_and_the_baseline_knows_which_categories_a_constant_passes() {
    let scratch = three_questions();
    for (category, baseline) in [("irrelevance", 1.0), ("live_relevance", 1.0), ("simple_python", 0.0)] {
        let (file, id) = (format!("BFCL_v4_{category}.json"), format!("{category}_0"));
        if file != QUESTIONS {
            scratch.write(&file, question(&id));
        }
        scratch.write_lines("replies", &[json!({"id": id, "turn": 1, "error": "HTTP 503"})]);
        let scores = scratch.run(&format!("check {file} --layout bfcl --replies replies --json")).ok().json();
        let rates = [&scores["outcome"]["value"], &scores["bfcl"][category]["accuracy"], &scores["baseline"]["value"]];
        assert_eq!(rates, [0.0, 0.0, baseline], "{category}");
    }
}

#[test]
fn bfcls_own_result_files_are_read_as_they_are() {
    let scratch = three_questions();
    let native = json!([{"weather_get": "{\"city\": \"oslo\"}"}]);
    let replies = [json!("[weather.get(city='Oslo')]"), native, json!("weather.get(city='Rome')")];
    scratch.write("result.json", results("simple_python", &replies));
    let scores =
        scratch.run(&format!("check {QUESTIONS} --layout bfcl --replies result.json --json --details d")).ok().json();
    assert_eq!(scores["bfcl"], json!({"simple_python": {"accuracy": 2.0 / 3.0, "correct_count": 2, "total_count": 3}}));
    assert_eq!(scratch.lines("d")[2]["explanation"], r#"city: expected "Oslo", got "Rome""#);

    let shown = scratch.run(&format!("show {QUESTIONS} --layout bfcl --id simple_python_1")).ok().out;
    assert!(shown.ends_with("Is it cold in Oslo?\nplan       weather.get(city=\"Oslo\")\n\n\n"), "{shown}");

    scratch.write("worse.json", results("simple_python", &replies[..1]));
    assert_eq!(
        scratch.run(&format!("compare {QUESTIONS} result.json worse.json --layout bfcl --max-drop 0.1")).status,
        1
    );
}

#[test]
fn calls_are_decoded_as_open_models_write_them_and_then_judged() {
    let forms = [
        r#"<tool_call>{"name": "weather.get", "arguments": {"city": "CITY"}}</tool_call>"#,
        r#"<think>[weather.get(city='Bern')]</think> <tool_call>{"arguments": {"city": "CITY"}, "name": "weather_get"}"#,
        r#"{"name": "weather.get", "parameters": {"city": "CITY"}}"#,
        r#"<|python_tag|>{"type": "function", "name": "weather.get", "parameters": {"city": "CITY"}}<|eom_id|>"#,
        r#"[{"name": "weather.get", "arguments": "{\"city\": \"CITY\"}"}]"#,
        r#"[TOOL_CALLS]weather.get[ARGS]{"city": "CITY"}"#,
        r#"<|channel|>commentary to=functions.weather_get <|constrain|>json<|message|>{"city": "CITY"}<|call|>"#,
        "<think>Cold (maybe).</think>\n\n[weather.get(city='CITY')]",
        "<|python_start|>[weather.get(city='CITY')]<|python_end|>",
    ];
    let unquoted = json!([{"name": "weather.get", "arguments": {"city": "CITY"}}]);
    let scratch = three_questions();
    scratch.write("irrelevance.json", question("irrelevance_0"));
    for (number, form) in forms.map(|form| json!(form)).into_iter().chain([unquoted]).enumerate() {
        let replies =
            ["Oslo", "Rome"].map(|city| serde_json::from_str(&form.to_string().replace("CITY", city)).unwrap());
        scratch.write("r", results("simple_python", &replies));
        scratch.run(&format!("check {QUESTIONS} --layout bfcl --replies r --details d{number}")).ok();
        let details = scratch.lines(&format!("d{number}"));
        assert_eq!([&details[0]["pass"], &details[1]["reason"]], [&json!(true), &json!("wrong_argument")], "{form}");
        scratch.write("r", results("irrelevance", &replies[..1]));
        let scores = scratch.run("check irrelevance.json --layout bfcl --replies r --json").ok().json();
        assert_eq!(scores["bfcl"]["irrelevance"]["correct_count"], 0, "{form}");
    }
}

#[test]
fn relevance_needs_no_answers_and_asks_only_whether_there_is_a_call() {
    for (category, passes) in [("irrelevance", [false, true, true]), ("live_relevance", [true, false, false])] {
        let scratch = Scratch::new();
        let questions: String = (0..3).map(|at| question(&format!("{category}_{at}"))).collect();
        scratch.write("questions.json", questions);
        scratch.write("r", results(category, &[json!("[other(a=1)]"), json!("No tool fits (sorry)."), json!([])]));
        scratch.run("check questions.json --layout bfcl --replies r --details d").ok();
        assert_eq!(scratch.lines("d").iter().map(|line| line["pass"] == true).collect::<Vec<_>>(), passes);
    }
}

#[test]
fn files_that_cannot_be_scored_are_refused_with_the_cause() {
    let scratch = three_questions();
    scratch.write("r", "");
    for (name, content, cause) in [
        ("BFCL_v4_multi_turn_base.json", String::new(), "simulators"),
        ("renamed.json", json!({"id": "a", "question": [[], []]}).to_string(), "simulators"),
        ("java.json", question("simple_java_0"), "not Python"),
        ("alone.json", question("parallel_0"), "possible_answer/"),
        (QUESTIONS, question("simple_python_7"), "no answer for `simple_python_7`"),
        (QUESTIONS, question("simple_python_0") + "{\"id\"", "simple_python.json:2: the line is not a BFCL question"),
    ] {
        scratch.write(name, content);
        let message = scratch.run(&format!("check {name} --layout bfcl --replies r")).refused();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn every_verdict_equals_that_of_bfcls_checker() {
    let scratch = Scratch::new();
    let mut verdicts = 0;
    for category in ["simple_python", "multiple", "parallel", "parallel_multiple", "live_simple"] {
        let replies = reference(&format!("bfcl/replies_{category}.jsonl")).display().to_string();
        scratch
            .run(&format!(
                "check @reference/bfcl/BFCL_v4_{category}.json --layout bfcl --replies {replies} --details d"
            ))
            .ok();
        let details = scratch.lines("d");
        for reply in scratch.lines(&replies) {
            let ours =
                details.iter().find(|line| line["id"] == reply["id"] && line["trial"] == reply["trial"]).unwrap();
            assert_eq!(ours["pass"], reply["valid"], "{reply}\n{ours}");
            verdicts += 1;
        }
    }
    assert_eq!(verdicts, 1204);
}
