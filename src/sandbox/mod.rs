//! Runs a model's free-form Python in Monty, in a worker process that can be killed.
//!
//! The worker holds the interpreter and nothing else. Tools, rows and the cache stay with the caller's [`Host`], and
//! each use of them is a message over the worker's pipes.

mod code;
mod convert;
mod gaps;
mod interpreter;
mod prelude;
mod protocol;
mod rewrite;
#[cfg(test)]
mod tests;
mod undefined;
mod watchdog;
mod worker;

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::OnceLock;

use chrono::NaiveDateTime;

pub use self::code::{Code, Syntax};
pub use self::gaps::{LACKS, MODULES};
use self::protocol::{FromWorker, Pipe, READY, ToWorker};
pub use self::worker::serve;
use crate::base::error::{Error, Result};
use crate::base::fault::{Fault, Reason};
use crate::engine::session::Host;

/// The hidden command that calls [`serve`].
pub const WORKER_SUBCOMMAND: &str = "sandbox-worker";

/// The program that runs a model's Python, in a process that can be killed.
#[derive(Debug, Clone)]
pub struct WorkerCommand {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<OsString>,
}

impl WorkerCommand {
    /// The path of the `turnsmith` command of this release. It starts with no environment, so give the whole path.
    ///
    /// Your own program will do, if it passes its arguments to [`run_command`](crate::run_command) whenever the first
    /// is `sandbox-worker`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), arguments: vec![WORKER_SUBCOMMAND.into()] }
    }

    /// The running program, unless [`WORKER_COMMAND`] is set.
    pub(crate) fn own() -> Self {
        let running = || Self::new(std::env::current_exe().unwrap_or_default());
        #[cfg(test)]
        let running = || Self { arguments: tests::WORKER_ARGUMENTS.map(OsString::from).into(), ..running() };
        WORKER_COMMAND.get().cloned().unwrap_or_else(running)
    }
}

/// Set where the running program is not `turnsmith`, as under Python.
pub static WORKER_COMMAND: OnceLock<WorkerCommand> = OnceLock::new();

/// What a program may need in order to start at all.
const LOADER_VARIABLES: [&str; 3] = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT"];

/// One worker, started when first needed and again after a plan has killed it. Use one sandbox per thread.
pub struct Sandbox {
    command: WorkerCommand,
    worker: Option<Worker>,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new(WorkerCommand::own())
    }
}

impl Sandbox {
    pub fn new(command: WorkerCommand) -> Self {
        Self { command, worker: None }
    }

    /// Runs code to its end or its first fault. `now` is what `datetime.now()` gives; without it, the clock is
    /// unsupported. The outer error means that no worker could be started, which is not the code's fault.
    pub fn run(&mut self, code: &str, now: Option<NaiveDateTime>, host: &mut dyn Host) -> Result<Result<(), Fault>> {
        let alive = self.worker.take().and_then(|mut worker| worker.is_alive().then_some(worker));
        let mut worker = alive.map_or_else(|| Worker::start(&self.command), Ok)?;
        Ok(match worker.converse(code, now, host) {
            Ok((outcome, reusable)) => {
                self.worker = reusable.then_some(worker);
                outcome
            }
            Err(_) => Err(worker.cause_of_death()),
        })
    }
}

struct Worker {
    process: Child,
    pipe: Pipe<BufReader<ChildStdout>, ChildStdin>,
}

impl Worker {
    fn start(command: &WorkerCommand) -> Result<Self> {
        let failed = |why: &dyn std::fmt::Display| {
            Error::new(format!("cannot start `{}` to run a reply's Python: {why}", command.program.display()))
        };
        let mut process = Command::new(&command.program)
            .args(&command.arguments)
            .env_clear()
            .envs(LOADER_VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| failed(&error))?;
        let (input, output) = process.stdout.take().zip(process.stdin.take()).expect("both are piped");
        let mut input = BufReader::new(input);
        // A launcher may print before it hands over.
        let ready = (&mut input).lines().map_while(|line| line.ok()).any(|line| line.ends_with(READY));
        let worker = Self { process, pipe: Pipe::new(input, output) };
        if ready { Ok(worker) } else { Err(failed(&"it ended before it was ready")) }
    }

    fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    /// Answers the worker until the code ends, and says whether the worker can be used again. This needs no timeout:
    /// the worker waits for nothing but us, and its watchdog ends it when it computes for too long.
    fn converse(
        &mut self,
        code: &str,
        now: Option<NaiveDateTime>,
        host: &mut dyn Host,
    ) -> std::io::Result<(Result<(), Fault>, bool)> {
        self.pipe.send(&ToWorker { code: code.into(), now })?;
        loop {
            match self.pipe.receive()? {
                FromWorker::HasTool(name) => self.pipe.send(&host.has_tool(&name)),
                FromWorker::Call { tool, positional, named } => {
                    // The host hears of a call of an unknown tool too, since code may catch the error.
                    let outcome = host.call(&tool, positional, named);
                    self.pipe.send(&host.has_tool(&tool).then_some(outcome))
                }
                FromWorker::Rows(result) => match host.rows(result) {
                    Ok(rows) => self.pipe.send(&rows),
                    Err(fault) => return Ok((Err(fault), false)),
                },
                FromWorker::Value(result) => match host.value(result) {
                    Ok(value) => self.pipe.send(&value),
                    Err(fault) => return Ok((Err(fault), false)),
                },
                FromWorker::Summary(result) => self.pipe.send(&host.summary(result)),
                FromWorker::Done { outcome, reusable } => return Ok((outcome, reusable)),
            }?;
        }
    }

    fn cause_of_death(&mut self) -> Fault {
        // A process that has closed its pipes has already fixed its exit status, which this does not change.
        _ = self.process.kill();
        match self.process.wait().ok().and_then(|status| status.code()) {
            Some(watchdog::OUT_OF_TIME) => watchdog::out_of_time(),
            Some(watchdog::OUT_OF_MEMORY) => watchdog::out_of_memory(),
            Some(_) => Fault::new(Reason::Unsupported, "the sandbox's interpreter failed on this code"),
            None => Fault::new(Reason::Limit, "the plan exhausted the sandbox's memory or stack"),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
