//! The public API, on which the command line and the Python module stand.
//!
//! Each type owns what it needs and hides the engine's own types, which may change in any release. What has a
//! documented JSON form, such as a record, a prompt or a reply, crosses as JSON.

mod dataset;
mod dialogue;
mod domain;
mod episode;
mod generator;
mod judge;
mod prompter;
mod session;

pub use dataset::Dataset;
pub use dialogue::Dialogue;
pub use domain::Domain;
pub use episode::{Episode, Episodes};
pub use generator::{Generator, Recipe};
pub use judge::{Judge, Verdict};
pub use prompter::Prompter;
pub use session::{Session, Snapshot};
