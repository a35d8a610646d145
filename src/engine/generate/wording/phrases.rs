//! One constraint in words: its value, and the phrase that puts it before the noun, after it or alone.

use super::template::{Key, Rule};
use super::tool_phrases::{ParameterPhrases, Places};
use super::values::with_wire;
use super::writer::{Scope, Writer};
use crate::base::random::Draw;
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::acts::{How, Stated};
use crate::engine::pack::{Action, Comparison, Parameter, ParameterId, ToolId};
use crate::engine::record::{MentionForm, Role};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Before,
    After,
    Alone,
}

impl Places {
    fn at(&self, place: Place) -> &Rule {
        match place {
            Place::Before => &self.before,
            Place::After => &self.after,
            Place::Alone => &self.alone,
        }
    }
}

impl ParameterPhrases {
    /// The phrases that are this value's own.
    fn own(&self, value: &Value) -> Option<&Places> {
        self.when.first()?;
        let mut key = Text::default();
        for item in value.items() {
            if !key.is_empty() {
                key.push(',');
            }
            with_wire(item, |item| key.push_str(item));
        }
        self.when.iter().find(|(known, _)| known.eq_ignore_ascii_case(&key)).map(|(_, places)| places)
    }
}

impl<'a> Writer<'a> {
    pub(super) fn parameter(&self, tool: ToolId, at: ParameterId) -> (&'a Parameter, &'a ParameterPhrases) {
        (&self.pack.tools[tool].parameters[at], &self.lexicon.tools[tool].parameters[at])
    }

    /// One of a parameter's names. The assistant keeps to the first.
    pub(super) fn name(&mut self, tool: ToolId, at: ParameterId) -> bool {
        let names = &self.parameter(tool, at).1.names;
        let place = if self.is_user { self.random.below(names.len()) } else { 0 };
        self.raw(&names[place])
    }

    /// One item of an argument, with its mention.
    fn item(&mut self, parameter: &Parameter, item: &Value, slip: Option<&Value>, on: bool) -> bool {
        if let Value::Date(date) = item {
            return self.date(parameter, *date, slip.and_then(Value::as_date), on);
        }
        let one = |w: &mut Self, value: &Value, role: Role| {
            let start = w.draft.len();
            w.value(parameter.kind, value) && w.mention(start, &parameter.name, value, role, None)
        };
        let slots = scope!(|w|
            "wrong" => slip.is_some_and(|slip| one(w, slip, Role::Superseded)),
            "right" => one(w, item, Role::Used),
            "value" => one(w, item, Role::Used),
        );
        match item {
            Value::Moment(_) if on => self.say(name!("date_on.absolute"), slots),
            _ if slip.is_some() => self.say(name!("value.slip"), slots),
            _ => one(self, item, Role::Used),
        }
    }

    /// A whole argument as one value, if it can be put so.
    pub(super) fn argument(&mut self, tool: ToolId, stated: &Stated, on: bool) -> bool {
        let (declared, (parameter, _)) = (&self.pack.tools[tool], self.parameter(tool, stated.parameter));
        let written = match (&stated.how, declared.period, stated.value.items()) {
            (How::Period(period, end), Some([_, last]), _) => {
                self.period([(parameter, &stated.value), (&declared.parameters[last], end)], *period, on)
            }
            (How::Span(_), ..) if !self.parameter(tool, stated.parameter).1.span.is_empty() => false,
            (How::Reference(_) | How::Described(_), ..) if self.needs_pointer(stated) => self.pointer(tool, stated),
            (_, _, [low, high]) if parameter.is_range() => low == high && self.item(parameter, low, None, on),
            (_, _, [Value::Bool(_)]) => {
                let start = self.draft.len();
                self.spoken(parameter.kind, &stated.value) && self.implied(tool, stated, start)
            }
            (_, _, items) => {
                let any = matches!(declared.action, Action::Search { .. }) && parameter.comparison != Comparison::None;
                let mut on = on;
                // Of several ids that a user says, only the first has its noun.
                let (outer, are_ids) = (self.without_nouns, self.pack.kinds[parameter.kind].owner.is_some());
                let written = self.join(items, if any { name!("join.or") } else { name!("join.and") }, |w, item| {
                    let written = w.item(parameter, item, stated.slip.as_ref(), std::mem::take(&mut on));
                    w.without_nouns |= are_ids && w.is_user;
                    written
                });
                self.without_nouns = outer;
                written
            }
        };
        written && self.note(stated)
    }

    fn implied(&mut self, tool: ToolId, stated: &Stated, start: usize) -> bool {
        let name = &self.parameter(tool, stated.parameter).0.name;
        self.mention(start, name, &stated.value, Role::Used, Some(MentionForm::Implied)) && self.note(stated)
    }

