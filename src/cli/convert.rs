use std::io::Write;
use std::path::PathBuf;

use super::Status;
use super::review::{Form, open, require_workbook_name};
use crate::base::error::{Error, InFile, Result};
use crate::base::output::Outputs;
use crate::base::text::printable;
use crate::interop::authoring::lint::{Rule, review, review_chat};
use crate::interop::authoring::workbook::{self, Style};
use crate::interop::authoring::{LOCALES, chat};

/// Turn a spreadsheet or a chat file into a folder of paired JSON, or that into a workbook
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  turnsmith convert scenarios.xlsx paired --only-passing\n  turnsmith convert paired scenarios.xlsx\n  turnsmith convert train.jsonl clean.jsonl --layout chat --only-passing"
)]
pub struct Arguments {
    /// A spreadsheet, a folder of paired JSON, or with --layout a chat file
    from: PathBuf,
    /// A workbook if it ends in .xlsx, a chat file's own lines if in .jsonl, and else a folder
    to: PathBuf,
    #[command(flatten)]
    form: Form,
    /// Leave out the scenarios in which `review` finds an error, and list them
    #[arg(long)]
    only_passing: bool,
    /// The language of a workbook's headers [default: that of the scenarios], and of its problems
    #[arg(long, value_parser = LOCALES)]
    locale: Option<String>,
    /// Replace a file even if turnsmith did not write it, or it has been changed since
    #[arg(long)]
    force: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { from, to, form, .. } = &arguments;
    let extension = to.extension().unwrap_or_default().to_ascii_lowercase();
    let is_workbook = ["xlsx", "xlsm", "xls", "ods", "csv"].iter().any(|known| extension == *known);
    if is_workbook {
        require_workbook_name(to)?;
    }
    let outputs = Outputs::new(form.inputs(from), arguments.force);
    if form.is_chat()? {
        return convert_chat(&arguments, outputs, is_workbook, extension == "jsonl");
    }
    if extension == "jsonl" {
        let cure =
            "`turnsmith export FROM --layout paired --format openai --dialect calls --split train` writes chat lines";
        return Err(Error::new("only a chat file is converted to JSON Lines").cure(cure));
    }
    let mut paired = open(from, form.columns.as_deref(), arguments.locale.as_deref().unwrap_or("en"))?;
    let mut report = String::new();
    if arguments.only_passing {
        let failures = review(&paired)?.failures;
        for (scenario, rules) in paired.scenarios.iter().zip(&failures).filter(|(_, rules)| !rules.is_empty()) {
            report += &left_out(&scenario.query_id, rules);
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

fn left_out(id: &str, rules: &[Rule]) -> String {
    format!("Left out {}: {}\n", printable(id), rules.iter().map(|rule| rule.name()).collect::<Vec<_>>().join(", "))
}

/// A line that is kept as a line keeps every field that it has.
fn convert_chat(arguments: &Arguments, outputs: Outputs, is_workbook: bool, keeps_lines: bool) -> Result<Status> {
    let (Arguments { from, to, .. }, mut out, mut dropped) = (arguments, std::io::stdout().lock(), Vec::new());
    if arguments.only_passing {
        review_chat(from, |line| {
            let rules = line.failures();
            if !rules.is_empty() {
                dropped.push(line.line.number);
                // A closed pipe must not stop the writing.
                _ = out.write_all(left_out(&line.line.id, &rules).as_bytes());
            }
            Ok(())
        })?;
    }
    let is_kept =
        |line: &Result<chat::Line>| !line.as_ref().is_ok_and(|line| dropped.binary_search(&line.number).is_ok());
    let (lines, mut kept) = (chat::lines(from)?.filter(is_kept), 0);
    if keeps_lines {
        let mut file = outputs.create(to)?;
        for line in lines {
            writeln!(file, "{}", line?.text).in_file(to)?;
            kept += 1;
        }
        file.finish()?;
    } else {
        let records = lines.map(|line| line?.record(from));
        kept = super::export_paired::write_chat(records, &outputs, to, is_workbook, arguments.locale.as_deref())?;
    }
    outputs.commit()?;
    writeln!(out, "Wrote {}: {kept} of {} conversation(s).", to.display(), kept + dropped.len() as u64)?;
    Ok(Status::Done)
}
