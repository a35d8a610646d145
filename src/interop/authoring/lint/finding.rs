//! The rules, and what one of them finds.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::words::{Slots, say};
use crate::base::error::Severity;
use crate::interop::authoring::Spot;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    CatalogEntry,
    AmbiguousParameter,
    IdFormat,
    IdRepeated,
    IdDomain,
    Metadata,
    MessageOrder,
    UnknownTask,
    SimilarNotOffered,
    DecoyNotOffered,
    ToolNotInCatalog,
    ToolDiffers,
    ToolNotOffered,
    DecoyCalled,
    SimilarCalled,
    UndeclaredArgument,
    ArgumentType,
    ArgumentEnum,
    ArgumentRange,
    RequiredMissing,
    OptionalMissing,
    PeriodMissing,
    PeriodIncomplete,
    PeriodOrder,
    DateMismatch,
    ThinkOmitsTool,
    UnchosenTool,
    ThinkValue,
    UnstatedValue,
    FalseClaim,
    WrongAnswer,
    InventedValue,
    Unreadable,
}

impl Rule {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The rules that can give a warning, for a reviewer to choose from: those of the catalog, and those of a scenario.
    pub fn doubtful() -> [Vec<&'static str>; 2] {
        use Rule::*;
        let of_scenarios = [
            SimilarNotOffered,
            DecoyNotOffered,
            SimilarCalled,
            OptionalMissing,
            PeriodMissing,
            PeriodIncomplete,
            DateMismatch,
            ThinkOmitsTool,
            UnchosenTool,
            ThinkValue,
            UnstatedValue,
            FalseClaim,
            WrongAnswer,
            InventedValue,
            MessageOrder,
        ];
        [[AmbiguousParameter, CatalogEntry].map(Self::name).into(), of_scenarios.map(Self::name).into()]
    }
}

impl Severity {
    pub fn error_if(is_certain: bool) -> Self {
        if is_certain { Self::Error } else { Self::Warning }
    }

    pub fn word(self, locale: &str) -> String {
        say(locale, if self == Self::Error { "report.error" } else { "report.warning" }, &Slots::new())
    }
}

#[derive(Debug)]
pub struct Finding {
    /// `None` in the catalog.
    pub scenario: Option<usize>,
    pub rule: Rule,
    pub severity: Severity,
    pub spot: Spot,
    /// Which of the rule's messages it has.
    case: &'static str,
    slots: Slots,
}

impl Finding {
    pub fn with(&mut self, slot: &'static str, value: impl Display) -> &mut Self {
        const LONGEST: usize = 200;
        let mut text = value.to_string();
        if let Some((end, _)) = text.char_indices().nth(LONGEST) {
            text.replace_range(end.., "…");
        }
        self.slots.insert(slot, text);
        self
    }

    pub fn message(&self, locale: &str) -> String {
        say(locale, &format!("{}.{}", self.rule.name(), self.case), &self.slots)
    }
}

#[derive(Default)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    pub fn add(&mut self, severity: Severity, rule: Rule, case: &'static str, spot: &Spot) -> &mut Finding {
        self.0.push_mut(Finding { scenario: None, rule, severity, spot: spot.clone(), case, slots: Slots::new() })
    }

    pub fn error(&mut self, rule: Rule, case: &'static str, spot: &Spot) -> &mut Finding {
        self.add(Severity::Error, rule, case, spot)
    }

    pub fn warning(&mut self, rule: Rule, case: &'static str, spot: &Spot) -> &mut Finding {
        self.add(Severity::Warning, rule, case, spot)
    }

    /// The rules that have found an error, each once.
    pub fn failures<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> Vec<Rule> {
        let errors = findings.into_iter().filter(|finding| finding.severity == Severity::Error);
        errors.map(|finding| finding.rule).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn has_within(&self, spot: &Spot) -> bool {
        self.0.iter().any(|finding| finding.spot.path.starts_with(&spot.path))
    }

    /// Whether a rule has found something there, so that a vaguer one need not.
    pub fn has(&self, spot: &Spot) -> bool {
        self.0.iter().any(|finding| finding.spot == *spot)
    }
}
