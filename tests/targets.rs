//! A training target states only what its prompt, or a result before it, shows.

use regex::Regex;
use serde_json::{Value as Json, json};

use crate::command::{DOMAINS, Scratch, each_turn};

const STORED: &str = "@repo/tests/fixtures/format-1";

/// How many ids the targets of an export state, and those that nothing before them shows.
fn ids_in_targets(scratch: &Scratch, data: &str, flags: &str) -> (usize, Vec<String>) {
    let id = Regex::new(r"[A-Z]{2,4}-[0-9]{3,}|[0-9]{3}-[0-9]{3}-[0-9]{4}").unwrap();
    scratch.run(&format!("export {data} --format openai --split test {flags} --out rows --force")).ok();
    let (mut stated, mut invented) = (0, Vec::new());
    for row in scratch.lines("rows") {
        let mut shown = row["tools"].to_string();
        for message in row["messages"].as_array().unwrap() {
            let text = message.to_string();
            for found in id.find_iter(&text).filter(|_| message["role"] == "assistant") {
                stated += 1;
                invented.extend((!shown.contains(found.as_str())).then(|| format!("{} in {text}", found.as_str())));
            }
            shown += &text;
        }
    }
    (stated, invented)
}

fn assert_invents_nothing(scratch: &Scratch, data: &str) {
    for flags in ["--dialect code", "--dialect calls --reasoning", "--dialect calls --reasoning --single-calls"] {
        let (stated, invented) = ids_in_targets(scratch, data, flags);
        assert!(stated > 20, "{data} {flags}");
        assert_eq!(invented.first(), None, "{data} {flags}");
    }
}

