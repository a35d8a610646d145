//! What a write does to the world.

use super::expression::{Compiler, Expression, Local};
use super::schema::EffectEntry;
use super::{ColumnId, EntityId, Pack, index_of};
use crate::base::error::{Error, Result};

#[derive(Debug)]
pub struct Effect {
    pub entity: EntityId,
    /// The key of the row to set or delete; an insert has none.
    pub key: Option<Expression>,
    /// The cells that it sets whole.
    pub values: Vec<(ColumnId, Expression)>,
    pub parts: Vec<PartChange>,
    pub deletes: bool,
    /// A list with an item for each time that it applies: the further values that its other expressions see then.
    pub each: Option<Expression>,
    pub when: Option<Expression>,
}

/// A change inside a cell.
#[derive(Debug)]
pub struct PartChange {
    pub column: ColumnId,
    /// The fields, keys and places that lead to the part.
    pub steps: Vec<Expression>,
    pub value: Expression,
}

impl Effect {
    pub(super) fn resolve(entry: &EffectEntry, pack: &Pack, locals: &[Local]) -> Result<Self> {
        let name = match (&entry.set, &entry.delete, &entry.insert, &entry.key) {
            (Some(name), None, None, Some(_)) | (None, Some(name), None, Some(_)) | (None, None, Some(name), None) => {
                name
            }
            _ => return Err(Error::new("an effect is `set` with `key`, `delete` with `key`, or `insert`")),
        };
        let entity = index_of(&pack.entity_names, "entity", name)?;
        let declared = &pack.entities[entity];
        if declared.key.is_none() {
            return Err(Error::new(format!("entity `{name}` needs a `key` to be written")));
        }
        let each = entry.each.as_ref().map(|each| Compiler::new(pack, locals).compile_each(each)).transpose()?;
        let (each, names) = each.unzip();
        let locals = [locals, &names.unwrap_or_default()].concat();
        let compile = |source: &str| Compiler::new(pack, &locals).compile_value(source);
        let (mut values, mut parts) = (Vec::new(), Vec::new());
        for (target, value) in &entry.values {
            let value = value.as_str().map(compile).transpose()?.unwrap_or_else(|| Expression::Constant(value.clone()));
            let column = |name: &str| declared.column(name).map(|at| (at, declared.columns[at].known.clone()));
            let (column, steps) = match declared.column(target) {
                Err(_) if target.contains(['.', '[']) => Compiler::new(pack, &locals).compile_part(target, column)?,
                whole => (whole?, Vec::new()),
            };
            if declared.columns[column].follows {
                return Err(Error::new(format!("`{target}` follows other cells")).cure("set those that its `is` reads"));
            }
            match steps.is_empty() {
                true => values.push((column, value)),
                false if entry.set.is_some() => parts.push(PartChange { column, steps, value }),
                false => return Err(Error::new(format!("`{target}` is a part of a cell, which only `set` changes"))),
            }
        }
        let (key, when) =
            (entry.key.as_deref().map(compile).transpose()?, entry.when.as_deref().map(compile).transpose()?);
        Ok(Self { entity, key, values, parts, deletes: entry.delete.is_some(), each, when })
    }
}
