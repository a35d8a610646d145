//! What a write does to the records, and which calls of it make sense.

use serde_json::{Map, Value as Json};

use super::{Outcome, Role, in_code};
use crate::import::document::{Entry, quoted};
use crate::import::kinds::Kinds;
use crate::import::lexicon::{Deed, LEXICON};
use crate::import::parameters::Parameter;
use crate::import::records::{Column, Entity, KEY, Leaf, Records, WHOLE, layout};
use crate::import::{Plan, Tool, english, fields};

struct Write<'w> {
    tool: &'w Tool,
    parameters: &'w [Parameter<'w>],
    records: &'w Records,
    kinds: &'w Kinds<'w>,
}

pub fn add(Plan { tool, parameters, outcome, .. }: &mut Plan, records: &Records, kinds: &Kinds) {
    let write = Write { tool, parameters, records, kinds };
    match outcome.role.clone() {
        _ if !tool.purpose.writes || matches!(tool.purpose.deed, Deed::Login | Deed::Logout) => {}
        Role::Makes(at) => write.insert(at, outcome),
        Role::ActsOn(at, id) => write.change(at, &id, outcome),
        _ => write.change_each(outcome),
    }
}

fn states<'k>(entity: &Entity, kinds: &'k Kinds) -> impl Iterator<Item = &'k str> + Clone {
    entity.status().map(|column| kinds.all[&column.typed.kind].texts()).into_iter().flatten()
}

/// The status that a tool leaves its record in: by its description, by all of its recorded results, or by its verb.
pub fn new_status(tool: &Tool, entity: &Entity, kinds: &Kinds) -> Option<String> {
    let (purpose, mut states) = (&tool.purpose, states(entity, kinds));
    let is_same =
        |state: &str, other: &str| state.to_lowercase().replace('_', " ") == other.to_lowercase().replace('_', " ");
    let shown = layout::single(tool)
        .item
        .and_then(|item| item.member("status"))
        .map(|status| &status.shape.evidence().values[..]);
    let recorded = if let Some([only]) = shown { only.as_str() } else { None };
    let told =
        purpose.becomes.as_deref().or(recorded).and_then(|told| states.clone().find(|state| is_same(state, told)));
    let (stem, done) = (purpose.verb.trim_end_matches('e'), english::participle(&purpose.verb));
    let by_verb = || {
        states.find(|state| {
            is_same(state, &done) || purpose.deed == Deed::Finish && state.to_lowercase().starts_with(stem)
        })
    };
    told.or_else(by_verb).map(str::to_owned)
}

/// Whether a tool takes its record away. What is moved is no longer where its name, or its id within a scope, points.
pub fn deletes(tool: &Tool, parameters: &[Parameter], records: &Records, role: &Role) -> bool {
    let (purpose, Role::ActsOn(at, _)) = (&tool.purpose, role) else { return false };
    let entity = &records.entities[*at];
    let is_named = entity.key().is_some_and(|key| key.name.ends_with("name"));
    let leaves_scope =
        purpose.verb == "move" && parameters.iter().any(|known| known.has("scope") && !known.is_certain());
    let is_gone = purpose.deed == Deed::Delete
        || purpose.verb == "cancel" && entity.status().is_none()
        || ["move", "rename"].contains(&purpose.verb.as_str()) && (is_named || leaves_scope);
    is_gone && !purpose.elsewhere && (purpose.noun() == entity.noun || !purpose.names_object)
}

