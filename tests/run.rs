//! `run`, against a server on loopback.

use std::collections::{BTreeSet, HashMap};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::command::{Ran, Scratch, reference};
use crate::server::{Request, Response, Server};

/// A dataset in `data`, which has eight test turns.
pub fn small() -> Scratch {
    let scratch = Scratch::new();
    scratch.run("generate --test 4 --turns 2..2 --out data").ok();
    scratch
}

pub fn arguments(server: &Server, flags: &str) -> String {
    format!("run data --base-url {} --model m --out replies.jsonl {flags}", server.url)
}

pub fn ask(scratch: &Scratch, server: &Server, flags: &str) -> Ran {
    scratch.run(&arguments(server, flags))
}

/// Answers with the gold, but only to the very messages that `export` writes, followed by the gold so far.
pub fn oracle(scratch: &Scratch, source: &str) -> impl Fn(&Request) -> Response + Send + Sync + use<> {
    for format in ["prompts", "gold"] {
        scratch.run(&format!("export {source} --format {format} --out {format}.jsonl")).ok();
    }
    let mut next = HashMap::new();
    for (prompt, gold) in scratch.lines("prompts.jsonl").into_iter().zip(scratch.lines("gold.jsonl")) {
        let mut messages = prompt["messages"].as_array().unwrap().clone();
        let text = vec![json!({"role": "assistant", "content": gold["reply"]})];
        for message in gold["reply"].as_array().unwrap_or(&text) {
            next.insert(json!(messages).to_string(), message.clone());
            messages.push(message.clone());
        }
    }
    move |request| match next.get(&request.body["messages"].to_string()) {
        Some(message) => Response::completion(message, "stop"),
        None => Response::status(400, "not an exported prompt"),
    }
}

fn slots(scratch: &Scratch) -> (usize, usize) {
    let lines = scratch.lines("replies.jsonl");
    let distinct: BTreeSet<_> =
        lines.iter().map(|line| format!("{}{}{}", line["id"], line["turn"], line["trial"])).collect();
    (lines.len(), distinct.len())
}

#[test]
fn a_model_that_knows_the_gold_gets_the_exported_prompts_and_a_full_score() {
    let scratch = Scratch::new();
    scratch.run("generate --train 10 --test 9 --out data").ok();
    scratch.write("system.txt", "You are {{ Ada }}.");
    for flags in ["--shots 5 --system system.txt", "--dialect calls", "--dialect calls --shots 2"] {
        let server = Server::start(oracle(&scratch, &format!("data {flags}")));
        let scores = ask(&scratch, &server, &format!("{flags} --json --force")).ok().json();
        assert_eq!((&scores["outcome"]["value"], &scores["unscored"]), (&json!(1.0), &json!(0)), "{flags}");
        assert_eq!(server.requests()[0].body["tools"], scratch.lines("prompts.jsonl")[0]["tools"]);
    }
}

