//! What passes between a sandbox and its worker: one JSON value per line.

use std::io::{self, BufRead, Write};

use chrono::NaiveDateTime;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::fault::Fault;
use crate::base::value::Text;
use crate::engine::session::{Datum, ResultId};

/// The worker's first line. It holds the version because the worker may come from another installation.
pub const READY: &str = concat!("turnsmith sandbox ", env!("CARGO_PKG_VERSION"));

/// Starts a run.
#[derive(Serialize, Deserialize)]
pub struct ToWorker {
    pub code: String,
    pub now: Option<NaiveDateTime>,
}

/// Each but `Done` is answered with what the host's method of that name returns.
#[derive(Serialize, Deserialize)]
pub enum FromWorker {
    HasTool(String),
    /// Answered with null where there is no such tool.
    Call {
        tool: String,
        positional: Vec<Datum>,
        named: Vec<(Text, Datum)>,
    },
    Rows(ResultId),
    Value(ResultId),
    Summary(ResultId),
    Done {
        outcome: Result<(), Fault>,
        reusable: bool,
    },
}

pub struct Pipe<R, W> {
    input: R,
    output: W,
}

impl<R: BufRead, W: Write> Pipe<R, W> {
    pub fn new(input: R, output: W) -> Self {
        Self { input, output }
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.output.write_all(&line)?;
        self.output.flush()
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = String::new();
        self.input.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}
