//! What the user says: a frame for each move, inside a turn that may greet, digress or thank.

use super::marks::STOP;
use super::requests::{Asked, Number};
use super::template::{Key, Name};
use super::writer::{Scope, Writer};
use crate::base::error::Result;
use crate::base::random::Draw;
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::Want;
use crate::engine::generate::scenario::acts::{
    AssistantAct, Cause, Further, Hint, How, Naming, Pick, PlannedTurn, Revision, Stated, Topic, UserAct,
};
use crate::engine::pack::{Comparison, Demand, EntityId, ParameterId, ToolId, Type};
use crate::engine::record::{Mention, MentionForm, Role};

pub struct Utterance {
    pub text: String,
    pub mentions: Vec<Mention>,
    pub frames: Vec<Text>,
}

/// Where in a dialogue something is said.
#[derive(Clone, Copy)]
struct Position {
    /// These are its first words.
    opens: bool,
    /// The turn has asked for something else already.
    follows: bool,
    /// How many values the assistant has just asked for.
    asked: usize,
    /// The optional parameter that it has just asked about.
    prompted: Option<ParameterId>,
    /// The user has just said why they change something.
    has_cause: bool,
    /// They want the same figure for another case.
    compares: bool,
    /// The assistant has just offered a row.
    is_offered: bool,
    /// The request is for the records of some record of this entity, and does not say which.
    owner: Option<EntityId>,
}

/// How often a user says what their first errand is about, and a further one, where the pack has words for that.
const EXPLAINING_SHARES: [f64; 2] = [0.25, 0.8];

/// Whether a draft is one sentence, with no opening remark of its own.
fn is_brief(draft: &str) -> bool {
    let mut opening = draft.trim_start().splitn(4, ' ').take(3);
    draft.matches(STOP).count() < 2 && !draft.contains(": ") && opening.all(|word| !word.ends_with(','))
}

impl<'a> Writer<'a> {
    /// `last` is the turn before.
    pub fn user(&mut self, planned: &PlannedTurn, last: Option<&PlannedTurn>) -> Result<Utterance> {
        (self.today, self.is_user, self.spelled_dates) = (planned.now.date(), true, false);
        self.mentions.clear();
        let earlier_frames = self.frames.len();
        let explains = planned.starts_errand
            && (last.is_none() || planned.further.is_some_and(|further| !further.is_repeated))
            && self.goal.is_some_and(|goal| !goal.why.is_empty())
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
        // A request that the live user says again comes after a turn of no acts.
        let is_said_again = last.is_some_and(|last| last.user_acts.is_empty());
        let mut done = self.compose(planned.moves[0].name(), |w| {
            let said = w.capture(|w| {
                let has_cause = planned.cause.is_some_and(|cause| w.attempt(|w| w.cause(cause, &planned.user_acts) && w.raw(" ")));
                planned.user_acts.iter().enumerate().all(|(place, act)| {
                    let follows = place > 0 && matches!(planned.user_acts[place - 1..=place], [UserAct::Request { .. }, UserAct::Request { .. }]);
                    let starts = place == usize::from(matches!(planned.user_acts[0], UserAct::Accept(_)));
                    _ = starts && planned.further.is_some_and(|further| w.lead_on(further, last) && w.raw(" "));
                    _ = starts && w.goal.filter(|_| explains).is_some_and(|goal| w.expand(&goal.why, &|_, _| None) && w.raw(" "));
                    let opens = last.is_none() && place == 0;
                    w.raw(" ")
                        && (!follows || w.word(name!("turn.also")) && w.raw(" "))
                        && w.apart(|w| w.user_act(act, Position { opens, follows, asked, prompted, has_cause, compares, is_offered, owner }))
                })
            });
            let aside = digresses.then(|| w.capture(|w| w.aside(planned))).flatten();
            let slots = scope!(|w|
                "speech" => said.as_ref().is_some_and(|said| w.raw(said)),
                "aside" => aside.as_ref().is_some_and(|aside| w.raw(aside)),
                "brief" => said.as_deref().is_some_and(is_brief),
                "explains" => explains,
                "first" => last.is_none(),
                "back" => last.is_some_and(|last| last.visit != planned.visit),
                "helped" => last.is_some_and(|last| last.visit == planned.visit && last.asks.is_empty() && last.cause.is_none() && heard.iter().any(found) && !is_asked),
                "new" => !is_said_again && matches!(planned.user_acts[0], UserAct::Request { .. } | UserAct::Decline(_)),
                "asks" => matches!(planned.user_acts[0], UserAct::Request { .. } | UserAct::Narrow { .. } | UserAct::Sort { .. } | UserAct::Nearest { .. }),
            );
            said.is_some() && w.say(if aside.is_some() { name!("turn.with_aside") } else { name!("turn.whole") }, slots)
        })?;
        if self.random.chance(self.recipe.settings.typos) {
            done.mistype(&mut self.random);
        }
        let ends_bare = self.persona.lower_case && done.spans.iter().all(|(_, span)| span.end < done.text.len());
        if ends_bare && done.text.ends_with('.') {
            done.text.pop();
        }
        let mentions = done.spans.into_iter().filter_map(|(number, span)| {
            Some(Mention { text: done.text.get(span)?.into(), ..self.mentions.get(number)?.clone() })
        });
        Ok(Utterance {
            mentions: mentions.collect(),
            frames: self.frames[earlier_frames..]
                .iter()
                .copied()
                .filter(|_| self.recipe.holdouts.wording)
                .cloned()
                .collect(),
            text: done.text,
        })
    }

