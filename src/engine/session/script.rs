//! Runs the gold code of errands in process. Its statements are few, and its expressions are a pack's. Only gold is
//! run so: a reply has Python's own errors, and goes to the sandbox.

use std::cell::RefCell;
use std::rc::Rc;

use ruff_python_ast::{Expr, ExprCall, Stmt};
use ruff_text_size::Ranged;
use rustc_hash::FxHashMap;

use super::{Datum, Executor, Host, ResultId};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value, python};
use crate::engine::pack::expression::{Compiler, Expression};

/// How many pieces of code stay parsed, and how many expressions compiled.
const KEPT: usize = 1 << 11;

/// What has been made of source texts. The same lines are tried for every request, and only a few hold its values.
struct Kept<T: ?Sized>(RefCell<FxHashMap<String, Rc<T>>>);

impl<T: ?Sized> Kept<T> {
    fn of(&self, source: &str, make: impl FnOnce() -> Result<Rc<T>, Fault>) -> Result<Rc<T>, Fault> {
        let mut kept = self.0.borrow_mut();
        if let Some(made) = kept.get(source) {
            return Ok(made.clone());
        }
        if kept.len() >= KEPT {
            kept.clear();
        }
        Ok(kept.entry(source.into()).or_insert(make()?).clone())
    }
}

pub(super) struct Parsed {
    statements: Kept<[Stmt]>,
    /// Each with the names of its locals.
    expressions: Kept<(Expression, Vec<Text>)>,
}

impl Default for Parsed {
    fn default() -> Self {
        Self { statements: Kept(RefCell::default()), expressions: Kept(RefCell::default()) }
    }
}

/// A script's variables.
#[derive(Default)]
pub struct Script {
    names: Vec<Text>,
    /// A result is an object with its `value`.
    values: Vec<Value>,
    results: Vec<Option<ResultId>>,
}

fn error(message: impl Into<String>) -> Fault {
    Fault::new(Reason::Error, message)
}

fn compile(expr: &Expr, executor: &Executor) -> Result<Rc<(Expression, Vec<Text>)>, Fault> {
    Compiler::compile_code(executor.world.pack, expr).map(Rc::new).map_err(|wrong| error(wrong.message()))
}

fn named(expr: &Expr) -> Result<&str, Fault> {
    expr.as_name_expr().map(|name| name.id.as_str()).ok_or_else(|| error("only a name can stand here"))
}

impl Script {
    pub fn run(&mut self, code: &str, executor: &mut Executor) -> Result<(), Fault> {
        let statements = executor.parsed.statements.of(code, || Ok(python::parse(code)?.into()))?;
        self.block(&statements, code, executor)
    }

    pub fn evaluate(&self, source: &str, executor: &Executor) -> Result<Value, Fault> {
        let compiled =
            executor.parsed.expressions.of(source, || match &python::parse(&format!("({source}\n)"))?[..] {
                [Stmt::Expr(statement)] => compile(&statement.value, executor),
                _ => Err(error(format!("`{source}` is not an expression"))),
            })?;
        self.value_of(&compiled, executor)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.place(name).map(|place| &self.values[place])
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.names.iter().rposition(|known| known == name)
    }

    /// `expr` is a part of `code`.
    fn pure(&self, expr: &Expr, code: &str, executor: &Executor) -> Result<Value, Fault> {
        match python::literal(expr) {
            Some(value) => Ok(value),
            None => self
                .value_of(&*executor.parsed.expressions.of(&code[expr.range()], || compile(expr, executor))?, executor),
        }
    }

    fn value_of(&self, (expression, names): &(Expression, Vec<Text>), executor: &Executor) -> Result<Value, Fault> {
        let (world, mut locals) = (&executor.world, Vec::with_capacity(names.len()));
        for name in names {
            locals.push(match self.get(name) {
                Some(value) => value.clone(),
                // It may be one of the names that every expression has, such as `today`.
                None => {
                    let known = Compiler::for_code(world.pack, &[]).compile_value(name);
                    world.evaluate_on(&known.map_err(|wrong| error(wrong.message()))?, &[], 0)
                }
            });
        }
        Ok(world.evaluate_on(expression, &locals, 0))
    }

