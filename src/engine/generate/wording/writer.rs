//! Expands rules into a draft. An alternative that cannot be finished leaves no trace, and another is tried.

use chrono::NaiveDate;

use super::finish::{Finished, finish};
use super::lexicon::{GoalPhrases, Lexicon};
use super::marks::{self, CLOSE, OPEN, VERBATIM};
use super::template::{Alternative, DEPTH_LIMIT, Key, Name, Rule, Script, Segment};
use crate::base::error::{Error, Result};
use crate::base::random::{Dice, Draw, Random};
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::acts::{Stated, Topic};
use crate::engine::generate::scenario::{IntentId, RecipeContext};
use crate::engine::pack::{EntityId, FindId, Mix, Pack, ParameterId, ToolId};
use crate::engine::record::{Mention, MentionForm, Role, Split};
use crate::engine::world::World;

/// The most that one render may give, in bytes.
const SIZE_LIMIT: usize = 64 << 10;
/// How many frames must come between two uses of one.
const FRAMES_AVOIDED: usize = 8;
/// The most alternatives that one render may try.
const STEP_LIMIT: u32 = 200_000;

/// Writes a slot, or tests a tag, and says whether it was on hand. `None` passes the key on to the rules.
pub(super) type Scope<'s, 'a> = &'s dyn Fn(&mut Writer<'a>, &Key) -> Option<bool>;

/// How the user of one dialogue writes.
#[derive(Clone)]
pub(super) struct Persona {
    register: Name,
    length: Option<Name>,
    pub lower_case: bool,
    /// Seeds the words that this person keeps to.
    pub habits: u64,
}

/// Something that a request's words hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Said {
    /// The value of this parameter.
    Value(ParameterId),
    /// The name of this earlier intent.
    Topic(IntentId),
    /// A part of an errand.
    Find(FindId),
}

impl From<&Stated> for Said {
    fn from(stated: &Stated) -> Self {
        Self::Value(stated.parameter)
    }
}

impl From<&Topic> for Said {
    fn from(topic: &Topic) -> Self {
        Self::Topic(topic.intent)
    }
}

/// Words one dialogue.
#[derive(Clone)]
pub struct Writer<'a> {
    pub(super) lexicon: &'a Lexicon,
    pub(super) recipe: &'a RecipeContext<'a>,
    pub(super) pack: &'a Pack,
    pub(super) world: &'a World<'a>,
    pub(super) random: Random,
    pub(super) split: Split,
    pub(super) goal: Option<&'a GoalPhrases>,
    pub(super) persona: Persona,
    pub(super) today: NaiveDate,
    /// The user is speaking, not the assistant.
    pub(super) is_user: bool,
    /// Values only say which request is meant.
    pub(super) in_topic: bool,
    /// Values only say which row is meant, and are no mentions.
    pub(super) is_muted: bool,
    /// Values belong to a branch that is not taken.
    pub(super) is_contingent: bool,
    /// Ids and names come without the noun that their kind gives them.
    pub(super) without_nouns: bool,
    /// Ids come with their records' names, where those are in what has been `heard` during this `visit`.
    pub(super) names_records: bool,
    pub(super) heard: String,
    /// Each row that the assistant has read out: its entity, its id or name, and the draft of its phrase.
    pub(super) read_out: Vec<(EntityId, Value, String)>,
    /// A row that has been `heard` of is put in those words again, in place of its id or name.
    pub(super) describes_rows: bool,
    /// What the user has just asked for that no tool does, as a draft.
    pub(super) beyond: Option<String>,
    /// The last turn ended in a refusal under a rule.
    pub(super) has_refused: bool,
    pub(super) visit: u32,
    /// The tools whose choice the reasoning has explained.
    pub(super) explained: Vec<ToolId>,
    pub(super) called: Vec<ToolId>,
    pub(super) mix: &'a Mix,
    /// The turn has spelled a date out, and keeps to that.
    pub(super) spelled_dates: bool,
    /// Every date comes with its year; and some date has needed its year.
    pub(super) gives_years: bool,
    pub(super) has_needed_year: bool,
    /// The tools that the user has asked for so far, and whether they have made an aside.
    pub(super) requested: Vec<ToolId>,
    pub(super) has_digressed: bool,
    pub(super) draft: String,
    /// By number. Only those whose marks stay in the draft count.
    pub(super) mentions: Vec<Mention>,
    /// What the draft holds. The request that is being worded has those from `said_from` on.
    said: Vec<Said>,
    said_from: usize,
    /// The digests of the frames used so far.
    pub(super) frames: Vec<&'a Text>,
    depth: usize,
    steps: u32,
    refusal: Option<String>,
}

