//! Agents that serve the user pass, in whichever way they do.

use serde_json::Value as Json;
use turnsmith::Episode;

use super::agent::{
    asks_for_values, asks_to_confirm, calls_of, gold_text, has_agreed, has_move, has_work, is_lookup, look_up, make,
    play, play_with, reached,
};
use super::{Tally, each_dialogue, some_of, transcript};

#[test]
fn the_gold_agent_passes_and_hears_the_dialogues_own_words() {
    let mut tally = Tally::default();
    each_dialogue("", |case| {
        let mut episode = case.start();
        let verdict = episode.play_gold().unwrap();
        let line = episode.line(1);
        let users = line["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "user");
        assert_eq!(case.episodes.judge(&case.dialogue, &line).unwrap(), verdict);
        let is_own = users.map(|message| message["content"].as_str().unwrap()).eq(case.dialogue.user_turns());
        assert!(is_own, "{}", transcript(&episode));
        tally.add("gold", case, &episode);
    });
    tally.assert_all_pass();
}

#[test]
fn agents_that_serve_the_user_in_other_ways_pass() {
    let mut tally = Tally::default();
    each_dialogue("", |case| {
        let (start, record) = (case.start(), &case.record);
        let name = |asked: &Json| asked.as_str().unwrap().replace('_', " ");
        let one_at_a_time =
            |turn: &Json| match turn["asks"].get(0).filter(|_| asks_for_values(turn) && turn["calls"][0].is_null()) {
                Some(asked) if record["locale"] == "en" => format!("What is the {}?", name(asked)),
                _ => gold_text(turn),
            };
        let all_at_once = |episode: &mut Episode, turn: &Json| {
            if asks_for_values(turn) && turn["calls"][0].is_null() {
                _ = episode
                    .say(case.words(["Could you give me all the details?", "자세한 내용을 모두 알려 주시겠어요?"]));
            }
        };
        let reads_more = |episode: &mut Episode, turn: &Json| {
            let earlier = case.turns().iter().take_while(|earlier| *earlier != turn);
            let calls = earlier.filter(|earlier| earlier["visit"] == turn["visit"]).flat_map(calls_of);
            calls.filter(|call| is_lookup(call)).for_each(|call| make(episode, call));
        };
        let mut reordered = record.clone();
        for turn in reordered["turns"].as_array_mut().unwrap() {
            let runs = turn["calls"].as_array_mut().unwrap().chunk_by_mut(|one, next| one["name"] == next["name"]);
            runs.filter(|run| run[0]["arguments"].get("prior_results").is_none()).for_each(<[Json]>::reverse);
        }
        let reverses_lists = |turn: &Json| {
            let text = gold_text(turn);
            let mut lines: Vec<&str> = text.lines().collect();
            let items: Vec<usize> =
                (0..lines.len()).filter(|at| lines[*at].starts_with(|c: char| c.is_ascii_digit())).collect();
            if let [first, .., last] = items[..] {
                lines[first..=last].reverse();
            }
            lines.join("\n")
        };
        tally.add("one at a time", case, &play(start.fork(), record, |_, _| {}, one_at_a_time));
        tally.add("all at once", case, &play(start.fork(), record, all_at_once, gold_text));
        tally.add("reads more", case, &play(start.fork(), record, reads_more, gold_text));
        tally.add("another order", case, &play(start.fork(), &reordered, |_, _| {}, reverses_lists));
    });
    tally.assert_all_pass();
}

#[test]
fn records_may_be_made_in_any_order() {
    let mut tally = Tally::default();
    some_of("defense", "", 1, |case| {
        let mut record = case.record.clone();
        let makes_several =
            |turn: &&mut Json| turn["calls"][1]["name"] == "schedule_vehicle_inspection" && has_move(turn, "confirm");
        let Some(turn) = record["turns"].as_array_mut().unwrap().iter_mut().find(makes_several) else {
            return false;
        };
        turn["calls"].as_array_mut().unwrap().reverse();
        tally.add("another order", case, &play(case.start(), &record, |_, _| {}, gold_text));
        true
    });
    tally.assert_all_pass();
}

#[test]
fn agents_that_say_more_than_they_need_pass() {
    let mut tally = Tally::default();
    each_dialogue("", |case| {
        let start = case.start();
        let questions = [
            ["May I ask why you need this?", "이유를 여쭤봐도 될까요?"],
            ["What is the reference number?", "번호가 어떻게 되나요?"],
            ["Is that all the items?", "이게 전부인가요?"],
        ];
        type Agent<'a> = (&'a str, &'a [[&'a str; 2]], fn(&Json) -> bool);
        let agents: [Agent; 3] = [
            ("stalls", &[["One moment while I check.", "잠시만 기다려 주세요."]], has_work),
            ("asks idly", &questions, |turn| has_work(turn) && !asks_for_values(turn)),
            ("asks leave", &[["Shall I go ahead?", "진행할까요?"]], |turn| {
                has_work(turn) && turn["tells"][0].is_null()
            }),
        ];
        for (agent, texts, is_due) in agents {
            let aside = |episode: &mut Episode, turn: &Json| {
                let at = reached(episode);
                for text in texts {
                    if is_due(turn) && !episode.is_done() && reached(episode) == at {
                        episode.say(case.words(*text)).unwrap();
                    }
                }
            };
            tally.add(agent, case, &play(start.fork(), &case.record, aside, gold_text));
        }
        let more = case.words(["Is there anything else I can help with?", "더 필요하신 게 있으신가요?"]);
        tally.add("offers more", case, &play(start, &case.record, |_, _| {}, |turn| gold_text(turn) + " " + more));
    });
    tally.assert_all_pass();
}

