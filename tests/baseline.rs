//! What a reply that says nothing is worth: a constant one, or none.

use serde_json::{Value as Json, json};

use crate::command::Scratch;

/// The scores of the gold's lines once `change` has altered them.
fn scores(scratch: &Scratch, source: &str, change: impl Fn(usize, &mut Json)) -> Json {
    let mut lines = scratch.lines("gold.jsonl");
    lines.iter_mut().enumerate().for_each(|(at, line)| change(at, line));
    scratch.write_lines("replies.jsonl", &lines);
    scratch.run(&format!("check {source} --replies replies.jsonl --json")).ok().json()
}

#[test]
fn the_baseline_is_what_its_reply_scores_and_other_constants_score_no_more() {
    let scratch = Scratch::new();
    scratch.run("generate --test 16 --out travel").ok();
    scratch.run("generate --domain finance --locale ko --test 16 --out finance").ok();
    scratch.run("export travel --format t1 --out t1").ok();
    scratch.run("export finance --format paired --out paired").ok();
    for (source, dialect) in [
        ("travel", "code"),
        ("travel", "calls"),
        ("finance", "calls"),
        ("t1 --layout t1", "code"),
        ("paired --layout paired", "calls"),
    ] {
        scratch.run(&format!("export {source} --format gold --dialect {dialect} --out gold.jsonl")).ok();
        let of_gold = scores(&scratch, source, |_, _| {});
        let of_constant = |reply: &Json| scores(&scratch, source, |_, line| line["reply"] = reply.clone());
        let (baseline, best) = (&of_gold["baseline"], &of_gold["baseline_reply"]);
        assert_eq!(&of_constant(best)["outcome"], baseline, "{source} in {dialect}");
        assert_eq!(best.is_string(), dialect == "code");
        let other = if dialect == "code" { json!("Done!") } else { json!({"content": "Done!"}) };
        assert!(of_constant(&other)["outcome"]["value"].as_f64() <= baseline["value"].as_f64(), "{source}");
        assert!(baseline["value"].as_f64() > Some(0.0), "{source}");
    }
}

#[test]
fn the_summary_and_the_report_give_the_baseline() {
    let scratch = Scratch::new();
    scratch.run("generate --test 4 --out data").ok();
    scratch.run("export data --format gold --out gold.jsonl").ok();
    let summary = scratch.run("check data --replies gold.jsonl --report report.html").ok().out;
    assert!(summary.lines().nth(2).unwrap().starts_with("  baseline"), "{summary}");
    assert!(scratch.read("report.html").contains(r#""name":"baseline""#));
}

#[test]
fn failed_requests_earn_nothing_in_t1s_figures_or_in_cache_match() {
    let scratch = Scratch::new();
    scratch.run("generate --mix hotel --test 8 --out data").ok();
    scratch.run("export data --format gold --out gold.jsonl").ok();
    let failing = |every: usize| {
        let fail = |at: usize, line: &mut Json| line["error"] = json!(at.is_multiple_of(every).then_some("HTTP 503"));
        scores(&scratch, "data", fail)
    };
    let unanswered = failing(1);
    assert_eq!(unanswered["cache_match"]["value"], 0.0);
    assert!(unanswered["t1"]["hotel"].as_object().unwrap().values().all(|figure| *figure == 0.0));
    assert!(failing(2)["t1"]["hotel"]["tool_calling_micro_f1"].as_f64() < Some(0.9));
}
