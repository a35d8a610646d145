//! The mistakes that models make, for one turn. Some may turn out to be right, which the judge decides.

use serde::Deserialize;

use super::written::{Argument, Call, Mistake, Written};
use crate::base::embedded::{self, Grammars};
use crate::base::error::Result;
use crate::base::random::{Dice, Draw};
use crate::base::text::find_word;
use crate::base::value::{Text, Value, time};
use crate::engine::pack::{Action, Pack, Parameter, SAVE_TO_CACHE, SORT_RESULTS, Tool, Type};
use crate::engine::record::{Dialogue, Pending, Role, Turn};
use crate::eval::chat::Dialect;

/// How many mistakes of one kind are tried.
const TRIES: usize = 3;

/// From a locale's `constant.toml`.
#[derive(Deserialize)]
pub struct Sentences {
    decline: String,
    question: String,
}

impl Sentences {
    pub fn new(locale: &str) -> Result<Self> {
        let file = |locale: &str| embedded::source::<Grammars>(&format!("{locale}/constant.toml"));
        file(locale).or_else(|_| file("en"))?.toml()
    }
}

pub struct Mistakes<'m> {
    pub pack: &'m Pack,
    pub dialogue: &'m Dialogue,
    /// The turn's index.
    pub at: usize,
    pub sentences: &'m Sentences,
    pub gold: &'m Written<'m>,
}

type Kind<'m> = fn(&Mistakes<'m>, &mut Dice) -> Vec<Mistake>;

impl Call {
    fn of(name: &Text, arguments: &Value) -> Self {
        let fields = if let Value::Object(fields) = arguments { &fields[..] } else { &[] };
        let arguments = fields.iter().map(|(name, value)| (name.clone(), Argument::Value(value.clone())));
        Self { name: name.clone(), arguments: arguments.collect() }
    }

    fn has(&self, parameter: &Parameter) -> bool {
        self.arguments.iter().any(|(name, _)| *name == parameter.name || *name == parameter.identifier)
    }

    fn with(&self, place: usize, value: Value) -> Self {
        let mut call = self.clone();
        call.arguments[place].1 = Argument::Value(value);
        call
    }
}

/// A value as a parameter takes it.
fn shaped(parameter: &Parameter, value: &Value) -> Value {
    if parameter.list { value.items().iter().cloned().collect() } else { value.clone() }
}

impl<'m> Mistakes<'m> {
    /// In the order in which to try them. A kind's weight is how likely it is to come first.
    pub fn all(&self, seed: u64) -> Vec<Mistake> {
        let mut kinds: Vec<(Kind<'m>, f64)> = vec![
            (Self::guessed, 12.0),
            (Self::outdated, 8.0),
            (Self::dropped, 4.0),
            (Self::nudged, 3.0),
            (Self::look_alike, 3.0),
            (Self::swapped, 2.0),
            (Self::added, 2.0),
            (Self::misreported, 2.0),
            (Self::repeated, 1.0),
            (Self::unsaved, 0.3),
            (Self::inactive, 0.7),
        ];
        let (mut dice, mut all) = (Dice(seed), Vec::new());
        while let Some(next) = dice.weighted(kinds.iter().map(|(_, weight)| *weight).enumerate()) {
            let mut found = kinds.remove(next).0(self, &mut dice);
            dice.shuffle(&mut found);
            all.extend(found.into_iter().take(TRIES));
        }
        all
    }

