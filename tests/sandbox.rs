//! Replies that run away, through the whole command.

use serde_json::json;

use crate::t1::{folder, tagged};

const GOLD: &str = "for city in ['Boston']:\n  save_to_cache(key='a', value=search_attractions(city=city))";

#[test]
fn a_runaway_reply_costs_its_own_turn_and_touches_nothing() {
    let runaways = [
        ("while True: pass".into(), "limit"),
        ("x = 7**30000000".into(), "limit"),
        ("x = [0]\nwhile True: x = x + x".into(), "limit"),
        ("def f(n): return f(n + 1)\nf(0)".into(), "limit"),
        ("[".repeat(100_000) + &"]".repeat(100_000), "limit"),
        ("1+".repeat(30_000) + "1", "limit"),
        ("import os\nos.mkdir('touched')".into(), "unsupported"),
        ("open('touched', 'w').write('x')".into(), "unsupported"),
    ];
    let replies: Vec<String> =
        runaways.iter().flat_map(|(code, _): &(String, _)| [tagged(code), tagged(GOLD)]).collect();
    let scratch = folder(&replies.iter().map(|reply| (GOLD, reply.as_str())).collect::<Vec<_>>());
    scratch.run("check t1 --layout t1 --details details").ok();
    let reasons: Vec<_> = scratch.lines("details").iter().map(|line| line["reason"].clone()).collect();
    assert_eq!(reasons, runaways.iter().flat_map(|(_, reason)| [json!(reason), json!(null)]).collect::<Vec<_>>());
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 2, "only the folder and the details are there");
}

#[cfg(target_os = "linux")]
mod workers {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;
    use std::time::Duration;

    use crate::command::Scratch;

    /// The parent of a process that has not ended.
    fn parent(process: &str) -> Option<u32> {
        let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let (state, rest) = stat.rsplit_once(") ")?.1.split_once(' ')?;
        rest.split(' ').next()?.parse().ok().filter(|_| state != "Z")
    }

    #[test]
    fn no_worker_outlives_its_command_even_if_that_is_killed() {
        for (killed, last_plan) in [(false, "pass"), (true, "pass"), (true, "while True: pass")] {
            let scratch = Scratch::new();
            let mut command = scratch.command("exec -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let (mut input, mut output) =
                (command.stdin.take().unwrap(), BufReader::new(command.stdout.take().unwrap()));
            writeln!(input, r#"{{"id": 1, "plan": "x = len([])"}}"#).unwrap();
            output.read_line(&mut String::new()).unwrap();
            let mut processes =
                std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name().into_string().unwrap());
            let worker = processes.find(|id| parent(id) == Some(command.id())).unwrap();
            writeln!(input, r#"{{"id": 2, "plan": "{last_plan}"}}"#).unwrap();
            std::thread::sleep(Duration::from_millis(100));
            if killed {
                command.kill().unwrap();
            }
            drop(input);
            command.wait().unwrap();
            let has_ended = |_| {
                std::thread::sleep(Duration::from_millis(10));
                parent(&worker).is_none()
            };
            assert!((0..3000).any(has_ended), "{last_plan}");
        }
    }
}
