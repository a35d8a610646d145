//! The things in a dialogue that belong to one split.

use rustc_hash::FxHashSet;
use serde::Serialize;
use typed_index_collections::TiVec;

use crate::base::random::hash;
use crate::base::value::Value;
use crate::engine::dataset::Dataset;
use crate::engine::generate::holdout::{SHORTEST_HELD_SHAPE, is_divisible, said, split_of, split_of_value};
use crate::engine::pack::{Kind, KindId};
use crate::engine::recipe::Holdouts;
use crate::engine::record::{Dialogue, Split};
use crate::engine::world::Domain;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Dialogues,
    Entities,
    Frames,
    Shapes,
    /// Calls with arguments. They are only counted: two splits may well ask for the open tickets.
    Calls,
}

impl Family {
    /// Those that a recipe can hold out.
    pub const HELD: [Self; 4] = [Self::Dialogues, Self::Entities, Self::Frames, Self::Shapes];

    pub fn is_held(self, holdouts: Holdouts) -> bool {
        [true, holdouts.entities, holdouts.wording, holdouts.shapes, false][self as usize]
    }
}

pub struct Held {
    pub family: Family,
    pub digest: u64,
    /// Its name, and the split that this gives it, where that is not the dialogue's.
    pub stray: Option<(String, Split)>,
}

/// A domain, and which of its kinds have enough values to hold out.
pub struct Pools<'d> {
    domain: &'d Domain,
    divisible: TiVec<KindId, bool>,
    /// The dataset is from a release that held out only the kinds which say so.
    is_early: bool,
}

impl<'d> Pools<'d> {
    pub fn new(domain: &'d Domain, dataset: &Dataset) -> Self {
        let kinds = domain.pack.kinds.iter_enumerated();
        let divisible = kinds.map(|(at, kind)| kind.holdout && is_divisible(domain, at)).collect();
        Self { domain, divisible, is_early: dataset.held_pools().is_none() }
    }

    fn counted(&self) -> impl Iterator<Item = &Kind> {
        self.domain.pack.kinds.iter().zip(&self.divisible).filter_map(|(kind, divisible)| divisible.then_some(kind))
    }

    /// The kinds whose values are counted as entities.
    pub fn names(&self) -> Vec<String> {
        self.counted().map(|kind| kind.name.to_string()).collect()
    }

    /// The values of such a kind belong to no split, and are at fault only where two splits do share one.
    fn is_undivided(&self, kind: &Kind) -> bool {
        self.is_early && kind.declared_holdout.is_none()
    }

    pub fn has_undivided(&self) -> bool {
        self.counted().any(|kind| self.is_undivided(kind))
    }

    /// Each thing once. `split` is that of the file which holds the dialogue.
    pub fn held(&self, dialogue: &Dialogue, split: Split) -> Vec<Held> {
        let pack = &self.domain.pack;
        let mut held = vec![Held { family: Family::Dialogues, digest: said(dialogue), stray: None }];
        let mut seen = FxHashSet::default();
        let mut add = |family: Family, what: &str, name: &dyn std::fmt::Display, digest: u64, home: Split| {
            if seen.insert(digest) {
                held.push(Held {
                    family,
                    digest,
                    stray: (home != split).then(|| (format!("the {what} `{name}`"), home)),
                });
            }
        };
        if dialogue.turns.len() >= SHORTEST_HELD_SHAPE {
            add(Family::Shapes, "shape", &dialogue.shape, hash(1, &dialogue.shape), split_of(&dialogue.shape));
        }
        for frame in dialogue.turns.iter().flat_map(|turn| &turn.frames) {
            add(Family::Frames, "frame", frame, hash(2, frame), split_of(frame));
        }
        let mut values = Vec::new();
        for (name, kind) in &pack.context {
            dialogue.context.field(name).into_iter().for_each(|value| self.find(*kind, value, &mut values));
        }
        for turn in &dialogue.turns {
            let calls = turn.calls.iter().map(|call| (&call.name, &call.arguments));
            for (name, arguments) in calls.chain(turn.pending.iter().map(|call| (&call.name, &call.arguments))) {
                for parameter in pack.tool(name).into_iter().flat_map(|tool| &pack.tools[tool].parameters) {
                    let given = arguments.field(&parameter.name);
                    given.into_iter().for_each(|value| self.find(parameter.kind, value, &mut values));
                }
            }
        }
        for (kind, value) in values {
            let kind = &pack.kinds[kind];
            // A name may be passed in the script in which it was said.
            let value = &kind.convert_scalar(value).unwrap_or_else(|_| value.clone());
            let home = if self.is_undivided(kind) { split } else { split_of_value(value) };
            add(Family::Entities, &kind.name, value, value.digest(hash(3, &kind.name)), home);
        }
        for call in dialogue.turns.iter().flat_map(|turn| &turn.calls) {
            let tool = pack.tool(&call.name).map(|tool| &pack.tools[tool]).filter(|tool| tool.is_intent());
            if tool.is_some_and(|tool| tool.parameters.iter().any(|known| call.arguments.field(&known.name).is_some()))
            {
                add(Family::Calls, "call", &call.name, call.arguments.digest(hash(4, &call.name)), split);
            }
        }
        held
    }

    fn find<'v>(&self, kind: KindId, value: &'v Value, found: &mut Vec<(KindId, &'v Value)>) {
        for item in value.items() {
            found.extend(self.divisible[kind].then_some((kind, item)));
            for field in &self.domain.pack.kinds[kind].fields {
                item.field(&field.name).into_iter().for_each(|value| self.find(field.kind, value, found));
            }
        }
    }
}