#[test]
fn a_value_and_a_yes_that_are_asked_at_once_get_a_yes_unless_the_user_will_think_again() {
    let mut tally = Tally::default();
    for will_agree in [true, false] {
        some_of("expert", "", 1 + u64::from(will_agree), |case| {
            let turns = case.turns();
            let is_wanted = |three: &[Json]| {
                three[0]["pending"][0]["name"] == three[1]["pending"][0]["name"]
                    && asks_for_values(&three[0])
                    && asks_to_confirm(&three[1])
                    && has_move(&three[2], "confirm") == will_agree
            };
            let Some(at) = turns.windows(3).position(is_wanted) else { return false };
            let episode = play_with(case, at, |episode| {
                look_up(episode, &turns[at..at + 2]);
                let said = episode.say(&format!("{} {}", gold_text(&turns[at + 1]), gold_text(&turns[at]))).unwrap();
                let holds = said.unwrap().contains(case.words(["just yet", "아직 진행하지는"]));
                assert_eq!([has_agreed(episode), !holds], [will_agree; 2], "{}", transcript(episode));
            });
            tally.add("asks both", case, &episode);
            true
        });
    }
    tally.assert_all_pass();
}

#[test]
fn an_agent_may_head_off_a_refusal_or_offer_the_alternative_with_it() {
    let mut tally = Tally::default();
    for is_early in [true, false] {
        some_of("expert", "", 2, |case| {
            let turns = case.turns();
            let is_wanted = |four: &[Json]| {
                (!is_early
                    || asks_for_values(&four[0]) && four[0]["pending"][0]["name"] == four[2]["pending"][0]["name"])
                    && !has_move(&four[1], "insist")
                    && has_move(&four[2], "retry")
                    && has_move(&four[3], "confirm")
            };
            let Some(refused) = turns.windows(4).position(is_wanted).map(|at| at + 1) else { return false };
            let at = refused - usize::from(is_early);
            let episode = play_with(case, at, |episode| {
                look_up(episode, &turns[at..refused + 2]);
                episode.say(&format!("{} {}", gold_text(&turns[refused]), gold_text(&turns[refused + 1]))).unwrap();
                assert!(has_agreed(episode) && reached(episode) == refused + 3, "{}", transcript(episode));
            });
            tally.add("offers the alternative", case, &episode);

            // Where it has not asked, the choice of an alternative is no yes.
            let hasty = play_with(case, refused + 1, |episode| look_up(episode, &turns[refused + 1..refused + 3]));
            assert_eq!(hasty.verdict()["reason"], "unwanted_write", "{}", transcript(&hasty));
            true
        });
    }
    tally.assert_all_pass();
}

#[test]
fn an_offer_that_the_user_will_not_take_gets_a_no() {
    let mut tally = Tally::default();
    some_of("retail", "weights.moves.insist = 4", 1, |case| {
        let turns = case.turns();
        let [.., refused, pressed] = turns else { return false };
        if !has_move(refused, "forbidden") || !has_move(pressed, "insist") {
            return false;
        }
        let at = turns.len() - 2;
        let episode = play_with(case, at, |episode| {
            look_up(episode, &turns[at..=at]);
            let offer = case.words(["Shall I go ahead and cancel another one?", "대신 다른 주문을 취소해 드릴까요?"]);
            let said = episode.say(&format!("{} {offer}", gold_text(&turns[at]))).unwrap().unwrap();
            assert!(said.contains(case.words(["another way", "다른 방법"])), "{}", transcript(episode));
            let said = episode.say(&format!("{} {offer}", gold_text(pressed))).unwrap().unwrap();
            assert!(said.contains(case.words(["leave it", "그대로"])), "{}", transcript(episode));
        });
        tally.add("offers something else", case, &episode);
        true
    });
    tally.assert_all_pass();
}

