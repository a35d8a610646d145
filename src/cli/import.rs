use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use console::style;
use indicatif::HumanCount;

use super::Status;
use super::scored::conclude;
use crate::base::error::Result;
use crate::base::text::printable;
use crate::client::{Client, Endpoint, Sampling};
use crate::import::{Import, Summary};

/// How many names a line of the summary lists.
const NAMES_SHOWN: usize = 6;
/// How many lines one part of the summary has.
const LINES_SHOWN: usize = 12;
const TIMEOUT: Duration = Duration::from_secs(600);
const TRIES: u32 = 4;

/// Turn your own tool definitions into a domain pack
#[derive(clap::Args)]
#[command(
    after_help = "What you know of your tools goes in PACK/notes.toml, which every later import keeps and applies.

Examples:
  turnsmith import tools.json --out shop
  turnsmith import openapi.yaml mcp-tools/ --calls chats.jsonl --out shop
  turnsmith import tools.json --out shop --base-url http://localhost:8000/v1 --model my-model"
)]
pub struct Arguments {
    /// OpenAI or Anthropic tools, MCP's tools/list, OpenAPI, BFCL function docs or tools_catalog_multiturn.json; or a folder of them
    #[arg(required = true, value_name = "CATALOG")]
    catalogs: Vec<PathBuf>,
    /// The pack's folder
    #[arg(long, value_name = "PACK")]
    out: PathBuf,
    /// Learn from recorded calls: OpenAI's or Anthropic's chats, or lines of {"name", "arguments", "result"}. No name, address, id, free text or token is kept
    #[arg(long, value_name = "FILE")]
    calls: Vec<PathBuf>,
    /// The language of the dialogues: en or ko [default: that of the last import, or en]
    #[arg(long, value_name = "L")]
    locale: Option<String>,
    /// Have a model at this OpenAI-compatible endpoint draft the notes. It is sent the catalog only, and the key in OPENAI_API_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    /// The model's name on that server
    #[arg(long, value_name = "NAME", requires = "base_url")]
    model: Option<String>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Replace files that have been edited, keeping each as FILE.bak. Notes are never replaced
    #[arg(long)]
    force: bool,
}

pub fn run(Arguments { catalogs, out, calls, locale, base_url, model, json, force }: Arguments) -> Result<Status> {
    let client = base_url.zip(model.clone()).map(|(base_url, model)| {
        let endpoint =
            Endpoint { base_url, key: Endpoint::usual_key(), timeout: TIMEOUT, tries: TRIES, connections: 1 };
        Client::new(endpoint, Sampling { model, temperature: None, max_tokens: None, extra_body: Default::default() })
    });
    let (client, name, locale) = (client.transpose()?, &pack_name(&out), locale.as_deref());
    let model = client.as_ref().zip(model.as_deref());
    let summary = Import { catalogs: &catalogs, calls: &calls, locale, model, name, out: &out, force }.run()?;
    summary.warnings.iter().take(LINES_SHOWN * 4).for_each(|warning| eprintln!("warning: {}", printable(warning)));
    if let Some(more) = summary.warnings.len().checked_sub(LINES_SHOWN * 4).filter(|more| *more > 0) {
        eprintln!("and {more} more warnings, which --json lists");
    }
    summary.kept.iter().for_each(|copy| eprintln!("Kept your edits as {}", copy.display()));
    let text = if json { serde_json::to_string_pretty(&summary)? + "\n" } else { report(&summary, &out) };
    let fault = (summary.asked_for == 0).then(|| {
        let notes = out.join("notes.toml");
        format!("no tool can be asked for yet, so no pack was written\n  help: answer the questions in {}, and import again", notes.display())
    });
    conclude(&text, fault)
}

/// A pack's name, made from its folder's.
pub(super) fn pack_name(folder: &Path) -> String {
    let whole = std::path::absolute(folder).unwrap_or_default();
    let name = whole.file_name().map_or("pack".into(), |name| name.to_string_lossy());
    name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_")
}

fn some_of(names: &[String]) -> String {
    let shown = names[..names.len().min(NAMES_SHOWN)].join(", ");
    if names.len() > NAMES_SHOWN { format!("{shown} and {} more", names.len() - NAMES_SHOWN) } else { shown }
}

fn report(summary: &Summary, out: &Path) -> String {
    let Summary { tools, asked_for, writing, mixes, changes, .. } = summary;
    let (folder, all) = (out.display(), tools + summary.skipped.len());
    let mut text = format!(
        "Wrote {folder}: {tools} of {all} tools, {writing} of which write. Users ask for {asked_for}, in {mixes} mixes.\n"
    );
    text.truncate(if *asked_for == 0 { 0 } else { text.len() });
    let mut part = |title: &str, lines: Vec<String>, most: usize| {
        if !lines.is_empty() {
            _ = writeln!(text, "\n{}", style(title).bold());
        }
        lines.iter().take(most).for_each(|line| _ = writeln!(text, "  {}", printable(line)));
        if lines.len() > most {
            _ = writeln!(text, "  and {} more, which --json lists", lines.len() - most);
        }
    };
    let evidence = [
        (summary.calls, "Recorded calls"),
        (summary.notes, "Notes that apply"),
        (summary.drafted, "Notes that the model has added, for you to read"),
        (summary.moved, "Edited phrases that are now notes"),
    ];
    let evidence = evidence
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{what}: {}", HumanCount(*count as u64)));
    part("Evidence", evidence.collect(), LINES_SHOWN);
    let changes = [
        ("added", &changes.added),
        ("removed", &changes.removed),
        ("reworded", &changes.reworded),
        ("with other parameters", &changes.reshaped),
    ];
    let changes =
        changes.iter().filter(|(_, names)| !names.is_empty()).map(|(how, names)| format!("{how}: {}", some_of(names)));
    part("Changed since the last import", changes.collect(), LINES_SHOWN);
    part("Notes that do not apply", summary.stale_notes.clone(), usize::MAX);
    let links = summary
        .links
        .iter()
        .map(|link| format!("{}: from {} to {}", link.kind, some_of(&link.givers), some_of(&link.takers)));
    part("Links proposed", links.collect(), LINES_SHOWN);
    let stand_ins = summary.stand_ins.iter().map(|[own, other]| format!("{other} is accepted for {own}"));
    part("Tools that no request can tell apart", stand_ins.collect(), LINES_SHOWN);
    for (title, tools) in
        [("Skipped", &summary.skipped), ("On offer, but not asked for until they have notes", &summary.needs_notes)]
    {
        part(title, tools.iter().map(|tool| format!("{}: {}", tool.tool, tool.why)).collect(), LINES_SHOWN * 4);
    }
    let next = [
        format!("turnsmith generate --domain {folder}"),
        format!("answer what you can in {}, and import again", out.join("notes.toml").display()),
    ];
    part("Next", if *asked_for == 0 { Vec::new() } else { next.into() }, 2);
    text
}
