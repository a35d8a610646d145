//! Entities: the records that ids name, and the rows that listing tools return.

mod narrowing;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::document::Entry;
use super::keys::{Owner, noun_of};
use super::kinds::{Kinds, Names, Typed};
use super::lexicon::{Deed, LEXICON, PHRASES};
use super::parameters::Parameter;
use super::shape::{Member, Shape, Ty};
use super::values::AtomicFile;
use super::{Tool, english};
use crate::engine::pack::identifier;

/// The most columns that are taken from one schema.
pub const COLUMNS: usize = 10;
/// The rows of a listing that is not the record's own: a few where nothing narrows them, else enough to narrow.
const FEW_ROWS: usize = 6;
const MANY_ROWS: usize = 40;
/// The fewest rows of a record, and of what is always searched within a scope, which holds a fifth of them.
const FEWEST_RECORDS: usize = 12;
const FEWEST_SCOPED: usize = 30;

pub struct Column {
    pub typed: Typed,
    /// Searches return it. The others are there for the tools that read one record.
    pub shown: bool,
    pub draw: Option<String>,
    /// A search tests it.
    pub tested: bool,
}

impl Column {
    fn new(typed: Typed, shown: bool, draw: Option<String>) -> Self {
        Self { typed, shown, draw, tested: false }
    }
}

pub struct Entity {
    pub name: String,
    pub noun: String,
    pub rows: usize,
    /// The column of its id, if it is a record.
    pub key: Option<String>,
    /// The record that each row stands for, if it is another listing of them.
    pub view_of: Option<usize>,
    pub columns: IndexMap<String, Column>,
    pub note: String,
    /// The parameters that every call of its first search has.
    first_search: Option<Vec<String>>,
    is_scoped: bool,
}

impl Entity {
    fn new(name: String, noun: String, rows: usize, note: String) -> Self {
        let (key, view_of, columns, first_search, is_scoped) = Default::default();
        Self { name, noun, rows, key, view_of, columns, note, first_search, is_scoped }
    }

    /// The column that a result's member of this name and kind shows: its namesake, or the one free text of its kind.
    pub fn column_for(&self, name: &str, typed: &Typed, kinds: &Kinds) -> Option<(&String, &Column)> {
        let mut alike = self.columns.iter().filter(|(_, own)| own.typed.kind == typed.kind && !own.typed.list);
        let is_text = kinds.all[&typed.kind].is_free() && !typed.list;
        self.columns.get_key_value(name).or_else(|| alike.next().filter(|_| is_text && alike.next().is_none()))
    }

    pub fn label(&self) -> Option<&str> {
        let is_label = |(name, column): &(&String, &Column)| {
            column.shown
                && !column.typed.list
                && column.typed.key.is_none()
                && LEXICON.labels.name.matches(&english::label(name))
        };
        self.columns.iter().find(is_label).map(|(name, _)| name.as_str())
    }

    /// Keeps to as many rows as there are labels, so that no two have the same, and has a made-up id agree with its label.
    fn deal_labels(&mut self, kinds: &Kinds) {
        let Some(label) = self.label().map(str::to_owned) else { return };
        let kind = self.columns[&label].typed.kind.clone();
        let fewest = if self.is_scoped { FEWEST_SCOPED } else { self.key.as_ref().map_or(4, |_| FEWEST_RECORDS) };
        self.rows = self.rows.min(kinds.all[&kind].pool().len().max(fewest));
        if let Some(id) = self.columns.get_mut("id").filter(|id| id.typed.kind == kind && !id.typed.list) {
            id.draw = (identifier(&label) == label).then_some(label);
        }
    }

    /// The expression for a sum near the one in a column of the same name and kind, of the row that `id` names.
    pub fn price_near(&self, id: &str, name: &str, typed: &Typed, kinds: &Kinds) -> Option<String> {
        let is_alike = self.columns.get(name)?.typed.kind == typed.kind && kinds.all[&typed.kind].is_money();
        let cell = self.cell(&format!("{}[{id}]", self.name), name).filter(|_| is_alike && !typed.list)?;
        Some(format!("round({cell} * uniform(0.97, 1.03), 2)")).filter(|_| kinds.all[&typed.kind].ty() == "number")
    }

