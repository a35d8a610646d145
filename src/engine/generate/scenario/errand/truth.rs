//! What a request is about, which the user knows and the assistant has to find out. A draw is made when it is first read.

use crate::base::random::{Dice, Draw as _, Random, mix};
use crate::base::value::Value;
use crate::engine::generate::scenario::RecipeContext;
use crate::engine::pack::{AIM, Draw, ErrandId, Retry, RuleId, Way};
use crate::engine::record::Split;
use crate::engine::world::World;

/// How often a row is drawn before one of the split is given up.
const ROW_TRIES: usize = 60;
/// Places in `AIM`.
const RULE: usize = 1;
const BREAKS: usize = 2;
const PART: usize = 3;
const PRESENT: usize = 4;
const PAST: usize = 5;

#[derive(Debug, Clone)]
pub struct Truth {
    errand: ErrandId,
    /// The aim, the user's draws and the request's.
    locals: Vec<Value>,
    is_drawn: Vec<bool>,
    /// With its place, this fixes each draw, whenever it is made.
    seed: u64,
}

/// What a draw may look at.
#[derive(Clone, Copy)]
pub struct Drawer<'a> {
    pub recipe: &'a RecipeContext<'a>,
    pub world: &'a World<'a>,
    pub split: Split,
}

/// A user's locals, with one more request in their `past`.
pub fn with_past(user: &[Value], request: Value) -> Vec<Value> {
    let mut locals = user.to_vec();
    locals[PAST] = user[PAST].items().iter().cloned().chain([request]).collect();
    locals
}

impl Truth {
    /// The name of the rule that the request is to break.
    pub fn breaks(&self) -> Option<&str> {
        self.locals[BREAKS].as_str()
    }
}

impl<'a> Drawer<'a> {
    /// A row whose key is held out must be one of this split.
    fn value(&self, draw: &Draw, locals: &[Value], seed: u64) -> Value {
        let is_ours = |value: &Value| {
            let key = draw.row_of.zip(value.as_i64()).and_then(|(entity, number)| {
                let (declared, row) =
                    (&self.recipe.pack.entities[entity], self.world.row(entity, number as u32, true)?);
                Some((declared.columns[declared.key?].kind, self.world.cell(&row, declared.key?)))
            });
            key.is_none_or(|(kind, key)| self.recipe.allows(kind, &key, self.split))
        };
        let mut dice = Dice(seed);
        (0..ROW_TRIES)
            .map(|_| self.world.evaluate_on(&draw.value, locals, dice.bits()))
            .find(is_ours)
            .unwrap_or_default()
    }

    /// What holds for a whole dialogue, after room for the aim.
    pub fn user(&self, random: &mut Random) -> Vec<Value> {
        let mut locals = vec![Value::Null; AIM.len()];
        (locals[PART], locals[PAST]) = (Value::Int(0), Value::List(Default::default()));
        for draw in &self.recipe.pack.errands.user {
            locals.push(self.value(draw, &locals, random.bits()));
        }
        locals
    }

    /// The place of a request's first draw, and its draws.
    fn draws(&self, errand: ErrandId) -> (usize, &'a [Draw]) {
        let errands = &self.recipe.pack.errands;
        (AIM.len() + errands.user.len(), &errands.all[errand].draws)
    }

    /// `aim` is a rule, with whether the request is to break it.
    pub fn truth(&self, random: &mut Random, errand: ErrandId, aim: Option<(RuleId, bool)>, user: &[Value]) -> Truth {
        let (pack, (first, draws), mut locals) = (self.recipe.pack, self.draws(errand), user.to_vec());
        let name = |(rule, _): (RuleId, bool)| Value::Text(pack.policy.rules[rule].name.clone());
        locals[0] = Value::Text(pack.errands.all[errand].name.clone());
        locals[RULE] = aim.map(name).unwrap_or_default();
        locals[BREAKS] = aim.filter(|(_, breaks)| *breaks).map(name).unwrap_or_default();
        locals.resize(first + draws.len(), Value::Null);
        Truth { errand, is_drawn: (0..locals.len()).map(|place| place < first).collect(), locals, seed: random.bits() }
    }

