//! What an audit found and measured, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt::Write;

use console::style;
use indicatif::HumanCount;
use serde::Serialize;
use serde_json::{Value as Json, json};
use strum::{EnumMessage, VariantArray};

use super::coverage::Coverage;
use super::dialogue::{Audited, HABITS};
use super::finding::{Findings, Rule};
use super::held::Family;
use super::variety::{SAMPLE, Variety};
use crate::base::value::Text;
use crate::engine::record::Split;

/// How many findings of a rule, and how many missing things of a family, the text shows.
const SHOWN: usize = 5;

pub struct Report {
    pub(super) findings: Findings,
    /// Those that have dialogues.
    pub(super) splits: BTreeMap<Split, SplitReport>,
    /// Of the first split that has turns with a mention.
    pub(super) variety: Option<(Split, Variety)>,
    pub(super) mentions: Mentions,
    /// How many things occur in more than one split.
    pub(super) leakage: BTreeMap<Family, u64>,
    /// How many dialogues the other dataset has too, and how many other things it has in a different split.
    pub(super) against: Option<BTreeMap<Family, u64>>,
    /// The kinds whose values are counted as entities.
    pub(super) counted_pools: Vec<String>,
    shared_pools: Vec<String>,
    /// How many turns an export mends.
    pub(super) mended: u64,
}

/// The mentions that hold a value in their own words.
#[derive(Default, Serialize)]
pub struct Mentions {
    pub read: u64,
    pub unread: u64,
    pub unread_examples: Vec<Text>,
}

#[derive(Default)]
pub struct SplitReport {
    pub dialogues: u64,
    pub turns: u64,
    pub duplicates: u64,
    /// Its different calls with arguments, and how many of them the train split has.
    pub distinct_calls: u64,
    pub calls_in_train: u64,
    pub coverage: Coverage,
    lengths: Option<[u64; 2]>,
    results: u64,
    empty_results: u64,
    reusing: u64,
    revising: u64,
    with_relative_date: u64,
    habits: [u64; 4],
    concluded: u64,
}

impl SplitReport {
    pub fn add(&mut self, audited: &Audited) {
        let [fewest, most] = self.lengths.unwrap_or([audited.turns; 2]);
        self.lengths = Some([fewest.min(audited.turns), most.max(audited.turns)]);
        self.dialogues += 1;
        self.turns += audited.turns;
        self.results += audited.results;
        self.empty_results += audited.empty_results;
        self.reusing += u64::from(audited.reuses);
        self.revising += u64::from(audited.revises);
        self.habits.iter_mut().zip(audited.habits).for_each(|(count, has)| *count += u64::from(has));
        self.concluded += u64::from(audited.is_concluded);
        self.with_relative_date += u64::from(audited.has_relative_date);
    }

    fn share(&self, dialogues: u64) -> f64 {
        dialogues as f64 / self.dialogues.max(1) as f64
    }

    fn json(&self) -> Json {
        let mut json = json!({
            "goal_met_or_refused": self.share(self.concluded),
            "dialogues": self.dialogues, "turns": self.turns, "turns_per_dialogue": self.lengths,
            "duplicates": self.duplicates, "results": self.results, "empty_results": self.empty_results,
            "reusing": self.share(self.reusing), "revising": self.share(self.revising),
            "relative_date": self.share(self.with_relative_date), "coverage": self.coverage,
            "distinct_calls": self.distinct_calls, "calls_in_train": self.calls_in_train,
        });
        HABITS.iter().zip(self.habits).for_each(|((_, name, _), count)| json[name] = json!(self.share(count)));
        json
    }

    fn column(&self) -> Vec<(&'static str, String)> {
        let percent = |dialogues| format!("{:.1}%", 100.0 * self.share(dialogues));
        let [fewest, most] = self.lengths.unwrap_or_default();
        let mut column = vec![
            ("dialogues", HumanCount(self.dialogues).to_string()),
            ("turns", HumanCount(self.turns).to_string()),
            ("turns per dialogue", format!("{fewest} to {most}")),
            ("duplicates", HumanCount(self.duplicates).to_string()),
            ("empty results", format!("{:.1}%", 100.0 * self.empty_results as f64 / self.results.max(1) as f64)),
            ("reuse the cache", percent(self.reusing)),
            ("revise something", percent(self.revising)),
            ("use a relative date", percent(self.with_relative_date)),
            ("goal met or refused", percent(self.concluded)),
        ];
        column.extend(HABITS.iter().zip(self.habits).map(|((.., name), count)| (*name, percent(count))));
        column.extend(self.coverage.families().map(|(name, all)| (name, format!("{} of {}", all.covered, all.of))));
        column
    }
}

