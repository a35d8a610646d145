//! Datasets of each format, stored with replies and scores. Every release must open them whole and score them the same,
//! so nothing under `tests/fixtures/format-*` is ever regenerated.

use serde_json::Value as Json;

use crate::command::{DOMAINS, Scratch, each_turn, reference};
use crate::server::{Response, Server};

/// Those of format 2 have episodes too.
const WITH_EPISODES: [&str; 3] = ["format-2/travel", "format-2/finance", "format-2/retail"];

fn fixtures() -> impl Iterator<Item = String> {
    DOMAINS.iter().map(|domain| format!("format-1/{domain}")).chain(WITH_EPISODES.map(String::from))
}

fn stored(scratch: &Scratch, fixture: &str, name: &str) -> Vec<Json> {
    scratch.lines(&format!("{}/tests/fixtures/{fixture}/{name}", env!("CARGO_MANIFEST_DIR")))
}

/// A later release may add fields, and round the last digits otherwise.
fn holds(whole: &Json, part: &Json) -> bool {
    match (whole, part) {
        (_, Json::Object(fields)) => fields.iter().all(|(name, field)| holds(&whole[name], field)),
        (Json::Number(a), Json::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-9,
        _ => whole == part,
    }
}

#[test]
fn stored_replies_get_the_same_verdicts_and_scores() {
    for fixture in fixtures() {
        let (scratch, folder) = (Scratch::new(), format!("@repo/tests/fixtures/{fixture}"));
        let check = format!("check {folder}/data --replies {folder}/replies.jsonl --json --details details");
        let scores = scratch.run(&check).ok().json();
        let (now, mut then) = (scratch.lines("details"), stored(&scratch, &fixture, "verdicts.jsonl"));
        let mut were = stored(&scratch, &fixture, "scores.json").remove(0);
        // This reply confirms a transfer to the bank that the user has just replaced. It passed while words were not read.
        if let Some(line) = then.iter_mut().find(|line| line["id"] == "finance-56382b96-test-5" && line["turn"] == 8) {
            (line["pass"], line["reason"]) = (false.into(), "bad_confirmation".into());
            were.as_object_mut()
                .unwrap()
                .retain(|name, _| ["acting", "cache_match", "reuse", "t1"].contains(&name.as_str()));
        }
        assert!(holds(&scores, &were), "{fixture}: {scores}");
        assert_eq!(now.len(), then.len());
        now.iter().zip(then).for_each(|(now, then)| assert!(holds(now, &then), "{fixture}: {now} was {then}"));
    }
}

#[test]
fn a_stored_dataset_passes_audit_and_its_world_has_the_same_rows() {
    for fixture in fixtures() {
        let (scratch, data) = (Scratch::new(), format!("@repo/tests/fixtures/{fixture}/data"));
        scratch.run(&format!("audit {data}")).ok();
        scratch.run(&format!("export {data} --format states --out states")).ok();
        let states = scratch.lines("states");
        let last = stored(&scratch, &fixture, "last-state.json").remove(0);
        assert_eq!(states.last().unwrap()["cache"], last["cache"], "{fixture}");
    }
}

#[test]
fn a_stored_recipe_and_its_pack_still_generate() {
    for fixture in fixtures() {
        let recipe = format!("@repo/tests/fixtures/{fixture}/data/packs/recipe.toml");
        let scratch = Scratch::new();
        scratch.run(&format!("generate {recipe} --out again")).ok();
        assert_eq!(scratch.lines("again/test.jsonl").len(), stored(&scratch, &fixture, "data/test.jsonl").len());
    }
}

#[test]
fn stored_episodes_still_pass() {
    for fixture in WITH_EPISODES {
        let (scratch, folder) = (Scratch::new(), format!("@repo/tests/fixtures/{fixture}"));
        scratch.run(&format!("check {folder}/data --episodes {folder}/episodes.jsonl --min-score 1 --details d")).ok();
        assert_eq!(scratch.lines("d").len(), stored(&scratch, fixture, "data/test.jsonl").len());
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn the_released_datasets_open_whole_in_every_command_and_their_gold_passes() {
    let server = Server::start(|_| Response::text("Hello"));
    for name in ["finance-en", "finance-ko", "tickets-en", "travel-en"] {
        let (scratch, data) = (Scratch::new(), format!("@reference/stored/{name}"));
        let dialogues = scratch.lines(reference(&format!("stored/{name}/test.jsonl")).to_str().unwrap());
        let turns = each_turn(&dialogues).count();
        let shown = scratch.run(&format!("show {data}")).ok().out;
        assert!(dialogues.iter().all(|dialogue| shown.contains(dialogue["id"].as_str().unwrap())), "{name}");
        // The audit may find what the release did wrong, but must read it all.
        assert!(scratch.run(&format!("audit {data} --json")).json().is_object());
        for dialect in ["code", "calls"] {
            scratch.run(&format!("export {data} --format gold --dialect {dialect} --out {dialect}")).ok();
            scratch
                .run(&format!("check {data} --replies {dialect} --min-score 1 --details details --report page"))
                .ok();
            assert_eq!(scratch.lines("details").len(), turns, "{name}");
        }
        scratch.run(&format!("compare {data} code calls --max-drop 0")).ok();
        for format in ["states", "prompts", "trl", "openai", "sharegpt"] {
            scratch.run(&format!("export {data} --format {format} --split test --out rows")).ok();
            assert_eq!(scratch.lines("rows").len(), turns, "{name} as {format}");
        }
        let travel = (name == "travel-en").then_some("t1 --out t1");
        for format in ["bfcl --out bfcl", "paired --out paired", "xlsx --out book.xlsx"].into_iter().chain(travel) {
            scratch.run(&format!("export {data} --format {format}")).ok();
        }
        assert_eq!(scratch.run("review book.xlsx --json").json()["scenarios"], dialogues.len(), "{name}");
        scratch.run(&format!("run {data} --base-url {} --model m --limit 2 --out replies", server.url)).ok();
        assert_eq!(scratch.lines("replies").len(), each_turn(&dialogues[..2]).count());
        scratch.run(&format!("generate {data}/packs/recipe.toml --test 3 --out again")).ok();
    }
}
