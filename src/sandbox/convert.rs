//! Values and results to and from Monty's objects.

use chrono::{NaiveDate, NaiveDateTime};
use monty_types::{MontyClassInstance, MontyClassType, MontyObject, MontyUuid};

use crate::base::fault::{Fault, Reason};
use crate::base::value::Value;
use crate::base::value::python::DEPTH_LIMIT;
use crate::engine::session::{Datum, ResultId};

/// Keeps what a plan sends to a tool from filling the memory of the process that holds the tools.
const ARGUMENT_LIMIT: usize = 8 << 20;
/// The top bits of every result's identity. Monty gives the code's own objects random ones.
const RESULT_MARK: u128 = 1 << 120;

/// The result that an object's identity stands for.
pub fn result_id(identity: MontyUuid) -> Option<ResultId> {
    u32::try_from(u128::from_be_bytes(*identity.as_bytes()) ^ RESULT_MARK).ok().map(ResultId)
}

pub fn from_datum(datum: Datum) -> MontyObject {
    let ResultId(id) = match datum {
        Datum::Value(value) => return from_value(&value),
        Datum::Result(result) => result,
    };
    MontyObject::ClassInstance(Box::new(MontyClassInstance {
        class_type: MontyClassType {
            name: "Result".into(),
            id: MontyUuid::from_u128(RESULT_MARK << 1),
            host_defined: true,
            is_dataclass: false,
            attrs: Vec::new().into(),
        },
        instance_id: MontyUuid::from_u128(RESULT_MARK | u128::from(id)),
        // Monty compares such objects by their attributes, so without this all results would be equal.
        attrs: vec![(MontyObject::String("_result".into()), MontyObject::Int(id.into()))].into(),
    }))
}

pub fn from_value(value: &Value) -> MontyObject {
    match value {
        Value::Null => MontyObject::None,
        Value::Bool(truth) => MontyObject::Bool(*truth),
        Value::Int(number) => MontyObject::Int(*number),
        Value::Float(number) => MontyObject::Float(*number),
        Value::Text(text) => MontyObject::String(text.to_string()),
        Value::Date(_) | Value::Time(_) | Value::Moment(_) => MontyObject::String(value.to_string()),
        Value::List(items) => MontyObject::List(items.iter().map(from_value).collect()),
        Value::Object(fields) => MontyObject::Dict(
            fields.iter().map(|(name, value)| (MontyObject::String(name.to_string()), from_value(value))).collect(),
        ),
    }
}

pub fn to_datum(object: MontyObject) -> Result<Datum, Fault> {
    if let MontyObject::ClassInstance(instance) = &object
        && let Some(result) = result_id(instance.instance_id)
    {
        return Ok(Datum::Result(result));
    }
    if object.deep_host_size() > ARGUMENT_LIMIT {
        return Err(Fault::new(Reason::Limit, format!("an argument is over the limit of {} MB", ARGUMENT_LIMIT >> 20)));
    }
    to_value(object, 0).map(Datum::Value)
}

fn to_value(object: MontyObject, depth: usize) -> Result<Value, Fault> {
    if depth > DEPTH_LIMIT {
        return Err(Fault::new(Reason::Limit, format!("an argument is nested over the limit of {DEPTH_LIMIT} deep")));
    }
    let refused = |what: &str| Fault::new(Reason::InvalidCall, format!("a tool cannot take {what}"));
    let date = |year, month: u8, day: u8| NaiveDate::from_ymd_opt(year, month.into(), day.into());
    Ok(match object {
        MontyObject::None => Value::Null,
        MontyObject::Bool(truth) => Value::Bool(truth),
        MontyObject::Int(number) => Value::Int(number),
        MontyObject::Float(number) if number.is_finite() => Value::Float(number),
        MontyObject::Float(_) | MontyObject::BigInt(_) => return Err(refused("a number this large, or NaN")),
        MontyObject::String(text) => Value::Text(text.into()),
        MontyObject::List(items)
        | MontyObject::Tuple(items)
        | MontyObject::Set(items)
        | MontyObject::FrozenSet(items)
        | MontyObject::NamedTuple { values: items, .. } => {
            items.into_iter().map(|item| to_value(item, depth + 1)).collect::<Result<_, _>>()?
        }
        MontyObject::Dict(pairs) => {
            let fields = pairs.into_iter().map(|(name, value)| match name {
                MontyObject::String(name) => Ok((name.into(), to_value(value, depth + 1)?)),
                _ => Err(refused("a dict whose keys are not strings")),
            });
            Value::Object(fields.collect::<Result<_, _>>()?)
        }
        MontyObject::Date(day) => date(day.year, day.month, day.day).map_or(Value::Null, Value::Date),
        MontyObject::Time(time) => {
            Value::Time(u32::from(time.hour) * 3600 + u32::from(time.minute) * 60 + u32::from(time.second))
        }
        MontyObject::DateTime(at) => date(at.year, at.month, at.day)
            .and_then(|day| day.and_hms_opt(at.hour.into(), at.minute.into(), at.second.into()))
            .map(|local: NaiveDateTime| local - chrono::TimeDelta::seconds(at.offset_seconds.unwrap_or(0).into()))
            .map_or(Value::Null, Value::Moment),
        MontyObject::ClassInstance(instance) if result_id(instance.instance_id).is_some() => {
            return Err(refused("a result inside a list or dict"));
        }
        other => return Err(refused(&format!("a value of type {}", other.type_name()))),
    })
}
