//! The typed plan: print it, parse it, run it against a world and a cache.

mod bind;
pub mod cache;
mod calls;
mod executor;
mod host;
mod nest;
mod owned;
mod parse;
pub mod plain;
mod plan;
pub mod replay;
mod rulings;
mod run;
mod script;
mod sentence;
mod view;

pub use calls::{native_built_ins, takes_result};
pub use executor::{Checkpoint, Executor, Obtained, Trace};
pub use host::{Datum, Host, ResultId};
pub use nest::{flatten, is_place, nest_terms, nest_values, term_at};
pub use owned::{Session, Snapshot};
pub use plan::{LOOP_NUMBER, Plan, Relation, Statement, Term};
pub use rulings::Ruling;
pub use run::Variables;
pub use script::Script;
pub use sentence::ReadCell;
pub use view::{FIRST_ROWS, ROWS_IN_VIEW};
