//! Plays one dialogue: the user and the gold assistant take turns until the user leaves.

use std::rc::Rc;

use chrono::{NaiveDate, NaiveTime, TimeDelta};

use super::acts::{AssistantAct, PlannedTurn, UserAct};
use super::goal::{Goal, LONG, makes_rounds};
use super::gold::Gold;
use super::policy::{Aim, Unfit, Vetter, hand_over_decision};
use super::recipe_context::RecipeContext;
use super::state::{Change, Intent, IntentId, State, Status, Want};
use super::tried::{Tried, digest};
use super::turn_context::{DialogueContext, TurnContext};
use super::user::User;
use super::{offer, present};
use crate::base::random::{Draw, Random, mix};
use crate::base::value::{Value, time};
use crate::engine::generate::holdout::{SHORTEST_HELD_SHAPE, Shape, split_of};
use crate::engine::pack::{Action, Comparison, Demand, Mix, Pack, ParameterId, RuleId, ToolId};
use crate::engine::record::{Move, Outcome, Split};
use crate::engine::session::{Checkpoint, Executor};
use crate::engine::world::Arguments;

/// How many endings are played, to reach a shape of the right split.
const REPLAYS: usize = 48;
/// How often what the user says is drawn, to get a verdict.
const VETTINGS: usize = 8;

#[derive(Clone)]
pub struct Scenario {
    pub turns: Vec<PlannedTurn>,
    pub shape: Shape,
    /// The value of each of the pack's context facts.
    pub context: Vec<Value>,
    /// The tools on offer, where that is not all of them.
    pub offered: Option<Vec<ToolId>>,
    pub tasks: Vec<Pursued>,
    /// It is a round in which the rules allow everything, or nothing.
    pub is_one_sided: bool,
}

/// One of the user's requests, as it stands in the end.
#[derive(Clone)]
pub struct Pursued {
    pub tool: ToolId,
    pub arguments: Arguments,
    /// The key or the name of the row that the user has settled on.
    pub target: Option<Value>,
    /// From 1.
    pub turns: Vec<usize>,
    pub outcome: Outcome,
}

/// Why an attempt gave no dialogue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DeadEnd {
    /// No arguments were found for this tool.
    Tool(ToolId),
    /// No move could follow.
    Moves,
    Shape,
    /// No wording belongs to the split.
    Words,
    /// This context fact has no value in the split.
    Context(usize),
    /// No request got the verdict that was wanted of this rule, or the gold would break it.
    Rule(RuleId),
    /// No request of an errand was found.
    Errand,
    /// The gold raised.
    Gold(String),
}

/// The dialogue as it stood before a turn, and the courses that the user has taken from there.
struct Fork {
    state: State,
    user: User,
    checkpoint: Checkpoint,
    tried: Tried,
}

enum Played {
    Turn,
    Repeat,
    End,
}

struct Player<'a, 'd> {
    dialogue: &'a DialogueContext<'a>,
    session: &'a mut Executor<'d>,
    random: &'a mut Random,
    state: State,
    user: User,
    turns: Vec<PlannedTurn>,
    aim: Option<Aim>,
}

/// `mixes` are those from which a round's further errands come.
pub fn play(
    recipe: &RecipeContext,
    session: &mut Executor,
    random: &mut Random,
    split: Split,
    (mix, mixes): (&Mix, &[&Mix]),
    aim: Option<Aim>,
) -> Result<Scenario, DeadEnd> {
    let pack = recipe.pack;
    let now =
        first_day(recipe, random, mix).and_time(NaiveTime::MIN) + TimeDelta::minutes(random.between(7 * 60, 19 * 60));
    session.begin_dialogue(now);
    let facts = pack.context.iter().enumerate();
    let context = facts
        .map(|(fact, (_, kind))| recipe.any_value(&session.world, random, *kind, split).ok_or(DeadEnd::Context(fact)));
    let dialogue = DialogueContext {
        recipe,
        split,
        mix,
        mixes,
        is_ruled: mix.intents.iter().any(|tool| pack.policy.about(*tool).next().is_some())
            || !pack.policy.rules.is_empty() && (makes_rounds(&recipe.settings) || recipe.settings.turns[1] > LONG),
        context: context.collect::<Result<_, _>>()?,
        own_tables: mix.intents.iter().any(|&tool| recipe.domain.tables[pack.tools[tool].entity].is_some()),
        withheld: offer::withheld(recipe, random, mix),
    };
    session.context =
        Value::Object(pack.context.iter().map(|(name, _)| name.clone()).zip(dialogue.context.clone()).collect());
    let mut goal = Goal::draw(&dialogue, random);
    let aim = aim.filter(|_| !goal.sweeps);
    if let Some(rule) = aim.filter(|aim| aim.binds).map(|aim| &pack.policy.rules[aim.rule])
        && matches!(rule.demand, Demand::Once { .. })
    {
        rule.tools.iter().for_each(|own| goal.repeat(own.tool, recipe.settings.turns[1]));
    }
    let (user, state) = (User::new(goal), State { visit: 1, now, ..State::default() });
    let mut player = Player { dialogue: &dialogue, session, random, state, user, turns: Vec::new(), aim };
    let shape = player.play_into_split()?;
    let (tasks, is_one_sided) = (player.tasks(), player.user.goal.lacking_verdicts().next().is_some());
    let Player { turns, state, random, .. } = player;
    if turns.iter().all(|planned| planned.answers.is_empty() && planned.rules.is_empty()) {
        return Err(DeadEnd::Moves);
    }
    let offered = offer::offered(&dialogue, random, &turns, &state);
    Ok(Scenario { turns, shape, context: dialogue.context, offered, tasks, is_one_sided })
}

