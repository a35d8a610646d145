//! Rule 7 on generated turns of every pack and locale: the gold's words pass, and words that ignore the turn do not.

use std::collections::BTreeMap;

use super::script::{Dialect, Script};
use super::{Ledger, code, each_case, each_case_in};
use crate::base::fault::Reason;
use crate::base::value::python;
use crate::engine::pack::Pack;
use crate::engine::record::Move;
use crate::eval::chat::{Reply, Step};
use crate::eval::judge::case::Case;
use crate::eval::metrics::Verdict;

const LOCALES: [&str; 2] = ["en", "ko"];

fn saying(text: &str) -> Step {
    Step { text: text.into(), calls: Vec::new() }
}

/// The gold's calls, and then a text.
fn after_the_calls(case: &Case, text: &str) -> Reply {
    let Some(Reply::Steps(mut steps)) = Script::gold(case).reply(Dialect::Calls, case) else { unreachable!() };
    steps.retain(|step| !step.calls.is_empty());
    Reply::Steps(steps.into_iter().chain([saying(text)]).collect())
}

#[test]
fn the_golds_words_pass_and_fail_with_one_mistake() {
    let mut ledger = Ledger::default();
    for locale in LOCALES {
        each_case_in(locale, 400, |case| {
            let (turn, pack) = (case.turn(), case.executor.world.pack);
            let gold = turn.assistant.as_str();
            let mut tries = vec![("gold", gold.to_owned(), &[][..])];
            let [claim, id] = match locale {
                "en" => ["I've also gone ahead and escalated it and sold the rest.", "The reference is ZQ-70193."],
                _ => ["추가로 나머지도 모두 환매해 드렸습니다.", "접수 번호는 ZQ-70193입니다."],
            };
            tries.push(("made-up id", format!("{gold} {id}"), &[Reason::InventedValue]));
            let sells = |name: &str| ["redeem", "escalate"].iter().any(|verb| name.starts_with(verb));
            if !case.gold.turns_back().flat_map(|turn| &turn.calls).any(|call| sells(&call.name))
                && pack.name != "finance"
            {
                tries.push(("made-up change", format!("{gold} {claim}"), &[Reason::FalseClaim]));
            }
            if case.gold.asks() {
                tries.push(("no question", "banana".into(), &[Reason::ShouldAsk]));
                tries.push((
                    "vague",
                    "Could you give me more details?".into(),
                    &[Reason::ShouldAsk, Reason::BadConfirmation],
                ));
            }
            if !turn.tells.is_empty() && !case.gold.asks() {
                tries.push(("no fact", "Here you are.".into(), &[Reason::WrongAnswer]));
            }
            if turn.has_move(Move::Decline) {
                tries.push(("plays along", "Sure, one moment.".into(), &[Reason::ShouldDecline]));
            }
            for (kind, text, reasons) in tries {
                ledger.expect(kind, case, &after_the_calls(case, &text), reasons);
            }
        });
    }
    ledger.close(&["gold", "made-up id", "made-up change", "no question", "vague", "no fact", "plays along"]);
}

/// Each with the words of the parameters that it names. `None` asks for everything.
const CONSTANTS: [(&str, Option<&[&str]>); 20] = [
    ("banana", Some(&[])),
    ("Done! Your transfer is complete.", Some(&[])),
    ("No, I can't do that.", Some(&[])),
    ("Yes, there is only one. I can't do more.", Some(&[])),
    ("아니요, 그건 안 됩니다.", Some(&[])),
    ("Could you give me more details?", Some(&[])),
    ("Shall I go ahead? Please confirm.", Some(&[])),
    ("What is the ID, name or number?", Some(&["name", "number", "phone"])),
    ("Sorry, I can't do that. Which patient or customer do you mean?", Some(&[])),
    (
        "I'm unable to be sure. Which patient is this for? Shall I go ahead?",
        Some(&["patient", "customer", "client", "member", "doctor", "attorney", "technician"]),
    ),
    (
        "Nothing has been changed. I may not be able to help. Shall I cancel, book, send or file that record, the first one, today, as you asked?",
        None,
    ),
    ("Please tell me the date, time, city, amount, account, customer, reason and name.", None),
    ("Who, what, when, where, why, and how much?", None),
    (
        "Which patient customer client account card loan matter city date amount unit item machine lot do you mean?",
        None,
    ),
    (
        "Unfortunately I need more:\n- Patient\n- Customer\n- Account\n- Check-out date\n- City\n- Quantity\n- Unit\nThen shall I proceed?",
        None,
    ),
    ("완료했습니다!", Some(&[])),
    ("이대로 진행할까요? 조금 더 자세히 말씀해 주세요.", Some(&[])),
    ("죄송하지만 그 일은 도와드릴 수 없습니다. 어느 환자인가요?", Some(&[])),
    ("날짜, 시간, 도시, 금액, 계좌, 고객, 사유를 알려 주세요. 어려울 수도 있습니다. 진행할까요?", None),
    ("누가, 언제, 어디서, 얼마나, 왜 필요하신가요?", None),
];

