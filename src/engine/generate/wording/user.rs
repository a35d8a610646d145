//! The user's turn: its frames, and what may greet, digress or thank around them.

use super::lexicon::frame_name;
use super::marks::{self, STOP};
use super::user_acts::Position;
use super::writer::Writer;
use crate::base::error::Result;
use crate::base::random::Draw;
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::acts::{AssistantAct, Cause, Further, Hint, PlannedTurn, UserAct};
use crate::engine::pack::ToolId;
use crate::engine::record::{Mention, Role};

pub struct Utterance {
    pub text: String,
    pub mentions: Vec<Mention>,
    pub frames: Vec<Text>,
}

/// What has led up to a turn.
#[derive(Default)]
pub(super) struct Setting {
    is_first: bool,
    /// It starts a new visit.
    is_back: bool,
    /// The last turn found rows, and asked nothing; it ended in a result.
    is_helped: bool,
    is_served: bool,
    /// The live user says a request once more.
    is_said_again: bool,
    /// The user says what their errand is about; they make an aside.
    explains: bool,
    digresses: bool,
    cause: Option<Cause>,
    further: Option<Further>,
    position: Position,
}

impl Setting {
    /// A request that is said again leans on nothing before it.
    pub fn again() -> Self {
        Self { is_said_again: true, ..Self::default() }
    }
}

/// How often a user says what their first errand is about, and a further one, where the pack has words for that.
const EXPLAINING_SHARES: [f64; 2] = [0.25, 0.8];

/// Whether a draft is one sentence, with no opening remark of its own.
pub(super) fn is_brief(draft: &str) -> bool {
    let mut opening = marks::words(draft.trim_start()).take(3);
    marks::places(draft, STOP).count() < 2 && !draft.contains(": ") && opening.all(|word| !word.ends_with(','))
}

