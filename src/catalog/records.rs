//! Entities: the records that ids name, and the rows that listing tools return.

use indexmap::IndexMap;
use serde_json::json;

use super::document::{Entry, quoted};
use super::keys::{Owner, noun_of};
use super::kinds::{Kinds, Names, Typed};
use super::lexicon::{Deed, LEXICON, PHRASES};
use super::parameters::Parameter;
use super::shape::{Member, Shape, Ty};
use super::{Tool, english};
use crate::pack::identifier;

/// The most columns that are taken from one schema.
pub const COLUMNS: usize = 10;
/// The rows of a listing that is not the record's own: a few where nothing narrows them, else enough to narrow.
const FEW_ROWS: usize = 6;
const MANY_ROWS: usize = 40;

pub struct Column {
    pub typed: Typed,
    /// Searches return it. The others are there for the tools that read one record.
    pub shown: bool,
    pub draw: Option<String>,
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
}

impl Entity {
    pub fn label(&self) -> Option<&str> {
        let is_label = |(name, column): &(&String, &Column)| {
            column.shown
                && !column.typed.list
                && column.typed.key.is_none()
                && LEXICON.labels.name.matches(&english::label(name))
        };
        self.columns.iter().find(is_label).map(|(name, _)| name.as_str())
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
    let is_plain = |member: &&Member| member.shape.single().is_scalar() && !member.name.starts_with('_');
    let mut members: Vec<(usize, &Member)> = shape.members.iter().filter(is_plain).enumerate().collect();
    members.sort_by_cached_key(|(_, member)| {
        let label = english::label(&member.name);
        let tells = LEXICON.labels.name.matches(&label) || LEXICON.labels.status.matches(&label);
        (
            kinds.keys.find(owner, &member.name, member.shape.single()).is_none(),
            !tells,
            pattern!("URL$|node ID|truncated$").is_match(&label),
        )
    });
    members.truncate(COLUMNS);
    members.sort_by_key(|(place, _)| *place);
    members
        .into_iter()
        .filter_map(|(_, member)| Some((member.name.clone(), kinds.of(owner, &member.name, &member.shape, None, 0)?)))
        .collect()
}

impl Records {
    pub fn new(kinds: &Kinds) -> Self {
        let mut names = Names::default();
        let entities = kinds.keys.all.iter().zip(&kinds.ids).map(|(key, ids)| Entity {
            name: names.fresh(&key.noun),
            noun: key.noun.clone(),
            rows: ids.rows,
            key: None,
            view_of: None,
            columns: IndexMap::new(),
            note: format!("guess: tools take its `{}`", key.name),
            first_search: None,
        });
        Self { entities: entities.collect(), names }
    }

