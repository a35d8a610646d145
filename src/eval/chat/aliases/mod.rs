//! The other names, and the other order, that a recipe's `rename` gives one dialogue's tools and parameters.
//!
//! Records, the session and the judge know only the pack's own names. Names are swapped on the way to a model and on
//! the way back. A swap goes both ways, so a reply with a name from memory reaches the judge with one that is unknown.

mod code;
mod coin;
mod prose;

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use self::coin::Naming;
use super::{Dialect, Message, Reply, ToolSchema, extract_code, portable};
use crate::base::random::{Dice, Draw, hash};
use crate::base::value::{Text, Value};
use crate::engine::pack::{Action, BUILT_INS, KindId, PRIOR_RESULTS, Pack, Tool};
use crate::engine::record::Dialogue;
use crate::engine::world::Domain;

/// Functions that code may call, whose names a tool must not take.
const PYTHON: [&str; 9] = ["filter", "list", "dict", "set", "sum", "min", "max", "open", "sorted"];

/// Empty for a dialogue that keeps the pack's names, and then every method gives back what it got.
#[derive(Debug)]
pub struct Aliases {
    seed: u64,
    tools: Table,
    /// A parameter has one alias in all of its tools.
    parameters: Table,
    /// The parameters that share their name with a column.
    columns: Vec<Text>,
}

#[derive(Debug)]
struct Table(Vec<Entry>);

#[derive(Debug)]
struct Entry {
    name: Text,
    identifier: Text,
    /// It suits both dialects.
    alias: Text,
}

impl Table {
    /// The alias of a name, or the name of an alias.
    fn swap(&self, word: &str, dialect: Dialect) -> Option<&Text> {
        self.0.iter().find_map(|Entry { name, identifier, alias }| match dialect {
            _ if name == word || identifier == word => Some(alias),
            Dialect::Code => (alias == word).then_some(identifier),
            Dialect::Calls => (alias == word).then_some(name),
        })
    }

    /// The identifier that an alias stands for.
    fn own(&self, alias: &str) -> Option<&Text> {
        self.0.iter().find(|entry| entry.alias == alias).map(|entry| &entry.identifier)
    }
}

impl Aliases {
    pub const NONE: &'static Self =
        &Self { seed: 0, tools: Table(Vec::new()), parameters: Table(Vec::new()), columns: Vec::new() };

    /// They follow from the pack and from the dialogue's id and tools.
    pub fn of(domain: &Domain, dialogue: &Dialogue) -> Self {
        let (pack, seed) = (&domain.pack, hash(domain.seed, &dialogue.id));
        let mut aliases = Self { seed, tools: Table(Vec::new()), parameters: Table(Vec::new()), columns: Vec::new() };
        if !Dice(seed).chance(domain.rename) {
            return aliases;
        }
        let offered: Vec<&Tool> = match &dialogue.tools {
            Some(names) => names.iter().filter_map(|name| pack.tool(name)).map(|tool| &pack.tools[tool]).collect(),
            None => pack.tools.iter().collect(),
        };
        let (columns, fixed) = (columns(pack, &offered), fixed_parameters(&offered));
        let parameters = offered.iter().flat_map(|tool| &tool.parameters);
        let mut taken: FxHashSet<Text> = BUILT_INS.into_iter().chain(PYTHON).map(Text::from).collect();
        taken.extend(parameters.clone().flat_map(|known| [&known.name, &known.identifier]).cloned());
        taken.extend(columns.iter().chain(&fixed).chain(pack.context.iter().map(|(name, _)| name)).cloned());
        let originals = offered.iter().filter_map(|tool| tool.original.as_ref()?.parameters["properties"].as_object());
        taken.extend(originals.flat_map(|properties| properties.keys().map(Text::from)));

        let mut entry = |name: &Text, identifier: &Text, names: &mut dyn Iterator<Item = Text>| {
            let mut free = names.filter(|alias| pack.tool(alias).is_none() && taken.insert(alias.clone()));
            Entry { name: name.clone(), identifier: identifier.clone(), alias: free.next().unwrap_or_default() }
        };
        let (naming, words) = (Naming(seed), pack.locale(&dialogue.locale).ok().map(|locale| &locale.words));
        for tool in &offered {
            let written = words.and_then(|words| words.tool.get(tool.name.as_str()));
            let is_described = written.is_some_and(|words| !words.description.trim().is_empty());
            aliases.tools.0.push(entry(&tool.name, &tool.identifier, &mut naming.tool(&tool.name, is_described)));
        }
        for parameter in parameters {
            let (name, identifier) = (&parameter.name, &parameter.identifier);
            let is_known = |entry: &Entry| entry.name == *name || entry.identifier == *identifier;
            if !fixed.contains(name) && !aliases.parameters.0.iter().any(is_known) {
                aliases.parameters.0.push(entry(name, identifier, &mut naming.parameter(name)));
                aliases.columns.extend(columns.get(name).cloned());
            }
        }
        aliases
    }

