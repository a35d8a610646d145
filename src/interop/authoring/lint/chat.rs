//! The review of a chat file, a line at a time.

use std::path::Path;

use super::catalog::Catalog;
use super::finding::{Finding, Findings, Rule};
use crate::base::error::Result;
use crate::base::error::Severity;
use crate::base::parallel;
use crate::interop::authoring::chat::{self, Conversation, Line};
use crate::interop::authoring::{ACCEPTED, File, Spot};

pub struct Reviewed {
    pub line: Line,
    /// Each with its place.
    pub findings: Vec<(String, Finding)>,
    pub accepted: usize,
}

impl Reviewed {
    pub fn failures(&self) -> Vec<Rule> {
        Findings::failures(self.findings.iter().map(|(_, finding)| finding))
    }
}

/// A spot as the line itself has it, where one message may have become several.
fn place(line: &Line, spot: &Spot, paths: &[String]) -> String {
    let within = spot.path.strip_prefix("$[0].messages[").and_then(|rest| {
        let (index, rest) = rest.split_once(']')?;
        Some(format!(", {}{rest}", paths.get(index.parse::<usize>().ok()?)?))
    });
    format!("line {}{}", line.number, within.unwrap_or_default())
}

fn review(line: Line) -> Reviewed {
    let spot = Spot::record(File::Scenarios, 0);
    let read = line.conversation().and_then(|Conversation { record, paths }| {
        let accepted = record[ACCEPTED].as_array().cloned().unwrap_or_default();
        Ok((super::check(&Catalog::new(&[]), &chat::understand(record)?, spot.clone(), true), paths, accepted))
    });
    let (findings, paths, rules) = read.unwrap_or_else(|unread| {
        let mut findings = Findings::default();
        findings.error(Rule::Unreadable, unread.case, &spot).with("detail", unread.detail);
        (findings, Vec::new(), Vec::new())
    });
    let is_accepted =
        |it: &Finding| it.severity == Severity::Warning && rules.iter().any(|rule| rule == it.rule.name());
    let (accepted, findings): (Vec<_>, Vec<_>) = findings.0.into_iter().partition(is_accepted);
    let findings = findings.into_iter().map(|finding| (place(&line, &finding.spot, &paths), finding)).collect();
    Reviewed { line, findings, accepted: accepted.len() }
}

/// Hands over each line's findings in order, and keeps none.
pub fn review_chat(path: &Path, mut take: impl FnMut(Reviewed) -> Result<()>) -> Result<()> {
    /// Lines go to a thread in batches of about this many bytes.
    const BATCH: usize = 64 << 10;
    let mut lines = chat::lines(path)?;
    let batches = std::iter::from_fn(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(line) = (bytes < BATCH).then(|| lines.next()).flatten() {
            bytes += line.as_ref().map_or(BATCH, |line| line.text.len() + 100);
            batch.push(line);
        }
        (!batch.is_empty()).then_some(batch)
    });
    let work = |batch: Vec<Result<Line>>| batch.into_iter().map(|line| line.map(review)).collect::<Result<Vec<_>>>();
    // Each thread holds caches for its patterns, so memory would otherwise grow with the machine.
    let threads = parallel::all_cores().min(8);
    parallel::map(threads, batches, || work, |batch| batch.into_iter().try_for_each(&mut take))
}
