//! The checklist for paired data. What the files' structure proves is an error; what rests on reading free text is a
//! warning, unless the text leaves no doubt.

mod agreement;
mod arguments;
mod catalog;
mod finding;
mod heading;
mod offer;
mod periods;
mod stated;
mod think;
mod turn;
mod vocabulary;
mod words;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::interop::authoring::{File, Paired, Spot};
use catalog::Catalog;
use finding::Findings;
pub use finding::{Finding, Rule, Severity};
pub use words::{Slots, say};

pub struct Review {
    /// The catalog's first, and then each scenario's.
    pub findings: Vec<Finding>,
    /// How many warnings a reviewer has accepted. They are not among the findings.
    pub accepted: usize,
    /// By scenario, the rules by which it, or its task in the catalog, has an error.
    pub failures: Vec<Vec<Rule>>,
}

pub fn review(paired: &Paired) -> Review {
    let catalog = Catalog::new(&paired.tasks);
    let ids = heading::Ids::new(&paired.scenarios);
    let of_catalog = catalog.check();
    let of_scenarios: Vec<Findings> = (paired.scenarios.par_iter().enumerate())
        .map(|(index, scenario)| {
            let (spot, mut findings) = (Spot::record(File::Scenarios, index), Findings::default());
            ids.check(index, &spot, &mut findings);
            heading::check_metadata(scenario, &spot, &mut findings);
            heading::check_messages(scenario, &spot, &mut findings);
            let task = catalog.task_of(scenario, &spot, &mut findings);
            offer::check_offer(&catalog, task, scenario, &spot, &mut findings);
            let script = turn::Script::new(scenario, spot, &catalog, task);
            for turn in script.turns() {
                offer::check_calls(&turn, &mut findings);
                turn.calls.iter().for_each(|call| arguments::check(call, &mut findings));
                think::check(&turn, &mut findings);
                periods::check_pairs(&turn, &mut findings);
                // Without the date, which is an error already, no text can be read.
                if turn.today.is_some() {
                    agreement::check(&turn, &mut findings);
                    periods::check_phrases(&turn, &mut findings);
                    stated::check(&turn, &mut findings);
                }
            }
            findings.0.iter_mut().for_each(|finding| finding.scenario = Some(index));
            findings
        })
        .collect();

    let errors = |findings: &Findings| -> Vec<Rule> {
        findings.0.iter().filter(|finding| finding.severity == Severity::Error).map(|finding| finding.rule).collect()
    };
    let failures = paired.scenarios.iter().zip(&of_scenarios).map(|(scenario, findings)| {
        let mut rules = errors(findings);
        rules.extend(catalog.position(scenario).into_iter().flat_map(|task| errors(&of_catalog[task])));
        rules.sort();
        rules.dedup();
        rules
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
    Review { findings, accepted: accepted.len(), failures }
}
