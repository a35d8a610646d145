//! A folder of training files: one export, and the file that tells a trainer what it holds.

use std::path::Path;

use serde_json::{Map, Value as Json, json};

use super::{Card, Trainer};
use crate::base::error::{Error, Place, Result};
use crate::base::output::Outputs;
use crate::base::text::Source;
use crate::engine::pack::FILE_LIMIT;
use crate::engine::record::Split;

const CARD: &str = "README.md";
/// LLaMA-Factory's index.
const LISTING: &str = "dataset_info.json";

/// Retires what an earlier export left that `files` do not replace.
pub fn prepare_folder(outputs: &Outputs, folder: &Path, files: &[(Split, String)]) -> Result<()> {
    if folder.join("manifest.json").exists() {
        return Err(Error::new("this folder holds a dataset").cure("name a new folder").at(Place::file(folder)));
    }
    let names =
        Split::ALL.into_iter().flat_map(|split| ["jsonl", "parquet"].map(|end| format!("{}.{end}", split.name())));
    let mut others = names.filter(|name| files.iter().all(|(_, written)| written != name));
    others.try_for_each(|name| outputs.retire(&folder.join(name)))
}

/// Writes the file that `trainer` reads first, and retires that of another.
pub fn write_index(outputs: &Outputs, folder: &Path, trainer: Trainer, card: &Card) -> Result<()> {
    let (card_path, listing_path) = (folder.join(CARD), folder.join(LISTING));
    match trainer {
        Trainer::Trl => outputs.create(&card_path)?.finish_with(card.text())?,
        _ => outputs.retire_if_derived(&card_path),
    }
    match trainer {
        Trainer::ShareGpt => write_listing(outputs, &listing_path, card.files)?,
        _ => outputs.retire_if_derived(&listing_path),
    }
    Ok(())
}

/// Others' entries stay, and the file stays theirs.
fn write_listing(outputs: &Outputs, path: &Path, files: &[(Split, String)]) -> Result<()> {
    let earlier = path.is_file().then(|| Source::read(path, FILE_LIMIT)).transpose()?;
    let mut entries: Map<_, _> = earlier.and_then(|file| serde_json::from_str(&file.text).ok()).unwrap_or_default();
    for split in Split::ALL {
        let name = format!("turnsmith_{}", split.name());
        let columns = json!({"messages": "conversations", "system": "system", "tools": "tools"});
        _ = match files.iter().find(|(written, _)| *written == split) {
            Some((_, file)) => {
                entries.insert(name, json!({"file_name": file, "formatting": "sharegpt", "columns": columns}))
            }
            None => entries.shift_remove(&name),
        };
    }
    let draft = outputs.create(path)?;
    let draft = if entries.len() > files.len() { draft.unmarked() } else { draft };
    draft.finish_with(format!("{:#}\n", Json::from(entries)))
}
