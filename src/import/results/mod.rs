//! What each tool returns, in its own shape, and what it does to the records.

mod blank;
mod cells;
mod columns;
mod drawing;
mod effects;
mod inner;
mod template;

use indexmap::IndexMap;

use self::template::{Holder, Row, Template};
use super::document::Entry;
use super::keys::{Owner, noun_of};
use super::kinds::{Kinds, Typed};
use super::lexicon::{Deed, LEXICON};
use super::parameters::Parameter;
use super::records::{Column, KEY, Leaf, Narrowed, Records, layout};
use super::shape::Shape;
use super::{Plan, Tool, fields};
use crate::base::value::python::CODE_LIMIT;
use crate::engine::pack::identifier;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Role {
    /// It searches an entity.
    Lists(usize),
    /// It returns one row of an entity, by its id or by other cells.
    Finds(usize),
    /// It returns the record that an argument names, from whatever scope.
    Reads(usize, String),
    Makes(usize),
    /// It changes, or works something out from, the record that an argument names.
    ActsOn(usize, String),
    #[default]
    Acts,
}

/// Something new that a result tells the user.
pub struct Fact {
    /// Its column.
    pub name: String,
    pub label: String,
    pub called: Option<String>,
    pub description: String,
    pub typed: Typed,
    pub nullable: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub role: Role,
    pub narrowed: Narrowed,
    /// The names of its rows' columns.
    pub shows: Vec<String>,
    pub shape: Option<String>,
    pub returns: IndexMap<String, Entry>,
    pub requires: Vec<Entry>,
    pub effects: Vec<Entry>,
    pub fits: Vec<String>,
    pub news: Vec<Fact>,
    /// The records whose ids it gives, other than those that it was given.
    pub gives: Vec<usize>,
    /// The column that holds the id of the record that it makes, if the user is shown that.
    pub made: Option<String>,
    /// The argument that names the record which it reads or changes.
    pub subject: Option<String>,
    /// Some of its news is drawn afresh for each call, and is no cell of that record.
    pub improvises: bool,
    /// It takes its record away.
    pub ends: bool,
}

impl Fact {
    fn of(Column { name, label, called, description, typed, nullable, .. }: &Column) -> Self {
        let (name, label, called, description) = (name.clone(), label.clone(), called.clone(), description.clone());
        Self { name, label, called, description, typed: typed.clone(), nullable: *nullable }
    }
}

impl Role {
    pub fn entity(&self) -> Option<usize> {
        match self {
            Self::Lists(at) | Self::Finds(at) | Self::Reads(at, _) | Self::Makes(at) | Self::ActsOn(at, _) => Some(*at),
            Self::Acts => None,
        }
    }
}

fn in_code(parameter: &Parameter) -> String {
    identifier(parameter.name()).to_string()
}

/// The records whose ids stand in an object, or that a bare value is an id of.
fn keys_in(owner: Owner, name: &str, shape: &Shape, kinds: &Kinds) -> Vec<usize> {
    if shape.members.is_empty() {
        let by_noun =
            || kinds.keys.of_noun(owner.source, owner.noun).filter(|key| kinds.keys.all[*key].shape.ty == shape.ty);
        let key =
            kinds.keys.find(owner, name, shape).map(|(key, _)| key).or_else(|| kinds.key_by_values(owner, name, shape));
        return Vec::from_iter(key.or_else(by_noun));
    }
    let scalars = shape.members.iter().filter(|member| member.shape.is_scalar());
    scalars.filter_map(|member| Some(kinds.keys.find(owner, &member.name, &member.shape)?.0)).collect()
}

