use std::path::PathBuf;

use super::Status;
use super::scored::{Scored, Scoring, conclude, rate};
use crate::base::error::Result;
use crate::eval::metrics::{Replies, ScoreSource, summary};

/// Compare two runs turn by turn, and list the turns that flipped
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnsmith compare output/travel yesterday.jsonl today.jsonl --max-drop 0.02")]
pub struct Arguments {
    #[command(flatten)]
    scored: Scored,
    /// The replies to compare against
    replies_a: PathBuf,
    /// The new replies
    replies_b: PathBuf,
    /// Print every figure and flipped turn as JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if B's `outcome` is more than this below A's
    #[arg(long, value_name = "X", value_parser = rate)]
    max_drop: Option<f64>,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    arguments.scored.open_for(&arguments)
}

impl Scoring for Arguments {
    fn run(&self, source: &impl ScoreSource) -> Result<Status> {
        let (a, b) = (Replies::open(&self.replies_a)?, Replies::open(&self.replies_b)?);
        let comparison = self.scored.driver().compare(source, &a, &b)?;
        let text = if self.json {
            serde_json::to_string_pretty(&comparison)? + "\n"
        } else {
            summary::comparison(&comparison, [a.name(), b.name()])
        };
        let fault = self.max_drop.and_then(|most| match comparison.outcome.difference.value {
            None => Some("there is no turn to compare".to_owned()),
            // The margin is for rounding in sums of shares of trials: a drop of exactly the limit passes.
            Some(change) => (-change > most + 1e-12)
                .then(|| format!("outcome fell by {:.4}, which is over --max-drop {most}", -change)),
        });
        conclude(&text, fault)
    }
}
