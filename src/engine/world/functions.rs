//! The operators and functions of a pack's expressions that take values of any type.

use std::borrow::Cow;
use std::fmt::Write;

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Weekday};
use compact_str::ToCompactString;
use ruff_python_ast::{CmpOp, Operator};

use super::calculator::calculate;
use super::collections::{self, LIST_LIMIT};
use super::evaluate::Frame;
use super::numbers::{Number, dealt};
use super::query::lower;
use crate::base::random::Draw;
use crate::base::value::{Text, Value, time};
use crate::engine::pack::expression::Function;

/// A date stands for its first moment.
fn moment(value: &Value) -> Option<NaiveDateTime> {
    if let Value::Moment(moment) = value { Some(*moment) } else { Some(value.as_date()?.into()) }
}

#[inline]
pub fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    match Number::of(left).zip(Number::of(right)) {
        Some((left, right)) => left.combine(operator, right).map(Value::from),
        None => add_or_subtract(operator, left, right),
    }
}

/// Arithmetic on what is not two numbers.
#[inline(never)]
fn add_or_subtract(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    use Operator::{Add, Sub};
    Some(match (operator, left, right) {
        (Add, Value::Text(a), Value::Text(b)) if a.len() + b.len() <= 1 << 16 => Value::Text(a.clone() + b),
        (Add, Value::List(a), Value::List(b)) if a.len() + b.len() <= LIST_LIMIT => {
            a.iter().chain(b.iter()).cloned().collect()
        }
        (Sub, Value::Date(a), Value::Date(b)) => Value::Int((*a - *b).num_days()),
        (Sub, Value::Moment(_) | Value::Date(_), Value::Moment(_) | Value::Date(_)) => {
            Value::Float((moment(left)? - moment(right)?).num_seconds() as f64 / f64::from(time::DAY))
        }
        (Add | Sub, Value::Moment(from), days) => {
            let seconds = days.as_f64()? * f64::from(time::DAY) * if operator == Add { 1.0 } else { -1.0 };
            let moved = from.checked_add_signed(TimeDelta::try_seconds(seconds.round() as i64)?)?;
            (1..=9999).contains(&moved.year()).then_some(Value::Moment(moved))?
        }
        (Add, Value::Date(date), days) | (Add, days, Value::Date(date)) => {
            Value::Date(time::add_days(*date, days.as_f64()? as i64)?)
        }
        (Sub, Value::Date(date), days) => Value::Date(time::add_days(*date, -days.as_f64()? as i64)?),
        _ => return None,
    })
}

pub fn compare(operator: CmpOp, left: &Value, right: &Value) -> bool {
    let contains = || match (left, right) {
        (Value::Text(part), Value::Text(whole)) => whole.contains(part.as_str()),
        (Value::Text(key), Value::Object(_)) => right.field(key).is_some(),
        _ => !right.is_null() && right.items().contains(left),
    };
    match operator {
        CmpOp::Eq | CmpOp::Is => left == right,
        CmpOp::NotEq | CmpOp::IsNot => left != right,
        CmpOp::In => contains(),
        CmpOp::NotIn => !contains(),
        _ if left.is_null() || right.is_null() => false,
        _ if let (Value::Date(_), Value::Moment(at)) = (left, right) => {
            compare(operator, left, &Value::Date(at.date()))
        }
        _ if let (Value::Moment(at), Value::Date(_)) = (left, right) => {
            compare(operator, &Value::Date(at.date()), right)
        }
        CmpOp::Lt => left < right,
        CmpOp::LtE => left <= right,
        CmpOp::Gt => left > right,
        CmpOp::GtE => left >= right,
    }
}

fn rounded(value: &Value) -> Option<i64> {
    Number::of(value).map(Number::whole)
}

/// An object's field, a list's item or a text's letter.
#[inline(always)]
pub fn item<'v>(whole: &'v Value, step: &Value) -> Option<Cow<'v, Value>> {
    match (whole, step) {
        (Value::Object(_), Value::Text(name)) => whole.field(name).map(Cow::Borrowed),
        _ => item_by_number(whole, step),
    }
}

fn item_by_number<'v>(whole: &'v Value, step: &Value) -> Option<Cow<'v, Value>> {
    match whole {
        Value::Object(_) => whole.field(&step.text()).map(Cow::Borrowed),
        Value::List(items) => items
            .get(rounded(step).map(|at| if at < 0 { at + items.len() as i64 } else { at })? as usize)
            .map(Cow::Borrowed),
        _ => {
            let letter = whole.as_str()?.chars().nth(usize::try_from(rounded(step)?).ok()?)?;
            Some(Cow::Owned(Value::Text(letter.to_compact_string())))
        }
    }
}

