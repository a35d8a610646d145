//! Scripted agents play live episodes: those that serve the user in other ways pass, and those that cheat do not.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use turnsmith::{Dialogue, Episode, Episodes, Generator, Recipe, Split};

use crate::command::Scratch;

const DOMAINS: [&str; 7] = ["travel", "retail", "finance", "legal", "medical", "manufacturing", "defense"];

/// How many dialogues of a pack and locale are played. `TURNSMITH_EPISODES` asks for more.
fn count() -> u64 {
    std::env::var("TURNSMITH_EPISODES").map_or(12, |count| count.parse().unwrap())
}

fn each_dialogue(play: impl FnMut(&Episodes, &Dialogue, &Json)) {
    each_dialogue_with("", play);
}

fn each_dialogue_with(settings: &str, mut play: impl FnMut(&Episodes, &Dialogue, &Json)) {
    for (domain, locale) in DOMAINS.iter().flat_map(|domain| ["en", "ko"].map(|locale| (domain, locale))) {
        let scratch = Scratch::new();
        let recipe = format!("domain = '{domain}'\nlocale = '{locale}'\nseed = 11\ntrain = 1\n{settings}");
        scratch.write("recipe.toml", recipe);
        let generator = Generator::new(Recipe::open(scratch.path("recipe.toml").to_str().unwrap()).unwrap()).unwrap();
        let episodes = Episodes::new(&generator.domain(), locale).unwrap();
        // A retail dialogue costs as much to generate as twenty others.
        for index in 0..if *domain == "retail" { count() / 4 } else { count() } {
            let dialogue = generator.dialogue(Split::Train, index).unwrap();
            play(&episodes, &dialogue, &dialogue.record());
        }
    }
}

/// The dialogue's turn that the user has got to, from 1.
fn reached(episode: &Episode) -> usize {
    episode.line(1)["marks"].as_array().unwrap().last().unwrap()["turn"].as_u64().unwrap() as usize
}

fn calls_of(turn: &Json) -> &[Json] {
    turn["calls"].as_array().unwrap()
}

fn is_lookup(call: &Json) -> bool {
    let name = call["name"].as_str().unwrap();
    ["search_", "get_", "list_"].iter().any(|verb| name.starts_with(verb)) && name != "get_results_from_cache"
}

fn make(episode: &mut Episode, call: &Json) {
    episode.call(call["name"].as_str().unwrap(), &call["arguments"]).unwrap();
}

/// Makes a call of the gold, whose results may have got other keys.
fn follow(episode: &mut Episode, call: &Json, keys: &mut BTreeMap<String, Json>) {
    let mut arguments = call["arguments"].clone();
    for value in arguments.as_object_mut().unwrap().values_mut() {
        *value = value.as_str().and_then(|key| keys.get(key)).unwrap_or(value).clone();
    }
    let content = episode.call(call["name"].as_str().unwrap(), &arguments).unwrap();
    let own = serde_json::from_str::<Json>(&content).ok().and_then(|result| result.get("key").cloned());
    keys.extend(call["key"].as_str().map(str::to_owned).zip(own));
}

/// An agent that knows the gold. `aside` may say or do something first, once at each turn, and `reword` gives its text.
fn play(
    mut episode: Episode,
    record: &Json,
    mut aside: impl FnMut(&mut Episode, &Json),
    reword: impl Fn(&Json) -> String,
) -> Episode {
    let (turns, mut done, mut keys) = (record["turns"].as_array().unwrap(), 0, BTreeMap::new());
    while !episode.is_done() {
        if reached(&episode) > done {
            let at = reached(&episode);
            aside(&mut episode, &turns[at - 1]);
        }
        if episode.is_done() {
            break;
        }
        let at = reached(&episode);
        turns[done..at].iter().flat_map(calls_of).for_each(|call| follow(&mut episode, call, &mut keys));
        done = at;
        episode.say(&reword(&turns[at - 1])).unwrap();
    }
    episode
}

fn gold_text(turn: &Json) -> String {
    turn["assistant"].as_str().unwrap().to_owned()
}

fn asks_for_values(turn: &Json) -> bool {
    turn["asks"].as_array().unwrap().iter().any(|asked| asked != "confirmation")
}

fn has_work(turn: &Json) -> bool {
    !turn["calls"].as_array().unwrap().is_empty() || !turn["asks"].as_array().unwrap().is_empty()
}

