//! Everything about scoring that does not depend on how one turn is judged.
//!
//! ```text
//! Benchmark (dialogues, judges) --+-> driver --+-> tally -> JSON, summary, report
//! Replies (an index of the file) -+            +-> comparison
//! ```

mod benchmark;
mod code;
mod driver;
mod interval;
#[cfg(test)]
mod mock;
mod replies;
mod reply;
mod sample;
mod sheet;
mod tally;
#[cfg(test)]
mod tests;

pub mod comparison;
pub mod report;
pub mod summary;

pub use benchmark::{Benchmark, Culprit, Exhibit, Extra, Facet, First, Question, Speaker, Verdict};
pub use code::{extract_code, spoken_text};
pub use driver::Driver;
pub use interval::Rate;
pub use replies::Replies;
pub use reply::{NativeCall, Reply, Step, print_call};
pub use sample::Sample;
pub use sheet::Sheet;
pub use tally::{Scores, Weakness};