impl<'a> Writer<'a> {
    /// Writes something again and again, until it `suits`. The tries before leave no trace.
    pub fn until<T>(
        &mut self,
        tries: usize,
        write: impl Fn(&mut Self) -> Result<T>,
        suits: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        for _ in 0..tries {
            let mut trial = self.clone();
            let written = write(&mut trial)?;
            if suits(&written) {
                *self = trial;
                return Ok(Some(written));
            }
            self.random = trial.random;
        }
        Ok(None)
    }

    pub fn new(
        lexicon: &'a Lexicon,
        recipe: &'a RecipeContext<'a>,
        world: &'a World<'a>,
        mut random: Random,
        (split, mix): (Split, &'a Mix),
    ) -> Self {
        let register =
            [name!("casual"), name!("neutral"), name!("formal")][[0, 0, 0, 1, 1, 1, 1, 1, 2, 2][random.below(10)]];
        let length = [Some(name!("terse")), Some(name!("chatty")), None, None][random.below(4)];
        let lower_case = register == name!("casual") && random.chance(0.4);
        Self {
            lexicon,
            recipe,
            pack: recipe.pack,
            world,
            persona: Persona { register, length, lower_case, habits: random.bits() },
            random,
            split,
            goal: lexicon.goals.get(&mix.name),
            is_muted: false,
            is_contingent: false,
            today: NaiveDate::default(),
            is_user: true,
            in_topic: false,
            without_nouns: false,
            names_records: false,
            heard: String::new(),
            read_out: Vec::new(),
            describes_rows: false,
            beyond: None,
            has_refused: false,
            visit: 0,
            explained: Vec::new(),
            called: Vec::new(),
            mix,
            spelled_dates: false,
            gives_years: false,
            has_needed_year: false,
            requested: Vec::new(),
            has_digressed: false,
            draft: String::with_capacity(512),
            mentions: Vec::new(),
            said: Vec::new(),
            said_from: 0,
            frames: Vec::new(),
            depth: 0,
            steps: 0,
            refusal: None,
        }
    }

    /// The user goes on to an errand of another mix, and says so, which sets it apart from all earlier requests.
    pub fn take_up(&mut self, mix: &'a Mix) {
        (self.mix, self.goal) = (mix, self.lexicon.goals.get(&mix.name));
        self.requested.clear();
    }

    pub fn is_casual(&self) -> bool {
        self.persona.register == name!("casual")
    }

    /// One whole text. `what` names it, should no wording fit.
    pub(super) fn compose(&mut self, what: &str, write: impl FnOnce(&mut Self) -> bool) -> Result<Finished> {
        self.draft.clear();
        self.said.clear();
        self.steps = 0;
        let written = write(self);
        let refusal = self.refusal.take().or_else(|| (!written).then(|| format!("no wording fits {what}")));
        match refusal {
            Some(message) => Err(Error::new(message).at(self.recipe.locale.file.locate(&[]))),
            None => Ok(finish(&self.draft, self.is_user && self.persona.lower_case)),
        }
    }

    /// Keeps what `write` wrote only if it succeeds.
    pub(super) fn attempt(&mut self, write: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = (self.draft.len(), self.said.len(), self.frames.len());
        let written = write(self);
        if !written {
            self.draft.truncate(before.0);
            self.said.truncate(before.1);
            self.frames.truncate(before.2);
        }
        written
    }

    /// What `write` writes, taken out of the draft.
    pub(super) fn capture(&mut self, write: impl FnOnce(&mut Self) -> bool) -> Option<String> {
        let start = self.draft.len();
        self.attempt(write).then(|| self.draft.split_off(start))
    }

    /// Writes one of the locale's rules.
    pub(super) fn say(&mut self, rule: Name, scope: Scope<'_, 'a>) -> bool {
        self.lexicon.rule(rule).is_some_and(|rule| self.expand(rule, scope))
    }

    /// Writes one of the locale's rules in the way that this dialogue keeps to.
    pub(super) fn habitually(&mut self, rule: Name, scope: Scope<'_, 'a>) -> bool {
        self.lexicon.rule(rule).is_some_and(|rule| self.keep_to(rule, self.persona.habits, scope))
    }

    /// Writes a rule that has no slots.
    pub(super) fn word(&mut self, rule: Name) -> bool {
        self.say(rule, &|_, _| None)
    }

    /// Writes one item of a rule that is a list, such as the months.
    pub(super) fn nth(&mut self, rule: Name, place: usize) -> bool {
        let item = self.lexicon.rule(rule).and_then(|rule| rule.0.get(place));
        item.is_some_and(|item| self.attempt(|writer| writer.fill(item, &|_, _| None)))
    }

    pub(super) fn expand(&mut self, rule: &'a Rule, scope: Scope<'_, 'a>) -> bool {
        self.any_of(rule, &|writer, alternative| writer.fill(alternative, scope))
    }

    /// Writes the same alternative for the same `habit`, where it fits. With 0, that is the first which does.
    pub(super) fn keep_to(&mut self, rule: &'a Rule, habit: u64, scope: Scope<'_, 'a>) -> bool {
        self.search(rule, Some(habit), &|writer, alternative| writer.fill(alternative, scope))
    }

    /// Tries a rule's alternatives in random order, until `write` succeeds with one.
    pub(super) fn any_of(&mut self, rule: &'a Rule, write: &dyn Fn(&mut Self, &'a Alternative) -> bool) -> bool {
        self.search(rule, None, write)
    }

