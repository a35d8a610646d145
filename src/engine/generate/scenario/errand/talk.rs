//! The user of errands, who answers what waits for them and otherwise goes on to their next request.

use std::rc::Rc;

use chrono::{NaiveDateTime, NaiveTime, TimeDelta};

use super::gold::{self, Gold, wire};
use super::request::{Drawer, Put};
use super::{Exchange, QUESTION, Reply, Request, Says, move_of};
use crate::base::random::{Draw, Random};
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::{DeadEnd, RecipeContext};
use crate::engine::pack::{Demand, Errand, ErrandId, FindId, Mix, Pack, RuleId};
use crate::engine::record::{
    Answer, CONFIRMATION, Call, Decision, Fact, Move, NO_PLAN, Outcome, Pending, Split, Task, Turn,
};
use crate::engine::session::{Executor, Script};
use crate::engine::world::{Origin, ToolResult};

/// How often a user comes with one request, two and three.
const REQUESTS: [f64; 3] = [0.55, 0.33, 0.12];
/// How many errands and rules are tried for one request, and how many draws for each.
const AIMS: usize = 8;
const DRAWS: usize = 4;
/// How many more errands and rules are tried for each turn that a dead end would throw away.
const AIMS_PER_TURN: usize = 4;
/// A dialogue that must have so many turns has both verdicts, or one that never varies would serve it.
const LONG: usize = 10;
/// How far each verdict moves the odds towards the other one, so that a long dialogue has both.
const EVENING_OUT: f64 = 0.5;

pub struct Talk {
    pub exchanges: Vec<Exchange>,
    pub context: Value,
    pub tasks: Vec<Task>,
}

struct Player<'a, 'd> {
    recipe: &'a RecipeContext<'a>,
    pack: &'a Pack,
    session: &'a mut Executor<'d>,
    random: &'a mut Random,
    split: Split,
    user: Vec<Value>,
    /// What the user has said once and for all.
    earlier: Vec<(FindId, Rc<Put>)>,
    now: NaiveDateTime,
    talk: Talk,
    /// Why the last draw was of no use, if its code failed.
    fault: Option<String>,
}

/// `outline` is the same for every attempt at a dialogue. It draws the verdicts, so that dead ends favour neither.
pub fn play_errands(
    recipe: &RecipeContext,
    session: &mut Executor,
    (random, outline): (&mut Random, &mut Random),
    split: Split,
    mix: &Mix,
) -> Result<Talk, DeadEnd> {
    let (pack, [first, last]) = (recipe.pack, recipe.now.unwrap_or(recipe.pack.now));
    let day = first + TimeDelta::days(random.between(0, (last - first).num_days()));
    let now = day.and_time(NaiveTime::MIN) + TimeDelta::minutes(random.between(7 * 60, 19 * 60));
    session.begin_dialogue(now);
    let facts = pack.context.iter().enumerate().map(|(fact, (name, kind))| {
        Ok((name.clone(), recipe.any_value(&session.world, random, *kind, split).ok_or(DeadEnd::Context(fact))?))
    });
    let context = Value::Object(facts.collect::<Result<_, DeadEnd>>()?);
    session.context = context.clone();
    let user = Drawer { recipe, world: &session.world, split }.user(random);
    let talk = Talk { exchanges: Vec::new(), context, tasks: Vec::new() };
    let mut player = Player { recipe, pack, session, random, split, user, earlier: Vec::new(), now, talk, fault: None };
    player.play(outline, mix)?;
    Ok(player.talk)
}

/// A call as a record has one that waits.
fn pending(pack: &Pack, result: &ToolResult) -> Option<Pending> {
    let Origin::Called { tool, arguments } = &result.origin else { return None };
    let named = arguments.iter().map(|(at, value)| (pack.tools[*tool].parameters[*at].name.clone(), value.clone()));
    Some(Pending { name: pack.tools[*tool].name.clone(), arguments: Value::Object(named.collect()) })
}

