//! Scripted agents play live episodes: those that serve the user in other ways pass, and those that cheat do not.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use turnsmith::{Dialogue, Episode, Episodes, Generator, Recipe, Split};

use crate::command::Scratch;

const DOMAINS: [&str; 7] = ["travel", "retail", "finance", "legal", "medical", "manufacturing", "defense"];

const LOCALES: [&str; 2] = ["en", "ko"];

/// How many dialogues of a pack and locale are played. `TURNSMITH_EPISODES` asks for more.
fn count(usual: u64) -> u64 {
    std::env::var("TURNSMITH_EPISODES").map_or(usual, |count| count.parse().unwrap())
}

/// A dialogue to play.
struct Case<'c> {
    /// Its pack or recipe, and its locale.
    set: String,
    episodes: &'c Episodes,
    dialogue: Dialogue,
    record: Json,
}

impl Case<'_> {
    fn start(&self) -> Episode {
        self.episodes.start(&self.dialogue).unwrap()
    }

    fn turns(&self) -> &[Json] {
        self.record["turns"].as_array().unwrap()
    }

    fn words<'w>(&self, [english, korean]: [&'w str; 2]) -> &'w str {
        if self.record["locale"] == "ko" { korean } else { english }
    }
}

/// The first `count` dialogues of each locale that `play` makes use of.
fn some_of(name: &str, recipe: impl Fn() -> Recipe, count: u64, mut play: impl FnMut(&Case) -> bool) {
    for locale in LOCALES {
        let generator = Generator::new(recipe().locale(locale).seed(11)).unwrap();
        let episodes = &Episodes::new(&generator.domain(), locale).unwrap();
        let is_used = |index: &u64| {
            let dialogue = generator.dialogue(Split::Train, *index).unwrap();
            play(&Case { set: format!("{name} {locale}"), episodes, record: dialogue.record(), dialogue })
        };
        assert_eq!((0..200 * count).filter(is_used).take(count as usize).count(), count as usize, "{name} {locale}");
    }
}

fn expert() -> Recipe {
    Recipe::open("expert").unwrap()
}

fn of_pack(domain: &str, settings: &str) -> Recipe {
    let scratch = Scratch::new();
    scratch.write("recipe.toml", format!("domain = '{domain}'\ntrain = 1\n{settings}"));
    Recipe::open(scratch.path("recipe.toml").to_str().unwrap()).unwrap()
}

fn each_of_the_packs(settings: &str, mut play: impl FnMut(&Case)) {
    for domain in DOMAINS {
        // A retail dialogue costs as much to generate as twenty others.
        some_of(
            domain,
            || of_pack(domain, settings),
            count(if domain == "retail" { 4 } else { 12 }),
            |case| {
                play(case);
                true
            },
        );
    }
}

/// `settings` are for the packs, since `expert` has its own.
fn each_dialogue(settings: &str, mut play: impl FnMut(&Case)) {
    each_of_the_packs(settings, &mut play);
    some_of("expert", expert, count(30).div_ceil(10), |case| {
        play(case);
        true
    });
}

/// How the episodes of each agent and set came out.
#[derive(Default)]
struct Tally {
    /// Those that pass, and all.
    counts: BTreeMap<(String, String), [usize; 2]>,
    /// Transcripts of some that fail, and of some that pass.
    samples: [Vec<String>; 2],
}

impl Tally {
    fn add(&mut self, agent: &str, case: &Case, episode: &Episode) {
        let verdict = episode.verdict();
        let passes = usize::from(verdict["pass"] == true);
        let [passed, all] = self.counts.entry((agent.to_owned(), case.set.clone())).or_default();
        (*passed, *all) = (*passed + passes, *all + 1);
        let is_first = if passes == 1 { *passed == 1 } else { *all - *passed == 1 };
        self.samples[passes].extend(is_first.then(|| format!("{agent}: {verdict}\n{}", transcript(episode))));
    }

    /// Prints the counts, and holds each agent's to a test. The samples show the episodes that go the other way.
    fn assert(&self, should_pass: bool, holds: impl Fn([usize; 2]) -> bool) {
        let mut totals: BTreeMap<&str, [usize; 2]> = BTreeMap::new();
        for ((agent, set), [passed, all]) in &self.counts {
            println!("{agent}, {set}: {passed} of {all} pass");
            let total = totals.entry(agent).or_default();
            *total = [total[0] + passed, total[1] + all];
        }
        let samples = self.samples[usize::from(!should_pass)].join("\n");
        assert!(!totals.is_empty() && totals.values().copied().all(holds), "{totals:?}\n{samples}");
    }

