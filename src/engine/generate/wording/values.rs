//! One value in words: numbers, times, durations, names, free text and objects.

use std::fmt::Write;

use chrono::Timelike;
use compact_str::{ToCompactString, format_compact};

use super::marks::{MANY, ONE};
use super::template::{Alternative, Rule};
use super::writer::{Scope, Writer};
use crate::base::random::Draw;
use crate::base::value::{Text, Value};
use crate::engine::pack::{KindId, Type};

/// Digits with a comma between thousands.
fn grouped(digits: &str) -> Text {
    let (start, end) = (usize::from(digits.starts_with('-')), digits.find('.').unwrap_or(digits.len()));
    let mut text = Text::default();
    for (at, c) in digits.char_indices() {
        if at > start && at < end && (end - at) % 3 == 0 {
            text.push(',');
        }
        text.push(c);
    }
    text
}

impl Writer<'_> {
    /// A value as its kind's words put it. Dates are spelled out.
    pub(super) fn value(&mut self, kind: KindId, value: &Value) -> bool {
        let (declared, phrases) = (&self.pack.kinds[kind], &self.lexicon.kinds[kind]);
        let rule = if self.is_user { &phrases.say } else { &phrases.write };
        match value {
            Value::Null => false,
            Value::Text(_) if self.row_again(kind, value) => true,
            Value::List(items) => self.join(items, name!("join.and"), |w, item| w.value(kind, item)),
            Value::Object(entries) if declared.ty != Type::Object => self.entries(kind, entries),
            Value::Object(fields) => {
                let slots: Scope = scope!(|w, key|
                "value" => w.join(fields, name!("join.and"), |w, field| w.field(kind, field))
                ; else declared.fields.iter().find(|field| field.name == key.text).map(|field| {
                    value.field(&field.name).is_some_and(|held| w.field_value(field.kind, held))
                }));
                let says_all = |phrase: &Alternative| {
                    let has = |name: &str| phrase.slot(&|key| key.text == name).is_some();
                    has("value") || fields.iter().all(|(name, _)| has(name))
                };
                self.any_of(rule, &|w, phrase| says_all(phrase) && w.fill(phrase, slots))
                    || self.say(name!("value.object"), slots)
            }
            // In an imported pack only an id has a noun, and other text needs its quotation marks.
            _ if self.without_nouns
                && (declared.ty == Type::Text && self.pack.style.text_has_nouns || declared.owner.is_some()) =>
            {
                self.spoken(kind, value) || self.bare(kind, value, false)
            }
            _ => {
                let slots = scope!(|w|
                    "value" => w.spoken(kind, value) || w.bare(kind, value, !rule.is_empty()),
                    "digits" => value.as_f64().is_some() && w.number(value, declared.step, false),
                    "words" => value.as_i64().is_some_and(|number| w.number_word(number)),
                    "compact" => value.as_i64().is_some_and(|number| w.myriads(number)),
                    "whole" => value.as_i64().is_some(),
                    "one" => value.as_i64() == Some(1),
                    "many" => value.as_f64().is_some_and(|number| number > 1.0),
                );
                let written = self.expand(rule, slots) || self.spoken(kind, value) || self.bare(kind, value, false);
                self.record_name(kind, value);
                written
            }
        }
    }

    /// A map's entries, whose keys and values are both of its kind.
    fn entries(&mut self, kind: KindId, entries: &[(Text, Value)]) -> bool {
        let all = &self.lexicon.kinds[kind].entries;
        let shared = self.lexicon.rule(name!("list.shared_opening")).into_iter().flat_map(Rule::texts);
        let (shared, mut before): (Vec<String>, _) = (shared.map(|word| format!("{word} ")).collect(), None);
        self.join(entries, name!("join.entries"), |w, (key, value)| {
            let slots: Scope = scope!(|w, asked|
                "key" => w.spoken(kind, &Value::Text(key.clone())) || w.verbatim(key),
                "value" => match &asked.equals {
                    Some(wanted) => value.to_string() == wanted.as_str(),
                    None => w.value(kind, value),
                }
                ; else None);
            let fitting =
                all.iter().filter(|own| own.keys.is_empty() || own.keys.iter().any(|own| own == key.as_str()));
            let rules = fitting.map(|own| if w.is_user { &own.say } else { &own.write }).collect::<Vec<_>>();
            let words =
                w.capture(|w| rules.iter().any(|rule| w.expand(rule, slots)) || w.say(name!("value.entry"), slots));
            let Some(words) = words else { return false };
            let opening = shared.iter().find(|opening| words.starts_with(*opening));
            let repeated = std::mem::replace(&mut before, opening).filter(|before| Some(*before) == opening);
            w.raw(&words[repeated.map_or(0, String::len)..])
        })
    }

    fn field(&mut self, kind: KindId, (name, value): &(Text, Value)) -> bool {
        let fields = &self.pack.kinds[kind].fields;
        let known = fields.iter().position(|field| field.name == name);
        let called = known.map_or(name.as_str(), |at| &self.lexicon.kinds[kind].fields[at]);
        let kind = known.map_or(crate::engine::pack::kind::TEXT, |at| fields[at].kind);
        self.say(name!("value.field"), scope!(|w| "name" => w.verbatim(called), "value" => w.field_value(kind, value)))
    }

    /// A field's name says what it is, so an id comes without its noun, and any other value with its quotation marks.
    fn field_value(&mut self, kind: KindId, value: &Value) -> bool {
        let outer = std::mem::replace(&mut self.without_nouns, self.pack.kinds[kind].owner.is_some());
        let written = self.value(kind, value);
        self.without_nouns = outer;
        written
    }

    /// One of a value's spoken forms. The assistant keeps to the first.
    pub(super) fn spoken(&mut self, kind: KindId, value: &Value) -> bool {
        let known = &self.recipe.locale.spoken[kind];
        let Some(forms) = (!known.is_empty()).then(|| known.get(value)).flatten() else { return false };
        let form = &forms[if self.is_user { self.random.below(forms.len()) } else { 0 }];
        // The prompt has a name passed as it is said, so the user says the one that the gold passes.
        let is_name = self.is_user && !self.pack.kinds[kind].listed;
        let form = forms.iter().find(|own| is_name && value.as_str() == Some(own.as_str())).unwrap_or(form);
        // A plain word may start a sentence, and takes its capital there.
        if form.bytes().all(|byte| byte.is_ascii_lowercase() || b" -'".contains(&byte)) {
            self.raw(form)
        } else {
            self.verbatim(form)
        }
    }

    /// A value without its kind's words. A number with a unit is an amount, and so has its commas.
    fn bare(&mut self, kind: KindId, value: &Value, has_unit: bool) -> bool {
        let declared = &self.pack.kinds[kind];
        match value {
            Value::Text(text) if declared.free => self.say(name!("value.free"), scope!(|w| "value" => w.verbatim(text))),
            Value::Text(text) => self.verbatim(text),
            Value::Bool(truth) => self.word(if *truth { name!("value.yes") } else { name!("value.no") }),
            Value::Date(date) => self.spelled_date(*date),
            Value::Time(seconds) => self.time(*seconds),
            Value::Moment(moment) => self.say(
                name!("value.moment"),
                scope!(|w| "date" => w.spelled_date(moment.date()), "time" => w.time(moment.num_seconds_from_midnight())),
            ),
            Value::Int(total) if declared.ty == Type::Minutes => self.say(
                name!("value.minutes"),
                scope!(|w|
                    "total" => *total <= 150 && w.count(*total),
                    "hours" => *total >= 60 && w.count(total / 60),
                    "minutes" => w.count(total % 60),
                    "whole" => total % 60 == 0,
                    "half" => total % 60 == 30,
                ),
            ),
            _ => self.number(value, declared.step, has_unit && declared.owner.is_none()),
        }
    }

    fn number(&mut self, value: &Value, step: f64, commas: bool) -> bool {
        let digits = match (value.as_i64(), value.as_f64()) {
            (Some(whole), _) => whole.to_compact_string(),
            // Money has both of its decimals.
            (_, Some(number)) if step < 0.1 && (number * 100.0).round() / 100.0 == number => {
                format_compact!("{number:.2}")
            }
            (_, Some(number)) => format_compact!("{number:?}"),
            _ => return false,
        };
        self.verbatim(&if commas { grouped(&digits) } else { digits }) && self.agree(value.as_i64() == Some(1))
    }

    fn agree(&mut self, one: bool) -> bool {
        self.draft.push(if one { ONE } else { MANY });
        true
    }

    /// A whole number in digits.
    pub(super) fn count(&mut self, number: i64) -> bool {
        self.raw(&number.to_compact_string()) && self.agree(number == 1)
    }

    pub(super) fn number_word(&mut self, number: i64) -> bool {
        usize::try_from(number).is_ok_and(|place| self.nth(name!("list.numbers"), place)) && self.agree(number == 1)
    }

    /// A number in groups of four digits, each with its word, where the locale counts so: 1억 2,000만.
    fn myriads(&mut self, number: i64) -> bool {
        let groups = (0..4).rev().map(|place| (place, number / 10_000i64.pow(place) % 10_000));
        let groups: Vec<(u32, i64)> = groups.filter(|(_, group)| *group > 0).collect();
        (10_000..10_000i64.pow(4)).contains(&number)
            && groups.iter().enumerate().all(|(index, (place, group))| {
                self.raw(if index > 0 { " " } else { "" })
                    && self.verbatim(&grouped(&group.to_compact_string()))
                    && self.nth(name!("list.myriads"), *place as usize)
            })
    }

    fn time(&mut self, seconds: u32) -> bool {
        let (hour, minute) = (i64::from(seconds / 3600), seconds / 60 % 60);
        let slots = scope!(|w|
            "hour" => w.count((hour + 11) % 12 + 1),
            "hour24" => write!(w.draft, "{hour:02}").is_ok(),
            "minute" => write!(w.draft, "{minute:02}").is_ok(),
            "minutes" => w.count(minute.into()),
            "am" => hour < 12,
            "afternoon" => (12..17).contains(&hour),
            "evening" => hour >= 17,
            "sharp" => minute == 0,
            "half" => minute == 30,
            "noon" => seconds == 12 * 3600,
            "twelve" => hour % 12 == 0,
            // A person keeps to one way of writing times.
            "clock24" => w.is_user && w.persona.habits.is_multiple_of(8),
            "dotted" => w.is_user && w.persona.habits % 8 == 1,
            "capitals" => w.is_user && w.persona.habits % 8 == 2,
        );
        self.habitually(name!("value.time"), slots)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_stand_between_thousands_only() {
        let all = ["999", "1000", "-123456.789", "1234567"].map(|digits| grouped(digits).to_string());
        assert_eq!(all, ["999", "1,000", "-123,456.789", "1,234,567"]);
    }
}