#[test]
fn no_target_states_an_id_before_it_is_shown() {
    for locale in ["en", "ko"] {
        let scratch = Scratch::new();
        scratch.run(&format!("generate --domain finance --locale {locale} --seed 1 --test 60 --out data")).ok();
        assert_invents_nothing(&scratch, "data");
        assert!(scratch.read("data/test.jsonl").contains(r#"seek_information(f\""#));
    }
}

#[test]
fn exports_of_a_stored_dataset_invent_nothing_and_audit_counts_the_mended_turns() {
    for domain in &DOMAINS[1..] {
        let (scratch, data) = (Scratch::new(), format!("{STORED}/{domain}/data"));
        assert_invents_nothing(&scratch, &data);
        assert!(scratch.run(&format!("audit {data} --json")).ok().json()["mended"].as_u64() > Some(0), "{domain}");
        scratch.run(&format!("export {data} --format gold --out gold")).ok();
        scratch.run(&format!("check {data} --replies gold --min-score 1")).ok();
    }
}

#[test]
fn reasoning_changes_a_period_as_a_whole_and_tells_a_day_as_a_day() {
    let scratch = Scratch::new();
    let weights = "[weights.moves]\nrevise = 4\n[weights.dates]\ntomorrow = 9\nyesterday = 9";
    scratch.write("r.toml", format!("test = 100\nmixes = ['new_appointment', 'admission']\n{weights}"));
    scratch.run("generate r.toml --domain medical --out data").ok();
    let dialogues = scratch.lines("data/test.jsonl");
    let thinks: String = each_turn(&dialogues).map(|turn| turn["think"].as_str().unwrap()).collect();
    assert!(thinks.contains("Only the period (start_date, end_date) changes") && !thinks.contains("Only start_date"));
    let period = Regex::new(r"” (?:is|means) (\d{4}-\d\d-\d\d) to (\d{4}-\d\d-\d\d)").unwrap();
    let ends: Vec<_> = period.captures_iter(&thinks).collect();
    assert!(ends.len() > 10 && ends.iter().all(|ends| ends[1] != ends[2]));
    assert!(thinks.contains("“tomorrow” is"));
}

/// Changes the first turn that `plant` takes, and returns what the audit finds in it.
fn findings(scratch: &Scratch, sound: &[Json], plant: impl Fn(&mut Json) -> Option<()>) -> String {
    let mut dialogues = sound.to_vec();
    dialogues.iter_mut().flat_map(|dialogue| dialogue["turns"].as_array_mut().unwrap()).find_map(plant).unwrap();
    scratch.write_lines("data/test.jsonl", &dialogues);
    let audit = scratch.run("audit data --json").json();
    let findings = audit["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "target");
    findings.map(|finding| finding["message"].as_str().unwrap()).collect()
}

#[test]
fn audit_finds_a_target_that_knows_too_much_or_misstates() {
    let scratch = Scratch::new();
    scratch.run("generate --domain finance --seed 1 --test 40 --out data").ok();
    let sound = scratch.lines("data/test.jsonl");
    let found_in_turn = |turn: &Json| {
        let is_first = turn["cache"].as_array()?.len() == 2 && turn["calls"][0]["name"] == "search_customers";
        turn["calls"][1]["arguments"]["customer_id"].as_str().filter(|_| is_first).map(str::to_owned)
    };
    for (field, dialect) in [("/think", "code"), ("/thoughts/0", "calls")] {
        let found = findings(&scratch, &sound, |turn| {
            let id = found_in_turn(turn)?;
            turn.pointer_mut(field).map(|text| *text = json!(format!("It is {id}.")))
        });
        assert!(found.starts_with(&format!("in the {dialect} dialect the gold states CU-")), "{found}");
    }
    let spelled_out = findings(&scratch, &sound, |turn| {
        let id = json!(found_in_turn(turn)?).to_string();
        let plan = turn["plan"].as_str()?.replace(r#"customer_1.search_results[0]["customer_id"]"#, &id);
        turn.get_mut("plan").map(|old| *old = json!(plan))
    });
    assert!(spelled_out.starts_with("in the code dialect the gold states CU-"), "{spelled_out}");
    let say = |field: &'static str, text: &'static str| {
        move |turn: &mut Json| turn.get_mut(field).map(|old| *old = json!(text))
    };
    assert!(findings(&scratch, &sound, say("assistant", "That is customer CU-00001.")).contains("states CU-00001"));
    assert!(findings(&scratch, &sound, say("think", "“Tomorrow” is 2028-04-28 to 2028-04-28.")).contains("misstates"));
}

/// The account is described by its holder, who is described by name.
#[test]
fn a_description_within_another_passes_audit() {
    let scratch = Scratch::new();
    scratch.run("generate --domain finance --seed 1 --mix transfer_cancellation --train 40 --out data").ok();
    let dialogues = scratch.lines("data/train.jsonl");
    let mut plans = each_turn(&dialogues).map(|turn| turn["plan"].to_string());
    assert!(plans.any(|plan| plan.contains("search_accounts(customer_id=customer_1.")));
    scratch.run("audit data").ok();
}

/// Both lookups are cached when the user answers, and the gold reads only the account's.
#[test]
fn a_description_within_another_passes_audit_where_the_gold_reuses_the_outer_result() {
    let scratch = Scratch::new();
    scratch.write("r.toml", "train = 20\nweights.moves = { underspecify = 20, describe = 20 }");
    scratch.run("generate r.toml --domain finance --seed 1 --mix statement_request --out data").ok();
    let mut dialogues = scratch.lines("data/train.jsonl");
    let plan = |dialogue: &Json, turn: usize| dialogue["turns"][turn]["plan"].to_string();
    let is_suited = |dialogue: &Json| {
        dialogue["turns"][0]["calls"][1]["name"] == "search_accounts"
            && plan(dialogue, 1).starts_with("\"seek_information")
            && plan(dialogue, 2).starts_with("\"account_1 = get_results")
    };
    let at = dialogues.iter().position(is_suited).unwrap();
    let holder = dialogues[at]["turns"][0]["calls"][1]["arguments"]["customer_id"].clone();
    let said = dialogues[at]["turns"][1]["mentions"].as_array().unwrap().clone();
    let account = said.iter().find(|mention| mention["slot"] == "account_id").unwrap();
    for (id, is_faulty) in [(holder, false), (json!("CU-00001"), true)] {
        let inner =
            json!({"text": account["text"], "slot": "customer_id", "value": id, "role": "used", "form": "reference"});
        dialogues[at]["turns"][1]["mentions"] = said.iter().cloned().chain([inner]).collect();
        scratch.write_lines("data/train.jsonl", &dialogues);
        let audit = scratch.run("audit data --json").json();
        let findings = audit["findings"].as_array().unwrap();
        assert_eq!(findings.iter().any(|finding| finding["rule"] != "checksum"), is_faulty, "{audit}");
    }
}
