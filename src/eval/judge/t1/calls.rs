//! The calls that T1's evaluator sees in a plan's text, and how it compares them. Nothing is run.

use std::borrow::Cow;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprCall, Stmt};

use crate::base::value::python::{self, Unparsed, literal, unparse};
use crate::base::value::{Text, Value};
use crate::engine::pack::SEEK_INFORMATION;
use crate::engine::session::{Plan, Statement, Term};
use crate::eval::chat::{CODE_TAGS, split_at_tag};
use crate::sandbox::{Code, Syntax};

const IGNORED_ARGUMENTS: [&str; 7] =
    ["key", "value", "hotels", "restaurants", "attractions", "prior_results", "results"];
const IGNORED_TOOLS: [&str; 3] = ["seek_information", "save_to_cache", "get_results_from_cache"];

/// The code of a reply: all its `<CODE>` blocks, and nothing else.
pub fn code_blocks(mut reply: &str) -> Cow<'_, str> {
    let [open, close] = CODE_TAGS;
    let blocks = std::iter::from_fn(|| {
        let (block, rest) = split_at_tag(split_at_tag(reply, open)?.1, close)?;
        reply = rest;
        Some(Cow::Borrowed(block.trim()))
    });
    blocks.reduce(|code, more| Cow::Owned(code.into_owned() + "\n" + &more)).unwrap_or_default()
}

#[derive(Debug, Default)]
pub struct Calls {
    calls: Vec<Call>,
    /// The positional texts of `seek_information`, joined.
    pub question: Option<String>,
}

#[derive(Debug)]
struct Call {
    name: Text,
    /// Those that count. Each value has whether it is a tuple, which equals no list.
    arguments: Vec<(Text, (Value, bool))>,
}

/// True positives, and how many there were on each side.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Overlap {
    pub both: u64,
    pub gold: u64,
    pub reply: u64,
}

impl Calls {
    /// `None` leaves the turn out of the tool and parameter metrics: there is no code, or only a lone `print`. Other
    /// code that calls nothing is not left out.
    fn of(statements: &[Stmt]) -> Option<Self> {
        let mut finder = Finder::default();
        finder.visit_body(statements);
        // The evaluator walks the tree level by level, and the order settles ties.
        finder.found.sort_by_key(|(depth, ..)| *depth);
        if statements.is_empty() || matches!(finder.found[..], [(_, "print", _)]) {
            return None;
        }
        let mut calls = Self::default();
        for (_, name, call) in finder.found.into_iter().filter(|(_, name, _)| *name != "print") {
            let arguments = call.arguments.keywords.iter().map(|keyword| {
                (keyword.arg.as_ref().map_or("**", |name| name.as_str()), || {
                    (value(&keyword.value), keyword.value.is_tuple_expr())
                })
            });
            calls.add(Call::new(name, arguments), || call.arguments.args.first().map(value));
        }
        Some(calls)
    }

    /// Each of its statements is one call, with none inside.
    fn of_plain(Plan(statements): &Plan) -> Option<Self> {
        let mut calls = Self::default();
        for statement in statements {
            if let Statement::Do { term: Term::Call { name, positional, named }, .. } = statement
                && name != "print"
            {
                let arguments = named.iter().map(|(name, term)| (name.as_str(), || (plain_value(term), false)));
                calls.add(Call::new(name, arguments), || positional.first().map(plain_value));
            }
        }
        (statements.len() > 1 || !calls.is_empty()).then_some(calls)
    }

    fn add(&mut self, call: Call, first_positional: impl FnOnce() -> Option<Value>) {
        if let Some(first) = (call.name == SEEK_INFORMATION).then(first_positional).flatten() {
            let text = first.items().first().map(Value::to_string).unwrap_or_default();
            self.question = Some(match self.question.take() {
                Some(earlier) => earlier + " " + &text,
                None => text,
            });
        }
        self.calls.push(call);
    }

    /// Code that does not parse has no calls, unless it only repeats a keyword.
    pub fn in_code(code: &Code) -> Option<Self> {
        match &code.syntax {
            Syntax::Plain(plan) => Self::of_plain(plan),
            Syntax::Tree(statements) => Self::of(statements),
            Syntax::Broken(Unparsed::Syntax(first)) if first.contains("Duplicate keyword") => {
                Self::of(&python::parse_like_ast(&code.text).ok()?)
            }
            Syntax::Broken(_) => None,
        }
    }

