//! Plays one dialogue, turn by turn.

use std::rc::Rc;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use strum::VariantArray;

use super::acts::{AssistantAct, PlannedTurn};
use super::gold::Gold;
use super::moves;
use super::offer;
use super::recipe_context::RecipeContext;
use super::state::{Change, IntentId, State, Status};
use super::turn_context::{DialogueContext, TurnContext};
use crate::base::random::{Draw, Random};
use crate::base::value::{Value, time};
use crate::engine::generate::holdout::{SHORTEST_HELD_SHAPE, Shape, split_of};
use crate::engine::pack::{Action, Comparison, Mix, Pack, ToolId};
use crate::engine::record::{Move, Split};
use crate::engine::session::{Checkpoint, Executor};

/// How often the assistant numbers the first rows, so that the user can pick one by its place.
const NUMBERED_SHARE: f64 = 0.3;
/// How many of the last turns may be played again, to reach a shape of the right split.
const REPLAYED_TURNS: usize = 3;
const REPLAYS: usize = 48;

#[derive(Clone)]
pub struct Scenario {
    pub turns: Vec<PlannedTurn>,
    pub shape: Shape,
    /// The value of each of the pack's context facts.
    pub context: Vec<Value>,
    /// The tools on offer, where that is not all of them.
    pub offered: Option<Vec<ToolId>>,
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
    /// The gold raised.
    Gold(String),
}

struct Player<'a, 'd> {
    dialogue: &'a DialogueContext<'a>,
    session: &'a mut Executor<'d>,
    random: &'a mut Random,
    state: State,
    turns: Vec<PlannedTurn>,
    length: usize,
}

/// The turns that some of a mix's intents take at the least.
fn turns_for(pack: &Pack, tools: &[ToolId]) -> usize {
    tools.iter().map(|&tool| 1 + usize::from(pack.tools[tool].confirm)).sum()
}

/// The mix's tool that waits for the dialogue's last turn.
fn closer(pack: &Pack, mix: &Mix) -> Option<ToolId> {
    mix.intents[1..].iter().copied().find(|tool| pack.tools[*tool].last)
}

pub fn play(
    recipe: &RecipeContext,
    session: &mut Executor,
    random: &mut Random,
    split: Split,
    mix: &Mix,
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
        context: context.collect::<Result<_, _>>()?,
        own_tables: mix.intents.iter().any(|&tool| recipe.domain.tables[pack.tools[tool].entity].is_some()),
        withheld: offer::withheld(recipe, random, mix),
    };
    let [fewest, most] = recipe.settings.turns.map(|turns| turns as i64);
    // Middling lengths are the most common.
    let length = (random.between(fewest, most) + random.between(fewest, most) + random.between(0, 1)) as usize / 2;
    let enough = |past_mix: usize| turns_for(pack, &mix.intents).max(fewest as usize) + random.below(past_mix + 1);
    let length = pack.style.turns_past_mix.map(enough).map_or(length, |enough| length.min(enough));
    let length =
        length.max(turns_for(pack, &mix.intents) + usize::from(dialogue.withheld.is_some())).min(most as usize);
    let pending_tools = mix.intents.iter().rev().copied().filter(|tool| Some(*tool) != closer(pack, mix)).collect();
    let state = State { pending_tools, visit: 1, now, withheld: dialogue.withheld, ..State::default() };
    let mut player = Player { dialogue: &dialogue, session, random, state, turns: Vec::with_capacity(length), length };
    let shape = player.play_into_split()?;
    let Player { turns, state, random, .. } = player;
    if turns.iter().all(|planned| planned.answers.is_empty()) {
        return Err(DeadEnd::Moves);
    }
    let offered = offer::offered(&dialogue, random, &turns, &state);
    Ok(Scenario { turns, shape, context: dialogue.context, offered })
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

impl Player<'_, '_> {
    /// Plays to the end, and plays the last turns again until the whole has a shape of this split.
    fn play_into_split(&mut self) -> Result<Shape, DeadEnd> {
        let held = self.dialogue.recipe.holdouts.shapes && self.length >= SHORTEST_HELD_SHAPE;
        let mut saved: Vec<(State, Checkpoint)> = Vec::new();
        for replay in 0..REPLAYS {
            while self.turns.len() < self.length {
                if held && self.length - self.turns.len() <= REPLAYED_TURNS {
                    saved.push((self.state.clone(), self.session.checkpoint()));
                }
                self.turn()?;
            }
            let shape = self.turns.iter().fold(Shape::default(), |shape, planned| {
                shape.then(
                    planned.moves.iter().map(|kind| kind.name()),
                    planned.calls.iter().map(|call| call.name.as_str()),
                )
            });
            if !held || split_of(&shape.name()) == self.dialogue.split {
                return Ok(shape);
            }
            let forced = self.turns.last().is_some_and(|planned| moves::is_reply(planned.moves[0]))
                || closer(self.dialogue.recipe.pack, self.dialogue.mix).is_some();
            let back = if replay % 12 == 11 { REPLAYED_TURNS } else { 1 + usize::from(forced || replay % 4 == 3) };
            saved.truncate(saved.len() + 1 - back);
            let (state, checkpoint) = saved.pop().ok_or(DeadEnd::Shape)?;
            self.session.restore(checkpoint);
            self.turns.truncate(self.length - back);
            self.state = state;
        }
        Err(DeadEnd::Shape)
    }

