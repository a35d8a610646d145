//! Draws the arguments of a call so that they agree with one another, and with the records that they name.

use super::{Role, in_code};
use crate::import::Plan;
use crate::import::kinds::Kinds;
use crate::import::lexicon::{Deed, LEXICON};
use crate::import::parameters::Parameter;
use crate::import::records::{Facet, KEY, Records, agreeing};
use crate::import::shape::Ty;

pub fn agree(Plan { tool, parameters, outcome, .. }: &mut Plan, records: &Records, kinds: &mut Kinds) {
    // A draw sees only the parameters above it.
    if let Role::ActsOn(_, id) | Role::Reads(_, id) = &outcome.role {
        parameters.sort_by_key(|known| in_code(known) != *id);
    }
    let moves = LEXICON.labels.moving.matches(&tool.purpose.verb);
    let mut facets = Vec::new();
    for at in 0..parameters.len() {
        let (above, [parameter, below @ ..]) = parameters.split_at_mut(at) else { continue };
        if !parameter.is_spoken() {
            continue;
        }
        let own = in_code(parameter);
        let facet = Facet::of(&own, &parameter.label, tool.purpose.noun(), &kinds.all[&parameter.typed.kind], kinds);
        let facet = facet.filter(|_| !parameter.typed.list).map(|facet| facet.certain(parameter.is_certain()));
        let mut draw = facet.as_ref().and_then(|facet| agreeing(facet, &facets));
        facets.extend(facet);
        let is_swap = below
            .iter()
            .chain(&*above)
            .any(|other| other.key().is_some() && other.key() == parameter.key() && other.typed.list);
        if is_swap && parameter.typed.list && !parameter.has("items") {
            parameter.entry.set("items", vec![1, 1]);
        }
        let mut is_of_a_record = false;
        let ids = above.iter().filter(|known| known.is_certain() && known.key().is_some());
        for (known, record) in ids.filter_map(|known| Some((known, known.key()?))).rev() {
            // What the tool is there to change is not what the record has already.
            let is_changed = tool.purpose.deed == Deed::Update
                && parameter.label.split(' ').next() == Some(tool.purpose.noun())
                && !is_swap;
            let (found, fits) = match parameter.key() {
                _ if draw.is_some() => break,
                Some(key) if key == record && is_swap => replacement(parameter, known, records),
                Some(key) if !known.typed.list && !moves && !LEXICON.labels.relative.matches(&parameter.label) => {
                    within(parameter, key, known, is_changed, records)
                }
                None if !known.typed.list => (near(parameter, known, records, kinds), None),
                _ => continue,
            };
            is_of_a_record = found.is_some() && parameter.ty == "text";
            draw = found;
            outcome.fits.extend(
                fits.map(|fits| if parameter.is_certain() { fits } else { format!("({own} == None or {fits})") }),
            );
        }
        // A value that follows from an id would seldom be in the same split.
        if draw.is_some() && (parameter.key().is_some() || is_of_a_record) {
            kinds.all[&parameter.typed.kind].entry.keys.insert("holdout".into(), false.into());
        }
        parameter.entry.set("draw", draw);
    }
    for fact in outcome.news.iter().filter(|fact| !fact.typed.list) {
        let entry = outcome.returns.get_mut(&fact.name).filter(|entry| !entry.keys.contains_key("draw"));
        let (Some(entry), Some(kind)) = (entry, kinds.all.get(&fact.typed.kind)) else { continue };
        let facet = Facet::of(&fact.name, &fact.label, tool.purpose.noun(), kind, kinds);
        let whole = full_name(parameters, kinds).filter(|_| kind.stock == "person");
        entry.set("draw", whole.or_else(|| agreeing(facet.as_ref()?, &facets)));
        facets.extend(facet);
    }
}

