use std::fmt::Write as _;
use std::io::Write;
use std::path::{Path, PathBuf};

use console::style;
use indicatif::HumanCount;

use super::Status;
use super::world::WorldFlags;
use crate::api::{Generator, Recipe};
use crate::base::error::{Error, Result};
use crate::base::parallel;
use crate::engine::dataset::{Job, Options, Part, Written};
use crate::engine::recipe::Overrides;
use crate::engine::record::Split;

/// Write a dataset of dialogues with known right answers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  turnsmith generate
  turnsmith generate t1 --seed 7 --out output/t1-7
  turnsmith generate --mix hotel --data hotel=our-hotels.csv --train 5000 --test 500
  turnsmith generate --train 10000000 --parts 20 --part 3 --compress --out /data/travel")]
pub struct Arguments {
    /// A recipe's TOML file, or the name of a built-in one, such as `t1`. Flags override it
    recipe: Option<String>,
    #[command(flatten)]
    world: WorldFlags,
    /// Only this mix of intents; may be given several times
    #[arg(long = "mix", value_name = "M", value_delimiter = ',')]
    mixes: Vec<String>,
    /// The language of the dialogues, such as `en` or `ko`
    #[arg(long, value_name = "L")]
    locale: Option<String>,
    /// How many training dialogues. Once any size is given, the splits not given are empty
    #[arg(long, value_name = "N")]
    train: Option<u64>,
    /// How many validation dialogues
    #[arg(long, value_name = "N")]
    validation: Option<u64>,
    /// How many test dialogues
    #[arg(long, value_name = "N")]
    test: Option<u64>,
    /// The fewest and most user turns in a dialogue
    #[arg(long, value_name = "MIN..MAX", value_parser = turns)]
    turns: Option<[usize; 2]>,
    /// The output is the same for any number [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write each split as this many files. Parts that are already finished are skipped
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(Part::LIMIT)))]
    parts: Option<u32>,
    /// Write only this part, counting from 1. Parts may run at once, into one folder
    #[arg(long, value_name = "K", requires = "parts")]
    part: Option<u32>,
    /// Compress the splits with zstd. Every command reads them back
    #[arg(long)]
    compress: bool,
    /// The dataset's folder [default: output/ and the name of the recipe or domain]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the dataset that is in the folder
    #[arg(long)]
    force: bool,
}

fn turns(text: &str) -> Result<[usize; 2], String> {
    let (fewest, most) = text.split_once("..").unwrap_or((text, text));
    let both = fewest.trim().parse().ok().zip(most.trim_start_matches('=').trim().parse().ok());
    both.map(Into::into).ok_or_else(|| "give a range such as 2..12, or one number".into())
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { recipe, world, mixes, locale, train, validation, test, turns, compress, force, .. } = arguments;
    let parts = match (arguments.parts, arguments.part) {
        (Some(of), Some(number)) if !(1..=of).contains(&number) => {
            return Err(Error::new(format!("there is no part {number} of {of}")).cure("parts count from 1"));
        }
        (Some(of), Some(number)) => vec![Part { number, of }],
        (of, _) => of.into_iter().flat_map(|of| (1..=of).map(move |number| Part { number, of })).collect(),
    };
    let WorldFlags { domain, seed, data } = world;
    let flags = Overrides { domain, mixes, locale, seed, sizes: [train, validation, test], turns, data };
    let generator = Generator::new(Recipe::with(recipe.as_deref(), flags)?)?;
    let job = generator.job();
    let name = recipe.as_ref().and_then(|recipe| Path::new(recipe).file_stem());
    let out = arguments.out.unwrap_or_else(|| Path::new("output").join(name.unwrap_or(job.domain.pack.name.as_ref())));
    let threads = arguments.threads.map_or_else(parallel::all_cores, usize::from);
    let options = Options { out, threads, parts, compress, force, inputs: generator.inputs() };
    let written = generator.write_as(&options)?;
    std::io::stdout().write_all(summary(job, &options, &written).as_bytes())?;
    Ok(Status::Done)
}

fn summary(job: &Job, options: &Options, written: &Written) -> String {
    let (domain, folder) = (&job.domain.pack.name, options.out.display());
    let what = match options.parts[..] {
        [Part { number, of }] => format!("part {number} of {of} of the {domain} dataset"),
        _ => format!("the {domain} dataset"),
    };
    let mut text = match written.skipped.len() {
        0 => format!("{} {what} to {folder}\n", style("Wrote").green().bold()),
        all if all == options.parts.len() => format!("Nothing to do: {folder} already holds {what}\n"),
        some => format!("{} {what} in {folder}; {some} of its parts were there\n", style("Finished").green().bold()),
    };
    for split in Split::ALL.into_iter().filter(|split| job.recipe.size(*split) > 0) {
        let [dialogues, turns] =
            [written.dialogues, written.turns].map(|by| HumanCount(by[split as usize]).to_string());
        _ = writeln!(text, "  {:<10} {dialogues:>10} dialogues {turns:>11} turns", split.name());
    }
    if !written.shared_pools.is_empty() {
        _ = writeln!(text, "Too small to hold out, so shared by the splits: {}", written.shared_pools.join(", "));
    }
    for ((split, mix), count) in &written.unfilled {
        let (split, count) = (split.name(), HumanCount(*count));
        _ = writeln!(text, "Dialogues that took another mix, as your records cannot fill `{mix}` in {split}: {count}");
    }
    if let Some(next) = written.missing.first() {
        _ = writeln!(text, "Parts still to write: {}, starting with part {next}.", written.missing.len());
        return text;
    }
    let folder = shell_word(&folder.to_string());
    let split = match Split::ALL.into_iter().rfind(|split| job.recipe.size(*split) > 0) {
        Some(Split::Test) | None => String::new(),
        Some(other) => format!(" --split {}", other.name()),
    };
    text.push_str("\nNext:\n");
    for (purpose, command) in [
        ("Read some dialogues", format!("show {folder}{split}")),
        ("Make training files", format!("export {folder} --format trl --out trl")),
        ("Get prompts for a model", format!("export {folder}{split} --format prompts --out prompts.jsonl")),
        ("Score its replies", format!("check {folder}{split} --replies replies.jsonl")),
    ] {
        if job.recipe.size(Split::Train) > 0 || !command.ends_with("--out trl") {
            _ = writeln!(text, "  {purpose:<24} {}", style(format!("turnsmith {command}")).cyan());
        }
    }
    text
}

/// A path as it must be typed into a shell.
pub(super) fn shell_word(path: &str) -> String {
    let plain = path.chars().all(|c| c.is_alphanumeric() || "/._-+:,@".contains(c) || c == std::path::MAIN_SEPARATOR);
    if plain { path.into() } else { format!("'{}'", path.replace('\'', r"'\''")) }
}
