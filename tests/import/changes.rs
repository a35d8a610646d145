//! Did my change help? Ids outlive a reworded description, `--tools` offers one, and `compare` pairs the runs.

use serde_json::{Value as Json, json};

use super::{billing, imported};
use crate::command::Scratch;
use crate::run::{ask, oracle};
use crate::server::{Response, Server};

fn ids(scratch: &Scratch, folder: &str) -> Vec<Json> {
    scratch.lines(&format!("{folder}/test.jsonl")).iter().map(|dialogue| dialogue["id"].clone()).collect()
}

/// Imports `tools` into `shop` again, and writes a dataset with its gold as `NAME.jsonl`.
fn edition(scratch: &Scratch, tools: &[Json], name: &str) {
    scratch.write("tools.json", json!(tools).to_string());
    scratch.run("import tools.json --out shop").ok();
    scratch.run(&format!("generate --domain shop --test 16 --force --out {name}")).ok();
    scratch.run(&format!("export {name} --format gold --dialect calls --out {name}.jsonl")).ok();
}

#[test]
fn a_description_that_changes_no_dialogue_changes_no_id() {
    let (scratch, mut tools) = (Scratch::new(), billing());
    edition(&scratch, &tools, "before");
    tools[0]["description"] = json!("List invoices. Shows the status of each.");
    edition(&scratch, &tools, "after");
    assert_eq!(ids(&scratch, "before"), ids(&scratch, "after"));
    let compared = scratch.run("compare after before.jsonl after.jsonl --json").ok().json();
    assert_eq!((&compared["dialogues"], &compared["changed"]), (&json!(16), &json!(0)));
}

#[test]
fn only_the_dialogues_that_changed_get_new_ids_and_are_left_out_of_a_comparison() {
    let quotes: Vec<Json> = serde_json::from_str(&json!(billing()).to_string().replace("invoice", "quote")).unwrap();
    let (scratch, mut tools) = (Scratch::new(), [billing(), quotes].concat());
    edition(&scratch, &tools, "before");
    tools[2]["description"] = json!("Forward an invoice.");
    edition(&scratch, &tools, "after");
    let (before, after) = (scratch.lines("before/test.jsonl"), scratch.lines("after/test.jsonl"));
    assert!(before.iter().zip(&after).all(|(a, b)| (a["id"] == b["id"]) == (a["turns"] == b["turns"])));
    let changed = before.iter().zip(&after).filter(|(a, b)| a["id"] != b["id"]).count();
    assert!((1..16).contains(&changed), "{changed}");
    for dataset in ["before", "after"] {
        let compared = scratch.run(&format!("compare {dataset} before.jsonl after.jsonl --json")).ok().json();
        assert_eq!((&compared["dialogues"], &compared["changed"]), (&json!(16 - changed), &json!(changed)));
        assert_eq!((compared["a"]["value"].as_f64(), compared["b"]["value"].as_f64()), (Some(1.0), Some(1.0)));
    }
    assert!(scratch.run("check after --replies before.jsonl").refused().contains("no dialogue has the id"));
}

#[test]
fn another_world_gives_other_ids_and_nothing_to_compare() {
    let (scratch, mut tools) = (Scratch::new(), billing());
    edition(&scratch, &tools, "before");
    tools[0]["parameters"]["properties"]["status"]["enum"] = json!(["draft", "sent", "paid", "void"]);
    edition(&scratch, &tools, "after");
    assert!(ids(&scratch, "before").iter().all(|id| !ids(&scratch, "after").contains(id)));
    assert!(scratch.run("compare after before.jsonl after.jsonl").refused().contains("no dialogue has the id"));
}

#[test]
fn run_offers_an_imported_packs_tools_natively_and_in_other_words_if_asked() {
    let (scratch, _) = imported(&billing());
    scratch.run("generate --domain shop --test 3 --out data").ok();
    let server = Server::start(oracle(&scratch, "data --dialect calls"));
    assert_eq!(ask(&scratch, &server, "--json").ok().json()["outcome"]["value"], 1.0);
    std::fs::rename(scratch.path("replies.jsonl"), scratch.path("first.jsonl")).unwrap();
    let mut share = billing().remove(2);
    share["description"] = json!("Mails a copy of the invoice.");
    share["parameters"]["properties"]["email"]["description"] = json!("Where the copy goes.");
    scratch.write("reworded.json", json!([share]).to_string());
    let asked = server.requests().len();
    ask(&scratch, &server, "--tools reworded.json").ok();
    for request in server.requests() {
        let offered: Vec<&Json> =
            request.body["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]).collect();
        assert_eq!((offered.len(), offered.contains(&&share)), (4, request.number >= asked));
    }
    assert_eq!(scratch.run("compare data first.jsonl replies.jsonl --json").ok().json()["dialogues"], 3);
    assert!(ask(&scratch, &server, "").refused().contains("other settings: `tools`"));
    scratch.run("export data --format prompts --tools reworded.json --out code.jsonl").ok();
    let listing = scratch.read("code.jsonl");
    assert!(listing.contains("Mails a copy of the invoice.") && listing.contains("Where the copy goes."));
}

#[test]
fn a_run_is_not_resumed_under_descriptions_that_it_was_not_begun_with() {
    let (scratch, mut tools, server) = (Scratch::new(), billing(), Server::start(|_| Response::text("Sure.")));
    edition(&scratch, &tools, "data");
    ask(&scratch, &server, "--limit 1").ok();
    tools[0]["description"] = json!("List invoices. Shows the status of each.");
    edition(&scratch, &tools, "data");
    assert!(ask(&scratch, &server, "--limit 2").refused().contains("other settings: `pack`"));
}

#[test]
fn definitions_that_take_other_calls_are_no_rewording() {
    let (scratch, _) = imported(&billing());
    scratch.run("generate --domain shop --test 1 --out data").ok();
    for (from, to, cause) in [
        ("share_invoice", "share_invoices", "did you mean `share_invoice`"),
        ("\"email\"", "\"mail\"", "`share_invoice` has lost `email`"),
        ("\"paid\"", "\"settled\"", "other values or another `required` for `status`"),
    ] {
        scratch.write("other.json", json!(billing()).to_string().replace(from, to));
        let message = scratch.run("export data --format prompts --tools other.json --out prompts").refused();
        assert!(message.contains(cause) && message.contains("other.json"), "{message}");
    }
}
