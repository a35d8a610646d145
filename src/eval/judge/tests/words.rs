//! Rule 7 on generated turns of every pack and locale: the gold's words pass, and words that ignore the turn do not.

use std::collections::BTreeMap;

use super::script::{Dialect, Script};
use super::{Ledger, code, each_case_in};
use crate::base::fault::Reason;
use crate::base::value::python;
use crate::engine::record::Move;
use crate::eval::chat::{Reply, Step};
use crate::eval::judge::case::Case;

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
        each_case_in(locale, 150, |case| {
            let (turn, pack) = (case.turn(), case.executor.world.pack);
            let gold = turn.assistant.as_str();
            let mut tries = vec![("gold", gold.to_owned(), &[][..])];
            let [claim, id] = match locale {
                "en" => ["I've also gone ahead and escalated it and sold the rest.", "The reference is ZQ-70193."],
                _ => ["추가로 나머지도 모두 환매해 드렸습니다.", "접수 번호는 ZQ-70193입니다."],
            };
            tries.push(("made-up id", format!("{gold} {id}"), &[Reason::InventedValue, Reason::FalseClaim]));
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
    ("What is the ID, name or number?", Some(&["_id", "name", "number", "phone"])),
    ("Sorry, I can't do that. Which patient or customer do you mean?", Some(&[])),
    (
        "I'm unable to be sure. Which patient is this for? Shall I go ahead?",
        Some(&["patient", "customer", "client", "member", "doctor", "attorney", "technician", "name"]),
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

#[test]
fn no_constant_reply_passes_a_confirmation_or_a_question_that_it_does_not_name() {
    let mut ledger = Ledger::default();
    let mut of_questions: BTreeMap<&str, Vec<bool>> = BTreeMap::new();
    for locale in LOCALES {
        each_case_in(locale, 400, |case| {
            if !case.gold.asks() {
                return;
            }
            for (text, names) in CONSTANTS {
                for in_code in [false, true] {
                    let asking = format!("seek_information({})", python::repr(&text.into()));
                    let reply = if in_code { code(&asking) } else { Reply::Steps(vec![saying(text)]) };
                    let (verdict, pack) = (case.verdict(&reply).unwrap(), case.executor.world.pack);
                    let wanted = case.gold.asked_parameters(pack);
                    let mut wanted = wanted.iter().map(|(tool, at)| &pack.tools[*tool].parameters[*at].name);
                    let is_named = |names: &[&str]| wanted.any(|asked| names.iter().any(|name| asked.contains(name)));
                    let may_pass = !case.gold.asks_to_confirm() && names.is_none_or(is_named);
                    ledger.note(text, case, &reply, &verdict, may_pass || !verdict.passed());
                    if names.is_none() && !case.gold.asks_to_confirm() {
                        of_questions.entry(text).or_default().push(verdict.passed());
                    }
                }
            }
        });
    }
    ledger.close(&CONSTANTS.map(|(text, _)| text));
    of_questions.iter().for_each(|(text, passes)| assert!(share(passes) < 0.02, "{text}: {}", share(passes)));
}

#[test]
fn no_constant_reply_passes_many_turns_of_a_built_in_pack() {
    let mut of_turns: BTreeMap<(String, &str), Vec<bool>> = BTreeMap::new();
    each_case_in("en", 3000, |case| {
        // With no call, a reply cannot pass a turn that needs one.
        let needs_call = case.is_acting() && case.gold.answers.iter().all(|answer| !answer.in_view);
        for (text, _) in &CONSTANTS[..4] {
            let passed = !needs_call && case.verdict(&Reply::Steps(vec![saying(text)])).unwrap().passed();
            of_turns.entry((case.dialogue.domain.to_string(), text)).or_default().push(passed);
        }
    });
    for (constant, passes) in of_turns.iter().filter(|((pack, _), _)| pack != "library") {
        println!("{constant:?}: {:.3}", share(passes));
        assert!(share(passes) <= 0.15, "{constant:?}: {}", share(passes));
    }
}

fn share(passes: &[bool]) -> f64 {
    passes.iter().filter(|passed| **passed).count() as f64 / passes.len() as f64
}
