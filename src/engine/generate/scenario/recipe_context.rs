//! What all dialogues of a recipe share: the pack's graph, the weights, and the pools of each split.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use rustc_hash::FxHashSet;
use strum::VariantArray;
use typed_index_collections::{TiVec, ti_vec};

use super::calendar::{DAY_PHRASES, PERIODS};
use super::errand::move_of;
use super::vocabulary::{Sayable, vocabulary};
use crate::base::error::{Error, Result};
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::generate::holdout::{is_divisible, split_of_value};
use crate::engine::pack::graph::Graph;
use crate::engine::pack::{Action, ColumnId, EntityId, KindId, Locale, Pack, ParameterId, RuleId, ToolId};
use crate::engine::recipe::{Holdouts, Settings, Weights};
use crate::engine::record::{Move, Split};
use crate::engine::world::{Domain, World};

pub struct RecipeContext<'d> {
    pub domain: &'d Domain,
    pub pack: &'d Pack,
    pub graph: Graph,
    pub locale: &'d Locale,
    pub vocabulary: TiVec<EntityId, Sayable>,
    pub settings: Settings,
    pub holdouts: Holdouts,
    /// The first and last day on which a dialogue may start, unless a user's table decides.
    pub now: Option<[NaiveDate; 2]>,
    /// The recipe's factor for each move, each tool, and each parameter of each tool.
    move_factors: Vec<f64>,
    pub tool_factors: TiVec<ToolId, f64>,
    pub rule_factors: TiVec<RuleId, f64>,
    pub parameter_weights: TiVec<ToolId, TiVec<ParameterId, f64>>,
    /// For each of `DAY_PHRASES` and of `PERIODS`.
    pub day_weights: Vec<f64>,
    pub period_weights: Vec<f64>,
    /// Per kind, whether its values are divided between the splits.
    pub divided: TiVec<KindId, bool>,
    /// Per entity, partition key and split, the places that a request may name: all, and those that the user's
    /// tables know too.
    places: TiVec<EntityId, Vec<[[Vec<u32>; 2]; 3]>>,
    /// Per tool: it is a decoy, and never right.
    pub decoys: TiVec<ToolId, bool>,
    /// Per entity, the tools that search it or look it up.
    pub searches: TiVec<EntityId, Vec<ToolId>>,
}

/// The factor for each name, once every key of `weights` is known to be one.
pub fn factors<S: AsRef<str>>(what: &str, weights: &BTreeMap<String, f64>, names: &[S]) -> Result<Vec<f64>> {
    for (name, weight) in weights {
        if names.iter().all(|known| known.as_ref() != name) {
            return Err(Error::unknown(&format!("{what} to weight"), name, names));
        }
        if !(0.0..=1e6).contains(weight) {
            return Err(Error::new(format!("the weight of `{name}` must be from 0 to a million")));
        }
    }
    Ok(names.iter().map(|name| weights.get(name.as_ref()).copied().unwrap_or(1.0)).collect())
}

fn parameter_weights(pack: &Pack, weights: &BTreeMap<String, f64>) -> Result<TiVec<ToolId, TiVec<ParameterId, f64>>> {
    let full = |tool: &str, parameter: &str| format!("{tool}.{parameter}");
    let names = pack.tools.iter().flat_map(|tool| {
        tool.parameters.iter().flat_map(|parameter| [parameter.name.to_string(), full(&tool.name, &parameter.name)])
    });
    factors("parameter", weights, &names.collect::<Vec<_>>())?;
    let per_tool = pack.tools.iter_enumerated().map(|(index, tool)| {
        // A filter's parameters are stated through its search.
        let filters = || {
            pack.tools.iter().filter(move |other| matches!(other.action, Action::Filter { search } if search == index))
        };
        let weight = |name: &str| {
            let own = || [tool].into_iter().chain(filters()).find_map(|tool| weights.get(&full(&tool.name, name)));
            if weights.is_empty() { 1.0 } else { own().or(weights.get(name)).copied().unwrap_or(1.0) }
        };
        tool.parameters.iter().map(|parameter| parameter.weight * weight(&parameter.name)).collect()
    });
    Ok(per_tool.collect())
}

