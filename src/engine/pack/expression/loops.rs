//! Comprehensions, and the functions that go over a list with a `key`.

use ruff_python_ast::{self as ast, Expr};

use super::compiler::{Compiled, Compiler, parse};
use super::{Clause, Expression, Function, Gives, Known, Local, Loop};
use crate::base::error::{Error, Result};
use crate::base::value::Value;

fn looped(clauses: Vec<Clause>, yields: Expression, gives: Gives) -> Expression {
    Expression::Loop(Box::new(Loop { clauses, yields, gives }))
}

impl Compiler<'_> {
    /// What follows `for` in a comprehension, as in `line in order.lines if line.gift`. Gives the list of the names'
    /// values at each step, and the names.
    pub fn compile_each(&mut self, source: &str) -> Result<(Expression, Vec<Local>)> {
        let Ok(Expr::ListComp(list)) = parse(&format!("[0 for {source}\n]")) else {
            return Err(Error::new(format!("`{source}` is not written like `line in order[order_id].lines`")));
        };
        let mut names = Vec::new();
        let (steps, _) = self.comprehension(&list.generators, |compiler| {
            names.extend(compiler.bound.iter().map(|(name, (_, known))| Local::given(name, known.clone())));
            Ok((Expression::List(compiler.bound.iter().map(|(_, (read, _))| read.clone()).collect()), Known::Any))
        })?;
        Ok((steps, names))
    }

    pub(super) fn comprehension(
        &mut self,
        generators: &[ast::Comprehension],
        yields: impl FnOnce(&mut Self) -> Result<Compiled>,
    ) -> Result<Compiled> {
        let (names, depth) = (self.bound.len(), self.depth);
        let mut clauses = Vec::new();
        for generator in generators {
            let (items, known) = self.typed(&generator.iter)?;
            self.bind(&generator.target, (Expression::Bound(self.depth), known.item()))?;
            self.depth += 1;
            let tests = generator.ifs.iter().map(|test| Ok(self.test(test)?.0)).collect::<Result<_>>()?;
            clauses.push(Clause { items, tests });
        }
        let (yields, known) = yields(self)?;
        self.bound.truncate(names);
        self.depth = depth;
        Ok((looped(clauses, yields, Gives::List), Known::list(known)))
    }

    /// Names an item, or with `a, b` its parts.
    fn bind(&mut self, target: &Expr, item: Compiled) -> Result<()> {
        match target {
            Expr::Name(name) => self.bound.push((name.id.as_str().into(), item)),
            Expr::Tuple(parts) => {
                for (place, target) in parts.elts.iter().enumerate() {
                    let part = self.part(item.clone(), Expression::Constant(Value::Int(place as i64)))?;
                    self.bind(target, part)?;
                }
            }
            _ => return Err(Error::new("only names may stand after `for`")),
        }
        Ok(())
    }

    /// `any`, `all` or `first`.
    pub(super) fn stopping(&mut self, gives: Gives, items: &Expr) -> Result<Compiled> {
        let (items, known) = self.typed(items)?;
        let expression = match items {
            Expression::Loop(list) if list.gives == Gives::List => looped(list.clauses, list.yields, gives),
            items => looped(vec![Clause { items, tests: Vec::new() }], Expression::Bound(self.depth), gives),
        };
        Ok((expression, if gives == Gives::First { known.item() } else { Known::Any }))
    }

    /// `min`, `max` or `sorted`, over one list.
    pub(super) fn by_key(&mut self, function: Function, items: &Expr, keywords: &[ast::Keyword]) -> Result<Compiled> {
        let (items, known) = self.typed(items)?;
        let (item, known) = (Expression::Bound(self.depth), known.item());
        let (mut key, mut reverse) = (item.clone(), Expression::Constant(Value::Bool(false)));
        for keyword in keywords {
            match (keyword.arg.as_ref().map_or("", |name| name.as_str()), &keyword.value) {
                ("key", Expr::Lambda(ast::ExprLambda { parameters: Some(parameters), body, .. }))
                    if parameters.args.len() == 1 =>
                {
                    let name = parameters.args[0].parameter.name.as_str();
                    self.bound.push((name.into(), (item.clone(), known.clone())));
                    self.depth += 1;
                    key = self.value(body)?;
                    self.depth -= 1;
                    self.bound.pop();
                }
                ("reverse", truth) if function == Function::Sorted => reverse = self.value(truth)?,
                _ => return Err(Error::new("only `key=lambda item: …`, and `reverse` for `sorted`, may be named")),
            }
        }
        let pairs = looped(vec![Clause { items, tests: Vec::new() }], Expression::List(vec![key, item]), Gives::List);
        let known = if function == Function::Sorted { Known::list(known) } else { known };
        Ok((Expression::Call(function, vec![pairs, reverse]), known))
    }
}
