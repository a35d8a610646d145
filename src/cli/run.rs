use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::HumanCount;
use serde_json::{Map, Value as Json, json};

use super::Status;
use super::prompt_flags::{PromptFlags, Prompting, open_for, open_stage};
use super::scored::{Scored, Scoring, conclude};
use crate::base::error::Result;
use crate::base::output::refuse_input;
use crate::base::random::hash;
use crate::client::{Client, Endpoint, Sampling};
use crate::engine::dataset::Dataset;
use crate::engine::pack::Pack;
use crate::eval::chat::{Dialect, Options, PromptSource};
use crate::eval::episode::{self, EpisodeFile};
use crate::eval::metrics::episodes::Outlets;
use crate::eval::metrics::{Driver, Replies, ScoreSource, Scores, summary};
use crate::eval::run::{self, Extent, Holds, Journal, Live, Outcome, Turns, Work};
use crate::import::Rewording;

/// Ask a model for its reply to every turn, or have it play whole episodes, and score it
#[derive(clap::Args)]
#[command(
    after_help = "The key is read from OPENAI_API_KEY. A run that was stopped resumes when you repeat the command.

Example:
  turnsmith run output/travel --base-url http://localhost:8000/v1 --model my-model --out replies.jsonl"
)]
pub struct Arguments {
    #[command(flatten)]
    scored: Scored,
    /// An OpenAI-compatible endpoint, such as http://localhost:8000/v1
    #[arg(long, value_name = "URL")]
    base_url: String,
    /// The model's name on that server
    #[arg(long, value_name = "NAME")]
    model: String,
    /// Play whole episodes with the simulated user, in the calls dialect
    #[arg(long, conflicts_with = "layout")]
    live: bool,
    /// Where the replies or episodes go, a line each
    #[arg(long, value_name = "REPLIES.jsonl")]
    out: PathBuf,
    /// Start afresh, whatever the file holds
    #[arg(long)]
    force: bool,
    /// Ask each turn, or play each episode, K times
    #[arg(long, value_name = "K", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: u32,
    /// Print the score as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    requests: Requests,
    #[command(flatten)]
    prompt: PromptFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Requests")]
struct Requests {
    /// The sampling temperature [default: the server's]
    #[arg(long, value_name = "X", value_parser = temperature)]
    temperature: Option<f64>,
    /// The most tokens in one completion [default: the server's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_tokens: Option<u64>,
    /// More fields for each request, such as '{"top_p": 0.9}'
    #[arg(long, value_name = "JSON", value_parser = extra_body)]
    extra_body: Option<Map<String, Json>>,
    /// In the calls dialect, the most requests for one turn
    #[arg(long, value_name = "N", default_value = "12", value_parser = clap::value_parser!(u32).range(1..=1000))]
    max_steps: u32,
    /// How many requests may be open at once
    #[arg(long, value_name = "N", default_value = "8", value_parser = clap::value_parser!(u16).range(1..=1024))]
    concurrency: u16,
    /// How long one request may take
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    timeout: Duration,
    /// How often a request is tried before its turn is recorded as failed
    #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u32).range(1..=100))]
    tries: u32,
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|x: &f64| x.is_finite() && *x >= 0.0).ok_or("give a number, 0 or more")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds, up to a day")
}

fn extra_body(text: &str) -> Result<Map<String, Json>, String> {
    let fields: Map<_, _> = serde_json::from_str(text).map_err(|error| format!("give a JSON object: {error}"))?;
    let own = ["model", "messages", "tools", "stream"];
    match fields.iter().find(|(name, value)| own.contains(&name.as_str()) && **value != false) {
        Some((name, _)) => Err(format!("`run` sets `{name}` itself")),
        None => Ok(fields),
    }
}

struct Run<'a> {
    arguments: &'a Arguments,
    options: Options,
    rewording: Option<Rewording>,
    /// The digest of the dataset's pack. Ids do not show that a description has changed.
    pack: Option<u64>,
    client: Client,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { scored, requests, prompt, .. } = &arguments;
    refuse_input(
        &arguments.out,
        &super::inputs::of(&scored.dataset, scored.layout, &[&prompt.system, &prompt.tools])?,
    )?;
    if arguments.live {
        prompt.refuse_for_episodes()?;
    }
    let endpoint = Endpoint {
        base_url: arguments.base_url.clone(),
        key: Endpoint::usual_key(),
        timeout: requests.timeout,
        tries: requests.tries,
        connections: requests.concurrency.into(),
    };
    let sampling = Sampling {
        model: arguments.model.clone(),
        temperature: requests.temperature,
        max_tokens: requests.max_tokens,
        extra_body: requests.extra_body.clone().unwrap_or_default(),
    };
    let read_pack = || Pack::read(Path::new(&Dataset::open(&scored.dataset)?.located_recipe().domain));
    let pack = scored.layout.is_none().then(read_pack).transpose()?;
    let is_imported = pack.iter().flat_map(|pack| &pack.tools).any(|tool| tool.original.is_some());
    let run = Run {
        arguments: &arguments,
        options: prompt.options(if is_imported || arguments.live { Dialect::Calls } else { Dialect::Code })?,
        rewording: prompt.rewording()?,
        pack: pack.map(|pack| pack.digest),
        client: Client::new(endpoint, sampling)?,
    };
    if arguments.live {
        return run.play();
    }
    open_for(&scored.dataset, scored.layout, scored.split, &run.options, run.rewording.as_ref(), &run)
}

