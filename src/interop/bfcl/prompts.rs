//! BFCL's questions as a script. The code dialect is BFCL's prompting mode, whose reply is a list of calls.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::Bfcl;
use super::files::{Due, Item};
use crate::base::error::{Error, Result};
use crate::base::random::{hash, mix};
use crate::base::value::{Text, Value};
use crate::eval::chat::{
    Cut, Dialect, Message, Options, Prompt, PromptSource, PromptTurn, Sentences, ToolCall, ToolSchema, Visitor, call_id,
};
use crate::eval::chat::{Step, print_call};

pub struct BfclSource<'b> {
    files: &'b Bfcl,
    options: Options,
    sentences: Sentences,
}

struct BfclTurn<'c> {
    source: &'c BfclSource<'c>,
    item: Item<'c>,
}

impl Bfcl {
    pub fn prompts(&self, options: &Options) -> Result<BfclSource<'_>> {
        if options.shots > 0 {
            return Err(Error::new("BFCL has no train split to take examples from").cure("leave out `--shots`"));
        }
        Ok(BfclSource { files: self, options: options.clone(), sentences: Sentences::new("en")? })
    }
}

impl PromptSource for BfclSource<'_> {
    type Dialogue = Range<usize>;

    fn dialect(&self) -> Dialect {
        self.options.dialect
    }

    fn size(&self) -> Option<u64> {
        Some(self.files.lines().count() as u64)
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<Range<usize>>> + Send {
        self.files.lines().map(Ok)
    }

    fn outline(&self, line: &Range<usize>) -> Result<(String, usize)> {
        Ok((self.files.item(line.clone())?.id.into(), 1))
    }

    fn reader(&self) -> impl FnMut(&Range<usize>, RangeInclusive<usize>, Visitor) -> Result<()> {
        |line: &Range<usize>, _, visit: Visitor| {
            visit(&mut BfclTurn { source: self, item: self.files.item(line.clone())? })
        }
    }
}

impl PromptTurn for BfclTurn<'_> {
    fn id(&self) -> &str {
        &self.item.id
    }

    fn number(&self) -> usize {
        1
    }

    fn prompt(&self, _cut: Option<&Cut>) -> Result<Prompt> {
        let (question, BfclSource { options, sentences, .. }) = (self.item.prompt()?, self.source);
        let (mut system, mut prompt) =
            (Vec::from_iter(options.system.as_ref().map(|s| s.trim().to_owned())), Prompt::default());
        match options.dialect {
            Dialect::Calls => prompt.tools = question.function.iter().map(|tool| Arc::new(schema(tool))).collect(),
            Dialect::Code => {
                let tools: Vec<String> = question.function.iter().map(|tool| json!(tool).to_string()).collect();
                system.push(sentences.say("bfcl.system", &tera::context! { tools => &tools })?);
            }
        }
        for message in question.messages() {
            match (message.role.as_str(), message.content.to_string()) {
                ("system", text) => system.push(text),
                ("user", text) => prompt.messages.push(Message::User(text)),
                (_, text) => prompt.messages.push(Message::said(text)),
            }
        }
        if !system.is_empty() {
            prompt.messages.insert(0, Message::System(system.join("\n\n")));
        }
        Ok(prompt)
    }

    fn gold(&self) -> Result<Vec<Message>> {
        let calls: Vec<(&Text, Value)> = match &self.item.due {
            Due::Calls(calls) => calls.iter().map(|call| (&call.name, call.example(&self.item.tools))).collect(),
            Due::AnyCall => {
                self.item.tools.iter().take(1).map(|tool| (&tool.name, Value::Object(Default::default()))).collect()
            }
        };
        if calls.is_empty() {
            return Ok(vec![Message::said(self.source.sentences.say("bfcl.decline", &tera::context! {})?)]);
        }
        Ok(vec![match self.source.options.dialect {
            Dialect::Code => {
                let calls: Vec<String> = calls.iter().map(|(name, arguments)| print_call(name, arguments)).collect();
                Message::said(format!("[{}]", calls.join(", ")))
            }
            Dialect::Calls => {
                let call = |(number, (name, arguments)): (u64, (&Text, Value))| ToolCall {
                    id: call_id(mix(hash(0, self.id()), number)),
                    name: name.clone(),
                    arguments,
                };
                Message::Assistant { content: String::new(), calls: (1..).zip(calls).map(call).collect() }
            }
        }])
    }

    fn ends_visit(&self) -> bool {
        true
    }

    fn results(&mut self, _steps: &[Step]) -> Option<Vec<String>> {
        None
    }
}

fn schema(tool: &Value) -> ToolSchema {
    let text = |name| tool.field(name).and_then(Value::as_str).unwrap_or_default();
    let mut parameters = tool.field("parameters").map_or(json!({"type": "dict", "properties": {}}), |it| json!(it));
    respell(&mut parameters, |name| match name {
        "dict" => "object",
        "float" => "number",
        "tuple" => "array",
        "any" => "string",
        other => other,
    });
    ToolSchema { name: text("name").into(), description: text("description").to_owned(), parameters }
}

/// Renames the types in a schema, between BFCL's spelling and JSON Schema's.
pub fn respell(schema: &mut Json, new_name: fn(&str) -> &str) {
    if let Some(Json::String(name)) = schema.get_mut("type") {
        *name = new_name(name).to_owned();
    }
    if let Some(items) = schema.get_mut("items") {
        respell(items, new_name);
    }
    let properties = schema.get_mut("properties").and_then(Json::as_object_mut);
    properties.into_iter().flat_map(|properties| properties.values_mut()).for_each(|inner| respell(inner, new_name));
}
