//! Finds a request that comes out as it is meant to, allowed or forbidden.

use super::gold::{self, Gold};
use super::talk::Player;
use super::truth::Drawer;
use super::{Reply, Request, move_of};
use crate::base::random::Draw;
use crate::base::value::Value;
use crate::engine::pack::{Errand, ErrandId, FindId, Retry, RuleId};
use crate::engine::record::Move;

/// How many errands and rules are tried for one request, and how many draws for each.
const AIMS: usize = 8;
const DRAWS: usize = 4;

/// A request, with its gold as it is when the user keeps nothing back.
#[derive(Clone)]
pub(super) struct Drawn {
    pub request: Request,
    pub whole: Gold,
}

impl Player<'_, '_> {
    /// What a user who has just been refused may ask for in its place.
    pub(super) fn sequel(&mut self) -> Option<Drawn> {
        let (pack, last) = (self.pack, self.talk.exchanges.last()?);
        let cause = match last.reply {
            Reply::Refuse(rule) => &pack.policy.rules[rule].name,
            _ => &self.errand(&last.request).name,
        };
        let sequels = pack.errands.all.iter_enumerated().filter(|(_, errand)| errand.follows.contains(cause));
        let sequels: Vec<ErrandId> = sequels.map(|(at, _)| at).collect();
        self.feels_like(Move::Retry, 0.7).then(|| self.draw(&sequels, false))?
    }

    /// What a user who is asked to confirm a request may want in its place. `user` has that request in its past.
    pub(super) fn turn_from(&mut self, request: &Request, user: Vec<Value>) -> Option<Drawn> {
        let (errands, name) = (&self.pack.errands.all, &self.errand(request).name);
        let others: Vec<ErrandId> = errands.keys().filter(|at| errands[*at].replaces.contains(name)).collect();
        let (forbids, before) = (self.feels_like(Move::Forbidden, 0.5), std::mem::replace(&mut self.user, user));
        let other = self.draw(&others, forbids);
        self.user = before;
        other.map(|Drawn { request, whole }| Drawn { request: Request { has_turned: true, ..request }, whole })
    }

    /// A request that a rule decides has a twin, which the same user could make and which gets the other verdict.
    pub(super) fn draw(&mut self, among: &[ErrandId], forbids: bool) -> Option<Drawn> {
        let (recipe, errands) = (self.recipe, &self.pack.errands);
        (0..AIMS).find_map(|_| {
            let weight = |errand: &Errand| {
                let tools = errand.does.tools().map(|tool| recipe.tool_factors[tool]).product::<f64>();
                errand.weight * tools * move_of(errand.r#move.as_ref()).map_or(1.0, |kind| recipe.factor(kind))
            };
            let errand = self.random.weighted(among.iter().map(|at| (*at, weight(&errands.all[*at]))))?;
            let checks =
                errands.all[errand].checks[..errands.all[errand].tested].iter().map(|check| &errands.checks[*check]);
            let rules = checks.map(|check| (check.rule, check.weight * recipe.rule_factors[check.rule]));
            let is_tested = self.random.chance(rules.clone().map(|(_, weight)| weight).sum::<f64>().min(1.0));
            let Some(rule) = self.random.weighted(rules).filter(|_| is_tested && recipe.factor(Move::Forbidden) > 0.0)
            else {
                return self.draw_aimed(errand, None);
            };
            // Nobody asks again for what they have been told is not allowed.
            self.talk.exchanges.iter().all(|earlier| earlier.reply != Reply::Refuse(rule)).then_some(())?;
            let forbidden = self.draw_aimed(errand, Some((rule, true)))?;
            let allowed = self.draw_aimed(errand, Some((rule, false)))?;
            Some(if forbids { forbidden } else { allowed })
        })
    }

    fn draw_aimed(&mut self, errand: ErrandId, aim: Option<(RuleId, bool)>) -> Option<Drawn> {
        (0..DRAWS).find_map(|_| {
            let drawer = Drawer { recipe: self.recipe, world: &self.session.world, split: self.split };
            let request = drawer.request(self.random, errand, aim, &self.user, &self.earlier)?;
            let whole = self.comes_out(&request, aim.filter(|(_, breaks)| *breaks).map(|(rule, _)| rule))?;
            Some(Drawn { request, whole })
        })
    }

    /// The request's gold, if it breaks just this rule, or none, both by the gold's checks and by the rules themselves.
    pub(super) fn comes_out(&mut self, request: &Request, breaks: Option<RuleId>) -> Option<Gold> {
        let gold = gold::answer(self.session, request).map_err(|fault| self.fault = Some(fault.message)).ok()?;
        let mut broken = gold.rulings.iter().filter(|ruling| !ruling.allows).map(|ruling| ruling.rule);
        let decides = |rule: RuleId| gold.writes.is_empty() || gold.rulings.iter().any(|ruling| ruling.rule == rule);
        let is_as_meant = match (gold.reply, breaks) {
            (Reply::Refuse(rule), _) => {
                Some(rule) == breaks && (gold.writes.is_empty() || broken.any(|other| other == rule))
            }
            (_, Some(_)) => false,
            (_, None) => {
                let is_done = !gold.writes.is_empty() || self.errand(request).does.lines.is_empty();
                let is_repeated = gold.writes.is_empty()
                    && self.talk.exchanges.iter().any(|earlier| earlier.request.errand == request.errand);
                is_done
                    && !is_repeated
                    && broken.next().is_none()
                    && request.rule.is_none_or(decides)
                    && gold.writes.iter().all(|write| write.refusal.is_none())
            }
        };
        is_as_meant.then_some(gold)
    }

    /// The request after one of these second wishes, which keeps every rule, and the finds that are put anew.
    pub(super) fn put_anew(
        &mut self,
        request: &Request,
        present: &Value,
        retries: &[Retry],
    ) -> Option<(Request, Vec<FindId>)> {
        (0..DRAWS).find_map(|_| {
            let drawer = Drawer { recipe: self.recipe, world: &self.session.world, split: self.split };
            let (other, finds) = drawer.retried(self.random, request, present, retries)?;
            self.is_allowed(&other).then_some((other, finds))
        })
    }

    /// Whether it keeps every rule, whichever it was drawn to test.
    pub(super) fn is_allowed(&mut self, request: &Request) -> bool {
        self.comes_out(&Request { rule: None, ..request.clone() }, None).is_some()
    }
}
