//! What every room needs: errors, values, randomness, files and threads.

pub mod atomic_file;
pub mod embedded;
pub mod error;
pub mod fault;
pub mod parallel;
pub mod progress;
pub mod random;
pub mod text;
pub mod value;
