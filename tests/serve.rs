//! `serve`, as an agent and a careless client meet it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value as Json, json};

use crate::command::{Ran, Scratch};
use crate::live::{imitate, messages, with_gold};
use crate::server::{Response, Server};

/// Dropping it kills the process.
struct Served {
    child: Child,
    address: String,
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn command(scratch: &Scratch, flags: &str) -> Command {
    let mut command = scratch.command(&format!("serve data --port 0 {flags}"));
    command.env_remove("TURNSMITH_TOKEN");
    command
}

impl Served {
    fn start(scratch: &Scratch, flags: &str) -> Self {
        Self::of(command(scratch, &format!("--out e.jsonl {flags}")))
    }

    fn of(mut command: Command) -> Self {
        let (mut child, mut line) =
            (command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let url = serde_json::from_str::<Json>(&line).unwrap()["url"].as_str().unwrap().to_owned();
        let served = Self { child, address: url.replace("http://", "") };
        assert!(url.starts_with("http://127.0.0.1:"), "{url}");
        served
    }

    /// `headers` each end their line.
    fn send(&self, start: &str, headers: &str, body: &[u8]) -> (u16, Json) {
        let host = if headers.contains("Host:") { String::new() } else { format!("Host: {}\r\n", self.address) };
        let head =
            format!("{start} HTTP/1.1\r\n{host}{headers}Connection: close\r\nContent-Length: {}\r\n\r\n", body.len());
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), String::new());
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), serde_json::from_str(body).unwrap_or_else(|_| json!(body)))
    }

    fn post(&self, path: &str, body: &Json) -> (u16, Json) {
        self.send(&format!("POST {path}"), "", body.to_string().as_bytes())
    }

    /// The episode's path, and all that it starts with.
    fn begin(&self, body: &Json) -> (String, Json) {
        let (status, start) = self.post("/episodes", body);
        assert_eq!(status, 200, "{start}");
        (format!("/episodes/{}", start["episode"].as_str().unwrap()), start)
    }

    /// Sends the agent's part of these messages, and holds each answer to the message that follows. Returns the last.
    fn play(&self, path: &str, messages: &[Json]) -> Json {
        let mut last = Json::Null;
        for message in messages {
            match (message["role"].as_str().unwrap(), message.get("tool_calls")) {
                ("assistant", Some(calls)) => last = self.post(&format!("{path}/call"), &calls[0]["function"]).1,
                ("assistant", None) => last = self.post(&format!("{path}/say"), &json!({"text": message["content"]})).1,
                _ if last.is_null() => {}
                ("tool", _) => assert_eq!(last, json!({"content": message["content"]})),
                (role, _) => assert_eq!(last[role], message["content"]),
            }
        }
        last
    }

    fn rpc(&self, path: &str, method: &str, parameters: Json) -> Json {
        let headers = "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n";
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters});
        let (status, answer) = self.send(&format!("POST {path}/mcp"), headers, body.to_string().as_bytes());
        assert_eq!(status, 200, "{answer}");
        answer["result"].clone()
    }
}

