//! The flags that choose a world, which `generate` and `exec` share.

use std::path::{Path, PathBuf};

use crate::engine::world::{DATABASE, is_json};

#[derive(clap::Args)]
pub struct WorldFlags {
    /// A built-in domain (see `turnsmith domain list`), or a pack's folder
    #[arg(long, value_name = "D")]
    pub domain: Option<String>,
    /// Another seed gives another world, and other dialogues
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Take an entity's rows from your own CSV or JSON file, or several entities' from one JSON file; may be repeated
    #[arg(long, value_name = "[ENTITY=]FILE", value_parser = table)]
    pub data: Vec<(String, PathBuf)>,
}

pub fn table(text: &str) -> Result<(String, PathBuf), String> {
    if is_json(text.as_ref()) && (!text.contains('=') || Path::new(text).exists()) {
        return Ok((DATABASE.into(), text.into()));
    }
    let named = text.split_once('=').filter(|(entity, file)| !entity.is_empty() && !file.is_empty());
    let (entity, file) =
        named.ok_or("give an entity and a file, such as hotel=hotels.csv, or a .json file of entities")?;
    Ok((entity.into(), file.into()))
}
