//! What a dataset's judge would pass beside the gold's own call, written out for paired files, which have no world.

use std::rc::Rc;

use serde_json::{Value as Json, json};

use super::scoring::to_value;
use super::{FREE_TEXT, Object};
use crate::base::error::Result;
use crate::base::value::{Text, Value};
use crate::engine::pack::{Action, GET_FROM_CACHE, KindId, Locale, PRIOR_RESULTS, ToolId};
use crate::engine::record::{Call, Dialogue, Turn};
use crate::engine::session::Executor;
use crate::engine::session::replay::Replay;
use crate::engine::world::{Arguments, ToolResult};
use crate::eval::chat::call_tool;

/// The gold calls of each turn, with their `accept`, `alternatives` and `may_precede`.
pub fn calls(session: &mut Executor, dialogue: &Dialogue, locale: &Locale) -> Result<Vec<Vec<Json>>> {
    let (mut replay, mut turns) = (Replay::new(session, dialogue)?, Vec::new());
    while let Some(turn) = replay.next_turn()? {
        let (calls, _) = replay.trying(|session| {
            let mut finder = Finder { session, locale, turn };
            turn.calls.iter().map(|call| finder.gold(call)).collect()
        });
        turns.push(calls);
    }
    Ok(turns)
}

/// A session at the point in a turn where a call is due.
struct Finder<'f, 'd> {
    session: &'f mut Executor<'d>,
    locale: &'f Locale,
    turn: &'f Turn,
}

impl Finder<'_, '_> {
    /// Describes a call, and then makes it.
    fn gold(&mut self, Call { name, arguments, key, .. }: &Call) -> Json {
        let mut call = self.call(name, json!(arguments));
        if let Some(result) = self.outcome(&call) {
            let is_ordered = self.turn.answers.iter().any(|answer| answer.key == key && answer.ordered);
            let mut others = self.ways_to(&result, is_ordered);
            others.retain(|other| *other != call);
            let fields = if let Value::Object(fields) = arguments { &fields[..] } else { &[] };
            let earlier = fields.iter().filter_map(|(_, value)| value.as_str());
            let earlier =
                earlier.filter(|key| self.turn.calls.iter().all(|own| own.key != key || own.name == GET_FROM_CACHE));
            let earlier: Vec<&str> = earlier.filter(|_| name != GET_FROM_CACHE).collect();
            let fetches: Vec<Json> = earlier.into_iter().filter_map(|key| self.fetch_again(key)).collect();
            for (field, calls) in [("alternatives", others), ("may_precede", fetches)] {
                if !calls.is_empty() {
                    call[field] = calls.into();
                }
            }
        }
        _ = self.session.call_native(name, arguments);
        call
    }

    /// A call that accepts any wording of free text, and each name as a user may say it.
    fn call(&self, name: &str, arguments: Json) -> Json {
        let (pack, mut accept) = (self.session.world.pack, Object::new());
        for parameter in pack.tool(name).iter().flat_map(|tool| &pack.tools[*tool].parameters) {
            match &arguments[parameter.name.as_str()] {
                Json::String(_) if !parameter.compared => {
                    _ = accept.insert(parameter.name.to_string(), FREE_TEXT.into())
                }
                value => self.spellings(parameter.name.to_string(), parameter.kind, value, &mut accept),
            }
        }
        let mut call = json!({"name": name, "arguments": arguments});
        if !accept.is_empty() {
            call["accept"] = accept.into();
        }
        call
    }

    /// A kind whose values the prompt lists is left alone: its other words are outside the schema.
    fn spellings(&self, path: String, kind: KindId, value: &Json, accept: &mut Object) {
        let declared = &self.session.world.pack.kinds[kind];
        match value {
            Json::Array(items) => {
                (1..)
                    .zip(items)
                    .for_each(|(number, item)| self.spellings(format!("{path}[{number}]"), kind, item, accept));
            }
            Json::Object(_) => declared.fields.iter().for_each(|field| {
                self.spellings(format!("{path}.{}", field.name), field.kind, &value[field.name.as_str()], accept);
            }),
            Json::String(text) if !declared.listed => {
                let wire = to_value(value);
                let means_it = |form: &&Text| {
                    *form != text && declared.convert_scalar(&form.as_str().into()).is_ok_and(|it| it == wire)
                };
                let forms: Vec<&Text> =
                    self.locale.spoken[kind].get(&wire).into_iter().flatten().filter(means_it).collect();
                if !forms.is_empty() {
                    accept.insert(path, json!(forms));
                }
            }
            _ => {}
        }
    }

