//! Files for other programs: replies, prompts and training rows. docs/training.md describes each format.

mod paired;
mod rows;
mod turns;

pub use paired::{Catalog, paired};
pub use rows::RowFile;
pub use turns::{gold, prompts, states};
