//! `turnsmith._native`, on which the Python package stands. It is no public API.
//!
//! Dialogues and options cross as JSON text, and nothing here keeps a dialogue's state. So each call can run without
//! the GIL, on any thread.

mod engine;
mod prompter;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::check::t1::{Calls, code_blocks};
use crate::sandbox::{Code, WORKER_COMMAND, WorkerCommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(turnsmith, Error, PyValueError, "Bad usage or input. Its text names the place and the cure.");

impl From<crate::Error> for PyErr {
    fn from(error: crate::Error) -> Self {
        Error::new_err(error.to_string())
    }
}

/// Runs the command line, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::run_command(arguments))
}

#[pyfunction]
fn set_worker(program: PathBuf, arguments: Vec<OsString>) {
    WORKER_COMMAND.get_or_init(|| WorkerCommand { program, arguments });
}

/// What a reply in the code dialect asks, as T1's metrics read it.
#[pyfunction]
fn question(reply: &str) -> Option<String> {
    Calls::in_code(&Code::parse(code_blocks(reply)))?.question
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::engine::{Engine, Lines};
    #[pymodule_export]
    use super::prompter::Prompter;
    #[pymodule_export]
    use super::{Error, main, question, set_worker};
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
