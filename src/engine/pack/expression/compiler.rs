//! Turns an expression's syntax into its tree, checking each name on the way.

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, Operator, UnaryOp};

use super::{CALLS, Expression, Function, Known, Local, RowsOf, Selection, Traits};
use crate::base::error::{Error, Result};
use crate::base::value::{Text, Value, python};
use crate::engine::pack::{ColumnId, Pack, ToolId};

pub struct Compiler<'p> {
    pub(super) pack: &'p Pack,
    locals: &'p [Local],
    /// The names of the comprehensions that are open, each with how it is read.
    pub(super) bound: Vec<(Text, Compiled)>,
    /// How many `for`s are open.
    pub(super) depth: usize,
    pub(super) seen: Traits,
    /// The expression used a local that is not compiled yet.
    pub waiting: bool,
    /// It compiles a rule, which is checked more closely and may ask for earlier calls.
    pub(super) is_rule: bool,
    /// It compiles an assistant's code, which sees no table or entity.
    is_code: bool,
    /// Where any name is a local: those met so far.
    free: Option<Vec<Text>>,
    /// The tools whose earlier calls it has asked for.
    pub watched: Vec<ToolId>,
}

pub(super) type Compiled = (Expression, Known);

pub(super) fn parse(source: &str) -> Result<Expr> {
    let invalid = |why: &str| Error::new(format!("`{}` is not an expression: {why}", source.trim())).cure(mend(source));
    let statements = python::parse(&format!("({source}\n)")).map_err(|unparsed| match unparsed {
        python::Unparsed::Syntax(why) | python::Unparsed::Limit(why) => invalid(&why),
    })?;
    let [ast::Stmt::Expr(statement)] = statements.as_slice() else { return Err(invalid("it holds statements")) };
    Ok((*statement.value).clone())
}

/// The cure for a syntax error, going by the spellings that other languages have.
fn mend(source: &str) -> String {
    let bare: String = source.split(['\'', '"']).step_by(2).collect();
    let count = |marks: &str| bare.matches(|c| marks.contains(c)).count();
    let tested = ["==", "!=", "<=", ">="].iter().fold(bare.replace("===", "="), |rest, test| rest.replace(test, " "));
    let spellings = [
        ("&&", "and"),
        (" AND ", "and"),
        ("||", "or"),
        (" OR ", "or"),
        ("NOT ", "not"),
        (" IN ", "in"),
        ("<>", "!="),
        ("=<", "<="),
        ("=>", ">="),
        ("?", "A if TEST else B"),
    ];
    match spellings.iter().find(|(other, _)| bare.contains(other)) {
        Some((other, ours)) => format!("write `{ours}` for `{}`, as Python does", other.trim()),
        None if source.matches(['\'', '"']).count() % 2 == 1 => "close its quotes".into(),
        None if count("([{") != count(")]}") => "give each bracket its partner".into(),
        None if tested.contains('!') => "write `not` for `!`, as Python does".into(),
        None if tested.contains('=') => "write `==` to compare, as Python does".into(),
        None => "write one Python expression, such as `status == 'open' and total <= 500`".into(),
    }
}

/// Outside an expression a row's number means nothing, so rows leave as objects.
pub(super) fn plain((expression, known): Compiled) -> Compiled {
    if known.holds_rows() {
        (Expression::Records(known, Box::new(expression)), Known::Any)
    } else {
        (expression, known)
    }
}

impl<'p> Compiler<'p> {
    pub fn new(pack: &'p Pack, locals: &'p [Local]) -> Self {
        let (bound, seen, watched) = Default::default();
        Self {
            pack,
            locals,
            bound,
            depth: 0,
            seen,
            waiting: false,
            is_rule: false,
            is_code: false,
            free: None,
            watched,
        }
    }

    pub fn for_code(pack: &'p Pack, locals: &'p [Local]) -> Self {
        Self { is_code: true, ..Self::new(pack, locals) }
    }

    /// An expression of an assistant's code, whose locals are the names that it reads, in the order given with it.
    pub fn compile_code(pack: &'p Pack, expr: &Expr) -> Result<(Expression, Vec<Text>)> {
        let mut compiler = Self { free: Some(Vec::new()), ..Self::for_code(pack, &[]) };
        Ok((compiler.value(expr)?, compiler.free.unwrap_or_default()))
    }

    /// Whether the value that it has compiled may depend on its seed.
    pub fn may_draw(&self) -> bool {
        self.seen.varies
    }

