//! docs/your-own-domain.md, followed from top to bottom.

use crate::command::{Scratch, each_turn};

const PAGE: &str = include_str!("../docs/your-own-domain.md");

/// A block marked `file=NAME` is added to that file, and each line of one marked `sh` is run.
#[test]
fn the_tutorial_leads_from_an_empty_folder_to_a_score() {
    let (scratch, mut printed) = (Scratch::new(), String::new());
    for block in PAGE.split("```").skip(1).step_by(2) {
        let (heading, text) = block.split_once('\n').unwrap();
        if let Some((_, name)) = heading.split_once(" file=") {
            scratch.write(name, std::fs::read_to_string(scratch.path(name)).unwrap_or_default() + text);
            continue;
        }
        assert_eq!(heading.trim(), "sh");
        for line in text.lines() {
            printed += &scratch.run(line.strip_prefix("turnsmith ").unwrap()).ok().out;
        }
    }
    assert!(printed.contains("bikes: 0 faults, 0 warnings"), "{printed}");
    let outline = scratch.run("domain show bikes --json").ok().json();
    assert_eq!(outline["tools"].as_array().unwrap().len(), 6);
    let dialogues = scratch.lines("output/bikes/test.jsonl");
    assert_eq!((dialogues.len(), each_turn(&dialogues).count()), (20, scratch.lines("gold.jsonl").len()));
}
