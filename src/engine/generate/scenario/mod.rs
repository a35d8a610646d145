//! Decides a dialogue as typed moves, and runs its gold, before any sentence exists.

pub mod calendar;
mod constrain;
mod draw;
mod feed;
mod gold;
mod moves;
mod offer;
mod play;
mod scene;
pub mod speech;
mod stage;
mod state;

pub use moves::move_names;
pub use play::{DeadEnd, Scenario, play};
pub use stage::{Stage, factors};
