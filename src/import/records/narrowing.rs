//! How a search's parameters narrow its rows.

use indexmap::map::Entry as Slot;

use super::{Column, Records};
use crate::import::document::quoted;
use crate::import::english;
use crate::import::kinds::{Kinds, Typed};
use crate::import::lexicon::LEXICON;
use crate::import::parameters::Parameter;

impl Records {
    /// Settles what one parameter of a search does to its rows. Rows that are `made_up` gain the column that it needs.
    pub(super) fn test(&mut self, entity: usize, parameter: &mut Parameter, made_up: bool, kinds: &Kinds) {
        let (entity, labels, label) = (&mut self.entities[entity], &LEXICON.labels, parameter.label.as_str());
        let kind = &kinds.all[&parameter.typed.kind];
        let is_all = |value: &serde_json::Value| {
            value.as_str().is_some_and(|text| ["all", "any", "*", "dontcare"].contains(&text.to_lowercase().as_str()))
        };
        let typed = Typed { list: false, ..parameter.typed.clone() };
        let is_single = !parameter.typed.list;
        let ty_of = |column: &Column| kinds.all[&column.typed.kind].ty();
        let bound =
            [(&labels.start, "at_least"), (&labels.end, "at_most")].into_iter().find(|(end, _)| end.matches(label));
        let limit =
            [("minimum ", "at_least"), ("maximum ", "at_most")].into_iter().find(|(end, _)| label.starts_with(end));
        let is_id = |column: &Column| column.typed.key.is_some_and(|(key, _)| kinds.keys.all[key].form == "name");
        let named = entity.columns.iter().find(|(_, column)| is_id(column) && entity.columns.len() == 1);
        let named = entity.label().or(named.map(|(name, _)| name.as_str())).map(str::to_owned);
        let default = parameter.entry.keys.get("default").cloned();
        let default = default.as_ref();
        let (test, tested) = match parameter.ty.as_str() {
            _ if !parameter.is_spoken() || parameter.key().is_some() || parameter.has("scope") => ("", None),
            "integer" if labels.limit.matches(label) && is_single => ("limit", None),
            _ if labels.presentation.matches(label) => ("none", None),
            "text" if (labels.query.matches(label) || label == "name" && !kind.is_listed()) && is_single => {
                let named = named.filter(|name| ty_of(&entity.columns[name]) == "text");
                named.map_or(("", None), |name| ("contains", Some(name)))
            }
            "date" if bound.is_some() && is_single => {
                let is_dated = |known: &Column| known.shown && !known.typed.list && ty_of(known).starts_with("date");
                let dated = entity.columns.iter().find(|(_, known)| is_dated(known)).map(|(name, _)| name.clone());
                let dated = dated.or_else(|| (!entity.columns.contains_key("date")).then(|| "date".to_owned()));
                let looks_back = parameter.entry.keys.get("days").is_some_and(|days| days[0].as_i64() < Some(0));
                let draw = if looks_back { "today - between(5, 85)" } else { "today + between(10, 40)" };
                dated.map_or(("", None), |name| {
                    entity.columns.insert(name.clone(), Column::new(typed, true, Some(draw.into())));
                    (bound.map_or("", |bound| bound.1), Some(name))
                })
            }
            "integer" | "number" if let Some((end, test)) = limit.filter(|_| is_single) => {
                let is_meant = |(name, known): &(&String, &Column)| {
                    english::label(name) == label[end.len()..] && !known.typed.list
                };
                let bounded = entity.columns.iter().find(is_meant).and_then(|(name, known)| {
                    Some((name.clone(), kind_of_bound(parameter, test, &known.typed.kind, kinds)?))
                });
                bounded.map_or(("", None), |(name, kind)| {
                    parameter.entry.set("kind", kind.as_str());
                    parameter.typed.kind = kind;
                    (test, Some(name))
                })
            }
            // A default that no row would have, such as the current folder, says where the search works.
            "text" if default.is_some_and(|default| !kind.pool().contains(default)) => ("", None),
            ty @ ("text" | "integer" | "boolean") if !kind.is_free() && !default.is_some_and(is_all) => {
                let name = if is_single { parameter.name().to_owned() } else { english::singular(parameter.name()) };
                let can_add = ty == "text"
                    && (made_up || kind.is_listed() || !is_single)
                    && !name.starts_with('_')
                    && kind.pool().iter().any(|value| !is_all(value));
                let known = match entity.columns.entry(name.clone()) {
                    Slot::Occupied(known) => Some(known.into_mut()).filter(|known| {
                        let can_change = !known.tested && known.typed.key.is_none() && !known.typed.list;
                        known.typed.kind == typed.kind || can_change && ty_of(known) == ty
                    }),
                    Slot::Vacant(place) => can_add.then(|| place.insert(Column::new(typed.clone(), true, None))),
                };
                let values = || {
                    kind.pool().iter().filter(|value| !is_all(value)).filter_map(|value| Some(quoted(value.as_str()?)))
                };
                known.map_or((if ty == "boolean" { "none" } else { "" }, None), |known| {
                    known.typed.kind = typed.kind;
                    if kind.pool().iter().any(is_all) && !known.typed.list {
                        known.draw = Some(format!("pick([{}])", values().collect::<Vec<_>>().join(", ")));
                    }
                    // The default filters too, so most rows have it.
                    if let Some(usual) = default.and_then(serde_json::Value::as_str).filter(|_| !known.typed.list) {
                        let any = values().collect::<Vec<_>>().join(", ");
                        known.draw = Some(format!("{} if chance(0.7) else pick([{any}])", quoted(usual)));
                    }
                    ("equal", Some(name))
                })
            }
            _ => ("", None),
        };
        if let Some(column) = tested.as_ref().and_then(|name| entity.columns.get_mut(name)) {
            (column.shown, column.tested) = (true, true);
        }
        let is_scope = test.is_empty() && (parameter.is_spoken() || parameter.has("context"));
        entity.is_scoped |= is_scope && (parameter.is_certain() || default.is_some());
        parameter.entry.set("test", if test.is_empty() { "none" } else { test });
        parameter.entry.set("column", tested);
        parameter.entry.set("scope", is_scope);
    }
}

/// The kind for a bound on a column. The column's own spans all its cells, so it is best wherever the schema allows
/// its numbers. Else the parameter keeps its kind, unless no cell could meet that.
fn kind_of_bound(parameter: &Parameter, test: &str, column: &str, kinds: &Kinds) -> Option<String> {
    let (shape, own, cells) = (&parameter.member.shape, &kinds.all[&parameter.typed.kind], &kinds.all[column]);
    let [low, high] = cells.range().unwrap_or([f64::MIN, f64::MAX]);
    let is_within = shape.minimum.is_none_or(|least| least <= low) && shape.maximum.is_none_or(|most| high <= most);
    if is_within && shape.multiple.is_none() && shape.values.is_empty() && own.ty() == cells.ty() {
        return Some(column.to_owned());
    }
    let ([from, to], [low, high]) = (own.range()?, cells.range()?);
    if test == "at_most" { low < to } else { from < high }.then(|| parameter.typed.kind.clone())
}