    pub fn is_empty(&self) -> bool {
        self.tools.0.is_empty()
    }

    /// The alias of a tool's name, or the name of its alias.
    pub fn tool<'a>(&'a self, name: &'a Text) -> &'a Text {
        self.tools.swap(name, Dialect::Calls).unwrap_or(name)
    }

    /// The alias of a parameter's name, or the name of its alias.
    pub fn parameter<'a>(&'a self, name: &'a Text) -> &'a Text {
        self.parameters.swap(name, Dialect::Calls).unwrap_or(name)
    }

    /// Puts tools or parameters in the dialogue's order.
    pub fn reorder<T>(&self, items: &mut [T], name: impl Fn(&T) -> &str) {
        if !self.is_empty() {
            items.sort_by_key(|item| hash(self.seed, name(item)));
        }
    }

    /// Swaps the names in a call of one of the pack's tools.
    pub fn in_call(&self, name: &mut Text, arguments: Option<&mut Value>) {
        let Some(other) = self.tools.swap(name, Dialect::Calls) else { return };
        name.clone_from(other);
        if let Some(Value::Object(fields)) = arguments {
            *fields = fields.iter().map(|(key, value)| (self.parameter(key).clone(), value.clone())).collect();
        }
    }

    /// Swaps the names in a message's calls, or in a tool's message. Text stays.
    pub fn in_message(&self, message: &mut Message) {
        match message {
            Message::Assistant { calls, .. } => {
                calls.iter_mut().for_each(|call| self.in_call(&mut call.name, Some(&mut call.arguments)));
            }
            Message::Tool { name, content, .. } => {
                self.in_call(name, None);
                self.in_result(content);
            }
            Message::System(_) | Message::User(_) => {}
        }
    }

    /// The content of a tool's message names a parameter where it refuses, and anything in an error.
    pub fn in_result(&self, content: &mut String) {
        let Some(Ok(mut shown)) = (!self.is_empty()).then(|| serde_json::from_str::<Json>(content)) else { return };
        if let Some(Json::String(name)) = shown.get_mut("parameter") {
            *name = self.parameter(&name.as_str().into()).to_string();
        } else if let Some(Json::String(error)) = shown.get_mut("error") {
            *error = self.in_fault(error, Dialect::Calls);
        } else {
            return;
        }
        *content = shown.to_string();
    }

