//! What running code may touch. The typed plan and the sandbox both reach the tools through this, and nothing else.

use serde::{Deserialize, Serialize};

use crate::base::fault::Fault;
use crate::base::value::{Text, Value};

/// A result that the host holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ResultId(pub u32);

/// What a variable holds, and a tool takes and gives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Datum {
    Value(Value),
    Result(ResultId),
}

pub trait Host {
    /// Whether code may call this name as a tool. `print` is not one.
    fn has_tool(&self, name: &str) -> bool;

    /// A fault whose reason is `Limit` ends the plan; code may catch any other.
    fn call(&mut self, tool: &str, positional: Vec<Datum>, named: Vec<(Text, Datum)>) -> Result<Datum, Fault>;

    /// A result's `search_results`: one object per row. The fault is a limit, and ends the plan.
    fn rows(&self, result: ResultId) -> Result<Vec<Value>, Fault>;

    /// A result's `value`: it in the shape that its tool declares, null if it was refused, or else its rows.
    fn value(&self, result: ResultId) -> Result<Value, Fault>;

    /// A result's `query_summary`.
    fn summary(&self, result: ResultId) -> String;
}