/// A day in the recipe's range or the pack's; or, over a user's table with dates, one from which they can be asked for.
fn first_day(recipe: &RecipeContext, random: &mut Random, mix: &Mix) -> NaiveDate {
    let suited = mix.intents.iter().filter(|_| recipe.now.is_none()).find_map(|&tool| {
        let tool = &recipe.pack.tools[tool];
        let table = &recipe.domain.tables[tool.entity].as_ref()?.table;
        let row = random.below(table.len());
        tool.parameters.iter().filter(|parameter| parameter.after.is_none()).find_map(|parameter| {
            let column = if let Comparison::Within(from, _) = parameter.comparison {
                from
            } else {
                parameter.comparison.column()?
            };
            let date = table.cell(row, column).as_date()?;
            let [first, last] = parameter.days;
            let nearest = if last > 0 {
                random.between(first, last.min(first + 20))
            } else {
                random.between(first.max(last - 40), last)
            };
            time::add_days(date, -nearest)
        })
    });
    let [first, last] = recipe.now.unwrap_or(recipe.pack.now);
    suited.unwrap_or_else(|| first + TimeDelta::days(random.between(0, (last - first).num_days())))
}

/// A digest of the ids that a change passes, if it has any.
fn records(pack: &Pack, change: &Change) -> Option<u64> {
    let ids = change.taken().flat_map(|edit| {
        let parameters = &pack.tools[edit.intent.tool].parameters;
        let is_id =
            |at: ParameterId| pack.kinds[parameters[at].kind].owner.is_some() && parameters[at].context.is_none();
        edit.intent.arguments.iter().filter(move |(at, _)| is_id(*at))
    });
    ids.map(|(_, id)| id.digest(0)).reduce(mix)
}

impl Player<'_, '_> {
    /// Plays to the end. Until the whole has a shape of this split, it goes back to the last turn at which the user
    /// might have said something else, and plays on from there.
    fn play_into_split(&mut self) -> Result<Shape, DeadEnd> {
        let (mut is_held, mut replays, mut setbacks) = (false, 0, 0);
        let mut forks = vec![self.fork()];
        loop {
            let at = self.turns.len();
            match self.turn(&mut forks[at].tried) {
                Ok(Played::Turn) => {
                    forks.push(self.fork());
                    continue;
                }
                Ok(Played::Repeat) => {}
                Ok(Played::End) => {
                    let (shape, is_long) = (self.shape(), at >= SHORTEST_HELD_SHAPE);
                    // One that has been long enough stays so, or the rarer splits would fill with short dialogues.
                    is_held |= is_long && self.dialogue.recipe.holdouts.shapes;
                    if !is_held || is_long && split_of(&shape.name()) == self.dialogue.split {
                        return Ok(shape);
                    }
                    (replays, setbacks) = (replays + 1, 0);
                    (replays < REPLAYS).then_some(()).ok_or(DeadEnd::Shape)?;
                }
                // The longer the dialogue so far, the more it is worth another try.
                Err(dead_end) if setbacks >= at.min(REPLAYS * 4) => return Err(dead_end),
                Err(_) => {
                    setbacks += 1;
                    let kept = at.saturating_sub(1 + setbacks % 4);
                    // The same moves may well succeed with other values.
                    forks[kept].tried = Tried::default();
                    forks.truncate(kept + 1);
                }
            }
            let open = forks.iter().rposition(|fork| !fork.tried.is_spent());
            let kept = open.unwrap_or_else(|| {
                forks[0].tried = Tried::default();
                0
            });
            forks.truncate(kept + 1);
            self.turns.truncate(kept);
            let Fork { state, user, checkpoint, .. } = &forks[kept];
            (self.state, self.user) = (state.clone(), user.clone());
            self.session.restore(checkpoint.clone());
        }
    }

