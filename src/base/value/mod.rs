//! Values: what a cell holds and an argument carries.

mod json;
pub mod python;
pub mod time;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use chrono::{Datelike, NaiveDate, NaiveDateTime};
use compact_str::{ToCompactString, format_compact};

use crate::base::random::{hash, mix};

/// A string that is stored inline when short, as nearly all names and values are.
pub type Text = compact_str::CompactString;

/// A scalar, list or object. Numbers compare by value, so `4` equals `4.0`. On the wire, dates and times are text.
/// Lists and objects are shared, since expressions pass whole records around.
#[derive(Debug, Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Text),
    Date(NaiveDate),
    /// Seconds since midnight.
    Time(u32),
    Moment(NaiveDateTime),
    List(Arc<[Value]>),
    Object(Arc<[(Text, Value)]>),
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_date(&self) -> Option<NaiveDate> {
        match self {
            Self::Date(date) => Some(*date),
            Self::Moment(moment) => Some(moment.date()),
            _ => None,
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// The value as a whole number, if it is one.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Int(number) => Some(number),
            Self::Float(number) if number.fract() == 0.0 && number.abs() < 9e15 => Some(number as i64),
            _ => None,
        }
    }

    /// A list's items, or a scalar as its only item.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// An object's fields. Anything else has none.
    pub fn fields(&self) -> &[(Text, Value)] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    #[inline(always)]
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields().iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Whether it is `part`, or has that at any depth.
    pub fn holds(&self, part: &Value) -> bool {
        self == part
            || match self {
                Self::List(items) => items.iter().any(|item| item.holds(part)),
                Self::Object(fields) => fields.iter().any(|(_, field)| field.holds(part)),
                _ => false,
            }
    }

    /// Python's truth test.
    #[inline]
    pub fn is_true(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Bool(truth) => *truth,
            Self::Text(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
            Self::Object(fields) => !fields.is_empty(),
            other => other.as_f64() != Some(0.0),
        }
    }

    /// A hash that seeds cells, and so is part of the dataset format. Equal values have equal digests.
    pub fn digest(&self, seed: u64) -> u64 {
        match self {
            Self::Null => mix(seed, 0),
            Self::Bool(truth) => mix(mix(seed, 1), u64::from(*truth)),
            Self::Int(number) => mix(mix(seed, 2), *number as u64),
            Self::Float(number) => mix(mix(seed, 2), self.as_i64().map_or(number.to_bits(), |whole| whole as u64)),
            Self::Text(text) => hash(seed, text),
            Self::Date(date) => mix(mix(seed, 3), date.num_days_from_ce() as u64),
            Self::Time(seconds) => mix(mix(seed, 4), u64::from(*seconds)),
            Self::Moment(moment) => mix(mix(seed, 5), moment.and_utc().timestamp() as u64),
            Self::List(items) => items.iter().fold(mix(seed, 6), |seed, item| item.digest(seed)),
            Self::Object(fields) => {
                fields.iter().fold(mix(seed, 7), |seed, (name, value)| value.digest(hash(seed, name)))
            }
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(_) => 1,
            Self::Int(_) | Self::Float(_) => 2,
            Self::Text(_) => 3,
            Self::Date(_) => 4,
            Self::Time(_) => 5,
            Self::Moment(_) => 6,
            Self::List(_) => 7,
            Self::Object(_) => 8,
        }
    }
}

/// Drawing a world is mostly comparing numbers, so those cases are inlined, and the others are not.
impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Date(a), Self::Date(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) if let Some(order) = a.partial_cmp(b) => order,
            _ => self.compare_rest(other),
        }
    }
}

impl Value {
    fn equals_rest(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(a), Self::List(b)) => Arc::ptr_eq(a, b) || a == b,
            (Self::Object(a), Self::Object(b)) => Arc::ptr_eq(a, b) || a == b,
            _ => self.cmp(other).is_eq(),
        }
    }

    fn compare_rest(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Time(a), Self::Time(b)) => a.cmp(b),
            (Self::Moment(a), Self::Moment(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            (Self::Object(a), Self::Object(b)) => a.cmp(b),
            _ => match (self.as_f64(), other.as_f64()) {
                (Some(a), Some(b)) => a.partial_cmp(&b).unwrap_or_else(|| a.total_cmp(&b)),
                _ => self.rank().cmp(&other.rank()),
            },
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            _ => self.equals_rest(other),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if let Self::Text(text) = self { text.hash(state) } else { state.write_u64(self.digest(0)) }
    }
}

impl Value {
    /// The wire form, without quotes. Lists and objects are written as Python writes them.
    pub fn text(&self) -> Text {
        match self {
            Self::Null => Text::const_new("None"),
            Self::Bool(truth) => Text::const_new(if *truth { "True" } else { "False" }),
            Self::Int(number) => number.to_compact_string(),
            Self::Float(number) => format_compact!("{number:?}"),
            Self::Text(text) => text.clone(),
            Self::Date(date) => time::iso_date(*date),
            Self::Time(seconds) => time::clock(*seconds, false),
            Self::Moment(moment) => time::iso_moment(*moment),
            Self::List(_) | Self::Object(_) => python::repr(self).into(),
        }
    }

    /// Writes its `text`, for less than `write!` takes.
    pub fn write(&self, out: &mut impl fmt::Write) -> fmt::Result {
        if let Self::Text(text) = self { out.write_str(text) } else { out.write_str(&self.text()) }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}
