//! What records are called, and how a row of a list is read out.

use serde_json::json;

use super::slot;
use crate::import::document::Entry;
use crate::import::kinds::Kinds;
use crate::import::lexicon::LEXICON;
use crate::import::records::{Column, Entity, KEY};
use crate::import::{english, korean};

/// How many of a row's cells are read out.
const CELLS_LISTED: usize = 2;

pub fn entity_words(entity: &Entity, kinds: &Kinds) -> Entry {
    let (language, words) = (kinds.stock.language, &kinds.stock.language.phrases);
    let is_listed = |column: &Column| {
        entity.listed.as_ref().is_none_or(|listed| listed.contains(&column.name)) && !column.name.starts_with('_')
    };
    let is_plain = |column: &Column| !column.typed.list && !column.nullable && !column.typed.is_unknown;
    let text = entity.columns.contains_key("body").then_some("body");
    let head = [entity.label().or(text), Some(KEY)].into_iter().flatten();
    let head: Vec<&str> = head
        .filter(|essence| entity.columns.get(*essence).is_some_and(|column| is_listed(column) && is_plain(column)))
        .collect();
    let is_telling = |(essence, column): &(&String, &Column)| {
        let kind = kinds
            .all
            .get(&column.typed.kind)
            .filter(|kind| kind.ty() != "boolean" && !kind.is_vague && !kind.is_free());
        kind.is_some()
            && is_plain(column)
            && column.typed.key.is_none()
            && !head.contains(&essence.as_str())
            && !column.name.starts_with('_')
            && (column.tested || !LEXICON.labels.untold.matches(&column.label))
    };
    let mut others: Vec<_> = entity.columns.iter().filter(is_telling).collect();
    others.sort_by_key(|(essence, column)| {
        (*essence != "status", !kinds.all[&column.typed.kind].is_money, !column.tested)
    });
    let name = |column: &Column| match language.is_english() {
        true => Some(column.called.clone().unwrap_or_else(|| english::called(&column.label).to_owned())),
        false => korean::label(&column.label, column.called.as_ref(), &column.description),
    };
    let cell = |(essence, column): &(&String, &Column)| {
        let kind = &kinds.all[&column.typed.kind];
        // These say what they are.
        let is_bare = (*essence == "status" || *essence == "type" && kind.is_listed()) && kind.ty() == "text"
            || ["date", "timestamp", "city", "email"].contains(&column.label.as_str())
            || kind.is_money
                && ["price", "amount", "total"].contains(&column.label.as_str())
                && kind.words.keys.contains_key("say");
        if *essence == "sender email" && language.is_english() {
            Some(words.one("cell_sender", &[("value", &slot(&column.name)?)]))
        } else if is_bare {
            slot(&column.name)
        } else {
            Some(words.one("cell", &[("label", &name(column)?), ("value", &slot(&column.name)?)]))
        }
    };
    let cells = others.iter().filter(|(_, column)| is_listed(column)).filter_map(cell);
    let cells = cells.take(CELLS_LISTED + usize::from(head.is_empty()));
    // A row is led by its name, and its id is then the first of its cells.
    let mut named = head.iter().filter_map(|essence| slot(&entity.columns[*essence].name));
    let head = named.next().unwrap_or_default();
    let cells = named.chain(cells).collect::<Vec<_>>().join(", ");
    let key = match (head.is_empty(), cells.is_empty()) {
        (false, true) => "row_bare",
        (false, false) => "row",
        (true, false) => "row_unnamed",
        (true, true) => "row_blank",
    };
    let row = words.say(key, &[("head", &head), ("cells", &cells), ("noun", &entity.called)]);
    let many = if language.is_english() { english::plural(&entity.called) } else { entity.called.clone() };
    // A user asks only about a cell that has a name here. With none at all, every column's own name would serve.
    let is_asked_about = |column: &Column| {
        !pattern!("^(first_name|last_name|unit|state|us|postal|city|street)(_|$)")
            .is_match(&kinds.all[&column.typed.kind].stock)
    };
    let named = others
        .iter()
        .filter(|(_, column)| is_asked_about(column))
        .filter_map(|(_, column)| Some((column.name.clone(), json!({"names": [name(column)?]}))));
    let mut facts: serde_json::Map<_, _> = named.collect();
    let first = entity.columns.values().find(|column| !column.name.starts_with('_')).filter(|_| facts.is_empty());
    facts.extend(first.map(|column| (column.name.clone(), json!({}))));
    Entry::default().with("nouns", json!([[entity.called, many]])).with("row", row).with("facts", facts)
}
