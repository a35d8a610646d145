//! The calls dialect on an executor: results go by their cache keys, and each new one is cached.

use std::rc::Rc;

use super::{Datum, Executor, Host};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::pack::{Action, GET_FROM_CACHE, PRIOR_RESULTS, Pack, SORT_RESULTS};
use crate::engine::world::ToolResult;

/// The built-in tools that the calls dialect has.
pub fn native_built_ins(pack: &Pack) -> &'static [&'static str] {
    if pack.style.has_cache_tools { &[GET_FROM_CACHE, SORT_RESULTS] } else { &[] }
}

/// Whether a parameter takes a result, and so a key in the calls dialect.
pub fn takes_result(pack: &Pack, tool: &str, parameter: &str) -> bool {
    match pack.tool(tool).map(|tool| &pack.tools[tool].action) {
        Some(Action::Filter { .. }) => parameter == PRIOR_RESULTS,
        Some(Action::Nearest(nearest)) => nearest.inputs.iter().any(|input| input.name == parameter),
        Some(_) => false,
        None => tool == SORT_RESULTS && parameter == "results",
    }
}

impl Executor<'_> {
    pub fn has_native_tool(&self, name: &str) -> bool {
        self.offered_tool(name).is_some() || native_built_ins(self.world.pack).contains(&name)
    }

    /// Runs one native call, whose `arguments` are an object. Returns the result with its key: a new one, unless the
    /// call only read the cache. A call that raises obtains nothing, not even the results that it named.
    pub fn call_native(&mut self, name: &str, arguments: &Value) -> Result<(Text, Rc<ToolResult>), Fault> {
        let before = self.trace.obtained.len();
        let outcome = self.call_with_keys(name, arguments);
        if outcome.is_err() {
            self.trace.obtained.truncate(before);
        }
        outcome
    }

    fn call_with_keys(&mut self, name: &str, arguments: &Value) -> Result<(Text, Rc<ToolResult>), Fault> {
        let invalid = |message: String| Fault::new(Reason::InvalidCall, format!("{name}: {message}"));
        let no_entry = |key: &Value| invalid(format!("the cache has no key `{key}`"));
        if !self.has_native_tool(name) {
            return Err(Fault::new(Reason::UnknownTool, format!("there is no tool named `{name}`")));
        }
        let Value::Object(fields) = arguments else { return Err(invalid("the arguments are not an object".into())) };
        let mut named = Vec::with_capacity(fields.len());
        for (parameter, value) in fields.iter() {
            let datum = match value {
                Value::Text(key) if takes_result(self.world.pack, name, parameter) => {
                    self.read(key.clone())?.ok_or_else(|| no_entry(value))?
                }
                _ => Datum::Value(value.clone()),
            };
            named.push((parameter.clone(), datum));
        }
        let Datum::Result(id) = self.call(name, Vec::new(), named)? else {
            return Err(no_entry(arguments.field("key").unwrap_or(&Value::Null)));
        };
        let obtained = self.trace.obtained[id.0 as usize].clone();
        let key = obtained.read.unwrap_or_else(|| {
            let key = self.cache.next_key(&self.world.pack.entities[obtained.result.entity].name);
            self.cache.save(key.clone(), obtained.result.clone(), self.now);
            key
        });
        Ok((key, obtained.result))
    }
}
