//! What `check` and `compare` score against, and the one place where `--layout` picks its reader.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use console::style;

use super::Status;
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::text::printable;
use crate::engine::record::Split;
use crate::eval::episode::Stage;
use crate::eval::judge::DatasetSplit;
use crate::eval::metrics::{Driver, First, ScoreSource};
use crate::interop::authoring::Authored;
use crate::interop::bfcl::Bfcl;
use crate::interop::t1::T1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Layout {
    /// A folder in T1's layout
    T1,
    /// A BFCL question file, with possible_answer/ beside it
    Bfcl,
    /// A folder of paired JSON, or a workbook
    Paired,
    /// JSON Lines of `messages` and `tools`
    Chat,
}

#[derive(clap::Args)]
pub struct Scored {
    /// A folder that `generate` wrote, or others' files with --layout
    pub dataset: PathBuf,
    /// The split to score
    #[arg(long, value_enum, default_value = "test")]
    pub split: Split,
    /// Read DATASET as another benchmark's files
    #[arg(long, value_enum)]
    pub layout: Option<Layout>,
    /// Only the first N dialogues
    #[arg(long, value_name = "N")]
    pub limit: Option<NonZeroUsize>,
    /// How many threads score. The scores are the same for any number [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

/// A command that works on any benchmark.
pub trait Scoring {
    fn run(&self, benchmark: &impl ScoreSource) -> Result<Status>;
}

/// A command on the first so many dialogues.
struct Limited<'c, C>(&'c C, usize);

impl<C: Scoring> Scoring for Limited<'_, C> {
    fn run(&self, benchmark: &impl ScoreSource) -> Result<Status> {
        self.0.run(&First(benchmark, self.1))
    }
}

impl Scored {
    pub fn driver(&self) -> Driver {
        Driver { threads: self.threads.map_or_else(parallel::all_cores, usize::from) }
    }

    /// The dialogues whose episodes are scored.
    pub fn stage(&self) -> Result<Stage> {
        let mut stage = super::prompt_flags::open_stage(&self.dataset, self.split, None, None)?;
        stage.limit = self.limit.map(usize::from);
        Ok(stage)
    }

    pub fn open_for(&self, command: &impl Scoring) -> Result<Status> {
        self.open_first(self.limit.map_or(usize::MAX, usize::from), command)
    }

    pub fn open_first(&self, dialogues: usize, command: &impl Scoring) -> Result<Status> {
        let command = &Limited(command, dialogues);
        match self.layout {
            None => command.run(&DatasetSplit::open(&self.dataset, self.split)?),

            Some(Layout::T1) => command.run(&T1::open(&self.dataset, self.split)?),

            Some(Layout::Bfcl) => command.run(&Bfcl::open(&self.dataset)?),

            Some(Layout::Paired) => command.run(&Authored::open(&self.dataset)?),

            Some(Layout::Chat) => command.run(&Authored::open_chat(&self.dataset)?),
        }
    }
}

/// Prints the result, and why it fails the user's threshold if it does. That status stands even if the pipe has closed.
pub fn conclude(result: &str, fault: Option<String>) -> Result<Status> {
    let printed = std::io::stdout().write_all(result.as_bytes());
    let Some(fault) = fault else { return Ok(printed.map(|()| Status::Done)?) };
    eprintln!("{} {}", style("failed:").for_stderr().red().bold(), printable(&fault));
    Ok(Status::FoundFaults)
}

/// Reads a flag's value that is a rate.
pub fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| (0.0..=1.0).contains(rate));
    rate.ok_or_else(|| "give a number from 0 to 1, such as 0.05 for 5%".to_owned())
}
