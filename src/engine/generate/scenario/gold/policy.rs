//! What the gold does for the pack's rules: it looks up the facts that they read, makes the steps that must come first,
//! and refuses what they forbid.

use std::rc::Rc;

use super::branches::Branch;
use super::calls::{Held, Passed};
use super::{Gold, tell};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Value, time};
use crate::engine::generate::scenario::acts::{AssistantAct, Found, How, Stated, Step};
use crate::engine::generate::scenario::policy::{Refusal, Ruled};
use crate::engine::generate::scenario::rule_test::RuleTest;
use crate::engine::generate::scenario::state::{Change, Edit, Status, Want};
use crate::engine::pack::{Action, ColumnId, Comparison, ParameterId, Required, RuleId, ToolId, ToolKind};
use crate::engine::record::{Answer, Decision, Move};
use crate::engine::session::{Relation, Term};
use crate::engine::world::{Arguments, Row};

/// What code prints in the branch that refuses.
pub const REFUSED: &str = "The policy does not allow this";

/// A value as a row has it in code.
fn on_the_wire(value: &Value) -> Value {
    value.as_date().map_or_else(|| value.clone(), |date| Value::Text(time::iso_date(date)))
}

impl Gold<'_, '_> {
    /// Does what the change asks for, as far as the rules allow.
    pub(super) fn keep_rules(&mut self, ruled: &Rc<Ruled>, change: &Change) -> Result<(), Fault> {
        let (pack, intent) = (self.pack, &ruled.intent);
        let decision =
            |(rule, allows): &(RuleId, bool)| Decision { name: pack.policy.rules[*rule].name.clone(), allows: *allows };
        self.planned.rules.extend(ruled.decisions.iter().map(decision));
        let is_asked = self.state.last_move != Some(Move::Insist);
        let mut at_hand = Vec::new();
        let needs_ids = ruled.refusal.is_some() || !ruled.facts.is_empty() || !ruled.steps.is_empty();
        if is_asked && needs_ids && !ruled.is_refused_outright() {
            let looked_up =
                intent.stated.iter().filter(|stated| matches!(stated.how, How::Reference(_) | How::Described(_)));
            let passed = self.pass(intent.tool, &intent.arguments, &looked_up.cloned().collect::<Vec<Stated>>())?;
            at_hand.extend(passed.into_iter().map(|(_, passed)| passed));
        }
        for (rule, tool, arguments) in &ruled.steps {
            self.think(Step::Before(*rule, *tool), 0);
            let held = self.call_with(*tool, arguments, &at_hand)?;
            self.floor = held.step;
            // The step is there for what it finds, so the user hears that, unless what they have agreed to outdates it.
            let is_outdated = pack.tools[intent.tool].confirm && intent.status == Status::Done;
            if let ([edit], [_], false) = (&change.edits[..], &held.result.rows[..], is_outdated) {
                let found = Found { tool: *tool, arguments: arguments.clone(), ..tell::found(edit, &held) };
                self.planned.assistant_acts.push(tell::listing(pack, found, None));
            }
        }
        let hangs_on_facts = ruled.refusal.as_ref().map_or(!ruled.open.is_empty(), |by| ruled.open.contains(&by.rule));
        let mut tested = None;
        for (row, columns) in &ruled.facts {
            let (held, place, is_new) = self.show(row, columns, &at_hand)?;
            if ruled.refusal.is_some() && ruled.facts.len() == 1 {
                let key = held.key.clone();
                self.planned.answers.push(Answer {
                    key,
                    ordered: false,
                    empty: false,
                    in_view: !is_new,
                    row: Some(place),
                });
            }
            self.planned.record = (ruled.facts.len() == 1).then(|| (held.result.tool(), row.clone()));
            self.floor = self.floor.max(held.step);
            for (at, column) in
                pack.entities[row.entity()].visible().filter(|(at, _)| pack.tools[held.result.tool()].shows(*at))
            {
                let read = self.read_cell(&held, place, at);
                let is_tested = |(test, _): &&(RuleTest, Refusal)| (test.entity, test.column) == (row.entity(), at);
                let is_sole = ruled.facts.iter().filter(|(other, _)| other.entity() == row.entity()).count() == 1;
                if let Some((test, refusal)) = ruled.branch.as_ref().filter(is_tested).filter(|_| is_sole) {
                    let step = Step::Test {
                        test: test.clone(),
                        key: held.key.clone(),
                        value: read.value.clone(),
                        is_old: !is_new,
                    };
                    tested = Some((test, refusal, read.term.clone(), step));
                } else if columns.contains(&at) && hangs_on_facts && ruled.branch.is_none() {
                    self.think(Step::Cell(self.reading(&held, Some(place), at)), held.step);
                    self.print(read.term.clone())?;
                }
                at_hand.push(Passed { term: read.term, step: held.step, ..Passed::literal(&column.name, read.value) });
            }
        }
        let is_explained = |rule: RuleId| {
            ruled.steps.iter().any(|step| step.0 == rule) || tested.as_ref().is_some_and(|(test, ..)| test.rule == rule)
        };
        for &(rule, allows) in ruled.decisions.iter().filter(|(rule, _)| !is_explained(*rule)) {
            self.think_last(Step::Rule { rule, allows, is_settled: !is_asked || !ruled.open.contains(&rule) });
        }
        let Some((test, refusal, cell, step)) = tested else {
            ruled.refusal.as_ref().map_or(Ok(()), |refusal| self.refuse(ruled, refusal, &at_hand))?;
            return self.carry_out(change);
        };
        self.think_last(step);
        let refuse = |gold: &mut Self| {
            gold.print(Term::Literal(Value::Text(REFUSED.into())))?;
            gold.refuse(ruled, refusal, &at_hand)
        };
        let go_on = |gold: &mut Self| match ruled.refusal {
            Some(_) => {
                let edit = Edit { intent: intent.clone(), want: Want::Result, ..change.edits[0] };
                gold.answer(&Change { edits: vec![edit], ..Change::default() })
            }
            None => gold.carry_out(change),
        };
        let [hit, miss]: [Branch<Self>; 2] = if test.allows { [&go_on, &refuse] } else { [&refuse, &go_on] };
        match &test.values[..] {
            [] => self.either(cell, test.holds, hit, Some(miss)),
            [only] => self.either(cell.compare(test.relation, on_the_wire(only)), test.holds, hit, Some(miss)),
            [first, second, ..] => {
                let is = |value: &Value| at_hand.iter().any(|read| read.term == cell && read.value == *value);
                let equal = |value: &Value| cell.clone().compare(Relation::Equal, on_the_wire(value));
                let rest = |gold: &mut Self| gold.either(equal(second), is(second), hit, Some(miss));
                self.either(equal(first), is(first), hit, Some(&rest))
            }
        }
    }

