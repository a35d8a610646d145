//! What recipes do to the difficulty of the data.

use serde_json::{Value as Json, json};

use crate::command::{Scratch, each_turn};

/// It knows the right search and the latest turn's values, and remembers nothing.
fn forgetful(turn: &Json) -> Json {
    let states = |mention: &&Json| {
        mention["role"] == "used" && !["reference", "topic", "shift"].iter().any(|form| mention["form"] == *form)
    };
    let stated: Vec<&Json> = turn["mentions"].as_array().unwrap().iter().filter(states).map(|m| &m["slot"]).collect();
    let calls = turn["calls"].as_array().unwrap().iter().map(|call| {
        let mut arguments = call["arguments"].as_object().unwrap().clone();
        arguments.retain(|name, _| stated.iter().any(|slot| *slot == name));
        json!({"name": call["name"].as_str().unwrap().replace("filter_", "search_"), "arguments": arguments})
    });
    // It cannot tell of rows that it saw in an earlier turn.
    let is_from_memory = turn["calls"][0].is_null() && !turn["tells"][0].is_null();
    let text = if is_from_memory { json!("I do not have that.") } else { turn["assistant"].clone() };
    json!([{"tool_calls": calls.collect::<Json>()}, {"content": text}])
}

#[test]
fn a_model_without_memory_fails_hard_dialogues_and_passes_many_easy_ones() {
    let acting = |recipe: &str| {
        let scratch = Scratch::new();
        scratch.run(&format!("generate {recipe} --test 180 --out data")).ok();
        scratch.write_replies("replies", |turn, _| forgetful(turn));
        scratch.run("check data --replies replies --json").ok().json()["acting"]["value"].as_f64().unwrap()
    };
    let (hard, easy) = (acting("hard"), acting("easy"));
    assert!(hard < 0.2 && easy > 0.5, "{hard}, {easy}");
}

#[test]
fn on_later_visits_fresh_entries_are_read_and_stale_ones_are_searched_again() {
    let scratch = Scratch::new();
    scratch.run("generate memory --test 45 --out data").ok();
    scratch.run("audit data").ok();
    let dialogues = scratch.lines("data/test.jsonl");
    let recalls: Vec<&Json> = each_turn(&dialogues).filter(|turn| turn["moves"] == json!(["recall"])).collect();
    let searches = |turn: &&&Json| turn["calls"][0]["name"].as_str().unwrap().starts_with("search_");
    let again: Vec<&&Json> = recalls.iter().filter(searches).collect();
    assert!(again.len() > 10 && recalls.len() > again.len() + 10, "{} of {}", again.len(), recalls.len());
    assert!(again.iter().all(|turn| turn["cache"].as_array().unwrap().iter().any(|entry| entry["stale"] == true)));
}

#[test]
fn more_of_a_list_goes_on_from_its_third_row_and_never_holds_back_just_a_row_or_two() {
    let scratch = Scratch::new();
    scratch.write(
        "recipe.toml",
        "domain = 'travel'\nweights.moves.alternative = 4\nweights.moves.select = 0.05\nweights.moves.narrow = 0.2",
    );
    scratch.run("generate recipe.toml --train 100 --out data").ok();
    let dialogues = scratch.lines("data/train.jsonl");
    let replies = each_turn(&dialogues).map(|turn| turn["assistant"].as_str().unwrap());
    let more: Vec<&str> = replies.filter(|reply| reply.contains("two more") || reply.contains("next two")).collect();
    assert!(more.len() >= 3, "{more:?}");
    for reply in more {
        assert!(reply.contains(":\n4. ") && reply.contains("the rest"), "{reply}");
        assert!(["six", "seven"].iter().all(|count| !reply.contains(&format!("of the {count}:"))), "{reply}");
    }
}

#[test]
fn a_suggested_recipe_at_least_doubles_what_the_model_is_worst_at() {
    let weak_spots: [fn(&Json) -> bool; 3] = [
        |turn| turn["moves"].as_array().unwrap().contains(&json!("shift_date")),
        |turn| turn["calls"].as_array().unwrap().iter().any(|call| call["name"] == "sort_results"),
        |turn| turn["calls"].as_array().unwrap().iter().any(|call| !call["arguments"]["cuisine"].is_null()),
    ];
    let scratch = Scratch::new();
    scratch.run("generate --test 400 --out data").ok();
    for (number, is_weak) in weak_spots.into_iter().enumerate() {
        let reply = |turn: &Json, _| {
            json!(format!("<CODE>{}</CODE>", if is_weak(turn) { "" } else { turn["plan"].as_str().unwrap() }))
        };
        scratch.write_replies("replies", reply);
        scratch.run("check data --replies replies --suggest-recipe aimed.toml --force").ok();
        scratch.run("generate aimed.toml --train 400 --out aimed --force").ok();
        let [usual, aimed] = ["data/test.jsonl", "aimed/train.jsonl"].map(|file| {
            let dialogues = scratch.lines(file);
            each_turn(&dialogues).filter(|turn| is_weak(turn)).count() as f64 / each_turn(&dialogues).count() as f64
        });
        assert!(aimed >= 2.0 * usual, "{number}: {usual} to {aimed} with {}", scratch.read("aimed.toml"));
        assert!(!scratch.read("aimed.toml").contains("seed = 0\n"));
    }
}
