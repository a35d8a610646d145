//! A dialogue as a pure function of packs, settings, seed, split and index: a scenario first, then its words.

mod errands;
pub mod holdout;
pub mod id;
mod mishap;
pub mod scenario;
pub mod wording;

use crate::base::error::{Error, Result};
use crate::base::random::{Draw, Random};
use crate::base::value::{Text, Value};
use crate::engine::generate::holdout::{SHORTEST_HELD_SHAPE, split_of_words};
use crate::engine::generate::scenario::acts::{AssistantAct, Hint};
use crate::engine::generate::scenario::{Aim, DeadEnd, Pursued, RecipeContext, Scenario, factors, makes_rounds, play};
use crate::engine::generate::wording::{Lexicon, Writer};
use crate::engine::pack::{Mix, Pack, SEEK_INFORMATION};
use crate::engine::recipe::{Holdouts, Settings, Weights};
use crate::engine::record::{Cue, Dialogue, FORMAT, Fact, Goal, MishapKind, NO_PLAN, Outcome, Split, Task, Turn};
use crate::engine::session::{Executor, Term};
use crate::engine::world::Domain;

/// How often a dialogue is begun again after a dead end.
const ATTEMPTS: u64 = 400;
/// How many of those try for the verdict that was drawn.
const AIMED_ATTEMPTS: u64 = 24;
/// How often a scenario is worded, to reach words of the right split.
const WORDINGS: u64 = 32;
/// How often its last turn is, each time.
const LAST_WORDS: usize = 20;
/// The most turns that a mix has in one rotation.
const ROTATION_SHARE: f64 = 100.0;

/// What a recipe asks of each dialogue.
pub struct Request<'r> {
    pub locale: &'r str,
    /// Empty for all of the pack's.
    pub mixes: &'r [String],
    pub settings: &'r Settings,
    pub weights: &'r Weights,
    pub holdouts: Holdouts,
}

/// Shared by all threads.
pub struct Generator<'d> {
    recipe: RecipeContext<'d>,
    lexicon: Lexicon,
    /// Dialogue `n` has the mix at `n` modulo its length.
    rotation: Vec<&'d Mix>,
    /// The digest of the world, which each id takes in.
    world: u64,
    /// The weight of each kind of mishap.
    mishaps: Vec<f64>,
}

/// One thread's part of a generator.
pub struct Worker<'g> {
    generator: &'g Generator<'g>,
    session: Executor<'g>,
}

/// Each mix as often as its weight says, spread evenly.
fn rotation<'d>(pack: &'d Pack, request: &Request) -> Result<Vec<&'d Mix>> {
    let all = &pack.mixes;
    let names: Vec<&Text> = all.iter().map(|mix| &mix.name).collect();
    if let Some(unknown) = request.mixes.iter().find(|name| names.iter().all(|known| known != name)) {
        return Err(Error::unknown("mix", unknown, names));
    }
    let weighted = all.iter().zip(factors("mix", &request.weights.mixes, &names)?);
    // Under a policy, a round is made of the errands that change something, unless the recipe names others.
    let changes = |mix: &Mix| !mix.errands.is_empty() || mix.intents.iter().any(|tool| pack.tools[*tool].writes());
    let is_choosy = makes_rounds(request.settings) && !pack.policy.rules.is_empty() && all.iter().any(changes);
    let is_chosen = |mix: &Mix| match request.mixes {
        [] => !is_choosy || changes(mix) || !request.weights.mixes.is_empty(),
        named => named.iter().any(|name| *name == mix.name),
    };
    let weighted: Vec<(&Mix, f64)> = weighted.filter(|(mix, weight)| is_chosen(mix) && *weight > 0.0).collect();
    let Some(most) = weighted.iter().map(|(_, weight)| *weight).reduce(f64::max) else {
        return Err(Error::new("there is no mix to draw from").cure("give the pack a mix, with a weight above 0"));
    };
    let is_whole = weighted.iter().all(|(_, weight)| weight.fract() == 0.0) && most <= ROTATION_SHARE;
    let mut turns = Vec::new();
    for (mix, weight) in weighted {
        let count = if is_whole { weight } else { (weight / most * ROTATION_SHARE).round().max(1.0) };
        turns.extend((0..count as usize).map(|turn| ((turn as f64 + 0.5) / count, mix)));
    }
    turns.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(turns.into_iter().map(|(_, mix)| mix).collect())
}

