//! What the user asked for.

mod settings;

pub use settings::{Holdouts, Settings, TURN_LIMIT, Weights};
