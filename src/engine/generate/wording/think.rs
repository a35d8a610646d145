//! The reasoning before a turn's plan: which tool, which values, and why a result is reused or fetched again.

use super::requests::Number;
use super::values::with_wire;
use super::writer::Writer;
use crate::base::error::Result;
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::acts::{Check, PlannedTurn, Revision, Step, Thought, UserAct};
use crate::engine::pack::{Parameter, ParameterId, Required, ToolId};
use crate::engine::record::{Mention, MentionForm, Move, Role};
use crate::engine::session::Relation;
use crate::engine::world::Arguments;

/// Few turns' reasoning has more bytes.
const USUAL_SIZE: usize = 448;
const WHAT: &str = "the reasoning";

/// A turn's reasoning in both dialects.
pub struct Reasoning {
    /// Before the plan, when no row has been seen.
    pub whole: String,
    /// Before each step of the calls, and then before the closing text.
    pub by_step: Vec<String>,
}

/// What has been said once is not said again.
fn add(text: &mut String, sentences: &str) {
    let Some(&first) = sentences.as_bytes().first() else { return };
    let starts = &text.as_bytes()[..(text.len() + 1).saturating_sub(sentences.len())];
    if memchr::memchr_iter(first, starts).any(|at| text[at..].starts_with(sentences)) {
        return;
    }
    if text.is_empty() {
        *text = String::with_capacity(USUAL_SIZE);
    } else {
        text.push(' ');
    }
    text.push_str(sentences);
}

/// Whether a step speaks of a value from a row, which only the calls dialect gets to see.
fn reads_a_row(step: &Step) -> bool {
    match step {
        Step::Shift { is_read, .. } => *is_read,
        Step::Cell(_)
        | Step::InView(_)
        | Step::Count { .. }
        | Step::Sum { .. }
        | Step::If { .. }
        | Step::Test { .. }
        | Step::Rule { is_settled: false, .. } => true,
        _ => false,
    }
}