    /// Does something with the session, and undoes it.
    fn trying<T>(&mut self, attempt: impl FnOnce(&mut Executor) -> T) -> T {
        let checkpoint = self.session.checkpoint();
        let outcome = attempt(self.session);
        self.session.restore(checkpoint);
        outcome
    }

    fn outcome(&mut self, call: &Json) -> Option<Rc<ToolResult>> {
        let (name, arguments) = (call["name"].as_str()?, to_value(&call["arguments"]));
        self.trying(|session| session.call_native(name, &arguments)).ok().map(|(_, result)| result)
    }

    fn gives(&mut self, call: &Json, result: &ToolResult, is_ordered: bool) -> bool {
        let pack = self.session.world.pack;
        self.outcome(call)
            .is_some_and(|got| result.is_same_as(&got, pack) && (!is_ordered || got.order() == result.order()))
    }

    /// Those of some arguments that a tool takes, as a call writes them.
    fn written(&self, tool: ToolId, arguments: &Arguments) -> Object {
        let pack = self.session.world.pack;
        let given = arguments.iter().filter_map(|(at, value)| Some((pack.tools[tool].parameters.get(*at)?, value)));
        let write = |(parameter, value): (&crate::engine::pack::Parameter, &Value)| {
            (parameter.name.to_string(), json!(pack.kinds[parameter.kind].written(value, &pack.kinds)))
        };
        given.filter(|(parameter, _)| parameter.offered).map(write).collect()
    }

    /// The one search that would give a result's rows.
    fn search_for(&mut self, result: &ToolResult, is_ordered: bool) -> Option<Json> {
        let tool = &self.session.world.pack.tools[result.tool()];
        matches!(tool.action, Action::Search { .. }).then_some(())?;
        let arguments = self.written(result.tool(), &result.arguments(&self.session.world));
        Some(self.call(&tool.name, arguments.into())).filter(|call| self.gives(call, result, is_ordered))
    }

    /// Each single call that gives a result: a search, a filter of one in the cache, or a read of it.
    fn ways_to(&mut self, result: &ToolResult, is_ordered: bool) -> Vec<Json> {
        let pack = self.session.world.pack;
        let Action::Search { filter, .. } = &pack.tools[result.tool()].action else { return Vec::new() };
        let mut ways = Vec::from_iter(self.search_for(result, is_ordered));
        let cached =
            self.session.cache.entries().iter().filter(|entry| !entry.stale && entry.result.tool() == result.tool());
        let cached: Vec<_> = cached.map(|entry| (entry.key.clone(), entry.result.clone())).collect();
        let all = result.arguments(&self.session.world);
        for (key, earlier) in cached {
            let read = self.call(GET_FROM_CACHE, json!({"key": key}));
            ways.extend(self.gives(&read, result, is_ordered).then_some(read));
            let Some(filter) = *filter else { continue };
            let met = self.written(filter, &earlier.arguments(&self.session.world));
            let mut arguments = Object::from_iter([(PRIOR_RESULTS.to_owned(), json!(key))]);
            arguments.extend(self.written(filter, &all));
            let mut call = self.call(&pack.tools[filter].name, arguments.clone().into());
            if !self.gives(&call, result, is_ordered) {
                continue;
            }
            // What the earlier result meets already may be said again or left out.
            for name in met.iter().filter(|(name, value)| arguments.get(*name) == Some(value)).map(|(name, _)| name) {
                let mut fewer = call.clone();
                fewer["arguments"].as_object_mut().map(|given| given.shift_remove(name));
                if !self.gives(&fewer, result, is_ordered) {
                    continue;
                }
                let forms = call["accept"][name].as_array().cloned().unwrap_or_default();
                call["accept"][name] = forms.into_iter().chain([json!("")]).collect();
            }
            ways.push(call);
        }
        ways
    }

    /// The search that gives a cached result again. It is answered under the old key, which the gold's call takes.
    fn fetch_again(&mut self, key: &str) -> Option<Json> {
        let result = self.session.cache.get(key)?.result.clone();
        let mut call = self.search_for(&result, true)?;
        let arguments = to_value(&json!({"key": key}));
        call["result"] = self.trying(|session| call_tool(session, GET_FROM_CACHE, &arguments)).ok()?.1.into();
        Some(call)
    }
}
