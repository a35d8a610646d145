//! What a tool's result shows, whether it is JSON or an author's own words.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::turn::Script;
use super::words::Cue;
use crate::interop::authoring::setting::content;
use crate::interop::authoring::{Object, plain};
use crate::reading::claims::verbs_in;
use crate::reading::passage::Fact;
use crate::reading::vocabulary::in_words;

#[derive(Default)]
pub struct Outcome {
    pub json: Json,
    pub facts: Vec<Fact>,
    /// The length of each list.
    pub lengths: Vec<usize>,
    /// For each switch of the rows, how many have it off and how many on.
    pub tallies: BTreeMap<String, [usize; 2]>,
    /// The numbers under each field's name.
    pub columns: Vec<(String, Vec<f64>)>,
    /// Its texts and the names of its switches in lower case, one to a line. A switch that is off follows "not".
    pub words: String,
    /// The switches that say more than that the call worked.
    pub switches: Vec<bool>,
    /// What says that the call itself failed.
    pub error: Option<String>,
    /// A status such as "rejected", which after a read describes a record.
    pub refusal: Option<String>,
}

/// Every object in a result, at any depth.
pub fn objects(json: &Json) -> Vec<&Object> {
    match json {
        Json::Object(fields) => [fields].into_iter().chain(fields.values().flat_map(objects)).collect(),
        Json::Array(items) => items.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

impl Outcome {
    pub fn new(script: &Script, message: usize) -> Self {
        let json = content(&script.scenario.messages[message]);
        let mut outcome = Self::default();
        outcome.gather(script, message, "", &json);
        // After `unlock_account`, `locked: false` is a success.
        let undoes = script.scenario.messages[message].name.as_ref().is_some_and(|it| Cue::Undoes.is_in(&in_words(it)));
        let holders = [&json, &json["result"], &json["data"]].into_iter().filter_map(Json::as_object);
        for (name, value) in holders.flatten() {
            let (name, text) = (in_words(name), plain(value).to_lowercase().replace('_', " "));
            let is_empty = ["", "false", "0", "none", "{}", "[]"].contains(&text.as_str());
            if Cue::ErrorField.is_in(&name) && !is_empty || Cue::SuccessField.is_in(&name) && *value == false {
                outcome.error = Some(format!("{name}: {}", plain(value)));
            } else if *value == false
                && outcome.switches.len() == 1
                && json.get("status").is_none()
                && !verbs_in(&name).is_empty()
                && !name.contains(' ')
                && (Cue::Undoes.is_in(&name) || !undoes)
            {
                outcome.refusal = Some(format!("{name}: false"));
            } else if value.is_string() && Cue::StatusField.is_in(&name) && Cue::Failure.is_in(&text) {
                outcome.refusal = Some(plain(value).into_owned());
            }
        }
        if let Some(text) = json
            .as_str()
            .filter(|text| Cue::Failure.is_in(&Cue::NoFailure.pattern().replace_all(&text.to_lowercase(), "")))
        {
            outcome.refusal = Some(text.to_owned());
        }
        Self { json, ..outcome }
    }

    fn gather(&mut self, script: &Script, message: usize, name: &str, value: &Json) {
        match value {
            Json::Object(fields) => fields.iter().for_each(|(name, field)| self.gather(script, message, name, field)),
            Json::Array(items) => {
                self.lengths.push(items.len());
                items.iter().for_each(|item| self.gather(script, message, name, item));
            }
            Json::Bool(is_on) if !Cue::SuccessField.is_in(&in_words(name)) => {
                self.tallies.entry(name.to_owned()).or_default()[usize::from(*is_on)] += 1;
                let name = in_words(name);
                let name = name.strip_prefix("is ").or(name.strip_prefix("has ")).unwrap_or(&name);
                self.words += &format!("{}{name}\n", if *is_on { "" } else { "not " });
                self.switches.push(*is_on);
            }
            Json::Number(number) => {
                let number = number.as_f64().unwrap_or_default().abs();
                self.facts.push(Fact::Number(number));
                match self.columns.iter_mut().find(|(known, _)| known == name) {
                    Some((_, column)) => column.push(number),
                    None => self.columns.push((name.to_owned(), vec![number])),
                }
            }
            Json::String(text) => {
                self.words += &(text.to_ascii_lowercase().replace('_', " ") + "\n");
                let whole = Fact::of(value);
                if whole.iter().all(|fact| matches!(fact, Fact::Words(_)))
                    && (name.is_empty() || text.contains(|c: char| c.is_ascii_digit()))
                {
                    self.facts.extend(script.read(text, message).atoms.into_iter().flat_map(|atom| atom.facts));
                }
                self.facts.extend(whole);
            }
            Json::Bool(_) | Json::Null => {}
        }
    }

    /// What says that a call came to nothing.
    pub fn failure(&self, is_write: bool) -> Option<&str> {
        self.error.as_deref().or(self.refusal.as_deref().filter(|_| is_write))
    }
}
