//! Holds what the user says to the pack's rules. The verdict is chosen first, and a request is drawn again until it
//! gets that one, so a forbidden request and its twin are equally likely.

use std::rc::Rc;

use super::acts::{How, Revision, Stated, UserAct};
use super::goal::Goal;
use super::rule_test::{Remainder, RuleTest};
use super::state::{Change, Gate, Intent, State, Status, Want, assign};
use super::turn_context::DialogueContext;
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::generate::scenario::RecipeContext;
use crate::engine::pack::{ColumnId, Demand, Mix, Pack, RuleId, ToolId};
use crate::engine::record::{Decision, Move, Split};
use crate::engine::session::{Executor, Ruling};
use crate::engine::world::{Arguments, Row, argument};

const CLAIMING_SHARE: f64 = 0.2;
/// The same, for a request that goes against what the user has just been told.
const DEFYING_SHARE: f64 = 0.95;

/// A rule that a dialogue is to put to the test, and whether it is to bind.
#[derive(Debug, Clone, Copy)]
pub struct Aim {
    pub rule: RuleId,
    pub binds: bool,
}

/// What the rules make of one request.
#[derive(Debug, Clone)]
pub struct Ruled {
    pub intent: Rc<Intent>,
    /// The rules that the turn is about, each with whether it leaves the request as it is.
    pub decisions: Vec<(RuleId, bool)>,
    /// The records that the rules read, each with the columns.
    pub facts: Vec<(Row, Vec<ColumnId>)>,
    /// The calls that must come before it.
    pub steps: Vec<(RuleId, ToolId, Arguments)>,
    pub refusal: Option<Refusal>,
    /// The rules on whose verdict a record has a say.
    pub open: Vec<RuleId>,
    /// The test that decides it, and what is to be done where that forbids it.
    pub branch: Option<(RuleTest, Refusal)>,
}

#[derive(Debug, Clone)]
pub struct Refusal {
    pub rule: RuleId,
    pub instead: Option<Arguments>,
    pub hand_over: Option<(ToolId, Arguments)>,
    /// The user's words and the rows in view are all that it takes, so nothing is looked up for it.
    pub is_outright: bool,
}

/// Why a change cannot be said: it does not get the verdict that is wanted of this rule.
pub struct Unfit(pub RuleId);

impl Ruled {
    pub fn is_refused_outright(&self) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| refusal.is_outright)
    }
}

impl Aim {
    pub fn draw(recipe: &RecipeContext, random: &mut Random, mix: &Mix) -> Option<Self> {
        let policy = &recipe.pack.policy;
        let rules = mix.intents.iter().flat_map(|tool| policy.about(*tool)).map(|(rule, _)| rule);
        let rules = rules.filter(|rule| !matches!(policy.rules[*rule].demand, Demand::After { .. }));
        let rule = random.weighted(rules.map(|rule| (rule, recipe.rule_factors[rule])))?;
        let is_amount = matches!(policy.rules[rule].demand, Demand::Amount(_));
        Some(Self { rule, binds: random.chance(if is_amount { 0.5 } else { recipe.share(Move::Forbidden, 0.5) }) })
    }
}

/// The rule on handing over binds where the user asks for a person, and not where they only press or ask in vain.
pub fn hand_over_decision(pack: &Pack, change: &Change) -> Option<Decision> {
    let rule = pack.policy.rules.iter().find(|rule| rule.demand == Demand::HandOver)?;
    let binds =
        change.taken().any(|edit| Some(edit.intent.tool) == rule.hand_over && edit.intent.status == Status::Done);
    let tempts = change.moves.iter().any(|kind| matches!(kind, Move::Decline | Move::Insist));
    (binds || tempts).then(|| Decision { name: rule.name.clone(), allows: !binds })
}

pub struct Vetter<'a, 'd> {
    pub dialogue: &'a DialogueContext<'a>,
    pub session: &'a Executor<'d>,
    /// The aim that is still to be met.
    pub aim: Option<Aim>,
    /// Whether a request that the aim is not about is to be forbidden. With none, either will do.
    pub forbids: Option<bool>,
    pub state: &'a State,
    pub goal: &'a Goal,
}

