//! Reads the user's records from JSON, one at a time, so that the file is never in memory.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use typed_index_collections::TiVec;

use super::domain::{Strays, stray};
use crate::base::error::{Error, Place, Result};
use crate::base::text;
use crate::base::value::{Text, Value, python};
use crate::engine::pack::kind::wanted_message;
use crate::engine::pack::{
    Column, ColumnId, Entity, EntityId, Kind, Pack, Spelling, TABLE_LIMIT, Table, TableColumn, Type, plain_name,
};

/// The tables in a file: those of the entities that its keys name, or else that of `only`.
pub(super) fn read(path: &Path, only: Option<EntityId>, pack: &Pack, strays: Strays) -> Result<Vec<(EntityId, Table)>> {
    text::check_size(path, TABLE_LIMIT)?;
    let mut reader = Reader { path, pack, strays, tables: Vec::new(), fault: None };
    // The parser takes a byte at a time, which is fast only from a buffer of a type that it knows.
    let mut json = serde_json::Deserializer::from_reader(std::io::BufReader::new(text::open(path)?));
    let outcome = match only {
        Some(entity) => Records { reader: &mut reader, entity }.deserialize(&mut json),
        None => json.deserialize_map(&mut reader),
    };
    if let Err(error) = outcome.and_then(|()| json.end()) {
        let (line, is_data) = (error.line(), error.is_data());
        let cure = match only {
            _ if !is_data => "the file must be one JSON value, in UTF-8",
            Some(_) => "write the records as a list, or as an object of them by key",
            None => {
                "write one object whose keys name entities, each with its records; or name the entity, as in ENTITY=FILE"
            }
        };
        return Err(reader.fault.unwrap_or_else(|| Error::from(error).cure(cure).at(Place::line(path, line.max(1)))));
    }
    if reader.tables.is_empty() {
        let names: Vec<&str> = declared(pack).map(|(_, entity)| entity.name.as_str()).collect();
        let cure = format!("give it one or more of these keys: {}", names.join(", "));
        return Err(Error::new("the file holds no entity's records").cure(cure).at(Place::file(path)));
    }
    Ok(reader.tables)
}

fn declared(pack: &Pack) -> impl Iterator<Item = (EntityId, &Entity)> {
    pack.entities.iter_enumerated().filter(|(_, entity)| entity.rows.is_some() && !entity.name.starts_with('_'))
}

struct Reader<'r> {
    path: &'r Path,
    pack: &'r Pack,
    strays: Strays,
    tables: Vec<(EntityId, Table)>,
    /// What stopped the parser, where it was not the syntax.
    fault: Option<Error>,
}

/// What is wrong with a value, and the way to it from the inside out.
struct Wrong {
    error: Error,
    steps: Vec<String>,
}

impl Wrong {
    fn new(message: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { error: Error::new(message).cure(cure), steps: Vec::new() }
    }

    fn within(mut self, step: String) -> Self {
        self.steps.push(step);
        self
    }
}

fn key_step(key: &str) -> String {
    format!("[{}]", python::repr(&key.into()))
}

/// Takes a field by its name, or else by one that differs only in letter case and spacing.
fn take(fields: &mut [(Text, Value)], name: &str) -> Value {
    let exact = fields.iter().position(|(given, _)| given == name);
    let place = exact.or_else(|| {
        let name = plain_name(name).replace('_', "");
        fields.iter().position(|(given, _)| plain_name(given).replace('_', "") == name)
    });
    place.map(|place| std::mem::take(&mut fields[place].1)).unwrap_or_default()
}