    /// What a record tells of lies in the recent past, unless its name says otherwise.
    fn place_dates(&mut self, kinds: &Kinds) {
        for (name, column) in self.columns.iter_mut().filter(|(_, column)| column.draw.is_none() && !column.typed.list)
        {
            let day = match english::label(name) {
                label if label.contains("birth") => "today - between(7000, 20000)",
                label if pattern!("due|expir|deadline|next").is_match(&label) => "today + between(2, 60)",
                _ => "today - between(2, 60)",
            };
            column.draw = match kinds.all[&column.typed.kind].ty() {
                "date" => Some(day.to_owned()),
                "datetime" => Some(format!("moment({day}, time(between(480, 1080)))")),
                _ => None,
            };
        }
    }

    pub fn status(&self) -> Option<(&String, &Column)> {
        self.columns.iter().find(|(name, column)| !column.typed.list && LEXICON.labels.status.matches(name))
    }

    /// A column's name in the pack, where a hidden one starts with `_`.
    pub fn written(&self, name: &str) -> String {
        if self.columns[name].shown { name.to_owned() } else { format!("_{}", identifier(name)) }
    }

    /// The expression that reads a column of one of its rows, if there can be one.
    pub fn cell(&self, row: &str, name: &str) -> Option<String> {
        let written = self.columns.contains_key(name).then(|| self.written(name))?;
        (identifier(&written) == written).then(|| format!("{row}.{written}"))
    }
}

/// The records first, in the order of their keys, and then the other listings.
pub struct Records {
    pub entities: Vec<Entity>,
    names: Names,
    /// By source and name, the entities of one row, which hold what a whole session has one of.
    states: FxHashMap<(usize, String), usize>,
}

/// The name under which a result's member is kept between calls, if it is: a balance, or the current folder.
pub fn state_name(name: &str, typed: &Typed, kinds: &Kinds) -> Option<String> {
    let (label, ty) = (english::label(name), kinds.all[&typed.kind].ty());
    match ty {
        _ if typed.list || typed.key.is_some() => None,
        "integer" | "number" => LEXICON.labels.balance.matches(&label).then(|| "balance".to_owned()),
        _ => label.starts_with("current ").then(|| identifier(name).to_string()),
    }
}

/// What a listing returns one of: the items of the result, of its main list, or of the list inside that.
pub fn listed_item(tool: &Tool) -> Option<(&str, Option<&Shape>)> {
    let purpose = &tool.purpose;
    let lists = purpose.deed == Deed::List || purpose.deed == Deed::Get && purpose.plural;
    let Some(output) = &tool.definition.output else {
        return (lists && !purpose.object.is_empty()).then_some(("", None));
    };
    if purpose.writes || purpose.deed == Deed::Compute {
        return None;
    }
    if output.ty == Ty::List {
        return Some(("", Some(output.single())));
    }
    let list_in = |member: &'_ Member| {
        member.shape.ty == Ty::List || member.shape.members.iter().any(|inner| inner.name == "items")
    };
    let is_main = |member: &&Member| {
        let last = english::words(&member.name).pop().unwrap_or_default();
        list_in(member)
            && (output.members.len() == 1
                || lists && (english::singular(&last) == purpose.noun() || LEXICON.labels.wrapper.matches(&last)))
    };
    let main = output
        .members
        .iter()
        .find(is_main)
        .or_else(|| output.members.iter().find(|member| purpose.deed == Deed::List && list_in(member)));
    match main {
        Some(member) => {
            let inner = member.shape.members.iter().find(|inner| inner.name == "items");
            Some((&member.name, Some(inner.map_or(&member.shape, |inner| &inner.shape).single())))
        }
        // BFCL describes one item of some lists.
        None => (lists && purpose.plural && output.members.len() > 2).then_some(("", Some(output))),
    }
}

