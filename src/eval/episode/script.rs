//! What a dialogue's gold does, in the terms in which an episode is played and judged.
//!
//! A *step* is one thing that the user wants: the turns up to and including one at which the gold asks nothing back. A
//! *request* is a step, with those in which the user insists on it or tries it another way after a refusal.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;
use std::sync::Arc;

use super::hearing::Hearing;
use super::{Setup, mishap};
use crate::base::error::{Error, Result};
use crate::base::value::{Text, Value};
use crate::engine::pack::{Demand, EntityId, Pack, ToolId};
use crate::engine::record::{CONFIRMATION, Cue, Dialogue, Fact, Move, Turn};
use crate::engine::session::replay::Replay;
use crate::engine::session::{Executor, Ruling};
use crate::engine::world::{StateDiff, ToolResult};
use crate::eval::chat::Aliases;
use crate::eval::judge::records::Records;
use crate::reading::candidates::Candidate;
use crate::reading::facts::{Expected, Telling};
use crate::reading::proposal::Detail;
use crate::reading::{Prose, Vocabulary};

/// The rows of a result that a text may be naming.
const ROWS: usize = 30;

pub struct Script {
    pub setup: Rc<Setup>,
    pub dialogue: Arc<Dialogue>,
    pub aliases: Aliases,
    pub turns: Vec<GoldTurn>,
    pub steps: Vec<RangeInclusive<usize>>,
    pub end_state: StateDiff,
    /// Rules that the gold itself does not keep, as where one was added to its pack later.
    pub waived: Vec<Ruling>,
    pub introduction: Option<Introduction>,
}

/// Where the user says who they are, which holds for the whole dialogue. An agent may ask for it at any time.
pub struct Introduction {
    pub turn: usize,
    /// The tool whose parameters a question for it names.
    pub tool: ToolId,
    /// Those of the turn's mentions that are part of it.
    pub slots: Vec<Text>,
}

#[derive(Default)]
pub struct GoldTurn {
    pub step: usize,
    pub answers: Vec<GoldAnswer>,
    /// Those that go through.
    pub writes: Vec<Rc<ToolResult>>,
    pub is_refused: bool,
    /// Where a rule forbids the request, the entity of the record that shows why.
    pub grounds: Option<EntityId>,
    pub tells: Vec<(Fact, Expected)>,
    /// The calls that it makes or that wait, each with the arguments known by then.
    pub requests: Vec<(ToolId, Value)>,
    /// The values of the changes that the user wants at this turn.
    pub details: Vec<Detail>,
    /// The places among those of each change's own.
    pub parts: Vec<Range<usize>>,
}

pub struct GoldAnswer {
    pub result: Rc<ToolResult>,
    pub in_view: bool,
    /// Its first rows.
    pub rows: Vec<Candidate>,
}

impl Script {
    pub fn new(setup: &Rc<Setup>, dialogue: Arc<Dialogue>) -> Result<Self> {
        if dialogue.goal.as_ref().is_none_or(|goal| goal.agenda.len() != dialogue.turns.len() || goal.agenda.is_empty())
        {
            let error = Error::new(format!("{} has no goal, and so no user who could play it", dialogue.id));
            return Err(error.cure("generate the dataset again with this release"));
        }
        let dialogue = mishap::as_played(dialogue, &setup.words().lines)?;
        let mut executor = Executor::new(setup.borrow_owner());
        let mut replay = Replay::new(&mut executor, &dialogue)?;
        let (mut turns, mut steps, mut waived, mut first) = (Vec::new(), Vec::new(), Vec::new(), 0);
        while let Some(turn) = replay.next_turn()? {
            replay.run_gold()?;
            replay.verify_cache()?;
            if let Some(change) =
                dialogue.mishap().filter(|own| own.turn == turns.len() + 1).and_then(|own| own.change.as_ref())
            {
                replay
                    .executor
                    .world
                    .set_cell(change)
                    .ok_or_else(|| replay.error("its mishap names no record's cell"))?;
            }
            waived.extend(replay.executor.trace.rulings.iter().filter(|ruling| !ruling.allows).cloned());
            turns.push(GoldTurn { step: steps.len(), ..GoldTurn::new(replay.executor, &setup.words().reader, turn) });
            if turn.asks.is_empty() || turns.len() == dialogue.turns.len() {
                steps.push(first..=turns.len() - 1);
                first = turns.len();
            }
        }
        let end_state = executor.world.diff();
        let aliases = Aliases::of(setup.borrow_owner(), &dialogue);
        let introduction = Introduction::of(&setup.borrow_owner().pack, &dialogue);
        Ok(Self { setup: setup.clone(), dialogue, aliases, turns, steps, end_state, waived, introduction })
    }

