//! The words for a rule: the user's claim that it allows something, the assistant's refusal, and its reasoning.

use super::requests::Asked;
use super::template::Name;
use super::writer::{Scope, Writer};
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{How, Stated, restate};
use crate::engine::generate::scenario::{RuleTest, Ruled};
use crate::engine::pack::{Demand, RuleId};
use crate::engine::session::Relation;
use crate::engine::world::argument;

impl<'a> Writer<'a> {
    pub(super) fn rule_sentence(&mut self, rule: RuleId) -> bool {
        self.verbatim(&self.lexicon.policy[rule].sentence)
    }

    pub(super) fn claim(&mut self, rule: RuleId) -> bool {
        self.expand(&self.lexicon.policy[rule].claims, &|_, _| None)
    }

    /// That it cannot be done, and why: in the pack's words, or else by the rule's own sentence.
    pub(super) fn refuse(&mut self, frames: Name, rule: RuleId, again: bool, slots: Scope<'_, 'a>) -> bool {
        let reason = |w: &mut Self| {
            w.expand(&w.lexicon.policy[rule].refusal, slots)
                || w.say(name!("assistant.by_policy"), scope!(|w| "sentence" => w.rule_sentence(rule)))
        };
        self.say(frames, scope!(|w| "reason" => reason(w), "again" => again))
    }

    pub(super) fn forbidden(&mut self, ruled: &Ruled, again: bool) -> bool {
        let (Some(refusal), intent) = (&ruled.refusal, &ruled.intent) else { return false };
        let tool = &self.pack.tools[intent.tool];
        let arguments: Scope = &|w, key| {
            let at = tool.parameter(&key.text)?;
            let is_unseen = |stated: &Stated| stated.parameter == at && matches!(stated.how, How::Described(_));
            let value = argument(&intent.arguments, at);
            let value = value.filter(|_| !(refusal.is_outright && intent.stated.iter().any(is_unseen)));
            Some(value.is_some_and(|value| w.value(tool.parameters[at].kind, value)))
        };
        let offer = |w: &mut Self, offered| {
            let stated = restate(tool, offered);
            let asked = Asked { tool: intent.tool, stated: &stated, link: None };
            w.say(
                name!("assistant.instead"),
                scope!(|w| "do" => w.with_names(|w| w.apart(|w| w.verb_phrase(asked, true)))),
            )
        };
        self.refuse(name!("assistant.forbidden"), refusal.rule, again, arguments)
            && self.raw(" ")
            && match (&refusal.hand_over, &refusal.instead) {
                (Some(_), _) => self.word(name!("assistant.handed_over")),
                (None, Some(offered)) => offer(self, offered),
                (None, None) => true,
            }
    }

    /// The cell that a rule tests, and what follows from it. Code has yet to see it, unless the user was told.
    pub(super) fn think_of_test(
        &mut self,
        test: &RuleTest,
        key: &str,
        value: &Value,
        [sees, is_old]: [bool; 2],
    ) -> bool {
        let column = &self.pack.entities[test.entity].columns[test.column];
        let words = self.capture(|w| value.as_date().is_some() && w.value(column.kind, value));
        let is_told = is_old && words.is_some_and(|words| self.has_heard(words));
        let slots = scope!(|w|
            "sentence" => w.rule_sentence(test.rule),
            "key" => w.result_name(key),
            "column" => w.verbatim(&column.name),
            "value" => w.wire(value),
            "limit" => w.join(&test.values, name!("join.or"), Self::wire),
            "at_least" => test.relation == Relation::AtLeast,
            "at_most" => test.relation == Relation::AtMost,
            "permits" => test.allows,
            "sees" => sees,
            "told" => is_told,
            "allows" => test.verdict(),
        );
        self.say(name!("think.test"), slots)
    }

    /// `allows` is known only to one who has seen the facts.
    pub(super) fn think_of_rule(&mut self, rule: RuleId, allows: Option<bool>) -> bool {
        let demand = &self.pack.policy.rules[rule].demand;
        let slots = scope!(|w|
            "sentence" => w.rule_sentence(rule),
            "sees" => allows.is_some(),
            "allows" => allows == Some(true),
            "step" => matches!(demand, Demand::After { .. }),
            "amount" => matches!(demand, Demand::Amount(_)),
        );
        self.say(name!("think.rule"), slots)
    }
}
