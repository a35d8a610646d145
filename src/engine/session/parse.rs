//! Turns Python into a typed plan, where it is code of the kind that gold has.

use ruff_python_ast::{CmpOp, ConversionFlag, DictItem, Expr, ExprCall, InterpolatedStringElement, Stmt, StmtFor};

use super::plan::LOOP_ROW;
use super::{Host, LOOP_NUMBER, Plan, Relation, Statement, Term, plain};
use crate::base::fault::Fault;
use crate::base::value::{Text, Value, python};

/// How deep branches may nest. Gold needs two.
const DEPTH_LIMIT: usize = 4;
/// A plan that assigns one of these names no longer means by it what the types do.
const RESERVED: [&str; 5] = ["print", "len", "sum", "enumerate", LOOP_ROW];

impl Plan {
    /// `None` is valid Python that needs the sandbox.
    pub fn parse(code: &str, host: &impl Host) -> Result<Option<Self>, Fault> {
        match plain::plan(code) {
            Some(plan) => Ok(plan.suits(host).then_some(plan)),
            None => Ok(Self::of_statements(&python::parse(code)?, host)),
        }
    }

    /// Whether a [plain](plain::plan) plan means by each name what the types do, and so needs no sandbox.
    pub fn suits(&self, host: &impl Host) -> bool {
        let mut parser = Parser { host, assigned: Vec::new(), in_loop: false };
        self.0.iter().all(|statement| {
            matches!(statement, Statement::Do { target, term }
                if parser.knows(term) && target.as_ref().is_none_or(|name| parser.assign(name)))
        })
    }

    pub fn of_statements(statements: &[Stmt], host: &impl Host) -> Option<Self> {
        Parser { host, assigned: Vec::new(), in_loop: false }.block(statements, 0)
    }
}

struct Parser<'h, H> {
    host: &'h H,
    assigned: Vec<Text>,
    in_loop: bool,
}

fn is_name(expr: &Expr, name: &str) -> bool {
    expr.as_name_expr().is_some_and(|found| found.id == name)
}

/// The column of `row["column"]`.
fn loop_column(expr: &Expr) -> Option<Text> {
    let cell = expr.as_subscript_expr().filter(|cell| is_name(&cell.value, LOOP_ROW))?;
    python::literal(&cell.slice)?.as_str().map(Text::from)
}

/// The arguments of a call of one of Python's own functions.
fn arguments_of<'e>(call: &'e ExprCall, name: &str) -> Option<&'e [Expr]> {
    (is_name(&call.func, name) && call.arguments.keywords.is_empty()).then_some(&call.arguments.args[..])
}

