//! Tools as JSON Schemas, under their wire names.

use serde_json::{Map, Value as Json, json};
use tera::context;

use super::sentences::Sentences;
use super::signature::{Describer, Signature, Slot, Takes, View};
use super::{Dialect, ToolSchema};
use crate::base::error::Result;
use crate::base::value::Text;
use crate::engine::pack::{KindId, Original, PRIOR_RESULTS, Pack, Type};
use crate::engine::session::is_place;

/// The schema of each of a pack's tools, in the pack's order.
///
/// A group of which one is required is stated in the description: OpenAI's API refuses `anyOf` at the top level.
pub fn tool_schemas(pack: &Pack, locale: &str) -> Result<Vec<ToolSchema>> {
    let sentences = Sentences::new(locale)?;
    let describer = Describer {
        pack,
        locale: pack.locale(locale)?,
        sentences: &sentences,
        dialect: Dialect::Calls,
        compact: false,
        view: View::PLAIN,
    };
    pack.tools.keys().map(|tool| describer.schema(&describer.tool(tool)?)).collect()
}

impl ToolSchema {
    /// A filter for a lean row, whose search has described the same parameters.
    pub(super) fn without_notes(&self) -> Self {
        let mut schema = self.clone();
        let properties = schema.parameters.get_mut("properties").and_then(Json::as_object_mut).into_iter().flatten();
        for (_, property) in properties.filter(|(name, property)| *name != PRIOR_RESULTS && property.is_object()) {
            property["description"] = json!("");
        }
        schema
    }
}

impl Describer<'_> {
    pub fn schema(&self, signature: &Signature) -> Result<ToolSchema> {
        let tool = self.pack.tool(self.view.aliases.tool(&signature.name));
        if let Some(original) = tool.and_then(|tool| self.pack.tools[tool].original.as_ref()) {
            let Original { description, parameters, .. } = original.clone();
            let mut schema = ToolSchema { name: signature.name.clone(), description, parameters };
            self.view.aliases.in_original(&mut schema);
            return Ok(schema);
        }
        let mut parameters = object(Map::new(), Vec::new());
        for slot in &signature.slots {
            let steps = if slot.at.is_empty() { std::slice::from_ref(&slot.name) } else { &slot.at[..] };
            *property_at(&mut parameters, steps, slot.required) = self.property(slot)?;
        }
        Ok(ToolSchema {
            name: signature.name.clone(),
            description: format!("{} {}", signature.description, signature.returns).trim().to_owned(),
            parameters,
        })
    }

    fn property(&self, slot: &Slot) -> Result<Json> {
        let mut schema = match &slot.takes {
            Takes::Result => json!({"type": "string"}),
            Takes::Choice(names) => json!({"type": "string", "enum": names}),
            Takes::One(kind) => self.of_kind(*kind, false)?,
            Takes::List(kind) => self.of_kind(*kind, true)?,
            Takes::Pair(kind) => {
                json!({"type": "array", "items": self.of_kind(*kind, false)?, "minItems": 2, "maxItems": 2})
            }
        };
        // Several chat templates read every parameter's description, so it is there even when empty.
        schema["description"] = json!(slot.description);
        if let Some(default) = &slot.default {
            schema["default"] = json!(default);
        }
        Ok(schema)
    }

    fn of_kind(&self, kind: KindId, list: bool) -> Result<Json> {
        let kind = &self.pack.kinds[kind];
        let mut schema = match kind.ty {
            // JSON Schema's `time` and `date-time` demand an offset, which local times lack.
            Type::Text => json!({"type": "string"}),
            Type::Time => json!({"type": "string", "pattern": "^[0-9]{2}:[0-9]{2}(:[0-9]{2})?$"}),
            Type::Datetime => json!({"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}"}),
            Type::Date => json!({"type": "string", "format": "date"}),
            Type::Integer | Type::Minutes => json!({"type": "integer"}),
            Type::Number => json!({"type": "number"}),
            Type::Boolean => json!({"type": "boolean"}),
            Type::Object if kind.fields.is_empty() => json!({"type": "object"}),
            Type::Object => {
                let mut properties = Map::new();
                for field in &kind.fields {
                    let mut schema = self.of_kind(field.kind, field.list)?;
                    if field.map {
                        schema = json!({"type": "object", "additionalProperties": schema});
                    }
                    schema["description"] = json!(self.values_of(field.kind)?);
                    properties.insert(field.name.to_string(), schema);
                }
                object(properties, kind.fields.iter().filter(|f| f.required).map(|f| f.name.as_str()).collect())
            }
        };
        if kind.listed {
            schema["enum"] = json!(kind.pool);
        }
        Ok(if list { json!({"type": "array", "items": schema}) } else { schema })
    }

    /// What there is to say of an object's field, which has no words of its own.
    pub fn values_of(&self, kind: KindId) -> Result<String> {
        let kind = &self.pack.kinds[kind];
        let facts = context! {
            description => "", test => "", by => "", default => "", context => "",
            minutes => &(kind.ty == Type::Minutes), values => &self.spellings(kind)
        };
        self.sentences.say("parameter", &facts)
    }
}

fn object(properties: Map<String, Json>, required: Vec<&str>) -> Json {
    json!({"type": "object", "properties": properties, "required": required})
}

/// The schema at the end of some steps into another, with the objects and lists on the way.
fn property_at<'s>(schema: &'s mut Json, steps: &[Text], required: bool) -> &'s mut Json {
    let Some((step, rest)) = steps.split_first() else { return schema };
    if schema.is_null() {
        *schema = if is_place(step) { json!({"type": "array"}) } else { object(Map::new(), Vec::new()) };
        schema["description"] = json!("");
    }
    if is_place(step) {
        return property_at(&mut schema["items"], rest, required);
    }
    if let Some(names) = schema["required"].as_array_mut().filter(|names| required && !names.contains(&json!(step))) {
        names.push(json!(step));
    }
    property_at(&mut schema["properties"][step.as_str()], rest, required)
}
