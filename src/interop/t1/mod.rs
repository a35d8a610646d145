//! T1's files (Chakraborty et al., 2025). Its metrics, which our datasets have too, are in `check::t1`.

pub mod export;
mod files;
mod prompts;
mod scoring;

pub use files::{COLUMNS, Dialogue, ENTITIES, T1, folders, splits, table_path};