pub fn call(function: Function, arguments: &[&Value], frame: &Frame) -> Option<Value> {
    let (first, dice) = (*arguments.first()?, &mut *frame.dice.borrow_mut());
    let number = |index: usize| arguments.get(index)?.as_f64();
    let whole = |index: usize| rounded(arguments.get(index)?);
    let list = || if let Value::List(items) = first { Some(&**items).filter(|items| !items.is_empty()) } else { None };
    Some(match function {
        Function::Pick => dice.pick(list()?)?.clone(),
        Function::Deal => list()?[dealt(list()?.len() as u64, frame) as usize].clone(),
        Function::Weighted => {
            let weights = || arguments[1].items().iter().map(|weight| weight.as_f64().unwrap_or(0.0).max(0.0));
            let mut left = dice.unit() * weights().sum::<f64>();
            let place = weights().position(|weight| {
                left -= weight;
                left < 0.0
            });
            list()?.get(place?)?.clone()
        }
        Function::Several => {
            let mut items: Vec<Value> = collections::members(first).collect();
            dice.shuffle(&mut items);
            items.into_iter().take(whole(1)?.max(0) as usize).collect()
        }
        Function::Min => arguments.iter().copied().filter(|value| !value.is_null()).min()?.clone(),
        Function::Max => arguments.iter().copied().max()?.clone(),
        Function::Len => Value::Int(match first {
            Value::Text(text) => text.chars().count(),
            Value::List(items) => items.len(),
            Value::Object(fields) => fields.len(),
            _ => return None,
        } as i64),
        Function::Str => Value::Text(first.text()),
        Function::Lower => Value::Text(lower(first.as_str()?)),
        Function::Upper => first.as_str()?.to_uppercase().as_str().into(),
        Function::Split => first.as_str()?.split(arguments[1].as_str()?).map(Value::from).collect(),
        Function::Date => Value::Date(NaiveDate::from_ymd_opt(whole(0)? as i32, whole(1)? as u32, whole(2)? as u32)?),
        Function::Year => Value::Int(first.as_date()?.year().into()),
        Function::Month => Value::Int(first.as_date()?.month().into()),
        Function::Day => Value::Int(first.as_date()?.day().into()),
        Function::Weekday => Value::Int(first.as_date()?.weekday().num_days_from_monday().into()),
        Function::Sunday => {
            let (year, month) = (whole(0)? as i32, whole(1)? as u32);
            let nth = |n: u8| NaiveDate::from_weekday_of_month_opt(year, month, Weekday::Sun, n);
            Value::Date(if whole(2)? < 0 { nth(5).or_else(|| nth(4))? } else { nth(whole(2)? as u8)? })
        }
        Function::Time => Value::Time(whole(0)?.rem_euclid(1440) as u32 * 60),
        Function::Minutes | Function::Moment => match (first, arguments.last()?) {
            (Value::Time(seconds), _) => Value::Int((seconds / 60).into()),
            (Value::Date(date), Value::Time(seconds)) => {
                Value::Moment(date.and_time(NaiveTime::from_num_seconds_from_midnight_opt(*seconds, 0)?))
            }
            _ => return None,
        },
        Function::Strftime => {
            let (at, mut text) = (moment(first).or_else(|| time::local_time(first.as_str()?))?, Text::default());
            write!(text, "{}", at.and_utc().format(arguments[1].as_str()?)).ok()?;
            Value::Text(text)
        }
        Function::Calculate => Value::Float(calculate(first.as_str()?, whole(1).map(|digits| digits.max(0) as usize))?),
        Function::Int | Function::Float => {
            let truth = || matches!(first, Value::Bool(_)).then(|| f64::from(u8::from(first.is_true())));
            let read = number(0)
                .or_else(truth)
                .or_else(|| first.as_str()?.trim().parse().ok())
                .filter(|read| read.is_finite())?;
            if function == Function::Int { Value::Int(read as i64) } else { Value::Float(read) }
        }
        Function::Strip => first.as_str()?.trim().into(),
        Function::Join => {
            let (joint, mut text) = (first.as_str()?, Text::default());
            for (place, part) in collections::members(arguments[1]).enumerate() {
                text.push_str(if place > 0 { joint } else { "" });
                part.write(&mut text).ok()?;
            }
            Value::Text(text)
        }
        Function::Replace => {
            let (text, new) = (first.as_str()?, arguments[2].as_str()?);
            let old = arguments[1].as_str().filter(|old| text.matches(*old).count() * new.len() <= 1 << 16)?;
            text.replace(old, new).as_str().into()
        }
        Function::StartsWith => Value::Bool(first.as_str()?.starts_with(arguments[1].as_str()?)),
        Function::EndsWith => Value::Bool(first.as_str()?.ends_with(arguments[1].as_str()?)),
        _ => return collections::call(function, arguments),
    })
}
