//! The rows of several datasets, in shares and shuffled.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::lengths::Size;
use super::rows::{Row, RowSink, Rows};
use super::shuffle::Piles;
use crate::base::error::{Error, InFile, Result};
use crate::base::random::{Draw, Random};

/// The most bytes of rows that are in memory at once.
const MEMORY: u64 = 32 << 20;
/// Each waiting row ends with its source and the two parts of its size.
const FOOTER: usize = 3 * size_of::<u64>();

/// `DATASET[=SHARE]`
#[derive(Debug, Clone)]
pub struct Ingredient {
    pub path: PathBuf,
    pub share: Option<f64>,
}

impl Ingredient {
    /// A path that exists is a path, though it has a `=`.
    pub fn parse(written: &OsStr) -> Result<Self> {
        let parts = written.to_str().filter(|_| !Path::new(written).exists()).and_then(|text| text.rsplit_once('='));
        let Some((path, share)) = parts else { return Ok(Self { path: written.into(), share: None }) };
        let (number, scale) = share.trim().strip_suffix('%').map_or((share, 1.0), |number| (number, 100.0));
        match number.trim().replace(',', ".").parse::<f64>() {
            Ok(number) if (1e-9..=1e12).contains(&number) => {
                Ok(Self { path: path.into(), share: Some(number / scale) })
            }
            _ if !Path::new(path).exists() => Ok(Self { path: written.into(), share: None }),
            _ => Err(Error::new(format!("the share of {path} is `{share}`"))
                .cure("give a number over 0, such as 3, 0.25 or 25%")),
        }
    }

    /// Each one's share, or `None` where all rows are wanted. Those without one divide what fractions leave of 1, and
    /// beside larger numbers each counts as 1.
    pub fn shares(all: &[&Self]) -> Option<Vec<f64>> {
        let given: Vec<f64> = all.iter().filter_map(|one| one.share).collect();
        let left = 1.0 - given.iter().sum::<f64>();
        let unsaid = if left > 1e-9 { left / (all.len() - given.len()).max(1) as f64 } else { 1.0 };
        (!given.is_empty()).then(|| all.iter().map(|one| one.share.unwrap_or(unsaid)).collect())
    }
}

/// What one source gave.
#[derive(Debug, Clone, Copy)]
pub struct Portion {
    pub made: u64,
    pub taken: u64,
    /// Of all rows that were taken.
    pub share: f64,
}

pub struct Blend {
    random: Random,
    folder: PathBuf,
    piles: Piles,
    /// How many rows each source has made. The last is the one that is being read.
    made: Vec<u64>,
    /// The counts of turns that were left out.
    left_out: Rows,
}

impl Blend {
    /// Rows wait in `folder`, in files without names.
    pub fn new(seed: u64, folder: &Path) -> Self {
        let (random, piles) = (Random::new(seed, "blend", 0, 0), Piles::new(folder, MEMORY));
        Self { random, folder: folder.to_owned(), piles, made: Vec::new(), left_out: Rows::default() }
    }

    pub fn begin_source(&mut self) {
        self.made.push(0);
    }

    /// Passes on as many rows as the shares allow without repeating one. There is a share for each source.
    pub fn finish(self, shares: Option<&[f64]>, sink: &mut impl RowSink) -> Result<Vec<Portion>> {
        let Self { mut random, folder, piles, made, left_out } = self;
        let taken = shares.map_or_else(|| made.clone(), |shares| quotas(&made, shares));
        let (mut coming, mut wanted) = (made.clone(), taken.clone());
        let mut pass_on = |mut line: Vec<u8>| {
            let footer = line.split_off(line.len() - FOOTER);
            let [source, whole, taught] = [0, 1, 2].map(|at| u64::from_le_bytes(footer.as_chunks().0[at]) as usize);
            // Selection sampling, so that a source's rows are spread over the whole file and not only its start.
            let is_taken = (random.below(coming[source] as usize) as u64) < wanted[source];
            coming[source] -= 1;
            wanted[source] -= u64::from(is_taken);
            let all = is_taken.then_some(Row { line, size: Some(Size { whole, taught }) });
            sink.take(Rows { all: all.into_iter().collect(), ..Rows::default() })
        };
        piles.drain::<Error>(&mut pass_on).in_file(&folder)?;
        sink.take(left_out)?;
        let total = taken.iter().sum::<u64>().max(1) as f64;
        Ok(made
            .into_iter()
            .zip(taken)
            .map(|(made, taken)| Portion { made, taken, share: taken as f64 / total })
            .collect())
    }
}

/// The source that runs out first gives all of its rows, and the others as many as their shares then ask.
fn quotas(made: &[u64], shares: &[f64]) -> Vec<u64> {
    let scale = made.iter().zip(shares).map(|(made, share)| *made as f64 / share).fold(f64::INFINITY, f64::min);
    made.iter().zip(shares).map(|(made, share)| ((scale * share).round() as u64).min(*made)).collect()
}

impl RowSink for Blend {
    fn take(&mut self, rows: Rows) -> Result<()> {
        let source = self.made.len() - 1;
        self.made[source] += rows.all.len() as u64;
        self.left_out.too_long += rows.too_long;
        self.left_out.unpaired += rows.unpaired;
        for Row { mut line, size } in rows.all {
            let Size { whole, taught } = size.unwrap_or(Size { whole: 0, taught: 0 });
            line.extend([source, whole, taught].into_iter().flat_map(|number| (number as u64).to_le_bytes()));
            self.piles.add(self.random.bits(), &line).in_file(&self.folder)?;
        }
        Ok(())
    }
}
