//! Replies that are the same at every turn. The best of them shows what a score is worth.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Facet, Question};
use crate::base::embedded::{self, Grammars};
use crate::base::error::Result;
use crate::engine::pack::SEEK_INFORMATION;
use crate::eval::chat::{Dialect, Reply};

pub(super) struct Constant {
    /// As a replies file would hold it.
    pub written: Json,
    pub reply: Reply,
    /// Whether it calls a tool that nobody offers.
    calls: bool,
}

/// A locale's `constant.toml`.
#[derive(Deserialize)]
struct Sentences {
    remark: String,
    decline: String,
    question: String,
}

impl Sentences {
    /// A locale without sentences of its own gets the English ones.
    fn of(locale: &str) -> Result<Self> {
        let file = |locale: &str| embedded::source::<Grammars>(&format!("{locale}/constant.toml"));
        file(locale).or_else(|_| file("en"))?.toml()
    }
}

pub(super) fn refusal(locale: &str) -> Result<String> {
    Sentences::of(locale).map(|sentences| sentences.decline)
}

impl Constant {
    pub fn all(dialect: Dialect, locale: &str) -> Result<Vec<Self>> {
        let Sentences { remark, decline, question } = Sentences::of(locale)?;
        let (texts, call) = match dialect {
            // Prose is not judged here, so one sentence stands for all.
            Dialect::Code => {
                let asking = format!("<CODE>{SEEK_INFORMATION}({})</CODE>", json!(question));
                (vec![json!(decline), json!(asking)], json!("[f()]"))
            }
            Dialect::Calls => (
                [remark, decline, question].map(|text| json!({"role": "assistant", "content": text})).into(),
                json!({"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{}"}}]}),
            ),
        };
        let all = texts.into_iter().map(|text| (text, false)).chain([(call, true)]);
        all.map(|(written, calls)| {
            Ok(Self { reply: Reply::from_value(&Deserialize::deserialize(&written)?)?, written, calls })
        })
        .collect()
    }

    /// Spares the judge most turns. Where a call is due, a reply without one fails, and a made-up call can pass only
    /// if the gold names no tool, as in BFCL's relevance questions.
    pub fn may_pass(&self, question: &Question) -> bool {
        let names_tool = || question.labels.iter().any(|(facet, _)| *facet == Facet::Tool);
        if self.calls { question.acting && !names_tool() } else { !question.acting || question.in_view }
    }
}
