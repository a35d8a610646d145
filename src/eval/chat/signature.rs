//! What a model is told of each tool, before it is written as a listing or as a JSON Schema.

use serde::Serialize;
use tera::context;

use super::lean::is_coordinate;
use super::sentences::Sentences;
use super::{Aliases, Dialect};
use crate::base::error::Result;
use crate::base::value::{Text, Value, python};
use crate::engine::pack::kind::{BOOLEAN, DATE, INTEGER, TEXT};
use crate::engine::pack::{
    ADJUST_DATE, Action, ColumnId, Comparison, EntityId, GET_FROM_CACHE, Kind, KindId, Locale, Nearest, PRIOR_RESULTS,
    Pack, Parameter, Required, SAVE_TO_CACHE, SEEK_INFORMATION, Tool, ToolId, Type,
};

pub struct Signature {
    /// As this dialect spells it.
    pub name: Text,
    pub description: String,
    pub slots: Vec<Slot>,
    /// A sentence about its result's columns.
    pub returns: String,
}

pub struct Slot {
    pub name: Text,
    /// Where it stands inside another argument, if it does.
    pub at: Vec<Text>,
    pub takes: Takes,
    pub required: bool,
    pub default: Option<Value>,
    pub description: String,
}

pub enum Takes {
    Result,
    One(KindId),
    List(KindId),
    Pair(KindId),
    Choice(Vec<Text>),
}

pub struct Describer<'p> {
    pub pack: &'p Pack,
    pub locale: &'p Locale,
    pub sentences: &'p Sentences,
    pub dialect: Dialect,
    /// Leaves out the notes that a turn can be solved without.
    pub compact: bool,
    pub view: View<'p>,
}

/// How one prompt's tools differ from the pack's.
#[derive(Clone, Copy)]
pub struct View<'v> {
    pub aliases: &'v Aliases,
    /// In a lean row, the parameters that are not listed.
    pub hidden: Option<&'v [(ToolId, Text)]>,
}

impl View<'_> {
    pub const PLAIN: Self = Self { aliases: Aliases::NONE, hidden: None };

    pub fn is_plain(&self) -> bool {
        self.aliases.is_empty() && self.hidden.is_none()
    }

    pub fn shows(&self, tool: ToolId, parameter: &Parameter) -> bool {
        self.hidden.unwrap_or_default().iter().all(|(other, name)| *other != tool || *name != parameter.name)
    }
}

#[derive(Serialize)]
struct Spelling {
    wire: String,
    spoken: String,
}

#[derive(Serialize)]
struct ColumnNote<'a> {
    name: &'a str,
    note: &'a str,
}

