//! Each tool's parameters: their kinds, and how users come to state them.

mod essentials;
mod scopes;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

pub use self::essentials::complete;
use self::essentials::insist_on_essentials;
pub use self::scopes::{parents, share_scopes};
use crate::engine::pack::identifier;
use crate::import::document::Entry;
use crate::import::evidence::Witness;
use crate::import::keys::Owner;
use crate::import::kinds::{self, Kinds, Typed};
use crate::import::lexicon::{Deed, LEXICON};
use crate::import::shape::{Member, Ty};
use crate::import::stock::Facets;
use crate::import::{Tool, english};

/// Beyond this many optional parameters, the later ones are stated less often.
const USUAL_OPTIONS: usize = 6;

pub struct Parameter<'t> {
    pub member: &'t Member,
    pub label: String,
    pub typed: Typed,
    /// Its kind's type, as a pack names it.
    pub ty: String,
    pub entry: Entry,
    /// Its phrases.
    pub words: Entry,
    /// It is optional, and users would state it if its values were known.
    pub lacks_values: bool,
    /// No request does without it, though the schema says that one may.
    is_essential: bool,
}

impl Parameter<'_> {
    pub fn name(&self) -> &str {
        &self.member.name
    }

    pub fn key(&self) -> Option<usize> {
        self.typed.key.map(|(key, _)| key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.entry.keys.contains_key(key)
    }

    /// Whether every request for its tool has it.
    pub fn is_certain(&self) -> bool {
        self.member.required || self.entry.keys.get("said") == Some(&json!(true))
    }

    /// Whether one id from a result would do for it.
    pub fn takes_one(&self) -> bool {
        self.entry.keys.get("items").is_none_or(|counts| counts[0] == 1) && !self.has("several")
    }

    pub fn is_spoken(&self) -> bool {
        !self.has("context") && self.entry.keys.get("weight") != Some(&json!(0))
    }

    pub fn is_in_a_list(&self) -> bool {
        self.member.at.iter().any(|step| step.parse::<usize>().is_ok())
    }

    /// Has users always state it.
    pub fn insist(&mut self) {
        self.entry.keys.shift_remove("weight");
        self.entry.set("said", true);
    }

    pub fn silence(&mut self) {
        if !self.member.required {
            self.entry.keys.shift_remove("said");
            self.entry.set("weight", 0);
        }
    }

    /// Takes its values from a column, which is all the evidence that it needs.
    pub fn adopt(&mut self, kind: &str) {
        (self.typed.kind, self.typed.is_unknown) = (kind.to_owned(), false);
        self.entry.set("kind", kind);
        if std::mem::take(&mut self.lacks_values) {
            self.entry.keys.shift_remove("weight");
            self.entry.set("said", self.is_essential);
        }
    }
}

fn is_noted(member: &Member) -> bool {
    let evidence = member.shape.single().evidence();
    evidence.witness == Witness::Notes || !evidence.phrases.is_empty()
}

/// Whether a user might state an optional member.
fn is_sayable(member: &Member, label: &str) -> bool {
    let single = member.shape.single();
    let is_at_odds = single.ty == Ty::Boolean && single.values.iter().any(|value| !value.is_boolean());
    let has_no_choice = is_at_odds || single.values.len() == 1 && !single.is_tag;
    !member.shape.unsaid
        && member.shape.longest != Some(0)
        && (is_noted(member) || !has_no_choice && !LEXICON.labels.plumbing.matches(label))
}

