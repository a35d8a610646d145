//! Runs a typed plan in process, as Python would run its printed form.

use super::{Datum, Executor, Host, Plan, Statement, Term};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};

/// The most items that a plan's lists may hold in all. Without it, `x = [x, x]` on every line would never end.
const ITEM_LIMIT: usize = 1 << 20;

/// What a plan has assigned so far.
#[derive(Default)]
pub struct Variables {
    values: Vec<(Text, Datum)>,
    items: usize,
}

impl Plan {
    pub fn run(&self, session: &mut Executor) -> Result<(), Fault> {
        let mut variables = Variables::default();
        self.0.iter().try_for_each(|statement| variables.run(statement, session).map(drop))
    }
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
    /// Runs one statement, and returns the value of its term.
    pub fn run(&mut self, statement: &Statement, session: &mut Executor) -> Result<Datum, Fault> {
        let datum = self.evaluate(&statement.term, session)?;
        if let Some(target) = &statement.target {
            self.values.push((target.clone(), datum.clone()));
        }
        Ok(datum)
    }

    fn evaluate(&mut self, term: &Term, session: &mut Executor) -> Result<Datum, Fault> {
        let error = |message: String| Fault::new(Reason::Error, message);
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
                let items = items.iter().map(|item| match self.evaluate(item, session)? {
                    Datum::Value(value) => Ok(value),
                    // No tool takes a list of results, and a straight-line plan cannot take one apart.
                    Datum::Result(_) => Ok(Value::Null),
                });
                Ok(Datum::Value(items.collect::<Result<_, Fault>>()?))
            }
            Term::Format(parts) => {
                let mut text = Text::default();
                for part in parts {
                    if let Datum::Value(value) = self.evaluate(part, session)? {
                        text.push_str(&super::sentence::formatted(&value));
                    }
                }
                Ok(Datum::Value(Value::Text(text)))
            }
            Term::Object(fields) => {
                let mut values: indexmap::IndexMap<Text, Value> = indexmap::IndexMap::new();
                for (name, term) in fields {
                    let value =
                        if let Datum::Value(value) = self.evaluate(term, session)? { value } else { Value::Null };
                    values.insert(name.clone(), value);
                }
                Ok(Datum::Value(Value::Object(values.into_iter().collect())))
            }
            Term::Call { name, positional, named } => {
                if name != "print" && !session.has_tool(name) {
                    return Err(Fault::new(Reason::UnknownTool, format!("there is no tool named `{name}`")));
                }
                let positional =
                    positional.iter().map(|term| self.evaluate(term, session)).collect::<Result<_, _>>()?;
                let named = named.iter().map(|(name, term)| Ok((name.clone(), self.evaluate(term, session)?)));
                let named = named.collect::<Result<_, Fault>>()?;
                if name == "print" { Ok(Datum::Value(Value::Null)) } else { session.call(name, positional, named) }
            }
            Term::Cell { result, row, column } => {
                let Datum::Result(id) = self.evaluate(result, session)? else {
                    return Err(error("AttributeError: only a result has the attribute 'search_results'".into()));
                };
                let result = session.result(id);
                let place = usize::try_from(if *row < 0 { row + result.rows.len() as i64 } else { *row }).ok();
                let place = place.filter(|place| *place < result.rows.len());
                let place = place.ok_or_else(|| error("IndexError: list index out of range".into()))?;
                let field =
                    result.field(session.world.pack, column).ok_or_else(|| error(format!("KeyError: '{column}'")))?;
                Ok(Datum::Value(result.wire_cell(&session.world, place, field)))
            }
        }
    }
}
