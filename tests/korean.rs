//! What generated Korean once had wrong.

use serde_json::{Value as Json, json};

use crate::command::Scratch;
use crate::paired::read;

#[test]
fn words_stay_whole_tools_keep_their_spelling_and_the_gold_needs_no_romanised_name() {
    let mut names = 0;
    for domain in ["travel", "finance"] {
        let scratch = Scratch::new();
        scratch.run(&format!("generate --domain {domain} --locale ko --test 20 --out data")).ok();
        scratch.run("export data --format paired --out paired").ok();
        for scenario in read(&scratch, "paired")["scenarios"].as_array().unwrap() {
            let (tools, mut shown) = (scenario["tools"].to_string(), String::new());
            for message in scenario["messages"].as_array().unwrap() {
                let [text, think] = ["content", "think"].map(|field| message[field].as_str().unwrap_or_default());
                assert!(!text.contains("체크이"), "{text}");
                for word in think.split(|c: char| !c.is_ascii_alphabetic() && c != '_') {
                    let is_tool = word.contains('_') && tools.contains(&word.to_lowercase());
                    assert!(!is_tool || word == word.to_lowercase(), "{think}");
                }
                for call in message["tool_calls"].as_array().into_iter().flatten() {
                    for (parameter, value) in call["arguments"].as_object().unwrap() {
                        let is_name =
                            |text: &&str| text.starts_with(char::is_uppercase) && text.ends_with(char::is_lowercase);
                        let Some(name) = value.as_str().filter(is_name) else { continue };
                        let has_hangul = !call["accept"][parameter].to_string().is_ascii();
                        assert!(has_hangul || shown.contains(name) || tools.contains(name), "{call}");
                        names += 1;
                    }
                }
                shown += text;
            }
        }
    }
    assert!(names > 0);
}

#[test]
fn a_deadline_that_falls_on_chuseok_rolls_over_to_the_next_business_day() {
    let scratch = Scratch::new();
    let arguments = json!({"decision_type": "court_order", "served_on": "2026-09-18"});
    scratch.write_lines(
        "calls.jsonl",
        &[json!({"id": 1, "calls": [{"name": "calculate_appeal_deadline", "arguments": arguments}]})],
    );
    let result: Json = scratch.run("exec calls.jsonl --domain legal").ok().json();
    assert_eq!(result["results"][0]["value"]["rows"][0]["last_day"], "2026-09-28");
}
