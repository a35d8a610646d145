//! Value kinds: what a value may be, and its one canonical form.

use std::fmt::Write;

use chrono::{NaiveDateTime, NaiveTime};
use rustc_hash::FxHashMap;
use typed_index_collections::{TiSlice, TiVec};

use super::convention::is_exact;
use super::schema::{KindEntry, Map, Type};
use super::table::Table;
use super::{ColumnId, EntityId, KindId, Names, index_of};
use crate::base::error::{Error, Result};
use crate::base::text::{Source, composed};
use crate::base::value::{Text, Value, python, time};

const BUILT_IN: [(&str, Type); 7] = [
    ("text", Type::Text),
    ("integer", Type::Integer),
    ("number", Type::Number),
    ("boolean", Type::Boolean),
    ("date", Type::Date),
    ("time", Type::Time),
    ("datetime", Type::Datetime),
];

/// The index of the plain kinds in every pack.
pub const TEXT: KindId = KindId::new(0);
pub const INTEGER: KindId = KindId::new(1);
pub const BOOLEAN: KindId = KindId::new(3);
pub const DATE: KindId = KindId::new(4);
pub const DATETIME: KindId = KindId::new(6);
/// The index of the first kind that a pack declares.
pub const DECLARED: KindId = KindId::new(BUILT_IN.len());

/// All kinds of a pack, among which are those of an object's fields.
pub type Kinds = TiSlice<KindId, Kind>;

/// A smaller pool of texts is taken for a vocabulary.
const FEWEST_NAMES: usize = 24;

#[derive(Debug, Default)]
pub struct Kind {
    pub name: Text,
    pub ty: Type,
    pub pool: Vec<Value>,
    /// The pool is written out in the pack, and the prompt shows it as an enum.
    pub listed: bool,
    /// The table and column that the pool comes from.
    pub from: Option<(usize, ColumnId)>,
    /// How a date or a moment is written in a call, where that is not the usual way.
    format: Option<String>,
    pub range: Option<[f64; 2]>,
    pub step: f64,
    pub holdout: bool,
    /// What the pack says of that, if anything.
    pub declared_holdout: Option<bool>,
    pub free: bool,
    /// Letter case counts.
    pub exact: bool,
    /// A moment is read on its own clock, whatever its offset from UTC.
    local: bool,
    /// Tools take a text as it is given, and never as another spelling of one of the pool.
    pub verbatim: bool,
    pub ignore_case: bool,
    pub fields: Vec<Field>,
    /// The finite entity whose keys are this kind's values.
    pub owner: Option<EntityId>,
    /// Wire and spoken forms, as written and as `spelling_key` gives them.
    spellings: FxHashMap<Text, Value>,
}

#[derive(Debug)]
pub struct Field {
    pub name: Text,
    pub kind: KindId,
    pub list: bool,
    pub map: bool,
    pub required: bool,
    pub default: Option<Value>,
    /// How often users give it, if it is not required.
    pub share: f64,
    pub items: Option<[usize; 2]>,
}

pub(super) fn item_counts(counts: [usize; 2]) -> Result<[usize; 2]> {
    let sound = 1 <= counts[0] && counts[0] <= counts[1] && counts[1] <= 100;
    sound.then_some(counts).ok_or_else(|| Error::new("`items` must run from low to high, between 1 and 100"))
}

pub(super) fn resolve(
    entries: &Map<KindEntry>,
    tables: &[Table],
    file: &Source,
) -> Result<(TiVec<KindId, Kind>, Names<KindId>)> {
    let plain = BUILT_IN.map(|(name, ty)| Kind { name: name.into(), ty, step: 1.0, ..Kind::default() });
    let mut kinds = TiVec::from_iter(plain);
    let mut names: Names<KindId> = kinds.iter_enumerated().map(|(id, kind)| (kind.name.clone(), id)).collect();
    for (name, entry) in entries {
        let at = |error: Error| error.at(file.locate(&["kind", name]));
        let kind = Kind::resolve(name, entry, &names, tables).map_err(at)?;
        if names.insert(name.into(), kinds.next_key()).is_some() {
            return Err(at(Error::new(format!("`{name}` is a built-in kind")).cure("give yours another name")));
        }
        kinds.push(kind);
    }
    Ok((kinds, names))
}

impl Kind {
    /// Whether its values single things out, as ids, names and titles do, and a handful of states does not.
    pub(super) fn names_things(&self) -> bool {
        !self.listed && (self.owner.is_some() || self.ty == Type::Text && self.pool.len() >= FEWEST_NAMES)
    }

