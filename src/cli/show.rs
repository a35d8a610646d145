use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use super::scored::Layout;
use super::{Status, transcript};
use crate::base::error::{Error, Place, Result};
use crate::engine::dataset::Dataset;
use crate::engine::record::{Dialogue, Split};
use crate::eval::metrics::Exhibit;
use crate::interop::authoring::chat;
use crate::interop::bfcl::{self, Bfcl};
use crate::interop::t1::{self, T1};

/// How many dialogues a terminal gets, unless the user asks for more.
const SCREENFUL: usize = 3;

/// Print dialogues as a readable transcript
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  turnsmith show output/travel\n  turnsmith show output/travel --split train | less"
)]
pub struct Arguments {
    /// A folder that `generate` wrote, or others' files with --layout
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
    /// Read DATASET as another benchmark's files
    #[arg(long, value_enum)]
    layout: Option<Layout>,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let path = &arguments.dataset;
    match (arguments.layout, &arguments.id) {
        (Some(Layout::T1), _) => arguments.print(T1::open(path, arguments.split)?.read().map(|read| read.map(of_t1))),
        (Some(Layout::Bfcl), _) => {
            let bfcl = Bfcl::open(path)?;
            arguments.print(bfcl.lines().map(|line| bfcl.item(line).map(of_bfcl)))
        }
        (Some(Layout::Paired), _) => {
            let scenarios = super::review::open(path, None, "en")?.scenarios;
            arguments
                .print(scenarios.iter().map(|scenario| Ok((scenario.query_id.clone(), transcript::scenario(scenario)))))
        }
        (Some(Layout::Chat), _) => {
            arguments.print(chat::lines(path)?.filter(|line| arguments.wants(line)).map(|line| {
                line?.scenario(path).map(|scenario| (scenario.query_id.clone(), transcript::scenario(&scenario)))
            }))
        }
        (None, Some(id)) => arguments.print(find(&Dataset::open(path)?, id)?.map(of_record).map(Ok).into_iter()),
        (None, None) => {
            let dataset = Dataset::open(path)?;
            dataset.require(arguments.split)?;
            arguments.print(dataset.dialogues(arguments.split).map(|read| read.map(of_record)))
        }
    }
}

/// A dialogue's id and its transcript.
type Shown = (String, String);

impl Arguments {
    /// Another line need not be readable for the one with the id to be shown.
    fn wants(&self, line: &Result<chat::Line>) -> bool {
        line.as_ref().ok().zip(self.id.as_ref()).is_none_or(|(line, id)| line.id == *id)
    }

    fn print(&self, mut dialogues: impl Iterator<Item = Result<Shown>>) -> Result<Status> {
        let mut out = std::io::stdout().lock();
        if let Some(id) = &self.id {
            let missing = || Error::new(format!("no dialogue has the id `{id}`")).at(Place::file(&self.dataset));
            let found = dialogues.find(|shown| !shown.as_ref().is_ok_and(|(other, _)| other != id));
            let (_, text) = found.ok_or_else(|| missing().cure("without `--id`, `show` prints the ids"))??;
            out.write_all(text.as_bytes())?;
            return Ok(Status::Done);
        }
        let limit = self.limit.unwrap_or(if out.is_terminal() { SCREENFUL } else { usize::MAX });
        for shown in dialogues.by_ref().take(limit) {
            out.write_all(shown?.1.as_bytes())?;
        }
        if self.limit.is_none() && dialogues.next().is_some() {
            eprintln!("These are the first {limit}. Pass `--limit N` for more, or pipe the output for all.");
        }
        Ok(Status::Done)
    }
}

fn of_record(dialogue: Dialogue) -> Shown {
    (dialogue.id.clone(), transcript::dialogue(&dialogue))
}

fn of_t1(t1::Dialogue { id, mix, utterances, .. }: t1::Dialogue) -> Shown {
    let said = utterances.iter().map(|said| (said.speaker, said.text.as_str(), said.plan.as_str()));
    (id.clone(), transcript::utterances(&id, &mix, said))
}

fn of_bfcl(item: bfcl::Item) -> Shown {
    let Exhibit { setting, conversation, gold, .. } = item.exhibit();
    let gold = |number| if number == conversation.len() { gold.as_str() } else { "" };
    let said = (1..).zip(&conversation).map(|(number, (speaker, text))| (*speaker, text.as_str(), gold(number)));
    (item.id.to_string(), transcript::utterances(&item.id, &setting, said))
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
