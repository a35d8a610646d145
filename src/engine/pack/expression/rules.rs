//! What only a rule's expressions have: the calls so far, and a check of the values that they compare with.

use ruff_python_ast::{CmpOp, Expr};

use super::compiler::{Compiled, Compiler};
use super::{Clause, Expression, Function, Gives, Known, Local, Loop};
use crate::base::error::{Error, Result};
use crate::base::value::{Value, python, time};
use crate::engine::pack::kind::wanted_message;
use crate::engine::pack::{Pack, Type, identifier, index_of};

/// A rule's first local: the calls so far, each a pair of its tool's number and its values. No expression can name it.
pub const CALLS: &str = "the calls so far";

impl<'p> Compiler<'p> {
    pub fn for_rules(pack: &'p Pack, locals: &'p [Local]) -> Self {
        let mut compiler = Self::new(pack, locals);
        compiler.is_rule = true;
        compiler
    }

    /// `calls(tool, …)`
    pub(super) fn earlier_calls(&mut self, tools: &[Expr]) -> Result<Compiled> {
        let (pack, mut numbers, mut fields) = (self.pack, Vec::new(), indexmap::IndexMap::new());
        for name in tools {
            let name = name.as_name_expr().map(|name| Value::from(name.id.as_str())).or_else(|| python::literal(name));
            let tool = index_of(&pack.tool_names, "tool", &name.unwrap_or_default().to_string())?;
            let declared = &pack.tools[tool];
            let columns = pack.entities[declared.entity].visible().filter(|(at, _)| declared.shows(*at));
            fields.extend(columns.map(|(_, column)| (identifier(&column.name), column.known.clone())));
            let arguments = declared.locals.iter().take(declared.parameters.len());
            fields.extend(arguments.map(|local| (local.name.clone(), local.known.clone())));
            numbers.push(Value::Int(tool.number() as i64));
            self.watched.push(tool);
        }
        let part = |place| {
            Expression::Call(
                Function::Item,
                vec![Expression::Bound(self.depth), Expression::Constant(Value::Int(place))],
            )
        };
        let test =
            Expression::Compare(CmpOp::In, Box::new([part(0), Expression::Constant(Value::List(numbers.into()))]));
        let clauses = vec![Clause { items: Expression::Local(0), tests: vec![test] }];
        let calls = Expression::Loop(Box::new(Loop { clauses, yields: part(1), gives: Gives::List }));
        Ok((calls, Known::list(Known::Fields(fields.into_iter().collect()))))
    }

    /// One side of a comparison. In a rule, a constant must be a value that the other side can have: a misspelt
    /// status would otherwise forbid everything, or nothing, without a word.
    pub(super) fn comparable(&self, side: Expression, operator: CmpOp, other: &Known) -> Result<Expression> {
        let (true, Expression::Constant(constant), Known::Kind(kind)) = (self.is_rule, &side, other) else {
            return Ok(side);
        };
        let kind = &self.pack.kinds[*kind];
        let is_list = matches!(constant, Value::List(_));
        if kind.ty == Type::Object || matches!(operator, CmpOp::In | CmpOp::NotIn) && !is_list {
            return Ok(side);
        }
        let read = |value: &Value| match kind.convert_scalar(value) {
            _ if value.is_null() || kind.is_numeric() && value.as_f64().is_some() => Ok(value.clone()),
            Ok(read) if kind.listed && !kind.pool.contains(&read) => {
                let what = format!("value of `{}`", kind.name);
                Err(Error::unknown(&what, &value.to_string(), kind.pool.iter().map(Value::to_string)))
            }
            Ok(read) => Ok(read),
            Err(_)
                if kind.ty == Type::Datetime
                    && let Some(day) = value.as_str().and_then(time::parse_date) =>
            {
                Ok(Value::Date(day))
            }
            Err(wanted) => {
                Err(Error::new(format!("in a comparison with `{}`: {}", kind.name, wanted_message(value, wanted)))
                    .cure("compare it with a value of its own type"))
            }
        };
        Ok(Expression::Constant(if is_list {
            constant.items().iter().map(read).collect::<Result<_>>()?
        } else {
            read(constant)?
        }))
    }
}
