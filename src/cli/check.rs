use std::io::Write;
use std::path::PathBuf;

use super::Status;
use super::scored::{Scored, Scoring, conclude, rate};
use crate::base::error::{Error, InFile, Result};
use crate::base::output::{AtomicFile, Outputs};
use crate::engine::dataset::Dataset;
use crate::eval::metrics::suggest;
use crate::eval::metrics::{Replies, Sample, ScoreSource, report, summary};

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
    /// Write charts and failed turns as one HTML file
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Exit with 1 if `outcome` is below this rate. Unanswered turns count as failures
    #[arg(long, value_name = "X", value_parser = rate)]
    min_score: Option<f64>,
    /// Write a recipe, with a new seed, for data that is rich in what the model is worst at
    #[arg(long, value_name = "FILE", conflicts_with = "layout")]
    suggest_recipe: Option<PathBuf>,
    /// Replace a file even if turnsmith did not write it, or it has been changed since
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    arguments.scored.open_for(&arguments)
}

impl Scoring for Arguments {
    fn run(&self, source: &impl ScoreSource) -> Result<Status> {
        let replies = match &self.replies {
            Some(path) => Replies::open(path)?,
            None => source.own_replies()?.ok_or_else(|| {
                Error::new("there are no replies to score").cure("name their file with `--replies FILE`")
            })?,
        };
        let inputs = super::inputs::of(&self.scored.dataset, self.scored.layout, &[&self.replies])?;
        let outputs = Outputs::new(inputs, self.force);
        let create = |path: &Option<PathBuf>| path.as_ref().map(|path| outputs.create(path)).transpose();
        let (mut details, page) = (create(&self.details)?, create(&self.report)?);
        let recipe = create(&self.suggest_recipe)?;
        let mut sample = Sample::default();
        let lines = details.as_mut().map(|details| details as &mut dyn Write);
        let scores = self.scored.driver().score(source, &replies, lines, page.is_some().then_some(&mut sample))?;
        details.map(AtomicFile::finish).transpose()?;
        if let (Some(mut page), Some(path)) = (page, &self.report) {
            let dataset = self.scored.dataset.display().to_string();
            report::write(&scores, &sample, [&dataset, replies.name()], &mut page).in_file(path)?;
            page.finish()?;
        }
        let mut wrote = String::new();
        if let (Some(file), Some(path)) = (recipe, &self.suggest_recipe) {
            let suggestion = suggest::recipe(&Dataset::open(&self.scored.dataset)?, &scores.weaknesses, path)?;
            file.finish_with(suggestion.text)?;
            wrote = format!("Wrote {}. {}\n", path.display(), suggestion.aims);
        }
        outputs.commit()?;
        eprint!("{wrote}");

        let text = if self.json { format!("{:#}\n", scores.json()) } else { summary::scores(&scores) };
        let outcome = scores.outcome.value.unwrap_or(0.0);
        let fault = self.min_score.filter(|least| outcome < *least);
        let fault = fault.map(|least| format!("outcome is {outcome:.4}, which is below --min-score {least}"));
        conclude(&text, fault)
    }
}
