//! Everything about scoring that does not depend on how one turn is judged.
//!
//! ```text
//! Benchmark (dialogues, judges) --+-> driver --+-> tally -> JSON, summary, report
//! Replies (an index of the file) -+            +-> comparison
//! ```

mod baseline;
mod benchmark;
mod driver;
mod interval;
#[cfg(test)]
mod mock;
mod replies;
mod sample;
mod sheet;
mod tally;
#[cfg(test)]
mod tests;

pub mod comparison;
pub mod report;
pub mod suggest;
pub mod summary;

pub use benchmark::{Benchmark, Culprit, Exhibit, Extra, Facet, First, Question, Speaker, Verdict};
pub use driver::Driver;
pub use interval::Rate;
pub use replies::Replies;
pub use sample::Sample;
pub use sheet::{Account, Sheet};
pub use tally::{Scores, Weakness};
