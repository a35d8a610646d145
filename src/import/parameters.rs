//! Each tool's parameters: their kinds, and how users come to state them.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::document::Entry;
use super::evidence::Witness;
use super::keys::Owner;
use super::kinds::{self, Kinds, Typed};
use super::lexicon::{Deed, LEXICON};
use super::notes::questions::Question;
use super::shape::{Member, Ty};
use super::stock::Facets;
use super::values::Draft;
use super::{Tool, english};
use crate::engine::pack::identifier;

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

/// `find_by_tags` needs its tags.
fn is_sought_by(tool: &Tool, parameter: &Parameter) -> bool {
    tool.purpose
        .named
        .windows(2)
        .any(|pair| pair[0] == "by" && english::singular(&pair[1]) == english::singular(&parameter.label))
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
    let noted: Vec<&str> = tool
        .asked
        .iter()
        .flat_map(|phrase| super::notes::slots(phrase))
        .map(|slot| slot.trim_start_matches("on_"))
        .collect();
    // A booking is of some trip.
    let is_other = |known: &&Parameter| known.key().is_some() && known.is_spoken() && !is_subject(known);
    let is_open = deed == Deed::Create && parameters.iter().all(|known| !known.member.required);
    let is_for_one = is_open && parameters.iter().filter(is_other).count() == 1;
    let subject = subject.or(parameters.iter().position(|known| is_for_one && is_other(&known)));
    let is_named =
        parameters.iter().any(|known| known.member.required && pattern!("name$|^title$").is_match(&known.label));
    for (at, parameter) in parameters.iter_mut().enumerate() {
        // A second id of the record would be another's.
        if deed == Deed::Update
            && has_subject
            && is_subject(parameter)
            && !LEXICON.labels.relative.matches(&parameter.label)
        {
            parameter.silence();
        }
        let is_in_phrase = |phrase: &String| {
            super::notes::slots(phrase).any(|slot| slot.trim_start_matches("on_") == parameter.name())
        };
        // A phrase that names a value cannot be said without it.
        let is_noted = noted.contains(&parameter.name()) && tool.asked.iter().all(is_in_phrase);
        if is_noted && !parameter.lacks_values {
            parameter.insist();
        }
        parameter.is_essential = !parameter.member.required
            && (Some(at) == subject
                || parameter.typed.new_key.is_some()
                || is_noted
                || is_sought_by(tool, parameter)
                || deed == Deed::Login && pattern!("username|password|email").is_match(&parameter.label)
                || deed == Deed::Create
                    && (parameter.label == "quantity"
                        || pattern!("^(name|title|subject)$").is_match(&parameter.label)
                            && !is_named
                            && !is_reply(tool))
                || queries && (LEXICON.labels.query.matches(&parameter.label) || parameter.label == "name"));
        if parameter.is_essential && parameter.is_spoken() {
            parameter.insist();
        }
    }
    // A message has one body, which it does not do without.
    let is_body = |known: &Parameter| {
        known.is_spoken() && known.ty == "text" && super::fields::essence(known.name(), noun) == "body"
    };
    let mut bodies: Vec<&mut Parameter> =
        parameters.iter_mut().filter(|known| is_body(known) && tool.purpose.writes).collect();
    bodies.sort_by_key(|known| (!known.member.required, !known.label.ends_with("text")));
    let first = bodies.first().map(|body| body.name().to_owned());
    for (place, body) in bodies.into_iter().enumerate() {
        match place {
            0 if deed == Deed::Create
                && (LEXICON.labels.remark.matches(noun) || tool.purpose.verb == "send")
                && !body.member.required =>
            {
                body.insist()
            }
            0 => {}
            // Users do not say in which format they want their words sent.
            _ => {
                body.entry.set("same_as", first.clone().filter(|_| !body.member.required));
                body.silence();
            }
        }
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

/// Has each request say what it is about, and returns the notes without which none can. Searches have had their say.
pub fn complete(tool: &Tool, parameters: &mut [Parameter]) -> Vec<Question> {
    let lacking = |known: &&Parameter| {
        known.typed.is_unknown && known.member.required
            || known.lacks_values
                && known.is_essential
                && (tool.purpose.deed != Deed::List || is_sought_by(tool, known))
    };
    let mut needs: Vec<Question> =
        parameters.iter().filter(lacking).map(|known| Question::of_value(tool, known)).collect();
    // An update changes something, a new record holds something, and a required object is not empty.
    // The type of what is not known says nothing.
    let lacks_object = parameters.iter().any(|known| known.lacks_values && known.ty == "object");
    let is_content = |known: &Parameter| {
        let is_tag = lacks_object && known.label.ends_with("type");
        known.key().is_none() && !is_tag && !LEXICON.labels.scope.matches(&known.label)
            || !is_tag
                && tool.purpose.deed == Deed::Update
                && !known.member.required
                && !known.is_essential
                && !known.has("scope")
    };
    let is_told = parameters.iter().any(|known| {
        known.is_spoken()
            && known.is_certain()
            && (is_content(known) || tool.purpose.deed == Deed::Create && known.key().is_some())
    });
    let changes = matches!(tool.purpose.deed, Deed::Update | Deed::Create) && tool.purpose.verb != "upload" && !is_told;
    // Another title would make it another record, where there is anything else to change.
    let is_title = |known: &Parameter| pattern!("^(name|title|subject)$").is_match(&known.label) && !known.is_certain();
    if tool.purpose.deed == Deed::Update
        && parameters.iter().any(|known| known.is_spoken() && is_content(known) && !is_title(known))
    {
        let unnoted = |known: &&mut Parameter| {
            let mut slots = tool.asked.iter().flat_map(|phrase| super::notes::slots(phrase));
            known.member.shape.evidence().phrases.is_empty() && slots.all(|slot| slot != known.name())
        };
        parameters.iter_mut().filter(|known| is_title(known)).filter(unnoted).for_each(Parameter::silence);
    }
    let mut groups: IndexMap<String, Vec<&mut Parameter>> = IndexMap::new();
    for parameter in parameters.iter_mut() {
        let is_open = parameter.is_spoken() || parameter.lacks_values;
        if let Some(group) = parameter
            .member
            .one_of
            .clone()
            .or((changes && is_open && is_content(parameter)).then(|| "content".to_owned()))
        {
            groups.entry(group).or_default().push(parameter);
        }
    }
    for (group, mut members) in
        groups.into_iter().filter(|(_, members)| members.iter().all(|known| !known.is_certain()))
    {
        let first = members
            .iter()
            .find(|known| known.lacks_values)
            .or(members.first())
            .map(|known| Question::of_value(tool, known));
        members.retain(|known| known.is_spoken());
        match &mut members[..] {
            [] => needs.extend(first),
            [only] => only.insist(),
            several => several.iter_mut().take(USUAL_OPTIONS).for_each(|known| known.entry.set("said", group.as_str())),
        }
    }
    needs.dedup();
    needs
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

/// Whether the schema leaves a required parameter one value, which nobody need say.
fn is_fixed(parameter: &Parameter, kind: &Draft) -> bool {
    let shape = &parameter.member.shape;
    let is_given = shape.values.len() == 1 && !shape.is_tag
        || shape.default.is_some() && shape.default.as_ref() == kind.pool().first();
    parameter.member.required && shape.is_scalar() && kind.pool().len() == 1 && is_given
}

/// Marks where tools work, and returns the facts of a dialogue by name and kind: what most tools require and none can
/// find, a credential, and under a hidden name, each value that a schema fixes.
pub fn share_scopes(
    tools: &[&Tool],
    parameters: &mut [Vec<Parameter>],
    given: &FxHashSet<usize>,
    kinds: &Kinds,
) -> IndexMap<String, String> {
    let is_plain = |known: &Parameter| !known.typed.list && !known.typed.is_unknown && known.typed.new_key.is_none();
    let is_setting = |known: &Parameter| {
        is_plain(known)
            && LEXICON.labels.scope.matches(&known.label)
            && ["text", "integer"].contains(&known.ty.as_str())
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
        let source = tool.definition.source;
        let ids = parameters.iter().filter(|known| known.key().is_some() && known.is_certain()).count();
        for parameter in parameters.iter_mut() {
            let kind = parameter.typed.kind.clone();
            let count = uses.get(&(source, parameter.label.clone(), kind.clone())).copied().unwrap_or(0);
            let is_common =
                count >= (sizes[&source] / 5).max(4) && parameter.key().is_none_or(|key| !given.contains(&key));
            let is_unsaid = parameter.member.shape.unsaid
                || LEXICON.labels.secret.matches(&parameter.label) && tool.purpose.deed != Deed::Login;
            let fact = match is_fixed(parameter, &kinds.all[&kind]) {
                true => Some(format!("_{kind}")),
                false => (parameter.member.required && is_plain(parameter) && (is_common || is_unsaid))
                    .then(|| identifier(parameter.name()).to_string()),
            };
            if let Some(fact) = fact.filter(|fact| context.get(fact).is_none_or(|known| *known == kind)) {
                parameter.entry.set("context", fact.as_str());
                parameter
                    .entry
                    .keys
                    .extend(parameter.label.contains("idempotency").then(|| ("compared".to_owned(), json!(false))));
                context.insert(fact, kind);
            } else if is_setting(parameter) || ids > 1 && parameter.key().is_some() && parameter.is_certain() {
                parameter.entry.set("scope", true);
            }
        }
    }
    context
}
