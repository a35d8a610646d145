//! JSON Lines of `messages` and `tools`, in every command that takes `--layout chat`.

use serde_json::{Value as Json, json};

use crate::command::Scratch;
use crate::server::{Response, Server};

fn weather(city: &str, passed: Json) -> Json {
    let parameters = json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    let call =
        json!({"id": "a", "type": "function", "function": {"name": "get_weather", "arguments": passed.to_string()}});
    json!({
        "source": "kept",
        "tools": [{"type": "function", "function": {"name": "get_weather", "description": "Gets the weather.", "parameters": parameters}}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": format!("How warm is it in {city}?")},
            {"role": "assistant", "content": null, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "a", "content": "{\"celsius\": 21}"},
            {"role": "assistant", "content": "It is 21 degrees."},
        ],
    })
}

fn sound() -> [Json; 2] {
    ["Oslo", "Lima"].map(|city| weather(city, json!({"city": city})))
}

#[test]
fn a_faulty_or_unreadable_line_is_named_and_left_out_and_the_others_are_kept_as_they_are() {
    let (scratch, [first, last]) = (Scratch::new(), sound());
    let faulty = weather("Rome", json!({"town": "Rome"}));
    scratch.write("all.jsonl", format!("\u{feff}{first}\r\n\r\n{faulty}\r\n{{\"messages\": [\r\n{last}"));
    let ran = scratch.run("review all.jsonl --layout chat --json");
    let found: Vec<Json> =
        ran.json()["findings"].as_array().unwrap().iter().map(|it| json!([it["rule"], it["place"]])).collect();
    let expected = json!([
        ["undeclared_argument", "line 3, messages[2].tool_calls[0].arguments.town"],
        ["required_missing", "line 3, messages[2].tool_calls[0].arguments"],
        ["unreadable", "line 4"],
    ]);
    assert_eq!((ran.status, json!(found), &ran.json()["passing"]), (1, expected, &json!(2)));
    let out = scratch.run("convert all.jsonl clean.jsonl --layout chat --only-passing").ok().out;
    assert!(out.contains("Left out line-4: unreadable") && out.contains("2 of 4"), "{out}");
    assert_eq!(scratch.read("clean.jsonl"), format!("{first}\n{last}\n"));
    let refusal = scratch.run("export all.jsonl --layout chat --format gold --out gold.jsonl").refused();
    assert!(refusal.contains("all.jsonl:4") && refusal.contains("--only-passing"), "{refusal}");
    assert!(scratch.run("show all.jsonl --layout chat --id line-5").ok().out.contains(r#"get_weather(city="Lima")"#));
}

#[test]
fn a_model_is_asked_the_lines_own_prompts_and_scored_on_their_calls() {
    let scratch = Scratch::new();
    scratch.write_lines("all.jsonl", &sound());
    let server = Server::start(|request| {
        let messages = request.body["messages"].as_array().unwrap();
        assert_eq!(messages[0], json!({"role": "system", "content": "Be brief."}));
        let call = json!({"id": "b", "type": "function", "function": {"name": "get_weather", "arguments": "{\"city\": \"Oslo\"}"}});
        let message = match messages.len() {
            2 => json!({"role": "assistant", "content": null, "tool_calls": [call]}),
            _ => json!({"role": "assistant", "content": "It is mild."}),
        };
        Response::completion(&message, "stop")
    });
    scratch
        .run(&format!(
            "run all.jsonl --layout chat --dialect calls --base-url {} --model m --out replies.jsonl",
            server.url
        ))
        .ok();
    let scores = scratch.run("check all.jsonl --layout chat --replies replies.jsonl --json").ok().json();
    assert_eq!((&scores["turns"], &scores["outcome"]["value"]), (&json!(2), &json!(0.5)));
}

#[test]
fn lines_that_share_an_id_are_told_apart_and_every_export_takes_them() {
    let (scratch, mut lines) = (Scratch::new(), sound());
    lines.iter_mut().for_each(|line| line["id"] = json!(7));
    scratch.write_lines("all.jsonl", &lines);
    scratch.run("export all.jsonl --layout chat --format gold --dialect calls --out gold.jsonl").ok();
    assert_eq!(scratch.lines("gold.jsonl")[1]["id"], "7#2");
    scratch.run("export all.jsonl --layout chat --format openai --dialect calls --split train --out again.jsonl").ok();
    assert_eq!(
        scratch.lines("again.jsonl")[0]["messages"].as_array().unwrap()[..2],
        lines[0]["messages"].as_array().unwrap()[..2]
    );
    for (format, out) in [("paired", "folder"), ("xlsx", "book.xlsx")] {
        scratch.run(&format!("export all.jsonl --layout chat --format {format} --out {out}")).ok();
        assert_eq!(scratch.run(&format!("review {out} --json")).ok().json()["findings"], json!([]));
        scratch.run(&format!("check {out} --layout paired --replies gold.jsonl --min-score 1")).ok();
    }
}

#[test]
fn a_file_that_is_not_json_lines_is_refused_with_the_cure() {
    let scratch = Scratch::new();
    scratch.write("list.json", format!("{:#}", json!(sound())));
    assert!(scratch.run("review list.json --layout chat").refused().contains("jq -c"));
    assert!(scratch.run("review list.json").refused().contains("--layout chat"));
}
