//! Decides a dialogue as typed acts, and runs its gold, before any sentence exists.
//!
//! A `user` pursues a `goal`, one of the `moves` at a time. The `gold` serves each, `present` adds what the assistant
//! brings up itself, and `play` lets the two take turns.

pub mod acts;
pub mod calendar;
mod constrain;
mod describe;
mod draw;
pub mod errand;
mod feed;
mod goal;
mod gold;
mod moves;
mod offer;
mod play;
mod point;
mod policy;
mod present;
mod recipe_context;
mod rule_test;
mod state;
mod tried;
mod turn_context;
mod user;
mod vocabulary;

pub use goal::makes_rounds;
pub use play::{DeadEnd, Pursued, Scenario, play};
pub use policy::{Aim, Ruled};
pub use recipe_context::{RecipeContext, factors};
pub use rule_test::RuleTest;
pub use state::{IntentId, Want};
pub use vocabulary::CELLS_READ_OUT;
