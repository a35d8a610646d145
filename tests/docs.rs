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

/// As the manual's table lists them.
fn moves() -> Vec<&'static str> {
    let section = include_str!("../docs/datasets.md").split("\n## ").find(|part| part.starts_with("Moves")).unwrap();
    let cells = section.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    cells.flat_map(|(names, _)| names.split("`, `")).collect()
}

/// The shortest start of a dialogue that ends in the move.
fn excerpt(dialogues: &[Json], name: &str) -> Option<String> {
    let has_move = |turn: &Json| turn["moves"].as_array().unwrap().iter().any(|known| known == name);
    let turns = dialogues.iter().map(|dialogue| dialogue["turns"].as_array().unwrap());
    turns.filter_map(|turns| quoted(&turns[..=turns.iter().position(has_move)?])).min_by_key(String::len)
}

fn quoted(shown: &[Json]) -> Option<String> {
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
        "# Gallery\n\nA sample of each [move](datasets.md#moves), with the gold of the last turn. `tests/docs.rs` generates \
         this page.\n",
    );
    for name in moves() {
        let sample = english.iter().find_map(|dialogues| excerpt(dialogues, name)).expect(name);
        _ = write!(page, "\n## {name}\n\n{sample}");
    }
    _ = write!(page, "\n## In Korean\n\n{}", excerpt(&korean, "confirm").unwrap());
    let turns = english.iter().flat_map(|dialogues| crate::command::each_turn(dialogues));
    let made: BTreeSet<_> = turns.flat_map(|turn| turn["moves"].as_array().unwrap()).map(Json::as_str).collect();
    assert_eq!(made, moves().into_iter().map(Some).collect());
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

/// What a link to each heading of a page ends in.
fn anchors(page: &str) -> BTreeSet<String> {
    let headings = page.lines().filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '));
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

#[test]
fn every_link_between_pages_leads_to_a_file_and_its_heading() {
    let docs = std::fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(in_repository));
    let link = regex::Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has =
                |anchor: regex::Match| anchors(&std::fs::read_to_string(&target).unwrap()).contains(anchor.as_str());
            assert!(target.exists() && found.get(2).is_none_or(has), "{}: {}", page.display(), &found[0]);
        }
    }
}