impl Writer<'_> {
    /// With no cache among the tools, a model may be shown no key to call a result by.
    pub(super) fn result_name(&mut self, key: &str) -> bool {
        if self.pack.style.has_cache_tools { self.verbatim(key) } else { self.say(name!("think.result"), scope!(|_w|)) }
    }

    pub fn think(&mut self, planned: &PlannedTurn, mentions: &[Mention]) -> Result<Reasoning> {
        self.is_user = false;
        let steps = planned.calls.last().map_or(0, |call| call.step);
        let (mut whole, mut by_step) = (String::new(), Vec::from_iter((0..=steps).map(|_| String::new())));
        let reading = self.compose(WHAT, |w| w.reading(planned, mentions))?;
        add(&mut whole, reading);
        add(&mut by_step[0], reading);
        let mut otherwise = None;
        for Thought { step, calls, after, is_untaken } in &planned.thoughts {
            let unseen = self.compose(WHAT, |w| match step {
                Step::Otherwise => otherwise.is_none_or(|rule| w.word(rule)),
                _ => w.step(step, false),
            })?;
            match step {
                Step::If { check: Check::LookAlikes(_), .. } => otherwise = Some(name!("think.if_one")),
                Step::If { .. } => otherwise = Some(name!("think.otherwise")),
                Step::Test { .. } | Step::Otherwise => otherwise = None,
                _ => {}
            }
            // Code has no need to fetch what it holds.
            add(&mut whole, if matches!(step, Step::Fetch(_)) { "" } else { unseen });
            if !is_untaken {
                let steps_before = planned.calls.get(*calls).map_or(steps, |next| next.step - 1).max(*after);
                let seen = if reads_a_row(step) { self.compose(WHAT, |w| w.step(step, true))? } else { unseen };
                add(&mut by_step[steps_before as usize], seen);
            }
        }
        self.has_refused = planned.moves.contains(&Move::Forbidden);
        let taken = planned.thoughts.iter().filter(|thought| !thought.is_untaken);
        self.explained.extend(taken.filter_map(|thought| match thought.step {
            Step::Call { tool, is_lookup: false, .. } | Step::Ask { tool, .. } | Step::Confirm(tool) => Some(tool),
            _ => None,
        }));
        self.called.extend(planned.calls.iter().filter_map(|call| self.pack.tool(&call.name)));
        Ok(Reasoning { whole, by_step })
    }

    pub(super) fn wire(&mut self, value: &Value) -> bool {
        with_wire(if let [only] = value.items() { only } else { value }, |wire| self.verbatim(wire))
    }

    /// The names of some of a call's parameters, with a period as one.
    fn wire_names(&mut self, tool: ToolId, arguments: &Arguments, wanted: impl Fn(&Parameter) -> bool) -> bool {
        let declared = &self.pack.tools[tool];
        let is_named = |at: &ParameterId| {
            let parameter = &declared.parameters[*at];
            wanted(parameter) && parameter.context.is_none() && declared.period.is_none_or(|[_, end]| end != *at)
        };
        let named = arguments.iter().map(|(at, _)| *at).filter(is_named);
        self.join(named, name!("join.and"), |w, at| w.wire_name(tool, at))
    }

    pub(super) fn purpose(&mut self, tool: ToolId) -> bool {
        let purpose = &self.lexicon.tools[tool].purpose;
        !purpose.is_empty() && self.verbatim(purpose)
    }

    /// Why it is this tool. That is said once in a dialogue.
    fn choice(&mut self, tool: ToolId) -> bool {
        let rival = self.mix.rivals.iter().find(|(own, _)| *own == tool).map(|(_, rival)| *rival);
        let slots = scope!(|w|
            "tool" => w.verbatim(&w.pack.tools[tool].name),
            "purpose" => w.purpose(tool),
            "rival" => rival.is_some_and(|rival| w.verbatim(&w.pack.tools[rival].name)),
            "rival_purpose" => rival.is_some_and(|rival| w.purpose(rival)),
        );
        !self.explained.contains(&tool) && self.say(name!("think.choice"), slots)
    }

    /// A parameter, or the whole period that it starts.
    fn wire_name(&mut self, tool: ToolId, at: ParameterId) -> bool {
        let tool = &self.pack.tools[tool];
        let name = |w: &mut Self, at: ParameterId| w.verbatim(&tool.parameters[at].name);
        match tool.period {
            Some([start, end]) if start == at => {
                self.say(name!("think.period"), scope!(|w| "start" => name(w, start), "end" => name(w, end)))
            }
            _ => name(self, at),
        }
    }

    /// A required parameter, or all of those of which one is required.
    fn needed_name(&mut self, tool: ToolId, at: ParameterId) -> bool {
        let parameters = &self.pack.tools[tool].parameters;
        let need = parameters[at].need();
        let serves = |other: &ParameterId| {
            *other == at || !matches!(need, Required::Yes | Required::No) && parameters[*other].need() == need
        };
        self.join(parameters.keys().filter(serves), name!("join.either"), |w, at| w.wire_name(tool, at))
    }

    /// What the user's words come to, before any step is taken.
    fn reading(&mut self, planned: &PlannedTurn, mentions: &[Mention]) -> bool {
        let mut told_today = false;
        for (place, mention) in mentions.iter().enumerate() {
            let is_twin =
                |other: &&Mention| other.text == mention.text && other.form == mention.form && other.role == Role::Used;
            // Only a period has two values for one phrase.
            let end = mentions.get(place + 1).filter(is_twin).filter(|end| end.value != mention.value);
            let is_relative = mention.value.as_date().is_some() && mention.is_relative_date();
            let rule = match mention.role {
                Role::Superseded => name!("think.slip"),
                Role::Distractor => name!("think.aside"),
                Role::Used if is_relative && !mentions[..place].iter().any(|other| is_twin(&other)) => {
                    name!("think.date")
                }
                // Where the words do not show the parameter, finding it is the work.
                Role::Used if mention.has_form(MentionForm::Implied) => name!("think.implied"),
                Role::Used if mention.has_form(MentionForm::Span) => name!("think.span"),
                Role::Used | Role::Contingent => continue,
            };
            let slots = scope!(|w|
                "text" => w.verbatim(&mention.text),
                "value" => w.wire(&mention.value),
                "name" => w.verbatim(&mention.slot),
                "end" => end.is_some_and(|end| w.wire(&end.value)),
                "today" => !told_today && w.wire(&Value::Date(w.today)),
                "weekday" => w.nth(name!("list.weekdays"), chrono::Datelike::weekday(&w.today).num_days_from_monday() as usize),
            );
            if !(self.say(rule, slots) && self.raw(" ")) {
                return false;
            }
            told_today |= rule == name!("think.date");
        }
        if let UserAct::Indifferent(tool, at) = planned.user_acts[0] {
            _ = self.say(name!("think.indifferent"), scope!(|w| "name" => w.wire_name(tool, at))) && self.raw(" ");
        }
        let rule = match &planned.user_acts[planned.user_acts.len() - 1] {
            UserAct::Chat { .. } if matches!(planned.user_acts[0], UserAct::Accept(_)) => name!("think.accepted"),
            UserAct::Agree(tool, Some(stated)) => {
                return self.say(name!("think.agreed"), scope!(|w| "name" => w.wire_name(*tool, stated.parameter)))
                    && self.raw(" ");
            }
            UserAct::Agree(_, None) => name!("think.given_up"),
            UserAct::Best { topic, order } => {
                return self.say(name!("think.best"), scope!(|w| "best" => w.order(topic.need.tool, *order, true)))
                    && self.raw(" ");
            }
            UserAct::Alternative { order: Some(_), .. } => name!("think.next"),
            UserAct::Alternative { order: None, .. } => name!("think.more"),
            UserAct::Inquire { .. } => name!("think.inquiry"),
            UserAct::Clarify(..) => name!("think.clarified"),
            UserAct::Chat { .. } => name!("think.chat"),
            UserAct::Decline(_) => name!("think.decline"),
            UserAct::Withdraw => name!("think.withdraw"),
            UserAct::Claim(_) => name!("think.claim"),
            UserAct::Insist => name!("think.insist"),
            UserAct::Confirm => name!("think.confirmed"),
            UserAct::Retry { .. } if self.has_refused => name!("think.offer_taken"),
            UserAct::Retry { .. } => name!("think.retry"),
            UserAct::Answer(_) if planned.asks.is_empty() => name!("think.complete"),
            UserAct::Revert { .. } | UserAct::Recall(_) => name!("think.earlier"),
            UserAct::Revise { topic, revision } | UserAct::Relax { topic, revision } => {
                let (rule, at) = match revision {
                    Revision::Replace(stated) => (name!("think.replace"), stated.parameter),
                    Revision::Extend(stated) => (name!("think.extend"), stated.parameter),
                    Revision::Drop(at, _) => (name!("think.drop"), *at),
                };
                return self.say(rule, scope!(|w| "name" => w.wire_name(topic.need.tool, at))) && self.raw(" ");
            }
            _ => return true,
        };
        self.word(rule) && self.raw(" ")
    }

    /// `sees` says whether the rows of earlier steps are in view.
    fn step(&mut self, step: &Step, sees: bool) -> bool {
        let tool_name = |w: &mut Self, tool: ToolId| w.verbatim(&w.pack.tools[tool].name);
        match step {
            Step::Call { tool, arguments, stale, is_lookup, wider } => self.say(
                name!("think.call"),
                scope!(|w|
                    "tool" => tool_name(w, *tool),
                    "choice" => !is_lookup && w.choice(*tool),
                    "lookup" => *is_lookup,
                    "noun" => w.noun(*tool, Number::Singular),
                    "required" => w.wire_names(*tool, arguments, Parameter::is_required),
                    "optional" => w.wire_names(*tool, arguments, |known| !known.is_required()),
                    "stale" => stale.as_ref().is_some_and(|key| w.verbatim(key)),
                    "wider" => wider.as_ref().is_some_and(|key| w.verbatim(key)),
                    "again" => w.explained.contains(tool),
                    "searched" => w.called.contains(tool),
                    "writes" => w.pack.tools[*tool].writes(),
                    "confirms" => w.pack.tools[*tool].confirm,
                    "cacheable" => w.pack.style.has_cache_tools && w.is_search(*tool),
                ),
            ),
            Step::Filter { tool, arguments, from } => self.say(
                name!("think.filter"),
                scope!(|w| "tool" => tool_name(w, *tool), "names" => w.wire_names(*tool, arguments, |_| true), "key" => w.verbatim(from)),
            ),
            Step::Reuse { key, lookup } => self.say(
                name!("think.reuse"),
                scope!(|w| "key" => w.verbatim(key), "noun" => lookup.is_some_and(|tool| w.noun(tool, Number::Singular))),
            ),
            Step::Fetch(key) => self.say(name!("think.read"), scope!(|w| "key" => w.verbatim(key))),
            Step::Sort { key, column, ascending } => self.say(
                name!("think.sort"),
                scope!(|w| "key" => w.verbatim(key), "column" => w.verbatim(column), "ascending" => *ascending),
            ),
            Step::Pair { tool, keys } => self.say(
                name!("think.pair"),
                scope!(|w| "tool" => tool_name(w, *tool), "first" => w.verbatim(&keys[0]), "second" => w.verbatim(&keys[1])),
            ),
            Step::Shift { from, is_read, days, to } => self.say(
                if *is_read && !sees { name!("think.unseen_shift") } else { name!("think.shift") },
                scope!(|w| "from" => w.wire(from), "to" => w.wire(to), "days" => w.count(days.abs()), "later" => *days > 0),
            ),
            Step::Cell(cell) | Step::InView(cell) => {
                let seen = if matches!(step, Step::Cell(_)) { name!("think.cell") } else { name!("think.in_view") };
                let slots = scope!(|w|
                    "key" => w.result_name(&cell.key),
                    "place" => cell.place.is_some_and(|place| w.nth(name!("list.places"), place)),
                    "column" => w.verbatim(&cell.column),
                    "value" => w.wire(&cell.value),
                );
                self.say(if sees { seen } else { name!("think.unseen_cell") }, slots)
            }
            Step::Count { key, count } => {
                self.say(name!("think.count"), scope!(|w| "key" => w.result_name(key), "count" => sees && w.count(*count as i64)))
            }
            Step::Sum { key, column, total } => self.say(
                name!("think.sum"),
                scope!(|w| "key" => w.result_name(key), "column" => w.verbatim(column), "total" => sees && w.wire(total)),
            ),
            Step::Each { tool, key } => self.say(name!("think.each"), scope!(|w| "tool" => tool_name(w, *tool), "key" => w.result_name(key))),
            Step::If { key, check, holds } => self.check(key, check, sees.then_some(*holds)),
            Step::Rule { rule, allows, is_settled } => self.think_of_rule(*rule, (sees || *is_settled).then_some(*allows)),
            Step::Facts(tool) => self.say(name!("think.facts"), scope!(|w| "tool" => w.verbatim(&w.pack.tools[*tool].name))),
            Step::Before(rule, tool) => self.say(
                name!("think.step_first"),
                scope!(|w| "sentence" => w.rule_sentence(*rule), "tool" => w.verbatim(&w.pack.tools[*tool].name)),
            ),
            Step::Otherwise => true,
            Step::Test { test, key, value, is_old } => self.think_of_test(test, key, value, [sees, *is_old]),
            Step::HandOver(tool) => self.say(name!("think.hand_over"), scope!(|w| "tool" => tool_name(w, *tool))),
            Step::Ask { tool, missing } => self.say(
                name!("think.ask"),
                scope!(|w| "tool" => tool_name(w, *tool), "choice" => w.choice(*tool), "missing" => w.join(missing, name!("join.and"), |w, at| w.needed_name(*tool, *at))),
            ),
            Step::Confirm(tool) => self.say(name!("think.confirm"), scope!(|w| "tool" => tool_name(w, *tool), "choice" => w.choice(*tool))),
        }
    }

    /// What a branch hangs on. Only one who sees the rows knows whether it `holds`.
    fn check(&mut self, key: &Text, check: &Check, holds: Option<bool>) -> bool {
        let (rule, cell) = match check {
            Check::LookAlikes(_) => (name!("think.if_several"), None),
            Check::Empty => (name!("think.if_empty"), None),
            Check::Cell { column, bound, value } => (name!("think.if_cell"), Some((column, bound, value))),
        };
        let bound = cell.and_then(|(_, bound, _)| bound.as_ref());
        let slots = scope!(|w|
            "key" => w.result_name(key),
            "sees" => holds.is_some(),
            "holds" => holds == Some(true),
            "count" => matches!(check, Check::LookAlikes(count) if holds.is_some() && w.count(*count as i64)),
            "column" => cell.is_some_and(|(column, ..)| w.verbatim(column)),
            "value" => cell.is_some_and(|(.., value)| holds.is_some() && w.wire(value)),
            "limit" => bound.is_some_and(|(_, limit)| w.wire(limit)),
            "at_least" => matches!(bound, Some((Relation::AtLeast, _))),
            "at_most" => matches!(bound, Some((Relation::AtMost, _))),
        );
        self.say(rule, slots)
    }
}
