//! Moves to sentences. A locale owns the frames, a pack owns the phrases, and docs/wording.md describes both.

#[macro_use]
mod template;

mod again;
mod assistant;
mod dates;
mod errand;
mod errand_answer;
mod errand_phrases;
mod facts;
mod finish;
mod goal;
mod idle;
mod lexicon;
mod marks;
mod names;
mod phrases;
mod pointers;
mod policy;
mod requests;
mod rows;
mod think;
mod user;
mod values;
mod writer;

pub use idle::idle_rules;
pub use lexicon::Lexicon;
pub use writer::Writer;
