//! No command loses a file: each output is tried against a user's file, an edited export, and each input.
#![cfg(unix)]

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use crate::command::{Ran, Scratch};
use crate::server::{Response, Server};

const SCENARIOS: &str = "benchmark_scenarios_multiturn.json";

/// A small dataset of a small pack, which is quick to open, with its gold.
fn prepared() -> Scratch {
    let scratch = Scratch::new();
    scratch.run("generate --domain @repo/tests/packs/library --train 2 --test 3 --turns 2..3 --out data").ok();
    scratch.run("export data --format gold --out gold").ok();
    scratch.run("export data --format paired --out paired").ok();
    scratch
}

fn append(scratch: &Scratch, name: &str) {
    File::options().append(true).open(scratch.path(name)).unwrap().write_all(b"\n").unwrap();
}

#[track_caller]
fn assert_changes_nothing(scratch: &Scratch, command: &str, cause: &str) {
    let before = scratch.files("");
    let error = scratch.run(command).refused();
    assert!(error.contains(cause), "{command}: {error}");
    assert_eq!(scratch.files(""), before, "{command}");
}

/// `file` is one that `command` writes.
fn assert_follows_the_rule(scratch: &Scratch, command: &str, file: &str) {
    scratch.write(file, "Mine");
    assert_changes_nothing(scratch, command, "--force");
    scratch.run(&format!("{command} --force")).ok();
    assert_ne!(std::fs::read(scratch.path(file)).unwrap(), b"Mine", "{command}");
    scratch.run(command).ok();
    append(scratch, file);
    assert_changes_nothing(scratch, command, "--force");
}

#[test]
fn every_output_replaces_a_users_file_or_an_edited_one_only_by_force() {
    let scratch = prepared();
    for format in ["gold", "states", "prompts", "trl", "openai", "sharegpt"] {
        let file = format!("{format}.jsonl");
        assert_follows_the_rule(&scratch, &format!("export data --format {format} --split test --out {file}"), &file);
    }
    for (command, file) in [
        ("export data --format prompts --out p.parquet", "p.parquet"),
        ("export data --format trl --out trl", "trl/test.jsonl"),
        ("export data --format trl --out card", "card/README.md"),
        ("export data --format openai --out openai", "openai/train.jsonl"),
        ("export data --format sharegpt --out sharegpt", "sharegpt/dataset_info.json"),
        ("export data --format bfcl --out bfcl", "bfcl/possible_answer/BFCL_v4_multiple.json"),
        ("export data --format paired --out pair", "pair/tools_catalog_multiturn.json"),
        ("export data --format xlsx --out e.xlsx", "e.xlsx"),
        ("check data --replies gold --details details", "details"),
        ("check data --replies gold --details fresh --report report", "report"),
        ("check data --replies gold --suggest-recipe recipe", "recipe"),
        ("review @repo/tests/fixtures/paired --annotate a.xlsx", "a.xlsx"),
        ("convert paired c.xlsx", "c.xlsx"),
        ("convert paired copy", &format!("copy/{SCENARIOS}")),
        ("template --out t.xlsx", "t.xlsx"),
        ("import @repo/examples/bike_shop.json --out shop", "shop/en.toml"),
        ("domain new pack", "pack/pack.toml"),
    ] {
        assert_follows_the_rule(&scratch, command, file);
    }
}

