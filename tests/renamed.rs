//! A recipe's `rename`: other names for tools and parameters, wherever a model sees or writes them.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value as Json, json};

use crate::command::{Scratch, each_turn};
use crate::run::{ask, oracle};
use crate::server::Server;
use crate::training::{called_as_offered, checked_pairs};

fn generated(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("recipe.toml", "test = 6\n[dialogue]\nrename = 1");
    if flags.contains("shop") {
        scratch.run("import @repo/examples/bike_shop.json --out shop").ok();
    }
    scratch.run(&format!("generate recipe.toml {flags} --out data")).ok();
    scratch
}

const SOURCES: [&str; 3] = ["--domain travel", "--domain finance --locale ko", "--domain ./shop"];

fn own_calls(turn: &Json) -> impl Iterator<Item = &Json> {
    let is_own = |call: &&Json| call["name"] != "sort_results" && call["name"] != "get_results_from_cache";
    turn["calls"].as_array().unwrap().iter().filter(is_own)
}

#[test]
fn no_prompt_gold_or_reasoning_has_the_packs_own_names() {
    for source in SOURCES {
        let scratch = generated(source);
        let dialogues = scratch.lines("data/test.jsonl");
        let tools = |dialogues: &[Json]| -> BTreeSet<String> {
            each_turn(dialogues).flat_map(own_calls).map(|call| call["name"].as_str().unwrap().to_owned()).collect()
        };
        let keys = each_turn(&dialogues).flat_map(own_calls).flat_map(|call| call["arguments"].as_object().unwrap());
        let fixed = ["prior_results", "hotels", "restaurants", "attractions", "groupBy"];
        let keys = keys.map(|(key, _)| key.as_str()).filter(|key| !fixed.contains(key)).collect::<BTreeSet<_>>();
        let own_key = Regex::new(&format!(r"(?-u:\b)({})=", Vec::from_iter(keys).join("|"))).unwrap();
        for dialect in ["code", "calls"] {
            scratch
                .run(&format!("export data --format trl --dialect {dialect} --reasoning --split test --out rows"))
                .ok();
            assert_eq!(own_key.find(&scratch.read("rows")).map(|found| found.as_str()), None, "{source} {dialect}");
            for row in scratch.lines("rows") {
                let text = row.to_string().replace("\\n", " ");
                let words: BTreeSet<&str> = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
                let own = tools(&dialogues[dialogues.iter().position(|one| one["id"] == row["id"]).unwrap()..][..1]);
                assert!(own.iter().all(|name| !words.contains(name.as_str())), "{row}");
            }
        }
        let called = scratch.lines("rows").into_iter().map(|row| called_as_offered(&row["messages"], &row["tools"]));
        assert!(called.flatten().collect::<BTreeSet<_>>().len() > tools(&dialogues).len(), "{source}");
        scratch.run("audit data").ok();
    }
}

#[test]
fn a_model_that_reads_the_definitions_passes_and_one_that_remembers_the_pack_does_not() {
    for source in SOURCES {
        let scratch = generated(source);
        for dialect in ["code", "calls"] {
            let server = Server::start(oracle(&scratch, &format!("data --dialect {dialect}")));
            let figures = ask(&scratch, &server, &format!("--dialect {dialect} --force --json")).ok().json();
            assert_eq!(figures["outcome"]["value"], 1.0, "{source} {dialect}");
            checked_pairs(&scratch, dialect);
        }
        scratch.write_replies("old", |turn, _| json!(format!("<CODE>{}</CODE>", turn["plan"].as_str().unwrap())));
        scratch.run("check data --replies old --details details").ok();
        for (verdict, turn) in scratch.lines("details").iter().zip(each_turn(&scratch.lines("data/test.jsonl"))) {
            let names: Vec<String> =
                own_calls(turn).map(|call| format!("`{}`", call["name"].as_str().unwrap())).collect();
            assert_eq!(verdict["reason"] == "unknown_tool", !names.is_empty(), "{verdict}");
            assert!(
                names.is_empty() || names.iter().any(|name| verdict["explanation"].as_str().unwrap().contains(name))
            );
        }
    }
}

