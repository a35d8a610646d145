use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use super::{Status, transcript};
use crate::dataset::Dataset;
use crate::error::{Error, Place, Result};
use crate::record::{Dialogue, Split};

/// How many dialogues a terminal gets, unless the user asks for more.
const SCREENFUL: usize = 3;

/// Print dialogues as a readable transcript
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  turnsmith show output/travel\n  turnsmith show output/travel --split train | less"
)]
pub struct Arguments {
    /// A folder that `generate` wrote
    dataset: PathBuf,
    /// The split to show
    #[arg(long, value_enum, default_value = "test")]
    split: Split,
    /// Only the dialogue with this id, in whichever split it is
    #[arg(long)]
    id: Option<String>,
    /// Only the first N [default: 3 on a terminal, else all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (dataset, mut out) = (Dataset::open(&arguments.dataset)?, std::io::stdout().lock());
    if let Some(id) = &arguments.id {
        let missing = || Error::new(format!("no dialogue has the id `{id}`")).at(Place::file(&arguments.dataset));
        let dialogue = find(&dataset, id)?.ok_or_else(|| missing().cure("without `--id`, `show` prints the ids"))?;
        out.write_all(transcript::dialogue(&dialogue).as_bytes())?;
        return Ok(Status::Done);
    }
    dataset.require(arguments.split)?;
    let limit = arguments.limit.unwrap_or(if out.is_terminal() { SCREENFUL } else { usize::MAX });
    for dialogue in dataset.dialogues(arguments.split).take(limit) {
        out.write_all(transcript::dialogue(&dialogue?).as_bytes())?;
    }
    let count = dataset.count(arguments.split);
    if arguments.limit.is_none() && count > limit as u64 {
        eprintln!("These are the first {limit} of {count}. Pass `--limit N` for more, or pipe the output for all.");
    }
    Ok(Status::Done)
}

fn find(dataset: &Dataset, id: &str) -> Result<Option<Dialogue>> {
    let quoted = serde_json::to_string(id)?;
    // An id names its split, which spares reading the others first.
    let mut splits = Split::ALL;
    splits.sort_by_key(|split| !id.contains(split.name()));
    for line in splits.into_iter().flat_map(|split| dataset.lines(split)) {
        let line = line?;
        if line.text.contains(&quoted)
            && let dialogue = line.dialogue()?
            && dialogue.id == id
        {
            return Ok(Some(dialogue));
        }
    }
    Ok(None)
}
