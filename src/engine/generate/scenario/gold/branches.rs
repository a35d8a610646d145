//! Gold that branches. Code is written before any row is seen, so it has both branches, and calls have only the one
//! that is taken.

use std::rc::Rc;

use super::calls::Held;
use super::{Gold, tell};
use crate::base::fault::{Fault, Reason};
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{
    AssistantAct, Check, Found, How, Need, PlannedTurn, Question, Stated, Step, Thought,
};
use crate::engine::generate::scenario::state::{Change, Edit, Gate, Intent, Status, assign};
use crate::engine::pack::ParameterId;
use crate::engine::record::Answer;
use crate::engine::session::{Checkpoint, Relation, Statement, Term, Trace, Variables};
use crate::engine::world::{Arguments, Query};

type Lookup = Rc<(Need, Arguments)>;
pub(super) type Branch<'b, G> = &'b dyn Fn(&mut G) -> Result<(), Fault>;

impl Gold<'_, '_> {
    /// The innermost search for a record by its name, unless the cache shows already how many it finds.
    pub(super) fn lookup_by_name(&self, change: &Change) -> Option<Lookup> {
        let due = change.edits.iter().filter(|edit| edit.intent.status != Status::Incomplete);
        due.flat_map(|edit| &edit.intent.stated).find_map(|stated| self.by_name(stated))
    }

    fn by_name(&self, stated: &Stated) -> Option<Lookup> {
        let How::Described(lookup) = &stated.how else { return None };
        let (need, arguments) = &**lookup;
        let tool = &self.pack.tools[need.tool];
        let entity = &self.pack.entities[tool.entity];
        let names = |(at, _): &(ParameterId, Value)| tool.parameters[*at].comparison.column() == entity.label;
        let is_new =
            || self.cached(need.tool, &Query::of(self.session.world.domain, need.tool, arguments), false).is_none();
        let own = || (entity.label != entity.key && arguments.iter().any(names) && is_new()).then(|| lookup.clone());
        need.stated.iter().find_map(|inner| self.by_name(inner)).or_else(own)
    }

    /// Asks which record is meant if a name fits several, and otherwise goes on.
    pub(super) fn guard(&mut self, lookup: &Lookup, change: &Change) -> Result<(), Fault> {
        let (need, held) = (&lookup.0, self.look_up(lookup)?);
        let count = held.result.rows.len();
        self.think(Step::If { key: held.key.clone(), check: Check::LookAlikes(count), holds: count > 1 }, held.step);
        let unclear = match &change.edits[..] {
            [found, unclear] if count > 1 => Some((found, unclear)),
            _ => None,
        };
        let ask = |gold: &mut Self| {
            if let Some((found, unclear)) = unclear {
                let described = unclear.intent.stated.iter().filter(|stated| matches!(stated.how, How::Described(_)));
                gold.hold_back(&unclear.intent, &described.map(|stated| stated.parameter).collect::<Vec<_>>());
                let key = held.key.clone();
                gold.planned.answers.push(Answer { key, ordered: false, empty: false, in_view: false, row: None });
                gold.planned.assistant_acts.push(tell::listing(gold.pack, tell::found(found, &held), None));
            }
            gold.planned.assistant_acts.push(AssistantAct::Which(need.tool));
            gold.put_question();
            Ok(())
        };
        let go_on = |gold: &mut Self| match unclear {
            Some((_, unclear)) => gold.serve_one(&gold.as_if_clear(unclear, &held)),
            None => gold.serve(change),
        };
        let test = Term::Count(Box::new(held.variable())).compare(Relation::Over, Value::Int(1));
        self.either(test, unclear.is_some(), &ask, Some(&go_on))
    }

    pub(super) fn serve_one(&mut self, edit: &Edit) -> Result<(), Fault> {
        self.serve(&Change { edits: vec![edit.clone()], ..Change::default() })
    }

    /// The edit as it would be if the lookup's first row were its only one.
    fn as_if_clear(&self, edit: &Edit, lookup: &Held) -> Edit {
        let (tool, mut arguments) = (&self.pack.tools[edit.intent.tool], edit.intent.arguments.clone());
        let key = self.read_cell(lookup, 0, self.pack.entities[lookup.result.entity].key.unwrap_or_default()).value;
        for stated in edit.intent.stated.iter().filter(|stated| matches!(stated.how, How::Described(_))) {
            let value =
                if tool.parameters[stated.parameter].list { Value::List([key.clone()].into()) } else { key.clone() };
            assign(&mut arguments, tool, &Stated::plain(stated.parameter, value));
        }
        let query = Query::of(self.session.world.domain, edit.intent.tool, &arguments);
        let intent = Intent { arguments, query, status: Status::ready(tool), ..(*edit.intent).clone() };
        Edit { intent: Rc::new(intent), ..*edit }
    }