impl Vetter<'_, '_> {
    fn demand(&self, rule: RuleId) -> &Demand {
        &self.dialogue.recipe.pack.policy.rules[rule].demand
    }

    /// Settles the amounts in a change, and notes what the rules make of it. So many intents are `opened` already.
    pub fn vet(&self, random: &mut Random, change: &mut Change, opened: usize) -> Result<(), Unfit> {
        let policy = &self.dialogue.recipe.pack.policy;
        let is_ruled = |intent: &Intent| policy.about(intent.tool).next().is_some();
        if let Some(gate) = change.gate.as_mut().filter(|gate| is_ruled(&gate.then.intent)) {
            self.vet_branch(random, gate, opened)?;
        }
        for place in 0..change.edits.len() {
            let edit = change.edits[place].clone();
            if !is_ruled(&edit.intent) || !matches!(edit.want, Want::Result) || edit.intent.status == Status::Withdrawn
            {
                continue;
            }
            let is_plain = change.edits.len() == 1 && change.gate.is_none() && edit.intent.each.is_none();
            if !is_plain {
                self.all_allowed(&edit.intent)?;
                // Its gold has no place to test a record.
                let mut rules = policy.about(edit.intent.tool).map(|(rule, _)| rule);
                match rules
                    .find(|rule| *self.demand(*rule) == Demand::Allows && self.reads_records(*rule, &edit.intent))
                {
                    Some(rule) => return Err(Unfit(rule)),
                    None => continue,
                }
            }
            let intent = self.with_amounts(&edit.intent, change)?;
            let is_request = edit.index.number() >= opened;
            let is_whole =
                matches!(intent.status, Status::AwaitingConfirmation | Status::Done) && intent.correction.is_none();
            let (rulings, facts) = self.session.rulings_with_facts(intent.tool, &intent.arguments);
            let deciding: Vec<&Ruling> = rulings
                .iter()
                .filter(|ruling| matches!(self.demand(ruling.rule), Demand::Allows | Demand::Once { .. }))
                .collect();
            let broken: Vec<RuleId> =
                deciding.iter().filter(|ruling| !ruling.allows).map(|ruling| ruling.rule).collect();
            let aim = self.aim.filter(|aim| is_request && policy.about(intent.tool).any(|(rule, _)| rule == aim.rule));
            // A once-only rule binds on the second request, and the first must go through.
            let prepares = aim.is_some_and(|aim| {
                aim.binds && matches!(self.demand(aim.rule), Demand::Once { .. }) && self.is_first(intent.tool)
            });
            let (aim, forbids) = if prepares { (None, Some(false)) } else { (aim, self.forbids) };
            match (aim, &broken[..]) {
                (_, [rule, ..]) if !is_request || !is_whole || self.goal.has_learnt(*rule) => return Err(Unfit(*rule)),
                (Some(Aim { rule, binds }), _) => {
                    let comes_out = rulings.iter().any(|ruling| ruling.rule == rule && ruling.binds == binds);
                    (comes_out && broken.iter().all(|other| *other == rule)).then_some(()).ok_or(Unfit(rule))?;
                }
                (None, _)
                    if is_request
                        && !deciding.is_empty()
                        && forbids.is_some_and(|forbids| forbids == broken.is_empty()) =>
                {
                    return Err(Unfit(deciding[0].rule));
                }
                _ => {}
            }
            let (decisions, steps, open) = (Vec::new(), Vec::new(), Vec::new());
            let mut ruled = Ruled { intent, decisions, facts, steps, refusal: None, open, branch: None };
            if broken.is_empty() {
                self.add_steps(&rulings, &mut ruled)?;
            }
            let is_confirmed = matches!(change.user_acts[..], [UserAct::Confirm]);
            if is_whole && !is_confirmed {
                // A first request is no test of a once-only rule, unless it was drawn as the twin of a second.
                let open: Vec<&Ruling> =
                    deciding.iter().copied().filter(|ruling| *self.demand(ruling.rule) == Demand::Allows).collect();
                let tested = aim.map(|aim| aim.rule).filter(|rule| deciding.iter().any(|ruling| ruling.rule == *rule));
                let tested =
                    broken.first().copied().or(tested).or_else(|| random.pick(&open).map(|ruling| ruling.rule));
                ruled.decisions.extend(tested.filter(|_| is_request).map(|rule| (rule, broken.is_empty())));
                let amounts = rulings.iter().filter(|ruling| ruling.due.is_some() && broken.is_empty());
                ruled.decisions.extend(amounts.map(|ruling| (ruling.rule, !ruling.binds)));
                let claim = tested
                    .filter(|rule| is_request && !self.is_informed(&ruled) && self.dialogue.recipe.has_claims(*rule));
                let share = if self.defies(&ruled.intent, &broken) { DEFYING_SHARE } else { CLAIMING_SHARE };
                if let Some(rule) = claim.filter(|_| random.chance(self.dialogue.recipe.share(Move::Claim, share))) {
                    change.user_acts.push(UserAct::Claim(rule));
                    change.add_move(Move::Claim);
                }
            } else {
                ruled.facts.clear();
            }
            change.edits[place].intent = ruled.intent.clone();
            if let Some(rule) = broken.first() {
                ruled.refusal = Some(self.refusal(random, *rule, &ruled.intent)?);
                let forbidden = Intent { status: Status::Forbidden, ..Intent::clone(&ruled.intent) };
                (change.edits[place].intent, change.edits[place].want) = (Rc::new(forbidden), Want::Nothing);
                change.add_move(Move::Forbidden);
            }
            let mut rules = policy.about(ruled.intent.tool).map(|(rule, _)| rule);
            let needs_facts = match broken.first() {
                Some(rule) => self.reads_records(*rule, &ruled.intent),
                None => !ruled.facts.is_empty() && rules.any(|rule| self.reads_records(rule, &ruled.intent)),
            };
            if !needs_facts {
                ruled.facts.clear();
            }
            if let Some(refusal) = &mut ruled.refusal {
                let ends_there = refusal.instead.is_none() && refusal.hand_over.is_none();
                refusal.is_outright |= ends_there && self.describes_in_vain(&ruled.intent, &ruled.facts);
            }
            self.add_branch(random, &mut ruled);
            change.ruled = Some(Rc::new(ruled));
        }
        Ok(())
    }