fn role(tool: &Tool, parameters: &[Parameter], records: &mut Records, kinds: &mut Kinds) -> Role {
    let (purpose, source, keys) = (&tool.purpose, tool.definition.source, kinds.keys);
    let ids = || parameters.iter().filter(|known| known.is_certain() && !known.typed.list && known.key().is_some());
    let record_in = |layout: &layout::Layout| {
        let Some(item) = layout.item.filter(|item| item.is_scalar() || !item.members.is_empty()) else {
            return keys
                .of_noun(source, purpose.noun())
                .or_else(|| purpose.object.iter().find_map(|noun| keys.of_noun(source, noun)));
        };
        let titled = Some(noun_of("", item, purpose.noun())).filter(|noun| keys.of_noun(source, noun).is_some());
        // The ids that a log shows for "product types" are those of products.
        let is_id = !item.evidence().forms.is_empty() && keys.of_noun(source, purpose.noun()).is_none();
        let named = purpose.object.iter().find(|noun| is_id && keys.of_noun(source, noun).is_some());
        let noun = titled.or(named.cloned()).unwrap_or_else(|| purpose.noun().to_owned());
        let found = keys_in(Owner { noun: &noun, ..tool.owner() }, layout.path.last().unwrap_or(&""), item, kinds);
        let own = found.iter().find(|key| keys.all[**key].noun == noun);
        own.or(found.iter().find(|key| {
            item.members.len() < 2
                || purpose.object.contains(&keys.all[**key].noun) && ids().all(|known| known.key() != Some(**key))
        }))
        .copied()
    };
    if let Some(layout) = layout::listed(tool) {
        let record = record_in(&layout).filter(|record| ids().all(|known| known.key() != Some(*record)));
        // The lines of one file are no rows to choose among.
        if record.is_some() || layout.item.is_none_or(|item| !item.is_scalar()) {
            return Role::Lists(record.unwrap_or_else(|| records.rows_of(tool, kinds)));
        }
    }
    let layout = layout::single(tool);
    let returned = record_in(&layout);
    let is_named = |known: &&Parameter, noun: &str| known.key().is_some_and(|key| keys.all[key].noun == noun);
    let subject = purpose.object.iter().rev().find_map(|noun| {
        ids().filter(|known| is_named(known, noun)).min_by_key(|known| LEXICON.labels.relative.matches(&known.label))
    });
    if purpose.deed == Deed::Create
        && !purpose.elsewhere
        && !purpose.plural
        && !ids().any(|known| is_named(&known, purpose.noun()) && known.member.required)
    {
        let named = parameters
            .iter()
            .filter(|known| known.is_spoken() && !known.typed.list)
            .find_map(|known| known.typed.new_key);
        // Booking a flight makes a booking.
        let is_new = |key: &usize| parameters.iter().all(|known| known.key() != Some(*key) || !known.is_certain());
        let other = || {
            keys_in(tool.owner(), "", layout.item.filter(|item| (1..6).contains(&item.members.len()))?, kinds)
                .into_iter()
                .find(is_new)
        };
        let made = named
            .or(returned.filter(|key| keys.all[*key].noun == purpose.noun() || layout.item.is_some()).filter(is_new));
        if let Some(made) = made
            .or(keys.of_noun(source, purpose.noun()))
            .or_else(other)
            .or(records.other(source, &purpose.object.join(" ")))
        {
            records.number_rows(made, kinds);
            return Role::Makes(made);
        }
    }
    if purpose.finds_one
        && subject.is_none()
        && let Some(record) = returned.filter(|record| ids().all(|known| known.key() != Some(*record)))
    {
        return Role::Finds(record);
    }
    // "The contents of a file" are the file's.
    let is_of_no_other = keys.of_noun(source, purpose.noun()).is_none()
        && purpose.deed != Deed::Delete
        && tool.definition.route.is_none();
    let sole = ids().next().filter(|_| ids().count() == 1 && is_of_no_other && purpose.deed != Deed::Create);
    let Some((known, record)) = subject.or(sole).and_then(|known| Some((known, known.key()?))) else {
        return Role::Acts;
    };
    let is_whole = purpose.deed == Deed::Get
        && keys.all[record].noun == purpose.noun()
        && layout.item.is_none_or(|item| !item.members.is_empty());
    let is_parent = |other: &Parameter| {
        other.key().is_some() && other.key() == records.entities[record].parent.as_ref().map(|(_, parent)| *parent)
    };
    let is_plain = parameters
        .iter()
        .all(|other| std::ptr::eq(other, known) || !other.is_spoken() && !other.has("scope") || is_parent(other));
    match (is_whole, is_plain) {
        (true, true) => Role::Finds(record),
        (true, false) => Role::Reads(record, in_code(known)),
        (false, _) => Role::ActsOn(record, in_code(known)),
    }
}

