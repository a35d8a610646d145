//! The course of a dialogue of errands: how many requests the user makes, and which of them a rule forbids.

use std::rc::Rc;

use chrono::{NaiveDateTime, NaiveTime, TimeDelta};

use super::aim::Drawn;
use super::request::Put;
use super::truth::Drawer;
use super::{Exchange, Reply, Request, Says};
use crate::base::random::{Draw, Random};
use crate::base::value::{Text, Value};
use crate::engine::generate::holdout::Shape;
use crate::engine::generate::scenario::{DeadEnd, RecipeContext};
use crate::engine::pack::{Errand, ErrandId, FindId, Mix, Pack};
use crate::engine::record::{Move, Outcome, Split, Task};
use crate::engine::session::{Checkpoint, Executor};

/// How often a user comes with one request, two and three.
const REQUESTS: [f64; 3] = [0.55, 0.33, 0.12];
/// A dialogue that must have so many turns has both verdicts, or one that never varies would serve it.
const LONG: usize = 10;
/// How far each verdict moves the odds towards the other one, so that a long dialogue has both.
const EVENING_OUT: f64 = 0.5;
/// How often a user says goodbye, when served and when refused. Any reply passes such a turn, so there are few.
const PARTING: [f64; 2] = [0.1, 0.3];
/// How often the last requests are played again, before the dialogue is begun anew.
const REPLAYS: usize = 24;
/// How often the last request is pursued again for another shape, which costs far less than drawing another.
const PURSUITS: usize = 3;

pub struct Talk {
    pub exchanges: Vec<Exchange>,
    pub context: Value,
    pub tasks: Vec<Task>,
}

pub(super) struct Player<'a, 'd> {
    pub recipe: &'a RecipeContext<'a>,
    pub pack: &'a Pack,
    pub session: &'a mut Executor<'d>,
    pub random: &'a mut Random,
    pub split: Split,
    pub user: Vec<Value>,
    /// What the user has said once and for all.
    pub earlier: Vec<(FindId, Rc<Put>)>,
    pub now: NaiveDateTime,
    pub talk: Talk,
    /// Why the last draw was of no use, if its code failed.
    pub fault: Option<String>,
}

/// How far the user has got with what they came for.
#[derive(Clone)]
struct Course {
    /// It draws the verdicts, and gives the same ones when a request is played again, so that dead ends favour neither.
    outline: Random,
    wanted: usize,
    made: usize,
    /// How many refusals the requests so far are short of their share.
    owed: f64,
    /// Whether one has been allowed, and one forbidden.
    verdicts: [bool; 2],
}

/// A dialogue as it stood before a request.
struct Saved {
    course: Course,
    exchanges: usize,
    tasks: usize,
    user: Vec<Value>,
    earlier: usize,
    now: NaiveDateTime,
    session: Checkpoint,
    /// The request that came next, if one was found.
    drawn: Option<Drawn>,
}

impl Talk {
    pub fn shape(&self) -> Shape {
        self.exchanges.iter().fold(Shape::default(), |shape, Exchange { turn, .. }| {
            shape.then(turn.moves.iter().map(Text::as_str), turn.calls.iter().map(|call| call.name.as_str()))
        })
    }
}

/// `outline` is the same for every attempt at a dialogue. `fits` says whether the split may have its shape.
pub fn play_errands(
    recipe: &RecipeContext,
    session: &mut Executor,
    (random, mut outline): (&mut Random, Random),
    (split, mix): (Split, &Mix),
    fits: impl FnMut(&Talk) -> bool,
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
    let wanted = 1 + outline.weighted(REQUESTS.into_iter().enumerate()).unwrap_or(0);
    player.play_into_split(Course { outline, wanted, made: 0, owed: 0.0, verdicts: [false; 2] }, mix, fits)?;
    Ok(player.talk)
}

