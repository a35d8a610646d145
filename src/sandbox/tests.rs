//! The sandbox against a mock host, through a real worker process.

use std::cell::Cell;

use super::*;
use crate::base::value::{Text, Value, python};
use crate::engine::session::{Datum, ResultId};

/// Makes the test binary a worker: it runs only the test below, which sees the last argument.
pub const WORKER_ARGUMENTS: [&str; 4] =
    ["--exact", "sandbox::tests::a_worker_starts_on_first_use_and_is_kept", "--nocapture", WORKER_SUBCOMMAND];

#[test]
fn a_worker_starts_on_first_use_and_is_kept() {
    if std::env::args().skip(1).eq(WORKER_ARGUMENTS) {
        serve().unwrap();
    }
    let mut sandbox = Sandbox::default();
    assert!(sandbox.worker.is_none());
    let ids = ["x = 1", "1 / 0"].map(|code| {
        run(&mut sandbox, code);
        sandbox.worker.as_ref().unwrap().process.id()
    });
    assert_eq!(ids[0], ids[1]);
}

/// `search(n=…)` gives a result of that many rows, `show` records its argument, and `fail` has the named fault.
#[derive(Default)]
struct Mock {
    sizes: Vec<i64>,
    shown: Vec<String>,
    reads: Cell<usize>,
}

impl Host for Mock {
    fn has_tool(&self, name: &str) -> bool {
        ["search", "show", "fail", "wait"].contains(&name)
    }

    fn call(&mut self, tool: &str, positional: Vec<Datum>, named: Vec<(Text, Datum)>) -> Result<Datum, Fault> {
        match (tool, positional.into_iter().chain(named.into_iter().map(|(_, datum)| datum)).next().unwrap()) {
            ("search", Datum::Value(size)) => {
                self.sizes.push(size.as_i64().unwrap());
                return Ok(Datum::Result(ResultId(self.sizes.len() as u32 - 1)));
            }
            ("fail", Datum::Value(reason)) => {
                return Err(Fault::new(
                    serde_json::from_str(&python::repr(&reason)).unwrap(),
                    format!("a {reason} fault"),
                ));
            }
            ("wait", _) => std::thread::sleep(std::time::Duration::from_millis(2200)),
            (_, Datum::Value(value)) => self.shown.push(python::repr(&value)),
            (_, Datum::Result(ResultId(id))) => self.shown.push(format!("result {id}")),
        }
        Ok(Datum::Value(Value::Null))
    }

    fn rows(&self, ResultId(id): ResultId) -> Result<Vec<Value>, Fault> {
        self.reads.set(self.reads.get() + 1);
        let row = |at: i64| Value::Object([("price".into(), Value::Int(100 - at))].into());
        Ok((0..self.sizes[id as usize]).map(row).collect())
    }

    fn value(&self, id: ResultId) -> Result<Value, Fault> {
        Ok(Value::List(self.rows(id)?.into()))
    }

    fn summary(&self, ResultId(id): ResultId) -> String {
        format!("search {id}")
    }
}

fn run(sandbox: &mut Sandbox, code: &str) -> (Option<Fault>, Mock) {
    let mut host = Mock::default();
    let now = crate::base::value::time::parse_moment("2026-03-10T09:14:00");
    (sandbox.run(code, now, &mut host).unwrap().err(), host)
}

#[track_caller]
fn assert_reasons(cases: &[(&str, Reason)]) {
    let mut sandbox = Sandbox::default();
    for (code, reason) in cases {
        let fault = run(&mut sandbox, code).0;
        assert_eq!(fault.as_ref().map(|fault| fault.reason), Some(*reason), "{code}: {fault:?}");
        assert_eq!(run(&mut sandbox, "show(1)").1.shown, ["1"], "after {code}");
    }
}

#[test]
fn results_are_handles_whose_rows_are_fetched_once_and_only_when_read() {
    let code = "a, b = search(n=3), search(n=2)\nshow(a)\nshow(a.query_summary)\nshow(a == b)\n\
                b.search_results.sort(key=lambda row: row['price'])\nshow(b.search_results[0])\nshow(value=b)";
    let (fault, host) = run(&mut Sandbox::default(), code);
    assert_eq!(fault, None);
    assert_eq!(host.shown, ["result 0", "\"search 0\"", "False", "{\"price\": 99}", "result 1"]);
    assert_eq!(host.reads.get(), 1);
}

#[test]
fn a_generator_calls_no_more_tools_than_python_would() {
    let code = "next(r for r in (1, 2, 3) if len(search(n=r).search_results) > 1)\n\
                any(search(n=n).search_results for n in (0, 4, 5))\n\
                all(search(n=n * m).search_results for n in (6, 7) for m in (1, 0))";
    assert_eq!(run(&mut Sandbox::default(), code).1.sizes, [1, 2, 0, 4, 6, 0]);
}

