//! How a search's parameters narrow its rows, so that each row fits the request.

use serde_json::{Map, Value as Json, json};

use super::{Column, KEY, Leaf, Records};
use crate::import::document::{Entry, quoted};
use crate::import::kinds::{Kinds, Typed};
use crate::import::lexicon::LEXICON;
use crate::import::parameters::Parameter;
use crate::import::shape::Ty;
use crate::import::values::Draft;
use crate::import::{Tool, english, fields, matching};

/// How many rows a page has, where the schema does not say.
const PAGE: usize = 10;
/// How many rows a search returns that nothing can narrow.
const UNNARROWED: usize = 9;

/// What a search has besides its parameters' tests.
#[derive(Default)]
pub struct Narrowed {
    pub fixed: Map<String, Json>,
    pub page_size: Option<usize>,
    /// It keeps to the records of the user who is logged in.
    pub is_own: bool,
}

/// How a parameter chooses a page, if it does.
pub fn paging(parameter: &Parameter) -> Option<&'static str> {
    let (label, described) = (parameter.label.as_str(), &parameter.member.shape.description);
    match parameter.member.shape.ty {
        _ if parameter.member.required => None,
        Ty::Integer | Ty::Number if pattern!("^page( number| index)?$").is_match(label) => Some("page"),
        Ty::Integer | Ty::Number if pattern!("^(offset|skip|start (at|index))$").is_match(label) => Some("offset"),
        Ty::Text
            if pattern!(
                "^((next|start|page) )?cursor$|^(next|page|next page|continuation) token$|^(marker|page|offset)$"
            )
            .is_match(label) =>
        {
            Some("cursor")
        }
        Ty::Text if label == "after" && described.contains("cursor") => Some("cursor"),
        _ => None,
    }
}

fn is_wildcard(value: &Json) -> bool {
    value.as_str().is_some_and(|text| ["all", "any", "*", "both", "dontcare"].contains(&text.to_lowercase().as_str()))
}

