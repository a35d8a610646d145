//! The figures and the replies file, from end to end on the mock benchmark.

use serde_json::{Value as Json, json};

use super::mock::{Mock, lines, replies};
use super::{Driver, Facet, Replies, Scores, summary};
use crate::base::error::Result;
use crate::base::fault::Reason;
use crate::base::random::{Draw, Random};

fn try_score(dialogues: usize, text: impl AsRef<[u8]>) -> Result<Scores> {
    Driver { threads: 2 }.score(&Mock(dialogues), &replies(text)?, None, None)
}

fn score(dialogues: usize, text: impl AsRef<[u8]>) -> Json {
    try_score(dialogues, text).unwrap().json()
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    try_score(2, text).unwrap_err().to_string()
}

fn gold(dialogues: usize) -> String {
    lines(dialogues, 1, |_, _, _, _| {})
}

/// Half of the revisions have a wrong day, and one request in ten a wrong tool.
fn faulty(dialogues: usize) -> String {
    lines(dialogues, 1, |dialogue, turn, _, line| match turn {
        1 if dialogue % 10 == 0 => line["reply"] = "<CODE>seek()</CODE>".into(),
        2 if dialogue % 2 == 0 => line["reply"] = "find(day=3)".into(),
        _ => {}
    })
}

#[test]
fn each_figure_counts_its_own_turns() {
    let scores = score(100, faulty(100));
    let share = |figure: &Json| (figure["value"].as_f64(), figure["count"].as_u64().unwrap());
    assert_eq!((&scores["dialogues"], &scores["turns"]), (&json!(100), &json!(300)));
    assert_eq!(share(&scores["outcome"]), (Some(0.8), 300));
    assert_eq!(share(&scores["dialogue"]), (Some(0.5), 100));
    assert_eq!(share(&scores["acting"]), (Some(0.7), 200));
    assert_eq!(share(&scores["abstaining"]), (Some(1.0), 100));
    assert_eq!(share(&scores["cache_match"]), (Some(0.8), 300));
    assert_eq!(share(&scores["reuse"]), (Some(1.0), 50));
    assert_eq!(share(&scores["on_topic"]), (None, 0));
    assert_eq!(share(&scores["by_mix"]["even"]), (Some(0.6), 150));
    assert_eq!(share(&scores["by_move"]["revise"]), (Some(0.5), 100));
    assert_eq!(share(&scores["by_turn"]["1"]), (Some(0.9), 100));
    assert_eq!(scores["reasons"], json!({"wrong_argument": 50, "wrong_tool": 10}));
    assert_eq!(scores["wrong_parameters"], json!({"day": 50}));
    assert_eq!(scores["confused_tools"], json!([{"expected": "find", "got": "seek", "count": 10}]));
}

#[test]
fn only_slices_that_are_reliably_worse_are_weaknesses() {
    let weaknesses = try_score(100, faulty(100)).unwrap().weaknesses;
    let found: Vec<_> = weaknesses.iter().map(|w| (w.slice.facet, w.slice.name.as_str(), w.reason)).collect();
    let expected = [(Facet::Mix, "even"), (Facet::Move, "revise"), (Facet::Turn, "2")];
    assert_eq!(found, expected.map(|(facet, name)| (facet, name, Reason::WrongArgument)));
    assert!(try_score(4, faulty(4)).unwrap().weaknesses.is_empty());
}