impl Reader<'_> {
    fn stop<E: de::Error>(&mut self, Wrong { error, steps }: Wrong) -> E {
        self.fault = Some(error.at(Place::part(self.path, steps.into_iter().rev().collect::<String>())));
        E::custom("stopped")
    }

    /// A value in its kind's canonical form, without the fields that the kind lacks.
    fn value(&self, value: Value, kind: &Kind, list: bool, map: bool) -> Result<Value, Wrong> {
        let wrong = |value: &Value, wanted| {
            Wrong::new(wanted_message(value, wanted), format!("mend the value, or the pack's kind `{}`", kind.name))
        };
        match value {
            Value::Object(mut entries) if map => {
                for (key, value) in Arc::make_mut(&mut entries) {
                    let read = self.value(std::mem::take(value), kind, list, false);
                    *value = read.map_err(|wrong| wrong.within(key_step(key)))?;
                }
                Ok(Value::Object(entries))
            }
            _ if map => Err(wrong(&value, "an object of values by key")),
            Value::List(mut items) if list => {
                for (place, item) in Arc::make_mut(&mut items).iter_mut().enumerate() {
                    let read = self.value(std::mem::take(item), kind, false, false);
                    *item = read.map_err(|wrong| wrong.within(format!("[{place}]")))?;
                }
                Ok(Value::List(items))
            }
            _ if list => Err(wrong(&value, "a list")),
            Value::Object(mut given) if !kind.fields.is_empty() => {
                let mut fields = Vec::with_capacity(kind.fields.len().min(given.len()));
                for field in &kind.fields {
                    let read = match take(Arc::make_mut(&mut given), &field.name) {
                        Value::Null if !field.required => continue,
                        Value::Null => {
                            let cure =
                                format!("add it, or take `required` from that field of the kind `{}`", kind.name);
                            Err(Wrong::new("the field is missing or null", cure))
                        }
                        value => self.value(value, &self.pack.kinds[field.kind], field.list, field.map),
                    };
                    fields.push((field.name.clone(), read.map_err(|wrong| wrong.within(format!(".{}", field.name)))?));
                }
                Ok(Value::Object(fields.into()))
            }
            _ => {
                let value = value.as_str().map(|text| Value::from(&*text::composed(text))).unwrap_or(value);
                let read = kind.convert_scalar(&value).or_else(|wanted| respelt(&value, kind).ok_or(wanted));
                let read = read.map_err(|wanted| wrong(&value, wanted))?;
                match (self.strays == Strays::Refused).then(|| stray(&read, kind, self.pack)).flatten() {
                    Some(message) => Err(Wrong::new(message, "mend the value, or add it to the kind's `values`")),
                    None => Ok(read),
                }
            }
        }
    }

    fn cell(&self, value: Value, column: &Column) -> Result<Value, Wrong> {
        let cell = match value {
            Value::Null if column.nullable => return Ok(Value::Null),
            Value::Null => {
                return Err(Wrong::new("the field is missing or null", "add it, or make the pack's column `nullable`"));
            }
            value => self.value(value, &self.pack.kinds[column.kind], column.list, column.map)?,
        };
        match &column.range {
            Some([low, high]) if !column.list && !column.map && !(low..=high).contains(&&cell) => Err(Wrong::new(
                format!("`{cell}` is not from {low} to {high}"),
                "mend it, or widen the column's `range`",
            )),
            _ => Ok(cell),
        }
    }
}

/// A scalar as exports spell it: an id as a number, or a number, date or truth value as a spreadsheet's text.
fn respelt(value: &Value, kind: &Kind) -> Option<Value> {
    let text = match value {
        Value::Text(_) | Value::Int(_) => value.to_string(),
        Value::Float(_) | Value::Bool(_) if kind.ty == Type::Text => serde_json::json!(value).to_string(),
        _ => return None,
    };
    let read = Spelling::of([text.trim()].into_iter(), b',').read(text.trim(), kind.ty).ok()?;
    kind.convert_scalar(&read).ok()
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of entities")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let pack = self.pack;
        while let Some(name) = map.next_key::<String>()? {
            let found = declared(pack).find(|(_, entity)| plain_name(&entity.name) == plain_name(&name));
            let error = match found {
                Some((entity, _)) if self.tables.iter().any(|(read, _)| *read == entity) => {
                    Error::new("the entity is given twice").cure("join its records into one list")
                }
                Some((entity, _)) => {
                    map.next_value_seed(Records { reader: &mut *self, entity })?;
                    continue;
                }
                // A version or a date of export is no table that could have been misnamed.
                None if map.next_value_seed(Note).is_ok() => continue,
                None => Error::unknown("entity", &name, declared(pack).map(|(_, entity)| &entity.name)),
            };
            return Err(self.stop(Wrong { error, steps: vec![name] }));
        }
        Ok(())
    }
}