/// The first of some names, and the number of the rest.
fn some_of(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

impl Report {
    pub(super) fn new(shared_pools: &[String], has_other: bool) -> Self {
        let none = || Family::HELD.map(|family| (family, 0)).into();
        let (findings, splits, variety, mentions, counted_pools, mended) = Default::default();
        let (leakage, against, shared_pools) = (none(), has_other.then(none), shared_pools.to_vec());
        Self { findings, splits, variety, mentions, leakage, against, counted_pools, shared_pools, mended }
    }

    pub fn faults(&self) -> u64 {
        self.findings.total()
    }

    pub fn json(&self) -> Json {
        let rules: BTreeMap<_, _> =
            Rule::VARIANTS.iter().map(|rule| (rule, self.findings.counts.get(rule).unwrap_or(&0))).collect();
        let splits: BTreeMap<_, _> = self.splits.iter().map(|(split, figures)| (split, figures.json())).collect();
        let variety = self.variety.as_ref().map(|(split, variety)| {
            let mut variety = json!(variety);
            variety["split"] = json!(split);
            variety
        });
        json!({
            "ok": self.faults() == 0, "faults": self.faults(), "rules": rules, "findings": self.findings.kept,
            "mentions": self.mentions, "leakage": self.leakage, "against": self.against,
            "counted_pools": self.counted_pools, "shared_pools": self.shared_pools, "mended": self.mended,
            "variety": variety, "splits": splits,
        })
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        _ = self.write_splits(&mut text).and(self.write_variety(&mut text)).and(self.write_rules(&mut text));
        text
    }

    fn write_splits(&self, text: &mut String) -> std::fmt::Result {
        let columns: Vec<_> = self.splits.values().map(SplitReport::column).collect();
        let heads: String = self.splits.keys().map(|split| format!("{:>14}", split.name())).collect();
        writeln!(text, "{}", style(format!("{:<22}{heads}", "Splits")).bold())?;
        for (row, (name, _)) in columns.first().into_iter().flatten().enumerate() {
            let cells: String = columns.iter().map(|column| format!("{:>14}", column[row].1)).collect();
            writeln!(text, "  {name:<20}{cells}")?;
        }
        for (split, figures) in &self.splits {
            for (name, covered) in figures.coverage.families().into_iter().filter(|(_, all)| !all.missing.is_empty()) {
                writeln!(text, "  {} lacks the {name} {}", split.name(), some_of(&covered.missing))?;
            }
        }
        writeln!(text, "\n{}", style("Leakage").bold())?;
        let shared = [("between the splits", Some(&self.leakage)), ("with the other dataset", self.against.as_ref())];
        for (name, counts) in shared.into_iter().filter_map(|(name, counts)| Some((name, counts?))) {
            let [dialogues, entities, frames, shapes] = Family::HELD.map(|family| HumanCount(counts[&family]));
            writeln!(text, "  {name}: {dialogues} dialogues, {entities} entities, {frames} frames, {shapes} shapes")?;
        }
        match self.counted_pools.is_empty() {
            true => writeln!(text, "  no kind of value is held out, so no entities were counted")?,
            false => writeln!(text, "  counted as entities: {}", some_of(&self.counted_pools))?,
        }
        for (split, figures) in self.splits.iter().skip(1).filter(|_| self.splits.contains_key(&Split::Train)) {
            let (shared, all) = (HumanCount(figures.calls_in_train), HumanCount(figures.distinct_calls));
            writeln!(text, "  {shared} of the {all} different calls with arguments in {} are in train", split.name())?;
        }
        if !self.shared_pools.is_empty() {
            writeln!(text, "  too small to hold out: {}", self.shared_pools.join(", "))?;
        }
        Ok(())
    }

    fn write_variety(&self, text: &mut String) -> std::fmt::Result {
        let Some((split, variety)) = &self.variety else { return Ok(()) };
        let turns = HumanCount(variety.turns as u64);
        writeln!(text, "\n{} of {turns} {} turns with a mention", style("Variety").bold(), split.name())?;
        for (name, value, target) in [
            ("distinct once masked", format!("{:.1}%", 100.0 * variety.distinct_masked), "92% or more"),
            ("distinct trigrams", format!("{:.3}", variety.distinct_trigrams), "0.36 or more"),
            ("gzip ratio", format!("{:.2}", variety.gzip_ratio), "4.1 or less"),
            ("words per turn", format!("{:.1}", variety.words_per_turn), "9 to 14"),
        ] {
            // A smaller sample looks more varied than it is, so the targets do not apply to it.
            let target = if variety.turns == SAMPLE { format!("   target: {target}") } else { String::new() };
            writeln!(text, "  {name:<20}{value:>14}{target}")?;
        }
        Ok(())
    }

    fn write_rules(&self, text: &mut String) -> std::fmt::Result {
        writeln!(text, "\n{}", style("Rules").bold())?;
        for &rule in Rule::VARIANTS {
            let (name, holds) = (rule.to_string(), rule.get_message().unwrap_or_default());
            let Some(count) = self.findings.counts.get(&rule) else {
                writeln!(text, "  {}  {name:<11}{holds}", style("  ok").green())?;
                continue;
            };
            let faults = if *count == 1 { "fault" } else { "faults" };
            writeln!(text, "  {}  {name:<11}{} {faults}", style("FAIL").red().bold(), HumanCount(*count))?;
            for finding in self.findings.kept.iter().filter(|finding| finding.rule == rule).take(SHOWN) {
                let turn = finding.turn.map(|turn| format!(", turn {turn}")).unwrap_or_default();
                let dialogue = finding.id.as_ref().map(|id| format!(" {id}{turn}:")).unwrap_or_default();
                writeln!(text, "        {}:{dialogue} {}", finding.place, finding.message)?;
            }
        }
        if self.mended > 0 {
            let turns = HumanCount(self.mended);
            writeln!(
                text,
                "  In {turns} turns the record itself would break `target`. Exports mend them, and the rule is held to those."
            )?;
            writeln!(text, "  Generate the dataset again before you train on its own `plan`, `think` or `assistant`.")?;
        }
        let Mentions { read, unread, unread_examples } = &self.mentions;
        if *unread > 0 {
            let (all, unread, example) = (HumanCount(read + unread), HumanCount(*unread), &unread_examples[0]);
            writeln!(
                text,
                "  {unread} of {all} mentions could not be read back and are taken on trust, such as “{example}”"
            )?;
        }
        Ok(())
    }
}