    fn refuse(&mut self, ruled: &Rc<Ruled>, refusal: &Refusal, at_hand: &[Passed]) -> Result<(), Fault> {
        if let Some((tool, arguments)) = &refusal.hand_over {
            self.think_last(Step::HandOver(*tool));
            let key = self.call_with(*tool, arguments, at_hand)?.key;
            self.planned.answers.push(Answer { key, ordered: false, empty: false, in_view: false, row: None });
        }
        self.planned.assistant_acts.push(AssistantAct::Forbidden(ruled.clone()));
        Ok(())
    }

    /// Calls a tool, reading each argument from a row where the plan has read that value.
    fn call_with(&mut self, tool: ToolId, arguments: &Arguments, at_hand: &[Passed]) -> Result<Held, Fault> {
        let mut passed = Vec::new();
        for (at, value) in arguments {
            let parameter = &self.pack.tools[tool].parameters[*at];
            let value = self.pack.kinds[parameter.kind].written(value, &self.pack.kinds);
            let source = at_hand.iter().find(|other| other.value == value);
            let (term, step) =
                source.map_or((Term::Literal(value.clone()), 0), |other| (other.term.clone(), other.step));
            passed.push(Passed {
                name: parameter.name.clone(),
                identifier: parameter.identifier.clone(),
                term,
                value,
                step,
            });
        }
        self.call_tool(tool, passed)
    }

    /// A result that shows these cells of a record, the record's place in it, and whether it took a call.
    fn show(&mut self, row: &Row, columns: &[ColumnId], at_hand: &[Passed]) -> Result<(Held, usize, bool), Fault> {
        let (pack, entity) = (self.pack, &self.pack.entities[row.entity()]);
        let shows =
            |tool: ToolId| columns.iter().all(|at| !entity.columns[*at].is_hidden() && pack.tools[tool].shows(*at));
        let seen =
            self.entries(row.entity()).filter(|entry| !entry.stale && shows(entry.result.tool())).find_map(|entry| {
                let place =
                    entry.result.rows[..entry.result.rows_in_view(pack)].iter().position(|other| other == row)?;
                Some((entry.key.clone(), place))
            });
        if let Some((key, place)) = seen {
            let held = self.read(key)?;
            let held = if self.state.visit > 1 { self.look_at(held) } else { held };
            let is_new = held.step > 0;
            return Ok((held, place, is_new));
        }
        let id = entity.key.map(|key| self.session.world.cell(row, key)).unwrap_or_default();
        let by_key = |tool: ToolId| -> Option<Arguments> {
            let declared = &pack.tools[tool];
            let is_open = matches!(&declared.action, Action::Search { fixed, .. } if fixed.is_empty());
            let key: ParameterId = declared
                .parameters
                .position(|known| Some(&known.comparison) == entity.key.map(Comparison::Equal).as_ref())?;
            // Of a group of which one is required, the key may be that one.
            let group = Some(&declared.parameters[key].required).filter(|group| **group != Required::Yes);
            let others = declared.parameters.iter_enumerated().filter(|(at, known)| {
                *at != key && (known.is_required() && Some(&known.required) != group || known.context.is_some())
            });
            let others = others
                .map(|(at, known)| Some((at, self.session.context.field(&pack.context[known.context?].0)?.clone())));
            let own = if declared.parameters[key].list { [id.clone()].into_iter().collect() } else { id.clone() };
            let arguments: Option<Arguments> = [Some((key, own))].into_iter().chain(others).collect();
            arguments.filter(|_| is_open && declared.entity == row.entity() && shows(tool))
        };
        let mut tools: Vec<ToolId> = pack.tools.keys().collect();
        tools.sort_by_key(|tool| pack.tools[*tool].kind != ToolKind::Lookup);
        let in_context = pack.context.iter().any(|(name, _)| self.session.context.field(name) == Some(&id));
        let is_known = in_context || at_hand.iter().any(|known| known.value.items().contains(&id));
        let Some((tool, arguments)) =
            tools.into_iter().find_map(|tool| Some((tool, by_key(tool)?))).filter(|_| is_known)
        else {
            let names: Vec<&str> = columns.iter().map(|at| entity.columns[*at].name.as_str()).collect();
            let message = format!(
                "a rule reads `{}` of `{}`, and no lookup by a known id shows that",
                names.join("`, `"),
                entity.name
            );
            return Err(Fault::new(Reason::Error, message));
        };
        self.think(Step::Facts(tool), 0);
        let held = self.call_with(tool, &arguments, at_hand)?;
        let place = held.result.rows.iter().position(|other| other == row);
        Ok((
            held,
            place.ok_or_else(|| Fault::new(Reason::Error, "the lookup for a rule's fact misses its record"))?,
            true,
        ))
    }
}
