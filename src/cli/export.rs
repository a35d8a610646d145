use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indicatif::HumanCount;

use super::Status;
use super::export_training::{Source, Training, TrainingFlags, names_a_file};
use super::prompt_flags::{PromptFlags, Prompting, open_for, open_stage};
use super::scored::Layout;
use crate::base::error::{Error, Result};
use crate::base::output::Outputs;
use crate::engine::dataset::Dataset;
use crate::engine::record::Split;
use crate::eval::chat::{self, Dialect, Options, PromptSource};
use crate::eval::episode::{EpisodeFile, id_of};
use crate::eval::metrics::Replies;
use crate::interop::training::{self, Ingredient, Offer, Parquet, Rollouts, RowFile, Trainer};
use crate::interop::{bfcl, t1};

const TRAINING: &str = "trl, openai, sharegpt or preference";

/// Write prompts, the gold, or training files
#[derive(clap::Args)]
#[command(after_help = "Examples:
  turnsmith export output/travel --format prompts --out prompts.jsonl
  turnsmith export output/travel=3 output/finance=1 --format trl --tokenizer my-model --max-tokens 4096 --out trl
  turnsmith export output/travel --format preference --dialect calls --out pairs
  turnsmith export output/travel --format openai --split train --out train.jsonl")]
pub struct Arguments {
    /// A folder that `generate` wrote, or others' files with --layout. Training rows may blend several, in shares
    #[arg(required = true, value_name = "DATASET[=SHARE]")]
    datasets: Vec<OsString>,
    /// What to write
    #[arg(long, value_enum, value_name = "F")]
    format: Format,
    /// The file or folder to write
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// The split to write [default: all for training rows and t1, else test]
    #[arg(long, value_enum)]
    split: Option<Split>,
    /// Read DATASET as another benchmark's files
    #[arg(long, value_enum)]
    layout: Option<Layout>,
    /// For `prompts`: run the calls in these replies, and write the next prompt of each unfinished turn
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    /// For training rows: make them of these live episodes, and not of the gold
    #[arg(long, value_name = "FILE", conflicts_with_all = ["layout", "max_tools"])]
    episodes: Option<PathBuf>,
    /// Leave out the episodes that fail
    #[arg(long, requires = "episodes")]
    only_passing: bool,
    /// For `gold` and `prompts`: how a call's arguments are written [default: string]
    #[arg(long, value_enum, value_name = "AS")]
    arguments: Option<chat::Arguments>,
    /// For `trl`, `preference` and `prompts`: write Parquet. A PATH that ends in .parquet says the same
    #[arg(long)]
    parquet: bool,
    /// Make one call a message, as the templates of Llama 3.1 and gpt-oss need
    #[arg(long)]
    single_calls: bool,
    /// Replace a file even if turnsmith did not write it, or it has been changed since
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    prompt: PromptFlags,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The gold, as a replies file
    Gold,
    /// The gold agent's live episodes
    Episodes,
    /// The expected cache after each turn, with its rows
    States,
    /// Each turn's prompt, for batch inference and RL
    Prompts,
    /// Training rows for TRL and Hugging Face's `datasets`
    Trl,
    /// Training rows for OpenAI's fine-tuning
    Openai,
    /// Training rows for LLaMA-Factory
    Sharegpt,
    /// The gold beside a near miss that fails, for DPO
    Preference,
    /// A folder in T1's layout, tables included
    T1,
    /// A folder of BFCL question and answer files
    Bfcl,
    /// A folder with a tool catalog and scenarios, as paired JSON
    Paired,
    /// The same as a workbook
    Xlsx,
}

/// One file of an export.
struct Target<'a> {
    arguments: &'a Arguments,
    outputs: &'a Outputs,
    told: &'a Told,
}

/// What to say once every file is in place.
type Told = RefCell<Vec<String>>;

pub fn run(arguments: Arguments) -> Result<Status> {
    let ingredients =
        arguments.datasets.iter().map(|written| Ingredient::parse(written)).collect::<Result<Vec<_>>>()?;
    arguments.refuse_idle_flags(&ingredients)?;
    let Arguments { layout, replies, prompt, force, .. } = &arguments;
    let mut inputs = arguments.training.inputs();
    for Ingredient { path: dataset, .. } in &ingredients {
        inputs.extend(super::inputs::of(
            dataset,
            *layout,
            &[replies, &arguments.episodes, &prompt.system, &prompt.tools],
        )?);
    }
    let (outputs, told) = (Outputs::new(inputs, *force), Told::default());
    write(&arguments, &ingredients, &outputs, &told)?;
    outputs.commit()?;
    told.into_inner().iter().for_each(|line| eprintln!("{line}"));
    Ok(Status::Done)
}

