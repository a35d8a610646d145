//! The functions of a pack's expressions that go over lists and objects.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use ruff_python_ast::Operator;
use rustc_hash::FxBuildHasher;

use super::functions::arithmetic;
use crate::base::value::{Text, Value};
use crate::engine::pack::expression::Function;

/// The most items that `range` or `+` may give.
pub const LIST_LIMIT: usize = 1 << 16;

/// So many items are compared with each other faster than they are hashed.
const FEW: usize = 16;

fn pair(first: Value, second: Value) -> Value {
    Value::List([first, second].into())
}

/// A later field replaces an earlier one of its name, and takes its place.
fn object(fields: impl Iterator<Item = (Text, Value)>) -> Value {
    let fields: Vec<(Text, Value)> = fields.collect();
    let is_new = |(place, (name, _)): (usize, &(Text, Value))| fields[..place].iter().all(|(other, _)| other != name);
    if fields.len() <= FEW && fields.iter().enumerate().all(is_new) {
        return Value::Object(fields.into());
    }
    Value::Object(IndexMap::<_, _, FxBuildHasher>::from_iter(fields).into_iter().collect())
}

/// What a `for` goes over: a list's items or an object's keys. `None` has none.
pub fn members(value: &Value) -> impl ExactSizeIterator<Item = Value> {
    let len = match value {
        Value::Object(fields) => fields.len(),
        Value::Null => 0,
        _ => value.items().len(),
    };
    (0..len).map(move |place| match value {
        Value::Object(fields) => Value::Text(fields[place].0.clone()),
        _ => value.items()[place].clone(),
    })
}

/// Puts a value at the end of some steps into a cell. A field that is missing is added; a missing item is not.
pub fn set_part(whole: &mut Value, steps: &[Value], part: Value) {
    let Some((step, rest)) = steps.split_first() else { return *whole = part };
    if whole.is_null() && step.as_str().is_some() {
        *whole = Value::Object(Default::default());
    }
    match whole {
        Value::List(items) => {
            let place = step.as_i64().map(|at| if at < 0 { at + items.len() as i64 } else { at });
            if let Some(item) = place.and_then(|place| Arc::make_mut(items).get_mut(usize::try_from(place).ok()?)) {
                set_part(item, rest, part);
            }
        }
        Value::Object(fields) if !step.is_null() => {
            let (name, mut all) = (step.text(), fields.to_vec());
            let place = all.iter().position(|(known, _)| *known == name).unwrap_or(all.len());
            all.extend((place == all.len()).then_some((name, Value::Null)));
            set_part(&mut all[place].1, rest, part);
            *fields = all.into();
        }
        _ => {}
    }
}

pub fn call(function: Function, arguments: &[&Value]) -> Option<Value> {
    let first = *arguments.first()?;
    let items = |index: usize| members(arguments[index]);
    let fields = |index: usize| arguments[index].fields();
    let keyed = || first.items().iter().map(|pair| (&pair.items()[0], &pair.items()[1]));
    Some(match function {
        Function::Sum => {
            items(0).fold(Value::Int(0), |sum, item| arithmetic(Operator::Add, &sum, &item).unwrap_or(sum))
        }
        Function::Zip => {
            let mut lists: Vec<_> = (0..arguments.len()).map(items).collect();
            std::iter::from_fn(|| lists.iter_mut().map(Iterator::next).collect::<Option<Value>>()).collect()
        }
        Function::Enumerate => {
            (arguments.get(1).map_or(Some(0), |first| first.as_i64().filter(|first| *first < 1 << 60))?..)
                .zip(items(0))
                .map(|(place, item)| pair(Value::Int(place), item))
                .collect()
        }
        Function::Range => {
            let (start, end) = (if arguments.len() == 2 { first.as_i64()? } else { 0 }, arguments.last()?.as_i64()?);
            (end.checked_sub(start)? <= LIST_LIMIT as i64).then(|| (start..end).map(Value::Int).collect())?
        }
        Function::Distinct
            if let Value::List(all) = first
                && all.len() <= FEW =>
        {
            let firsts = all.iter().enumerate().filter(|(place, item)| !all[..*place].contains(item));
            firsts.map(|(_, item)| item.clone()).collect()
        }
        Function::Distinct => items(0).collect::<IndexSet<_, FxBuildHasher>>().into_iter().collect(),
        Function::Slice => {
            let span = |len: usize| {
                let end = |index: usize, open: usize| match arguments[index].as_i64() {
                    Some(at) => (if at < 0 { at + len as i64 } else { at }).clamp(0, len as i64) as usize,
                    None => open,
                };
                end(1, 0)..end(2, len).max(end(1, 0))
            };
            match first {
                Value::List(items) => Value::List(items[span(items.len())].into()),
                _ => {
                    let letters: Vec<char> = first.as_str()?.chars().collect();
                    Value::Text(letters[span(letters.len())].iter().collect())
                }
            }
        }
        Function::Count => Value::Int(match (first, arguments[1]) {
            (Value::Text(text), Value::Text(part)) => text.matches(part.as_str()).count(),
            (Value::List(all), wanted) => all.iter().filter(|item| *item == wanted).count(),
            (_, wanted) => items(0).filter(|item| item == wanted).count(),
        } as i64),
        Function::Index => Value::Int(items(0).position(|item| item == *arguments[1])? as i64),
        Function::Get => first.field(&arguments[1].text()).or(arguments.get(2).copied())?.clone(),
        Function::Keys => fields(0).iter().map(|(name, _)| Value::Text(name.clone())).collect(),
        Function::Values => fields(0).iter().map(|(_, value)| value.clone()).collect(),
        Function::Items => {
            fields(0).iter().map(|(name, value)| pair(Value::Text(name.clone()), value.clone())).collect()
        }
        Function::Dict => match first {
            Value::List(pairs) => object(pairs.iter().filter_map(|pair| match pair.items() {
                [name, value] => Some((name.text(), value.clone())),
                _ => None,
            })),
            Value::Object(_) => first.clone(),
            _ => return None,
        },
        Function::Merge => object(fields(0).iter().chain(fields(1)).cloned()),
        // As in Python, the first of equals wins.
        Function::Least => keyed().filter(|(key, _)| !key.is_null()).min_by_key(|(key, _)| *key)?.1.clone(),
        Function::Greatest => keyed().rev().max_by_key(|(key, _)| *key)?.1.clone(),
        Function::Sorted => {
            let mut pairs: Vec<_> = keyed().collect();
            pairs.sort_by(|a, b| if arguments[1].is_true() { b.0.cmp(a.0) } else { a.0.cmp(b.0) });
            pairs.into_iter().map(|(_, item)| item.clone()).collect()
        }
        _ => return None,
    })
}
