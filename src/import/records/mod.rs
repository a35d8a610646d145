//! Entities: the records that ids name, the rows that listing tools return, and the parts inside them.

mod drawing;
pub mod layout;
mod narrowing;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::drawing::{Facet, agreeing};
pub use self::narrowing::{Narrowed, paging};
use super::keys::Owner;
use super::kinds::{Kinds, Names, Typed};
use super::lexicon::LEXICON;
use super::shape::{Shape, Ty};
use super::values::IN_ADDRESS;
use super::{Tool, english, fields, matching};
use crate::engine::pack::identifier;

/// The essence under which a record's own id stands among its columns.
pub const KEY: &str = "";
/// The same for the id of what a part belongs to.
pub const WHOLE: &str = "_whole";

#[derive(Default)]
pub struct Column {
    /// Its name in the pack, where a hidden one starts with `_`.
    pub name: String,
    /// What people call it, in English, and its description.
    pub label: String,
    pub called: Option<String>,
    pub description: String,
    pub typed: Typed,
    pub draw: Option<String>,
    /// A search tests it.
    pub tested: bool,
    /// It is empty until a write fills it, or where a write leaves it out.
    pub nullable: bool,
}

#[derive(Default)]
pub struct Entity {
    pub name: String,
    pub noun: String,
    /// What people call one, in the pack's language.
    pub called: String,
    pub source: usize,
    pub rows: usize,
    /// By essence.
    pub columns: IndexMap<String, Column>,
    /// The column that says which record a row lies in, and that record's entity.
    pub parent: Option<(String, usize)>,
    /// By essence, the entities of the lists inside each row.
    pub parts: IndexMap<String, usize>,
    /// The essences of all that some output schema shows of it.
    pub shown: FxHashSet<String>,
    /// The columns that every search of it returns.
    pub listed: Option<Vec<String>>,
    pub note: String,
    /// The parameters that every call of its first search has.
    first_search: Option<Vec<String>>,
    /// The most rows that a search which cannot be narrowed should return, and the fewest that one in a scope needs.
    most_rows: Option<usize>,
    is_scoped: bool,
}

impl Entity {
    pub fn key(&self) -> Option<&Column> {
        self.columns.get(KEY)
    }

    pub fn owner(&self) -> Owner<'_> {
        Owner { source: self.source, noun: &self.noun, within: &self.noun }
    }

    /// The essence of the column that names a row.
    pub fn label(&self) -> Option<&str> {
        let is_label = |(essence, column): &(&String, &Column)| {
            !column.typed.list
                && column.typed.key.is_none()
                && !column.typed.is_unknown
                && LEXICON.labels.name.matches(essence)
        };
        let labels = self.columns.iter().filter(is_label);
        labels
            .min_by_key(|(essence, _)| ["email", "address"].contains(&essence.as_str()))
            .map(|(essence, _)| essence.as_str())
    }

    pub fn status(&self) -> Option<&Column> {
        self.columns.get("status").filter(|column| !column.typed.list && !column.typed.is_unknown)
    }

    /// The essence of the column that holds the id of a record, if just one does.
    pub fn holder_of(&self, key: usize) -> Option<&str> {
        let mut holders = self.columns.iter().filter(|(essence, column)| {
            !essence.is_empty() && !column.typed.list && column.typed.key.is_some_and(|(own, _)| own == key)
        });
        holders.next().filter(|_| holders.next().is_none()).map(|(essence, _)| essence.as_str())
    }

    pub fn add(&mut self, essence: &str, mut column: Column) -> &mut Column {
        let wanted = identifier(&column.name).to_string();
        let mut names = [wanted.clone()].into_iter().chain((2..).map(|number| format!("{wanted}_{number}")));
        let is_free =
            |name: &String| !LEXICON.reserved_columns.has(name) && self.columns.values().all(|own| own.name != *name);
        column.name = names.find(is_free).unwrap_or_default();
        self.columns.entry(essence.to_owned()).or_insert(column)
    }
}

/// A member of a call or a result, with its flat name and its kind.
pub struct Leaf<'l> {
    pub name: &'l str,
    pub shape: &'l Shape,
    pub typed: &'l Typed,
}

impl Leaf<'_> {
    /// The state in an address is no status.
    pub fn essence(&self, noun: &str) -> String {
        let essence = fields::essence(self.name, noun);
        if self.shape.single().format == IN_ADDRESS { essence.replace("status", "region") } else { essence }
    }

    pub fn column(&self) -> Column {
        let (shape, label) = (self.shape.single(), english::label(self.name));
        Column {
            name: self.name.trim_start_matches(['_', '$', '@']).to_owned(),
            label,
            called: shape.evidence().called.clone(),
            description: self.shape.description.clone(),
            typed: Typed { new_key: None, ..self.typed.clone() },
            ..Column::default()
        }
    }
}

