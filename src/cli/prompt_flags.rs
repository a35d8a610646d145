//! The flags that shape a prompt, which `export` and `run` share, and the one place where `--layout` picks a script.

use std::path::{Path, PathBuf};

use super::Status;
use super::scored::Layout;
use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::engine::dataset::Dataset;
use crate::engine::record::Split;
use crate::eval::chat::{Dialect, Options, PromptSource, Prompter};
use crate::eval::episode::Stage;
use crate::import::Rewording;
use crate::interop::authoring::Authored;
use crate::interop::bfcl::Bfcl;
use crate::interop::t1::T1;

const SYSTEM_LIMIT: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Prompt")]
pub struct PromptFlags {
    /// How the model calls tools [default: code, but calls for `run` on an imported pack]
    #[arg(long, value_enum)]
    dialect: Option<Dialect>,
    /// Offer these definitions, in any format that `import` reads, in place of the dataset's own
    #[arg(long, value_name = "FILE")]
    pub tools: Option<PathBuf>,
    /// Put N solved examples from the train split first
    #[arg(long, value_name = "N", default_value = "0")]
    pub shots: usize,
    /// Open the system prompt with this file's text, in place of the pack's description
    #[arg(long, value_name = "FILE")]
    pub system: Option<PathBuf>,
    /// Show reasoning before the gold's calls [default in the code dialect]
    #[arg(long, overrides_with = "no_reasoning")]
    reasoning: bool,
    /// Neither show reasoning nor ask for it [default in the calls dialect]
    #[arg(long)]
    no_reasoning: bool,
    /// Describe the tools briefly
    #[arg(long)]
    compact: bool,
    /// Leave the rules and the listing of tools out of the system prompt, for a model that is tuned on these tools
    #[arg(long)]
    bare: bool,
}

/// A command that works on any script.
pub trait Prompting {
    fn run(&self, script: &impl PromptSource) -> Result<Status>;
}

impl PromptFlags {
    pub fn rewording(&self) -> Result<Option<Rewording>> {
        self.tools.as_deref().map(Rewording::read).transpose()
    }

    /// An episode has one kind of prompt, so that it is the same wherever it is played.
    pub fn refuse_for_episodes(&self) -> Result<()> {
        let flags = [
            (self.dialect == Some(Dialect::Code), "--dialect code"),
            (self.shots > 0, "--shots"),
            (self.reasoning, "--reasoning"),
            (self.compact, "--compact"),
            (self.bare, "--bare"),
        ];
        flags.into_iter().find(|(is_given, _)| *is_given).map_or(Ok(()), |(_, flag)| {
            Err(Error::new(format!("`{flag}` does not go with live episodes")).cure("leave it out"))
        })
    }

    /// `usual` is the dialect where no flag names one.
    pub fn options(&self, usual: Dialect) -> Result<Options> {
        let dialect = self.dialect.unwrap_or(usual);
        Ok(Options {
            dialect,
            shots: self.shots,
            system: self.system.as_deref().map(read_system).transpose()?,
            reasoning: self.reasoning || (dialect == Dialect::Code && !self.no_reasoning),
            compact: self.compact,
            bare: self.bare,
            single_calls: false,
        })
    }
}

pub fn read_system(path: &Path) -> Result<String> {
    Source::read(path, SYSTEM_LIMIT).map(|file| file.text.replace("\r\n", "\n"))
}

/// A dataset's split, for live episodes.
pub fn open_stage(path: &Path, split: Split, system: Option<String>, rewording: Option<&Rewording>) -> Result<Stage> {
    let dataset = Dataset::open(path)?;
    let mut domain = dataset.domain()?;
    rewording.map_or(Ok(()), |rewording| rewording.apply(&mut domain.pack))?;
    Stage::new(dataset, domain, split, system)
}

pub fn open_for(
    path: &Path,
    layout: Option<Layout>,
    split: Split,
    options: &Options,
    rewording: Option<&Rewording>,
    command: &impl Prompting,
) -> Result<Status> {
    match layout {
        None => {
            let dataset = Dataset::open(path)?;
            let mut domain = dataset.domain()?;
            rewording.map_or(Ok(()), |rewording| rewording.apply(&mut domain.pack))?;
            command.run(&Prompter::new(&dataset, &domain, options)?.prompts(split)?)
        }

        Some(_) if rewording.is_some() => Err(Error::new("`--tools` goes only with a dataset that `generate` wrote")),

        Some(Layout::T1) => command.run(&T1::open(path, split)?.prompts(options)?),

        Some(Layout::Bfcl) => command.run(&Bfcl::open(path)?.prompts(options)?),

        Some(Layout::Paired) => command.run(&Authored::open(path)?.prompts(options)?),

        Some(Layout::Chat) => command.run(&Authored::open_chat(path)?.prompts(options)?),
    }
}
