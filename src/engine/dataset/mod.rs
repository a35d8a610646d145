//! A dataset's folder: its manifest and card, a threaded writer and a streaming reader.

mod card;
mod folder;
mod job;
mod manifest;
mod read;
mod write;

pub use job::Job;
pub use manifest::Part;
pub use read::{Dataset, Line};
pub use write::{Options, Written, write};
