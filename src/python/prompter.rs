//! Prompts, gold and tools' results for a dialogue that is given as its line.

use std::sync::Arc;

use pyo3::prelude::*;
use serde_json::json;

use super::engine::{Source, dialogue_with};
use crate::base::error::{Error, Result};
use crate::engine::session::Executor;
use crate::eval::chat::Reply;
use crate::eval::chat::{ALL_TURNS, Arguments, Builder, Options, Visitor, fault_content, messages_json};
use crate::interop::training::{Caps, Gatherer, prompt_row};

self_cell::self_cell!(
    struct Built {
        owner: Arc<Source>,
        #[not_covariant]
        dependent: Builder,
    }
);

#[pyclass(frozen)]
pub(super) struct Prompter(Built);

impl Prompter {
    pub(super) fn new(source: Arc<Source>, options: &Options) -> Result<Self> {
        let built = Built::try_new(source, |source| {
            let mut builder =
                Builder::new(&source.domain().pack, source.recipe().locale.as_deref().unwrap_or("en"), options)?;
            match &**source {
                Source::Folder(dataset, domain) => builder.draw_shots_from(dataset, domain)?,
                Source::Recipe(maker) => builder.generate_shots(maker.borrow_owner())?,
            }
            Ok(builder)
        });
        built.map(Self)
    }

    /// Visits one turn, or all.
    fn read(&self, line: &str, turn: Option<usize>, visit: Visitor) -> Result<()> {
        let (dialogue, wanted) = (dialogue_with(line, turn.unwrap_or(1))?, turn.map_or(ALL_TURNS, |turn| turn..=turn));
        self.0.with_dependent(|source, builder| {
            builder.read(&mut Executor::new(source.domain()), &dialogue, wanted, visit)
        })
    }
}

fn style(encoded: bool) -> Arguments {
    if encoded { Arguments::Encoded } else { Arguments::Object }
}

#[pymethods]
impl Prompter {
    /// The rows of `export --format prompts`, each with its `gold` and `setting`.
    fn prompts(&self, py: Python, line: &str, turn: Option<usize>, encoded: bool) -> Result<Vec<String>> {
        py.detach(|| {
            let (dialect, mut rows) = (self.0.with_dependent(|_, builder| builder.dialect()), Vec::new());
            self.read(line, turn, &mut |cue| {
                let mut row = prompt_row(cue, dialect, &[], style(encoded))?;
                (row["gold"], row["setting"]) = (messages_json(&cue.gold()?, style(encoded)), json!(cue.setting()));
                rows.push(row.to_string());
                Ok(())
            })?;
            Ok(rows)
        })
    }

    /// The rows of `export --format trl`.
    fn training(&self, py: Python, line: &str) -> Result<Vec<String>> {
        py.detach(|| {
            let dialect = self.0.with_dependent(|_, builder| builder.dialect());
            let (mut gatherer, mut rows) = (Gatherer::new(dialect, Caps::default()), Vec::new());
            self.read(line, None, &mut |cue| {
                rows.extend(gatherer.take(cue, &mut 0)?.map(|example| example.trl(dialect).to_string()));
                Ok(())
            })?;
            Ok(rows)
        })
    }

    /// The content of the tool message for the last call of a reply.
    fn result(&self, py: Python, line: &str, turn: usize, reply: &str) -> Result<String> {
        py.detach(|| {
            let steps = match Reply::parse(reply)? {
                Ok(Reply::Steps(steps)) => steps,
                Ok(Reply::Text(_)) => Vec::new(),
                Err(fault) => return Ok(fault_content(&fault.message)),
            };
            let mut result = None;
            self.read(line, Some(turn), &mut |cue| {
                result = cue.results(&steps).and_then(|mut results| results.pop());
                Ok(())
            })?;
            result.ok_or_else(|| Error::new("the reply has no call"))
        })
    }
}
