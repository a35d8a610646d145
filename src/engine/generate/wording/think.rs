//! The reasoning before a turn's plan: which tool, which values, and why a result is reused or fetched again.

use compact_str::ToCompactString;

use super::writer::Writer;
use crate::base::error::Result;
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{AssistantAct, PlannedTurn, Revision, Step, UserAct};

use crate::engine::pack::{GET_FROM_CACHE, ToolId};
use crate::engine::record::{Mention, Role};
use crate::engine::world::Arguments;

impl Writer<'_> {
    pub fn think(&mut self, planned: &PlannedTurn, mentions: &[Mention]) -> Result<String> {
        self.is_user = false;
        let thought = self.compose("the reasoning", |w| {
            w.reading(planned, mentions)
                && planned.steps.iter().all(|step| w.step(planned, step) && w.raw(" "))
                && planned.assistant_acts.iter().all(|act| w.holding_back(act))
        })?;
        Ok(thought.text)
    }

    fn wire(&mut self, value: &Value) -> bool {
        match value.items() {
            [Value::Text(text)] => self.verbatim(text),
            [only] => self.verbatim(&only.to_compact_string()),
            _ => self.verbatim(&value.to_compact_string()),
        }
    }

    fn wire_arguments(&mut self, tool: ToolId, arguments: &Arguments) -> bool {
        self.join(arguments, name!("join.comma"), |w, (at, value)| {
            w.verbatim(&w.pack.tools[tool].parameters[*at].name) && w.raw("=") && w.wire(value)
        })
    }

    /// What the user's words come to, before any step is taken.
    fn reading(&mut self, planned: &PlannedTurn, mentions: &[Mention]) -> bool {
        let mut told_today = false;
        for (place, mention) in mentions.iter().enumerate() {
            let twin = |at: Option<usize>| {
                mentions.get(at?).filter(|other| other.text == mention.text && other.slot != mention.slot)
            };
            let is_relative = mention.value.as_date().is_some() && mention.is_relative_date();
            let rule = match mention.role {
                Role::Superseded => name!("think.slip"),
                Role::Distractor => name!("think.aside"),
                Role::Used if is_relative && twin(place.checked_sub(1)).is_none() => name!("think.date"),
                Role::Used => continue,
            };
            let slots = scope!(|w|
                "text" => w.verbatim(&mention.text),
                "value" => w.wire(&mention.value),
                "end" => twin(Some(place + 1)).is_some_and(|end| w.wire(&end.value)),
                "today" => !told_today && w.wire(&Value::Date(w.today)),
                "weekday" => w.nth(name!("list.weekdays"), chrono::Datelike::weekday(&w.today).num_days_from_monday() as usize),
            );
            if !(self.say(rule, slots) && self.raw(" ")) {
                return false;
            }
            told_today |= rule == name!("think.date");
        }
        let rule = match &planned.user_acts[0] {
            UserAct::Chat { .. } => name!("think.chat"),
            UserAct::Decline(_) => name!("think.decline"),
            UserAct::Withdraw => name!("think.withdraw"),
            UserAct::Confirm => name!("think.confirmed"),
            UserAct::Retry { .. } => name!("think.retry"),
            UserAct::Answer(_) if planned.asks.is_empty() => name!("think.complete"),
            UserAct::Revert { .. } | UserAct::Recall(_) => name!("think.earlier"),
            UserAct::Revise { topic, revision } | UserAct::Relax { topic, revision } => {
                let (rule, at) = match revision {
                    Revision::Replace(stated) => (name!("think.replace"), stated.parameter),
                    Revision::Extend(stated) => (name!("think.extend"), stated.parameter),
                    Revision::Drop(at, _) => (name!("think.drop"), *at),
                };
                let name = &self.pack.tools[topic.need.tool].parameters[at].name;
                return self.say(rule, scope!(|w| "name" => w.verbatim(name))) && self.raw(" ");
            }
            _ => return true,
        };
        self.word(rule) && self.raw(" ")
    }

    fn step(&mut self, planned: &PlannedTurn, step: &Step) -> bool {
        let tool_name = |w: &mut Self, tool: ToolId| w.verbatim(&w.pack.tools[tool].name);
        let is_fetched = |key: &str| planned.calls.iter().any(|call| call.name == GET_FROM_CACHE && call.key == key);
        match step {
            Step::Call { tool, arguments, stale } => self.say(
                name!("think.call"),
                scope!(|w|
                    "tool" => tool_name(w, *tool),
                    "arguments" => w.wire_arguments(*tool, arguments),
                    "stale" => stale.as_ref().is_some_and(|key| w.verbatim(key)),
                    "cacheable" => w.pack.style.has_cache_tools && w.is_search(*tool),
                ),
            ),
            Step::Filter { tool, arguments, from } => self.say(
                name!("think.filter"),
                scope!(|w| "tool" => tool_name(w, *tool), "arguments" => w.wire_arguments(*tool, arguments), "key" => w.verbatim(from)),
            ),
            Step::Reuse(key) => self.say(name!("think.reuse"), scope!(|w| "key" => w.verbatim(key), "fetched" => is_fetched(key))),
            Step::Sort { key, column, ascending } => self.say(
                name!("think.sort"),
                scope!(|w| "key" => w.verbatim(key), "column" => w.verbatim(column), "ascending" => *ascending),
            ),
            Step::Pair { tool, keys } => self.say(
                name!("think.pair"),
                scope!(|w| "tool" => tool_name(w, *tool), "first" => w.verbatim(&keys[0]), "second" => w.verbatim(&keys[1])),
            ),
            Step::Shift { from, days, to } => self.say(
                name!("think.shift"),
                scope!(|w| "from" => w.wire(from), "to" => w.wire(to), "days" => w.count(days.abs()), "later" => *days > 0),
            ),
            Step::Cell { key, column, value } => self.say(
                name!("think.cell"),
                scope!(|w|
                    "key" => w.verbatim(key),
                    "column" => w.verbatim(column),
                    "value" => w.wire(value),
                    "fetched" => is_fetched(key),
                ),
            ),
        }
    }

    /// Why a call is not made yet.
    fn holding_back(&mut self, act: &AssistantAct) -> bool {
        let (rule, tool) = match act {
            AssistantAct::Question { tool, .. } => (name!("think.ask"), &self.pack.tools[*tool]),
            AssistantAct::Confirmation { tool, .. } => (name!("think.confirm"), &self.pack.tools[*tool]),
            _ => return true,
        };
        let slots = scope!(|w|
            "tool" => w.verbatim(&tool.name),
            "missing" => w.join(act.missing(), name!("join.and"), |w, at| w.verbatim(&tool.parameters[*at].name)),
        );
        self.say(rule, slots) && self.raw(" ")
    }
}