    fn add_columns(&mut self, entity: usize, columns: Vec<(String, Typed)>, shown: bool) {
        let Entity { key, columns: own, .. } = &mut self.entities[entity];
        for (name, typed) in columns {
            // A record may read only those above it, and its own id is its key.
            match typed.key.map(|(key, _)| key) {
                Some(other) if other == entity && (typed.list || *key.get_or_insert_with(|| name.clone()) != name) => {}
                _ => own.entry(name).or_insert(Column { typed, shown, draw: None }).shown |= shown,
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
        let owner = Owner { source, noun: &noun };
        let columns = match item {
            Some(item) if item.ty == Ty::Object => columns_of(owner, item, kinds),
            Some(item) => {
                let key = kinds.keys.find(owner, name, item)?;
                vec![(
                    kinds.keys.all[key.0].name.clone(),
                    Typed { kind: kinds.ids[key.0].kind.clone(), list: false, key: Some(key), new_key: None },
                )]
            }
            None => made_up_columns(owner, kinds),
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
                && entity
                    .first_search
                    .as_ref()
                    .is_none_or(|first| purpose.object.len() == 1 && *first != certain && !certain.is_empty())
        };
        let entity = record.filter(is_apart).unwrap_or_else(|| {
            let narrows = parameters.iter().any(|known| known.is_spoken() && known.ty != "boolean");
            let own_noun = Some(purpose.object.join(" "))
                .filter(|noun| !noun.is_empty())
                .unwrap_or_else(|| PHRASES.one("result", &[]));
            let rows = if narrows { MANY_ROWS } else { FEW_ROWS };
            self.entities.push(Entity {
                name: self.names.fresh(&own_noun),
                noun: record.map_or(own_noun, |record| self.entities[record].noun.clone()),
                rows: record.map_or(rows, |record| rows.min(self.entities[record].rows)),
                key: None,
                view_of: record,
                columns: IndexMap::new(),
                note: format!("guess: what `{}` lists", tool.name()),
                first_search: None,
            });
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

    /// Settles what one parameter of a search does to its rows. Rows that are `made_up` gain the column that it needs.
    fn test(&mut self, entity: usize, parameter: &mut Parameter, made_up: bool, kinds: &Kinds) {
        let (entity, labels, label) = (&mut self.entities[entity], &LEXICON.labels, parameter.label.as_str());
        let kind = &kinds.all[&parameter.typed.kind];
        let is_all = |value: &serde_json::Value| {
            value.as_str().is_some_and(|text| ["all", "any", "*"].contains(&text.to_lowercase().as_str()))
        };
        let column = || Column { typed: Typed { list: false, ..parameter.typed.clone() }, shown: true, draw: None };
        let bound =
            [(&labels.start, "at_least"), (&labels.end, "at_most")].into_iter().find(|(end, _)| end.matches(label));
        let (test, tested) = match parameter.ty.as_str() {
            _ if !parameter.is_spoken() || parameter.key().is_some() || parameter.has("scope") => ("", None),
            "integer" if labels.limit.matches(label) && !parameter.typed.list => ("limit", None),
            _ if labels.presentation.matches(label) || parameter.ty == "boolean" => ("none", None),
            "text" if labels.query.matches(label) && !parameter.typed.list => {
                let is_text = |name: &&str| kinds.all[&entity.columns[*name].typed.kind].ty() == "text";
                entity.label().filter(is_text).map_or(("", None), |label| ("contains", Some(label.to_owned())))
            }
            "date" if bound.is_some() && !parameter.typed.list => {
                let dated = entity
                    .columns
                    .iter()
                    .find(|(_, known)| known.shown && !known.typed.list && kinds.all[&known.typed.kind].ty() == "date");
                let dated = dated
                    .map(|(name, _)| name.clone())
                    .or_else(|| (made_up && !entity.columns.contains_key("date")).then(|| "date".to_owned()));
                let looks_back = parameter.entry.keys.get("days").is_some_and(|days| days[0].as_i64() < Some(0));
                dated.filter(|_| looks_back).map_or(("", None), |name| {
                    entity.columns.entry(name.clone()).or_insert_with(column).draw =
                        Some("today - between(10, 80)".into());
                    (bound.map_or("", |bound| bound.1), Some(name))
                })
            }
            "text" if !kind.is_free() && !parameter.entry.keys.get("default").is_some_and(is_all) => {
                let name = if parameter.typed.list {
                    english::singular(parameter.name())
                } else {
                    parameter.name().to_owned()
                };
                let can_add = (made_up || kind.entry.keys.contains_key("values"))
                    && !name.starts_with('_')
                    && kind.pool().iter().any(|value| !is_all(value));
                let known = match entity.columns.get_mut(&name) {
                    Some(known) => Some(known).filter(|known| known.typed.kind == parameter.typed.kind),
                    None => can_add.then(|| entity.columns.entry(name.clone()).or_insert_with(column)),
                };
                let values = || {
                    kind.pool().iter().filter(|value| !is_all(value)).filter_map(|value| Some(quoted(value.as_str()?)))
                };
                known.map_or(("", None), |known| {
                    known.shown = true;
                    if kind.pool().iter().any(is_all) && !known.typed.list {
                        known.draw = Some(format!("pick([{}])", values().collect::<Vec<_>>().join(", ")));
                    }
                    ("equal", Some(name))
                })
            }
            _ => ("", None),
        };
        let is_plumbing = !parameter.is_spoken() && !parameter.has("context");
        parameter.entry.set("test", if test.is_empty() { "none" } else { test });
        parameter.entry.set("column", tested);
        parameter.entry.set("scope", test.is_empty() && !is_plumbing);
    }

    /// Adds what a tool that reads or makes one record shows of it.
    pub fn learn(&mut self, tool: &Tool, kinds: &mut Kinds) {
        let (source, purpose) = (tool.definition.source, &tool.purpose);
        let whole = matches!(purpose.deed, Deed::Get | Deed::Create) && !purpose.plural && !purpose.elsewhere;
        let Some(record) = kinds.keys.of_noun(source, purpose.noun()).filter(|_| whole) else { return };
        let columns = match &tool.definition.output {
            Some(output) => columns_of(tool.owner(), output, kinds),
            None => made_up_columns(tool.owner(), kinds),
        };
        if purpose.deed == Deed::Get || columns.len() > 2 {
            let shown = self.entities[record].first_search.is_none();
            self.add_columns(record, columns, shown);
        }
    }

    /// Gives each record its key, and each other listing the cells of the records that it stands for.
    pub fn finish(&mut self, kinds: &Kinds) {
        for (at, (key, ids)) in kinds.keys.all.iter().zip(&kinds.ids).enumerate() {
            let entity = &mut self.entities[at];
            let name = entity.key.get_or_insert_with(|| key.name.trim_start_matches('_').to_owned()).clone();
            let typed = Typed { kind: ids.kind.clone(), list: false, key: Some((at, "name")), new_key: None };
            entity.columns.shift_insert(0, name, Column { typed, shown: true, draw: ids.draw.clone() });
        }
        let (records, views) = self.entities.split_at_mut(kinds.ids.len());
        for view in views {
            let Some((at, record)) = view.view_of.map(|at| (at, &records[at])) else { continue };
            for (name, column) in
                view.columns.iter_mut().filter(|(_, column)| column.draw.is_none() && !column.typed.list)
            {
                let is_id = column.typed.key.is_some_and(|(key, _)| key == at);
                let name = if is_id { record.key.as_ref().unwrap_or(name) } else { name };
                let alike =
                    record.columns.get(name).is_some_and(|own| own.typed.kind == column.typed.kind && !own.typed.list);
                column.draw = record.cell("_record", name).filter(|_| alike);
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

/// With no output schema, a row is its id, where tools take one, and a name.
pub fn made_up_columns(owner: Owner, kinds: &mut Kinds) -> Vec<(String, Typed)> {
    let record = kinds.keys.of_noun(owner.source, owner.noun);
    let id = record.map(|key| {
        let typed = Typed { kind: kinds.ids[key].kind.clone(), list: false, key: Some((key, "name")), new_key: None };
        (kinds.keys.all[key].name.trim_start_matches('_').to_owned(), typed)
    });
    let label =
        PHRASES.one(if LEXICON.labels.written.matches(owner.noun) { "title_column" } else { "name_column" }, &[]);
    let text = Shape { ty: Ty::Text, ..Shape::default() };
    let named = kinds.of(owner, &label, &text, None, 0).filter(|typed| typed.key.is_none());
    id.into_iter().chain(named.map(|typed| (label, typed))).collect()
}
