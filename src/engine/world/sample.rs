//! Values of a kind: drawing any, and giving a drawn one its column's form.

use compact_str::{ToCompactString, format_compact};

use super::rows::World;
use crate::base::random::Draw;
use crate::base::value::{Value, time};
use crate::engine::pack::expression::RowsOf;
use crate::engine::pack::{Column, ColumnId, EntityId, KindId, Type};

impl World<'_> {
    /// The key of any partition of an entity.
    pub fn sample_partition(&self, entity: EntityId, dice: &mut impl Draw) -> Vec<Value> {
        let entity = &self.pack.entities[entity];
        let part = |column: &ColumnId| match entity.columns[*column].traits.row_of {
            Some(RowsOf::Table(table)) => Value::Int(dice.below(self.pack.tables[table].len()) as i64),
            _ => self.sample(entity.columns[*column].kind, dice, false),
        };
        entity.partition.iter().map(part).collect()
    }

    /// Any value of a kind. A date lies in the past year.
    pub fn sample(&self, kind: KindId, dice: &mut impl Draw, live: bool) -> Value {
        let kind = &self.pack.kinds[kind];
        if let Some((entity, key)) = kind.owner.and_then(|entity| Some((entity, self.pack.entities[entity].key?))) {
            let number = dice.below(self.len(entity) as usize) as u32;
            return self.cell_of(RowsOf::Entity(entity), number, key, live).into_owned();
        }
        if let Some(value) = dice.pick(&kind.pool) {
            return value.clone();
        }
        let date = time::add_days(self.today, dice.between(-365, 0)).unwrap_or(self.today);
        self.has_read_today.set(self.has_read_today.get() || matches!(kind.ty, Type::Date | Type::Datetime));
        let minute = dice.between(16, 38) as u32 * 30;
        match kind.ty {
            Type::Text => Value::Text(format_compact!("{}-{}", kind.name, dice.between(100, 999))),
            Type::Integer | Type::Number | Type::Minutes => {
                let [low, high] = kind.steps(kind.range.unwrap_or([1.0, 100.0]));
                kind.number(dice.between(low as i64, high as i64) as f64 * kind.step)
            }
            Type::Boolean => Value::Bool(dice.chance(0.5)),
            Type::Date => Value::Date(date),
            Type::Time => Value::Time(minute * 60),
            Type::Datetime => date.and_hms_opt(minute / 60, minute % 60, 0).map_or(Value::Null, Value::Moment),
            Type::Object => {
                let fields = kind.fields.iter().map(|field| {
                    if field.map {
                        return (field.name.clone(), Value::Object(Default::default()));
                    }
                    let value = self.sample(field.kind, dice, live);
                    (field.name.clone(), if field.list { Value::List([value].into()) } else { value })
                });
                Value::Object(fields.collect())
            }
        }
    }

    /// Gives a drawn value its column's type, and keeps it within the column's bounds.
    #[inline(always)]
    pub(super) fn settle(&self, mut value: Value, column: &Column) -> Value {
        if !value.is_null() && !column.is_hidden() {
            self.convert(&mut value, column);
        }
        value
    }

    fn convert(&self, value: &mut Value, column: &Column) {
        let kind = &self.pack.kinds[column.kind];
        match (kind.ty, &*value) {
            (Type::Integer | Type::Minutes, Value::Float(number)) => *value = Value::Int(number.round() as i64),
            (Type::Number, Value::Int(number)) => *value = Value::Float(*number as f64),
            (Type::Text, Value::Int(number)) => *value = Value::Text(number.to_compact_string()),
            (Type::Date | Type::Time | Type::Datetime, Value::Text(_)) if let Ok(read) = kind.convert_scalar(value) => {
                *value = read;
            }
            _ => {}
        }
        if let Some([low, high]) = column.range.as_ref().filter(|_| !column.list && !column.map) {
            *value = (&*value).max(low).min(high).clone();
        }
    }
}