    /// Native calls, each a name and an object. A question stands for a call of `seek_information`.
    pub fn native<'a>(made: impl Iterator<Item = (&'a Text, &'a Value)>, question: Option<String>) -> Option<Self> {
        let made = made.map(|(name, arguments)| {
            let fields = if let Value::Object(fields) = arguments { &fields[..] } else { &[] };
            Call::new(name, fields.iter().map(|(name, value)| (name.as_str(), || (value.clone(), false))))
        });
        let asking = question.is_some().then(|| Call { name: SEEK_INFORMATION.into(), arguments: Vec::new() });
        Some(Self { calls: made.chain(asking).collect(), question }).filter(|calls| !calls.is_empty())
    }

    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.calls.iter().map(|call| &call.name)
    }

    pub fn asks(&self) -> bool {
        self.calls.iter().any(|call| call.name == SEEK_INFORMATION)
    }

    /// The tools whose arguments count, each with the names of those.
    pub fn compared(&self) -> impl Iterator<Item = (&Text, impl Iterator<Item = &Text>)> {
        let calls = self.calls.iter().filter(|call| !IGNORED_TOOLS.contains(&call.name.as_str()));
        calls.map(|call| (&call.name, call.arguments.iter().map(|(name, _)| name)))
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// The overlap of tools and of parameters. Each gold call takes the unused call of its name that is most like it.
    pub fn compare(&self, reply: &Self) -> (Overlap, Overlap) {
        let count = |calls: &Self| calls.calls.iter().map(|call| call.arguments.len() as u64).sum();
        let mut tools = Overlap { both: 0, gold: self.calls.len() as u64, reply: reply.calls.len() as u64 };
        let mut parameters = Overlap { both: 0, gold: count(self), reply: count(reply) };
        let mut unused: Vec<&Call> = reply.calls.iter().collect();
        for gold in &self.calls {
            let namesakes = unused.iter().enumerate().filter(|(_, call)| call.name == gold.name);
            // Of equals, `max_by_key` takes the last, and the evaluator the first.
            let best = namesakes.map(|(at, call)| (at, gold.shared(call))).rev().max_by_key(|(_, shared)| *shared);
            if let Some((at, shared)) = best {
                unused.remove(at);
                tools.both += 1;
                parameters.both += shared;
            }
        }
        (tools, parameters)
    }
}

impl Call {
    /// A value is made only if its argument counts.
    fn new<'a>(tool: &str, given: impl Iterator<Item = (&'a str, impl FnOnce() -> (Value, bool))>) -> Self {
        let mut arguments: Vec<(Text, _)> = Vec::new();
        let counts = !IGNORED_TOOLS.contains(&tool);
        for (name, make) in given.filter(|(name, _)| counts && !IGNORED_ARGUMENTS.contains(name)) {
            let (mut value, is_tuple) = make();
            if let (Value::List(items), false) = (&mut value, is_tuple)
                && !items.is_sorted()
            {
                sort_if_python_can(std::sync::Arc::make_mut(items));
            }
            arguments.retain(|(earlier, _)| earlier != name);
            arguments.push((name.into(), (value, is_tuple)));
        }
        Self { name: tool.into(), arguments }
    }

    fn shared(&self, other: &Self) -> u64 {
        let has = |(name, (value, is_tuple)): &&(Text, (Value, bool))| {
            other.arguments.iter().any(|(known, it)| known == name && it.1 == *is_tuple && python::equal(value, &it.0))
        };
        self.arguments.iter().filter(has).count() as u64
    }
}

fn value(expr: &Expr) -> Value {
    literal(expr).unwrap_or_else(|| unparse(expr).as_str().into())
}

fn plain_value(term: &Term) -> Value {
    match term {
        Term::Literal(value) => value.clone(),
        Term::Variable(name) => Value::Text(name.clone()),
        Term::Cell { result, row, column } => {
            format!("{}.search_results[{row}]['{column}']", plain_value(result)).as_str().into()
        }
        _ => Value::Null,
    }
}

fn sort_if_python_can(items: &mut [Value]) {
    let kinds: [fn(&Value) -> bool; 3] =
        [|item| item.as_str().is_some(), |item| item.as_f64().is_some(), |item| matches!(item, Value::List(_))];
    if kinds.iter().any(|kind| items.iter().all(kind)) {
        items.sort();
    }
}

