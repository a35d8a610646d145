use std::path::{Path, PathBuf};

use indicatif::HumanCount;

use super::Status;
use super::prompt_flags::{PromptFlags, Prompting, open_for};
use super::scored::Layout;
use crate::error::{Error, Result};
use crate::export::{self, RowFile};
use crate::prompt::{self, Script};
use crate::record::Split;
use crate::score::Replies;

/// Write prompts, the gold, or training files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnsmith export output/travel --format prompts --out prompts.jsonl")]
pub struct Arguments {
    /// A folder that `generate` wrote, or others' files with --layout
    dataset: PathBuf,
    /// What to write
    #[arg(long, value_enum, value_name = "F")]
    format: Format,
    /// The file or folder to write
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// The split to write [default: test]
    #[arg(long, value_enum)]
    split: Option<Split>,
    /// Read DATASET as another benchmark's files
    #[arg(long, value_enum)]
    layout: Option<Layout>,
    /// For `prompts`: run the calls in these replies, and write the next prompt of each unfinished turn
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    /// How a call's arguments are written
    #[arg(long, value_enum, value_name = "AS")]
    arguments: Option<prompt::Arguments>,
    #[command(flatten)]
    prompt: PromptFlags,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The gold, as a replies file
    Gold,
    /// The expected cache after each turn, with its rows
    States,
    /// Each turn's prompt, for batch inference and RL
    Prompts,
    /// A folder with a tool catalog and scenarios, as paired JSON
    Paired,
    /// The same as a workbook
    Xlsx,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    if arguments.replies.is_some() && arguments.format != Format::Prompts {
        return Err(Error::new("`--replies` goes only with `--format prompts`"));
    }
    let split = arguments.split.unwrap_or(Split::Test);
    if matches!(arguments.format, Format::Paired | Format::Xlsx) {
        return super::export_paired::run(
            &arguments.dataset,
            arguments.layout,
            split,
            &arguments.out,
            arguments.format == Format::Xlsx,
        );
    }
    open_for(&arguments.dataset, arguments.layout, split, &arguments.prompt.options()?, &arguments)
}

impl Prompting for Arguments {
    fn run(&self, script: &impl Script) -> Result<Status> {
        let replies = self.replies.as_deref().map(Replies::open).transpose()?;
        let inputs = [Some(&self.dataset), self.replies.as_ref(), self.prompt.system.as_ref()];
        let inputs: Vec<&Path> = inputs.into_iter().flatten().map(PathBuf::as_path).collect();
        let (mut file, style) =
            (RowFile::create(&self.out, &inputs)?, self.arguments.unwrap_or(prompt::Arguments::Encoded));
        let lines = match self.format {
            Format::Gold => export::gold(script, &mut file, style),
            Format::States => export::states(script, &mut file),
            Format::Prompts => export::prompts(script, &mut file, replies.as_ref(), style),
            Format::Paired | Format::Xlsx => unreachable!("they need no script"),
        }?;
        file.finish()?;
        eprintln!("Wrote {} lines to {}", HumanCount(lines), self.out.display());
        Ok(Status::Done)
    }
}
