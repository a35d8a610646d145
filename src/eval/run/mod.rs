//! Puts every turn of a script to a model behind an OpenAI-compatible endpoint. docs/run.md is the manual.
//!
//! ```text
//! PromptSource -> queue (turns without a reply) -> talk (a turn's steps) -> client (a request's tries) -> journal
//! Stage        -> queue (unplayed episodes)     -> live (an episode)     -> client                     -> journal
//! ```

mod journal;
mod live;
mod queue;
mod talk;

pub use journal::{Holds, Journal};
pub use live::Live;
pub use queue::{Extent, Outcome, Work, run};
pub use talk::Turns;
