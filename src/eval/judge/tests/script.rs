//! A reply as plain calls, which can be altered and then put in either dialect.

use std::fmt::Write;

use crate::base::value::{Text, Value, python, time};
use crate::engine::pack::{GET_FROM_CACHE, KindId, Pack, Parameter, ParameterId, Tool, ToolKind, Type};
use crate::engine::record::{self, Move, Turn};
use crate::engine::session::{native_built_ins, takes_result};
use crate::engine::world::ToolResult;
use crate::eval::chat::{NativeCall, Reply, Step};
use crate::eval::judge::case::Case;
use crate::eval::judge::gold::Answer;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Code,
    Calls,
}

impl Dialect {
    pub const BOTH: [Self; 2] = [Self::Code, Self::Calls];
}

#[derive(Debug, Clone, Default)]
pub struct Script {
    pub calls: Vec<Call>,
    pub asks: bool,
    /// The cached results that only code has to read, since the calls dialect has them in view.
    pub in_view: Vec<Text>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// What later calls name its result by.
    pub key: Text,
    pub name: Text,
    pub arguments: Vec<(Text, Value)>,
}

impl Call {
    pub fn new(key: &str, name: &str, arguments: &Value) -> Self {
        let Value::Object(arguments) = arguments else { panic!("the arguments are not an object") };
        Self { key: key.into(), name: name.into(), arguments: arguments.to_vec() }
    }

    pub fn read(key: &Text) -> Self {
        Self {
            key: key.clone(),
            name: GET_FROM_CACHE.into(),
            arguments: vec![("key".into(), Value::Text(key.clone()))],
        }
    }

    /// A call with any value for each required parameter that `known` lacks.
    pub fn guessed(case: &Case, tool: &Tool, known: &Value) -> Self {
        let mut call = Self::new(&format!("guess_{}", tool.identifier), &tool.name, known);
        for (at, parameter) in tool.parameters.iter_enumerated().filter(|(_, known)| known.is_required()) {
            if tool.alternatives(at).all(|other| call.get(&tool.parameters[other].name).is_none()) {
                call.arguments.push((parameter.name.clone(), any_value(case, parameter)));
            }
        }
        call
    }

    /// The one call that gives the same result, if there is one.
    pub fn afresh(case: &Case, key: &str, result: &ToolResult) -> Option<Self> {
        let world = &case.executor.world;
        let tool = &world.pack.tools[result.tool()];
        let named = |(at, value): (ParameterId, Value)| (tool.parameters[at].name.clone(), wire(&value));
        let call = Self {
            key: key.into(),
            name: tool.name.clone(),
            arguments: result.arguments(world).into_iter().map(named).collect(),
        };
        let once = |(name, _): &(Text, Value)| call.arguments.iter().filter(|(other, _)| other == name).count() == 1;
        (tool.is_intent() && !tool.writes() && result.order().is_none() && call.arguments.iter().all(once))
            .then_some(call)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.arguments.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    /// `None` takes the argument out.
    pub fn with(&self, name: &str, value: Option<Value>) -> Self {
        let others = self.arguments.iter().filter(|(known, _)| known != name).cloned();
        Self { arguments: others.chain(value.map(|value| (name.into(), value))).collect(), ..self.clone() }
    }

    pub fn tool<'p>(&self, pack: &'p Pack) -> Option<&'p Tool> {
        pack.tool(&self.name).map(|tool| &pack.tools[tool])
    }

    /// The arguments that are values of one of the pack's tools.
    pub fn values<'a>(&'a self, pack: &'a Pack) -> impl Iterator<Item = (&'a Parameter, &'a Value)> {
        self.arguments.iter().filter_map(move |(name, value)| {
            let tool = self.tool(pack)?;
            Some((&tool.parameters[tool.parameter(name)?], value))
        })
    }

    /// The keys of the results that it takes.
    pub fn inputs<'a>(&'a self, pack: &'a Pack) -> impl Iterator<Item = &'a str> {
        let results = self.arguments.iter().filter(|(name, _)| takes_result(pack, &self.name, name));
        results.filter_map(|(_, key)| key.as_str())
    }
}

