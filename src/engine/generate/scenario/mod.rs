//! Decides a dialogue as typed moves, and runs its gold, before any sentence exists.

pub mod acts;
pub mod calendar;
mod constrain;
mod draw;
mod feed;
mod gold;
mod moves;
mod offer;
mod play;
mod recipe_context;
mod state;
mod turn_context;

pub use play::{DeadEnd, Scenario, play};
pub use recipe_context::{RecipeContext, factors};
pub use state::IntentId;
