//! Packs, their worlds, and the dialogues that are generated from them.

pub mod dataset;
pub mod generate;
pub mod pack;
pub mod recipe;
pub mod record;
pub mod session;
pub mod world;
