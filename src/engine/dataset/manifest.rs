//! What a dataset, or one part of it, holds. It is written last, so files without one are no dataset.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::error::{Error, InFile, Place, Result};
use crate::base::text::Source;
use crate::engine::pack::FILE_LIMIT;
use crate::engine::recipe::Recipe;
use crate::engine::record::{FORMAT, Split};

/// The folder with the packs and tables that a dataset was made from.
pub const PACKS: &str = "packs";
/// The whole recipe, whose paths lead to the copies beside it.
pub const RECIPE: &str = "packs/recipe.toml";
pub const CARD: &str = "README.md";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The release of turnsmith that wrote it.
    pub generator: String,
    /// A digest of all that its dialogues depend on.
    pub digest: String,
    /// A digest of the content of the pack and tables.
    pub packs_digest: String,
    /// Its paths start from `packs/`.
    pub recipe: Recipe,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// Dialogues, in this part.
    pub counts: BTreeMap<Split, u64>,
    /// User turns, in this part.
    pub turns: BTreeMap<Split, u64>,
    /// The pools that are divided between the splits. The first release did not list them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_pools: Option<Vec<String>>,
    /// The pools that are too small to divide between the splits.
    pub shared_pools: Vec<String>,
    pub files: BTreeMap<String, Checksum>,
}

/// One of the pieces in which a dataset is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// Counts from 1.
    pub number: u32,
    pub of: u32,
}

impl Part {
    /// File names have room for five digits.
    pub const LIMIT: u32 = 99_999;

    /// The indices that a part holds of a split's dialogues; all, for a dataset in one piece.
    pub fn indices(part: Option<Self>, size: u64) -> Range<u64> {
        let Some(Self { number, of }) = part else { return 0..size };
        let bound = |number: u32| (u128::from(size) * u128::from(number) / u128::from(of)) as u64;
        bound(number - 1)..bound(number)
    }

    /// What a part adds to the name of each of its own files.
    pub fn suffix(part: Option<Self>) -> String {
        part.map_or_else(String::new, |Self { number, of }| format!("-{number:05}-of-{of:05}"))
    }
}

pub fn split_file(split: Split, part: Option<Part>, compressed: bool) -> String {
    format!("{}{}.jsonl{}", split.name(), Part::suffix(part), if compressed { ".zst" } else { "" })
}

pub fn manifest_file(part: Option<Part>) -> String {
    format!("manifest{}.json", Part::suffix(part))
}

fn is_manifest_file(name: &str) -> bool {
    let suffix = name.strip_prefix("manifest").and_then(|name| name.strip_suffix(".json"));
    suffix.is_some_and(|suffix| ["", "-#####-of-#####"].contains(&&*suffix.replace(|c: char| c.is_ascii_digit(), "#")))
}

pub fn stays_inside(path: &Path) -> bool {
    path.components().all(|step| matches!(step, Component::Normal(_) | Component::CurDir))
}

impl Manifest {
    /// Every manifest in a folder, in the order of their parts.
    pub fn read_all(folder: &Path) -> Result<Vec<Self>> {
        let mut names = Vec::new();
        for entry in std::fs::read_dir(folder).in_file(folder)? {
            names.extend(entry.in_file(folder)?.file_name().into_string().ok().filter(|name| is_manifest_file(name)));
        }
        names.sort();
        names.iter().map(|name| Self::read(&folder.join(name))).collect()
    }

    pub fn read(path: &Path) -> Result<Self> {
        let damaged = |why: &dyn std::fmt::Display| {
            let error = Error::new(format!("this is not a manifest that turnsmith wrote: {why}"));
            error.cure("restore the file, or generate the dataset again in another folder").at(Place::file(path))
        };
        let written: serde_json::Value =
            serde_json::from_str(&Source::read(path, FILE_LIMIT)?.text).map_err(|error| damaged(&error))?;
        if let Some(format) = written["format"].as_u64().filter(|format| *format > FORMAT.into()) {
            let error = Error::new(format!("this release reads dataset format {FORMAT}, not {format}"));
            return Err(error.cure("upgrade turnsmith").at(Place::file(path)));
        }
        let manifest = Self::deserialize(written).map_err(|error| damaged(&error))?;
        // `--force` deletes what a manifest lists, and readers open it, so no name may lead out of the folder.
        let Recipe { domain, data, .. } = &manifest.recipe;
        if !manifest.files.keys().chain([domain]).map(Path::new).chain(data.values().map(Path::new)).all(stays_inside) {
            return Err(damaged(&"it names a file outside its folder"));
        }
        let numbered = manifest.part.is_none_or(|part| (1..=part.of).contains(&part.number));
        if !numbered || !path.ends_with(manifest_file(manifest.part)) {
            return Err(damaged(&"its `part` does not fit its name"));
        }
        match Split::ALL.into_iter().find(|split| manifest.file_of(*split).is_none()) {
            Some(split) => Err(damaged(&format!("it lists no file for the {} split", split.name()))),
            None => Ok(manifest),
        }
    }

    pub fn file_of(&self, split: Split) -> Option<String> {
        let names = [false, true].map(|compressed| split_file(split, self.part, compressed));
        names.into_iter().find(|name| self.files.contains_key(name))
    }

    /// Whether two manifests are of parts of one dataset.
    pub fn belongs_with(&self, other: &Self) -> bool {
        let inputs = |manifest: &'_ Self| -> Vec<(String, Checksum)> {
            manifest.files.clone().into_iter().filter(|(name, _)| name.starts_with(PACKS)).collect()
        };
        let is_compressed = |manifest: &Self| manifest.files.keys().any(|name| name.ends_with(".zst"));
        let parts = |manifest: &Self| (manifest.part.map(|part| part.of), is_compressed(manifest));
        self.digest == other.digest && parts(self) == parts(other) && inputs(self) == inputs(other)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum {
    pub bytes: u64,
    pub sha256: String,
}

impl Checksum {
    pub fn of_file(path: &Path) -> Result<Self> {
        let mut summing = Summing::new(io::sink());
        io::copy(&mut io::BufReader::with_capacity(1 << 18, File::open(path).in_file(path)?), &mut summing)
            .in_file(path)?;
        Ok(summing.finish().1)
    }
}

/// Passes bytes on, and takes their checksum.
pub struct Summing<W> {
    inner: W,
    hasher: Sha256,
    bytes: u64,
}

impl<W> Summing<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, hasher: Sha256::new(), bytes: 0 }
    }

    pub fn finish(self) -> (W, Checksum) {
        let sha256 = self.hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        (self.inner, Checksum { bytes: self.bytes, sha256 })
    }
}

impl<W: Write> Write for Summing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_a_split_once_and_in_order() {
        for (size, of) in [(0, 3), (2, 5), (10, 4), (1001, 7)] {
            let indices = (1..=of).flat_map(|number| Part::indices(Some(Part { number, of }), size));
            assert!(indices.eq(0..size));
        }
        assert_eq!(Part::indices(Some(Part { number: 9, of: 9 }), u64::MAX).end, u64::MAX);
    }
}
