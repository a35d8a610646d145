//! A request's constraints, arranged around its noun or verb. What a frame leaves out follows in sentences of its own.

use super::lexicon::Nouns;
use super::phrases::Place;
use super::template::{Key, Node};
use super::writer::{Scope, Writer};
use crate::base::random::{Draw, mix};
use crate::engine::generate::scenario::acts::{How, Need, Stated};
use crate::engine::pack::{Comparison, LinkId, ToolId, ToolKind, Type};

/// What is asked of a tool.
#[derive(Clone, Copy)]
pub struct Asked<'s> {
    pub tool: ToolId,
    pub stated: &'s [Stated],
    pub link: Option<LinkId>,
}

impl<'s> Asked<'s> {
    pub fn of(need: &'s Need) -> Self {
        Self { tool: need.tool, stated: &need.stated, link: need.link }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Number {
    Singular,
    Plural,
    /// "ones", in place of the noun.
    Pronoun,
}

impl<'a> Writer<'a> {
    pub(super) fn is_search(&self, tool: ToolId) -> bool {
        self.pack.tools[tool].kind == ToolKind::Search
    }

    /// Whether a tool's rows are things to choose among, and not records on file.
    pub(super) fn is_on_offer(&self, tool: ToolId) -> bool {
        self.pack.goals.entities[self.pack.tools[tool].entity].on_offer
    }

    /// Whether a tool's rows are people, whom nobody calls "it".
    pub(super) fn is_person(&self, tool: ToolId) -> bool {
        self.lexicon.tools[tool].has_people
    }

    /// Whether a tool searches records on file, of which people say in one breath which they want.
    pub(super) fn lists_records(&self, tool: ToolId) -> bool {
        self.is_search(tool) && !self.is_on_offer(tool) && self.pack.style.has_cache_tools
    }

    /// A person keeps to one noun for a thing, or falls back on the usual one.
    pub(super) fn noun_from(&mut self, nouns: &Nouns, tool: ToolId, number: Number) -> bool {
        let usual = !self.is_user || self.in_topic && self.random.chance(0.4);
        let place = if usual { 0 } else { mix(self.persona.habits, tool.number() as u64) as usize % nouns.len() };
        match number {
            Number::Pronoun => self.say(name!("phrase.ones"), scope!(|w| "shopping" => w.is_on_offer(tool))),
            _ => self.raw(&nouns[place][usize::from(number == Number::Plural)]),
        }
    }

    pub(super) fn noun(&mut self, tool: ToolId, number: Number) -> bool {
        self.noun_from(&self.lexicon.tools[tool].nouns, tool, number)
    }

    pub(super) fn link_nouns(&self, link: Option<LinkId>) -> Option<&'a Nouns> {
        Some(&self.lexicon.links[link?].nouns).filter(|nouns| !nouns.is_empty())
    }

    /// The carried values that the link's noun stands for, as "return flight" does for both cities.
    fn in_link_noun<'s>(&self, asked: Asked<'s>) -> Vec<&'s Stated> {
        let stands_for = |stated: &&Stated| matches!(stated.how, How::Reference(_)) && !self.needs_pointer(stated);
        self.link_nouns(asked.link).map_or_else(Vec::new, |_| asked.stated.iter().filter(stands_for).collect())
    }

    /// Whether a date is one of two that belong together, as a stay's are.
    fn is_paired(&self, asked: Asked, stated: &Stated) -> bool {
        let after = |stated: &Stated| self.parameter(asked.tool, stated.parameter).0.after;
        after(stated).is_some() || asked.stated.iter().any(|other| after(other) == Some(stated.parameter))
    }

    pub(super) fn is_required(&self, tool: ToolId, stated: &Stated) -> bool {
        self.lexicon.tools[tool].parameters[stated.parameter].is_required
    }

    /// The unsaid constraints, required ones first, and now and then two of those in the other order.
    fn in_order<'s>(&mut self, asked: Asked<'s>) -> Vec<&'s Stated> {
        let mut unsaid = self.unsaid(asked.stated);
        unsaid.sort_by_key(|stated| !self.is_required(asked.tool, stated));
        let at = self.random.below(unsaid.len() * 6 + 1);
        let is_free = |stated: &&Stated| {
            self.is_required(asked.tool, stated) && !self.is_paired(asked, stated) && stated.is_plain()
        };
        if self.is_user && unsaid.get(at..at + 2).is_some_and(|two| two.iter().all(is_free)) {
            unsaid.swap(at, at + 1);
        }
        unsaid
    }

    /// Whether an optional constraint is kept for a sentence of its own, as is likelier the more have been said.
    fn keeps_apart(&mut self, tool: ToolId, stated: &Stated, said: usize) -> bool {
        let shares = self.pack.style.apart_shares;
        let is_bound = self.is_required(tool, stated) || said < 2 && self.lists_records(tool);
        !is_bound && self.random.chance(shares[said.min(2)]) && self.rehearse(|w| w.phrase(tool, stated, Place::Alone))
    }

    /// The noun with its constraints before and after it. Unless `whole`, some may be left for later.
    pub(super) fn noun_phrase(&mut self, asked: Asked, number: Number, whole: bool) -> bool {
        let (tool, in_noun) = (asked.tool, self.in_link_noun(asked));
        let link_nouns = self.link_nouns(asked.link).filter(|_| !in_noun.is_empty() || self.random.chance(0.5));
        let (mut before, mut after) = ([None; 2], self.in_order(asked));
        let (mut placed, mut optional, mut adjectives) = (0, 0, 0);
        after.retain(|stated| {
            if in_noun.iter().any(|known| known.parameter == stated.parameter)
                || !whole && placed > 0 && self.keeps_apart(tool, stated, optional)
            {
                return false;
            }
            placed += 1;
            optional += usize::from(!self.is_required(tool, stated));
            let has_after = !self.parameter(tool, stated.parameter).1.places.after.is_empty();
            // Two adjectives for a record come in no natural order: "the debit active card".
            let has_room = adjectives == 0 || adjectives == 1 && (!has_after || !self.lists_records(tool));
            let fronted = has_room && (!has_after || self.random.chance(0.6));
            let adjective = fronted.then(|| self.capture(|w| w.phrase(tool, stated, Place::Before))).flatten();
            if adjective.is_some() {
                before[adjectives] = adjective;
                adjectives += 1;
            }
            adjective.is_none()
        });
        let slots = scope!(|w|
            "before" => before.iter().flatten().all(|adjective| w.raw(" ") && w.put_back(*adjective)),
            "after" => w.details(tool, &after, false),
            "noun" => {
                let start = w.draft.len();
                w.noun_from(link_nouns.unwrap_or(&w.lexicon.tools[tool].nouns), tool, number)
                    && in_noun.iter().all(|stated| w.pointed_at(tool, stated, start))
            },
        );
        self.say(name!("phrase.noun"), slots)
    }

    /// A parameter's value in a tool's own sentence.
    fn parameter_slot(&mut self, asked: Asked, key: &Key) -> Option<bool> {
        let (at, on) = *self.lexicon.tools[asked.tool].slots.get(&key.name)?;
        let stated = asked.stated.iter().find(|stated| stated.parameter == at && !self.is_said(*stated));
        Some(stated.is_some_and(|stated| self.argument(asked.tool, stated, on)))
    }

    /// One of a tool's `do` or `say` templates. `details` are those of `wanted` that it does not name.
    fn own_sentence(&mut self, asked: Asked, template: Node, wanted: &[&Stated]) -> bool {
        let details = |w: &mut Self| {
            let is_named = |stated: &Stated| {
                let slots = w.parameter(asked.tool, stated.parameter).1.slots;
                w.templates.slot(template, &|key| slots.contains(&key.name)).is_some()
            };
            let rest: Vec<&Stated> =
                wanted.iter().copied().filter(|stated| !w.is_said(*stated) && !is_named(stated)).collect();
            w.details(asked.tool, &rest, false)
        };
        self.fill(template, scope!(|w, key| "details" => details(w); else w.parameter_slot(asked, key)))
    }

    /// The verb phrase with its constraints. Unless `whole`, optional ones may be left for later.
    pub(super) fn verb_phrase(&mut self, asked: Asked, whole: bool) -> bool {
        let (tool, verbs) = (asked.tool, &self.lexicon.tools[asked.tool].verbs);
        if verbs.is_empty() || !self.in_link_noun(asked).is_empty() && !self.pack.tools[tool].writes() {
            let slots = scope!(|w|
                "one" => w.noun_phrase(asked, Number::Singular, whole),
                "many" => w.is_search(tool) && w.noun_phrase(asked, Number::Plural, whole),
                "search" => w.is_search(tool),
                "writes" => w.pack.tools[tool].writes(),
            );
            return self.say(name!("phrase.verb"), slots);
        }
        let (mut wanted, mut optional) = (self.in_order(asked), 0);
        wanted.retain(|stated| {
            let stays = whole || !self.keeps_apart(tool, stated, optional + usize::from(self.is_search(tool)));
            optional += usize::from(stays && !self.is_required(tool, stated));
            stays
        });
        let verb = self.capture(|w| w.any_of(verbs, &|w, template| w.own_sentence(asked, template, &wanted)));
        wanted.retain(|stated| !self.is_said(*stated));
        verb.is_some_and(|verb| {
            self.say(
                name!("phrase.do"),
                scope!(|w| "verb" => w.put_back(verb), "details" => w.details(tool, &wanted, false)),
            )
        })
    }

    /// One of the tool's whole sentences, where what it leaves out can follow.
    fn say_sentence(&mut self, asked: Asked) -> bool {
        let is_carried = |stated: &Stated| matches!(&stated.how, How::Reference(reference) if reference.link.is_some());
        let mut wanted = self.in_order(asked);
        wanted.retain(|stated| self.is_required(asked.tool, stated));
        // A search does not open with a sentence that says nothing of what is sought.
        let most_left = match asked.stated.len() {
            _ if self.lists_records(asked.tool) => 0,
            count if self.is_search(asked.tool) => count.saturating_sub(1).min(3),
            _ => 3,
        };
        let is_span = |stated: &Stated| matches!(stated.how, How::Span(_));
        !asked.stated.iter().any(|stated| is_carried(stated) || is_span(stated))
            && self.any_of(&self.lexicon.tools[asked.tool].say, &|w, template| {
                w.own_sentence(asked, template, &wanted) && w.count_unsaid(asked.stated) <= most_left
            })
    }

    /// One constraint as a clause, which the request then need not repeat.
    fn fact(&mut self, asked: Asked) -> bool {
        let required = asked.stated.iter().filter(|stated| self.is_required(asked.tool, stated)).count();
        let weight = |stated: &Stated| match self.is_required(asked.tool, stated) {
            true => f64::from(
                !self.is_paired(asked, stated) && self.is_search(asked.tool) && required > 2 && stated.is_plain(),
            ),
            false => 4.0,
        };
        let unsaid = asked.stated.iter().filter(|stated| !self.is_said(*stated));
        let unsaid: Vec<_> = unsaid.map(|stated| (stated, weight(stated))).collect();
        self.random.weighted(unsaid).is_some_and(|stated| self.phrase(asked.tool, stated, Place::Alone))
    }

    /// The slots of every frame that states constraints.
    pub(super) fn asked_slot(&mut self, asked: Asked, key: &Key) -> Option<bool> {
        let (tool, search) = (asked.tool, self.is_search(asked.tool));
        let only = if let [only] = asked.stated { Some(only) } else { None };
        let bare = |w: &mut Self, on: bool| only.is_some_and(|only| w.bare_argument(tool, only, on));
        let slots: Scope = scope!(|w|
            "many" => search && w.noun_phrase(asked, Number::Plural, false),
            // "I need a purchase order" would ask for a new record.
            "one" => search && w.is_on_offer(tool) && w.noun_phrase(asked, Number::Singular, false),
            "all_many" => search && w.noun_phrase(asked, Number::Plural, true),
            "all_one" => w.noun_phrase(asked, Number::Singular, true),
            "ones" => search && !only.is_some_and(|only| w.is_required(tool, only)) && w.noun_phrase(asked, Number::Pronoun, true),
            "noun" => w.noun(tool, Number::Singular),
            "nouns" => w.noun(tool, Number::Plural),
            "do" => (!search || w.lexicon.tools[tool].only_verbs) && w.verb_phrase(asked, false),
            "wish" => !w.lexicon.tools[tool].verbs.is_empty() && w.verb_phrase(asked, false),
            "say" => w.say_sentence(asked),
            "fact" => w.fact(asked),
            "facts" => w.join(w.unsaid(asked.stated), name!("join.clauses"), |w, stated| w.phrase(tool, stated, Place::Alone)),
            "after" => !asked.stated.is_empty() && w.details(tool, &w.unsaid(asked.stated), true),
            "any_after" => !asked.stated.is_empty() && w.details(tool, &w.unsaid(asked.stated), false),
            "before" => only.is_some_and(|only| w.phrase(tool, only, Place::Before)),
            "name" => only.is_some_and(|only| w.name(tool, only.parameter)),
            "value" => bare(w, false),
            "on" => bare(w, true),
            "search" => search,
            "shopping" => search && w.is_on_offer(tool),
            "writes" => w.pack.tools[tool].writes(),
            "required" => only.is_some_and(|only| w.is_required(tool, only)),
            "date" => only.is_some_and(|only| w.pack.kinds[w.parameter(tool, only.parameter).0.kind].ty == Type::Date),
            "past" => only.and_then(|only| only.value.items().first()?.as_date()).is_some_and(|date| date < w.today),
            "own" => w.recipe.serves_customers(),
            "led" => w.is_led(),
            "bare" => asked.stated.is_empty(),
            "person" => w.is_person(tool),
            "linked" => asked.link.is_some() || asked.stated.iter().any(|stated| matches!(stated.how, How::Reference(_))),
        );
        slots(self, key)
    }

    /// Sentences for the constraints that are still unsaid, in their order.
    pub(super) fn rest(&mut self, asked: Asked) -> bool {
        let next = |w: &mut Self, place: Place| {
            w.first_unsaid(asked.stated).is_some_and(|stated| match place {
                Place::Alone => w.any_phrase(asked.tool, stated, place),
                _ => w.phrase(asked.tool, stated, place),
            })
        };
        let slots = scope!(|w|
            "fact" => next(w, Place::Alone),
            "after" => next(w, Place::After),
            "search" => w.is_search(asked.tool) && w.first_unsaid(asked.stated).is_some_and(|stated| {
                !w.pack.style.has_options || w.parameter(asked.tool, stated.parameter).0.comparison != Comparison::None
            }),
            "required" => w.first_unsaid(asked.stated).is_some_and(|stated| w.is_required(asked.tool, stated)),
            "last" => w.count_unsaid(asked.stated) == 1,
        );
        let is_whole = |w: &Self| w.first_unsaid(asked.stated).is_none();
        is_whole(self)
            || asked.stated.iter().all(|_| is_whole(self) || self.raw(" ") && self.say(name!("turn.more"), slots))
                && is_whole(self)
    }

    /// The required constraints as `after` phrases.
    pub(super) fn required_details(&mut self, asked: Asked) -> bool {
        let required: Vec<&Stated> =
            asked.stated.iter().filter(|stated| self.is_required(asked.tool, stated)).collect();
        !required.is_empty() && self.details(asked.tool, &required, true)
    }
}