impl<'d> Generator<'d> {
    /// Checks the request's names against the pack.
    pub fn new(domain: &'d Domain, request: &Request) -> Result<Self> {
        let locale = domain.pack.locale(request.locale)?;
        Ok(Self {
            recipe: RecipeContext::new(domain, locale, request.settings, request.weights, request.holdouts)?,
            lexicon: Lexicon::new(&domain.pack, locale)?,
            rotation: rotation(&domain.pack, request)?,
            world: id::world_digest(domain)?,
            mishaps: factors("mishap", &request.weights.mishaps, &MishapKind::ALL)?,
        })
    }

    /// The pools that are divided between the splits.
    pub fn held_pools(&self) -> Vec<String> {
        self.pools(true)
    }

    /// The pools that are too small to divide, and that the splits therefore share.
    pub fn shared_pools(&self) -> Vec<String> {
        self.pools(false)
    }

    fn pools(&self, divided: bool) -> Vec<String> {
        let kinds = self.recipe.pack.kinds.iter().zip(&self.recipe.divided);
        let kinds =
            kinds.filter(|(kind, is_divided)| kind.holdout && self.recipe.holdouts.entities && **is_divided == divided);
        kinds.map(|(kind, _)| kind.name.to_string()).collect()
    }

    /// The phrases that the pack lacks.
    pub fn findings(&self) -> Vec<Error> {
        self.lexicon.gaps(self.recipe.pack, self.recipe.locale)
    }

    pub fn worker(&self) -> Worker<'_> {
        Worker { generator: self, session: Executor::new(self.recipe.domain) }
    }

    /// Says what the pack lacks, going by the commonest dead end.
    fn explain(&self, mix: &Mix, split: Split, dead_ends: &[DeadEnd]) -> Error {
        let pack = self.recipe.pack;
        let commonest = dead_ends.iter().max_by_key(|one| dead_ends.iter().filter(|other| other == one).count());
        let (cause, cure) = match commonest {
            Some(DeadEnd::Tool(tool)) => (
                format!("no arguments were found with which `{}` returns a row", pack.tools[*tool].name),
                "give its entity more rows, loosen its `fits`, `requires` or `days`, or set `entities = false` under [holdout]",
            ),
            Some(DeadEnd::Context(fact)) => (
                format!("the context fact `{}` has no value in this split", pack.context[*fact].0),
                "give its kind more values",
            ),
            Some(DeadEnd::Shape) => (
                "its dialogues have too few shapes to divide between the splits".into(),
                "give it more tools or parameters, or set `shapes = false` under [holdout]",
            ),
            Some(DeadEnd::Words) => (
                "its dialogues have too few wordings to divide between the splits".into(),
                "give its tools more phrases or parameters",
            ),
            Some(DeadEnd::Rule(rule)) => (
                format!("no request keeps the rule `{}`", pack.policy.rules[*rule].name),
                "loosen the rule, or put the step that it needs before its tool in the mix",
            ),
            Some(DeadEnd::Errand) => (
                "no request of its errands comes out as its checks and the rules say".into(),
                "mend their `draw`, `when` or `checks`",
            ),
            Some(DeadEnd::Gold(fault)) => (format!("its gold fails: {fault}"), "mend the tool that this names"),
            Some(DeadEnd::Moves) | None => {
                ("the user runs out of things to say".into(), "ask for fewer turns, or give its tools more parameters")
            }
        };
        Error::new(format!("the mix `{}` gives no {} dialogue: {cause}", mix.name, split.name())).cure(cure)
    }
}

