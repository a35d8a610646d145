//! The file that tells a trainer what a folder of training files holds.

use std::fmt::Write as _;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::Trainer;
use crate::base::atomic_file::Draft;
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::text::Source;
use crate::engine::pack::FILE_LIMIT;
use crate::engine::record::Split;
use crate::eval::chat::Dialect;

/// Tells our card from a README that someone else wrote.
const TITLE: &str = "# Training rows from turnsmith";

pub struct Index {
    path: PathBuf,
    /// What LLaMA-Factory's index already lists; `None` for a dataset card.
    entries: Option<Json>,
}

impl Index {
    /// Refuses a folder in which the index would take the place of another's file.
    pub fn open(folder: &Path, trainer: Trainer) -> Result<Option<Self>> {
        let earlier = |path: &Path| path.exists().then(|| Source::read(path, FILE_LIMIT)).transpose();
        let foreign =
            |path| Error::new("the export would replace this file").cure("name a new folder").at(Place::file(path));
        if folder.join("manifest.json").exists() {
            return Err(Error::new("this folder holds a dataset").cure("name a new folder").at(Place::file(folder)));
        }
        let (path, entries) = match trainer {
            Trainer::OpenAi => return Ok(None),
            Trainer::Trl => {
                let path = folder.join("README.md");
                if earlier(&path)?.is_some_and(|card| !card.text.contains(TITLE)) {
                    return Err(foreign(path));
                }
                (path, None)
            }
            Trainer::ShareGpt => {
                let path = folder.join("dataset_info.json");
                let entries = earlier(&path)?.map_or(Some(json!({})), |file| serde_json::from_str(&file.text).ok());
                let entries = entries.filter(Json::is_object).ok_or_else(|| foreign(path.clone()))?;
                (path, Some(entries))
            }
        };
        Ok(Some(Self { path, entries }))
    }

    pub fn write(self, files: &[(Split, String)], dialect: Dialect) -> Result<()> {
        let text = match self.entries {
            None => card(files, dialect),
            Some(mut entries) => {
                for (split, file) in files {
                    let columns = json!({"messages": "conversations", "system": "system", "tools": "tools"});
                    entries[format!("turnsmith_{}", split.name())] =
                        json!({"file_name": file, "formatting": "sharegpt", "columns": columns});
                }
                format!("{entries:#}\n")
            }
        };
        let mut draft = Draft::create(&self.path, &[])?;
        draft.out.write_all(text.as_bytes()).in_file(&self.path)?;
        draft.finish()
    }
}

/// The features are declared, since `datasets` would otherwise guess them from the first rows.
fn card(files: &[(Split, String)], dialect: Dialect) -> String {
    let mut listed = String::new();
    files.iter().for_each(|(split, file)| _ = writeln!(listed, "  - split: {}\n    path: {file}", split.name()));
    let messages = "    list:\n    - name: role\n      dtype: string\n    - name: content\n      dtype: string";
    let (features, row) = match dialect {
        Dialect::Code => (
            format!("  - name: prompt\n{messages}\n  - name: completion\n{messages}"),
            "one user turn: its `prompt`, and the right code as its `completion`",
        ),
        Dialect::Calls => (
            "  - name: messages\n    list: json\n  - name: tools\n    dtype: string".into(),
            "one visit: its `messages`, with the right tool calls, and its `tools` as a JSON string",
        ),
    };
    format!(
        "---
tags:
- synthetic
- tool-use
- turnsmith
configs:
- config_name: default
  data_files:
{listed}dataset_info:
  features:
  - name: id
    dtype: string
  - name: turn
    dtype: int64
{features}
---

{TITLE}

A row is {row}.
Load the folder with `datasets.load_dataset`, and give a split to TRL's `SFTTrainer`.
"
    )
}