    fn choose(&mut self) -> Result<Change, DeadEnd> {
        let closer = closer(self.dialogue.recipe.pack, self.dialogue.mix).filter(|_| self.length > 1);
        let left = self.length - self.turns.len();
        if let (Some(tool), 1) = (closer, left) {
            self.state.pending_tools = vec![tool];
        }
        let (recipe, state) = (self.dialogue.recipe, &self.state);
        let owed = turns_for(recipe.pack, &state.pending_tools) + usize::from(state.withheld.is_some());
        let left = left - usize::from(closer.is_some() && left > 1);
        let (world, cache) = (&self.session.world, &self.session.cache);
        let spare_turns = left.saturating_sub(owed + 1);
        let turn = TurnContext { dialogue: self.dialogue, recipe, pack: recipe.pack, world, cache, state, spare_turns };
        let pressed = left <= owed || state.intents.is_empty();
        // A move that only takes up the mix costs none of the spare turns.
        let spare_turns = if state.pending_tools.is_empty() { spare_turns } else { left.saturating_sub(owed) };
        let taking_up = TurnContext { spare_turns, ..turn };
        let mut weights = moves::weights(&turn, pressed);
        while let Some(index) = self.random.weighted(weights.iter().copied().enumerate()) {
            let chosen = moves::proposer(Move::VARIANTS[index]);
            let turn = if chosen.opens { &taking_up } else { &turn };
            if let Some(mut change) = (0..chosen.tries).find_map(|_| (chosen.propose)(turn, self.random)) {
                moves::garnish(turn, self.random, &mut change);
                return Ok(change);
            }
            weights[index] = 0.0;
        }
        Err(state.pending_tools.last().filter(|_| pressed).map_or(DeadEnd::Moves, |tool| DeadEnd::Tool(*tool)))
    }

    fn turn(&mut self) -> Result<(), DeadEnd> {
        let change = self.choose()?;
        self.state.apply(&change);
        if change.moves[0] == Move::Decline {
            self.state.withheld = None;
        }
        let (now, visit): (NaiveDateTime, u32) = (self.state.now, self.state.visit);
        self.session.begin_turn(now, visit);
        let Change { moves, user_acts, edits, links, .. } = change;
        let mut planned = PlannedTurn { visit, now, moves, user_acts, links, ..PlannedTurn::default() };
        let mut gold = Gold::new(self.session, &self.state, &mut planned);
        let answers = edits.iter().map(|edit| gold.fulfil(edit)).collect::<Result<Vec<_>, _>>();
        let answers = answers.map_err(|fault| DeadEnd::Gold(fault.message))?;
        self.session.end_turn();
        planned.cache = self.session.cache.record(&self.session.world);

        if let ([Some(held)], Some(AssistantAct::Result { numbered, order, .. })) =
            (answers.as_slice(), planned.assistant_acts.last_mut())
        {
            let (rows, entity) = (&held.result.rows, &self.dialogue.recipe.pack.entities[held.result.entity]);
            let picks_need_it = self.dialogue.recipe.pack.style.picks_only_from_lists
                || entity.orders.is_empty() && entity.key.is_some();
            if rows.len() > 1
                && (picks_need_it || self.random.chance(if order.is_some() { 0.7 } else { NUMBERED_SHARE }))
            {
                *numbered = rows.len().min(3);
                self.state.numbered = Some((held.key.clone(), rows[..*numbered].into()));
            }
        }
        let indices: Vec<IntentId> = edits.into_iter().map(|edit| edit.index).collect();
        self.settle(&indices);
        self.state.now += TimeDelta::seconds(self.random.between(20, 75));
        self.turns.push(planned);
        Ok(())
    }

    /// What the gold has used is a literal from now on, and after a write every search has its current rows.
    fn settle(&mut self, edited: &[IntentId]) {
        let (world, mut wrote) = (&self.session.world, false);
        for &index in edited {
            let intent = &mut self.state.intents[index];
            wrote |= world.pack.tools[intent.tool].writes() && intent.status == Status::Done;
            if intent.status != Status::Incomplete && !intent.stated.is_empty() {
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
}