/// The members of a result that make columns: ids and names first, and no nested objects.
pub fn columns_of(owner: Owner, shape: &Shape, kinds: &mut Kinds) -> Vec<(String, Typed)> {
    let is_plain = |member: &&Member| {
        let is_noise = shape.members.len() > 1 && LEXICON.labels.noise.matches(&english::label(&member.name));
        member.shape.single().is_scalar() && !member.name.starts_with('_') && !is_noise
    };
    let mut members: Vec<(usize, &Member)> = shape.members.iter().filter(is_plain).enumerate().collect();
    members.sort_by_cached_key(|(_, member)| {
        let label = english::label(&member.name);
        let tells = LEXICON.labels.name.matches(&label) || LEXICON.labels.status.matches(&label);
        (
            kinds.keys.find(owner, &member.name, member.shape.single()).is_none(),
            !tells,
            LEXICON.labels.untold.matches(&label),
        )
    });
    members.truncate(COLUMNS);
    members.sort_by_key(|(place, _)| *place);
    let mut in_code = rustc_hash::FxHashSet::default();
    members
        .into_iter()
        .filter(|(_, member)| in_code.insert(identifier(&member.name)))
        .filter_map(|(_, member)| Some((member.name.clone(), kinds.of(owner, &member.name, &member.shape, None, 0)?)))
        .collect()
}

impl Records {
    pub fn new(kinds: &Kinds) -> Self {
        let mut names = Names::default();
        let entities = kinds.keys.all.iter().zip(&kinds.ids).map(|(key, ids)| {
            let note = format!("guess: tools take its `{}`", key.name);
            Entity::new(names.fresh(&kinds.entity_name(&key.noun)), key.noun.clone(), ids.rows, note)
        });
        Self { entities: entities.collect(), names, states: FxHashMap::default() }
    }

    /// The entity of one row that holds a state, in a column of the same name.
    pub fn state(&self, source: usize, name: &str) -> Option<&Entity> {
        Some(&self.entities[*self.states.get(&(source, name.to_owned()))?])
    }

    /// Gives a state to each such thing that a tool changes and reports.
    pub fn add_states(&mut self, tool: &Tool, kinds: &mut Kinds) {
        let Some(output) = tool.definition.output.as_ref().filter(|_| tool.purpose.writes) else { return };
        for (name, typed) in columns_of(tool.owner(), output, kinds) {
            let source = tool.definition.source;
            let Some(name) = state_name(&name, &typed, kinds).filter(|name| self.state(source, name).is_none()) else {
                continue;
            };
            let note = format!("guess: `{}` changes it, and other tools report it", tool.name());
            let mut entity = Entity::new(
                self.names.fresh(&kinds.entity_name(&format!("{name}_state"))),
                name.replace('_', " "),
                1,
                note,
            );
            let entry = Entry::default().with("type", "integer");
            let kind = kinds.add(AtomicFile { name: format!("{}_id", entity.name), entry, ..AtomicFile::default() });
            let id = Typed { kind, list: false, key: None, new_key: None };
            let draw = (name == "balance").then(|| "round_to(uniform(9000, 20000), 50)".to_owned());
            entity.key = Some("id".into());
            entity.columns.insert("id".into(), Column::new(id, true, Some("1".into())));
            entity.columns.insert(name.clone(), Column::new(typed, true, draw));
            self.states.insert((source, name), self.entities.len());
            self.entities.push(entity);
        }
    }

    fn add_columns(&mut self, entity: usize, columns: Vec<(String, Typed)>, shown: bool) {
        let Entity { key, columns: own, .. } = &mut self.entities[entity];
        for (name, typed) in columns {
            // A record may read only those above it, and its own id is its key.
            match typed.key.map(|(key, _)| key) {
                Some(other) if other == entity && (typed.list || *key.get_or_insert_with(|| name.clone()) != name) => {}
                _ => own.entry(name).or_insert(Column::new(typed, shown, None)).shown |= shown,
            }
        }
    }

