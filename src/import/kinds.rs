//! The pack's value kinds. Members that may hold the same values share one.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value as Json, json};

use super::document::{Entry, quoted};
use super::keys::{Key, Keys, Owner, noun_of};
use super::lexicon::{Deed, LEXICON, PHRASES};
use super::shape::{Member, Shape, Ty};
use super::values::{self, AtomicFile, STATES};
use super::{Tool, english, matching, phrases};
use crate::base::random::hash;
use crate::engine::pack::identifier;

/// How many records of a kind there are, where its ids are numbered.
const RECORDS: usize = 80;
/// How many optional fields of an object users ever give, and how many of them at a time.
const SPOKEN_FIELDS: usize = 6;
const FIELDS_AT_A_TIME: f64 = 1.2;

/// A member's kind.
#[derive(Clone)]
pub struct Typed {
    pub kind: String,
    pub list: bool,
    /// The record that it names, and what shows that it does.
    pub key: Option<(usize, &'static str)>,
    /// The record that it gives a name to, which does not exist yet.
    pub new_key: Option<usize>,
}

/// How one kind of id is drawn.
pub struct Ids {
    pub kind: String,
    pub rows: usize,
    /// For the records that exist, unless the kind's examples are dealt out.
    pub draw: Option<String>,
    /// For one that a tool makes.
    pub fresh: String,
    new: AtomicFile,
}

pub struct Kinds<'k> {
    pub keys: &'k Keys,
    pub ids: Vec<Ids>,
    pub all: IndexMap<String, AtomicFile>,
    /// What people call each field of an object.
    pub fields: IndexMap<String, String>,
    by_content: FxHashMap<String, String>,
    names: Names,
    /// By source, noun and member, the schema that says most about it: an output's enum serves a parameter too.
    known: FxHashMap<(usize, String, String), Shape>,
    /// By source and noun, the records that some tool puts in a final state.
    pub finished: FxHashSet<(usize, String)>,
    /// The sources in which a message has a subject.
    pub mail: FxHashSet<usize>,
    /// What a tool, a parameter or a column may be called in an expression.
    members: FxHashSet<String>,
}

/// Hands out identifiers, each once.
#[derive(Default)]
pub struct Names {
    taken: FxHashSet<String>,
    last_number: FxHashMap<String, usize>,
}

impl Names {
    pub fn fresh(&mut self, wanted: &str) -> String {
        let wanted = identifier(&wanted.replace(|c: char| !c.is_alphanumeric(), "_")).to_string();
        let (number, mut name) = (self.last_number.entry(wanted.clone()).or_insert(1), wanted.clone());
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }
}

impl<'k> Kinds<'k> {
    pub fn new(keys: &'k Keys, tools: &[Tool], sources: &[String]) -> Self {
        let (ids, all, fields, by_content, names, known, finished, mail, members) = Default::default();
        let mut kinds = Self { keys, ids, all, fields, by_content, names, known, finished, mail, members };
        for built_in in ["text", "integer", "number", "boolean", "date", "time", "datetime"] {
            kinds.names.fresh(built_in);
        }
        for key in &keys.all {
            // Where two catalogs have orders, users say whose they mean.
            let is_shared =
                (0..sources.len()).any(|other| other != key.source && keys.of_noun(other, &key.noun).is_some());
            let mut whose = if is_shared { english::words(&sources[key.source]) } else { Vec::new() };
            whose.retain(|word| !LEXICON.format_words.has(word));
            let ids = kinds.ids_of(key, &[whose, vec![key.noun.clone()]].concat().join(" "));
            kinds.ids.push(ids);
        }
        for tool in tools {
            [&tool.definition.input]
                .into_iter()
                .chain(&tool.definition.output)
                .for_each(|shape| kinds.note_members(shape));
            // What a tool returns is an entity of the tool's name.
            kinds.members.insert(identifier(tool.name()).to_string());
            kinds.learn(tool.owner(), &tool.definition.input, 0);
            tool.definition.output.iter().for_each(|output| kinds.learn(tool.owner(), output.single(), 0));
        }
        for tool in tools.iter().filter(|tool| tool.purpose.deed == Deed::Finish) {
            let states = Shape {
                ty: Ty::Text,
                format: STATES.into(),
                examples: PHRASES.say("open_states", &[]).into_iter().map(Json::from).collect(),
                ..Shape::default()
            };
            let known = kinds
                .known
                .entry((tool.definition.source, tool.purpose.noun().to_owned(), "status".into()))
                .or_insert(states);
            known.examples.push(json!(english::participle(&tool.purpose.verb)));
            kinds.finished.insert((tool.definition.source, tool.purpose.noun().to_owned()));
        }
        kinds
    }