    fn block(&mut self, statements: &[Stmt], code: &str, executor: &mut Executor) -> Result<(), Fault> {
        statements.iter().try_for_each(|statement| self.statement(statement, code, executor))
    }

    fn statement(&mut self, statement: &Stmt, code: &str, executor: &mut Executor) -> Result<(), Fault> {
        match statement {
            Stmt::Expr(statement) => self.datum(&statement.value, code, executor).map(drop),
            Stmt::Assign(assign) if assign.targets.len() == 1 => {
                let datum = self.datum(&assign.value, code, executor)?;
                self.assign(&assign.targets[0], datum, executor)
            }
            Stmt::For(each) => self.pure(&each.iter, code, executor)?.items().iter().try_for_each(|item| {
                self.assign(&each.target, Datum::Value(item.clone()), executor)?;
                self.block(&each.body, code, executor)
            }),
            Stmt::If(branch) => {
                let others = branch.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
                for (test, body) in [(Some(&*branch.test), &branch.body[..])].into_iter().chain(others) {
                    if test.map(|test| self.pure(test, code, executor)).transpose()?.is_none_or(|test| test.is_true()) {
                        return self.block(body, code, executor);
                    }
                }
                Ok(())
            }
            _ => Err(Fault::new(Reason::Unsupported, "it is not code of the kind that gold has")),
        }
    }

    /// A pack's expression gives `None` where Python would raise, so no variable may hold that.
    fn assign(&mut self, target: &Expr, datum: Datum, executor: &Executor) -> Result<(), Fault> {
        let (value, result) = match datum {
            Datum::Value(value) => (value, None),
            Datum::Result(id) => (Value::Object([("value".into(), executor.value(id)?)].into()), Some(id)),
        };
        let parts =
            target.as_list_expr().map(|list| &list.elts[..]).or(target.as_tuple_expr().map(|tuple| &tuple.elts[..]));
        match (parts, value) {
            (Some(parts), Value::List(items)) if parts.len() == items.len() => parts
                .iter()
                .zip(items.iter().cloned())
                .try_for_each(|(part, item)| self.assign(part, Datum::Value(item), executor)),
            (Some(_), _) | (None, Value::Null) => {
                Err(error(format!("`{}` gets no value, or several", python::unparse(target))))
            }
            (None, value) => {
                let name = named(target)?;
                let place = self.place(name).unwrap_or(self.names.len());
                if place == self.names.len() {
                    self.names.push(name.into());
                    self.values.push(Value::Null);
                    self.results.push(None);
                }
                (self.values[place], self.results[place]) = (value, result);
                Ok(())
            }
        }
    }

    fn datum(&mut self, expr: &Expr, code: &str, executor: &mut Executor) -> Result<Datum, Fault> {
        match expr {
            Expr::Name(name) if let Some(id) = self.place(&name.id).and_then(|place| self.results[place]) => {
                Ok(Datum::Result(id))
            }
            Expr::Call(call) => match &*call.func {
                Expr::Name(name) if name.id.as_str() == "print" => Ok(Datum::Value(Value::Null)),
                Expr::Name(name) if executor.has_tool(&name.id) => self.call(&name.id, call, code, executor),
                Expr::Attribute(method) if method.attr.as_str() == "append" && call.arguments.args.len() == 1 => {
                    let item = self.pure(&call.arguments.args[0], code, executor)?;
                    let place = self.place(named(&method.value)?).ok_or_else(|| error("there is no such list"))?;
                    self.values[place] = self.values[place].items().iter().cloned().chain([item]).collect();
                    Ok(Datum::Value(Value::Null))
                }
                _ => self.pure(expr, code, executor).map(Datum::Value),
            },
            _ => self.pure(expr, code, executor).map(Datum::Value),
        }
    }

    fn call(&mut self, tool: &str, call: &ExprCall, code: &str, executor: &mut Executor) -> Result<Datum, Fault> {
        let (mut positional, mut keywords) = (Vec::new(), Vec::new());
        for argument in &call.arguments.args {
            positional.push(self.datum(argument, code, executor)?);
        }
        for keyword in &call.arguments.keywords {
            let name = Text::from(keyword.arg.as_ref().map_or("", |name| name.as_str()));
            keywords.push((name, self.datum(&keyword.value, code, executor)?));
        }
        executor.call(tool, positional, keywords)
    }
}
