use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::HumanCount;
use serde_json::{Map, json};

use super::Status;
use super::prompt_flags::{open_stage, read_system};
use crate::base::error::Result;
use crate::base::output::refuse_input;
use crate::base::random::hash;
use crate::engine::record::Split;
use crate::eval::run::{Holds, Journal};
use crate::import::Rewording;
use crate::serve::{Schedule, Server};

/// Let any agent play live episodes, over HTTP and MCP
#[derive(clap::Args)]
#[command(
    after_help = "If TURNSMITH_TOKEN is set, each request needs it as its bearer token. Off loopback it must be set.
A server that was stopped goes on when you repeat the command.

Example:
  turnsmith serve output/travel --out episodes.jsonl"
)]
pub struct Arguments {
    /// A folder that `generate` wrote
    dataset: PathBuf,
    /// Where finished episodes go, a line each
    #[arg(long, value_name = "EPISODES.jsonl")]
    out: PathBuf,
    /// The split to play
    #[arg(long, value_enum, default_value = "test")]
    split: Split,
    /// Only the first N dialogues
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Play each dialogue K times
    #[arg(long, value_name = "K", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: u32,
    /// The port to listen on; 0 takes a free one
    #[arg(long, value_name = "N", default_value = "8765")]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "H", default_value = "127.0.0.1")]
    host: String,
    /// A further name by which clients reach the server, such as its container's
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// How long an episode may go without a request before it expires, and counts as failed
    #[arg(long, value_name = "SECONDS", default_value = "1800", value_parser = super::run::seconds)]
    idle: Duration,
    /// Offer these definitions, in any format that `import` reads, in place of the dataset's own
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// Open the system prompt with this file's text, in place of the pack's description
    #[arg(long, value_name = "FILE")]
    system: Option<PathBuf>,
    /// Start afresh, whatever the file holds
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { dataset, out, tools, system, .. } = &arguments;
    refuse_input(out, &super::inputs::of(dataset, None, &[system, tools])?)?;
    let rewording = tools.as_deref().map(Rewording::read).transpose()?;
    let system = system.as_deref().map(read_system).transpose()?;
    let digests =
        [("system", system.as_ref().map(|text| hash(0, text))), ("tools", rewording.as_ref().map(Rewording::digest))];
    let settings =
        digests.into_iter().filter_map(|(name, digest)| Some((name.to_owned(), json!(format!("{:016x}", digest?)))));
    let settings: Map<_, _> = settings.collect();
    let mut stage = open_stage(dataset, arguments.split, system, rewording.as_ref())?;
    stage.limit = arguments.limit.map(usize::from);

    let token = std::env::var("TURNSMITH_TOKEN").ok().map(|token| token.trim().to_owned());
    let token = token.filter(|token| !token.is_empty());
    let server = Server::bind(&arguments.host, arguments.port, &arguments.allow_host, token)?;
    let journal = Journal::open(out, Holds::Episodes, settings.into(), arguments.force)?;
    let schedule = Schedule::new(&stage, journal, arguments.trials)?;
    let [left, all] = schedule.counts().map(HumanCount);
    eprintln!("{left} of {all} episodes are to be played, and go to {}. Ctrl-C stops the server.", out.display());
    writeln!(std::io::stdout(), r#"{{"url": {}}}"#, json!(server.url()?))?;
    server.run(stage, schedule, arguments.idle).map(|()| Status::Done)
}
