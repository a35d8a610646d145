//! The assistant's words in an errand: its reply, the question in its code, and its reasoning.

use std::rc::Rc;

use super::errand_phrases::{IN_LINES, stem};
use super::template::{Key, Name, Rule, Span};
use super::values::is_written;
use super::writer::{Scope, Writer};
use crate::base::error::Result;
use crate::base::value::{Value, python};
use crate::engine::generate::scenario::errand::{Exchange, QUESTION, Reply, Request, Says, Step};
use crate::engine::pack::{KindId, RuleId};
use crate::engine::record::Turn;

/// What a phrase knows of the turn's results.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    Sees,
    /// It is part of the code, and has variables.
    Code,
    /// It comes before them, and has only the user's words.
    Blind,
}

impl<'a> Writer<'a> {
    pub(super) fn errand_answer(&mut self, exchange: &Exchange, mut turn: Turn) -> Result<Turn> {
        let name = &self.pack.errands.all[exchange.request.errand].name;
        let what = format_args!("the assistant in the errand `{name}`");
        turn.assistant =
            self.compose(what, |w| w.errand_reply(exchange, exchange.reply, Sight::Sees))?.trim_end().into();
        if turn.plan.contains(QUESTION) {
            // Where a check fails, the question is in a branch that is not taken.
            let question = self.compose(what, |w| w.errand_reply(exchange, exchange.innermost, Sight::Code))?;
            let prefix = if question.contains('{') { "f" } else { "" };
            let call = format!("seek_information({prefix}{})", python::repr(&question.into()));
            turn.plan = turn.plan.replace(QUESTION, &call);
        }
        let steps = turn.calls.last().map_or(0, |call| call.step as usize);
        for step in 0..=steps {
            let thought = self.compose(what, |w| {
                (step > 0 || w.reading_of(exchange))
                    && match step < steps {
                        true => w.step_purpose(exchange, step),
                        false => w.conclusion(exchange, exchange.reply, Sight::Sees),
                    }
            });
            turn.thoughts.push(thought?.into());
        }
        let whole = self.compose(what, |w| w.reading_of(exchange) && w.course_of_code(exchange));
        Ok(Turn { think: whole?.into(), ..turn })
    }

    /// What the code will do, in its own order.
    fn course_of_code(&mut self, exchange: &Exchange) -> bool {
        let (first, later) = exchange.tested.split_at(if exchange.steps.is_empty() { 0 } else { exchange.at_hand });
        let has_checked = self.conditions(exchange, first, true);
        if !(0..exchange.steps.len()).all(|step| self.step_purpose(exchange, step)) {
            return false;
        }
        let has_checked = self.conditions(exchange, later, false) || has_checked;
        if !has_checked && !exchange.tested.is_empty() {
            let unchecked = Exchange { tested: Vec::new(), ..exchange.clone() };
            return self.conclusion(&unchecked, exchange.innermost, Sight::Blind);
        }
        // A refusal that waits for no result rests on what has been said.
        let is_settled = matches!(exchange.innermost, Reply::Refuse(_)) && exchange.steps.is_empty();
        self.conclusion(exchange, exchange.innermost, if is_settled { Sight::Sees } else { Sight::Blind })
    }

    /// Writes one of the pack's phrases, and a space.
    fn errand_phrase(&mut self, exchange: &Exchange, rule: &'a Rule, sight: Sight) -> bool {
        self.expand(rule, &|w, key| w.found_slot(exchange, key, sight)) && self.raw(" ")
    }

