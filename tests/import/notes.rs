//! `notes.toml`: written by a person or a model, applied by every import, and never lost.

use serde_json::{Value as Json, json};

use super::{billing, called, calls, imported, object, said, sound_dialogues, summary, tool};
use crate::command::Scratch;
use crate::server::{Response, Server};

const NOTES: &str = r#"# Ours, from the studio.
[values]
cone = ["06", "04", "10"]
hours = { from = 4, to = 9 }

[ask]
fire_kiln = "light the kiln"

[effects]
fire_kiln = "confirms"
"#;

fn studio() -> Vec<Json> {
    let firing =
        object(&["cone", "hours"], json!({"cone": {"type": "string"}, "hours": {"type": "integer", "maximum": 12}}));
    [billing(), vec![tool("fire_kiln", "Fire a kiln.", firing)]].concat()
}

#[test]
fn notes_give_values_words_and_effects() {
    let (scratch, _) = imported(&studio());
    scratch.write("shop/notes.toml", NOTES);
    let found = summary(&scratch, "");
    assert_eq!((&found["notes"], &found["needs_notes"], &found["stale_notes"]), (&json!(4), &json!([]), &json!([])));
    assert!(scratch.read("shop/pack.toml").contains("confirm = true"));
    let dialogues = sound_dialogues(&scratch, "--test 25");
    assert!(said(&dialogues).contains("light the kiln"));
    for call in calls(&dialogues).filter(|call| call["name"] == "fire_kiln") {
        assert!(["06", "04", "10"].contains(&call["arguments"]["cone"].as_str().unwrap()));
        assert!((4..=9).contains(&call["arguments"]["hours"].as_u64().unwrap()));
    }
}

#[test]
fn a_second_import_keeps_the_notes_and_names_those_that_no_longer_apply() {
    let (scratch, _) = imported(&studio());
    let notes = format!("{NOTES}\n[ask]\nshare_invoice = \"forward {{invoice_id}}\"\n").replace('\n', "\r\n");
    scratch.write("shop/notes.toml", &notes);
    let mut tools = studio();
    tools[4]["description"] = json!("Start a firing.");
    tools[2] = tool("list_glazes", "List glazes.", object(&[], json!({})));
    scratch.write("tools.json", json!(tools).to_string());
    let found = summary(&scratch, "");
    let changes =
        json!({"added": ["list_glazes"], "removed": ["share_invoice"], "reworded": ["fire_kiln"], "reshaped": []});
    assert_eq!((&found["changes"], found["stale_notes"].as_array().unwrap().len()), (&changes, 1));
    assert!(found["stale_notes"][0].as_str().unwrap().contains("notes.toml:13: `share_invoice`"), "{found}");
    assert!(scratch.read("shop/en.toml").contains("light the kiln"));
    summary(&scratch, "--force");
    assert_eq!(scratch.read("shop/notes.toml"), notes);
}

#[test]
fn an_edited_phrase_becomes_a_note() {
    let (scratch, _) = imported(&billing());
    scratch.write("shop/en.toml", scratch.read("shop/en.toml").replacen("\ndo = [", "\ndo = [\"draw up a bill\", ", 1));
    assert_eq!(summary(&scratch, "")["moved"], 1);
    summary(&scratch, "");
    assert!(["notes", "en"].iter().all(|file| scratch.read(&format!("shop/{file}.toml")).contains("draw up a bill")));
}

#[test]
fn a_malformed_note_is_refused_by_its_line_and_one_that_breaks_the_schema_is_named() {
    let (scratch, _) = imported(&studio());
    let before = scratch.read("shop/pack.toml");
    for (notes, named) in [
        ("[valeus]\ncone = [\"06\"]", "values"),
        ("\n[effects]\nfire_kiln = \"burns\"", "notes.toml:3"),
        ("cone = [", "notes.toml:1"),
    ] {
        scratch.write("shop/notes.toml", notes);
        assert!(scratch.run("import tools.json --out shop").refused().contains(named), "{notes}");
        assert_eq!((scratch.read("shop/pack.toml"), scratch.read("shop/notes.toml")), (before.clone(), notes.into()));
    }
    scratch.write("shop/notes.toml", NOTES.replace("to = 9", "to = 40"));
    assert!(summary(&scratch, "")["stale_notes"][0].as_str().unwrap().contains("does not allow"));
}

