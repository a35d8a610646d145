//! Runs a typed plan in process, as Python would run its printed form.

use std::rc::Rc;

use super::{Datum, Executor, Host, LOOP_NUMBER, Plan, Relation, Statement, Term};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::world::ToolResult;

/// The most items that a plan's lists may hold in all. Without it, `x = [x, x]` on every line would never end.
const ITEM_LIMIT: usize = 1 << 20;

/// What a plan has assigned so far.
#[derive(Default, Clone)]
pub struct Variables {
    values: Vec<(Text, Datum)>,
    /// Within a loop, its result and the place of its row.
    row: Option<(Rc<ToolResult>, usize)>,
    items: usize,
}

impl Plan {
    pub fn run(&self, executor: &mut Executor) -> Result<(), Fault> {
        Variables::default().run_all(self, executor)
    }
}

fn error(message: impl Into<String>) -> Fault {
    Fault::new(Reason::Error, message)
}

fn cell(executor: &Executor, result: &ToolResult, place: usize, column: &str) -> Result<Value, Fault> {
    let field = result.field(executor.world.pack, column).ok_or_else(|| error(format!("KeyError: '{column}'")))?;
    Ok(result.wire_cell(&executor.world, place, field))
}

/// Python takes a truth value for 0 or 1.
fn number(value: &Value) -> Option<f64> {
    if let Value::Bool(truth) = value { Some(f64::from(*truth)) } else { value.as_f64() }
}

fn holds(relation: Relation, left: &Value, right: &Value) -> Result<bool, Fault> {
    let order = match (number(left).zip(number(right)), left, right) {
        (Some((left, right)), ..) => left.partial_cmp(&right),
        (None, Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        _ if relation == Relation::Equal => return Ok(left == right),
        _ => return Err(error(format!("TypeError: '{}' not supported between these values", relation.sign()))),
    };
    Ok(order.is_some_and(|order| relation.holds(order)))
}

fn size(value: &Value) -> usize {
    match value {
        Value::List(items) => 1 + items.iter().map(size).sum::<usize>(),
        Value::Object(fields) => 1 + fields.iter().map(|(_, value)| size(value)).sum::<usize>(),
        Value::Text(text) => 1 + text.len() / 24,
        _ => 1,
    }
}

impl Variables {
    /// Runs one statement, and returns the value of its term if it is one.
    pub fn run(&mut self, statement: &Statement, executor: &mut Executor) -> Result<Datum, Fault> {
        match statement {
            Statement::Do { target, term } => {
                let datum = self.evaluate(term, executor)?;
                self.values.extend(target.clone().map(|target| (target, datum.clone())));
                return Ok(datum);
            }
            Statement::If { test, then, otherwise } => {
                let holds = self.value(test, executor)?.is_true();
                self.run_all(if holds { then } else { otherwise }, executor)?;
            }
            Statement::For { result, first, body } => {
                let result = self.result(result, executor)?;
                for place in 0..result.rows.len() {
                    let number = Value::Int(first.saturating_add(place as i64));
                    self.values.push((LOOP_NUMBER.into(), Datum::Value(number)));
                    self.row = Some((result.clone(), place));
                    self.run_all(body, executor)?;
                }
            }
        }
        Ok(Datum::Value(Value::Null))
    }

    fn run_all(&mut self, plan: &Plan, executor: &mut Executor) -> Result<(), Fault> {
        plan.0.iter().try_for_each(|statement| self.run(statement, executor).map(drop))
    }

    fn result(&mut self, term: &Term, executor: &mut Executor) -> Result<Rc<ToolResult>, Fault> {
        match self.evaluate(term, executor)? {
            Datum::Result(id) => Ok(executor.result(id).clone()),
            Datum::Value(_) => Err(error("AttributeError: only a result has the attribute 'search_results'")),
        }
    }

    /// No tool takes a list of results, and a plan cannot take one apart, so a result counts for nothing here.
    fn value(&mut self, term: &Term, executor: &mut Executor) -> Result<Value, Fault> {
        Ok(if let Datum::Value(value) = self.evaluate(term, executor)? { value } else { Value::Null })
    }

    fn evaluate(&mut self, term: &Term, executor: &mut Executor) -> Result<Datum, Fault> {
        match term {
            Term::Literal(value) => Ok(Datum::Value(value.clone())),
            Term::Variable(name) => {
                let found = self.values.iter().rev().find(|(known, _)| known == name);
                let (_, datum) = found.ok_or_else(|| error(format!("NameError: name '{name}' is not defined")))?;
                self.items += if let Datum::Value(value) = datum { size(value) } else { 0 };
                if self.items > ITEM_LIMIT {
                    return Err(Fault::new(Reason::Limit, "the plan's values are over the limit on memory"));
                }
                Ok(datum.clone())
            }
            Term::List(items) => {
                Ok(Datum::Value(items.iter().map(|item| self.value(item, executor)).collect::<Result<_, Fault>>()?))
            }
            Term::Format(parts) => {
                let mut text = Text::default();
                for part in parts {
                    if let Datum::Value(value) = self.evaluate(part, executor)? {
                        text.push_str(&super::sentence::formatted(&value));
                    }
                }
                Ok(Datum::Value(Value::Text(text)))
            }
            Term::Object(fields) => {
                let mut values: indexmap::IndexMap<Text, Value> = indexmap::IndexMap::new();
                for (name, term) in fields {
                    values.insert(name.clone(), self.value(term, executor)?);
                }
                Ok(Datum::Value(Value::Object(values.into_iter().collect())))
            }
            Term::Call { name, positional, named } => {
                if name != "print" && !executor.has_tool(name) {
                    return Err(Fault::new(Reason::UnknownTool, format!("there is no tool named `{name}`")));
                }
                let positional =
                    positional.iter().map(|term| self.evaluate(term, executor)).collect::<Result<_, _>>()?;
                let named = named.iter().map(|(name, term)| Ok((name.clone(), self.evaluate(term, executor)?)));
                let named = named.collect::<Result<_, Fault>>()?;
                if name == "print" { Ok(Datum::Value(Value::Null)) } else { executor.call(name, positional, named) }
            }
            Term::Cell { result, row, column } => {
                let result = self.result(result, executor)?;
                let place = usize::try_from(if *row < 0 { row + result.rows.len() as i64 } else { *row }).ok();
                let place = place.filter(|place| *place < result.rows.len());
                let place = place.ok_or_else(|| error("IndexError: list index out of range"))?;
                cell(executor, &result, place, column).map(Datum::Value)
            }
            Term::LoopCell(column) => {
                let (result, place) = self.row.as_ref().ok_or_else(|| error("NameError: name 'row' is not defined"))?;
                cell(executor, result, *place, column).map(Datum::Value)
            }
            Term::Count(result) => Ok(Datum::Value(Value::Int(self.result(result, executor)?.rows.len() as i64))),
            Term::Sum { result, column } => {
                let (result, mut sum) = (self.result(result, executor)?, 0.0);
                let mut is_whole = true;
                for place in 0..result.rows.len() {
                    let cell = cell(executor, &result, place, column)?;
                    sum += number(&cell).ok_or_else(|| error("TypeError: unsupported operand type(s) for +"))?;
                    is_whole &= !matches!(cell, Value::Float(_));
                }
                Ok(Datum::Value(if is_whole { Value::Int(sum as i64) } else { Value::Float(sum) }))
            }
            Term::Compare { left, relation, right } => {
                Ok(Datum::Value(Value::Bool(holds(*relation, &self.value(left, executor)?, right)?)))
            }
        }
    }
}
