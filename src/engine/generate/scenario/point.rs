//! How the user singles out one row of several.

use super::acts::{Naming, Pick, Reference};
use super::state::{IntentId, Shown};
use super::turn_context::TurnContext;
use crate::base::random::{Draw, Random};
use crate::engine::pack::ColumnId;
use crate::engine::record::Move;
use crate::engine::world::Row;

/// How often a row that could go by its number or by what it is goes by its number.
const NUMBER_SHARE: f64 = 0.35;

impl<'a> TurnContext<'a> {
    /// What the assistant has shown of an intent, while that still holds.
    pub fn shown(&self, index: IntentId) -> Option<&'a Shown> {
        self.state.shown(index).filter(|shown| {
            let is_fresh = self.cache.get(&shown.found.key).is_some_and(|entry| !entry.stale);
            is_fresh && shown.found.result.query == self.intent(index).query
        })
    }

    /// Whether the recipe lets users point at a value, or at a row, in place of saying it.
    pub fn may_point(&self, at_row: bool) -> bool {
        self.may(Move::Carry) && (!at_row || self.may(Move::Select))
    }

    /// How the user says that they mean this row, which the assistant must have named.
    pub fn point(&self, random: &mut Random, index: IntentId, row: &Row) -> Option<Pick> {
        let (shown, in_focus) = (self.shown(index)?, self.state.focus == Some(index));
        let place = shown.rows().iter().position(|named| named == row)?;
        let entity = &self.pack.entities[row.entity()];
        let is_name = |column: ColumnId| [entity.key, entity.label].contains(&Some(column));
        let cell = |column: ColumnId| Naming::Cell(column, self.world.cell(row, column));
        // A row of an earlier list goes by its name, since another list may have a row like it.
        let naming = shown.naming.filter(|column| is_name(*column) || in_focus);
        let naming = naming.or(entity.label.filter(|label| self.tells_apart(shown.rows(), *label)));
        // What told look-alikes apart names nobody once the talk has moved on.
        let is_settled = !in_focus && self.is_namesake(shown);
        let naming = naming.or(entity.key.filter(|_| is_settled));
        let naming = naming.or(shown.naming.filter(|_| self.rivals(index).next().is_none()));
        let name = naming.or(entity.key).map(|column| (column, self.world.cell(row, column)));
        let naming = match naming {
            _ if in_focus && self.state.subject == Some(place) => Naming::Subject,
            _ if in_focus && self.state.numbered && (naming.is_none() || random.chance(NUMBER_SHARE)) => Naming::Place,
            Some(column) if entity.key == Some(column) && in_focus && self.state.numbered && random.chance(0.6) => {
                Naming::Place
            }
            naming => cell(naming?),
        };
        Some(Pick::Shown { key: shown.found.key.clone(), place, naming, name })
    }

    /// Whether several rows go by one name, and each was read out with its id.
    fn is_namesake(&self, shown: &Shown) -> bool {
        let (rows, entity) = (shown.rows(), &self.pack.entities[shown.found.result.entity]);
        let is_shared = |label| rows.iter().all(|row| self.world.cell(row, label) == self.world.cell(&rows[0], label));
        rows.len() > 1
            && entity.label.is_some_and(is_shared)
            && entity.key.is_some_and(|key| self.sayable(shown.found.tool).stated.contains(&key))
    }

    /// Whether no two of the rows have the same cell, and none has an empty one.
    pub fn tells_apart(&self, rows: &[Row], column: ColumnId) -> bool {
        let cells: Vec<_> = rows.iter().map(|row| self.world.cell(row, column)).collect();
        cells.iter().enumerate().all(|(place, cell)| !cell.is_null() && !cells[..place].contains(cell))
    }

    /// A cell of a row that the assistant has named.
    pub fn cell_of(
        &self,
        random: &mut Random,
        index: IntentId,
        row: &Row,
        column: Option<ColumnId>,
    ) -> Option<Reference> {
        Some(Reference::to(self.topic(index)?, column, Some(self.point(random, index, row)?)))
    }

    /// The row that the user takes for another request: their witness, or else the best or any that they were shown.
    /// Nobody picks a record on file by an order.
    pub fn pick(&self, random: &mut Random, index: IntentId) -> Option<(Pick, &'a Row)> {
        let intent = self.intent(index);
        if let Some(row) = self.goal.witness(index) {
            return Some((self.point(random, index, row)?, row));
        }
        let best = self.superlatives(intent).filter(|_| self.is_on_offer(intent.tool) && self.may_point(true));
        let best = best.filter_map(|order| Some((Pick::Best(order), *self.ranking(&intent.rows, order, 1).first()?)));
        random.choose(best.filter(|(_, row)| !self.goal.has_turned_down(row))).or_else(|| {
            let row = random.choose(self.shown(index)?.rows().iter().filter(|row| !self.goal.has_turned_down(row)))?;
            Some((self.point(random, index, row)?, row))
        })
    }
}
