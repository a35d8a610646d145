use std::io::Write;
use std::path::PathBuf;

use super::Status;
use super::scored::{Scored, Scoring, conclude, rate};
use crate::base::error::{Error, InFile, Result};
use crate::base::output::{AtomicFile, Outputs};
use crate::engine::dataset::Dataset;
use crate::eval::episode::{self, EpisodeFile};
use crate::eval::metrics::episodes::Outlets;
use crate::eval::metrics::suggest;
use crate::eval::metrics::{Replies, Sample, ScoreSource, Scores, report, summary};

/// Score a model's replies or an agent's episodes, and say what to fix first
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  turnsmith check output/travel --replies replies.jsonl --report report.html\n  turnsmith check output/travel --episodes episodes.jsonl --junit results.xml"
)]
pub struct Arguments {
    #[command(flatten)]
    scored: Scored,
    /// The replies, one JSON line per user turn; `-` is standard input
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    /// Live episodes in place of replies, one JSON line each; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["replies", "layout"])]
    episodes: Option<PathBuf>,
    /// How many episodes of each dialogue are due [default: as many as the file has of any]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: Option<u32>,
    /// Print every figure as JSON
    #[arg(long)]
    json: bool,
    /// Write each turn's or episode's verdict and explanation, as JSON lines
    #[arg(long, value_name = "FILE")]
    details: Option<PathBuf>,
    /// Write charts and failures as one HTML file
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write each episode's verdict as a test, in JUnit's XML
    #[arg(long, value_name = "FILE.xml")]
    junit: Option<PathBuf>,
    /// Exit with 1 if `outcome` is below this rate. Unanswered turns and unplayed episodes count as failures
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
    let Some(path) = &arguments.episodes else {
        if arguments.junit.is_some() || arguments.trials.is_some() {
            return Err(Error::new("`--junit` and `--trials` go only with `--episodes`"));
        }
        if arguments.replies.as_deref().is_some_and(EpisodeFile::is_one) {
            return Err(Error::new("the file of `--replies` holds episodes").cure("pass it as `--episodes`"));
        }
        return arguments.scored.open_for(&arguments);
    };
    let (stage, file) = (arguments.scored.stage()?, EpisodeFile::open(path, arguments.trials.unwrap_or(0))?);
    arguments.check(file.name(), |outlets| episode::score(&stage, &file, arguments.scored.driver().threads, outlets))
}

impl Scoring for Arguments {
    fn run(&self, source: &impl ScoreSource) -> Result<Status> {
        let replies = match &self.replies {
            Some(path) => Replies::open(path)?,
            None => source.own_replies().map(Replies::own).ok_or_else(|| {
                Error::new("there are no replies to score").cure("name their file with `--replies FILE`")
            })?,
        };
        self.check(replies.name(), |Outlets { details, sample, .. }| {
            self.scored.driver().score(source, &replies, details.map(|details| details as &mut dyn Write), sample)
        })
    }
}

impl Arguments {
    /// Scores the file with that name, and writes all that was asked for.
    fn check(&self, name: &str, score: impl FnOnce(Outlets<'_>) -> Result<Scores>) -> Result<Status> {
        let inputs = super::inputs::of(&self.scored.dataset, self.scored.layout, &[&self.replies, &self.episodes])?;
        let outputs = Outputs::new(inputs, self.force);
        let create = |path: &Option<PathBuf>| path.as_ref().map(|path| outputs.create(path)).transpose();
        let (mut details, page) = (create(&self.details)?, create(&self.report)?);
        let (recipe, mut junit) = (create(&self.suggest_recipe)?, create(&self.junit)?);
        let mut sample = Sample::default();
        let shown = page.is_some().then_some(&mut sample);
        let scores = score(Outlets { details: details.as_mut(), junit: junit.as_mut(), sample: shown })?;
        [details, junit].into_iter().flatten().try_for_each(AtomicFile::finish)?;
        if let (Some(mut page), Some(path)) = (page, &self.report) {
            let dataset = self.scored.dataset.display().to_string();
            report::write(&scores, &sample, [&dataset, name], &mut page).in_file(path)?;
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
