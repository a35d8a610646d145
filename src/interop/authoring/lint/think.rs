//! The tools that the reasoning chooses, against those that are called.

use std::ops::Range;

use super::finding::{Findings, Rule};
use super::turn::{Call, Turn};
use super::words::Cue;
use crate::base::error::Severity;
use crate::engine::pack::{GET_FROM_CACHE, SORT_RESULTS};
use crate::reading::passage::{Fact, clause, find_word, squeeze};

/// Whether reasoning, in lower case, names a tool.
pub fn names(think: &str, tool: &str) -> bool {
    !find_word(think, &tool.to_ascii_lowercase()).is_empty()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stance {
    Silent,
    Rejects,
    Mentions,
    Chooses,
}

/// The most favourable thing that reasoning says of a tool. What is said of it ends where another tool is named.
fn stance(think: &str, tool: &str, tools: &[&str]) -> Stance {
    let spans = |tool: &str| find_word(think, &tool.to_ascii_lowercase());
    let all: Vec<Range<usize>> = tools.iter().flat_map(|tool| spans(tool)).collect();
    let judge = |span: Range<usize>| {
        let around = clause(think, &span);
        let start = all.iter().map(|other| other.end).filter(|end| *end <= span.start).fold(around.start, usize::max);
        let end = all.iter().map(|other| other.start).filter(|start| *start >= span.end).fold(around.end, usize::min);
        let (before, after) = (&think[start..span.start], &think[span.end..end]);
        if Cue::RejectsBefore.is_in(before) || Cue::RejectsAfter.is_in(after) {
            Stance::Rejects
        } else if (Cue::ChoosesBefore.is_in(before) || Cue::ChoosesAfter.is_in(after))
            && !Cue::Defers.is_in(&think[around])
        {
            Stance::Chooses
        } else {
            Stance::Mentions
        }
    };
    spans(tool).into_iter().map(judge).max().unwrap_or(Stance::Silent)
}

/// The tool that one message's reasoning calls then and there, where it names none of that message's calls. It may be
/// one that the turn calls at another step, or one that does not exist.
fn invoked<'t>(turn: &Turn<'t>, calls: &[Call], tools: &[&str]) -> Option<&'t str> {
    let (script, think) = (turn.script, turn.script.think(calls[0].message));
    let is_value = |name: &str| {
        !tools.iter().any(|tool| tool.eq_ignore_ascii_case(name))
            && (!name.contains('_')
                || script.shows(&Fact::Words(squeeze(name)), calls[0].message)
                || script.scenario.tools.iter().any(|tool| tool.parameters.to_string().contains(name)))
    };
    let is_now = |span: &Range<usize>| {
        let (around, name) = (clause(&think.text, span), &think.text[span.clone()]);
        // Reasoning may look ahead to a later step, but a step that is over is not planned again.
        let is_over = turn.calls.iter().any(|call| call.message < calls[0].message && call.name == name);
        let is_whole = around == (0..think.text.len());
        !Cue::Conditional.is_in(&think.text[around.clone()])
            && (think.text[span.end..].starts_with("부터")
                || (is_whole || is_over) && !Cue::Sequences.is_in(&think.text[around]))
    };
    let span = Cue::Invokes.captured(&think.text).find(|span| is_now(span) && !is_value(&think.text[span.clone()]))?;
    calls.iter().all(|call| !names(&think.text, call.name)).then(|| think.words(&span))
}

pub fn check(turn: &Turn, findings: &mut Findings) {
    let offered = turn.script.scenario.tools.iter().map(|tool| tool.name.as_str());
    let tools: Vec<&str> = offered.chain(turn.calls.iter().map(|call| call.name)).collect();
    for calls in turn.calls.chunk_by(|a, b| a.message == b.message) {
        let (think, spot) = (turn.think(calls[0].message), turn.script.spot(calls[0].message).field("think"));
        let stance = |tool: &str| stance(&think, tool, &tools);
        let is_called = |tool: &str| turn.calls.iter().any(|call| call.name == tool);
        let was_called =
            |tool: &str| turn.script.calls().any(|(index, call)| index < turn.messages.end && call.name == tool);
        let uncalled = || tools.iter().filter(|tool| !is_called(tool));
        let chosen = uncalled().find(|tool| stance(tool) == Stance::Chooses);
        let rival = chosen.or_else(|| uncalled().find(|tool| stance(tool) == Stance::Mentions && !was_called(tool)));
        // These only handle results, and are no choice among the task's tools.
        let is_aid = |call: &Call| [GET_FROM_CACHE, SORT_RESULTS].contains(&call.name);
        if let Some(other) = invoked(turn, calls, &tools).filter(|_| chosen.is_none() && !calls.iter().all(is_aid)) {
            let finding = findings.warning(Rule::UnchosenTool, "other", &calls[0].spot);
            finding.with("chosen", other).with("tool", calls[0].name);
            continue;
        }
        let before = findings.0.len();
        for call in calls {
            let finding = match (stance(call.name), rival) {
                (Stance::Mentions | Stance::Chooses, _) => continue,
                (Stance::Silent, _) if is_aid(call) => continue,
                (_, Some(rival)) => {
                    let severity = Severity::error_if(chosen.is_some());
                    findings.add(severity, Rule::UnchosenTool, "other", &call.spot).with("chosen", rival)
                }
                (Stance::Rejects, None) => findings.warning(Rule::UnchosenTool, "rejected", &call.spot),
                // Only our own conventions ask that reasoning name its tools.
                _ if turn.script.scenario.free_form => continue,
                _ if calls.iter().any(|other| stance(other.name) > Stance::Rejects) => {
                    findings.warning(Rule::UnchosenTool, "extra", &call.spot)
                }
                _ if think.trim().is_empty() => findings.warning(Rule::ThinkOmitsTool, "empty", &spot),
                _ => findings.warning(Rule::ThinkOmitsTool, "unnamed", &spot),
            };
            finding.with("tool", call.name);
        }
        // A call that waits for the user's answer is rightly chosen and not yet made.
        let is_ever_called = |tool: &str| turn.script.calls().any(|(_, call)| call.name == tool);
        if let Some(chosen) = chosen.filter(|tool| findings.0.len() == before && !turn.asks() && !is_ever_called(tool))
            && !turn.script.scenario.messages[calls[0].message].think.is_empty()
        {
            findings.warning(Rule::UnchosenTool, "uncalled", &spot).with("chosen", chosen);
        }
    }
}
