//! The verdict on a reply to one turn of one of our datasets. docs/scoring.md states the rules.
//!
//! | Rule | File |
//! |---|---|
//! | 1. It runs to its end. | `attempt` |
//! | 2. It keeps the pack's rules, and attempts exactly the gold's writes. | `policy`, `writes` |
//! | 3. It asks if the gold does. | `case` |
//! | 4. It obtains every answer. | `answers`, `grounds` |
//! | 5. Every other result is on the way. | `strays` |
//! | 6. It saves its answers, and wastes few calls. | `thrift` |
//! | 7. It says what is due, and nothing false. | `says`, `setting`, `records`, `tells` |
//!
//! A judge reads only the record and the pack, and never runs the generator.

mod answers;
mod attempt;
mod case;
mod deed;
mod effects;
mod explain;
mod figures;
mod gold;
mod grounds;
mod policy;
pub mod records;
mod renamed;
pub mod says;
mod setting;
mod source;
mod strays;
pub mod t1;
mod tells;
#[cfg(test)]
mod tests;
mod thrift;
mod writes;

pub use case::Judge;
pub use renamed::judged_as_named;
pub use source::DatasetSplit;
