use std::io::{BufWriter, StdoutLock, Write};
use std::path::{Path, PathBuf};

use console::style;
use serde_json::json;

use super::Status;
use crate::base::error::{Error, Place, Result};
use crate::base::output::Outputs;
use crate::base::text::printable;
use crate::interop::authoring::lint::{Finding, Review, Rule, Severity, Slots, review, review_chat, say};
use crate::interop::authoring::workbook::{self, Note, Style};
use crate::interop::authoring::{self, LOCALES, Paired};

/// Check scenarios that people wrote, or any chat dataset, rule by rule
#[derive(clap::Args)]
#[command(after_help = "Examples:
  turnsmith review scenarios.xlsx --annotate reviewed.xlsx
  turnsmith review team.xlsx > columns.toml
  turnsmith review team.xlsx --columns columns.toml
  turnsmith review train.jsonl --layout chat")]
pub struct Arguments {
    /// A folder of paired JSON, a spreadsheet, or with --layout a chat file
    #[arg(value_name = "DIR|FILE")]
    path: PathBuf,
    #[command(flatten)]
    form: Form,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Layout {
    /// A folder of paired JSON, or a spreadsheet
    Paired,
    /// JSON Lines of `messages` and `tools`
    Chat,
}

/// How `review` and `convert` read their input.
#[derive(clap::Args)]
pub struct Form {
    /// A TOML file that maps the headers of your own spreadsheet to ours. Without it, `review` proposes one
    #[arg(long, value_name = "FILE")]
    pub columns: Option<PathBuf>,
    /// How the input is laid out
    #[arg(long, value_enum, default_value = "paired")]
    layout: Layout,
}

impl Form {
    pub fn is_chat(&self) -> Result<bool> {
        match self.layout {
            Layout::Chat if self.columns.is_some() => {
                Err(Error::new("`--columns` is for a spreadsheet, and not for `--layout chat`"))
            }
            layout => Ok(layout == Layout::Chat),
        }
    }

    /// The files that no output may replace.
    pub fn inputs(&self, path: &Path) -> Vec<PathBuf> {
        let tools = self.columns.iter().filter_map(|file| workbook::Mapping::open(file).ok()?.tools_file);
        authoring::files(path).into_iter().chain(self.columns.clone()).chain(tools).collect()
    }
}

/// Opens paired data, and warns of anything in a workbook that is not read.
pub fn open(path: &Path, columns: Option<&Path>, locale: &str) -> Result<Paired> {
    let paired = Paired::open_with(path, columns, locale)?;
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
    let Arguments { path, form, locale, json, .. } = &arguments;
    let mut report = Report::new(locale, *json);
    if form.is_chat()? {
        if arguments.annotate.is_some() {
            let cure = "`turnsmith convert FILE OTHER.xlsx --layout chat` writes one";
            return Err(Error::new("`--annotate` needs a workbook or paired files").cure(cure));
        }
        review_chat(path, |line| {
            report.count(1, usize::from(line.failures().is_empty()), line.accepted);
            report.add(Some(&line.line.id), line.findings.iter().map(|(place, finding)| (place.clone(), finding)));
            Ok(())
        })?;
        return report.finish();
    }
    let paired = open(path, form.columns.as_deref(), locale).inspect_err(|_| {
        if let Some(text) = form.columns.is_none().then(|| workbook::proposal(path, locale)).flatten() {
            let text = if *json { format!("{:#}\n", json!({"columns": text})) } else { printable(&text) };
            _ = std::io::stdout().write_all(text.as_bytes());
        }
    })?;
    let found = review(&paired)?;
    if let Some(copy) = &arguments.annotate {
        require_workbook_name(copy)?;
        let outputs = Outputs::new(form.inputs(path), arguments.force);
        annotate(&paired, &found, &outputs, copy, locale)?;
        outputs.commit()?;
        eprintln!("{}", say(locale, "report.annotated", &Slots::from([("file", copy.display().to_string())])));
    }
    report.count(
        paired.scenarios.len(),
        found.failures.iter().filter(|rules| rules.is_empty()).count(),
        found.accepted,
    );
    for findings in found.findings.chunk_by(|a, b| a.scenario == b.scenario) {
        let id = findings[0].scenario.map(|index| paired.scenarios[index].query_id.as_str());
        report.add(id, findings.iter().map(|finding| (paired.place(&finding.spot), finding)));
    }
    report.finish()
}

/// Prints findings as they come, since a chat file may have millions.
struct Report<'r> {
    out: BufWriter<StdoutLock<'static>>,
    /// The first failure to print. The exit status still tells of errors if the pipe has closed.
    printed: std::io::Result<()>,
    locale: &'r str,
    is_json: bool,
    scenarios: usize,
    passing: usize,
    errors: usize,
    warnings: usize,
    accepted: usize,
}

impl<'r> Report<'r> {
    fn new(locale: &'r str, is_json: bool) -> Self {
        let (out, (scenarios, passing, errors, warnings, accepted)) =
            (BufWriter::new(std::io::stdout().lock()), Default::default());
        Self { out, printed: Ok(()), locale, is_json, scenarios, passing, errors, warnings, accepted }
    }

    fn count(&mut self, scenarios: usize, passing: usize, accepted: usize) {
        self.scenarios += scenarios;
        self.passing += passing;
        self.accepted += accepted;
    }

    fn print(&mut self, text: &str) {
        if self.printed.is_ok() {
            self.printed = self.out.write_all(text.as_bytes());
        }
    }

    /// The findings of one scenario, or of the catalog, each with its place.
    fn add<'f>(&mut self, id: Option<&str>, findings: impl Iterator<Item = (String, &'f Finding)>) {
        let mut text = String::new();
        for (place, finding) in findings {
            let (rule, message) = (finding.rule.name(), finding.message(self.locale));
            if self.is_json {
                let json = json!({"query_id": id, "rule": rule, "severity": finding.severity, "place": place, "message": message});
                let opening = if self.errors + self.warnings == 0 { "{\n  \"findings\": [" } else { "," };
                text += &format!("{opening}\n    {}", format!("{json:#}").replace('\n', "\n    "));
            } else {
                let word = style(finding.severity.word(self.locale));
                let word = if finding.severity == Severity::Error { word.red().bold() } else { word.yellow() };
                text += &format!("  {word} {rule}  {}\n    {}\n", style(printable(&place)).dim(), printable(&message));
            }
            *(if finding.severity == Severity::Error { &mut self.errors } else { &mut self.warnings }) += 1;
        }
        if !self.is_json && !text.is_empty() {
            let heading = id.map_or_else(|| say(self.locale, "report.catalog", &Slots::new()), printable);
            text = format!("{}\n{text}\n", style(heading).bold());
        }
        self.print(&text);
    }

    fn finish(mut self) -> Result<Status> {
        let counts = [
            ("scenarios", self.scenarios),
            ("passing", self.passing),
            ("errors", self.errors),
            ("warnings", self.warnings),
            ("accepted", self.accepted),
        ];
        let text = if self.is_json {
            let closing = if self.errors + self.warnings == 0 { "{\n  \"findings\": []" } else { "\n  ]" };
            format!("{closing}{}\n}}\n", counts.map(|(name, count)| format!(",\n  \"{name}\": {count}")).concat())
        } else {
            say(self.locale, "report.summary", &counts.map(|(name, count)| (name, count.to_string())).into()) + "\n"
        };
        self.print(&text);
        let printed = self.printed.and_then(|()| self.out.flush());
        if self.errors > 0 { Ok(Status::FoundFaults) } else { Ok(printed.map(|()| Status::Done)?) }
    }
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