    pub fn pack(&self) -> &Pack {
        &self.setup.borrow_owner().pack
    }

    pub fn reader(&self) -> &Vocabulary<'_> {
        &self.setup.words().reader
    }

    pub fn cue(&self, at: usize) -> Option<&Cue> {
        self.dialogue.goal.as_ref()?.agenda.get(at)
    }

    /// The first turn of the step that a turn is in.
    pub fn start_of(&self, at: usize) -> usize {
        *self.steps[self.turns[at].step].start()
    }

    /// The last turn of the step that a turn is in.
    pub fn end_of(&self, at: usize) -> usize {
        *self.steps[self.turns[at].step].end()
    }

    fn has_move(&self, at: usize, kind: Move) -> bool {
        self.dialogue.turns.get(at).is_some_and(|turn| turn.has_move(kind))
    }

    /// Whether a turn takes up again what has just been refused.
    pub fn resumes(&self, at: usize) -> bool {
        at > 0 && (self.has_move(at, Move::Insist) || self.has_move(at, Move::Retry))
    }

    pub fn start_of_request(&self, at: usize) -> usize {
        let start = self.start_of(at);
        if self.resumes(start) { self.start_of_request(start - 1) } else { start }
    }

    /// The turn at which the user comes to their next request, which may be past the last.
    pub fn after_request(&self, at: usize) -> usize {
        let next = self.end_of(at) + 1;
        if self.resumes(next) { self.after_request(next) } else { next }
    }

    /// The turn that follows a refusal once the user has accepted it, which may be past the last.
    pub fn after_insisting(&self, refused: usize) -> usize {
        refused + 1 + (refused + 1..).take_while(|at| self.has_move(*at, Move::Insist)).count()
    }

    /// Whether the user goes on from a step's refusal to another try, or to another request about the same record.
    pub fn has_second_choice(&self, at: usize) -> bool {
        let end = self.end_of(at);
        let next = self.after_insisting(end);
        next < self.turns.len()
            && (self.resumes(next) || Hearing::new(self, next, &self.dialogue.turns[end].assistant).names_the_record())
    }

    /// The turn by which the user has given every value of the request at hand.
    pub fn told_all(&self, at: usize) -> usize {
        let supplies = |at: &usize| self.has_move(*at, Move::Answer) || self.has_move(*at, Move::Clarify);
        (at + 1..=self.end_of(at)).take_while(supplies).last().unwrap_or(at)
    }

    /// A text as it reads on a turn's day.
    pub fn read(&self, at: usize, text: &str) -> Prose<'_> {
        Prose::new(text, self.dialogue.turns[at].now.date()).with(&self.reader().cues)
    }

    pub fn gold_text(&self, at: usize) -> Prose<'_> {
        self.read(at, &self.dialogue.turns[at].assistant)
    }

    /// Whether a text passes a test, or the gold's own does not. A reader that cannot find something in the gold's words
    /// does not know how the pack says it.
    pub fn is_as_good(&self, at: usize, prose: &Prose, test: impl Fn(&Prose) -> bool) -> bool {
        test(prose) || !test(&self.gold_text(at))
    }

    pub fn asks_to_confirm(&self, at: usize) -> bool {
        self.dialogue.turns[at].asks.iter().any(|asked| asked == CONFIRMATION)
    }

    pub fn lacks_values(&self, at: usize) -> bool {
        at < self.end_of(at) && !self.asks_to_confirm(at)
    }

    /// Whether the gold turns the request down, for want of a tool or by a rule.
    pub fn declines(&self, at: usize) -> bool {
        self.has_move(at, Move::Decline) || self.has_move(at, Move::Forbidden)
    }

    pub fn wants_change(&self, at: usize) -> bool {
        !self.turns[at].details.is_empty() || self.declines(self.end_of(at))
    }

    pub fn needs_yes(&self, at: usize) -> bool {
        self.turns[at].requests.iter().any(|(tool, _)| self.pack().tools[*tool].confirm)
    }

    /// Whether a turn's own words are a yes. Those of a second try are, unless the gold goes on to ask for one.
    pub fn confirms(&self, at: usize) -> bool {
        self.has_move(at, Move::Confirm) || self.has_move(at, Move::Retry) && self.dialogue.turns[at].asks.is_empty()
    }

    /// Whether a turn asks only for more of a list, whichever rows those are.
    pub fn asks_for_more(&self, at: usize) -> bool {
        let turn = &self.dialogue.turns[at];
        turn.has_move(Move::Alternative) && turn.tells.is_empty() && turn.asks.is_empty() && turn.mentions.is_empty()
    }

    /// Whether the agent may have given what a turn is for before the user comes to it.
    pub fn may_be_passed_over(&self, at: usize) -> bool {
        self.has_move(at, Move::Insist) || self.asks_for_more(at) || self.asks_for_a_word(at)
    }

    /// Whether a turn only asks for a text of a row that is in view, such as its category.
    pub fn asks_for_a_word(&self, at: usize) -> bool {
        let turn = &self.dialogue.turns[at];
        turn.moves == [Move::Inquire.name()]
            && turn.calls.is_empty()
            && turn.asks.is_empty()
            && matches!(&turn.tells[..], [fact] if fact.value.as_str().is_some())
    }

    pub fn introduces(&self, at: usize) -> bool {
        self.introduction.as_ref().is_some_and(|own| own.turn == at)
    }

    pub fn asks_who(&self, at: usize) -> bool {
        self.introduces(at + 1) && self.lacks_values(at)
    }

    /// The parameters of a turn's requests that a text asks for.
    pub fn asked(&self, at: usize, prose: &Prose) -> Vec<Text> {
        let mut asked: Vec<Text> = Vec::new();
        for (tool, _) in &self.turns[at].requests {
            let (reader, parameters) = (self.reader(), &self.pack().tools[*tool].parameters.raw);
            for place in prose.asked(reader.topics(*tool), reader.subject(*tool)) {
                if parameters[place].context.is_none() && !asked.contains(&parameters[place].name) {
                    asked.push(parameters[place].name.clone());
                }
            }
        }
        asked
    }
}

