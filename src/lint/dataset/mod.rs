//! Measures a dataset from its files alone. It runs every gold again and reads the user's words back, but never
//! draws a scenario or words one, so that it can check the code that does.

mod coverage;
mod dialogue;
mod finding;
mod gold;
mod held;
mod ledger;
mod report;
mod sources;
mod targets;
mod variety;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::ProgressBar;
use rustc_hash::FxHashMap;

use self::coverage::Coverage;
use self::dialogue::Auditor;
use self::finding::{Finding, Rule};
use self::held::{Family, Pools};
use self::ledger::{Ledger, Sighting};
use self::report::{Report, SplitReport};
use self::targets::Targets;
use self::variety::{SAMPLE, Variety};
use crate::base::error::{Place, Result};
use crate::base::{parallel, progress};
use crate::engine::dataset::{Dataset, Line};
use crate::engine::generate::holdout::allowed_duplicates;
use crate::engine::record::Split;
use crate::engine::session::Executor;
use crate::engine::world::Domain;

/// How many bytes of dialogues a thread takes at a time.
const BATCH_BYTES: usize = 256 << 10;
/// How many of the mentions that could not be read are shown.
const UNREAD_KEPT: usize = 10;

/// `against` is another dataset, with which this one should share nothing.
pub fn audit(folder: &Path, against: Option<&Path>, threads: usize) -> Result<Report> {
    let dataset = Dataset::open_as_it_is(folder)?;
    let other = against.map(Dataset::open).transpose()?;
    let count = |dataset: &Dataset| Split::ALL.map(|split| dataset.count(split)).iter().sum::<u64>();
    let bar = progress::bar("Auditing", Some(count(&dataset) + other.as_ref().map_or(0, count)));
    let report = Report::new(dataset.shared_pools(), other.is_some());
    let mut audit =
        Audit { folder, dataset: &dataset, threads, bar, ledger: Ledger::default(), report, has_undivided: false };
    for error in dataset.verify() {
        audit.report.findings.add(Finding::of(Rule::Checksum, &error));
    }
    match dataset.domain_as_it_is() {
        Ok(domain) => {
            let pools = Pools::new(&domain, &dataset);
            let targets = Targets::new(&domain, dataset.recipe().locale.as_deref().unwrap_or("en"))?;
            (audit.report.counted_pools, audit.has_undivided) = (pools.names(), pools.has_undivided());
            Split::ALL.into_iter().try_for_each(|split| audit.split(&domain, &pools, &targets, split))?;
        }
        Err(error) if audit.report.findings.total() > 0 => audit.report.findings.add(Finding::of(Rule::Gold, &error)),
        Err(error) => return Err(error),
    }
    other.iter().try_for_each(|other| audit.note_other(other))?;
    audit.finish(against)
}

struct Audit<'a> {
    folder: &'a Path,
    dataset: &'a Dataset,
    threads: usize,
    bar: ProgressBar,
    ledger: Ledger,
    report: Report,
    /// Some pool that is held out today was not when the dataset was made.
    has_undivided: bool,
}

fn batches(dataset: &Dataset, split: Split) -> impl Iterator<Item = Vec<Result<Line>>> + Send {
    let mut lines = dataset.lines(split);
    std::iter::from_fn(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(line) = lines.next()
        {
            bytes += line.as_ref().map_or(BATCH_BYTES, |line| line.text.len().max(1 << 10));
            batch.push(line);
        }
        (!batch.is_empty()).then_some(batch)
    })
}