    /// A find or a note as the assistant has worked it out, or else a value as the user has stated it.
    fn found_slot(&mut self, exchange: &Exchange, key: &Key, sight: Sight) -> Option<bool> {
        let (pack, request, names) = (self.pack, &exchange.request, &self.lexicon.errand_names);
        let found = |name: &str| {
            let (place, kind) = *names.found.get(&Name::of(name))?;
            Some((place, kind, &exchange.values[place]))
        };
        let name = stem(&key.text);
        match (name, &key.equals) {
            ("code", _) => return Some(sight == Sight::Code),
            ("sees", _) => return Some(sight == Sight::Sees),
            ("checked", _) => return Some(sight == Sight::Blind && !exchange.tested.is_empty()),
            ("known", Some(fact)) => {
                return found(fact).map(|(place, ..)| exchange.earlier.get(place).is_some_and(Value::is_true));
            }
            ("same", Some(fact)) => {
                return found(fact).map(|(place, _, value)| exchange.earlier.get(place) == Some(value));
            }
            ("again", _) => return Some(matches!(exchange.says, Says::Insist)),
            ("instead", _) => return Some(exchange.says.follows_refusal()),
            ("amended", _) => return Some(exchange.says.amends() && !exchange.says.follows_refusal()),
            ("many", Some(list)) if let Some((_, _, value)) = found(list).filter(|_| sight == Sight::Sees) => {
                return Some(value.items().len() > 1);
            }
            _ => {}
        }
        let said = |w: &Self| {
            let (said, value) = (sight != Sight::Code).then(|| w.said_value(request, name))??;
            Some((said.kind, value))
        };
        let Some((place, kind, value)) = found(name) else {
            let told = said(self).map(|(kind, value)| match &key.equals {
                Some(wanted) => is_written(value, wanted),
                None => self.stated(kind, value, key),
            });
            return told.or_else(|| self.request_tag(request, key));
        };
        let find = pack.errands.finds.keys().nth(place);
        let way = find.filter(|find| !request.withheld.contains(find)).and_then(|find| request.way(pack, find));
        Some(match (&key.equals, sight) {
            (Some(wanted), _) if way.is_some_and(|way| way.name == wanted) => true,
            (Some(wanted), _) => sight == Sight::Sees && is_written(value, wanted),
            (None, _) if key.is_tag => sight == Sight::Sees && value.is_true(),
            (None, Sight::Code) => find.is_some() && !value.is_null() && self.variable(kind, name),
            (None, _) if sight == Sight::Blind || value.is_null() => {
                said(self).is_some_and(|(kind, value)| self.stated(kind, value, key))
            }
            (None, _) if key.text.ends_with(IN_LINES) => self.in_lines(kind, value),
            (None, _) => self.stated(kind, value, key),
        })
    }

    /// A variable in an f-string, with its kind's unit.
    fn variable(&mut self, kind: KindId, name: &str) -> bool {
        let braced = format!("{{{name}}}");
        self.expand(&self.lexicon.kinds[kind].write, scope!(|w| "value" => w.verbatim(&braced)))
            || self.verbatim(&braced)
    }

    fn in_lines(&mut self, kind: KindId, list: &Value) -> bool {
        let mut items = list.items().iter();
        items.len() > 0
            && items.all(|item| self.say(name!("assistant.of_each"), scope!(|w| "result" => w.value(kind, item))))
            && self.raw("\n")
    }

    fn errand_reply(&mut self, exchange: &Exchange, reply: Reply, sight: Sight) -> bool {
        let (request, phrases) = (&exchange.request, self.phrases_of(&exchange.request));
        match reply {
            Reply::Ask(find) => self.errand_phrase(exchange, &self.find_phrases(find).ask, sight),
            Reply::Confirm => {
                // A find has no `tell` where the question for confirmation states it anyway.
                for find in self.pack.errands.all[request.errand].tells.iter().filter(|_| request.is_curious) {
                    self.errand_phrase(exchange, &self.find_phrases(*find).tell, sight);
                }
                self.errand_phrase(exchange, &phrases.confirm, sight)
            }
            Reply::Done => self.errand_phrase(exchange, &phrases.done, sight),
            Reply::Refuse(rule) => {
                let slots: Scope = &|w, key| w.found_slot(exchange, key, sight);
                let frames = match self.pack.errands.all[request.errand].does.lines.is_empty() {
                    true => name!("assistant.forbidden_question"),
                    false => name!("assistant.forbidden_errand"),
                };
                let refused = self.refuse(frames, rule, matches!(exchange.says, Says::Insist), slots) && self.raw(" ");
                self.errand_phrase(exchange, &self.lexicon.policy[rule].offer, sight);
                refused
            }
            Reply::Withdrawn => self.word(name!("assistant.withdraw")),
            Reply::Close => self.word(name!("assistant.leave")),
        }
    }

    /// What the user's turn comes to.
    fn reading_of(&mut self, exchange: &Exchange) -> bool {
        let rule = match &exchange.says {
            Says::Request { claim } => {
                self.errand_phrase(exchange, &self.phrases_of(&exchange.request).wants, Sight::Blind);
                self.reading_of_parts(exchange, &exchange.request);
                return claim.is_none() || self.word(name!("think.claim")) && self.raw(" ");
            }
            Says::Answer(find) => {
                self.errand_phrase(exchange, &self.find_phrases(*find).wants, Sight::Blind);
                return true;
            }
            Says::Instead(finds) | Says::Rethink(finds) => {
                for find in finds {
                    self.errand_phrase(exchange, &self.find_phrases(*find).wants, Sight::Blind);
                }
                return true;
            }
            Says::Add(other) | Says::Drop(other) | Says::Forgo(other) => {
                if self.errand_phrase(exchange, &self.phrases_of(&exchange.request).wants, Sight::Blind) {
                    if matches!(exchange.says, Says::Add(_)) {
                        self.reading_of_parts(exchange, other);
                    }
                    return true;
                }
                name!("think.amend")
            }
            Says::Insist => name!("think.insist"),
            Says::Confirm => name!("think.confirmed"),
            Says::Withdraw => name!("think.withdraw"),
            Says::Close => name!("think.leave"),
        };
        self.word(rule) && self.raw(" ")
    }

