//! docs/your-own-domain.md, followed from top to bottom.

use crate::command::Scratch;
use crate::server::{Response, Server};

const PAGE: &str = include_str!("../docs/your-own-domain.md");
/// Where the page has the reader's model.
const ENDPOINT: &str = "http://localhost:8000/v1";

/// A block marked `file=NAME` is added to that file, and each line of one marked `sh` is run.
#[test]
fn the_tutorial_leads_from_an_empty_folder_to_a_score() {
    let (scratch, server) = (Scratch::new(), Server::start(|_| Response::text("Sure.")));
    let mut printed = String::new();
    for block in PAGE.split("```").skip(1).step_by(2) {
        let (heading, text) = block.split_once('\n').unwrap();
        if let Some((_, name)) = heading.split_once(" file=") {
            scratch.write(name, std::fs::read_to_string(scratch.path(name)).unwrap_or_default() + text);
            continue;
        }
        assert_eq!(heading.trim(), "sh");
        for line in text.lines() {
            assert_eq!(line.contains("--base-url"), line.contains(ENDPOINT), "{line}");
            let arguments = line.strip_prefix("turnsmith ").unwrap().replace(ENDPOINT, &server.url);
            printed += &scratch.run(&arguments).ok().out;
        }
    }
    assert!(printed.contains("3 of 3 tools") && printed.contains("bikes: 0 faults, 0 warnings"), "{printed}");
    for (dataset, tools) in [("shop", 3), ("bikes", 6)] {
        let outline = scratch.run(&format!("domain show {dataset} --json")).ok().json();
        assert_eq!(outline["tools"].as_array().unwrap().len(), tools);
        assert_eq!(scratch.lines(&format!("output/{dataset}/test.jsonl")).len(), 20);
    }
    assert_eq!(scratch.lines("replies.jsonl").len(), scratch.lines("gold.jsonl").len());
    assert!(scratch.read("report.html").contains("<html"));
}
