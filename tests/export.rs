//! Training files, and the layouts of other benchmarks. tests/python has them read by the trainers themselves.

use serde_json::{Value as Json, json};

use crate::command::{Scratch, each_turn};

fn generated(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&format!("generate {flags} --train 18 --test 27 --out data")).ok();
    scratch
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn a_training_row_is_the_prompt_that_a_model_is_tested_with_and_a_reply_that_passes() {
    let scratch = generated("");
    scratch.run("export data --format trl --all-tools --shots 2 --out trl").ok();
    scratch.run("export data --format prompts --shots 2 --out prompts").ok();
    let (rows, prompts) = (scratch.lines("trl/test.jsonl"), scratch.lines("prompts"));
    assert!(rows.iter().map(|row| &row["prompt"]).eq(prompts.iter().map(|prompt| &prompt["messages"])));
    let reply = |row: &Json| json!({"id": row["id"], "turn": row["turn"], "reply": row["completion"][0]["content"]});
    scratch.write_lines("replies", &rows.iter().map(reply).collect::<Vec<_>>());
    scratch.run("check data --replies replies --min-score 1").ok();
    assert!(scratch.path("trl/train.jsonl").exists() && !scratch.path("trl/validation.jsonl").exists());
    for (flag, expected) in [("--reasoning", true), ("--no-reasoning", false)] {
        scratch.run(&format!("export data --format trl --split test {flag} --out one.jsonl")).ok();
        assert_eq!(scratch.read("one.jsonl").contains("<REASONING>"), expected);
    }
}

#[test]
fn a_row_of_calls_is_a_visit_that_any_chat_template_takes() {
    let scratch = generated("--domain finance");
    let dialogues = scratch.lines("data/test.jsonl");
    let visits: u64 = dialogues.iter().map(|d| items(&d["turns"]).last().unwrap()["visit"].as_u64().unwrap()).sum();
    let due: Vec<&Json> =
        each_turn(&dialogues).flat_map(|turn| items(&turn["calls"])).map(|c| &c["arguments"]).collect();
    for format in ["trl", "openai"] {
        scratch
            .run(&format!("export data --format {format} --dialect calls --single-calls --split test --out rows"))
            .ok();
        let (rows, mut made) = (scratch.lines("rows"), Vec::new());
        assert_eq!(rows.len() as u64, visits);
        assert!(rows.iter().all(|row| row["tools"].is_string() == (format == "trl")));
        let parsed =
            |json: &Json| json.as_str().map_or_else(|| json.clone(), |text| serde_json::from_str(text).unwrap());
        for message in rows.iter().flat_map(|row| items(&row["messages"])).map(parsed) {
            assert!(message["content"].is_string() && items(&message["tool_calls"]).len() <= 1);
            for call in items(&message["tool_calls"]) {
                let id = call["id"].as_str().unwrap();
                assert!(id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric()));
                assert_eq!(call["function"]["arguments"].is_object(), format == "trl");
                made.push(parsed(&call["function"]["arguments"]));
            }
        }
        assert!(made.iter().eq(due.iter().copied()));
    }
}

