//! What the user came for: the mix's requests, and for each list that one finds, the row that they are after.
//!
//! The outline is drawn before anything is said. Each task is drawn from the world when it comes up, since it starts
//! from the rows that the one before it leaves.

mod choose;
mod find_out;
mod further;
mod recognise;
mod round;
mod shortlist;

pub use self::further::LONG;
pub use self::round::{clashes, makes_rounds, own_record};
use super::acts::{Cause, Further};
use super::moves::{Item, chat, decline, each, nearest, recall, request, revise};
use super::play::DeadEnd;
use super::recipe_context::RecipeContext;
use super::state::{Change, IntentId, Status, Want};
use super::turn_context::{DialogueContext, TurnContext};
use crate::base::random::{Draw, Random};
use crate::engine::pack::{Demand, Mix, Pack, RuleId, ToolId};
use crate::engine::record::{Decision, Move};
use crate::engine::session::ROWS_IN_VIEW;
use crate::engine::world::Row;

/// How many turns short of its limit a dialogue may end. Only a longer one has errands added to fill it.
const SLACK: usize = 9;
const RETURNING_SHARE: f64 = 0.03;
/// How often a request is drawn before the dialogue is given up.
const TRIES: usize = 8;
/// How much likelier a round's next request is to be forbidden, for each one more that has been allowed.
const LEANING: f64 = 0.3;
/// Of so many verdicts the user remembers the rule.
const REMEMBERED: usize = 8;

#[derive(Debug, Clone, Copy)]
enum Task {
    /// Plans change, or the user finds that they were mistaken.
    Rethink(IntentId),
    /// The user leaves, and takes the list up again on a later visit.
    Return(IntentId),
    /// The same, for one who has come back for just that.
    Recall(IntentId),
    /// The user brings up a wish that they had kept back.
    Shortlist(IntentId),
    /// The user gets from a list to the row or the fact that they are after.
    Settle(IntentId),
    /// The user wants what no tool on offer does.
    Beyond,
}

/// The first thing that a task has the user say, and the rest.
type Opening = (Change, Vec<Item>);

#[derive(Debug, Clone, Default)]
pub struct Goal {
    /// The tools that are still to be asked for, last first.
    pub tools: Vec<ToolId>,
    /// The next of them starts an errand, and takes nothing from earlier ones.
    pub starts_anew: bool,
    /// The user can do without them.
    is_extra: bool,
    /// What comes before the next request, last first.
    tasks: Vec<Task>,
    witnesses: Vec<(IntentId, Row)>,
    /// The rows that the user has seen, and found too dear or not to be the record that they are after.
    turned_down: Vec<Row>,
    /// The lists from which the user has yet to say that they take their witness.
    pub unaccepted: Vec<IntentId>,
    /// The user wants two lists matched by distance, in place of a row of each.
    pairs: bool,
    /// A tool that is not on offer, and that the user is yet to ask for.
    pub withheld: Option<ToolId>,
    /// The tool that ends the dialogue, such as one that logs out.
    closer: Option<ToolId>,
    has_closed: bool,
    /// The errand's last request is for every row of the list before it.
    pub sweeps: bool,
    /// The dialogue is a round of several errands.
    pub is_round: bool,
    /// Those of them that are not the first, each with the turns that came before it.
    further: Vec<(usize, Further)>,
    /// The turns before the errand at hand, and the most that are played by its end.
    span: [usize; 2],
    /// The rules are to allow one request of the round, and to forbid another.
    is_tested: bool,
    /// Each rule that has decided a request, and whether it allowed that.
    verdicts: Vec<(RuleId, bool)>,
    played: usize,
    /// The fewest and the most turns.
    turns: [usize; 2],
}

/// The turns that some requests take at the least.
fn turns_for<'t>(pack: &Pack, tools: impl IntoIterator<Item = &'t ToolId>) -> usize {
    tools.into_iter().map(|&tool| 1 + usize::from(pack.tools[tool].confirm)).sum()
}

/// The tools of a mix's errand, last first.
fn errand(pack: &Pack, mix: &Mix) -> Vec<ToolId> {
    let tools = mix.intents.iter().enumerate().filter(|(place, tool)| *place == 0 || !pack.tools[**tool].last);
    tools.rev().map(|(_, tool)| *tool).collect()
}