impl Describer<'_> {
    fn is_code(&self) -> bool {
        self.dialect == Dialect::Code
    }

    pub fn tool_name(&self, tool: ToolId) -> &Text {
        let tool = &self.pack.tools[tool];
        self.view.aliases.tool(if self.is_code() { &tool.identifier } else { &tool.name })
    }

    pub fn parameter_name<'a>(&'a self, parameter: &'a Parameter) -> &'a Text {
        self.view.aliases.parameter(if self.is_code() { &parameter.identifier } else { &parameter.name })
    }

    pub fn literal(&self, value: &Value) -> String {
        if self.is_code() { python::repr(value) } else { serde_json::json!(value).to_string() }
    }

    pub fn tool(&self, index: ToolId) -> Result<Signature> {
        let tool = &self.pack.tools[index];
        let (mut slots, mut filters, mut inputs, mut clash) = (Vec::new(), "", String::new(), String::new());
        match &tool.action {
            Action::Filter { search } => {
                filters = self.tool_name(*search);
                slots.push(self.result(PRIOR_RESULTS, &self.pack.entities[tool.entity].name, true)?);
            }
            Action::Nearest(nearest) => {
                slots = self.pairing(index, nearest)?;
                inputs = listed(nearest.inputs.iter().map(|input| &input.name));
                clash.extend(nearest.inputs.first().map(|input| {
                    format!("{}_{}", self.pack.entities[input.entity].columns[input.position[0]].name, input.name)
                }));
            }
            Action::Search { .. } | Action::Make { .. } => {}
        }
        let fixed = slots.len();
        for parameter in tool.parameters.iter().filter(|known| known.offered && self.view.shows(index, known)) {
            slots.push(self.parameter(index, parameter)?);
        }
        self.view.aliases.reorder(&mut slots[fixed..], |slot| slot.name.as_str());
        let written = self.locale.words.tool.get(tool.name.as_str()).map_or("", |words| words.description.trim());
        let written = &self.view.aliases.in_description(written, self.dialect);
        let (groups, columns) = (self.groups(tool), self.columns(index));
        let facts = context! {
            description => written, confirm => &tool.confirm, filters => filters, inputs => &inputs, clash => &clash,
            groups => &groups, columns => &columns
        };
        Ok(Signature {
            name: self.tool_name(index).clone(),
            description: self.sentences.say("tool", &facts)?,
            slots,
            returns: self.sentences.say("returns", &facts)?,
        })
    }

    pub fn built_in(&self, name: &str) -> Result<Signature> {
        let say = |key: &str| self.sentences.say(&format!("{name}.{key}"), &context! { code => &self.is_code() });
        let slot = |key: &str, kind, default: Option<Value>| -> Result<Slot> {
            Ok(Slot {
                name: key.into(),
                at: Vec::new(),
                takes: Takes::One(kind),
                required: default.is_none(),
                default,
                description: say(key)?,
            })
        };
        let slots = match name {
            SAVE_TO_CACHE => vec![slot("key", TEXT, None)?, self.result("value", "", true)?],
            GET_FROM_CACHE => vec![slot("key", TEXT, None)?],
            SEEK_INFORMATION => vec![slot("query", TEXT, None)?],
            ADJUST_DATE => vec![slot("date", DATE, None)?, slot("delta_days", INTEGER, None)?],
            _ => vec![
                self.result("results", "", true)?,
                slot("column", TEXT, None)?,
                slot("ascending", BOOLEAN, Some(Value::Bool(true)))?,
            ],
        };
        Ok(Signature { name: name.into(), description: say("description")?, slots, returns: String::new() })
    }

    fn result(&self, name: &str, entity: &str, required: bool) -> Result<Slot> {
        // In code, the type says as much.
        let description = match self.dialect {
            Dialect::Code => String::new(),
            Dialect::Calls => self.sentences.say("result", &context! { entity => entity })?,
        };
        Ok(Slot { name: name.into(), at: Vec::new(), takes: Takes::Result, required, default: None, description })
    }

    fn pairing(&self, tool: ToolId, nearest: &Nearest) -> Result<Vec<Slot>> {
        let entity = |index: EntityId| &self.pack.entities[index].name;
        let inputs = nearest.inputs.iter().map(|input| self.result(&input.name, entity(input.entity), false));
        let mut slots: Vec<Slot> = inputs.collect::<Result<_>>()?;
        let description = match self.written(tool, &nearest.group) {
            "" => self.sentences.say("group", &context! {})?,
            written => written.to_owned(),
        };
        let takes = Takes::Choice(nearest.inputs.iter().map(|input| entity(input.entity).clone()).collect());
        slots.push(Slot {
            name: nearest.group.clone(),
            at: Vec::new(),
            takes,
            required: true,
            default: None,
            description,
        });
        Ok(slots)
    }

    fn written(&self, tool: ToolId, parameter: &str) -> &str {
        let tables = self.locale.words.of_parameter(self.pack, tool, parameter);
        tables.into_iter().map(|words| words.description.trim()).find(|text| !text.is_empty()).unwrap_or_default()
    }

    fn parameter(&self, index: ToolId, parameter: &Parameter) -> Result<Slot> {
        let (tool, kind) = (&self.pack.tools[index], &self.pack.kinds[parameter.kind]);
        let column = parameter.comparison.column().map(|column| &self.pack.entities[tool.entity].columns[column]);
        let test = match parameter.comparison {
            Comparison::AtMost(_) => "at_most",
            Comparison::AtLeast(_) => "at_least",
            Comparison::Between(_) => "between",
            Comparison::Contains(_) => "contains",
            _ => "",
        };
        let scale = column.and_then(|column| column.range.as_ref());
        let [low, high] = scale.map(|ends| ends.each_ref().map(Value::to_string)).unwrap_or_default();
        let by = match parameter.comparison {
            Comparison::AtMostBy { by, .. } => self.parameter_name(&tool.parameters[by]).as_str(),
            _ => "",
        };
        // Only a description defines a vague word ("morning"), and such words stand under `when`.
        let tables = self.locale.words.of_parameter(self.pack, index, &parameter.name);
        let defines = kind.ty != Type::Boolean && tables.iter().any(|words| !words.when.is_empty());
        let description = if self.compact && !defines { "" } else { self.written(index, &parameter.name) };
        let description = &self.view.aliases.in_description(description, self.dialect);
        let facts = context! {
            description => description, test => test, by => by, low => &low, high => &high,
            column => column.map_or("", |column| column.name.as_str()),
            minutes => &(kind.ty == Type::Minutes),
            values => &self.spellings(kind),
            default => &parameter.default.as_ref().map(|value| self.literal(value)),
            context => &parameter.context.map(|fact| &self.pack.context[fact].0).filter(|name| !name.starts_with('_'))
        };
        Ok(Slot {
            name: self.parameter_name(parameter).clone(),
            at: parameter.at.clone(),
            takes: match parameter.list {
                _ if parameter.is_range() => Takes::Pair(parameter.kind),
                true => Takes::List(parameter.kind),
                false => Takes::One(parameter.kind),
            },
            required: parameter.required == Required::Yes,
            default: parameter.default.clone(),
            description: self.sentences.say("parameter", &facts)?,
        })
    }

    /// The values to spell out, each with its other spoken forms. A schema's `enum` already holds the bare values.
    pub fn spellings(&self, kind: &Kind) -> impl Serialize + use<> {
        let spoken = self.pack.kind(&kind.name).map(|kind| &self.locale.spoken[kind]);
        let mut values: Vec<&Value> = kind.pool.iter().filter(|_| kind.listed).collect();
        // Tools take the spoken forms of text themselves, so a long pool of names needs no mapping.
        if !kind.listed && kind.ty != Type::Text {
            values.extend(spoken.into_iter().flat_map(|spoken| spoken.keys()));
            values.sort();
        }
        let spelling = |value: &Value| {
            let forms = spoken.and_then(|spoken| spoken.get(value)).into_iter().flatten();
            let others = forms.filter(|form| form.to_lowercase() != value.to_string().to_lowercase());
            Spelling { wire: self.literal(value), spoken: listed(others) }
        };
        let mut spellings: Vec<Spelling> = values.into_iter().map(spelling).collect();
        if !self.is_code() && spellings.iter().all(|spelling| spelling.spoken.is_empty()) {
            spellings.clear();
        }
        spellings
    }

    /// The members of each group of which one is required.
    fn groups(&self, tool: &Tool) -> Vec<String> {
        let mut groups: indexmap::IndexMap<&Text, Vec<&Text>> = indexmap::IndexMap::new();
        for parameter in &tool.parameters {
            if let Required::OneOf(group) = &parameter.required {
                groups.entry(group).or_default().push(self.parameter_name(parameter));
            }
        }
        groups.into_values().map(listed).collect()
    }

    fn columns<'a>(&'a self, index: ToolId) -> Vec<ColumnNote<'a>> {
        let tool = &self.pack.tools[index];
        let entity = &self.pack.entities[tool.entity];
        let notes = self.locale.words.entity.get(entity.name.as_str()).map(|words| &words.columns);
        let note = |name: &str| notes.and_then(|notes| notes.get(name)).map_or("", |note| note.trim_end_matches('.'));
        // A yes-or-no column that a parameter tests is never sorted on or carried, and its name is already listed.
        // Where that parameter is hidden, so is the column.
        let is_left_out = |at: ColumnId| {
            let mut tests = tool.parameters.iter().filter(|parameter| parameter.comparison.column() == Some(at));
            self.pack.kinds[entity.columns[at].kind].ty == Type::Boolean
                && tests.any(|parameter| self.compact || !self.view.shows(index, parameter))
        };
        // In the calls dialect, a tool with a shape shows no rows.
        let has_rows = self.is_code() || tool.shape.is_none();
        let shown = entity.visible().filter(|(at, _)| has_rows && tool.shows(*at) && !is_left_out(*at));
        let shown = shown.filter(|(_, column)| self.view.hidden.is_none() || !is_coordinate(&column.name));
        shown.map(|(_, column)| ColumnNote { name: &column.name, note: note(&column.name) }).collect()
    }
}

pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}
