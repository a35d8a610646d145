//! Rows, and what each kind of tool does to them.
//!
//! How cells are drawn is part of the dataset format: scoring rebuilds the world from a dataset's copy of its pack.

mod block;
mod calculator;
mod collections;
mod database;
mod diff;
mod domain;
mod evaluate;
mod functions;
mod loops;
mod make;
mod numbers;
mod query;
mod result;
mod rows;
mod sample;
mod search;
mod select;
mod set;
mod shape;
mod stock;
#[cfg(test)]
mod tests;

pub use calculator::calculate;
pub use diff::{RowDiff, StateDiff};
pub use domain::{DATABASE, Domain, is_json};
pub use query::{Query, Test};
pub use result::{Arguments, Field, Origin, Refusal, ToolResult, argument};
pub use rows::{Overlay, Row, World};
