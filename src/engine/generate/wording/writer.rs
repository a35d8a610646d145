//! What is known while one dialogue is worded, and the draft that its sentences are written into.

use std::fmt::Display;

use chrono::NaiveDate;

use super::expand::Excess;
use super::finish::{Finished, finish};
use super::lexicon::{Lexicon, MixPhrases};
use super::marks::{self, CLOSE, OPEN, VERBATIM};
use super::script::SIZE_LIMIT;
use super::template::{Key, Name, Span, Templates, Traits};
use crate::base::error::{Error, Result};
use crate::base::random::{Draw, Random};
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::acts::{Stated, Topic};
use crate::engine::generate::scenario::{IntentId, RecipeContext};
use crate::engine::pack::{FindId, Mix, Pack, ParameterId, ToolId};
use crate::engine::record::{Mention, MentionForm, Role, Split};
use crate::engine::world::{Row, World};

/// The most that one render may take out of its draft, in bytes.
const CAPTURE_LIMIT: usize = 256 * SIZE_LIMIT;

/// Writes a slot, or tests a tag, and says whether it was on hand. `None` passes the key on to the rules.
pub(super) type Scope<'s, 'a> = &'s dyn Fn(&mut Writer<'a>, &Key) -> Option<bool>;

/// How the user of one dialogue writes.
pub(super) struct Persona {
    pub traits: Traits,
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
pub struct Writer<'a> {
    pub(super) lexicon: &'a Lexicon,
    pub(super) templates: &'a Templates,
    pub(super) recipe: &'a RecipeContext<'a>,
    pub(super) pack: &'a Pack,
    pub(super) world: &'a World<'a>,
    pub(super) random: Random,
    pub(super) split: Split,
    pub(super) mix: &'a MixPhrases,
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
    /// Each row that the assistant has read out, and where the draft of its phrase lies in `row_phrases`.
    pub(super) read_out: Vec<(Row, Span)>,
    pub(super) row_phrases: String,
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
    /// The turn has spelled a date out, and keeps to that.
    pub(super) spelled_dates: bool,
    /// Every date comes with its year; and some date has needed its year.
    pub(super) gives_years: bool,
    pub(super) has_needed_year: bool,
    /// The tools that the user has asked for so far, and whether they have made an aside.
    pub(super) requested: Vec<ToolId>,
    pub(super) has_digressed: bool,
    pub(super) draft: String,
    /// What has been taken out of the draft, to be put back elsewhere.
    pub(super) captured: String,
    /// The last text that was composed.
    pub(super) finished: Finished,
    /// By number. Only those whose marks stay in the draft count.
    pub(super) mentions: Vec<Mention>,
    /// What the draft holds. The request that is being worded has those from `said_from` on.
    said: Vec<Said>,
    said_from: usize,
    /// The digests of the frames used so far.
    pub(super) frames: Vec<u32>,
    pub(super) depth: usize,
    pub(super) steps: u32,
    pub(super) excess: Option<Excess>,
}

