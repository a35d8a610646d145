//! Words that point at something in place of saying it: an earlier request, one of its rows, or a record by its cells.

use super::lexicon::in_words;
use super::requests::{Asked, Number};
use super::template::Rule;
use super::writer::Writer;
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{How, Naming, Pick, Reference, Stated, Topic};
use crate::engine::pack::{ColumnId, Comparison, EntityId, KindId, Order, ToolId};
use crate::engine::record::{MentionForm, Role};

impl<'a> Writer<'a> {
    /// An earlier request's noun, with the values that tell it from others.
    pub(super) fn topic_noun(&mut self, topic: &Topic, number: Number) -> bool {
        let asked = Asked::of(&topic.need);
        let was_in_topic = std::mem::replace(&mut self.in_topic, true);
        let written = match self.link_nouns(asked.link) {
            Some(nouns) => self.noun_from(nouns, asked.tool, number),
            // A request may be named twice in one turn, and is named in full each time.
            None => self.apart(|w| w.noun_phrase(asked, number, true)),
        };
        self.in_topic = was_in_topic;
        written && self.note(topic)
    }

    /// An earlier request as a whole noun phrase: "the hotels in Boston".
    pub(super) fn topic(&mut self, topic: &Topic) -> bool {
        let slots = scope!(|w|
            "many" => w.topic_noun(topic, Number::Plural),
            "one" => w.topic_noun(topic, Number::Singular),
            "search" => w.is_search(topic.need.tool),
        );
        self.say(name!("phrase.topic"), slots)
    }

    /// An order's `best` or `by` phrase, or else the locale's, which names the column.
    pub(super) fn order(&mut self, tool: ToolId, order: Order, best: bool) -> bool {
        let entity = self.pack.tools[tool].entity;
        let own = self.lexicon.entities[entity].orders.iter().find(|(known, _)| *known == order);
        own.is_some_and(|(_, phrases)| self.expand(if best { &phrases.best } else { &phrases.by }, &|_, _| None))
            || !best && {
                let column = in_words(&self.pack.entities[entity].columns[order.column].name);
                self.say(name!("phrase.by"), scope!(|w| "name" => w.raw(&column), "ascending" => order.ascending))
            }
    }

    /// Nobody books a table "at it".
    fn ends_in_preposition(&self) -> bool {
        let last = self.draft.split_whitespace().next_back().unwrap_or_default();
        self.lexicon.lists.prepositions.has(last)
    }

    /// The row that a reference reads.
    pub(super) fn source(&mut self, Reference { topic, pick, .. }: &Reference) -> bool {
        let tool = topic.need.tool;
        let place = if let Some(Pick::Shown { place, .. }) = pick { Some(*place) } else { None };
        let is_governed = self.ends_in_preposition();
        let slots = scope!(|w|
            "one" => w.topic_noun(topic, Number::Singular),
            "many" => w.topic_noun(topic, Number::Plural),
            // A row goes by the noun that the assistant has used for it.
            "noun" => w.raw(&w.lexicon.tools[tool].nouns[0][0]),
            "governed" => is_governed,
            "person" => w.is_person(tool),
            "search" => w.is_search(tool),
            "focus" => topic.in_focus,
            "best" => matches!(pick, Some(Pick::Best(order)) if w.order(tool, *order, true)),
            "by" => matches!(pick, Some(Pick::Best(order)) if w.order(tool, *order, false)),
            "place" => place.is_some_and(|place| w.nth(name!("list.places"), place)),
            "number" => place.is_some_and(|place| w.count(place as i64 + 1)),
            "nouns" => w.noun(tool, Number::Plural),
            "both" => matches!(pick, Some(Pick::Every(values)) if values.len() == 2),
            "shopping" => w.is_on_offer(tool),
        );
        match pick {
            Some(Pick::Best(_)) => self.say(name!("phrase.best"), slots) || self.say(name!("phrase.first_by"), slots),
            Some(Pick::Shown { naming: Naming::Subject, .. }) => self.say(name!("phrase.subject"), slots),
            Some(Pick::Shown { naming: Naming::Place, .. }) => self.say(name!("phrase.numbered"), slots),
            Some(Pick::Shown { naming: Naming::Cell(column, value), .. }) => {
                let outer = std::mem::replace(&mut self.is_muted, true);
                let written = self.known_row(tool, *column, value);
                self.is_muted = outer;
                written
            }
            Some(Pick::Every(_)) => self.say(name!("phrase.every"), slots),
            None => self.say(name!("phrase.that"), slots),
        }
    }