    fn note_members(&mut self, shape: &Shape) {
        for member in &shape.single().members {
            let name = identifier(&member.name).to_string();
            self.members.extend([english::singular(&name), name]);
            self.note_members(&member.shape);
        }
    }

    /// A name for an entity that no parameter or column hides, nor is hidden by.
    pub fn entity_name(&self, noun: &str) -> String {
        let name = noun.replace(' ', "_");
        let is_taken = self.members.contains(&name)
            || ["row", "rows", "today", "name", "title", "subject", "body", "date"].contains(&noun);
        if is_taken { name + "_record" } else { name }
    }

    fn learn(&mut self, owner: Owner, shape: &Shape, depth: usize) {
        for Member { name, shape, .. } in &shape.members {
            let single = shape.single();
            self.mail.extend((name == "subject").then_some(owner.source));
            if single.ty == Ty::Object && depth == 0 {
                self.learn(Owner { noun: &noun_of(name, shape, owner.noun), ..owner }, single, 1);
            } else if !single.values.is_empty() || single.minimum.and(single.maximum).is_some() {
                self.known.entry((owner.source, owner.noun.to_owned(), name.clone())).or_insert_with(|| single.clone());
            }
        }
    }

    /// Numbered ids leave their highest tenth for new records, and named ones their last third.
    fn ids_of(&mut self, key: &Key, called: &str) -> Ids {
        let label = english::label(&format!("{} {}", key.noun, key.form));
        let is_name = ["name", "symbol", "ticker", "slug"].contains(&key.form.as_str());
        let owner = Owner { source: 0, noun: &key.noun, within: &key.noun };
        let stock = values::draft(owner, &label, &key.shape).filter(|_| is_name && key.shape.ty == Ty::Text);
        let example =
            key.shape.examples.iter().filter_map(Json::as_str).find(|text| pattern!(r"^[\w.:-]*\d$").is_match(text));
        let mut entry = Entry::default().noting("guess: what the ids look like");
        let (mut new, mut rows) = (AtomicFile::default(), RECORDS);
        let (draw, fresh) = if key.shape.ty != Ty::Text {
            let (least, most) = (
                key.shape.minimum.unwrap_or(-1e9).max(-1e15) as i64,
                key.shape.maximum.unwrap_or(1e15).min(1e15) as i64,
            );
            let low = if most < 999 { least.max(most.min(1)) } else { least.max(100) };
            let high = most.min(low.saturating_add(899)).max(low);
            let last = high - (high - low) / 10;
            rows = rows.min((last - low + 1) as usize);
            entry.set("type", "integer");
            new.entry = entry.clone().with("range", json!([high.min(last + 1), high]));
            (Some(format!("serial({low}, {last})")), format!("between({}, {high})", high.min(last + 1)))
        } else {
            let (before, after) = match example {
                _ if key.shape.format == "uuid" || key.form.ends_with("uid") => {
                    ("7c1e4".to_owned(), "-52d0-4b9a-8f3e-1a6b0c9d27e5")
                }
                Some(example) => (pattern!(r"\d{1,3}$").replace(example, "").into_owned(), ""),
                None => {
                    let initials: String = key.noun.split(' ').filter_map(|word| word.chars().next()).collect();
                    (format!("{}-{}", initials.to_uppercase(), 1 + hash(0, &key.noun) % 9), "")
                }
            };
            let numbered = |number: usize| format!("{before}{number}{after}");
            let mut texts: Vec<String> =
                stock.iter().flat_map(AtomicFile::pool).filter_map(|text| Some(text.as_str()?.to_owned())).collect();
            if texts.len() < 12 && matching::allowed(&key.shape, vec![numbered(123)]).is_empty() {
                texts = matching::made_up(&key.shape, 45);
            } else if texts.len() < 12 {
                texts.clear();
            }
            if texts.len() < 2 {
                new.entry.set("examples", (0..16).map(|step| numbered(903 + step * 6)).collect::<Vec<_>>());
                (
                    Some(format!("f'{before}{{serial(100, 899)}}{after}'")),
                    format!("f'{before}{{between(900, 999)}}{after}'"),
                )
            } else {
                rows = (texts.len() * 2 / 3).max(1);
                let unused = texts.split_off(rows);
                entry.set("examples", texts);
                new.entry.set("examples", unused.clone());
                (None, format!("pick([{}])", unused.iter().map(|text| quoted(text)).collect::<Vec<_>>().join(", ")))
            }
        };
        let phrase = match key.form.as_str() {
            "name" => "id_named",
            "slug" => "id_named",
            _ if is_name => "id_bare",
            form if form.contains(' ') => "id_qualified",
            _ if key.is_object => "id",
            _ => "id_labelled",
        };
        let mut words = Entry::default().with(
            "say",
            PHRASES.say(phrase, &[("noun", called), ("label", &label), ("form", &english::label(&key.form))]),
        );
        words.set("write", (phrase == "id_named").then(|| PHRASES.say("quoted", &[])));
        let kind = self.names.fresh(&label.to_lowercase());
        self.all.insert(kind.clone(), AtomicFile { entry, words, ..AtomicFile::default() });
        new.name = format!("new_{kind}");
        new.words.set("say", (key.shape.ty == Ty::Text).then(|| PHRASES.say("quoted", &[])));
        Ids { kind, rows, draw, fresh, new }
    }

