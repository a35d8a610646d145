//! The pack's value kinds. Members that may hold the same values share one.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};

use super::document::Entry;
use super::evidence::Witness;
use super::ids::Ids;
use super::keys::{Keys, Owner, noun_of};
use super::lexicon::{Deed, LEXICON, VALUES};
use super::notes::{Notes, Section};
use super::shape::{Member, Shape, Ty};
use super::stock::Stock;
use super::values::{self, Draft, Setting};
use super::{Tool, english, fields};
use crate::engine::pack::identifier;

/// How deep a result is looked through for what it says of its members.
const LEARNED_DEPTH: usize = 3;

/// A member's kind.
#[derive(Clone, Default)]
pub struct Typed {
    pub kind: String,
    pub list: bool,
    /// The record that it names, and what shows that it does.
    pub key: Option<(usize, &'static str)>,
    /// The record that it gives a name to, which does not exist yet.
    pub new_key: Option<usize>,
    /// Nothing says what its values are.
    pub is_unknown: bool,
}

pub struct Kinds<'k> {
    pub keys: &'k Keys,
    pub stock: &'k Stock<'k>,
    pub notes: &'k Notes,
    pub ids: Vec<Ids>,
    pub all: IndexMap<String, Draft>,
    by_content: FxHashMap<String, String>,
    pub names: Names,
    /// By source, noun and essence, all that is known of a member: an output's enum serves a parameter too.
    known: FxHashMap<(usize, String, String), Shape>,
    /// By source and noun, the records that some tool puts in a final state.
    pub finished: FxHashSet<(usize, String)>,
    /// Per source, which text rules hold in it, and whether it has a field for the currency.
    settings: Vec<(Vec<bool>, bool)>,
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

/// Whether a schema says what its values are.
fn is_telling(shape: &Shape) -> bool {
    !shape.values.is_empty() || shape.minimum.and(shape.maximum).is_some() || shape.evidence().has_values()
}

impl<'k> Kinds<'k> {
    pub fn new(keys: &'k Keys, stock: &'k Stock, notes: &'k Notes, tools: &[Tool], sources: &[String]) -> Self {
        let (ids, all, by_content, names, known, finished, settings, mail, members) = Default::default();
        let mut kinds =
            Self { keys, stock, notes, ids, all, by_content, names, known, finished, settings, mail, members };
        for built_in in ["text", "integer", "number", "boolean", "date", "time", "datetime"] {
            kinds.names.fresh(built_in);
        }
        for built_in in ["integer", "number", "boolean"] {
            kinds
                .all
                .insert(built_in.into(), Draft { entry: Entry::default().with("type", built_in), ..Draft::default() });
        }
        for source in 0..sources.len() {
            let own = tools.iter().filter(|tool| tool.definition.source == source);
            let topics: Vec<String> =
                own.map(|tool| format!("{} {}", english::label(tool.name()), tool.definition.summary)).collect();
            let topics = topics.join("\n");
            kinds.settings.push((VALUES.text.iter().map(|rule| rule.catalog.matches(&topics)).collect(), false));
        }
        for tool in tools {
            // What a tool returns is an entity of the tool's name.
            kinds.members.insert(identifier(tool.name()).to_string());
            kinds.learn(tool.owner(), &tool.definition.input, "", 0);
            tool.definition.output.iter().for_each(|output| kinds.learn(tool.owner(), output, "", 0));
        }
        kinds.learn_states(tools);
        for key in &keys.all {
            // Where two catalogs have orders, users say whose they mean.
            let is_shared =
                (0..sources.len()).any(|other| other != key.source && keys.of_noun(other, &key.noun).is_some());
            let mut whose = if is_shared { english::words(&sources[key.source]) } else { Vec::new() };
            whose.retain(|word| !LEXICON.format_words.has(word));
            let called = kinds.called(&key.noun, &key.called, &key.shape.description, tools);
            let ids = Ids::of(key, [whose, vec![called]].concat().join(" "), &mut kinds);
            kinds.ids.push(ids);
        }
        kinds
    }