impl Run<'_> {
    /// All that a reply depends on. Texts that may be long or private stand as digests.
    fn settings(&self) -> Json {
        let (Arguments { model, requests, .. }, options) = (self.arguments, &self.options);
        let digest = |text: &String| format!("{:016x}", hash(0, text));
        let extra_body = requests.extra_body.clone().map(|mut fields| {
            fields.sort_keys();
            digest(&json!(fields).to_string())
        });
        let mut settings = json!({
            "model": model,
            "dialect": options.dialect,
            "shots": options.shots,
            "reasoning": options.reasoning,
            "compact": options.compact,
            "bare": options.bare.then_some(true),
            "system": options.system.as_ref().map(digest),
            "tools": self.rewording.as_ref().map(|rewording| format!("{:016x}", rewording.digest())),
            "pack": self.pack.map(|digest| format!("{digest:016x}")),
            "temperature": requests.temperature,
            "max_tokens": requests.max_tokens,
            "max_steps": (options.dialect == Dialect::Calls).then_some(requests.max_steps),
            "extra_body": extra_body,
        });
        settings.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        settings
    }

    fn play(&self) -> Result<Status> {
        let Arguments { scored, out, trials, json, .. } = self.arguments;
        let mut stage =
            open_stage(&scored.dataset, scored.split, self.options.system.clone(), self.rewording.as_ref())?;
        let live = Live::new(&stage);
        let (outcome, fault) = self.ask(&live, Holds::Episodes)?;
        if live.cut_short() > 0 {
            let count = HumanCount(live.cut_short());
            eprintln!("warning: {count} of the model's turns were cut short: raise `--max-tokens` or `--max-steps`");
        }
        if outcome.gave_up {
            return conclude("", fault);
        }
        stage.limit = Some(outcome.dialogues);
        let file = EpisodeFile::open(out, *trials)?;
        print(&episode::score(&stage, &file, scored.driver().threads, Outlets::default())?, *json, fault)
    }

    /// Asks for all that the file lacks. Also returns what there is to say of failed requests.
    fn ask(&self, work: &impl Work, holds: Holds) -> Result<(Outcome, Option<String>)> {
        let Arguments { scored, requests, out, trials, force, .. } = self.arguments;
        let (concurrency, most_steps) = (requests.concurrency.into(), requests.max_steps);
        let extent = Extent { limit: scored.limit.map(usize::from), trials: *trials, concurrency, most_steps };
        let outcome = run::run(work, &self.client, Journal::open(out, holds, self.settings(), *force)?, &extent);
        if let Some(longest) = self.client.longest_description() {
            eprintln!(
                "warning: the server takes tool descriptions of up to {longest} characters, so longer ones were shortened"
            );
        }
        let outcome = outcome?;
        let Outcome { replies, failed, usage, last_failure, .. } = &outcome;
        let [replies, sent, received, retries] =
            [*replies, usage.prompt_tokens, usage.completion_tokens, self.client.retries()].map(HumanCount);
        let (lines, tasks) = (holds.lines(), holds.tasks());
        eprintln!("Wrote {replies} {lines} to {}: {sent} tokens in, {received} out, {retries} retries", out.display());
        let fault = (*failed > 0).then(|| {
            let what = match outcome.gave_up {
                true => "stopped, since every request was failing".to_owned(),
                false => format!("{failed} of the {tasks} are unanswered, and count as failed"),
            };
            format!(
                "{what}. The last: {last_failure}\n  help: run the same command again to ask only for what is missing"
            )
        });
        Ok((outcome, fault))
    }
}

impl Prompting for Run<'_> {
    fn run(&self, script: &impl PromptSource) -> Result<Status> {
        let Arguments { scored, out, json, .. } = self.arguments;
        let (outcome, fault) = self.ask(&Turns(script), Holds::Replies)?;
        if outcome.gave_up {
            return conclude("", fault);
        }
        scored.open_first(outcome.dialogues, &Score { driver: scored.driver(), replies: out, json: *json, fault })
    }
}

struct Score<'a> {
    driver: Driver,
    replies: &'a Path,
    json: bool,
    fault: Option<String>,
}

impl Scoring for Score<'_> {
    fn run(&self, benchmark: &impl ScoreSource) -> Result<Status> {
        let scores = self.driver.score(benchmark, &Replies::open(self.replies)?, None, None)?;
        print(&scores, self.json, self.fault.clone())
    }
}

fn print(scores: &Scores, json: bool, fault: Option<String>) -> Result<Status> {
    let text = if json { format!("{:#}\n", scores.json()) } else { summary::scores(scores) };
    conclude(&text, fault)
}