impl<'a> Player<'a, '_> {
    pub(super) fn feels_like(&mut self, kind: Move, share: f64) -> bool {
        self.random.chance(self.recipe.share(kind, share))
    }

    pub(super) fn errand(&self, request: &Request) -> &'a Errand {
        &self.pack.errands.all[request.errand]
    }

    /// Plays to the end, and plays more and more of the last requests again until the whole is of use.
    fn play_into_split(
        &mut self,
        mut course: Course,
        mix: &Mix,
        mut fits: impl FnMut(&Talk) -> bool,
    ) -> Result<(), DeadEnd> {
        let (mut saved, mut replays, mut pursuits, mut again) = (Vec::new(), 0, 0, None);
        loop {
            let dead_end = match self.play(&mut course, mix, &mut saved, again.take()) {
                Ok(()) if fits(&self.talk) => return Ok(()),
                Ok(()) => DeadEnd::Shape,
                Err(dead_end) => dead_end,
            };
            pursuits = if dead_end == DeadEnd::Shape && pursuits < PURSUITS { pursuits + 1 } else { 0 };
            if pursuits == 0 {
                // Every third time it goes back further.
                replays += 1;
                let back = if replays % 3 == 0 { 1 + replays / 3 } else { 1 };
                saved.truncate((saved.len() + 1).saturating_sub(back));
            }
            // To draw the first request anew, another user serves better than this one.
            let is_of_use = |earlier: &Saved| pursuits > 0 || earlier.exchanges > 0 && replays <= REPLAYS;
            let Some(earlier) = saved.pop().filter(is_of_use) else { return Err(dead_end) };
            again = earlier.drawn.filter(|_| pursuits > 0);
            self.session.restore(earlier.session);
            self.talk.exchanges.truncate(earlier.exchanges);
            self.talk.tasks.truncate(earlier.tasks);
            self.earlier.truncate(earlier.earlier);
            (course, self.user, self.now) = (earlier.course, earlier.user, earlier.now);
        }
    }

    fn save(&self, course: &Course) -> Saved {
        Saved {
            course: course.clone(),
            exchanges: self.talk.exchanges.len(),
            tasks: self.talk.tasks.len(),
            user: self.user.clone(),
            earlier: self.earlier.len(),
            now: self.now,
            session: self.session.checkpoint(),
            drawn: None,
        }
    }

    /// `again` is the next request, if that has been drawn before.
    fn play(
        &mut self,
        course: &mut Course,
        mix: &Mix,
        saved: &mut Vec<Saved>,
        mut again: Option<Drawn>,
    ) -> Result<(), DeadEnd> {
        let (errands, [fewest, most]) = (&self.pack.errands.all, self.recipe.settings.turns);
        let of = |after_refusal: bool| -> Vec<ErrandId> {
            let fits = |errand: &Errand| errand.after_refusal == after_refusal && !errand.is_sequel();
            errands.keys().filter(|at| fits(&errands[*at])).collect()
        };
        let share = self.recipe.share(Move::Forbidden, 0.5);
        loop {
            let played = self.talk.exchanges.len();
            if course.made > 0
                && (course.made >= course.wanted && played >= fewest || played + 1 >= fewest && played + 3 > most)
            {
                break;
            }
            let start = self.save(course);
            let forbids = course.outline.chance((share + course.owed * EVENING_OUT).clamp(0.0, 1.0));
            let among = if course.made == 0 { mix.errands.clone() } else { of(false) };
            let drawn = again.take().or_else(|| self.draw(&among, forbids));
            saved.push(Saved { drawn: drawn.clone(), ..start });
            let Some(drawn) = drawn else {
                return Err(self.fault.take().map_or(DeadEnd::Errand, DeadEnd::Gold));
            };
            course.made += 1;
            if drawn.request.rule.is_some() {
                course.owed += share - f64::from(u8::from(forbids));
                course.verdicts[usize::from(forbids)] = true;
            }
            let mut is_refused = self.pursue(drawn)? == Outcome::Refused;
            if is_refused
                && self.talk.exchanges.len() + 3 <= most
                && let Some(drawn) = self.sequel()
            {
                is_refused = self.pursue(drawn)? == Outcome::Refused;
            }
            let may_end = self.talk.exchanges.len() + 1 >= fewest && course.made >= course.wanted;
            if is_refused
                && may_end
                && self.random.chance(0.25)
                && let Some(drawn) = self.draw(&of(true), false)
            {
                self.pursue(drawn)?;
                break;
            }
        }
        if fewest >= LONG && (0.25..=0.75).contains(&share) && course.verdicts[0] != course.verdicts[1] {
            return Err(DeadEnd::Moves);
        }
        let (played, last) = (self.talk.exchanges.len(), self.talk.exchanges.last().cloned().ok_or(DeadEnd::Moves)?);
        let has_left = self.errand(&last.request).does.tools().any(|tool| self.pack.tools[tool].last);
        let parting = PARTING[usize::from(matches!(last.reply, Reply::Refuse(_)))];
        if played < fewest || !has_left && played < most && self.feels_like(Move::Chat, parting) {
            self.only_talk(&last, Says::Close, Reply::Close, Move::Chat, Vec::new());
        }
        (fewest..=most).contains(&self.talk.exchanges.len()).then_some(()).ok_or(DeadEnd::Moves)
    }
}