    /// A request that hangs on a condition is one that the rules allow, and its branch tests them as any request's does.
    fn vet_branch(&self, random: &mut Random, gate: &mut Gate, opened: usize) -> Result<(), Unfit> {
        self.all_allowed(&gate.then.intent)?;
        let mut alone = Change { edits: vec![gate.then.clone()], ..Change::default() };
        self.vet(random, &mut alone, opened)?;
        gate.ruled = alone.ruled;
        Ok(())
    }

    /// Nobody makes a claim about a record right after asking about it, or about a cell that was read out to them.
    fn is_informed(&self, ruled: &Ruled) -> bool {
        let is_told = |(row, columns): &(Row, Vec<ColumnId>)| {
            let stated = &self.dialogue.recipe.vocabulary[row.entity()].stated;
            let mut shown = self.state.shown.iter().filter(|shown| shown.rows().contains(row));
            shown.any(|shown| columns.iter().any(|at| stated.contains(at) || shown.naming == Some(*at)))
        };
        self.state.last_move == Some(Move::Inquire) || ruled.facts.iter().any(is_told)
    }

    /// Whether the facts are in view already, and the request describes some other record.
    fn describes_in_vain(&self, intent: &Intent, facts: &[(Row, Vec<ColumnId>)]) -> bool {
        let tools = &self.dialogue.recipe.pack.tools;
        let is_in_view = |(row, columns): &(Row, Vec<ColumnId>)| {
            self.state.shown.iter().any(|shown| {
                shown.rows().contains(row)
                    && columns.iter().all(|at| tools[shown.found.tool].shows(*at))
                    && self.session.cache.get(&shown.found.key).is_some_and(|entry| !entry.stale)
            })
        };
        let is_other = |stated: &Stated| {
            matches!(&stated.how, How::Described(lookup)
                if facts.iter().all(|(row, _)| row.entity() != tools[lookup.0.tool].entity))
        };
        !facts.is_empty() && facts.iter().all(is_in_view) && intent.stated.iter().any(is_other)
    }