/// A text, number, truth value or null. It fails at the start of anything else.
struct Note;

impl<'de> DeserializeSeed<'de> for Note {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl Visitor<'_> for Note {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a note")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }
}

/// One entity's records: a list, or an object of them by key.
struct Records<'a, 'r> {
    reader: &'a mut Reader<'r>,
    entity: EntityId,
}

/// A column's distinct values, and each row's place among them.
type Cells = (IndexSet<Value, FxBuildHasher>, Vec<u32>);

impl Records<'_, '_> {
    fn add(&self, columns: &mut TiVec<ColumnId, Cells>, key: Option<&str>, record: Value) -> Result<(), Wrong> {
        let entity = &self.reader.pack.entities[self.entity];
        let Value::Object(mut fields) = record else {
            return Err(Wrong::new(
                wanted_message(&record, "a record"),
                "write each record as an object of its fields",
            ));
        };
        for (at, column) in entity.visible().filter(|(_, column)| !column.follows) {
            let within = |wrong: Wrong| wrong.within(format!(".{}", column.name));
            let key = key.filter(|_| entity.key == Some(at));
            let given = Some(take(Arc::make_mut(&mut fields), &column.name)).filter(|given| !given.is_null());
            let cell = self.reader.cell(given.or(key.map(Value::from)).unwrap_or_default(), column).map_err(within)?;
            if key.is_some_and(|key| self.reader.cell(key.into(), column).ok().as_ref() != Some(&cell)) {
                let message = format!("`{cell}` is not the key that the record stands under");
                return Err(within(Wrong::new(message, "make the two the same, or write the records as a list")));
            }
            let (code, is_new) = columns[at].0.insert_full(cell);
            if !is_new && entity.key == Some(at) {
                let message = format!("two records have the key `{}`", columns[at].0[code]);
                return Err(within(Wrong::new(message, "remove one, or give it a key of its own")));
            }
            columns[at].1.push(code as u32);
        }
        Ok(())
    }

    /// `next` gives each record, with its key if it stands under one.
    fn read<E: de::Error>(self, mut next: impl FnMut() -> Result<Option<(Option<Text>, Value)>, E>) -> Result<(), E> {
        let entity = &self.reader.pack.entities[self.entity];
        let mut columns: TiVec<ColumnId, Cells> = entity.columns.iter().map(|_| Cells::default()).collect();
        for place in 0usize.. {
            let Some((key, record)) = next()? else { break };
            if let Err(wrong) = self.add(&mut columns, key.as_deref(), record) {
                let step = key.as_deref().map_or(format!("[{place}]"), key_step);
                return Err(self.reader.stop(wrong.within(step).within(entity.name.to_string())));
            }
        }
        let columns = entity.columns.iter().zip(columns);
        let columns = columns.map(|(column, (values, codes))| {
            TableColumn::new(column.name.clone(), values.into_iter().collect(), codes)
        });
        self.reader.tables.push((self.entity, Table { name: entity.name.clone(), columns: columns.collect() }));
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Records<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Records<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the records of `{}`", self.reader.pack.entities[self.entity].name)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        self.read(|| Ok(seq.next_element()?.map(|record| (None, record))))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.read(|| Ok(map.next_entry()?.map(|(key, record)| (Some(key), record))))
    }
}