/// The name that a call gives in two parts, which a user may have changed one by one.
fn full_name(parameters: &[Parameter], kinds: &Kinds) -> Option<String> {
    let part = |stock: &str| {
        let given =
            parameters.iter().find(|known| known.member.required && kinds.all[&known.typed.kind].stock == stock);
        Some(format!("{{{}}}", in_code(given?)))
    };
    let (first, last) = (part("first_name")?, part("last_name")?);
    let parts = [("first", first.as_str()), ("last", last.as_str())];
    Some(format!("f'{}'", kinds.stock.language.phrases.one("full_name", &parts)))
}

type Agreement = (Option<String>, Option<String>);

/// An id of what a record lies in, or of what lies in it.
fn within(parameter: &Parameter, key: usize, known: &Parameter, is_changed: bool, records: &Records) -> Agreement {
    let (own, id, record) = (in_code(parameter), in_code(known), known.key().unwrap_or_default());
    let entity = &records.entities[record];
    if let Some((essence, _)) =
        entity.parent.as_ref().filter(|(_, parent)| *parent == key && !parameter.typed.list && !is_changed)
    {
        let cell = format!("{}[{id}].{}", entity.name, entity.columns[essence].name);
        return (Some(cell.clone()), Some(format!("{own} == {cell}")));
    }
    let Some((inner, column)) = records.held(record, key) else { return (None, None) };
    let held = format!("[held.{} for held in {}]", column.name, records.rows_in(inner, &id));
    match (is_changed, parameter.typed.list) {
        (true, _) => (None, Some(format!("{own} not in {held}"))),
        (false, true) => (Some(format!("pick({held})")), Some(format!("all(given in {held} for given in {own})"))),
        (false, false) => (Some(format!("pick({held})")), Some(format!("{own} in {held}"))),
    }
}

/// An item is exchanged for another of the same product.
fn replacement(parameter: &Parameter, old: &Parameter, records: &Records) -> Agreement {
    let first = |known: &Parameter| format!("{}{}", in_code(known), if known.typed.list { "[0]" } else { "" });
    let (entity, differs) =
        (&records.entities[old.key().unwrap_or_default()], format!("{} != {}", first(parameter), first(old)));
    let Some((essence, _)) = &entity.parent else { return (None, Some(differs)) };
    let (column, key) = (&entity.columns[essence].name, &entity.columns[KEY].name);
    let of = |known: &Parameter| format!("{}[{}].{column}", entity.name, first(known));
    (
        Some(format!("pick({}, {column}={}).{key}", entity.name, of(old))),
        Some(format!("{differs} and {} == {}", of(parameter), of(old))),
    )
}

/// An order is placed near the price of what it is for, a reply goes to the sender, and a file is searched for a word
/// that it has.
fn near(parameter: &Parameter, known: &Parameter, records: &Records, kinds: &Kinds) -> Option<String> {
    let (shape, entity) = (&parameter.member.shape, &records.entities[known.key()?]);
    let cell = |essence: &str| {
        Some(format!(
            "{}[{}].{}",
            entity.name,
            in_code(known),
            entity.columns.get(essence).filter(|column| !column.nullable)?.name
        ))
    };
    let is_free = shape.ty == Ty::Number && shape.minimum.or(shape.maximum).or(shape.multiple).is_none();
    if is_free && parameter.label == "price" && kinds.all[&entity.columns.get("price")?.typed.kind].ty() == "number" {
        return Some(format!("round({} * uniform(0.97, 1.03), 2)", cell("price")?));
    }
    if kinds.all[&parameter.typed.kind].stock == "email" && parameter.label.starts_with("to ") && !parameter.typed.list
    {
        return cell("sender email");
    }
    let is_term = LEXICON.labels.query.matches(&parameter.label) || parameter.label == "pattern";
    cell("body")
        .filter(|_| is_term && shape.ty == Ty::Text && shape.pattern.is_empty())
        .map(|text| format!("max(split({text}, ' '), key=lambda word: len(word))"))
}