impl Goal {
    pub fn draw(dialogue: &DialogueContext, random: &mut Random) -> Self {
        let (recipe, mix) = (dialogue.recipe, dialogue.mix);
        let (pack, [fewest, most]) = (recipe.pack, recipe.settings.turns);
        let needed = turns_for(pack, &mix.intents) + usize::from(dialogue.withheld.is_some());
        // People mostly have patience to spare, and a goal that is met early ends the dialogue anyway.
        let limit = (0..3).map(|_| random.between(fewest as i64, most as i64) as usize).max().unwrap_or(most);
        let past_mix = pack.style.turns_past_mix.map(|past| needed.max(fewest) + past);
        let limit = past_mix.map_or(limit, |enough| limit.min(enough)).max(needed).min(most);
        let pairs = nearest::suits(pack, mix) && random.chance((0.25 * recipe.factor(Move::Nearest)).min(0.9));
        let is_round = makes_rounds(&recipe.settings) && dialogue.withheld.is_none();
        let mut goal = Self {
            is_round,
            is_tested: is_round
                && recipe.factor(Move::Forbidden) > 0.0
                && dialogue.mixes.iter().any(|mix| round::is_decided(pack, &mix.intents)),
            starts_anew: true,
            pairs,
            withheld: dialogue.withheld,
            closer: mix.intents[1..].iter().copied().find(|tool| pack.tools[*tool].last && most > 1),
            turns: [fewest.max(limit.saturating_sub(SLACK)), limit],
            ..Self::default()
        };
        // A verdict that is lacking may take all the turns there are.
        goal.turns[1] = if goal.is_tested { most } else { limit };
        goal.begin(recipe, random, errand(pack, mix));
        goal
    }

    /// Starts on an errand. In a round each has only a few turns to spare, most of them to choose among things on offer.
    fn begin(&mut self, recipe: &RecipeContext, random: &mut Random, tools: Vec<ToolId>) {
        let pack = recipe.pack;
        let spare = |tool: &ToolId| match pack.goals.entities[pack.tools[*tool].entity].on_offer {
            true => 3,
            false => usize::from(!pack.tools[*tool].writes()),
        };
        let end = self.played + turns_for(pack, &tools) + 2 + tools.iter().map(spare).sum::<usize>();
        let end = end.min(self.turns[1].saturating_sub(round::reserve(self, pack, &tools)));
        self.span = [self.played, if self.is_round { end } else { usize::MAX }];
        (self.sweeps, self.tools) = (each::is_wanted(recipe, random, &tools), tools);
    }

    /// The errand at hand, unless it is the first.
    pub fn errand(&self) -> Option<Further> {
        self.further.last().map(|(_, further)| *further)
    }

    /// The further errand that starts after so many turns.
    pub fn begun_in(&self, turn: usize) -> Option<Further> {
        self.further.last().filter(|(start, _)| *start == turn).map(|(_, further)| *further)
    }

    /// Takes in what the rules have made of a request.
    pub fn hear(&mut self, pack: &Pack, decisions: &[Decision]) {
        let rules = decisions.iter().filter_map(|decision| Some((pack.policy.rule(&decision.name)?, decision.allows)));
        let decides = |rule: RuleId| matches!(pack.policy.rules[rule].demand, Demand::Allows | Demand::Once { .. });
        self.verdicts.extend(rules.filter(|(rule, _)| decides(*rule)));
    }

    /// Whether the user has been refused under a rule, and so knows better than to go against it again.
    pub fn has_learnt(&self, rule: RuleId) -> bool {
        self.verdicts.iter().rev().take(REMEMBERED).any(|verdict| *verdict == (rule, false))
    }

    /// The verdicts that a round is yet to have, each as whether it allows.
    pub fn lacking_verdicts(&self) -> impl Iterator<Item = bool> {
        let lacks = |allows: &bool| self.is_tested && self.verdicts.iter().all(|(_, own)| own != allows);
        [false, true].into_iter().filter(lacks)
    }

    /// How likely the next request is to be forbidden. A round leans towards the verdict that has been rarer.
    pub fn forbidden_share(&self, pack: &Pack, usual: f64) -> f64 {
        let lead: f64 = self.verdicts.iter().map(|(_, allows)| if *allows { 1.0 } else { -1.0 }).sum();
        match self.lacking_verdicts().collect::<Vec<_>>()[..] {
            [allows] if !self.falls_short(pack) => f64::from(!allows),
            _ => (usual + f64::from(self.is_tested) * lead * LEANING).clamp(0.0, 1.0),
        }
    }