#[test]
fn an_absent_reply_and_a_failed_request_both_fail() {
    let text = lines(4, 1, |dialogue, turn, _, line| match (dialogue, turn) {
        (0, 1) => *line = Json::Null,
        (1, 1) => *line = json!({"id": "d1", "turn": 1, "error": "HTTP 503"}),
        (2, 1) => line["truncated"] = true.into(),
        (2, 2) => line["reply"] = "x".repeat((1 << 20) + 1).into(),
        _ => line["error"] = Json::Null,
    });
    let mut details = Vec::new();
    let scores = Driver { threads: 1 }.score(&Mock(4), &replies(text).unwrap(), Some(&mut details), None).unwrap();
    let json = scores.json();
    assert_eq!([&json["missing"], &json["unscored"], &json["truncated"], &json["reasons"]["limit"]], [1, 1, 1, 1]);
    assert_eq!([&json["outcome"]["value"], &json["dialogue"]["value"]], [8.0 / 12.0, 0.25]);
    assert_eq!([&json["by_move"]["request"]["value"], &json["acting"]["value"]], [0.25, 0.5]);
    assert!(summary::scores(&scores).contains("1 unanswered"));
    let details: Vec<&str> = str::from_utf8(&details).unwrap().lines().collect();
    assert_eq!(details.len(), 12);
    assert!(details[0].starts_with(r#"{"id":"d0","turn":1,"trial":1,"pass":false,"reason":"missing","#));
    assert_eq!(
        details[3],
        r#"{"id":"d1","turn":1,"trial":1,"pass":false,"reason":"unanswered","explanation":"HTTP 503"}"#
    );
}

#[test]
fn a_failed_request_earns_nothing_where_no_call_is_due() {
    let scores = score(2, lines(2, 1, |_, _, _, line| line["error"] = "HTTP 503".into()));
    for figure in ["outcome", "abstaining", "dialogue"] {
        assert_eq!(scores[figure]["value"], 0.0, "{figure}");
    }
    assert_eq!(scores["baseline"]["value"], 1.0 / 3.0);
}

#[test]
fn a_retry_takes_the_place_of_a_failed_request() {
    let failed = "{\"id\": \"d0\", \"turn\": 1, \"error\": {\"code\": 503}}\n";
    assert_eq!(score(2, format!("{failed}{failed}{}{failed}", gold(2))), score(2, gold(2)));
}

#[test]
fn pass_k_is_the_chance_that_k_trials_all_pass() {
    // Dialogue n passes n of its 4 trials.
    let text = lines(5, 4, |dialogue, turn, trial, line| {
        if turn == 1 && trial > dialogue {
            *line = Json::Null;
        }
    });
    let scores = try_score(5, text).unwrap();
    let expected = [0.5, (1.0 + 3.0 + 6.0) / 6.0 / 5.0, (1.0 + 4.0) / 4.0 / 5.0, 0.2];
    assert_eq!((scores.pass_k.len(), scores.turns), (4, 15));
    for (rate, expected) in scores.pass_k.iter().zip(expected) {
        assert!((rate.value.unwrap() - expected).abs() < 1e-12 && rate.count == 5, "{rate:?}");
    }
}

#[test]
fn one_trial_cut_from_a_larger_file_is_scored_alone() {
    assert_eq!(score(3, lines(3, 1, |_, _, _, line| line["trial"] = 7.into())), score(3, gold(3)));
}

#[test]
fn figures_and_details_are_the_same_at_any_thread_count() {
    let run = |threads| {
        let mut details = Vec::new();
        let scores = Driver { threads }.score(&Mock(700), &replies(faulty(700)).unwrap(), Some(&mut details), None);
        (scores.unwrap().json(), details)
    };
    assert!(run(1) == run(7));
    assert!(run(1).0["mock"]["roots"].as_f64() > Some(0.0));
}

#[test]
fn a_file_scores_the_same_however_it_was_saved() {
    let clean = faulty(400);
    let mut shuffled: Vec<&str> = clean.lines().collect();
    Random::new(1, "lines", 0, 0).shuffle(&mut shuffled);
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        format!("\n{}", clean.replace('\n', "\n \n")),
        clean.replace("\n{", "\n\u{feff}{"),
        clean.replace("\"trial\":1,", "\"trial\":1.0,\"truncated\":null,\"seconds\":2,"),
        shuffled.join("\n"),
    ];
    let expected = score(400, &clean);
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &bytes).unwrap();
        let from_file = Driver::default().score(&Mock(400), &Replies::open(file.path()).unwrap(), None, None);
        assert_eq!(from_file.unwrap().json(), expected);
    }
}

#[test]
fn a_last_line_cut_off_anywhere_is_named_by_its_number() {
    let last = r#"{"id": "d1", "turn": 1, "trial": 2, "truncated": false, "reply": "é \u00e9"}"#;
    for length in 2..last.len() {
        let text = [gold(2).as_bytes(), b"\n", &last.as_bytes()[..length]].concat();
        assert!(refusal(text).starts_with("replies.jsonl:8: the line is cut off"), "{length}");
    }
}

