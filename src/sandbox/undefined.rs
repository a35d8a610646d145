//! The commonest reason for a plan not to be a straight one is a variable of an earlier turn. Python's answer to that is
//! known, and needs no worker.

use ruff_python_ast::{Expr, ExprName, Stmt};

use super::gaps;
use crate::base::fault::{Fault, Reason};
use crate::engine::session::{Host, Plan};

/// The plan that runs before the first use of a name that nothing defines, and the error that it raises there.
pub fn until_undefined(code: &str, statements: &[Stmt], host: &impl Host) -> Option<(Plan, Fault)> {
    let parts: Vec<(&[Expr], &Expr)> = statements.iter().map(targets_and_value).collect::<Option<_>>()?;
    let (at, name) = parts.iter().enumerate().find_map(|(at, (_, value))| {
        let assigned = || parts[..at].iter().flat_map(|(targets, _)| *targets).filter_map(Expr::as_name_expr);
        let is_assigned = |name: &ExprName| assigned().any(|target| target.id == name.id);
        let name = first_read(value, &is_assigned, host)?;
        (!is_assigned(name) && !host.has_tool(&name.id) && !gaps::may_be_built_in(&name.id)).then_some((at, name))
    })?;
    let line = code[..name.range.start().to_usize()].matches('\n').count() + 1;
    let fault = Fault::new(Reason::Error, format!("line {line}: NameError: name '{}' is not defined", name.id));
    Some((Plan::of_statements(&statements[..at], host)?, fault))
}

fn targets_and_value(statement: &Stmt) -> Option<(&[Expr], &Expr)> {
    match statement {
        Stmt::Expr(statement) => Some((&[], &statement.value)),
        Stmt::Assign(assign) => Some((&assign.targets, &assign.value)),
        _ => None,
    }
}

/// The name that an expression reads before it does anything that could fail or have an effect.
fn first_read<'e>(expr: &'e Expr, is_assigned: &impl Fn(&ExprName) -> bool, host: &impl Host) -> Option<&'e ExprName> {
    match expr {
        Expr::Name(name) => Some(name),
        Expr::Subscript(item) => first_read(&item.value, is_assigned, host),
        Expr::Attribute(attribute) => first_read(&attribute.value, is_assigned, host),
        Expr::Call(call) if host.has_tool(&call.func.as_name_expr()?.id) => {
            let mut arguments = call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|it| &it.value));
            let is_safe = |given: &Expr| given.is_literal_expr() || given.as_name_expr().is_some_and(is_assigned);
            first_read(arguments.find(|given| !is_safe(given))?, is_assigned, host)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::python;
    use crate::engine::pack::Pack;
    use crate::engine::session::Executor;
    use crate::engine::world::Domain;
    use crate::sandbox::{Code, Sandbox};

    #[test]
    fn an_undefined_name_fails_as_it_does_in_the_worker() {
        let domain = Domain::new(Pack::open("travel").unwrap(), 1, &[]).unwrap();
        let mut sandbox = Sandbox::default();
        for (line, is_known) in [
            ("first = earlier[0].name", true),
            ("filter_attractions(city='Reno',\n  prior_results=earlier)", true),
            ("search_nearest(attractions=found, hotels=later)", true),
            ("sort_results(results=search_attractions(state='TX'), column=earlier)", false),
            ("first = found.search_results[1000][earlier]", false),
            ("first = [earlier, 1][0]", false),
            ("first = str.lower", false),
            ("first = sorted", false),
            ("first = exit", false),
            ("first = vars", false),
            ("first = ValueError", false),
            ("first = earlier\nreturn", false),
        ] {
            let code = format!("found = search_attractions(state='CA')\n{line}\nlater = 1");
            let [mut own, mut other] = [(); 2].map(|()| Executor::new(&domain));
            assert_eq!(until_undefined(&code, &python::parse(&code).unwrap(), &own).is_some(), is_known, "{line}");
            let outcome = Code::parse(&code).run(None, &mut own, &mut sandbox).unwrap();
            assert_eq!(outcome, sandbox.run(&code, None, &mut other).unwrap(), "{line}");
            assert_eq!(own.trace.obtained.len(), other.trace.obtained.len(), "{line}");
        }
    }
}
