//! Plays one request to its end: the user answers what waits for them, and may change their mind.

use std::rc::Rc;

use super::gold::{self, Gold};
use super::record::pending;
use super::request::Drawer;
use super::talk::Player;
use super::{Reply, Request, Says, move_of};
use crate::base::random::Draw;
use crate::base::value::Value;
use crate::engine::generate::scenario::DeadEnd;
use crate::engine::pack::{FindId, RuleId};
use crate::engine::record::{Move, Outcome, Pending, Task};

impl Player<'_, '_> {
    pub(super) fn pursue(&mut self, mut request: Request) -> Result<Outcome, DeadEnd> {
        let (pack, errand, first) = (self.pack, self.errand(&request), self.talk.exchanges.len());
        request.is_curious =
            !errand.tells.is_empty() && !errand.does.lines.is_empty() && self.feels_like(Move::Inquire, 0.3);
        let mut whole = gold::answer(self.session, &request).map_err(|fault| DeadEnd::Gold(fault.message))?;
        let mut later = None;
        if whole.reply == Reply::Confirm
            && let Some([start, rest]) = request.in_two(pack)
            && self.feels_like(Move::Amend, 0.3)
            && self.comes_out(&start, None)
        {
            later = Some(match errand.shrinks && self.random.chance(0.35) {
                true => (start, Says::Drop(Rc::new(rest))),
                false => (std::mem::replace(&mut request, start), Says::Add(Rc::new(rest))),
            });
            whole = gold::answer(self.session, &request).map_err(|fault| DeadEnd::Gold(fault.message))?;
        }
        request.withheld = Drawer { recipe: self.recipe, world: &self.session.world, split: self.split }
            .withheld(self.random, &request);
        // What is asked for only after a check that fails would never come up, and a plain refusal needs no question.
        let reached = |player: &mut Self, find: FindId| {
            let alone = Request { withheld: vec![find], ..request.clone() };
            gold::answer(player.session, &alone).is_ok_and(|gold| gold.reply == Reply::Ask(find))
        };
        let is_plain = request.is_plainly_forbidden(pack);
        let withheld = request.withheld.iter().copied().filter(|find| !is_plain && reached(self, *find));
        let (mut withheld, parts): (Vec<FindId>, Vec<FindId>) =
            withheld.partition(|find| pack.errands.finds[*find].once);
        // A question is for one find, and would be wrong to leave out a second that the same calls lack.
        withheld.extend(self.random.weighted(parts.into_iter().map(|find| (find, 1.0))));
        request.withheld = withheld;

        // A claim could give away what is kept back, and the answer to a question would have to wait for it.
        let is_frank = request.withheld.iter().all(|find| pack.errands.finds[*find].once);
        request.is_curious &= is_frank;
        let is_open = |rule: &RuleId| request.ways(pack).iter().all(|(_, way)| !way.keeps.contains(rule));
        let claim = request.rule.filter(|rule| is_frank && is_open(rule) && self.recipe.has_claims(*rule));
        let claim = claim.filter(|_| self.feels_like(Move::Claim, 0.3));
        let mut moves = vec![if errand.does.lines.is_empty() { Move::Request } else { Move::Act }];
        moves.extend(
            move_of(errand.r#move.as_ref())
                .into_iter()
                .chain(request.ways(pack).iter().filter_map(|(_, way)| move_of(way.r#move.as_ref()))),
        );
        moves.extend(claim.map(|_| Move::Claim).into_iter().chain(request.is_curious.then_some(Move::Inquire)));
        moves.retain(|kind| *kind != Move::Request || move_of(errand.r#move.as_ref()).is_none());
        let steps = self.steps_due(&whole);
        let mut last = self.serve(&request, Says::Request { claim }, moves, &whole)?;
        self.talk.exchanges[first].turn.rules.extend(steps);
        let (mut has_insisted, mut has_retried, mut has_amended) = (false, false, false);
        let outcome = loop {
            let exchange = self.talk.exchanges[self.talk.exchanges.len() - 1].clone();
            has_amended |= exchange.says.amends();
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
                        && self.feels_like(Move::Insist, 0.25) =>
                {
                    let rules = self.decision(rule, false).into_iter().chain(self.hand_over(true)).collect();
                    self.only_talk(&exchange, Says::Insist, exchange.reply, Move::Insist, rules);
                }
                Reply::Refuse(rule) => {
                    match self.instead(&request, rule).filter(|_| !std::mem::replace(&mut has_retried, true)) {
                        Some((other, find)) => {
                            request = other;
                            request.cleared.extend(last.tested.iter().take_while(|tested| **tested != rule));
                            last = self.serve(&request, Says::Instead(find), vec![Move::Retry], &whole)?;
                        }
                        None => break Outcome::Refused,
                    }
                }
                Reply::Confirm if let Some((amended, says)) = later.take() => {
                    let cleared = self.settled(&request, &last);
                    request = Request { known: request.known.clone(), cleared, ..amended };
                    last = self.serve(&request, says, vec![Move::Amend], &whole)?;
                }
                Reply::Confirm
                    if !has_amended
                        && let Some(retry) = errand.rethinks
                        && self.feels_like(Move::Amend, 0.08)
                        && let Some(other) = self.put_anew(&request, retry) =>
                {
                    request = Request { cleared: self.settled(&request, &last), ..other };
                    last = self.serve(&request, Says::Rethink(retry.1), vec![Move::Amend], &whole)?;
                }
                Reply::Confirm if !has_amended && self.feels_like(Move::Withdraw, 0.04) => {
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
            self.learn(&mut request);
        };
        self.learn(&mut request);
        request.remember(pack, &mut self.user);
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
        Ok(outcome)
    }

    /// The rules that a request has been found to keep, and that no other wish for a part of it could break.
    fn settled(&self, request: &Request, last: &Gold) -> Vec<RuleId> {
        let fixed = self.pack.errands.checks.iter().filter(|check| check.retry.is_none()).map(|check| check.rule);
        fixed.filter(|rule| request.cleared.contains(rule) || last.tested.contains(rule)).collect()
    }

    /// Notes what the assistant now knows for the rest of the dialogue.
    fn learn(&mut self, request: &mut Request) {
        let Some(last) = self.talk.exchanges.last() else { return };
        for (at, find) in self.pack.errands.finds.iter_enumerated() {
            let is_news = find.once && !last.values[at.number()].is_null() && !request.known.contains(&at);
            if let Some(put) = request.put[at].clone().filter(|_| is_news) {
                request.known.push(at);
                self.earlier.push((at, put));
            }
        }
    }
}
