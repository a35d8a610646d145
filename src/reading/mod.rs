//! Finds dates, numbers and values in prose. It shares nothing with the code that words them, so it can check that code.

pub mod dates;
pub mod passage;
pub mod values;