impl<H: Host> Parser<'_, H> {
    fn block(&mut self, statements: &[Stmt], depth: usize) -> Option<Plan> {
        let written = statements.iter().filter(|statement| !statement.is_pass_stmt());
        (depth <= DEPTH_LIMIT).then_some(())?;
        written.map(|statement| self.statement(statement, depth)).collect::<Option<_>>().map(Plan)
    }

    fn statement(&mut self, statement: &Stmt, depth: usize) -> Option<Statement> {
        Some(match statement {
            Stmt::Expr(statement) => Statement::Do { target: None, term: self.term(&statement.value)? },
            Stmt::Assign(assign) => {
                let [Expr::Name(name)] = &assign.targets[..] else { return None };
                let term = self.term(&assign.value)?;
                self.assign(&name.id).then_some(())?;
                Statement::Do { target: Some(name.id.as_str().into()), term }
            }
            Stmt::If(branch) => {
                let is_test = |term: &Term| matches!(term, Term::Compare { .. } | Term::Cell { .. });
                let (test, then) = (self.term(&branch.test).filter(is_test)?, self.block(&branch.body, depth + 1)?);
                let otherwise = match &branch.elif_else_clauses[..] {
                    [] => Plan::default(),
                    [last] if last.test.is_none() => self.block(&last.body, depth + 1)?,
                    _ => return None,
                };
                Statement::If { test, then, otherwise }
            }
            Stmt::For(each) if !self.in_loop && !each.is_async && each.orelse.is_empty() => self.each(each, depth)?,
            _ => return None,
        })
    }

    fn each(&mut self, each: &StmtFor, depth: usize) -> Option<Statement> {
        let [number, row] = &each.target.as_tuple_expr()?.elts[..] else { return None };
        let [rows, first] = arguments_of(each.iter.as_call_expr()?, "enumerate")? else { return None };
        let (result, Value::Int(first)) = (self.rows_of(rows)?, python::literal(first)?) else { return None };
        (is_name(number, LOOP_NUMBER) && is_name(row, LOOP_ROW)).then_some(())?;
        self.assigned.push(LOOP_NUMBER.into());
        self.in_loop = true;
        let body = self.block(&each.body, depth + 1)?;
        self.in_loop = false;
        Some(Statement::For { result, first, body })
    }

    /// Says whether the name is free to be assigned.
    fn assign(&mut self, name: &str) -> bool {
        self.assigned.push(name.into());
        !self.host.has_tool(name) && !RESERVED.contains(&name)
    }

    fn may_call(&self, name: &str, has_keywords: bool) -> bool {
        // Python's own functions have no underscore inside, so such a name is a tool or nothing.
        name.trim_matches('_').contains('_') && !self.assigns(name)
            || name == "print" && !has_keywords
            || self.host.has_tool(name)
    }

    fn knows(&self, term: &Term) -> bool {
        match term {
            Term::Variable(name) => self.assigns(name),
            Term::Cell { result, .. } => self.knows(result),
            Term::Call { name, positional, named } => {
                self.may_call(name, !named.is_empty())
                    && positional.iter().chain(named.iter().map(|(_, term)| term)).all(|term| self.knows(term))
            }
            other => matches!(other, Term::Literal(_)),
        }
    }

    fn assigns(&self, name: &str) -> bool {
        self.assigned.iter().any(|known| known == name)
    }

    /// The result in `result.search_results`.
    fn rows_of(&self, expr: &Expr) -> Option<Term> {
        self.term(&expr.as_attribute_expr().filter(|rows| rows.attr.as_str() == "search_results")?.value)
    }

    fn term(&self, expr: &Expr) -> Option<Term> {
        if let Some(value) = python::literal(expr) {
            return Some(Term::Literal(value));
        }
        Some(match expr {
            Expr::Name(name) if self.assigns(&name.id) => Term::Variable(name.id.as_str().into()),
            Expr::List(list) => Term::List(self.terms(&list.elts)?),
            Expr::FString(text) if !text.value.is_implicit_concatenated() => {
                Term::Format(text.value.elements().map(|element| self.part(element)).collect::<Option<_>>()?)
            }
            Expr::Dict(dict) => {
                let field = |item: &DictItem| {
                    Some((python::literal(item.key.as_ref()?)?.as_str()?.into(), self.term(&item.value)?))
                };
                Term::Object(dict.items.iter().map(field).collect::<Option<_>>()?)
            }
            Expr::Call(call) => self.tally(call).or_else(|| self.call(call))?,
            Expr::Compare(test) => {
                let ([sign], [right]) = (&test.ops[..], &test.comparators[..]) else { return None };
                let relation = match sign {
                    CmpOp::Eq => Relation::Equal,
                    CmpOp::Gt => Relation::Over,
                    CmpOp::GtE => Relation::AtLeast,
                    CmpOp::LtE => Relation::AtMost,
                    _ => return None,
                };
                let is_measure = |term: &Term| matches!(term, Term::Cell { .. } | Term::Count(_));
                let is_plain = |value: &Value| !matches!(value, Value::List(_) | Value::Object(_));
                self.term(&test.left).filter(is_measure)?.compare(relation, python::literal(right).filter(is_plain)?)
            }
            Expr::Subscript(cell) => match cell.value.as_subscript_expr() {
                Some(row) => {
                    let (Value::Int(number), Value::Text(column)) =
                        (python::literal(&row.slice)?, python::literal(&cell.slice)?)
                    else {
                        return None;
                    };
                    Term::Cell { result: Box::new(self.rows_of(&row.value)?), row: number, column }
                }
                None => Term::LoopCell(loop_column(expr).filter(|_| self.in_loop)?),
            },
            _ => return None,
        })
    }

    fn terms(&self, exprs: &[Expr]) -> Option<Vec<Term>> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    fn part(&self, element: &InterpolatedStringElement) -> Option<Term> {
        match element {
            InterpolatedStringElement::Literal(text) => Some(Term::Literal(Value::Text((*text.value).into()))),
            InterpolatedStringElement::Interpolation(field) => {
                let is_plain = field.debug_text.is_none()
                    && field.format_spec.is_none()
                    && field.conversion == ConversionFlag::None;
                let is_number = self.in_loop && is_name(&field.expression, LOOP_NUMBER);
                self.term(&field.expression).filter(|term| is_plain && (is_number || matches!(term, Term::Cell { .. })))
            }
        }
    }

    fn tally(&self, call: &ExprCall) -> Option<Term> {
        if let Some([rows]) = arguments_of(call, "len") {
            return Some(Term::Count(Box::new(self.rows_of(rows)?)));
        }
        let [Expr::Generator(cells)] = arguments_of(call, "sum")? else { return None };
        let [each] = &cells.generators[..] else { return None };
        (is_name(&each.target, LOOP_ROW) && each.ifs.is_empty() && !each.is_async).then_some(())?;
        Some(Term::Sum { result: Box::new(self.rows_of(&each.iter)?), column: loop_column(&cells.elt)? })
    }

    fn call(&self, call: &ExprCall) -> Option<Term> {
        let name = call.func.as_name_expr()?.id.as_str();
        self.may_call(name, !call.arguments.keywords.is_empty()).then_some(())?;
        let named = call.arguments.keywords.iter();
        let named = named.map(|given| Some((given.arg.as_ref()?.as_str().into(), self.term(&given.value)?)));
        let positional = self.terms(&call.arguments.args)?;
        Some(Term::Call { name: name.into(), positional, named: named.collect::<Option<_>>()? })
    }
}