    /// The slots and tags of a parameter's phrases.
    fn constraint_slot(&mut self, tool: ToolId, stated: &Stated, key: &Key) -> Option<bool> {
        let (pack, (parameter, _)) = (self.pack, self.parameter(tool, stated.parameter));
        let open_ends = || {
            let (Comparison::Between(column), [low, high]) = (&parameter.comparison, stated.value.items()) else {
                return None;
            };
            let ends = pack.ends(pack.tools[tool].entity, *column);
            let open = ends.map_or([false; 2], |[least, most]| [*low == least && *high != most, *high == most]);
            (low != high).then_some(open)
        };
        let end = |w: &mut Self, place: usize, wanted: [bool; 2]| {
            open_ends() == Some(wanted)
                && w.item(parameter, &stated.value.items()[place], None, false)
                && w.note(stated)
        };
        let slots: Scope = scope!(|w|
            "value" => w.argument(tool, stated, false),
            "on" => w.argument(tool, stated, true),
            "low" => end(w, 0, [false, true]),
            "high" => end(w, 1, [true, false]),
            "from" => end(w, 0, [false, false]),
            "to" => end(w, 1, [false, false]),
            "strict" => stated.strict,
            "search" => w.is_search(tool),
            "one" => stated.value.as_i64() == Some(1) && stated.slip.is_none(),
            "many" => stated.value.as_f64().is_some_and(|number| number > 1.0),
            "several" => stated.value.items().len() > 1,
            "name" => w.name(tool, stated.parameter),
            "at_most" => matches!(parameter.comparison, Comparison::AtMost(_) | Comparison::AtMostBy { .. }),
            "at_least" => matches!(parameter.comparison, Comparison::AtLeast(_)),
            "yes" => matches!(stated.value, Value::Bool(true)),
            "no" => matches!(stated.value, Value::Bool(false)),
        );
        slots(self, key)
    }

    /// A phrase that holds no value stands for the whole argument.
    fn phrase_from(&mut self, rule: &Rule, tool: ToolId, stated: &Stated) -> bool {
        let start = self.draft.len();
        let slots: Scope = &|w, key| w.constraint_slot(tool, stated, key);
        // The first phrase is the plainest, and serves the assistant and topics.
        (if self.is_user && !self.in_topic { self.expand(rule, slots) } else { self.keep_to(rule, 0, slots) })
            && (self.is_said(stated) || self.implied(tool, stated, start))
    }

    /// A constraint in the pack's own words, if it has any for this place.
    pub(super) fn phrase(&mut self, tool: ToolId, stated: &Stated, place: Place) -> bool {
        let (parameter, phrases) = self.parameter(tool, stated.parameter);
        match &stated.how {
            How::Reference(reference) if self.link_phrases(stated, reference).is_some() => {
                return place == Place::After && self.carried(tool, stated, reference);
            }
            How::Span(_) if place != Place::After && !phrases.span.is_empty() => return false,
            How::Span(days) if !phrases.span.is_empty() => {
                let start = self.draft.len();
                let count = |w: &mut Self| w.random.chance(0.5) && w.number_word(*days) || w.count(*days);
                return self
                    .expand(&phrases.span, scope!(|w| "value" => count(w), "one" => *days == 1, "many" => *days > 1))
                    && self.mention(start, &parameter.name, &stated.value, Role::Used, Some(MentionForm::Span))
                    && self.note(stated);
            }
            How::Reference(_) | How::Described(_) if place == Place::Before => return false,
            _ if stated.slip.is_some() && place == Place::Before => return false,
            _ => {}
        }
        match phrases.own(&stated.value).filter(|_| stated.slip.is_none() && stated.is_plain()) {
            Some(own) => self.phrase_from(own.at(place), tool, stated),
            None => {
                !matches!(stated.value, Value::Bool(false)) && self.phrase_from(phrases.places.at(place), tool, stated)
            }
        }
    }

    /// A constraint in the pack's words, or else in the locale's.
    pub(super) fn any_phrase(&mut self, tool: ToolId, stated: &Stated, place: Place) -> bool {
        let rule = if place == Place::Alone { name!("phrase.alone") } else { name!("phrase.after") };
        self.phrase(tool, stated, place)
            || self.lexicon.rule(rule).is_some_and(|rule| self.phrase_from(rule, tool, stated))
    }

    /// The value alone, where that and the parameter's name say all that there is to say.
    pub(super) fn bare_argument(&mut self, tool: ToolId, stated: &Stated, on: bool) -> bool {
        let (parameter, phrases) = self.parameter(tool, stated.parameter);
        let has_own = stated.value.as_str().is_none() && phrases.own(&stated.value).is_some();
        let is_flag = matches!(stated.value, Value::Bool(_));
        // The name has said what it is, so an id comes without its noun.
        self.without_nouns = true;
        let written =
            !(parameter.is_range() || has_own || is_flag || matches!(stated.how, How::Span(_) | How::Described(_)))
                && self.argument(tool, stated, on);
        self.without_nouns = false;
        written
    }
}
