//! What is left of a rule once a call's arguments and the day are filled in: a verdict, or a test of one cell, which code
//! can branch on before it has seen the record.

use ruff_python_ast::{CmpOp, Operator};

use crate::base::value::{Value, time};
use crate::engine::pack::expression::{Expression, RowsOf};
use crate::engine::pack::{ColumnId, EntityId, RuleId, ToolId};
use crate::engine::session::{Executor, Relation};
use crate::engine::world::{Arguments, World};

/// Each value that a cell is held against nests the code one branch deeper.
const MOST_VALUES: usize = 2;

#[derive(Debug, Clone)]
pub struct RuleTest {
    pub rule: RuleId,
    pub entity: EntityId,
    pub column: ColumnId,
    pub relation: Relation,
    /// The test holds if the cell has that relation to any of these. With none, the cell is a truth value.
    pub values: Vec<Value>,
    /// Whether the rule allows the call where the test holds, or where it fails.
    pub allows: bool,
    pub holds: bool,
}

pub enum Remainder {
    /// No record has a say in it.
    Settled(bool),
    Test(RuleTest),
    /// It is more than a test of one cell.
    Intricate,
}

impl RuleTest {
    /// Whether the rule allows the call as the record is.
    pub fn verdict(&self) -> bool {
        self.holds == self.allows
    }
}

impl Remainder {
    pub fn of(session: &Executor, rule: RuleId, tool: ToolId, arguments: &Arguments) -> Self {
        let world = &session.world;
        let Some(own) = world.pack.policy.rules[rule].tools.iter().find(|own| own.tool == tool) else {
            return Self::Settled(true);
        };
        let (locals, reads) = world.noting_reads(|| {
            let mut locals = session.policy_locals();
            locals.append(&mut world.locals(tool, arguments));
            own.lets.iter().for_each(|value| locals.push(world.evaluate_on(value, &locals, 0)));
            locals
        });
        if !reads.is_empty() {
            return Self::Intricate;
        }
        let solver = Solver { world, locals: &locals, rule };
        let applies = own.when.as_ref().map_or(Self::Settled(true), |when| solver.solve(when));
        match (applies, solver.solve(&own.test)) {
            (Self::Settled(false), _) | (_, Self::Settled(true)) => Self::Settled(true),
            (Self::Settled(true), test) => test,
            (applies, Self::Settled(false)) => applies.negated(),
            (Self::Test(applies), test) if applies.verdict() => test,
            (applies @ Self::Test(_), _) => applies.negated(),
            (Self::Intricate, _) => Self::Intricate,
        }
    }

    fn negated(self) -> Self {
        match self {
            Self::Settled(allows) => Self::Settled(!allows),
            Self::Test(test) => Self::Test(RuleTest { allows: !test.allows, ..test }),
            Self::Intricate => Self::Intricate,
        }
    }
}

struct Solver<'s> {
    world: &'s World<'s>,
    locals: &'s [Value],
    rule: RuleId,
}

/// The same comparison with its sides swapped.
fn mirrored(sign: CmpOp) -> Option<CmpOp> {
    Some(match sign {
        CmpOp::Lt => CmpOp::Gt,
        CmpOp::LtE => CmpOp::GtE,
        CmpOp::Gt => CmpOp::Lt,
        CmpOp::GtE => CmpOp::LtE,
        CmpOp::Eq | CmpOp::NotEq => sign,
        _ => return None,
    })
}

fn moved(value: &Value, by: i64) -> Option<Value> {
    match value {
        Value::Date(date) => time::add_days(*date, by).map(Value::Date),
        Value::Int(number) => number.checked_add(by).map(Value::Int),
        _ => None,
    }
}

impl Solver<'_> {
    fn value(&self, expression: &Expression) -> Value {
        self.world.evaluate_on(expression, self.locals, 0)
    }

    /// Its value, if that reads no record.
    fn known(&self, expression: &Expression) -> Option<Value> {
        let (value, reads) = self.world.noting_reads(|| self.value(expression));
        reads.is_empty().then_some(value)
    }

    fn solve(&self, expression: &Expression) -> Remainder {
        if let Some(value) = self.known(expression) {
            return Remainder::Settled(value.is_true());
        }
        let test = match expression {
            Expression::Not(inner) => return self.solve(inner).negated(),
            Expression::Compare(sign, sides) => match (self.known(&sides[0]), self.known(&sides[1])) {
                (_, Some(limit)) => self.compared(&sides[0], *sign, limit),
                (Some(limit), _) => mirrored(*sign).and_then(|sign| self.compared(&sides[1], sign, limit)),
                _ => None,
            },
            cell => self.test(cell, Relation::Equal, Vec::new(), true),
        };
        let is_true = self.value(expression).is_true();
        test.map_or(Remainder::Intricate, |test| Remainder::Test(RuleTest { holds: is_true == test.allows, ..test }))
    }

    fn compared(&self, side: &Expression, sign: CmpOp, limit: Value) -> Option<RuleTest> {
        if let Expression::Arithmetic(Operator::Sub, parts) = side {
            return match (self.known(&parts[0]), self.known(&parts[1])) {
                (_, Some(base)) => self.compared(&parts[0], sign, moved(&base, limit.as_i64()?)?),
                (Some(base), _) => self.compared(&parts[1], mirrored(sign)?, moved(&base, -limit.as_i64()?)?),
                _ => None,
            };
        }
        let (relation, allows) = match sign {
            CmpOp::Eq | CmpOp::In => (Relation::Equal, true),
            CmpOp::NotEq | CmpOp::NotIn => (Relation::Equal, false),
            CmpOp::GtE => (Relation::AtLeast, true),
            CmpOp::LtE => (Relation::AtMost, true),
            CmpOp::Gt => (Relation::AtMost, false),
            CmpOp::Lt => (Relation::AtLeast, false),
            CmpOp::Is | CmpOp::IsNot => return None,
        };
        let is_listed = matches!(sign, CmpOp::In | CmpOp::NotIn) == matches!(limit, Value::List(_));
        let is_plain = |value: &Value| value.as_f64().is_some() || matches!(value, Value::Text(_) | Value::Date(_));
        let values = limit.items();
        (is_listed && (1..=MOST_VALUES).contains(&values.len()) && values.iter().all(is_plain)).then_some(())?;
        match relation {
            // A limit that is the cell itself would look as if the code had seen the record.
            Relation::AtLeast if self.value(side) == limit => {
                self.test(side, Relation::AtMost, vec![moved(&limit, -1)?], !allows)
            }
            Relation::AtMost if self.value(side) == limit => {
                self.test(side, Relation::AtLeast, vec![moved(&limit, 1)?], !allows)
            }
            _ => self.test(side, relation, values.to_vec(), allows),
        }
    }

    fn test(&self, cell: &Expression, relation: Relation, values: Vec<Value>, allows: bool) -> Option<RuleTest> {
        let Expression::Cell(RowsOf::Entity(entity), _, column) = *cell else { return None };
        let is_sound = match self.value(cell) {
            Value::Bool(_) => values.is_empty(),
            Value::Null | Value::List(_) | Value::Object(_) | Value::Time(_) | Value::Moment(_) => false,
            _ => !values.is_empty(),
        };
        is_sound.then_some(RuleTest { rule: self.rule, entity, column, relation, values, allows, holds: false })
    }
}