    /// An expression whose value other expressions read, and so may hold rows.
    pub fn compile(&mut self, source: &str) -> Result<(Expression, Traits, Known)> {
        let (expression, known) = self.typed(&parse(source)?)?;
        Ok((expression, Traits { row_of: known.row(), ..std::mem::take(&mut self.seen) }, known))
    }

    /// An expression whose value is stored, shown or tested.
    pub fn compile_value(&mut self, source: &str) -> Result<Expression> {
        Ok(plain(self.typed(&parse(source)?)?).0)
    }

    /// A column and the steps into its cell, as in `methods[method_id].balance`.
    pub fn compile_part(&mut self, source: &str, column: impl Fn(&str) -> Result<(ColumnId, Known)>) -> Result<Part> {
        let (parsed, mut steps) = (parse(source)?, Vec::new());
        let mut whole = &parsed;
        let name = loop {
            match whole {
                Expr::Name(name) => break name.id.as_str(),
                Expr::Attribute(field) => {
                    steps.push(Expression::Constant(field.attr.as_str().into()));
                    whole = &field.value;
                }
                Expr::Subscript(item) => {
                    steps.push(self.value(&item.slice)?);
                    whole = &item.value;
                }
                _ => return Err(Error::new(format!("`{source}` is no column, nor a part of one like `address.zip`"))),
            }
        };
        steps.reverse();
        let (column, known) = column(name)?;
        steps.iter().try_fold(known, |known, step| known.part(step, self.pack))?;
        Ok((column, steps))
    }

    pub fn rows_named(&self, name: &str) -> Result<RowsOf> {
        let Pack { tables, entities, .. } = self.pack;
        let finite = || entities.iter_enumerated().filter(|(_, entity)| entity.is_finite());
        let entity = finite().find(|(_, entity)| entity.name == name).map(|(index, _)| RowsOf::Entity(index));
        entity.or_else(|| tables.iter().position(|table| table.name == name).map(RowsOf::Table)).ok_or_else(|| {
            let known = tables.iter().map(|table| &table.name).chain(finite().map(|(_, entity)| &entity.name));
            Error::unknown("table, or finite entity above,", name, known)
        })
    }

    pub(super) fn rows_of(&self, expr: &Expr) -> Option<RowsOf> {
        let name = expr.as_name_expr().filter(|_| !self.is_code)?.id.as_str();
        self.rows_named(name).ok().filter(|_| self.bound.iter().all(|(bound, _)| bound != name))
    }

    pub(super) fn local(&self, expr: &Expr) -> Option<usize> {
        let name = expr.as_name_expr()?.id.as_str();
        self.locals.iter().rposition(|local| local.name == name)
    }

