//! The words for a rule: the user's claim that it allows something, the assistant's refusal, and its reasoning.

use super::requests::Asked;
use super::writer::{Scope, Writer};
use crate::engine::generate::scenario::Ruled;
use crate::engine::generate::scenario::acts::restate;
use crate::engine::pack::{Demand, RuleId};
use crate::engine::world::argument;

impl<'a> Writer<'a> {
    pub(super) fn rule_sentence(&mut self, rule: RuleId) -> bool {
        let words = &self.recipe.locale.words.policy;
        self.verbatim(words[self.pack.policy.rules[rule].name.as_str()].sentence.trim())
    }

    pub(super) fn claim(&mut self, rule: RuleId) -> bool {
        self.expand(&self.lexicon.policy[rule].claims, &|_, _| None)
    }

    /// That it cannot be done, and why: in the pack's words, or else by the rule's own sentence.
    pub(super) fn refuse(&mut self, rule: RuleId, again: bool, slots: Scope<'_, 'a>) -> bool {
        let reason = |w: &mut Self| {
            w.expand(&w.lexicon.policy[rule].refusal, slots)
                || w.say(name!("assistant.by_policy"), scope!(|w| "sentence" => w.rule_sentence(rule)))
        };
        self.say(name!("assistant.forbidden"), scope!(|w| "reason" => reason(w), "again" => again))
    }

    pub(super) fn forbidden(&mut self, ruled: &Ruled, again: bool) -> bool {
        let (Some(refusal), intent) = (&ruled.refusal, &ruled.intent) else { return false };
        let tool = &self.pack.tools[intent.tool];
        let arguments: Scope = &|w, key| {
            let at = tool.parameter(&key.text)?;
            Some(argument(&intent.arguments, at).is_some_and(|value| w.value(tool.parameters[at].kind, value)))
        };
        let offer = |w: &mut Self, offered| {
            let stated = restate(tool, offered);
            let asked = Asked { tool: intent.tool, stated: &stated, link: None };
            w.say(name!("assistant.instead"), scope!(|w| "do" => w.apart(|w| w.verb_phrase(asked, true))))
        };
        self.refuse(refusal.rule, again, arguments)
            && self.raw(" ")
            && match (&refusal.hand_over, &refusal.instead) {
                (Some(_), _) => self.word(name!("assistant.handed_over")),
                (None, Some(offered)) => offer(self, offered),
                (None, None) => true,
            }
    }

    /// `allows` is known only to one who has seen the facts.
    pub(super) fn think_of_rule(&mut self, rule: RuleId, allows: Option<bool>) -> bool {
        let demand = &self.pack.policy.rules[rule].demand;
        let slots = scope!(|w|
            "sentence" => w.rule_sentence(rule),
            "sees" => allows.is_some(),
            "allows" => allows == Some(true),
            "amount" => matches!(demand, Demand::Amount(_)),
        );
        self.say(name!("think.rule"), slots)
    }
}
