//! The commands that stand on episodes: `export`, `check`, `compare` and `run --live`.

use serde_json::{Value as Json, json};

use crate::command::Scratch;
use crate::server::{Request, Response, Server};

/// A dataset in `data`, and its gold agent's episodes in `gold.jsonl`.
pub fn with_gold(dialogues: usize) -> (Scratch, Vec<Json>) {
    let scratch = Scratch::new();
    scratch
        .run(&format!("generate --domain finance --train 2 --validation 0 --test {dialogues} --seed 3 --out data"))
        .ok();
    scratch.run("export data --format episodes --out gold.jsonl").ok();
    let gold = scratch.lines("gold.jsonl");
    assert_eq!(gold.len(), dialogues);
    (scratch, gold)
}

pub fn messages(episode: &Json) -> &[Json] {
    episode["messages"].as_array().unwrap()
}

/// A model that answers as the agent of these episodes did, where the visit so far is the same.
pub fn imitate(episodes: &[Json], request: &Request) -> Response {
    let sent = messages(&request.body);
    let is_same = |(own, sent): (&Json, &Json)| {
        own["role"] == sent["role"] && (own["content"] == sent["content"] || own["content"] == "")
    };
    let mut windows = episodes.iter().flat_map(|episode| messages(episode).windows(sent.len() + 1));
    match windows.find(|window| window.iter().zip(sent).all(is_same)) {
        Some(window) => Response::completion(&window[sent.len()], "stop"),
        None => Response::status(400, r#"{"error": "this conversation is unknown"}"#),
    }
}

/// The same episode without its calls, and with this as its last text.
fn idle(episode: &Json, text: &str) -> Json {
    let is_talk = |message: &&Json| message["role"] != "tool" && message["tool_calls"].is_null();
    let mut talk: Vec<Json> = messages(episode).iter().filter(is_talk).cloned().collect();
    talk.last_mut().unwrap()["content"] = json!(text);
    let mut line = episode.clone();
    line["messages"] = json!(talk);
    line
}

fn writes(scratch: &Scratch) -> usize {
    let confirms = |turn: &Json| turn["moves"].as_array().unwrap().contains(&json!("confirm"));
    let is_met = |dialogue: &Json| dialogue["goal"]["outcome"] == "met";
    let dialogues = scratch.lines("data/test.jsonl");
    dialogues.iter().position(|one| is_met(one) && one["turns"].as_array().unwrap().iter().any(confirms)).unwrap()
}

#[test]
fn the_gold_agent_passes_and_an_unplayed_episode_fails() {
    let (scratch, gold) = with_gold(12);
    let scores = scratch.run("check data --episodes gold.jsonl --json --min-score 1").ok().json();
    assert_eq!([&scores["outcome"]["value"], &scores["progress"]["value"], &scores["pass_k"]["1"]["value"]], [1.0; 3]);
    assert_eq!(scores["episodes"], 12);
    assert!(scores["silent"]["value"] == 0.0 && scores["baseline"]["value"].as_f64().unwrap() < 0.5, "{scores}");
    assert!(scores["by_move"]["request"]["count"].as_u64().unwrap() > 0 && scores.get("turns").is_none());

    let mut second = gold[0].clone();
    second["trial"] = json!(2.0);
    scratch.write_lines("some.jsonl", &[&gold[..9], &[second][..]].concat());
    let ran = scratch.run("check data --episodes some.jsonl --json --min-score 0.5 --details d.jsonl --threads 3");
    let scores = ran.json();
    assert_eq!((ran.status, &scores["episodes"], &scores["reasons"]), (1, &json!(24), &json!({"missing": 14})));
    assert_eq!([&scores["outcome"]["value"], &scores["pass_k"]["2"]["value"]], [10.0 / 24.0, 1.0 / 12.0]);
    let passed =
        json!({"id": gold[0]["id"], "trial": 2, "pass": true, "progress": 1.0, "reason": null, "explanation": null});
    assert_eq!(scratch.lines("d.jsonl")[1], passed);
    assert_eq!(scratch.run("check data --episodes some.jsonl --json --threads 1").out, ran.out);
    assert_eq!(scratch.run("check data --episodes gold.jsonl --json --limit 4 --trials 3").json()["episodes"], 12);
}

#[test]
fn a_failure_is_reported_compared_and_left_out_of_training() {
    let (scratch, mut episodes) = with_gold(12);
    let at = writes(&scratch);
    let id = episodes[at]["id"].clone();
    episodes[at] = idle(&episodes[at], "</script><img src=x> & \u{1b}[31m");
    scratch.write_lines("worse.jsonl", &episodes);
    let text = scratch.run("check data --episodes worse.jsonl --report r.html --junit j.xml").ok().out;
    assert!(text.contains("12 episodes") && text.contains("silent") && text.contains("1 failure"), "{text}");
    let (page, xml) = (scratch.read("r.html"), scratch.read("j.xml"));
    assert!(xml.contains(r#"tests="12" failures="1""#) && xml.matches("<failure ").count() == 1, "{xml}");
    let data = page.split(r#"type="application/json">"#).nth(1).unwrap().split("</script>").next().unwrap();
    let failure = serde_json::from_str::<Json>(data).unwrap()["failures"][0].clone();
    assert_eq!(failure["conversation"].as_array().unwrap().len(), messages(&episodes[at]).len());
    assert!(failure["gold"] != "" && failure["reply"] == "" && !page.contains("<img"), "{failure}");

    let ran = scratch.run("compare data gold.jsonl worse.jsonl --json --max-drop 0.05");
    assert_eq!((ran.status, &ran.json()["broken"][0]["id"], &ran.json()["fixed"]), (1, &id, &json!([])));
    assert!(scratch.run("compare data worse.jsonl gold.jsonl").ok().out.contains("Fixed in B (1 dialogue)"));

    scratch.run("export data --episodes worse.jsonl --only-passing --format trl --out passing.jsonl").ok();
    scratch.run("export data --episodes worse.jsonl --format trl --out all").ok();
    let (passing, all) = (scratch.lines("passing.jsonl"), scratch.lines("all/test.jsonl"));
    assert!(all.iter().any(|row| row["id"] == id) && passing.len() >= 11);
    assert!(all.iter().filter(|row| row["id"] != id).eq(&passing));
    let calls: Vec<&Json> = passing.iter().flat_map(messages).filter_map(|one| one.get("tool_calls")).collect();
    assert!(!calls.is_empty() && calls.iter().all(|calls| calls[0]["function"]["arguments"].is_object()));
    assert!(passing.iter().all(|row| row["messages"][0]["role"] == "system" && row["tools"].is_string()));
}

#[test]
fn a_file_as_an_editor_saves_it_scores_alike_and_a_wrong_one_is_named() {
    let (scratch, gold) = with_gold(3);
    let (text, check) = (scratch.read("gold.jsonl"), "check data --json --episodes");
    let saved = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\r\n"));
    scratch.write("saved.jsonl", &saved);
    scratch.write("wide.jsonl", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    for name in ["saved.jsonl", "wide.jsonl"] {
        assert_eq!(scratch.run(&format!("{check} {name}")).ok().json()["outcome"]["value"], 1.0);
    }
    let unmarked = json!({"id": gold[0]["id"], "trial": 1, "messages": gold[0]["messages"]});
    for (content, complaint) in [
        (format!("{text}{text}"), "bad.jsonl:4: line 1 already has an episode"),
        (format!("{text}{{\"id\": \"x"), "bad.jsonl:4: the line is cut off"),
        (text.replacen(r#""id":""#, r#""id":"other"#, 1), "bad.jsonl:1: no dialogue has the id"),
        (unmarked.to_string(), "missing field `marks`"),
        (json!(gold).to_string(), "not a JSON object"),
        (r#"{"id": "a", "turn": 1, "reply": ""}"#.into(), "--replies"),
    ] {
        scratch.write("bad.jsonl", content);
        let error = scratch.run(&format!("{check} bad.jsonl")).refused();
        assert!(error.contains(complaint), "{error}");
    }
    assert!(scratch.run("check data --replies gold.jsonl").refused().contains("--episodes"));
    scratch.run("check data --episodes gold.jsonl --junit gold.jsonl --force").refused();
    assert_eq!(scratch.read("gold.jsonl"), text);
}

#[test]
fn a_dataset_without_goals_is_refused_with_the_cure() {
    let (scratch, old) = (Scratch::new(), "@repo/tests/fixtures/format-1/travel/data");
    scratch.write("none.jsonl", "");
    let server = Server::start(|_| Response::text("Hello"));
    for command in [
        format!("export {old} --format episodes --out out.jsonl"),
        format!("check {old} --episodes none.jsonl"),
        format!("serve {old} --port 0 --out out.jsonl"),
        format!("run {old} --live --base-url {} --model m --out out.jsonl", server.url),
    ] {
        let error = scratch.run(&command).refused();
        assert!(error.contains("generate the dataset again") && !scratch.path("out.jsonl").exists(), "{error}");
    }
}

#[test]
fn a_live_run_resumes_after_failed_requests_and_counts_its_trials() {
    let (scratch, gold) = with_gold(6);
    let (known, opening) = (gold.clone(), gold[2]["messages"][1].clone());
    let flaky = Server::start(move |request| match request.body["messages"][1] == opening {
        true => Response::status(500, "overloaded"),
        false => imitate(&known, request),
    });
    let run = |server: &Server, more: &str| {
        scratch
            .run(&format!("run data --live --base-url {} --trials 2 --tries 1 --json --out e.jsonl {more}", server.url))
    };
    let ran = run(&flaky, "--model m");
    assert_eq!((ran.status, &ran.json()["reasons"]), (1, &json!({"unanswered": 2})), "{}", ran.err);

    let sound = Server::start(move |request| imitate(&gold, request));
    assert!(run(&sound, "--model other").refused().contains("`model` was"));
    let ran = run(&sound, "--model m").ok();
    assert!(ran.err.contains("it has 10 episodes, and 2 are to come"), "{}", ran.err);
    assert_eq!((&ran.json()["pass_k"]["2"]["value"], scratch.lines("e.jsonl").len()), (&json!(1.0), 12));
    assert!(sound.requests().iter().all(|request| request.body["tools"][0]["type"] == "function"));
    assert!(run(&sound, "--model m").refused().contains("already holds every episode"));
    assert!(run(&sound, "--model m --shots 1").refused().contains("`--shots`"));
}

#[test]
fn a_model_that_only_makes_broken_calls_is_told_so_and_its_episode_ends() {
    let (scratch, _) = with_gold(1);
    let call = json!({"role": "assistant", "tool_calls": [{"function": {"name": "nothing", "arguments": "{oops"}}]});
    let server = Server::start(move |_| Response::completion(&call, "tool_calls"));
    let command = format!("run data --live --base-url {} --model m --max-steps 2 --json --out e.jsonl", server.url);
    let ran = scratch.run(&command).ok();
    assert!(ran.json()["outcome"]["value"] == 0.0 && ran.err.contains("cut short"), "{}", ran.err);
    assert_eq!(scratch.lines("e.jsonl")[0]["done"], true);
    let second = server.requests()[1].body.clone();
    assert_eq!(second["messages"][3]["tool_call_id"], second["messages"][2]["tool_calls"][0]["id"]);
    assert!(second["messages"][3]["content"].as_str().unwrap().contains("error"));
}
