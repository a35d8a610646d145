//! Rows, and what each kind of tool does to them.
//!
//! How cells are drawn is part of the dataset format: scoring rebuilds the world from a dataset's copy of its pack.

mod domain;
mod evaluate;
mod functions;
mod make;
mod query;
mod result;
mod rows;
mod search;

pub use domain::Domain;
pub use query::{Query, Test};
pub use result::{Arguments, Field, Origin, Refusal, ToolResult, argument};
pub use rows::{Overlay, Row, World};
