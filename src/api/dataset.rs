use std::path::Path;
use std::sync::Arc;

use super::domain::Origin;
use super::{Dialogue, Domain};
use crate::base::error::Result;
use crate::engine::dataset;
use crate::engine::record::Split;

/// A folder that `generate` wrote. Its dialogues are read as they are needed.
///
/// ```
/// use turnsmith::{Dataset, Split};
///
/// let dataset = Dataset::open("output/sample")?;
/// assert_eq!((dataset.domain()?.name(), dataset.count(Split::Test)), ("travel", 9));
/// for dialogue in dataset.dialogues(Split::Test) {
///     assert_eq!(dialogue?.record()["split"], "test");
/// }
/// # Ok::<(), turnsmith::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dataset(Arc<dataset::Dataset>);

impl Dataset {
    /// Refuses a dataset that lacks a part, or whose splits are not of the size that they were written with.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        dataset::Dataset::open(folder.as_ref()).map(Arc::new).map(Self)
    }

    /// Loads the dataset's own copy of its pack and tables.
    pub fn domain(&self) -> Result<Domain> {
        Ok(Domain { world: Arc::new(self.0.domain()?), origin: Origin::Folder(self.0.clone()) })
    }

    /// How many dialogues a split has.
    pub fn count(&self, split: Split) -> u64 {
        self.0.count(split)
    }

    /// A split's dialogues, in order.
    pub fn dialogues(&self, split: Split) -> impl Iterator<Item = Result<Dialogue>> + Send + use<> {
        self.0.lines(split).map(|line| Dialogue::stored(line?))
    }
}
