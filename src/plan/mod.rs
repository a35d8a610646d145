//! The typed plan: print it, parse it, run it against a world and a cache.

mod host;

pub use host::{Datum, Host, ResultId};
