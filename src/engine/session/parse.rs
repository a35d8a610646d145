//! Turns Python into a typed plan, where it is straight-line code.

use ruff_python_ast::{ConversionFlag, Expr, InterpolatedStringElement, Stmt};

use super::{Host, Plan, Statement, Term};
use crate::base::fault::Fault;
use crate::base::value::{Value, python};

impl Plan {
    /// `None` is valid Python that needs the sandbox.
    pub fn parse(code: &str, host: &impl Host) -> Result<Option<Self>, Fault> {
        Ok(Self::of_statements(&python::parse(code)?, host))
    }

    pub fn of_statements(statements: &[Stmt], host: &impl Host) -> Option<Self> {
        let mut plan = Self::default();
        for statement in statements {
            let (target, value) = match statement {
                Stmt::Pass(_) => continue,
                Stmt::Expr(statement) => (None, &statement.value),
                Stmt::Assign(assign) => match &assign.targets[..] {
                    [Expr::Name(name)] if !host.has_tool(&name.id) && name.id != "print" => {
                        (Some(name.id.as_str().into()), &assign.value)
                    }
                    _ => return None,
                },
                _ => return None,
            };
            let term = plan.term(value, host)?;
            plan.0.push(Statement { target, term });
        }
        Some(plan)
    }

    fn assigns(&self, name: &str) -> bool {
        self.0.iter().any(|statement| statement.target.as_deref() == Some(name))
    }

    fn term(&self, expr: &Expr, host: &impl Host) -> Option<Term> {
        let terms = |exprs: &[Expr]| exprs.iter().map(|expr| self.term(expr, host)).collect::<Option<Vec<_>>>();
        if let Some(value) = python::literal(expr) {
            return Some(Term::Literal(value));
        }
        Some(match expr {
            Expr::Name(name) if self.assigns(&name.id) => Term::Variable(name.id.as_str().into()),
            Expr::List(list) => Term::List(terms(&list.elts)?),
            Expr::FString(text) if !text.value.is_implicit_concatenated() => {
                let part = |element: &InterpolatedStringElement| match element {
                    InterpolatedStringElement::Literal(text) => Some(Term::Literal(Value::Text((*text.value).into()))),
                    InterpolatedStringElement::Interpolation(field) => {
                        let is_plain = field.debug_text.is_none()
                            && field.format_spec.is_none()
                            && field.conversion == ConversionFlag::None;
                        self.term(&field.expression, host).filter(|term| is_plain && matches!(term, Term::Cell { .. }))
                    }
                };
                Term::Format(text.value.elements().map(part).collect::<Option<_>>()?)
            }
            Expr::Dict(dict) => {
                let fields = dict.items.iter().map(|item| {
                    Some((python::literal(item.key.as_ref()?)?.as_str()?.into(), self.term(&item.value, host)?))
                });
                Term::Object(fields.collect::<Option<_>>()?)
            }
            Expr::Call(call) => {
                let name = call.func.as_name_expr()?.id.as_str();
                // Python's own functions have no underscore inside, so such a name is a tool or nothing.
                let is_ours = host.has_tool(name) || name.trim_matches('_').contains('_') && !self.assigns(name);
                if !(is_ours || name == "print" && call.arguments.keywords.is_empty()) {
                    return None;
                }
                let named = call.arguments.keywords.iter();
                let named =
                    named.map(|given| Some((given.arg.as_ref()?.as_str().into(), self.term(&given.value, host)?)));
                Term::Call {
                    name: name.into(),
                    positional: terms(&call.arguments.args)?,
                    named: named.collect::<Option<_>>()?,
                }
            }
            Expr::Subscript(cell) => {
                let row = cell.value.as_subscript_expr()?;
                let rows = row.value.as_attribute_expr().filter(|rows| rows.attr.as_str() == "search_results")?;
                let (Value::Int(number), Value::Text(column)) =
                    (python::literal(&row.slice)?, python::literal(&cell.slice)?)
                else {
                    return None;
                };
                Term::Cell { result: Box::new(self.term(&rows.value, host)?), row: number, column }
            }
            _ => return None,
        })
    }
}
