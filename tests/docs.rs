//! The README's commands work, and what the repository shows of the generator's output is current.
//! `TURNSMITH_UPDATE=1 cargo test docs` writes the gallery and the sample anew.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::command::Scratch;

const STALE: &str = "is out of date: run `TURNSMITH_UPDATE=1 cargo test docs`";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn is_updating() -> bool {
    std::env::var_os("TURNSMITH_UPDATE").is_some()
}

#[test]
fn the_sample_is_what_this_release_generates() {
    let (scratch, generate) = (Scratch::new(), "generate --train 9 --validation 3 --test 9 --out");
    if is_updating() {
        scratch.run(&format!("{generate} @repo/output/sample --force")).ok();
    }
    scratch.run(&format!("{generate} sample")).ok();
    let kept = scratch.files(in_repository("output/sample").to_str().unwrap());
    assert!(scratch.files("sample") == kept, "output/sample {STALE}");
}

const MOVES: [(&str, &str); 33] = [
    ("request", "The user states a need."),
    ("underspecify", "Something required is left out, so the gold asks."),
    ("answer", "The user supplies it."),
    ("narrow", "A constraint is added, so the gold filters the cached result."),
    ("revise", "A constraint is changed, loosened or dropped."),
    ("revert", "The user goes back to an earlier version, which is in the cache."),
    ("shift_date", "A date moves, and with it whatever hangs on that date."),
    ("carry", "Values come from an earlier request or its rows."),
    ("select", "The user asks for an order, or picks a row."),
    ("nearest", "Two results are paired by distance."),
    ("multi", "Two things are asked for at once."),
    ("self_correct", "Only the last value counts."),
    ("relax", "After an empty result, the user gives something up."),
    ("act", "The user wants something changed."),
    ("confirm", "Only now does the gold write."),
    ("withdraw", "The user says no, and nothing is written."),
    ("retry", "A tool has refused, and the user tries another value."),
    ("decline", "No tool does this."),
    ("chat", "Nothing is asked for."),
    ("recall", "On a later visit only the cache is left."),
    ("inquire", "The user asks about a result, and the reply must state the fact."),
    ("accept", "The user takes up what was offered."),
    ("alternative", "The user wants another."),
    ("indifferent", "The user does not mind, so the gold goes on without that constraint."),
    ("conditional", "What is to be done depends on what is found."),
    ("each", "Something is wanted for every match."),
    ("tally", "The user asks how many, or how much in all."),
    ("clarify", "The user says which of several look-alikes they mean."),
    ("forbidden", "The user wants what a rule forbids."),
    ("insist", "The user presses after a refusal."),
    ("claim", "The user states a fact, which may be false."),
    ("amend", "The user adds to a request when asked to confirm it."),
    ("describe", "The user does not know a record's id."),
];

/// The earliest turn with the move, after the turn before it.
fn excerpt(dialogues: &[Json], name: &str) -> Option<String> {
    let has_move = |turn: &Json| turn["moves"].as_array().unwrap().iter().any(|known| known == name);
    let turns = dialogues.iter().map(|dialogue| dialogue["turns"].as_array().unwrap());
    let shown =
        turns.filter_map(|turns| Some(&turns[..=turns.iter().position(has_move)?])).min_by_key(|all| all.len())?;
    let (last, mut text) = (shown.last()?, String::new());
    for turn in shown {
        let [user, assistant] = ["user", "assistant"].map(|who| turn[who].as_str().unwrap().replace('\n', " "));
        _ = write!(text, "> **User:** {user}\n>\n");
        if turn != last {
            _ = write!(text, "> **Assistant:** {assistant}\n>\n");
        }
    }
    let [now, plan] = ["now", "plan"].map(|field| last[field].as_str().unwrap());
    Some(format!("{}\n```python\n# Today is {}.\n{plan}\n```\n", text.trim_end_matches(">\n"), &now[..10]))
}

#[test]
fn the_gallery_has_a_current_sample_of_each_move() {
    let scratch = Scratch::new();
    let [korean, english @ ..] = ["defense --locale ko", "travel", "finance", "retail"].map(|domain| {
        scratch.run(&format!("generate --domain {domain} --train 150 --turns 2..8 --out data --force")).ok();
        scratch.lines("data/train.jsonl")
    });
    let mut page = String::from(
        "# Gallery\n\nA sample of each move, with the gold of the last turn. A test in `tests/docs.rs` generates this \
         page.\n",
    );
    for (name, meaning) in MOVES {
        let sample = english.iter().find_map(|dialogues| excerpt(dialogues, name)).expect(name);
        _ = write!(page, "\n## {name}\n\n{meaning}\n\n{sample}");
    }
    _ = write!(page, "\n## In Korean\n\n{}", excerpt(&korean, "confirm").unwrap());
    let moves = english.iter().flat_map(|dialogues| crate::command::each_turn(dialogues));
    let moves: BTreeSet<_> = moves.flat_map(|turn| turn["moves"].as_array().unwrap()).map(Json::as_str).collect();
    assert_eq!(moves, MOVES.iter().map(|(name, _)| Some(*name)).collect());
    if is_updating() {
        std::fs::write(in_repository("docs/gallery.md"), &page).unwrap();
    }
    assert!(std::fs::read_to_string(in_repository("docs/gallery.md")).unwrap() == page, "docs/gallery.md {STALE}");
}

/// With small sizes, and without the one command that needs a model.
#[test]
fn the_readmes_commands_work_in_their_order() {
    let (scratch, readme) = (Scratch::new(), std::fs::read_to_string(in_repository("README.md")).unwrap());
    scratch.write("tools.json", std::fs::read(in_repository("examples/bike_shop.json")).unwrap());
    let blocks = readme.split("```").skip(1).step_by(2);
    let commands = blocks.flat_map(str::lines).filter_map(|line| line.split(" #").next()?.strip_prefix("turnsmith "));
    let commands: Vec<_> = commands.filter(|command| !command.starts_with("run ")).collect();
    assert!(commands.len() > 5);
    for command in commands {
        let sizes = if command.starts_with("generate") { "--train 18 --test 18" } else { "" };
        scratch.run(&format!("{command} {sizes}")).ok();
    }
}

#[test]
fn every_link_between_pages_leads_to_a_file() {
    let docs = std::fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "ARCHITECTURE.md"].map(in_repository));
    let link = regex::Regex::new(r"\]\(([\w./-]+)[#)]").unwrap();
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            assert!(page.with_file_name(&found[1]).exists(), "{}: {}", page.display(), &found[1]);
        }
    }
}
