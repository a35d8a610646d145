use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::HumanCount;

use super::Status;
use super::prompt_flags::{PromptFlags, Prompting, open_for};
use super::scored::Layout;
use crate::base::error::{Error, Result};
use crate::base::output::Outputs;
use crate::engine::dataset::Dataset;
use crate::engine::record::Split;
use crate::eval::chat::{self, Dialect, Options, Script};
use crate::eval::metrics::Replies;
use crate::interop::training::{self, Caps, Lengths, Parquet, RowFile, Trainer};
use crate::interop::{bfcl, t1};

/// Write prompts, the gold, or training files
#[derive(clap::Args)]
#[command(after_help = "Examples:
  turnsmith export output/travel --format prompts --out prompts.jsonl
  turnsmith export output/travel --format trl --dialect calls --max-length 16000 --out trl
  turnsmith export output/travel --format openai --split train --out train.jsonl")]
pub struct Arguments {
    /// A folder that `generate` wrote, or others' files with --layout
    dataset: PathBuf,
    /// What to write
    #[arg(long, value_enum, value_name = "F")]
    format: Format,
    /// The file or folder to write
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// The split to write [default: all for trl, openai, sharegpt and t1, else test]
    #[arg(long, value_enum)]
    split: Option<Split>,
    /// Read DATASET as another benchmark's files
    #[arg(long, value_enum)]
    layout: Option<Layout>,
    /// For `prompts`: run the calls in these replies, and write the next prompt of each unfinished turn
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    /// For `gold` and `prompts`: how a call's arguments are written [default: string]
    #[arg(long, value_enum, value_name = "AS")]
    arguments: Option<chat::Arguments>,
    /// For `trl` and `prompts`: write Parquet. A PATH that ends in .parquet says the same
    #[arg(long)]
    parquet: bool,
    /// In a training row, offer at most N of the pack's tools, or all that it needs if those are more
    #[arg(long, value_name = "N")]
    max_tools: Option<NonZeroUsize>,
    /// Keep each training row to this many characters: offer fewer tools, and then leave out turns
    #[arg(long, value_name = "N")]
    max_length: Option<NonZeroUsize>,
    /// Make one call a message, as the templates of Llama 3.1 and gpt-oss need
    #[arg(long)]
    single_calls: bool,
    /// Replace a file even if turnsmith did not write it, or it has been changed since
    #[arg(long)]
    force: bool,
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
    /// Training rows for TRL and Hugging Face's `datasets`
    Trl,
    /// Training rows for OpenAI's fine-tuning
    Openai,
    /// Training rows for LLaMA-Factory
    Sharegpt,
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
    path: &'a Path,
    outputs: &'a Outputs,
    told: &'a RefCell<Told>,
}

/// What to say once every file is in place.
#[derive(Default)]
struct Told {
    lines: Vec<String>,
    lengths: Lengths,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    arguments.refuse_idle_flags()?;
    let Arguments { dataset, layout, replies, prompt, force, .. } = &arguments;
    let outputs = Outputs::new(super::inputs::of(dataset, *layout, &[replies, &prompt.system])?, *force);
    let told = RefCell::<Told>::default();
    write(&arguments, &outputs, &told)?;
    outputs.commit()?;
    let Told { lines, lengths } = told.into_inner();
    lines.iter().for_each(|line| eprintln!("{line}"));
    report(&lengths);
    Ok(Status::Done)
}

fn wrote(told: &RefCell<Told>, count: u64, what: &str, path: &Path) {
    told.borrow_mut().lines.push(format!("Wrote {} {what} to {}", HumanCount(count), path.display()));
}

fn write(arguments: &Arguments, outputs: &Outputs, told: &RefCell<Told>) -> Result<()> {
    let Arguments { dataset, layout, out, format, .. } = arguments;
    let split = arguments.split.unwrap_or(Split::Test);
    let mut options = Options { single_calls: arguments.single_calls, ..arguments.prompt.options()? };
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
            let count = t1::export::t1(&Dataset::open(dataset)?, &arguments.splits()?, outputs, out)?;
            wrote(told, count, "dialogues", out);
            return Ok(());
        }
        Format::Bfcl => (options.dialect, options.reasoning) = (Dialect::Calls, false),
        Format::Sharegpt => options.single_calls = true,
        _ => {}
    }
    let write =
        |split, path: &Path| open_for(dataset, *layout, split, &options, &Target { arguments, path, outputs, told });
    match arguments.trainer().filter(|_| arguments.split.is_none()) {
        None => _ = write(split, out)?,
        Some(_)
            if out.extension().is_some_and(|end| ["json", "jsonl", "parquet"].iter().any(|known| end == *known)) =>
        {
            let error = Error::new(format!("without `--split`, {} would be a folder with every split", out.display()));
            return Err(error.cure("add `--split train`, or name a folder"));
        }
        Some(trainer) => {
            let end = if arguments.parquet { "parquet" } else { "jsonl" };
            let files: Vec<_> = arguments.splits()?.into_iter().map(|s| (s, format!("{}.{end}", s.name()))).collect();
            training::prepare_folder(outputs, out, trainer, &files, options.dialect)?;
            files.iter().try_for_each(|(split, name)| write(*split, &out.join(name)).map(drop))?;
        }
    }
    Ok(())
}

