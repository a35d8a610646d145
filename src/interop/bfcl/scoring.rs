//! BFCL's files as a benchmark.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Map, Value as Json, json};

use super::Bfcl;
use super::decode::{decode_raw, starts_as_python};
use super::files::{Due, Item};
use super::matcher::{Expected, Made, match_calls};
use crate::base::error::Result;
use crate::base::fault::{Fault, Reason};
use crate::base::value::Text;
use crate::eval::chat::{Reply, refuse_markup, without_reasoning};
use crate::eval::metrics::{Account, Exhibit, Extra, Facet, Question, Recorder, ScoreSource, Speaker, Verdict};

/// Right and all replies, by category.
#[derive(Default)]
pub struct Accuracies(BTreeMap<Text, (u64, u64)>);

impl Accuracies {
    fn add(&mut self, category: Text, (right, all): (u64, u64)) {
        let counts = self.0.entry(category).or_default();
        *counts = (counts.0 + right, counts.1 + all);
    }
}

impl Extra for Accuracies {
    fn merge(&mut self, later: Self) {
        later.0.into_iter().for_each(|(category, counts)| self.add(category, counts));
    }

    fn json(&self) -> Map<String, Json> {
        // The fields of the first line of BFCL's own score files.
        let categories = self.0.iter().map(|(category, &(right, all))| {
            let accuracy = right as f64 / all as f64;
            (category.to_string(), json!({"accuracy": accuracy, "correct_count": right, "total_count": all}))
        });
        Map::from_iter([("bfcl".to_owned(), Json::Object(categories.collect()))])
    }

    fn headline(&self) -> Vec<(String, f64)> {
        Vec::new()
    }
}

impl ScoreSource for Bfcl {
    type Dialogue = Range<usize>;
    type Extra = Accuracies;

    fn size(&self) -> Option<u64> {
        Some(self.lines().count() as u64)
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<Range<usize>>> + Send {
        self.lines().map(Ok)
    }

    fn judge(&self) -> impl FnMut(Range<usize>, &mut Recorder<'_, Accuracies>) -> Result<()> {
        |line, recorder: &mut Recorder<'_, Accuracies>| {
            let item = self.item(line)?;
            recorder.dialogue(&item.id, &item.category, 1)?;
            recorder.turn(item.question(), |reply, account| {
                let verdict = item.verdict(reply);
                if let Some(Account { figures, spoilt }) = account {
                    figures.add(item.category.clone(), ((verdict.passed() && spoilt.is_none()).into(), 1));
                }
                Ok(verdict)
            })?;
            recorder.exhibit(|_| item.exhibit());
            Ok(())
        }
    }
}

impl Item<'_> {
    fn question(&self) -> Question {
        let Due::Calls(calls) = &self.due else { return Question { acting: true, in_view: false, labels: Vec::new() } };
        let mut labels = Vec::new();
        for call in calls {
            labels.push((Facet::Tool, call.name.clone()));
            labels.extend(call.arguments.iter().map(|(name, _)| (Facet::Parameter, name.clone())));
        }
        Question { acting: !calls.is_empty(), in_view: false, labels }
    }

    fn verdict(&self, reply: &Reply) -> Verdict {
        let is_tool =
            |name: &str| self.tools.iter().any(|tool| tool.name == name || tool.name.replace('.', "_") == name);
        let made = match reply {
            Reply::Text(text) => decode_raw(text, &is_tool),
            Reply::Steps(steps) => steps.iter().flat_map(|step| &step.calls).map(Made::native).collect(),
        };
        // A call in markup that cannot be decoded is a call all the same.
        if let Reply::Text(text) = reply
            && !made.as_ref().is_ok_and(|made| !made.is_empty())
            && !starts_as_python(text)
            && let Ok(Err(fault)) = without_reasoning(text).map(|text| refuse_markup(&text, &is_tool))
        {
            return fault.into();
        }
        match (&self.due, made) {
            // To BFCL, a reply that it cannot decode has made no call.
            (Due::Calls(expected), Err(fault)) if expected.is_empty() && fault.reason != Reason::Limit => {
                Verdict::default()
            }
            (_, Err(fault)) => fault.into(),
            (Due::Calls(expected), Ok(made)) => match_calls(&self.tools, expected, &made),
            (Due::AnyCall, Ok(made)) if made.is_empty() => {
                Fault::new(Reason::NoAction, "expected a call, got none").into()
            }
            (Due::AnyCall, Ok(_)) => Verdict::default(),
        }
    }

    pub fn exhibit(&self) -> Exhibit {
        let speaker = |role: &str| match role {
            "system" => Speaker::System,
            "user" => Speaker::User,
            _ => Speaker::Assistant,
        };
        let prompt = self.prompt().ok();
        let messages = prompt.iter().flat_map(|prompt| prompt.messages());
        let tools: Vec<&str> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
        Exhibit {
            setting: format!("Tools: {}", tools.join(", ")),
            conversation: messages.map(|message| (speaker(&message.role), message.content.to_string())).collect(),
            cache: Vec::new(),
            gold: match &self.due {
                Due::Calls(calls) if calls.is_empty() => "# no call".into(),
                Due::Calls(calls) => calls.iter().map(Expected::print).collect::<Vec<_>>().join("\n"),
                Due::AnyCall => "# any call".into(),
            },
        }
    }
}
