//! How the assistant tells of a search: how many rows it has found, and the first of them.

use std::borrow::Cow;
use std::ops::Range;

use super::requests::{Asked, Number};
use super::rows::Shown;
use super::writer::Writer;
use crate::base::value::Value;
use crate::engine::generate::scenario::Want;
use crate::engine::generate::scenario::acts::{AssistantAct, Found, PlannedTurn, Stated, Step, UserAct, restate};
use crate::engine::pack::{ColumnId, Comparison, Order, ToolId};
use crate::engine::world::argument;

impl Writer<'_> {
    pub(super) fn rows(
        &mut self,
        planned: &PlannedTurn,
        found: &Found,
        order: Option<Order>,
        listed: Range<usize>,
        naming: Option<ColumnId>,
    ) -> bool {
        let (shown, tool, count) = (Shown::of(found, 0), found.tool, found.result.rows.len());
        let limits =
            found.arguments.iter().filter_map(|(at, _)| match self.pack.tools[tool].parameters[*at].comparison {
                Comparison::AtMost(column) | Comparison::AtLeast(column) | Comparison::Between(column) => Some(column),
                _ => None,
            });
        let summed = planned
            .assistant_acts
            .iter()
            .filter_map(|act| if let AssistantAct::Total { column, .. } = act { Some(*column) } else { None });
        let mut cares = self.varied(found);
        cares.extend([naming, order.map(|order| order.column)].into_iter().flatten());
        cares.extend(limits);
        cares.extend(summed);
        cares.sort_unstable();
        cares.dedup();
        let (said, are_look_alikes) = (
            &planned.user_acts[planned.user_acts.len() - 1],
            planned.assistant_acts.iter().any(|act| matches!(act, AssistantAct::Which(_))),
        );
        let wish = match said {
            UserAct::Narrow { stated, .. } => &stated[..],
            UserAct::Agree(_, stated) => stated.as_slice(),
            UserAct::Fallback { second, is_needed: true, .. } if count > 0 => std::slice::from_ref(second),
            UserAct::Fallback { first, .. } => std::slice::from_ref(first),
            _ => &[],
        };
        let step = planned.thoughts.iter().find_map(|thought| match &thought.step {
            Step::Call { tool: called, arguments, stale, .. } if *called == tool && arguments == shown.arguments => {
                Some(stale.is_some())
            }
            _ => None,
        });
        // A count that leaves a constraint unsaid would pass for that of all rows.
        let stated = if step.is_some() { restate(&self.pack.tools[tool], shown.arguments) } else { Vec::new() };
        let asked = Asked { tool, stated: &stated, link: None };
        let is_filter = |stated: &&Stated| {
            let parameter = &self.pack.tools[tool].parameters[stated.parameter];
            !parameter.is_required() && parameter.comparison != Comparison::None
        };
        let filters = stated.iter().filter(is_filter).count();
        let sought = |w: &mut Self, number: Number| {
            step.is_some() && filters == 1 && w.with_names(|w| w.in_own_voice(|w| w.noun_phrase(asked, number, true)))
        };
        let declared = &self.pack.tools[tool];
        let page = || {
            let limit = declared.parameters.iter_enumerated().find(|(_, parameter)| parameter.limits);
            let limit = limit.and_then(|(at, parameter)| argument(shown.arguments, at).or(parameter.default.as_ref()));
            limit.and_then(Value::as_i64).map(|most| most as usize).or(declared.page_size)
        };
        let row = |w: &mut Self, place: usize| w.row(Shown::of(found, place), order, &cares);
        let item = |w: &mut Self, place: usize| {
            let slots = scope!(|w| "number" => w.count(place as i64 + 1), "row" => w.capitalised(|w| row(w, place)), "last" => place + 1 == listed.end);
            w.say(name!("assistant.item"), slots)
        };
        let slots = scope!(|w|
            "count" => w.count(count as i64),
            "count_word" => count < 10 && w.number_word(count as i64),
            "noun" => w.noun(tool, Number::Singular),
            "nouns" => w.noun(tool, Number::Plural),
            "details" => step.is_some() && filters == 0 && w.with_names(|w| w.in_own_voice(|w| w.required_details(asked))),
            "sought" => sought(w, Number::Plural),
            "sought_one" => sought(w, Number::Singular),
            "wished" => w.wished(tool, wish),
            "fallen_back" => matches!(said, UserAct::Fallback { is_needed: true, .. }) && count > 0,
            "counted" => matches!(said, UserAct::Narrow { want: Want::Count, .. } | UserAct::Request { want: Want::Count, .. }),
            "summed" => planned.assistant_acts.iter().any(|act| matches!(act, AssistantAct::Total { .. })),
            "row" => row(w, 0),
            "other" => row(w, 1),
            "list" => w.with_years_alike(|w| listed.clone().all(|place| item(w, place))),
            "by" => order.is_some_and(|order| w.order(tool, order, false)),
            "all_listed" => count == listed.end,
            "full_page" => page() == Some(count),
            "numbered" => listed.end > 1,
            "shopping" => w.is_on_offer(tool),
            "narrowed" => matches!(said, UserAct::Narrow { .. } | UserAct::Agree(_, Some(_))) || matches!(said, UserAct::Fallback { .. }),
            "changed" => matches!(said, UserAct::Revise { .. } | UserAct::Relax { .. } | UserAct::Shift { .. } | UserAct::Agree(_, None)),
            "again" => step.is_none() && matches!(said, UserAct::Revert { .. } | UserAct::Recall(_)),
            "refreshed" => step == Some(true) && matches!(said, UserAct::Recall(_)),
            "several" => planned.answers.len() > 1 || !planned.asks.is_empty(),
        );
        let rule = match (count, order) {
            _ if listed.start > 0 => name!("assistant.more"),
            _ if are_look_alikes => name!("assistant.look_alikes"),
            (0, _) => name!("assistant.none"),
            (1, _) => name!("assistant.one"),
            (_, Some(_)) => name!("assistant.sorted"),
            (_, None) => name!("assistant.many"),
        };
        [name!("assistant.one"), name!("assistant.many")].contains(&rule) && self.say(name!("phrase.rows"), slots)
            || self.say(rule, slots)
    }

    /// What the user has just asked for of a list, as a noun phrase.
    fn wished(&mut self, tool: ToolId, stated: &[Stated]) -> bool {
        let stated: Cow<[Stated]> = match stated.iter().any(|one| one.slip.is_some()) {
            true => stated.iter().map(|one| Stated { slip: None, ..one.clone() }).collect(),
            false => stated.into(),
        };
        let asked = Asked { tool, stated: &stated, link: None };
        !stated.is_empty() && self.in_own_voice(|w| w.noun_phrase(asked, Number::Plural, true))
    }

    /// The columns in which the rows of a search differ because it has several values for them.
    pub(super) fn varied(&self, found: &Found) -> Vec<ColumnId> {
        let several = found.arguments.iter().filter(|(_, value)| value.items().len() > 1);
        let tested = several.map(|(at, _)| &self.pack.tools[found.tool].parameters[*at]);
        let worded = tested.filter(|parameter| parameter.choices.is_empty());
        worded
            .filter_map(|parameter| if let Comparison::Equal(at) = parameter.comparison { Some(at) } else { None })
            .collect()
    }
}
