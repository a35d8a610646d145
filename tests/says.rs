//! What a reply says, in stored datasets and in paired files.

use serde_json::{Value as Json, json};

use crate::command::{DOMAINS, Scratch, reference};
use crate::paired::{edited, reasons, sound, write};

const STORED: [&str; 4] = ["finance-en", "travel-en", "tickets-en", "finance-ko"];

fn assert_gold_passes(scratch: &Scratch, data: &str) {
    for dialect in ["calls", "code"] {
        let gold = format!("gold-{dialect}");
        scratch.run(&format!("export {data} --format gold --dialect {dialect} --out {gold}")).ok();
        scratch.run(&format!("check {data} --replies {gold} --min-score 1")).ok();
    }
}

#[test]
fn the_gold_of_format_1_passes() {
    for domain in DOMAINS {
        assert_gold_passes(&Scratch::new(), &format!("@repo/tests/fixtures/format-1/{domain}/data"));
    }
}

#[test]
fn each_written_reply_gets_its_verdict() {
    let scratch = Scratch::new();
    let written = scratch.read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/said.txt"));
    let mut misses = Vec::new();
    for domain in ["finance", "travel"] {
        let data = format!("@repo/tests/fixtures/format-1/{domain}/data");
        scratch.run(&format!("export {data} --format gold --dialect calls --out gold-{domain}")).ok();
        let (golds, mut replies) = (scratch.lines(&format!("gold-{domain}")), Vec::new());
        for block in written.split("\n\n").filter(|block| block.starts_with(domain)) {
            let [_, dialogue, turn, ..] = block.split([' ', '\n']).collect::<Vec<_>>()[..] else { panic!("{block}") };
            let is_it = |gold: &&Json| {
                gold["id"].as_str().unwrap().ends_with(&format!("-{dialogue}"))
                    && gold["turn"].as_u64() == turn.parse().ok()
            };
            for (trial, line) in block.lines().skip(1).enumerate() {
                let ((due, text), mut reply) =
                    (line.split_once(' ').unwrap(), golds.iter().find(is_it).unwrap().clone());
                reply["reply"].as_array_mut().unwrap().last_mut().unwrap()["content"] = text.replace('¶', "\n").into();
                reply["trial"] = (trial + 1).into();
                replies.push((reply, due, text));
            }
        }
        scratch.write_lines("replies", &replies.iter().map(|(reply, ..)| reply.clone()).collect::<Vec<_>>());
        scratch.run(&format!("check {data} --replies replies --details details-{domain}")).ok();
        let details = scratch.lines(&format!("details-{domain}"));
        assert!(!replies.is_empty());
        for (reply, due, text) in replies {
            let own =
                details.iter().find(|own| ["id", "turn", "trial"].iter().all(|key| own[key] == reply[key])).unwrap();
            if own["reason"].as_str().unwrap_or("pass") != due {
                misses.push(format!("{due}: {text}: {}", own["explanation"]));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn model_labelled_replies_get_their_labels_in_each_language() {
    // By language and label, how many got their label and how many there are.
    let mut counts = std::collections::BTreeMap::<(&str, bool), [f64; 2]>::new();
    for name in STORED {
        let (scratch, replies) = (Scratch::new(), format!("replies/{name}.jsonl"));
        assert_gold_passes(&scratch, &format!("@reference/stored/{name}"));
        scratch.run(&format!("check @reference/stored/{name} --replies @reference/{replies} --details details")).ok();
        let details = scratch.lines("details");
        for line in scratch.lines(reference(&replies).to_str().unwrap()) {
            let own = details.iter().find(|own| ["id", "turn", "trial"].iter().all(|key| own[key] == line[key]));
            let [agreed, all] = counts.entry((&name[name.len() - 2..], line["right"] == true)).or_default();
            (*agreed, *all) = (*agreed + f64::from(own.unwrap()["pass"] == line["right"]), *all + 1.0);
        }
    }
    assert_eq!(counts.len(), 4);
    for ((_, is_right), [agreed, all]) in &counts {
        assert!(agreed / all >= if *is_right { 0.99 } else { 0.95 }, "{counts:?}");
    }
}

/// How each text fares at a turn of the second scenario, in which the user requests supplies.
fn assert_reasons(scratch: &Scratch, documents: &Json, turn: usize, texts: &[(&str, &str)]) {
    write(scratch, "sound", documents);
    let id = documents["scenarios"][1]["query_id"].as_str().unwrap();
    let replies: Vec<Json> = texts.iter().map(|(text, _)| json!({"role": "assistant", "content": text})).collect();
    assert_eq!(reasons(scratch, (id, turn), &replies), texts.iter().map(|(_, reason)| *reason).collect::<Vec<_>>());
}

#[test]
fn a_paired_turn_must_ask_confirm_or_decline_as_its_author_does() {
    let documents = sound(&Scratch::new());
    let asking = [
        ("부대 코드를 알려 주세요.", "pass"),
        ("banana", "should_ask"),
        ("예산은 얼마인가요?", "should_ask"),
        ("모포 청구를 접수해 드렸습니다.", "false_claim"),
        ("접수 번호는 RQ-9917입니다. 어느 부대인가요?", "invented_value"),
    ];
    assert_reasons(&Scratch::new(), &documents, 1, &asking);

    let answering = |user: &str, answer: &str, next: &str| {
        let at = |message: usize| format!("/scenarios/1/messages/{message}/content");
        edited(&documents, &json!({at(0): user, at(1): answer, at(2): next}))
    };
    let user = "00417 부대에 모포 40장을 모레까지 청구해 주세요. 예산은 150만 원입니다.";
    let confirming = answering(user, "00417 부대에 모포 40장을 예산 150만 원으로 청구할까요?", "네.");
    let texts = [
        ("- 부대: 00417\n- 모포 40장\n- 예산: 백오십만 원\n\n이대로 진행할까요?", "pass"),
        ("진행할까요?", "bad_confirmation"),
        ("00417 부대에 모포 40장을 15만 원으로 청구할까요?", "bad_confirmation"),
    ];
    assert_reasons(&Scratch::new(), &confirming, 1, &texts);

    let declining = answering("휴가를 승인해 주세요.", "휴가 승인은 제가 할 수 없습니다.", user);
    let texts = [("그 기능은 지원하지 않아요.", "pass"), ("네, 누구의 휴가인가요?", "should_decline")];
    assert_reasons(&Scratch::new(), &declining, 1, &texts);
}