    /// A model's reply, as the session and the judge take it.
    pub fn in_reply<'r>(&self, reply: &'r Reply) -> Cow<'r, Reply> {
        match reply {
            _ if self.is_empty() => Cow::Borrowed(reply),
            Reply::Text(text) => {
                let is_tool = |name: &str| BUILT_INS.contains(&name) || self.tools.swap(name, Dialect::Code).is_some();
                let Some(code) = extract_code(text, is_tool).ok().filter(|code| !code.is_empty()) else {
                    return Cow::Borrowed(reply);
                };
                // T1's metrics read only tags, so other code gets none.
                let [open, close] =
                    if text.contains("<CODE>") { ["<CODE>", "</CODE>"] } else { ["``````python", "``````"] };
                Cow::Owned(Reply::Text(format!("{open}\n{}\n{close}", self.in_code(&code))))
            }
            Reply::Steps(steps) => {
                let mut steps = steps.clone();
                for step in &mut steps {
                    // A call that is written as text must still be seen as one.
                    for entry in &self.tools.0 {
                        step.text = step.text.replace(&format!("{}(", entry.alias), &format!("{}(", entry.identifier));
                    }
                    step.calls.iter_mut().for_each(|call| self.in_call(&mut call.name, call.arguments.as_mut().ok()));
                }
                Cow::Owned(Reply::Steps(steps))
            }
        }
    }

    /// Renames and reorders the parameters of a definition that is otherwise offered word for word.
    pub fn in_original(&self, schema: &mut ToolSchema) {
        if self.is_empty() {
            return;
        }
        let mut function = serde_json::json!({"description": schema.description, "parameters": schema.parameters});
        portable::reshape(&mut function);
        let mut description = self.in_description(function["description"].as_str().unwrap_or_default(), Dialect::Calls);
        // What alternatives require is quoted at the end of the description.
        for Entry { name, alias, .. } in
            self.parameters.0.iter().filter(|_| function["description"] != schema.description)
        {
            description = description.replace(&format!("\"{name}\""), &format!("\"{alias}\""));
        }
        (schema.description, schema.parameters) = (description, function["parameters"].take());
        let renamed = |name: &str| self.parameter(&name.into()).to_string();
        if let Some(Json::Object(properties)) = schema.parameters.get_mut("properties") {
            let mut all: Vec<_> =
                std::mem::take(properties).into_iter().map(|(name, of)| (renamed(&name), of)).collect();
            self.reorder(&mut all, |(name, _)| name.as_str());
            for (name, mut property) in all {
                if let Some(Json::String(words)) = property.get_mut("description") {
                    *words = self.in_description(words, Dialect::Calls);
                }
                properties.insert(name, property);
            }
        }
        for name in schema.parameters.get_mut("required").and_then(Json::as_array_mut).into_iter().flatten() {
            *name = renamed(name.as_str().unwrap_or_default()).into();
        }
    }
}

/// The names of the tools' columns, and of the fields in their cells and arguments.
fn columns(pack: &Pack, tools: &[&Tool]) -> FxHashSet<Text> {
    let columns = tools.iter().flat_map(|tool| &pack.entities[tool.entity].columns);
    let mut names: FxHashSet<Text> = columns.clone().map(|column| column.name.clone()).collect();
    let taken = tools.iter().flat_map(|tool| &tool.parameters).map(|parameter| parameter.kind);
    let mut open: Vec<KindId> = columns.map(|column| column.kind).chain(taken).collect();
    let mut seen = FxHashSet::default();
    while let Some(kind) = open.pop() {
        for field in pack.kinds[kind].fields.iter().filter(|field| seen.insert((kind, &field.name))) {
            names.insert(field.name.clone());
            open.push(field.kind);
        }
    }
    names
}

/// The parameters that take or group results keep their names, from which a pairing's columns get theirs. So do
/// those inside another argument, like the fields of any object.
fn fixed_parameters(tools: &[&Tool]) -> FxHashSet<Text> {
    let mut names = FxHashSet::from_iter([Text::from(PRIOR_RESULTS)]);
    for tool in tools {
        let inner = tool.parameters.iter().filter(|parameter| !parameter.at.is_empty());
        names.extend(inner.flat_map(|parameter| parameter.at.iter().chain([&parameter.name])).cloned());
        if let Action::Nearest(nearest) = &tool.action {
            names.extend(nearest.inputs.iter().map(|input| &input.name).chain([&nearest.group]).cloned());
        }
    }
    names
}