/// The file is plain Python, so CPython can confirm that its assertions are true.
#[test]
fn python_that_models_write_behaves_as_in_cpython() {
    let mut sandbox = Sandbox::default();
    let cases = include_str!("cases.txt").split("\n\n");
    let faults: Vec<_> = cases.filter_map(|code| Some(format!("{code}\n{:?}", run(&mut sandbox, code).0?))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn callbacks_may_call_tools_and_the_clock_is_the_turns() {
    let code = "from datetime import *\ntool = search\n\
                show(max(map(lambda n: tool(n=n), [1, 3, 2]), key=lambda found: len(found.search_results)))\n\
                show([date.today() + timedelta(days=2), datetime.now(), datetime.today().time(), {1}])";
    let (fault, host) = run(&mut Sandbox::default(), code);
    assert_eq!(fault, None);
    assert_eq!(host.shown, ["result 1", r#"["2026-03-12", "2026-03-10T09:14:00", "09:14", [1]]"#]);
}

#[test]
fn each_failure_has_its_own_reason() {
    assert_reasons(&[
        ("fail('stale')", Reason::Stale),
        ("try:\n  fail('invalid_call')\nexcept Exception:\n  raise", Reason::InvalidCall),
        ("try:\n  fail('stale')\nexcept Exception:\n  {}['a']", Reason::Error),
        ("try:\n  fail('limit')\nexcept BaseException:\n  pass", Reason::Limit),
        ("for n in [1]:\n  book(n=n)", Reason::UnknownTool),
        ("book(n=len)", Reason::UnknownTool),
        ("show(missing)", Reason::Error),
        ("show([search(n=1)])", Reason::InvalidCall),
        ("show(float('nan'))", Reason::InvalidCall),
        ("search(n=1).rows", Reason::Error),
        ("search(n=1).first()", Reason::Error),
        ("None.search_results", Reason::Error),
        ("x = = 1", Reason::Syntax),
        ("return 1", Reason::Syntax),
    ]);
}

#[test]
fn an_error_names_the_line_that_the_model_wrote() {
    let code = "from datetime import (\n  date,\n  time,\n)\nx = '%d' % 1\nmin([], key=len)";
    assert!(run(&mut Sandbox::default(), code).0.unwrap().message.starts_with("line 6: ValueError"));
}

#[test]
fn what_the_prompt_lists_as_lacking_is_unsupported() {
    let uses = LACKS.iter().map(|&lack| match lack {
        "match" => "match 1:\n  case 1: pass".into(),
        "yield" => "def f():\n  yield 1".into(),
        "async" => "import asyncio".into(),
        "class A(B)" => "class A(Exception): pass".into(),
        _ if lack.starts_with('@') => format!("class A:\n  {lack}\n  def f(self): pass"),
        _ => format!("{lack}('a')"),
    });
    let others = [
        "import os",
        "from pathlib import Path",
        "import heapq\nheapq.heapify([])",
        "(1).bit_length()",
        "{1} < {1, 2} < {1, 2, 3}",
        "import math\nmath.dist",
    ];
    let uses: Vec<String> = uses.chain(others.map(String::from)).collect();
    assert_reasons(&uses.iter().map(|code| (code.as_str(), Reason::Unsupported)).collect::<Vec<_>>());
    assert_eq!(run(&mut Sandbox::default(), &format!("import {}", MODULES.join(", "))).0, None);
}

#[test]
fn code_past_a_limit_costs_only_its_own_run() {
    assert_reasons(&[
        ("while True:\n  try: pass\n  except BaseException: pass", Reason::Limit),
        ("x = 7**300000000", Reason::Limit),
        ("x = [0]\nwhile True: x = x + x", Reason::Limit),
        ("x = 'a' * 10**10", Reason::Limit),
        ("def f(): f()\nf()", Reason::Limit),
        ("show('a' * 10**7)", Reason::Limit),
        ("x = []\nfor _ in range(500): x = [x]\nshow(x)", Reason::Limit),
        (&"[".repeat(100_000), Reason::Limit),
    ]);
}

#[test]
fn time_spent_waiting_is_not_counted() {
    assert_eq!(run(&mut Sandbox::default(), "wait(1)\nshow(1)").0, None);
}

#[test]
fn nothing_is_left_from_an_earlier_run() {
    let mut sandbox = Sandbox::default();
    assert_eq!(run(&mut sandbox, "import math\nx = 1\nshow = len").0, None);
    assert_eq!(run(&mut sandbox, "show(x)").0.unwrap().reason, Reason::Error);
    for _ in 0..3 {
        assert_eq!(run(&mut sandbox, "x = 'a' * 100_000_000\nfor _ in range(200_000): pass").0, None);
    }
}

#[test]
fn a_worker_that_died_between_runs_is_replaced() {
    let mut sandbox = Sandbox::default();
    run(&mut sandbox, "pass");
    sandbox.worker.as_mut().unwrap().cause_of_death();
    assert_eq!(run(&mut sandbox, "show(1)").0, None);
}

#[test]
#[cfg(target_os = "linux")]
fn the_worker_has_no_environment_but_the_loaders() {
    let mut sandbox = Sandbox::default();
    run(&mut sandbox, "pass");
    let id = sandbox.worker.as_ref().unwrap().process.id();
    let environment = std::fs::read_to_string(format!("/proc/{id}/environ")).unwrap();
    let names = environment.split_terminator('\0').map(|entry| entry.split_once('=').unwrap().0);
    assert_eq!(names.filter(|name| *name != "LD_LIBRARY_PATH").collect::<Vec<_>>(), [] as [&str; 0]);
}

#[test]
fn a_command_that_is_no_worker_is_our_error_and_not_the_replys() {
    let lists_tests = WorkerCommand { arguments: vec!["--list".into()], ..WorkerCommand::own() };
    for command in [lists_tests, WorkerCommand { program: "no/such/program".into(), arguments: Vec::new() }] {
        let error = (Sandbox { command, worker: None }).run("pass", None, &mut Mock::default()).unwrap_err();
        assert!(error.to_string().starts_with("cannot start"), "{error}");
    }
}