    /// Makes a tool a search, if it lists anything. Returns the entity.
    pub fn listing(&mut self, tool: &Tool, parameters: &mut [Parameter], kinds: &mut Kinds) -> Option<usize> {
        let (name, item) = listed_item(tool)?;
        let (source, purpose) = (tool.definition.source, &tool.purpose);
        let titled = item
            .map(|item| noun_of("", item, purpose.noun()))
            .filter(|noun| kinds.keys.of_noun(source, noun).is_some());
        let noun = titled.unwrap_or_else(|| purpose.noun().to_owned());
        let owner = Owner { noun: &noun, ..tool.owner() };
        let mut within = parameters.iter().filter(|known| known.member.required).filter_map(Parameter::key);
        let in_conversation = item.is_none()
            && LEXICON.labels.written.matches(&noun)
            && within.any(|key| LEXICON.labels.conversation.matches(&kinds.keys.all[key].noun));
        let columns = match item {
            Some(item) if item.ty == Ty::Object => columns_of(owner, item, kinds),
            Some(item) => {
                let key = kinds.keys.find(owner, name, item).or_else(|| kinds.key_by_values(owner, name, item))?;
                vec![(
                    kinds.keys.all[key.0].name.clone(),
                    Typed { kind: kinds.ids[key.0].kind.clone(), list: false, key: Some(key), new_key: None },
                )]
            }
            // The messages of one thread would not have a subject each.
            None if in_conversation => {
                let mut columns = made_up_columns(owner, true, kinds);
                columns.retain(|(name, _)| !LEXICON.labels.name.matches(name));
                columns
            }
            None => made_up_columns(owner, false, kinds),
        };
        let is_own = |(_, typed): &&(String, Typed)| {
            typed.key.is_some_and(|(key, _)| !typed.list && (kinds.keys.all[key].noun == noun || columns.len() == 1))
        };
        let record = columns.iter().find(is_own).and_then(|(_, typed)| Some(typed.key?.0));
        // What picks among the records that it is given is no search of them all.
        if columns.is_empty()
            || record.is_some() && parameters.iter().any(|known| known.key() == record && known.is_certain())
        {
            return None;
        }
        let certain = parameters.iter().filter(|known| known.is_certain() && !known.has("context"));
        let certain: Vec<String> = certain.map(|known| known.name().to_owned()).collect();
        // Two searches of one entity that take the same call would be the same tool to the scorer.
        let is_apart = |record: &usize| {
            let entity = &self.entities[*record];
            entity.noun == noun
                && entity.first_search.as_ref().is_none_or(|first| {
                    !in_conversation && purpose.object.len() == 1 && *first != certain && !certain.is_empty()
                })
        };
        let entity = record.filter(is_apart).unwrap_or_else(|| {
            let narrows = parameters.iter().any(|known| known.is_spoken() && known.ty != "boolean");
            let own_noun = Some(purpose.object.join(" "))
                .filter(|noun| !noun.is_empty() && noun != "search")
                .unwrap_or_else(|| PHRASES.one("result", &[]));
            // A folder's contents are all the files that a user can name.
            let is_whole = columns.iter().any(|(_, typed)| typed.key.is_some_and(|(_, evidence)| evidence == "values"));
            let rows = if narrows || is_whole { MANY_ROWS } else { FEW_ROWS };
            let (name, note) =
                (self.names.fresh(&kinds.entity_name(&own_noun)), format!("guess: what `{}` lists", tool.name()));
            let noun = record.map_or(own_noun, |record| self.entities[record].noun.clone());
            self.entities.push(Entity { view_of: record, ..Entity::new(name, noun, rows, note) });
            self.entities.len() - 1
        });
        self.entities[entity].first_search.get_or_insert(certain);
        // An id that the call gives would contradict the rows' own.
        let is_given = |typed: &Typed| {
            typed
                .key
                .is_some_and(|(key, _)| Some(key) != record && parameters.iter().any(|known| known.key() == Some(key)))
        };
        self.add_columns(entity, columns.into_iter().filter(|(_, typed)| !is_given(typed)).collect(), true);
        for parameter in parameters {
            self.test(entity, parameter, item.is_none_or(|item| item.ty != Ty::Object), kinds);
        }
        Some(entity)
    }

    /// Adds what a tool that reads or makes one record shows of it.
    pub fn learn(&mut self, tool: &Tool, parameters: &[Parameter], kinds: &mut Kinds) {
        let (source, purpose) = (tool.definition.source, &tool.purpose);
        // A file has one content, whichever tool shows it.
        if let (Deed::Get, "content", [only], Some(output)) =
            (purpose.deed, purpose.noun(), parameters, &tool.definition.output)
            && let Some(record) = only.key()
        {
            let columns = columns_of(tool.owner(), output, kinds);
            return self.add_columns(record, columns, false);
        }
        let whole = matches!(purpose.deed, Deed::Get | Deed::Create) && !purpose.plural && !purpose.elsewhere;
        let Some(record) = kinds.keys.of_noun(source, purpose.noun()).filter(|_| whole) else { return };
        let columns = match &tool.definition.output {
            Some(output) => columns_of(tool.owner(), output, kinds),
            None => made_up_columns(tool.owner(), true, kinds),
        };
        if purpose.deed == Deed::Get || columns.len() > 2 {
            let shown = self.entities[record].first_search.is_none() && tool.definition.output.is_some();
            self.add_columns(record, columns, shown);
        }
    }