    pub fn add(&mut self, draft: AtomicFile) -> String {
        let content = format!("{} {:?} {:?}", draft.name, draft.entry.keys, draft.words.keys);
        if let Some(name) = self.by_content.get(&content) {
            return name.clone();
        }
        let name = self.names.fresh(&draft.name);
        self.by_content.insert(content, name.clone());
        self.all.insert(name.clone(), draft);
        name
    }

    /// `makes` is the noun of the record that the tool makes, whose id cannot be one that exists.
    pub fn of(&mut self, owner: Owner, name: &str, shape: &Shape, makes: Option<&str>, depth: usize) -> Option<Typed> {
        let (single, list) = (shape.single(), shape.ty == Ty::List);
        if shape.obstacle().is_some() {
            return None;
        }
        let plain = |kind: String| Typed { kind, list, key: None, new_key: None };
        if single.ty == Ty::Object {
            let noun = noun_of(name, shape, owner.noun);
            let draft = self.object(Owner { noun: &noun, ..owner }, name, shape, makes, depth)?;
            return Some(plain(self.add(draft)));
        }
        if let Some((key, evidence)) = self.keys.find(owner, name, single) {
            let Key { noun, form, .. } = &self.keys.all[key];
            let words = english::words(name);
            let is_own = words.len() == 1 || words.join(" ") == format!("{noun} {form}");
            return Some(match makes == Some(noun) && is_own && evidence == "name" {
                true => Typed { new_key: Some(key), ..plain(self.add(self.ids[key].new.clone())) },
                false => Typed { key: Some((key, evidence)), ..plain(self.ids[key].kind.clone()) },
            });
        }
        let says_nothing =
            single.values.is_empty() && single.pattern.is_empty() && single.minimum.or(single.maximum).is_none();
        let known = self.known.get(&(owner.source, owner.noun.to_owned(), name.to_owned()));
        let known = known.filter(|known| says_nothing && single.longest.is_none() && known.ty == single.ty);
        let draft = values::draft(owner, name, known.unwrap_or(single))?;
        Some(plain(self.add(draft)))
    }

    /// The values that a tool counts by, where its phrase ends as in "pet inventories by status".
    pub fn groups(&self, source: usize, phrase: &[String]) -> Option<&[Json]> {
        let [nouns @ .., by, member] = phrase else { return None };
        let known = |noun: &String| self.known.get(&(source, english::singular(noun), member.clone()));
        nouns.iter().find_map(known).filter(|_| by == "by").map(|shape| shape.values.as_slice())
    }