#[test]
fn the_same_agent_messages_give_the_same_line_in_serve_run_and_export() {
    let (scratch, gold) = with_gold(10);
    let served = Served::start(&scratch, "");
    for episode in &gold {
        let (path, start) = served.begin(&json!({}));
        let fields: Vec<&String> = start.as_object().unwrap().keys().collect();
        assert_eq!(fields, ["episode", "id", "trial", "system", "tools", "user", "mcp"]);
        assert_eq!(start["mcp"], format!("http://{}{path}/mcp", served.address));
        assert_eq!([&start["system"], &start["user"]], [0, 1].map(|at| &messages(episode)[at]["content"]));
        let verdict = json!({"pass": true, "progress": 1.0, "reason": null, "explanation": null});
        assert_eq!(served.play(&path, messages(episode)), json!({"done": true, "verdict": verdict}));
        assert_eq!(served.post(&format!("{path}/say"), &json!({"text": "Hello?"})).0, 409);
    }
    assert_eq!(served.post("/episodes", &json!({})).0, 404);
    assert_eq!(scratch.read("e.jsonl"), scratch.read("gold.jsonl"));

    let model = Server::start(move |request| imitate(&gold, request));
    scratch.run(&format!("run data --live --base-url {} --model m --concurrency 1 --out run.jsonl", model.url)).ok();
    let ran = scratch.read("run.jsonl");
    let without_notes = ran.lines().map(|line| format!("{}}}\n", line.rsplit_once(r#","usage":"#).unwrap().0));
    assert_eq!(without_notes.collect::<String>(), scratch.read("e.jsonl"));
}

#[test]
fn after_a_kill_the_finished_episodes_are_in_the_file_and_a_restart_goes_on() {
    let (scratch, gold) = with_gold(3);
    let by_id = |at: usize| json!({"id": gold[at]["id"]});
    let served = Served::start(&scratch, "--trials 2");
    served.play(&served.begin(&by_id(1)).0, messages(&gold[1]));
    let (open, start) = served.begin(&by_id(1));
    assert_eq!((&start["trial"], served.post("/episodes", &by_id(1)).0), (&json!(2), 409));
    assert!(Ran::of(command(&scratch, "--out e.jsonl")).refused().contains("another run is writing"));
    drop(served);
    scratch.write("e.jsonl", scratch.read("e.jsonl") + r#"{"id":"half of a li"#);

    let served = Served::start(&scratch, "--trials 2");
    assert_eq!(served.post(&format!("{open}/say"), &json!({"text": "Hello?"})).0, 404);
    for (at, trial) in [(0, 1), (2, 1), (0, 2), (1, 2), (2, 2)] {
        let (path, start) = served.begin(&json!({}));
        assert_eq!((&start["id"], &start["trial"]), (&gold[at]["id"], &json!(trial)));
        served.play(&path, messages(&gold[at]));
    }
    drop(served);
    assert_eq!(scratch.run("check data --episodes e.jsonl --json").ok().json()["pass_k"]["2"]["value"], 1.0);

    scratch.write("notes.txt", "my notes\n");
    assert!(Ran::of(command(&scratch, "--out notes.txt")).refused().contains("--force"));
    assert!(Ran::of(command(&scratch, "--out e.jsonl --split train")).refused().contains("another dataset or split"));
    assert_eq!((scratch.read("notes.txt").as_str(), scratch.lines("e.jsonl").len()), ("my notes\n", 6));
}

#[test]
fn a_bad_request_gets_a_clear_refusal_and_harms_no_episode() {
    let (scratch, gold) = with_gold(2);
    let served = Served::start(&scratch, "");
    let (path, _) = served.begin(&json!({}));
    let (say, call, mcp) = (format!("POST {path}/say"), format!("POST {path}/call"), format!("POST {path}/mcp"));
    let (huge, deep) = (json!({"text": "x".repeat(5 << 20)}).to_string(), "[".repeat(100_000));
    let hello = r#"{"text": "Hello"}"#;
    let cases: [(&str, &str, &str, u16); 20] = [
        (&say, "", "{", 400),
        (&say, "", "[]", 400),
        (&say, "", "", 400),
        (&say, "", r#"{"text": 7}"#, 400),
        (&say, "", &deep, 400),
        (&call, "", r#"{"arguments": {}}"#, 400),
        (&mcp, "", "{", 400),
        (&say, "", &huge, 413),
        (&mcp, "", &huge, 413),
        ("POST /episodes", "", r#"{"id": 7}"#, 400),
        ("POST /episodes", "", r#"{"ID": "x"}"#, 400),
        ("POST /episodes", "", r#"{"id": "x"}"#, 404),
        ("POST /episodes/0/say", "", hello, 404),
        ("POST /", "", "", 404),
        ("GET /episodes", "", "", 405),
        (&say, "Host: other.example\r\n", hello, 403),
        (&say, "Host: localhost.other.example\r\n", hello, 403),
        (&say, "Origin: https://other.example\r\n", hello, 403),
        (&say, "Origin: http://localhost:1\r\n", hello, 403),
        (&mcp, "Origin: null\r\n", "{}", 403),
    ];
    for (start, headers, body, expected) in cases {
        let (status, answer) = served.send(start, headers, body.as_bytes());
        assert!(status == expected && answer["error"].is_string(), "{start} {headers}: {status} {answer}");
    }
    served.play(&path, messages(&gold[0]));
    assert_eq!(scratch.lines("e.jsonl"), gold[..1]);

    let own = format!("Origin: http://{}\r\n", served.address);
    let key = served.send("POST /episodes", &own, b"").1["episode"].as_str().unwrap().to_owned();
    let (status, answer) = served.post(&format!("/episodes/{key}/call"), &json!({"name": "nothing", "arguments": [1]}));
    assert!(status == 200 && answer["content"].as_str().unwrap().contains("error"), "{answer}");
}

#[test]
fn off_loopback_a_token_is_needed_and_one_that_is_set_is_asked_for() {
    let (scratch, _) = with_gold(1);
    assert!(Ran::of(command(&scratch, "--host 0.0.0.0 --out e.jsonl")).refused().contains("TURNSMITH_TOKEN"));
    assert!(!scratch.path("e.jsonl").exists());
    let mut guarded = command(&scratch, "--allow-host judge --out e.jsonl");
    guarded.env("TURNSMITH_TOKEN", "open-sesame");
    let served = Served::of(guarded);
    let status = |headers: &str| served.send("POST /episodes", headers, b"{}").0;
    assert_eq!([status(""), status("Authorization: Bearer open\r\n")], [401, 401]);
    assert_eq!(status("Host: judge:80\r\nAuthorization: Bearer open-sesame\r\n"), 200);
}

#[test]
fn an_abandoned_episode_expires_and_one_past_the_limit_of_calls_ends() {
    let (scratch, _) = with_gold(2);
    let served = Served::start(&scratch, "--idle 0.001");
    let (path, _) = served.begin(&json!({}));
    while !scratch.read("e.jsonl").ends_with('\n') {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let (status, answer) = served.post(&format!("{path}/say"), &json!({"text": "Hello?"}));
    assert!(status == 409 && answer["error"].as_str().unwrap().contains("expired"), "{answer}");
    drop(served);

    let served = Served::start(&scratch, "");
    let call = format!("{}/call", served.begin(&json!({})).0);
    let answers: Vec<_> = (0..1002).map(|_| served.post(&call, &json!({"name": "nothing"}))).collect();
    assert_eq!((answers[999].1.get("done"), &answers[1000].1["done"], answers[1001].0), (None, &json!(true), 409));
    let reasons = scratch.run("check data --episodes e.jsonl --json").ok().json()["reasons"].clone();
    assert_eq!(reasons, json!({"unanswered": 1, "limit": 1}));
}

#[test]
fn mcp_has_the_same_tools_and_world() {
    let (scratch, gold) = with_gold(6);
    let served = Served::start(&scratch, "");
    for episode in &gold {
        let (path, start) = served.begin(&json!({}));
        let hello =
            json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        assert_eq!(served.rpc(&path, "initialize", hello)["protocolVersion"], "2025-03-26");
        let tools = served.rpc(&path, "tools/list", json!({}))["tools"].clone();
        assert_eq!(tools.as_array().unwrap().len(), start["tools"].as_array().unwrap().len());
        assert_eq!(tools[0]["inputSchema"], start["tools"][0]["function"]["parameters"]);
        for message in messages(episode).iter().filter(|message| message["role"] == "assistant") {
            let function = &message["tool_calls"][0]["function"];
            match function["arguments"].as_str().map(|text| serde_json::from_str::<Json>(text).unwrap()) {
                Some(given) => {
                    _ = served.rpc(&path, "tools/call", json!({"name": function["name"], "arguments": given}))
                }
                None => _ = served.play(&path, std::slice::from_ref(message)),
            }
        }
    }
    assert_eq!(scratch.lines("e.jsonl"), gold);
}

#[test]
fn reworded_tools_and_a_system_prompt_reach_the_agent() {
    let (scratch, _) = with_gold(1);
    let own = Served::start(&scratch, "").begin(&json!({})).1["tools"].clone();
    let mut tool = own[0].clone();
    tool["function"]["description"] = json!("Said in other words.");
    scratch.write("tools.json", json!([tool]).to_string());
    scratch.write("system.txt", "You are Tilly.");
    let flags = "--tools tools.json --system system.txt";
    let (_, start) = Served::start(&scratch, flags).begin(&json!({}));
    assert!(start["system"].as_str().unwrap().starts_with("You are Tilly."));
    assert!(start["tools"][0]["function"]["description"] == "Said in other words." && start["tools"][1] == own[1]);

    let model = Server::start(|_| Response::text("Hello"));
    scratch.run(&format!("run data --live --base-url {} --model m {flags} --out run.jsonl", model.url)).ok();
    let sent = model.requests()[0].body.clone();
    assert_eq!(sent["messages"][0]["content"], start["system"]);
    assert_eq!(sent["tools"][0]["function"]["description"], "Said in other words.");
}

#[test]
fn a_thousand_open_episodes_fit_in_500_mb_and_none_sees_another_s_writes() {
    let (scratch, gold) = with_gold(20);
    let served = Served::start(&scratch, "--trials 50");
    let paths: Vec<String> = (0..1000).map(|_| served.begin(&json!({})).0).collect();
    // `play` holds every result to the gold's, which an earlier trial's write would change.
    let episodes = || paths.iter().zip(gold.iter().cycle().map(|episode| messages(episode).split_last().unwrap()));
    let count = if std::env::var_os("TURNSMITH_EPISODES").is_some() { 1000 } else { 100 };
    episodes().take(count).for_each(|(path, (_, before))| _ = served.play(path, before));
    if let Ok(status) = std::fs::read_to_string(format!("/proc/{}/status", served.child.id())) {
        let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap();
        println!("peak memory: {} MB", peak / 1024);
        assert!(peak < 500 * 1024, "{peak} kB");
    }
    for (path, (last, _)) in episodes().take(count) {
        assert_eq!(served.play(path, std::slice::from_ref(last))["verdict"]["pass"], true);
    }
    let lines = scratch.lines("e.jsonl");
    assert!(
        lines.len() == count
            && lines.iter().zip(gold.iter().cycle()).all(|(own, gold)| messages(own) == messages(gold))
    );
}