    /// Gives each record its key, and each other listing the cells of the records that it stands for.
    pub fn finish(&mut self, kinds: &Kinds) {
        for (at, (key, ids)) in kinds.keys.all.iter().zip(&kinds.ids).enumerate() {
            let entity = &mut self.entities[at];
            let name = entity.key.get_or_insert_with(|| key.name.trim_start_matches('_').to_owned()).clone();
            let typed = Typed { kind: ids.kind.clone(), list: false, key: Some((at, "name")), new_key: None };
            entity.columns.shift_insert(0, name, Column::new(typed, true, ids.draw.clone()));
        }
        for entity in &mut self.entities {
            entity.deal_labels(kinds);
            entity.place_dates(kinds);
        }
        let (records, views) = self.entities.split_at_mut(kinds.ids.len());
        for view in views {
            let Some((at, record)) = view.view_of.map(|at| (at, &records[at])) else { continue };
            view.rows = view.rows.min(record.rows);
            for (name, column) in view.columns.iter_mut().filter(|(_, column)| !column.typed.list) {
                let is_id = column.typed.key.is_some_and(|(key, _)| key == at);
                let name = if is_id { record.key.as_ref().unwrap_or(name) } else { name };
                let alike =
                    record.columns.get(name).is_some_and(|own| own.typed.kind == column.typed.kind && !own.typed.list);
                let has_own = column.draw.is_some() && record.columns.get(name).is_none_or(|own| own.draw.is_none());
                column.draw =
                    record.cell("_record", name).filter(|_| alike && (is_id || !has_own)).or(column.draw.take());
            }
        }
    }

    /// An entity's table, and that of its columns.
    pub fn entries(&self, entity: &Entity) -> (Entry, Vec<(String, Entry)>) {
        let table =
            Entry::default().with("rows", entity.rows).with("key", entity.key.clone()).with("label", entity.label());
        let viewed =
            entity.view_of.map(|record| Entry::default().with("draw", format!("deal({})", self.entities[record].name)));
        let columns = entity.columns.iter().map(|(name, Column { typed, draw, .. })| {
            let entry =
                Entry::default().with("kind", json!(typed.kind)).with("list", typed.list).with("draw", draw.clone());
            let evidence = typed.key.filter(|_| entity.key.as_ref() != Some(name));
            (
                entity.written(name),
                entry.noting(evidence.map_or(String::new(), |(_, evidence)| format!("link: by its {evidence}"))),
            )
        });
        (
            table.noting(&entity.note),
            viewed.map(|entry| ("_record".to_owned(), entry)).into_iter().chain(columns).collect(),
        )
    }
}

/// With no output schema, a row is its id, where tools take one, and a name. Read `whole`, a message has a body too.
pub fn made_up_columns(owner: Owner, whole: bool, kinds: &mut Kinds) -> Vec<(String, Typed)> {
    let record = kinds.keys.of_noun(owner.source, owner.noun);
    let id = record.map(|key| {
        let typed = Typed { kind: kinds.ids[key].kind.clone(), list: false, key: Some((key, "name")), new_key: None };
        (kinds.keys.all[key].name.trim_start_matches('_').to_owned(), typed)
    });
    let is_written = LEXICON.labels.written.matches(owner.noun);
    let written = if kinds.mail.contains(&owner.source) { "mail_columns" } else { "written_columns" };
    let names = PHRASES.say(if is_written { written } else { "named_columns" }, &[]);
    let text = Shape { ty: Ty::Text, ..Shape::default() };
    let others = names.into_iter().take(1 + usize::from(whole)).filter_map(|name| {
        let typed = kinds.of(owner, &name, &text, None, 0).filter(|typed| typed.key.is_none())?;
        Some((name, typed))
    });
    id.into_iter().chain(others).collect()
}