    pub(super) fn column(&mut self, rows: RowsOf, name: &str) -> Result<(ColumnId, Known)> {
        match rows {
            RowsOf::Table(table) => Ok((self.pack.tables[table].column(name)?, Known::Any)),
            RowsOf::Entity(entity) => {
                let at = self.pack.entities[entity].column(name)?;
                let column = &self.pack.entities[entity].columns[at];
                self.seen.dated |= column.traits.dated;
                Ok((at, column.known.clone()))
            }
        }
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Result<Expression> {
        Ok(self.typed(expr)?.0)
    }

    pub(super) fn each(&mut self, exprs: &[Expr]) -> Result<(Vec<Expression>, Vec<Known>)> {
        Ok(exprs.iter().map(|expr| self.typed(expr)).collect::<Result<Vec<_>>>()?.into_iter().unzip())
    }

    /// A row's number may be 0, so it is no test.
    pub(super) fn test(&mut self, expr: &Expr) -> Result<Compiled> {
        match self.typed(expr)? {
            (_, Known::Row(_)) => Err(Error::new("a row is neither true nor false").cure("test it with `!= None`")),
            compiled => Ok(compiled),
        }
    }

    pub(super) fn typed(&mut self, expr: &Expr) -> Result<Compiled> {
        use Operator::{Add, Div, FloorDiv, Mod, Mult, Pow, Sub};
        if let Some(value) = python::literal(expr) {
            return Ok((Expression::Constant(value), Known::Any));
        }
        let expression = match expr {
            Expr::Name(name) => return self.name(expr, &name.id),
            Expr::Call(call) => return self.call(call),
            Expr::Attribute(attribute) => {
                let whole = self.typed(&attribute.value)?;
                return self.part(whole, Expression::Constant(attribute.attr.as_str().into()));
            }
            Expr::Subscript(subscript) => return self.subscript(subscript),
            Expr::If(choice) => {
                let (test, yes, no) =
                    (self.value(&choice.test)?, self.typed(&choice.body)?, self.typed(&choice.orelse)?);
                return Ok((Expression::If(Box::new([test, yes.0, no.0])), yes.1.or(no.1)));
            }
            Expr::BoolOp(logic) => {
                let parts = logic.values.iter().map(|part| self.test(part)).collect::<Result<Vec<_>>>()?;
                let (parts, known): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
                let known = known.into_iter().find(Known::holds_rows).unwrap_or_default();
                return Ok((
                    if logic.op == BoolOp::And { Expression::All(parts) } else { Expression::Any(parts) },
                    known,
                ));
            }
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                let (items, known) = self.each(elts)?;
                return Ok((Expression::List(items), Known::Tuple(known)));
            }
            Expr::Dict(dict) => self.dict(dict)?,
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                return self.comprehension(generators, |compiler| compiler.typed(elt));
            }
            Expr::DictComp(ast::ExprDictComp { key: Some(key), value, generators, .. }) => {
                let (pairs, known) = self.comprehension(generators, |compiler| {
                    let (key, (value, known)) = (compiler.value(key)?, plain(compiler.typed(value)?));
                    Ok((Expression::List(vec![key, value]), known))
                })?;
                return Ok((Expression::Call(Function::Dict, vec![pairs]), Known::Map(Box::new(known.item()))));
            }
            Expr::FString(text) => self.format(text)?,
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => Expression::Not(Box::new(self.value(&unary.operand)?)),
            Expr::UnaryOp(unary) if unary.op == UnaryOp::USub => Expression::Arithmetic(
                Sub,
                Box::new([Expression::Constant(Value::Int(0)), self.value(&unary.operand)?]),
            ),
            Expr::BinOp(binary) if [Add, Sub, Mult, Div, FloorDiv, Mod, Pow].contains(&binary.op) => {
                let (left, right) = (self.typed(&binary.left)?, self.typed(&binary.right)?);
                let lists =
                    [left.1, right.1].into_iter().filter(|side| matches!(side, Known::List(_) | Known::Tuple(_)));
                let known = lists.map(|side| side.item()).reduce(Known::or).map_or(Known::Any, Known::list);
                return Ok((Expression::Arithmetic(binary.op, Box::new([left.0, right.0])), known));
            }
            Expr::Compare(chain) => {
                let lefts = std::iter::once(&*chain.left).chain(&chain.comparators);
                let links = lefts.zip(&chain.ops).zip(&chain.comparators);
                let mut links: Vec<Expression> =
                    links.map(|((left, op), right)| self.comparison(left, *op, right)).collect::<Result<_>>()?;
                if links.len() == 1 { links.remove(0) } else { Expression::All(links) }
            }
            _ => {
                return Err(Error::new(format!("`{}` is Python that packs may not use", python::unparse(expr))).cure(
                    "keep to comparisons, `and`, `or`, `not`, arithmetic, `in` with a list, and comprehensions",
                ));
            }
        };
        Ok((expression, Known::Any))
    }

    fn comparison(&mut self, left: &Expr, operator: CmpOp, right: &Expr) -> Result<Expression> {
        let left = self.typed(left)?;
        if let (CmpOp::In | CmpOp::NotIn, Some(rows), None) = (operator, self.rows_of(right), self.local(right)) {
            let operator = if operator == CmpOp::In { CmpOp::NotEq } else { CmpOp::Eq };
            let sides = [self.find(rows, left.0)?, Expression::Constant(Value::Null)];
            return Ok(Expression::Compare(operator, Box::new(sides)));
        }
        let right = self.typed(right)?;
        let sides = [self.comparable(left.0, operator, &right.1)?, self.comparable(right.0, operator, &left.1)?];
        Ok(Expression::Compare(operator, Box::new(sides)))
    }

    fn find(&self, rows: RowsOf, key: Expression) -> Result<Expression> {
        match rows {
            RowsOf::Entity(entity) if self.pack.entities[entity].key.is_none() => {
                Err(Error::new(format!("`{}` has no `key` to look up", self.pack.entities[entity].name))
                    .cure("name its id column in `key`, or go over its rows with `for`"))
            }
            _ => Ok(Expression::Find(rows, Box::new(key))),
        }
    }

    fn subscript(&mut self, subscript: &ast::ExprSubscript) -> Result<Compiled> {
        if let Expr::Slice(ast::ExprSlice { lower, upper, step: None, .. }) = &*subscript.slice {
            let (whole, known) = self.typed(&subscript.value)?;
            let mut arguments = vec![whole];
            for end in [lower, upper] {
                arguments.push(end.as_ref().map_or(Ok(Expression::Constant(Value::Null)), |end| self.value(end))?);
            }
            return Ok((Expression::Call(Function::Slice, arguments), Known::list(known.item())));
        }
        if let Some(rows) = self.rows_of(&subscript.value) {
            let key = self.value(&subscript.slice)?;
            return Ok((self.find(rows, key)?, Known::Row(rows)));
        }
        let (whole, step) = (self.typed(&subscript.value)?, self.value(&subscript.slice)?);
        self.part(whole, step)
    }

    /// A row's cell, an object's field or a list's item.
    pub(super) fn part(&mut self, (whole, known): Compiled, step: Expression) -> Result<Compiled> {
        if let (Known::Row(rows), Expression::Constant(Value::Text(name))) = (&known, &step) {
            let (column, known) = self.column(*rows, name)?;
            return Ok((Expression::Cell(*rows, Box::new(whole), column), known));
        }
        let (whole, known) = if known.row().is_some() { plain((whole, known)) } else { (whole, known) };
        let known = known.part(&step, self.pack)?;
        Ok((Expression::Call(Function::Item, vec![whole, step]), known))
    }

    fn dict(&mut self, dict: &ast::ExprDict) -> Result<Expression> {
        let mut parts: Vec<Expression> = Vec::new();
        for item in &dict.items {
            let key = item.key.as_ref().map(|key| self.value(key)).transpose()?;
            let value = plain(self.typed(&item.value)?).0;
            match (key, parts.last_mut()) {
                (None, _) => parts.push(value),
                (Some(Expression::Constant(Value::Text(name))), Some(Expression::Object(fields)))
                    if fields.iter().all(|(other, _)| *other != name) =>
                {
                    fields.push((name, value));
                }
                (Some(Expression::Constant(Value::Text(name))), _) => {
                    parts.push(Expression::Object(vec![(name, value)]))
                }
                (Some(key), _) => {
                    let pairs = Expression::List(vec![Expression::List(vec![key, value])]);
                    parts.push(Expression::Call(Function::Dict, vec![pairs]));
                }
            }
        }
        let merged = parts.into_iter().reduce(|all, next| Expression::Call(Function::Merge, vec![all, next]));
        Ok(merged.unwrap_or(Expression::Object(Vec::new())))
    }

    fn name(&mut self, expr: &Expr, name: &str) -> Result<Compiled> {
        if let Some((_, compiled)) = self.bound.iter().rfind(|(bound, _)| bound == name) {
            return Ok(compiled.clone());
        }
        if let Some(free) = &mut self.free {
            let index = free.iter().position(|known| known == name).unwrap_or(free.len());
            free.extend((index == free.len()).then(|| Text::from(name)));
            return Ok((Expression::Local(index), Known::Any));
        }
        if let Some(index) = self.local(expr) {
            let Some(traits) = self.locals[index].traits else {
                self.waiting = true;
                return Err(Error::new(format!("`{name}` depends on this column, directly or through others"))
                    .cure("draw one of them without the other"));
            };
            self.seen.varies |= traits.varies;
            self.seen.dated |= traits.dated;
            return Ok((Expression::Local(index), self.locals[index].known.clone()));
        }
        self.seen.varies |= name == "row";
        self.seen.dated |= name == "today";
        let expression = match (name, self.rows_of(expr)) {
            ("row", _) => Expression::Row,
            ("rows", _) => Expression::Rows,
            ("true" | "false", _) => Expression::Constant(Value::Bool(name == "true")),
            ("today", _) => Expression::Today,
            (_, Some(rows)) => {
                return Ok((Expression::Select(Selection::All, rows, Vec::new()), Known::list(Known::Row(rows))));
            }
            _ => {
                let known = self.locals.iter().map(|local| &local.name).chain(self.bound.iter().map(|(name, _)| name));
                let known = known.filter(|name| *name != CALLS);
                return Err(Error::unknown("column or parameter", name, known));
            }
        };
        Ok((expression, Known::Any))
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
}

/// A column, and the steps into its cell.
pub type Part = (ColumnId, Vec<Expression>);

fn zero_width(spec: &ast::InterpolatedStringFormatSpec) -> Result<usize> {
    let spec: String = spec.elements.literals().map(|literal| &*literal.value).collect();
    let width = spec.trim_end_matches('d').strip_prefix('0').and_then(|width| width.parse().ok());
    width.filter(|width| *width <= 64).ok_or_else(|| Error::new(format!("`:{spec}` is not a zero padding like `:04`")))
}
