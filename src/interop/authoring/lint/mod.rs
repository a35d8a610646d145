//! The checklist for paired data. What the files' structure proves is an error; what rests on reading free text is a
//! warning, unless the text leaves no doubt.

mod agreement;
mod answers;
mod arguments;
mod catalog;
mod chat;
mod choices;
mod claims;
mod corrections;
mod fields;
mod finding;
mod heading;
mod offer;
mod periods;
mod request;
mod results;
mod shifts;
mod stated;
mod think;
mod turn;
mod vocabulary;
mod words;

use rustc_hash::FxHashSet;

use crate::base::error::Result;
pub use crate::base::error::Severity;
use crate::base::parallel;
use crate::interop::authoring::{File, Paired, Scenario, Spot};
use catalog::Catalog;
pub use chat::review_chat;
use finding::Findings;
pub use finding::{Finding, Rule};
pub use words::{Slots, announces_today, say};

pub struct Review {
    /// The catalog's first, and then each scenario's.
    pub findings: Vec<Finding>,
    /// How many warnings a reviewer has accepted. They are not among the findings.
    pub accepted: usize,
    /// By scenario, the rules by which it, or its task in the catalog, has an error.
    pub failures: Vec<Vec<Rule>>,
}

/// All the rules that need no other scenario. A log has the result of each call that it goes on from.
fn check(catalog: &Catalog, scenario: &Scenario, spot: Spot, is_log: bool) -> Findings {
    let mut findings = Findings::default();
    if !scenario.free_form {
        heading::check_metadata(scenario, &spot, &mut findings);
    }
    heading::check_messages(scenario, is_log, &spot, &mut findings);
    let task =
        if scenario.free_form { catalog.task(scenario) } else { catalog.task_of(scenario, &spot, &mut findings) };
    if !scenario.free_form {
        offer::check_offer(catalog, task, scenario, &spot, &mut findings);
    }
    let script = turn::Script::new(scenario, spot, catalog, task);
    for turn in script.turns() {
        offer::check_calls(&turn, &mut findings);
        turn.calls.iter().for_each(|call| arguments::check(call, &mut findings));
        think::check(&turn, &mut findings);
        periods::check_pairs(&turn, &mut findings);
        agreement::check(&turn, &mut findings);
        periods::check_phrases(&turn, &mut findings);
        request::check(&turn, &mut findings);
        stated::check(&turn, &mut findings);
        choices::check(&turn, &mut findings);
        claims::check(&turn, &mut findings);
        answers::check(&turn, &mut findings);
    }
    findings
}

pub fn review(paired: &Paired) -> Result<Review> {
    let catalog = Catalog::new(&paired.tasks);
    let ids = heading::Ids::new(&paired.scenarios);
    let of_catalog = catalog.check();
    let mut of_scenarios: Vec<Findings> = parallel::each(paired.scenarios.iter().enumerate(), |(index, scenario)| {
        let (spot, mut findings) = (Spot::record(File::Scenarios, index), Findings::default());
        ids.check(index, &spot, &mut findings);
        findings.0.extend(check(&catalog, scenario, spot, false).0);
        findings
    })?;
    ids.check_repeats(&mut of_scenarios);
    for (index, findings) in of_scenarios.iter_mut().enumerate() {
        findings.0.iter_mut().for_each(|finding| finding.scenario = Some(index));
    }

    let failures = paired.scenarios.iter().zip(&of_scenarios).map(|(scenario, findings)| {
        Findings::failures(
            findings.0.iter().chain(catalog.position(scenario).into_iter().flat_map(|task| &of_catalog[task].0)),
        )
    });
    let failures = failures.collect();

    // A tool of several tasks is defined in one place of a workbook, which is named once.
    let mut seen = FxHashSet::default();
    let all = of_catalog.into_iter().chain(of_scenarios).flat_map(|findings| findings.0);
    let (accepted, findings): (Vec<_>, Vec<_>) = all
        .filter(|finding| seen.insert((finding.scenario, paired.place(&finding.spot), finding.message("en"))))
        .partition(|finding| {
            finding.severity == Severity::Warning && paired.documents.accepts(&finding.spot, finding.rule.name())
        });
    Ok(Review { findings, accepted: accepted.len(), failures })
}
