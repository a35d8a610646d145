//! Multi-turn tool-use dialogues with known right answers, and scores for models on them.
//!
//! ```text
//! pack -> world + graph -> scenario -> wording -> dataset -> export
//!                             |                      |-----> agent -> replies
//!                            plan <---- sandbox <--- check <-----------'
//! ```

#![cfg_attr(all(feature = "fuzz", not(test)), no_main)]

mod base;
mod cli;
mod client;
mod engine;
mod eval;
#[cfg(any(test, feature = "fuzz"))]
mod fuzz;
mod import;
mod interop;
mod lint;
#[cfg(feature = "python")]
mod python;
mod reading;
mod sandbox;

pub use base::error::{Error, Result};
pub use cli::run_command;
