use std::fmt::Write as _;
use std::io::Write;
use std::path::{Path, PathBuf};

use console::style;

use super::Status;

use crate::base::error::{InFile, Result};
use crate::base::output::Outputs;
use crate::base::random::hash;
use crate::base::text::printable;
use crate::import::{self, Summary};

/// Holds a digest of each file as it was written, which a pack keeps in version control, unlike the files' marks.
const STAMP_FILE: &str = ".imported";
/// How many names a line of the summary lists.
const NAMES_SHOWN: usize = 6;
/// How many lines one part of the summary has.
const LINES_SHOWN: usize = 12;

/// Turn your own tool definitions into a domain pack
#[derive(clap::Args)]
#[command(after_help = "Examples:
  turnsmith import tools.json --out shop
  turnsmith import openapi.yaml mcp-tools/ --out shop
  turnsmith generate --domain shop")]
pub struct Arguments {
    /// OpenAI or Anthropic tools, MCP's tools/list, OpenAPI, BFCL function docs or tools_catalog_multiturn.json; or a folder of them
    #[arg(required = true, value_name = "CATALOG")]
    catalogs: Vec<PathBuf>,
    /// The pack's folder
    #[arg(long, value_name = "PACK")]
    out: PathBuf,
    /// Replace files that have been edited, keeping each as FILE.bak
    #[arg(long)]
    force: bool,
}

pub fn run(Arguments { catalogs, out, force }: Arguments) -> Result<Status> {
    let imported = import::import(&catalogs, &pack_name(&out))?;
    let stamps = std::fs::read_to_string(out.join(STAMP_FILE)).unwrap_or_default();
    let stamp = |name: &str, bytes: &[u8]| format!("{:016x} {name}\n", hash(0, bytes));
    let is_stamped =
        |name: &str| std::fs::read(out.join(name)).is_ok_and(|bytes| stamps.contains(&stamp(name, &bytes)));
    let names = imported.files.iter().map(|(name, _)| *name);
    let edited: Vec<&str> = names.filter(|name| force && out.join(name).is_file() && !is_stamped(name)).collect();
    let (outputs, mut new_stamps) = (Outputs::new(imported.inputs.clone(), force), String::new());
    for (name, text) in &imported.files {
        outputs.create_vouched(&out.join(name), is_stamped(name))?.finish_with(text)?;
        new_stamps += &stamp(name, text.as_bytes());
    }
    let is_stamp = |line: &str| line.split_once(' ').is_some_and(|(digest, _)| u64::from_str_radix(digest, 16).is_ok());
    let has_only_stamps = stamps.lines().all(is_stamp);
    outputs.create_vouched(&out.join(STAMP_FILE), has_only_stamps && !stamps.is_empty())?.finish_with(new_stamps)?;
    for name in edited {
        let mut copies = (1..).map(|number| {
            out.join(format!("{name}.bak{}", if number > 1 { number.to_string() } else { String::new() }))
        });
        let copy = copies.find(|copy| copy.symlink_metadata().is_err()).unwrap_or_default();
        std::fs::copy(out.join(name), &copy).in_file(&copy)?;
        eprintln!("Kept your {name} as {}", copy.display());
    }
    outputs.commit()?;
    imported.summary.warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
    std::io::stdout().write_all(report(&imported.summary, &out).as_bytes())?;
    Ok(Status::Done)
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
    let (folder, all) = (out.display(), summary.tools + summary.skipped.len());
    let mut text = format!(
        "Wrote {folder}: {} of {all} tools, {} of which write, in {} mixes.\n",
        summary.tools, summary.writing, summary.mixes
    );
    let mut part = |title: &str, lines: Vec<String>, most: usize| {
        if !lines.is_empty() {
            _ = writeln!(text, "\n{}", style(title).bold());
        }
        lines.iter().take(most).for_each(|line| _ = writeln!(text, "  {}", printable(line)));
        if lines.len() > most {
            _ = writeln!(text, "  and {} more, which pack.toml shows", lines.len() - most);
        }
    };
    let links = summary
        .links
        .iter()
        .map(|link| format!("{}: from {} to {}", link.kind, some_of(&link.givers), some_of(&link.takers)));
    part("Links proposed", links.collect(), LINES_SHOWN);
    let stand_ins = summary.stand_ins.iter().map(|[own, other]| format!("{other} is accepted for {own}"));
    part("Tools that no request can tell apart", stand_ins.collect(), LINES_SHOWN);
    for (title, tools) in [("Skipped", &summary.skipped), ("Offered, but never asked for", &summary.unasked)] {
        part(title, tools.iter().map(|tool| format!("{}: {}", tool.tool, tool.why)).collect(), usize::MAX);
    }
    let edits = [
        (&summary.invented, "pack.toml: give real `examples` to the kinds"),
        (&summary.worded_by_name, "en.toml: write `do` as your users would ask for"),
        (&summary.never_given, "pack.toml: if some result holds these ids, give its column their kind:"),
        (&summary.without_output, "pack.toml: the catalog has no output schema, so correct the columns of"),
    ];
    let edits =
        edits.iter().filter(|(names, _)| !names.is_empty()).map(|(names, edit)| format!("{edit} {}", some_of(names)));
    part(
        "Edits that would help most",
        edits.chain(["pack.toml: check the lines marked `link:` and `guess:`".to_owned()]).collect(),
        LINES_SHOWN,
    );
    part("Next", vec![format!("turnsmith generate --domain {folder}")], 1);
    text
}