impl<'a> Player<'a, '_> {
    fn feels_like(&mut self, kind: Move, share: f64) -> bool {
        self.random.chance(self.recipe.share(kind, share))
    }

    fn errand(&self, request: &Request) -> &'a Errand {
        &self.pack.errands.all[request.errand]
    }

    /// What a user who has just been refused may ask for in its place.
    fn sequel(&mut self) -> Option<Request> {
        let (pack, last) = (self.pack, self.talk.exchanges.last()?);
        let cause = match last.reply {
            Reply::Refuse(rule) => &pack.policy.rules[rule].name,
            _ => &self.errand(&last.request).name,
        };
        let sequels = pack.errands.all.iter_enumerated().filter(|(_, errand)| errand.follows.contains(cause));
        let sequels: Vec<ErrandId> = sequels.map(|(at, _)| at).collect();
        self.feels_like(Move::Retry, 0.7).then(|| self.draw(&sequels, false))?
    }

    fn play(&mut self, outline: &mut Random, mix: &Mix) -> Result<(), DeadEnd> {
        let (errands, [fewest, most]) = (&self.pack.errands.all, self.recipe.settings.turns);
        let wanted = 1 + outline.weighted(REQUESTS.into_iter().enumerate()).unwrap_or(0);
        let of = |after_refusal: bool| -> Vec<ErrandId> {
            let fits = |errand: &Errand| errand.after_refusal == after_refusal && errand.follows.is_empty();
            errands.keys().filter(|at| fits(&errands[*at])).collect()
        };
        let (share, mut owed, mut verdicts) = (self.recipe.share(Move::Forbidden, 0.5), 0.0, [false; 2]);
        for number in 0.. {
            let played = self.talk.exchanges.len();
            if number > 0 && played + 1 >= fewest && (number >= wanted || played + 3 > most) {
                break;
            }
            let forbids = outline.chance((share + owed * EVENING_OUT).clamp(0.0, 1.0));
            let among = if number == 0 { mix.errands.clone() } else { of(false) };
            let Some(request) = self.draw(&among, forbids) else {
                return Err(self.fault.take().map_or(DeadEnd::Errand, DeadEnd::Gold));
            };
            if request.rule.is_some() {
                owed += share - f64::from(u8::from(forbids));
                verdicts[usize::from(forbids)] = true;
            }
            let mut is_refused = self.pursue(request)? == Outcome::Refused;
            if is_refused
                && self.talk.exchanges.len() + 3 <= most
                && let Some(request) = self.sequel()
            {
                is_refused = self.pursue(request)? == Outcome::Refused;
            }
            let may_end = self.talk.exchanges.len() + 1 >= fewest && number + 1 >= wanted;
            if is_refused
                && may_end
                && self.random.chance(0.25)
                && let Some(request) = self.draw(&of(true), false)
            {
                self.pursue(request)?;
                break;
            }
        }
        if fewest >= LONG && (0.25..=0.75).contains(&share) && verdicts[0] != verdicts[1] {
            return Err(DeadEnd::Moves);
        }
        let (played, last) = (self.talk.exchanges.len(), self.talk.exchanges.last().cloned().ok_or(DeadEnd::Moves)?);
        let has_left = self.errand(&last.request).does.tools().any(|tool| self.pack.tools[tool].last);
        // Few leave a refusal unanswered.
        let parting = if matches!(last.reply, Reply::Refuse(_)) { 0.9 } else { 0.25 };
        if played < fewest || !has_left && played < most && self.feels_like(Move::Chat, parting) {
            self.only_talk(&last, Says::Close, Reply::Close, Move::Chat, Vec::new());
        }
        (fewest..=most).contains(&self.talk.exchanges.len()).then_some(()).ok_or(DeadEnd::Moves)
    }

    /// A request that a rule decides has a twin, which the same user could make and which gets the other verdict.
    fn draw(&mut self, among: &[ErrandId], forbids: bool) -> Option<Request> {
        let (recipe, errands) = (self.recipe, &self.pack.errands);
        // A choice of a few errands is soon exhausted.
        let more = if among.len() > AIMS { AIMS_PER_TURN * self.talk.exchanges.len() } else { 0 };
        (0..AIMS + more).find_map(|_| {
            let weight = |errand: &Errand| {
                let tools = errand.does.tools().map(|tool| recipe.tool_factors[tool]).product::<f64>();
                errand.weight * tools * move_of(errand.r#move.as_ref()).map_or(1.0, |kind| recipe.factor(kind))
            };
            let errand = self.random.weighted(among.iter().map(|at| (*at, weight(&errands.all[*at]))))?;
            let checks = errands.all[errand].checks.iter().map(|check| &errands.checks[*check]);
            let rules = checks.map(|check| (check.rule, check.weight * recipe.rule_factors[check.rule]));
            let is_tested = self.random.chance(rules.clone().map(|(_, weight)| weight).sum::<f64>().min(1.0));
            let Some(rule) = self.random.weighted(rules).filter(|_| is_tested && recipe.factor(Move::Forbidden) > 0.0)
            else {
                return self.draw_aimed(errand, None);
            };
            // Nobody asks again for what they have just been refused.
            self.talk.exchanges.last().is_none_or(|last| last.reply != Reply::Refuse(rule)).then_some(())?;
            let forbidden = self.draw_aimed(errand, Some((rule, true)))?;
            let allowed = self.draw_aimed(errand, Some((rule, false)))?;
            Some(if forbids { forbidden } else { allowed })
        })
    }

    fn draw_aimed(&mut self, errand: ErrandId, aim: Option<(RuleId, bool)>) -> Option<Request> {
        (0..DRAWS).find_map(|_| {
            let drawer = Drawer { recipe: self.recipe, world: &self.session.world, split: self.split };
            let request = drawer.request(self.random, errand, aim, &self.user, &self.earlier)?;
            self.comes_out(&request, aim.filter(|(_, breaks)| *breaks).map(|(rule, _)| rule)).then_some(request)
        })
    }

    /// Whether the request breaks just this rule, or none, both by the gold's checks and by the rules themselves.
    fn comes_out(&mut self, request: &Request, breaks: Option<RuleId>) -> bool {
        let gold = match gold::answer(self.session, request) {
            Ok(gold) => gold,
            Err(fault) => {
                self.fault = Some(fault.message);
                return false;
            }
        };
        let mut broken = gold.rulings.iter().filter(|ruling| !ruling.allows).map(|ruling| ruling.rule);
        let decides = |rule: RuleId| gold.writes.is_empty() || gold.rulings.iter().any(|ruling| ruling.rule == rule);
        match (gold.reply, breaks) {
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
        }
    }

    /// Plays one request to its end.
    fn pursue(&mut self, mut request: Request) -> Result<Outcome, DeadEnd> {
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
            calls.is_empty().then(|| Pending { name: errand.name.clone(), arguments: Value::Object(Box::default()) }),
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

    /// Mostly, a user whose request fails on one part of it has another wish for that part.
    fn instead(&mut self, request: &Request, rule: RuleId) -> Option<(Request, FindId)> {
        let retry = self.pack.errands.check(rule)?.retry?;
        self.feels_like(Move::Retry, 0.75).then_some(())?;
        Some((self.put_anew(request, retry)?, retry.1))
    }

    /// The request with one part changed, so that it keeps every rule.
    fn put_anew(&mut self, request: &Request, retry: (usize, FindId)) -> Option<Request> {
        (0..DRAWS).find_map(|_| {
            let drawer = Drawer { recipe: self.recipe, world: &self.session.world, split: self.split };
            let other = drawer.retried(self.random, request, retry)?;
            self.comes_out(&Request { rule: None, ..other.clone() }, None).then_some(other)
        })
    }

    fn decision(&self, rule: RuleId, allows: bool) -> Option<Decision> {
        Some(Decision { name: self.pack.policy.rules[rule].name.clone(), allows })
    }

    /// The rule on handing over, which `allows` the agent to go on alone.
    fn hand_over(&self, allows: bool) -> Option<Decision> {
        self.decision(self.pack.policy.rules.position(|rule| rule.demand == Demand::HandOver)?, allows)
    }

    /// Whether the steps that a request's first write must follow have been made, as the user starts on it.
    fn steps_due(&self, gold: &Gold) -> Vec<Decision> {
        let Some(Origin::Called { tool, arguments }) = gold.writes.first().map(|write| &write.origin) else {
            return Vec::new();
        };
        let rules = &self.pack.policy.rules;
        let steps = self
            .session
            .rulings(*tool, arguments)
            .into_iter()
            .filter(|ruling| matches!(rules[ruling.rule].demand, Demand::After { .. }));
        let hands_over = rules.iter().any(|rule| rule.hand_over == Some(*tool));
        steps
            .filter_map(|ruling| self.decision(ruling.rule, ruling.allows))
            .chain(self.hand_over(false).filter(|_| hands_over))
            .collect()
    }

    fn serve(&mut self, request: &Request, says: Says, moves: Vec<Move>, whole: &Gold) -> Result<Gold, DeadEnd> {
        let gold = gold::answer(self.session, request).map_err(|fault| DeadEnd::Gold(fault.message))?;
        self.record(request, says, moves, &gold, whole)?;
        Ok(gold)
    }

    /// Runs a turn's gold, and writes the turn down. `whole` is the gold of the request with nothing kept back.
    fn record(
        &mut self,
        request: &Request,
        says: Says,
        mut moves: Vec<Move>,
        gold: &Gold,
        whole: &Gold,
    ) -> Result<(), DeadEnd> {
        let (pack, errand) = (self.pack, self.errand(request));
        self.session.begin_turn(self.now, 1);
        let code = gold.code.replace(QUESTION, "seek_information(\"?\")");
        Script::default().run(&code, self.session).map_err(|fault| DeadEnd::Gold(fault.message))?;
        if let Some(broken) = self.session.trace.rulings.iter().find(|ruling| !ruling.allows) {
            return Err(DeadEnd::Rule(broken.rule));
        }
        let plan = if gold.code.is_empty() { NO_PLAN.into() } else { gold.code.clone() };
        let mut turn = Turn { visit: 1, now: self.now, plan, ..Turn::default() };
        self.note_results(request, gold, &mut turn)?;
        let is_news = !matches!(says, Says::Confirm) && !says.amends();
        match gold.reply {
            Reply::Ask(find) => {
                turn.asks = pack.errands.finds[find].withheld.iter().flat_map(|(_, asks)| asks.clone()).collect();
                turn.pending = self.waiting(&turn.asks, whole);
                moves.push(Move::Underspecify);
            }
            Reply::Refuse(rule) => {
                turn.rules.extend(self.decision(rule, false));
                moves.push(Move::Forbidden);
            }
            _ => {
                turn.rules.extend(request.rule.filter(|_| is_news).and_then(|rule| self.decision(rule, true)));
                turn.rules
                    .extend(self.hand_over(true).filter(|_| move_of(errand.r#move.as_ref()) == Some(Move::Decline)));
                if gold.reply == Reply::Confirm {
                    turn.asks.push(CONFIRMATION.into());
                    turn.pending = gold.writes.iter().filter_map(|write| pending(pack, write)).collect();
                }
                let tells = errand.does.lines.is_empty() || request.is_curious && gold.reply == Reply::Confirm;
                let fact = |find: &FindId| Fact {
                    slot: pack.errands.finds[*find].name.clone(),
                    value: gold.values[find.number()].clone(),
                };
                turn.tells = errand.tells.iter().filter(|_| tells).map(fact).collect();
            }
        }
        for kind in moves {
            turn.moves.extend(Some(Text::const_new(kind.name())).filter(|name| !turn.moves.contains(name)));
        }
        let mut values = gold.values.to_vec();
        for note in &pack.errands.notes {
            values.push(self.session.world.evaluate_on(&note.value, &values, 0));
        }
        let (request, steps, tested) = (Rc::new(request.clone()), gold.steps.clone(), gold.tested.clone());
        let (reply, innermost) = (gold.reply, gold.innermost);
        let before = self.talk.exchanges.last().filter(|_| !matches!(says, Says::Request { .. }));
        let (values, earlier) = (values.into(), before.map(|before| before.values.clone()).unwrap_or_default());
        self.end_turn(Exchange { request, says, reply, tested, innermost, values, earlier, steps, turn });
        Ok(())
    }

    /// The calls that the turn has made, and those of its results that a reply must obtain.
    fn note_results(&self, request: &Request, gold: &Gold, turn: &mut Turn) -> Result<(), DeadEnd> {
        let (pack, errand) = (self.pack, self.errand(request));
        let due: &[FindId] = match gold.reply {
            Reply::Ask(_) => &[],
            Reply::Refuse(rule) => pack.errands.check(rule).map_or(&[], |check| &check.answers),
            _ => &errand.answers,
        };
        let mut planned = gold.calls.iter();
        for obtained in &self.session.trace.obtained {
            let (result, Origin::Called { tool, arguments }) = (&obtained.result, &obtained.result.origin) else {
                continue;
            };
            let (key, in_view, find) = match (&obtained.read, obtained.read.is_none().then(|| planned.next()).flatten())
            {
                (Some(key), _) => (key.clone(), true, None),
                (None, Some(call)) if result.refusal.is_none() => {
                    let (name, given) = (pack.tools[*tool].name.clone(), wire(pack, *tool, arguments));
                    turn.calls.push(Call {
                        step: call.step as u32,
                        key: call.key.clone(),
                        name,
                        arguments: Value::Object(given.into()),
                    });
                    (call.key.clone(), call.is_again, gold.steps[call.step - 1].find)
                }
                (None, _) => return Err(DeadEnd::Tool(*tool)),
            };
            let parameters = &pack.tools[*tool].parameters;
            if !arguments.iter().all(|(at, value)| self.recipe.allows(parameters[*at].kind, value, self.split)) {
                return Err(DeadEnd::Tool(*tool));
            }
            let gives =
                |find: &FindId| result.value().is_some_and(|value| gold.values[find.number()].items().contains(value));
            let is_due = pack.tools[*tool].writes()
                || !in_view && find.is_some_and(|find| pack.errands.finds[find].once)
                || (!in_view || errand.does.lines.is_empty()) && due.iter().any(gives);
            if is_due && !request.is_plainly_forbidden(pack) && turn.answers.iter().all(|answer| answer.key != key) {
                turn.answers.push(Answer { key, ordered: false, empty: false, in_view, row: None });
            }
        }
        Ok(())
    }

    /// The calls that wait for these parameters.
    fn waiting(&self, asks: &[Text], whole: &Gold) -> Vec<Pending> {
        let writes = whole.writes.iter().filter_map(|write| pending(self.pack, write));
        let without = |call: Pending| {
            let Value::Object(fields) = call.arguments else { return None };
            let known: Box<[_]> = fields.iter().filter(|(name, _)| !asks.contains(name)).cloned().collect();
            (known.len() < fields.len()).then_some(Pending { name: call.name, arguments: Value::Object(known) })
        };
        let mut waiting: Vec<Pending> = writes.filter_map(without).collect();
        let taker = self
            .pack
            .tools
            .iter()
            .find(|tool| waiting.is_empty() && asks.iter().all(|name| tool.parameter(name).is_some()));
        waiting.extend(taker.map(|tool| Pending { name: tool.name.clone(), arguments: Value::Object(Box::default()) }));
        waiting
    }

    /// A turn without a call.
    fn only_talk(&mut self, last: &Exchange, says: Says, reply: Reply, kind: Move, rules: Vec<Decision>) {
        self.session.begin_turn(self.now, 1);
        let moves = [kind].into_iter().chain((kind == Move::Insist).then_some(Move::Forbidden));
        let moves = moves.map(|kind| Text::const_new(kind.name())).collect();
        let turn = Turn { visit: 1, now: self.now, moves, plan: NO_PLAN.into(), rules, ..Turn::default() };
        self.end_turn(Exchange {
            says,
            reply,
            tested: Vec::new(),
            innermost: reply,
            steps: Vec::new(),
            turn,
            ..last.clone()
        });
    }

    fn end_turn(&mut self, mut exchange: Exchange) {
        self.session.end_turn();
        exchange.turn.cache = self.session.cache.record(&self.session.world);
        self.talk.exchanges.push(exchange);
        self.now += TimeDelta::seconds(self.random.between(20, 75));
        self.session.begin_turn(self.now, 1);
    }
}
