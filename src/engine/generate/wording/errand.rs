//! The words of an errand's turns, which the pack's own phrases make up.

use super::errand_phrases::{ErrandPhrases, FindPhrases};
use super::template::{Key, Rule};
use super::writer::{Said, Scope, Writer};
use crate::base::error::Result;
use crate::base::random::Draw;
use crate::base::value::{Text, Value, python};
use crate::engine::generate::scenario::errand::{Exchange, QUESTION, Reply, Request, Says, move_of};
use crate::engine::pack::{FindId, KindId};
use crate::engine::record::{Mention, MentionForm, Move, Role, Turn};

impl<'a> Writer<'a> {
    pub fn exchange(&mut self, exchange: &Exchange, is_first: bool) -> Result<Turn> {
        let mut turn = exchange.turn.clone();
        (self.today, self.is_user) = (turn.now.date(), true);
        self.mentions.clear();
        let earlier_frames = self.frames.len();
        let name = &self.pack.errands.all[exchange.request.errand].name;
        let mut said = self.compose(&format!("the user of the errand `{name}`"), |w| {
            let Some(speech) = w.capture(|w| w.speech(exchange, is_first)) else { return false };
            w.say(name!("turn.whole"), scope!(|w| "speech" => w.raw(&speech), "first" => is_first))
        })?;
        if self.random.chance(self.recipe.settings.typos) {
            said.mistype(&mut self.random);
        }
        let mentions = said.spans.into_iter().filter_map(|(number, span)| {
            Some(Mention { text: said.text.get(span)?.into(), ..self.mentions.get(number)?.clone() })
        });
        turn.mentions = mentions.collect();
        turn.frames =
            self.frames[earlier_frames..].iter().copied().filter(|_| self.recipe.holdouts.wording).cloned().collect();
        (turn.user, self.is_user) = (said.text, false);

        let what = format!("the assistant in the errand `{name}`");
        turn.assistant = self.compose(&what, |w| w.reply(exchange, exchange.reply, false))?.text;
        if turn.plan.contains(QUESTION) {
            // Where a check fails, the question is in a branch that is not taken.
            let asked = if let Reply::Ask(_) = exchange.reply { exchange.reply } else { Reply::Confirm };
            let question = self.compose(&what, |w| w.reply(exchange, asked, true))?.text;
            let prefix = if question.contains('{') { "f" } else { "" };
            let call = format!("seek_information({prefix}{})", python::repr(&question.as_str().into()));
            turn.plan = turn.plan.replace(QUESTION, &call);
        }
        let steps = turn.calls.last().map_or(0, |call| call.step as usize);
        for step in 0..=steps {
            let thought = self.compose(&what, |w| {
                (step > 0 || w.reading_of(exchange))
                    && if step < steps { w.step_purpose(exchange.steps[step]) } else { w.conclusion(exchange, true) }
            });
            turn.thoughts.push(thought?.text);
        }
        let whole = self.compose(&what, |w| {
            w.reading_of(exchange)
                && exchange.steps.iter().all(|find| w.step_purpose(*find))
                && w.conclusion(exchange, false)
        });
        Ok(Turn { think: whole?.text, ..turn })
    }

    /// The requests of a dialogue, in a few words each.
    pub fn errand_summary(&mut self, exchanges: &[Exchange]) -> Result<String> {
        self.is_user = false;
        let requests = exchanges.iter().filter(|exchange| matches!(exchange.says, Says::Request { .. }));
        let summary = self.compose("the goal", |w| {
            requests
                .map(|exchange| w.phrases_of(&exchange.request))
                .collect::<Vec<_>>()
                .iter()
                .all(|phrases| w.expand(&phrases.summary, &|_, _| None) && w.raw(" "))
        });
        Ok(summary?.text)
    }

