//! `prelude.py`, cut into its definitions, so that a run compiles only those that it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprName, Parameter, Stmt};
use ruff_text_size::Ranged;

use crate::base::value::python;

const SOURCE: &str = include_str!("prelude.py");
/// The prelude shares its globals with code that may say `type = "Art"`, so it reaches built-ins under this prefix.
const BUILTIN: &str = "_python_";

struct Definition {
    source: String,
    needs: Vec<String>,
}

static DEFINITIONS: LazyLock<BTreeMap<String, Definition>> = LazyLock::new(|| {
    let statements = python::parse(SOURCE).expect("the prelude is valid Python");
    statements.iter().filter_map(|statement| Some((defined_name(statement)?.into(), define(statement)))).collect()
});

fn defined_name(statement: &Stmt) -> Option<&str> {
    match statement {
        Stmt::FunctionDef(function) => Some(&function.name),
        Stmt::ClassDef(class) => Some(&class.name),
        Stmt::AnnAssign(assignment) => Some(&assignment.target.as_name_expr()?.id),
        Stmt::Import(import) => Some(import.names[0].asname.as_ref()?),
        _ => None,
    }
}

fn define(statement: &Stmt) -> Definition {
    let mut names = Names::default();
    names.visit_stmt(statement);
    names.read.retain(|name| !names.bound.contains(name.id.as_str()));
    names.read.sort_by_key(Ranged::start);
    let mut definition = Definition { source: String::new(), needs: Vec::new() };
    let mut copied = statement.start().to_usize();
    for name in names.read {
        let prefix = if name.id.starts_with('_') { "" } else { BUILTIN };
        definition.source.extend([&SOURCE[copied..name.start().to_usize()], prefix]);
        definition.needs.push(format!("{prefix}{}", name.id));
        copied = name.start().to_usize();
    }
    definition.source.push_str(&SOURCE[copied..statement.end().to_usize()]);
    definition
}

#[derive(Default)]
struct Names<'a> {
    read: Vec<&'a ExprName>,
    bound: BTreeSet<&'a str>,
}

impl<'a> Visitor<'a> for Names<'a> {
    fn visit_annotation(&mut self, _: &'a Expr) {}

    fn visit_parameter(&mut self, parameter: &'a Parameter) {
        self.bound.insert(&parameter.name);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if name.ctx.is_load() => self.read.push(name),
            Expr::Name(name) => _ = self.bound.insert(&name.id),
            _ => visitor::walk_expr(self, expr),
        }
    }
}

pub fn defines(name: &str) -> bool {
    DEFINITIONS.contains_key(name)
}

/// Whether the prelude has any member of this module.
pub fn has_module(module: &str) -> bool {
    let prefix = format!("_{module}__");
    DEFINITIONS.keys().any(|name| name.starts_with(&prefix))
}

/// The source of these definitions, each after those that it needs.
pub fn source<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    fn add<'a>(name: &'a str, added: &mut BTreeSet<&'a str>, out: &mut String) {
        if !added.insert(name) {
            return;
        }
        if let Some(builtin) = name.strip_prefix(BUILTIN) {
            return out.extend([name, " = ", builtin, "\n"]);
        }
        let definition = &DEFINITIONS[name];
        definition.needs.iter().for_each(|need| add(need, added, out));
        out.extend([&definition.source, "\n"]);
    }
    let (mut added, mut out) = (BTreeSet::new(), String::new());
    names.into_iter().for_each(|name| add(name, &mut added, &mut out));
    out
}