    pub(super) fn search(
        &mut self,
        rule: &'a Rule,
        habit: Option<u64>,
        write: &dyn Fn(&mut Self, &'a Alternative) -> bool,
    ) -> bool {
        if self.depth >= DEPTH_LIMIT {
            self.refusal.get_or_insert_with(|| format!("rules are nested over the limit of {DEPTH_LIMIT} deep"));
        } else if self.draft.len() > SIZE_LIMIT || self.steps > STEP_LIMIT {
            self.refusal.get_or_insert_with(|| format!("one render is over the limit of {} KB", SIZE_LIMIT >> 10));
        }
        let count = rule.0.len();
        if count == 0 || self.refusal.is_some() {
            return false;
        }
        // Every step that shares no factor with the count visits all alternatives, with no list to shuffle.
        let mut dice = Dice(habit.unwrap_or_else(|| if count > 1 { self.random.bits() } else { 0 }));
        let (mut at, mut step) = if dice.0 == 0 { (0, 1) } else { (dice.below(count), 0) };
        self.depth += 1;
        let written = (0..count).any(|_| {
            self.steps += 1;
            let alternative = &rule.0[at];
            if self.is_open(alternative) && self.attempt(|writer| write(writer, alternative)) {
                self.frames.extend(alternative.held.as_ref().map(|held| &held.1));
                return true;
            }
            while step == 0 {
                step = Some(1 + dice.below(count)).filter(|step| is_coprime(*step, count)).unwrap_or(0);
            }
            at = if at + step < count { at + step } else { at + step - count };
            false
        });
        self.depth -= 1;
        written
    }

    fn is_open(&self, alternative: &Alternative) -> bool {
        alternative.held.as_ref().is_none_or(|(split, digest)| {
            (*split == self.split || !self.recipe.holdouts.wording)
                && !self.frames.iter().rev().take(FRAMES_AVOIDED).any(|used| *used == digest)
        })
    }

    pub(super) fn fill(&mut self, alternative: &'a Alternative, scope: Scope<'_, 'a>) -> bool {
        alternative.tags.iter().all(|tag| self.holds(tag, scope) != tag.negated)
            && alternative.segments.iter().all(|segment| match segment {
                Segment::Text(text) => self.raw(text),
                Segment::Slot(key) => self.slot(key, scope),
                Segment::Choice(rule) => self.expand(rule, scope),
                Segment::Script(script) => self.run(script, scope),
            })
    }

    fn slot(&mut self, key: &Key, scope: Scope<'_, 'a>) -> bool {
        scope(self, key).unwrap_or_else(|| self.say(key.name, scope))
    }

    /// A slot serves as a tag too, which holds where the slot is on hand.
    fn holds(&mut self, tag: &Key, scope: Scope<'_, 'a>) -> bool {
        if self.is_user && (tag.name == self.persona.register || Some(tag.name) == self.persona.length) {
            return true;
        }
        let mut holds = false;
        self.attempt(|writer| {
            holds = scope(writer, tag)
                .unwrap_or(!writer.is_user && (tag.name == name!("assistant") || tag.name == name!("neutral")));
            false
        });
        holds
    }

    fn run(&mut self, script: &'a Script, scope: Scope<'_, 'a>) -> bool {
        let mut context = tera::Context::new();
        for key in &script.variables {
            match self.capture(|writer| writer.slot(key, scope)) {
                Some(text) if !text.is_empty() => context.insert(key.text.to_string(), &text),
                _ if self.holds(key, scope) => context.insert(key.text.to_string(), &true),
                _ => {}
            }
        }
        let mut rendered = std::io::Cursor::new(vec![0; SIZE_LIMIT].into_boxed_slice());
        let outcome = script.tera.render_to(Script::NAME, &context, &mut rendered);
        let length = rendered.position() as usize;
        if length == SIZE_LIMIT {
            self.refusal = Some(format!("one render is over the limit of {} KB", SIZE_LIMIT >> 10));
        }
        outcome.is_ok() && self.raw(&String::from_utf8_lossy(&rendered.get_ref()[..length]))
    }

    /// Writes text that is part of a draft already.
    pub(super) fn raw(&mut self, text: &str) -> bool {
        self.draft.push_str(text);
        true
    }

    /// Writes text from a pack or a user, which stays as it is.
    pub(super) fn verbatim(&mut self, text: &str) -> bool {
        self.draft.push(VERBATIM);
        match text.is_ascii() {
            true => self.draft.push_str(text),
            false => self.draft.extend(text.chars().filter(|c| !marks::is_mark(*c))),
        }
        self.draft.push(VERBATIM);
        true
    }

    /// Writes items with commas between them, and the rule `last` before the last.
    pub(super) fn join<T>(&mut self, items: &[T], last: Name, mut write: impl FnMut(&mut Self, &T) -> bool) -> bool {
        !items.is_empty()
            && items.iter().enumerate().all(|(place, item)| {
                (place == 0 || self.word(if place + 1 == items.len() { last } else { name!("join.comma") }))
                    && write(self, item)
            })
    }

    /// Makes all that was written since `start` a mention.
    pub(super) fn mention(
        &mut self,
        start: usize,
        slot: &Text,
        value: &Value,
        role: Role,
        form: Option<MentionForm>,
    ) -> bool {
        if self.is_user && !self.is_muted {
            let role = if self.is_contingent && role == Role::Used { Role::Contingent } else { role };
            let form = if self.in_topic { Some(MentionForm::Topic) } else { form };
            self.draft.insert(start, marks::of_number(self.mentions.len()));
            self.draft.insert(start, OPEN);
            self.draft.push(CLOSE);
            self.mentions.push(Mention { text: Text::default(), slot: slot.clone(), value: value.clone(), role, form });
        }
        true
    }

    /// Words a request of its own, which may lie within another: what the one has said does not count for the other.
    pub(super) fn apart(&mut self, write: impl FnOnce(&mut Self) -> bool) -> bool {
        let outer = std::mem::replace(&mut self.said_from, self.said.len());
        let written = write(self);
        self.said.truncate(std::mem::replace(&mut self.said_from, outer));
        written
    }

    /// Words a branch, whose values the gold uses only if it is taken.
    pub(super) fn branch(&mut self, is_taken: bool, write: impl FnOnce(&mut Self) -> bool) -> bool {
        let outer = std::mem::replace(&mut self.is_contingent, !is_taken);
        let written = self.apart(write);
        self.is_contingent = outer;
        written
    }

    /// Notes that the draft holds a statement, or names a topic.
    pub(super) fn note(&mut self, said: impl Into<Said>) -> bool {
        self.said.push(said.into());
        true
    }

    pub(super) fn is_said(&self, said: impl Into<Said>) -> bool {
        self.said[self.said_from..].contains(&said.into())
    }

    pub(super) fn unsaid<'s>(&self, stated: &'s [Stated]) -> Vec<&'s Stated> {
        stated.iter().filter(|stated| !self.is_said(*stated)).collect()
    }
}

fn is_coprime(a: usize, b: usize) -> bool {
    let (mut a, mut b) = (b as u32, a as u32);
    while b > 1 {
        (a, b) = (b, a % b);
    }
    b == 1
}