/// A test, and the essence of the column that it is of.
type Test = (&'static str, Option<String>);

impl Records {
    /// Settles what each parameter of a search or a lookup does to its rows.
    pub fn narrow(
        &mut self,
        entity: usize,
        tool: &Tool,
        parameters: &mut [Parameter],
        is_lookup: bool,
        kinds: &mut Kinds,
    ) -> Narrowed {
        let place = |known: &Parameter| {
            tool.definition.route.as_ref().and_then(|(_, path)| path.find(&format!("{{{}}}", known.name())))
        };
        let outer = parameters
            .iter()
            .enumerate()
            .filter(|(_, known)| known.is_certain() && known.is_spoken() && !known.typed.list);
        let parent = outer
            .filter(|(_, known)| known.key().is_some_and(|key| key != entity))
            .max_by_key(|(at, known)| (place(known), *at));
        let parent = parent.map(|(at, _)| at).filter(|_| !is_lookup);
        let (mut narrowed, mut is_paged, mut most) = (Narrowed::default(), false, PAGE);
        if let Some(at) = parent {
            let column = self.equal(entity, &mut parameters[at], true, kinds);
            if let Some(link) = column.zip(parameters[at].key()) {
                self.entities[entity].parent.get_or_insert(link);
            }
        }
        for (at, parameter) in parameters.iter_mut().enumerate() {
            let (test, tested) =
                match paging(parameter).filter(|_| !is_lookup && !std::mem::replace(&mut is_paged, true)) {
                    Some(test) => (test, None),
                    None if Some(at) == parent => ("equal", self.equal(entity, parameter, true, kinds)),
                    None => self.test(entity, tool, parameter, is_lookup, kinds),
                };
            let own = &mut self.entities[entity];
            let name = tested.and_then(|essence| own.columns.get_mut(&essence)).map(|column| {
                column.tested = true;
                column.name.clone()
            });
            let test =
                if name.is_none() && ["equal", "contains", "at_most", "at_least"].contains(&test) { "" } else { test };
            if test == "limit" {
                most = parameter.member.shape.maximum.map_or(PAGE, |most| PAGE.min(most as usize).max(1));
                narrowed.page_size = Some(most);
            }
            // The few rows of one record are all in whatever scope that is.
            let is_scope = test.is_empty()
                && !is_lookup
                && parent.is_none()
                && (parameter.is_spoken() || parameter.has("context"));
            own.is_scoped |= is_scope && (parameter.is_certain() || parameter.has("default"));
            parameter.entry.set("test", if test.is_empty() { "none" } else { test });
            // A search takes its values from rows, one at a time.
            if name.is_some() && parameter.member.shape.shortest < Some(2) && !parameter.takes_one() {
                parameter.entry.keys.shift_remove("items");
                parameter.entry.set("several", 1.0);
            }
            parameter.entry.set("column", name);
            parameter.entry.keys.shift_remove("scope");
            parameter.entry.set("scope", is_scope);
        }
        if !is_lookup {
            narrowed.page_size = narrowed.page_size.or(is_paged.then_some(most));
            narrowed.fixed = self.subset(entity, tool, parameters, narrowed.page_size.is_some(), kinds);
            let own = self.own_records(entity, tool, kinds);
            narrowed.is_own = own.is_some();
            narrowed.fixed.extend(own);
        }
        narrowed
    }

    /// The cell that all of "the tickets created by the current user" have.
    fn own_records(&mut self, entity: usize, tool: &Tool, kinds: &Kinds) -> Option<(String, Json)> {
        let is_own = pattern!(r"(?i)\b(created|owned|written) by the (current|authenticated|logged.in) user");
        is_own.is_match(&tool.definition.summary).then_some(())?;
        let mut columns = self.entities[entity].columns.values_mut();
        let column = columns.find(|column| pattern!("^(created by|creator|owner|author)$").is_match(&column.label))?;
        let is_plain = column.typed.key.is_none() && !column.typed.list && !column.tested;
        let people: Vec<&str> = kinds.all[&column.typed.kind].texts().take(12).collect();
        let user = *people.first().filter(|_| is_plain)?;
        let any =
            people.iter().skip(usize::from(people.len() > 1)).map(|one| quoted(one)).collect::<Vec<_>>().join(", ");
        column.draw = Some(format!("{} if row < 2 or chance(5 / rows) else pick([{any}])", quoted(user)));
        Some((column.name.clone(), json!(user)))
    }

    /// The cells of the rows that a tool keeps to, as "overdue invoices" and "the watchlist" do. Two searches that take
    /// the same call would otherwise be one tool to the scorer.
    fn subset(
        &mut self,
        entity: usize,
        tool: &Tool,
        parameters: &[Parameter],
        is_paged: bool,
        kinds: &Kinds,
    ) -> Map<String, Json> {
        let (own, object) = (&mut self.entities[entity], &tool.purpose.object);
        let certain = parameters.iter().filter(|known| known.is_certain() && !known.has("context"));
        let certain: Vec<String> = certain.map(|known| known.name().to_owned()).collect();
        let is_open = parameters.iter().all(|known| !known.is_spoken() || !known.has("column") && !known.has("scope"));
        let qualifies =
            |value: &&str| object.split_last().is_some_and(|(_, before)| before.contains(&value.to_lowercase()));
        let state = own.columns.values().filter(|column| !column.typed.list).find_map(|column| {
            let kind = &kinds.all[&column.typed.kind];
            Some((column.name.clone(), json!(kind.texts().filter(|_| kind.pool().len() < 20).find(qualifies)?)))
        });
        let is_elsewhere = tool.purpose.noun() != own.noun && own.key().is_some() && is_open;
        let is_second = own.first_search.as_ref().is_some_and(|first| *first == certain && certain.is_empty());
        if state.is_none() && !is_elsewhere && !is_second {
            own.first_search.get_or_insert(certain);
            own.most_rows = own.most_rows.or((is_open && !is_paged).then_some(UNNARROWED));
            return Map::new();
        }
        Map::from_iter([state.unwrap_or_else(|| {
            let name = format!("_in_{}", if object.is_empty() { tool.name().to_owned() } else { object.join("_") });
            let typed = Typed { kind: "boolean".into(), ..Typed::default() };
            // The first row is in every subset, so that none is empty.
            let draw =
                Some(if is_open { "row == 0 or chance(5 / rows)" } else { "row == 0 or chance(0.6)" }.to_owned());
            let essence =
                if is_elsewhere { format!("_in {}", tool.purpose.noun()) } else { format!("_in {}", tool.name()) };
            (own.add(&essence, Column { name, typed, draw, ..Column::default() }).name.clone(), json!(true))
        })])
    }

    fn test(
        &mut self,
        entity: usize,
        tool: &Tool,
        parameter: &mut Parameter,
        is_lookup: bool,
        kinds: &mut Kinds,
    ) -> Test {
        let (labels, label, is_single) = (&LEXICON.labels, parameter.label.clone(), !parameter.typed.list);
        let own = &self.entities[entity];
        let is_shown = own.shown.contains(&fields::essence(parameter.name(), &own.noun));
        let bound =
            [(&labels.start, "at_least"), (&labels.end, "at_most")].into_iter().find(|(end, _)| end.matches(&label));
        let limit = pattern!(r"^(minimum|maximum) (.+)$|^(.+) (minimum|maximum|gte|lte)$").captures(&label);
        let is_sort = kinds.all[&parameter.typed.kind].is_listed();
        match parameter.ty.as_str() {
            _ if parameter.has("same_as") || parameter.ty == "object" => ("none", None),
            _ if parameter.key() == Some(entity) && (is_lookup || !is_single) && !labels.relative.matches(&label) => {
                ("equal", Some(KEY.into()))
            }
            _ if is_lookup => {
                let finds = tool.purpose.finds_one && parameter.is_certain() && !parameter.has("context");
                let is_parent =
                    parameter.key().is_some() && own.parent.as_ref().map(|(_, parent)| *parent) == parameter.key();
                ("equal", (finds || is_parent).then(|| self.equal(entity, parameter, true, kinds)).flatten())
            }
            "integer" if labels.limit.matches(&label) && is_single => ("limit", None),
            _ if labels.presentation.matches(&label) => ("none", None),
            "text" if (labels.query.matches(&label) || label == "name" && !is_sort) && is_single => {
                ("contains", self.searched_text(entity, parameter, kinds))
            }
            "date" if is_single && let Some((_, test)) = bound => {
                let column = self.dated(entity, parameter, kinds);
                (
                    test,
                    if label.split(' ').any(|word| word == "before") {
                        column.map(|column| self.day_after(entity, &column))
                    } else {
                        column
                    },
                )
            }
            "integer" | "number" if let Some(found) = limit.as_ref().filter(|_| is_single) => {
                let part = |groups: [usize; 2]| {
                    groups.iter().find_map(|group| found.get(*group)).map_or("", |part| part.as_str())
                };
                let test = if ["minimum", "gte"].contains(&part([1, 4])) { "at_least" } else { "at_most" };
                (test, self.bounded(entity, parameter, part([2, 3]), test, kinds))
            }
            "boolean" => {
                let filters = is_shown && !parameter.has("default");
                filters
                    .then(|| self.equal(entity, parameter, false, kinds))
                    .flatten()
                    .map_or(("none", None), |column| ("equal", Some(column)))
            }
            _ if parameter.key() == Some(entity) || parameter.has("context") => ("", None),
            ty => {
                let kind = &kinds.all[&parameter.typed.kind];
                // A default that no row would have, such as the current folder, says where the search works.
                let default = parameter.entry.keys.get("default");
                let is_place = default.is_some_and(|default| !kind.pool().contains(default))
                    || parameter.has("scope") && parameter.key().is_none();
                let is_known = !parameter.typed.is_unknown && parameter.is_spoken() && !kind.is_free();
                let sorts = is_sort
                    || parameter.key().is_some()
                    || ty == "text" && (!parameter.member.required || kind.stock.is_empty() || kind.pool().len() < 12);
                ("equal", self.equal(entity, parameter, is_shown || is_known && sorts && !is_place, kinds))
            }
        }
    }

    /// The column whose cell a parameter must equal. It is added, with `adds`, where the entity has none.
    fn equal(&mut self, entity: usize, parameter: &mut Parameter, adds: bool, kinds: &Kinds) -> Option<String> {
        let (kind, typed) = (&kinds.all[&parameter.typed.kind], Typed { list: false, ..parameter.typed.clone() });
        let name = if parameter.typed.list { english::singular(parameter.name()) } else { parameter.name().to_owned() };
        let leaf = Leaf { name: &name, shape: parameter.member.shape.single(), typed: &typed };
        let wanted: Vec<&Json> = kind.pool().iter().filter(|value| !is_wildcard(value)).collect();
        let suits = |essence: &String| {
            let column = &self.entities[entity].columns[essence];
            let cells = &kinds.all[&column.typed.kind];
            let is_same_id = column.typed.key.map(|key| key.0) == typed.key.map(|key| key.0);
            let overlaps =
                !kind.is_listed() || !cells.is_listed() || wanted.iter().any(|value| cells.pool().contains(value));
            is_same_id && overlaps && (cells.ty() == kind.ty() || kind.ty() == "date" && cells.ty() == "datetime")
        };
        let own = &self.entities[entity];
        let found = self.namesake(entity, &leaf);
        let fresh = format!("{}{}", leaf.essence(&own.noun), if found.is_some() { " asked" } else { "" });
        let essence = found.filter(suits).or(adds.then_some(fresh))?;
        let column = self.entities[entity].add(&essence, Column { nullable: typed.is_unknown, ..leaf.column() });
        let cells = &kinds.all[&column.typed.kind];
        // Whichever of the two says more gives the values of both.
        if typed.key.is_none() && column.typed.kind != typed.kind {
            if matching::holds_all(leaf.shape, cells) && cells.ty() == kind.ty() && !column.typed.is_unknown {
                parameter.adopt(&column.typed.kind);
            } else if !cells.is_listed() && !column.tested && !typed.is_unknown {
                (column.typed, column.nullable) = (Typed { list: column.typed.list, ..typed.clone() }, false);
            } else if kind.is_listed() {
                let shared = wanted.iter().filter(|value| cells.pool().contains(value));
                parameter.entry.set(
                    "choices",
                    shared
                        .map(|value| if parameter.typed.list { json!([value]) } else { json!(value) })
                        .collect::<Vec<_>>(),
                );
            }
        }
        parameter
            .entry
            .set("wildcard", kind.pool().iter().find(|value| is_wildcard(value) && !parameter.typed.list).cloned());
        if column.draw.is_none() && !column.typed.list {
            let cells = &kinds.all[&column.typed.kind];
            let values: Vec<String> = cells
                .pool()
                .iter()
                .filter(|value| !is_wildcard(value))
                .filter_map(|value| Some(quoted(value.as_str()?)))
                .collect();
            let any = format!("pick([{}])", values.join(", "));
            let days =
                parameter.entry.keys.get("days").map(|days| format!("today + between({}, {})", days[0], days[1]));
            // The default filters too, so most rows have it.
            column.draw = match parameter
                .entry
                .keys
                .get("default")
                .filter(|usual| cells.pool().contains(usual) && !is_wildcard(usual))
            {
                Some(Json::String(usual)) => Some(format!("{} if chance(0.5) else {any}", quoted(usual))),
                _ if (1..cells.pool().len()).contains(&values.len()) => Some(any),
                _ => days.filter(|_| cells.ty() == "date"),
            };
        }
        Some(essence)
    }

    /// A search term is part of some row's name, so it needs no other evidence.
    fn searched_text(&mut self, entity: usize, parameter: &mut Parameter, kinds: &mut Kinds) -> Option<String> {
        let own = &self.entities[entity];
        let is_named = kinds.keys.all.get(entity).is_some_and(|key| key.form == "name");
        let essence =
            own.label().or(is_named.then_some(KEY)).or(own.columns.contains_key("body").then_some("body"))?.to_owned();
        let cells = Some(&kinds.all[&own.columns[&essence].typed.kind]).filter(|cells| cells.ty() == "text")?;
        let is_in_a_cell = |term: &String| cells.texts().any(|text| text.to_lowercase().contains(&term.to_lowercase()));
        let noted = parameter.member.shape.evidence().values.iter().filter_map(|term| Some(term.as_str()?.to_owned()));
        let mut terms: Vec<String> = noted.clone().filter(is_in_a_cell).collect();
        if terms.is_empty() && noted.count() > 0 {
            return None;
        }
        terms.extend(
            kinds.stock.terms(&cells.stock).into_iter().filter(|_| parameter.member.shape.evidence().values.is_empty()),
        );
        if terms.is_empty() {
            let longest =
                |text: &str| text.split([' ', '.', '_', '@']).rev().max_by_key(|word| word.len()).map(str::to_owned);
            terms.extend(cells.texts().filter_map(longest).collect::<indexmap::IndexSet<_>>());
        }
        let terms = Some(matching::allowed(&parameter.member.shape, terms)).filter(|terms| !terms.is_empty())?;
        let mut entry =
            Entry::default().with("free", true).with("examples", terms).noting(format!("words of each {}", own.noun));
        entry.keys.insert("holdout".into(), json!(false));
        parameter.adopt(&kinds.add(Draft { name: format!("{}_search_term", own.name), entry, ..Draft::default() }));
        Some(essence)
    }

    /// The date that a bound is on: the one that it names, or else the row's first.
    fn dated(&mut self, entity: usize, parameter: &Parameter, kinds: &Kinds) -> Option<String> {
        let own = &mut self.entities[entity];
        let is_date = |(_, column): &(&String, &Column)| {
            !column.name.starts_with('_')
                && !column.typed.list
                && kinds.all[&column.typed.kind].ty().starts_with("date")
        };
        let is_named = |(essence, _): &(&String, &Column)| {
            parameter.label.split(' ').any(|word| word.len() > 2 && essence.starts_with(word))
        };
        let dates = own.columns.iter().filter(is_date);
        let essence =
            dates.clone().find(is_named).or(dates.clone().next()).map_or("date", |(essence, _)| essence).to_owned();
        let looks_back = parameter.entry.keys.get("days").is_some_and(|days| days[0].as_i64() < Some(0));
        let column = own.add(
            &essence,
            Column { name: "date".into(), label: "date".into(), typed: parameter.typed.clone(), ..Column::default() },
        );
        kinds.all[&column.typed.kind].ty().starts_with("date").then_some(())?;
        column.typed = parameter.typed.clone();
        column.draw = Some(if looks_back { "today - between(2, 75)" } else { "today + between(10, 40)" }.into());
        Some(essence)
    }

    /// A hidden column for the day after a date. A bound takes in its own day, and "before" does not.
    fn day_after(&mut self, entity: usize, date: &str) -> String {
        let (own, essence) = (&mut self.entities[entity], format!("_after {date}"));
        let Column { name, typed, .. } = &own.columns[date];
        let (name, typed, draw) = (format!("_after_{name}"), typed.clone(), Some(format!("{name} + 1")));
        own.add(&essence, Column { name, typed, draw, ..Column::default() });
        essence
    }

    /// The number that a bound is on. The column's own kind spans all its cells, so it is best wherever the schema
    /// allows its numbers. Else the parameter keeps its kind, unless no cell could meet that.
    fn bounded(
        &mut self,
        entity: usize,
        parameter: &mut Parameter,
        name: &str,
        test: &str,
        kinds: &Kinds,
    ) -> Option<String> {
        let leaf = Leaf { name, shape: &parameter.member.shape, typed: &parameter.typed };
        let is_made_up = self.entities[entity].shown.is_empty() && !parameter.typed.is_unknown && parameter.is_spoken();
        let essence = self.namesake(entity, &leaf).or_else(|| self.column_for(entity, &leaf, is_made_up, kinds))?;
        let column = Some(&self.entities[entity].columns[&essence])
            .filter(|column| !column.typed.list && column.typed.key.is_none())?;
        let (own, cells) = (&kinds.all[&parameter.typed.kind], &kinds.all[&column.typed.kind]);
        if own.ty() == cells.ty() && matching::holds_all(leaf.shape, cells) {
            parameter.adopt(&column.typed.kind);
            return Some(essence);
        }
        let ([from, to], [low, high]) = (own.range()?, cells.range()?);
        if test == "at_most" { low < to } else { from < high }.then_some(essence)
    }
}
