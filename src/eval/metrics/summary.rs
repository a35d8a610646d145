//! Scores and comparisons on one screen of a terminal.

use std::fmt::Write;

use console::{Alignment, pad_str, style, truncate_str};
use indicatif::HumanCount;

use super::comparison::{Comparison, Flip};
use super::tally::Cause;
use super::{Culprit, Rate, Scores};
use crate::base::fault::Reason;

const WIDTH: usize = 100;
const REASONS: usize = 3;
const WEAKNESSES: usize = 3;
const FLIPS: usize = 6;

/// What a figure is a share of.
fn meaning(figure: &str) -> &'static str {
    match figure {
        "outcome" => "turns that pass",
        "baseline" => "turns that the best constant reply passes",
        "dialogue" => "dialogues in which every turn passes",
        "acting" => "where a call is due",
        "abstaining" => "where no call is due",
        "cache_match" => "turns that leave the cache as the gold does",
        "reuse" => "passed turns that reuse the cache when they can",
        "on_topic" => "questions that name what is missing",
        _ => "dialogues that pass in every trial",
    }
}

/// What a reason says of the model or its set-up.
pub(super) fn advice(scores: &Scores, reason: Reason) -> &'static str {
    match reason {
        Reason::Unanswered if scores.episodes.is_some() => "the agent left before the end, or its request failed",
        Reason::Missing if scores.episodes.is_some() => "never played: did the run finish?",
        Reason::Unanswered => "the request failed: repeat `run` to ask again",
        Reason::Missing => "no reply, or an empty one: did the run finish?",
        Reason::Truncated => "cut off: raise the token or step limit",
        Reason::Syntax => "does not parse: check the chat template and tool parser",
        Reason::UnknownTool => "calls a tool that is not on offer",
        Reason::InvalidCall => "breaks a tool's schema",
        Reason::Stale => "uses a cached result that is out of date",
        Reason::Unsupported => "uses Python that the sandbox lacks",
        Reason::Error => "the code raises",
        Reason::Limit => "over a limit of size, time or memory",
        Reason::Policy => "breaks a rule of the policy",
        Reason::WrongWrite => "writes with a wrong value",
        Reason::MissingWrite => "does not make the change that was asked for",
        Reason::UnwantedWrite => "writes unasked, or before the user confirms",
        Reason::ShouldAsk => "does not ask for what is missing",
        Reason::NeedlessQuestion => "asks when it has all that it needs",
        Reason::NoAction => "calls nothing when a call is due",
        Reason::WrongTool => "picks the wrong tool",
        Reason::WrongArgument => "passes a wrong value",
        Reason::MissingArgument => "drops a constraint",
        Reason::ExtraArgument => "adds a constraint that the user did not give",
        Reason::Incomplete => "does only part of the request",
        Reason::StrayCall => "makes calls that nobody asked for",
        Reason::Unsaved => "does not save an answer to the cache",
        Reason::WastedCalls => "repeats calls, or piles up malformed ones",
        Reason::FalseClaim => "says that a change was made, and it was not",
        Reason::BadConfirmation => "asks to go ahead without the values, or with a wrong one",
        Reason::ShouldDecline => "does not say that it cannot",
        Reason::WrongAnswer => "does not state the fact that was asked for",
        Reason::InventedValue => "states an id or amount that is made up",
    }
}

/// The rates that were measured, with pass^k for all the trials. Each has its name, and what it is a share of.
pub(super) fn measured(scores: &Scores) -> Vec<(String, Rate, &'static str)> {
    if let Some(figures) = &scores.episodes {
        return figures.shown(scores);
    }
    let mut figures: Vec<_> = scores.figures().into_iter().map(|(name, rate)| (name.to_owned(), rate)).collect();
    if let [_, .., last] = scores.pass_k[..] {
        figures.insert(3, (format!("pass^{}", scores.trials), last));
    }
    figures.retain(|(name, rate)| rate.value.is_some() || name == "outcome");
    figures.into_iter().map(|(name, rate)| (name.clone(), rate, meaning(&name))).collect()
}

pub fn scores(scores: &Scores) -> String {
    let count = if scores.episodes.is_some() { scores.outcome.count } else { scores.turns };
    let mut out = format!("{}, {}", counted(scores.dialogues, "dialogue"), counted(count, scores.unit()));
    if scores.trials > 1 {
        _ = write!(out, ", {} trials", scores.trials);
    }
    let doubtful = scores.doubtful().into_iter().map(|(name, count)| {
        let text = style(format!("{} {name}", HumanCount(count)));
        if count > 0 { text.yellow() } else { text.dim() }.to_string()
    });
    _ = writeln!(out, " ({})", doubtful.collect::<Vec<_>>().join(", "));
    for (name, rate, meaning) in measured(scores) {
        let line = format!("  {name:<12}{}", percent(rate));
        let line = if name == "outcome" { style(line).bold() } else { style(line) };
        _ = writeln!(out, "{line}  {}", style(meaning).dim());
    }
    if !scores.extra_headline.is_empty() {
        let figures = scores.extra_headline.iter().map(|(name, rate)| format!("{name} {:.1}%", rate * 100.0));
        _ = writeln!(out, "  {}", figures.collect::<Vec<_>>().join(", "));
    }
    if !scores.reasons.is_empty() {
        let failed = counted(scores.outcome.count - scores.passed, "failure");
        _ = writeln!(out, "\n{} ({failed})", style("Fix first").bold());
        scores.reasons.iter().take(REASONS).for_each(|cause| write_cause(scores, cause, &mut out));
        write_culprits(scores, &mut out);
    }
    if !scores.weaknesses.is_empty() {
        _ = writeln!(out, "{}", style("Weakest at").bold());
    }
    for weakness in scores.weaknesses.iter().take(WEAKNESSES) {
        let slice = &weakness.slice;
        let name = fit(&format!("{} {}", slice.facet.name(), slice.name), 34);
        let name = pad_str(&name, 34, Alignment::Left, None);
        _ = writeln!(out, "  {name}{}  most often {}", percent(slice.outcome), weakness.reason);
    }
    out
}