#[test]
fn a_bad_line_is_refused_with_its_number_and_cause() {
    for (line, cause) in [
        (r#"{"id": "d9", "turn": 1, "reply": ""}"#, "no dialogue has the id `d9`"),
        (r#"{"id": "d1", "turn": 2, "reply": ""}"#, "line 5 already has a reply for `d1`, turn 2, trial 1"),
        (r#"{"id": "d1", "turn": 4, "reply": ""}"#, "`d1` has no turn 4"),
        (r#"{"id": "d1", "turn": 0, "reply": ""}"#, "`turn` is 0"),
        (r#"{"id": "d1", "turn": 1, "trial": -1, "reply": ""}"#, "`trial` is -1"),
        (r#"{"id": "d1", "reply": ""}"#, "the line has no `turn`"),
        (r#"{"turn": 1, "reply": ""}"#, "the line has no `id`"),
        (r#"{"id": "d1", "turn": 1, "response": ""}"#, "the line has neither `reply` nor `error`"),
        (r#"{"id": "d1", "turn": 1, "trial": 2, "reply": 7}"#, "the reply is neither text nor a chat message"),
        ("{'id': 'd1'}", "the line is not valid JSON"),
        ("[{}]", "the line starts a JSON array"),
    ] {
        let message = refusal(format!("{}{line}\n", gold(2)));
        assert!(message.starts_with(&format!("replies.jsonl:7: {cause}")) && message.contains("help:"), "{message}");
    }
}

#[test]
fn bfcl_result_lines_are_replies_to_the_first_turn() {
    let text = r#"{"id": "d0", "result": "find(day=1)"}
                  {"id": "d1", "result": [{"find": "{\"day\": 1}"}], "latency": 0.4}"#;
    assert_eq!(score(2, text)["by_turn"]["1"]["value"], 1.0);
}

#[test]
fn an_empty_file_fails_every_turn_and_an_empty_benchmark_is_refused() {
    let scores = score(2, "");
    assert_eq!((&scores["missing"], &scores["outcome"]["value"]), (&json!(6), &json!(0.0)));
    assert!(try_score(0, "").unwrap_err().to_string().contains("no dialogues"));
}

#[test]
fn a_comparison_pairs_turns_and_lists_those_that_flipped() {
    let b = lines(100, 2, |dialogue, turn, trial, line| match (dialogue, turn) {
        (1, 3) if trial == 2 => line["reply"] = "find(day=1)".into(),
        (3, 1) => line["error"] = "timed out".into(),
        _ => {}
    });
    let (a, b) = (replies(faulty(100)).unwrap(), replies(b).unwrap());
    let comparison = Driver::default().compare(&Mock(100), &a, &b).unwrap();
    assert_eq!((comparison.unscored, comparison.fixed.len()), (1, 60));
    assert_eq!(comparison.outcome.difference.value, Some(58.5 / 300.0));
    assert_eq!(comparison.by_move["revise"].difference.value, Some(0.5));
    let [broken, unanswered] = &comparison.broken[..] else { panic!("{:?}", comparison.broken) };
    assert_eq!((&*broken.id, broken.turn, broken.a, broken.b, broken.reason), ("d1", 3, 1.0, 0.5, Reason::StrayCall));
    assert_eq!((unanswered.reason, comparison.unanswered.a, comparison.unanswered.b), (Reason::Unanswered, 0, 2));
    let shown = console::strip_ansi_codes(&summary::comparison(&comparison, ["a", "b"])).into_owned();
    assert!(shown.contains("B is better") && shown.contains("d1 turn 3: stray_call"), "{shown}");
}

#[test]
fn the_summary_fits_a_screen_leads_with_the_commonest_reason_and_keeps_replies_off_the_terminal() {
    let text = faulty(100).replace("day=3", &format!("\\u001b[2J\\n{}", "long ".repeat(100)));
    let shown = summary::scores(&try_score(100, text).unwrap());
    assert!(!shown.contains("\x1b[2J"));
    let shown = console::strip_ansi_codes(&shown);
    assert!(shown.lines().count() <= 24 && shown.lines().all(|line| line.chars().count() <= 100), "{shown}");
    assert!(
        shown.split_once("Fix first (60 failures)\n").unwrap().1.trim().starts_with("50  wrong_argument"),
        "{shown}"
    );
}
