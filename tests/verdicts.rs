//! Verdicts on labelled replies, and on worlds whose text is decomposed.

use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use crate::command::{Scratch, reference};

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn each_labelled_case_gets_its_verdict() {
    let (scratch, mut cases) = (Scratch::new(), 0);
    for name in ["finance-en", "finance-ko", "tickets-en", "travel-en"] {
        let replies = reference(&format!("faults/replies/{name}.jsonl")).display().to_string();
        scratch.run(&format!("check @reference/stored/{name} --replies {replies} --details {name}")).ok();
        let details = scratch.lines(name);
        for case in scratch.lines(&replies) {
            let ours = details.iter().find(|line| ["id", "turn", "trial"].iter().all(|key| line[key] == case[key]));
            let (ours, why) = (ours.unwrap(), case["why"].as_str().unwrap());
            assert_eq!(ours["pass"], case["right"], "{why}\n{ours}");
            for reason in ["unsaved", "wasted_calls", "syntax", "missing"] {
                assert!(!why.contains(&format!("{reason}:")) || ours["reason"] == reason, "{why}\n{ours}");
            }
            cases += 1;
        }
    }
    assert_eq!(cases, 40);
}

/// A library whose table of members is in NFD. The first release drew its world from the text as it stands.
const DECOMPOSED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1/decomposed");

#[test]
fn a_stored_dataset_with_a_decomposed_table_opens_and_takes_either_form() {
    let scratch = Scratch::new();
    scratch.run(&format!("export {DECOMPOSED} --format gold --out as_stored")).ok();
    let gold = scratch.read("as_stored");
    assert_ne!(gold.nfc().collect::<String>(), gold);
    scratch.write("composed", gold.nfc().collect::<String>());
    for replies in ["as_stored", "composed"] {
        scratch.run(&format!("check {DECOMPOSED} --replies {replies} --details {replies}.details")).ok();
        assert!(scratch.lines(&format!("{replies}.details")).iter().all(|line| line["pass"] == true), "{replies}");
    }
}

#[test]
fn a_table_gives_the_same_rows_in_either_form_and_keeps_its_clock() {
    let scratch = Scratch::new();
    let pack = "format = 1\nname = 'visits'\n[mix.find]\nintents = ['find']\n\
        [entity.visit]\nrows = 3\ncolumns = { name = { kind = 'text', draw = \"'x'\" }, at = { kind = 'datetime', draw = 'today' } }\n\
        [tool.find]\nkind = 'search'\nentity = 'visit'\nparameters = { name = { required = true } }";
    scratch.write("pack/pack.toml", pack);
    let [nfc, nfd] = ["백민준".to_owned(), "백민준".nfd().collect()];
    scratch.write(
        "visits.csv",
        format!("name,at\n{nfc},2027-03-13T15:00:00+09:00\n{nfd},2027-03-13T16:00\nAnn,2027-03-13T17:00\n"),
    );
    let task = |name| json!({"id": "a", "plan": format!("save_to_cache(key='k', value=find(name='{name}'))")});
    scratch.write_lines("tasks", &[task(&nfc), task(&nfd)]);
    scratch.write("out", scratch.run("exec tasks --domain pack --data visit=visits.csv").ok().out);
    let rows = json!([{"name": nfc, "at": "2027-03-13T15:00:00"}, {"name": nfc, "at": "2027-03-13T16:00:00"}]);
    assert_eq!(scratch.lines("out").iter().map(|line| &line["cache"]["k"]).collect::<Vec<_>>(), [&rows, &rows]);
}
