//! What is known of a value before an expression runs: enough to tell rows from numbers, and to catch a misspelt field.

use super::{Expression, RowsOf};
use crate::base::error::{Error, Result};
use crate::base::value::{Text, Value};
use crate::engine::pack::{KindId, Pack, Type};

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Known {
    #[default]
    Any,
    Row(RowsOf),
    Kind(KindId),
    List(Box<Known>),
    /// An object with any keys.
    Map(Box<Known>),
    /// A list of just these items.
    Tuple(Vec<Known>),
    /// An object with just these fields.
    Fields(Vec<(Text, Known)>),
}

impl Known {
    /// A cell, field or argument of a kind. With both `list` and `map`, it is a map of lists.
    pub fn of(kind: KindId, list: bool, map: bool) -> Self {
        let known = if list { Self::list(Self::Kind(kind)) } else { Self::Kind(kind) };
        if map { Self::Map(Box::new(known)) } else { known }
    }

    pub fn list(item: Self) -> Self {
        Self::List(Box::new(item))
    }

    pub fn row(&self) -> Option<RowsOf> {
        if let Self::Row(rows) = self { Some(*rows) } else { None }
    }

    pub fn holds_rows(&self) -> bool {
        match self {
            Self::Row(_) => true,
            Self::List(item) | Self::Map(item) => item.holds_rows(),
            Self::Tuple(items) => items.iter().any(Self::holds_rows),
            Self::Any | Self::Kind(_) | Self::Fields(_) => false,
        }
    }

    /// A value that is this or `other`. A literal such as `None` or `[]` fits anything.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Any, known) | (known, Self::Any) => known,
            (own, other) if own == other || own.holds_rows() => own,
            (_, other) if other.holds_rows() => other,
            _ => Self::Any,
        }
    }

    /// What a `for` gives.
    pub fn item(&self) -> Self {
        match self {
            Self::List(item) => (**item).clone(),
            Self::Tuple(items) => items.iter().cloned().reduce(Self::or).unwrap_or_default(),
            _ => Self::Any,
        }
    }

    /// What stands under a field's name or at a place.
    pub(super) fn part(&self, step: &Expression, pack: &Pack) -> Result<Self> {
        let name = if let Expression::Constant(Value::Text(name)) = step { Some(name) } else { None };
        match (self, name) {
            (Self::Kind(kind), Some(name)) => {
                let kind = &pack.kinds[*kind];
                match kind.fields.iter().find(|field| field.name == name) {
                    Some(field) => Ok(Self::of(field.kind, field.list, field.map)),
                    None if kind.ty != Type::Object => {
                        Err(Error::new(format!("what stands before `.{name}` is not a row or an object"))
                            .cure(format!("if it is an id, look its record up first, as in `ENTITY[id].{name}`")))
                    }
                    None if kind.fields.is_empty() => Ok(Self::Any),
                    None => {
                        let known = kind.fields.iter().map(|field| &field.name);
                        Err(Error::unknown(&format!("field of `{}`", kind.name), name, known))
                    }
                }
            }
            (Self::Fields(fields), Some(name)) => {
                let found = fields.iter().find(|(known, _)| known == name).map(|(_, known)| known.clone());
                found.ok_or_else(|| Error::unknown("field", name, fields.iter().map(|(name, _)| name)))
            }
            (Self::List(_) | Self::Tuple(_), Some(name)) => {
                Err(Error::new(format!("what stands before `.{name}` is a list"))
                    .cure(format!("go over it, as in `[item.{name} for item in …]`")))
            }
            (Self::Map(value), _) => Ok((**value).clone()),
            (Self::Tuple(items), None) => Ok(match step {
                Expression::Constant(Value::Int(place @ 0..)) => {
                    items.get(*place as usize).cloned().unwrap_or_default()
                }
                _ => self.item(),
            }),
            _ => Ok(self.item()),
        }
    }
}
