//! A tool's schema in a shape that every chat API takes. OpenAI's and Anthropic's want a plain object at the top, and
//! OpenAI's wants `items` in every array. The judge still holds a call to the tool as it was defined.

use serde_json::{Map, Value as Json, json};

type Schema = Map<String, Json>;

/// How many branches are opened, which ends a schema that refers to itself.
const MOST_BRANCHES: u32 = 256;

/// `function` has a `description` and `parameters`.
pub fn reshape(function: &mut Json) {
    let (root, mut choices) = (function["parameters"].take(), Vec::new());
    let mut top = flatten(&root, &root, &mut choices, &mut { MOST_BRANCHES });
    top.retain(|keyword, _| !matches!(keyword.as_str(), "not" | "enum" | "const"));
    top.insert("type".into(), json!("object"));
    top.entry("properties").or_insert(json!({}));
    function["parameters"] = top.into();
    each_schema(&mut function["parameters"], &mut |schema| {
        let is_array = |ty: &Json| ty == "array" || ty.as_array().is_some_and(|types| types.contains(&json!("array")));
        if schema.get("type").is_some_and(is_array) {
            schema.entry("items").or_insert(json!({}));
        }
    });
    // What the branches required can no longer be said in the schema.
    for choice in choices {
        let described = format!("{}\n{choice}", function["description"].as_str().unwrap_or_default());
        function["description"] = described.trim_start().into();
    }
}

/// One object with the properties of all the branches. `choices` gets what each set of alternatives requires.
fn flatten(schema: &Json, root: &Json, choices: &mut Vec<Json>, budget: &mut u32) -> Schema {
    let mut whole = schema.as_object().cloned().unwrap_or_default();
    let Some(left) = budget.checked_sub(1) else { return whole };
    *budget = left;
    let target = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
    let parts = [target.and_then(|_| whole.shift_remove("$ref")).and(target)].into_iter().flatten();
    for part in parts.chain(list(&whole.shift_remove("allOf").unwrap_or_default())) {
        let part = flatten(part, root, choices, budget);
        for (name, property) in properties(&part) {
            add(&mut whole, name, "allOf", vec![property]);
        }
        require(&mut whole, required(&part));
    }
    for keyword in ["anyOf", "oneOf"] {
        let branches = whole.shift_remove(keyword).unwrap_or_default();
        let branches: Vec<Schema> = list(&branches).iter().map(|part| flatten(part, root, choices, budget)).collect();
        for (name, _) in branches.iter().flat_map(properties) {
            if !properties(&whole).any(|(own, _)| own == name) {
                let forms = branches.iter().filter_map(|branch| branch.get("properties")?.get(name));
                add(&mut whole, name, "anyOf", forms.collect());
            }
        }
        let is_common = |name: &&Json| branches.iter().all(|branch| required(branch).contains(name));
        let common: Vec<Json> = branches.iter().flat_map(required).filter(is_common).cloned().collect();
        require(&mut whole, &common);
        if !branches.iter().flat_map(required).all(|name| common.contains(name)) {
            let each = branches.iter().map(|branch| json!({"required": required(branch)}));
            choices.push(json!({keyword: Json::from_iter(each)}));
        }
    }
    whole
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn required(schema: &Schema) -> &[Json] {
    schema.get("required").map_or(&[], list)
}

fn properties(schema: &Schema) -> impl Iterator<Item = (&String, &Json)> {
    schema.get("properties").and_then(Json::as_object).into_iter().flatten()
}

fn require(schema: &mut Schema, names: &[Json]) {
    for name in names {
        if !required(schema).contains(name) {
            let all = required(schema).iter().chain([name]).cloned().collect();
            schema.insert("required".into(), all);
        }
    }
}

/// Gives a property more forms, which `keyword` joins where they differ.
fn add(schema: &mut Schema, name: &str, keyword: &str, forms: Vec<&Json>) {
    let Json::Object(properties) = schema.entry("properties").or_insert(json!({})) else { return };
    let mut distinct = Vec::from_iter(properties.get(name).cloned());
    for form in forms {
        if !distinct.contains(form) {
            distinct.push(form.clone());
        }
    }
    properties.insert(name.into(), if distinct.len() == 1 { distinct.remove(0) } else { json!({keyword: distinct}) });
}

/// Visits a schema and every schema in it, and no value that only looks like one, such as a default.
pub fn each_schema(json: &mut Json, visit: &mut impl FnMut(&mut Schema)) {
    match json {
        Json::Array(schemas) => schemas.iter_mut().for_each(|schema| each_schema(schema, visit)),
        Json::Object(schema) => {
            visit(schema);
            for (keyword, inner) in schema {
                match (keyword.as_str(), inner) {
                    ("default" | "const" | "enum" | "example" | "examples", _) => {}
                    ("properties" | "patternProperties" | "$defs" | "definitions", Json::Object(named)) => {
                        named.values_mut().for_each(|schema| each_schema(schema, visit));
                    }
                    (_, inner) => each_schema(inner, visit),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reshaped(parameters: Json) -> Json {
        let mut function = json!({"description": "Pays.", "parameters": parameters});
        reshape(&mut function);
        function
    }

    #[test]
    fn branches_at_the_top_become_one_object_and_their_demands_are_described() {
        let card = json!({"properties": {"by": {"const": "card"}, "pan": {}}, "required": ["by", "pan"]});
        let bank = json!({"properties": {"by": {"const": "bank"}, "iban": {}}, "required": ["by", "iban"]});
        let function = reshaped(json!({
            "allOf": [{"properties": {"sum": {}}, "required": ["sum"]}],
            "oneOf": [{"$ref": "#/$defs/card"}, bank],
            "$defs": {"card": card},
        }));
        let by = json!({"anyOf": [{"const": "card"}, {"const": "bank"}]});
        let properties = json!({"sum": {}, "by": by, "pan": {}, "iban": {}});
        assert_eq!(
            function["parameters"],
            json!({"type": "object", "properties": properties, "required": ["sum", "by"], "$defs": {"card": card}})
        );
        let demands = r#"{"oneOf":[{"required":["by","pan"]},{"required":["by","iban"]}]}"#;
        assert_eq!(function["description"], format!("Pays.\n{demands}"));
    }

    #[test]
    fn every_array_gets_items_and_a_default_is_left_alone() {
        let tags = json!({"type": ["array", "null"], "default": {"type": "array"}});
        let function = reshaped(json!({"type": "object", "properties": {"default": {"type": "array", "items": tags}}}));
        assert_eq!(
            function["parameters"]["properties"]["default"]["items"],
            json!({"type": ["array", "null"], "default": {"type": "array"}, "items": {}})
        );
    }

    #[test]
    fn a_schema_that_refers_to_itself_comes_to_an_end() {
        let function = reshaped(json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}], "properties": {"a": {}}}));
        assert_eq!(function["parameters"], json!({"type": "object", "properties": {"a": {}}}));
    }
}
