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

/// A digest of all that the user says in a dialogue. Two dialogues with the same one are duplicates.
pub fn said(dialogue: &crate::engine::record::Dialogue) -> u64 {
    dialogue.turns.iter().fold(0, |digest, turn| crate::base::random::hash(digest, &turn.user))
}