    fn reading_of_parts(&mut self, exchange: &Exchange, request: &Request) {
        for (_, each) in request.ways(self.pack).into_iter().filter_map(|(_, way)| way.parts.as_ref()) {
            for part in request.each_part() {
                let exchange = Exchange { request: Rc::new(part), ..exchange.clone() };
                self.errand_phrase(&exchange, &self.find_phrases(*each).wants, Sight::Blind);
            }
        }
    }

    /// Why a step is taken. Once the user has agreed, its values are known from the turn before.
    fn step_purpose(&mut self, exchange: &Exchange, step: usize) -> bool {
        let (Step { tool, find, is_again }, before) = (exchange.steps[step], &exchange.steps[..step]);
        let (why, sight) = match find {
            Some(find) => (&self.find_phrases(find).why, Sight::Blind),
            None if matches!(exchange.says, Says::Confirm) => (&self.phrases_of(&exchange.request).why, Sight::Sees),
            None => (&self.phrases_of(&exchange.request).why, Sight::Blind),
        };
        let slots: Scope = scope!(|w, key|
            "tool" => w.verbatim(&w.pack.tools[tool].name),
            "after_first" => before.iter().any(|earlier| if is_again { earlier.is_again } else { earlier.find.is_none() })
            ; else w.found_slot(exchange, key, sight));
        let written = match is_again {
            true => self.say(name!("think.fetch_again"), slots),
            false => self.expand(why, slots) || self.say(name!("think.carry_out"), slots),
        };
        written && self.raw(" ")
    }

    /// Names what the code tests before it goes on, and says whether there was anything to name.
    fn conditions(&mut self, exchange: &Exchange, rules: &[RuleId], are_first: bool) -> bool {
        let clause = |w: &mut Self, rule: &RuleId| {
            let slots: Scope = &|w, key| w.found_slot(exchange, key, Sight::Blind);
            w.capture(|w| w.expand(&w.lexicon.policy[*rule].condition, slots))
        };
        let clauses: Vec<Span> = rules.iter().filter_map(|rule| clause(self, rule)).collect();
        let is_worded = |rule: &RuleId| !self.lexicon.policy[*rule].condition.is_empty();
        if clauses.is_empty() && (rules.is_empty() || rules.iter().any(is_worded)) {
            return false;
        }
        let slots: Scope =
            scope!(|w| "conditions" => w.join(&clauses, name!("join.conditions"), |w, clause| w.put_back(*clause)));
        (are_first && self.say(name!("think.checks_first"), slots) || self.say(name!("think.checks"), slots))
            && self.raw(" ")
    }

    fn conclusion(&mut self, exchange: &Exchange, reply: Reply, sight: Sight) -> bool {
        let (request, own) = (&exchange.request, &self.phrases_of(&exchange.request).think);
        match reply {
            Reply::Refuse(_) if matches!(exchange.says, Says::Insist) => self.word(name!("think.stands")),
            Reply::Refuse(rule) => {
                self.errand_phrase(exchange, &self.lexicon.policy[rule].fails, sight)
                    || self.think_of_rule(rule, Some(false))
            }
            Reply::Ask(find) => {
                self.errand_phrase(exchange, &self.find_phrases(find).lacks, sight) || self.word(name!("think.lacks"))
            }
            Reply::Confirm => self.errand_phrase(exchange, own, sight) || self.word(name!("think.ask_first")),
            Reply::Done if self.is_declined(request) => {
                self.errand_phrase(exchange, own, sight) || self.word(name!("think.decline"))
            }
            Reply::Done if self.pack.errands.all[request.errand].does.lines.is_empty() => {
                self.errand_phrase(exchange, own, sight) || self.word(name!("think.enough"))
            }
            Reply::Done if sight == Sight::Sees => self.word(name!("think.went_through")),
            Reply::Done | Reply::Withdrawn | Reply::Close => true,
        }
    }
}
