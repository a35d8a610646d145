//! The files that a command reads, which none of its outputs may replace.

use std::path::{Path, PathBuf};

use super::scored::Layout;
use crate::base::error::Result;
use crate::engine::dataset::Dataset;
use crate::interop::{authoring, bfcl, t1};

/// All the files of a dataset or benchmark, in whichever split, and those that flags name.
pub fn of(path: &Path, layout: Option<Layout>, flags: &[&Option<PathBuf>]) -> Result<Vec<PathBuf>> {
    let mut inputs = match layout {
        None => Dataset::open(path)?.files(),
        Some(Layout::T1) => t1::folders(path)?,
        Some(Layout::Bfcl) => vec![path.to_owned(), path.with_file_name(bfcl::ANSWERS)],
        Some(Layout::Paired | Layout::Chat) => authoring::files(path),
    };
    inputs.extend(flags.iter().copied().flatten().cloned());
    Ok(inputs)
}
