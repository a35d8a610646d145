//! Reads a value back from the words that state it. Nothing here is shared with the code that writes them.

use chrono::{Datelike, NaiveDate, Timelike};

use crate::base::value::Value;
use crate::engine::pack::{KindId, Locale, Pack, Type};
use crate::reading::dates::{self, Form, Phrase};
use crate::reading::numbers;

/// Whether words say a value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reading {
    Agrees,
    /// They hold nothing that this reader knows.
    Unread,
    /// What is wrong, to follow the words in a sentence.
    Differs(String),
}

impl Reading {
    fn of(agrees: bool, value: &impl std::fmt::Display) -> Self {
        if agrees { Self::Agrees } else { Self::Differs(format!("does not say {value}")) }
    }

    /// The best of several readings.
    pub fn any(readings: impl Iterator<Item = Self>) -> Self {
        readings.min_by_key(Self::rank).unwrap_or(Self::Unread)
    }

    fn all(readings: impl Iterator<Item = Self>) -> Self {
        readings.max_by_key(Self::rank).unwrap_or(Self::Unread)
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Agrees => 0,
            Self::Unread => 1,
            Self::Differs(_) => 2,
        }
    }
}

/// The numbers of a text, each with the text after it.
fn numbers(text: &str) -> Vec<(f64, &str)> {
    numbers::find(text).into_iter().map(|number| (number.value, &text[number.span.end..])).collect()
}

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

fn amount(text: &str, value: &Value, is_minutes: bool) -> Reading {
    let (found, Some(wanted)) = (numbers::find(text), value.as_f64()) else { return Reading::Unread };
    if found.is_empty() {
        return Reading::Unread;
    }
    let meanings = if is_minutes {
        let is_hours = |rest: &str| {
            ["h", "시간", "and a half h"].iter().any(|unit| rest.trim_start_matches([' ', '-']).starts_with(unit))
        };
        let parts = found.iter().map(|part| part.value * if is_hours(&text[part.span.end..]) { 60.0 } else { 1.0 });
        vec![parts.sum::<f64>() + if has_any(text, &["half", " 반"]) { 30.0 } else { 0.0 }]
    } else {
        // A mention states a value in its parameter's own unit, but for a share in percent and a short scale: 1.5k.
        let is_scaled = |rest: &str| {
            let word = rest.trim_start().split(|c: char| !c.is_ascii_alphabetic()).next();
            matches!(word, Some("k" | "m" | "b")) || has_any(rest, &["%", "percent", "퍼센트"])
        };
        let own = |number: &numbers::Number| 1 + usize::from(is_scaled(&text[number.span.end..]));
        found.iter().flat_map(|number| number.meanings(text).into_iter().take(own(number))).collect()
    };
    Reading::of(meanings.iter().any(|meaning| (meaning - wanted.abs()).abs() < 1e-6), value)
}

/// A number of days, said in days, nights or weeks.
pub fn days(text: &str, wanted: i64) -> Reading {
    let text = text.to_lowercase();
    let unit = if has_any(&text, &["week", "주"]) { 7.0 } else { 1.0 };
    let in_days = |(number, rest): &(f64, &str)| number * if has_any(rest, &["week", "주"]) { 7.0 } else { 1.0 };
    let mut found: Vec<f64> = numbers(&text).iter().map(in_days).collect();
    if found.is_empty() && text.split(' ').any(|word| word == "a") {
        found.push(if text.contains("couple") { 2.0 * unit } else { unit });
    }
    match found[..] {
        [] => Reading::Unread,
        _ => Reading::of(found.contains(&(wanted.abs() as f64)), &format!("{} days", wanted.abs())),
    }
}

