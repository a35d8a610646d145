use std::path::PathBuf;

use super::Status;
use super::scored::{Scored, Scoring, conclude, rate};
use crate::base::error::Result;
use crate::eval::episode::{self, EpisodeFile};
use crate::eval::metrics::comparison::Comparison;
use crate::eval::metrics::{Replies, ScoreSource, summary};

/// Compare two runs, and list the turns or episodes that flipped
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnsmith compare output/travel yesterday.jsonl today.jsonl --max-drop 0.02")]
pub struct Arguments {
    #[command(flatten)]
    scored: Scored,
    /// The replies or episodes to compare against
    replies_a: PathBuf,
    /// The new ones
    replies_b: PathBuf,
    /// The files hold live episodes [default: as their first lines show]
    #[arg(long, conflicts_with = "layout")]
    episodes: bool,
    /// Print every figure and flipped turn as JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if B's `outcome` is more than this below A's
    #[arg(long, value_name = "X", value_parser = rate)]
    max_drop: Option<f64>,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { scored, replies_a, replies_b, .. } = &arguments;
    let are_episodes = arguments.episodes || EpisodeFile::is_one(replies_a) || EpisodeFile::is_one(replies_b);
    if !are_episodes || scored.layout.is_some() {
        return scored.open_for(&arguments);
    }
    let (stage, a, b) = (scored.stage()?, EpisodeFile::open(replies_a, 0)?, EpisodeFile::open(replies_b, 0)?);
    arguments.print(&episode::compare(&stage, [&a, &b], scored.driver().threads)?, [a.name(), b.name()])
}

impl Scoring for Arguments {
    fn run(&self, source: &impl ScoreSource) -> Result<Status> {
        let (a, b) = (Replies::open(&self.replies_a)?, Replies::open(&self.replies_b)?);
        self.print(&self.scored.driver().compare(source, &a, &b)?, [a.name(), b.name()])
    }
}

impl Arguments {
    fn print(&self, comparison: &Comparison, names: [&str; 2]) -> Result<Status> {
        let text =
            if self.json { format!("{:#}\n", comparison.json()) } else { summary::comparison(comparison, names) };
        let fault = self.max_drop.and_then(|most| match comparison.outcome.difference.value {
            None => Some("there is no turn to compare".to_owned()),
            // The margin is for rounding in sums of shares of trials: a drop of exactly the limit passes.
            Some(change) => (-change > most + 1e-12)
                .then(|| format!("outcome fell by {:.4}, which is over --max-drop {most}", -change)),
        });
        conclude(&text, fault)
    }
}
