//! Which of a pack's rules decide a call, given the world, the clock and the visit's calls so far.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Executor;
use crate::base::value::{Text, Value};
use crate::engine::pack::expression::Expression;
use crate::engine::pack::{Adjustment, ColumnId, Demand, ParameterId, RuleId, ToolId, ToolRule, Type};
use crate::engine::world::{Arguments, Origin, Row, ToolResult, argument};

/// Enough for the locals of most rules.
const ROOM: usize = 16;

/// What one rule says of one call.
#[derive(Debug, Clone, PartialEq)]
pub struct Ruling {
    pub rule: RuleId,
    pub tool: ToolId,
    /// The call keeps the rule.
    pub allows: bool,
    /// The rule makes a difference: it forbids the call, or has a part in its amount.
    pub binds: bool,
    /// Of a rule on an amount: the parameter, and what all such rules together make it.
    pub due: Option<(ParameterId, Value)>,
}

/// One rule's part in an amount.
struct Step {
    rule: RuleId,
    how: Adjustment,
    applies: bool,
    by: f64,
}

/// The amount, had one rule been overlooked or wrongly applied, or none.
fn worked_out(steps: &[Step], mistaken: Option<RuleId>) -> f64 {
    let applied = steps.iter().filter(|step| step.applies != (Some(step.rule) == mistaken));
    applied.fold(0.0, |amount, step| match step.how {
        Adjustment::Is => step.by,
        Adjustment::Plus => amount + step.by,
        Adjustment::Times => amount * step.by,
        Adjustment::AtMost => amount.min(step.by),
    })
}

