//! "Other fields": what an object holds beyond what its columns say.

use serde_json::Value as Json;

use crate::interop::authoring::{Object, required};

/// Lists the fields that the columns imply and the object lacks.
const OMIT: &str = "$omit";

/// What turns one object into another, unless they are equal.
pub fn between(from: &Json, to: &Json) -> Option<Json> {
    let (from, to) = (from.as_object()?, to.as_object()?);
    let mut patch = Object::new();
    for (name, value) in to {
        match from.get(name) {
            Some(old) if old == value => {}
            Some(old) if old.is_object() && value.is_object() => {
                patch.extend(between(old, value).map(|inner| (name.clone(), inner)))
            }
            _ => _ = patch.insert(name.clone(), value.clone()),
        }
    }
    let omitted: Vec<&str> = from.keys().filter(|name| !to.contains_key(*name)).map(String::as_str).collect();
    if !omitted.is_empty() {
        patch.insert(OMIT.into(), omitted.into());
    }
    (!patch.is_empty()).then_some(patch.into())
}

pub fn apply(patch: &Object, target: &mut Json) {
    let order = patch.get("required").and_then(Json::as_array).map(|order| reorder_required(order, target));
    let Some(target) = target.as_object_mut() else { return };
    for (name, value) in patch {
        match (value, target.get_mut(name)) {
            (Json::Array(names), _) if name == OMIT => {
                names.iter().filter_map(Json::as_str).for_each(|name| _ = target.shift_remove(name));
            }
            (Json::Object(inner), Some(old @ Json::Object(_))) => apply(inner, old),
            _ => _ = target.insert(name.clone(), value.clone()),
        }
    }
    target.extend(order.map(|order| ("required".to_owned(), order)));
}

/// A patch gives only the order of `required`, so that a later edit of the "Required" column still counts.
fn reorder_required(order: &[Json], schema: &Json) -> Json {
    let stays = |name: &str| schema["properties"].get(name).is_none() || required(schema).any(|other| other == name);
    let kept = order.iter().filter(|name| name.as_str().is_none_or(stays)).cloned();
    kept.chain(required(schema).map(Json::from).filter(|name| !order.contains(name))).collect()
}
