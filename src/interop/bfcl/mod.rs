//! The Berkeley Function Calling Leaderboard: its files, and the rules of its AST checker.

pub mod decode;
pub mod export;
mod files;
pub mod matcher;
mod plain;
mod prompts;
mod rules;
mod scoring;

pub use files::{ANSWERS, Bfcl, Item};
pub use prompts::respell;
