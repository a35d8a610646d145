//! The packs, grammars and recipes that are built into the binary.

use std::borrow::Cow;

use rust_embed::Embed;

use crate::base::error::{Error, Result};
use crate::base::text::Source;

/// `domain-data/<domain>/…`
#[derive(Embed)]
#[folder = "domain-data"]
pub struct Packs;

/// `grammars/<locale>/…`
#[derive(Embed)]
#[folder = "grammars"]
pub struct Grammars;

/// `seeds/<name>.toml`
#[derive(Embed)]
#[folder = "seeds"]
pub struct Recipes;

/// The pack that `domain new` starts from.
#[derive(Embed)]
#[folder = "tests/packs/library"]
pub struct Starter;

/// The files under one folder, sorted by their path within it.
pub fn files<E: Embed>(folder: &str) -> Vec<(String, Cow<'static, [u8]>)> {
    let prefix = format!("{folder}/");
    let mut files: Vec<_> =
        E::iter().filter_map(|path| Some((path.strip_prefix(&prefix)?.to_owned(), E::get(&path)?.data))).collect();
    files.sort();
    files
}

/// The top-level folders, sorted.
pub fn folders<E: Embed>() -> Vec<String> {
    let mut names: Vec<String> = E::iter().filter_map(|path| Some(path.split_once('/')?.0.to_owned())).collect();
    names.sort();
    names.dedup();
    names
}

pub fn source<E: Embed>(path: &str) -> Result<Source> {
    let file = E::get(path).ok_or_else(|| Error::unknown("built-in file", path, E::iter()))?;
    Source::decode(path.to_owned(), file.data.as_ref())
}