#[test]
fn no_output_replaces_an_input_by_any_name_even_by_force() {
    let scratch = prepared();
    scratch.run("export data --format bfcl --out bfcl").ok();
    scratch.run("convert paired book.xlsx").ok();
    scratch.write("system", "Be brief.");
    let run = "run --base-url http://127.0.0.1:1 --model m --system system --out";
    let mut cases: Vec<(String, String)> = Vec::new();
    let of_data = ["data/test.jsonl", "data/validation.jsonl", "data/README.md", "data/manifest.json"];
    for input in of_data.into_iter().chain(["data/packs/library/en.toml", "gold"]) {
        for flag in ["--details", "--report", "--suggest-recipe"] {
            cases.push((format!("check data --replies gold {flag}"), input.into()));
        }
        cases.push(("export data --format prompts --dialect calls --replies gold --out".into(), input.into()));
    }
    cases.extend(["system", "data/README.md"].map(|input| (run.replacen(' ', " data ", 1), input.into())));
    cases.push(("export data --format prompts --system system --out".into(), "system".into()));
    let questions = "bfcl/BFCL_v4_multiple.json --layout bfcl";
    for (source, input) in [
        ("paired --layout paired", format!("paired/{SCENARIOS}")),
        ("book.xlsx --layout paired", "book.xlsx".into()),
        (questions, "bfcl/BFCL_v4_multiple.json".into()),
        (questions, "bfcl/possible_answer/BFCL_v4_multiple.json".into()),
    ] {
        cases.push((format!("export {source} --format gold --out"), input.clone()));
        cases.push((format!("check {source} --replies gold --details"), input.clone()));
        cases.push((run.replacen(' ', &format!(" {source} "), 1), input));
    }
    for command in
        ["review book.xlsx --annotate", "convert book.xlsx", "export book.xlsx --layout paired --format xlsx --out"]
    {
        cases.push((command.into(), "book.xlsx".into()));
    }
    cases.extend(
        ["convert paired", "export paired --layout paired --format paired --out"].map(|c| (c.into(), "paired".into())),
    );
    for (command, input) in cases {
        assert_changes_nothing(&scratch, &format!("{command} {input} --force"), "an input");
    }

    symlink("gold", scratch.path("soft")).unwrap();
    std::fs::hard_link(scratch.path("gold"), scratch.path("hard")).unwrap();
    for name in ["soft", "hard", "data/../gold", "new/../gold", scratch.path("gold").to_str().unwrap()] {
        assert_changes_nothing(&scratch, &format!("check data --replies gold --force --details {name}"), "an input");
    }
    assert!(!scratch.path("new").exists());
    let mut piped = scratch.command("check data --replies - --details gold --force");
    piped.stdin(File::open(scratch.path("gold")).unwrap());
    assert!(Ran::of(piped).refused().contains("an input"));
    assert_changes_nothing(&scratch, "check data --replies gold --details both --report ./both", "two outputs");
    assert_changes_nothing(&scratch, "generate data/packs/recipe.toml --test 9 --out data --force", "an input");
    scratch.run("generate data/packs/recipe.toml --out data --force").ok();
}

