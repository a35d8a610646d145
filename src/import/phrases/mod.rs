//! The words of parameters, of rows and of results.

mod parameters;
mod results;
mod rows;

pub use self::parameters::word_parameters;
pub use self::results::{changes, done, told};
pub use self::rows::entity_words;
use crate::engine::pack::identifier;

pub fn slot(name: &str) -> Option<String> {
    (identifier(name) == name && name.is_ascii()).then(|| format!("{{{{ {name} }}}}"))
}
