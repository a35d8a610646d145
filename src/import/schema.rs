//! A JSON Schema as it is written: its references, and the dialects that are respelled as the standard one.

use serde_json::{Map, Value as Json, json};

/// What a `$ref` within the document points at.
pub fn target<'j>(document: &'j Json, reference: &str) -> Option<&'j Json> {
    document.pointer(&reference.strip_prefix('#')?.replace("%7B", "{").replace("%7D", "}").replace("%20", " "))
}

/// Visits a schema and all schemas inside it, but no example, default or property name.
pub fn each_schema(schema: &mut Json, visit: &mut impl FnMut(&mut Map<String, Json>)) {
    match schema {
        Json::Array(schemas) => schemas.iter_mut().for_each(|schema| each_schema(schema, visit)),
        Json::Object(object) => {
            visit(object);
            for (key, inner) in object {
                match (key.as_str(), inner) {
                    ("properties" | "$defs" | "definitions" | "patternProperties", Json::Object(named)) => {
                        named.values_mut().for_each(|schema| each_schema(schema, visit));
                    }
                    ("items" | "prefixItems" | "additionalProperties" | "anyOf" | "oneOf" | "allOf" | "not", inner) => {
                        each_schema(inner, visit);
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

/// JSON Schema's name for a type that BFCL, Gemini or Swagger names otherwise.
pub fn standard_type(name: &str) -> Option<&'static str> {
    Some(match name.to_lowercase().as_str() {
        "string" | "str" | "char" | "file" => "string",
        "integer" | "int" | "long" => "integer",
        "number" | "float" | "double" => "number",
        "boolean" | "bool" => "boolean",
        "object" | "dict" | "hashmap" => "object",
        "array" | "list" | "tuple" | "arraylist" => "array",
        "null" => "null",
        _ => return None,
    })
}

/// Respells what is not JSON Schema, which the chat APIs would refuse. A valid schema is left as it is.
pub fn standardise(schema: &mut Json) {
    each_schema(schema, &mut |object| {
        match object.get("type").and_then(Json::as_str).map(standard_type) {
            Some(Some(name)) => object["type"] = json!(name),
            Some(None) => _ = object.shift_remove("type"),
            None => {}
        }
        if let Some(nullable) = object.get("nullable").and_then(Json::as_bool) {
            object.shift_remove("nullable");
            if nullable {
                allow_null(object);
            }
        }
        for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if let Some(is_exclusive) = object.get(exclusive).and_then(Json::as_bool) {
                object.shift_remove(exclusive);
                let moved = is_exclusive.then(|| object.shift_remove(bound)).flatten();
                object.extend(moved.map(|bound| (exclusive.to_owned(), bound)));
            }
        }
    });
}

/// Says as JSON Schema does what OpenAPI 3.0 says with `nullable`.
fn allow_null(object: &mut Map<String, Json>) {
    if let Some(Json::Array(values)) = object.get_mut("enum") {
        values.extend((!values.contains(&Json::Null)).then_some(Json::Null));
    }
    let combined = ["$ref", "allOf", "oneOf", "anyOf"].map(|key| object.shift_remove_entry(key));
    let combined: Map<String, Json> = combined.into_iter().flatten().collect();
    if !combined.is_empty() {
        object.insert("anyOf".into(), json!([combined, {"type": "null"}]));
    }
    if let Some(ty) = object.get_mut("type").filter(|ty| ty.is_string() && **ty != "null") {
        *ty = json!([ty.take(), "null"]);
    }
}
