//! The rules, and what one of them finds.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Serialize;

use super::words::{Slots, say};
use crate::interop::authoring::Spot;

macro_rules! rules {
    ($($rule:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rule { $($rule,)* }

        impl Rule {
            pub const NAMES: &[&str] = &[$($name,)*];
        }
    };
}

rules! {
    CatalogEntry = "catalog_entry",
    AmbiguousParameter = "ambiguous_parameter",
    IdFormat = "id_format",
    IdRepeated = "id_repeated",
    IdDomain = "id_domain",
    Metadata = "metadata",
    MessageOrder = "message_order",
    UnknownTask = "unknown_task",
    SimilarNotOffered = "similar_not_offered",
    DecoyNotOffered = "decoy_not_offered",
    ToolNotInCatalog = "tool_not_in_catalog",
    ToolDiffers = "tool_differs",
    ToolNotOffered = "tool_not_offered",
    DecoyCalled = "decoy_called",
    SimilarCalled = "similar_called",
    UndeclaredArgument = "undeclared_argument",
    ArgumentType = "argument_type",
    ArgumentEnum = "argument_enum",
    ArgumentRange = "argument_range",
    RequiredMissing = "required_missing",
    OptionalMissing = "optional_missing",
    PeriodMissing = "period_missing",
    PeriodIncomplete = "period_incomplete",
    PeriodOrder = "period_order",
    DateMismatch = "date_mismatch",
    ThinkOmitsTool = "think_omits_tool",
    UnchosenTool = "unchosen_tool",
    ThinkValue = "think_value",
    UnstatedValue = "unstated_value",
    FalseClaim = "false_claim",
    WrongAnswer = "wrong_answer",
    InventedValue = "invented_value",
    Unreadable = "unreadable",
}

impl Rule {
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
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

    /// Whether a rule has found something there, so that a vaguer one need not.
    pub fn has(&self, spot: &Spot) -> bool {
        self.0.iter().any(|finding| finding.spot == *spot)
    }
}
