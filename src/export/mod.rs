//! Files for other programs: replies, prompts and training rows. docs/training.md describes each format.

mod rows;
mod turns;

pub use rows::RowFile;
pub use turns::{gold, prompts, states};