#[test]
fn a_derived_file_gives_way_to_another_and_a_copy_of_it_only_to_the_same_bytes() {
    let scratch = prepared();
    scratch.write("copy", scratch.read("gold"));
    scratch.run("export data --format gold --out copy").ok();
    assert_changes_nothing(&scratch, "export data --format states --out copy", "--force");

    std::fs::set_permissions(scratch.path("gold"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("gold", scratch.path("link")).unwrap();
    scratch.run("export data --format states --out link").ok();
    assert!(scratch.read("gold").contains("\"cache\"") && scratch.path("link").is_symlink());
    assert_eq!(scratch.path("gold").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    symlink("copy", scratch.path("to-mine")).unwrap();
    assert_changes_nothing(&scratch, "export data --format states --out to-mine", "--force");
    for _ in 0..2 {
        scratch.run("check data --replies copy --report data/report.html").ok();
    }
}

#[test]
fn a_models_replies_are_never_derived_even_in_a_file_that_held_the_gold() {
    let (scratch, server) = (prepared(), Server::start(|_| Response::text("Hello")));
    let run = format!("run data --base-url {} --model m --out gold", server.url);
    assert_changes_nothing(&scratch, &run, "--force");
    scratch.run(&format!("{run} --force")).ok();
    assert_changes_nothing(&scratch, "export data --format gold --out gold", "--force");
}

#[test]
fn devices_pipes_and_redirections_are_written_in_place() {
    let scratch = prepared();
    assert_eq!(scratch.run("export data --format gold --out /dev/stdout").ok().out, scratch.read("gold"));
    scratch.run("check data --replies gold --details /dev/null --report /dev/null").ok();
    scratch.write("log", "Mine\n");
    let mut appending = scratch.command("export data --format gold --out /dev/stdout");
    appending.stdout(File::options().append(true).open(scratch.path("log")).unwrap());
    Ran::of(appending).ok();
    assert_eq!(scratch.read("log"), format!("Mine\n{}", scratch.read("gold")));

    let pipe = scratch.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    scratch.run("export data --format gold --out pipe").ok();
    assert_eq!(reader.join().unwrap(), scratch.read("gold"));
}

#[test]
fn a_folder_holds_one_export() {
    let scratch = Scratch::new();
    scratch.run("generate --train 4 --validation 2 --test 9 --out three").ok();
    scratch.run("generate --mix attraction --turns 1 --test 1 --out one").ok();
    for (format, stale) in [
        ("trl", "train.jsonl"),
        ("sharegpt", "train.jsonl"),
        ("bfcl", "BFCL_v4_parallel_multiple.json"),
        ("t1", "hotel/train/dialogues.csv"),
    ] {
        let export = |data: &str, out: &str| format!("export {data} --format {format} --out {out}");
        for (data, out) in [("three", "mixed"), ("one", "mixed"), ("one", format)] {
            scratch.run(&export(data, out)).ok();
        }
        assert_eq!(scratch.files("mixed"), scratch.files(format), "{format}");
        scratch.write(&format!("mixed/{stale}"), "Mine");
        assert_changes_nothing(&scratch, &export("one", "mixed --force"), stale);
        std::fs::remove_dir_all(scratch.path("mixed")).unwrap();
    }
    for input in ["t1/attraction/test/dialogues.csv", "t1/ontology/single-domain/t1_hotel_data.csv"] {
        assert_changes_nothing(
            &scratch,
            &format!("export t1 --layout t1 --format gold --force --out {input}"),
            "an input",
        );
        assert_follows_the_rule(&scratch, "export one --format t1 --out t1", input);
        std::fs::remove_file(scratch.path(input)).unwrap();
        scratch.run("export one --format t1 --out t1").ok();
    }
}

#[test]
fn a_further_part_does_not_replace_an_edited_card() {
    let (scratch, part) =
        (Scratch::new(), "generate --domain @repo/tests/packs/library --test 4 --out data --parts 2 --part");
    scratch.run(&format!("{part} 1")).ok();
    append(&scratch, "data/README.md");
    assert_changes_nothing(&scratch, &format!("{part} 2"), "README.md");
}

#[test]
fn a_signal_leaves_nothing_and_the_next_export_clears_what_a_kill_left() {
    let scratch = prepared();
    // The report is a pipe that nobody reads, so this command waits with its details begun.
    assert!(std::process::Command::new("mkfifo").arg(scratch.path("pipe")).status().unwrap().success());
    let waiting = "check data --replies gold --details new/out/details --report pipe";
    let endless = "generate --domain @repo/tests/packs/library --train 100000000 --threads 1 --out new/out";
    let found = || std::fs::read_dir(scratch.path("new/out")).into_iter().flatten().map(|entry| entry.unwrap().path());
    let stop = |command: &str, signal| -> PathBuf {
        let mut command = scratch.command(command);
        // SAFETY: `signal` may be called between fork and exec. A background job starts with SIGINT ignored.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        let begun = loop {
            assert!(child.try_wait().unwrap().is_none());
            match found().next() {
                Some(begun) => break begun,
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        };
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        begun
    };
    for command in [waiting, endless] {
        for signal in [libc::SIGINT, libc::SIGTERM] {
            stop(command, signal);
            assert!(!scratch.path("new").exists(), "{command}");
        }
    }
    std::fs::write(stop(waiting, libc::SIGKILL), "half").unwrap();
    scratch.run("export data --format gold --out new/out/details").ok();
    assert_eq!(found().collect::<Vec<_>>(), [scratch.path("new/out/details")]);
}

#[test]
fn an_export_that_could_not_be_read_back_is_refused_and_leaves_nothing() {
    let scratch = Scratch::new();
    scratch.run("generate --mix attraction --turns 1 --test 3 --out data").ok();
    let manifest = scratch.read("data/manifest.json");
    let mut many: serde_json::Value = serde_json::from_str(&manifest).unwrap();
    many["turns"]["test"] = 40_001.into();
    scratch.write("data/manifest.json", many.to_string());
    assert_changes_nothing(&scratch, "export data --format xlsx --out book.xlsx", "limit of 40000");

    scratch.write("data/manifest.json", manifest);
    scratch.write("system", "x".repeat(1 << 20));
    scratch.run("generate --domain @repo/tests/packs/library --test 200 --turns 4..6 --out long").ok();
    assert_changes_nothing(&scratch, "export long --format bfcl --system system --out bfcl", "256 MB");
    assert!(!scratch.path("bfcl").exists());
}
