//! Lays the pack out as `pack.toml` and `en.toml`.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value as Json, json};

use super::document::{Document, Entry};
use super::kinds::{Kinds, Names};
use super::lexicon::{Deed, PHRASES};
use super::mixes::Mix;
use super::records::Records;
use super::{Plan, english, phrases};
use crate::engine::pack::FORMAT;

pub struct Contents<'c> {
    pub name: &'c str,
    pub sources: &'c [String],
    pub context: &'c IndexMap<String, String>,
    pub kinds: &'c Kinds<'c>,
    pub records: &'c Records,
    pub plans: &'c [Plan<'c>],
    pub mixes: Vec<Mix>,
}

impl Contents<'_> {
    /// The kinds that something uses. A field's kind stands above its object's, so one pass from the end finds all.
    pub fn used_kinds(&self) -> FxHashSet<&str> {
        let parameters = self.plans.iter().flat_map(|plan| &plan.parameters).map(|known| known.typed.kind.as_str());
        let returned = self
            .plans
            .iter()
            .flat_map(|plan| plan.outcome.returns.values())
            .filter_map(|entry| entry.keys["kind"].as_str());
        let columns = self
            .records
            .entities
            .iter()
            .flat_map(|entity| entity.columns.values())
            .map(|column| column.typed.kind.as_str());
        let mut used: FxHashSet<&str> = parameters.chain(returned).chain(columns).collect();
        for (name, kind) in self.kinds.all.iter().rev() {
            let fields =
                kind.entry.keys.get("fields").and_then(Json::as_object).filter(|_| used.contains(name.as_str()));
            used.extend(fields.into_iter().flat_map(Map::values).filter_map(|field| field["kind"].as_str()));
        }
        used
    }

    fn names(&self, tools: &[usize]) -> Vec<&str> {
        tools.iter().map(|tool| self.plans[*tool].tool.name()).collect()
    }

    pub fn pack(&self) -> String {
        let mut out = Document::default();
        out.comment(&PHRASES.one("pack_header", &[("sources", &self.sources.join(", "))]));
        out.keys(&Entry {
            keys: Map::from_iter([
                ("format".into(), json!(FORMAT)),
                ("name".into(), json!(self.name)),
                ("builtins".into(), json!(false)),
            ]),
            note: String::new(),
        });
        if !self.context.is_empty() {
            let keys = self.context.iter().map(|(fact, kind)| (fact.clone(), json!(kind))).collect();
            out.table(
                &["context"],
                &Entry { keys, note: "guess: most tools require these, so the prompt gives them".into() },
            );
        }
        out.heading(&PHRASES.one("kinds_header", &[]));
        let used = self.used_kinds();
        for (name, kind) in self.kinds.all.iter().filter(|(name, _)| used.contains(name.as_str())) {
            let mut entry = kind.entry.clone();
            let fields = entry.keys.shift_remove("fields");
            out.table(&["kind", name], &entry);
            let fields = fields.iter().filter_map(Json::as_object).flatten();
            let fields: Vec<(&str, Entry)> = fields
                .map(|(name, keys)| {
                    (name.as_str(), Entry { keys: keys.as_object().cloned().unwrap_or_default(), note: String::new() })
                })
                .collect();
            out.rows(&["kind", name, "fields"], fields.iter().map(|(name, entry)| (*name, entry)));
        }
        out.heading(&PHRASES.one("entities_header", &[]));
        for entity in &self.records.entities {
            let (table, columns) = self.records.entries(entity);
            out.table(&["entity", &entity.name], &table);
            out.rows(&["entity", &entity.name, "columns"], columns.iter().map(|(name, entry)| (name.as_str(), entry)));
        }
        out.heading(&PHRASES.one("tools_header", &[]));
        self.plans.iter().for_each(|plan| self.tool(plan, &mut out));
        out.heading(&PHRASES.one("mixes_header", &[]));
        let mut names = Names::default();
        for mix in &self.mixes {
            let main = mix
                .intents
                .iter()
                .filter(|tool| !matches!(self.plans[**tool].tool.purpose.deed, Deed::Login | Deed::Prepare));
            let main = self.names(&main.take(2).copied().collect::<Vec<_>>()).join("_then_");
            let entry = Entry::default().with("group", (!mix.group.is_empty()).then_some(mix.group.as_str()));
            let entry = entry.with("intents", self.names(&mix.intents)).with("similar", self.names(&mix.similar));
            let entry = entry.with("decoys", self.names(&mix.decoys));
            out.table(&["mix", &names.fresh(if main.is_empty() { self.name } else { &main })], &entry.noting(mix.note));
        }
        out.0
    }

    fn tool(&self, plan: &Plan, out: &mut Document) {
        let (name, purpose) = (plan.tool.name(), &plan.tool.purpose);
        let kind = match plan.entity {
            Some(_) => "search",
            None if purpose.writes => "write",
            None => "opaque",
        };
        let comes_first = matches!(purpose.deed, Deed::Login | Deed::Prepare);
        let checks_login = !purpose.writes && pattern!("(?i)(login|auth|session).?status").is_match(name);
        let entry = Entry::default()
            .with("kind", kind)
            .with("entity", plan.entity.map(|entity| self.records.entities[entity].name.as_str()))
            .with("confirm", purpose.confirms)
            .with("always", comes_first || checks_login)
            .with("weight", (comes_first || purpose.deed == Deed::Logout).then_some(0))
            .with("last", purpose.deed == Deed::Logout)
            .with("fits", plan.outcome.fits.clone())
            .with("stand_ins", self.names(&plan.stand_ins));
        let does = if purpose.writes { "writes" } else { "only reads" };
        out.table(&["tool", name], &entry.noting(format!("guess: it {does}, since {}", purpose.evidence)));
        out.rows(&["tool", name, "parameters"], plan.parameters.iter().map(|known| (known.name(), &known.entry)));
        out.rows(&["tool", name, "returns"], plan.outcome.returns.iter().map(|(name, entry)| (name.as_str(), entry)));
        for effect in &plan.outcome.effects {
            out.item(&["tool", name, "effects"], effect);
        }
    }

    pub fn words(&self) -> String {
        let mut out = Document::default();
        out.comment(&PHRASES.one("words_header", &[]));
        let described = self.plans.iter().flat_map(|plan| [plan.tool.name(), &plan.tool.definition.summary]);
        let vocabulary: FxHashSet<String> =
            described.flat_map(english::words).map(|word| english::singular(&word)).collect();
        let is_beyond = |phrase: &&String| {
            english::words(phrase)
                .iter()
                .skip(1)
                .all(|word| word.len() < 4 || !vocabulary.contains(&english::singular(word)))
        };
        let facts = self
            .context
            .keys()
            .map(|fact| (fact.clone(), json!(PHRASES.one("context", &[("label", &english::label(fact))]))));
        let top = Entry::default()
            .with("title", self.name)
            .with("description", PHRASES.one("description", &[]))
            .with("beyond", PHRASES.beyond.iter().filter(is_beyond).cloned().collect::<Vec<_>>())
            .with("asides", PHRASES.asides.clone())
            .with("context", (!self.context.is_empty()).then(|| facts.collect::<Map<_, _>>()));
        out.keys(&top);
        let rules = ["list.shared_opening", "phrase.criterion", "phrase.rows"]
            .map(|rule| (rule.into(), json!(PHRASES.say(rule, &[]))));
        out.table(&["rule"], &Entry { keys: Map::from_iter(rules), note: String::new() });
        for plan in self.plans {
            let (name, purpose) = (plan.tool.name(), &plan.tool.purpose);
            let mut entry = Entry::default()
                .with("description", plan.tool.definition.original.description.trim())
                .with("do", plan.request.alternatives());
            if plan.entity.is_some() {
                entry.set("only_do", true);
            } else {
                entry.set("nouns", vec![PHRASES.one("request_noun", &[("noun", purpose.noun())]).trim()]);
                entry.set("say", (purpose.deed == Deed::Logout).then(|| PHRASES.say("say_logout", &[])));
                entry.set("done", phrases::done(plan, self.kinds));
            }
            out.table(
                &["tool", name],
                &entry.noting(if plan.request.from_name { "guess: worded after its name" } else { "" }),
            );
            for parameter in &plan.parameters {
                out.table(&["tool", name, "parameters", parameter.name()], &parameter.words);
            }
        }
        for entity in &self.records.entities {
            out.table(&["entity", &entity.name], &phrases::entity_words(entity, self.kinds));
        }
        let used = self.used_kinds();
        let worded =
            self.kinds.all.iter().filter(|(name, kind)| used.contains(name.as_str()) && !kind.words.keys.is_empty());
        out.rows(&["kind"], worded.map(|(name, kind)| (name.as_str(), &kind.words)));
        let fields: Vec<(&str, Entry)> = self
            .kinds
            .fields
            .iter()
            .map(|(name, label)| (name.as_str(), Entry::default().with("names", vec![label.as_str()])))
            .collect();
        out.rows(&["parameter"], fields.iter().map(|(name, entry)| (*name, entry)));
        out.0
    }
}
