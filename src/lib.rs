//! Multi-turn tool-use dialogues with known right answers, and scores for models on them.
//!
//! ```text
//! Recipe -> Generator -> Dataset -> Dialogue -> Prompter -> (a model) -> Judge -> Verdict
//!                                                              |
//!                                                           Session
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Write a dataset | [`Generator::write`] |
//! | Make dialogues without files | [`Generator::stream`] |
//! | Read a dataset | [`Dataset`] |
//! | Build a prompt | [`Prompter`] |
//! | Call a tool | [`Session`] |
//! | Judge a reply | [`Judge`] |
//! | Do anything else that the command does | [`run_command`] |
//!
//! ARCHITECTURE.md describes the private modules.

#![cfg_attr(all(feature = "fuzz", not(test)), no_main)]

mod api;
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
mod serve;

pub use api::{
    Dataset, Dialogue, Domain, Episode, Episodes, Generator, Judge, Prompter, Recipe, Session, Snapshot, Verdict,
};
pub use base::error::{Error, Result};
pub use cli::run_command;
pub use engine::record::Split;
pub use eval::chat::{Dialect, Options as PromptOptions};
pub use sandbox::WorkerCommand;
