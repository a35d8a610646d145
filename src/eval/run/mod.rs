//! Puts every turn of a script to a model behind an OpenAI-compatible endpoint. docs/run.md is the manual.
//!
//! ```text
//! PromptSource -> queue (turns without a reply) -> talk (a turn's steps) -> client (a request's tries) -> journal
//! ```

mod journal;
mod queue;
mod talk;

pub use journal::Journal;
pub use queue::{Extent, Outcome, run};
