//! What a tool that is no search returns, and what it does to the records.

use indexmap::IndexMap;
use serde_json::{Map, Value as Json};

use super::document::{Entry, quoted};
use super::keys::{Owner, noun_of};
use super::kinds::{Kinds, Typed};
use super::lexicon::{Deed, LEXICON, PHRASES};
use super::parameters::Parameter;
use super::records::{self, Entity, Records};
use super::shape::{Shape, Ty};
use super::{Tool, english};
use crate::pack::identifier;

#[derive(Default)]
pub struct Outcome {
    pub returns: IndexMap<String, Entry>,
    pub effects: Vec<Entry>,
    pub fits: Option<String>,
    /// The columns that tell the user something new.
    pub news: Vec<String>,
    /// The records whose ids it gives, other than those that it was given.
    pub gives: Vec<usize>,
    /// The column that holds the id of the record that it makes.
    pub made: Option<String>,
}

struct Call<'c> {
    tool: &'c Tool,
    parameters: &'c [Parameter<'c>],
    /// The record that it reads or changes, and the argument that names it.
    subject: Option<(&'c Entity, String)>,
    /// The record that it makes.
    makes: Option<usize>,
}

pub fn of(tool: &Tool, parameters: &[Parameter], records: &Records, kinds: &mut Kinds) -> Outcome {
    let purpose = &tool.purpose;
    let is_subject = |known: &&Parameter| {
        known.is_certain()
            && !known.typed.list
            && known.key().is_some_and(|key| kinds.keys.all[key].noun == purpose.noun())
    };
    let subject = parameters.iter().find(is_subject).filter(|_| !purpose.elsewhere);
    let subject =
        subject.and_then(|known| Some((&records.entities[known.key()?], identifier(known.name()).to_string())));
    let named =
        parameters.iter().filter(|known| known.is_spoken() && !known.typed.list).find_map(|known| known.typed.new_key);
    let creates = purpose.deed == Deed::Create && !purpose.elsewhere && !purpose.plural && subject.is_none();
    let makes = named.or_else(|| kinds.keys.of_noun(tool.definition.source, purpose.noun())).filter(|_| creates);
    let call = Call { tool, parameters, subject, makes };
    let mut outcome = Outcome::default();
    for (name, typed) in call.columns(kinds) {
        call.add_column(name, typed, kinds, &mut outcome);
    }
    if outcome.returns.is_empty() {
        let entry = Entry::default().with("kind", "text").with("draw", quoted(&PHRASES.one("acknowledgement", &[])));
        outcome.returns.insert("result".into(), entry);
    }
    if purpose.writes {
        call.add_effects(records, kinds, &mut outcome);
    }
    outcome
}

