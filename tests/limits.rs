//! Input past a limit is refused by name, under a memory cap. The limits on replies and plans are in `sandbox`.

use std::fs::File;
use std::io::{Read, Write};

use serde_json::json;

use crate::command::Scratch;

#[track_caller]
fn assert_refused(scratch: &Scratch, arguments: &str, limit: &str) {
    let error = scratch.run_capped(arguments).refused();
    assert!(error.contains("limit") && error.contains(limit), "{error}");
}

/// The file takes no room on the disk.
fn write_empty(scratch: &Scratch, name: &str, bytes: u64) {
    File::create(scratch.path(name)).unwrap().set_len(bytes).unwrap();
}

fn with_rules(rules: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run("domain new pack").ok();
    let words = scratch.read("pack/en.toml").replace("\"shelved under {{ value }}\"", "\"{{ rule0 }} {{ value }}\"");
    scratch.write("pack/en.toml", format!("{words}\n[rule]\n{rules}"));
    scratch
}

#[test]
fn a_dialogue_has_at_most_200_turns() {
    assert_refused(&Scratch::new(), "generate --turns 2..201", "200");
}

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let scratch = Scratch::new();
    scratch.run("domain new pack").ok();
    for (file, megabytes, command) in [
        ("pack/en.toml", 16, "generate --domain pack"),
        ("recipe.toml", 16, "generate recipe.toml"),
        ("tools.json", 256, "import tools.json --out shop"),
        ("hotels.csv", 4096, "generate --data hotel=hotels.csv"),
    ] {
        write_empty(&scratch, file, (megabytes << 20) + 1);
        assert_refused(&scratch, command, &format!("{megabytes} MB"));
    }
}

#[test]
fn rules_nest_at_most_32_deep() {
    let chain: String = (0..40).map(|depth| format!("rule{depth} = ['{{{{ rule{} }}}}']\n", depth + 1)).collect();
    assert_refused(&with_rules(&format!("{chain}rule40 = ['in']")), "generate --domain pack --test 50", "32");
}

#[test]
fn one_render_gives_at_most_64_kb() {
    let doubling: String =
        (0..20).map(|depth| format!("rule{depth} = ['{{{{ rule{0} }}}} {{{{ rule{0} }}}}']\n", depth + 1)).collect();
    assert_refused(
        &with_rules(&format!("{doubling}rule20 = ['filed under']")),
        "generate --domain pack --test 50",
        "64 KB",
    );
}

#[test]
fn a_catalog_has_at_most_5000_tools() {
    let scratch = Scratch::new();
    let tool = |number| json!({"name": format!("get_{number}"), "description": "Gets it.", "parameters": {}});
    scratch.write("tools.json", json!((0..5001).map(tool).collect::<Vec<_>>()).to_string());
    assert_refused(&scratch, "import tools.json --out shop", "000");
}

#[test]
fn a_workbook_unpacks_to_at_most_256_mb() {
    let scratch = Scratch::new();
    let mut archive = zip::ZipWriter::new(File::create(scratch.path("book.xlsx")).unwrap());
    archive.start_file("xl/worksheets/sheet1.xml", zip::write::SimpleFileOptions::default()).unwrap();
    let mut spaces = Vec::new();
    std::io::repeat(b' ').take(1 << 20).read_to_end(&mut spaces).unwrap();
    (0..257).for_each(|_| archive.write_all(&spaces).unwrap());
    archive.finish().unwrap();
    assert_refused(&scratch, "review book.xlsx", "256 MB");
}
