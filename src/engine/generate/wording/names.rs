//! Has the gold pass a name as it was said, where the locale writes names in a script of its own. Nobody could know how
//! the records spell it, and the tools take either.

use super::writer::Writer;
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::PlannedTurn;
use crate::engine::pack::{Kind, KindId, Locale, Pack, Type};
use crate::engine::session::Term;

/// The kinds that hold such names. Places, by which an entity's rows are laid out, have one well-known spelling.
pub(super) fn kinds(pack: &Pack, locale: &Locale) -> Vec<KindId> {
    let placed = pack.entities.iter().filter(|entity| !entity.partition.is_empty());
    let is_name = |kind: &KindId| {
        let Kind { ty, listed, free, verbatim, .. } = pack.kinds[*kind];
        let mut letters = locale.spoken[*kind].values().flatten().flat_map(|form| form.chars());
        ty == Type::Text
            && !(listed || free || verbatim)
            && letters.any(|letter| letter.is_alphabetic() && !letter.is_ascii())
            && placed.clone().all(|entity| entity.columns.iter().all(|column| column.kind != *kind))
    };
    pack.kinds.keys().filter(is_name).collect()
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

    fn name_kind(&self, tool: &str, parameter: &str) -> Option<KindId> {
        let tool = &self.pack.tools[self.pack.tool(tool)?];
        Some(tool.parameters[tool.parameter(parameter)?].kind).filter(|kind| self.lexicon.names.contains(kind))
    }

    /// To be called once the turn has been worded.
    pub fn pass_names_as_said(&self, planned: &mut PlannedTurn) {
        if self.lexicon.names.is_empty() {
            return;
        }
        planned.plan.edit(&mut |_, term| {
            let Term::Call { name, named, .. } = term else { return };
            for (parameter, term) in named {
                if let (Some(kind), Term::Literal(value)) = (self.name_kind(name, parameter), term) {
                    *value = self.as_said(kind, value);
                }
            }
        });
        for call in &mut planned.calls {
            let Value::Object(given) = &call.arguments else { continue };
            let given = given.iter().map(|(parameter, value)| {
                let kind = self.name_kind(&call.name, parameter);
                (parameter.clone(), kind.map_or_else(|| value.clone(), |kind| self.as_said(kind, value)))
            });
            call.arguments = Value::Object(given.collect());
        }
    }
}
