//! One value in words: numbers, times, durations, names, free text and objects.

use std::fmt::Write;

use chrono::Timelike;
use compact_str::ToCompactString;

use super::lists::List;
use super::marks::{MANY, ONE, VERBATIM};
use super::template::Node;
use super::writer::{Scope, Writer};
use crate::base::random::Draw;
use crate::base::value::{Text, Value};
use crate::engine::pack::{KindId, Type};

/// Gives `read` a value's wire form, with no copy of a text.
pub(super) fn with_wire<T>(value: &Value, read: impl FnOnce(&str) -> T) -> T {
    if let Value::Text(text) = value { read(text) } else { read(&value.text()) }
}

/// Whether this is a value's wire form.
pub(super) fn is_written(value: &Value, wanted: &str) -> bool {
    with_wire(value, |wire| wire == wanted)
}

fn push_whole(draft: &mut String, number: i64) {
    match u8::try_from(number) {
        Ok(digit @ 0..10) => draft.push(char::from(b'0' + digit)),
        _ => draft.push_str(&number.to_compact_string()),
    }
}

/// A number that is not whole. Money, which goes in steps below a tenth, has both of its decimals.
fn push_fraction(draft: &mut String, number: f64, step: f64) {
    let hundredths = (number.abs() * 100.0).round();
    if hundredths / 100.0 != number.abs() || hundredths >= 1e15 {
        _ = write!(draft, "{number:?}");
        return;
    }
    let hundredths = hundredths as i64;
    draft.extend((number < 0.0).then_some('-'));
    push_whole(draft, hundredths / 100);
    draft.push('.');
    push_whole(draft, hundredths / 10 % 10);
    if step < 0.1 || hundredths % 10 > 0 {
        push_whole(draft, hundredths % 10);
    }
}

/// Puts a comma between the thousands of the number that the draft ends in, and that starts at `start`.
fn group(draft: &mut String, start: usize) {
    let first = start + usize::from(draft[start..].starts_with('-'));
    let mut end = first + draft[first..].bytes().take_while(u8::is_ascii_digit).count();
    while end > first + 3 {
        end -= 3;
        draft.insert(end, ',');
    }
}

impl Writer<'_> {
    /// A value as its kind's words put it. Dates are spelled out.
    pub(super) fn value(&mut self, kind: KindId, value: &Value) -> bool {
        let (declared, phrases) = (&self.pack.kinds[kind], &self.lexicon.kinds[kind]);
        let rule = if self.is_user { &phrases.say } else { &phrases.write };
        match value {
            Value::Null => false,
            Value::Text(_) if self.row_again(kind, value) => true,
            Value::List(items) => self.join(items.iter(), name!("join.and"), |w, item| w.value(kind, item)),
            Value::Object(entries) if declared.ty != Type::Object => self.entries(kind, entries),
            Value::Object(fields) => {
                let slots: Scope = scope!(|w, key|
                "value" => w.join(fields.iter(), name!("join.and"), |w, field| w.field(kind, field))
                ; else declared.fields.iter().find(|field| field.name == key.text).map(|field| {
                    value.field(&field.name).is_some_and(|held| w.field_value(field.kind, held))
                }));
                let says_all = |w: &Self, phrase: Node| {
                    let has = |name: &str| w.templates.slot(phrase, &|key| key.text == name).is_some();
                    has("value") || fields.iter().all(|(name, _)| has(name))
                };
                self.any_of(rule, &|w, phrase| says_all(w, phrase) && w.fill(phrase, slots))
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
        let shared = self.lexicon.lists.shared_openings.iter().flat_map(List::iter);
        let (shared, mut before): (Vec<String>, _) = (shared.map(|word| format!("{word} ")).collect(), None);
        self.join(entries, name!("join.entries"), |w, (key, value)| {
            let slots: Scope = scope!(|w, asked|
                "key" => w.spoken(kind, &Value::Text(key.clone())) || w.verbatim(key),
                "value" => match &asked.equals {
                    Some(wanted) => is_written(value, wanted),
                    None => w.value(kind, value),
                }
                ; else None);
            let fitting =
                all.iter().filter(|own| own.keys.is_empty() || own.keys.iter().any(|own| own == key.as_str()));
            let rules = fitting.map(|own| if w.is_user { &own.say } else { &own.write }).collect::<Vec<_>>();
            let words =
                w.capture(|w| rules.iter().any(|rule| w.expand(rule, slots)) || w.say(name!("value.entry"), slots));
            let Some(words) = words.map(|words| w.text_of(words).to_owned()) else { return false };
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
        let name = value.as_str().filter(|_| self.is_user && !self.pack.kinds[kind].listed);
        let form = name.and_then(|name| forms.iter().find(|own| *own == name)).unwrap_or(form);
        // A plain word may start a sentence, and takes its capital there.
        if form.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b' ' | b'-' | b'\'')) {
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
        self.digits(value, step, commas) && self.agree(value.as_i64() == Some(1))
    }

    fn digits(&mut self, value: &Value, step: f64, commas: bool) -> bool {
        let Some(number) = value.as_f64() else { return false };
        self.draft.push(VERBATIM);
        let start = self.draft.len();
        match value.as_i64() {
            Some(whole) => push_whole(&mut self.draft, whole),
            None => push_fraction(&mut self.draft, number, step),
        }
        if commas {
            group(&mut self.draft, start);
        }
        self.draft.push(VERBATIM);
        true
    }

    fn agree(&mut self, one: bool) -> bool {
        self.draft.push(if one { ONE } else { MANY });
        true
    }

    /// A whole number in digits.
    pub(super) fn count(&mut self, number: i64) -> bool {
        push_whole(&mut self.draft, number);
        self.agree(number == 1)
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
                self.raw(if index > 0 { " " } else { "" });
                self.digits(&Value::Int(*group), 1.0, true);
                self.nth(name!("list.myriads"), *place as usize)
            })
    }

    fn time(&mut self, seconds: u32) -> bool {
        let (hour, minute) = (i64::from(seconds / 3600), seconds / 60 % 60);
        let two_digits = |w: &mut Self, number: i64| {
            push_whole(&mut w.draft, number / 10);
            push_whole(&mut w.draft, number % 10);
            true
        };
        let slots = scope!(|w|
            "hour" => w.count((hour + 11) % 12 + 1),
            "hour24" => two_digits(w, hour),
            "minute" => two_digits(w, minute.into()),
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
        let all = ["999", "1000", "-123456.789", "1234567"].map(|digits| {
            let mut draft = format!("10 {digits}");
            group(&mut draft, 3);
            draft
        });
        assert_eq!(all, ["10 999", "10 1,000", "10 -123,456.789", "10 1,234,567"]);
    }

    #[test]
    fn a_fraction_has_its_own_decimals_and_money_has_two() {
        let written = |number: f64, step: f64| {
            let mut draft = String::new();
            push_fraction(&mut draft, number, step);
            draft
        };
        for number in (-2_000..2_000).filter(|count| count % 1_000 != 0).map(|count| f64::from(count) / 1e3) {
            assert_eq!(written(number, 1.0), format!("{number:?}"));
        }
        assert_eq!([written(-0.5, 0.01), written(12.05, 0.01), written(0.125, 0.01)], ["-0.50", "12.05", "0.125"]);
    }
}