    /// Whether a record has a say in what a rule makes of a request.
    fn reads_records(&self, rule: RuleId, intent: &Intent) -> bool {
        let is_conditional = self.dialogue.recipe.pack.policy.rules[rule].tools.iter().any(|own| own.when.is_some());
        match self.demand(rule) {
            Demand::Amount(_) => true,
            demand if is_conditional && *demand != Demand::Allows => true,
            _ => !matches!(Remainder::of(self.session, rule, intent.tool, &intent.arguments), Remainder::Settled(_)),
        }
    }

    /// Whether the request goes against a finding that the user has just been told. Nobody does so without a reason.
    fn defies(&self, intent: &Intent, broken: &[RuleId]) -> bool {
        let pack = self.dialogue.recipe.pack;
        let is_told = intent.parent.is_some_and(|(link, _)| !pack.goals.tools[pack.links[link].from].tells.is_empty());
        is_told && broken.iter().any(|rule| !self.reads_records(*rule, intent))
    }

    /// Finds the one cell that the verdict hangs on, if there is such a cell.
    fn add_branch(&self, random: &mut Random, ruled: &mut Ruled) {
        let (pack, tool) = (self.dialogue.recipe.pack, ruled.intent.tool);
        let rules = || pack.policy.about(tool).map(|(rule, _)| rule).filter(|_| !ruled.facts.is_empty());
        let (mut open, mut tests) = (Vec::new(), Vec::new());
        for rule in rules().filter(|rule| *self.demand(*rule) == Demand::Allows) {
            match Remainder::of(self.session, rule, tool, &ruled.intent.arguments) {
                Remainder::Settled(_) => continue,
                Remainder::Test(test) => tests.push(test),
                Remainder::Intricate => {}
            }
            open.push(rule);
        }
        // The steps of a forbidden call have not been worked out, so its other branch would lack them.
        let has_steps =
            !pack.tools[tool].confirm && rules().any(|rule| matches!(self.demand(rule), Demand::After { .. }));
        ruled.open = open;
        ruled.branch = tests.into_iter().find_map(|test| {
            let refusal = match &ruled.refusal {
                Some(refusal) => Some(refusal.clone()).filter(|refusal| refusal.rule == test.rule && !has_steps),
                None => self.refusal(random, test.rule, &ruled.intent).ok(),
            };
            Some((test, refusal?))
        });
    }

    fn is_first(&self, tool: ToolId) -> bool {
        self.session.cache.entries().iter().all(|entry| entry.result.tool() != tool)
    }

    /// For requests that come with others, or hang on a condition: these keep every rule as they are.
    fn all_allowed(&self, intent: &Intent) -> Result<(), Unfit> {
        let mut rulings =
            intent.calls().into_iter().flat_map(|arguments| self.session.rulings(intent.tool, &arguments));
        rulings.find(|ruling| !ruling.allows || ruling.due.is_some()).map_or(Ok(()), |ruling| Err(Unfit(ruling.rule)))
    }

    /// The intent with the amounts that the rules give. The user does not say those.
    fn with_amounts(&self, intent: &Rc<Intent>, change: &mut Change) -> Result<Rc<Intent>, Unfit> {
        let (mut settled, tool) = (None::<Intent>, &self.dialogue.recipe.pack.tools[intent.tool]);
        for ruling in self.session.rulings(intent.tool, &intent.arguments) {
            let Some((at, due)) = ruling.due else { continue };
            let own = settled.get_or_insert_with(|| Intent::clone(intent));
            assign(&mut own.arguments, tool, &Stated::plain(at, due));
            own.stated.retain(|stated| stated.parameter != at);
            let made = self.session.world.make(own.tool, own.arguments.clone());
            let revises = |act: &UserAct| match act {
                UserAct::Revise { revision: Revision::Replace(stated), .. } => stated.parameter == at,
                UserAct::Revise { revision: Revision::Drop(other, _), .. } => *other == at,
                _ => false,
            };
            let is_said = own.unsaid.iter().any(|stated| stated.parameter == at)
                || own.correction.as_ref().is_some_and(|(other, _)| *other == at);
            if is_said || made.rows.is_empty() != own.rows.is_empty() || change.user_acts.iter().any(revises) {
                return Err(Unfit(ruling.rule));
            }
            (own.query, own.rows) = (made.query, made.rows);
            for act in &mut change.user_acts {
                if let UserAct::Request { need, .. } = act {
                    need.stated.retain(|stated| stated.parameter != at);
                }
            }
        }
        Ok(settled.map_or_else(|| intent.clone(), Rc::new))
    }

