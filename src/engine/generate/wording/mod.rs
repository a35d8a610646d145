//! Moves to sentences. A locale owns the frames, a pack owns the phrases, and docs/wording.md describes both.

#[macro_use]
mod template;

mod again;
mod assistant;
mod dates;
mod details;
mod entity_phrases;
mod errand;
mod errand_answer;
mod errand_phrases;
mod expand;
mod facts;
mod finish;
mod goal;
mod idle;
mod lexicon;
mod listing;
mod lists;
mod marks;
mod names;
mod parse;
mod phrases;
mod pointers;
mod policy;
mod requests;
mod results;
mod rows;
mod script;
mod think;
mod tool_phrases;
mod topics;
mod user;
mod user_acts;
mod values;
mod writer;

pub use idle::idle_rules;
pub use lexicon::Lexicon;
pub use writer::Writer;