#[test]
fn each_passing_failure_is_retried_and_never_scored() {
    let scratch = small();
    let gold = oracle(&scratch, "data");
    let server = Server::start(move |request| match request.number {
        0 => Response::status(429, "slow down"),
        1 => Response::status(500, "oops"),
        2 => Response::Silence,
        3 => Response::CutOff,
        4 => Response::status(200, r#"{"error": {"message": "overloaded"}}"#),
        _ => gold(request),
    });
    let ran = ask(&scratch, &server, "--timeout 2 --json").ok();
    assert_eq!(ran.json()["outcome"]["value"], 1.0);
    assert!(ran.err.contains("80 tokens in, 24 out"), "{}", ran.err);
    assert_eq!(slots(&scratch), (8, 8));
}

#[test]
fn a_request_that_stays_failed_is_unanswered_and_asked_again_by_the_next_run() {
    let scratch = small();
    let (gold, mended) = (oracle(&scratch, "data"), Arc::new(AtomicBool::new(false)));
    let (first, is_mended) = (scratch.lines("prompts.jsonl").remove(0), mended.clone());
    let server = Server::start(move |request| match request.body["messages"] == first["messages"] {
        true if !is_mended.load(SeqCst) => Response::status(200, r#"{"error": "overloaded"}"#),
        _ => gold(request),
    });
    let ran = ask(&scratch, &server, "--tries 2 --json");
    assert_eq!((ran.status, &ran.json()["unscored"], &ran.json()["outcome"]["value"]), (1, &json!(1), &json!(0.875)));
    assert!(scratch.read("replies.jsonl").contains("HTTP 200 (overloaded) after 2 tries"));
    for gate in
        ["check data --replies replies.jsonl --min-score 0.9", "compare data gold.jsonl replies.jsonl --max-drop 0.1"]
    {
        let ran = scratch.run(gate);
        assert!(ran.status == 1 && ran.out.contains(" unanswered"), "{}", ran.out);
    }
    mended.store(true, SeqCst);
    assert_eq!(ask(&scratch, &server, "--json").ok().json()["unscored"], 0);
    assert_eq!((server.requests().len(), slots(&scratch)), (10, (8, 8)));
}

#[test]
fn no_request_comes_before_the_time_in_retry_after() {
    let (scratch, times) = (small(), Arc::new(Mutex::new(Vec::new())));
    let seen = times.clone();
    let server = Server::start(move |request| {
        seen.lock().unwrap().push(Instant::now());
        let wait = Response::Whole { status: 429, headers: "Retry-After: 2\r\n", body: String::new() };
        if request.number == 0 { wait } else { Response::text("Sure.") }
    });
    ask(&scratch, &server, "--concurrency 1").ok();
    let times = times.lock().unwrap();
    assert!(times[1] - times[0] >= Duration::from_secs(2));
}

#[test]
fn a_killed_run_resumes_without_losing_or_repeating_a_reply() {
    let (scratch, (stalled, stall)) = (small(), mpsc::channel());
    let gold = oracle(&scratch, "data");
    let server = Server::start(move |request| match request.number {
        3 => stalled.send(()).map(|()| Response::Silence).unwrap(),
        _ => gold(request),
    });
    let mut first = scratch.command(&arguments(&server, "--concurrency 1")).stderr(Stdio::null()).spawn().unwrap();
    stall.recv().unwrap();
    assert!(ask(&scratch, &server, "--force").refused().contains("another run is writing"));
    first.kill().unwrap();
    first.wait().unwrap();
    scratch.write("replies.jsonl", scratch.read("replies.jsonl") + r#"{"id":"trav"#);
    assert_eq!(ask(&scratch, &server, "--json").ok().json()["outcome"]["value"], 1.0);
    assert_eq!((server.requests().len(), slots(&scratch)), (9, (8, 8)));
}

#[test]
fn a_file_is_never_mixed_or_reported_twice() {
    let (scratch, server) = (small(), Server::start(|_| Response::text("Sure.")));
    assert_eq!(ask(&scratch, &server, "--limit 1 --json").ok().json()["turns"], 2);
    scratch.write("system.txt", "Be brief.");
    for (flag, setting) in
        [("--temperature 1", "temperature"), ("--no-reasoning", "reasoning"), ("--system system.txt", "system")]
    {
        assert!(ask(&scratch, &server, flag).refused().contains(&format!("`{setting}` was")));
    }
    assert!(scratch.run(&arguments(&server, "").replace("--model m", "--model n")).refused().contains("`model` was"));
    assert_eq!(ask(&scratch, &server, "--trials 2 --json").ok().json()["missing"], 0);
    assert_eq!((server.requests().len(), slots(&scratch)), (16, (16, 16)));
    assert!(ask(&scratch, &server, "--trials 2").refused().contains("--force"));
    scratch.run("generate --test 4 --turns 2..2 --seed 99 --force --out data").ok();
    assert!(ask(&scratch, &server, "").refused().contains("another dataset"));
    ask(&scratch, &server, "--force").ok();
    assert_eq!(slots(&scratch), (8, 8));
    scratch.write("replies.jsonl", "my notes\n");
    assert!(ask(&scratch, &server, "").refused().contains("replies.jsonl:1: this line was not written by"));
    let over_the_data = arguments(&server, "--force").replace("replies.jsonl", "data/test.jsonl");
    assert!(scratch.run(&over_the_data).refused().contains("an input"));
}

#[test]
fn a_wrong_key_url_or_model_stops_the_run_at_once_and_costs_no_earlier_reply() {
    let scratch = small();
    scratch.write("replies.jsonl", "last night's\n");
    for (status, body, cure) in [
        (401, r#"{"error": {"message": "Incorrect API key provided: sk-secret-123"}}"#, "check OPENAI_API_KEY"),
        (404, r#"{"detail": "Not Found"}"#, "check `--base-url`"),
        (404, r#"{"error": {"message": "The model `m` does not exist"}}"#, "check `--model`"),
    ] {
        let server = Server::start(move |_| Response::status(status, body));
        let mut command = scratch.command(&arguments(&server, "--concurrency 1 --force"));
        let output = command.env("OPENAI_API_KEY", "sk-secret-123").output().unwrap();
        let (message, requests) = (String::from_utf8(output.stderr).unwrap(), server.requests());
        assert!(message.contains(cure) && !message.contains("sk-secret"), "{message}");
        assert_eq!((output.status.code(), requests.len()), (Some(2), 1));
        assert!(
            requests[0].head.starts_with("POST /v1/chat/completions ")
                && requests[0].head.contains("Bearer sk-secret-123")
        );
    }
    assert_eq!(scratch.read("replies.jsonl"), "last night's\n");
    assert!(scratch.run("run data --base-url v1 --model m --out other.jsonl").refused().contains("not an http"));
}

#[test]
fn a_server_that_fails_every_turn_is_not_asked_them_all() {
    let scratch = small();
    for (status, exit) in [(500, 1), (400, 2)] {
        let server = Server::start(move |_| Response::status(status, "no"));
        assert_eq!(ask(&scratch, &server, "--trials 20 --tries 1 --force").status, exit);
        assert!(server.requests().len() < 40);
    }
}

#[test]
fn sampling_settings_are_sent_and_concurrency_is_bounded() {
    let (scratch, open) = (small(), AtomicUsize::new(0));
    let server = Server::start(move |_| {
        let too_many = open.fetch_add(1, SeqCst) >= 2;
        std::thread::sleep(Duration::from_millis(20));
        open.fetch_sub(1, SeqCst);
        if too_many { Response::status(400, "") } else { Response::completion(&json!({"content": "<CO"}), "length") }
    });
    let flags = r#"--concurrency 2 --temperature 0.7 --max-tokens 9 --extra-body {"top_k":3} --json"#;
    assert_eq!(ask(&scratch, &server, flags).ok().json()["reasons"], json!({"truncated": 8}));
    let body = &server.requests()[0].body;
    assert_eq!(json!([body["temperature"], body["max_tokens"], body["top_k"]]), json!([0.7, 9, 3]));
}

#[test]
fn a_model_that_never_stops_calling_is_told_its_errors_and_cut_off() {
    let call = json!({"content": null, "tool_calls": [{"function": {"name": "search_hotels", "arguments": "{\"ci"}}]});
    let (scratch, server) = (small(), Server::start(move |_| Response::completion(&call, "tool_calls")));
    let ran = ask(&scratch, &server, "--dialect calls --max-steps 3 --limit 1 --concurrency 1 --json").ok();
    assert_eq!((&ran.json()["reasons"], server.requests().len()), (&json!({"truncated": 2}), 6));
    let second = server.requests().remove(1).body;
    let [.., asked, told] = &second["messages"].as_array().unwrap()[..] else { panic!("too few messages") };
    assert_eq!(asked["tool_calls"][0]["function"]["arguments"], "{}");
    assert_eq!(asked["tool_calls"][0]["id"], told["tool_call_id"]);
    assert!(told["content"].as_str().unwrap().contains("not valid JSON"));
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn it_runs_on_t1s_and_bfcls_own_files() {
    let (t1, bfcl) = (reference("t1/tools"), reference("bfcl/BFCL_v4_parallel_multiple.json"));
    let (t1, bfcl) = (format!("{} --layout t1", t1.display()), format!("{} --layout bfcl", bfcl.display()));
    for source in [format!("{t1} --shots 2"), format!("{bfcl} --dialect calls"), bfcl] {
        let scratch = Scratch::new();
        let server = Server::start(oracle(&scratch, &source));
        let command = format!("run {source} --base-url {} --model m --limit 12 --json --out r.jsonl", server.url);
        assert_eq!(scratch.run(&command).ok().json()["outcome"]["value"], 1.0, "{source}");
        let tools: Vec<Json> = server.requests()[0].body["tools"].as_array().cloned().unwrap_or_default();
        for function in tools.iter().map(|tool| &tool["function"]) {
            assert!(!function["name"].to_string().contains('.') && function["parameters"]["type"] == "object");
        }
    }
}
