//! The worker process: one run after another, each in a new interpreter.

use std::io::{self, Write};

use super::protocol::{FromWorker, Pipe, READY, ToWorker};
use super::{interpreter, watchdog};
use crate::base::error::Result;

/// Monty recurses on the native stack when it prints, compares or copies nested values.
const STACK: usize = 64 << 20;

/// Serves a sandbox on standard input and output, and ends the process when the sandbox is gone.
pub fn serve() -> Result<std::convert::Infallible> {
    let watchdog = watchdog::Watchdog::start()?;
    let runs = move || -> io::Result<()> {
        writeln!(io::stdout(), "{READY}")?;
        let mut pipe = Pipe::new(io::stdin().lock(), io::stdout().lock());
        loop {
            let ToWorker { code, now } = pipe.receive()?;
            let outcome = watchdog.watch(|| interpreter::run(&code, now, &mut pipe))?;
            pipe.send(&FromWorker::Done { outcome, reusable: watchdog.is_lean() })?;
        }
    };
    let panicked = std::thread::Builder::new().stack_size(STACK).spawn(runs)?.join().is_err();
    std::process::exit(panicked.into())
}