/// Finds every call of a plain name, with its depth in CPython's tree.
#[derive(Default)]
struct Finder<'a> {
    depth: usize,
    found: Vec<(usize, &'a str, &'a ExprCall)>,
}

impl Finder<'_> {
    fn below(&mut self, walk: impl FnOnce(&mut Self)) {
        self.depth += 1;
        walk(self);
        self.depth -= 1;
    }
}

impl<'a> Visitor<'a> for Finder<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        self.below(|finder| visitor::walk_stmt(finder, stmt));
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Expr::Call(call) = expr
            && let Expr::Name(name) = &*call.func
        {
            self.found.push((self.depth, &name.id, call));
        }
        self.below(|finder| visitor::walk_expr(finder, expr));
    }

    fn visit_keyword(&mut self, keyword: &'a ruff_python_ast::Keyword) {
        self.below(|finder| visitor::walk_keyword(finder, keyword));
    }

    fn visit_comprehension(&mut self, clause: &'a ruff_python_ast::Comprehension) {
        self.below(|finder| visitor::walk_comprehension(finder, clause));
    }

    fn visit_except_handler(&mut self, handler: &'a ruff_python_ast::ExceptHandler) {
        self.below(|finder| visitor::walk_except_handler(finder, handler));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlaps(gold: &str, reply: &str) -> [[u64; 3]; 2] {
        let (tools, parameters) =
            Calls::in_code(&Code::parse(gold)).unwrap().compare(&Calls::in_code(&Code::parse(reply)).unwrap());
        [tools, parameters].map(|overlap| [overlap.both, overlap.gold, overlap.reply])
    }

    #[test]
    fn only_closed_code_blocks_are_code() {
        assert_eq!(code_blocks("```f()``` <CODE>\n a() </CODE> and <CODE>b()</CODE> <CODE>c()"), "a()\nb()");
    }

    #[test]
    fn silence_is_left_out_but_other_code_without_calls_is_not() {
        for code in ["", "print('nothing')", "f(a="] {
            assert!(Calls::in_code(&Code::parse(code)).is_none(), "{code}");
        }
        for code in ["x = 1", "print(1)\nprint(2)", "a.b()"] {
            assert!(Calls::in_code(&Code::parse(code)).unwrap().is_empty(), "{code}");
        }
    }

    #[test]
    fn arguments_are_literals_or_else_their_source() {
        let gold = "save_to_cache(key='a', value=f(a=['x', 'y'], b=[day], c=r[0][\"d\"], d=1, e=[1], results=r))";
        let reply = "print(f(7, a=[\"y\", \"x\"], b=[ day ], c=r[0]['d'], d=1.0, e=(1,), g=len(r)))";
        assert_eq!(overlaps(gold, reply), [[1, 2, 2], [4, 5, 6]]);
    }

    #[test]
    fn plain_code_has_the_calls_of_its_tree() {
        let code = "r = f(a=['y', 'x'], b=day, c=r.search_results[0][\"d\"])\nprint(r)\nseek_information('When?', 1)";
        assert!(matches!(Code::parse(code).syntax, Syntax::Plain(_)));
        let by_tree = Calls::of(&python::parse(code).unwrap());
        assert_eq!(format!("{:?}", Calls::in_code(&Code::parse(code))), format!("{by_tree:?}"));
    }

    #[test]
    fn a_gold_call_takes_the_likest_reply_and_of_equals_the_outermost() {
        assert_eq!(overlaps("f(a=1)\nf(a=2)", "f(a=2)\nf(a=1)")[1], [2, 2, 2]);
        assert_eq!(overlaps("f(a=1)\nf(a=2)", "x = [f(a=2)]\nf(a=3)")[1], [1, 2, 2]);
    }

    #[test]
    fn a_repeated_keyword_keeps_its_last_value() {
        assert_eq!(overlaps("f(a=1)", "f(a=2, a=1)"), [[1, 1, 1], [1, 1, 1]]);
    }

    #[test]
    fn positional_questions_are_joined() {
        let code = "seek_information('When?')\nseek_information(query='Why?')\nseek_information(['Where?', 'x'])";
        assert_eq!(Calls::in_code(&Code::parse(code)).unwrap().question.unwrap(), "When? Where?");
    }
}