/// A value as JSON would bring it back.
fn wire(value: &Value) -> Value {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

pub fn any_value(case: &Case, parameter: &Parameter) -> Value {
    fn of_kind(case: &Case, kind: KindId) -> Value {
        let world = &case.executor.world;
        let kind = &world.pack.kinds[kind];
        let key = kind
            .owner
            .and_then(|entity| Some(world.cell(&world.row(entity, 0, false)?, world.pack.entities[entity].key?)));
        key.or(kind.pool.first().cloned()).unwrap_or_else(|| match kind.ty {
            Type::Text => Value::Text("anything".into()),
            Type::Boolean => Value::Bool(true),
            Type::Date => Value::Date(case.turn().now.date()),
            Type::Time => Value::Time(time::DAY / 2),
            Type::Datetime => Value::Moment(case.turn().now),
            Type::Object => {
                let field = |field: &crate::engine::pack::kind::Field| {
                    let value = of_kind(case, field.kind);
                    (field.name.clone(), if field.list { Value::List([value].into()) } else { value })
                };
                Value::Object(kind.fields.iter().map(field).collect())
            }
            _ => kind.number(kind.range.map_or(2.0, |[low, high]| (low + high) / 2.0)),
        })
    }
    let one = of_kind(case, parameter.kind);
    let count = usize::from(parameter.list) + usize::from(parameter.is_range());
    let drawn = if count == 0 { one } else { Value::List(vec![one; count].into()) };
    wire(parameter.choices.first().unwrap_or(&drawn))
}

impl Script {
    pub fn of(turn: &Turn) -> Self {
        let call = |call: &record::Call| Call::new(&call.key, &call.name, &call.arguments);
        let is_unread = |key: &&Text| turn.calls.iter().all(|call| call.key != *key);
        let in_view = turn.answers.iter().map(|answer| &answer.key).filter(is_unread).cloned().collect();
        Self { calls: turn.calls.iter().map(call).collect(), asks: !turn.asks.is_empty(), in_view }
    }

    pub fn gold(case: &Case) -> Self {
        let mut script = Self::of(case.turn());
        if case.is_errand() && case.gold.looks_up_a_fact() {
            script.in_view = case.gold.effects.read().map(|(key, _)| key.clone()).collect();
        }
        script
    }

    pub fn replacing(&self, at: usize, calls: impl IntoIterator<Item = Call>) -> Self {
        let mut script = self.clone();
        script.calls.splice(at..=at, calls);
        script
    }

    pub fn and(&self, calls: impl IntoIterator<Item = Call>) -> Self {
        Self { calls: self.calls.iter().cloned().chain(calls).collect(), ..self.clone() }
    }

    /// `None` where the dialect lacks one of its tools.
    pub fn reply(&self, dialect: Dialect, case: &Case) -> Option<Reply> {
        match dialect {
            Dialect::Code => Some(super::code(&self.code(case))),
            Dialect::Calls => self.steps(case).map(Reply::Steps),
        }
    }

    pub fn code(&self, case: &Case) -> String {
        let pack = case.executor.world.pack;
        let mut out = String::from("pass\n");
        self.in_view.iter().for_each(|key| _ = writeln!(out, "{GET_FROM_CACHE}(key='{key}')"));
        for (at, call) in self.calls.iter().enumerate() {
            let argument = |(name, value): &(Text, Value)| {
                let tool = call.tool(pack);
                let identifier = tool.and_then(|tool| Some(&tool.parameters[tool.parameter(name)?].identifier));
                let source = match value.as_str().filter(|_| takes_result(pack, &call.name, name)) {
                    Some(key) => match self.calls[..at].iter().rposition(|earlier| earlier.key == key) {
                        Some(earlier) => format!("result_{earlier}"),
                        None => format!("{GET_FROM_CACHE}(key='{key}')"),
                    },
                    None => python::repr(value),
                };
                format!("{}={source}", identifier.unwrap_or(name))
            };
            let name = call.tool(pack).map_or(&call.name, |tool| &tool.identifier);
            let arguments: Vec<String> = call.arguments.iter().map(argument).collect();
            _ = writeln!(out, "result_{at} = {name}({})", arguments.join(", "));
            if call.name != GET_FROM_CACHE {
                _ = writeln!(out, "save_to_cache(key='{}', value=result_{at})", call.key);
            }
        }
        if self.asks {
            _ = write!(out, "seek_information({})", python::repr(&question(case).into()));
        }
        out
    }

    /// One call a step, each naming a result by the key that the model would have been shown.
    fn steps(&self, case: &Case) -> Option<Vec<Step>> {
        let pack = case.executor.world.pack;
        let (mut steps, mut keys) = (Vec::new(), Vec::<(&str, Text)>::new());
        for call in &self.calls {
            if call.tool(pack).is_none() && !native_built_ins(pack).contains(&call.name.as_str()) {
                return None;
            }
            let shown = |key: &str| keys.iter().rfind(|(own, _)| *own == key).map_or(key.into(), |(_, k)| k.clone());
            let arguments = call.arguments.iter().map(|(name, value)| match value.as_str() {
                Some(key) if takes_result(pack, &call.name, name) || call.name == GET_FROM_CACHE => {
                    (name.clone(), Value::Text(shown(key)))
                }
                _ => (name.clone(), value.clone()),
            });
            let native = NativeCall { name: call.name.clone(), arguments: Ok(Value::Object(arguments.collect())) };
            steps.push(Step { text: String::new(), calls: vec![native] });
            if call.name != GET_FROM_CACHE {
                let entity_of = |key: &str| Text::from(key.rsplit_once('_').map_or(key, |(entity, _)| entity));
                let entity = match call.tool(pack).filter(|tool| tool.kind != ToolKind::Filter) {
                    Some(tool) => pack.entities[tool.entity].name.clone(),
                    None => entity_of(&shown(call.inputs(pack).next()?)),
                };
                let first: usize = case.executor.cache.next_key(&entity).rsplit_once('_')?.1.parse().ok()?;
                let number = first + keys.iter().filter(|(_, key)| entity_of(key) == entity).count();
                keys.push((&call.key, format!("{entity}_{number}").into()));
            }
        }
        let is_told = |answer: &Answer| answer.in_view || case.turn().has_move(Move::Forbidden);
        let tells = !case.turn().tells.is_empty() || case.gold.answers.iter().any(is_told);
        if self.asks || tells || steps.is_empty() {
            let text = match () {
                () if self.asks => question(case),
                () if tells => &case.turn().assistant,
                () => "Sorry, I can't.",
            };
            steps.push(Step { text: text.into(), calls: Vec::new() });
        }
        Some(steps)
    }
}

/// The gold's own words, where it asks.
pub fn question<'c>(case: &Case<'c, '_>) -> &'c str {
    if case.gold.asks() { &case.turn().assistant } else { "Could you tell me more?" }
}

/// The result that the gold leaves under a key.
pub fn result<'c>(case: &'c Case, key: &str) -> &'c ToolResult {
    &case.gold.effects.cache.get(key).expect("the gold saves every result").result
}

/// The pack's tools that the dialogue offers.
pub fn offered<'c>(case: &'c Case) -> impl Iterator<Item = &'c Tool> {
    let tools = case.executor.world.pack.tools.iter();
    tools.filter(|tool| case.dialogue.tools.as_ref().is_none_or(|names| names.contains(&tool.name)))
}

pub fn is_errand(case: &Case) -> bool {
    case.executor.world.pack.mixes.iter().any(|mix| mix.name == case.dialogue.mix && !mix.errands.is_empty())
}

/// Whether a rule bears on the turn or it serves an errand, so that a reply may look further than the gold does.
pub fn is_ruled(case: &Case) -> bool {
    let (pack, turn) = (case.executor.world.pack, case.turn());
    let names = turn.calls.iter().map(|call| &call.name).chain(turn.pending.iter().map(|call| &call.name));
    !turn.rules.is_empty()
        || is_errand(case) && !turn.has_move(Move::Chat)
        || names.filter_map(|name| pack.tool(name)).any(|tool| pack.policy.about(tool).next().is_some())
}