#[test]
fn any_python_may_use_the_new_names_and_an_old_parameter_is_unknown() {
    let scratch = generated("--test 27");
    scratch.run("export data --format gold --dialect calls --arguments object --out gold").ok();
    let dialogues = scratch.lines("data/test.jsonl");
    let is_plain = |turn: &Json| turn["cache"].as_array().unwrap().len() == 1 && turn["asks"] == json!([]);
    let dialogue = dialogues.iter().find(|dialogue| is_plain(&dialogue["turns"][0])).unwrap();
    let gold = scratch.lines("gold").into_iter().find(|line| line["id"] == dialogue["id"]).unwrap();
    let call = &gold["reply"][0]["tool_calls"][0]["function"];
    let (name, own) = (call["name"].as_str().unwrap(), &dialogue["turns"][0]["calls"][0]["arguments"]);
    let python = |json: &Json| json.to_string().replace("true", "True").replace("false", "False");
    let keywords = |arguments: &Json| {
        arguments
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| format!("{key}={}, ", python(value)))
            .collect::<String>()
    };
    let new = keywords(&call["arguments"]);
    for (code, reason) in [
        (format!("given = {}\nfound = {name}(**given)", python(&call["arguments"])), Json::Null),
        (format!("found = {name}(**dict({new}))"), Json::Null),
        (format!("def look(**given):\n    return {name}(**given)\nfound = look({new})"), Json::Null),
        (format!("found = {name}({})", keywords(own)), json!("invalid_call")),
    ] {
        let reply = format!("```python\n{code}\nsave_to_cache(key=\"found\", value=found)\n```");
        scratch.write_lines("one", &[json!({"id": dialogue["id"], "turn": 1, "reply": reply})]);
        scratch.run("check data --replies one --details details").ok();
        let verdict = scratch.lines("details").into_iter().find(|verdict| verdict["id"] == dialogue["id"]).unwrap();
        assert_eq!(verdict["reason"], reason, "{code}: {verdict}");
    }
}

#[test]
fn an_episode_offers_and_takes_the_other_names() {
    let scratch = generated("--domain finance");
    scratch.run("export data --format episodes --out episodes").ok();
    assert_eq!(scratch.run("check data --episodes episodes --json").ok().json()["outcome"]["value"], 1.0);
    let dialogues = scratch.lines("data/test.jsonl");
    for call in each_turn(&dialogues).flat_map(own_calls) {
        assert!(!scratch.read("episodes").contains(&format!("\"name\":{}", call["name"])), "{call}");
    }
}

/// A dataset does not store the names, so replies to it stay right only while these do.
#[test]
fn the_names_of_a_stored_dataset_never_change() {
    let scratch = Scratch::new();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1/travel/data");
    for file in scratch.files(stored).keys().map(|file| file.to_str().unwrap()) {
        scratch.write(&format!("data/{file}"), std::fs::read(format!("{stored}/{file}")).unwrap());
    }
    let mut manifest: Json = serde_json::from_str(&scratch.read("data/manifest.json")).unwrap();
    manifest["recipe"]["dialogue"]["rename"] = json!(1.0);
    scratch.write("data/manifest.json", manifest.to_string());
    scratch.run("export data --format prompts --dialect calls --out prompts").ok();
    let mut names = Vec::new();
    for prompt in scratch.lines("prompts").iter().filter(|prompt| prompt["turn"] == 1) {
        for tool in prompt["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]) {
            names.push(tool["name"].as_str().unwrap().to_owned());
            names.extend(tool["parameters"]["properties"].as_object().unwrap().keys().cloned());
        }
    }
    assert_eq!(xxhash_rust::xxh3::xxh3_64(names.join(" ").as_bytes()), 10_010_072_675_265_375_676, "{names:?}");
}
