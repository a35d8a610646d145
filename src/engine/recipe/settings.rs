//! The part of a recipe that shapes each dialogue.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::base::value::{Value, time};

/// The most user turns that a dialogue may have.
pub const TURN_LIMIT: usize = 200;

/// The `[dialogue]` table of a recipe.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    /// The fewest and most user turns.
    pub turns: [usize; 2],
    /// How many calls deep a request may reach: 1 names every record by its id, 3 allows two lookups before the call.
    pub depth: usize,
    /// The share of errands that open with an aside whose number or place is no argument.
    pub distractors: f64,
    /// The share of turns with a light typo, which never touches a value.
    pub typos: f64,
    /// The first and last day on which a dialogue may start. Default: the pack's.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "two_dates")]
    pub now: Option<[NaiveDate; 2]>,
    /// The most tools that a dialogue offers. A larger pack offers those needed, their look-alikes and some others.
    pub tools: usize,
    /// The share of dialogues in which a tool that the user wants is not on offer, so that the gold is to decline.
    pub withhold: f64,
    /// The share of dialogues in which tools and parameters have other names and another order.
    #[serde(skip_serializing_if = "is_none")]
    pub rename: f64,
    /// The share of dialogues in whose live episode the world misbehaves once.
    #[serde(skip_serializing_if = "is_none")]
    pub mishaps: f64,
}

fn is_none(share: &f64) -> bool {
    *share == 0.0
}

/// With quotation marks or without.
fn two_dates<'de, D: Deserializer<'de>>(input: D) -> Result<Option<[NaiveDate; 2]>, D::Error> {
    let [first, last] = <[Value; 2]>::deserialize(input)?.map(|day| time::parse_date(day.as_str()?));
    let both = first.zip(last).ok_or_else(|| D::Error::custom("expected two dates, as in [2027-01-01, 2027-12-31]"))?;
    Ok(Some(both.into()))
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            turns: [2, 12],
            depth: 3,
            distractors: 0.03,
            typos: 0.0,
            now: None,
            tools: 24,
            withhold: 0.0,
            rename: 0.0,
            mishaps: 0.0,
        }
    }
}

/// The `[weights]` table. Each weight multiplies the usual one: 2 is twice as often, and 0 is never.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Weights {
    pub moves: BTreeMap<String, f64>,
    pub mixes: BTreeMap<String, f64>,
    pub tools: BTreeMap<String, f64>,
    /// By `parameter`, or by `tool.parameter`.
    pub parameters: BTreeMap<String, f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, f64>,
    /// By kind of date phrase.
    pub dates: BTreeMap<String, f64>,
    /// By kind: `timeout`, `lost_reply` or `change`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub mishaps: BTreeMap<String, f64>,
}

/// The `[holdout]` table: what is kept apart between the splits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Holdouts {
    pub entities: bool,
    pub wording: bool,
    pub shapes: bool,
}

impl Default for Holdouts {
    fn default() -> Self {
        Self { entities: true, wording: true, shapes: true }
    }
}
