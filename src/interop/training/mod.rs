//! Files for other programs: replies, prompts and training rows. docs/training.md describes each format.

mod floats;
mod index;
mod lengths;
mod parquet;
mod rows;
mod training;
mod turns;

pub use self::index::prepare_folder;
pub use self::lengths::Lengths;
pub use self::parquet::Parquet;
pub use self::rows::{RowFile, in_batches};
pub use self::training::Gatherer;
pub use self::training::{Caps, Trainer, training};
pub use self::turns::prompt_row;
pub use self::turns::{gold, prompts, states};
