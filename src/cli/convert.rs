use std::io::Write;
use std::path::PathBuf;

use super::Status;
use super::review::{open, require_workbook_name};
use crate::base::error::Result;
use crate::base::output::Outputs;
use crate::base::text::printable;
use crate::interop::authoring::lint::{Rule, review};
use crate::interop::authoring::workbook::{self, Style};
use crate::interop::authoring::{self, LOCALES};

/// Turn a workbook into a folder of paired JSON, or back
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  turnsmith convert scenarios.xlsx paired --only-passing\n  turnsmith convert paired scenarios.xlsx"
)]
pub struct Arguments {
    /// A workbook, or a folder of paired JSON
    from: PathBuf,
    /// A workbook if it ends in .xlsx, and else a folder
    to: PathBuf,
    /// Leave out the scenarios in which `review` finds an error, and list them
    #[arg(long)]
    only_passing: bool,
    /// The language of a workbook's headers [default: that of the scenarios]
    #[arg(long, value_parser = LOCALES)]
    locale: Option<String>,
    /// Replace a file even if turnsmith did not write it, or it has been changed since
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { from, to, .. } = &arguments;
    let extension = to.extension().unwrap_or_default().to_ascii_lowercase();
    let is_workbook = ["xlsx", "xlsm", "xls", "ods", "csv"].iter().any(|known| extension == *known);
    if is_workbook {
        require_workbook_name(to)?;
    }
    let mut paired = open(from)?;
    let outputs = Outputs::new(authoring::files(from), arguments.force);
    let mut report = String::new();
    if arguments.only_passing {
        let failures = review(&paired).failures;
        for (scenario, rules) in paired.scenarios.iter().zip(&failures).filter(|(_, rules)| !rules.is_empty()) {
            let rules: Vec<&str> = rules.iter().map(|rule| rule.name()).collect();
            report += &format!("Left out {}: {}\n", printable(&scenario.query_id), rules.join(", "));
        }
        let mut failures = failures.iter();
        paired.documents.scenarios.retain(|_| failures.next().is_some_and(Vec::is_empty));
    }
    let documents = &paired.documents;
    if is_workbook {
        let locale = arguments.locale.as_deref().unwrap_or(paired.locale());
        workbook::save(
            &documents.catalog,
            documents.each_scenario(),
            &outputs,
            to,
            Style { locale, warnings: &Rule::doubtful() },
        )?;
    } else {
        documents.write_folder(&outputs, to)?;
    }
    outputs.commit()?;
    let (kept, all, tasks) = (documents.scenarios.len(), paired.scenarios.len(), documents.catalog.len());
    writeln!(std::io::stdout(), "{report}Wrote {}: {kept} of {all} scenario(s), and {tasks} task(s).", to.display())?;
    Ok(Status::Done)
}
