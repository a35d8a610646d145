//! An OpenAPI document's operations as tools: parameters and the body's properties side by side, in one schema.

use serde_json::{Map, Value as Json, json};

use super::english;
use super::lexicon::LEXICON;
use super::read::{Catalog, Definition};
use super::schema;
use super::shape::Shape;
use crate::base::error::Result;
use crate::base::random::hash;
use crate::engine::pack::Original;

const METHODS: [&str; 6] = ["get", "post", "put", "patch", "delete", "head"];
/// The longest name that the chat APIs take.
const NAME_LIMIT: usize = 64;
/// How deep the parts of one object are followed, and how many at each step.
const PART_DEPTH: usize = 6;
const PARTS: usize = 8;

pub fn read(document: &Json, catalog: &mut Catalog) -> Result<()> {
    for (path, item) in document["paths"].as_object().into_iter().flatten() {
        let Some(item) = follow(document, item) else {
            catalog.skip(path, "its `$ref` leads to a URL, or to no file near the catalog");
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
        json = schema::target(document, reference)?;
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

/// Whether a program's HTTP client adds a parameter, so that no model should be asked for it.
fn is_of_the_transport(document: &Json, name: &str, place: &str, description: &str) -> bool {
    let schemes = [&document["components"]["securitySchemes"], &document["securityDefinitions"]];
    let mut schemes = schemes.into_iter().filter_map(Json::as_object).flat_map(Map::values);
    let label = english::label(name);
    let labels = &LEXICON.labels;
    schemes.any(|scheme| {
        scheme["in"] == place && scheme["name"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }) || labels.credential.matches(&label)
        || ["token", "key"].contains(&label.as_str()) && pattern!("(?i)auth|api|access").is_match(description)
        || ["header", "cookie"].contains(&place) && labels.transport.matches(&label)
}

fn input(document: &Json, item: &Json, operation: &Json) -> Result<Json, &'static str> {
    const OUTSIDE: &str = "a `$ref` among its parameters leads to a URL, or to no file near the catalog";
    let (mut properties, mut required) = (Map::new(), Vec::new());
    let mut body = operation.get("requestBody").map(|body| follow(document, body).ok_or(OUTSIDE)).transpose()?;
    for parameter in [item, operation].into_iter().filter_map(|holder| holder["parameters"].as_array()).flatten() {
        let parameter = follow(document, parameter).ok_or(OUTSIDE)?;
        let (Some(name), Some(place)) = (parameter["name"].as_str(), parameter["in"].as_str()) else { continue };
        let needed = parameter["required"] == true || place == "path";
        let description = parameter["description"].as_str().unwrap_or_default();
        if place == "body" {
            body = Some(parameter);
        } else if place == "path"
            || (needed || !["header", "cookie"].contains(&place))
                && !is_of_the_transport(document, name, place, description)
        {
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
            if needed && english::label(name) == "API version" && document["info"]["version"].is_string() {
                schema.entry("default").or_insert_with(|| document["info"]["version"].clone());
            }
            properties.insert(name.to_owned(), schema.into());
            required.retain(|known| known != name);
            required.extend(needed.then(|| json!(name)));
        }
    }
    if let Some((body, written)) = body.and_then(|body| Some((body, content(body)?))) {
        let mut whole = Body::default();
        let is_plain = whole.gather(document, written, 0).is_some() && !whole.properties.is_empty();
        // The id in the path and the one in the body are one value. Another namesake may be a new value for it.
        let repeats = |name: &String| {
            whole.required.contains(&json!(name)) || pattern!("(?i)(^|[_-])u?u?id$|(?-i)[a-z]Id$").is_match(name)
        };
        if is_plain && whole.properties.keys().all(|name| !properties.contains_key(name) || repeats(name)) {
            for (name, property) in whole.properties {
                let description = property["description"].as_str().unwrap_or_default();
                if !properties.contains_key(&name)
                    && (name != "token" || !is_of_the_transport(document, &name, "body", description))
                {
                    required.extend(whole.required.iter().find(|known| **known == name).cloned());
                    properties.insert(name, property);
                }
            }
        } else {
            let name = if properties.contains_key("body") { "request_body" } else { "body" };
            properties.insert(name.to_owned(), written.clone());
            required.extend((body["required"] == true).then(|| json!(name)));
        }
    }
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    gather_definitions(document, &mut schema);
    schema::standardise(&mut schema);
    Ok(schema)
}

/// A body's properties, from all the parts that it is put together of.
#[derive(Default)]
struct Body {
    properties: Map<String, Json>,
    required: Vec<Json>,
}

impl Body {
    /// Nothing, if it has alternatives or cannot be read.
    fn gather(&mut self, document: &Json, schema: &Json, depth: usize) -> Option<()> {
        (depth < PART_DEPTH && schema.get("oneOf").or(schema.get("anyOf")).is_none()).then_some(())?;
        if let Some(reference) = schema["$ref"].as_str() {
            self.gather(document, schema::target(document, reference)?, depth + 1)?;
        }
        let parts = schema["allOf"].as_array().into_iter().flatten();
        parts.take(PARTS).try_for_each(|part| self.gather(document, part, depth + 1))?;
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            match self.properties.get_mut(name) {
                Some(earlier) if earlier != property => *earlier = json!({"allOf": [earlier.take(), property]}),
                _ => _ = self.properties.insert(name.clone(), property.clone()),
            }
        }
        self.required.extend(schema["required"].as_array().into_iter().flatten().cloned());
        Some(())
    }
}

/// Whether only the server writes a property, going by any of the schemas that it is made of.
fn is_read_only(document: &Json, schema: &Json, depth: usize) -> bool {
    let target = schema["$ref"].as_str().and_then(|reference| schema::target(document, reference));
    let mut parts = schema["allOf"].as_array().into_iter().flatten().take(PARTS).chain(target);
    schema["readOnly"] == true || depth < PART_DEPTH && parts.any(|part| is_read_only(document, part, depth + 1))
}

/// Takes out of one schema what only the server writes, and has the tag of its alternatives be required.
fn keep_to_requests(document: &Json, object: &mut Map<String, Json>) {
    if object.contains_key("properties") || object.contains_key("required") {
        let mut whole = Body::default();
        let own = object.iter().filter(|(key, _)| ["properties", "allOf", "$ref"].contains(&key.as_str()));
        whole.gather(document, &own.map(|(key, value)| (key.clone(), value.clone())).collect(), 0);
        let is_sent = |name: &str| whole.properties.get(name).is_none_or(|own| !is_read_only(document, own, 0));
        if let Some(Json::Object(properties)) = object.get_mut("properties") {
            properties.retain(|name, _| is_sent(name));
        }
        if let Some(Json::Array(required)) = object.get_mut("required") {
            required.retain(|name| name.as_str().is_none_or(is_sent));
        }
    }
    let has_alternatives = object.contains_key("oneOf") || object.contains_key("anyOf");
    let tag = object.get("discriminator").and_then(|discriminator| discriminator.get("propertyName")).cloned();
    if let Some(tag) = tag.filter(|_| has_alternatives)
        && let Json::Array(required) = object.entry("required").or_insert(json!([]))
        && !required.contains(&tag)
    {
        required.push(tag);
    }
}

/// Copies all that the schema refers to into its own `$defs`, so that it stands alone, circles and all.
fn gather_definitions(document: &Json, schema: &mut Json) {
    let (mut names, mut definitions) = (indexmap::IndexMap::<String, String>::new(), Map::new());
    let relink = |schema: &mut Json, names: &mut indexmap::IndexMap<String, String>| {
        schema::each_schema(schema, &mut |object| {
            keep_to_requests(document, object);
            object.retain(|key, _| key != "xml" && key != "discriminator" && !key.starts_with("x-"));
            let Some(Json::String(reference)) = object.get_mut("$ref") else { return };
            if schema::target(document, reference).is_some() {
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
        let (name, mut definition) = (name.clone(), schema::target(document, reference).cloned().unwrap_or_default());
        relink(&mut definition, &mut names);
        definitions.insert(name, definition);
    }
    if !definitions.is_empty() {
        schema["$defs"] = definitions.into();
    }
}
