//! Whatever stops `generate`, a folder holds the old dataset, the new one, or one that every command refuses.
#![cfg(unix)]

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Instant;

use crate::command::{Scratch, cap};

const NEW: &str = "generate --domain @repo/tests/packs/library --seed 2 --train 150 --test 3 --force";
const OLD: &str = "generate --domain @repo/tests/packs/library --seed 1 --test 2 --force";

#[test]
fn a_run_that_is_stopped_at_any_moment_leaves_a_whole_dataset_and_can_be_run_again() {
    let scratch = Scratch::new();
    let start = Instant::now();
    scratch.run(&format!("{NEW} --out new")).ok();
    let duration = start.elapsed();
    scratch.run(&format!("{OLD} --out old")).ok();
    let [old, new] = ["old", "new"].map(|folder| scratch.run(&format!("show {folder}")).ok().out);
    for moment in 0..8 {
        let (out, has_earlier) = (format!("out{moment}"), moment % 4 < 3);
        if has_earlier {
            scratch.run(&format!("{OLD} --out {out}")).ok();
        }
        let mut child = scratch.command(&format!("{NEW} --out {out}")).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(duration * moment / 7);
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe { libc::kill(child.id() as i32, [libc::SIGKILL, libc::SIGINT][moment as usize % 2]) };
        child.wait().unwrap();
        let shown = scratch.run(&format!("show {out}"));
        if has_earlier || shown.status == 0 {
            assert!([&old, &new].contains(&&shown.ok().out));
            scratch.run(&format!("audit {out}")).ok();
        }
        scratch.run(&format!("{NEW} --out {out}")).ok();
        assert_eq!(scratch.files(&out), scratch.files("new"));
    }
}

#[test]
fn a_disk_that_fills_up_gives_an_error_and_leaves_the_earlier_dataset() {
    let scratch = Scratch::new();
    scratch.run(&format!("{OLD} --out data")).ok();
    scratch.write("data/notes.txt", "Mine");
    let before = scratch.files("data");
    for room in [100, 200_000] {
        let mut command = scratch.command(&format!("{NEW} --out data"));
        // SAFETY: both calls may be made between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                cap(libc::RLIMIT_FSIZE as _, room)
            })
        };
        assert_eq!(command.output().unwrap().status.code(), Some(2));
        assert_eq!(scratch.files("data"), before);
    }
    assert!(scratch.run("generate --test 1 --out data").refused().contains("--force"));
    scratch.run(&format!("{NEW} --out data")).ok();
    assert_eq!(scratch.read("data/notes.txt"), "Mine");
}

#[test]
fn a_split_that_was_cut_short_is_refused_by_every_reader() {
    let scratch = Scratch::new();
    scratch.run(&format!("{OLD} --out data")).ok();
    scratch.run("export data --format gold --out gold").ok();
    scratch.write("data/test.jsonl", scratch.read("data/test.jsonl").split_inclusive('\n').next().unwrap());
    for command in ["show data", "check data --replies gold", "export data --format trl --out trl"] {
        assert!(scratch.run(command).refused().contains("was written with"));
    }
    assert_eq!(scratch.run("audit data").status, 1);
}
