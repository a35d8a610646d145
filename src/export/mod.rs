//! Files for other programs: replies, prompts and training rows. docs/training.md describes each format.

mod bfcl;
mod floats;
mod index;
mod lengths;
mod paired;
mod parquet;
mod rows;
mod t1;
mod training;
mod turns;

pub use self::bfcl::bfcl;
pub use self::index::Index;
pub use self::lengths::Lengths;
pub use self::paired::{Catalog, paired};
pub use self::parquet::Parquet;
pub use self::rows::RowFile;
pub use self::t1::t1;
#[cfg(feature = "python")]
pub use self::training::Gatherer;
pub use self::training::{Caps, Trainer, training};
#[cfg(feature = "python")]
pub use self::turns::prompt_row;
pub use self::turns::{gold, prompts, states};