    /// What people call a record, in the pack's language.
    pub fn called(&self, noun: &str, usual: &str, description: &str, tools: &[Tool]) -> String {
        let noted = self.notes.find(Section::Names, [usual.replace(' ', "_"), noun.replace(' ', "_"), noun.to_owned()]);
        match noted {
            Some(note) => english::plain(note.text()),
            None if self.stock.language.is_english() => usual.to_owned(),
            None => super::korean::noun(noun, description, tools),
        }
    }

    pub fn setting(&self, source: usize) -> Setting<'_> {
        let (rules, has_currencies) = &self.settings[source.min(self.settings.len() - 1)];
        Setting { stock: self.stock, rules, has_currencies: *has_currencies }
    }

    /// A name for an entity that no parameter or column hides, nor is hidden by.
    pub fn entity_name(&self, noun: &str) -> String {
        let name = identifier(noun).to_string();
        let is_taken = self.members.contains(&name) || LEXICON.reserved.has(&name);
        if is_taken { name + "_record" } else { name }
    }

    fn learn(&mut self, owner: Owner, shape: &Shape, prefix: &str, depth: usize) {
        for Member { name, shape, .. } in &shape.element().members {
            let (single, code) = (shape.element(), identifier(name).to_string());
            self.members.extend([english::singular(&code), code]);
            self.mail.extend((name == "subject").then_some(owner.source));
            self.settings[owner.source].1 |= english::label(name).contains("currency");
            if single.ty == Ty::Object && depth < LEARNED_DEPTH {
                // What is inside is known both as this record's, and as that of a record of its own.
                let noun = noun_of(name, shape, owner.noun);
                self.learn(Owner { noun: &noun, ..owner }, single, "", depth + 1);
                if noun != owner.noun && shape.item.is_none() && depth == 0 {
                    self.learn(owner, single, &fields::prefix(prefix, name, owner.noun), LEARNED_DEPTH);
                }
            } else if is_telling(single) {
                let essence = fields::essence(&fields::joined(prefix, name), owner.noun);
                let known =
                    self.known.entry((owner.source, owner.noun.to_owned(), essence)).or_insert_with(|| single.clone());
                known.pool_evidence(single);
            }
        }
    }

    /// A status that no schema lists has the states that the tools' names and descriptions speak of.
    fn learn_states(&mut self, tools: &[Tool]) {
        let mut states: IndexMap<(usize, String), (Vec<String>, Vec<String>)> = IndexMap::new();
        for Tool { definition, purpose, .. } in tools.iter().filter(|tool| tool.purpose.writes) {
            let is_record = |word: &&String| self.keys.of_noun(definition.source, word).is_some();
            let noun = purpose.object.iter().find(is_record).map_or(purpose.noun(), String::as_str);
            let finishes = (purpose.deed == Deed::Finish).then(|| english::participle(&purpose.verb));
            self.finished.extend(finishes.is_some().then(|| (definition.source, noun.to_owned())));
            let (before, after) = states.entry((definition.source, noun.to_owned())).or_default();
            before.extend(purpose.object.iter().filter(|word| LEXICON.states.has(word) && *word != noun).cloned());
            after.extend(purpose.becomes.clone().or(finishes));
        }
        for ((source, noun), (before, after)) in
            states.into_iter().filter(|(_, (before, after))| before.len() + after.len() > 0)
        {
            let open = if before.is_empty() { vec!["open".to_owned()] } else { before };
            let known =
                self.known.entry((source, noun, "status".into())).or_insert(Shape { ty: Ty::Text, ..Shape::default() });
            if known.values.is_empty() && known.ty == Ty::Text {
                let evidence = known.evidence_mut();
                let is_told = !evidence.values.is_empty();
                for state in open.into_iter().filter(|_| !is_told).chain(after) {
                    let stem: String = state.to_lowercase().chars().take(5).collect();
                    let is_new = !evidence
                        .values
                        .iter()
                        .filter_map(Json::as_str)
                        .any(|own| own.to_lowercase().starts_with(&stem));
                    evidence.values.extend(is_new.then(|| json!(state)));
                }
            }
        }
    }

    pub fn add(&mut self, draft: Draft) -> String {
        let content = format!("{} {:?} {:?}", draft.name, draft.entry.keys, draft.words.keys);
        if let Some(name) = self.by_content.get(&content) {
            return name.clone();
        }
        let name = self.names.fresh(&draft.name);
        self.by_content.insert(content, name.clone());
        self.all.insert(name.clone(), draft);
        name
    }

