//! Reads the files that a document's `$ref`s name into the document, so that every reference is one within it.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use serde_json::Value as Json;

use super::read::documents;
use crate::base::error::{Error, Place, Result};
use crate::base::text::Source;
use crate::engine::pack::ORIGINALS_LIMIT;

/// The key under which the other files stand in the document.
const FILES: &str = "x-files";
const FILE_LIMIT: usize = 5_000;

/// Returns the files that were read. A reference that is not followed, such as a URL, stays as it is.
pub fn bundle(document: &mut Json, path: &Path) -> Result<Vec<PathBuf>> {
    let Ok(path) = path.canonicalize() else { return Ok(Vec::new()) };
    let roots = path.parent().map(Path::to_owned).into_iter().chain(Path::new(".").canonicalize()).collect();
    let (mut bundle, mut parts, mut bytes) = (Bundle { roots, files: IndexSet::from([path]) }, Vec::new(), 0);
    bundle.relink(document, 0);
    while let Some(file) = bundle.files.get_index(parts.len() + 1) {
        let source = Source::read(file, ORIGINALS_LIMIT)?;
        bytes += source.text.len() as u64;
        if bytes > ORIGINALS_LIMIT || parts.len() == FILE_LIMIT {
            let limit = format!("{FILE_LIMIT} files or {} MB", ORIGINALS_LIMIT >> 20);
            return Err(Error::new(format!("its references lead to over {limit}")).at(Place::file(&bundle.files[0])));
        }
        let mut part = documents(&source)?.into_iter().next().unwrap_or_default();
        bundle.relink(&mut part, parts.len() + 1);
        parts.push(part);
    }
    if !parts.is_empty() {
        document[FILES] = parts.into();
    }
    Ok(bundle.files.into_iter().skip(1).collect())
}

struct Bundle {
    /// The folders in which a file may lie. A stranger's catalog must not pull just any file into a prompt.
    roots: Vec<PathBuf>,
    /// The document's own first.
    files: IndexSet<PathBuf>,
}

impl Bundle {
    /// `holder` is the file that `json` is from.
    fn relink(&mut self, json: &mut Json, holder: usize) {
        match json {
            Json::Array(items) => items.iter_mut().for_each(|item| self.relink(item, holder)),
            Json::Object(object) => {
                for (key, inner) in object {
                    match inner {
                        Json::String(reference) if key == "$ref" => {
                            *reference = self.within(reference, holder).unwrap_or_else(|| reference.clone());
                        }
                        _ => self.relink(inner, holder),
                    }
                }
            }
            _ => {}
        }
    }

    fn within(&mut self, reference: &str, holder: usize) -> Option<String> {
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let number = if file.is_empty() { holder } else { self.files.insert_full(self.find(file, holder)?).0 };
        Some(if number == 0 { format!("#{pointer}") } else { format!("#/{FILES}/{}{pointer}", number - 1) })
    }

    fn find(&self, file: &str, holder: usize) -> Option<PathBuf> {
        pattern!(r"(?i)^[^:/\\][^:]*\.(json|ya?ml)$").is_match(file).then_some(())?;
        let path = self.files[holder].parent()?.join(file.replace("%20", " ")).canonicalize().ok()?;
        let is_hidden = |part: Component| part.as_os_str().to_string_lossy().starts_with('.');
        let holds = |root: &PathBuf| path.strip_prefix(root).is_ok_and(|rest| !rest.components().any(is_hidden));
        (path.is_file() && self.roots.iter().any(holds)).then_some(path)
    }
}