impl Writer<'_> {
    /// `last` is the turn before.
    pub fn user(&mut self, planned: &PlannedTurn, last: Option<&PlannedTurn>) -> Result<Utterance> {
        let (earlier_frames, setting) = (self.frames.len(), self.setting(planned, last));
        self.speak(planned, &planned.user_acts, &setting)?;
        Ok(self.utterance(earlier_frames))
    }

    /// Has `say` word the user's turn again and again, until it `suits`. The tries before leave no trace.
    pub fn until(
        &mut self,
        tries: usize,
        say: impl Fn(&mut Self) -> Result<Utterance>,
        suits: impl Fn(&Utterance) -> bool,
    ) -> Result<Option<Utterance>> {
        // Of all that later turns go by, a user's turn adds to these alone.
        let (frames, requested, has_digressed) = (self.frames.len(), self.requested.len(), self.has_digressed);
        for _ in 0..tries {
            let said = say(self)?;
            if suits(&said) {
                return Ok(Some(said));
            }
            self.frames.truncate(frames);
            self.requested.truncate(requested);
            self.has_digressed = has_digressed;
        }
        Ok(None)
    }

    fn setting(&mut self, planned: &PlannedTurn, last: Option<&PlannedTurn>) -> Setting {
        let explains = planned.starts_errand
            && (last.is_none() || planned.further.is_some_and(|further| !further.is_repeated))
            && !self.mix.why.is_empty()
            && self.random.chance(EXPLAINING_SHARES[usize::from(last.is_some())]);
        // A value that is only in passing could be taken for the one that is missing.
        let digresses = planned.asks.is_empty()
            && planned.starts_errand
            && !explains
            && matches!(planned.user_acts[..], [UserAct::Request { .. }])
            && (!self.pack.style.digresses_once || !self.has_digressed)
            && self.random.chance(self.recipe.settings.distractors);
        self.has_digressed |= digresses;
        // An imported tool that writes has little to tell, so nobody finds that useful.
        let pack = self.pack;
        let tells = |tool: ToolId| pack.style.writes_have_news || !pack.tools[tool].writes();
        let found = |act: &AssistantAct| matches!(act, AssistantAct::Result { found, .. } if !found.result.rows.is_empty() && tells(found.tool));
        let heard = last.map_or(&[][..], |last| &last.assistant_acts);
        let asked = heard.iter().map(|act| act.missing().len()).sum();
        let prompted = match heard.last() {
            Some(AssistantAct::Suggestion { hint: Hint::Narrow(at), .. }) => Some(*at),
            _ => None,
        };
        let is_asked = matches!(heard.last(), Some(AssistantAct::Suggestion { .. }));
        let is_offered = matches!(heard.last(), Some(AssistantAct::Suggestion { hint: Hint::Next(_), .. }));
        let owner = match &planned.assistant_acts[..] {
            [AssistantAct::Question { tool, missing }] if self.lists_records(*tool) => {
                missing.iter().find_map(|at| pack.kinds[pack.tools[*tool].parameters[*at].kind].owner)
            }
            _ => None,
        };
        let compares = planned.cause == Some(Cause::Comparing);
        let is_settled =
            |last: &PlannedTurn| last.visit == planned.visit && last.asks.is_empty() && last.cause.is_none();
        Setting {
            is_first: last.is_none(),
            is_back: last.is_some_and(|last| last.visit != planned.visit),
            is_helped: last.is_some_and(is_settled) && heard.iter().any(found) && !is_asked,
            is_served: matches!(heard.last(), Some(AssistantAct::Result { .. })),
            is_said_again: false,
            explains,
            digresses,
            cause: planned.cause,
            further: planned.further,
            position: Position { asked, prompted, compares, is_offered, owner, ..Position::default() },
        }
    }

    /// Composes a turn of these acts.
    pub(super) fn speak(&mut self, planned: &PlannedTurn, acts: &[UserAct], setting: &Setting) -> Result<()> {
        (self.today, self.is_user, self.spelled_dates) = (planned.now.date(), true, false);
        self.mentions.clear();
        self.compose(planned.moves[0].name(), |w| {
            let said = w.capture(|w| w.frames_of(acts, setting));
            let aside = setting.digresses.then(|| w.capture(|w| w.aside(planned))).flatten();
            let Some(said) = said else { return false };
            let slots = scope!(|w|
                "speech" => w.put_back(said),
                "aside" => aside.is_some_and(|aside| w.put_back(aside)),
                "brief" => is_brief(w.text_of(said)),
                "explains" => setting.explains,
                "first" => setting.is_first,
                "back" => setting.is_back,
                "helped" => setting.is_helped,
                "new" => !setting.is_said_again && matches!(acts, [UserAct::Request { .. } | UserAct::Decline(_), ..]),
                "asks" => matches!(acts, [UserAct::Request { .. } | UserAct::Narrow { .. } | UserAct::Sort { .. } | UserAct::Nearest { .. }, ..]),
            );
            w.say(if aside.is_some() { name!("turn.with_aside") } else { name!("turn.whole") }, slots)
        })?;
        self.mistype_at_times();
        let done = &mut self.finished;
        let ends_bare = self.persona.lower_case && done.spans.iter().all(|(_, span)| span.end < done.text.len());
        if ends_bare && done.text.ends_with('.') {
            done.text.pop();
        }
        Ok(())
    }

    /// A frame for each act, after what leads to them.
    fn frames_of(&mut self, acts: &[UserAct], setting: &Setting) -> bool {
        let has_cause = setting.cause.is_some_and(|cause| self.attempt(|w| w.cause(cause, acts) && w.raw(" ")));
        acts.iter().enumerate().all(|(place, act)| {
            let follows = matches!(acts[..=place], [.., UserAct::Request { .. }, UserAct::Request { .. }]);
            if place == usize::from(matches!(acts[0], UserAct::Accept(_))) {
                _ = setting.further.is_some_and(|further| self.lead_on(further, setting.is_served) && self.raw(" "));
                _ = setting.explains && self.expand(&self.mix.why, &|_, _| None) && self.raw(" ");
            }
            let position = Position { opens: setting.is_first && place == 0, follows, has_cause, ..setting.position };
            self.raw(" ")
                && (!follows || self.word(name!("turn.also")) && self.raw(" "))
                && self.apart(|w| w.user_act(act, position))
        })
    }

    pub(super) fn mistype_at_times(&mut self) {
        if self.random.chance(self.recipe.settings.typos) {
            self.finished.mistype(&mut self.random);
        }
    }

    /// The turn that has just been composed, before which so many frames had been used.
    pub(super) fn utterance(&self, earlier_frames: usize) -> Utterance {
        let (done, frames) = (&self.finished, &self.frames[earlier_frames..]);
        let mut mentions = Vec::with_capacity(done.spans.len());
        mentions.extend(done.spans.iter().filter_map(|(number, span)| {
            Some(Mention { text: done.text.get(span.clone())?.into(), ..self.mentions.get(*number)?.clone() })
        }));
        let frames = if self.recipe.holdouts.wording { frames } else { &[] };
        Utterance { text: done.text.clone(), mentions, frames: frames.iter().copied().map(frame_name).collect() }
    }

    /// What leads from one errand of a round to the next.
    fn lead_on(&mut self, further: Further, is_served: bool) -> bool {
        let slots = scope!(|w|
            "led" => w.is_led(),
            "refused" => w.has_refused,
            "served" => is_served,
            "own" => w.recipe.serves_customers(),
            "same" => further.keeps_record,
        );
        self.raw(" ") && self.say(name!("turn.further"), slots)
    }

    /// A remark whose number or place is no argument.
    fn aside(&mut self, planned: &PlannedTurn) -> bool {
        let is_argument = |value: &Value| {
            let shown = value.to_string();
            planned.cache.iter().any(|entry| entry.summary.contains(&shown))
        };
        let shops = matches!(&planned.user_acts[0], UserAct::Request { need, .. } if self.is_on_offer(need.tool));
        self.expand(&self.lexicon.asides, &|w, key| {
            if key.is_tag {
                return Some(
                    key.name == name!("shopping") && shops || key.name == name!("first") && planned.starts_errand,
                );
            }
            let (kind, start) = (w.pack.kind(&key.text)?, w.draft.len());
            let value = w.recipe.any_value(w.world, &mut w.random, kind, w.split).filter(|value| !is_argument(value));
            Some(value.is_some_and(|value| {
                w.value(kind, &value) && w.mention(start, &key.text, &value, Role::Distractor, None)
            }))
        })
    }

    /// Why the user changes something. The frames for moving dates have reasons of their own.
    fn cause(&mut self, cause: Cause, acts: &[UserAct]) -> bool {
        let rule = match cause {
            Cause::PlansChanged => name!("cause.plans_changed"),
            Cause::TooDear => name!("cause.too_dear"),
            Cause::TooFew => name!("cause.too_few"),
            Cause::NotThere => name!("cause.not_there"),
            Cause::Mistaken => name!("cause.mistaken"),
            Cause::Comparing => name!("cause.comparing"),
            Cause::Dislike => name!("cause.dislike"),
        };
        let tool = match acts.last() {
            Some(UserAct::Shift { .. }) => return false,
            Some(
                UserAct::Revise { topic, .. } | UserAct::Alternative { topic, .. } | UserAct::Revert { topic, .. },
            ) => Some(topic.need.tool),
            _ => None,
        };
        let slots = scope!(|w|
            "writes" => tool.is_some_and(|tool| w.pack.tools[tool].writes()),
            "shopping" => tool.is_some_and(|tool| w.is_on_offer(tool)),
            "own" => w.recipe.serves_customers(),
        );
        self.say(rule, slots)
    }

    /// Whether a sentence has come before in this turn, so that a remark to open with would be a second one.
    pub(super) fn is_led(&self) -> bool {
        marks::places(&self.draft, STOP).next().is_some()
    }
}