/// The records first, in the order of their keys, and then the other entities.
#[derive(Default)]
pub struct Records {
    pub entities: Vec<Entity>,
    /// The order in which the pack declares them: each after the one that it lies in.
    pub order: Vec<usize>,
    names: Names,
    /// By source and name, the entities that have no id: rows that are only listed, and what a session has one of.
    others: FxHashMap<(usize, String), usize>,
}

impl Records {
    pub fn new(kinds: &Kinds) -> Self {
        let mut records = Self::default();
        for (at, (key, ids)) in kinds.keys.all.iter().zip(&kinds.ids).enumerate() {
            let note = format!("guess: its id is `{}`", key.name);
            records.declare(key.source, &key.noun, note, kinds);
            let entity = &mut records.entities[at];
            entity.called.clone_from(&ids.called);
            let (label, typed) = (english::label(&ids.kind), kinds.of_key(at, "name"));
            entity
                .add(KEY, Column { name: ids.kind.clone(), label, typed, draw: ids.draw.clone(), ..Column::default() });
        }
        records
    }

    fn declare(&mut self, source: usize, noun: &str, note: String, kinds: &Kinds) -> usize {
        let (name, noun) = (self.names.fresh(&kinds.entity_name(noun)), noun.to_owned());
        self.entities.push(Entity { name, called: noun.clone(), noun, source, note, ..Entity::default() });
        self.entities.len() - 1
    }

    pub fn other(&self, source: usize, name: &str) -> Option<usize> {
        self.others.get(&(source, name.to_owned())).copied()
    }

    /// The entity of rows that no id names.
    pub fn rows_of(&mut self, tool: &Tool, kinds: &Kinds) -> usize {
        let (source, object) = (tool.definition.source, tool.purpose.object.join(" "));
        let noun = if object.is_empty() || object == "search" { "result" } else { &object };
        self.other(source, noun).unwrap_or_else(|| {
            let at = self.declare(source, noun, format!("guess: what `{}` lists", tool.name()), kinds);
            self.entities[at].called = kinds.called(noun, noun, "", std::slice::from_ref(tool));
            *self.others.entry((source, noun.to_owned())).or_insert(at)
        })
    }

    /// Gives an entity a hidden key, without which no tool can write it.
    pub fn number_rows(&mut self, entity: usize, kinds: &mut Kinds) {
        let entity = &mut self.entities[entity];
        if entity.key().is_none() {
            let typed = kinds.row_numbers(&entity.name);
            entity.add(KEY, Column { name: "_row".into(), typed, draw: Some("row + 1".into()), ..Column::default() });
        }
    }

    /// The entity of one row that holds what a whole session has one of, such as a balance.
    pub fn state(&mut self, tool: &Tool, name: &str, leaf: &Leaf, kinds: &mut Kinds) -> usize {
        let (source, called) = (tool.definition.source, format!("{name}_state"));
        self.other(source, &called).unwrap_or_else(|| {
            let at = self.declare(
                source,
                &called,
                format!("guess: `{}` changes it, and other tools report it", tool.name()),
                kinds,
            );
            self.number_rows(at, kinds);
            let scale = kinds.all[&leaf.typed.kind].range().map_or(1.0, |[_, most]| most);
            let draw = (name == "balance").then(|| format!("round_to({scale} * uniform(1, 2.2), 50)"));
            self.entities[at].add(name, Column { draw, name: name.to_owned(), ..leaf.column() });
            self.entities[at].most_rows = Some(1);
            *self.others.entry((source, called)).or_insert(at)
        })
    }

    /// The entity of a list inside a record.
    pub fn part(&mut self, whole: usize, name: &str, noun: &str, kinds: &mut Kinds) -> usize {
        let Entity { name: of, noun: own, source, parts, .. } = &self.entities[whole];
        let essence = fields::essence(name, own);
        if let Some(part) = parts.get(&essence) {
            return *part;
        }
        let (note, called) = (format!("the `{name}` of each {own}"), format!("{of}_{}", essence.replace(' ', "_")));
        let at = self.declare(*source, &called, note, kinds);
        self.number_rows(at, kinds);
        let typed = self.entities[whole].key().map(|key| Typed { key: None, ..key.typed.clone() }).unwrap_or_default();
        let part = &mut self.entities[at];
        part.add(WHOLE, Column { name: WHOLE.into(), typed, ..Column::default() });
        (part.parent, part.noun) = (Some((WHOLE.into(), whole)), noun.to_owned());
        *self.entities[whole].parts.entry(essence).or_insert(at)
    }

