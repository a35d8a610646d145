//! A pack's phrases for its kinds and entities, compiled.

use rustc_hash::FxHashMap;

use super::lexicon::{Compiler, Nouns, as_clause, in_words, nouns};
use super::template::{Name, Rule};
use crate::base::error::Result;
use crate::base::value::Text;
use crate::engine::pack::words::{self, Noun, Words};
use crate::engine::pack::{ColumnId, EntityId, KindId, Order, Pack};

const NUMBER_SLOTS: [&str; 4] = ["value", "digits", "words", "compact"];
const FACT_SLOTS: [&str; 6] = ["it", "value", "name", "thing", "noun", "limit"];

pub(super) struct KindPhrases {
    pub say: Rule,
    pub write: Rule,
    /// What each field of an object is called.
    pub fields: Vec<Text>,
    pub entries: Vec<EntryPhrases>,
}

pub(super) struct EntryPhrases {
    pub keys: Vec<String>,
    pub say: Rule,
    pub write: Rule,
}

pub(super) struct EntityPhrases {
    pub nouns: Nouns,
    pub row: Rule,
    pub columns: FxHashMap<Name, ColumnId>,
    pub orders: Vec<(Order, OrderPhrases)>,
    pub facts: FxHashMap<ColumnId, FactPhrases>,
}

pub(super) struct FactPhrases {
    pub names: Vec<String>,
    pub thing: Rule,
    pub ask: Rule,
    pub tell: Rule,
    pub condition: Rule,
    pub which: Rule,
}

pub(super) struct OrderPhrases {
    pub best: Rule,
    pub by: Rule,
    pub row: Rule,
}

pub(super) fn kind(pack: &Pack, words: &Words, compiler: &Compiler, at: KindId) -> Result<KindPhrases> {
    let (kind, unwritten) = (&pack.kinds[at], words::KindWords::default());
    let written = words.kind.get(kind.name.as_str()).unwrap_or(&unwritten);
    let rule = |phrases, key| {
        compiler.rule(phrases, &["kind", &kind.name, key], &|slot| {
            NUMBER_SLOTS.contains(&slot) || kind.fields.iter().any(|field| field.name == slot)
        })
    };
    let write = if written.write.is_empty() { &written.say[..written.say.len().min(1)] } else { &written.write };
    let called = |name: &Text| words.parameter.get(name.as_str())?.names.first().map(Text::from);
    let fields = kind.fields.iter().map(|field| called(&field.name).unwrap_or_else(|| in_words(&field.name)));
    let entries = written.entries.iter().enumerate().map(|(place, own)| {
        let rule = |phrases: &[String], key: &str| {
            let path = ["kind", kind.name.as_str(), "entries", &place.to_string(), key];
            compiler.rule(phrases, &path, &|slot| ["key", "value"].contains(&slot))
        };
        let write = if own.write.is_empty() { &own.say } else { &own.write };
        Ok(EntryPhrases { keys: own.keys.clone(), say: rule(&own.say, "say")?, write: rule(write, "write")? })
    });
    let (fields, entries) = (fields.collect(), entries.collect::<Result<_>>()?);
    Ok(KindPhrases { say: rule(&written.say, "say")?, write: rule(write, "write")?, fields, entries })
}

pub(super) fn entity(pack: &Pack, words: &Words, compiler: &Compiler, at: EntityId) -> Result<EntityPhrases> {
    let (entity, unwritten) = (&pack.entities[at], words::EntityWords::default());
    let written = words.entity.get(entity.name.as_str()).unwrap_or(&unwritten);
    let has_slot = |slot: &str| {
        let searches = || pack.tools.iter().filter(|tool| tool.entity == at);
        entity.columns.iter().any(|column| column.name == slot) || searches().any(|tool| tool.parameter(slot).is_some())
    };
    let order = |(key, written): (&String, &words::OrderWords)| {
        let path = |last| ["entity", entity.name.as_str(), "order", key.as_str(), last];
        let column = entity.column(key.trim_start_matches('-')).map_err(|e| e.at(compiler.file.locate(&path(""))))?;
        let rule = |phrases, last| compiler.rule(phrases, &path(last), &has_slot);
        let phrases = OrderPhrases {
            best: rule(&written.best, "best")?,
            by: rule(&written.by, "by")?,
            row: rule(&written.row, "row")?,
        };
        Ok((Order { column, ascending: !key.starts_with('-') }, phrases))
    };
    let fact = |(name, written): (&String, &words::FactWords)| {
        let rule = |phrases: &[String], key| {
            let is_slot = |slot: &str| FACT_SLOTS.contains(&slot) || key == "tell" && has_slot(slot);
            compiler.rule(phrases, &["entity", &entity.name, "facts", name, key], &is_slot)
        };
        let phrases = FactPhrases {
            names: written.names.clone(),
            thing: rule(&written.thing, "thing")?,
            ask: rule(&written.ask.iter().map(|sentence| as_clause(sentence)).collect::<Vec<_>>(), "ask")?,
            tell: rule(&written.tell, "tell")?,
            condition: rule(&written.r#if, "if")?,
            which: rule(&written.which, "which")?,
        };
        Ok((entity.column(name)?, phrases))
    };
    let own_name = [Noun::Regular(format!("{}(s)", in_words(&entity.name)))];
    Ok(EntityPhrases {
        nouns: nouns(if written.nouns.is_empty() { &own_name } else { &written.nouns }),
        row: compiler.rule(&written.row, &["entity", &entity.name, "row"], &has_slot)?,
        columns: entity.visible().map(|(at, column)| (Name::of(&column.name), at)).collect(),
        orders: written.order.iter().map(order).collect::<Result<_>>()?,
        facts: written.facts.iter().map(fact).collect::<Result<_>>()?,
    })
}
