//! The expression language of packs. Python's syntax, compiled to a tree in which every name is an index.

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, Operator, UnaryOp};
use typed_index_collections::TiSlice;

use super::entity::Entity;
use super::table::Table;
use super::{ColumnId, EntityId, KindId};
use crate::base::error::{Error, Result};
use crate::base::value::{Text, Value, python};

/// Something that has rows. At run time a row is its number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowsOf {
    Table(usize),
    Entity(EntityId),
}

#[derive(Debug, Clone)]
pub enum Expression {
    Constant(Value),
    /// A column of the same row, or an argument.
    Local(usize),
    Row,
    Rows,
    Today,
    List(Vec<Expression>),
    Object(Vec<(Text, Expression)>),
    /// The parts of an f-string, each with the width that it is padded to with zeros.
    Format(Vec<(Expression, usize)>),
    Not(Box<Expression>),
    Arithmetic(Operator, Box<[Expression; 2]>),
    Compare(CmpOp, Box<[Expression; 2]>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
    If(Box<[Expression; 3]>),
    Call(Function, Vec<Expression>),
    Find(RowsOf, Box<Expression>),
    Cell(RowsOf, Box<Expression>, ColumnId),
    Select(Selection, RowsOf, Vec<CellTest>),
    /// Any value of a kind.
    Sample(KindId),
}

#[derive(Debug, Clone, Copy)]
pub enum Selection {
    Pick,
    Deal,
    Count,
    Total(ColumnId),
}

/// A column equals `low`, or lies from `low` to `high`.
#[derive(Debug, Clone)]
pub struct CellTest {
    pub column: ColumnId,
    pub low: Expression,
    pub high: Option<Expression>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[rustfmt::skip]
pub enum Function {
    Pick, Deal, Weighted, Between, Uniform, Chance, Serial,
    // From here on, functions draw nothing.
    Round, RoundTo, Floor, Abs, Sqrt, Min, Max, Len, Str, Lower, Upper, Split, Item,
    Date, Year, Month, Day, Weekday, Sunday, Time, Minutes, Moment, Miles,
}

/// The most arguments that a function takes.
pub const ARITY: usize = 6;

/// Each function's name, and the fewest and most arguments that it takes.
#[rustfmt::skip]
const FUNCTIONS: [(&str, Function, usize, usize); 29] = {
    use Function::*;
    [
        ("pick", Pick, 1, 1), ("deal", Deal, 1, 1), ("weighted", Weighted, 2, 2), ("between", Between, 2, 2),
        ("uniform", Uniform, 2, 2), ("chance", Chance, 1, 1), ("serial", Serial, 2, 2), ("round", Round, 1, 2),
        ("round_to", RoundTo, 2, 2), ("floor", Floor, 1, 1), ("abs", Abs, 1, 1), ("sqrt", Sqrt, 1, 1),
        ("min", Min, 2, ARITY), ("max", Max, 2, ARITY), ("len", Len, 1, 1), ("str", Str, 1, 1), ("lower", Lower, 1, 1),
        ("upper", Upper, 1, 1), ("split", Split, 2, 2), ("date", Date, 3, 3), ("year", Year, 1, 1),
        ("month", Month, 1, 1), ("day", Day, 1, 1), ("weekday", Weekday, 1, 1), ("sunday", Sunday, 3, 3),
        ("time", Time, 1, 1), ("minutes", Minutes, 1, 1), ("moment", Moment, 2, 2), ("miles", Miles, 4, 4),
    ]
};

/// What is known of an expression's value before it runs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    /// It is a row of this.
    pub row_of: Option<RowsOf>,
    /// It can differ between the rows of one partition.
    pub varies: bool,
    /// It depends on `today`.
    pub dated: bool,
}

/// A name that an expression may use. Its traits are unknown until its own expression is compiled.
pub struct Local {
    pub name: Text,
    pub traits: Option<Traits>,
}

pub struct Compiler<'p> {
    tables: &'p [Table],
    entities: &'p TiSlice<EntityId, Entity>,
    locals: &'p [Local],
    seen: Traits,
    /// The expression used a local that is not compiled yet.
    pub waiting: bool,
}

type Compiled = (Expression, Option<RowsOf>);

impl<'p> Compiler<'p> {
    pub fn new(tables: &'p [Table], entities: &'p TiSlice<EntityId, Entity>, locals: &'p [Local]) -> Self {
        Self { tables, entities, locals, seen: Traits::default(), waiting: false }
    }

    pub fn compile(&mut self, source: &str) -> Result<(Expression, Traits)> {
        let invalid = |why: &str| Error::new(format!("`{}` is not an expression: {why}", source.trim()));
        let statements = python::parse(&format!("({source}\n)")).map_err(|unparsed| match unparsed {
            python::Unparsed::Syntax(why) | python::Unparsed::Limit(why) => invalid(&why),
        })?;
        let [ast::Stmt::Expr(statement)] = statements.as_slice() else { return Err(invalid("it holds statements")) };
        let (expression, row_of) = self.typed(&statement.value)?;
        Ok((expression, Traits { row_of, ..std::mem::take(&mut self.seen) }))
    }

