//! The values of a call, each with the other ways in which a text may name it. Those come from the world's records.

use crate::base::value::Value;
use crate::engine::pack::{KindId, ToolId, Type};
use crate::engine::world::{Row, ToolResult, World};
use crate::reading::Vocabulary;
use crate::reading::proposal::{Detail, decides};

/// The rows of one result in which a figure or a record is looked for.
pub(super) const ROW_LIMIT: usize = 500;

pub struct Records<'a, 'd> {
    pub world: &'a World<'a>,
    pub words: &'a Vocabulary<'d>,
    /// The results so far, the latest first. They hold the records that the world cannot find by key.
    pub in_view: Vec<&'a ToolResult>,
}

impl Records<'_, '_> {
    /// One for each scalar of a call's arguments, but for those that the context supplies.
    pub fn details(&self, tool: ToolId, arguments: &Value) -> Vec<Detail> {
        let (pack, mut details) = (self.world.pack, Vec::new());
        let parameters = pack.tools[tool].parameters.iter().zip(self.words.topics(tool));
        for (parameter, topic) in parameters.filter(|(parameter, _)| parameter.context.is_none()) {
            let given = arguments.field(&parameter.name);
            for (kind, value) in given.into_iter().flat_map(|given| self.scalars(parameter.kind, given)) {
                let declared = &pack.kinds[kind];
                let mut detail = Detail {
                    name: parameter.name.to_string(),
                    is_needed: parameter.is_required()
                        && !declared.free
                        && (declared.owner.is_some() || decides(value)),
                    is_free: declared.free,
                    is_length: declared.ty == Type::Minutes || topic.is_length(),
                    side: topic.side(),
                    expected: self.words.expected(kind, value, self.words.names(tool, parameter)),
                    ..Detail::default()
                };
                if let Some(row) = self.find(kind, value) {
                    self.describe(&row, &mut detail, true);
                } else if detail.is_needed && declared.ty == Type::Text {
                    self.describe_part(kind, value, &mut detail);
                }
                details.push(detail);
            }
        }
        details
    }

    /// The scalars of an argument, each with its kind.
    fn scalars<'v>(&self, kind: KindId, value: &'v Value) -> Vec<(KindId, &'v Value)> {
        match value {
            Value::List(items) => items.iter().flat_map(|item| self.scalars(kind, item)).collect(),
            Value::Object(_) => {
                let fields = self.world.pack.kinds[kind].fields.iter();
                let fields = fields.filter_map(|own| Some((own.kind, value.field(&own.name)?)));
                fields.flat_map(|(kind, field)| self.scalars(kind, field)).collect()
            }
            _ => vec![(kind, value)],
        }
    }

    /// The record that a value is the key of.
    pub fn find(&self, kind: KindId, key: &Value) -> Option<Row> {
        let in_view = || {
            self.in_view.iter().find_map(|result| {
                let entity = &self.world.pack.entities[result.entity];
                let column = entity.key.filter(|column| entity.columns[*column].kind == kind)?;
                result.rows.iter().take(ROW_LIMIT).find(|row| self.world.cell(row, column) == *key).cloned()
            })
        };
        self.world.pack.kinds[kind].owner.and_then(|entity| self.world.find(entity, key, true)).or_else(in_view)
    }

    /// Adds what a part of a record in view is known by, such as an order's item or a customer's card.
    fn describe_part(&self, kind: KindId, id: &Value, detail: &mut Detail) {
        let pack = self.world.pack;
        for result in &self.in_view {
            for (at, column) in pack.entities[result.entity].visible() {
                let fields = &pack.kinds[column.kind].fields;
                let Some(own) = fields.iter().find(|field| field.kind == kind) else { continue };
                for cell in result.rows.iter().take(ROW_LIMIT).map(|row| self.world.cell(row, at)) {
                    // A part that is filed under the id is the thing itself. One in a list may only refer to it, as
                    // a payment does to a card, so its amount says nothing and its type little.
                    let filed = id.as_str().and_then(|id| cell.field(id));
                    let listed = cell.items().iter().filter(|part| part.field(&own.name) == Some(id));
                    for (part, field) in listed.chain(filed).flat_map(|part| fields.iter().map(move |one| (part, one)))
                    {
                        let values = match part.field(&field.name) {
                            Some(Value::Object(entries)) => entries.iter().map(|(_, value)| value).collect(),
                            held => Vec::from_iter(held),
                        };
                        for value in values {
                            let forms = self.words.forms(field.kind, value);
                            match filed.is_none() && pack.kinds[field.kind].listed {
                                true => detail.traits.extend(forms),
                                false => detail.marks.extend(forms.iter().map(|form| Value::from(form.as_str()))),
                            }
                            detail.marks.extend(filed.and(value.as_f64()).map(|_| value.clone()));
                        }
                    }
                }
            }
        }
    }

    /// Adds what a record is known by. That is its own cells, and the names of the records that it belongs to.
    fn describe(&self, row: &Row, detail: &mut Detail, is_own: bool) {
        let entity = &self.world.pack.entities[row.entity()];
        for (at, column) in
            entity.visible().filter(|(at, _)| Some(*at) != entity.key && (is_own || Some(*at) == entity.label))
        {
            let (cell, kind) = (self.world.cell(row, at), &self.world.pack.kinds[column.kind]);
            match &cell {
                Value::Text(_) if kind.owner.is_some() => {
                    detail.traits.push(cell.to_string());
                    self.find(column.kind, &cell)
                        .filter(|_| is_own)
                        .inspect(|owner| self.describe(owner, detail, false));
                }
                Value::Text(_) if kind.listed => detail.traits.extend(self.words.forms(column.kind, &cell)),
                Value::Text(_) => {
                    detail.marks.extend(self.words.forms(column.kind, &cell).iter().map(|form| form.as_str().into()))
                }
                // A reply may say "today" of anything.
                Value::Date(day) if *day == self.world.today => {}
                Value::Date(_) | Value::Moment(_) => detail.marks.push(cell),
                _ if cell.as_f64().is_some_and(|number| number >= 20.0) => detail.marks.push(cell),
                _ => {}
            }
        }
    }
}