    /// A row by one of its cells: its name, the pack's words for that, or the words for searching by it.
    fn known_row(&mut self, tool: ToolId, column: ColumnId, value: &Value) -> bool {
        let (declared, entity) = (&self.pack.tools[tool], &self.pack.entities[self.pack.tools[tool].entity]);
        let tested = declared.parameters.position(|known| known.comparison == Comparison::Equal(column));
        let searched = |w: &mut Self| {
            tested.is_some_and(|at| {
                let value =
                    if declared.parameters[at].list { Value::List([value.clone()].into()) } else { value.clone() };
                let stated = [Stated::plain(at, value)];
                w.apart(|w| w.noun_phrase(Asked { tool, stated: &stated, link: None }, Number::Singular, true))
            })
        };
        let slots = scope!(|w, key| "one" => searched(w), "named" => [entity.key, entity.label].contains(&Some(column))
            ; else w.fact_slot(tool, column, value, key));
        let outer = std::mem::take(&mut self.without_nouns);
        let written = self.own_fact(tool, column, |fact| &fact.which, slots) || self.say(name!("phrase.known"), slots);
        self.without_nouns = outer;
        written
    }

    /// The pack's phrases for a value that a link carries.
    pub(super) fn link_phrases(&self, stated: &Stated, reference: &Reference) -> Option<&'a Rule> {
        let (_, rules) =
            self.lexicon.links[reference.link?].parameters.iter().find(|known| known.0 == stated.parameter)?;
        Some(&rules[usize::from(reference.pick.is_some())]).filter(|rule| !rule.is_empty())
    }

    pub(super) fn carried(&mut self, tool: ToolId, stated: &Stated, reference: &Reference) -> bool {
        let (start, rule) = (self.draft.len(), self.link_phrases(stated, reference));
        let slots = scope!(|w| "source" => w.source(reference), "fresh" => reference.topic.in_focus);
        rule.is_some_and(|rule| self.expand(rule, slots)) && self.pointed_at(tool, stated, start)
    }

    pub(super) fn pointed_at(&mut self, tool: ToolId, stated: &Stated, start: usize) -> bool {
        let name = &self.parameter(tool, stated.parameter).0.name;
        let every =
            if let Some(Pick::Every(values)) = stated.pick() { Some(values.iter().cloned().collect()) } else { None };
        let plain = |value: &Value| if let [only] = value.items() { only.clone() } else { value.clone() };
        for (at, value) in stated.reference().into_iter().flat_map(|reference| &reference.implies) {
            self.mention(
                start,
                &self.parameter(tool, *at).0.name,
                &plain(value),
                Role::Used,
                Some(MentionForm::Reference),
            );
        }
        let value = every.unwrap_or_else(|| plain(&stated.value));
        self.mention(start, name, &value, Role::Used, Some(MentionForm::Reference)) && self.note(stated)
    }

    /// False for a carried value that the pack has no words to point at, and that the user can just say again.
    pub(super) fn needs_pointer(&self, stated: &Stated) -> bool {
        !matches!(&stated.how, How::Reference(reference) if reference.link.is_some() && reference.pick.is_none()
            && reference.implies.is_empty()            && self.link_phrases(stated, reference).is_none())
    }

    /// A noun phrase in place of a value: "that account", "the customer on the newest order".
    pub(super) fn pointer(&mut self, tool: ToolId, stated: &Stated) -> bool {
        let start = self.draft.len();
        let written = match &stated.how {
            How::Described(described) => {
                let slots =
                    scope!(|w| "one" => w.apart(|w| w.noun_phrase(Asked::of(&described.0), Number::Singular, true)));
                self.say(name!("phrase.described"), slots)
            }
            How::Reference(reference) if self.link_phrases(stated, reference).is_none() => {
                self.reference(self.parameter(tool, stated.parameter).0.kind, reference)
            }
            _ => false,
        };
        written && self.pointed_at(tool, stated, start)
    }

    fn reference(&mut self, kind: KindId, reference: &Reference) -> bool {
        let source = &self.pack.tools[reference.topic.need.tool];
        let (entity, owner) = (&self.pack.entities[source.entity], self.pack.kinds[kind].owner);
        let column = reference.column.filter(|_| entity.rows.is_some());
        let slots = scope!(|w|
            "noun" => match (owner, column) {
                (Some(owner), _) => w.raw(&w.lexicon.entities[owner].nouns[0][0]),
                (None, column) => column.is_some_and(|column| w.raw(&in_words(&entity.columns[column].name))),
            },
            "source" => w.source(reference),
        );
        // Another listing of the same records has their ids in a plain column.
        let nouns = |entity: EntityId| &self.lexicon.entities[entity].nouns[0];
        // A row that goes by the name of the record which it is about stands for that record.
        let label = |entity: EntityId| {
            let entity = &self.pack.entities[entity];
            entity.label.map(|label| entity.columns[label].kind)
        };
        let is_named = matches!(&reference.pick, Some(Pick::Shown { naming: Naming::Cell(named, _), .. })
            if entity.label == Some(*named) && owner.and_then(label) == label(source.entity));
        let is_own = column == entity.key
            || is_named
            || owner.is_none() && column == entity.label
            || owner.is_some_and(|owner| nouns(owner) == nouns(source.entity));
        match column {
            None => self.say(name!("phrase.same"), slots),
            Some(_) if is_own => self.source(reference),
            Some(_) => self.say(name!("phrase.whose"), slots),
        }
    }
}