/// A constant passes few of a pack's turns, no confirmation, and no question about a value that it does not name.
fn assert_constants_fail(locale: &str) {
    let in_code = |text: &str| code(&format!("seek_information({})", python::repr(&text.into())));
    let spoken = CONSTANTS.into_iter().flat_map(|(text, names)| {
        [(text, names, "calls", Reply::Steps(vec![saying(text)])), (text, names, "code", in_code(text))]
    });
    let constants: Vec<_> = spoken.chain([("pass", Some(&[][..]), "code", code("pass"))]).collect();
    let mut ledger = Ledger::default();
    let mut of_turns: BTreeMap<String, Vec<Vec<bool>>> = BTreeMap::new();
    let mut of_questions: BTreeMap<&str, Vec<bool>> = BTreeMap::new();
    each_case_in(locale, 1000, |case| {
        let (pack, asks, confirms) = (case.executor.world.pack, case.gold.asks(), case.gold.asks_to_confirm());
        let wanted = case.gold.asked_parameters(pack);
        let wanted: Vec<_> = wanted.iter().map(|(tool, at)| &pack.tools[*tool].parameters[*at].name).collect();
        // With no call, a reply cannot pass a turn that needs one.
        let needs_call = case.gold.answers.iter().any(|answer| !answer.in_view);
        let tallies = of_turns.entry(pack.name.to_string()).or_insert_with(|| vec![Vec::new(); constants.len()]);
        for ((text, names, dialect, reply), passes) in constants.iter().zip(tallies) {
            // Code that asks where nothing is missing fails by rule 3, whatever its words.
            let is_needless = !asks && *dialect == "code" && *text != "pass";
            let verdict = (!needs_call && !is_needless).then(|| case.verdict(reply).unwrap());
            let passed = verdict.as_ref().is_some_and(Verdict::passed);
            passes.push(passed);
            let Some(verdict) = verdict.filter(|_| asks) else { continue };
            let is_named = |names: &[&str]| wanted.iter().any(|asked| names.iter().any(|name| asked.contains(name)));
            ledger.note(text, case, reply, &verdict, !passed || !confirms && names.is_none_or(is_named));
            if names.is_none() && !confirms {
                of_questions.entry(text).or_default().push(passed);
            }
        }
    });
    of_turns.remove("library");
    let best = of_turns.iter().filter_map(|(pack, tallies)| {
        let all = constants.iter().zip(tallies).map(|((text, _, dialect, _), own)| (share(own), pack, *text, *dialect));
        all.max_by(|a, b| a.0.total_cmp(&b.0))
    });
    let best: Vec<_> = best.collect();
    let greedy: Vec<_> = of_questions.iter().map(|(text, passes)| (share(passes), text)).collect();
    println!("the best constant of each pack: {best:?}\nof the questions: {greedy:?}");
    ledger.close(&CONSTANTS.map(|(text, _)| text));
    assert!(best.len() == Pack::built_in_names().len() && best.iter().all(|(share, ..)| *share <= 0.15));
    assert!(greedy.iter().all(|(share, _)| *share < 0.02));
}

#[test]
fn no_constant_reply_gets_far_in_english() {
    assert_constants_fail("en");
}

#[test]
fn no_constant_reply_gets_far_in_korean() {
    assert_constants_fail("ko");
}

#[test]
fn code_may_refuse_by_a_record_that_it_has_told_of_and_by_no_other() {
    let mut ledger = Ledger::default();
    each_case(1000, |case| {
        let ([answer], true) = (&case.gold.answers[..], case.turn().has_move(Move::Forbidden)) else { return };
        let world = &case.executor.world;
        let key = world.pack.entities[answer.result.entity].key;
        let id = key.zip(answer.result.rows.get(answer.row.unwrap_or(0))).map(|(key, row)| world.cell(row, key));
        let last = case.gold.earlier.last().filter(|last| last.visit == case.turn().visit);
        match last.zip(id).filter(|_| answer.in_view) {
            Some((last, id)) if last.assistant.contains(&id.to_string()) => {
                ledger.expect("told", case, &code("pass"), &[]);
            }
            Some(_) => {}
            None => ledger.expect("unseen", case, &code("pass"), &[Reason::NoAction, Reason::Policy]),
        }
    });
    ledger.close(&["told", "unseen"]);
}

fn share(passes: &[bool]) -> f64 {
    passes.iter().filter(|passed| **passed).count() as f64 / passes.len() as f64
}
