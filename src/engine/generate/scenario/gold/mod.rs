//! Derives a turn's gold from the intents and the cache, and runs it. No move writes a plan of its own.

mod arguments;
mod branches;
mod calls;
mod each;
mod obtain;
mod policy;
mod tell;

use self::calls::Held;
pub(super) use self::policy::REFUSED;
use super::acts::{AssistantAct, How, PlannedTurn, Question, Step};
use super::state::{Change, Edit, Intent, State, Status, Want};
use crate::base::fault::Fault;
use crate::base::value::{Text, Value};
use crate::engine::pack::{ColumnId, Pack, ParameterId, SEEK_INFORMATION};
use crate::engine::record::{CONFIRMATION, Pending};
use crate::engine::session::{Executor, Statement, Term, Variables};

pub struct Gold<'a, 'd> {
    session: &'a mut Executor<'d>,
    pack: &'d Pack,
    state: &'a State,
    planned: &'a mut PlannedTurn,
    variables: Variables,
    held: Vec<Held>,
    /// The step of the calls dialect whose result decides the branch, and which later calls therefore follow.
    floor: u32,
    /// How many lookups are under way, one within another.
    lookups: usize,
}

impl<'a, 'd> Gold<'a, 'd> {
    pub fn new(session: &'a mut Executor<'d>, state: &'a State, planned: &'a mut PlannedTurn) -> Self {
        Self {
            pack: session.world.pack,
            session,
            state,
            planned,
            variables: Variables::default(),
            held: Vec::new(),
            floor: 0,
            lookups: 0,
        }
    }

    /// Does all that the user has said, once it is sure which records they mean.
    pub fn answer(&mut self, change: &Change) -> Result<(), Fault> {
        let is_moot = change.ruled.as_ref().is_some_and(|ruled| ruled.is_refused_outright());
        match self.lookup_by_name(change).filter(|_| !is_moot) {
            Some(lookup) => self.guard(&lookup, change),
            None => self.serve(change),
        }
    }

    fn serve(&mut self, change: &Change) -> Result<(), Fault> {
        match &change.ruled {
            Some(ruled) => self.keep_rules(ruled, change),
            None => self.carry_out(change),
        }
    }

    fn carry_out(&mut self, change: &Change) -> Result<(), Fault> {
        let mut last = None;
        for edit in &change.edits {
            last = self.fulfil(edit)?;
        }
        self.put_question();
        change.gate.as_ref().map_or(Ok(()), |gate| self.pass_gate(gate, last))
    }

    /// Does what one edit calls for, and returns its answer if it has one.
    fn fulfil(&mut self, edit: &Edit) -> Result<Option<Held>, Fault> {
        match (edit.intent.status, &edit.intent.each) {
            _ if edit.want == Want::Nothing => Ok(None),
            (Status::Incomplete, _) => {
                self.ask_for_values(&edit.intent);
                Ok(None)
            }
            (Status::AwaitingConfirmation, _) => self.ask_to_go_ahead(&edit.intent).map(|()| None),
            (_, Some(each)) => self.do_for_each(edit, each).map(|()| None),
            _ => self.tell(edit).map(Some),
        }
    }

    fn column(&self, held: &Held, column: ColumnId) -> Text {
        self.pack.entities[held.result.entity].columns[column].name.clone()
    }

    /// Notes the calls that wait for the user, and the `missing` parameters that they wait for.
    fn hold_back(&mut self, intent: &Intent, missing: &[ParameterId]) {
        let declared = &self.pack.tools[intent.tool];
        let is_missing = |at: ParameterId| {
            missing.contains(&at) || declared.period.is_some_and(|[start, end]| at == end && missing.contains(&start))
        };
        let name = |at: ParameterId| declared.parameters[at].name.clone();
        for arguments in intent.calls() {
            let known = arguments.into_iter().filter(|(at, _)| !is_missing(*at)).map(|(at, value)| (name(at), value));
            self.planned
                .pending
                .push(Pending { name: declared.name.clone(), arguments: Value::Object(known.collect()) });
        }
        self.planned.asks.extend(intent.arguments.iter().filter(|(at, _)| is_missing(*at)).map(|(at, _)| name(*at)));
    }

    fn ask_for_values(&mut self, intent: &Intent) {
        let missing: Vec<ParameterId> = intent.unsaid.iter().map(|stated| stated.parameter).collect();
        self.hold_back(intent, &missing);
        self.think_last(Step::Ask { tool: intent.tool, missing: missing.clone() });
        self.planned.assistant_acts.push(AssistantAct::Question { tool: intent.tool, missing });
    }

    /// The question restates every argument, so what they depend on is looked up first.
    fn ask_to_go_ahead(&mut self, intent: &Intent) -> Result<(), Fault> {
        self.hold_back(intent, &[]);
        match &intent.each {
            Some(each) => self.read_each(each)?,
            None => {
                let looked_up =
                    intent.stated.iter().filter(|stated| matches!(stated.how, How::Reference(_) | How::Described(_)));
                self.pass(intent.tool, &intent.arguments, &looked_up.cloned().collect::<Vec<_>>())?;
            }
        }
        for stated in &intent.stated {
            if let How::Shifted(from, days) = &stated.how {
                let (from, to) = (from.items()[0].clone(), stated.value.items()[0].clone());
                self.think_last(Step::Shift { from, is_read: false, days: *days, to });
            }
        }
        self.think_last(Step::Confirm(intent.tool));
        self.planned.asks.push(CONFIRMATION.into());
        let act = AssistantAct::Confirmation { tool: intent.tool, arguments: intent.every_argument() };
        self.planned.assistant_acts.push(act);
        Ok(())
    }

    /// A thought that follows every call so far.
    fn think_last(&mut self, step: Step) {
        self.think(step, self.planned.calls.last().map_or(0, |call| call.step));
    }

    /// Ends a block with one question for all that it has to ask.
    fn put_question(&mut self) {
        let acts: Vec<_> = self.planned.assistant_acts.iter().filter(|act| act.is_question()).cloned().collect();
        if !acts.is_empty() {
            self.planned.questions.push(Question { acts, cells: self.planned.cells.clone(), is_untaken: false });
            self.planned.plan.0.push(Statement::Do { target: None, term: Term::call(SEEK_INFORMATION, Vec::new()) });
        }
    }
}
