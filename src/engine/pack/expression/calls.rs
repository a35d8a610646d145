//! The functions and methods that an expression may call.

use ruff_python_ast::{self as ast, Expr};

use super::compiler::{Compiled, Compiler, plain};
use super::{ARITY, CellTest, Expression, Function, Gives, Known, RowsOf, Selection};
use crate::base::error::{Error, Result};

/// A name, and the fewest and most arguments that it takes.
type Signature = (&'static str, Function, usize, usize);

#[rustfmt::skip]
const FUNCTIONS: &[Signature] = {
    use Function::*;
    &[
        ("pick", Pick, 1, 1), ("deal", Deal, 1, 1), ("weighted", Weighted, 2, 2), ("between", Between, 2, 2),
        ("uniform", Uniform, 2, 2), ("chance", Chance, 1, 1), ("some", Several, 2, 2), ("serial", Serial, 2, 3),
        ("round", Round, 1, 2), ("round_to", RoundTo, 2, 2), ("floor", Floor, 1, 1), ("abs", Abs, 1, 1),
        ("sqrt", Sqrt, 1, 1), ("min", Min, 2, ARITY), ("max", Max, 2, ARITY), ("len", Len, 1, 1), ("str", Str, 1, 1),
        ("int", Int, 1, 1), ("float", Float, 1, 1), ("lower", Lower, 1, 1), ("upper", Upper, 1, 1),
        ("split", Split, 2, 2), ("date", Date, 3, 3), ("year", Year, 1, 1), ("month", Month, 1, 1), ("day", Day, 1, 1),
        ("weekday", Weekday, 1, 1), ("sunday", Sunday, 3, 3), ("time", Time, 1, 1), ("minutes", Minutes, 1, 1),
        ("moment", Moment, 2, 2), ("hours", Hours, 1, 1), ("strftime", Strftime, 2, 2), ("miles", Miles, 4, 4),
        ("calculate", Calculate, 1, 2), ("sum", Sum, 1, 1), ("zip", Zip, 2, ARITY), ("enumerate", Enumerate, 1, 2),
        ("range", Range, 1, 2), ("distinct", Distinct, 1, 1), ("dict", Dict, 1, 1),
    ]
};

/// The functions that are compiled in a way of their own.
const FORMS: [&str; 7] = ["any", "all", "first", "sorted", "count", "total", "where"];

#[rustfmt::skip]
const METHODS: &[Signature] = {
    use Function::*;
    &[
        ("keys", Keys, 0, 0), ("values", Values, 0, 0), ("items", Items, 0, 0), ("get", Get, 1, 2),
        ("count", Count, 1, 1), ("index", Index, 1, 1), ("lower", Lower, 0, 0), ("upper", Upper, 0, 0),
        ("strip", Strip, 0, 0), ("split", Split, 1, 1), ("join", Join, 1, 1), ("replace", Replace, 2, 2),
        ("startswith", StartsWith, 1, 1), ("endswith", EndsWith, 1, 1),
    ]
};

/// What is known of a function's value, from what is known of its arguments.
fn result(function: Function, arguments: &[Known]) -> Known {
    let item = || arguments[0].item();
    let value = || if let Known::Map(value) = &arguments[0] { (**value).clone() } else { Known::Any };
    match function {
        Function::Pick | Function::Deal | Function::Weighted => item(),
        Function::Several | Function::Distinct => Known::list(item()),
        Function::Zip => Known::list(Known::Tuple(arguments.iter().map(Known::item).collect())),
        Function::Enumerate => Known::list(Known::Tuple(vec![Known::Any, item()])),
        Function::Items => Known::list(Known::Tuple(vec![Known::Any, value()])),
        Function::Values => Known::list(value()),
        Function::Get => value(),
        _ => Known::Any,
    }
}

impl Compiler<'_> {
    pub(super) fn call(&mut self, call: &ast::ExprCall) -> Result<Compiled> {
        let (arguments, keywords) = (&call.arguments.args[..], &call.arguments.keywords[..]);
        if let Expr::Attribute(method) = &*call.func {
            let found = METHODS.iter().find(|known| known.0 == method.attr.as_str());
            let unknown = || Error::unknown("method", &method.attr, METHODS.iter().map(|known| known.0));
            return self.apply(found.ok_or_else(unknown)?, Some(&method.value), &call.arguments);
        }
        let name = call.func.as_name_expr().map_or("", |name| name.id.as_str());
        let selected = match (name, arguments) {
            ("pick", [rows]) if self.local(rows).is_none() => self.rows_of(rows).map(|rows| (Selection::Pick, rows)),
            ("deal", [rows]) if self.local(rows).is_none() => self.rows_of(rows).map(|rows| (Selection::Deal, rows)),
            ("count", [Expr::Name(rows)]) => Some((Selection::Count, self.rows_named(&rows.id)?)),
            ("where", [Expr::Name(rows)]) => Some((Selection::All, self.rows_named(&rows.id)?)),
            ("total", [Expr::Attribute(column)]) => {
                let rows = self.rows_named(column.value.as_name_expr().map_or("", |name| name.id.as_str()))?;
                Some((Selection::Total(self.column(rows, &column.attr)?.0), rows))
            }
            ("calls", [_, ..]) if self.is_rule => return self.earlier_calls(arguments),
            ("any", [items]) if keywords.is_empty() => return self.stopping(Gives::Any, items),
            ("all", [items]) if keywords.is_empty() => return self.stopping(Gives::All, items),
            ("first" | "next", [items]) if keywords.is_empty() => return self.stopping(Gives::First, items),
            ("min", [items]) => return self.by_key(Function::Least, items, keywords),
            ("max", [items]) => return self.by_key(Function::Greatest, items, keywords),
            ("sorted", [items]) => return self.by_key(Function::Sorted, items, keywords),
            ("count" | "where" | "total", _) => {
                return Err(Error::new(format!("`{name}` is over an entity or a table, with tests by column")).cure(
                    "write it like `count(order, status='open')` or `total(order.amount)`; a list has `len` and `sum`",
                ));
            }
            _ if FORMS.contains(&name) => return Err(Error::new(format!("`{name}` takes one list"))),
            _ => None,
        };
        if let Some((selection, rows)) = selected {
            let tests = keywords.iter().map(|keyword| self.cell_test(rows, keyword)).collect::<Result<_>>()?;
            let known = match selection {
                Selection::Pick | Selection::Deal => Known::Row(rows),
                Selection::All => Known::list(Known::Row(rows)),
                Selection::Count | Selection::Total(_) => Known::Any,
            };
            self.seen.varies |= known.row().is_some();
            return Ok((Expression::Select(selection, rows, tests), known));
        }
        let unknown = || Error::unknown("function", name, FUNCTIONS.iter().map(|known| known.0).chain(FORMS));
        self.apply(FUNCTIONS.iter().find(|known| known.0 == name).ok_or_else(unknown)?, None, &call.arguments)
    }

    fn apply(&mut self, signature: &Signature, receiver: Option<&Expr>, given: &ast::Arguments) -> Result<Compiled> {
        let &(name, function, fewest, most) = signature;
        if !(fewest..=most).contains(&given.args.len()) || !given.keywords.is_empty() {
            return Err(Error::new(format!("`{name}` takes {fewest} to {most} arguments, without names")));
        }
        let (mut arguments, mut known) = (Vec::new(), Vec::new());
        for (place, argument) in receiver.into_iter().chain(&given.args).enumerate() {
            let compiled = self.typed(argument)?;
            let reads_row =
                function == Function::Dict || place == 0 && receiver.is_some() && compiled.1.row().is_some();
            let compiled = if reads_row { plain(compiled) } else { compiled };
            arguments.push(compiled.0);
            known.push(compiled.1);
        }
        self.seen.varies |= function <= Function::Serial;
        Ok((Expression::Call(function, arguments), result(function, &known)))
    }

    fn cell_test(&mut self, rows: RowsOf, keyword: &ast::Keyword) -> Result<CellTest> {
        let (column, _) = self.column(rows, keyword.arg.as_ref().map_or("", |name| name.as_str()))?;
        Ok(match keyword.value.as_tuple_expr().map(|pair| &pair.elts[..]) {
            Some([low, high]) => CellTest { column, low: self.value(low)?, high: Some(self.value(high)?) },
            _ => CellTest { column, low: self.value(&keyword.value)?, high: None },
        })
    }
}
