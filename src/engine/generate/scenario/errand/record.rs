//! Runs the gold of one turn of an errand, and writes the turn down.

use std::rc::Rc;

use chrono::TimeDelta;

use super::calls::wire;
use super::gold::{self, Gold};
use super::talk::Player;
use super::{Exchange, QUESTION, Reply, Request, Says, move_of};
use crate::base::random::Draw;
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::DeadEnd;
use crate::engine::pack::{Demand, FindId, Pack, RuleId};
use crate::engine::record::{Answer, CONFIRMATION, Call, Decision, Fact, Move, NO_PLAN, Pending, Turn};
use crate::engine::session::Script;
use crate::engine::world::{Origin, ToolResult};

/// A call as a record has one that waits.
pub(super) fn pending(pack: &Pack, result: &ToolResult) -> Option<Pending> {
    let Origin::Called { tool, arguments } = &result.origin else { return None };
    let named = arguments.iter().map(|(at, value)| (pack.tools[*tool].parameters[*at].name.clone(), value.clone()));
    Some(Pending { name: pack.tools[*tool].name.clone(), arguments: Value::Object(named.collect()) })
}

impl Player<'_, '_> {
    pub(super) fn decision(&self, rule: RuleId, allows: bool) -> Option<Decision> {
        Some(Decision { name: self.pack.policy.rules[rule].name.clone(), allows })
    }

    /// The rule on handing over, which `allows` the agent to go on alone.
    pub(super) fn hand_over(&self, allows: bool) -> Option<Decision> {
        self.decision(self.pack.policy.rules.position(|rule| rule.demand == Demand::HandOver)?, allows)
    }

    /// Whether the steps that a request's first write must follow have been made, as the user starts on it.
    pub(super) fn steps_due(&self, gold: &Gold) -> Vec<Decision> {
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

    pub(super) fn serve(
        &mut self,
        request: &Request,
        says: Says,
        moves: Vec<Move>,
        whole: &Gold,
    ) -> Result<Gold, DeadEnd> {
        let gold = gold::answer(self.session, request).map_err(|fault| DeadEnd::Gold(fault.message))?;
        self.record(request, says, moves, &gold, whole)?;
        Ok(gold)
    }

    /// Runs a turn's gold, and writes the turn down. `whole` is the gold of the request with nothing kept back.
    pub(super) fn record(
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
        let (reply, innermost, at_hand) = (gold.reply, gold.innermost, gold.at_hand);
        let before = self.talk.exchanges.last().filter(|_| !matches!(says, Says::Request { .. }));
        let (values, earlier) = (values.into(), before.map(|before| before.values.clone()).unwrap_or_default());
        self.end_turn(Exchange { request, says, reply, tested, innermost, at_hand, values, earlier, steps, turn });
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
            // An earlier write's result only stands in for a lookup.
            if obtained.read.is_some() && pack.tools[*tool].writes() {
                continue;
            }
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
            let known: Vec<_> = fields.iter().filter(|(name, _)| !asks.contains(name)).cloned().collect();
            (known.len() < fields.len()).then_some(Pending { name: call.name, arguments: Value::Object(known.into()) })
        };
        let mut waiting: Vec<Pending> = writes.filter_map(without).collect();
        let taker = self
            .pack
            .tools
            .iter()
            .find(|tool| waiting.is_empty() && asks.iter().all(|name| tool.parameter(name).is_some()));
        waiting.extend(
            taker.map(|tool| Pending { name: tool.name.clone(), arguments: Value::Object(Default::default()) }),
        );
        waiting
    }

    /// A turn without a call.
    pub(super) fn only_talk(&mut self, last: &Exchange, says: Says, reply: Reply, kind: Move, rules: Vec<Decision>) {
        self.session.begin_turn(self.now, 1);
        let moves = [kind].into_iter().chain((kind == Move::Insist).then_some(Move::Forbidden));
        let moves = moves.map(|kind| Text::const_new(kind.name())).collect();
        let turn = Turn { visit: 1, now: self.now, moves, plan: NO_PLAN.into(), rules, ..Turn::default() };
        self.end_turn(Exchange {
            says,
            reply,
            tested: Vec::new(),
            innermost: reply,
            at_hand: 0,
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