    /// Has the user ask for a tool once more, right after the errand's call of it.
    pub fn repeat(&mut self, tool: ToolId, most: usize) {
        if let Some(place) = self.tools.iter().rposition(|other| *other == tool) {
            self.tools.insert(place, tool);
            self.turns[1] = self.turns[1].max(self.tools.len() * 2).min(most);
        }
    }

    /// The rest of an errand hangs on a request that is forbidden.
    pub fn drop_errand(&mut self) {
        self.tools.clear();
        self.tasks.clear();
    }

    /// The row that the user is after in an intent's result.
    pub fn witness(&self, index: IntentId) -> Option<&Row> {
        self.witnesses.iter().find(|(about, _)| *about == index).map(|(_, row)| row)
    }

    pub fn set_witness(&mut self, index: IntentId, row: &Row) {
        self.witnesses.retain(|(about, _)| *about != index);
        self.witnesses.push((index, row.clone()));
    }

    pub fn has_turned_down(&self, row: &Row) -> bool {
        self.turned_down.contains(row)
    }

    pub fn played(&self) -> usize {
        self.played
    }

    pub fn is_out_of_turns(&self) -> bool {
        self.played >= self.turns[1]
    }

    /// The turn as one who has this goal sees it.
    pub fn view<'a>(&'a self, turn: &TurnContext<'a>) -> TurnContext<'a> {
        let owed = turns_for(turn.pack, self.tools.iter().chain(&self.closer)) + usize::from(self.withheld.is_some());
        TurnContext { goal: self, room: self.turns[1].min(self.span[1]).saturating_sub(self.played + owed), ..*turn }
    }

    /// Starts on the next task that has anything to say. With none, the goal is reached.
    pub fn next_task(&mut self, turn: &TurnContext, random: &mut Random) -> Result<Option<Opening>, DeadEnd> {
        let mut extras = 0;
        loop {
            if let Some(task) = self.tasks.pop() {
                match self.start(task, turn, random) {
                    Some(opening) => return Ok(Some(opening)),
                    None => continue,
                }
            }
            if let Some(&tool) = self.tools.last() {
                match (0..TRIES).find_map(|_| request::say(&self.view(turn), random, tool)) {
                    Some(change) => return Ok(Some((change, Vec::new()))),
                    // A round has no errand that is left half done.
                    None if self.is_extra && (!self.is_round || self.span[0] == self.played) => {
                        (self.tools, self.starts_anew) = (Vec::new(), false);
                        self.further.pop_if(|(start, _)| *start == self.played);
                    }
                    None => return Err(DeadEnd::Tool(tool)),
                }
            }
            if self.has_closed {
                return Ok(None);
            }
            if self.withheld.is_some() {
                let change = (0..TRIES).find_map(|_| decline::say(&self.view(turn), random)).ok_or(DeadEnd::Moves)?;
                return Ok(Some((change, Vec::new())));
            }
            extras += 1;
            if extras <= TRIES && further::add(self, turn, random, extras) {
                continue;
            }
            if self.falls_short(turn.pack) {
                return Ok(Some((chat::remark(turn).ok_or(DeadEnd::Moves)?, Vec::new())));
            }
            self.has_closed = true;
            match self.closer.take() {
                Some(tool) => (self.tools, self.is_extra) = (vec![tool], false),
                None => {
                    return Ok(
                        chat::close(&self.view(turn), random, self.played < self.turns[0]).map(|end| (end, Vec::new()))
                    );
                }
            }
        }
    }

    /// Whether the dialogue would be too short even with its last words.
    fn falls_short(&self, pack: &Pack) -> bool {
        self.played + turns_for(pack, &self.closer).max(1) < self.turns[0]
    }

