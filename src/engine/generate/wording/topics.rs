//! Frames about an earlier request: those that narrow it, revise it or move its dates.

use super::requests::{Asked, Number};
use super::template::{Key, Name};
use super::user::is_brief;
use super::writer::{Scope, Writer};
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::acts::{Revision, Stated, Topic};
use crate::engine::pack::{Comparison, ParameterId, Type};
use crate::engine::record::{MentionForm, Role};

impl<'a> Writer<'a> {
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
    pub(super) fn about(&mut self, topic: &Topic, frames: Name, stated: &[Stated], scope: Scope<'_, 'a>) -> bool {
        let (asked, start) = (Asked { tool: topic.need.tool, stated, link: None }, self.draft.len());
        let frame =
            |w: &mut Self| w.stating(frames, asked, &|w, key| scope(w, key).or_else(|| w.topic_slot(topic, key)));
        // Two preambles in a row are one too many.
        let reads_well = |w: &Self| topic.in_focus || w.is_said(topic) || is_brief(&w.draft[start..]);
        if !((0..3).any(|_| self.attempt(|w| frame(w) && reads_well(w))) || frame(self)) {
            return false;
        }
        topic.in_focus || self.is_said(topic) || {
            let frame = self.take_out(start);
            self.say(name!("turn.about"), &|w, key| w.topic_slot(topic, key)) && self.raw(" ") && self.put_back(frame)
        }
    }

    /// Whoever knows a name wants that one, and not "the ones named" so.
    pub(super) fn narrowing(&mut self, topic: &Topic, stated: &[Stated]) -> bool {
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

    pub(super) fn revision(&mut self, topic: &Topic, revision: &Revision, [relaxed, compares]: [bool; 2]) -> bool {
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

    pub(super) fn shift(&mut self, topics: &[Topic], only: Option<ParameterId>, days: i64) -> bool {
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
