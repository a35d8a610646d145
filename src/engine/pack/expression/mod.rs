//! The expression language of packs. Python's syntax, compiled to a tree in which every name is an index.

mod calls;
mod compiler;
mod known;
mod loops;
mod rules;

use ruff_python_ast::{CmpOp, Operator};

pub use self::compiler::Compiler;
pub use self::known::Known;
pub use self::rules::CALLS;
use super::{ColumnId, EntityId, KindId};
use crate::base::value::{Text, Value};

/// Something that has rows. At run time a row is its number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowsOf {
    Table(usize),
    Entity(EntityId),
}

/// Its tag is a byte of its own, which is quicker to read than one that is packed into a constant.
#[derive(Debug, Clone)]
#[repr(u8)]
pub enum Expression {
    Constant(Value),
    /// A column of the same row, or an argument.
    Local(usize),
    /// The item that a comprehension is at, counting its `for`s from the outermost.
    Bound(usize),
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
    Loop(Box<Loop>),
    /// The value, with an object of its visible columns in place of each row that it is known to hold.
    Records(Known, Box<Expression>),
}

/// A comprehension.
#[derive(Debug, Clone)]
pub struct Loop {
    pub clauses: Vec<Clause>,
    pub yields: Expression,
    pub gives: Gives,
}

/// One `for`, with the `if`s after it.
#[derive(Debug, Clone)]
pub struct Clause {
    pub items: Expression,
    pub tests: Vec<Expression>,
}

/// What becomes of a comprehension's items. All but a list may stop early.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gives {
    List,
    First,
    Any,
    All,
}

#[derive(Debug, Clone, Copy)]
pub enum Selection {
    Pick,
    Deal,
    Count,
    Total(ColumnId),
    All,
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
    Pick, Deal, Weighted, Between, Uniform, Chance, Several, Serial,
    // From here on, functions draw nothing.
    Round, RoundTo, Floor, Abs, Sqrt, Min, Max, Len, Str, Lower, Upper, Split, Item,
    Date, Year, Month, Day, Weekday, Sunday, Time, Minutes, Moment, Miles, Hours, Strftime, Calculate, Int, Float,
    Strip, Join, Replace, StartsWith, EndsWith,
    // From here on, they are over lists and objects.
    Sum, Zip, Enumerate, Range, Distinct, Slice, Count, Index, Get, Keys, Values, Items, Dict, Merge,
    // These take pairs of a key and an item.
    Least, Greatest, Sorted,
}

/// The most arguments that a function takes.
const ARITY: usize = 6;

/// What an expression's value depends on.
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
#[derive(Debug, Clone)]
pub struct Local {
    pub name: Text,
    pub traits: Option<Traits>,
    pub known: Known,
}

impl Local {
    /// A value that is at hand before the expression runs, as an argument is.
    pub fn given(name: &str, known: Known) -> Self {
        Self { name: name.into(), traits: Some(Traits::default()), known }
    }
}
