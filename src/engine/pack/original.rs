//! `tools.json`: the definitions that the calls dialect offers word for word, in place of those derived from the pack.

use serde::{Deserialize, Serialize};

use super::Pack;
use crate::base::error::{Error, Place, Result};
use crate::base::text::Source;

pub const ORIGINALS_FILE: &str = "tools.json";
/// The most that it may hold, in bytes.
pub const ORIGINALS_LIMIT: u64 = 256 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Original {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// A JSON Schema.
    pub parameters: serde_json::Value,
}

/// A definition whose tool has been taken out of the pack is passed over, so that removing a tool is one edit.
pub(super) fn attach(file: &Source, pack: &mut Pack) -> Result<()> {
    let originals: Vec<Original> = serde_json::from_str(&file.text).map_err(|error| {
        Error::new(error.to_string())
            .cure("it must be a list of objects with `name`, `description` and `parameters`")
            .at(Place::line(&file.name, error.line()))
    })?;
    for original in originals {
        if let Some(&tool) = pack.tool_names.get(original.name.as_str()) {
            pack.tools[tool].original = Some(original);
        }
    }
    Ok(())
}
