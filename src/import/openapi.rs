//! An OpenAPI document's operations as tools: parameters and the body's properties side by side, in one schema.

use serde_json::{Map, Value as Json, json};

use super::read::{Catalog, Definition};
use super::shape::{self, Shape};
use crate::base::error::Result;
use crate::base::random::hash;
use crate::engine::pack::Original;

const METHODS: [&str; 6] = ["get", "post", "put", "patch", "delete", "head"];
/// The longest name that the chat APIs take.
const NAME_LIMIT: usize = 64;

pub fn read(document: &Json, catalog: &mut Catalog) -> Result<()> {
    for (path, item) in document["paths"].as_object().into_iter().flatten() {
        let Some(item) = follow(document, item) else {
            catalog.skip(path, "its `$ref` leads out of the file");
            continue;
        };
        for (method, operation) in
            item.as_object().into_iter().flatten().filter(|(key, _)| METHODS.contains(&key.as_str()))
        {
            let name = tool_name(operation["operationId"].as_str().unwrap_or(&format!("{method} {path}")));
            let parameters = match input(document, item, operation) {
                Ok(parameters) => parameters,
                Err(why) => {
                    catalog.skip(&name, why);
                    continue;
                }
            };
            let mut texts: Vec<&str> =
                ["summary", "description"].iter().filter_map(|key| operation[key].as_str()).collect();
            texts.retain(|text| !text.trim().is_empty());
            texts.dedup();
            let summary = texts.first().copied().unwrap_or_default().to_owned();
            catalog.add(Definition {
                summary,
                input: Shape::of_input(&parameters),
                output: output(document, operation).and_then(|schema| Shape::of_output(schema, document)),
                route: Some((method.clone(), path.clone())),
                read_only: None,
                source: catalog.source(),
                original: Original { name, description: texts.join("\n").trim().to_owned(), parameters },
            })?;
        }
    }
    Ok(())
}

fn tool_name(operation: &str) -> String {
    let parts = operation.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
    let name = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_");
    if (1..=NAME_LIMIT).contains(&name.len()) {
        return name;
    }
    format!("{}_{:06x}", &name[..name.len().min(NAME_LIMIT - 7)], hash(0, operation) >> 40)
}

/// What a chain of `$ref`s ends at, if that is in the document.
fn follow<'j>(document: &'j Json, mut json: &'j Json) -> Option<&'j Json> {
    for _ in 0..16 {
        let Some(reference) = json["$ref"].as_str() else { return Some(json) };
        json = shape::target(document, reference)?;
    }
    None
}

/// The schema of the media type that a model could write or read.
fn content(holder: &Json) -> Option<&Json> {
    let Some(types) = holder["content"].as_object() else { return holder.get("schema") };
    let of = |part: &str| types.iter().find(|(name, _)| name.contains(part));
    of("json").or_else(|| of("form")).or_else(|| of("text/"))?.1.get("schema")
}

fn output<'j>(document: &'j Json, operation: &'j Json) -> Option<&'j Json> {
    let responses = operation["responses"].as_object()?;
    responses
        .iter()
        .filter(|(code, _)| code.starts_with('2'))
        .find_map(|(_, answer)| content(follow(document, answer)?))
}

fn input(document: &Json, item: &Json, operation: &Json) -> Result<Json, &'static str> {
    const OUTSIDE: &str = "a `$ref` among its parameters leads out of the file";
    let (mut properties, mut required) = (Map::new(), Vec::new());
    let mut body = operation.get("requestBody").map(|body| follow(document, body).ok_or(OUTSIDE)).transpose()?;
    for parameter in [item, operation].into_iter().filter_map(|holder| holder["parameters"].as_array()).flatten() {
        let parameter = follow(document, parameter).ok_or(OUTSIDE)?;
        let (Some(name), Some(place)) = (parameter["name"].as_str(), parameter["in"].as_str()) else { continue };
        let needed = parameter["required"] == true || place == "path";
        if place == "body" {
            body = Some(parameter);
        } else if needed || !["header", "cookie"].contains(&place) {
            // Swagger 2 writes the schema's keys among the parameter's own.
            let mut schema = content(parameter).unwrap_or(parameter).as_object().cloned().unwrap_or_default();
            schema.retain(|key, value| {
                !(["name", "in"].contains(&key.as_str()) || key == "required" && value.is_boolean())
            });
            schema.extend(
                ["description", "example", "deprecated"]
                    .iter()
                    .filter_map(|key| Some((key.to_string(), parameter.get(key)?.clone()))),
            );
            properties.insert(name.to_owned(), schema.into());
            required.retain(|known| known != name);
            required.extend(needed.then(|| json!(name)));
        }
    }
    let mut schema = Map::from_iter([("type".to_owned(), json!("object"))]);
    if let Some((body, written)) = body.and_then(|body| Some((body, content(body)?))) {
        let whole = follow(document, written).unwrap_or(written);
        let combines = ["oneOf", "anyOf", "allOf"].iter().any(|key| whole.get(key).is_some());
        match whole["properties"]
            .as_object()
            .filter(|own| !combines && own.keys().all(|name| !properties.contains_key(name)))
        {
            Some(own) => {
                // What only the server writes is no part of a request, even where the schema requires it.
                let own = own.iter().filter(|(_, property)| property["readOnly"] != true);
                properties.extend(own.map(|(name, property)| (name.clone(), property.clone())));
                let listed = whole["required"].as_array().into_iter().flatten();
                required.extend(
                    listed.filter(|name| name.as_str().is_some_and(|name| properties.contains_key(name))).cloned(),
                );
            }
            None => {
                let name = if properties.contains_key("body") { "request_body" } else { "body" };
                properties.insert(name.to_owned(), written.clone());
                required.extend((body["required"] == true).then(|| json!(name)));
            }
        }
    }
    schema.insert("properties".to_owned(), properties.into());
    schema.extend((!required.is_empty()).then(|| ("required".to_owned(), required.into())));
    let mut schema = Json::from(schema);
    gather_definitions(document, &mut schema);
    shape::standardise(&mut schema);
    Ok(schema)
}

/// Copies all that the schema refers to into its own `$defs`, so that it stands alone, circles and all.
fn gather_definitions(document: &Json, schema: &mut Json) {
    let (mut names, mut definitions) = (indexmap::IndexMap::<String, String>::new(), Map::new());
    let relink = |schema: &mut Json, names: &mut indexmap::IndexMap<String, String>| {
        shape::each_schema(schema, &mut |object| {
            object.retain(|key, _| key != "xml" && key != "discriminator" && !key.starts_with("x-"));
            let Some(Json::String(reference)) = object.get_mut("$ref") else { return };
            if shape::target(document, reference).is_some() {
                let last = tool_name(reference.rsplit('/').next().unwrap_or_default());
                let is_component =
                    reference.starts_with("#/components/schemas/") && reference.matches('/').count() == 3;
                let name =
                    if is_component && reference.ends_with(&last) { last } else { format!("{last}.{}", names.len()) };
                *reference = format!("#/$defs/{}", names.entry(reference.clone()).or_insert(name));
            }
        });
    };
    relink(schema, &mut names);
    while let Some((reference, name)) = names.get_index(definitions.len()) {
        let (name, mut definition) = (name.clone(), shape::target(document, reference).cloned().unwrap_or_default());
        relink(&mut definition, &mut names);
        definitions.insert(name, definition);
    }
    if !definitions.is_empty() {
        schema["$defs"] = definitions.into();
    }
}
