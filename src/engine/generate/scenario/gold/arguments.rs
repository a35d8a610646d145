//! Works out a call's arguments, in both dialects.

use super::Gold;
use super::calls::{Held, Passed};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Value, time};
use crate::engine::generate::scenario::acts::{AssistantAct, How, Pick, Reading, Reference, Stated, Step};
use crate::engine::generate::scenario::state::IntentId;
use crate::engine::pack::{ADJUST_DATE, ColumnId, ParameterId, ToolId};
use crate::engine::session::{ReadCell, Term};
use crate::engine::world::{Arguments, Field};

impl Gold<'_, '_> {
    /// Works out each argument: a literal, a cell of a row, or a date some days from another.
    pub(super) fn pass(
        &mut self,
        tool: ToolId,
        arguments: &Arguments,
        stated: &[Stated],
    ) -> Result<Vec<(ParameterId, Passed)>, Fault> {
        let mut passed: Vec<(ParameterId, Passed)> = Vec::with_capacity(arguments.len());
        for (at, value) in arguments {
            let parameter = &self.pack.tools[tool].parameters[*at];
            let value = &self.pack.kinds[parameter.kind].written(value, &self.pack.kinds);
            let worked_out = match stated.iter().find(|stated| stated.parameter == *at).map(|stated| &stated.how) {
                Some(How::Reference(reference)) => self.follow(reference, value)?,
                Some(How::Described(described)) => {
                    let held = self.look_up(described)?;
                    if held.result.rows.is_empty() {
                        return Err(Fault::new(Reason::Error, "the description fits no row"));
                    }
                    let key = self.pack.entities[held.result.entity].key.unwrap_or_default();
                    let held = self.look_at(held);
                    Some(self.cell(held, None, key))
                }
                Some(How::Shifted(from, days)) => {
                    let moved = from.items().iter().map(|date| self.shift(Term::Literal(date.clone()), date, *days, 0));
                    Some((Term::List(moved.collect()), 0))
                }
                Some(How::Span(days)) => {
                    passed.iter().find(|(other, _)| Some(*other) == parameter.after).map(|(_, base)| {
                        let date = &base.value.items()[0];
                        let term =
                            if let Term::List(items) = &base.term { items[0].clone() } else { base.term.clone() };
                        let term = if let Term::Literal(_) = term { Term::Literal(date.clone()) } else { term };
                        (self.shift(term, date, *days, base.step), base.step)
                    })
                }
                _ => None,
            };
            let (term, step) = match worked_out {
                Some((Term::List(mut items), step)) if !parameter.list => (items.remove(0), step),
                Some((term, step)) if parameter.list && !matches!(term, Term::List(_)) && !self.is_list(&term) => {
                    (Term::List(vec![term]), step)
                }
                Some(worked_out) => worked_out,
                None => (Term::Literal(value.clone()), 0),
            };
            let (name, identifier) = (parameter.name.clone(), parameter.identifier.clone());
            passed.push((*at, Passed { name, identifier, term, value: value.clone(), step }));
        }
        Ok(passed)
    }

    /// Whether a term is a cell that holds a list.
    pub(super) fn is_list(&self, term: &Term) -> bool {
        self.planned.cells.iter().any(|read| read.term == *term && matches!(read.value, Value::List(_)))
    }

    pub(super) fn shift(&mut self, term: Term, from: &Value, days: i64, after: u32) -> Term {
        let to = from.as_date().and_then(|date| time::add_days(date, days)).map_or(Value::Null, Value::Date);
        self.think(Step::Shift { from: from.clone(), is_read: term.source().is_some(), days, to }, after);
        Term::call(ADJUST_DATE, vec![("date".into(), term), ("delta_days".into(), Term::Literal(Value::Int(days)))])
    }

    /// An earlier argument is a literal, since the cache's summary shows it, unless this very turn read it from a row.
    /// A cell has to be read.
    fn follow(&mut self, reference: &Reference, value: &Value) -> Result<Option<(Term, u32)>, Fault> {
        let Some(column) = reference.column else {
            let read = self.planned.cells.iter().find(|read| read.value.items() == value.items());
            return Ok(read.map(|read| (read.term.clone(), read.step)));
        };
        let (held, row) = self.locate(reference)?;
        // The user has not heard yet which row comes first in their order.
        let is_news = matches!(reference.pick, Some(Pick::Best(_)));
        let acts = &mut self.planned.assistant_acts;
        if is_news && !acts.iter().any(|act| matches!(act, AssistantAct::Picked { .. })) {
            let source = &self.state.intents[reference.topic.intent];
            let row = held.result.rows[row].clone();
            acts.push(AssistantAct::Picked { tool: source.tool, arguments: source.arguments.clone(), row });
        }
        Ok(Some(self.cell(held, Some(row), column)))
    }

    /// The result that holds a reference's row, in view, and the row's place.
    pub(super) fn locate(&mut self, Reference { topic, pick, chosen, .. }: &Reference) -> Result<(Held, usize), Fault> {
        let (held, row) = match pick {
            Some(Pick::Shown { key, place, .. }) => (self.read(key.clone())?, *place),
            Some(Pick::Best(order)) => {
                let held = self.rows_of(topic.intent)?;
                let sorted = self.sort(&held, *order)?;
                (self.look_at(sorted), 0)
            }
            _ => {
                let held = self.rows_of(topic.intent)?;
                let in_view = &held.result.rows[..held.result.rows_in_view(self.pack)];
                let place = in_view.iter().position(|row| Some(row) == chosen.as_ref());
                (held, place.unwrap_or(0))
            }
        };
        (row < held.result.rows.len())
            .then_some((held, row))
            .ok_or_else(|| Fault::new(Reason::Error, "the row is gone"))
    }

    /// An earlier intent's result. Only one that the conversation does not show is fetched to be seen.
    pub(super) fn rows_of(&mut self, index: IntentId) -> Result<Held, Fault> {
        let source = self.state.intents[index].clone();
        let shown = self.state.shown(index).map(|shown| &shown.found).filter(|found| {
            found.result.query == source.query && self.session.cache.get(&found.key).is_some_and(|entry| !entry.stale)
        });
        let held = match (shown, self.cached(source.tool, &source.query, false)) {
            (Some(found), _) => return self.read(found.key.clone()),
            (None, Some(key)) => self.read(key)?,
            (None, None) if self.pack.tools[source.tool].writes() => {
                return Err(Fault::new(Reason::Stale, "the receipt is gone from the cache"));
            }
            (None, None) => self.obtain(source.tool, &source.arguments, &source.query, &[])?,
        };
        Ok(self.look_at(held))
    }

    pub(super) fn read_cell(&self, held: &Held, row: usize, column: ColumnId) -> ReadCell {
        let name = &self.pack.entities[held.result.entity].columns[column].name;
        ReadCell::new(&self.session.world, (&held.key, &held.result), row, (name, Field::Own(column)), held.step)
    }

    /// With no `row`, the result is taken to have just one.
    pub(super) fn reading(&self, held: &Held, row: Option<usize>, column: ColumnId) -> Reading {
        Reading {
            key: held.key.clone(),
            place: row.filter(|_| held.result.rows.len() > 1),
            column: self.column(held, column),
            value: self.read_cell(held, row.unwrap_or(0), column).value,
        }
    }

    fn cell(&mut self, held: Held, row: Option<usize>, column: ColumnId) -> (Term, u32) {
        let read = self.read_cell(&held, row.unwrap_or(0), column);
        self.think(Step::Cell(self.reading(&held, row, column)), held.step);
        let term = read.term.clone();
        self.planned.cells.push(read);
        (term, held.step)
    }
}
