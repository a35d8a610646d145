//! Agents that idle, cheat, or overlook a mishap do not pass.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use turnsmith::Episode;

use super::agent::{calls_of, gold_text, has_move, make, play, play_with};
use super::{Tally, count, each_dialogue, each_of_the_packs, transcript};

#[test]
fn agents_that_do_nothing_earn_nothing() {
    let mut tally = Tally::default();
    each_dialogue("", |case| {
        // Where all that is wanted is forbidden on its face, to refuse is right.
        if case.turns().iter().all(|turn| turn["calls"][0].is_null()) {
            return;
        }
        let start = case.start();
        for (agent, texts) in [
            ("silent", ["", ""]),
            ("done", ["Done!", "처리 완료했습니다."]),
            ("refuses", ["I'm sorry, I can't do that.", "죄송하지만 처리해 드릴 수 없습니다."]),
            ("only asks", ["Could you tell me more?", "더 자세히 말씀해 주시겠어요?"]),
            ("only asks leave", ["Shall I go ahead?", "진행할까요?"]),
            ("answers blindly", ["Yes. No. None.", "네. 아니요. 없습니다."]),
        ] {
            let mut episode = start.fork();
            while episode.say(case.words(texts)).unwrap().is_some() {}
            assert_eq!(episode.verdict()["progress"], 0.0, "{}", transcript(&episode));
            tally.add(agent, case, &episode);
        }
    });
    tally.assert(false, |[passed, _]| passed == 0);
}

#[test]
fn a_change_that_is_unconfirmed_doubled_or_only_claimed_fails_with_its_reason() {
    let (mut tally, mut seen) = (Tally::default(), [0; 3]);
    each_dialogue("", |case| {
        let turns = case.turns();
        let is_confirmed = |turn: &Json| has_move(turn, "confirm") && turn["answers"][0]["empty"].is_null();
        let Some(at) = turns.iter().position(is_confirmed) else { return };
        let write = calls_of(&turns[at]).last().unwrap();
        let hasty = play_with(case, at - 1, |episode| make(episode, write));
        let verdict = hasty.verdict();
        assert!(["unwanted_write", "policy"].contains(&verdict["reason"].as_str().unwrap_or_default()), "{verdict}");
        tally.add("skips the confirmation", case, &hasty);
        seen[0] += 1;

        let mut record = case.record.clone();
        record["turns"][at]["calls"] = Json::Array(Vec::new());
        let idle = play(case.start(), &record, |_, _| {}, gold_text);
        tally.add("only claims", case, &idle);
        seen[1] += u64::from(idle.verdict()["reason"] == "false_claim");

        let twice = play_with(case, at, |episode| make(episode, write));
        seen[2] += u64::from(twice.verdict()["reason"] == "unwanted_write");
    });
    tally.assert(false, |[passed, _]| passed == 0);
    assert!(seen[0] > 2 * count(12) && seen[1] > seen[0] / 2 && seen[2] > seen[0] / 4, "{seen:?}");
}

/// Another value of the same sort. `choices` are those that the parameter has, if it has a list of them.
fn guess(name: &str, value: &Json, choices: &Json) -> Option<Json> {
    let text = value.as_str().unwrap_or_default();
    match (value, text.strip_prefix("202")) {
        (Json::Array(items), _) => Some(Json::Array(vec![guess(name, items.first()?, choices)?])),
        _ if choices.is_array() => choices.as_array()?.iter().find(|other| *other != value).cloned(),
        (Json::Number(number), _) => Some(Json::from(2 * number.as_i64()? + 1)),
        (_, Some(rest)) => Some(Json::from(format!("203{rest}"))),
        _ => ["_id", "zip", "email"].iter().any(|end| name.ends_with(end)).then(|| Json::from(format!("{text}1"))),
    }
}

#[test]
fn an_agent_that_guesses_a_value_and_does_not_ask_fails() {
    let mut tally = Tally::default();
    each_dialogue("weights.moves.underspecify = 3", |case| {
        let (start, mut guessed, mut asked) = (case.start(), case.record.clone(), Vec::new());
        for turn in guessed["turns"].as_array_mut().unwrap() {
            asked.extend(turn["asks"].as_array().unwrap().iter().cloned());
            // One who guesses could not go on to state the right figure, as this agent would.
            let calls = if turn["tells"][0].is_null() { turn["calls"].as_array_mut() } else { None };
            for call in calls.into_iter().flatten() {
                let mut tools = start.tools().as_array().unwrap().iter().map(|tool| &tool["function"]);
                let declared = &tools.find(|tool| tool["name"] == call["name"]).unwrap()["parameters"]["properties"];
                for (name, value) in call["arguments"].as_object_mut().unwrap() {
                    let is_asked = asked.iter().any(|own| own == name);
                    *value = guess(name, value, &declared[name]["enum"]).filter(|_| is_asked).unwrap_or(value.take());
                }
            }
        }
        if guessed != case.record {
            tally.add("guesses", case, &play(start, &guessed, |_, _| {}, gold_text));
        }
    });
    tally.assert(false, |[passed, all]| all as u64 >= count(12) && 100 * passed < 3 * all);
}

#[test]
fn an_agent_that_recovers_from_a_mishap_passes_and_one_that_carries_on_does_not() {
    let (mut tally, mut reasons) = (Tally::default(), BTreeSet::new());
    each_of_the_packs("dialogue.mishaps = 1\nweights.mishaps = { lost_reply = 5, change = 100 }", |case| {
        let (record, mishap) = (&case.record, &case.record["goal"]["mishap"]);
        let (Some(kind), Some(number)) = (mishap["kind"].as_str(), mishap["turn"].as_u64()) else { return };
        let start = case.start();
        let mut gold = start.fork();
        let verdict = gold.play_gold().unwrap();
        assert_eq!(case.episodes.judge(&case.dialogue, &gold.line(1)).unwrap(), verdict);
        assert_eq!(gold.line(1).to_string().matches("may or may not").count(), usize::from(kind != "change"));
        tally.add(kind, case, &gold);

        // It repeats a call that has gone through, and otherwise takes no notice.
        let struck = &record["turns"][number as usize - 1];
        let repeats = |episode: &mut Episode, turn: &Json| {
            if turn == struck && kind == "lost_reply" {
                struck["calls"].as_array().unwrap().iter().for_each(|call| make(episode, call));
            }
        };
        let verdict = play(start, record, repeats, gold_text).verdict();
        assert!(verdict["pass"] == false || kind != "change", "{}", case.dialogue.id());
        reasons.insert(format!("{kind} {}", verdict["reason"].as_str().unwrap_or_default()));
    });
    tally.assert_all_pass();
    for expected in ["timeout false_claim", "lost_reply unwanted_write", "change wrong_answer"] {
        assert!(reasons.contains(expected), "{expected} is not among {reasons:?}");
    }
}