    fn need(&self, truth: &mut Truth, places: &[usize]) {
        let (first, draws) = self.draws(truth.errand);
        for &place in places {
            if !std::mem::replace(&mut truth.is_drawn[place], true) {
                truth.locals[place] = self.evaluate(truth, &draws[place - first], mix(truth.seed, place as u64));
            }
        }
    }

    /// Drops the draws that rest on those which have changed.
    fn forget(&self, truth: &mut Truth, mut changed: Vec<usize>) {
        let (first, draws) = self.draws(truth.errand);
        for (place, draw) in (first..).zip(draws) {
            if !changed.contains(&place) && draw.reads.iter().any(|read| changed.contains(read)) {
                truth.is_drawn[place] = false;
                changed.push(place);
            }
        }
    }

    pub fn evaluate(&self, truth: &mut Truth, draw: &Draw, seed: u64) -> Value {
        self.need(truth, &draw.reads);
        self.value(draw, &truth.locals, seed)
    }

    pub fn holds(&self, random: &mut Random, truth: &mut Truth, conditions: &[Draw]) -> bool {
        conditions.iter().all(|condition| self.evaluate(truth, condition, random.bits()).is_true())
    }

    /// The draw named `memory`, which has to be made before the request changes the world.
    pub fn memory(&self, truth: &mut Truth) -> Value {
        let (first, draws) = self.draws(truth.errand);
        let Some(number) = draws.iter().position(|draw| draw.name == "memory") else { return Value::Null };
        self.need(truth, &[first + number]);
        truth.locals[first + number].clone()
    }

    /// The values that a way states, if it has one for each.
    pub fn stated(&self, random: &mut Random, truth: &mut Truth, way: &Way) -> Option<Vec<Value>> {
        self.need(truth, &way.reads);
        let drawn = truth.locals.len();
        let is_whole = way.says.iter().all(|said| {
            let value = self.world.evaluate_on(&said.draw, &truth.locals, random.bits());
            let is_given = !value.is_null() && !value.items().is_empty();
            truth.locals.push(value);
            is_given
        });
        let values = truth.locals.split_off(drawn);
        is_whole.then_some(values)
    }

    /// The truth as one part of the request sees it.
    pub fn of_part(&self, truth: &Truth, place: usize) -> Truth {
        let mut part = truth.clone();
        part.locals[PART] = Value::Int(place as i64);
        self.forget(&mut part, vec![PART]);
        part
    }

    /// The truth after one of these second wishes, which aims at no rule. `present` is the request so far.
    pub fn rethought<'r>(
        &self,
        random: &mut Random,
        truth: &Truth,
        present: &Value,
        retries: &'r [Retry],
    ) -> Option<(Truth, &'r Retry)> {
        let (first, mut old) = (self.draws(truth.errand).0, truth.clone());
        old.locals[PRESENT] = present.clone();
        let open: Vec<&Retry> = retries.iter().filter(|retry| self.holds(random, &mut old, &retry.when)).collect();
        let retry = random.weighted(open.into_iter().map(|retry| (retry, retry.weight)))?;
        let given =
            retry.to.iter().map(|(number, draw)| (first + number, self.evaluate(&mut old, draw, random.bits())));
        let given: Vec<(usize, Value)> = given.collect();
        let mut new = Truth { seed: random.bits(), ..old.clone() };
        new.locals[RULE..=BREAKS].fill(Value::Null);
        let mut changed: Vec<usize> = given.iter().map(|(place, _)| *place).collect();
        for (place, value) in given {
            (new.locals[place], new.is_drawn[place]) = (value, true);
        }
        if let Some(place) = retry.again.map(|number| first + number) {
            new.is_drawn[place] = false;
            self.need(&mut new, &[place]);
            changed.push(place);
        }
        let is_new =
            changed.iter().all(|place| !new.locals[*place].is_null() && new.locals[*place] != old.locals[*place]);
        self.forget(&mut new, changed);
        is_new.then_some((new, retry))
    }
}