    /// `last` is the answer to the turn's last edit.
    pub(super) fn pass_gate(&mut self, gate: &Gate, last: Option<Held>) -> Result<(), Fault> {
        let (held, test, check) = match &gate.cell {
            None => {
                let held = last.ok_or_else(|| Fault::new(Reason::Error, "there is no result to test"))?;
                let test = Term::Count(Box::new(held.variable())).compare(Relation::Equal, Value::Int(0));
                (held, test, Check::Empty)
            }
            Some((cell, bound)) => {
                let ((held, place), column) = (self.locate(cell)?, cell.column.unwrap_or_default());
                let read = self.read_cell(&held, place, column);
                if last.is_none() {
                    let (source, key) = (&self.state.intents[cell.topic.intent], held.key.clone());
                    let (tool, arguments, result) = (source.tool, source.arguments.clone(), held.result.clone());
                    let found = Found { intent: cell.topic.intent, tool, arguments, key: key.clone(), result };
                    self.planned.assistant_acts.push(AssistantAct::Fact { found, place, column });
                    self.planned.answers.push(Answer {
                        key,
                        ordered: false,
                        empty: false,
                        in_view: true,
                        row: Some(place),
                    });
                }
                if !gate.holds {
                    self.state_cell(&held, place, column);
                    self.planned
                        .assistant_acts
                        .extend(gate.otherwise.is_none().then_some(AssistantAct::Skipped(gate.then.intent.tool)));
                }
                let test =
                    bound.iter().fold(read.term, |cell, (relation, value)| cell.compare(*relation, value.clone()));
                let check = Check::Cell { column: self.column(&held, column), bound: bound.clone(), value: read.value };
                (held, test, check)
            }
        };
        self.think(Step::If { key: held.key, check, holds: gate.holds }, held.step);
        self.floor = held.step;
        let otherwise = gate.otherwise.as_ref().map(|edit| move |gold: &mut Self| gold.serve_one(edit));
        let then = Change { edits: vec![gate.then.clone()], ruled: gate.ruled.clone(), ..Change::default() };
        self.either(test, gate.holds, &|gold| gold.serve(&then), otherwise.as_ref().map(|write| write as Branch<Self>))
    }

    /// Writes both branches from the same start.
    pub(super) fn either(
        &mut self,
        test: Term,
        holds: bool,
        then: Branch<Self>,
        otherwise: Option<Branch<Self>>,
    ) -> Result<(), Fault> {
        let (start, cells) = (self.snapshot(), self.planned.cells.clone());
        let write = |gold: &mut Self, branch: Branch<Self>, is_taken: bool| {
            if is_taken {
                let outer = std::mem::take(&mut gold.planned.plan);
                return branch(gold).map(|()| std::mem::replace(&mut gold.planned.plan, outer));
            }
            // Nothing is left of this one but its code, its questions and its reasoning.
            let now = gold.snapshot();
            let real = std::mem::replace(gold.planned, PlannedTurn { cells: cells.clone(), ..PlannedTurn::default() });
            gold.go_to(start.clone());
            let written = branch(gold);
            gold.go_to(now);
            let PlannedTurn { plan, questions, thoughts, .. } = std::mem::replace(gold.planned, real);
            gold.planned
                .questions
                .extend(questions.into_iter().map(|question| Question { is_untaken: true, ..question }));
            gold.planned.thoughts.extend(thoughts.into_iter().map(|thought| Thought { is_untaken: true, ..thought }));
            written.map(|()| plan)
        };
        let then = write(self, then, holds)?;
        self.planned.thoughts.extend(otherwise.map(|_| Thought {
            step: Step::Otherwise,
            calls: 0,
            after: 0,
            is_untaken: true,
        }));
        let otherwise = otherwise.map(|branch| write(self, branch, !holds)).transpose()?.unwrap_or_default();
        self.planned.plan.0.push(Statement::If { test, then, otherwise });
        Ok(())
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot {
            checkpoint: self.session.checkpoint(),
            trace: self.session.trace.clone(),
            variables: self.variables.clone(),
            held: self.held.clone(),
        }
    }

    fn go_to(&mut self, Snapshot { checkpoint, trace, variables, held }: Snapshot) {
        self.session.restore(checkpoint);
        (self.session.trace, self.variables, self.held) = (trace, variables, held);
    }
}

/// Where a branch starts.
#[derive(Clone)]
struct Snapshot {
    checkpoint: Checkpoint,
    trace: Trace,
    variables: Variables,
    held: Vec<Held>,
}
