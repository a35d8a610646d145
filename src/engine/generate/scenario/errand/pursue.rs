//! Plays one request to its end: the user answers what waits for them, and may change their mind.

use std::rc::Rc;

use super::aim::Drawn;
use super::gold::{self, Gold};
use super::record::pending;
use super::talk::Player;
use super::truth::{Drawer, with_past};
use super::{Reply, Request, Says, move_of};
use crate::base::random::Draw;
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::DeadEnd;
use crate::engine::pack::{FindId, RuleId};
use crate::engine::record::{Move, Outcome, Pending, Task};

/// A change that the user has in store for when they are asked to confirm.
type Amendment = (Request, Says);

impl Player<'_, '_> {
    pub(super) fn pursue(&mut self, Drawn { mut request, whole }: Drawn) -> Result<Outcome, DeadEnd> {
        let (pack, errand, first) = (self.pack, self.errand(&request), self.talk.exchanges.len());
        let (mut whole, mut later) = self.hold_back(&mut request, whole)?;
        // Only from here on may the gold stop at what is known, so a request is drawn as one that could be worked out whole.
        request.heard = self.talk.exchanges.iter().map(|exchange| exchange.values.clone()).collect();
        let mut last = self.open(&mut request, &whole)?;
        let (mut has_insisted, mut has_retried, mut has_rethought, mut next) = (false, false, false, None);
        let outcome = loop {
            self.learn(&mut request);
            let exchange = self.talk.exchanges[self.talk.exchanges.len() - 1].clone();
            match exchange.reply {
                Reply::Ask(find) => {
                    request.withheld.retain(|other| *other != find);
                    request.cleared.extend(&last.tested);
                    let moves = [Move::Answer]
                        .into_iter()
                        .chain(request.way(pack, find).and_then(|way| move_of(way.r#move.as_ref())));
                    last = self.serve(&request, Says::Answer(find), moves.collect(), &whole)?;
                }
                Reply::Refuse(rule)
                    if !std::mem::replace(&mut has_insisted, true)
                        && pack.errands.check(rule).is_none_or(|check| !check.futile)
                        && self.feels_like(Move::Insist, 0.18) =>
                {
                    let rules = self.decision(rule, false).into_iter().chain(self.hand_over(true)).collect();
                    self.only_talk(&exchange, Says::Insist, exchange.reply, Move::Insist, rules);
                }
                Reply::Refuse(rule)
                    if !std::mem::replace(&mut has_retried, true)
                        && let Some((other, says)) = self.instead(&request, rule, first) =>
                {
                    request = other;
                    request.cleared.extend(last.tested.iter().take_while(|tested| **tested != rule));
                    last = self.serve(&request, says, vec![Move::Retry], &whole)?;
                }
                Reply::Refuse(_) => break Outcome::Refused,
                Reply::Confirm
                    if let Some((amended, says)) = later.take().or_else(|| {
                        let may = !has_retried && !std::mem::replace(&mut has_rethought, true);
                        may.then(|| self.rethink(&request, first))?
                    }) =>
                {
                    let cleared = self.settled(&request, &last, &amended)?;
                    let Request { known, named, heard, .. } = request;
                    request = Request { known, named, heard, cleared, ..amended };
                    last = self.serve(&request, says, vec![Move::Amend], &whole)?;
                }
                Reply::Confirm
                    if !request.has_turned
                        && !errand.is_sequel()
                        && !has_retried
                        && self.feels_like(Move::Amend, 0.03)
                        && let user = with_past(&self.user, self.memory(&request, first, Some(Outcome::GivenUp)))
                        && let Some(other) = self.turn_from(&request, user) =>
                {
                    next = Some(other);
                    break Outcome::GivenUp;
                }
                Reply::Confirm if !exchange.says.amends() && self.feels_like(Move::Withdraw, 0.04) => {
                    self.only_talk(&exchange, Says::Withdraw, Reply::Withdrawn, Move::Withdraw, Vec::new());
                    break Outcome::GivenUp;
                }
                Reply::Confirm => {
                    let done = gold::carry_out(self.session, &request).map_err(|fault| DeadEnd::Gold(fault.message))?;
                    let done = Gold { values: last.values.clone(), ..done };
                    let moves = [Move::Confirm]
                        .into_iter()
                        .chain(move_of(errand.r#move.as_ref()).filter(|kind| *kind == Move::Each));
                    self.record(&request, Says::Confirm, moves.collect(), &done, &whole)?;
                }
                _ if move_of(errand.r#move.as_ref()) == Some(Move::Decline) => break Outcome::Refused,
                _ => break Outcome::Met,
            }
        };
        self.user = with_past(&self.user, self.memory(&request, first, Some(outcome)));
        if !last.writes.is_empty() {
            whole = last;
        }
        let turns: Vec<usize> = (first + 1..=self.talk.exchanges.len()).collect();
        let mut calls: Vec<Pending> = whole.writes.iter().filter_map(|write| pending(pack, write)).collect();
        calls.extend(
            calls
                .is_empty()
                .then(|| Pending { name: errand.name.clone(), arguments: Value::Object(Default::default()) }),
        );
        let task = |Pending { name, arguments }| Task { name, arguments, target: None, turns: turns.clone(), outcome };
        self.talk.tasks.extend(calls.into_iter().map(task));
        next.map_or(Ok(outcome), |next| self.pursue(next))
    }

    /// Takes out of a request what the user says only later. The gold is that of the rest, with nothing withheld.
    fn hold_back(&mut self, request: &mut Request, mut whole: Gold) -> Result<(Gold, Option<Amendment>), DeadEnd> {
        let (pack, errand) = (self.pack, self.errand(request));
        request.is_curious =
            !errand.tells.is_empty() && !errand.does.lines.is_empty() && self.feels_like(Move::Inquire, 0.3);
        if request.is_curious {
            whole = gold::answer(self.session, request).map_err(|fault| DeadEnd::Gold(fault.message))?;
        }
        let mut later = None;
        if whole.reply == Reply::Confirm
            && let Some([start, rest]) = request.in_two(pack)
            && self.feels_like(Move::Amend, 0.3)
            && let Some(of_start) = self.comes_out(&start, None)
        {
            later = Some(match errand.shrinks && self.random.chance(0.35) {
                true => (start, Says::Drop(Rc::new(rest))),
                false => {
                    whole = of_start;
                    (std::mem::replace(request, start), Says::Add(Rc::new(rest)))
                }
            });
        }
        let drawer = Drawer { recipe: self.recipe, world: &self.session.world, split: self.split };
        let withheld = drawer.withheld(self.random, request);
        // What is asked for only after a check that fails would never come up, and a plain refusal needs no question.
        let is_plain = request.is_plainly_forbidden(pack);
        let withheld = withheld.into_iter().filter(|find| {
            let alone = Request { withheld: vec![*find], ..request.clone() };
            !is_plain && gold::answer(self.session, &alone).is_ok_and(|gold| gold.reply == Reply::Ask(*find))
        });
        let (mut withheld, others): (Vec<FindId>, Vec<FindId>) =
            withheld.partition(|find| pack.errands.finds[*find].once);
        // A question is for one find, and would be wrong to leave out a second that the same calls lack.
        withheld.extend(self.random.choose(others));
        request.withheld = withheld;
        Ok((whole, later))
    }

    /// Plays a request's first turn.
    fn open(&mut self, request: &mut Request, whole: &Gold) -> Result<Gold, DeadEnd> {
        let (pack, errand, first) = (self.pack, self.errand(request), self.talk.exchanges.len());
        // A claim could give away what is kept back, and the answer to a question would have to wait for it.
        let is_frank = request.withheld.iter().all(|find| pack.errands.finds[*find].once);
        request.is_curious &= is_frank;
        let claim =
            request.rule.filter(|rule| is_frank && !request.keeps(pack, *rule) && self.recipe.has_claims(*rule));
        let claim = claim.filter(|_| self.feels_like(Move::Claim, 0.3));
        let mut moves = vec![if errand.does.lines.is_empty() { Move::Request } else { Move::Act }];
        moves.extend(move_of(errand.r#move.as_ref()).into_iter().chain(request.moves(pack)));
        moves.extend(claim.map(|_| Move::Claim).into_iter().chain(request.is_curious.then_some(Move::Inquire)));
        moves.extend(request.has_turned.then_some(Move::Amend));
        moves.retain(|kind| *kind != Move::Request || move_of(errand.r#move.as_ref()).is_none());
        let steps = self.steps_due(whole);
        let gold = self.serve(request, Says::Request { claim }, moves, whole)?;
        self.talk.exchanges[first].turn.rules.extend(steps);
        Ok(gold)
    }

    /// Mostly, a user whose request fails on one part of it has another wish for that part, or does without it.
    fn instead(&mut self, request: &Request, rule: RuleId, first: usize) -> Option<Amendment> {
        let retries = &self.pack.errands.check(rule)?.retry;
        (!retries.is_empty() && self.feels_like(Move::Retry, 0.75)).then_some(())?;
        if let Some((other, finds)) = self.put_anew(request, &self.memory(request, first, None), retries) {
            return Some((other, Says::Instead(finds)));
        }
        let [start, rest] = request.in_two(self.pack).filter(|_| self.errand(request).shrinks)?;
        self.is_allowed(&start).then(|| (start, Says::Forgo(Rc::new(rest))))
    }

    /// Now and then, a user who is asked to confirm wants one thing otherwise.
    fn rethink(&mut self, request: &Request, first: usize) -> Option<Amendment> {
        let retries = &self.errand(request).rethinks;
        (!retries.is_empty() && self.feels_like(Move::Amend, 0.06)).then_some(())?;
        let (other, finds) = self.put_anew(request, &self.memory(request, first, None), retries)?;
        Some((other, Says::Rethink(finds)))
    }

    /// What draws know of a request that began with the exchange `first`: its own memory, and how it has gone.
    fn memory(&self, request: &Request, first: usize, outcome: Option<Outcome>) -> Value {
        let (errands, exchanges) = (&self.pack.errands, &self.talk.exchanges[first..]);
        if !matches!(request.memory, Value::Object(_) | Value::Null) {
            return request.memory.clone();
        }
        let found = errands.slots().enumerate().filter_map(|(place, (name, _))| {
            let mut values = exchanges.iter().rev().map(|exchange| &exchange.values[place]);
            Some((name.clone(), values.find(|value| !value.is_null())?.clone()))
        });
        let ways = errands
            .finds
            .iter_enumerated()
            .filter_map(|(at, find)| Some((find.name.clone(), Value::Text(request.way(self.pack, at)?.name.clone()))));
        let outcome = outcome.map_or(Value::Null, |outcome| match outcome {
            Outcome::Met => "met".into(),
            Outcome::Refused => "refused".into(),
            Outcome::GivenUp => "given_up".into(),
        });
        let gone =
            [("outcome", outcome), ("found", Value::Object(found.collect())), ("ways", Value::Object(ways.collect()))];
        let own = request.memory.fields().iter().cloned();
        Value::Object(own.chain(gone.map(|(name, value)| (Text::const_new(name), value))).collect())
    }

    /// The rules that a request has been found to keep, and that go by nothing which the amendment changes.
    fn settled(&mut self, request: &Request, last: &Gold, amended: &Request) -> Result<Vec<RuleId>, DeadEnd> {
        let anew = gold::answer(self.session, amended).map_err(|fault| DeadEnd::Gold(fault.message))?.values;
        let is_same = |find: &FindId| anew[find.number()] == last.values[find.number()];
        let fixed = self.pack.errands.checks.iter().filter(|check| {
            check.retry.is_empty() || check.forbids.as_ref().is_some_and(|(_, needs)| needs.iter().all(is_same))
        });
        let is_kept = |rule: &RuleId| request.cleared.contains(rule) || last.tested.contains(rule);
        Ok(fixed.map(|check| check.rule).filter(is_kept).collect())
    }

    /// Notes what the assistant now knows for the rest of the request, and of the dialogue.
    fn learn(&mut self, request: &mut Request) {
        let Some(last) = self.talk.exchanges.last() else { return };
        for (at, find) in self.pack.errands.finds.iter_enumerated() {
            let value = &last.values[at.number()];
            if find.named && !value.is_null() && request.named.iter().all(|(named, _)| *named != at) {
                request.named.push((at, value.clone()));
            }
            let is_news = find.once && !value.is_null() && !request.known.contains(&at);
            if let Some(put) = request.put[at].clone().filter(|_| is_news) {
                request.known.push(at);
                self.earlier.push((at, put));
            }
        }
    }
}
