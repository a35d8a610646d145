//! Everything about scoring that does not depend on how one turn is judged.
//!
//! ```text
//! ScoreSource (dialogues, judge) -+-> driver --+-> tally -> JSON, summary, report
//! Replies (an index of the file) -+            +-> comparison
//! ```

mod baseline;
mod driver;
mod interval;
mod junit;
#[cfg(test)]
mod mock;
mod recorder;
mod replies;
mod sample;
mod source;
mod tally;
#[cfg(test)]
mod tests;

pub mod comparison;
pub mod episodes;
pub mod report;
pub mod suggest;
pub mod summary;

pub use driver::Driver;
pub use interval::Rate;
pub use recorder::{Account, Recorder};
pub use replies::{LINE_LIMIT, Replies, TRIAL_LIMIT, ordinal, seekable};
pub use sample::Sample;
pub use source::{Culprit, Exhibit, Extra, Facet, First, Question, ScoreSource, Speaker, Verdict};
pub use tally::{Scores, Weakness};
