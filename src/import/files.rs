//! Lays the pack out as `pack.toml`, its words and `tools.json`.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::{Map, json};

use super::document::{Document, Entry};
use super::kinds::{Kinds, Names};
use super::lexicon::{Deed, PHRASES};
use super::mixes::Mix;
use super::notes::{Note, Section, questions};
use super::records::{Entity, Records};
use super::results::Role;
use super::{Plan, english, korean, phrases};
use crate::base::error::Result;
use crate::engine::pack::{FORMAT, identifier};

pub struct Contents<'c> {
    pub name: &'c str,
    pub sources: &'c [String],
    pub context: &'c IndexMap<String, String>,
    pub kinds: &'c Kinds<'c>,
    pub records: &'c Records,
    pub plans: &'c [Plan<'c>],
    pub mixes: Vec<Mix>,
    pub rules: Vec<&'c Note>,
}

impl Contents<'_> {
    /// The kinds that something uses.
    pub fn used_kinds(&self) -> FxHashSet<&str> {
        let parameters = self.plans.iter().flat_map(|plan| &plan.parameters).map(|known| known.typed.kind.as_str());
        let returned = self
            .plans
            .iter()
            .flat_map(|plan| plan.outcome.returns.values())
            .filter_map(|entry| entry.keys.get("kind")?.as_str());
        let columns = self
            .records
            .entities
            .iter()
            .flat_map(|entity| entity.columns.values())
            .map(|column| column.typed.kind.as_str());
        parameters
            .chain(returned)
            .chain(columns)
            .filter(|kind| !["integer", "number", "boolean"].contains(kind))
            .collect()
    }

    fn entities(&self) -> impl Iterator<Item = &Entity> {
        self.records.order.iter().map(|at| &self.records.entities[*at])
    }

    pub fn originals(&self) -> Result<String> {
        let lines = self.plans.iter().map(|plan| serde_json::to_string(&plan.tool.definition.original));
        Ok(format!("[\n{}\n]\n", lines.collect::<Result<Vec<_>, _>>()?.join(",\n")))
    }

    /// The first `notes.toml`.
    pub fn starter(&self) -> String {
        let given: FxHashSet<usize> = self.plans.iter().flat_map(|plan| plan.outcome.gives.iter().copied()).collect();
        questions::starter(&questions::of(self.plans, |key| !given.contains(&key)), self.kinds.stock.language)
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
                &Entry { keys, note: "the prompt gives these, or with `_`, the schema does".into() },
            );
        }
        out.heading(&PHRASES.one("kinds_header", &[]));
        let used = self.used_kinds();
        for (name, kind) in self.kinds.all.iter().filter(|(name, _)| used.contains(name.as_str())) {
            out.table(&["kind", name], &kind.entry);
        }
        out.heading(&PHRASES.one("entities_header", &[]));
        for entity in self.entities() {
            let (table, columns) = self.records.entries(entity);
            out.table(&["entity", &entity.name], &table);
            out.rows(&["entity", &entity.name, "columns"], columns.iter().map(|(name, entry)| (*name, entry)));
        }
        out.heading(&PHRASES.one("tools_header", &[]));
        self.plans.iter().for_each(|plan| self.tool(plan, &mut out));
        for rule in &self.rules {
            let mut keys = rule.value.as_object().cloned().unwrap_or_default();
            keys.retain(|key, _| key != "says" && key != "refusal");
            out.table(&["rule", &rule.key], &Entry { keys, note: String::new() });
        }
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
            out.table(
                &[
                    "mix",
                    &names.fresh(
                        [&mix.name, &main, self.name].into_iter().find(|name| !name.is_empty()).unwrap_or_default(),
                    ),
                ],
                &entry.noting(mix.note),
            );
        }
        out.0
    }

    fn tool(&self, plan: &Plan, out: &mut Document) {
        let (name, purpose, outcome) = (plan.tool.name(), &plan.tool.purpose, &plan.outcome);
        let (kind, searched) = match outcome.role {
            Role::Lists(entity) => ("search", Some(entity)),
            Role::Finds(entity) => ("lookup", Some(entity)),
            _ if purpose.writes => ("write", None),
            _ => ("opaque", None),
        };
        let comes_first = matches!(purpose.deed, Deed::Login | Deed::Prepare);

        let checks_login = !purpose.writes && pattern!("(?i)(login|auth|session).?status").is_match(name);
        // The one thing that a tool works out is what the user asked for.
        let is_answer =
            |kind: &str| self.kinds.all.get(kind).is_none_or(|kind| !kind.is_free() && kind.ty() != "boolean");
        let answer = outcome.news.first().filter(|fact| {
            outcome.news.len() == 1 && !fact.typed.list && !fact.nullable && is_answer(&fact.typed.kind)
        });
        let answer = answer.filter(|fact| {
            !purpose.writes
                && !plan.is_search()
                && plan.answers.iter().all(|said| said.contains(&format!("{{{{ {} }}}}", fact.name)))
        });
        let entry = Entry::default()
            .with("kind", kind)
            .with("entity", searched.map(|entity| self.records.entities[entity].name.as_str()))
            .with("where", (!outcome.narrowed.fixed.is_empty()).then(|| outcome.narrowed.fixed.clone()))
            .with("columns", searched.map(|_| outcome.shows.clone()))
            .with("page_size", outcome.narrowed.page_size)
            .with("confirm", purpose.confirms)
            .with("always", comes_first || checks_login)
            .with("weight", (plan.is_frame() || !plan.is_asked()).then_some(0))
            .with("last", purpose.deed == Deed::Logout)
            .with("fits", (!outcome.fits.is_empty()).then(|| outcome.fits.join(" and ")))
            .with("tells", answer.map(|fact| vec![fact.name.as_str()]))
            .with("stand_ins", self.names(&plan.stand_ins))
            .with("shape", outcome.shape.clone());
        let does = if purpose.writes { "writes" } else { "only reads" };
        out.table(&["tool", name], &entry.noting(format!("guess: it {does}, since {}", purpose.evidence)));
        out.rows(&["tool", name, "parameters"], plan.parameters.iter().map(|known| (known.name(), &known.entry)));
        out.rows(&["tool", name, "returns"], outcome.returns.iter().map(|(name, entry)| (name.as_str(), entry)));
        outcome.requires.iter().for_each(|required| out.item(&["tool", name, "requires"], required));
        outcome.effects.iter().for_each(|effect| out.item(&["tool", name, "effects"], effect));
    }

    /// What no tool does with the records that most tools take.
    fn beyond_records(&self) -> Vec<String> {
        let language = self.kinds.stock.language;
        let tools = self.plans.iter().map(|plan| format!("{} {}\n", plan.tool.name(), plan.tool.definition.summary));
        let (catalog, mut uses) = (tools.collect::<String>(), IndexMap::<usize, usize>::new());
        let records = self.plans.iter().filter(|plan| plan.is_asked()).filter_map(|plan| plan.outcome.role.entity());
        records.for_each(|entity| *uses.entry(entity).or_default() += 1);
        let Some((entity, _)) = uses.iter().rev().max_by_key(|(_, count)| **count) else { return Vec::new() };
        let one = &self.records.entities[*entity].called;
        let many = if language.is_english() { english::plural(one) } else { one.clone() };
        let open = language.phrases.beyond_records.iter().filter(|(offered, _)| !offered.matches(&catalog));
        open.map(|(_, phrase)| phrase.replace("<many>", &many)).collect()
    }

    /// What no tool does. Where that cannot be of the catalog's own records, it shares no word with the catalog.
    fn beyond(&self) -> Vec<String> {
        let own = self.beyond_records();
        if own.len() > 1 {
            return own;
        }
        let described = self.plans.iter().flat_map(|plan| {
            [plan.tool.name(), &plan.tool.definition.summary].into_iter().chain(plan.asks.iter().map(String::as_str))
        });
        let stems = |text: &str| -> Vec<String> {
            let stem = |word: &String| {
                if korean::is_korean(word) { word.chars().take(2).collect() } else { english::singular(word) }
            };
            english::words(text).iter().filter(|word| word.len() > 3).map(stem).collect()
        };
        let (vocabulary, language): (FxHashSet<String>, _) =
            (described.flat_map(stems).collect(), self.kinds.stock.language);
        let is_beyond = |phrase: &&String| {
            // The verb, first in English and last in Korean, may be a tool's too.
            let object = if language.is_english() {
                phrase.split_once(' ').map(|parts| parts.1)
            } else {
                phrase.rsplit_once(' ').map(|parts| parts.0)
            };
            stems(object.unwrap_or(phrase)).iter().all(|stem| !vocabulary.contains(stem))
        };
        language.phrases.beyond.iter().filter(is_beyond).cloned().collect()
    }

    pub fn words(&self) -> String {
        let (mut out, language) = (Document::default(), self.kinds.stock.language);
        let words = &language.phrases;
        out.comment(&words.one("words_header", &[]));
        let facts = self.context.keys().filter(|fact| !fact.starts_with('_')).map(|fact| {
            let label = english::label(fact);
            let called = korean::label(&label, None, "").filter(|_| !language.is_english()).unwrap_or(label);
            (fact.clone(), json!(words.one("context", &[("label", &called)])))
        });
        let facts: Map<_, _> = facts.collect();
        let about = self
            .kinds
            .notes
            .find(Section::Pack, ["about"])
            .map_or_else(|| words.one("about", &[]), |note| note.text().to_owned());
        let top = Entry::default()
            .with("title", self.name)
            .with("description", words.one("description", &[("about", &about)]))
            .with("beyond", self.beyond())
            .with("asides", words.asides.clone())
            .with("context", (!facts.is_empty()).then_some(facts));
        out.keys(&top);
        let rules = words.rules.iter().map(|(rule, phrases)| (rule.clone(), json!(phrases)));
        out.table(&["rule"], &Entry { keys: rules.collect(), note: String::new() });
        for plan in self.plans {
            let (name, purpose) = (plan.tool.name(), &plan.tool.purpose);
            let mut entry = Entry::default().with("description", plan.tool.definition.original.description.trim());
            entry.set("purpose", plan.aim.clone());
            entry.set("do", plan.asks.clone());
            if plan.is_search() {
                entry.set("only_do", language.is_english() || !plan.tool.asked.is_empty());
            } else {
                let noun = match language.is_english() {
                    true => Some(purpose.noun()),
                    false => purpose
                        .reading
                        .as_ref()
                        .map(|reading| reading.verb.as_str())
                        .or(plan.asks.first().and_then(|phrase| phrase.rsplit(' ').next())),
                };
                let is_record = matches!(plan.outcome.role, Role::Finds(_));
                entry.set(
                    "nouns",
                    (!is_record).then(|| {
                        vec![
                            english::plain(&words.one("request_noun", &[("noun", noun.unwrap_or_default())]))
                                + if language.is_english() { "(s)" } else { "" },
                        ]
                    }),
                );
                entry.set(
                    "say",
                    (purpose.deed == Deed::Logout && plan.tool.asked.is_empty()).then(|| words.say("say_logout", &[])),
                );
                entry.set("done", plan.answers.clone());
            }
            let is_guess = plan.request.from_name && plan.tool.asked.is_empty() && language.is_english();
            out.table(&["tool", name], &entry.noting(if is_guess { "guess: worded after its name" } else { "" }));
            for parameter in plan.parameters.iter().filter(|known| !known.words.keys.is_empty()) {
                out.table(&["tool", name, "parameters", parameter.name()], &parameter.words);
            }
        }
        // The assistant has read out all of a result that is worth asking about.
        for plan in self.plans.iter().filter(|plan| !plan.tool.purpose.writes) {
            if let Some(first) = plan.outcome.returns.keys().find(|name| !name.starts_with('_')) {
                out.table(
                    &["entity", &identifier(plan.tool.name())],
                    &Entry::default().with("facts", json!({first: {}})),
                );
            }
        }
        for rule in &self.rules {
            let sentence = rule.value["says"].as_str().unwrap_or_default();
            let mut refusal = english::plain(rule.value["refusal"].as_str().unwrap_or(sentence));
            refusal.extend((!refusal.ends_with(['.', '!', '?'])).then_some('.'));
            out.table(
                &["policy", &rule.key],
                &Entry::default().with("sentence", sentence).with("refusal", vec![refusal]),
            );
        }
        for entity in self.entities() {
            out.table(&["entity", &entity.name], &phrases::entity_words(entity, self.kinds));
        }
        let used = self.used_kinds();
        let worded =
            self.kinds.all.iter().filter(|(name, kind)| used.contains(name.as_str()) && !kind.words.keys.is_empty());
        out.rows(&["kind"], worded.map(|(name, kind)| (name.as_str(), &kind.words)));
        out.0
    }
}
