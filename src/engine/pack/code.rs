//! The Python in which a pack says how an assistant finds something out, or carries an errand out.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprCall, Stmt};
use ruff_text_size::Ranged;

use super::expression::{Compiler, Known, Local};
use super::{FindId, Pack, ToolId};
use crate::base::error::{Error, Result};
use crate::base::value::{Text, python};

#[derive(Debug, Default)]
pub struct Code {
    pub lines: Vec<Line>,
    /// The finds that it reads, in the pack's order.
    pub needs: Vec<FindId>,
}

#[derive(Debug)]
pub enum Line {
    Plain(String),
    Call(CallLine),
}

/// `name = tool(…)` or `name = [tool(…) for item in items]`. A write needs no name.
#[derive(Debug)]
pub struct CallLine {
    pub target: Option<Text>,
    pub tool: ToolId,
    pub call: String,
    /// The loop's variable, and what it goes over.
    pub each: Option<[String; 2]>,
    /// An expression for the arguments of each call that it makes, as a list of objects.
    pub arguments: String,
}

#[derive(Default)]
struct Names(Vec<Text>);

impl<'a> Visitor<'a> for Names {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.extend(expr.as_name_expr().map(|name| Text::from(name.id.as_str())));
        visitor::walk_expr(self, expr);
    }
}

fn names(expr: &Expr) -> Vec<Text> {
    let mut names = Names::default();
    names.visit_expr(expr);
    names.0
}

impl Code {
    /// `finds` are those that it may read, and `said` the other names at hand.
    pub(super) fn read(source: &str, finds: &[Text], said: &[Text], pack: &Pack) -> Result<Self> {
        let statements = python::parse(source).map_err(|unparsed| match unparsed {
            python::Unparsed::Syntax(why) | python::Unparsed::Limit(why) => {
                Error::new(format!("this is not Python: {why}"))
            }
        })?;
        let mut locals: Vec<Local> = finds.iter().chain(said).map(|name| Local::given(name, Known::Any)).collect();
        let mut code = Self::default();
        for statement in &statements {
            let (target, value) = match statement {
                Stmt::Assign(assign) if assign.targets.len() == 1 => (Some(&assign.targets[0]), &*assign.value),
                Stmt::Expr(statement) => (None, &*statement.value),
                _ => return Err(Error::new("a line of an errand's code is an assignment or a call")),
            };
            code.needs.extend(
                names(value).iter().filter_map(|name| finds.iter().position(|find| find == name)).map(FindId::new),
            );
            let line = CallLine::read(source, target, value, pack)?;
            let tested = line.as_ref().map_or(&source[value.range()], |line| line.arguments.as_str());
            Compiler::for_code(pack, &locals).compile(tested)?;
            code.lines.push(line.map_or_else(|| Line::Plain(source[statement.range()].to_owned()), Line::Call));
            locals.extend(target.map(names).unwrap_or_default().iter().map(|name| Local::given(name, Known::Any)));
        }
        code.needs.sort_unstable();
        code.needs.dedup();
        Ok(code)
    }

    pub fn tools(&self) -> impl Iterator<Item = ToolId> + '_ {
        self.lines.iter().filter_map(|line| if let Line::Call(call) = line { Some(call.tool) } else { None })
    }
}

impl CallLine {
    fn read(source: &str, target: Option<&Expr>, value: &Expr, pack: &Pack) -> Result<Option<Self>> {
        let text = |expr: &Expr| source[expr.range()].to_owned();
        let (called, each) = match value {
            Expr::ListComp(list) if list.generators.len() == 1 && list.generators[0].ifs.is_empty() => {
                (&*list.elt, Some([text(&list.generators[0].target), text(&list.generators[0].iter)]))
            }
            _ => (value, None),
        };
        let tool = |call: &ExprCall| pack.tool(&call.func.as_name_expr()?.id);
        let Some((call, tool)) = called.as_call_expr().and_then(|call| Some((call, tool(call)?))) else {
            return Ok(None);
        };
        let declared = &pack.tools[tool];
        if !call.arguments.args.is_empty()
            || !declared.is_intent()
            || target.is_some_and(|target| !target.is_name_expr())
        {
            return Err(Error::new("a call is written `name = tool(parameter=value)`"));
        }
        let mut fields = Vec::new();
        for keyword in &call.arguments.keywords {
            let name = keyword.arg.as_ref().map_or("", |name| name.as_str());
            if !declared.nests && declared.parameter(name).is_none() {
                return Err(Error::unknown("parameter", name, declared.parameters.iter().map(|known| &known.name)));
            }
            fields.push(format!("\"{name}\": {}", text(&keyword.value)));
        }
        let over = each.as_ref().map_or(String::new(), |[item, items]| format!(" for {item} in {items}"));
        let (target, arguments) =
            (target.map(|target| text(target).into()), format!("[{{{}}}{over}]", fields.join(", ")));
        Ok(Some(Self { target, tool, call: text(called), each, arguments }))
    }
}