/// Listings come first, the plainest of a noun before the others, since they decide what a record is.
pub fn settle(plans: &mut [Plan], kinds: &mut Kinds) -> Records {
    let mut records = Records::new(kinds);
    let mut order: Vec<&mut Plan> = plans.iter_mut().collect();
    order.sort_by_cached_key(|plan| {
        let (purpose, certain) =
            (&plan.tool.purpose, plan.parameters.iter().filter(|known| known.is_certain()).count());
        (purpose.writes, layout::listed(plan.tool).is_none(), purpose.object.len(), certain)
    });
    for plan in &mut order {
        plan.outcome.role = role(plan.tool, &plan.parameters, &mut records, kinds);
        Template::learn(plan, &mut records, kinds);
    }
    for plan in order.iter().filter(|plan| plan.tool.purpose.writes) {
        keep_arguments(plan, &mut records, kinds);
    }
    for plan in order.iter().filter(|plan| plan.tool.definition.output.is_none()) {
        if let Role::Lists(at) | Role::Finds(at) | Role::Reads(at, _) = plan.outcome.role {
            records.make_up_columns(at, kinds);
        }
    }
    for Plan { tool, parameters, outcome, .. } in order.iter_mut().map(|plan| &mut **plan) {
        if let Role::Lists(at) | Role::Finds(at) = outcome.role {
            outcome.narrowed = records.narrow(at, tool, parameters, outcome.role == Role::Finds(at), kinds);
            let end = |label: &str| {
                parameters.iter().find(|known| known.member.required && known.label.starts_with(label)).map(in_code)
            };
            outcome.fits.extend(end("origin").zip(end("destination")).map(|(from, to)| format!("{from} != {to}")));
        }
    }
    for plan in &mut order {
        Template::write(plan, &mut records, kinds);
        plan.outcome.shape.take_if(|shape| shape.len() >= CODE_LIMIT - 8);
    }
    for plan in order.into_iter().filter(|plan| !matches!(plan.outcome.role, Role::Lists(_) | Role::Finds(_))) {
        drawing::agree(plan, &records, kinds);
        effects::add(plan, &records, kinds);
    }
    // A user takes whichever record a result shows, and that would seldom be one of the dialogue's own split.
    let shown = plans.iter().filter(|plan| !plan.tool.purpose.writes).flat_map(|plan| plan.outcome.gives.clone());
    // A split's few records may have none in the one state that a tool needs.
    let choosy = plans.iter().filter(|plan| !plan.outcome.requires.is_empty());
    for key in shown.chain(choosy.filter_map(|plan| plan.outcome.role.entity())) {
        kinds.all[&kinds.ids[key].kind].entry.keys.insert("holdout".into(), false.into());
    }
    records.finish(kinds);
    records
}

/// Gives a record a column for each value that a write gives it, so that the value can be read back.
fn keep_arguments(Plan { tool, parameters, outcome, .. }: &Plan, records: &mut Records, kinds: &mut Kinds) {
    let (Role::Makes(at) | Role::ActsOn(at, _)) = outcome.role else { return };
    let sets = outcome.role == Role::Makes(at) || tool.purpose.deed == Deed::Update;
    for parameter in
        parameters.iter().filter(|known| !known.has("context") && known.ty != "object" && !known.is_in_a_list())
    {
        let leaf = Leaf { name: parameter.name(), shape: &parameter.member.shape, typed: &parameter.typed };
        let entity = &records.entities[at];
        let essence = leaf.essence(&entity.noun);
        let is_secret = LEXICON.privacy.secret.matches(&parameter.label);
        let is_made_up = entity.shown.is_empty()
            && sets
            && parameter.is_spoken()
            && !parameter.has("scope")
            && !is_secret
            && !(parameter.typed.list && parameter.key().is_some());
        let is_shown = entity.shown.iter().any(|shown| *shown == essence || fields::is_short_for(&essence, shown));
        if records.namesake(at, &leaf).is_none() && (is_made_up || is_shown) && parameter.key() != Some(at) {
            records.entities[at].add(&essence, Column { nullable: parameter.typed.is_unknown, ..leaf.column() });
        }
    }
    // A status that a tool sets is one that others can show.
    let entity = &records.entities[at];
    if entity.shown.is_empty() && entity.status().is_none() {
        let (shape, noun) = (Shape { ty: super::shape::Ty::Text, ..Shape::default() }, entity.noun.clone());
        let typed = kinds.of(Owner { noun: &noun, ..tool.owner() }, "status", &shape, None);
        records.column_for(at, &Leaf { name: "status", shape: &shape, typed: &typed }, true, kinds);
    }
    // What a new record is not given, it does not have.
    let entity = &mut records.entities[at];
    let label = entity.label().map(str::to_owned);
    for (essence, column) in entity.columns.iter_mut().filter(|_| outcome.role == Role::Makes(at)) {
        let is_given = parameters
            .iter()
            .any(|known| known.is_certain() && fields::essence(known.name(), &entity.noun) == *essence);
        column.nullable |=
            essence != KEY && Some(essence) != label.as_ref() && !is_given && kinds.all[&column.typed.kind].is_free();
    }
}

impl Holder {
    /// A row that a variable or a lookup gives.
    fn row(entity: usize, code: String, id: Option<String>) -> Self {
        Self::Row(Row { entity, code, id, ..Row::default() })
    }
}
