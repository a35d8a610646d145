//! Each tool's parameters: their kinds, and how users come to state them.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::document::Entry;
use super::keys::Owner;
use super::kinds::{self, Kinds, Typed};
use super::lexicon::{Deed, LEXICON};
use super::shape::{Member, Ty};
use super::{Tool, english};
use crate::engine::pack::identifier;

/// Beyond this many optional parameters, the later ones are stated less often.
const USUAL_OPTIONS: usize = 8;

pub struct Parameter<'t> {
    pub member: &'t Member,
    pub label: String,
    pub typed: Typed,
    /// Its kind's type, as a pack names it.
    pub ty: String,
    pub entry: Entry,
    /// Its phrases.
    pub words: Entry,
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
        self.entry.keys.get("items").is_none_or(|counts| counts[0] == 1)
    }

    pub fn is_spoken(&self) -> bool {
        !self.has("context") && self.entry.keys.get("weight") != Some(&json!(0))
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
}

/// A tool's parameters, or the name of a required one for which no value can be made up.
pub fn of<'t>(tool: &'t Tool, kinds: &mut Kinds) -> Result<Vec<Parameter<'t>>, &'t str> {
    let (purpose, mut parameters, mut in_code) = (&tool.purpose, Vec::new(), FxHashSet::default());
    let makes = (purpose.deed == Deed::Create && !purpose.elsewhere).then(|| purpose.noun());
    for member in &tool.definition.input.members {
        let in_route = tool.noun_in_route(&member.name);
        let mut owner = Owner { noun: in_route.as_deref().unwrap_or(purpose.noun()), ..tool.owner() };
        // Who logs in is no record to act on, so a login is of no catalog's ids.
        if purpose.deed == Deed::Login {
            owner.source = usize::MAX;
        }
        let typed = kinds.of(owner, &member.name, &member.shape, makes.filter(|_| in_route.is_none()), 0);
        // The name that a search is given is no record's own, but a part of several.
        let is_term = purpose.deed == Deed::List && member.name == "name" && typed.iter().any(|own| own.key.is_some());
        let typed = if is_term { kinds.of(owner, "query", &member.shape, None, 0) } else { typed };
        let Some(typed) = typed.filter(|_| in_code.insert(identifier(&member.name))) else {
            if member.required {
                return Err(&member.name);
            }
            continue;
        };
        let kind = &kinds.all[&typed.kind];
        let mut entry = Entry::default()
            .with("kind", typed.kind.as_str())
            .with("list", typed.list)
            .with("required", member.required);
        let default = kinds::default_of(&member.shape, kind).filter(|_| !member.required && typed.key.is_none());
        entry.keys.extend(default.map(|default| ("default".to_owned(), default)));
        let compares = ["compare", "filter", "sort", "rank"].contains(&purpose.verb.as_str())
            && member.required
            && (member.shape.single().ty == Ty::Object || typed.key.is_some());
        let is_batch = member.shape.single().ty == Ty::Object && member.name == "body";
        let is_series = member.required
            && typed.key.is_none()
            && matches!(member.shape.single().ty, Ty::Integer | Ty::Number)
            && !kind.is_listed();
        entry.set(
            "items",
            kinds::item_counts(&member.shape, 1 + usize::from(compares || is_series || is_batch)).map(Vec::from),
        );
        if let Some((key, evidence)) = typed.key {
            entry.note = format!("link: its {evidence} says which {} it is", kinds.keys.all[key].noun);
        }
        let (label, ty) = (english::label(&member.name), kind.ty().to_owned());
        let mut parameter = Parameter { member, label, typed, ty, entry, words: Entry::default() };
        let is_made_id = parameter.typed.new_key.is_some_and(|key| kinds.keys.all[key].form != "name")
            || makes.is_some() && parameter.label == "ID";
        let is_unusual = kind.invented
            || parameter.ty == "object" && parameter.typed.list
            || makes.is_some() && pattern!("status$|^complete").is_match(&parameter.label);
        // Asked for "the details", nobody would know what to say.
        parameter.entry.set("said", member.required && parameter.ty == "object");
        if !kinds::is_sayable(member) || is_made_id || kind.pool().len() == 1 && parameter.has("default") {
            parameter.silence();
        } else if !member.required && (parameters.len() >= USUAL_OPTIONS || is_unusual) {
            parameter.entry.set("weight", 0.3);
        }
        parameters.push(parameter);
    }
    insist_on_essentials(tool, &mut parameters, kinds);
    place_dates(tool, &mut parameters);
    join_twins(&mut parameters);
    Ok(parameters)
}