impl Call<'_> {
    fn columns(&self, kinds: &mut Kinds) -> Vec<(String, Typed)> {
        let (purpose, owner) = (&self.tool.purpose, self.tool.owner());
        let text = Shape { ty: Ty::Text, ..Shape::default() };
        let mut columns = match &self.tool.definition.output {
            Some(output) if output.single().ty == Ty::Object => {
                let titled = noun_of("", output, owner.noun);
                let noun = if kinds.keys.of_noun(owner.source, &titled).is_some() { &titled } else { owner.noun };
                records::columns_of(Owner { noun, ..owner }, output.single(), kinds)
            }
            Some(output) if !purpose.writes => kinds
                .of(owner, "result", output, None, 0)
                .map(|typed| ("result".to_owned(), typed))
                .into_iter()
                .collect(),
            _ if purpose.writes => Vec::new(),
            _ if self.subject.is_some() && purpose.deed == Deed::Get => records::made_up_columns(owner, kinds),
            _ => Vec::new(),
        };
        if self.tool.definition.output.is_none() && purpose.deed == Deed::Get && self.subject.is_some() {
            let name = PHRASES.one("details_column", &[]);
            columns.extend(kinds.of(owner, &name, &text, None, 0).map(|typed| (name, typed)));
        }
        // Without an output schema, a tool that makes a record is taken to return its id.
        if let Some(key) = self.makes.filter(|_| self.tool.definition.output.is_none()) {
            let typed =
                Typed { kind: kinds.ids[key].kind.clone(), list: false, key: Some((key, "name")), new_key: None };
            columns.insert(0, (kinds.keys.all[key].name.trim_start_matches('_').to_owned(), typed));
        }
        columns
    }

    fn add_column(&self, name: String, mut typed: Typed, kinds: &Kinds, outcome: &mut Outcome) {
        let (purpose, label) = (&self.tool.purpose, english::label(&name));
        let key = typed.key.map(|(key, _)| key);
        let namesake = self.parameters.iter().find(|known| identifier(known.name()) == name || known.name() == name);
        let same_id = self.parameters.iter().find(|known| key.is_some() && known.key() == key && known.is_certain());
        let in_record = self.subject.as_ref().and_then(|(record, id)| {
            let alike = record
                .columns
                .get(&name)
                .is_some_and(|own| own.typed.kind == typed.kind && own.typed.list == typed.list);
            record.cell(&format!("{}[{id}]", record.name), &name).filter(|_| alike)
        });
        let (is_status, ty) = (LEXICON.labels.status.matches(&label), kinds.all[&typed.kind].ty());
        let shows_record = self.tool.definition.output.as_ref().is_some_and(|output| output.single().members.len() > 2);
        let (mut entry, mut is_news) = (Entry::default(), false);
        let draw = match (namesake, same_id) {
            _ if key.is_some() && key == self.makes && !typed.list && outcome.made.is_none() => {
                let named = self.parameters.iter().find(|known| known.typed.new_key == key && known.is_certain());
                outcome.gives.extend(key);
                outcome.made = Some(name.clone());
                named.map(|known| identifier(known.name()).to_string()).or_else(|| Some(kinds.ids[key?].fresh.clone()))
            }
            (Some(given), _) => {
                let kept = in_record.filter(|_| given.typed.kind == typed.kind && given.typed.list == typed.list);
                (typed, is_news) = (given.typed.clone(), false);
                let given_name = identifier(given.name());
                entry.set("nullable", !given.member.required && !given.has("default") && kept.is_none());
                Some(
                    kept.filter(|_| !given.is_certain()).map_or(given_name.to_string(), |cell| {
                        format!("{cell} if {given_name} == None else {given_name}")
                    }),
                )
            }
            (None, Some(given)) => {
                let given_name = identifier(given.name());
                is_news = given.typed.list && !purpose.writes;
                Some(match (given.typed.list, typed.list) {
                    (true, true) => format!("[{given_name}[0]]"),
                    (true, false) => format!("{given_name}[0]"),
                    (false, true) => format!("[{given_name}]"),
                    (false, false) => given_name.to_string(),
                })
            }
            _ if typed.list => {
                is_news = !purpose.writes;
                outcome.gives.extend(key.filter(|_| !typed.list));
                in_record
            }
            _ if ty == "boolean" && pattern!("^(success|ok)|login|^status$").is_match(&label) => {
                is_news = !purpose.writes;
                Some("True".to_owned())
            }
            _ if ty == "boolean" && pattern!("truncated|error|more$").is_match(&label) => Some("False".to_owned()),
            _ if is_status && ty == "text" && self.makes.is_some() && shows_record => {
                kinds.all[&typed.kind].pool().first().and_then(Json::as_str).map(quoted)
            }
            _ if purpose.writes
                && ty == "text"
                && LEXICON.labels.acknowledgement.matches(&label)
                && !(shows_record && in_record.is_some()) =>
            {
                let ending = self.final_state(kinds).filter(|_| is_status).map(|(_, state, _)| state);
                typed.kind = "text".into();
                Some(quoted(&ending.unwrap_or_else(|| PHRASES.one("acknowledgement", &[]))))
            }
            _ => {
                is_news = !purpose.writes || !shows_record;
                outcome.gives.extend(key);
                in_record
            }
        };
        if let Some((_, evidence)) = typed.key.filter(|_| outcome.gives.last() == key.as_ref()) {
            entry.note = format!("link: by its {evidence}");
        }
        let mut keys = Entry::default().with("kind", typed.kind).with("list", typed.list).with("draw", draw).keys;
        keys.append(&mut entry.keys);
        outcome.news.extend(is_news.then(|| name.clone()));
        outcome.returns.insert(name, Entry { keys, ..entry });
    }

    /// The subject's status column, the state that this tool's verb puts it in, and all states that are final.
    fn final_state(&self, kinds: &Kinds) -> Option<(&str, String, Vec<String>)> {
        let (name, column) = self.subject.as_ref().filter(|_| self.tool.purpose.deed == Deed::Finish)?.0.status()?;
        let states = kinds.all[&column.typed.kind].pool().iter().filter_map(Json::as_str);
        let stem = self.tool.purpose.verb.trim_end_matches('e');
        let state = states.clone().find(|state| state.to_lowercase().starts_with(stem))?;
        let over = states.filter(|other| *other == state || LEXICON.final_states.has(&other.to_lowercase()));
        Some((name, state.to_owned(), over.map(quoted).collect()))
    }

    /// The arguments, and the fields of an object among them, that have a column of the record.
    fn assignments(&self, record: &Entity, kinds: &Kinds) -> Map<String, Json> {
        let mut values = Map::new();
        let mut assign = |name: &str, kind: &str, list: bool, expression: String| {
            let column = record.columns.get(name).filter(|_| record.key.as_deref() != Some(name));
            if column.is_some_and(|column| column.typed.kind == kind && column.typed.list == list) {
                values.insert(record.written(name), expression.into());
            }
        };
        for parameter in self.parameters {
            let (given, Typed { kind, list, .. }) = (identifier(parameter.name()), &parameter.typed);
            assign(parameter.name(), kind, *list, given.to_string());
            // `name[…]` would be read as a row of the entity of that name.
            let is_entity = kinds.keys.of_noun(self.tool.definition.source, &given).is_some();
            let fields =
                kinds.all[kind].entry.keys.get("fields").and_then(Json::as_object).filter(|_| !list && !is_entity);
            for (name, field) in fields.into_iter().flatten() {
                assign(
                    name,
                    field["kind"].as_str().unwrap_or_default(),
                    field["list"] == true,
                    format!("{given}[{}]", quoted(name)),
                );
            }
        }
        values
    }

    fn add_effects(&self, records: &Records, kinds: &Kinds, outcome: &mut Outcome) {
        let purpose = &self.tool.purpose;
        let effect = |what: &str, record: &Entity| {
            Entry::default()
                .with(what, record.name.as_str())
                .noting(format!("guess: from \"{} {}\"", purpose.verb, record.noun))
        };
        if let Some(key) = self.makes {
            let record = &records.entities[key];
            let named = self
                .parameters
                .iter()
                .find(|known| known.typed.new_key == Some(key) && known.is_certain() && !known.typed.list);
            let named = named.map(|known| identifier(known.name()).to_string());
            outcome.fits = named.as_ref().map(|name| format!("{}[{name}] == None", record.name));
            let Some(id) = named.or_else(|| outcome.made.clone().filter(|name| identifier(name) == name)) else {
                return;
            };
            let mut values = Map::from_iter([(record.key.clone().unwrap_or_default(), id.into())]);
            if let Some((name, column)) = record.status() {
                let first = kinds.all[&column.typed.kind].pool().first().and_then(Json::as_str);
                values.extend(first.map(|state| (record.written(name), quoted(state).into())));
            }
            values.extend(self.assignments(record, kinds));
            outcome.effects.push(effect("insert", record).with("values", values));
        }
        let Some((record, id)) = &self.subject else { return };
        let renames = ["move", "rename"].contains(&purpose.verb.as_str())
            && record.key.as_ref().is_some_and(|key| key.ends_with("name"));
        let mut values = self.assignments(record, kinds);
        if let Some((name, state, over)) = self.final_state(kinds) {
            values.insert(record.written(name), quoted(&state).into());
            outcome.fits = record
                .cell(&format!("{}[{id}]", record.name), name)
                .map(|cell| format!("{cell} not in [{}]", over.join(", ")));
        } else if purpose.deed == Deed::Finish && purpose.verb == "cancel" || purpose.deed == Deed::Delete || renames {
            return outcome.effects.push(effect("delete", record).with("key", id.as_str()));
        }
        if !values.is_empty() {
            outcome.effects.push(effect("set", record).with("key", id.as_str()).with("values", values));
        }
    }
}