#[test]
fn a_noted_rule_is_in_the_prompt_and_one_that_does_not_compile_is_named() {
    let (scratch, _) = imported(&studio());
    let rules = r#"[rules]
short = { tool = "fire_kiln", allows = "hours <= 8", says = "Fire for at most 8 hours." }
cool = { tool = "fire_kiln", allows = "heat < 900", says = "Stay below 900 degrees." }"#;
    scratch.write("shop/notes.toml", [NOTES, rules].concat());
    let stale = summary(&scratch, "")["stale_notes"].to_string();
    assert!(stale.contains("`cool`") && stale.contains("heat") && !stale.contains("`short`"), "{stale}");
    sound_dialogues(&scratch, "--test 5");
    scratch.run("export data --format prompts --dialect calls --out prompts").ok();
    assert!(scratch.read("prompts").contains("at most 8 hours") && !scratch.read("prompts").contains("900 degrees"));
}

fn by_model(server: &str) -> String {
    format!("--base-url {server} --model potter")
}

#[test]
fn a_model_drafts_notes_once_and_those_that_are_unsound_are_left_out() {
    let answer = json!({
        "values": {"cone": ["06", "10"], "hours": [400], "ghost": ["x"], "title": "recorded"},
        "ask": {"fire_kiln": "light the kiln", "list_invoices": "pull up my invoices", "delete_invoice": "bin {nothing}"},
    });
    let server = Server::start(move |request| match request.number {
        0 => Response::text("Happy to help!"),
        _ => Response::text(&format!("```json\n{answer}\n```")),
    });
    let (scratch, _) = imported(&studio());
    scratch.write("shop/notes.toml", "[ask]\nlist_invoices = \"show my bills\" # ours\n");
    scratch.write("calls.jsonl", json!({"name": "share_invoice", "arguments": {"email": "kim@firm.test"}}).to_string());
    let found = summary(&scratch, &format!("--calls calls.jsonl {}", by_model(&server.url)));
    assert_eq!(
        (&found["drafted"], &found["stale_notes"], found["warnings"].as_array().unwrap().len()),
        (&json!(2), &json!([]), 4)
    );
    let notes = scratch.read("shop/notes.toml");
    assert!(
        notes.starts_with("[ask]\nlist_invoices = \"show my bills\" # ours\n") && notes.contains("# by potter"),
        "{notes}"
    );
    assert!(server.requests().iter().all(|request| !request.body.to_string().contains("firm.test")));
    summary(&scratch, "");
    assert_eq!((server.requests().len(), scratch.read("shop/notes.toml")), (2, notes));
    assert!(called(&sound_dialogues(&scratch, "--test 25")).contains("fire_kiln"));
}

#[test]
fn a_server_that_fails_midway_loses_nothing() {
    let server = Server::start(|request| match request.number {
        0 => Response::text(r#"{"ask": {"list_shelf_0": "show the first shelf"}}"#),
        _ => Response::status(401, r#"{"error": {"message": "no such key"}}"#),
    });
    let shelves = (0..12).map(|number| tool(&format!("list_shelf_{number}"), "", object(&[], json!({}))));
    let scratch = Scratch::new();
    scratch.write("tools.json", json!(shelves.chain(billing()).collect::<Vec<_>>()).to_string());
    summary(&scratch, "");
    let before = scratch.read("shop/en.toml");
    let refusal = scratch.run(&format!("import tools.json --out shop {}", by_model(&server.url))).refused();
    assert!(refusal.contains("no such key") && refusal.contains("saved"), "{refusal}");
    assert!(scratch.read("shop/notes.toml").contains("show the first shelf") && scratch.read("shop/en.toml") == before);
}