    /// An object's fields may only have the kinds above it, which keeps kinds free of circles.
    fn resolve(name: &str, entry: &KindEntry, above: &Names<KindId>, tables: &[Table]) -> Result<Self> {
        let fields = entry.fields.iter().map(|(name, field)| {
            let kind = index_of(above, "kind above this one", &field.kind)?;
            Ok(Field {
                name: name.into(),
                kind,
                list: field.list,
                map: field.map,
                required: field.required,
                default: field.default.clone(),
                share: field.share.unwrap_or(0.35),
                items: field.items.map(item_counts).transpose()?,
            })
        });
        let mut kind = Self {
            name: name.into(),
            ty: entry.r#type,
            listed: !entry.values.is_empty(),
            format: entry.format.clone(),
            range: entry.range,
            step: entry.step.unwrap_or(if entry.r#type == Type::Number { 0.1 } else { 1.0 }),
            holdout: entry.holdout == Some(true),
            declared_holdout: entry.holdout,
            free: entry.free,
            verbatim: entry.verbatim,
            ignore_case: entry.ignore_case,
            fields: fields.collect::<Result<_>>()?,
            ..Self::default()
        };
        if !(kind.step > 0.0 && kind.step.is_finite()) || kind.range.is_some_and(|[low, high]| !(low..).contains(&high))
        {
            return Err(Error::new("`step` must be above 0, and `range` must run from low to high"));
        }
        let writes = |format: &str| write!(String::new(), "{}", NaiveDateTime::default().format(format)).is_ok();
        if kind
            .format
            .as_deref()
            .is_some_and(|format| !matches!(kind.ty, Type::Date | Type::Datetime) || !writes(format))
        {
            return Err(Error::new("`format` is for a date or a datetime, and is written as in `%d/%m/%Y`"));
        }
        let mut values = if kind.listed { entry.values.as_slice() } else { entry.examples.as_slice() };
        if let Some(from) = &entry.from {
            let (table, column) = from.split_once('.').ok_or_else(|| Error::new("`from` must be `table.column`"))?;
            let names = || tables.iter().map(|table| &table.name);
            let table =
                names().position(|name| name == table).ok_or_else(|| Error::unknown("table", table, names()))?;
            let column = tables[table].column(column)?;
            kind.from = Some((table, column));
            values = tables[table].distinct(column);
        }
        for value in values.iter().filter(|value| !value.is_null()) {
            let value = if kind.ty == Type::Text { Value::Text(value.to_string().into()) } else { value.clone() };
            kind.pool.push(kind.convert_scalar(&value).map_err(|wanted| Error::new(wanted_message(&value, wanted)))?);
        }
        let is_open = !kind.listed && kind.from.is_none() && !kind.free;
        kind.exact = entry.exact.unwrap_or_else(|| is_open && is_exact(name, &kind.pool));
        if kind.exact && kind.free {
            return Err(Error::new("a kind is either `free` or `exact`"));
        }
        for value in kind.pool.clone() {
            if let Some(wire) = value.as_str() {
                kind.spellings.insert(wire.into(), value.clone());
            }
        }
        for value in kind.pool.clone() {
            kind.add_spelling(&value.to_string(), &value);
        }
        Ok(kind)
    }

    /// Lets tools take `spelling` for `value`. Returns false where it already means another value.
    pub(super) fn add_spelling(&mut self, spelling: &str, value: &Value) -> bool {
        if self.ty != Type::Text || self.free || self.verbatim {
            return true;
        }
        let key = self.spelling_key(spelling);
        self.spellings.entry(key).or_insert_with(|| value.clone()) == value
    }

    fn spelling_key(&self, spelling: &str) -> Text {
        let spelling = composed(spelling);
        if self.exact { Text::from(&*spelling) } else { spelling.to_lowercase().into() }
    }

    /// A kind that is written with `Z` is in UTC on any pack's clock.
    pub(super) fn set_clock(&mut self, utc: bool) {
        self.local = !utc && !self.format.as_ref().is_some_and(|format| format.ends_with('Z'));
    }

    /// A date and time on this kind's clock.
    pub fn moment(&self, text: &str) -> Option<NaiveDateTime> {
        if self.local { time::parse_clock(text).map(|(moment, _)| moment) } else { time::parse_moment(text) }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.ty, Type::Integer | Type::Number | Type::Minutes)
    }

    /// The first and last multiple of the step in a range, counted in steps.
    pub fn steps(&self, [low, high]: [f64; 2]) -> [f64; 2] {
        [(low / self.step - 1e-9).ceil(), (high / self.step + 1e-9).floor()]
    }

    /// A number of this kind, without the noise that stepping in floats leaves.
    pub fn number(&self, number: f64) -> Value {
        if self.ty == Type::Number {
            Value::Float((number * 1e6).round() / 1e6)
        } else {
            Value::Int(number.round() as i64)
        }
    }