    pub fn rows_named(&self, name: &str) -> Result<RowsOf> {
        let finite = || self.entities.iter_enumerated().filter(|(_, entity)| entity.is_finite());
        let entity = finite().find(|(_, entity)| entity.name == name).map(|(index, _)| RowsOf::Entity(index));
        entity.or_else(|| self.tables.iter().position(|table| table.name == name).map(RowsOf::Table)).ok_or_else(|| {
            let known = self.tables.iter().map(|table| &table.name).chain(finite().map(|(_, entity)| &entity.name));
            Error::unknown("table, or finite entity above,", name, known)
        })
    }

    fn rows_of(&self, expr: &Expr) -> Option<RowsOf> {
        self.rows_named(&expr.as_name_expr()?.id).ok()
    }

    fn local(&self, expr: &Expr) -> Option<usize> {
        let name = expr.as_name_expr()?.id.as_str();
        self.locals.iter().rposition(|local| local.name == name)
    }

    fn column(&mut self, rows: RowsOf, name: &str) -> Result<(ColumnId, Option<RowsOf>)> {
        match rows {
            RowsOf::Table(table) => Ok((self.tables[table].column(name)?, None)),
            RowsOf::Entity(entity) => {
                let column = self.entities[entity].column(name)?;
                let traits = self.entities[entity].columns[column].traits;
                self.seen.dated |= traits.dated;
                Ok((column, traits.row_of))
            }
        }
    }

    fn value(&mut self, expr: &Expr) -> Result<Expression> {
        Ok(self.typed(expr)?.0)
    }

    fn values(&mut self, exprs: &[Expr]) -> Result<Vec<Expression>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn pair(&mut self, left: &Expr, right: &Expr) -> Result<Box<[Expression; 2]>> {
        Ok(Box::new([self.value(left)?, self.value(right)?]))
    }

