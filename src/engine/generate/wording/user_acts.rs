//! The frame for each thing that a user does.

use super::requests::{Asked, Number};
use super::template::{Key, Name};
use super::writer::{Scope, Writer};
use crate::engine::generate::scenario::Want;
use crate::engine::generate::scenario::acts::{How, Naming, Pick, Stated, UserAct};
use crate::engine::pack::{Comparison, Demand, EntityId, ParameterId, ToolId};

/// Where in a dialogue something is said.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    /// These are its first words.
    pub opens: bool,
    /// The turn has asked for something else already.
    pub follows: bool,
    /// How many values the assistant has just asked for.
    pub asked: usize,
    /// The optional parameter that it has just asked about.
    pub prompted: Option<ParameterId>,
    /// The user has just said why they change something.
    pub has_cause: bool,
    /// They want the same figure for another case.
    pub compares: bool,
    /// The assistant has just offered a row.
    pub is_offered: bool,
    /// The request is for the records of some record of this entity, and does not say which.
    pub owner: Option<EntityId>,
}

impl<'a> Writer<'a> {
    pub(super) fn user_act(&mut self, act: &UserAct, position: Position) -> bool {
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
                let beyond = if self.mix.beyond.is_empty() { &self.lexicon.beyond } else { &self.mix.beyond };
                let words = self.capture(|w| w.expand(beyond, &|_, _| None));
                self.beyond = words.map(|words| self.text_of(words).to_owned());
                let slots = scope!(|w| "do" => words.is_some_and(|words| w.put_back(words)), "first" => position.opens, "writes" => true, "led" => w.is_led());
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

    /// A frame that opens a request.
    fn opening(&mut self, frames: Name, asked: Asked, position: Position, own: Scope<'_, 'a>) -> bool {
        // In a second request, a constraint that came first could be taken for more of the one before.
        let is_barred = |key: &Key| position.follows && key.name == name!("fact");
        // A search that has its own verb need say that it is a new one only after another for the same noun.
        let nouns = |tool: ToolId| self.lexicon.tools[tool].nouns.first();
        let repeats = self.requested.iter().any(|other| *other == asked.tool || nouns(*other) == nouns(asked.tool));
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
    pub(super) fn stating(&mut self, frames: Name, asked: Asked, scope: Scope<'_, 'a>) -> bool {
        let slots: Scope = &|w, key| scope(w, key).or_else(|| w.asked_slot(asked, key));
        let frames = self.lexicon.rule(frames);
        frames.is_some_and(|frames| self.any_of(frames, &|w, frame| w.fill(frame, slots) && w.rest(asked)))
    }
}