    fn phrases_of(&self, request: &Request) -> &'a ErrandPhrases {
        &self.lexicon.errands[request.errand]
    }

    fn find_phrases(&self, find: FindId) -> &'a FindPhrases {
        &self.lexicon.finds[find]
    }

    fn speech(&mut self, Exchange { request, says, .. }: &Exchange, is_first: bool) -> bool {
        let phrases = self.phrases_of(request);
        let slots: Scope = &|w, key| w.put_slot(request, key);
        match says {
            Says::Request { claim } => {
                let once: Vec<FindId> = request
                    .ways(self.pack)
                    .iter()
                    .map(|(find, _)| *find)
                    .filter(|find| self.pack.errands.finds[*find].once)
                    .collect();
                let frame = scope!(|w|
                    "do" => w.expand(&phrases.verbs, slots),
                    "say" => w.expand(&phrases.say, slots),
                    "first" => is_first,
                    "fresh" => !is_first && !w.pack.errands.all[request.errand].after_refusal,
                );
                let opens_with_name = self.random.chance(0.45);
                let errand = &self.pack.errands.all[request.errand];
                once.iter().filter(|_| opens_with_name).all(|find| self.alone(request, *find, false))
                    && self.say(name!("user.errand"), frame)
                    && self.raw(" ")
                    && claim.is_none_or(|rule| self.claim(rule) && self.raw(" "))
                    && self.left_out(request, false)
                    && errand
                        .tells
                        .iter()
                        .filter(|_| request.is_curious)
                        .all(|find| self.expand(&self.find_phrases(*find).question, slots) && self.raw(" "))
                    && self.left_out(request, true)
            }
            Says::Answer(find) => self.alone(request, *find, true),
            Says::Instead(find) => {
                self.say(name!("user.instead"), scope!(|w| "wish" => w.alone(request, *find, false)))
            }
            Says::Add(more) => {
                let slots: Scope = &|w, key| w.put_slot(more, key);
                self.say(name!("user.amend"), scope!(|w| "say" => w.expand(&phrases.add, slots)))
            }
            Says::Insist => self.word(name!("user.insist")),
            Says::Confirm => self.word(name!("user.confirm")),
            Says::Withdraw => self.word(name!("user.withdraw")),
            Says::Close => self.word(name!("user.leave")),
        }
    }

    /// What the request's own phrase has left out, each in a sentence of its own.
    fn left_out(&mut self, request: &Request, once: bool) -> bool {
        request.ways(self.pack).into_iter().rev().all(|(find, way)| {
            let is_worded = request.put[find].as_ref().is_some_and(|put| {
                let phrases = &self.find_phrases(find).ways[put.way];
                !phrases.say.is_empty() || !phrases.alone.is_empty() || !way.says.is_empty()
            });
            !is_worded
                || self.pack.errands.finds[find].once != once
                || self.is_said(Said::Find(find))
                || self.alone(request, find, false)
        })
    }

    fn alone(&mut self, request: &Request, find: FindId, is_asked: bool) -> bool {
        let Some(put) = &request.put[find] else { return false };
        let (shared, own) = (self.find_phrases(find), &self.find_phrases(find).ways[put.way]);
        let slots: Scope = scope!(|w, key|
            "value" => w.in_way(request, find, &own.say),
            "asked" => is_asked
            ; else w.said_slot(request, find, key));
        (self.expand(&own.alone, slots) || self.expand(&shared.alone, slots))
            && self.note(Said::Find(find))
            && self.raw(" ")
    }

    fn in_way(&mut self, request: &Request, find: FindId, rule: &'a Rule) -> bool {
        self.expand(rule, &|w, key| w.said_slot(request, find, key)) && self.note(Said::Find(find))
    }

    /// A value that the user states in the way of this find, or else another find.
    fn said_slot(&mut self, request: &Request, find: FindId, key: &Key) -> Option<bool> {
        let (way, put) = (request.way(self.pack, find)?, request.put[find].as_ref()?);
        let Some(place) = way.says.iter().position(|said| said.name == key.text) else {
            return self.put_slot(request, key);
        };
        let (said, value, start) = (&way.says[place], &put.values[place], self.draft.len());
        if key.is_tag {
            return Some(
                key.equals.as_ref().map_or(value.items().len() > 1, |wanted| value.to_string() == wanted.as_str()),
            );
        }
        let form = value.as_str().is_none().then_some(MentionForm::Implied);
        Some(self.value(said.kind, value) && self.mention(start, &said.name, value, Role::Used, form))
    }

    /// A find, as the user puts it. As a tag it holds where they say it, or put it in the way that is named.
    fn put_slot(&mut self, request: &Request, key: &Key) -> Option<bool> {
        let find = self.pack.errands.finds.position(|find| find.name == key.text)?;
        let Some((put, way)) =
            request.put[find].as_ref().zip(request.way(self.pack, find)).filter(|_| !request.withheld.contains(&find))
        else {
            return Some(false);
        };
        Some(match &key.equals {
            Some(wanted) => way.name == wanted,
            None => self.in_way(request, find, &self.find_phrases(find).ways[put.way].say),
        })
    }

    /// A find, as the assistant has worked it out. Code is written before that, and has its variable.
    fn found_slot(&mut self, exchange: &Exchange, key: &Key, in_code: bool) -> Option<bool> {
        if key.name == name!("code") {
            return Some(in_code);
        }
        let find = self.pack.errands.finds.position(|find| find.name == key.text)?;
        let (declared, value) = (&self.pack.errands.finds[find], &exchange.values[find.number()]);
        Some(match &key.equals {
            Some(wanted) if exchange.request.way(self.pack, find).is_some_and(|way| way.name == wanted) => true,
            Some(wanted) => !in_code && value.to_string() == wanted.as_str(),
            None if key.is_tag => !in_code && value.is_true(),
            None if in_code => !value.is_null() && self.verbatim(&format!("{{{}}}", declared.name)),
            None => self.value(declared.kind, value),
        })
    }

    fn reply(&mut self, exchange: &Exchange, reply: Reply, in_code: bool) -> bool {
        let (request, phrases) = (&exchange.request, self.phrases_of(&exchange.request));
        let slots: Scope = &|w, key| w.found_slot(exchange, key, in_code);
        match reply {
            Reply::Ask(find) => self.expand(&self.find_phrases(find).ask, slots),
            Reply::Confirm => {
                let told = self.pack.errands.all[request.errand].tells.iter().filter(|_| request.is_curious);
                told.into_iter().all(|find| self.expand(&self.find_phrases(*find).tell, slots) && self.raw(" "))
                    && self.expand(&phrases.confirm, slots)
            }
            Reply::Done => self.expand(&phrases.done, slots),
            Reply::Refuse(rule) => self.refuse(rule, matches!(exchange.says, Says::Insist), slots),
            Reply::Withdrawn => self.word(name!("assistant.withdraw")),
            Reply::Close => self.word(name!("assistant.leave")),
        }
    }

    fn reading_of(&mut self, exchange: &Exchange) -> bool {
        let rule = match exchange.says {
            Says::Request { claim: Some(_) } => name!("think.claim"),
            Says::Add(_) => name!("think.amend"),
            Says::Insist => name!("think.insist"),
            Says::Confirm => name!("think.confirmed"),
            Says::Withdraw => name!("think.withdraw"),
            Says::Close => name!("think.chat"),
            _ => return true,
        };
        self.word(rule) && self.raw(" ")
    }

    /// Why a step is taken.
    fn step_purpose(&mut self, find: Option<FindId>) -> bool {
        (find.is_some_and(|find| self.expand(&self.find_phrases(find).why, &|_, _| None))
            || self.word(name!("think.carry_out")))
            && self.raw(" ")
    }

    /// `sees` says whether the results are in view.
    fn conclusion(&mut self, exchange: &Exchange, sees: bool) -> bool {
        let (errand, is_checked) =
            (&self.pack.errands.all[exchange.request.errand], exchange.turn.plan.contains("else:"));
        match exchange.reply {
            _ if !sees && is_checked => self.word(name!("think.checks")),
            Reply::Refuse(rule) => self.think_of_rule(rule, Some(false)),
            Reply::Ask(find) => {
                self.expand(&self.find_phrases(find).lacks, &|_, _| None) || self.word(name!("think.lacks"))
            }
            Reply::Confirm => {
                exchange.request.rule.is_none_or(|rule| self.think_of_rule(rule, Some(true)) && self.raw(" "))
                    && self.word(name!("think.ask_first"))
            }
            Reply::Done if move_of(errand.r#move.as_ref()) == Some(Move::Decline) => self.word(name!("think.decline")),
            Reply::Done if errand.does.lines.is_empty() => {
                self.expand(&self.phrases_of(&exchange.request).think, &|w, key| {
                    w.found_slot(exchange, key, false).map(|said| said && sees)
                }) || self.word(name!("think.enough"))
            }
            _ => true,
        }
    }

    /// A map's entries, whose keys and values are both of its kind.
    pub(super) fn entries(&mut self, kind: KindId, entries: &[(Text, Value)]) -> bool {
        let last = if self.is_user { name!("join.and") } else { name!("join.comma") };
        self.join(entries, last, |w, (key, value)| {
            w.say(name!("value.entry"), scope!(|w| "key" => w.verbatim(key), "value" => w.value(kind, value)))
        })
    }
}