/// A tool's parameters, or the name of a required one that another has the same name as in code.
pub fn of<'t>(tool: &'t Tool, kinds: &mut Kinds) -> Result<Vec<Parameter<'t>>, &'t str> {
    let (purpose, mut parameters, mut in_code) = (&tool.purpose, Vec::<Parameter>::new(), FxHashSet::default());
    let makes = (purpose.deed == Deed::Create && !purpose.elsewhere).then(|| purpose.noun());
    for member in &tool.definition.input.members {
        if !in_code.insert(identifier(&member.name)) {
            if member.required {
                return Err(&member.name);
            }
            continue;
        }
        let in_route = tool.noun_in_route(&member.name);
        let mut owner = Owner { noun: in_route.as_deref().unwrap_or(purpose.noun()), ..tool.owner() };
        // Who logs in is no record to act on, so a login is of no catalog's ids.
        if purpose.deed == Deed::Login {
            owner.source = usize::MAX;
        }
        let mut typed = kinds.of(owner, &member.name, &member.shape, makes.filter(|_| in_route.is_none()));
        // The name that a search is given is no record's own, but a part of several.
        if purpose.deed == Deed::List && member.name == "name" && typed.key.is_some() {
            typed = kinds.of(owner, "query", &member.shape, None);
        }
        let (kind, label) = (&kinds.all[&typed.kind], english::label(&member.name));
        let mut entry = Entry::default()
            .with("kind", typed.kind.as_str())
            .with("list", typed.list)
            .with("required", member.required);
        let is_dotted = member.at.iter().any(|step| step.contains('.'));
        entry.set(
            "at",
            (!member.at.is_empty()).then(|| if is_dotted { json!(member.at) } else { json!(member.at.join(".")) }),
        );
        let default = kinds::default_of(&member.shape, kind).filter(|_| !member.required && typed.key.is_none());
        entry.keys.extend(default.map(|default| ("default".to_owned(), default)));
        let compares = ["compare", "filter", "sort", "rank"].contains(&purpose.verb.as_str()) && typed.key.is_some();
        let is_series =
            typed.key.is_none() && matches!(member.shape.single().ty, Ty::Integer | Ty::Number) && !kind.is_listed();
        let fewest = 1 + usize::from(member.required && (compares || is_series));
        entry.set("items", kinds::item_counts(&member.shape, fewest).map(Vec::from));
        if let Some((key, evidence)) = typed.key {
            entry.note = format!("link: its {evidence} says which {} it is", kinds.keys.all[key].noun);
        }
        let is_made_id =
            typed.new_key.is_some_and(|key| kinds.keys.all[key].form != "name") || makes.is_some() && label == "ID";
        let is_unusual = makes.is_some() && pattern!("status$|^complete").is_match(&label)
            || kind.ty() == "boolean"
            || LEXICON.labels.limit.matches(&label);
        let has_no_choice = kind.pool().len() == 1 && entry.keys.get("default") == kind.pool().first();
        // A reply has the subject of what it answers, and nobody readies only the past.
        let is_implied =
            is_reply(tool) && label == "subject" || purpose.deed == Deed::Prepare && LEXICON.labels.end.matches(&label);
        // A made-up title would not fit the category that is drawn for it.
        let is_arbitrary = purpose.deed == Deed::List
            && LEXICON.labels.written.matches(purpose.noun())
            && LEXICON.labels.verdict.matches(&label)
            && !is_noted(member);
        let is_sayable = is_sayable(member, &label) && !is_made_id && !has_no_choice && !is_implied && !is_arbitrary;
        // Nobody asks for a sum to be worked out, or for code to be run, and keeps it back.
        if member.required && ["code", "expression", "sql", "command"].contains(&kind.stock.as_str()) {
            entry.set("said", true);
        }
        let lacks_values = !member.required && is_sayable && (typed.is_unknown || kind.is_vague);
        let (ty, words) = (kind.ty().to_owned(), Entry::default());
        let mut parameter = Parameter { member, label, typed, ty, entry, words, lacks_values, is_essential: false };
        if !is_sayable || lacks_values {
            parameter.silence();
        } else if !member.required
            && (parameters.iter().filter(|known| known.is_spoken()).count() >= USUAL_OPTIONS || is_unusual)
        {
            parameter.entry.set("weight", 0.3);
        }
        parameters.push(parameter);
    }
    insist_on_essentials(tool, &mut parameters, kinds);
    keep_to_one_person(tool, &mut parameters, kinds);
    place_dates(tool, &mut parameters);
    join_twins(&mut parameters);
    Ok(parameters)
}

fn is_reply(tool: &Tool) -> bool {
    tool.purpose.verb == "reply" || tool.purpose.noun() == "reply"
}

