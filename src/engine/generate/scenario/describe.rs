//! Has the user describe a record by what they know of it, in place of giving its id.

use std::rc::Rc;

use super::acts::{How, Need, Stated};
use super::draw::Drawn;
use super::turn_context::TurnContext;
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::pack::{Action, Comparison, ParameterId, ToolId, Type};
use crate::engine::record::Move;
use crate::engine::session::ROWS_IN_VIEW;
use crate::engine::world::{Arguments, Row};

/// How often a record is described, and must be looked up, where its id would do.
const DESCRIBED_SHARE: f64 = 0.6;
/// How often a user whose record has look-alikes does not think of them.
const UNAWARE_SHARE: f64 = 0.8;
/// The most records that a description may fit.
const LOOK_ALIKES: usize = 4;

impl TurnContext<'_> {
    /// Now and then, has the user describe a record in place of giving its id. `depth` counts this call too. Where
    /// there is room to ask which is meant, the words may fit several records, and then this returns the one.
    pub fn describe(&self, random: &mut Random, tool: ToolId, stated: &mut [Stated], depth: usize) -> Option<Row> {
        // A scope would be taken to hold for the lookup too.
        let is_scoped = stated.iter().any(|stated| self.parameter(tool, stated.parameter).scope);
        // Beside a row that is picked, a description is one pointer too many.
        let is_free = depth > 1 && !is_scoped && stated.iter().all(|stated| stated.pick().is_none());
        for stated in stated.iter_mut().filter(|stated| stated.is_plain() && is_free) {
            let Some(entity) = self.pack.kinds[self.parameter(tool, stated.parameter).kind].owner else { continue };
            let own_key = self.searches(tool) && self.pack.tools[tool].entity == entity;
            if let ([key], false, true) = (stated.value.items(), own_key, random.chance(DESCRIBED_SHARE))
                && let Some(row) = self.world.find(entity, key, true).filter(|row| !self.has_come_up(key, row))
                && let Some((mut need, arguments, is_unclear)) = self.lookup(random, &row)
            {
                let depth = if is_unclear { 0 } else { depth - 1 };
                TurnContext { room: 0, ..*self }.describe(random, need.tool, &mut need.stated, depth);
                stated.how = How::Described(Rc::new((need, arguments)));
                // One description is as much as a sentence bears.
                return is_unclear.then_some(row);
            }
        }
        None
    }

    /// Nobody describes afresh a record whose id they have given or been shown.
    fn has_come_up(&self, key: &Value, row: &Row) -> bool {
        self.state.intents.iter().any(|intent| {
            intent.arguments.iter().any(|(_, value)| value.items().contains(key))
                || intent.rows.len() <= ROWS_IN_VIEW && intent.rows.contains(row)
        })
    }

    /// A search that finds this row by cells that people know, and whether it finds others too.
    fn lookup(&self, random: &mut Random, row: &Row) -> Option<(Need, Arguments, bool)> {
        let is_unaware = self.room > 0 && self.feels_like(random, Move::Clarify, UNAWARE_SHARE);
        let entity = &self.pack.entities[row.entity()];
        let finds = |tool: &ToolId| {
            let open = matches!(&self.pack.tools[*tool].action, Action::Search { fixed, .. } if fixed.is_empty());
            open && !self.recipe.decoys[*tool] && self.dialogue.withheld != Some(*tool)
        };
        let mut tools: Vec<ToolId> = self.recipe.searches[row.entity()].iter().copied().filter(finds).collect();
        random.shuffle(&mut tools);
        tools.into_iter().find_map(|tool| {
            let mut drawn = Drawn { arguments: self.context_arguments(tool), ..Drawn::default() };
            let telling = |at: ParameterId| match self.parameter(tool, at).comparison {
                Comparison::Equal(column) if Some(column) != entity.key => Some(column),
                Comparison::Contains(column) if Some(column) == entity.label && entity.label != entity.key => {
                    Some(column)
                }
                _ => None,
            };
            let needed = self.needed(random, tool, &drawn.arguments);
            let is_text = |at: &ParameterId| self.pack.kinds[self.parameter(tool, *at).kind].ty == Type::Text;
            let mut spare: Vec<ParameterId> =
                self.optional(tool).map(|(at, _)| at).filter(|at| is_text(at) && telling(*at).is_some()).collect();
            random.shuffle(&mut spare);
            // A name tells most, and an owner more than a status.
            spare.sort_by_key(|&at| {
                (telling(at) != entity.label, self.pack.kinds[self.parameter(tool, at).kind].owner.is_none())
            });
            for (place, &at) in needed.iter().chain(spare.iter().take(3)).enumerate() {
                let value = self.said_of(random, tool, at, &drawn.arguments, &self.world.cell(row, telling(at)?))?;
                self.add(tool, &mut drawn, Stated::plain(at, value));
                let Some((query, rows)) = self.probe(tool, &drawn.arguments).filter(|_| place + 1 >= needed.len())
                else {
                    continue;
                };
                let by_name = telling(at) == entity.label && entity.label != entity.key;
                let is_unclear = is_unaware && by_name && rows.len() > 1 && !self.is_cached(tool, &query);
                if rows.contains(row) && rows.len() <= if is_unclear { LOOK_ALIKES } else { 1 } {
                    drawn.stated.sort_by_key(|stated| stated.parameter);
                    return Some((Need { tool, stated: drawn.stated, link: None }, drawn.arguments, is_unclear));
                }
            }
            None
        })
    }
}
