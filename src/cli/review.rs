use std::fmt::Write;
use std::path::{Path, PathBuf};

use console::style;
use serde_json::json;

use super::Status;
use crate::base::error::{Error, Place, Result};
use crate::base::output::Outputs;
use crate::base::text::printable;
use crate::interop::authoring::lint::{Finding, Review, Rule, Severity, Slots, review, say};
use crate::interop::authoring::workbook::{self, Note, Style};
use crate::interop::authoring::{self, LOCALES, Paired};

/// Check scenarios that people wrote against their tool catalog, rule by rule
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnsmith review scenarios.xlsx --annotate reviewed.xlsx")]
pub struct Arguments {
    /// A folder of paired JSON, or a workbook
    #[arg(value_name = "DIR|FILE.xlsx")]
    path: PathBuf,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// The language of the messages
    #[arg(long, value_parser = LOCALES, default_value = "en")]
    locale: String,
    /// Write a copy as a workbook, with each finding beside its cell
    #[arg(long, value_name = "FILE.xlsx")]
    annotate: Option<PathBuf>,
    /// Replace a file even if turnsmith did not write it, or it has been changed since
    #[arg(long)]
    force: bool,
}

/// Opens paired data, and warns of anything in a workbook that is not read.
pub fn open(path: &Path) -> Result<Paired> {
    let paired = Paired::open(path)?;
    for warning in paired.left_unread() {
        eprintln!("{} {}", style("warning:").for_stderr().yellow(), printable(warning));
    }
    Ok(paired)
}

pub fn require_workbook_name(path: &Path) -> Result<()> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx")) {
        return Ok(());
    }
    Err(Error::new("a workbook's name ends in .xlsx").at(Place::file(path)))
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (paired, locale) = (open(&arguments.path)?, arguments.locale.as_str());
    let found = review(&paired);
    if let Some(copy) = &arguments.annotate {
        require_workbook_name(copy)?;
        let outputs = Outputs::new(authoring::files(&arguments.path), arguments.force);
        annotate(&paired, &found, &outputs, copy, locale)?;
        outputs.commit()?;
        eprintln!("{}", say(locale, "report.annotated", &Slots::from([("file", copy.display().to_string())])));
    }
    let id = |finding: &Finding| finding.scenario.map(|index| paired.scenarios[index].query_id.as_str());
    let count = |severity| found.findings.iter().filter(|finding| finding.severity == severity).count();
    let counts = [
        ("scenarios", paired.scenarios.len()),
        ("passing", found.failures.iter().filter(|rules| rules.is_empty()).count()),
        ("errors", count(Severity::Error)),
        ("warnings", count(Severity::Warning)),
        ("accepted", found.accepted),
    ];
    let mut out = String::new();
    if arguments.json {
        let findings = found.findings.iter().map(|finding| {
            json!({"query_id": id(finding), "rule": finding.rule.name(), "severity": finding.severity,
                   "place": paired.place(&finding.spot), "message": finding.message(locale)})
        });
        let mut all = json!({"findings": findings.collect::<Vec<_>>()});
        counts.iter().for_each(|(name, count)| all[name] = json!(count));
        _ = writeln!(out, "{all:#}");
    } else {
        for findings in found.findings.chunk_by(|a, b| a.scenario == b.scenario) {
            let heading = id(&findings[0]).map_or_else(|| say(locale, "report.catalog", &Slots::new()), printable);
            _ = writeln!(out, "{}", style(heading).bold());
            for finding in findings {
                let word = style(finding.severity.word(locale));
                let word = if finding.severity == Severity::Error { word.red().bold() } else { word.yellow() };
                let place = style(printable(&paired.place(&finding.spot))).dim();
                _ = writeln!(
                    out,
                    "  {word} {}  {place}\n    {}",
                    finding.rule.name(),
                    printable(&finding.message(locale))
                );
            }
            out.push('\n');
        }
        _ = writeln!(
            out,
            "{}",
            say(locale, "report.summary", &counts.map(|(name, count)| (name, count.to_string())).into())
        );
    }
    let printed = std::io::Write::write_all(&mut std::io::stdout(), out.as_bytes());
    if count(Severity::Error) > 0 { Ok(Status::FoundFaults) } else { Ok(printed.map(|()| Status::Done)?) }
}

/// JSON files are laid out as a workbook first.
fn annotate(paired: &Paired, found: &Review, outputs: &Outputs, path: &Path, locale: &str) -> Result<()> {
    let laid_out = paired.origin.is_none().then(|| workbook::lay_out(&paired.documents, locale)).transpose()?;
    let origin = laid_out.as_ref().unwrap_or(paired).origin.as_ref().expect("a workbook has an origin");
    let note = |finding: &Finding| {
        let text = format!("{} {}: {}", finding.severity.word(locale), finding.rule.name(), finding.message(locale));
        Some(Note { cell: origin.cell(&finding.spot)?, is_error: finding.severity == Severity::Error, text })
    };
    let notes: Vec<Note> = found.findings.iter().filter_map(note).collect();
    origin.save_copy(outputs, path, Style { locale, warnings: &Rule::doubtful() }, &notes)
}
