//! The objects and lists inside a record. An object is more columns of the same row, or the record that it has the id
//! of. A list is the rows of another entity that lie in it.

use super::keys_in;
use super::template::{Holder, Piece, Place, Row, Template, entry};
use crate::import::keys::{Owner, noun_of};
use crate::import::records::{KEY, Leaf};
use crate::import::shape::{Member, Shape};
use crate::import::{english, fields};

impl Template<'_, '_, '_> {
    pub(super) fn inner_object(&mut self, member: &Member, place: &Place) -> Option<Piece> {
        let (shape, noun) = (&member.shape, noun_of(&member.name, &member.shape, &place.noun));
        let prefix = fields::prefix(&place.prefix, &member.name, &place.noun);
        let mut inner = Place { prefix, depth: place.depth + 1, ..place.clone() };
        let owner = Owner { noun: &noun, ..self.tool.owner() };
        let record =
            keys_in(owner, "", shape, self.kinds).into_iter().find(|key| self.kinds.keys.all[*key].noun == noun);
        match (&place.holder, record.filter(|_| inner.prefix != place.prefix)) {
            (Holder::Row(row), Some(record)) => {
                let (name, typed) = (format!("{}_id", inner.prefix), self.kinds.of_key(record, "place"));
                let id_shape = &self.kinds.keys.all[record].shape;
                let essence = self.records.column_for(
                    row.entity,
                    &Leaf { name: &name, shape: id_shape, typed: &typed },
                    !row.is_closed,
                    self.kinds,
                )?;
                let id = self.cell(row, &essence, id_shape).code;
                let code = format!("{}[{id}]", self.records.entities[record].name);
                let holder =
                    Holder::Row(Row { entity: record, code, id: Some(id), is_inner: true, is_closed: row.is_closed });
                inner = Place { holder, prefix: String::new(), noun, depth: inner.depth };
            }
            _ if shape.nullable && place.depth > 0 => return None,
            _ => {}
        }
        let (code, tells) = self.object(shape, &inner);
        tells.then(|| code.into())
    }

    pub(super) fn inner_list(&mut self, member: &Member, row: &Row, place: &Place) -> Option<Piece> {
        let (shape, item) = (&member.shape, member.shape.element());
        let noun = noun_of(&member.name, shape, &place.noun);
        let (name, one) = (fields::joined(&place.prefix, &member.name), format!("one{}", place.depth + 2));
        let keys = keys_in(Owner { noun: &noun, ..self.tool.owner() }, &name, item, self.kinds);
        if item.is_scalar() {
            return self.inner_scalars(&name, member, keys.first().copied(), row, place).filter(|_| !shape.is_map());
        }
        // A list of twos and threes must suit the schema.
        let id = row.id.clone().filter(|_| {
            !item.members.is_empty() && shape.shortest <= Some(2) && shape.longest.is_none_or(|most| most > 2)
        })?;
        let named = keys.iter().copied().find(|key| self.kinds.keys.all[*key].noun == noun);
        let own = named.or(keys.iter().copied().find(|key| *key != row.entity)).filter(|key| *key != row.entity);
        let child = own.filter(|own| self.lies_in(*own, row.entity));
        let mut inner = Row { entity: 0, code: one.clone(), id: None, is_inner: true, is_closed: row.is_closed };
        if self.is_learning {
            inner.entity = child.or(named).filter(|key| *key != row.entity)?;
            let record = Shape {
                members: item.members.iter().filter(|own| !is_of_a_line(own)).cloned().collect(),
                ..Shape::default()
            };
            self.object(
                &record,
                &Place { holder: Holder::Row(inner), prefix: String::new(), noun, depth: place.depth + 1 },
            );
            return None;
        }
        let known = self.records.entities[row.entity]
            .parts
            .contains_key(&fields::essence(&name, &self.records.entities[row.entity].noun));
        let is_idle = (row.is_inner || !member.required) && place.depth > 0;
        inner.entity = match child {
            Some(child) => child,
            None if !known && (row.is_closed || is_idle) => return None,
            None => self.records.part(row.entity, &name, &noun, self.kinds),
        };
        inner.id = Some(format!("{one}.{}", self.records.entities[inner.entity].columns[KEY].name));
        let noun = child.map_or(noun, |child| self.records.entities[child].noun.clone());
        let at = Place { holder: Holder::Row(inner.clone()), prefix: String::new(), noun, depth: place.depth + 1 };
        let (code, key) = self.inner_item(item, &inner, own.filter(|_| child.is_none()), &shape.keyed_by, &at);
        let rows = self.records.rows_in(inner.entity, &id);
        Some(match shape.is_map() {
            true => format!("{{str({}): {code} for {one} in {rows}}}", key.or(inner.id)?).into(),
            false => format!("[{code} for {one} in {rows}]").into(),
        })
    }

    /// An item of a part, whose cells are those of the record that it names wherever that has them; and its key in a map.
    fn inner_item(
        &mut self,
        item: &Shape,
        row: &Row,
        named: Option<usize>,
        keyed_by: &str,
        place: &Place,
    ) -> (String, Option<String>) {
        let through = named.and_then(|record| {
            let (typed, key) = (self.kinds.of_key(record, "name"), &self.kinds.keys.all[record]);
            let leaf = Leaf { name: &self.kinds.ids[record].kind.clone(), shape: &key.shape, typed: &typed };
            let essence = self.records.column_for(row.entity, &leaf, !row.is_closed, self.kinds)?;
            let (id, entity) = (self.cell(row, &essence, &key.shape).code, &self.records.entities[record]);
            let row = Row {
                entity: record,
                code: format!("{}[{id}]", entity.name),
                id: Some(id),
                is_inner: true,
                is_closed: true,
            };
            let noun = if entity.noun == place.noun || !keyed_by.is_empty() { &entity.noun } else { &place.noun };
            Some(Place { holder: Holder::Row(row), noun: noun.clone(), ..place.clone() })
        });
        let (mut entries, mut key) = (Vec::new(), None);
        for member in &item.members {
            let of_record = through
                .as_ref()
                .filter(|_| !is_of_a_line(member))
                .and_then(|through| self.member(member, item, through));
            let piece = of_record.or_else(|| self.member(member, item, place));
            key = key.or(piece.as_ref().filter(|_| member.name == keyed_by).map(|piece| piece.code.clone()));
            entries.extend(entry(member, piece));
        }
        (format!("{{{}}}", entries.join(", ")), key)
    }

    /// Whether records of one kind lie in those of another. They do from now on if they hold its id, and lie in no other.
    fn lies_in(&mut self, child: usize, whole: usize) -> bool {
        let own = &mut self.records.entities[child];
        if own.parent.is_none() && !self.is_learning {
            own.parent = own.holder_of(whole).map(|essence| (essence.to_owned(), whole));
        }
        own.parent.as_ref().is_some_and(|(_, parent)| *parent == whole)
    }

    /// A list of ids is those of the rows that lie in the record. Any other list is a column.
    pub(super) fn inner_scalars(
        &mut self,
        name: &str,
        member: &Member,
        key: Option<usize>,
        row: &Row,
        place: &Place,
    ) -> Option<Piece> {
        let Some(key) = key.filter(|key| *key != row.entity && !self.is_learning) else {
            return self.scalar(name, member, row, place).filter(|_| key.is_none() && member.shape.shortest < Some(2));
        };
        if let Some(echo) =
            self.echo(name, &member.shape, Some(key)).filter(|_| self.tool.purpose.writes && !row.is_inner)
        {
            return Some(echo);
        }
        self.lies_in(key, row.entity);
        let own = &self.records.entities[row.entity];
        let outer =
            own.parent.as_ref().map(|(essence, whole)| (*whole, format!("{}.{}", row.code, own.columns[essence].name)));
        let holders = row.id.clone().map(|id| (row.entity, id)).into_iter().chain(outer.filter(|_| row.is_inner));
        let held = holders.into_iter().find_map(|(whole, id)| {
            let (inner, column) = self.records.held(whole, key)?;
            Some(format!("[held.{} for held in {}]", column.name, self.records.rows_in(inner, &id)))
        });
        held.map(Piece::from).or_else(|| self.scalar(name, member, row, place))
    }
}

/// Whether a member of an item tells of the line, and not of what the line is for.
fn is_of_a_line(member: &Member) -> bool {
    pattern!("quantity|amount|total|count$|discount|status|date|note").is_match(&english::label(&member.name))
}
