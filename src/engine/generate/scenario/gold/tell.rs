//! Obtains what the user wants of one intent, and notes what the reply has to say of it.

use super::Gold;
use super::calls::Held;
use crate::base::fault::Fault;
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{AssistantAct, Found, Step};
use crate::engine::generate::scenario::state::{Edit, Want};
use crate::engine::pack::{ColumnId, Order, Pack};
use crate::engine::record::{Answer, COUNT, Fact, TOTAL};
use crate::engine::session::{FIRST_ROWS, ROWS_IN_VIEW, Term};

impl Gold<'_, '_> {
    pub(super) fn tell(&mut self, edit: &Edit) -> Result<Held, Fault> {
        let Edit { index, intent, want } = edit;
        let shown = self.state.shown(*index).filter(|shown| shown.found.result.query == intent.query);
        let is_all_in_view = shown.is_some() && intent.rows.len() <= ROWS_IN_VIEW;
        let held = match *want {
            Want::Paired { tool, with } => self.pair(tool, [intent, &self.state.intents[with]])?,
            Want::More | Want::Cell(..) | Want::Ranked(_, 1..) => self.rows_of(*index)?,
            Want::Total(_) if is_all_in_view => self.rows_of(*index)?,
            _ => {
                let mut held = self.obtain(intent.tool, &intent.arguments, &intent.query, &intent.stated)?;
                if let Want::Sorted(order) | Want::Ranked(order, _) = *want {
                    held = self.sort(&held, order)?;
                }
                self.look_at(held)
            }
        };
        let (key, rows, found) = (held.key.clone(), held.result.rows.len(), found(edit, &held));
        let mut answer = Answer { key: key.clone(), ordered: false, empty: rows == 0, in_view: false, row: None };
        let act = match *want {
            Want::Paired { .. } => {
                answer.ordered = true;
                AssistantAct::Paired(held.result.clone())
            }
            Want::Sorted(order) => {
                answer.ordered = true;
                listing(self.pack, found, Some(order))
            }
            Want::Ranked(order, place) => {
                (answer.ordered, answer.in_view) = (place == 0, place > 0 || is_all_in_view);
                answer.row = Some(place).filter(|place| *place > 0);
                self.offer(&held, order, place)?;
                AssistantAct::Offer { found, order, place }
            }
            Want::More => {
                answer.in_view = true;
                let (order, naming) = shown.map_or((None, None), |shown| (shown.order, shown.naming));
                AssistantAct::Result { found, order, listed: FIRST_ROWS..rows.min(ROWS_IN_VIEW), naming }
            }
            Want::Cell(place, column) => {
                (answer.in_view, answer.row) = (true, Some(place));
                self.quote(&held, place, column)?;
                AssistantAct::Fact { found, place, column }
            }
            Want::Count => {
                self.think(Step::Count { key, count: rows }, held.step);
                self.print(Term::Count(Box::new(held.variable())))?;
                self.planned.tells.push(Fact { slot: COUNT.into(), value: Value::Int(rows as i64) });
                listing(self.pack, found, None)
            }
            Want::Total(column) => {
                answer.in_view = is_all_in_view;
                self.planned.assistant_acts.extend((!is_all_in_view).then(|| listing(self.pack, found.clone(), None)));
                AssistantAct::Total { found, column, total: self.add_up(&held, column)? }
            }
            Want::Result | Want::Nothing => {
                let pack = self.pack;
                pack.goals.tools[intent.tool]
                    .tells
                    .iter()
                    .filter(|_| rows == 1)
                    .for_each(|at| self.state_cell(&held, 0, *at));
                listing(self.pack, found, None)
            }
        };
        self.planned.answers.push(answer);
        // The figure that was asked for comes before the rows behind it.
        let acts = &mut self.planned.assistant_acts;
        acts.insert(if matches!(act, AssistantAct::Total { .. }) { 0 } else { acts.len() }, act);
        Ok(held)
    }

    /// Notes that the reply must state a cell.
    pub(super) fn state_cell(&mut self, held: &Held, row: usize, column: ColumnId) {
        let fact = Fact { slot: self.column(held, column), value: self.read_cell(held, row, column).value };
        if !fact.value.is_null() && !self.planned.tells.contains(&fact) {
            self.planned.tells.push(fact);
        }
    }

    /// States a cell that is in view.
    fn quote(&mut self, held: &Held, row: usize, column: ColumnId) -> Result<(), Fault> {
        let read = self.read_cell(held, row, column);
        self.think(Step::InView(self.reading(held, Some(row), column)), held.step);
        self.state_cell(held, row, column);
        self.print(read.term)
    }

    /// An offer says which row it is, and what gives it its place.
    fn offer(&mut self, held: &Held, order: Order, place: usize) -> Result<(), Fault> {
        let label = self.pack.entities[held.result.entity].label;
        match label {
            Some(label) if place > 0 => self.quote(held, place, label)?,
            Some(label) => self.state_cell(held, place, label),
            None => {}
        }
        self.state_cell(held, place, order.column);
        Ok(())
    }

    fn add_up(&mut self, held: &Held, column: ColumnId) -> Result<Value, Fault> {
        let cells = held.result.rows.iter().filter_map(|row| self.session.world.cell(row, column).as_f64());
        let total = self.pack.kinds[self.pack.entities[held.result.entity].columns[column].kind].number(cells.sum());
        let column = self.column(held, column);
        self.think(Step::Sum { key: held.key.clone(), column: column.clone(), total: total.clone() }, held.step);
        self.print(Term::Sum { result: Box::new(held.variable()), column })?;
        self.planned.tells.push(Fact { slot: TOTAL.into(), value: total.clone() });
        Ok(total)
    }
}

pub(super) fn found(Edit { index, intent, .. }: &Edit, held: &Held) -> Found {
    let (key, result) = (held.key.clone(), held.result.clone());
    Found { intent: *index, tool: intent.tool, arguments: intent.arguments.clone(), key, result }
}

/// A short list is read out whole, and a long one in part.
pub(super) fn listing(pack: &Pack, found: Found, order: Option<Order>) -> AssistantAct {
    let rows = found.result.rows.len();
    AssistantAct::Result {
        found,
        order,
        listed: 0..if pack.is_long_list(rows) { FIRST_ROWS } else { rows },
        naming: None,
    }
}