    pub fn of_key(&self, key: usize, evidence: &'static str) -> Typed {
        Typed { kind: self.ids[key].kind.clone(), key: Some((key, evidence)), ..Typed::default() }
    }

    /// A kind for the rows of an entity that has no id of its own.
    pub fn row_numbers(&mut self, entity: &str) -> Typed {
        let mut entry = Entry::default().with("type", "integer");
        entry.keys.insert("holdout".into(), json!(false));
        Typed { kind: self.add(Draft { name: format!("{entity}_row"), entry, ..Draft::default() }), ..Typed::default() }
    }

    /// `makes` is the noun of the record that the tool makes, whose id cannot be one that exists.
    pub fn of(&mut self, owner: Owner, name: &str, shape: &Shape, makes: Option<&str>) -> Typed {
        let (single, list) = (shape.single(), shape.ty == Ty::List);
        let plain = |kind: String| Typed { kind, list, ..Typed::default() };
        let is_readable = shape.unreadable.is_none() && single.unreadable.is_none() && single.ty != Ty::List;
        if let Some((key, evidence)) = self.keys.find(owner, name, single).filter(|_| is_readable) {
            let (own, words) = (&self.keys.all[key], english::words(name));
            let is_own = words.len() == 1 || words.join(" ") == format!("{} {}", own.noun, own.form);
            return match makes == Some(&own.noun) && is_own && evidence == "name" {
                true => Typed { new_key: Some(key), ..plain(self.add(self.ids[key].new.clone())) },
                false => Typed { list, ..self.of_key(key, evidence) },
            };
        }
        let known = self.known.get(&(owner.source, owner.noun.to_owned(), fields::essence(name, owner.noun)));
        let is_open =
            single.values.is_empty() && single.pattern.is_empty() && single.minimum.or(single.maximum).is_none();
        let is_better = |known: &&Shape| {
            known.ty == single.ty
                && is_open
                && single.longest.is_none()
                && single.evidence().witness < Witness::Notes
                && single.format == known.format
        };
        let single = known.filter(is_better).unwrap_or(single);
        match values::draft(self.setting(owner.source), owner, name, single).filter(|_| is_readable) {
            Some(draft) => plain(self.add(draft)),
            None => Typed { is_unknown: true, ..plain(self.add(Draft::unknown(single.ty))) },
        }
    }

    /// The record whose names a listing's items are, going by the values that they would get.
    pub fn key_by_values(&self, owner: Owner, name: &str, shape: &Shape) -> Option<usize> {
        let pool = values::draft(self.setting(owner.source), owner, name, shape)?.stock;
        let noun = if pool == "symbol" { "stock" } else { pool.strip_suffix("_name")? };
        self.keys.of_noun(owner.source, noun).filter(|key| self.keys.all[*key].form != "id")
    }

    /// The values that a tool counts by, where its phrase ends as in "pet inventories by status".
    pub fn groups(&self, source: usize, phrase: &[String]) -> Option<&[Json]> {
        let [nouns @ .., by, member] = phrase else { return None };
        let known = |noun: &String| self.known.get(&(source, english::singular(noun), fields::essence(member, "")));
        nouns.iter().find_map(known).filter(|_| by == "by").map(|shape| shape.values.as_slice())
    }
}

/// How many items users put in a list, where that is not the usual one or two.
pub fn item_counts(shape: &Shape, least: usize) -> Option<[usize; 2]> {
    let least = shape.shortest.unwrap_or(0).max(least).clamp(1, 100);
    let most = shape.longest.unwrap_or(usize::MAX).clamp(1, (least + 1).min(100));
    (shape.ty == Ty::List && [least, most] != [1, 2]).then_some([least.min(most), most])
}

/// The schema's default, if it is of the kind's type.
pub fn default_of(shape: &Shape, kind: &Draft) -> Option<Json> {
    let fits = |default: &Json| match kind.ty() {
        "text" => default.is_string(),
        "integer" => default.is_i64(),
        "number" => default.is_number(),
        "boolean" => default.is_boolean(),
        _ => false,
    };
    let is_known = |default: &Json| !kind.is_listed() || kind.pool().contains(default);
    shape.default.clone().filter(|default| shape.ty != Ty::List && fits(default) && is_known(default))
}