    fn typed(&mut self, expr: &Expr) -> Result<Compiled> {
        use Operator::{Add, Div, FloorDiv, Mod, Mult, Pow, Sub};
        if let Some(value) = python::literal(expr) {
            return Ok((Expression::Constant(value), None));
        }
        let expression = match expr {
            Expr::Name(name) => return self.name(expr, &name.id),
            Expr::Call(call) => return self.call(call),
            Expr::Attribute(attribute) => {
                let (row, Some(rows)) = self.typed(&attribute.value)? else {
                    return Err(Error::new(format!("what stands before `.{}` is not a row", attribute.attr)));
                };
                let (column, row_of) = self.column(rows, &attribute.attr)?;
                return Ok((Expression::Cell(rows, Box::new(row), column), row_of));
            }
            Expr::Subscript(subscript) => match self.rows_of(&subscript.value) {
                Some(RowsOf::Entity(entity)) if self.entities[entity].key.is_none() => {
                    return Err(Error::new(format!("`{}` has no `key` to look up", self.entities[entity].name)));
                }
                Some(rows) => return Ok((Expression::Find(rows, Box::new(self.value(&subscript.slice)?)), Some(rows))),
                None => {
                    Expression::Call(Function::Item, vec![self.value(&subscript.value)?, self.value(&subscript.slice)?])
                }
            },
            Expr::If(choice) => {
                let (test, yes, no) =
                    (self.value(&choice.test)?, self.typed(&choice.body)?, self.typed(&choice.orelse)?);
                return Ok((Expression::If(Box::new([test, yes.0, no.0])), yes.1.or(no.1)));
            }
            Expr::BoolOp(logic) => {
                let parts = logic.values.iter().map(|part| self.typed(part)).collect::<Result<Vec<_>>>()?;
                if parts.iter().any(|(_, row_of)| row_of.is_some()) {
                    return Err(Error::new("a row is neither true nor false").cure("test it with `!= None`"));
                }
                let parts = parts.into_iter().map(|(part, _)| part).collect();
                if logic.op == BoolOp::And { Expression::All(parts) } else { Expression::Any(parts) }
            }
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                Expression::List(self.values(elts)?)
            }
            Expr::Dict(dict) => {
                let fields = dict.items.iter().map(|item| match item.key.as_ref().and_then(python::literal) {
                    Some(Value::Text(name)) => Ok((name, self.value(&item.value)?)),
                    _ => Err(Error::new("a dict's keys must be plain strings")),
                });
                Expression::Object(fields.collect::<Result<_>>()?)
            }
            Expr::FString(text) => self.format(text)?,
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => Expression::Not(Box::new(self.value(&unary.operand)?)),
            Expr::UnaryOp(unary) if unary.op == UnaryOp::USub => Expression::Arithmetic(
                Sub,
                Box::new([Expression::Constant(Value::Int(0)), self.value(&unary.operand)?]),
            ),
            Expr::BinOp(binary) if [Add, Sub, Mult, Div, FloorDiv, Mod, Pow].contains(&binary.op) => {
                Expression::Arithmetic(binary.op, self.pair(&binary.left, &binary.right)?)
            }
            Expr::Compare(chain) => {
                let lefts = std::iter::once(&*chain.left).chain(&chain.comparators);
                let links = lefts.zip(&chain.ops).zip(&chain.comparators);
                let links = links.map(|((left, op), right)| Ok(Expression::Compare(*op, self.pair(left, right)?)));
                Expression::All(links.collect::<Result<_>>()?)
            }
            _ => return Err(Error::new("this is Python, but not the part of it that packs may use")),
        };
        Ok((expression, None))
    }

    fn name(&mut self, expr: &Expr, name: &str) -> Result<Compiled> {
        if let Some(index) = self.local(expr) {
            let Some(traits) = self.locals[index].traits else {
                self.waiting = true;
                return Err(Error::new(format!("`{name}` depends on this column, directly or through others")));
            };
            self.seen.varies |= traits.varies;
            self.seen.dated |= traits.dated;
            return Ok((Expression::Local(index), traits.row_of));
        }
        self.seen.varies |= name == "row";
        self.seen.dated |= name == "today";
        match name {
            "row" => Ok((Expression::Row, None)),
            "rows" => Ok((Expression::Rows, None)),
            "true" | "false" => Ok((Expression::Constant(Value::Bool(name == "true")), None)),
            "today" => Ok((Expression::Today, None)),
            _ => Err(Error::unknown("column or parameter", name, self.locals.iter().map(|local| &local.name))),
        }
    }

    fn format(&mut self, text: &ast::ExprFString) -> Result<Expression> {
        let plain = |text: &str| (Expression::Constant(text.into()), 0);
        let mut parts = Vec::new();
        for part in &text.value {
            match part {
                ast::FStringPart::Literal(literal) => parts.push(plain(&literal.value)),
                ast::FStringPart::FString(inner) => {
                    for element in &inner.elements {
                        parts.push(match element {
                            ast::InterpolatedStringElement::Literal(literal) => plain(&literal.value),
                            ast::InterpolatedStringElement::Interpolation(slot) => {
                                (self.value(&slot.expression)?, slot.format_spec.as_deref().map_or(Ok(0), zero_width)?)
                            }
                        });
                    }
                }
            }
        }
        Ok(Expression::Format(parts))
    }

    fn call(&mut self, call: &ast::ExprCall) -> Result<Compiled> {
        let name = call.func.as_name_expr().map_or("", |name| name.id.as_str());
        let arguments = &call.arguments.args;
        let selected = match (name, &arguments[..]) {
            ("pick", [rows]) if self.local(rows).is_none() => self.rows_of(rows).map(|rows| (Selection::Pick, rows)),
            ("deal", [rows]) if self.local(rows).is_none() => self.rows_of(rows).map(|rows| (Selection::Deal, rows)),
            ("count", [Expr::Name(rows)]) => Some((Selection::Count, self.rows_named(&rows.id)?)),
            ("total", [Expr::Attribute(column)]) => {
                let rows = self.rows_named(column.value.as_name_expr().map_or("", |name| name.id.as_str()))?;
                Some((Selection::Total(self.column(rows, &column.attr)?.0), rows))
            }
            _ => None,
        };
        if let Some((selection, rows)) = selected {
            let tests = call.arguments.keywords.iter().map(|keyword| self.cell_test(rows, keyword));
            let tests = tests.collect::<Result<_>>()?;
            let drawn = matches!(selection, Selection::Pick | Selection::Deal);
            self.seen.varies |= drawn;
            return Ok((Expression::Select(selection, rows, tests), drawn.then_some(rows)));
        }
        let Some(&(_, function, fewest, most)) = FUNCTIONS.iter().find(|known| known.0 == name) else {
            return Err(Error::unknown("function", name, FUNCTIONS.iter().map(|known| known.0)));
        };
        if !(fewest..=most).contains(&arguments.len()) || !call.arguments.keywords.is_empty() {
            return Err(Error::new(format!("`{name}` takes {fewest} to {most} arguments, without names")));
        }
        self.seen.varies |= function <= Function::Serial;
        Ok((Expression::Call(function, self.values(arguments)?), None))
    }

    fn cell_test(&mut self, rows: RowsOf, keyword: &ast::Keyword) -> Result<CellTest> {
        let (column, _) = self.column(rows, keyword.arg.as_ref().map_or("", |name| name.as_str()))?;
        Ok(match keyword.value.as_tuple_expr().map(|pair| &pair.elts[..]) {
            Some([low, high]) => CellTest { column, low: self.value(low)?, high: Some(self.value(high)?) },
            _ => CellTest { column, low: self.value(&keyword.value)?, high: None },
        })
    }
}

fn zero_width(spec: &ast::InterpolatedStringFormatSpec) -> Result<usize> {
    let spec: String = spec.elements.literals().map(|literal| &*literal.value).collect();
    let width = spec.trim_end_matches('d').strip_prefix('0').and_then(|width| width.parse().ok());
    width.filter(|width| *width <= 64).ok_or_else(|| Error::new(format!("`:{spec}` is not a zero padding like `:04`")))
}