    /// Like `convert`, where no object with fields is expected.
    pub fn convert_scalar(&self, value: &Value) -> Result<Value, &'static str> {
        self.convert(value, Kinds::from_ref(&[]))
    }

    /// The canonical form of one value, or what was wanted in its place.
    pub fn convert(&self, value: &Value, kinds: &Kinds) -> Result<Value, &'static str> {
        match (self.ty, value) {
            (Type::Text, Value::Text(text)) if self.spellings.is_empty() || self.verbatim => {
                Ok(Value::Text(text.clone()))
            }
            (Type::Text, Value::Text(text)) => {
                let known = self.spellings.get(text).or_else(|| self.spellings.get(&self.spelling_key(text.trim())));
                Ok(known.unwrap_or(value).clone())
            }
            (Type::Text, _) => Err("a string"),
            (Type::Integer | Type::Minutes, Value::Text(digits)) => {
                digits.trim().parse().map(Value::Int).map_err(|_| "an integer")
            }
            (Type::Integer | Type::Minutes, _) => value.as_i64().map(Value::Int).ok_or("an integer"),
            (Type::Number, _) => {
                let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
                number.filter(|number| number.is_finite()).map(Value::Float).ok_or("a number")
            }
            (Type::Boolean, Value::Bool(_))
            | (Type::Date, Value::Date(_))
            | (Type::Time, Value::Time(_))
            | (Type::Datetime, Value::Moment(_)) => Ok(value.clone()),
            (Type::Boolean, _) => Err("True or False"),
            (Type::Date | Type::Datetime, Value::Text(text)) if let Some(read) = self.read_formatted(text) => Ok(read),
            (Type::Date, _) => value.as_str().and_then(time::parse_date).map(Value::Date).ok_or("a date (YYYY-MM-DD)"),
            (Type::Time, _) => value.as_str().and_then(time::parse_time).map(Value::Time).ok_or("a time (HH:MM)"),
            (Type::Datetime, _) => {
                value.as_str().and_then(|text| self.moment(text)).map(Value::Moment).ok_or("a date and time (ISO 8601)")
            }
            (Type::Object, Value::Object(_)) if self.fields.is_empty() => Ok(value.clone()),
            (Type::Object, Value::Object(given)) => self.convert_object(given, kinds),
            (Type::Object, _) => Err("an object"),
        }
    }

    fn read_formatted(&self, text: &str) -> Option<Value> {
        match (self.ty, self.format.as_ref()?) {
            (Type::Datetime, format) => NaiveDateTime::parse_from_str(text, format).ok().map(Value::Moment),
            (_, format) => time::parse_formatted_date(text, format).map(Value::Date),
        }
    }

    /// A canonical value as a call writes it.
    pub fn written(&self, value: &Value, kinds: &Kinds) -> Value {
        let text = |moment: NaiveDateTime, format| Value::Text(moment.format(format).to_string().into());
        match (value, &self.format) {
            (Value::Date(date), Some(format)) => text(date.and_time(NaiveTime::MIN), format),
            (Value::Moment(moment), Some(format)) => text(*moment, format),
            (Value::List(items), _) => items.iter().map(|item| self.written(item, kinds)).collect(),
            (Value::Object(given), _) => {
                let given = given.iter().map(|(name, value)| {
                    let field = self.fields.iter().find(|field| field.name == name);
                    (name.clone(), field.map_or_else(|| value.clone(), |field| kinds[field.kind].written(value, kinds)))
                });
                Value::Object(given.collect())
            }
            _ => value.clone(),
        }
    }

    fn convert_object(&self, given: &[(Text, Value)], kinds: &Kinds) -> Result<Value, &'static str> {
        if given.iter().any(|(name, _)| self.fields.iter().all(|field| field.name != name)) {
            return Err("an object with only the declared fields");
        }
        let mut fields = Vec::new();
        for field in &self.fields {
            match given.iter().find(|(name, value)| *name == field.name && !value.is_null()) {
                Some((name, value)) => {
                    let kind = kinds.get(field.kind).ok_or("a value that is not an object")?;
                    fields.push((name.clone(), kind.convert_held(value, field.list, field.map, kinds)?));
                }
                None if field.required => return Err("an object with every required field"),
                None => {}
            }
        }
        Ok(Value::Object(fields.into()))
    }

    /// Like `convert_all`, for a place that may be a map of such values.
    pub fn convert_held(&self, value: &Value, list: bool, map: bool, kinds: &Kinds) -> Result<Value, &'static str> {
        match (map, value) {
            (false, _) => self.convert_all(value, list, kinds),
            (true, Value::Object(entries)) => {
                let entries =
                    entries.iter().map(|(key, value)| Ok((key.clone(), self.convert_all(value, list, kinds)?)));
                entries.collect::<Result<_, _>>().map(Value::Object)
            }
            (true, _) => Err("an object"),
        }
    }

    /// Like `convert`, for a place that takes either a list or a scalar, never both.
    pub fn convert_all(&self, value: &Value, list: bool, kinds: &Kinds) -> Result<Value, &'static str> {
        match (list, value) {
            (true, Value::List(items)) => items.iter().map(|item| self.convert(item, kinds)).collect(),
            (true, _) => Err("a list"),
            (false, _) => self.convert(value, kinds),
        }
    }
}

pub fn wanted_message(value: &Value, wanted: &str) -> String {
    let shown: String = python::repr(value).chars().take(80).collect();
    format!("expected {wanted}, got {shown}")
}