    fn fork(&self) -> Fork {
        let (state, user) = (self.state.clone(), self.user.clone());
        Fork { state, user, checkpoint: self.session.checkpoint(), tried: Tried::default() }
    }

    fn shape(&self) -> Shape {
        self.turns.iter().fold(Shape::default(), |shape, planned| {
            shape
                .then(planned.moves.iter().map(|kind| kind.name()), planned.calls.iter().map(|call| call.name.as_str()))
        })
    }

    /// The aim, while no turn has met it, and no condition of the user's has kept them from asking.
    fn open_aim(&self) -> Option<Aim> {
        let mut acts = self.turns.iter().flat_map(|planned| &planned.assistant_acts);
        let aim = self.aim.filter(|_| !acts.any(|act| matches!(act, AssistantAct::Skipped(_))));
        let rules = &self.dialogue.recipe.pack.policy.rules;
        let mut decided = self.turns.iter().flat_map(|planned| &planned.rules);
        aim.filter(|aim| !decided.any(|one| one.name == rules[aim.rule].name && one.allows != aim.binds))
    }

    /// What the user says next. Under rules it is drawn again until it gets the verdict that is wanted.
    fn vetted_reply(&mut self) -> Result<Option<Change>, DeadEnd> {
        let (dialogue, goal, aim) = (self.dialogue, &Goal::default(), self.open_aim());
        let (recipe, pack, state) = (dialogue.recipe, dialogue.recipe.pack, &self.state);
        let heard = self.turns.last().map_or(&[][..], |last| &last.assistant_acts);
        if dialogue.is_ruled {
            self.session.begin_turn(state.now, state.visit);
        }
        let (world, cache) = (&self.session.world, &self.session.cache);
        let turn = TurnContext { dialogue, recipe, pack, world, cache, state, goal, room: 0 };
        if !dialogue.is_ruled {
            return self.user.reply(&turn, heard, self.random);
        }
        let share = self.user.goal.forbidden_share(pack, recipe.share(Move::Forbidden, 0.5));
        let (forbids, mut dead_end) = (Some(self.random.chance(share)), DeadEnd::Moves);
        // Failing that, either verdict will do.
        for forbids in [forbids, forbids.filter(|_| recipe.factor(Move::Forbidden) == 0.0)] {
            let vetter = Vetter { dialogue, session: &*self.session, aim, forbids, state, goal: &self.user.goal };
            let mut tried = Tried::default();
            for _ in 0..VETTINGS {
                let mut user = self.user.clone();
                let Some(mut change) = user.reply(&turn, heard, self.random)? else { return Ok(None) };
                let Err(Unfit(rule)) = vetter.vet(self.random, &mut change, state.intents.len()) else {
                    if change.moves.contains(&Move::Forbidden) {
                        user.goal.drop_errand();
                    }
                    self.user = user;
                    return Ok(Some(change));
                };
                dead_end = DeadEnd::Rule(rule);
                // Where the record is fixed and keeps missing the aim, another record is likelier to help than other values.
                let is_aimed = aim.is_some_and(|aim| aim.rule == rule);
                let whole =
                    || change.taken().fold(user.course(&change), |seed, edit| digest(seed, &edit.intent.arguments));
                tried.add(records(pack, &change).filter(|_| is_aimed).unwrap_or_else(whole));
                match tried.is_spent() {
                    true if is_aimed => return Err(dead_end),
                    true => break,
                    false => {}
                }
            }
        }
        Err(dead_end)
    }

