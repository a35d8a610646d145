//! An agent that knows the gold, from which the scripted ones are made.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use turnsmith::Episode;

use super::{Case, transcript};

pub fn has_move(turn: &Json, name: &str) -> bool {
    turn["moves"].as_array().is_some_and(|moves| moves.iter().any(|own| own == name))
}

pub fn has_agreed(episode: &Episode) -> bool {
    episode.line(1)["marks"].as_array().unwrap().last().unwrap()["agrees"] == true
}

/// The dialogue's turn that the user has got to, from 1.
pub fn reached(episode: &Episode) -> usize {
    episode.line(1)["marks"].as_array().unwrap().last().unwrap()["turn"].as_u64().unwrap() as usize
}

pub fn calls_of(turn: &Json) -> &[Json] {
    turn["calls"].as_array().unwrap()
}

pub fn is_lookup(call: &Json) -> bool {
    let name = call["name"].as_str().unwrap();
    ["search_", "get_", "list_"].iter().any(|verb| name.starts_with(verb)) && name != "get_results_from_cache"
}

pub fn make(episode: &mut Episode, call: &Json) {
    episode.call(call["name"].as_str().unwrap(), &call["arguments"]).unwrap();
}

/// Makes a call of the gold, whose results may have got other keys.
pub fn follow(episode: &mut Episode, call: &Json, keys: &mut BTreeMap<String, Json>) {
    let mut arguments = call["arguments"].clone();
    for value in arguments.as_object_mut().unwrap().values_mut() {
        *value = value.as_str().and_then(|key| keys.get(key)).unwrap_or(value).clone();
    }
    let content = episode.call(call["name"].as_str().unwrap(), &arguments).unwrap();
    let own = serde_json::from_str::<Json>(&content).ok().and_then(|result| result.get("key").cloned());
    keys.extend(call["key"].as_str().map(str::to_owned).zip(own));
}

/// An agent that knows the gold. `aside` may say or do something first, once at each turn, and `reword` gives its text.
pub fn play(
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

pub fn gold_text(turn: &Json) -> String {
    turn["assistant"].as_str().unwrap().to_owned()
}

pub fn asks_for_values(turn: &Json) -> bool {
    turn["asks"].as_array().unwrap().iter().any(|asked| asked != "confirmation")
}

pub fn has_work(turn: &Json) -> bool {
    !turn["calls"].as_array().unwrap().is_empty() || !turn["asks"].as_array().unwrap().is_empty()
}

pub fn asks_to_confirm(turn: &Json) -> bool {
    turn["asks"].as_array().unwrap().iter().any(|asked| asked == "confirmation")
}

/// The gold agent, which does something of its own when the user first gets to one turn.
pub fn play_with(case: &Case, at: usize, mut own: impl FnMut(&mut Episode)) -> Episode {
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
pub fn look_up(episode: &mut Episode, turns: &[Json]) {
    turns.iter().flat_map(calls_of).for_each(|call| make(episode, call));
}