/// A person who is named by a handle is given no other person's name or address.
fn keep_to_one_person(tool: &Tool, parameters: &mut [Parameter], kinds: &Kinds) {
    let is_handle = |known: &Parameter| known.is_certain() && known.label == "username";
    let is_personal = |known: &Parameter| Facets::of(&kinds.all[&known.typed.kind].stock) == Some(Facets::Person);
    let is_other = |known: &Parameter| known.is_spoken() && !known.is_certain() && !is_personal(known);
    let is_record = |known: &Parameter| is_handle(known) && known.key().or(known.typed.new_key).is_some();
    if tool.purpose.writes && parameters.iter().any(is_record) && parameters.iter().any(is_other) {
        parameters.iter_mut().filter(|known| !known.is_certain() && is_personal(known)).for_each(Parameter::silence);
    }
}

/// Users leave a page size, a format, an account and the like as they are, unless a note says how they put one.
pub fn silence_settings(tool: &Tool, parameters: &mut [Parameter]) {
    let (labels, purpose) = (&LEXICON.labels, &tool.purpose);
    let is_setting = |known: &Parameter| match known.ty.as_str() {
        _ if known.has("column") || known.key().is_some() => false,
        "boolean" if purpose.deed == Deed::Update => false,
        "boolean" => !purpose.writes || purpose.deed == Deed::Prepare || known.member.shape.description.is_empty(),
        _ if purpose.deed == Deed::Create && labels.status.matches(&known.label) => true,
        _ => {
            known.has("scope")
                || purpose.deed != Deed::Update
                    && [&labels.limit, &labels.presentation, &labels.scope].iter().any(|set| set.matches(&known.label))
        }
    };
    for parameter in parameters.iter_mut().filter(|known| !known.has("said") && !is_noted(known.member)) {
        let mut slots = tool.asked.iter().flat_map(|phrase| super::notes::slots(phrase));
        if is_setting(parameter) && slots.all(|slot| slot != parameter.name()) {
            parameter.silence();
        }
    }
}

/// A search looks back, anything else ahead, and an end comes after its start. An end is no whole number of weeks ago,
/// since nobody says "before exactly three weeks ago".
fn place_dates(tool: &Tool, parameters: &mut [Parameter]) {
    let is_date = |parameter: &Parameter| parameter.ty.starts_with("date") && parameter.is_spoken();
    let looks_ahead = pattern!(
        r"(?i)flight|travel|book|reserv|hotel|forecast|availab|upcoming|appointment|schedul|depart|event|trip"
    );
    let looks_back =
        (!tool.purpose.writes || tool.purpose.deed == Deed::Prepare) && !looks_ahead.is_match(&tool.definition.summary);
    let start = parameters.iter().position(|known| is_date(known) && LEXICON.labels.start.matches(&known.label));
    let start = start.map(|at| (at, parameters[at].name().to_owned(), parameters[at].is_certain()));
    for (at, parameter) in parameters.iter_mut().enumerate().filter(|(_, parameter)| is_date(parameter)) {
        let start = start.as_ref().filter(|start| start.0 != at && LEXICON.labels.end.matches(&parameter.label));
        let days = match start {
            _ if parameter.label.contains("birth") => [-20_000, -7_000],
            Some(_) if looks_back => [-34, -29],
            None if looks_back => [-80, -35],
            Some((place, name, true)) if *place < at => {
                parameter.entry.set("after", name.as_str());
                [1, 7]
            }
            Some(_) => [31, 45],
            None => [1, 30],
        };
        parameter.entry.set("days", json!(days));
    }
}

/// Two optional parameters that people would call the same are one to the scorer.
fn join_twins(parameters: &mut [Parameter]) {
    let mut first: FxHashMap<(String, String, bool), String> = FxHashMap::default();
    let mut order: Vec<&mut Parameter> = parameters.iter_mut().collect();
    order.retain(|parameter| parameter.ty != "object");
    order.sort_by_key(|parameter| !parameter.member.required);
    for parameter in order {
        let is_limit = parameter.ty == "integer" && LEXICON.labels.limit.matches(&parameter.label);
        let is_query = parameter.ty == "text" && LEXICON.labels.query.matches(&parameter.label);
        let called = if is_limit {
            "limit"
        } else if is_query {
            "query"
        } else {
            &parameter.label
        };
        let twin = first
            .entry((called.to_owned(), parameter.ty.clone(), parameter.typed.list))
            .or_insert_with(|| parameter.name().to_owned());
        if twin != parameter.name() && !parameter.member.required {
            parameter.entry.keys.shift_remove("default");
            parameter.entry.set("same_as", twin.as_str());
            parameter.silence();
        }
    }
}
