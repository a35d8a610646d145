//! What every room needs: errors, values, randomness, files and threads.

pub mod embedded;
pub mod error;
pub mod fault;
pub mod interrupt;
pub mod matching;
pub mod output;
pub mod parallel;
pub mod progress;
pub mod random;
pub mod text;
pub mod value;