/// A schema often leaves optional what no request could do without.
fn insist_on_essentials(tool: &Tool, parameters: &mut [Parameter], kinds: &Kinds) {
    let (deed, noun) = (tool.purpose.deed, tool.purpose.noun());
    let is_subject = |parameter: &Parameter| parameter.key().is_some_and(|key| kinds.keys.all[key].noun == noun);
    let has_subject = parameters.iter().any(|parameter| parameter.member.required && is_subject(parameter));
    let by_record =
        matches!(deed, Deed::Get | Deed::Update | Deed::Finish | Deed::Delete) && !tool.purpose.plural && !has_subject;
    let subject = parameters.iter().position(|parameter| by_record && is_subject(parameter));
    let queries = ["search", "find", "query"].contains(&tool.purpose.verb.as_str())
        && parameters.iter().all(|known| !known.member.required);
    for (at, parameter) in
        parameters.iter_mut().enumerate().filter(|(_, parameter)| parameter.is_spoken() && !parameter.member.required)
    {
        let is_essential = Some(at) == subject
            || parameter.typed.new_key.is_some()
            || deed == Deed::Login && pattern!("username|password|email").is_match(&parameter.label)
            || deed == Deed::Create && pattern!("^(quantity|name|title)$").is_match(&parameter.label)
            || queries && (LEXICON.labels.query.matches(&parameter.label) || parameter.typed.kind == "search_term")
            || parameter.ty == "object" && parameter.label.ends_with("body");
        if is_essential {
            parameter.insist();
        }
    }
    // An update changes something, and a new record holds something.
    let is_content = |parameter: &Parameter| {
        parameter.is_spoken() && parameter.key().is_none() && !LEXICON.labels.scope.matches(&parameter.label)
    };
    if matches!(deed, Deed::Update | Deed::Create)
        && tool.purpose.verb != "upload"
        && !parameters.iter().any(|parameter| is_content(parameter) && parameter.is_certain())
    {
        let contents = parameters.iter_mut().filter(|parameter| is_content(parameter));
        contents.take(USUAL_OPTIONS).for_each(|parameter| parameter.entry.set("said", "content"));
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

/// The pairs of records of which the second lies in the first, going by the path or by the noun.
pub fn parents(tool: &Tool, parameters: &[Parameter], kinds: &Kinds) -> Vec<(usize, usize)> {
    let ids = || parameters.iter().filter(|known| known.member.required && known.is_spoken());
    let ids = || ids().filter_map(|known| Some((known, known.key()?)));
    let place = |known: &Parameter| tool.definition.route.as_ref()?.1.find(&format!("{{{}}}", known.name()));
    let holds = |key: usize| LEXICON.labels.container.matches(&kinds.keys.all[key].noun);
    let pairs = ids().flat_map(|outer| ids().map(move |inner| (outer, inner)));
    let nested = pairs.filter(|(outer, inner)| match (place(outer.0), place(inner.0)) {
        (Some(first), Some(second)) => first < second,
        _ => holds(outer.1) && LEXICON.labels.written.matches(&kinds.keys.all[inner.1].noun) && !holds(inner.1),
    });
    nested.map(|(outer, inner)| (outer.1, inner.1)).collect()
}

/// Marks where tools work. What most of them require and none can find becomes a fact of the dialogue, by name and kind.
pub fn share_scopes(
    tools: &[&Tool],
    parameters: &mut [Vec<Parameter>],
    given: &FxHashSet<usize>,
) -> IndexMap<String, String> {
    let is_setting = |parameter: &Parameter| {
        let named = LEXICON.labels.scope.matches(&parameter.label) || LEXICON.labels.secret.matches(&parameter.label);
        named
            && !parameter.typed.list
            && ["text", "integer"].contains(&parameter.ty.as_str())
            && parameter.typed.new_key.is_none()
    };
    let mut uses: FxHashMap<(usize, String, String), usize> = FxHashMap::default();
    let mut sizes: FxHashMap<usize, usize> = FxHashMap::default();
    for (tool, parameters) in tools.iter().zip(&*parameters) {
        *sizes.entry(tool.definition.source).or_default() += 1;
        for parameter in parameters.iter().filter(|known| known.member.required && is_setting(known)) {
            *uses
                .entry((tool.definition.source, parameter.label.clone(), parameter.typed.kind.clone()))
                .or_default() += 1;
        }
    }
    let mut context = IndexMap::new();
    for (tool, parameters) in tools.iter().zip(parameters) {
        let (source, ids) = (
            tool.definition.source,
            parameters.iter().filter(|known| known.key().is_some() && known.is_certain()).count(),
        );
        for parameter in parameters.iter_mut() {
            let count =
                uses.get(&(source, parameter.label.clone(), parameter.typed.kind.clone())).copied().unwrap_or(0);
            let is_common =
                count >= (sizes[&source] / 5).max(4) && parameter.key().is_none_or(|key| !given.contains(&key));
            let fact = identifier(parameter.name()).to_string();
            if parameter.member.required
                && is_common
                && context.get(&fact).is_none_or(|kind| *kind == parameter.typed.kind)
            {
                parameter.entry.set("context", fact.as_str());
                context.insert(fact, parameter.typed.kind.clone());
            } else if is_setting(parameter) || ids > 1 && parameter.key().is_some() && parameter.is_certain() {
                parameter.entry.set("scope", true);
            }
        }
    }
    context
}