    /// What leads from one errand of a round to the next.
    fn lead_on(&mut self, further: Further, last: Option<&PlannedTurn>) -> bool {
        let is_served = |act: &AssistantAct| matches!(act, AssistantAct::Result { .. });
        let slots = scope!(|w|
            "led" => w.is_led(),
            "refused" => w.has_refused,
            "served" => last.and_then(|last| last.assistant_acts.last()).is_some_and(is_served),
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

    fn user_act(&mut self, act: &UserAct, position: Position) -> bool {
        match act {
            UserAct::Request { need, want } => match *want {
                Want::Sorted(order) => {
                    let by = scope!(|w| "by" => w.order(need.tool, order, false));
                    self.request(Asked::of(need), position) && self.raw(" ") && self.say(name!("turn.ordered"), by)
                }
                Want::Ranked(order, _) => {
                    let slots = scope!(|w| "best" => w.order(need.tool, order, true));
                    self.opening(name!("user.search_best"), Asked::of(need), position, slots)
                }
                Want::Count => self.opening(name!("user.count"), Asked::of(need), position, &|_, _| None),
                Want::Total(column) => {
                    let slots = scope!(|w| "column" => w.column_name(need.tool, column));
                    self.opening(name!("user.total"), Asked::of(need), position, slots)
                }
                _ => self.request(Asked::of(need), position),
            },
            UserAct::Decline(Some(need)) => self.request(Asked::of(need), position),
            UserAct::Decline(None) => {
                // It is put as any request is, so that only what it asks for tells that it cannot be done.
                let beyond =
                    self.goal.map(|goal| &goal.beyond).filter(|own| !own.is_empty()).unwrap_or(&self.lexicon.beyond);
                self.beyond = self.capture(|w| w.expand(beyond, &|_, _| None));
                let words = self.beyond.clone();
                let slots = scope!(|w| "do" => words.as_ref().is_some_and(|words| w.raw(words)), "first" => position.opens, "writes" => true, "led" => w.is_led());
                self.say(name!("user.act"), slots)
            }
            UserAct::Agree(tool, stated) => {
                let start = self.draft.len();
                self.say(name!("user.agree"), scope!(|w| "narrows" => stated.is_some()))
                    && stated.as_ref().is_none_or(|stated| self.pointed_at(*tool, stated, start))
            }
            UserAct::Indifferent(tool, at) => {
                let slots = scope!(|w|
                    "name" => position.prompted.is_some() && w.name(*tool, *at),
                    "open" => position.prompted.is_some(),
                    "counts" => matches!(w.parameter(*tool, *at).0.comparison, Comparison::AtLeast(_)),
                    "shopping" => w.is_on_offer(*tool),
                );
                self.say(name!("user.indifferent"), slots)
            }
            UserAct::Best { topic, order } => {
                let slots = scope!(|w| "best" => w.order(topic.need.tool, *order, true));
                self.about(topic, name!("user.best"), &[], slots)
            }
            UserAct::Alternative { topic, order } => {
                let slots = scope!(|w| "best" => order.is_some_and(|order| w.order(topic.need.tool, order, true)));
                self.about(topic, if order.is_some() { name!("user.next") } else { name!("user.more") }, &[], slots)
            }
            UserAct::Inquire { row, again } => self.inquiry(row, *again),
            UserAct::Accept(row) => {
                let is_subject = matches!(row.pick, Some(Pick::Shown { naming: Naming::Subject, .. }));
                let slots = scope!(|w|
                    "it" => w.source(row),
                    "subject" => is_subject,
                    "offered" => is_subject && position.is_offered,
                    "person" => w.is_person(row.topic.need.tool),
                    "own" => w.recipe.serves_customers(),
                );
                self.say(name!("user.accept"), slots)
            }
            UserAct::Clarify(tool, stated) => {
                self.say(name!("user.clarify"), scope!(|w| "it" => w.pointer(*tool, stated)))
            }
            UserAct::Fallback { topic, first, second, is_needed } => {
                let ones = |w: &mut Self, stated: &Stated, is_taken: bool, number: Number| {
                    let asked = Asked { tool: topic.need.tool, stated: std::slice::from_ref(stated), link: None };
                    w.branch(is_taken, |w| w.noun_phrase(asked, number, true))
                };
                let slots = scope!(|w|
                    "wished" => ones(w, first, true, Number::Plural),
                    "wished_ones" => ones(w, first, true, Number::Pronoun),
                    "fallback" => ones(w, second, *is_needed, Number::Plural),
                    "fallback_ones" => ones(w, second, *is_needed, Number::Pronoun),
                );
                self.about(topic, name!("user.fallback"), &[], slots)
            }
            UserAct::Provided { cell, bound, need, otherwise, holds } => {
                let slots = scope!(|w|
                    "condition" => w.condition(cell, bound),
                    "led" => w.is_led(),
                    "shopping" => w.is_on_offer(cell.topic.need.tool),
                    "do" => w.branch(*holds, |w| w.verb_phrase(Asked::of(need), true)),
                    "best" => otherwise.is_some_and(|order| w.order(cell.topic.need.tool, order, true)),
                );
                self.say(name!("user.provided"), slots)
            }
            UserAct::Answer(need) => {
                self.stating(name!("user.answer"), Asked::of(need), scope!(|w| "sole" => position.asked == 1))
            }
            UserAct::Retry { tool, stated } => {
                let asked = Asked { tool: *tool, stated: std::slice::from_ref(stated), link: None };
                self.stating(
                    name!("user.retry"),
                    asked,
                    scope!(|w| "confirms" => w.pack.tools[*tool].confirm, "offered" => w.has_refused),
                )
            }
            UserAct::Narrow { topic, stated, want: Want::Count } => {
                self.about(topic, name!("user.count_those"), stated, &|_, _| None)
            }
            UserAct::Narrow { topic, stated, want: Want::Total(column) } => {
                let slots = scope!(|w| "column" => w.column_name(topic.need.tool, *column));
                self.about(topic, name!("user.total_those"), stated, slots)
            }
            UserAct::Narrow { topic, stated, .. } => {
                let is_prompted = stated.first().is_some_and(|first| position.prompted == Some(first.parameter));
                is_prompted && self.attempt(|w| w.about(topic, name!("user.wish"), stated, &|_, _| None))
                    || self.narrowing(topic, stated)
            }
            UserAct::Revise { topic, revision } => {
                self.revision(topic, revision, [position.has_cause, position.compares])
            }
            UserAct::Relax { topic, revision } => {
                self.say(name!("user.relax"), scope!(|w| "change" => w.revision(topic, revision, [true, false])))
            }
            UserAct::Revert { topic, to_first } => self.about(
                topic,
                if *to_first { name!("user.revert_first") } else { name!("user.revert") },
                &[],
                &|_, _| None,
            ),
            UserAct::Sort { topic, order } => {
                let order = |w: &mut Self, best: bool| w.order(topic.need.tool, *order, best);
                self.about(
                    topic,
                    name!("user.sort"),
                    &[],
                    scope!(|w| "by" => order(w, false), "best" => order(w, true)),
                )
            }
            UserAct::Shift { topics, only, days } => self.shift(topics, *only, *days),
            UserAct::Nearest { each, named, other } => {
                let slots = scope!(|w|
                    "it" => named.as_ref().is_some_and(|name| w.bare_argument(each.need.tool, name, false)),
                    "each" => w.topic_noun(each, Number::Singular),
                    "all" => w.topic_noun(each, Number::Plural),
                    "other" => w.topic_noun(other, Number::Singular),
                    "others" => w.topic_noun(other, Number::Plural),
                    "single" => each.single,
                );
                self.say(if named.is_some() { name!("user.nearest_to") } else { name!("user.nearest") }, slots)
            }
            UserAct::Recall(need) => {
                self.in_topic = true;
                let written = self.stating(name!("user.recall"), Asked::of(need), &|_, _| None);
                self.in_topic = false;
                written
            }
            UserAct::Claim(rule) => self.claim(*rule),
            UserAct::Insist => self.say(name!("user.insist"), scope!(|w| "own" => w.recipe.serves_customers())),
            UserAct::Confirm => self.word(name!("user.confirm")),
            UserAct::Withdraw => self.say(name!("user.withdraw"), scope!(|w| "own" => w.recipe.serves_customers())),
            UserAct::Chat { closing } => self.say(
                if *closing { name!("user.close") } else { name!("user.chat") },
                scope!(|w| "led" => w.is_led(), "refused" => w.has_refused),
            ),
        }
    }

    fn request(&mut self, asked: Asked, position: Position) -> bool {
        let lexicon = self.lexicon;
        let owner = position.owner.map(|owner| &lexicon.entities[owner].nouns[0][0]);
        // Nobody says "a network's network incidents".
        let owner =
            owner.filter(|owner| lexicon.tools[asked.tool].nouns.iter().all(|noun| !noun[0].contains(&owner[..])));
        if let Some(owner) = owner.filter(|_| lexicon.rule(name!("user.search_of")).is_some()) {
            return self.opening(name!("user.search_of"), asked, position, scope!(|w| "owner" => w.raw(owner)));
        }
        let frames = if self.is_search(asked.tool) && !self.lexicon.tools[asked.tool].only_verbs {
            name!("user.search")
        } else {
            name!("user.act")
        };
        // What may be done only once is asked for again by one who knows that it has been.
        let mut rules = self.pack.policy.about(asked.tool).map(|(rule, _)| &self.pack.policy.rules[rule].demand);
        if self.called.contains(&asked.tool) && !self.is_led() && rules.any(|rule| matches!(rule, Demand::Once { .. }))
        {
            _ = self.word(name!("turn.once_more")) && self.raw(" ");
        }
        self.opening(frames, asked, position, &|_, _| None)
    }

    /// Whether a sentence has come before in this turn, so that a remark to open with would be a second one.
    pub(super) fn is_led(&self) -> bool {
        self.draft.contains(STOP)
    }

    /// A frame that opens a request.
    fn opening(&mut self, frames: Name, asked: Asked, position: Position, own: Scope<'_, 'a>) -> bool {
        // In a second request, a constraint that came first could be taken for more of the one before.
        let is_barred = |key: &Key| position.follows && key.name == name!("fact");
        // A search that has its own verb need say that it is a new one only after another for the same noun.
        let nouns = |tool: ToolId| self.lexicon.tools[tool].nouns.first();
        let repeats = self.requested.iter().any(|other| nouns(*other) == nouns(asked.tool));
        let is_plainly_new = !self.pack.style.has_distinct_nouns
            && self.lexicon.tools[asked.tool].only_verbs
            && (asked.stated.iter().any(|stated| matches!(stated.how, How::Reference(_))) || !repeats);
        let takes = asked.link.is_some_and(|link| self.pack.links[link].takes);
        let is_subject = |stated: &Stated| matches!(stated.pick(), Some(Pick::Shown { naming: Naming::Subject, .. }));
        let slots = scope!(|w, key|
            "first" => position.opens,
            "second" => position.follows,
            "repeats" => repeats,
            "takes" => takes,
            "subject" => asked.stated.iter().any(is_subject)
            ; else own(w, key).or((is_barred(key) || is_plainly_new && key.name == name!("search")).then_some(false)));
        self.requested.push(asked.tool);
        self.stating(frames, asked, slots)
    }

    /// A frame, and then whatever it leaves unsaid.
    fn stating(&mut self, frames: Name, asked: Asked, scope: Scope<'_, 'a>) -> bool {
        let slots: Scope = &|w, key| scope(w, key).or_else(|| w.asked_slot(asked, key));
        let frames = self.lexicon.rule(frames);
        frames.is_some_and(|frames| self.any_of(frames, &|w, frame| w.fill(frame, slots) && w.rest(asked)))
    }

    fn topic_slot(&mut self, topic: &Topic, key: &Key) -> Option<bool> {
        let slots: Scope = scope!(|w|
            "topic" => w.topic(topic),
            "topics" => w.is_search(topic.need.tool) && w.topic_noun(topic, Number::Plural),
            "focus" => topic.in_focus,
            "single" => topic.single,
            "plenty" => topic.plenty,
        );
        slots(self, key)
    }

    /// A frame about an earlier request, which is named first unless the frame names it or it is in focus.
    fn about(&mut self, topic: &Topic, frames: Name, stated: &[Stated], scope: Scope<'_, 'a>) -> bool {
        let (asked, start) = (Asked { tool: topic.need.tool, stated, link: None }, self.draft.len());
        let frame =
            |w: &mut Self| w.stating(frames, asked, &|w, key| scope(w, key).or_else(|| w.topic_slot(topic, key)));
        // Two preambles in a row are one too many.
        let reads_well = |w: &Self| topic.in_focus || w.is_said(topic) || is_brief(&w.draft[start..]);
        if !((0..3).any(|_| self.attempt(|w| frame(w) && reads_well(w))) || frame(self)) {
            return false;
        }
        topic.in_focus || self.is_said(topic) || {
            let frame = self.draft.split_off(start);
            self.say(name!("turn.about"), &|w, key| w.topic_slot(topic, key)) && self.raw(" ") && self.raw(&frame)
        }
    }

    /// Whoever knows a name wants that one, and not "the ones named" so.
    fn narrowing(&mut self, topic: &Topic, stated: &[Stated]) -> bool {
        let is_name = |stated: &Stated| {
            let parameter = self.parameter(topic.need.tool, stated.parameter).0;
            self.pack.style.knows_records_by_name && parameter.name.ends_with("name")
        };
        let plurals = [name!("ones"), name!("all_many"), name!("after"), name!("before")];
        let in_clauses: Scope = &|_, key| plurals.contains(&key.name).then_some(false);
        // "They should be open" says what one wants of things on offer, and not which records one means.
        let in_phrases: Scope = &|_, key| (key.name == name!("facts")).then_some(false);
        stated.iter().any(is_name) && self.attempt(|w| w.about(topic, name!("user.narrow"), stated, in_clauses))
            || self.lists_records(topic.need.tool)
                && self.attempt(|w| w.about(topic, name!("user.narrow"), stated, in_phrases))
            || self.about(topic, name!("user.narrow"), stated, &|_, _| None)
    }

    fn revision(&mut self, topic: &Topic, revision: &Revision, [relaxed, compares]: [bool; 2]) -> bool {
        let (tool, tags): (_, Scope) = (topic.need.tool, scope!(|w| "relaxed" => relaxed, "compares" => compares));
        match revision {
            Revision::Replace(stated) => {
                // Where "change the status" might ask for a write, a pack can have it be "the status filter".
                let tests_cell = matches!(self.parameter(tool, stated.parameter).0.comparison, Comparison::Equal(_));
                let criterion = self.lexicon.rule(name!("phrase.criterion")).filter(|_| tests_cell);
                let name: Scope = scope!(|w| "name" => w.name(tool, stated.parameter));
                let slots: Scope = &|w, key| match criterion {
                    Some(criterion) if key.name == name!("name") => Some(w.expand(criterion, name)),
                    _ => tags(w, key),
                };
                self.about(topic, name!("user.replace"), std::slice::from_ref(stated), slots)
            }
            Revision::Extend(stated) => self.about(topic, name!("user.extend"), std::slice::from_ref(stated), tags),
            Revision::Drop(at, value) => {
                let (parameter, phrases) = self.parameter(tool, *at);
                let slots = scope!(|w, key|
                    "name" => w.name(tool, *at),
                    // The phrases that give a boolean up are those of its true value.
                    "drop" => *value != Value::Bool(false) && w.expand(&phrases.drop, &|_, _| None),
                    "flag" => w.pack.kinds[parameter.kind].ty == Type::Boolean
                    ; else tags(w, key));
                self.about(topic, name!("user.drop"), &[], slots)
            }
        }
    }

    fn shift(&mut self, topics: &[Topic], only: Option<ParameterId>, days: i64) -> bool {
        let distance = scope!(|w|
            "days" => w.count(days.abs()),
            "days_word" => w.number_word(days.abs()),
            "day_count" => w.day_count(days.abs()),
            "weeks" => days % 7 == 0 && w.count(days.abs() / 7),
            "weeks_word" => days % 7 == 0 && w.number_word(days.abs() / 7),
            "one" => days.abs() == 1,
            "one_week" => days.abs() == 7,
        );
        let distance: Scope = distance;
        let has_two_dates = |topic: &Topic| {
            let parameters = self.pack.tools[topic.need.tool].parameters.iter();
            parameters.filter(|known| known.is_required() && self.pack.kinds[known.kind].ty == Type::Date).count() > 1
        };
        let two_dates = topics.iter().any(has_two_dates);
        let slots: Scope = scope!(|w|
            "distance" => {
                let start = w.draft.len();
                w.say(name!("value.distance"), distance)
                    && w.mention(start, &Text::const_new("delta_days"), &Value::Int(days), Role::Used, Some(MentionForm::Shift))
            },
            "later" => days > 0,
            "two_dates" => two_dates,
            "name" => only.is_some_and(|only| w.name(topics[0].need.tool, only)),
            "all" => w.join(topics, name!("join.and"), Self::topic),
            "both" => topics.len() == 2,
        );
        match (topics, only) {
            ([topic], Some(_)) => self.about(topic, name!("user.shift_one"), &[], slots),
            ([topic], None) => self.about(topic, name!("user.shift"), &[], slots),
            _ => self.say(name!("user.shift_all"), slots),
        }
    }
}
