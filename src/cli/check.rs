use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::Status;
use super::scored::{Scored, Scoring, rate};
use crate::error::{Error, InFile, Result};
use crate::score::{Benchmark, Driver, Replies, summary};

/// Score a model's replies, and say what to fix first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnsmith check output/travel --replies replies.jsonl --report report.html")]
pub struct Arguments {
    #[command(flatten)]
    scored: Scored,
    /// The replies, one JSON line per user turn; `-` is standard input
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    /// Print every figure as JSON
    #[arg(long)]
    json: bool,
    /// Write each turn's verdict and explanation, as JSON lines
    #[arg(long, value_name = "FILE")]
    details: Option<PathBuf>,
    /// Exit with 1 if `outcome` is below this rate. Unscored turns count as failures
    #[arg(long, value_name = "X", value_parser = rate)]
    min_score: Option<f64>,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    arguments.scored.open_for(&arguments)
}

impl Scoring for Arguments {
    fn run(&self, benchmark: &impl Benchmark) -> Result<Status> {
        let replies = match &self.replies {
            Some(path) => Replies::open(path)?,
            None => benchmark.own_replies()?.ok_or_else(|| {
                Error::new("there are no replies to score").cure("name their file with `--replies FILE`")
            })?,
        };
        let create = |path: &Path| std::fs::File::create(path).in_file(path).map(BufWriter::new);
        let mut details = self.details.as_deref().map(create).transpose()?;
        let scores =
            Driver::default().score(benchmark, &replies, details.as_mut().map(|d| d as &mut dyn Write), None)?;
        details.as_mut().map(Write::flush).transpose()?;
        let text = if self.json { format!("{:#}\n", scores.json()) } else { summary::scores(&scores) };
        std::io::stdout().write_all(text.as_bytes())?;
        Ok(if self.min_score.is_some_and(|least| scores.strict_outcome() < least) {
            Status::FoundFaults
        } else {
            Status::Done
        })
    }
}