fn time(text: &str, seconds: u32) -> Reading {
    let (hour, minute) = (f64::from(seconds / 3600), f64::from(seconds / 60 % 60));
    let said = match numbers(text)[..] {
        [] if has_any(text, &["noon", "midday", "정오"]) => (12.0, 0.0),
        [] if has_any(text, &["midnight", "자정"]) => (0.0, 0.0),
        _ if has_any(text, &["quarter", " past ", " to "]) => return Reading::Unread,
        [(hour, _)] if hour.fract() == 0.0 => (hour, if text.contains('반') { 30.0 } else { 0.0 }),
        [(hour, _), (minute, _)] => (hour, minute),
        _ => return Reading::Unread,
    };
    let late = has_any(text, &["pm", "p.m", "afternoon", "evening", "오후", "저녁"]);
    let early = has_any(text, &["am", "a.m", "morning", "오전", "아침", "새벽"]);
    let hour_agrees = match (late, early) {
        (true, _) => said.0 % 12.0 + 12.0 == hour,
        (_, true) => said.0 % 12.0 == hour,
        _ if has_any(text, &["night", "밤", "낮"]) => said.0 % 12.0 == hour % 12.0,
        _ => said.0 == hour,
    };
    Reading::of(hour_agrees && said.1 == minute, &Value::Time(seconds))
}

/// Which day of a period a parameter takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    First,
    Last,
}

/// The words of a mention, and the day and the turn in which they are said.
pub struct Said<'t> {
    pub text: &'t str,
    pub user: &'t str,
    pub today: NaiveDate,
}