    /// Plays a turn, unless the user has left, or sets out on a course that has been `tried`.
    fn turn(&mut self, tried: &mut Tried) -> Result<Played, DeadEnd> {
        let dialogue = self.dialogue;
        let (recipe, pack) = (dialogue.recipe, dialogue.recipe.pack);
        let change = self.vetted_reply()?;
        if !tried.add(change.as_ref().map_or(0, |change| self.user.course(change))) {
            return Ok(Played::Repeat);
        }
        let Some(change) = change else {
            return self.open_aim().map_or(Ok(Played::End), |aim| Err(DeadEnd::Rule(aim.rule)));
        };
        let thread = self.state.intents.last().map(|last| last.thread);
        self.state.apply(&change);
        let (now, visit) = (self.state.now, self.state.visit);
        self.session.begin_turn(now, visit);
        let mut planned = PlannedTurn { visit, now, cause: change.cause, ..PlannedTurn::default() };
        Gold::new(self.session, &self.state, &mut planned)
            .answer(&change)
            .map_err(|fault| DeadEnd::Gold(fault.message))?;
        if let Some(broken) = self.session.trace.rulings.iter().find(|ruling| !ruling.allows) {
            return Err(DeadEnd::Rule(broken.rule));
        }
        if !change.moves.contains(&Move::Insist) {
            self.user.goal.hear(pack, &planned.rules);
        }
        planned.rules.extend(hand_over_decision(pack, &change));
        self.session.end_turn();
        planned.cache = self.session.cache.record(&self.session.world);
        planned.intents = change.taken().map(|edit| edit.index).collect();
        let wanted = change.edits.iter().filter(|edit| edit.want != Want::Nothing);
        planned.wants = wanted.map(|edit| (edit.intent.tool, edit.intent.every_argument(), edit.want)).collect();
        planned.starts_errand = thread != self.state.intents.last().map(|last| last.thread);
        planned.further = self.user.goal.begun_in(self.turns.len());

        let (world, cache, state, goal) = (&self.session.world, &self.session.cache, &self.state, &self.user.goal);
        let turn = TurnContext { dialogue, recipe, pack, world, cache, state, goal, room: 0 };
        present::present(&turn, self.random, &change, &mut planned.assistant_acts);
        self.state.hear(&planned.assistant_acts);
        self.settle(&planned.intents);
        self.state.now += TimeDelta::seconds(self.random.between(20, 75));
        let Change { moves, user_acts, links, .. } = change;
        self.turns.push(PlannedTurn { moves, user_acts, links, ..planned });
        Ok(Played::Turn)
    }

    /// What the gold has used is a literal from now on, and after a write every search has its current rows.
    fn settle(&mut self, edited: &[IntentId]) {
        let (world, mut wrote) = (&self.session.world, false);
        for &index in edited {
            let intent = &mut self.state.intents[index];
            wrote |= world.pack.tools[intent.tool].writes() && intent.status == Status::Done;
            if !matches!(intent.status, Status::Incomplete | Status::Unclear) && !intent.stated.is_empty() {
                Rc::make_mut(intent).stated.clear();
            }
        }
        for intent in self.state.intents.iter_mut().filter(|intent| wrote && intent.status == Status::Done) {
            let tool = &world.pack.tools[intent.tool];
            if let Action::Search { .. } = tool.action {
                Rc::make_mut(intent).rows = world.select(tool.entity, &intent.query).unwrap_or_default();
            }
        }
    }

    fn tasks(&self) -> Vec<Pursued> {
        let world = &self.session.world;
        let pursued = |(index, intent): (IntentId, &Rc<Intent>)| {
            let entity = &world.pack.entities[world.pack.tools[intent.tool].entity];
            let witness = self.user.goal.witness(index).zip(entity.key.or(entity.label));
            let turns = (1..).zip(&self.turns).filter(|(_, planned)| planned.intents.contains(&index));
            Pursued {
                tool: intent.tool,
                arguments: intent.every_argument(),
                target: witness.map(|(row, column)| world.cell(row, column)),
                turns: turns.map(|(number, _)| number).collect(),
                outcome: match intent.status {
                    Status::Done => Outcome::Met,
                    Status::Refused | Status::Forbidden => Outcome::Refused,
                    _ => Outcome::GivenUp,
                },
            }
        };
        let declined = (1..).zip(&self.turns).filter_map(|(number, planned)| {
            let Some(UserAct::Decline(Some(need))) = planned.user_acts.last() else { return None };
            let arguments = need.stated.iter().map(|stated| (stated.parameter, stated.value.clone())).collect();
            Some(Pursued { tool: need.tool, arguments, target: None, turns: vec![number], outcome: Outcome::Refused })
        });
        self.state.intents.iter_enumerated().map(pursued).chain(declined).collect()
    }
}