impl<'a> Writer<'a> {
    pub fn new(
        lexicon: &'a Lexicon,
        recipe: &'a RecipeContext<'a>,
        world: &'a World<'a>,
        mut random: Random,
        (split, mix): (Split, &'a Mix),
    ) -> Self {
        let register =
            [Traits::CASUAL, Traits::NEUTRAL, Traits::FORMAL][[0, 0, 0, 1, 1, 1, 1, 1, 2, 2][random.below(10)]];
        let length = [Traits::TERSE, Traits::CHATTY, Traits::NONE, Traits::NONE][random.below(4)];
        let lower_case = register == Traits::CASUAL && random.chance(0.4);
        Self {
            lexicon,
            templates: &lexicon.templates,
            recipe,
            pack: recipe.pack,
            world,
            persona: Persona { traits: register.with(length), lower_case, habits: random.bits() },
            random,
            split,
            mix: &lexicon.mixes[&mix.name],
            is_muted: false,
            is_contingent: false,
            today: NaiveDate::default(),
            is_user: true,
            in_topic: false,
            without_nouns: false,
            names_records: false,
            heard: String::with_capacity(4096),
            read_out: Vec::with_capacity(16),
            row_phrases: String::with_capacity(2048),
            describes_rows: false,
            beyond: None,
            has_refused: false,
            visit: 0,
            explained: Vec::with_capacity(16),
            called: Vec::with_capacity(16),
            spelled_dates: false,
            gives_years: false,
            has_needed_year: false,
            requested: Vec::new(),
            has_digressed: false,
            draft: String::with_capacity(1024),
            captured: String::with_capacity(1024),
            finished: Finished::with_capacity(1024),
            mentions: Vec::with_capacity(8),
            said: Vec::with_capacity(16),
            said_from: 0,
            frames: Vec::with_capacity(32),
            depth: 0,
            steps: 0,
            excess: None,
        }
    }

    /// The user goes on to an errand of another mix, and says so, which sets it apart from all earlier requests.
    pub fn take_up(&mut self, mix: &'a Mix) {
        self.mix = &self.lexicon.mixes[&mix.name];
        self.requested.clear();
    }

    pub fn is_casual(&self) -> bool {
        self.persona.traits.has(Traits::CASUAL)
    }

    /// One whole text. `what` names it, should no wording fit.
    pub(super) fn compose(&mut self, what: impl Display, write: impl FnOnce(&mut Self) -> bool) -> Result<&str> {
        self.draft.clear();
        self.captured.clear();
        self.said.clear();
        self.steps = 0;
        if !write(self) || self.excess.is_some() {
            return Err(self.failure(&what));
        }
        self.finished.start_over(&self.draft, self.is_user && self.persona.lower_case);
        Ok(&self.finished.text)
    }

    fn failure(&mut self, what: &dyn Display) -> Error {
        let message = self.excess.take().map_or_else(|| format!("no wording fits {what}"), Excess::message);
        Error::new(message).at(self.recipe.locale.file.locate(&[]))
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

    /// Whether `write` succeeds. Nothing of what it writes is kept.
    pub(super) fn rehearse(&mut self, write: impl FnOnce(&mut Self) -> bool) -> bool {
        let mut written = false;
        self.attempt(|writer| {
            written = write(writer);
            false
        });
        written
    }

    /// What `write` writes, taken out of the draft. It can be had until the next text is composed.
    pub(super) fn capture(&mut self, write: impl FnOnce(&mut Self) -> bool) -> Option<Span> {
        let start = self.draft.len();
        self.attempt(write).then(|| self.take_out(start))
    }

    /// Takes all that was written since `start` out of the draft.
    pub(super) fn take_out(&mut self, start: usize) -> Span {
        let first = self.captured.len();
        if first > CAPTURE_LIMIT {
            self.excess = Some(Excess::Size);
        }
        self.captured.push_str(&self.draft[start..]);
        self.draft.truncate(start);
        Span::new(first..self.captured.len())
    }

    pub(super) fn text_of(&self, captured: Span) -> &str {
        &self.captured[captured.range()]
    }

    pub(super) fn put_back(&mut self, captured: Span) -> bool {
        self.draft.push_str(&self.captured[captured.range()]);
        true
    }

    /// Whether the conversation has had these words during this visit.
    pub(super) fn has_heard(&self, captured: Span) -> bool {
        memchr::memmem::find(self.heard.as_bytes(), finish(self.text_of(captured)).as_bytes()).is_some()
    }

    /// Writes text that is part of a draft already.
    pub(super) fn raw(&mut self, text: &str) -> bool {
        self.draft.push_str(text);
        true
    }

    /// Writes text from a pack or a user, which stays as it is.
    pub(super) fn verbatim(&mut self, text: &str) -> bool {
        self.draft.push(VERBATIM);
        self.draft.push_str(&marks::unmarked(text));
        self.draft.push(VERBATIM);
        true
    }

    /// Writes items with commas between them, and the rule `last` before the last. There must be one at least.
    pub(super) fn join<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        last: Name,
        mut write: impl FnMut(&mut Self, T) -> bool,
    ) -> bool {
        let mut items = items.into_iter().peekable();
        let mut is_first = true;
        while let Some(item) = items.next() {
            let joint = if items.peek().is_some() { name!("join.comma") } else { last };
            if !((std::mem::take(&mut is_first) || self.word(joint)) && write(self, item)) {
                return false;
            }
        }
        !is_first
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

    pub(super) fn first_unsaid<'s>(&self, stated: &'s [Stated]) -> Option<&'s Stated> {
        stated.iter().find(|stated| !self.is_said(*stated))
    }

    pub(super) fn count_unsaid(&self, stated: &[Stated]) -> usize {
        stated.iter().filter(|stated| !self.is_said(*stated)).count()
    }

    pub(super) fn unsaid<'s>(&self, stated: &'s [Stated]) -> Vec<&'s Stated> {
        let mut unsaid = Vec::with_capacity(stated.len());
        unsaid.extend(stated.iter().filter(|stated| !self.is_said(*stated)));
        unsaid
    }
}
