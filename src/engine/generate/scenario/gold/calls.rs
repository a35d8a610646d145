//! Writes down one statement or call, in both dialects, and runs it.

use std::rc::Rc;

use super::Gold;
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::acts::{Step, Thought};
use crate::engine::pack::{EntityId, GET_FROM_CACHE, SAVE_TO_CACHE, ToolId};
use crate::engine::record::Call;
use crate::engine::session::{Datum, Statement, Term, nest_terms, nest_values};
use crate::engine::world::ToolResult;

/// A result that the plan holds in a variable named after its key.
#[derive(Clone)]
pub(super) struct Held {
    pub key: Text,
    pub result: Rc<ToolResult>,
    /// The step of the calls dialect after which the model has seen it; 0 while only the cache has.
    pub step: u32,
}

/// One argument in both dialects, and the step that must come before it is known.
pub(super) struct Passed {
    pub name: Text,
    pub identifier: Text,
    pub term: Term,
    pub value: Value,
    pub step: u32,
}

impl Passed {
    pub(super) fn literal(name: &str, value: Value) -> Self {
        Self { name: name.into(), identifier: name.into(), term: Term::Literal(value.clone()), value, step: 0 }
    }

    pub(super) fn result(name: &str, held: &Held) -> Self {
        Self {
            term: Term::Variable(held.key.clone()),
            step: held.step,
            ..Self::literal(name, Value::Text(held.key.clone()))
        }
    }
}

impl Gold<'_, '_> {
    pub(super) fn think(&mut self, step: Step, after: u32) {
        self.planned.thoughts.push(Thought { step, calls: self.planned.calls.len(), after, is_untaken: false });
    }

    pub(super) fn run(&mut self, target: Option<Text>, term: Term) -> Result<Datum, Fault> {
        let statement = Statement::Do { target, term };
        let datum = self.variables.run(&statement, self.session)?;
        self.planned.plan.0.push(statement);
        Ok(datum)
    }

    pub(super) fn hold(&mut self, key: Text, term: Term, step: u32) -> Result<Held, Fault> {
        let Datum::Result(id) = self.run(Some(key.clone()), term)? else {
            return Err(Fault::new(Reason::Error, format!("`{key}` is not a result")));
        };
        let held = Held { key, result: self.session.result(id).clone(), step };
        self.held.push(held.clone());
        Ok(held)
    }

    /// Steps never go back, so that both dialects number their keys in the same order.
    pub(super) fn record_call(&mut self, name: &str, key: &Text, arguments: Vec<(Text, Value)>, after: u32) -> u32 {
        let step = self.planned.calls.last().map_or(0, |call| call.step).max(after.max(self.floor) + 1);
        self.planned.calls.push(Call {
            step,
            key: key.clone(),
            name: name.into(),
            arguments: Value::Object(arguments.into()),
        });
        step
    }

    /// Makes a call in both dialects, and saves its result.
    pub(super) fn call(
        &mut self,
        [name, identifier]: [&str; 2],
        entity: EntityId,
        passed: Vec<Passed>,
    ) -> Result<Held, Fault> {
        let key = self.session.cache.next_key(&self.pack.entities[entity].name);
        let after = passed.iter().map(|passed| passed.step).max().unwrap_or(0);
        let (terms, values) = passed.into_iter().map(|one| ((one.identifier, one.term), (one.name, one.value))).unzip();
        let (terms, values) = match self.pack.tool(name).map(|tool| &self.pack.tools[tool]) {
            Some(tool) => (nest_terms(tool, terms), nest_values(tool, values)),
            None => (terms, values),
        };
        let step = self.record_call(name, &key, values, after);
        let held = self.hold(key.clone(), Term::call(identifier, terms), step)?;
        let saved =
            vec![("key".into(), Term::Literal(Value::Text(key.clone()))), ("value".into(), Term::Variable(key))];
        self.run(None, Term::call(SAVE_TO_CACHE, saved))?;
        Ok(held)
    }

    pub(super) fn call_tool(&mut self, tool: ToolId, passed: Vec<Passed>) -> Result<Held, Fault> {
        let tool = &self.pack.tools[tool];
        self.call([&tool.name, &tool.identifier], tool.entity, passed)
    }

    pub(super) fn read(&mut self, key: Text) -> Result<Held, Fault> {
        match self.held.iter().find(|held| held.key == key) {
            Some(held) => Ok(held.clone()),
            None => self.hold(
                key.clone(),
                Term::call(GET_FROM_CACHE, vec![("key".into(), Term::Literal(Value::Text(key)))]),
                0,
            ),
        }
    }

    /// In the calls dialect a key can be passed on unread, but rows must be fetched to be seen. Without the
    /// built-ins, they are still in the conversation.
    pub(super) fn look_at(&mut self, mut held: Held) -> Held {
        if held.step == 0 && self.pack.style.has_cache_tools {
            self.think(Step::Fetch(held.key.clone()), 0);
            held.step =
                self.record_call(GET_FROM_CACHE, &held.key, vec![("key".into(), Value::Text(held.key.clone()))], 0);
            self.held.iter_mut().filter(|other| other.key == held.key).for_each(|other| other.step = held.step);
        }
        held
    }

    /// Code has nobody to tell, so it prints what the reply would state.
    pub(super) fn print(&mut self, term: Term) -> Result<(), Fault> {
        self.run(None, Term::Call { name: "print".into(), positional: vec![term], named: Vec::new() }).map(drop)
    }
}

impl Held {
    pub fn variable(&self) -> Term {
        Term::Variable(self.key.clone())
    }
}