    /// The record whose names a listing's items are, going by the values that they would get.
    pub fn key_by_values(&self, owner: Owner, name: &str, shape: &Shape) -> Option<(usize, &'static str)> {
        let pool = values::draft(owner, name, shape)?.name;
        let key = self.keys.of_noun(owner.source, pool.strip_suffix("_name")?)?;
        (self.keys.all[key].form == "name").then_some((key, "values"))
    }

    /// The deeper an object lies, the fewer of its optional fields are spoken, so that a request stays a sentence.
    fn object(
        &mut self,
        owner: Owner,
        name: &str,
        shape: &Shape,
        makes: Option<&str>,
        depth: usize,
    ) -> Option<AtomicFile> {
        let single = shape.single();
        // An object that is little more than a name is said by that name.
        let is_named = single.members.len() < 3 && single.members.iter().any(|member| member.name == "name");
        let is_inner = depth > 0 || shape.ty == Ty::List || is_named && !is_wrapper(name, owner.noun, makes);
        let value = single
            .item
            .as_deref()
            .filter(|item| item.is_scalar())
            .cloned()
            .unwrap_or(Shape { ty: Ty::Text, ..Shape::default() });
        let open = [Member { name: PHRASES.one("open_field", &[]), required: true, shape: value }];
        let members = if single.members.is_empty() { &open } else { single.members.as_slice() };
        let mut typed = Vec::new();
        for member in members {
            match self.of(owner, &member.name, &member.shape, makes, depth + 1) {
                Some(kind) => typed.push((member, kind)),
                None if member.required => return None,
                None => {}
            }
        }
        let is_text = |member: &Member| member.shape.ty == Ty::Text && member.shape.default.is_none();
        let is_body = |member: &Member| pattern!(r"^(body|text)\b").is_match(&english::label(&member.name));
        // Nobody changes a record's own id, and a message has one body.
        let body = members.iter().filter(|member| is_body(member) && is_text(member)).min_by_key(|body| !body.required);
        let is_open = |(member, kind): &&(&Member, Typed)| {
            let is_own_id = kind.key.is_some_and(|(key, _)| self.keys.all[key].noun == owner.noun) && !is_inner
                || english::label(&member.name) == "ID" && members.len() > 1;
            let is_spare = is_body(member) && body.is_some_and(|body| body.name != member.name);
            let is_opaque = kind.kind.starts_with("reference") && members.len() > 2;
            !member.required && is_sayable(member) && !is_own_id && !is_spare && !is_opaque
        };
        let is_head = |(member, kind): &(&Member, Typed)| {
            kind.new_key.is_some() || LEXICON.labels.name.matches(&english::label(&member.name))
        };
        let mut optional: Vec<&(&Member, Typed)> = typed.iter().filter(is_open).collect();
        optional.sort_by_key(|field| (field.1.new_key.is_none(), !is_head(field), !is_text(field.0)));
        let mut optional: Vec<&Member> = optional.into_iter().map(|(member, _)| *member).collect();
        let required = members.iter().filter(|member| member.required).count();
        let room = match (is_inner, required) {
            (true, 0) if optional.len() > 4 => 2,
            (true, 0) => 1,
            (true, _) => 0,
            (false, _) => SPOKEN_FIELDS,
        };
        optional.truncate(room);
        let share =
            if is_inner { 1.0 } else { ((FIELDS_AT_A_TIME / optional.len() as f64).min(0.6) * 100.0).round() / 100.0 };
        let (mut fields, mut spoken) = (Map::new(), Vec::new());
        for (member, Typed { kind, list, .. }) in &typed {
            let is_spoken = member.required || optional.iter().any(|chosen| std::ptr::eq(*chosen, *member));
            let mut field =
                Entry::default().with("kind", kind.as_str()).with("list", *list).with("required", member.required);
            field.set("items", item_counts(&member.shape, 1).filter(|counts| counts[0] > 1).map(Vec::from));
            let share = if makes.is_some() && is_body(member) { 1.0 } else { share };
            field.set("share", (!member.required).then_some(if is_spoken { share } else { 0.0 }));
            field
                .keys
                .extend(default_of(&member.shape, &self.all[kind]).map(|default| ("default".to_owned(), default)));
            fields.insert(member.name.clone(), field.keys.into());
            if is_spoken {
                let label = english::label(&member.name);
                let phrase = match member.shape.ty {
                    Ty::Boolean => "field_flag",
                    Ty::Integer | Ty::Number if phrases::is_measure(&label) => "field_measure",
                    _ => "field",
                };
                let is_mail = LEXICON.labels.written.matches(owner.within) || self.mail.contains(&owner.source);
                let as_mail = LEXICON.called.get(&format!("email {label}")).filter(|_| is_mail);
                let label = as_mail.map_or(english::called(&label), String::as_str);
                self.fields.insert(
                    member.name.clone(),
                    PHRASES.one(phrase, &[("label", label), ("any", &english::with_article(label))]),
                );
                spoken.push(*member);
            }
        }
        let say = match is_inner {
            _ if spoken.is_empty() => return None,
            true => vec![inner_phrase(spoken, single.members.is_empty())],
            false => PHRASES.say("object", &[]),
        };
        let entry = Entry::default().with("type", "object").with("fields", fields);
        Some(AtomicFile {
            name: english::singular(&english::words(name).join("_")),
            entry,
            words: Entry::default().with("say", say),
            invented: false,
        })
    }
}