#[test]
fn sharegpt_rows_alternate_as_llama_factory_demands_and_its_index_keeps_other_entries() {
    let scratch = generated("");
    scratch.write("rows/dataset_info.json", r#"{"mine": {"file_name": "mine.json"}}"#);
    for flags in ["--dialect code --shots 1 --force", "--dialect calls --reasoning --shots 1"] {
        scratch.run(&format!("export data --format sharegpt {flags} --out rows")).ok();
        for row in scratch.lines("rows/train.jsonl") {
            let speakers: Vec<&str> =
                items(&row["conversations"]).iter().map(|said| said["from"].as_str().unwrap()).collect();
            let alternates = |pair: &[&str]| matches!(pair, ["human" | "observation", "gpt" | "function_call"]);
            assert!(speakers.chunks(2).all(alternates), "{speakers:?}");
        }
    }
    let index: Json = serde_json::from_str(&scratch.read("rows/dataset_info.json")).unwrap();
    assert_eq!([&index["mine"]["file_name"], &index["turnsmith_train"]["file_name"]], ["mine.json", "train.jsonl"]);
    scratch.run("export data --format trl --out rows").ok();
    assert!(scratch.read("rows/dataset_info.json").contains("mine.json"));
}

#[test]
fn lengths_are_reported_and_rows_are_kept_under_a_cap_with_the_tools_that_they_need() {
    let scratch = generated("");
    let export =
        |flags: &str| scratch.run(&format!("export data --format trl --all-tools --split test {flags} --out rows"));
    let length = |row: &Json| -> usize {
        let messages = items(&row["prompt"]).iter().chain(items(&row["completion"]));
        messages.map(|message| message["content"].as_str().unwrap().chars().count()).sum()
    };
    let report = export("").ok().err.replace(',', "");
    let all = scratch.lines("rows");
    assert!(report.contains(&format!("longest {}.", all.iter().map(length).max().unwrap())), "{report}");
    let report = export("--max-length 9000").ok().err;
    let short = scratch.lines("rows");
    assert!(all.iter().all(|row| length(row) > 9000) && short.iter().all(|row| length(row) <= 9000));
    assert!(report.contains(&format!("do not fit --max-length: {}", all.len() - short.len())), "{report}");
    let tool = regex::Regex::new(r"(search|filter)_\w+\(").unwrap();
    for row in &short {
        for name in tool.find_iter(row["completion"][0]["content"].as_str().unwrap()) {
            let heading = format!("## {}\n", name.as_str().trim_end_matches('('));
            assert!(row["prompt"][0]["content"].as_str().unwrap().contains(&heading));
        }
    }
    assert!(export("--max-length 100").refused().contains("no row fits"));
    assert_eq!(scratch.lines("rows"), short);
}

#[test]
fn an_export_replaces_no_file_of_the_users_or_of_the_dataset() {
    let scratch = generated("");
    scratch.write("project/README.md", "Mine");
    assert!(scratch.run("export data --format trl --out project").refused().contains("README.md"));
    assert!(scratch.run("export data --format openai --out data").refused().contains("holds a dataset"));
    assert!(scratch.run("export data --format trl --split train --out data/train.jsonl").refused().contains("input"));
    scratch.run("generate --test 4 --parts 2 --compress --out parts").ok();
    for file in ["test-00001-of-00002.jsonl.zst", "packs/recipe.toml", "manifest-00002-of-00002.json"] {
        assert!(scratch.run(&format!("export parts --format gold --out parts/{file}")).refused().contains("input"));
    }
    assert!(scratch.run("export data --format trl --out train.jsonl").refused().contains("--split train"));
    assert_eq!(scratch.read("project/README.md"), "Mine");
    scratch.run("audit data").ok();
}

#[test]
fn the_t1_export_scores_its_own_gold_in_t1s_layout() {
    let scratch = generated("");
    let told = scratch.run("export data --format t1 --out t1").ok();
    assert!((told.out + &told.err).contains("with tools that T1 lacks"));
    for split in ["train", "test"] {
        let mut kept = scratch.lines(&format!("data/{split}.jsonl"));
        let topics = ["flight", "hotel", "restaurant", "attraction"];
        let rest = |mix: &str| topics.iter().fold(mix.to_owned(), |rest, topic| rest.replace(topic, ""));
        kept.retain(|dialogue| rest(dialogue["mix"].as_str().unwrap()).is_empty());
        scratch.run(&format!("export t1 --layout t1 --split {split} --format gold --out gold")).ok();
        let scores = scratch.run(&format!("check t1 --layout t1 --split {split} --replies gold --json")).ok().json();
        assert_eq!(scores["turns"], each_turn(&kept).count());
        assert_eq!(scores["outcome"]["value"], 1.0);
        assert!(scores["t1"].as_object().unwrap().values().all(|mix| mix["code_success_rate"] == 1.0));
    }
    let other = generated("--domain legal");
    assert!(other.run("export data --format t1 --out t1").refused().contains("only travel"));
}

#[test]
fn a_t1_export_opens_though_its_dialogues_search_only_part_of_their_mix() {
    let scratch = Scratch::new();
    scratch.run("generate --mix flighthotelattraction --turns 1..1 --test 1 --out data").ok();
    let plans: String = each_turn(&scratch.lines("data/test.jsonl")).map(|turn| turn["plan"].to_string()).collect();
    assert!(["flights", "hotels", "attractions"].iter().any(|rows| !plans.contains(&format!("search_{rows}"))));
    scratch.run("export data --format t1 --out t1").ok();
    scratch.run("export t1 --layout t1 --format gold --out gold").ok();
    assert_eq!(scratch.run("check t1 --layout t1 --replies gold --json").ok().json()["outcome"]["value"], 1.0);
}

#[test]
fn the_bfcl_export_scores_its_own_gold_and_fails_silence() {
    for domain in ["travel", "manufacturing"] {
        let scratch = generated(&format!("--domain {domain}"));
        scratch.run("export data --format bfcl --out bfcl").ok();
        scratch.write("silence", "");
        for category in ["multiple", "irrelevance"] {
            let file = format!("bfcl/BFCL_v4_{category}.json --layout bfcl");
            scratch.run(&format!("export {file} --format gold --out gold")).ok();
            scratch.run(&format!("check {file} --replies gold --min-score 1")).ok();
            assert_eq!(scratch.run(&format!("check {file} --replies silence --min-score 0.01")).status, 1);
        }
    }
}