fn wrote(told: &Told, count: u64, what: &str, path: &Path) {
    told.borrow_mut().push(format!("Wrote {} {what} to {}", HumanCount(count), path.display()));
}

fn write(arguments: &Arguments, ingredients: &[Ingredient], outputs: &Outputs, told: &Told) -> Result<()> {
    let (Arguments { layout, out, format, .. }, dataset) = (arguments, &ingredients[0].path);
    let split = arguments.split.unwrap_or(Split::Test);
    let is_live = arguments.episodes.is_some() || *format == Format::Episodes;
    if is_live {
        arguments.prompt.refuse_for_episodes()?;
    }
    let usual = if is_live { Dialect::Calls } else { Dialect::Code };
    let mut options = Options { single_calls: arguments.single_calls, ..arguments.prompt.options(usual)? };
    let rewording = arguments.prompt.rewording()?;
    match format {
        Format::Paired | Format::Xlsx => {
            let count = super::export_paired::write(dataset, *layout, split, outputs, out, *format == Format::Xlsx)?;
            wrote(told, count, "scenarios", out);
            return Ok(());
        }
        Format::T1 if layout.is_some() => {
            return Err(Error::new("only a dataset that `generate` wrote can be written in T1's layout"));
        }
        Format::T1 => {
            let (count, left_out) =
                t1::export::t1(&Dataset::open(dataset)?, &arguments.splits(dataset)?, outputs, out)?;
            wrote(told, count, "dialogues", out);
            if left_out > 0 {
                told.borrow_mut().push(format!("Left out {} with tools that T1 lacks", HumanCount(left_out)));
            }
            return Ok(());
        }
        Format::Preference if layout.is_some() => {
            return Err(Error::new("only a dataset that `generate` wrote can give preference pairs"));
        }
        Format::Episodes if layout.is_some() => {
            return Err(Error::new("only a dataset that `generate` wrote has users who can play episodes"));
        }
        Format::Episodes => {
            let stage = open_stage(dataset, split, options.system, rewording.as_ref())?;
            let mut file = RowFile::create(outputs, out, None)?;
            let count = training::gold_episodes(&stage, &mut file)?;
            file.finish()?;
            wrote(told, count, "episodes", out);
            return Ok(());
        }
        Format::Bfcl => (options.dialect, options.reasoning) = (Dialect::Calls, false),
        Format::Sharegpt => options.single_calls = true,
        _ => {}
    }
    let Some(trainer) = arguments.trainer() else {
        return open_for(dataset, *layout, split, &options, rewording.as_ref(), &Target { arguments, outputs, told })
            .map(drop);
    };
    let episodes = arguments.episodes.as_deref().map(|path| EpisodeFile::open(path, 0)).transpose()?;
    let mut sources = Vec::new();
    for ingredient in ingredients {
        let splits = arguments.splits(&ingredient.path)?;
        let splits = if let Some(file) = &episodes { played_in(&ingredient.path, splits, file)? } else { splits };
        sources.push(Source { ingredient, splits });
    }
    let mut shape = arguments.training.shape(trainer, &options)?;
    if shape.varies_keys && (options.dialect == Dialect::Calls || *format == Format::Preference || layout.is_some()) {
        let error = Error::new("`--vary-keys` is for a generated dataset's training rows in the code dialect");
        return Err(error.cure("leave it out"));
    }
    let mut only_split = arguments.split;
    if is_live {
        shape.offer = Offer::All;
        // Episodes are mostly of one split, and can then go to a file without naming it.
        if let [played] = sources[0].splits[..] {
            only_split = only_split.or(names_a_file(out).then_some(played));
        }
    }
    let training = Training {
        flags: &arguments.training,
        sources,
        rollouts: episodes.as_ref().map(|file| Rollouts { file, only_passing: arguments.only_passing }),
        layout: *layout,
        options: &options,
        rewording: rewording.as_ref(),
        shape,
        has_pairs: *format == Format::Preference,
        is_parquet: arguments.is_parquet(),
        outputs,
    };
    told.borrow_mut().extend(training.write(only_split, out)?);
    Ok(())
}