impl Write<'_> {
    fn effect(&self, what: &str, entity: &Entity) -> Entry {
        Entry::default()
            .with(what, entity.name.as_str())
            .noting(format!("guess: from \"{} {}\"", self.tool.purpose.verb, entity.noun))
    }

    /// The column that takes an argument, if its cells can be that argument.
    fn column_of(&self, entity: usize, parameter: &Parameter) -> Option<&Column> {
        let name =
            parameter.name().trim_end_matches(|c: char| parameter.is_in_a_list() && (c == '_' || c.is_ascii_digit()));
        let leaf = Leaf { name, shape: &parameter.member.shape, typed: &parameter.typed };
        let essence = self.records.namesake(entity, &leaf).filter(|essence| essence != KEY)?;
        let column = &self.records.entities[entity].columns[&essence];
        let (given, cells) = (&self.kinds.all[&parameter.typed.kind], self.kinds.all.get(&column.typed.kind)?);
        let is_allowed = !cells.is_listed() || given.pool().iter().all(|value| cells.pool().contains(value));
        let is_alike = cells.ty() == given.ty()
            || [("number", "integer"), ("date", "datetime"), ("datetime", "date")].contains(&(cells.ty(), given.ty()));
        let is_same_id = column.typed.key.map(|(key, _)| key) == parameter.key();
        (is_allowed && is_alike && is_same_id && column.typed.list == parameter.typed.list).then_some(column)
    }

    /// Each argument that a record has a column for, with that column.
    fn assignments(&self, entity: usize) -> Vec<(&Parameter<'_>, &Column)> {
        let own = self.parameters.iter().filter(|known| !known.is_in_a_list() && !known.has("same_as"));
        let mut pairs: Vec<_> = own.filter_map(|known| Some((known, self.column_of(entity, known)?))).collect();
        // Where two arguments have one column, the one that users state has it.
        pairs.sort_by_key(|(known, _)| (!known.is_certain(), !known.is_spoken()));
        let mut taken = rustc_hash::FxHashSet::default();
        pairs.retain(|(_, column)| taken.insert(&column.name));
        pairs
    }

    fn final_states(&self, entity: &Entity) -> Vec<String> {
        states(entity, self.kinds).filter(|state| LEXICON.final_states.has(&state.to_lowercase())).map(quoted).collect()
    }

    fn insert(&self, at: usize, outcome: &mut Outcome) {
        let (entity, Some(id)) = (&self.records.entities[at], outcome.returns.keys().next().cloned()) else { return };
        let named = self
            .parameters
            .iter()
            .find(|known| known.typed.new_key == Some(at) && known.is_certain() && !known.typed.list);
        outcome.fits.extend(named.map(|known| format!("{}[{}] == None", entity.name, in_code(known))));
        // Nobody orders what is sold.
        for known in self.parameters.iter().filter(|known| known.is_certain() && !known.typed.list) {
            let Some(other) = known.key().map(|key| &self.records.entities[key]) else { continue };
            let over = self.final_states(other);
            if let Some(status) =
                other.status().filter(|_| (1..states(other, self.kinds).count()).contains(&over.len()))
            {
                outcome.fits.push(format!(
                    "{}[{}].{} not in [{}]",
                    other.name,
                    in_code(known),
                    status.name,
                    over.join(", ")
                ));
            }
        }
        let mut values = Map::new();
        for (essence, column) in &entity.columns {
            let (ty, is_new) = (
                self.kinds.all.get(&column.typed.kind).map_or("", |kind| kind.ty()),
                pattern!("creat|updat|modifi|placed|timestamp").is_match(&column.label),
            );
            let usual = match ty {
                _ if essence == KEY => id.clone(),
                _ if essence.starts_with("_in") => {
                    if column.name.contains(&entity.noun) { "True" } else { "False" }.into()
                }
                _ if column.nullable => "None".into(),
                _ if column.typed.list => "[]".into(),
                "date" if is_new => "today".into(),
                "datetime" if is_new => "moment(today, time(0))".into(),
                "boolean" => if LEXICON.labels.usually_true.matches(&column.label) { "True" } else { "False" }.into(),
                _ if essence == "status"
                    && let Some(state) = self.first_state(entity) =>
                {
                    quoted(state)
                }
                _ => continue,
            };
            values.insert(column.name.clone(), usual.into());
        }
        for (known, column) in self.assignments(at) {
            let usual = values
                .get(&column.name)
                .and_then(Json::as_str)
                .filter(|usual| !known.member.required && *usual != "None");
            let given =
                usual.map_or(in_code(known), |usual| format!("{usual} if {0} == None else {0}", in_code(known)));
            values.insert(column.name.clone(), given.into());
        }
        outcome.effects.push(self.effect("insert", entity).with("values", values));
        self.insert_items(entity, &id, outcome);
    }

    fn first_state(&self, entity: &Entity) -> Option<&str> {
        let mut all = states(entity, self.kinds);
        let shown = layout::single(self.tool)
            .item
            .and_then(|item| item.member("status"))
            .and_then(|status| status.shape.evidence().values.first());
        let opening = all.clone().find(|state| LEXICON.first_states.has(&state.to_lowercase()));
        all.clone().find(|state| shown.is_some_and(|shown| shown == state)).or(opening).or_else(|| all.next())
    }

    /// The objects in a list argument become the rows of the part that has its name.
    fn insert_items(&self, whole: &Entity, id: &str, outcome: &mut Outcome) {
        let mut items: indexmap::IndexMap<&[String], Vec<&Parameter>> = indexmap::IndexMap::new();
        for parameter in self.parameters {
            let place = parameter.member.at.iter().position(|step| step.parse::<usize>().is_ok());
            place
                .into_iter()
                .for_each(|place| items.entry(&parameter.member.at[..=place]).or_default().push(parameter));
        }
        for (at, fields) in items.iter().filter(|(at, fields)| fields[0].member.at.len() > at.len()) {
            let named = whole.parts.get(&fields::essence(&at[at.len() - 2], &whole.noun));
            let Some(&part) = named.or(whole.parts.values().next().filter(|_| whole.parts.len() == 1)) else {
                continue;
            };
            let entity = &self.records.entities[part];
            let pairs: Vec<_> =
                fields.iter().filter_map(|known| Some((*known, self.column_of(part, known)?))).collect();
            let values = |row: &str, value: &dyn Fn(&Parameter) -> String| -> Map<String, Json> {
                let own = [
                    (entity.columns[KEY].name.clone(), format!("between(100000, 999999) * 100 + {row}")),
                    (WHOLE.to_owned(), id.to_owned()),
                ];
                own.into_iter()
                    .chain(pairs.iter().map(|(known, column)| (column.name.clone(), value(known))))
                    .map(|(name, code)| (name, code.into()))
                    .collect()
            };
            outcome
                .effects
                .push(self.effect("insert", entity).with("values", values(&at[at.len() - 1], &|known| in_code(known))));
            let is_further = |(other, fields): &(&&[String], &Vec<&Parameter>)| {
                other[..other.len() - 1] == at[..at.len() - 1] && fields[0].member.at.len() == other.len()
            };
            let further: Vec<String> = items.iter().filter(is_further).map(|(_, fields)| in_code(fields[0])).collect();
            if at[at.len() - 1] == "0" && !further.is_empty() {
                let field = |known: &Parameter| {
                    known.member.at[at.len()..]
                        .iter()
                        .fold("given".to_owned(), |code, step| format!("{code}[{}]", quoted(step)))
                };
                let each = self
                    .effect("insert", entity)
                    .with("each", format!("place, given in enumerate([{}])", further.join(", ")));
                outcome.effects.push(each.with("when", "given != None").with("values", values("place + 10", &field)));
            }
        }
    }

    fn change(&self, at: usize, id: &str, outcome: &mut Outcome) {
        let (purpose, entity) = (&self.tool.purpose, &self.records.entities[at]);
        let (row, becomes) = (format!("{}[{id}]", entity.name), new_status(self.tool, entity, self.kinds));
        // "Cancel a pending order" is for no other.
        let needed = states(entity, self.kinds).find(|state| purpose.object.contains(&state.to_lowercase()));
        if let Some(status) = entity.status().map(|status| format!("{row}.{}", status.name)) {
            let mut over = self.final_states(entity);
            let has_closer = self.kinds.finished.contains(&(entity.source, entity.noun.clone()));
            over.retain(|_| purpose.deed == Deed::Finish || purpose.deed == Deed::Update && has_closer);
            over.extend(becomes.as_deref().map(quoted).filter(|state| !over.contains(state)));
            match needed {
                Some(state) => outcome.requires.push(
                    Entry::default()
                        .with("that", format!("{status} == {}", quoted(state)))
                        .with("refusal", format!("not_{}", state.to_lowercase()))
                        .noting("guess: from its name"),
                ),
                None if (1..states(entity, self.kinds).count()).contains(&over.len()) => {
                    outcome.fits.push(format!("{status} not in [{}]", over.join(", ")))
                }
                None => {}
            }
            // A final state is left to the tools that are there for it.
            let given = self.assignments(at).into_iter().find(|(_, column)| column.label == "status" && has_closer);
            outcome.fits.extend(
                given.map(|(known, _)| format!("{} not in [{}]", in_code(known), self.final_states(entity).join(", "))),
            );
        }
        if deletes(self.tool, self.parameters, self.records, &outcome.role) {
            outcome.ends = true;
            return outcome.effects.push(self.effect("delete", entity).with("key", id));
        }
        let mut values = Map::new();
        let is_parent = |column: &Column| {
            entity.parent.as_ref().is_some_and(|(essence, _)| entity.columns[essence].name == column.name)
        };
        for (known, column) in self
            .assignments(at)
            .into_iter()
            .filter(|(known, column)| !(known.has("context") || is_parent(column) && known.has("draw")))
        {
            let (given, cell) = (in_code(known), format!("{row}.{}", column.name));
            // An update gives no cell the value that it has. Parts of an address may stay.
            let kind = &self.kinds.all[&known.typed.kind];
            let is_choice =
                kind.pool().len() != 1 && !known.has("draw") && known.is_spoken() && purpose.deed != Deed::Finish;
            outcome.fits.extend(is_choice.then(|| format!("{given} != {cell}")));
            let kept = column.nullable && !known.member.required;
            values.insert(
                column.name.clone(),
                if kept { format!("{cell} if {given} == None else {given}") } else { given }.into(),
            );
        }
        values.extend(entity.status().zip(becomes).map(|(status, state)| (status.name.clone(), quoted(&state).into())));
        let place =
            purpose.named.last().filter(|_| purpose.elsewhere).map(|place| format!("_in {}", english::singular(place)));
        if let Some(flag) = place.and_then(|place| entity.columns.get(&place)) {
            let (is_in, is_out) = if purpose.deed == Deed::Delete { ("", "False") } else { ("not ", "True") };
            outcome.fits.push(format!("{is_in}{row}.{}", flag.name));
            values.insert(flag.name.clone(), is_out.into());
        }
        if !values.is_empty() {
            outcome.effects.push(self.effect("set", entity).with("key", id).with("values", values));
        }
        if purpose.deed == Deed::Update {
            self.replace_parts(at, id, outcome);
        }
    }

    /// An update that is given an id which the record's parts hold puts it in their place.
    fn replace_parts(&self, at: usize, id: &str, outcome: &mut Outcome) {
        for new in self.parameters.iter().filter(|known| known.is_certain() && known.key() != Some(at)) {
            let Some((part, column)) =
                new.key().and_then(|key| self.records.held(at, key)).filter(|(part, _)| Some(*part) != new.key())
            else {
                continue;
            };
            let old = self
                .parameters
                .iter()
                .find(|old| old.key() == new.key() && !std::ptr::eq(*old, new) && old.typed.list && new.typed.list);
            let (entity, rows) = (&self.records.entities[part], self.records.rows_in(part, id));
            let (keys, each, value) = match old {
                Some(old) if new.label.starts_with("new ") => {
                    let pairs = format!("before, after in zip({}, {})", in_code(old), in_code(new));
                    (
                        format!("[held._row for held in {rows} if held.{} == before]", column.name),
                        Some(pairs),
                        "after".to_owned(),
                    )
                }
                None if new.label.split(' ').next() == Some(self.tool.purpose.noun()) && !new.typed.list => {
                    (format!("[held._row for held in {rows}]"), None, in_code(new))
                }
                _ => continue,
            };
            let values = Map::from_iter([(column.name.clone(), value.into())]);
            outcome
                .effects
                .push(self.effect("set", entity).with("each", each).with("key", keys).with("values", values));
        }
    }

    /// A tool that deletes, or puts in one state, each record of a list.
    fn change_each(&self, outcome: &mut Outcome) {
        let purpose = &self.tool.purpose;
        let lists =
            self.parameters.iter().filter(|known| known.typed.list && known.member.required && !purpose.elsewhere);
        let named = lists
            .filter_map(|known| Some((known, &self.records.entities[known.key()?])))
            .find(|(_, entity)| entity.noun == purpose.noun());
        let Some((known, entity)) = named else { return };
        if purpose.deed == Deed::Delete {
            outcome.ends = true;
            outcome.effects.push(self.effect("delete", entity).with("key", in_code(known)));
        } else if let Some((status, state)) = entity.status().zip(new_status(self.tool, entity, self.kinds)) {
            let values = Map::from_iter([(status.name.clone(), quoted(&state).into())]);
            outcome.effects.push(self.effect("set", entity).with("key", in_code(known)).with("values", values));
        }
    }
}