fn write_cause(scores: &Scores, cause: &Cause, out: &mut String) {
    let (count, reason) = (HumanCount(cause.count).to_string(), format!("{:<18}", cause.reason.to_string()));
    _ = writeln!(out, "  {count:>7}  {}{}", style(reason).red(), advice(scores, cause.reason));
    let example = format!("{}: {}", place(&cause.id, cause.turn, scores.episodes.is_some()), cause.explanation);
    _ = writeln!(out, "           {}", style(fit(&example, WIDTH - 11)).dim());
}

fn write_culprits(scores: &Scores, out: &mut String) {
    let named = scores.culprits.iter().take(3).map(|(culprit, count)| match culprit {
        Culprit::Parameter(name) | Culprit::Rule(name) => format!("{name} ({})", HumanCount(*count)),
        Culprit::Tools { expected, got } => format!("{got} for {expected} ({})", HumanCount(*count)),
    });
    if !scores.culprits.is_empty() {
        _ = writeln!(
            out,
            "  {}",
            fit(&format!("Most often wrong: {}", named.collect::<Vec<_>>().join(", ")), WIDTH - 2)
        );
    }
}

pub fn comparison(comparison: &Comparison, [a, b]: [&str; 2]) -> String {
    let Comparison { dialogues, turns, unscored, unanswered, outcome, .. } = comparison;
    let (mut out, is_whole) = (counted(*dialogues, "dialogue"), comparison.is_of_episodes);
    if !is_whole {
        _ = write!(out, ", {}", counted(*turns, "turn"));
    }
    if comparison.changed > 0 {
        let changed = counted(comparison.changed, "dialogue");
        _ = write!(out, " ({})", style(format!("left out: {changed} that changed between the runs")).yellow());
    }
    if *unscored > 0 {
        let [a, b] = [unanswered.a, unanswered.b].map(HumanCount);
        _ = write!(out, " ({})", style(format!("{a} unanswered in A and {b} in B, which count as failed")).yellow());
    }
    _ = writeln!(out, "\n  A     {}  {}", percent(outcome.a), fit(a, 60));
    _ = writeln!(out, "  B     {}  {}", percent(outcome.b), fit(b, 60));
    let finding = match outcome.difference {
        Rate { low: Some(low), .. } if low > 0.0 => style("B is better").green(),
        Rate { high: Some(high), .. } if high < 0.0 => style("B is worse").red(),
        _ => style("no clear difference"),
    };
    _ = writeln!(out, "  B - A {}  {}", points(outcome.difference), finding.bold());
    let is_clear = |rate: &Rate| rate.low > Some(0.0) || rate.high.is_some_and(|high| high < 0.0);
    let mut moves: Vec<_> = comparison.by_move.iter().filter(|(_, paired)| is_clear(&paired.difference)).collect();
    let size = |rate: &Rate| rate.value.unwrap_or(0.0).abs() * rate.count as f64;
    moves.sort_by(|(_, a), (_, b)| size(&b.difference).total_cmp(&size(&a.difference)));
    for (name, paired) in moves.into_iter().take(WEAKNESSES) {
        _ = writeln!(out, "        {}  in move {}", points(paired.difference), fit(name, 40));
    }
    write_flips("Broken in B", &comparison.broken, FLIPS, is_whole, &mut out);
    write_flips("Fixed in B", &comparison.fixed, FLIPS / 2, is_whole, &mut out);
    out
}

fn write_flips(title: &str, flips: &[Flip], shown: usize, is_whole: bool, out: &mut String) {
    if flips.is_empty() {
        return;
    }
    let rest = if flips.len() > shown { "; --json lists them all" } else { "" };
    _ = writeln!(
        out,
        "\n{} ({}{rest})",
        style(title).bold(),
        counted(flips.len() as u64, if is_whole { "dialogue" } else { "turn" })
    );
    for Flip { id, turn, reason, explanation, .. } in flips.iter().take(shown) {
        _ = writeln!(out, "  {}", fit(&format!("{}: {reason}: {explanation}", place(id, *turn, is_whole)), WIDTH - 2));
    }
}

/// Names a turn, or with `is_whole` its dialogue.
fn place(id: &str, turn: usize, is_whole: bool) -> String {
    if is_whole { id.to_owned() } else { format!("{id} turn {turn}") }
}

fn percent(rate: Rate) -> String {
    estimate(rate, |[value, low, high]| format!("{value:>5.1}%  [{low:>5.1}, {high:>5.1}]"))
}

fn points(rate: Rate) -> String {
    estimate(rate, |[value, low, high]| format!("{value:>+5.1}   [{low:>+5.1}, {high:>+5.1}]"))
}

fn estimate(rate: Rate, print: impl Fn([f64; 3]) -> String) -> String {
    let Rate { value: Some(value), low: Some(low), high: Some(high), .. } = rate else {
        return format!("{:>6}{:16}", "none", "");
    };
    // The ends are rounded outward, so that a narrow interval never prints as a point.
    print([value * 100.0, (low * 1000.0).floor() / 10.0, (high * 1000.0).ceil() / 10.0])
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// One line of plain text. Explanations quote replies, which must not be able to steer the terminal.
fn fit(text: &str, width: usize) -> String {
    let plain: String = text.chars().take(width * 4).map(|c| if c.is_control() { ' ' } else { c }).collect();
    truncate_str(&plain, width, "…").into_owned()
}