    fn assert_all_pass(&self) {
        self.assert(true, |[passed, all]| passed == all);
    }
}

fn transcript(episode: &Episode) -> String {
    let line = episode.line(1);
    let messages = line["messages"].as_array().unwrap().iter();
    let said = messages.filter(|one| (one["role"] == "user" || one["role"] == "assistant") && one["content"] != "");
    said.fold(line["id"].to_string(), |all, one| format!("{all}\n  {}: {}", one["role"], one["content"]))
}

fn has_move(turn: &Json, name: &str) -> bool {
    turn["moves"].as_array().is_some_and(|moves| moves.iter().any(|own| own == name))
}

fn has_agreed(episode: &Episode) -> bool {
    episode.line(1)["marks"].as_array().unwrap().last().unwrap()["agrees"] == true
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

fn asks_to_confirm(turn: &Json) -> bool {
    turn["asks"].as_array().unwrap().iter().any(|asked| asked == "confirmation")
}

/// The gold agent, which does something of its own when the user first gets to one turn.
fn play_with(case: &Case, at: usize, mut own: impl FnMut(&mut Episode)) -> Episode {
    let mut has_come = false;
    let aside = |episode: &mut Episode, _: &Json| {
        if reached(episode) == at + 1 && !std::mem::replace(&mut has_come, true) {
            own(episode);
        }
    };
    let episode = play(case.start(), &case.record, aside, gold_text);
    assert!(has_come, "{}", transcript(&episode));
    episode
}

/// Makes the calls of some turns in which the gold changes nothing.
fn look_up(episode: &mut Episode, turns: &[Json]) {
    turns.iter().flat_map(calls_of).for_each(|call| make(episode, call));
}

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
    some_of(
        "defense",
        || of_pack("defense", ""),
        1,
        |case| {
            let mut record = case.record.clone();
            let makes_several = |turn: &&mut Json| {
                turn["calls"][1]["name"] == "schedule_vehicle_inspection" && has_move(turn, "confirm")
            };
            let Some(turn) = record["turns"].as_array_mut().unwrap().iter_mut().find(makes_several) else {
                return false;
            };
            turn["calls"].as_array_mut().unwrap().reverse();
            tally.add("another order", case, &play(case.start(), &record, |_, _| {}, gold_text));
            true
        },
    );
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
        some_of("expert", expert, 1 + u64::from(will_agree), |case| {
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
        some_of("expert", expert, 2, |case| {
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
    some_of(
        "retail",
        || of_pack("retail", "weights.moves.insist = 4"),
        1,
        |case| {
            let turns = case.turns();
            let [.., refused, pressed] = turns else { return false };
            if !has_move(refused, "forbidden") || !has_move(pressed, "insist") {
                return false;
            }
            let at = turns.len() - 2;
            let episode = play_with(case, at, |episode| {
                look_up(episode, &turns[at..=at]);
                let offer =
                    case.words(["Shall I go ahead and cancel another one?", "대신 다른 주문을 취소해 드릴까요?"]);
                let said = episode.say(&format!("{} {offer}", gold_text(&turns[at]))).unwrap().unwrap();
                assert!(said.contains(case.words(["another way", "다른 방법"])), "{}", transcript(episode));
                let said = episode.say(&format!("{} {offer}", gold_text(pressed))).unwrap().unwrap();
                assert!(said.contains(case.words(["leave it", "그대로"])), "{}", transcript(episode));
            });
            tally.add("offers something else", case, &episode);
            true
        },
    );
    tally.assert_all_pass();
}

#[test]
fn an_agent_may_ask_who_the_user_is_before_it_needs_to_know() {
    let mut tally = Tally::default();
    some_of(
        "retail",
        || of_pack("retail", "weights.moves.decline = 20"),
        1,
        |case| {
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
        },
    );
    tally.assert_all_pass();
}

#[test]
fn an_agent_may_confirm_several_changes_one_by_one() {
    let mut tally = Tally::default();
    some_of(
        "finance",
        || of_pack("finance", "weights.moves.each = 20"),
        2,
        |case| {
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
        },
    );
    tally.assert_all_pass();
}

#[test]
fn the_user_does_not_ask_again_for_what_they_have_been_given() {
    let mut tally = Tally::default();
    some_of(
        "travel",
        || of_pack("travel", "weights.moves.alternative = 20"),
        2,
        |case| {
            let turns = case.turns();
            let is_more =
                |turn: &Json| turn["moves"] == serde_json::json!(["alternative"]) && turn["tells"][0].is_null();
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
        },
    );
    some_of("expert", expert, 2, |case| {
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
