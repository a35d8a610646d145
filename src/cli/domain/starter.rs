//! `domain new`, and the JSON Schemas that it puts beside the pack.

use std::path::Path;

use schemars::generate::SchemaSettings;

use crate::base::embedded::{self, Starter};
use crate::base::error::{Error, Place, Result};
use crate::base::output::Outputs;
use crate::cli::generate::shell_word;
use crate::cli::import::pack_name;
use crate::engine::pack::schema::PackFile;
use crate::engine::pack::words::Words;
use crate::engine::recipe::Recipe;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Described {
    /// A pack's pack.toml
    Pack,
    /// A pack's en.toml or ko.toml
    Words,
    /// A recipe
    Recipe,
}

impl Described {
    /// In draft 7, which editors of TOML read.
    pub fn schema(self) -> String {
        let generator = SchemaSettings::draft07().into_generator();
        let schema = match self {
            Self::Pack => generator.into_root_schema_for::<PackFile>(),
            Self::Words => generator.into_root_schema_for::<Words>(),
            Self::Recipe => generator.into_root_schema_for::<Recipe>(),
        };
        format!("{:#}\n", schema.as_value())
    }
}

/// Returns what to tell the user.
pub fn write(folder: &Path, force: bool) -> Result<String> {
    let files =
        [("pack.toml", "pack.schema.json", Described::Pack), ("en.toml", "words.schema.json", Described::Words)];
    // A pack takes in the tables and words that lie in its folder.
    let mut found = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    if !force && found.any(|found| files.iter().all(|(name, schema, _)| found != *name && found != *schema)) {
        let error = Error::new("the folder is not empty").cure("name a new one, or pass `--force`");
        return Err(error.at(Place::file(folder)));
    }
    let outputs = Outputs::new(Vec::new(), force);
    let save = |name: &str, text: String| outputs.create(&folder.join(name))?.finish_with(text);
    for (name, schema, described) in files {
        let text = embedded::source::<Starter>(name)?.text;
        let text = text.replace("\nname = \"library\"", &format!("\nname = \"{}\"", pack_name(folder)));
        save(name, format!("#:schema ./{schema}\n{text}"))?;
        save(schema, described.schema())?;
    }
    outputs.commit()?;
    let folder = shell_word(&folder.display().to_string());
    Ok(format!(
        "Wrote a lending library to {folder}: pack.toml has its tools, and en.toml its words.\n\nNext:\n  \
         turnsmith domain check {folder}\n  turnsmith generate --domain {folder} --test 20\n"
    ))
}
