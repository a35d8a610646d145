//! Swaps the names in Python, and leaves values, columns and variables as they are.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Parameter};
use ruff_text_size::{Ranged, TextRange};

use super::Aliases;
use crate::base::value::{Text, python};
use crate::engine::pack::BUILT_INS;
use crate::eval::chat::Dialect;

struct Swaps<'a> {
    aliases: &'a Aliases,
    certain: Vec<(TextRange, Text)>,
    /// The keywords of other calls, which may be passed on to a tool, each with its alias and its own name.
    passed_on: Vec<(TextRange, Text, Text)>,
    /// The parameters of the code's own functions.
    declared: Vec<Text>,
}

impl Aliases {
    /// Code that cannot be parsed stays as it is.
    pub fn in_code(&self, code: &str) -> String {
        let Some(Ok(statements)) = (!self.is_empty()).then(|| python::parse(code)) else { return code.to_owned() };
        let mut swaps = Swaps { aliases: self, certain: Vec::new(), passed_on: Vec::new(), declared: Vec::new() };
        swaps.visit_body(&statements);
        let Swaps { certain: mut all, passed_on, declared, .. } = swaps;
        all.extend(
            passed_on.into_iter().filter(|(_, alias, _)| !declared.contains(alias)).map(|(at, _, own)| (at, own)),
        );
        all.sort_by_key(|(range, _)| range.start());
        let (mut swapped, mut done) = (String::with_capacity(code.len()), 0);
        for (range, name) in all {
            swapped.extend([&code[done..range.start().to_usize()], name.as_str()]);
            done = range.end().to_usize();
        }
        swapped + &code[done..]
    }
}

impl Swaps<'_> {
    /// A key of a dict that may become a call's arguments. No column and no field has an alias's name.
    fn key(&mut self, key: &Expr) {
        let Expr::StringLiteral(text) = key else { return };
        let own = self.aliases.parameters.own(text.value.to_str());
        self.certain.extend(own.map(|own| (key.range(), format!("\"{own}\"").into())));
    }
}

impl<'t> Visitor<'t> for Swaps<'_> {
    fn visit_expr(&mut self, expr: &'t Expr) {
        let Aliases { tools, parameters, .. } = self.aliases;
        match expr {
            Expr::Call(call) => {
                let called = call.func.as_name_expr().map_or("", |name| name.id.as_str());
                let tool = tools.swap(called, Dialect::Code);
                for keyword in call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref()) {
                    let (name, range) = (keyword.as_str(), keyword.range());
                    if tool.is_some() {
                        self.certain.extend(parameters.swap(name, Dialect::Code).map(|other| (range, other.clone())));
                    } else if !BUILT_INS.contains(&called) {
                        self.passed_on.extend(parameters.own(name).map(|own| (range, name.into(), own.clone())));
                    }
                }
                if let Some(tool) = tool {
                    self.certain.push((call.func.range(), tool.clone()));
                    return self.visit_arguments(&call.arguments);
                }
            }
            Expr::Name(name) => self.certain.extend(tools.own(name.id.as_str()).map(|own| (name.range(), own.clone()))),
            Expr::Dict(dict) => dict.items.iter().filter_map(|item| item.key.as_ref()).for_each(|key| self.key(key)),
            Expr::Subscript(item) => self.key(&item.slice),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }

    fn visit_parameter(&mut self, parameter: &'t Parameter) {
        self.declared.push(parameter.name.as_str().into());
    }
}
