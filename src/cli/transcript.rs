//! A dialogue as people read it. Colour appears only on a terminal.

use std::fmt::Write;

use console::{Style, style};

use crate::base::text::printable;
use crate::base::value::Value;
use crate::base::value::time::with_weekday;
use crate::engine::record::{Dialogue, Role, Turn};
use crate::eval::metrics::Speaker;
use crate::interop::authoring::{Scenario, plain};

/// The width of the column that says who speaks.
const MARGIN: usize = 11;

/// One labelled passage, whose further lines stand under its first.
pub fn passage(out: &mut String, label: &str, text: &str, look: &Style) {
    for (number, line) in text.lines().enumerate() {
        let label = if number == 0 { label } else { "" };
        _ = writeln!(out, "{}{}", style(format!("{label:<MARGIN$}")).dim(), look.apply_to(line));
    }
}

fn title(id: &str, about: &str) -> String {
    format!("{}  {}\n", style(printable(id)).bold().underlined(), style(printable(about)).dim())
}

/// Others' dialogue: who says what, each with the gold that answers it.
pub fn utterances<'a>(id: &str, about: &str, said: impl IntoIterator<Item = (Speaker, &'a str, &'a str)>) -> String {
    let (mut out, mut turn) = (title(id, about), 0);
    for (speaker, text, gold) in said {
        let (label, look) = match speaker {
            Speaker::System => ("system".into(), Style::new().dim()),
            Speaker::Tool => ("tool".into(), Style::new().dim()),
            Speaker::Assistant | Speaker::Call => ("assistant".into(), Style::new().green()),
            Speaker::User => {
                turn += 1;
                out.push('\n');
                (format!("{turn} user"), Style::new().bold())
            }
        };
        passage(&mut out, &label, &printable(text), &look);
        passage(&mut out, "plan", &printable(gold), &Style::new().yellow());
    }
    out + "\n\n"
}

pub fn dialogue(dialogue: &Dialogue) -> String {
    let mut out = title(&dialogue.id, &format!("{}, {}", dialogue.mix, dialogue.locale));
    if let Value::Object(facts) = &dialogue.context {
        let shown = facts.iter().filter(|(name, _)| !name.starts_with('_'));
        let facts: Vec<String> = shown.map(|(name, value)| format!("{name} = {value}")).collect();
        passage(&mut out, "context", &printable(&facts.join(", ")), &Style::new());
    }
    for (index, turn) in dialogue.turns.iter().enumerate() {
        let before = dialogue.turns[..index].last();
        if before.is_none_or(|before| before.visit != turn.visit || before.now.date() != turn.now.date()) {
            let label = if turn.visit > 1 { format!("visit {}", turn.visit) } else { "now".into() };
            out.push_str(if index > 0 { "\n" } else { "" });
            passage(&mut out, &label, &with_weekday(turn.now), &Style::new().magenta());
        }
        let moves = style(printable(&format!("[{}]", turn.moves.join(", ")))).dim();
        out.push('\n');
        passage(&mut out, &format!("{} user", index + 1), &format!("{}  {moves}", said(turn)), &Style::new());
        passage(&mut out, "think", &printable(&turn.think), &Style::new().dim().italic());
        passage(&mut out, "plan", &printable(&turn.plan), &Style::new().yellow());
        passage(&mut out, "cache", &printable(&cache_changes(before, turn)), &Style::new().blue());
        passage(&mut out, "assistant", &printable(&turn.assistant), &Style::new().green());
    }
    out + "\n\n"
}

/// A scenario from paired files.
pub fn scenario(scenario: &Scenario) -> String {
    let mut out = String::new();
    let about = [&scenario.domain, &scenario.sub_domain, &scenario.task].map(String::as_str);
    let about = printable(&about.into_iter().filter(|name| !name.is_empty()).collect::<Vec<_>>().join(" / "));
    _ = writeln!(out, "{}  {}", style(printable(&scenario.query_id)).bold().underlined(), style(about).dim());
    let mut add = |label: &str, text: &str, look: Style| passage(&mut out, &printable(label), &printable(text), &look);
    let tools: Vec<&str> = scenario.tools.iter().map(|tool| tool.name.as_str()).collect();
    add("tools", &tools.join(", "), Style::new());
    add("context", &plain(&scenario.metadata["context"]), Style::new());
    let (mut turn, mut today) = (0, None);
    for (index, message) in scenario.messages.iter().enumerate() {
        if let Some(now) = scenario.now(index).filter(|now| today.replace(now.date()) != Some(now.date())) {
            add("now", &with_weekday(now), Style::new().magenta());
        }
        add("think", &message.think, Style::new().dim().italic());
        match message.role.as_str() {
            "user" => {
                turn += 1;
                add("", "\n", Style::new());
                add(&format!("{turn} user"), &message.text(), Style::new().bold());
            }
            "tool" => add("result", &message.text(), Style::new().blue()),
            role => add(role, &message.text(), Style::new().green()),
        }
        message.tool_calls.iter().for_each(|call| add("call", &call.print(), Style::new().yellow()));
    }
    out + "\n\n"
}

/// The user's words, with each mention marked by its role.
fn said(turn: &Turn) -> String {
    let mut spans: Vec<_> =
        turn.mentions.iter().filter_map(|mention| Some((turn.user.find(mention.text.as_str())?, mention))).collect();
    spans.sort_by_key(|(start, _)| *start);
    let plain = |text: &str| style(printable(text)).bold().to_string();
    let (mut out, mut done) = (String::new(), 0);
    for (start, mention) in spans {
        if start >= done {
            let marked = match mention.role {
                Role::Used | Role::Contingent => style(printable(&mention.text)).bold().cyan(),
                Role::Superseded => style(printable(&mention.text)).strikethrough(),
                Role::Distractor => style(printable(&mention.text)).bold().red(),
            };
            _ = write!(out, "{}{marked}", plain(&turn.user[done..start]));
            done = start + mention.text.len();
        }
    }
    out + &plain(&turn.user[done..])
}

/// The entries that a turn adds, and those that have gone stale.
fn cache_changes(before: Option<&Turn>, turn: &Turn) -> String {
    let mut out = String::new();
    for entry in turn.cache.iter().filter(|entry| before.is_none_or(|before| !before.cache.contains(entry))) {
        _ = match (entry.stale, entry.rows) {
            (true, _) => writeln!(out, "{} is stale", entry.key),
            (false, 1) => writeln!(out, "{}: 1 row of {}", entry.key, entry.summary),
            (false, rows) => writeln!(out, "{}: {rows} rows of {}", entry.key, entry.summary),
        };
    }
    out
}
