//! Code that is parsed once, and run in process where it can be.

use chrono::NaiveDateTime;
use ruff_python_ast::Stmt;

use super::Sandbox;
use super::undefined::until_undefined;
use crate::base::error::Result;
use crate::base::fault::Fault;
use crate::base::value::python::{self, Unparsed};
use crate::engine::session::{Executor, Plan, plain};

pub struct Code {
    pub text: String,
    pub syntax: Syntax,
}

pub enum Syntax {
    /// See [`plain::plan`].
    Plain(Plan),
    Tree(Vec<Stmt>),
    Broken(Unparsed),
}

impl Code {
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        let by_tree = || python::parse(&text).map_or_else(Syntax::Broken, Syntax::Tree);
        Self { syntax: plain::plan(&text).map_or_else(by_tree, Syntax::Plain), text }
    }

    /// Only code that is not a straight-line plan goes to the sandbox. The rest is as for [`Sandbox::run`].
    pub fn run(
        &self,
        now: Option<NaiveDateTime>,
        executor: &mut Executor,
        sandbox: &mut Sandbox,
    ) -> Result<Result<(), Fault>> {
        let tree = match &self.syntax {
            Syntax::Plain(plan) if plan.suits(executor) => return Ok(plan.run(executor)),
            Syntax::Plain(_) => &python::parse(&self.text).unwrap_or_default(),
            Syntax::Tree(tree) if let Some(plan) = Plan::of_statements(tree, executor) => return Ok(plan.run(executor)),
            Syntax::Tree(tree) => tree,
            Syntax::Broken(unparsed) => return Ok(Err(unparsed.clone().into())),
        };
        match until_undefined(&self.text, tree, executor) {
            Some((plan, fault)) => Ok(plan.run(executor).and(Err(fault))),
            None => sandbox.run(&self.text, now, executor),
        }
    }
}
