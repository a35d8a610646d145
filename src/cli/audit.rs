use std::path::PathBuf;

use indicatif::HumanCount;

use super::Status;
use super::scored::conclude;
use crate::base::error::Result;
use crate::base::parallel;
use crate::lint;

/// Check a dataset from its files alone, and measure its variety, coverage and leakage
#[derive(clap::Args)]
#[command(after_help = "Examples:
  turnsmith audit output/travel
  turnsmith audit output/test-set --against output/training-set --json")]
pub struct Arguments {
    /// A folder that `generate` wrote
    dataset: PathBuf,
    /// Another dataset, with which this one should share no dialogue and nothing held out
    #[arg(long, value_name = "DATASET")]
    against: Option<PathBuf>,
    /// Print every figure as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let report = lint::dataset::audit(&arguments.dataset, arguments.against.as_deref(), parallel::all_cores())?;
    let text = if arguments.json { format!("{:#}\n", report.json()) } else { report.text() };
    let fault = match report.faults() {
        0 => None,
        1 => Some("the audit found 1 fault".into()),
        faults => Some(format!("the audit found {} faults", HumanCount(faults))),
    };
    conclude(&text, fault)
}
