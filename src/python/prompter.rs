//! Prompts, gold and tools' results for a dialogue that is given as its line.

use pyo3::prelude::*;
use serde_json::Value as Json;

use crate::api;
use crate::base::error::Result;
use crate::eval::chat::Arguments;

#[pyclass(frozen)]
pub(super) struct Prompter(pub(super) api::Prompter);

fn texts(rows: Vec<Json>) -> Vec<String> {
    rows.iter().map(Json::to_string).collect()
}

#[pymethods]
impl Prompter {
    fn prompts(&self, py: Python, line: &str, turn: Option<usize>, encoded: bool) -> Result<Vec<String>> {
        let style = if encoded { Arguments::Encoded } else { Arguments::Object };
        py.detach(|| self.0.prompts(&line.parse()?, turn, style).map(texts))
    }

    fn training(&self, py: Python, line: &str) -> Result<Vec<String>> {
        py.detach(|| self.0.training_rows(&line.parse()?).map(texts))
    }

    fn result(&self, py: Python, line: &str, turn: usize, reply: &str) -> Result<String> {
        py.detach(|| self.0.tool_result(&line.parse()?, turn, reply))
    }
}
