//! `pack.toml` as it is written, before any name is resolved. docs/packs.md explains each key.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::errand::{CheckEntry, ErrandEntry, FindEntry, NoteEntry};
use super::policy::RuleEntry;
use crate::base::value::Value;

pub type Map<T> = IndexMap<String, T>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PackFile {
    pub format: u32,
    pub name: String,
    pub code: Option<String>,
    pub now: Option<[Value; 2]>,
    #[serde(default)]
    pub offer: Offer,
    pub builtins: Option<bool>,
    pub utc: Option<bool>,
    #[serde(default)]
    pub context: Map<String>,
    #[serde(default)]
    pub kind: Map<KindEntry>,
    #[serde(default)]
    pub entity: Map<EntityEntry>,
    pub tool: Map<ToolEntry>,
    #[serde(default)]
    pub policy: Map<String>,
    #[serde(default)]
    pub rule: Map<RuleEntry>,
    #[serde(default)]
    pub user: Map<String>,
    #[serde(default)]
    pub draw: Map<String>,
    #[serde(default)]
    pub find: Map<FindEntry>,
    #[serde(default)]
    pub note: Map<NoteEntry>,
    #[serde(default)]
    pub check: Map<CheckEntry>,
    #[serde(default)]
    pub errand: Map<ErrandEntry>,
    #[serde(default)]
    pub link: Map<LinkEntry>,
    pub mix: Map<MixEntry>,
}

/// Which of the pack's tools a dialogue offers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Offer {
    #[default]
    All,
    Mix,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    #[default]
    Text,
    Integer,
    Number,
    Boolean,
    Date,
    Time,
    Datetime,
    Minutes,
    Object,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct KindEntry {
    pub r#type: Type,
    pub values: Vec<Value>,
    pub examples: Vec<Value>,
    pub from: Option<String>,
    pub format: Option<String>,
    pub range: Option<[f64; 2]>,
    pub step: Option<f64>,
    pub holdout: Option<bool>,
    pub free: bool,
    pub exact: Option<bool>,
    pub verbatim: bool,
    pub ignore_case: bool,
    pub fields: Map<FieldEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldEntry {
    pub kind: String,
    #[serde(default)]
    pub list: bool,
    #[serde(default)]
    pub map: bool,
    #[serde(default)]
    pub required: bool,
    pub default: Option<Value>,
    pub share: Option<f64>,
    pub items: Option<[usize; 2]>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EntityEntry {
    pub rows: Value,
    #[serde(default)]
    pub partition: Vec<String>,
    pub key: Option<String>,
    pub label: Option<String>,
    #[serde(default)]
    pub orders: Vec<String>,
    pub position: Option<[String; 2]>,
    pub fresh_hours: Option<u32>,
    pub on_offer: Option<bool>,
    pub price: Option<String>,
    #[serde(default)]
    pub totals: Vec<String>,
    pub columns: Map<ColumnOrDraw>,
}

#[derive(Default, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ColumnEntry {
    pub kind: Option<String>,
    pub draw: Option<String>,
    pub is: Option<String>,
    pub row: Option<String>,
    pub list: bool,
    pub map: bool,
    pub range: Option<[Value; 2]>,
    pub nullable: bool,
    pub once: bool,
}

/// A column's table, or the bare expression that is short for one.
#[derive(JsonSchema)]
pub struct ColumnOrDraw(#[schemars(with = "Value")] pub ColumnEntry);

// By hand, since an untagged enum would hide which key of the table is wrong.
impl<'de> Deserialize<'de> for ColumnOrDraw {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(draw) => Ok(Self(ColumnEntry { draw: Some(draw), ..ColumnEntry::default() })),
            table => table.try_into().map(Self).map_err(|error| serde::de::Error::custom(error.message())),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Search,
    Lookup,
    Filter,
    Nearest,
    Compute,
    Opaque,
    Write,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolEntry {
    pub kind: ToolKind,
    pub entity: Option<String>,
    #[serde(default)]
    pub r#where: Map<Value>,
    pub columns: Option<Vec<String>>,
    pub page_size: Option<usize>,
    pub shape: Option<String>,
    pub like: Option<String>,
    #[serde(default)]
    pub without: Vec<String>,
    #[serde(default)]
    pub inputs: Map<String>,
    pub on: Option<String>,
    pub group: Option<String>,
    #[serde(default)]
    pub parameters: Map<ParameterEntry>,
    #[serde(default)]
    pub r#let: Map<String>,
    #[serde(default)]
    pub requires: Vec<RequirementEntry>,
    #[serde(default)]
    pub returns: Map<ColumnOrDraw>,
    #[serde(default)]
    pub effects: Vec<EffectEntry>,
    #[serde(default)]
    pub confirm: bool,
    pub period: Option<[String; 2]>,
    pub fits: Option<String>,
    pub weight: Option<f64>,
    #[serde(default)]
    pub always: bool,
    #[serde(default)]
    pub last: bool,
    #[serde(default)]
    pub stand_ins: Vec<String>,
    #[serde(default)]
    pub tells: Vec<String>,
    pub each: Option<bool>,
    #[serde(default)]
    pub offer: Offer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TestName {
    Equal,
    AtMost,
    AtLeast,
    Between,
    Contains,
    Within,
    Any,
    Limit,
    Page,
    Offset,
    Cursor,
    None,
}

/// How users put a range.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RangeForm {
    AtLeast,
    AtMost,
    Between,
    Exactly,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ParameterEntry {
    pub column: Option<String>,
    pub kind: Option<String>,
    pub test: Option<TestName>,
    pub by: Option<String>,
    pub columns: Value,
    pub at: Value,
    pub list: bool,
    pub empty: bool,
    pub required: Value,
    pub said: Value,
    pub scope: bool,
    pub same_as: Option<String>,
    pub wildcard: Option<Value>,
    pub items: Option<[usize; 2]>,
    pub default: Option<Value>,
    pub compared: Option<bool>,
    pub context: Option<String>,
    pub weight: Option<f64>,
    pub days: Option<[i32; 2]>,
    pub after: Option<String>,
    pub choices: Vec<Value>,
    pub forms: Vec<RangeForm>,
    pub several: Option<f64>,
    pub draw: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequirementEntry {
    pub that: String,
    pub refusal: String,
    pub parameter: Option<String>,
    pub wrong: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct EffectEntry {
    pub set: Option<String>,
    pub insert: Option<String>,
    pub delete: Option<String>,
    pub key: Option<String>,
    pub each: Option<String>,
    pub when: Option<String>,
    /// An expression for each column or part of one, or a number or truth value as it is.
    pub values: Map<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkEntry {
    pub from: String,
    pub to: String,
    #[serde(default)]
    pub carry: Map<String>,
    #[serde(default)]
    pub after: Map<String>,
    pub days: Option<[i32; 2]>,
    #[serde(default)]
    pub closes: bool,
    #[serde(default)]
    pub takes: bool,
    pub weight: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MixEntry {
    #[serde(default)]
    pub intents: Vec<String>,
    #[serde(default)]
    pub errands: Vec<String>,
    pub group: Option<String>,
    #[serde(default)]
    pub similar: Vec<String>,
    #[serde(default)]
    pub decoys: Vec<String>,
    pub condition: Option<ConditionEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConditionEntry {
    pub column: String,
    pub test: Option<TestName>,
    pub value: Option<Value>,
}
