//! `check` and `compare` on generated datasets, of travel and of a pack that the engine has never seen.

use serde_json::{Value as Json, json};

use crate::command::Scratch;

const DOMAINS: [&str; 2] = ["travel", "@repo/tests/packs/library"];

fn generated(domain: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&format!("generate --domain {domain} --test 40 --turns 5..5 --out data")).ok();
    scratch
}

pub fn in_code(turn: &Json) -> Json {
    json!(format!("<CODE>{}</CODE>", turn["plan"].as_str().unwrap()))
}

pub fn in_calls(turn: &Json) -> Json {
    let calls = turn["calls"].as_array().unwrap();
    let steps = calls.chunk_by(|a, b| a["step"] == b["step"]).map(|calls| json!({"tool_calls": calls}));
    steps.chain([json!({"content": turn["assistant"]})]).collect()
}

fn values(scratch: &Scratch, replies: &str, figures: &[&str]) -> Json {
    let scores = scratch.run(&format!("check data --replies {replies} --json --details details")).ok().json();
    figures.iter().map(|name| scores[name]["value"].clone()).collect()
}

#[test]
fn the_gold_scores_one_in_both_dialects() {
    for domain in DOMAINS {
        let scratch = generated(domain);
        for dialect in [in_code, in_calls] {
            scratch.write_replies("gold", |turn, _| dialect(turn));
            let scores = scratch.run("check data --replies gold --json --min-score 1").ok().json();
            for figure in ["outcome", "dialogue", "acting", "abstaining", "cache_match", "reuse"] {
                assert_eq!(scores[figure]["value"], 1.0, "{domain} {figure}");
            }
            for figures in scores["t1"].as_object().unwrap().values() {
                assert_eq!([&figures["tool_calling_micro_f1"], &figures["tool_param_micro_f1"]], [1.0, 1.0]);
            }
        }
    }
}

#[test]
fn a_pack_of_ones_own_has_lookups_and_writes_with_no_change_to_the_engine() {
    let scratch = generated(DOMAINS[1]);
    scratch.run(&format!("domain check {}", DOMAINS[1])).ok();
    let records = scratch.read("data/test.jsonl");
    for tool in ["search_books", "filter_books", "get_book", "quote_late_fee", "lend_book", "renew_loan", "return_book"]
    {
        assert!(records.contains(&format!(" = {tool}(")), "{tool}");
    }
}

#[test]
fn a_model_that_only_says_sure_passes_no_dialogue_and_no_turn_that_acts() {
    for domain in DOMAINS {
        let scratch = generated(domain);
        for reply in [json!("Sure."), json!({"content": "Sure."}), json!("")] {
            scratch.write_replies("sure", |_, _| reply.clone());
            assert_eq!(values(&scratch, "sure", &["dialogue", "acting"]), json!([0.0, 0.0]), "{domain} {reply}");
        }
    }
}

#[test]
fn a_wrong_turn_fails_alone_and_a_comparison_names_it() {
    for domain in DOMAINS {
        let scratch = generated(domain);
        scratch.write_replies("gold", |turn, _| in_code(turn));
        // It does all that the gold does twice, writes included, spoils the first key, and then raises.
        scratch.write_replies("wrong", |turn, number| {
            let plan = turn["plan"].as_str().unwrap();
            let first = turn["cache"][0]["key"].as_str().unwrap_or("none");
            let last = turn["cache"].as_array().unwrap().last().map_or("none", |entry| entry["key"].as_str().unwrap());
            let spoil = format!("save_to_cache(key='{first}', value=get_results_from_cache(key='{last}'))");
            if number == 2 { json!(format!("<CODE>{plan}\n{plan}\n{spoil}\n1 / 0</CODE>")) } else { in_code(turn) }
        });
        assert_eq!(values(&scratch, "wrong", &["outcome", "dialogue"]), json!([0.8, 0.0]), "{domain}");
        assert!(scratch.lines("details").iter().all(|line| line["pass"] == (line["turn"] != 2)));
        assert_eq!(scratch.run("check data --replies wrong --min-score 0.81").status, 1);

        let compared = scratch.run("compare data gold wrong --json --max-drop 0.1");
        let broken = compared.json()["broken"].as_array().unwrap().clone();
        assert_eq!((compared.status, broken.len()), (1, 40));
        assert!(broken.iter().all(|flip| flip["turn"] == 2));
        scratch.run("compare data wrong gold --max-drop 0").ok();
    }
}

#[test]
fn replies_score_the_same_with_a_byte_order_mark_crlf_blank_lines_and_any_order() {
    let scratch = generated(DOMAINS[0]);
    scratch.write_replies("plain", |turn, number| if number == 3 { json!("No.") } else { in_code(turn) });
    let plain = scratch.read("plain");
    scratch.write("saved", format!("\u{feff}{}\r\n", plain.lines().rev().collect::<Vec<_>>().join("\r\n\r\n")));
    let [a, b] = ["plain", "saved"].map(|name| scratch.run(&format!("check data --replies {name} --json")).ok().out);
    assert_eq!(a, b);

    scratch.write("cut", &plain[..plain.len() - 10]);
    assert!(scratch.run("check data --replies cut").refused().contains("cut:200: the line is cut off"));
}

#[test]
fn a_limit_scores_the_first_dialogues_of_a_whole_replies_file_but_not_of_another_datasets() {
    let scratch = Scratch::new();
    scratch.run("generate --test 4 --out data").ok();
    scratch.run("generate --test 4 --seed 1 --out other").ok();
    scratch.run("export data --format gold --out gold").ok();
    let scores = scratch.run("check data --replies gold --limit 2 --min-score 1 --json").ok().json();
    assert_eq!(scores["dialogues"], 2);
    assert!(scratch.run("check other --replies gold --limit 2").refused().contains("no dialogue has the id"));
}

#[test]
fn date_slices_are_the_kinds_that_a_recipe_can_weigh_and_threads_change_no_figure() {
    let scratch = Scratch::new();
    scratch.run("generate --seed 1 --test 60 --out data").ok();
    assert!(["span", "shift"].iter().all(|form| scratch.read("data/test.jsonl").contains(&format!(":\"{form}\""))));
    scratch.run("export data --format gold --out gold").ok();
    let [one, three] =
        [1, 3].map(|n| scratch.run(&format!("check data --replies gold --json --threads {n}")).ok().json());
    assert_eq!(one, three);
    let kinds =
        include_str!("../docs/recipes.md").lines().filter(|line| line.starts_with("| For a ")).collect::<String>();
    let slices = one["by_date_phrase"].as_object().unwrap();
    assert!(slices.len() > 3 && slices.keys().all(|kind| kinds.contains(&format!("`{kind}`"))), "{slices:?}");
}

#[test]
fn an_error_never_passes_a_files_escapes_to_the_terminal() {
    let scratch = Scratch::new();
    scratch.run("generate --test 1 --out data").ok();
    scratch.write("replies", r#"{"id": "\u001b[31mx\u009b", "turn": 1, "reply": ""}"#);
    let error = scratch.run("check data --replies replies").refused();
    assert!(error.contains("[31mx") && !error.contains(['\u{1b}', '\u{9b}']), "{error:?}");
}
