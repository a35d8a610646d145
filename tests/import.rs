//! `import`: from a catalog in each format to dialogues whose gold is sound.

mod changes;
mod dialogues;
mod files;
mod notes;
mod real;
mod recorded;
mod results;
mod schemas;
mod words;

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::command::{Scratch, each_turn};

fn object(required: &[&str], properties: Json) -> Json {
    json!({"type": "object", "required": required, "properties": properties})
}

fn tool(name: &str, description: &str, parameters: Json) -> Json {
    json!({"name": name, "description": description, "parameters": parameters})
}

fn with_output(mut tool: Json, schema: Json) -> Json {
    tool["outputSchema"] = schema;
    tool
}

fn title() -> Json {
    json!({"type": "string", "examples": ["Spring order", "Roof repair", "Annual licence", "Catering"]})
}

/// Four tools that pass an invoice's id around. One takes an object, and a list of objects.
fn billing() -> Vec<Json> {
    let (id, text) = (json!({"type": "integer"}), json!({"type": "string"}));
    let line = object(&["product", "quantity"], json!({"product": text, "quantity": {"type": "integer"}}));
    let address = object(&["city"], json!({"city": text, "street": text}));
    let status = json!({"type": "string", "enum": ["draft", "sent", "paid"]});
    let invoice = json!({"title": title(), "address": address, "lines": {"type": "array", "items": line}});
    vec![
        tool("list_invoices", "List invoices.", object(&[], json!({"status": status}))),
        tool("create_invoice", "Create an invoice.", object(&["title", "address", "lines"], invoice)),
        tool(
            "share_invoice",
            "Share an invoice.",
            object(&["invoice_id", "email"], json!({"invoice_id": id, "email": text})),
        ),
        tool("delete_invoice", "Delete an invoice.", object(&["invoice_id"], json!({"invoice_id": id}))),
    ]
}

fn with_schema_as(key: &str) -> Vec<Json> {
    let renamed =
        |tool: &Json| json!({"name": tool["name"], "description": tool["description"], key: tool["parameters"]});
    billing().iter().map(renamed).collect()
}

/// Imports `tools` into `shop`, and returns the summary too.
fn imported(tools: &[Json]) -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.write("tools.json", json!(tools).to_string());
    let summary = scratch.run("import tools.json --out shop").ok().out;
    (scratch, summary)
}

/// Imports `tools.json` into `shop`.
#[track_caller]
fn summary(scratch: &Scratch, flags: &str) -> Json {
    scratch.run(&format!("import tools.json {flags} --out shop --json")).ok().json()
}

/// Dialogues from `shop`, which pass the audit and whose gold scores 1 in both dialects.
#[track_caller]
fn sound_dialogues(scratch: &Scratch, flags: &str) -> Vec<Json> {
    scratch.run(&format!("generate {flags} --domain shop --threads 1 --out data")).ok();
    scratch.run("audit data").ok();
    for dialect in ["code", "calls"] {
        scratch.run(&format!("export data --format gold --dialect {dialect} --out gold")).ok();
        scratch.run("check data --replies gold --min-score 1").ok();
    }
    scratch.lines("data/test.jsonl")
}

fn calls(dialogues: &[Json]) -> impl Iterator<Item = &Json> {
    each_turn(dialogues).flat_map(|turn| turn["calls"].as_array().unwrap())
}

fn called(dialogues: &[Json]) -> BTreeSet<&str> {
    calls(dialogues).map(|call| call["name"].as_str().unwrap()).collect()
}

fn said(dialogues: &[Json]) -> String {
    each_turn(dialogues).map(|turn| format!("{}\n", turn["user"].as_str().unwrap())).collect()
}

/// The calls of each dialogue in `data` as a model sees them: name, arguments and result.
fn exchanges(scratch: &Scratch) -> Vec<Vec<(String, Json, Json)>> {
    scratch.run("export data --format openai --dialect calls --split test --out played.jsonl").ok();
    let decoded = |text: &Json| serde_json::from_str(text.as_str().unwrap()).unwrap_or_else(|_| text.clone());
    let of_chat = |chat: &Json| {
        let messages = chat["messages"].as_array().unwrap();
        let calls = messages.iter().flat_map(|message| message["tool_calls"].as_array()).flatten();
        let results = messages.iter().filter(|message| message["role"] == "tool");
        let exchange = |(call, result): (&Json, &Json)| {
            let function = &call["function"];
            (
                function["name"].as_str().unwrap().to_owned(),
                decoded(&function["arguments"]),
                decoded(&result["content"]),
            )
        };
        calls.zip(results).map(exchange).collect()
    };
    scratch.lines("played.jsonl").iter().map(of_chat).collect()
}

fn originals(scratch: &Scratch) -> Vec<Json> {
    serde_json::from_str(&scratch.read("shop/tools.json")).unwrap()
}

fn has_move(turn: &Json, name: &str) -> bool {
    turn["moves"].as_array().unwrap().contains(&json!(name))
}

/// Whether the user points at a value that no earlier call was given, so that only a result can hold it.
fn passes_a_result_on(dialogue: &Json) -> bool {
    let mut given = Vec::new();
    dialogue["turns"].as_array().unwrap().iter().any(|turn| {
        let mut pointers = turn["mentions"].as_array().unwrap().iter().filter(|mention| mention["form"] == "reference");
        let passes = pointers.any(|mention| !given.contains(&&mention["value"]));
        let calls = turn["calls"].as_array().unwrap().iter();
        given.extend(calls.flat_map(|call| call["arguments"].as_object().unwrap().values()));
        passes
    })
}