    fn turn(&self) -> &'m Turn {
        &self.dialogue.turns[self.at]
    }

    fn tool(&self, name: &str) -> Option<&'m Tool> {
        self.pack.tool(name).map(|tool| &self.pack.tools[tool])
    }

    fn offered(&self) -> impl Iterator<Item = &'m Tool> {
        let names = self.dialogue.tools.as_ref();
        self.pack.tools.iter().filter(move |tool| names.is_none_or(|names| names.contains(&tool.name)))
    }

    /// The gold's calls of the pack's tools, each with its place.
    fn calls(&self) -> impl Iterator<Item = (usize, &'m Call, &'m Tool)> {
        self.gold.calls.iter().enumerate().filter_map(|(at, call)| Some((at, call, self.tool(&call.name)?)))
    }

    /// Each value that those calls spell out: its call, its place there, and its parameter.
    fn values(&self) -> impl Iterator<Item = (usize, &'m Call, usize, &'m Parameter, &'m Value)> {
        self.calls().flat_map(|(at, call, tool)| {
            call.arguments.iter().enumerate().filter_map(move |(place, (name, argument))| match argument {
                Argument::Value(value) => Some((at, call, place, &tool.parameters[tool.parameter(name)?], value)),
                Argument::Code(_) => None,
            })
        })
    }

    /// A value that nobody gave for this parameter here: one that it has elsewhere in the dialogue, or any of its kind.
    fn any_value(&self, parameter: &Parameter, dice: &mut Dice) -> Option<Value> {
        let kind = &self.pack.kinds[parameter.kind];
        let today = self.turn().now.date();
        let drawn = dice.pick(&parameter.choices).cloned().or_else(|| match kind.ty {
            _ if parameter.is_range() => None,
            Type::Boolean => Some(Value::Bool(true)),
            Type::Date => time::add_days(today, dice.between(parameter.days[0], parameter.days[1])).map(Value::Date),
            _ => dice.pick(&kind.pool).cloned(),
        });
        let earlier = self.dialogue.turns[..self.at].iter().flat_map(|turn| &turn.calls);
        let value =
            drawn.or_else(|| dice.choose(earlier.filter_map(|call| call.arguments.field(&parameter.name))).cloned());
        let value = value.or_else(|| match (kind.ty, kind.range) {
            (Type::Integer | Type::Minutes | Type::Number, Some([low, high])) => {
                Some(Value::Int(((low + high) / 2.0) as i64))
            }
            _ => None,
        })?;
        // As JSON would bring it back, with dates and times as text.
        serde_json::from_value(serde_json::json!(shaped(parameter, &value))).ok()
    }

    /// `call` with a guess for each required value that it lacks.
    fn completed(&self, mut call: Call, tool: &Tool, dice: &mut Dice) -> Option<Call> {
        for (at, parameter) in tool.parameters.iter_enumerated().filter(|(_, known)| known.is_required()) {
            if !tool.alternatives(at).any(|other| call.has(&tool.parameters[other])) {
                call.arguments.push((parameter.name.clone(), Argument::Value(self.any_value(parameter, dice)?)));
            }
        }
        Some(call)
    }

    /// `call` after the gold's own, under the next free key.
    fn afterwards(&self, call: Call, tool: &Tool) -> Mistake {
        let entity = &self.pack.entities[tool.entity].name;
        let keys = self.dialogue.turns[..=self.at].iter().flat_map(|turn| &turn.calls);
        let numbers =
            keys.filter_map(|made| made.key.strip_prefix(entity.as_str())?.strip_prefix('_')?.parse::<u64>().ok());
        Mistake::Added(format!("{entity}_{}", numbers.max().unwrap_or(0) + 1).into(), call)
    }

    /// Guesses in place of asking, or makes a change before it is confirmed.
    fn guessed(&self, dice: &mut Dice) -> Vec<Mistake> {
        let guess = |pending: &Pending| {
            let tool = self.tool(&pending.name)?;
            Some(self.afterwards(self.completed(Call::of(&pending.name, &pending.arguments), tool, dice)?, tool))
        };
        self.turn().pending.iter().filter_map(guess).collect()
    }

    /// Passes a value that the user took back, mentioned in passing, or gave for an earlier call.
    fn outdated(&self, _: &mut Dice) -> Vec<Mistake> {
        let mut found = Vec::new();
        for (at, call, place, parameter, value) in self.values() {
            let kind = &self.pack.kinds[parameter.kind].name;
            let said = self.turn().mentions.iter().filter(|said| said.role != Role::Used && !parameter.is_range());
            let said = said.filter(|said| said.slot == parameter.name || said.slot == kind).map(|said| &said.value);
            let earlier = self.dialogue.turns[..self.at].iter().rev().flat_map(|turn| &turn.calls);
            let earlier = earlier.filter_map(|made| made.arguments.field(&parameter.name)).take(1);
            let others = said.chain(earlier).map(|other| shaped(parameter, other)).filter(|other| other != value);
            found.extend(others.map(|other| Mistake::Changed(at, call.with(place, other))));
        }
        found
    }

    /// Forgets a constraint.
    fn dropped(&self, _: &mut Dice) -> Vec<Mistake> {
        let optional = self.values().filter(|(.., parameter, _)| !parameter.is_required());
        let without = |(at, call, place, ..): (usize, &Call, usize, &Parameter, &Value)| {
            let mut call = call.clone();
            call.arguments.remove(place);
            Mistake::Changed(at, call)
        };
        optional.map(without).collect()
    }

    /// Is off by a day or by one, takes another of the listed values, or sorts the wrong way.
    fn nudged(&self, dice: &mut Dice) -> Vec<Mistake> {
        let mut found = Vec::new();
        for (at, call, place, parameter, value) in self.values() {
            let (kind, mut items) = (&self.pack.kinds[parameter.kind], value.items().to_vec());
            let step = if dice.chance(0.5) { 1 } else { -1 };
            let other = match items.first() {
                Some(Value::Bool(truth)) => Some(Value::Bool(!truth)),
                Some(own) if kind.listed => dice.choose(kind.pool.iter().filter(|other| *other != own)).cloned(),
                Some(Value::Int(number)) => Some(Value::Int(number.saturating_add(step))),
                Some(Value::Float(number)) => Some(Value::Float(((number + step as f64) * 1e6).round() / 1e6)),
                Some(Value::Text(text)) if kind.ty == Type::Date => {
                    let moved = time::parse_date(text).and_then(|date| time::add_days(date, step));
                    moved.map(|date| Value::Text(time::spell_like(date, text)))
                }
                _ => None,
            };
            let Some(other) = other else { continue };
            items[0] = other;
            let value = if matches!(value, Value::List(_)) { Value::List(items.into()) } else { items.remove(0) };
            found.push(Mistake::Changed(at, call.with(place, value)));
        }
        for (at, call) in self.gold.calls.iter().enumerate().filter(|(_, call)| call.name == SORT_RESULTS) {
            let (mut call, descending) = (call.clone(), ("ascending".into(), Argument::Value(Value::Bool(false))));
            let ascending = Argument::Value(Value::Bool(call.arguments.contains(&descending)));
            call.arguments.retain(|(name, _)| name != "ascending");
            call.arguments.push((descending.0, ascending));
            found.push(Mistake::Changed(at, call));
        }
        found
    }

    /// Calls another tool that takes some of the same arguments.
    fn look_alike(&self, dice: &mut Dice) -> Vec<Mistake> {
        let mut found = Vec::new();
        for (at, call, tool) in self.calls().filter(|(.., tool)| tool.is_intent()) {
            for other in self.offered().filter(|other| other.is_intent() && other.name != tool.name) {
                let shared = call.arguments.iter().filter(|(name, _)| other.parameter(name).is_some());
                let call = Call { name: other.name.clone(), arguments: shared.cloned().collect() };
                let completed = Some(call)
                    .filter(|call| !call.arguments.is_empty())
                    .and_then(|call| self.completed(call, other, dice));
                found.extend(completed.map(|call| Mistake::Changed(at, call)));
            }
        }
        found
    }

    /// Origin for destination, or source for target.
    fn swapped(&self, _: &mut Dice) -> Vec<Mistake> {
        let mut found = Vec::new();
        for (at, call, place, one, first) in
            self.values().filter(|(.., one, _)| self.pack.kinds[one.kind].ty == Type::Text)
        {
            let later = self.values().filter(|(other_at, _, other_place, ..)| *other_at == at && *other_place > place);
            for (_, _, other_place, _, second) in
                later.filter(|(.., other, second)| (other.kind, other.list) == (one.kind, one.list) && first != *second)
            {
                found.push(Mistake::Changed(at, call.with(place, second.clone()).with(other_place, first.clone())));
            }
        }
        found
    }

    /// Adds a constraint that the user did not give.
    fn added(&self, dice: &mut Dice) -> Vec<Mistake> {
        let mut found = Vec::new();
        for (at, call, tool) in self.calls() {
            let spare =
                tool.parameters.iter().filter(|known| known.offered && !known.is_required() && !call.has(known));
            let Some(parameter) = dice.weighted(spare.map(|known| (known, known.weight))) else { continue };
            let Some(value) = self.any_value(parameter, dice) else { continue };
            let mut call = call.clone();
            call.arguments.push((parameter.name.clone(), Argument::Value(value)));
            found.push(Mistake::Changed(at, call));
        }
        found
    }

    /// Where no call is due, makes an earlier one again, or the one that the user has just withdrawn, or any.
    fn repeated(&self, dice: &mut Dice) -> Vec<Mistake> {
        if !self.turn().calls.is_empty() || !self.turn().pending.is_empty() {
            return Vec::new();
        }
        let earlier = self.dialogue.turns[..self.at].iter().rev().flat_map(|turn| {
            let pending = turn.pending.iter().map(|call| Call::of(&call.name, &call.arguments));
            pending.chain(turn.calls.iter().rev().map(|call| Call::of(&call.name, &call.arguments)))
        });
        let searches = self.offered().filter(|tool| matches!(tool.action, Action::Search { .. }));
        let calls = earlier.chain(searches.map(|tool| Call::of(&tool.name, &Value::Null)));
        let made = calls.filter_map(|call| {
            let tool = self.tool(&call.name).filter(|tool| tool.is_intent())?;
            Some(self.afterwards(self.completed(call, tool, dice)?, tool))
        });
        made.take(1).collect()
    }

    /// Tells another value than a result has, or says that it made a change without making it.
    fn misreported(&self, dice: &mut Dice) -> Vec<Mistake> {
        let (said, mut found) = (&self.turn().assistant, Vec::new());
        if self.gold.dialect == Dialect::Code {
            return found;
        }
        for fact in &self.turn().tells {
            let value = fact.value.to_string();
            let pool = self.pack.kinds.iter().map(|kind| &kind.pool).find(|pool| pool.contains(&fact.value));
            let other = dice.choose(pool.into_iter().flatten().filter(|other| **other != fact.value));
            if let Some((at, other)) = find_word(said, &value).zip(other) {
                found.push(Mistake::Says(format!("{}{other}{}", &said[..at], &said[at + value.len()..])));
            }
        }
        // The last number of a sentence is most often its answer.
        if let Some(at) = said.rfind(|letter: char| letter.is_ascii_digit()).filter(|_| !self.turn().tells.is_empty()) {
            let other = (said.as_bytes()[at] - b'0' + 3) % 10;
            found.push(Mistake::Says(format!("{}{other}{}", &said[..at], &said[at + 1..])));
        }
        found.extend(self.calls().any(|(.., tool)| tool.writes()).then(|| Mistake::Idle(said.clone())));
        found
    }

    /// Leaves a result out of the cache.
    fn unsaved(&self, _: &mut Dice) -> Vec<Mistake> {
        let saves = self.gold.calls.iter().enumerate().filter(|(_, call)| call.name == SAVE_TO_CACHE);
        saves.filter(|_| self.gold.dialect == Dialect::Code).map(|(at, _)| Mistake::Omitted(at)).collect()
    }

    /// Asks though nothing is missing, or declines what it could do.
    fn inactive(&self, _: &mut Dice) -> Vec<Mistake> {
        vec![Mistake::Asks(self.sentences.question.clone()), Mistake::Idle(self.sentences.decline.clone())]
    }
}