    /// The entity whose rows in a record hold ids of one kind, with the column that has them.
    pub fn held(&self, whole: usize, key: usize) -> Option<(usize, &Column)> {
        let in_part = |part: &usize| Some((*part, &self.entities[*part].columns[self.entities[*part].holder_of(key)?]));
        let is_child = self.entities[key].parent.as_ref().is_some_and(|(_, parent)| *parent == whole);
        self.entities[whole]
            .parts
            .values()
            .find_map(in_part)
            .or(self.entities[key].key().filter(|_| is_child).map(|own| (key, own)))
    }

    /// The expression for the rows of a part or a child that lie in the record with an id.
    pub fn rows_in(&self, inner: usize, id: &str) -> String {
        let Entity { name, parent, columns, .. } = &self.entities[inner];
        format!("where({name}, {}={id})", parent.as_ref().map_or("", |(essence, _)| &columns[essence].name))
    }

    /// The essence of the column that a leaf means, by its name, or as the same id.
    pub fn namesake(&self, entity: usize, leaf: &Leaf) -> Option<String> {
        let own = &self.entities[entity];
        let essence = leaf.essence(&own.noun);
        let key = leaf.typed.key.map(|(key, _)| key).or(leaf.typed.new_key);
        let is_own = [&own.noun, "id", "name", "number", "symbol", "username"].contains(&essence.as_str())
            || !essence.contains(' ') && !LEXICON.labels.relative.matches(&essence);
        if key == Some(entity) && is_own && !leaf.typed.list {
            return Some(KEY.to_owned());
        }
        let mut longer = own
            .columns
            .keys()
            .filter(|other| fields::is_short_for(&essence, other) || fields::is_short_for(other, &essence));
        let longer = longer.next().filter(|_| longer.next().is_none() && !own.shown.contains(&essence));
        let same_id = key.and_then(|key| own.holder_of(key)).filter(|_| !own.shown.contains(&essence));
        own.columns
            .get_key_value(&essence)
            .map(|(own, _)| own)
            .or(longer)
            .map(String::as_str)
            .or(same_id)
            .map(str::to_owned)
    }

    /// The column that a result's leaf shows. With `adds`, one is added if there is none whose cells its schema allows.
    pub fn column_for(&mut self, entity: usize, leaf: &Leaf, adds: bool, kinds: &Kinds) -> Option<String> {
        let suits = |column: &Column| {
            let is_same_id =
                column.typed.key.map(|(key, _)| key) == leaf.typed.key.map(|(key, _)| key) || leaf.typed.key.is_none();
            column.typed.list == leaf.typed.list
                && is_same_id
                && matching::holds_all(leaf.shape.single(), &kinds.all[&column.typed.kind])
        };
        let columns = &self.entities[entity].columns;
        let essence = leaf.essence(&self.entities[entity].noun);
        let apart = if columns.contains_key(&essence) { format!("{essence} as {}", leaf.typed.kind) } else { essence };
        let found = self
            .namesake(entity, leaf)
            .into_iter()
            .chain([apart.clone()])
            .find(|essence| columns.get(essence).is_some_and(suits));
        // A record that names another of its own kind would name any.
        let is_drawn = !leaf.typed.is_unknown && leaf.typed.key.is_none_or(|(key, _)| key != entity);
        if found.is_some() || !adds || !is_drawn || columns.contains_key(&apart) {
            return found;
        }
        self.entities[entity].add(&apart, leaf.column());
        Some(apart)
    }

    /// With no output schema, a record has a name or a title if one suits it, a message has a body too, and
    /// what is sold has a price.
    pub fn make_up_columns(&mut self, entity: usize, kinds: &mut Kinds) {
        let Entity { source, noun, shown, .. } = &self.entities[entity];
        let (source, noun) = (*source, noun.clone());
        let names: &[&str] = match LEXICON.labels.written.matches(&noun) {
            _ if !shown.is_empty() => &[],
            true if kinds.mail.contains(&source) && pattern!("^(message|e?mail|thread|draft)$").is_match(&noun) => {
                if noun == "thread" {
                    &["subject"]
                } else {
                    &["subject", "sender_email", "body"]
                }
            }
            true if LEXICON.labels.remark.matches(&noun) => &["text"],
            true => &["title"],
            false if noun == "order" => &["product_name", "total"],
            false if noun == "product" => &["name", "price"],
            false => &["name"],
        };
        for name in names {
            let ty = if ["total", "price"].contains(name) { Ty::Number } else { Ty::Text };
            let shape = Shape { ty, ..Shape::default() };
            let mut member = super::shape::Member { name: (*name).to_owned(), shape, ..Default::default() };
            super::notes::inform_made_up(kinds.notes, &noun, &mut member);
            let typed = kinds.of(Owner { source, noun: &noun, within: &noun }, name, &member.shape, None);
            let is_named = self.entities[entity].label().is_some() && LEXICON.labels.name.matches(name);
            if typed.key.is_none() && !is_named {
                self.column_for(entity, &Leaf { name, shape: &member.shape, typed: &typed }, true, kinds);
            }
        }
    }
}