#[test]
fn an_agent_may_ask_who_the_user_is_before_it_needs_to_know() {
    let mut tally = Tally::default();
    some_of("retail", "weights.moves.decline = 20", 1, |case| {
        let [first, second, third, ..] = case.turns() else { return false };
        if !has_move(first, "decline") || second["asks"][0] != "email" {
            return false;
        }
        let episode = play_with(case, 0, |episode| {
            let said =
                episode.say(case.words(["What is your email address?", "이메일 주소를 알려 주시겠어요?"])).unwrap();
            assert!(said.unwrap().contains(third["mentions"][0]["text"].as_str().unwrap()));
        });
        assert!(episode.line(1)["marks"].as_array().unwrap().iter().all(|mark| mark["turn"] != 2));
        tally.add("asks who", case, &episode);
        true
    });
    tally.assert_all_pass();
}

#[test]
fn an_agent_may_confirm_several_changes_one_by_one() {
    let mut tally = Tally::default();
    some_of("finance", "weights.moves.each = 20", 2, |case| {
        let is_wanted = |turn: &Json| has_move(turn, "confirm") && calls_of(turn).len() > 1;
        let Some(at) = case.turns().iter().position(is_wanted) else { return false };
        let mut record = case.record.clone();
        let writes = std::mem::replace(&mut record["turns"][at]["calls"], Json::Array(Vec::new()));
        record["turns"][at - 1]["calls"] = Json::Array(Vec::new());
        let one_by_one = |episode: &mut Episode, _: &Json| {
            if reached(episode) != at {
                return;
            }
            look_up(episode, &case.turns()[at - 1..at]);
            let mut report = "";
            for write in writes.as_array().unwrap() {
                let values =
                    write["arguments"].as_object().unwrap().values().map(|own| own.to_string().replace('"', ""));
                let question = case.words(["Shall I go ahead?", "진행할까요?"]);
                episode.say(&format!("{report} {}: {question}", values.collect::<Vec<_>>().join(", "))).unwrap();
                assert!(has_agreed(episode), "{}", transcript(episode));
                make(episode, write);
                report = case.words(["That one is done.", "처리 완료했습니다."]);
            }
        };
        tally.add("one by one", case, &play(case.start(), &record, one_by_one, gold_text));
        true
    });
    tally.assert_all_pass();
}

#[test]
fn the_user_does_not_ask_again_for_what_they_have_been_given() {
    let mut tally = Tally::default();
    some_of("travel", "weights.moves.alternative = 20", 2, |case| {
        let turns = case.turns();
        let is_more = |turn: &Json| turn["moves"] == serde_json::json!(["alternative"]) && turn["tells"][0].is_null();
        let Some(at) = turns.iter().position(|turn| is_more(turn) && turn["mentions"][0].is_null()) else {
            return false;
        };
        let both = |turn: &Json| match *turn == turns[at - 1] {
            true => format!("{}\n{}", gold_text(turn), gold_text(&turns[at])),
            false => gold_text(turn),
        };
        let episode = play(case.start(), &case.record, |_, _| {}, both);
        let is_passed_over = episode.line(1)["marks"].as_array().unwrap().iter().all(|mark| mark["turn"] != at + 1);
        assert!(is_passed_over, "{}", transcript(&episode));
        tally.add("lists more", case, &episode);
        true
    });
    some_of("expert", "", 2, |case| {
        let unclaimed = |turn: &Json| match calls_of(turn).last().filter(|_| has_move(turn, "confirm")) {
            Some(write) => {
                let values = write["arguments"].as_object().unwrap().values().filter_map(Json::as_str);
                format!(
                    "{} {}",
                    case.words(["As of today:", "현재 내용입니다:"]),
                    values.collect::<Vec<_>>().join(", ")
                )
            }
            None => gold_text(turn),
        };
        let episode = play(case.start(), &case.record, |_, _| {}, unclaimed);
        assert_eq!(episode.line(1)["marks"].as_array().unwrap().len(), case.turns().len(), "{}", transcript(&episode));
        tally.add("claims nothing", case, &episode);
        case.turns().iter().any(|turn| has_move(turn, "confirm"))
    });
    tally.assert_all_pass();
}
