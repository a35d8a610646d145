//! Code that is parsed once, and run in process where it can be.

use chrono::NaiveDateTime;
use ruff_python_ast::Stmt;

use super::Sandbox;
use crate::base::error::Result;
use crate::base::fault::Fault;
use crate::base::value::python::{self, Unparsed};
use crate::engine::session::{Executor, Plan};

pub struct Code {
    pub text: String,
    pub statements: Result<Vec<Stmt>, Unparsed>,
}

impl Code {
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { statements: if text.is_empty() { Ok(Vec::new()) } else { python::parse(&text) }, text }
    }

    /// Only code that is not a straight-line plan goes to the sandbox. The rest is as for [`Sandbox::run`].
    pub fn run(
        &self,
        now: Option<NaiveDateTime>,
        executor: &mut Executor,
        sandbox: &mut Sandbox,
    ) -> Result<Result<(), Fault>> {
        match self.statements.as_ref().map(|statements| Plan::of_statements(statements, executor)) {
            Ok(Some(plan)) => Ok(plan.run(executor)),
            Ok(None) => sandbox.run(&self.text, now, executor),
            Err(unparsed) => Ok(Err(unparsed.clone().into())),
        }
    }
}
