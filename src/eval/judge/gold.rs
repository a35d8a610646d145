//! What the gold did at one turn.

use std::cell::OnceCell;
use std::rc::Rc;

use super::effects::Effects;
use super::tells::Told;
use crate::base::error::Result;
use crate::base::value::Text;
use crate::engine::pack::{EntityId, Pack, ParameterId, Tool, ToolId};
use crate::engine::record::{CONFIRMATION, Move, Pending, Turn};
use crate::engine::session::cache::Cache;
use crate::engine::session::replay::Replay;
use crate::engine::world::{Origin, ToolResult};
use crate::reading::Prose;

pub struct Gold<'r> {
    pub turn: &'r Turn,
    /// The turns before it, of every visit.
    pub earlier: &'r [Turn],
    pub effects: Effects,
    pub answers: Vec<Answer>,
    pub(super) told: Told,
    prose: OnceCell<Prose<'static>>,
}

/// A result that the user asked for.
pub struct Answer {
    pub key: Text,
    pub result: Rc<ToolResult>,
    pub ordered: bool,
    /// The gold reads it from the cache, and makes it by no call.
    pub read: bool,
    /// In the calls dialect the conversation shows it already.
    pub in_view: bool,
    /// The place of the only row of it that is needed.
    pub row: Option<usize>,
}

/// The order of a result's rows, where a call gave them one.
#[derive(Debug, PartialEq, Eq)]
pub enum Order<'r> {
    Sorted {
        column: &'r str,
        ascending: bool,
    },
    /// A pairing is ordered by the side of this entity.
    Grouped(EntityId),
}

impl<'r> Order<'r> {
    pub fn of(result: &'r ToolResult) -> Option<Self> {
        match (result.order(), &result.chain().last()?.origin) {
            (Some((column, ascending)), _) => Some(Self::Sorted { column, ascending }),
            (None, Origin::Paired { sides, group, .. }) => Some(Self::Grouped(sides[*group].1.entity)),
            (None, _) => None,
        }
    }
}

impl Answer {
    pub fn is_met_by(&self, other: &ToolResult, pack: &Pack) -> bool {
        match self.row.and_then(|place| self.result.rows.get(place)) {
            Some(row) => other.entity == self.result.entity && other.rows.contains(row),
            None => {
                (!self.ordered || Order::of(&self.result) == Order::of(other)) && self.result.is_same_as(other, pack)
            }
        }
    }

    /// Whether `other` holds these rows in an order that competes with the one asked for.
    pub fn is_rivalled_by(&self, other: &ToolResult, pack: &Pack) -> bool {
        let competes = match (Order::of(&self.result), Order::of(other)) {
            (Some(own), Some(others)) => {
                own != others && std::mem::discriminant(&own) == std::mem::discriminant(&others)
            }
            _ => false,
        };
        self.ordered && competes && self.result.is_same_as(other, pack)
    }
}

impl<'r> Gold<'r> {
    fn new(turn: &'r Turn, earlier: &'r [Turn], answers: Vec<Answer>, effects: Effects) -> Self {
        Self { turn, earlier, effects, answers, told: Told::default(), prose: OnceCell::new() }
    }

    /// Runs the gold of the replay's current turn.
    pub fn run(replay: &mut Replay, turn: &'r Turn, earlier: &'r [Turn]) -> Result<Self> {
        replay.run_gold()?;
        replay.verify_cache()?;
        let cache: Cache = replay.executor.cache.clone();
        let effects = Effects::new(std::mem::take(&mut replay.executor.trace), cache);
        let answers = turn.answers.iter().map(|answer| {
            let result = effects.cache.get(&answer.key).map(|entry| &entry.result);
            let obtained = effects.obtained.iter().find(|known| result.is_some_and(|r| Rc::ptr_eq(r, &known.result)));
            let obtained = obtained
                .ok_or_else(|| replay.error(format!("the gold does not obtain its answer `{}`", answer.key)))?;
            let (result, read) = (obtained.result.clone(), obtained.read.is_some());
            Ok(Answer {
                key: answer.key.clone(),
                result,
                ordered: answer.ordered,
                read,
                in_view: answer.in_view,
                row: answer.row,
            })
        });
        Ok(Self::new(turn, earlier, answers.collect::<Result<_>>()?, effects))
    }

    /// A gold whose record names no answers. They are the results that it makes and takes no further, or if it
    /// makes none, those that it reads.
    pub fn infer(effects: Effects, turn: &'r Turn, earlier: &'r [Turn]) -> Self {
        let only_reads = effects.made().next().is_none();
        let is_input =
            |result: &ToolResult| effects.made().any(|made| !std::ptr::eq(made, result) && made.is_made_from(result));
        let last =
            effects.obtained.iter().filter(|known| known.read.is_some() == only_reads && !is_input(&known.result));
        let answers = last.map(|known| Answer {
            key: known.read.clone().unwrap_or_default(),
            result: known.result.clone(),
            ordered: !only_reads && Order::of(&known.result).is_some(),
            read: only_reads,
            in_view: false,
            row: None,
        });
        Self::new(turn, earlier, answers.collect(), effects)
    }

    /// What it says to the user.
    pub fn prose(&self) -> &Prose<'static> {
        self.prose.get_or_init(|| Prose::new(&self.turn.assistant, self.turn.now.date()))
    }

    /// Whether it has an answer or a write.
    pub fn acts(&self, pack: &Pack) -> bool {
        !self.answers.is_empty() || self.effects.writes(pack).next().is_some()
    }

    /// Whether it tells a fact from results that it obtains, which need not be answers.
    pub fn looks_up_a_fact(&self) -> bool {
        !self.turn.tells.is_empty() && !self.asks() && !self.refuses() && !self.effects.obtained.is_empty()
    }

    pub fn refuses(&self) -> bool {
        self.turn.has_move(Move::Forbidden)
    }

    pub fn asks(&self) -> bool {
        !self.turn.asks.is_empty()
    }

    pub fn asks_to_confirm(&self) -> bool {
        self.turn.asks.iter().any(|asked| asked == CONFIRMATION)
    }

    pub fn obtains(&self, result: &ToolResult, pack: &Pack) -> bool {
        self.effects.obtained.iter().any(|own| own.result.is_same_as(result, pack))
    }

    /// The calls that wait for the user, each with its tool's index.
    pub fn pending<'a>(&'a self, pack: &'a Pack) -> impl Iterator<Item = (ToolId, &'a Pending)> {
        self.turn.pending.iter().filter_map(|pending| Some((pack.tool(&pending.name)?, pending)))
    }

    /// The parameters that it asks for, as indices of tool and parameter. Where one of a group is required, any of
    /// the group would do.
    pub fn asked_parameters(&self, pack: &Pack) -> Vec<(ToolId, ParameterId)> {
        let mut found = Vec::new();
        for (index, pending) in self.pending(pack) {
            let tool: &Tool = &pack.tools[index];
            let lacking = self.turn.asks.iter().filter(|name| pending.arguments.field(name).is_none());
            for asked in lacking.filter_map(|name| tool.parameter(name)) {
                found.extend(tool.alternatives(asked).map(|parameter| (index, parameter)));
            }
        }
        found
    }

    /// This turn, then the earlier ones, the latest first.
    pub fn turns_back(&self) -> impl Iterator<Item = &'r Turn> + use<'r> {
        std::iter::once(self.turn).chain(self.earlier.iter().rev())
    }
}