impl Executor<'_> {
    /// What every rule sees: the calls so far, the clock, the context and the values of `[policy]`.
    pub fn policy_locals(&self) -> Vec<Value> {
        let mut locals = Vec::with_capacity(ROOM);
        locals.extend([
            Value::List(self.history.clone().unwrap_or_else(|| [].into())),
            Value::Moment(self.now),
            self.context.clone(),
        ]);
        for value in &self.world.pack.policy.shared {
            locals.push(self.value_of(value, &locals));
        }
        locals
    }

    fn value_of(&self, expression: &Expression, locals: &[Value]) -> Value {
        self.world.evaluate_on(expression, locals, 0)
    }

    fn push_lets(&self, rule: &ToolRule, locals: &mut Vec<Value>) {
        for value in &rule.lets {
            locals.push(self.value_of(value, locals));
        }
    }

    /// The rules that decide a call if it is made now, in the pack's order, each with whether it allows the call.
    pub fn rulings(&self, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Vec<Ruling> {
        self.rulings_with(tool, arguments, || self.world.locals(tool, arguments))
    }

    /// `own` gives the call's locals.
    pub(super) fn rulings_with<Own: IntoIterator<Item = Value>>(
        &self,
        tool: ToolId,
        arguments: &[(ParameterId, Value)],
        own: impl FnOnce() -> Own,
    ) -> Vec<Ruling> {
        let policy = &self.world.pack.policy;
        if policy.about(tool).next().is_none() {
            return Vec::new();
        }
        let mut locals = self.policy_locals();
        locals.extend(own());
        let (shared, mut rulings) = (locals.len(), Vec::new());
        let mut amounts: IndexMap<ParameterId, Vec<Step>, FxBuildHasher> = IndexMap::default();
        for (rule, own) in policy.about(tool) {
            locals.truncate(shared);
            self.push_lets(own, &mut locals);
            let applies = own.when.as_ref().is_none_or(|when| self.value_of(when, &locals).is_true());
            if let (Demand::Amount(how), Some(parameter)) = (&policy.rules[rule].demand, own.amount) {
                let by = self.value_of(&own.test, &locals).as_f64();
                let step = Step { rule, how: *how, applies: applies && by.is_some(), by: by.unwrap_or(f64::NAN) };
                amounts.entry(parameter).or_default().push(step);
            } else if applies {
                let allows = self.value_of(&own.test, &locals).is_true();
                rulings.push(Ruling { rule, tool, allows, binds: !allows, due: None });
            }
        }
        for (parameter, steps) in amounts {
            rulings.extend(self.rule_amount(tool, parameter, argument(arguments, parameter), &steps));
        }
        rulings.sort_by_key(|ruling| ruling.rule);
        rulings
    }

    /// The rulings on a call, with the records that they rest on and the columns that they read of each.
    pub fn rulings_with_facts(&self, tool: ToolId, arguments: &Arguments) -> (Vec<Ruling>, Vec<(Row, Vec<ColumnId>)>) {
        self.world.noting_reads(|| self.rulings(tool, arguments))
    }

    /// A wrong amount breaks the rule whose neglect or misuse explains it, or else the last that applies.
    fn rule_amount(&self, tool: ToolId, at: ParameterId, given: Option<&Value>, steps: &[Step]) -> Vec<Ruling> {
        let parameter = &self.world.pack.tools[tool].parameters[at];
        let kind = &self.world.pack.kinds[parameter.kind];
        let scale = if kind.ty == Type::Number { 100.0 } else { 1.0 };
        let amount = |mistaken| (worked_out(steps, mistaken) * scale + 1e-6).round() / scale;
        let given = given.or(parameter.default.as_ref()).and_then(Value::as_f64).unwrap_or(0.0);
        let is_given = |mistaken| (amount(mistaken) - given).abs() * scale <= 0.5 + 1e-6;
        let explains = steps.iter().rfind(|step| is_given(Some(step.rule)));
        let broken =
            explains.or_else(|| steps.iter().rfind(|step| step.applies)).or(steps.first()).filter(|_| !is_given(None));
        let ruling = |step: &Step| Ruling {
            rule: step.rule,
            tool,
            allows: broken.is_none_or(|broken| broken.rule != step.rule),
            binds: step.applies && amount(Some(step.rule)) != amount(None),
            due: Some((at, kind.number(amount(None)))),
        };
        steps.iter().map(ruling).collect()
    }

    /// The call that a rule's `instead` offers in place of one that it forbids, if every rule allows that one.
    pub fn offered_instead(&self, rule: RuleId, tool: ToolId, arguments: &Arguments) -> Option<Arguments> {
        let pack = self.world.pack;
        let own = pack.policy.rules[rule].tools.iter().find(|own| own.tool == tool && !own.instead.is_empty())?;
        let (mut locals, mut other) = (self.policy_locals(), arguments.clone());
        locals.extend(self.world.locals(tool, arguments));
        self.push_lets(own, &mut locals);
        for (at, value) in &own.instead {
            let value = pack.tools[tool].parameters[*at].convert(&self.value_of(value, &locals), &pack.kinds).ok()?;
            other.retain(|(given, _)| given != at);
            other.push((*at, value));
        }
        other.sort_by_key(|(at, _)| *at);
        let forbids = |ruling: &Ruling| !ruling.allows && pack.policy.rules[ruling.rule].demand == Demand::Allows;
        (self.world.refusal(tool, &other).is_none() && !self.rulings(tool, &other).iter().any(forbids)).then_some(other)
    }

    /// Keeps a call that went through, if a rule may ask for it: its tool's number, and its arguments and first row.
    pub(super) fn remember(&mut self, result: &ToolResult) {
        let pack = self.world.pack;
        let Origin::Called { tool, arguments } = &result.origin else { return };
        if result.refusal.is_some() || !pack.policy.watched.contains(tool) {
            return;
        }
        let given = pack.tools[*tool].parameters.iter_enumerated().map(|(at, known)| {
            (known.identifier.clone(), argument(arguments, at).or(known.default.as_ref()).cloned().unwrap_or_default())
        });
        let mut fields: Vec<(Text, Value)> = given.filter(|(_, value)| !value.is_null()).collect();
        if let Some(row) = result.rows.first() {
            let (columns, shown) = (&pack.entities[result.entity].columns, &pack.tools[*tool].shown);
            fields.extend(shown.iter().map(|at| (columns[*at].identifier.clone(), self.world.cell(row, *at))));
        }
        let call = Value::List([Value::Int(tool.number() as i64), Value::Object(fields.into())].into());
        self.history = Some(self.history.as_deref().unwrap_or_default().iter().cloned().chain([call]).collect());
    }
}