impl Said<'_> {
    /// The phrase that the mention is, or is part of. Where its words stand twice, the shorter phrase is meant.
    pub fn phrase(&self) -> Option<Phrase> {
        let in_turn = dates::find(self.user, self.today);
        let around = self.user.match_indices(self.text).filter_map(|(start, text)| {
            in_turn.iter().find(|phrase| phrase.span.start <= start && start + text.len() <= phrase.span.end)
        });
        let around = around.min_by_key(|phrase| phrase.span.len()).cloned();
        let alone = || dates::find(self.text, self.today).into_iter().max_by_key(|phrase| phrase.span.len());
        around.or_else(alone).or_else(|| dates::find(&format!("in {}", self.text), self.today).pop())
    }

    pub fn date(&self, wanted: NaiveDate, end: Option<End>) -> Reading {
        let Some(phrase) = self.phrase() else { return Reading::Unread };
        let (meaning, today) = (phrase.meaning(), self.today.format("%A %Y-%m-%d"));
        let other = phrase.readings.iter().find(|other| **other != meaning);
        let meant = match end {
            Some(End::Last) => meaning.end,
            _ => meaning.start,
        };
        // The prompt says on which day a week starts, which settles a weekday in a named week, but not on a weekend.
        let is_settled =
            has_any(&self.text.to_lowercase(), &["week", "주"]) && self.today.weekday().number_from_monday() < 6;
        match other.filter(|_| phrase.is_day && phrase.form == Form::Relative && !is_settled) {
            _ if phrase.wrong_weekday => Reading::Differs(format!("gives the wrong weekday for {meaning}")),
            Some(other) => Reading::Differs(format!("on {today} may mean {meaning} or {other}")),
            None if meant == wanted && (phrase.is_day || end.is_some()) => Reading::Agrees,
            None => Reading::Differs(format!("on {today} means {meaning}, not {wanted}")),
        }
    }

    /// Any other value of a kind, by its wire form, its spoken forms, or the numbers in the words.
    pub fn value(&self, pack: &Pack, locale: &Locale, kind: KindId, value: &Value) -> Reading {
        let text = self.text.to_lowercase();
        let spoken = locale.spoken[kind].get(value).map_or(&[][..], Vec::as_slice);
        if spoken.iter().any(|form| text.contains(form.to_lowercase().as_str())) {
            return Reading::Agrees;
        }
        match value {
            Value::Text(wire) => Reading::of(text.contains(wire.to_lowercase().as_str()), &format!("“{wire}”")),
            Value::Int(_) | Value::Float(_) => amount(&text, value, pack.kinds[kind].ty == Type::Minutes),
            Value::Time(seconds) => time(&text, *seconds),
            Value::Moment(moment) => {
                let Some(day) = dates::find(&text, self.today).into_iter().next() else { return Reading::Unread };
                let clock = time(
                    &[&text[..day.span.start], &text[day.span.end..]].concat(),
                    moment.num_seconds_from_midnight(),
                );
                Reading::all([self.date(moment.date(), None), clock].into_iter())
            }
            Value::List(items) => Reading::all(items.iter().map(|item| self.value(pack, locale, kind, item))),
            // Nothing marks where in the words a field lies, so only its text can be looked for.
            Value::Object(fields) => Reading::all(fields.iter().filter_map(|(name, value)| {
                let field = pack.kinds[kind].fields.iter().find(|field| field.name == name)?;
                (pack.kinds[field.kind].ty == Type::Text).then(|| self.value(pack, locale, field.kind, value))
            })),
            Value::Null | Value::Bool(_) | Value::Date(_) => Reading::Unread,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn date(user: &str, text: &str, today: &str, wanted: &str, end: Option<End>) -> Reading {
        Said { text, user, today: today.parse().unwrap() }.date(wanted.parse().unwrap(), end)
    }

    #[test]
    fn relative_dates_are_read_across_leap_days_month_ends_and_year_ends() {
        for (text, today, wanted, end) in [
            ("Tomorrow", "2028-02-28", "2028-02-29", None),
            ("in 3 days", "2026-12-30", "2027-01-02", None),
            ("last month", "2026-03-31", "2026-02-01", Some(End::First)),
            ("last month", "2026-03-31", "2026-02-28", Some(End::Last)),
            ("모레", "2028-02-28", "2028-03-01", None),
        ] {
            assert_eq!(date(text, text, today, wanted, end), Reading::Agrees, "{text}");
            assert!(matches!(date(text, text, today, "2026-02-02", end), Reading::Differs(_)), "{text}");
        }
    }

    #[test]
    fn a_phrase_with_two_readings_is_wrong_with_either() {
        for wanted in ["2026-03-13", "2026-03-20"] {
            let reading = date("Fly next Friday.", "next Friday", "2026-03-12", wanted, None);
            assert_eq!(reading, Reading::Differs("on Thursday 2026-03-12 may mean 2026-03-20 or 2026-03-13".into()));
        }
    }

    #[test]
    fn a_mention_that_is_part_of_a_longer_phrase_means_what_that_does() {
        let reading = date("Leave the day after tomorrow.", "tomorrow", "2026-03-12", "2026-03-13", None);
        assert!(matches!(reading, Reading::Differs(_)));
    }

    #[test]
    fn amounts_are_read_in_digits_words_and_units() {
        for (text, value, is_minutes) in [
            ("$1,250", 1250, false),
            ("three stars", 3, false),
            ("1.5k", 1500, false),
            ("1억 2,000만 원", 120_000_000, false),
            ("두 명", 2, false),
            ("2 and a half hours", 150, true),
            ("3h 15m", 195, true),
            ("90 minutes", 90, true),
            ("2시간 반", 150, true),
        ] {
            assert_eq!(amount(text, &Value::Int(value), is_minutes), Reading::Agrees, "{text}");
            assert!(matches!(amount(text, &Value::Int(value + 1), is_minutes), Reading::Differs(_)), "{text}");
        }
        assert_eq!(amount("just me", &Value::Int(1), false), Reading::Unread);
    }

    #[test]
    fn a_time_is_read_with_its_half_of_the_day() {
        for (text, minutes) in [("7pm", 1140), ("12:30 a.m.", 30), ("noon", 720), ("16:05", 965), ("오후 3시 반", 930)]
        {
            assert_eq!(time(text, minutes * 60), Reading::Agrees, "{text}");
            assert!(matches!(time(text, (minutes + 720) % 1440 * 60), Reading::Differs(_)), "{text}");
        }
    }
}
