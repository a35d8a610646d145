//! Replies that run away or pass a limit, through the whole command and with its memory capped.

use serde_json::{Value as Json, json};

use crate::command::Scratch;
use crate::t1::{folder, tagged};

const GOLD: &str = "for city in ['Boston']:\n  save_to_cache(key='a', value=search_attractions(city=city))";
/// Two calls.
const SEARCH: &str = "save_to_cache(key='a', value=search_attractions(city='Boston'))\n";
const READ: &str = "get_results_from_cache(key='a')\n";

/// Each reply answers a search for Boston's sights, and a right reply follows it. It must pass where the reason is
/// empty, and otherwise fail with that reason and an explanation that holds the words.
fn assert_verdicts(cases: &[(Json, &str, &str)]) {
    let scratch = folder(&vec![(GOLD, ""); cases.len() * 2]);
    let replies = cases.iter().flat_map(|(reply, ..)| [reply.clone(), json!(tagged(GOLD))]);
    let line = |(turn, reply)| format!("{}\n", json!({"id": "attraction/a/7", "turn": turn, "reply": reply}));
    scratch.write("replies", (1..).zip(replies).map(line).collect::<String>());
    scratch.run_capped("check t1 --layout t1 --replies replies --details details").ok();
    let details = scratch.lines("details");
    assert_eq!(details.len(), cases.len() * 2);
    for ((_, reason, words), lines) in cases.iter().zip(details.chunks(2)) {
        let field = |name: &str| lines[0][name].as_str().unwrap_or_default();
        assert!(field("reason") == *reason && field("explanation").contains(words), "{reason} {words}: {}", lines[0]);
        assert_eq!(lines[1]["pass"], true, "{}", lines[1]);
    }
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 3, "a reply made a file");
}

fn code(text: impl AsRef<str>) -> Json {
    json!(tagged(text.as_ref()))
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

fn native(count: usize, arguments: &str) -> Json {
    json!({"tool_calls": vec![json!({"name": "search_attractions", "arguments": arguments}); count]})
}

#[test]
fn a_runaway_reply_costs_its_own_turn_and_touches_nothing() {
    assert_verdicts(&[
        (code("while True: pass"), "limit", "2 s"),
        (code("x = 7**30000000"), "limit", ""),
        (code("x = [0]\nwhile True: x = x + x"), "limit", "256 MB"),
        (code("x = [0]\n".to_owned() + &"x = [x, x]\n".repeat(60)), "limit", "memory"),
        (code("def f(n): return f(n + 1)\nf(0)"), "limit", "RecursionError"),
        (code(nested(100_000)), "limit", "64 KB"),
        (code("1+".repeat(30_000) + "1"), "limit", "100 deep"),
        (code("import os\nos.mkdir('touched')"), "unsupported", "os"),
        (code("from os import environ"), "unsupported", "os"),
        (code("import socket"), "unsupported", "socket"),
        (code("open('touched', 'w').write('x')"), "unsupported", "open"),
        (code("open('replies').read()"), "unsupported", "open"),
    ]);
}

#[test]
fn a_reply_at_a_limit_passes_and_one_past_it_fails_with_the_limits_name() {
    let padded = |text: &str, size: usize| format!("{text}{}", "#".repeat(size - text.len()));
    let boston = r#"{"city": "Boston"}"#;
    let repeated =
        |count: usize| code(format!("{SEARCH}for _ in range({count} - 2):\n  try: {READ}  except BaseException: pass"));
    assert_verdicts(&[
        (json!(padded(&tagged(SEARCH), 1 << 20)), "", ""),
        (json!(padded(&tagged(SEARCH), (1 << 20) + 1)), "limit", "1 MB"),
        (json!({"content": "x".repeat(40 << 20)}), "limit", "1 MB"),
        (code(padded(SEARCH, 64 << 10)), "", ""),
        (code(padded(SEARCH, (64 << 10) + 1)), "limit", "64 KB"),
        (code(format!("{SEARCH}x = {}", nested(100))), "", ""),
        (code(format!("{SEARCH}x = {}", nested(102))), "limit", "100 deep"),
        (native(1, &format!(r#"{{"city": {}}}"#, nested(100_000))), "limit", "100 deep"),
        (code(SEARCH.to_owned() + &READ.repeat(998)), "", ""),
        (code(SEARCH.to_owned() + &READ.repeat(999)), "limit", "1000 tool calls"),
        (repeated(1000), "", ""),
        (repeated(1001), "limit", "1000 tool calls"),
        (native(1000, boston), "wasted_calls", "999"),
        (native(1001, boston), "limit", "1000 tool calls"),
        (code(format!("{SEARCH}x = 'a' * 100_000_000")), "", ""),
        (code(format!("{SEARCH}x = 'a' * 300_000_000")), "limit", "256 MB"),
    ]);
}

#[test]
fn a_result_may_have_a_million_rows_and_no_more() {
    let scratch = Scratch::new();
    scratch.write(
        "many/pack.toml",
        r#"format = 1
        name = "many"
        entity.item = { rows = 1, columns = { n = { kind = "integer", draw = "1" }, m = { kind = "integer", draw = "1" } } }
        tool.list_items = { kind = "search", entity = "item", parameters = { n = { test = "at_most", required = true } } }
        mix.all = { intents = ["list_items"] }"#,
    );
    scratch.write("items.csv", format!("n,m\n{}{}3,0\n", "1,0\n".repeat(20_000), "2,0\n".repeat(980_000)));
    let plans = [
        ("list_items(n=2)", ""),
        ("list_items(n=3)", "1000000 rows"),
        ("set(list_items(n=2).search_results)", "1000000 cells"),
        ("for _ in range(1000): list_items(n=2)", "rows in all"),
        ("assert len(list_items(n=1).search_results) == 20000", ""),
    ];
    scratch.write("plans", plans.map(|(plan, _)| format!("{}\n", json!({"id": plan, "plan": plan}))).concat());
    scratch.write("out", scratch.run_capped("exec plans --domain ./many --data item=items.csv").ok().out);
    let lines = scratch.lines("out");
    assert_eq!(lines.len(), plans.len());
    for ((_, words), line) in plans.iter().zip(lines) {
        assert_eq!(line["ok"], words.is_empty(), "{line}");
        assert!(
            words.is_empty() || line["reason"] == "limit" && line["error"].as_str().unwrap().contains(words),
            "{line}"
        );
    }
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
