//! A scenario's id and metadata, and the order of its messages.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use super::finding::{Findings, Rule};
use super::words::code_of;
use crate::base::value::time::local_time;
use crate::interop::authoring::{File, Scenario, Spot, plain};
use crate::reading::dates::is_hangul;

pub struct Ids<'s> {
    scenarios: &'s [Scenario],
    holders: FxHashMap<&'s str, Vec<usize>>,
    /// By domain, how many ids have each code.
    codes: FxHashMap<&'s str, BTreeMap<&'s str, usize>>,
}

/// The code of a well-formed id.
fn code(id: &str) -> Option<&str> {
    let (code, number) = id.rsplit_once('-')?;
    let is_code = !code.is_empty() && code.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    let has_length = number.len() == 5 || number.len() > 5 && !number.starts_with('0');
    (is_code && has_length && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(code)
}

impl<'s> Ids<'s> {
    pub fn new(scenarios: &'s [Scenario]) -> Self {
        let mut ids = Self { scenarios, holders: FxHashMap::default(), codes: FxHashMap::default() };
        for (index, scenario) in scenarios.iter().enumerate() {
            ids.holders.entry(&scenario.query_id).or_default().push(index);
            if let Some(code) = code(&scenario.query_id) {
                *ids.codes.entry(&scenario.domain).or_default().entry(code).or_default() += 1;
            }
        }
        ids
    }

    pub fn check(&self, index: usize, spot: &Spot, findings: &mut Findings) {
        let (Scenario { query_id: id, domain, .. }, spot) = (&self.scenarios[index], spot.field("query_id"));
        let commonest =
            || self.codes.get(domain.as_str())?.iter().rev().max_by_key(|(_, count)| **count).map(|(code, _)| *code);
        let due = code_of(domain).or_else(commonest).unwrap_or("FIN");
        match code(id) {
            _ if self.scenarios[index].free_form => {}
            None => _ = findings.error(Rule::IdFormat, "malformed", &spot).with("id", id).with("code", due),
            Some(code) if code != due => {
                findings.error(Rule::IdDomain, "other", &spot).with("id", id).with("code", due).with("domain", domain);
            }
            Some(_) => {}
        }
    }

    /// Of the scenarios that share an id, one keeps it: one with no error, and then one whose id is in order with its
    /// neighbours'. So a sound scenario is not failed for another's slip.
    pub fn check_repeats(&self, found: &mut [Findings]) {
        for (id, holders) in self.holders.iter().filter(|(id, holders)| holders.len() > 1 && !id.is_empty()) {
            let other = |index: usize| self.scenarios.get(index).map(|it| it.query_id.as_str());
            let doubt = |index: &usize| {
                let (before, after) = (other(index.wrapping_sub(1)), other(index + 1));
                let is_astray = before.is_some_and(|before| before > *id) || after.is_some_and(|after| after < *id);
                (!Findings::failures(&found[*index].0).is_empty(), is_astray, !found[*index].0.is_empty())
            };
            let keeper = holders.iter().copied().min_by_key(doubt).unwrap_or(0);
            for &index in holders.iter().filter(|index| **index != keeper) {
                let spot = Spot::record(File::Scenarios, index).field("query_id");
                found[index].error(Rule::IdRepeated, "again", &spot).with("id", id).with("number", keeper + 1);
                found[index].0.rotate_right(1);
            }
        }
    }
}

pub fn check_metadata(scenario: &Scenario, spot: &Spot, findings: &mut Findings) {
    let said = || scenario.messages.iter().filter(|message| message.role == "user");
    let has_hangul = said().any(|message| message.text().contains(is_hangul));
    for field in ["now", "locale", "turns"] {
        let (value, spot) = (&scenario.metadata[field], spot.field("metadata").field(field));
        let text = plain(value);
        let case = match field {
            _ if text.trim().is_empty() => "missing",
            "now" if local_time(&text).is_none() => "now",
            "turns" if value.as_u64() != Some(said().count() as u64) => "turns",
            "locale" if !is_language_tag(&text) => "locale",
            "locale" if text.starts_with("ko") && !has_hangul && said().any(|m| m.text().contains(' ')) => "language",
            "locale" if text.starts_with("en") && has_hangul && said().all(|m| m.text().contains(is_hangul)) => {
                "language"
            }
            _ => continue,
        };
        findings
            .error(Rule::Metadata, case, &spot)
            .with("field", field)
            .with("value", text)
            .with("count", said().count());
    }
    for (index, now) in
        scenario.messages.iter().enumerate().filter_map(|(index, message)| Some((index, message.now.as_ref()?)))
    {
        if local_time(now).is_none() {
            findings.error(Rule::Metadata, "now", &spot.field("messages").item(index).field("now")).with("value", now);
        }
    }
}

fn is_language_tag(text: &str) -> bool {
    let language = text.split(['-', '_']).next().unwrap_or_default();
    language.len() == 2 && language != "kr" && language.bytes().all(|byte| byte.is_ascii_lowercase())
}

pub fn check_messages(scenario: &Scenario, is_log: bool, spot: &Spot, findings: &mut Findings) {
    let (messages, spot) = (&scenario.messages, spot.field("messages"));
    // In a log the assistant may greet first.
    let is_preface = |role: &str| role == "system" || scenario.free_form && role == "assistant";
    if messages.iter().find(|message| !is_preface(&message.role)).is_none_or(|first| first.role != "user") {
        findings.error(Rule::MessageOrder, "opening", &spot.item(0));
    }
    let mut waiting: VecDeque<(&str, Spot)> = VecDeque::new();
    // Many sheets and training sets give only the calls.
    let has_results = !scenario.free_form
        || messages.iter().any(|message| message.role == "tool")
        || is_log
            && messages.windows(2).any(|pair| {
                !pair[0].tool_calls.is_empty() && pair[1].role == "assistant" && pair[1].tool_calls.is_empty()
            });
    let give_up = |waiting: &mut VecDeque<(&str, Spot)>, findings: &mut Findings| {
        waiting
            .drain(..)
            .filter(|_| has_results)
            .for_each(|(tool, spot)| _ = findings.warning(Rule::MessageOrder, "no_result", &spot).with("tool", tool));
    };
    for (index, message) in messages.iter().enumerate() {
        let (spot, is_blank) = (spot.item(index), message.text().trim().is_empty());
        if message.role != "tool" {
            give_up(&mut waiting, findings);
        }
        match message.role.as_str() {
            "user" | "system" | "tool" if !message.tool_calls.is_empty() => {
                _ = findings.error(Rule::MessageOrder, "caller", &spot)
            }
            "user" if is_blank => _ = findings.error(Rule::MessageOrder, "empty", &spot.field("content")),
            "user" if messages.get(index + 1).is_none_or(|next| next.role != "assistant") => {
                findings.warning(Rule::MessageOrder, "unanswered", &spot);
            }
            "assistant" if is_blank && message.tool_calls.is_empty() => {
                findings.warning(Rule::MessageOrder, "empty", &spot.field("content"));
            }
            "assistant" => {
                let calls = message.tool_calls.iter().enumerate();
                waiting.extend(calls.map(|(at, call)| (call.name.as_str(), spot.field("tool_calls").item(at))));
            }
            "tool" => {
                let answered =
                    waiting.iter().position(|(tool, _)| message.name.as_ref().is_none_or(|name| name == tool));
                if answered.is_none() {
                    findings
                        .error(Rule::MessageOrder, "no_call", &spot)
                        .with("tool", message.name.as_deref().unwrap_or("?"));
                }
                waiting.remove(answered.unwrap_or(0));
            }
            "user" | "system" => {}
            role => _ = findings.error(Rule::MessageOrder, "role", &spot).with("role", role),
        }
    }
    give_up(&mut waiting, findings);
}