impl Audit<'_> {
    fn split<'d>(&mut self, domain: &'d Domain, pools: &Pools<'d>, targets: &Targets<'d>, split: Split) -> Result<()> {
        let Self { dataset, report, ledger, bar, .. } = self;
        let (mut figures, mut covers, mut sample) = (SplitReport::default(), FxHashMap::default(), Vec::new());
        let (samples, holdouts) = (AtomicBool::new(report.variety.is_none()), dataset.recipe().holdout);
        let start = || {
            let (mut auditor, samples) =
                (Auditor { executor: Executor::new(domain), pools, targets, holdouts, split }, &samples);
            move |batch: Vec<Result<Line>>| {
                Ok(batch
                    .into_iter()
                    .map(|line| auditor.audit(line, samples.load(Ordering::Relaxed)))
                    .collect::<Vec<_>>())
            }
        };
        parallel::map(self.threads, batches(dataset, split), start, |batch| {
            bar.inc(batch.len() as u64);
            for audited in batch {
                figures.add(&audited);
                audited.findings.into_iter().for_each(|finding| report.findings.add(finding));
                audited.covers.into_iter().for_each(|item| *covers.entry(item).or_default() += 1);
                let sighting = Sighting { in_other: false, split, number: figures.dialogues };
                audited.held.iter().try_for_each(|held| ledger.add(held.family, held.digest, sighting))?;
                report.mended += audited.mended;
                report.mentions.read += audited.read;
                report.mentions.unread += audited.unread.len() as u64;
                let examples = &mut report.mentions.unread_examples;
                for text in audited.unread {
                    examples.extend(Some(text).filter(|text| examples.len() < UNREAD_KEPT && !examples.contains(text)));
                }
                sample.extend(audited.sampled.into_iter().take(SAMPLE - sample.len()));
            }
            samples.fetch_and(sample.len() < SAMPLE, Ordering::Relaxed);
            Ok(())
        })?;
        let (found, listed) = ((figures.dialogues, figures.turns), (dataset.count(split), dataset.turns(split)));
        if found != listed {
            let message = format!(
                "the {} split has {} dialogues with {} turns, and the manifest lists {} with {}",
                split.name(),
                found.0,
                found.1,
                listed.0,
                listed.1
            );
            report.findings.add(Finding::new(Rule::Record, &Place::file(self.folder), message));
        }
        if report.variety.is_none() {
            report.variety = Variety::of(&sample)?.map(|variety| (split, variety));
        }
        if figures.dialogues > 0 {
            figures.coverage = Coverage::new(&domain.pack, &covers);
            report.splits.insert(split, figures);
        }
        Ok(())
    }

    fn note_other(&mut self, other: &Dataset) -> Result<()> {
        let domain = other.domain()?;
        let pools = &Pools::new(&domain, other);
        for split in Split::ALL {
            let mut number = 0;
            let work = |batch: Vec<Result<Line>>| -> Result<Vec<_>> {
                batch.into_iter().map(|line| Ok(pools.held(&line?.dialogue()?, split))).collect()
            };
            parallel::map(
                self.threads,
                batches(other, split),
                || work,
                |batch| {
                    self.bar.inc(batch.len() as u64);
                    batch.into_iter().try_for_each(|held| {
                        number += 1;
                        let sighting = Sighting { in_other: true, split, number };
                        held.iter().try_for_each(|held| self.ledger.add(held.family, held.digest, sighting))
                    })
                },
            )?;
        }
        Ok(())
    }

    fn finish(self, against: Option<&Path>) -> Result<Report> {
        let Self { mut report, ledger, folder, dataset, has_undivided, .. } = self;
        ledger.each_thing(|family, sightings| {
            let (own, others) = sightings.split_at(sightings.partition_point(|(seen, _)| !seen.in_other));
            if family == Family::Calls {
                let is_in_train = own.iter().any(|(seen, _)| seen.split == Split::Train);
                for (seen, _) in own {
                    let figures = report.splits.entry(seen.split).or_default();
                    figures.distinct_calls += 1;
                    figures.calls_in_train += u64::from(is_in_train);
                }
                return;
            }
            let mut leak = |one: &Sighting, other: &Sighting| {
                let shares = ["says the same as", "shares an entity with", "shares a frame with", "has the shape of"];
                let within = against.filter(|_| other.in_other).map(|against| format!(" of {}", against.display()));
                let message = format!(
                    "{} dialogue {} {} {} dialogue {}{}",
                    one.split.name(),
                    one.number,
                    shares[family as usize],
                    other.split.name(),
                    other.number,
                    within.unwrap_or_default()
                );
                report.findings.add(Finding::new(Rule::Leakage, &Place::file(folder), message));
            };
            if let [(one, _), (other, _), ..] = own {
                *report.leakage.entry(family).or_default() += 1;
                // Anything else that two splits share is out of place in one, and was found there by its name.
                let is_unnamed = family == Family::Entities && has_undivided && dataset.recipe().holdout.entities;
                if family == Family::Dialogues || is_unnamed {
                    leak(one, other);
                }
            }
            let mut pairs = own.iter().flat_map(|(one, _)| others.iter().map(move |(other, _)| (one, other)));
            if let Some((one, other)) =
                pairs.find(|(one, other)| one.split != other.split || family == Family::Dialogues)
            {
                *report.against.get_or_insert_default().entry(family).or_default() += 1;
                if family.is_held(dataset.recipe().holdout) {
                    leak(one, other);
                }
            }
            for (seen, count) in own.iter().filter(|_| family == Family::Dialogues) {
                report.splits.entry(seen.split).or_default().duplicates += count - 1;
            }
        })?;
        for (split, SplitReport { duplicates, dialogues, .. }) in &report.splits {
            if *duplicates > allowed_duplicates(*dialogues) {
                let message =
                    format!("{duplicates} of the {dialogues} {} dialogues repeat an earlier one", split.name());
                report.findings.add(Finding::new(Rule::Duplicates, &Place::file(folder), message));
            }
        }
        report.findings.kept.sort_by_key(|finding| finding.rule);
        Ok(report)
    }
}
