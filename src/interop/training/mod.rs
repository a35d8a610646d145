//! Files for other programs: replies, prompts and training rows. docs/training.md describes each format.
//!
//! ```text
//! PromptTurn (a turn) -> gather | pairs -> Example, fitted by a Shape -> Rows -> (Blend ->) RowFile
//! ```

mod blend;
mod card;
mod episodes;
mod example;
mod floats;
mod gather;
mod index;
mod keys;
mod lengths;
mod pairs;
mod parquet;
mod rows;
mod shape;
mod shuffle;
mod tokens;
mod turns;

pub use self::blend::{Blend, Ingredient, Portion};
pub use self::card::{Card, Listed};
pub use self::episodes::{Rollouts, gold_episodes};
pub use self::example::Trainer;
pub use self::gather::{Gatherer, training};
pub use self::index::{prepare_folder, write_index};
pub use self::lengths::Lengths;
pub use self::pairs::Pairs;
pub use self::parquet::Parquet;
pub use self::rows::{RowFile, RowSink, in_batches};
pub use self::shape::{Offer, Shape};
pub use self::tokens::Tokens;
pub use self::turns::prompt_row;
pub use self::turns::{gold, prompts, states};