impl Worker<'_> {
    /// `index` counts from 0.
    pub fn dialogue(&mut self, split: Split, index: u64) -> Result<Dialogue> {
        let Generator { recipe, rotation, world, mishaps, .. } = self.generator;
        let mix = rotation[(index % rotation.len() as u64) as usize];
        let mut dialogue = match mix.errands.is_empty() {
            true => self.goal_dialogue(mix, split, index)?,
            false => self.errand_dialogue(mix, split, index)?,
        };
        let mut random = Random::new(recipe.domain.seed, "mishap", index, split as u64);
        if recipe.settings.mishaps > 0.0 && random.chance(recipe.settings.mishaps) {
            let mishap = mishap::draw(&mut self.session, &dialogue, mishaps, &mut random)?;
            dialogue.goal = dialogue.goal.map(|goal| Goal { mishap, ..goal });
        }
        Ok(id::identified(dialogue, *world, index))
    }

    fn goal_dialogue(&mut self, mix: &Mix, split: Split, index: u64) -> Result<Dialogue> {
        let (recipe, mut dead_ends) = (&self.generator.recipe, Vec::new());
        // It is the same for every attempt, so that dead ends favour neither verdict.
        let has_rules = !recipe.pack.policy.rules.is_empty();
        let aim = has_rules
            .then(|| Aim::draw(recipe, &mut Random::new(recipe.domain.seed, "aim", index, split as u64), mix))
            .flatten();
        for attempt in 0..ATTEMPTS {
            let mut random = Random::new(recipe.domain.seed, split.name(), index, attempt);
            let (mixes, is_aimed) = ((mix, &self.generator.rotation[..]), attempt < AIMED_ATTEMPTS);
            match play(recipe, &mut self.session, &mut random, split, mixes, aim.filter(|_| is_aimed)) {
                Ok(scenario) if scenario.is_one_sided && is_aimed => {}
                Ok(scenario) => match self.word_into_split(scenario, mix, split, [index, attempt])? {
                    Some(dialogue) => return Ok(dialogue),
                    None => dead_ends.push(DeadEnd::Words),
                },
                Err(dead_end) => dead_ends.push(dead_end),
            }
        }
        Err(self.generator.explain(mix, split, &dead_ends))
    }

    /// A dialogue whose shape is not held out may have nothing else that is. So that no other split can have the same,
    /// its words must belong to this one.
    fn word_into_split(
        &self,
        scenario: Scenario,
        mix: &Mix,
        split: Split,
        [index, attempt]: [u64; 2],
    ) -> Result<Option<Dialogue>> {
        if self.generator.recipe.holdouts.shapes && scenario.turns.len() >= SHORTEST_HELD_SHAPE {
            return self.word(scenario, mix, split, [index, 0], false);
        }
        let wordings = attempt * WORDINGS..(attempt + 1) * WORDINGS;
        let mut worded = wordings.map(|wording| self.word(scenario.clone(), mix, split, [index, wording], true));
        worded.find_map(Result::transpose).transpose()
    }

    /// Where the words `are_held`, the user's last turn is put again until they belong to the split.
    fn word(
        &self,
        scenario: Scenario,
        mix: &Mix,
        split: Split,
        [index, wording]: [u64; 2],
        are_held: bool,
    ) -> Result<Option<Dialogue>> {
        let Generator { recipe, lexicon, rotation, .. } = self.generator;
        let (pack, Scenario { turns: mut planned_turns, shape, context, offered, tasks, .. }) = (recipe.pack, scenario);
        let random = Random::new(recipe.domain.seed, "words", index, wording * Split::ALL.len() as u64 + split as u64);
        let mut writer = Writer::new(lexicon, recipe, &self.session.world, random, (split, mix));
        let mut turns: Vec<Turn> = Vec::with_capacity(planned_turns.len());
        for at in 0..planned_turns.len() {
            planned_turns[at].further.into_iter().for_each(|further| writer.take_up(rotation[further.mix]));
            let say = |writer: &mut Writer| writer.user(&planned_turns[at], planned_turns[..at].last());
            let user = if are_held && at + 1 == planned_turns.len() {
                let belongs =
                    |last: &String| split_of_words(turns.iter().map(|turn| &turn.user).chain([last])) == split;
                let Some(user) = writer.until(LAST_WORDS, say, |user| belongs(&user.text))? else { return Ok(None) };
                user
            } else {
                say(&mut writer)?
            };
            let planned = &mut planned_turns[at];
            let (think, response) = (writer.think(planned, &user.mentions)?, writer.assistant(planned, &user.text)?);
            writer.pass_names_as_said(planned);
            let mut questions = response.questions.into_iter();
            planned.plan.edit(&mut |_, term| match term {
                Term::Call { name, positional, .. } if name == SEEK_INFORMATION => positional.extend(questions.next()),
                _ => {}
            });
            turns.push(Turn {
                visit: planned.visit,
                now: planned.now,
                user: user.text,
                moves: planned.moves.iter().map(|kind| Text::const_new(kind.name())).collect(),
                mentions: user.mentions,
                think: think.whole,
                thoughts: think.by_step,
                plan: if planned.plan.0.is_empty() { NO_PLAN.into() } else { planned.plan.print() },
                calls: std::mem::take(&mut planned.calls),
                answers: std::mem::take(&mut planned.answers),
                asks: planned.asks.clone(),
                pending: std::mem::take(&mut planned.pending),
                tells: std::mem::take(&mut planned.tells),
                suggests: planned.assistant_acts.last().and_then(|act| suggested(pack, act)),
                cache: std::mem::take(&mut planned.cache),
                assistant: response.text,
                links: planned.links.iter().map(|link| pack.links[*link].name.clone()).collect(),
                frames: user.frames,
                rules: std::mem::take(&mut planned.rules),
            });
        }
        let (mut agenda, mut known): (Vec<Cue>, _) = (Vec::new(), Vec::new());
        for (at, planned) in planned_turns.iter().enumerate() {
            agenda.push(writer.cue(
                planned,
                at.checked_sub(1).map(|last| (&planned_turns[last], &agenda[last])),
                &mut known,
            ));
        }
        let goal = Goal { casual: writer.is_casual(), agenda, ..goal(pack, writer.summary(&tasks)?, tasks) };
        Ok(Some(Dialogue {
            format: FORMAT,
            id: String::new(),
            domain: pack.name.clone(),
            mix: mix.name.clone(),
            split,
            locale: recipe.locale.name.clone(),
            shape: shape.name(),
            context: Value::Object(pack.context.iter().map(|(name, _)| name.clone()).zip(context).collect()),
            tools: offered.map(|tools| tools.into_iter().map(|tool| pack.tools[tool].name.clone()).collect()),
            goal: Some(goal),
            turns,
        }))
    }
}

fn suggested(pack: &Pack, act: &AssistantAct) -> Option<Fact> {
    let AssistantAct::Suggestion { tool, hint: Hint::Only(stated), .. } = act else { return None };
    Some(Fact { slot: pack.tools[*tool].parameters[stated.parameter].name.clone(), value: stated.value.clone() })
}

fn goal(pack: &Pack, summary: String, tasks: Vec<Pursued>) -> Goal {
    let has = |outcome: &Outcome| tasks.iter().any(|task| task.outcome == *outcome);
    let outcome = [Outcome::GivenUp, Outcome::Refused].into_iter().find(has).unwrap_or(Outcome::Met);
    let task = |Pursued { tool, arguments, target, turns, outcome }| {
        let tool = &pack.tools[tool];
        let arguments = arguments.into_iter().map(|(at, value)| (tool.parameters[at].name.clone(), value));
        Task { name: tool.name.clone(), arguments: Value::Object(arguments.collect()), target, turns, outcome }
    };
    Goal {
        summary,
        outcome,
        tasks: tasks.into_iter().map(task).collect(),
        casual: false,
        agenda: Vec::new(),
        mishap: None,
    }
}