fn report(lengths: &Lengths) {
    if let [Some(median), Some(most), Some(all)] = [0.5, 0.95, 1.0].map(|share| lengths.quantile(share)) {
        let [median, most, all] = [median, most, all].map(|length| HumanCount(length as u64));
        eprintln!("Characters in a row: median {median}, 95% up to {most}, longest {all}.");
        eprintln!("Set the trainer's length limit to match, or shorten rows with --max-length or --compact.");
    }
    if lengths.turns_left_out > 0 {
        eprintln!("Turns left out, since they do not fit --max-length: {}", HumanCount(lengths.turns_left_out));
    }
}

impl Arguments {
    fn trainer(&self) -> Option<Trainer> {
        match self.format {
            Format::Trl => Some(Trainer::Trl),
            Format::Openai => Some(Trainer::OpenAi),
            Format::Sharegpt => Some(Trainer::ShareGpt),
            _ => None,
        }
    }

    fn is_parquet(&self) -> bool {
        self.parquet || self.out.extension().is_some_and(|end| end.eq_ignore_ascii_case("parquet"))
    }

    fn refuse_idle_flags(&self) -> Result<()> {
        let (trains, format) = (self.trainer().is_some(), self.format);
        let rules = [
            (self.replies.is_some(), "`--replies`", format == Format::Prompts, "prompts"),
            (
                self.arguments.is_some(),
                "`--arguments`",
                matches!(format, Format::Gold | Format::Prompts),
                "gold or prompts",
            ),
            (self.is_parquet(), "Parquet", matches!(format, Format::Trl | Format::Prompts), "trl or prompts"),
            (self.max_tools.is_some(), "`--max-tools`", trains, "trl, openai or sharegpt"),
            (self.max_length.is_some(), "`--max-length`", trains, "trl, openai or sharegpt"),
        ];
        let idle = rules.into_iter().find(|(given, _, applies, _)| *given && !applies);
        idle.map_or(Ok(()), |(_, flag, _, formats)| {
            Err(Error::new(format!("{flag} goes only with the format {formats}")))
        })
    }

    /// The split that was asked for, or else all that there are. Files without splits count as training data.
    fn splits(&self) -> Result<Vec<Split>> {
        let all = Split::ALL.into_iter();
        Ok(match (self.split, self.layout) {
            (Some(split), None) => Dataset::open(&self.dataset)?.require(split).map(|()| vec![split])?,
            (_, None) => Dataset::open(&self.dataset).map(|found| all.filter(|s| found.count(*s) > 0).collect())?,
            (_, Some(Layout::T1)) => crate::interop::t1::splits(&self.dataset)?,
            (_, Some(_)) => vec![Split::Train],
        })
    }
}

impl Prompting for Target<'_> {
    fn run(&self, script: &impl Script) -> Result<Status> {
        let Self { arguments, path, outputs, told } = self;
        if arguments.format == Format::Bfcl {
            let questions = bfcl::export::bfcl(script, outputs, path)?;
            wrote(told, questions.written, "questions", path);
            if questions.left_out > 0 {
                let count = HumanCount(questions.left_out);
                told.borrow_mut()
                    .lines
                    .push(format!("Turns left out, since a call in them waits for a result: {count}"));
            }
            return Ok(Status::Done);
        }
        let replies = arguments.replies.as_deref().map(Replies::open).transpose()?;
        let mut file = RowFile::create(outputs, path, arguments.is_parquet().then(|| Parquet::new(script.dialect())))?;
        let style = arguments.arguments.unwrap_or(chat::Arguments::Encoded);
        let caps = Caps { tools: arguments.max_tools.map(usize::from), length: arguments.max_length.map(usize::from) };
        let rows = match (arguments.trainer(), arguments.format) {
            (Some(trainer), _) => training::training(script, &mut file, trainer, caps),
            (None, Format::Gold) => training::gold(script, &mut file, style),
            (None, Format::States) => training::states(script, &mut file),
            (None, _) => training::prompts(script, &mut file, replies.as_ref(), style),
        }?;
        if let Some(cap) = caps.length.filter(|_| rows == 0) {
            let error = Error::new(format!("no row fits in {cap} characters"));
            return Err(error.cure("raise `--max-length`, or shorten the prompt with `--compact` or `--bare`"));
        }
        told.borrow_mut().lengths.merge(file.finish()?);
        wrote(told, rows, "rows", path);
        Ok(Status::Done)
    }
}
