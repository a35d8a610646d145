//! Reads prose. It shares nothing with the code that words dialogues, so it can check that code.
//!
//! It understands no language. A [`Prose`] answers closed questions, whose candidates the caller knows:
//!
//! | Question | Method | Its candidates come from |
//! |---|---|---|
//! | Does it tell a fact, or another in its place? | [`Prose::tells`] | [`Vocabulary::fact`], [`Vocabulary::expected`] |
//! | Which parameters does it ask for? | [`Prose::asked`] | [`Vocabulary::topics`] |
//! | Does it ask for what is missing, and not for everything? | [`Prose::asks_for`] | The same |
//! | Does it ask to go ahead? | [`Prose::asks_to_go_ahead`] | |
//! | Does it state an action's values, and no wrong one? | [`Prose::flaw`] | The judge's `Records::details` |
//! | Does it decline? | [`Prose::declines`] | |
//! | Which changes does it say were made? | [`Prose::claims`] | [`Vocabulary::verbs`] |
//! | Does it report a change with another value? | [`Prose::substitute`] | The judge's `Records::details` |
//! | Which records does it name, in which order? | [`Prose::names`] | [`Vocabulary::candidate`] |
//! | Is an id or amount made up? | [`Prose::trace`] | The prompt and the results |
//!
//! Its cue words are in `grammars/<locale>/reading.toml`. A [`Vocabulary`] takes the rest from a pack.

mod acts;
pub mod candidates;
pub mod claims;
pub mod cues;
pub mod dates;
pub mod facts;
pub mod figures;
pub mod numbers;
pub mod passage;
pub mod proposal;
mod prose;
pub mod rivals;
pub mod topics;
pub mod values;
pub mod vocabulary;

pub use prose::Prose;
pub use vocabulary::Vocabulary;