    fn start(&mut self, task: Task, turn: &TurnContext, random: &mut Random) -> Option<Opening> {
        let whole = self.view(turn);
        // Each list that is still to come keeps a turn, and this one keeps some to settle it.
        let lists = self.tools.iter().filter(|tool| turn.searches(**tool)).count();
        let turn = TurnContext { room: whole.room.saturating_sub(lists), ..whole };
        let before = |index: IntentId| {
            let kept = if turn.is_on_offer(turn.intent(index).tool) { 2 } else { 0 };
            Some(TurnContext { room: turn.room.saturating_sub(kept), ..turn }).filter(|turn| turn.room > 0)
        };
        let alone = |change: Option<Change>| change.map(|change| (change, Vec::new()));
        match task {
            Task::Rethink(index) => alone(revise::rethink(&before(index)?, random, index)),
            Task::Return(_) if self.is_round || !turn.feels_like(random, Move::Recall, RETURNING_SHARE) => None,
            Task::Return(index) | Task::Recall(index) => {
                // Nobody comes back for a list that they have nothing more to do with.
                let intent = turn.intent(index);
                let has_use = intent.rows.len() > ROWS_IN_VIEW
                    || intent.rows.len() > 1
                        && (turn.is_on_offer(intent.tool) || recognise::taker(&turn, intent).is_some());
                alone(recall::say(&turn, random, index).filter(|_| has_use && turn.room > 1))
            }
            Task::Shortlist(index) => shortlist::start(&before(index)?, random, index),
            Task::Settle(index) => {
                let mut settled = self.clone();
                let opening = settled.settle(&turn, random, index);
                *self = settled;
                opening
            }
            Task::Beyond => alone(decline::say(&whole, random).filter(|_| whole.room > 0)),
        }
    }

    /// `turn` still shows the goal as it was before.
    fn settle(&mut self, turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Opening> {
        let intent = turn.at_hand(index)?;
        if self.pairs && nearest::is_side(turn.pack, intent.tool) {
            let paired = (turn.room > 0).then(|| nearest::say(turn, random, index)).flatten();
            self.pairs &= paired.is_none();
            return paired.map(|change| (change, Vec::new()));
        }
        match recognise::taker(turn, intent) {
            _ if turn.is_on_offer(intent.tool) && turn.pack.style.has_cache_tools => {
                choose::start(self, turn, random, index)
            }
            Some(taker) => {
                let opening = recognise::start(self, turn, random, index, taker)?;
                self.tasks.push(Task::Settle(index));
                Some(opening)
            }
            None => find_out::start(turn, random, index),
        }
    }

    /// Takes in what the user has just said. `turn` is still the one before it.
    pub fn note(&mut self, turn: &TurnContext, change: &Change) {
        self.played += 1;
        if change.moves.contains(&Move::Decline) {
            self.withheld = None;
        }
        // Whoever has just found the prices too high does not go on to ask for more.
        if change.cause == Some(Cause::TooDear) {
            self.tasks.retain(|task| !matches!(task, Task::Shortlist(_)));
        }
        if matches!(change.cause, Some(Cause::TooDear | Cause::NotThere)) {
            let seen = change.edits.iter().filter_map(|edit| turn.state.shown(edit.index));
            self.turned_down.extend(seen.flat_map(|shown| shown.rows()).cloned());
        }
        if self.is_round && !turn.recipe.serves_customers() {
            self.turned_down.extend(change.taken().flat_map(|edit| round::dealt_with(turn, &edit.intent)));
        }
        let is_new = |index: IntentId| index.number() >= turn.state.intents.len();
        let mut tasks = Vec::new();
        for edit in change.taken().filter(|edit| is_new(edit.index)) {
            self.starts_anew = false;
            self.tools.pop_if(|next| *next == edit.intent.tool);
            let index = edit.index;
            match edit.want {
                _ if turn.pack.tools[edit.intent.tool].writes() || self.has_closed => {}
                _ if self.sweeps && self.tools.len() == 1 && each::suits(turn, &edit.intent, self.tools[0]) => {}
                Want::Result => {
                    // A tool's weight is how much its users have to say about it.
                    let weight = turn.recipe.tool_factors[edit.intent.tool].min(8.0);
                    tasks.splice(..0, (weight >= 0.5).then_some(Task::Rethink(index)));
                    tasks.extend(std::iter::repeat_n(Task::Shortlist(index), (2.0 * weight).round() as usize));
                    tasks.extend([Task::Return(index), Task::Settle(index)]);
                }
                Want::Sorted(_) | Want::Ranked(..) => tasks.push(Task::Settle(index)),
                _ => {}
            }
        }
        self.tasks.extend(tasks.into_iter().rev());
        if let Some(gate) = change.gate.as_ref().filter(|gate| !gate.holds && gate.otherwise.is_none()) {
            self.tools.pop_if(|next| gate.cell.is_some() && *next == gate.then.intent.tool);
            self.tasks.retain(|_| gate.cell.is_none());
        }
        if let [lookup, unclear] = &change.edits[..]
            && unclear.intent.status == Status::Unclear
            && let Some(row) = lookup.intent.meant(turn.world, &unclear.intent)
        {
            self.set_witness(lookup.index, row);
        }
        if change.moves.contains(&Move::Withdraw) {
            self.tools.clear();
        }
    }
}