impl<'d> RecipeContext<'d> {
    pub fn new(
        domain: &'d Domain,
        locale: &'d Locale,
        settings: &Settings,
        weights: &Weights,
        holdouts: Holdouts,
    ) -> Result<Self> {
        let pack = &domain.pack;
        let ways = pack.errands.finds.iter().flat_map(|find| &find.ways).map(|way| &way.r#move);
        let mut moves = pack.errands.all.iter().map(|errand| &errand.r#move).chain(ways).flatten();
        if let Some(name) = moves.find(|name| move_of(Some(*name)).is_none()) {
            let error = Error::unknown("move", name, Move::VARIANTS.iter().map(|kind| kind.name()));
            return Err(error.at(pack.source()?.locate(&[])));
        }
        let usual =
            DAY_PHRASES.iter().map(|day| (day.1, day.2)).chain(PERIODS.iter().map(|period| (period.1, period.2)));
        let (names, usual): (Vec<&str>, Vec<f64>) = usual.unzip();
        let dates = factors("kind of date phrase", &weights.dates, &names)?;
        let mut day_weights: Vec<f64> = dates.iter().zip(usual).map(|(factor, usual)| factor * usual).collect();
        let mut decoys: TiVec<ToolId, _> = ti_vec![false; pack.tools.len()];
        pack.mixes.iter().flat_map(|mix| &mix.decoys).for_each(|&tool| decoys[tool] = true);
        pack.mixes.iter().flat_map(|mix| &mix.intents).for_each(|&tool| decoys[tool] = false);
        let mut searches: TiVec<EntityId, _> = ti_vec![Vec::new(); pack.entities.len()];
        for (index, tool) in
            pack.tools.iter_enumerated().filter(|(_, tool)| matches!(tool.action, Action::Search { .. }))
        {
            searches[tool.entity].push(index);
        }
        let divided = |kind: KindId| holdouts.entities && pack.kinds[kind].holdout && is_divisible(domain, kind);
        let mut recipe = Self {
            domain,
            pack,
            graph: Graph::new(pack),
            locale,
            vocabulary: vocabulary(pack, &locale.words),
            settings: settings.clone(),
            holdouts,
            now: settings.now,
            move_factors: factors(
                "move",
                &weights.moves,
                &Move::VARIANTS.iter().map(|kind| kind.name()).collect::<Vec<_>>(),
            )?,
            tool_factors: factors(
                "tool",
                &weights.tools,
                &pack.tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
            )?
            .into(),
            rule_factors: factors(
                "rule",
                &weights.rules,
                &pack.policy.rules.iter().map(|rule| &rule.name).collect::<Vec<_>>(),
            )?
            .into(),
            parameter_weights: parameter_weights(pack, &weights.parameters)?,
            period_weights: day_weights.split_off(DAY_PHRASES.len()),
            day_weights,
            divided: pack.kinds.keys().map(divided).collect(),
            places: TiVec::new(),
            decoys,
            searches,
        };
        let parts = |entity: EntityId| {
            (0..pack.entities[entity].partition.len()).map(|part| recipe.divide(entity, part)).collect()
        };
        recipe.places = pack.entities.keys().map(parts).collect();
        Ok(recipe)
    }

    /// An airport belongs to the split of its city.
    fn divide(&self, entity: EntityId, part: usize) -> [[Vec<u32>; 2]; 3] {
        let Some(table) = self.domain.places(entity, part) else { return Default::default() };
        let columns = self.pack.entities[entity].columns.iter_enumerated();
        let held = columns.filter(|(_, column)| self.pack.kinds[column.kind].holdout).filter_map(|(at, column)| {
            let (_, _, source) = self.domain.alias(entity, at).filter(|alias| alias.0 == part)?;
            Some((source, column.kind, self.domain.own_values(column.kind).map(FxHashSet::from_iter)))
        });
        let held: Vec<(ColumnId, KindId, Option<FxHashSet<Value>>)> = held.collect();
        Split::ALL.map(|split| {
            [false, true].map(|own_only| {
                let fits = |place: &u32| {
                    held.iter().all(|(source, kind, own)| {
                        let value = table.cell(*place as usize, *source);
                        self.allows(*kind, value, split)
                            && (!own_only || own.as_ref().is_none_or(|own| own.contains(value)))
                    })
                };
                (0..table.len() as u32).filter(fits).collect()
            })
        })
    }

    /// The places of one partition key that a split may name, sorted. With `own_only`, those that the user's tables
    /// know, if there are any.
    pub fn places(&self, entity: EntityId, part: usize, split: Split, own_only: bool) -> &[u32] {
        let [all, own] = &self.places[entity][part][split as usize];
        if own_only && !own.is_empty() { own } else { all }
    }

    /// Whether a split may use this value, or every item of this list, as an argument.
    pub fn allows(&self, kind: KindId, value: &Value, split: Split) -> bool {
        let field_allowed = |item: &Value| {
            self.pack.kinds[kind]
                .fields
                .iter()
                .all(|field| item.field(&field.name).is_none_or(|value| self.allows(field.kind, value, split)))
        };
        value.items().iter().all(|item| field_allowed(item) && (!self.divided[kind] || split_of_value(item) == split))
    }

    /// Any value of a kind that a split may use. Free text is in the dialogue's language.
    pub fn any_value(&self, world: &World, random: &mut Random, kind: KindId, split: Split) -> Option<Value> {
        let declared = &self.pack.kinds[kind];
        if let Some(sample) = random.pick(&self.locale.samples[kind]) {
            return Some(sample.clone());
        }
        if !declared.fields.is_empty() {
            let (mut fields, fallback) = (Vec::new(), declared.fields.iter().rposition(|field| field.share > 0.0));
            for (place, field) in declared.fields.iter().enumerate() {
                if field.required || random.chance(field.share) || fields.is_empty() && Some(place) == fallback {
                    let count =
                        field.items.map_or(1, |[fewest, most]| random.between(fewest as i64, most as i64) as usize);
                    let mut items = Vec::new();
                    for _ in 0..count {
                        let is_news = |value: &Value| {
                            !items.contains(value) && (field.required || field.default.as_ref() != Some(value))
                        };
                        let item =
                            (0..16).filter_map(|_| self.any_value(world, random, field.kind, split)).find(is_news)?;
                        items.push(item);
                    }
                    fields
                        .push((field.name.clone(), if field.list { Value::List(items.into()) } else { items.pop()? }));
                }
            }
            return Some(Value::Object(fields.into()));
        }
        (0..60)
            .map(|_| world.sample(kind, random, true))
            .find(|value| !value.is_null() && self.allows(kind, value, split))
    }

    /// The share of its occasions that a move has in this recipe, if it usually has this one.
    pub fn share(&self, kind: Move, usual: f64) -> f64 {
        // Scaling the odds leaves room for the other moves, whatever the weight.
        let odds = usual / (1.0 - usual) * self.factor(kind);
        odds / (1.0 + odds)
    }

    /// Whether users have words to claim that a rule allows their request.
    pub fn has_claims(&self, rule: RuleId) -> bool {
        !self.locale.words.policy[self.pack.policy.rules[rule].name.as_str()].claims.is_empty()
    }

    /// Whether users speak for themselves, as customers do, and not as staff who work on others' records.
    pub fn serves_customers(&self) -> bool {
        self.vocabulary.iter().any(|sayable| sayable.is_own)
    }

    /// The recipe's factor for a move.
    pub fn factor(&self, kind: Move) -> f64 {
        self.move_factors[kind as usize]
    }
}
