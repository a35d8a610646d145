//! `turnsmith._native`, on which the Python package stands. It is no public API.
//!
//! Dialogues and options cross as JSON text, and each call runs without the GIL, on any thread.

mod engine;
mod episode;
mod prompter;

use std::ffi::OsString;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::base::error::{self, Result};
use crate::eval::chat::{Reply, spoken_text};
use crate::eval::judge::t1::{Calls, code_blocks};
use crate::sandbox::{Code, WORKER_COMMAND, WORKER_SUBCOMMAND, WorkerCommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(turnsmith, Error, PyValueError, "Bad usage or input. Its text names the place and the cure.");

impl From<error::Error> for PyErr {
    fn from(error: error::Error) -> Self {
        Error::new_err(error.to_string())
    }
}

/// Runs the command line, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::cli::run_command(std::iter::once("turnsmith".into()).chain(arguments)))
}

/// Names the program, with its first arguments, that runs the command line in a new process.
#[pyfunction]
fn set_launcher(command: Vec<OsString>) {
    let mut words = command.into_iter().chain([WORKER_SUBCOMMAND.into()]);
    let program = words.next().unwrap_or_default().into();
    WORKER_COMMAND.get_or_init(|| WorkerCommand { program, arguments: words.collect() });
}

/// What a reply, given as JSON, asks. Code is read as T1's metrics read it, and in the calls dialect any text asks.
#[pyfunction]
fn question(reply: &str) -> Result<Option<String>> {
    Ok(match Reply::parse(reply)? {
        Ok(Reply::Text(text)) => Calls::in_code(&Code::parse(code_blocks(&text))).and_then(|calls| calls.question),
        Ok(Reply::Steps(steps)) => spoken_text(&steps, |_| false).ok(),
        Err(_) => None,
    }
    .filter(|question| !question.trim().is_empty()))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::python::engine::{Engine, Lines};
    #[pymodule_export]
    use crate::python::episode::Episode;
    #[pymodule_export]
    use crate::python::prompter::Prompter;
    #[pymodule_export]
    use crate::python::{Error, main, question, set_launcher};
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
