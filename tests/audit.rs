//! `audit` on a dataset into which a fault has been planted.

use serde_json::{Value as Json, json};

use crate::command::Scratch;

/// Changes the first turn of the train split that `plant` takes, and returns the rules that name it.
fn rules_broken_by(plant: impl Fn(&mut Json) -> Option<()>) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("recipe.toml", "train = 60\nweights.dates.weekday_next_week = 10");
    scratch.run("generate recipe.toml --mix hotel --out data").ok();
    scratch.run("audit data").ok();
    let mut dialogues = scratch.lines("data/train.jsonl");
    let planted = dialogues.iter_mut().position(|dialogue| plant(&mut dialogue["turns"][0]).is_some()).unwrap();
    scratch.write_lines("data/train.jsonl", &dialogues);
    let ran = scratch.run("audit data --json");
    assert_eq!(ran.status, 1);
    let findings = ran.json()["findings"].as_array().unwrap().clone();
    let own = findings.iter().filter(|finding| finding["id"] == dialogues[planted]["id"] && finding["turn"] == 1);
    own.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
}

fn replace(turn: &mut Json, from: &str, to: &str) {
    *turn = serde_json::from_str(&turn.to_string().replace(from, to)).unwrap();
}

#[test]
fn an_argument_that_nobody_said_has_no_source() {
    let rules = rules_broken_by(|turn| {
        let arguments = turn["calls"].get_mut(0)?.get_mut("arguments").filter(|given| given["num_people"].is_null())?;
        arguments["num_people"] = json!(2);
        replace(turn, "search_hotels(", "search_hotels(num_people=2, ");
        Some(())
    });
    assert!(rules.contains(&"source".into()), "{rules:?}");
}

#[test]
fn a_relative_date_that_is_wrong_throughout_the_record_is_caught() {
    let rules = rules_broken_by(|turn| {
        let is_relative = |mention: &&Json| mention["form"] == "weekday_next_week" && mention["role"] == "used";
        let date = turn["mentions"].as_array()?.iter().find(is_relative)?["value"].as_str()?.to_owned();
        replace(turn, &date, &date.parse::<chrono::NaiveDate>().ok()?.pred_opt()?.to_string());
        Some(())
    });
    assert!(rules.contains(&"date".into()), "{rules:?}");
}

#[test]
fn a_wrong_cache_entry_is_caught() {
    for (field, wrong) in
        [("rows", json!(999)), ("summary", json!("search_hotels: city=Nowhere")), ("stale", json!(true))]
    {
        let rules = rules_broken_by(|turn| turn["cache"].get_mut(0).map(|entry| entry[field] = wrong.clone()));
        assert_eq!(rules, ["cache"], "{field}");
    }
}

#[test]
fn a_test_dialogue_copied_into_train_is_leakage_even_under_another_id() {
    let scratch = Scratch::new();
    scratch.run("generate --train 20 --test 20 --out data").ok();
    let (mut train, mut copy) = (scratch.lines("data/train.jsonl"), scratch.lines("data/test.jsonl").remove(7));
    (copy["id"], copy["split"]) = (train[7]["id"].clone(), json!("train"));
    train[7] = copy;
    scratch.write_lines("data/train.jsonl", &train);
    let ran = scratch.run("audit data --json");
    assert_eq!((ran.status, &ran.json()["leakage"]["dialogues"]), (1, &json!(1)));
    assert_eq!(ran.json()["rules"]["checksum"], 1);
}

#[test]
fn a_small_split_may_repeat_one_dialogue_and_no_more() {
    let scratch = Scratch::new();
    scratch.run("generate --test 5 --out data").ok();
    let mut dialogues = scratch.lines("data/test.jsonl");
    for (repeats, faults) in [(1, 0), (2, 1)] {
        dialogues[repeats] = dialogues[0].clone();
        scratch.write_lines("data/test.jsonl", &dialogues);
        let report = scratch.run("audit data --json").json();
        assert_eq!([&report["splits"]["test"]["duplicates"], &report["rules"]["duplicates"]], [repeats, faults]);
    }
}
