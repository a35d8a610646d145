//! The parameters and columns that a dialogue has no use for. A lean training row lacks most of them.

use serde_json::Value as Json;

use super::{Dialect, Message};
use crate::base::random::hash;
use crate::base::value::Text;
use crate::engine::pack::{Action, Comparison, Locale, Pack, Parameter, ToolId, Type};
use crate::engine::record::Dialogue;

/// How many optional parameters a tool keeps that the dialogue does not use.
const SPARE: usize = 2;

pub struct Lean<'l> {
    pack: &'l Pack,
    locale: &'l Locale,
    dialogue: &'l Dialogue,
    /// The dialogue as JSON. A name that is nowhere in it is not passed, asked for, told of or reasoned about.
    record: String,
}

/// A place on the map, which nobody says.
pub fn is_coordinate(column: &str) -> bool {
    column.split('_').any(|word| word == "latitude" || word == "longitude")
}

impl<'l> Lean<'l> {
    pub fn new(pack: &'l Pack, locale: &'l Locale, dialogue: &'l Dialogue) -> Self {
        Self { pack, locale, dialogue, record: serde_json::to_string(dialogue).expect("a record is JSON") }
    }

    /// The parameters that the tools do not list. Those in `kept` stay.
    pub fn hidden(&self, offered: &[ToolId], kept: &[Text], dialect: Dialect, seed: u64) -> Vec<(ToolId, Text)> {
        let mut hidden = Vec::new();
        for &tool in offered.iter().filter(|tool| self.pack.tools[**tool].original.is_none()) {
            let search = if let Action::Filter { search } = self.pack.tools[tool].action { search } else { tool };
            hidden.extend(self.idle(search, kept, seed).into_iter().map(|parameter| (tool, parameter.name.clone())));
            // In code a filter only points at its search's parameters. As a schema it would repeat the required ones.
            if search != tool && dialect == Dialect::Calls {
                let calls = self.dialogue.turns.iter().flat_map(|turn| &turn.calls);
                let calls = calls.filter(|call| call.name == self.pack.tools[tool].name);
                let is_passed =
                    |name: &Text| kept.contains(name) || calls.clone().any(|call| call.arguments.field(name).is_some());
                let required = self.pack.tools[search]
                    .parameters
                    .iter()
                    .filter(|known| known.is_required() && known.at.is_empty());
                hidden.extend(required.filter(|known| !is_passed(&known.name)).map(|known| (tool, known.name.clone())));
            }
        }
        hidden
    }

    /// The optional parameters that neither the dialogue nor a description that stays speaks of, but for a few.
    fn idle(&self, id: ToolId, kept: &[Text], seed: u64) -> Vec<&'l Parameter> {
        let (tool, words) = (&self.pack.tools[id], &self.locale.words);
        let (mut shown, mut idle): (Vec<&Parameter>, Vec<_>) = tool.parameters.iter().partition(|parameter| {
            let acts_unasked = parameter.default.is_some() || parameter.context.is_some();
            let is_used = kept.contains(&parameter.name) || self.record.contains(parameter.name.as_str());
            parameter.is_required() || acts_unasked || is_used || !parameter.at.is_empty()
        });
        idle.sort_by_key(|parameter| hash(seed, &parameter.name));
        shown.extend(idle.drain(..SPARE.min(idle.len())));
        let filter = if let Action::Search { filter, .. } = tool.action { filter } else { None };
        let family =
            filter.into_iter().chain([id]).filter_map(|tool| words.tool.get(self.pack.tools[tool].name.as_str()));
        let descriptions: String = family.map(|words| words.description.as_str()).collect();
        let needs = |one: &Parameter, other: &Parameter, quoted: &str| {
            matches!(one.comparison, Comparison::AtMostBy { by, .. } if tool.parameters[by].name == other.name)
                || words.of_parameter(self.pack, id, &one.name).iter().any(|words| words.description.contains(quoted))
        };
        while let Some(at) = idle.iter().position(|other| {
            let quoted = format!("`{}`", other.name);
            descriptions.contains(&quoted) || shown.iter().any(|one| needs(one, other, &quoted))
        }) {
            shown.push(idle.remove(at));
        }
        idle
    }

    /// Takes the idle columns out of the rows in a tool's message: coordinates, and those of yes-or-no parameters.
    pub fn thin(&self, message: &mut Message, offered: &[ToolId]) {
        let Message::Tool { content, .. } = message else { return };
        let Ok(mut shown) = serde_json::from_str::<Json>(content) else { return };
        let Some(Json::Array(rows)) = shown.get_mut("rows") else { return };
        let is_idle_flag = |name: &str| {
            let tests = offered.iter().map(|tool| &self.pack.tools[*tool]).flat_map(|tool| {
                let columns = &self.pack.entities[tool.entity].columns;
                tool.parameters
                    .iter()
                    .filter(move |known| known.comparison.column().is_some_and(|at| columns[at].name == name))
            });
            let mut tests = tests.peekable();
            tests.peek().is_some()
                && tests.all(|known| {
                    self.pack.kinds[known.kind].ty == Type::Boolean && !self.record.contains(known.name.as_str())
                })
        };
        let mut idle: Vec<String> =
            rows.iter().filter_map(Json::as_object).flat_map(|row| row.keys().cloned()).collect();
        idle.sort_unstable();
        idle.dedup();
        idle.retain(|name| (is_coordinate(name) || is_idle_flag(name)) && !self.record.contains(name));
        if !idle.is_empty() {
            rows.iter_mut().filter_map(Json::as_object_mut).for_each(|row| row.retain(|name, _| !idle.contains(name)));
            *content = shown.to_string();
        }
    }
}
