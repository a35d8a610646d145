//! Whether a value meets a JSON Schema, as far as the keywords that tools use go. Any other keyword holds.

use serde_json::Value as Json;

/// How many schemas may be opened for one value, which ends a schema that refers to itself.
const BUDGET: usize = 100_000;
const DEPTH_LIMIT: usize = 200;

/// The first way in which `value` breaks `schema`, with the path to the place.
pub fn violation(schema: &Json, value: &Json) -> Option<String> {
    Validator { root: schema, left: BUDGET, depth: 0 }.check(schema, value, "").err()
}

struct Validator<'s> {
    root: &'s Json,
    left: usize,
    depth: usize,
}

fn has_type(value: &Json, name: &Json) -> bool {
    match name.as_str().unwrap_or_default() {
        "string" => value.is_string(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        "null" => value.is_null(),
        _ => true,
    }
}

fn is_same(one: &Json, other: &Json) -> bool {
    one == other || one.is_number() && one.as_f64() == other.as_f64()
}

/// Whether a value meets one keyword that holds no schema.
fn meets(value: &Json, keyword: &str, bound: &Json) -> bool {
    let size = match (value, keyword) {
        (Json::String(text), "minLength" | "maxLength") => Some(text.chars().count() as f64),
        (Json::Array(items), "minItems" | "maxItems") => Some(items.len() as f64),
        (Json::Object(members), "minProperties" | "maxProperties") => Some(members.len() as f64),
        (_, "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf") => value.as_f64(),
        _ => None,
    };
    match (keyword, size.zip(bound.as_f64())) {
        ("type", _) => {
            bound.as_array().map_or(has_type(value, bound), |all| all.iter().any(|one| has_type(value, one)))
        }
        ("const", _) => is_same(value, bound),
        ("enum", _) => bound.as_array().is_none_or(|all| all.iter().any(|one| is_same(value, one))),
        ("pattern", _) => {
            let pattern = bound.as_str().and_then(|pattern| regex::Regex::new(pattern).ok());
            pattern.zip(value.as_str()).is_none_or(|(pattern, text)| pattern.is_match(text))
        }
        ("exclusiveMinimum", Some((size, bound))) => size > bound,
        ("exclusiveMaximum", Some((size, bound))) => size < bound,
        ("multipleOf", Some((size, step))) => step <= 0.0 || (size / step - (size / step).round()).abs() < 1e-6,
        (_, Some((size, bound))) if keyword.starts_with("min") => size >= bound,
        (_, Some((size, bound))) => size <= bound,
        (_, None) => true,
    }
}

impl Validator<'_> {
    fn check(&mut self, schema: &Json, value: &Json, path: &str) -> Result<(), String> {
        if self.left == 0 || self.depth == DEPTH_LIMIT {
            return Ok(());
        }
        (self.left, self.depth) = (self.left - 1, self.depth + 1);
        let checked = self.check_keywords(schema, value, path);
        self.depth -= 1;
        checked
    }

    fn check_keywords(&mut self, schema: &Json, value: &Json, path: &str) -> Result<(), String> {
        let place = if path.is_empty() { "it".to_owned() } else { format!("`{path}`") };
        let inner = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        if *schema == false {
            return Err(format!("{place} is not allowed"));
        }
        for (keyword, bound) in schema.as_object().into_iter().flatten() {
            let parts = bound.as_array().map_or(&[][..], Vec::as_slice);
            match (keyword.as_str(), value) {
                ("$ref", _) => {
                    let target = bound.as_str().and_then(|reference| self.root.pointer(reference.strip_prefix('#')?));
                    target.map_or(Ok(()), |target| self.check(target, value, path))?;
                }
                ("allOf", _) => parts.iter().try_for_each(|part| self.check(part, value, path))?,
                ("anyOf" | "oneOf", _) => {
                    let met = parts.iter().filter(|part| self.check(part, value, path).is_ok()).count();
                    if met == 0 || met > 1 && keyword == "oneOf" {
                        return Err(format!("{place} fits {met} of the alternatives of `{keyword}`"));
                    }
                }
                ("not", _) if self.check(bound, value, path).is_ok() => return Err(format!("{place} breaks `not`")),
                ("if", _) => {
                    let branch = if self.check(bound, value, path).is_ok() { "then" } else { "else" };
                    self.check(&schema[branch], value, path)?;
                }
                ("required", Json::Object(members)) => {
                    if let Some(name) = parts.iter().filter_map(Json::as_str).find(|name| !members.contains_key(*name))
                    {
                        return Err(format!("`{}` is missing", inner(name)));
                    }
                }
                ("properties", Json::Object(members)) => {
                    members.iter().try_for_each(|(name, member)| self.check(&bound[name], member, &inner(name)))?;
                }
                ("additionalProperties", Json::Object(members)) if schema.get("patternProperties").is_none() => {
                    let mut others = members.iter().filter(|(name, _)| schema["properties"].get(name).is_none());
                    others.try_for_each(|(name, member)| self.check(bound, member, &inner(name)))?;
                }
                ("items", Json::Array(items)) if schema.get("prefixItems").is_none() => {
                    items
                        .iter()
                        .enumerate()
                        .try_for_each(|(at, item)| self.check(bound, item, &inner(&at.to_string())))?;
                }
                _ if meets(value, keyword, bound) => {}
                _ => return Err(format!("{place} is {value}, and its `{keyword}` is {bound}")),
            }
        }
        Ok(())
    }
}