impl Introduction {
    fn of(pack: &Pack, dialogue: &Dialogue) -> Option<Self> {
        let find = pack.errands.finds.iter().find(|find| find.once)?;
        let (_, asks) = find.withheld.as_ref()?;
        let tool = pack.tools.position(|tool| asks.iter().all(|name| tool.parameter(name).is_some()))?;
        let slots: Vec<Text> = find.ways.iter().flat_map(|way| &way.says).map(|said| said.name.clone()).collect();
        let turn =
            dialogue.turns.iter().position(|turn| turn.mentions.iter().any(|said| slots.contains(&said.slot)))?;
        Some(Self { turn, tool, slots })
    }
}

impl GoldTurn {
    /// The turn's gold has run.
    fn new(session: &Executor, words: &Vocabulary, turn: &Turn) -> Self {
        let (world, pack) = (&session.world, session.world.pack);
        let made = || session.trace.obtained.iter().filter(|known| known.read.is_none()).map(|known| &known.result);
        let writes = || made().filter(|result| is_change(pack, result));
        let answers = turn.answers.iter().filter_map(|answer| {
            let result = session.cache.get(&answer.key)?.result.clone();
            let rows = result.rows.iter().take(if result.partners.is_empty() { ROWS } else { 0 });
            let rows = rows.map(|row| words.candidate(result.entity, |column| world.cell(row, column))).collect();
            Some(GoldAnswer { result, in_view: answer.in_view, rows })
        });
        let answers: Vec<GoldAnswer> = answers.collect();
        let expected = |fact: &Fact| {
            let column = answers.iter().find_map(|answer| {
                let entity = answer.result.entity;
                pack.entities[entity].visible().find(|(_, own)| own.name == fact.slot).map(|(at, _)| (entity, at))
            });
            column
                .map_or_else(|| Expected::plain(fact.value.clone()), |(entity, at)| words.fact(entity, at, &fact.value))
        };
        let given = |result: &ToolResult| {
            let parameters = &pack.tools[result.tool()].parameters;
            let arguments = result.arguments(world).into_iter().map(|(at, value)| (parameters[at].name.clone(), value));
            (result.tool(), Value::Object(arguments.collect()))
        };
        let waiting = turn.pending.iter().filter_map(|call| Some((pack.tool(&call.name)?, call.arguments.clone())));
        let requests: Vec<_> = waiting.chain(answers.iter().map(|answer| given(&answer.result))).collect();
        let in_view = session.cache.entries().iter().rev().map(|entry| entry.result.as_ref()).collect();
        let records = Records { world, words, in_view };
        let obtained = session.trace.obtained.iter().map(|known| &known.result);
        // Finding out who the user is gives no ground for a refusal.
        let identifies = |tool: ToolId| {
            let mut demands = pack.policy.rules.iter().map(|rule| &rule.demand);
            demands.any(|one| matches!(one, Demand::After { steps, same } if same.is_empty() && steps.contains(&tool)))
        };
        let mut reads = obtained.filter(|result| !pack.tools[result.tool()].writes() && !identifies(result.tool()));
        let (mut details, mut parts) = (Vec::new(), Vec::new());
        for (tool, arguments) in requests.iter().filter(|(tool, _)| pack.tools[*tool].writes()) {
            let start = details.len();
            details.extend(records.details(*tool, arguments));
            parts.push(start..details.len());
        }
        Self {
            step: 0,
            writes: writes().filter(|write| write.refusal.is_none()).cloned().collect(),
            is_refused: answers.iter().any(|answer| answer.result.refusal.is_some()),
            grounds: reads.next_back().filter(|_| turn.has_move(Move::Forbidden)).map(|read| read.entity),
            tells: turn.tells.iter().map(|fact| (fact.clone(), expected(fact))).collect(),
            details,
            parts,
            requests,
            answers,
        }
    }

    /// The rows that a text names, for each of the answers.
    pub fn rows_named(&self, prose: &Prose) -> Vec<Vec<usize>> {
        self.answers.iter().map(|answer| prose.names(&answer.rows)).collect()
    }
}

impl GoldAnswer {
    /// Whether a text speaks of it: of one of its rows, or of there being none.
    pub fn is_told(&self, prose: &Prose) -> bool {
        match self.result.rows.len() {
            0 => prose.denies() || prose.tells(&Expected::plain(Value::Int(0))) == Telling::Tells,
            _ => !prose.names(&self.rows).is_empty(),
        }
    }
}

/// Whether a result is that of a write which needs a cause.
pub fn is_change(pack: &Pack, result: &ToolResult) -> bool {
    let tool = &pack.tools[result.tool()];
    tool.writes() && !tool.always && result.prior().is_none()
}