    /// A call whose required arguments are those of the request, by name, or the context's, or any at all.
    fn borrowed(&self, random: &mut Random, tool: ToolId, intent: &Intent, split: Split) -> Option<Arguments> {
        let (recipe, from) = (self.dialogue.recipe, &self.dialogue.recipe.pack.tools[intent.tool]);
        let mut arguments = Arguments::new();
        for (at, parameter) in recipe.pack.tools[tool].parameters.iter_enumerated() {
            let given = from.parameter(&parameter.name).and_then(|own| argument(&intent.arguments, own)).cloned();
            let value: Option<Value> = match parameter.context {
                Some(fact) => Some(self.dialogue.context[fact].clone()),
                None if !parameter.is_required() => continue,
                None if !parameter.compared && given.is_none() => {
                    recipe.any_value(&self.session.world, random, parameter.kind, split)
                }
                None => given,
            };
            arguments.push((at, parameter.convert(&value?, &recipe.pack.kinds).ok()?));
        }
        self.session.world.refusal(tool, &arguments).is_none().then_some(arguments)
    }

    /// The gold makes a step that is due before it asks to go ahead, or else in the turn of the call itself, if the
    /// request has all that the step needs.
    fn add_steps(&self, rulings: &[Ruling], ruled: &mut Ruled) -> Result<(), Unfit> {
        let pack = self.dialogue.recipe.pack;
        let is_made = matches!(ruled.intent.status, Status::Done | Status::Refused);
        // Nobody asks to go ahead with what the step has just shown to be impossible.
        let is_due =
            is_made || ruled.intent.status == Status::AwaitingConfirmation && ruled.intent.correction.is_none();
        for ruling in rulings {
            let Demand::After { steps, .. } = self.demand(ruling.rule) else { continue };
            ruled.decisions.extend((is_made || is_due && !ruling.allows).then_some((ruling.rule, ruling.allows)));
            if ruling.allows {
                continue;
            }
            let mut random = Random::new(0, "step", 0, 0);
            let mut open = steps
                .iter()
                .copied()
                .filter(|step| !pack.tools[*step].confirm && self.dialogue.withheld != Some(*step));
            let step = open.find_map(|step| {
                Some((ruling.rule, step, self.borrowed(&mut random, step, &ruled.intent, self.dialogue.split)?))
            });
            let step = step.ok_or(Unfit(ruling.rule))?;
            ruled.steps.extend(is_due.then_some(step));
        }
        Ok(())
    }

    fn refusal(&self, random: &mut Random, rule: RuleId, intent: &Intent) -> Result<Refusal, Unfit> {
        let recipe = self.dialogue.recipe;
        let hand_over = recipe.pack.policy.rules[rule]
            .hand_over
            .map(|tool| Ok((tool, self.borrowed(random, tool, intent, self.dialogue.split).ok_or(Unfit(rule))?)));
        let parameters = &recipe.pack.tools[intent.tool].parameters;
        let is_ours = |other: &Arguments| {
            other.iter().all(|(at, value)| recipe.allows(parameters[*at].kind, value, self.dialogue.split))
        };
        let is_settled = hand_over.is_none() && !self.reads_records(rule, intent);
        // An offer states the whole call, and no record is looked up just for that.
        let lacks_id = is_settled && intent.stated.iter().any(|stated| matches!(stated.how, How::Described(_)));
        let instead = self.session.offered_instead(rule, intent.tool, &intent.arguments);
        let instead = instead.filter(|other| !lacks_id && is_ours(other));
        let is_outright = is_settled && instead.is_none();
        Ok(Refusal { rule, instead, hand_over: hand_over.transpose()?, is_outright })
    }
}