/// An object within a list or another object: its name, if it has one, and its other fields in brackets.
fn inner_phrase(mut spoken: Vec<&Member>, takes_any_key: bool) -> String {
    let is_slot = |member: &&Member| identifier(&member.name) == member.name && member.name != "value";
    if takes_any_key || !spoken.iter().all(is_slot) {
        return PHRASES.one("object_apart", &[]);
    }
    let slot = |member: &Member| format!("{{{{ {} }}}}", member.name);
    let is_head = |member: &&Member| {
        let label = english::label(&member.name);
        let is_name =
            LEXICON.labels.name.matches(&label) && label != "email" || ["ID", "path"].contains(&label.as_str());
        member.shape.ty == Ty::Text && (is_name || spoken.len() == 1)
    };
    let head = spoken.iter().position(is_head).map(|at| slot(spoken.remove(at))).unwrap_or_default();
    let cell =
        |member: &&Member| PHRASES.one("cell", &[("label", &english::label(&member.name)), ("value", &slot(member))]);
    let cells = spoken.iter().map(cell).collect::<Vec<_>>().join(", ");
    PHRASES
        .one(if cells.is_empty() { "row_bare" } else { "row" }, &[("head", &head), ("cells", &cells)])
        .trim()
        .to_owned()
}

/// Whether an object is only the envelope of a request, so that users name its fields and not it.
pub fn is_wrapper(name: &str, noun: &str, makes: Option<&str>) -> bool {
    let label = english::label(name);
    LEXICON.labels.wrapper.matches(&label) || makes == Some(noun) && label == noun
}

/// Whether a user might state an optional member.
pub fn is_sayable(member: &Member) -> bool {
    let (label, single) = (english::label(&member.name), member.shape.single());
    let has_no_fields = single.ty == Ty::Object && single.members.is_empty();
    let is_at_odds = single.ty == Ty::Boolean && single.values.iter().any(|value| !value.is_boolean());
    let has_no_choice =
        is_at_odds || single.values.len() == 1 && (single.default.is_some() || single.ty == Ty::Boolean);
    !member.shape.unsaid
        && !has_no_fields
        && !has_no_choice
        && member.shape.longest != Some(0)
        && !LEXICON.labels.plumbing.matches(&label)
}

/// How many items users put in a list, where that is not the usual one or two.
pub fn item_counts(shape: &Shape, least: usize) -> Option<[usize; 2]> {
    let least = shape.shortest.unwrap_or(0).max(least).clamp(1, 100);
    let most = shape.longest.unwrap_or(usize::MAX).clamp(1, (least + 1).min(100));
    (shape.ty == Ty::List && [least, most] != [1, 2]).then_some([least.min(most), most])
}

/// The schema's default, if it is of the kind's type.
pub fn default_of(shape: &Shape, kind: &AtomicFile) -> Option<Json> {
    let fits = |default: &Json| match kind.ty() {
        "text" => default.is_string(),
        "integer" => default.is_i64(),
        "number" => default.is_number(),
        "boolean" => default.is_boolean(),
        _ => false,
    };
    shape
        .default
        .clone()
        .filter(|default| shape.ty != Ty::List && fits(default) && (!kind.is_listed() || kind.pool().contains(default)))
}
