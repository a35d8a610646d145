//! Multi-turn tool-use dialogues with known right answers, and scores for models on them.
//!
//! ```text
//! pack -> world + graph -> scenario -> wording -> dataset -> export
//!                             |                      |-----> agent -> replies
//!                            plan <---- sandbox <--- check <-----------'
//! ```

#![cfg_attr(all(feature = "fuzz", not(test)), no_main)]

mod agent;
mod audit;
mod cache;
mod catalog;
mod check;
mod cli;
mod dataset;
mod dates;
mod draft;
mod embedded;
mod error;
mod examine;
mod export;
mod fault;
#[cfg(any(test, feature = "fuzz"))]
mod fuzz;
mod generator;
mod graph;
mod holdout;
mod layout;
mod ordered;
mod pack;
mod plan;
mod progress;
mod prompt;
#[cfg(feature = "python")]
mod python;
mod random;
mod recipe;
mod record;
mod replay;
mod review;
mod sandbox;
mod scenario;
mod score;
mod suggest;
mod text;
mod value;
mod wording;
mod world;

pub use cli::run_command;
pub use error::{Error, Result};
