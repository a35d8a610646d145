//! What an imported pack holds out, and what the card and `audit` say of it.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::command::{Scratch, each_turn};

fn imported() -> Scratch {
    let scratch = Scratch::new();
    let id = json!({"type": "object", "required": ["ticket_id"], "properties": {"ticket_id": {"type": "integer"}}});
    let title = json!({"type": "object", "required": ["title"], "properties": {"title": {"type": "string"}}});
    let tools = [
        ("get_ticket", "Get a ticket.", &id),
        ("close_ticket", "Close a ticket.", &id),
        ("create_ticket", "Create a ticket.", &title),
    ];
    let tools = tools.map(
        |(name, description, parameters)| json!({"name": name, "description": description, "parameters": parameters}),
    );
    scratch.write("tools.json", json!(tools).to_string());
    scratch.run("import tools.json --out desk").ok();
    scratch
}

fn passed(scratch: &Scratch, split: &str, parameter: &str) -> BTreeSet<String> {
    let dialogues = scratch.lines(&format!("data/{split}.jsonl"));
    let calls = each_turn(&dialogues).flat_map(|turn| turn["calls"].as_array().unwrap());
    calls.filter_map(|call| call["arguments"].get(parameter)).map(Json::to_string).collect()
}

#[test]
fn an_imported_pack_holds_out_its_ids_and_titles() {
    let scratch = imported();
    scratch.run("generate --domain desk --seed 1 --train 200 --test 60 --out data").ok();
    let audit = scratch.run("audit data --json").ok().json();
    for (parameter, kind) in [("ticket_id", "ticket_id"), ("title", "problem")] {
        let [train, test] = ["train", "test"].map(|split| passed(&scratch, split, parameter));
        assert!(test.len() > 3 && train.is_disjoint(&test), "{parameter}");
        assert!(scratch.read("data/README.md").contains(&format!("`{kind}`")));
        assert!(audit["counted_pools"].as_array().unwrap().contains(&json!(kind)));
    }
    assert_eq!(audit["splits"]["test"]["calls_in_train"], 0);
}

#[test]
fn where_no_entity_is_held_out_the_card_says_so_and_audit_counts_what_is_shared() {
    let scratch = imported();
    scratch.write("r.toml", "train = 200\ntest = 60\n[holdout]\nentities = false");
    scratch.run("generate r.toml --domain desk --out data").ok();
    assert!(scratch.read("data/README.md").contains("No entity is held out"));
    let shared =
        |parameter| passed(&scratch, "train", parameter).intersection(&passed(&scratch, "test", parameter)).count();
    let audit = scratch.run("audit data --json").ok().json();
    assert_eq!(audit["leakage"]["entities"], shared("ticket_id") + shared("title"));
    assert!(audit["splits"]["test"]["calls_in_train"].as_u64() > Some(20));

    // The first release wrote such data under a recipe and a card that said otherwise.
    let mut manifest: Json = serde_json::from_str(&scratch.read("data/manifest.json")).unwrap();
    manifest["recipe"]["holdout"]["entities"] = json!(true);
    manifest.as_object_mut().unwrap().remove("held_pools");
    scratch.write("data/manifest.json", manifest.to_string());
    let early = scratch.run("audit data --json");
    assert_eq!((early.status, &early.json()["rules"]["leakage"]), (1, &audit["leakage"]["entities"]));
}