/// Those of a dataset's splits that a file has episodes of, which is never none.
fn played_in(path: &Path, splits: Vec<Split>, file: &EpisodeFile) -> Result<Vec<Split>> {
    let (dataset, mut played) = (Dataset::open(path)?, Vec::new());
    for split in splits {
        let mut is_played = false;
        for line in dataset.lines(split) {
            is_played |= file.claim(&id_of(&line?)?);
        }
        played.extend(is_played.then_some(split));
    }
    file.refuse_unclaimed(false)?;
    if played.is_empty() { Err(Error::new(format!("{} holds no episodes", file.name()))) } else { Ok(played) }
}

impl Arguments {
    fn trainer(&self) -> Option<Trainer> {
        match self.format {
            Format::Trl | Format::Preference => Some(Trainer::Trl),
            Format::Openai => Some(Trainer::OpenAi),
            Format::Sharegpt => Some(Trainer::ShareGpt),
            _ => None,
        }
    }

    fn is_parquet(&self) -> bool {
        self.parquet || self.out.extension().is_some_and(|end| end.eq_ignore_ascii_case("parquet"))
    }

    fn refuse_idle_flags(&self, ingredients: &[Ingredient]) -> Result<()> {
        let (trains, format) = (self.trainer().is_some(), self.format);
        if self.episodes.is_some() && ingredients.len() > 1 {
            return Err(Error::new("`--episodes` goes with one dataset").cure("export each dataset's episodes apart"));
        }
        let rules = [
            (
                self.episodes.is_some(),
                "`--episodes`",
                trains && format != Format::Preference,
                "trl, openai or sharegpt",
            ),
            (self.replies.is_some(), "`--replies`", format == Format::Prompts, "prompts"),
            (
                self.arguments.is_some(),
                "`--arguments`",
                matches!(format, Format::Gold | Format::Prompts),
                "gold or prompts",
            ),
            (
                self.is_parquet(),
                "Parquet",
                matches!(format, Format::Trl | Format::Preference | Format::Prompts),
                "trl, preference or prompts",
            ),
            (
                self.prompt.tools.is_some(),
                "`--tools`",
                !matches!(format, Format::T1 | Format::Paired | Format::Xlsx | Format::Preference),
                "prompts, trl, openai, sharegpt or bfcl",
            ),
            (self.training.given().is_some(), self.training.given().unwrap_or_default(), trains, TRAINING),
            (!matches!(ingredients, [Ingredient { share: None, .. }]), "a blend", trains, TRAINING),
            (
                self.training.one_step,
                "`--one-step`",
                format == Format::Preference && self.prompt.options(Dialect::Code)?.dialect == Dialect::Calls,
                "preference, in the calls dialect",
            ),
        ];
        let idle = rules.into_iter().find(|(given, _, applies, _)| *given && !applies);
        idle.map_or(Ok(()), |(_, flag, _, formats)| {
            Err(Error::new(format!("{flag} goes only with the format {formats}")))
        })
    }

    /// The split that was asked for, or else all that there are. Files without splits count as training data.
    fn splits(&self, dataset: &Path) -> Result<Vec<Split>> {
        let all = Split::ALL.into_iter();
        Ok(match (self.split, self.layout) {
            (Some(split), None) => Dataset::open(dataset)?.require(split).map(|()| vec![split])?,
            (_, None) => Dataset::open(dataset).map(|found| all.filter(|s| found.count(*s) > 0).collect())?,
            (_, Some(Layout::T1)) => crate::interop::t1::splits(dataset)?,
            (_, Some(_)) => vec![Split::Train],
        })
    }
}

impl Prompting for Target<'_> {
    fn run(&self, script: &impl PromptSource) -> Result<Status> {
        let (Self { arguments, outputs, told }, path) = (self, &self.arguments.out);
        if arguments.format == Format::Bfcl {
            let questions = bfcl::export::bfcl(script, outputs, path)?;
            wrote(told, questions.written, "questions", path);
            if questions.left_out > 0 {
                let count = HumanCount(questions.left_out);
                told.borrow_mut().push(format!("Turns left out, since a call in them waits for a result: {count}"));
            }
            return Ok(Status::Done);
        }
        let replies = arguments.replies.as_deref().map(Replies::open).transpose()?;
        let mut file = RowFile::create(outputs, path, arguments.is_parquet().then(|| Parquet::new(script.dialect())))?;
        let style = arguments.arguments.unwrap_or(chat::Arguments::Encoded);
        let rows = match arguments.format {
            Format::Gold => training::gold(script, &mut file, style),
            Format::States => training::states(script, &mut file),
            _ => training::prompts(script, &mut file, replies.as_ref(), style),
        }?;
        file.finish()?;
        wrote(told, rows, "rows", path);
        Ok(Status::Done)
    }
}
