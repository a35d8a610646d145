//! Has the gold pass a name as it was said, where the locale writes names in a script of its own. Nobody could know how
//! the records spell it, and the tools take either.

use super::writer::Writer;
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::PlannedTurn;
use crate::engine::pack::{Kind, KindId, Locale, Pack, Tool, ToolId, Type};
use crate::engine::session::Term;

/// The kinds that hold such names, and the tools that take any.
pub(super) struct Names {
    kinds: Vec<KindId>,
    tools: Vec<ToolId>,
}

/// Places, by which an entity's rows are laid out, have one well-known spelling.
pub(super) fn names(pack: &Pack, locale: &Locale) -> Names {
    let placed = pack.entities.iter().filter(|entity| !entity.partition.is_empty());
    let is_name = |kind: &KindId| {
        let Kind { ty, listed, free, verbatim, .. } = pack.kinds[*kind];
        let mut letters = locale.spoken[*kind].values().flatten().flat_map(|form| form.chars());
        ty == Type::Text
            && !(listed || free || verbatim)
            && placed.clone().all(|entity| entity.columns.iter().all(|column| column.kind != *kind))
            && letters.any(|letter| !letter.is_ascii() && letter.is_alphabetic())
    };
    let kinds: Vec<KindId> = pack.kinds.keys().filter(is_name).collect();
    let takes_any =
        |tool: &ToolId| pack.tools[*tool].parameters.iter().any(|parameter| kinds.contains(&parameter.kind));
    let tools = pack.tools.keys().filter(takes_any).collect();
    Names { kinds, tools }
}

impl Writer<'_> {
    fn as_said(&self, kind: KindId, value: &Value) -> Value {
        if let Value::List(items) = value {
            return items.iter().map(|item| self.as_said(kind, item)).collect();
        }
        let forms = self.recipe.locale.spoken[kind].get(value).into_iter().flatten();
        let said = forms.filter(|form| self.heard.contains(form.as_str())).max_by_key(|form| form.len());
        said.map_or_else(|| value.clone(), |form| Value::Text(form.clone()))
    }

    fn name_kind(&self, tool: &Tool, parameter: &str) -> Option<KindId> {
        Some(tool.parameters[tool.parameter(parameter)?].kind).filter(|kind| self.lexicon.names.kinds.contains(kind))
    }

    /// The tool of this name, if it takes any such names.
    fn taking_names(&self, tool: &str) -> Option<&Tool> {
        let tool = self.pack.tool(tool).filter(|tool| self.lexicon.names.tools.contains(tool))?;
        Some(&self.pack.tools[tool])
    }

    /// To be called once the turn has been worded.
    pub fn pass_names_as_said(&self, planned: &mut PlannedTurn) {
        if self.lexicon.names.tools.is_empty() {
            return;
        }
        planned.plan.edit(&mut |_, term| {
            let Term::Call { name, named, .. } = term else { return };
            let Some(tool) = self.taking_names(name) else { return };
            for (parameter, term) in named {
                if let (Some(kind), Term::Literal(value)) = (self.name_kind(tool, parameter), term) {
                    *value = self.as_said(kind, value);
                }
            }
        });
        for call in &mut planned.calls {
            let (Some(tool), Value::Object(given)) = (self.taking_names(&call.name), &call.arguments) else { continue };
            let given = given.iter().map(|(parameter, value)| {
                let kind = self.name_kind(tool, parameter);
                (parameter.clone(), kind.map_or_else(|| value.clone(), |kind| self.as_said(kind, value)))
            });
            call.arguments = Value::Object(given.collect());
        }
    }
}