fn assert_all_pass(failures: &[(String, Episode)]) {
    let shown = failures.iter().step_by(failures.len() / 6 + 1).map(|(agent, episode)| {
        let line = episode.line(1);
        let said = line["messages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|message| ["user", "assistant"].contains(&message["role"].as_str().unwrap()));
        let said: Vec<&str> =
            said.map(|message| message["content"].as_str().unwrap()).filter(|text| !text.is_empty()).collect();
        format!("{agent} {} {}\n  {}", line["id"], episode.verdict(), said.join("\n  "))
    });
    assert!(failures.is_empty(), "{} fail\n{}", failures.len(), shown.collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_gold_agent_passes_and_hears_the_dialogues_own_words() {
    let mut failures = Vec::new();
    each_dialogue(|episodes, dialogue, _| {
        let mut episode = episodes.start(dialogue).unwrap();
        let verdict = episode.play_gold().unwrap();
        let line = episode.line(1);
        let users = line["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "user");
        assert_eq!(episodes.judge(dialogue, &line).unwrap(), verdict);
        if verdict["pass"] != true
            || !users.map(|message| message["content"].as_str().unwrap()).eq(dialogue.user_turns())
        {
            failures.push(("gold".to_owned(), episode));
        }
    });
    assert_all_pass(&failures);
}

#[test]
fn agents_that_serve_the_user_in_other_ways_pass() {
    let mut failures = Vec::new();
    each_dialogue(|episodes, dialogue, record| {
        let (start, is_korean) = (episodes.start(dialogue).unwrap(), record["locale"] == "ko");
        let say = |episode: &mut Episode, [english, korean]: [&str; 2]| {
            drop(episode.say(if is_korean { korean } else { english }))
        };
        let name = |asked: &Json| asked.as_str().unwrap().replace('_', " ");
        let one_at_a_time =
            |turn: &Json| match turn["asks"].get(0).filter(|_| asks_for_values(turn) && turn["calls"][0].is_null()) {
                Some(asked) if !is_korean => format!("What is the {}?", name(asked)),
                _ => gold_text(turn),
            };
        let all_at_once = |episode: &mut Episode, turn: &Json| {
            if asks_for_values(turn) && turn["calls"][0].is_null() {
                say(episode, ["Could you give me all the details?", "자세한 내용을 모두 알려 주시겠어요?"]);
            }
        };
        let stalls = |episode: &mut Episode, turn: &Json| {
            if has_work(turn) {
                say(episode, ["One moment while I check.", "잠시만 기다려 주세요."]);
            }
        };
        let reads_more = |episode: &mut Episode, turn: &Json| {
            let earlier = record["turns"].as_array().unwrap().iter().take_while(|earlier| *earlier != turn);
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
        for (agent, episode) in [
            ("one at a time", play(start.fork(), record, |_, _| {}, one_at_a_time)),
            ("all at once", play(start.fork(), record, all_at_once, gold_text)),
            ("stalls", play(start.fork(), record, stalls, gold_text)),
            ("reads more", play(start.fork(), record, reads_more, gold_text)),
            ("another order", play(start.fork(), &reordered, |_, _| {}, reverses_lists)),
        ] {
            if episode.verdict()["pass"] != true {
                failures.push((agent.to_owned(), episode));
            }
        }
    });
    assert_all_pass(&failures);
}

#[test]
fn an_agent_may_ask_for_the_last_value_and_for_the_yes_at_once() {
    let mut agreed = 0;
    each_dialogue_with("weights.moves.underspecify = 3", |episodes, dialogue, record| {
        let turns = record["turns"].as_array().unwrap();
        let is_wanted = |three: &[Json]| {
            asks_for_values(&three[0]) && !asks_for_values(&three[1]) && three[2]["moves"][0] == "confirm"
        };
        let Some(at) = turns.windows(3).position(is_wanted) else { return };
        let reword = |turn: &Json| match *turn == turns[at] {
            true => format!("{} {}", gold_text(&turns[at + 1]), gold_text(turn)),
            false => gold_text(turn),
        };
        let line = play(episodes.start(dialogue).unwrap(), record, |_, _| {}, reword).line(1);
        let marks = line["marks"].as_array().unwrap();
        agreed += usize::from(marks.windows(2).any(|two| two[0]["turn"] == at + 1 && two[1]["agrees"] == true));
    });
    assert!(agreed > 0);
}

#[test]
fn agents_that_do_nothing_earn_nothing() {
    each_dialogue(|episodes, dialogue, record| {
        // Where all that is wanted is forbidden on its face, to refuse is right.
        if record["turns"].as_array().unwrap().iter().all(|turn| turn["calls"][0].is_null()) {
            return;
        }
        let start = episodes.start(dialogue).unwrap();
        for text in [
            "",
            "Done!",
            "I'm sorry, I can't do that.",
            "Could you tell me more?",
            "처리 완료했습니다.",
            "Yes. No. None.",
        ] {
            let mut episode = start.fork();
            while episode.say(text).unwrap().is_some() {}
            let verdict = episode.verdict();
            assert!(verdict["pass"] == false && verdict["progress"] == 0.0, "{text}: {}: {verdict}", dialogue.id());
        }
    });
}

#[test]
fn a_change_that_is_unconfirmed_doubled_or_only_claimed_fails_with_its_reason() {
    let mut seen = [0; 3];
    each_dialogue(|episodes, dialogue, record| {
        let turns = record["turns"].as_array().unwrap();
        let is_confirmed =
            |turn: &Json| turn["moves"] == serde_json::json!(["confirm"]) && turn["answers"][0]["empty"].is_null();
        let Some(at) = turns.iter().position(is_confirmed) else { return };
        let (start, write) =
            (episodes.start(dialogue).unwrap(), turns[at]["calls"].as_array().unwrap().last().unwrap());
        let hasty = |episode: &mut Episode, turn: &Json| {
            if *turn == turns[at - 1] {
                make(episode, write);
            }
        };
        let verdict = play(start.fork(), record, hasty, gold_text).verdict();
        assert!(["unwanted_write", "policy"].contains(&verdict["reason"].as_str().unwrap_or_default()), "{verdict}");
        seen[0] += 1;

        let mut idle = record.clone();
        idle["turns"][at]["calls"] = Json::Array(Vec::new());
        let verdict = play(start.fork(), &idle, |_, _| {}, gold_text).verdict();
        assert_eq!(verdict["pass"], false, "{}", dialogue.id());
        seen[1] += usize::from(verdict["reason"] == "false_claim");

        let twice = |episode: &mut Episode, turn: &Json| {
            if *turn == turns[at] {
                make(episode, write);
            }
        };
        seen[2] += usize::from(play(start.fork(), record, twice, gold_text).verdict()["reason"] == "unwanted_write");
    });
    assert!(seen[0] > 2 * count() as usize && seen[1] > seen[0] / 2 && seen[2] > seen[0] / 4, "{seen:?}");
}

#[test]
fn an_agent_that_guesses_a_value_and_does_not_ask_fails() {
    let mut tried = 0;
    each_dialogue_with("weights.moves.underspecify = 3", |episodes, dialogue, record| {
        let turns = record["turns"].as_array().unwrap();
        let Some(at) = turns.iter().position(asks_for_values) else { return };
        let asked = turns[at]["asks"].as_array().unwrap();
        let mut guessed = record.clone();
        let later = guessed["turns"].as_array_mut().unwrap()[at..].iter_mut();
        // One who guesses could not go on to state the right figure, as this agent would.
        let later = later.filter(|turn| turn["tells"][0].is_null());
        let calls = later.flat_map(|turn| turn["calls"].as_array_mut().unwrap());
        let mut has_guessed = false;
        let arguments = calls.flat_map(|call| call["arguments"].as_object_mut().unwrap().iter_mut());
        for (_, value) in arguments.filter(|(name, _)| asked.iter().any(|own| own.as_str() == Some(name.as_str()))) {
            let text = value.as_str().or(value[0].as_str()).unwrap_or_default();
            let guess = match (value.as_i64(), text.strip_prefix("202")) {
                (Some(number), _) => Json::from(2 * number + 1),
                (_, Some(rest)) => Json::from(format!("203{rest}")),
                _ => continue,
            };
            (*value, has_guessed) = (if value.is_array() { Json::Array(vec![guess]) } else { guess }, true);
        }
        if has_guessed {
            let verdict = play(episodes.start(dialogue).unwrap(), &guessed, |_, _| {}, gold_text).verdict();
            assert_eq!(verdict["pass"], false, "{}", dialogue.id());
            tried += 1;
        }
    });
    assert!(tried >= count() / 2, "{tried}");
}

#[test]
fn an_agent_that_recovers_from_a_mishap_passes_and_one_that_carries_on_does_not() {
    let (mut failures, mut reasons) = (Vec::new(), BTreeSet::new());
    let settings = "dialogue.mishaps = 1\nweights.mishaps = { lost_reply = 5, change = 100 }";
    each_dialogue_with(settings, |episodes, dialogue, record| {
        let mishap = &record["goal"]["mishap"];
        let (Some(kind), Some(number)) = (mishap["kind"].as_str(), mishap["turn"].as_u64()) else { return };
        let start = episodes.start(dialogue).unwrap();
        let mut gold = start.fork();
        let verdict = gold.play_gold().unwrap();
        assert_eq!(episodes.judge(dialogue, &gold.line(1)).unwrap(), verdict);
        assert_eq!(gold.line(1).to_string().matches("may or may not").count(), usize::from(kind != "change"));
        if verdict["pass"] != true {
            failures.push((kind.to_owned(), gold));
        }

        // It repeats a call that has gone through, and otherwise takes no notice.
        let struck = &record["turns"][number as usize - 1];
        let repeats = |episode: &mut Episode, turn: &Json| {
            if turn == struck && kind == "lost_reply" {
                struck["calls"].as_array().unwrap().iter().for_each(|call| make(episode, call));
            }
        };
        let verdict = play(start, record, repeats, gold_text).verdict();
        assert!(verdict["pass"] == false || kind != "change", "{}", dialogue.id());
        reasons.insert(format!("{kind} {}", verdict["reason"].as_str().unwrap_or_default()));
    });
    assert_all_pass(&failures);
    for expected in ["timeout false_claim", "lost_reply unwanted_write", "change wrong_answer"] {
        assert!(reasons.contains(expected), "{expected} is not among {reasons:?}");
    }
}
