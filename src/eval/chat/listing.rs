//! Tools as text, for the code dialect.

use serde::Serialize;
use tera::context;

use super::signature::{Describer, Signature, Takes, listed};
use crate::base::error::Result;
use crate::engine::pack::{Action, KindId, ToolId, Type, identifier};
use crate::engine::session::is_place;

#[derive(Serialize)]
struct Line {
    name: String,
    r#type: String,
    required: bool,
    description: String,
}

impl Describer<'_> {
    pub fn listing(&self, signature: &Signature) -> Result<String> {
        self.list(signature, signature.slots.len(), "", "")
    }

    /// The short listing of a filter, which points at its search for the parameters that they share.
    pub fn listing_beside_search(&self, index: ToolId, signature: &Signature) -> Result<Option<String>> {
        let tool = &self.pack.tools[index];
        let Action::Filter { search } = tool.action else { return Ok(None) };
        let without = tool.parameters.iter().filter(|known| !known.offered && self.view.shows(index, known));
        let without = listed(without.map(|parameter| self.parameter_name(parameter)));
        self.list(signature, 1, self.tool_name(search), &without).map(Some)
    }

    fn list(&self, signature: &Signature, slots: usize, like: &str, without: &str) -> Result<String> {
        let mut lines = Vec::new();
        for slot in &signature.slots[..slots] {
            let r#type = match &slot.takes {
                Takes::Result => "result".to_owned(),
                Takes::Choice(names) => {
                    names.iter().map(|name| self.literal(&name.as_str().into())).collect::<Vec<_>>().join(" | ")
                }
                Takes::One(kind) => self.type_of(*kind, false),
                Takes::List(kind) | Takes::Pair(kind) => self.type_of(*kind, true),
            };
            let name = slot.at.split_first().map_or(slot.name.to_string(), |(head, steps)| {
                steps.iter().fold(identifier(head).to_string(), |path, step| match is_place(step) {
                    true => format!("{path}[{step}]"),
                    false => format!("{path}[{}]", self.literal(&step.as_str().into())),
                })
            });
            lines.push(Line {
                name: name.clone(),
                r#type,
                required: slot.required,
                description: slot.description.clone(),
            });
            if let Takes::One(kind) | Takes::List(kind) = slot.takes {
                self.list_fields(&name, kind, &mut lines)?;
            }
        }
        let facts = context! {
            name => &signature.name, description => &signature.description, returns => &signature.returns,
            parameters => &lines, like => like, without => without, compact => &self.compact
        };
        self.sentences.say("listing", &facts)
    }

    fn list_fields(&self, path: &str, kind: KindId, lines: &mut Vec<Line>) -> Result<()> {
        for field in &self.pack.kinds[kind].fields {
            let name = format!("{path}[{}]", self.literal(&field.name.as_str().into()));
            let (r#type, description) = (self.type_of(field.kind, field.list), self.values_of(field.kind)?);
            let r#type = if field.map { format!("dict[str, {}]", r#type) } else { r#type };
            lines.push(Line { name: name.clone(), r#type, required: field.required, description });
            self.list_fields(&if field.map { format!("{name}[key]") } else { name }, field.kind, lines)?;
        }
        Ok(())
    }

    fn type_of(&self, kind: KindId, list: bool) -> String {
        let name = match self.pack.kinds[kind].ty {
            Type::Text => "str",
            Type::Integer | Type::Minutes => "int",
            Type::Number => "float",
            Type::Boolean => "bool",
            Type::Date => "\"YYYY-MM-DD\"",
            Type::Time => "\"HH:MM\"",
            Type::Datetime => "\"YYYY-MM-DDTHH:MM\"",
            Type::Object => "dict",
        };
        if list { format!("list[{name}]") } else { name.to_owned() }
    }
}
