mod diagram;
mod outline;
mod starter;

use std::fmt::Write as _;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Subcommand;
use console::style;

use super::Status;
use crate::base::error::Result;
use crate::engine::pack::Pack;
use crate::lint::{
    self,
    pack::{Finding, Severity},
};

/// List, describe, draw, check and start domain packs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  turnsmith domain list
  turnsmith domain show travel
  turnsmith domain graph travel --format dot | dot -Tsvg > travel.svg
  turnsmith domain new my-pack
  turnsmith domain check my-pack")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the built-in domains
    List,
    /// Describe a domain's mixes, tools and entities
    Show {
        /// A built-in domain, or a pack's folder
        domain: String,
        /// Print it as JSON
        #[arg(long)]
        json: bool,
    },
    /// Draw which tool can feed which
    Graph {
        /// A built-in domain, or a pack's folder
        domain: String,
        /// The diagram's language
        #[arg(long, value_enum, default_value = "mermaid")]
        format: diagram::Format,
    },
    /// Find a pack's faults, each with its file and line
    Check {
        /// A built-in domain, or a pack's folder
        domain: String,
        /// Take an entity's rows from your own CSV or JSON file, or several entities' from one JSON file; may be repeated
        #[arg(long, value_name = "[ENTITY=]FILE", value_parser = super::world::table)]
        data: Vec<(String, PathBuf)>,
    },
    /// Write a small working pack, to be edited into your own
    New {
        /// A new or empty folder
        folder: PathBuf,
        /// Write into a folder that is not empty, and replace a pack that is there
        #[arg(long)]
        force: bool,
    },
    /// Print a JSON Schema, which gives editors completion
    Schema {
        #[arg(value_enum)]
        file: starter::Described,
    },
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (text, status) = match arguments.action {
        Action::List => (list()?, Status::Done),
        Action::Show { domain, json: true } => (format!("{:#}\n", outline::json(&Pack::open(&domain)?)), Status::Done),
        Action::Show { domain, json: false } => (outline::text(&Pack::open(&domain)?), Status::Done),
        Action::Graph { domain, format } => (diagram::draw(&Pack::open(&domain)?, format), Status::Done),
        Action::Check { domain, data } => check(&domain, &data)?,
        Action::New { folder, force } => (starter::write(&folder, force)?, Status::Done),
        Action::Schema { file } => (file.schema(), Status::Done),
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(status)
}

fn list() -> Result<String> {
    let mut text = String::new();
    for name in Pack::built_in_names() {
        let pack = Pack::open(&name)?;
        let locales: Vec<&str> = pack.locales.iter().map(|locale| locale.name.as_str()).collect();
        let title = outline::words(&pack).map_or("", |words| &words.title);
        let (name, tools, mixes) = (style(name).bold(), pack.tools.len(), pack.mixes.len());
        _ = writeln!(text, "{name:<14} {tools:>3} tools {mixes:>3} mixes  {:<6}  {title}", locales.join(" "));
    }
    Ok(text)
}

fn check(domain: &str, data: &[(String, PathBuf)]) -> Result<(String, Status)> {
    let findings = match Pack::open(domain) {
        Ok(pack) => lint::pack::pack(pack, data)?,
        Err(error) if Path::new(domain).join("pack.toml").is_file() => vec![Finding::fault(error)],
        Err(error) => return Err(error),
    };
    let mut text = String::new();
    for Finding { severity, error } in &findings {
        let label = match severity {
            Severity::Error => style("fault:").red(),
            Severity::Warning => style("warning:").yellow(),
        };
        _ = writeln!(text, "{} {error}", label.bold());
    }
    let faults = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    let count = |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
    _ = writeln!(text, "{domain}: {}, {}", count(faults, "fault"), count(findings.len() - faults, "warning"));
    Ok((text, if faults > 0 { Status::FoundFaults } else { Status::Done }))
}
