//! English date phrases.

use chrono::{Datelike, NaiveDate};

use super::Form::{Doubtful, Explicit, Relative};
use super::calendar::{self, Meaning, Unit, Which};
use super::{COUNT, Found, Rule};

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

const MONTH: &str = concat!(
    r"(?<month>january|february|march|april|may|june|july|august|september|october|november|december",
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)",
);
pub const WEEKDAY: &str = r"(?<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)";
const SHORT_WEEKDAY: &str =
    r"(?<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)";
const ORDINAL: &str = concat!(
    r"\d\d?(?:st|nd|rd|th)|(?:(?:twenty|thirty)[-\s])?(?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)",
    r"|tenth|eleventh|twelfth|(?:thir|four|fif|six|seven|eigh|nine)teenth|twentieth|thirtieth",
);
const WHICH: &str = r"(?<which>this\s+past|this\s+coming|this|current|last|previous|prior|next|coming)";
const YEAR: &str = r"(?:,? (?:of )?(?:(?<year>(?:19|20)\d\d)|(?<whichyear>this|last|next) year)\b)?";
const UNIT: &str = r"(?<unit>day|week|fortnight|month|quarter|year)";
/// What makes "last nine days" a verb and its length.
const LIMIT: &str = r"(?<limit> or (?:less|fewer|more|longer)| at (?:most|least)| tops| max)?";

fn position(names: &[&str], word: &str) -> Option<i32> {
    names.iter().position(|name| word.starts_with(name)).map(|index| index as i32)
}

fn month(found: &Found) -> Option<i32> {
    Some(position(&MONTHS, found.text("month"))? + 1)
}

pub fn weekday(found: &Found) -> Option<i32> {
    position(&WEEKDAYS, found.text("weekday"))
}

fn offset(word: &str) -> i32 {
    match word.split_whitespace().last() {
        Some("last" | "previous" | "prior" | "past" | "yesterday") => -1,
        Some("next" | "coming" | "tomorrow") => 1,
        _ => 0,
    }
}

fn year(found: &Found, today: NaiveDate) -> Option<i32> {
    found.number("year").or_else(|| found.has("whichyear").then(|| today.year() + offset(found.text("whichyear"))))
}

/// The unit, and how many of it.
fn length(found: &Found) -> Option<(Unit, i32)> {
    let count = if found.has("count") { found.number("count")? } else { 1 };
    Some(match found.text("unit") {
        "day" => (Unit::Day, count),
        "week" => (Unit::Week, count),
        "fortnight" => (Unit::Week, count * 2),
        "month" => (Unit::Month, count),
        "quarter" => (Unit::Quarter, count),
        _ => (Unit::Year, count),
    })
}

fn month_day(found: &Found, today: NaiveDate) -> Option<Meaning> {
    Some(
        calendar::month_day(today, year(found, today), month(found)?, found.number("day")?)?.on_weekday(weekday(found)),
    )
}

fn whole_month(found: &Found, today: NaiveDate) -> Option<Meaning> {
    calendar::part_of_year(today, year(found, today), Unit::Month, month(found)?)
}

fn weekday_in_week(found: &Found, today: NaiveDate) -> Option<Meaning> {
    calendar::weekday_in_week(today, offset(found.text("which")), weekday(found)?)
}

fn part_of_year(found: &Found, today: NaiveDate) -> Option<Meaning> {
    let unit = if found.text("unit").starts_with('q') { Unit::Quarter } else { Unit::Half };
    calendar::part_of_year(today, year(found, today), unit, found.number("number")?)
}

fn counted_from(found: &Found, today: NaiveDate) -> Option<Meaning> {
    // In "4 days from Friday, May 1" the weekday belongs to the date.
    let (unit, count) = length(found).filter(|_| !found.has("dated"))?;
    let anchor = match weekday(found) {
        Some(weekday) => calendar::weekday(today, Which::This, weekday)?.readings[0].start,
        None => Unit::Day.shift(today, offset(found.text("anchor")))?,
    };
    Meaning::days([unit.shift(anchor, if found.has("back") { -count } else { count })])
}

pub fn rules() -> Vec<Rule> {
    let count = format!(r"(?:a )?(?<count>{COUNT}|an?|couple)(?: of)?");
    let on = format!(r"(?:{SHORT_WEEKDAY}\b\.?,? )?");
    let rule = |form, pattern: String, resolve| Rule::new(form, &format!(r"\b(?:{pattern})\b"), resolve);
    vec![
        rule(
            Relative,
            r"(?<word>today|tonight|this (?:morning|afternoon|evening)|tomorrow|yesterday)".into(),
            |found, today| Meaning::days([Unit::Day.shift(today, offset(found.text("word")))]),
        ),
        rule(Relative, r"last night".into(), |_, today| Meaning::days([today.pred_opt()])),
        rule(Relative, r"(?:the )?day (?:after tomorrow|(?<back>before) yesterday)".into(), |found, today| {
            Meaning::days([Unit::Day.shift(today, if found.has("back") { -2 } else { 2 })])
        }),
        rule(Relative, format!(r"in (?:exactly )?{count} {UNIT}s?(?:'? time| from (?:now|today))?"), counted_from),
        rule(
            Relative,
            format!(
                r"{count} {UNIT}s? (?:(?<back>ago|back)(?: today)?|(?:from|after) (?:(?<anchor>now|today|tomorrow|yesterday)|(?:this )?{WEEKDAY}(?<dated>,? {MONTH})?))"
            ),
            counted_from,
        ),
        rule(Relative, format!(r"{WEEKDAY},? (?:of )?(?:the )?{WHICH} week"), weekday_in_week),
        rule(Relative, format!(r"{WHICH} week(?:'s|,)? (?:on )?{WEEKDAY}"), weekday_in_week),
        rule(Relative, format!(r"{WEEKDAY} (?:of )?the week after next"), |found, today| {
            calendar::weekday_in_week(today, 2, weekday(found)?)
        }),
        rule(Relative, format!(r"(?:{WHICH} )?{WEEKDAY}"), |found, today| {
            let which = match found.text("which") {
                "" => Which::Bare,
                "next" => Which::Next,
                word => [Which::Last, Which::This, Which::Coming][(offset(word) + 1) as usize],
            };
            calendar::weekday(today, which, weekday(found)?)
        }),
        rule(Explicit, format!(r"{on}{MONTH}(?<stop>\.)? (?:the )?(?<day>{ORDINAL}|\d\d?)\b{YEAR}"), |found, today| {
            // After a month that is written out, a full stop ends the sentence.
            let is_short =
                matches!(found.text("month"), "sept") || found.text("month").len() == 3 && month(found) != Some(5);
            month_day(found, today).filter(|_| is_short || !found.has("stop"))
        }),
        rule(Explicit, format!(r"{on}(?:the )?(?<day>{ORDINAL}|\d\d?)(?: of |-| ){MONTH}\b-?{YEAR}"), month_day),
        rule(Relative, format!(r"(?:the )?(?<day>{ORDINAL}) (?:day )?of (?:the )?{WHICH}? month"), |found, today| {
            calendar::day_of_month(today, Some(offset(found.text("which"))), found.number("day")?)
        }),
        rule(Doubtful, format!(r"{on}the (?<day>\d\d?(?:st|nd|rd|th))"), |found, today| {
            calendar::day_of_month(today, None, found.number("day")?)
        }),
        rule(
            Relative,
            format!(r"(?:the )?(?:(?<end>end|last day)|start|beginning|first day) of (?:the )?{WHICH}? {UNIT}"),
            |found, today| calendar::edge(today, length(found)?.0, offset(found.text("which")), found.has("end")),
        ),
        rule(Relative, format!(r"{WHICH} weekend"), |found, today| {
            calendar::weekend(today, offset(found.text("which")))
        }),
        rule(Relative, format!(r"{WHICH} (?:calendar )?(?<unit>week|month|quarter|year)"), |found, today| {
            calendar::calendar_period(today, length(found)?.0, offset(found.text("which")))
        }),
        rule(Relative, format!(r"{UNIT}[-\s]to[-\s]date|ytd"), |found, today| {
            calendar::calendar_period(today, length(found)?.0, 0)
        }),
        rule(
            Relative,
            r"the (?<unit>week|month|quarter|year) (?:(?<back>before) last|after next)".into(),
            |found, today| calendar::calendar_period(today, length(found)?.0, if found.has("back") { -2 } else { 2 }),
        ),
        rule(
            Relative,
            format!(r"(?<the>the )?(?<which>past|last|previous|next|coming) (?:{count}[-\s])?{UNIT}s?{LIMIT}"),
            |found, today| {
                let (unit, count) = length(found).filter(|_| found.has("the") || !found.has("limit"))?;
                let rolls = found.has("count") || found.text("which") == "past";
                let is_idiom = found.has("the") && found.text("which") != "previous" && unit != Unit::Day;
                let offset = offset(found.text("which"));
                let mut meaning = calendar::rolling(today, unit, count * offset).filter(|_| rolls || is_idiom)?;
                meaning.readings.extend(unit.period(today, offset).filter(|_| !rolls));
                Some(meaning)
            },
        ),
        rule(
            Explicit,
            format!(r"{MONTH},? (?:of )?(?:(?<year>(?:19|20)\d\d)|(?<whichyear>this|last|next) year)"),
            whole_month,
        ),
        rule(
            Explicit,
            format!(r"(?:in|for|of|during|since|from|through|until|to|and|last|next)\s+(?<it>{MONTH})"),
            whole_month,
        ),
        rule(Explicit, format!(r"(?<unit>q|h)(?<number>[1-4])\b{YEAR}"), |found, today| {
            part_of_year(found, today).filter(|_| found.text("unit") == "q" || year(found, today).is_some())
        }),
        rule(Explicit, r"(?<year>20\d\d)-? (?<unit>q|h)(?<number>[1-4])".into(), part_of_year),
        rule(Explicit, format!(r"(?:the )?(?<number>{ORDINAL}) (?<unit>quarter|half){YEAR}"), part_of_year),
        rule(Doubtful, r"(?:in|for|of|during)\s+(?<it>(?<year>20\d\d))".into(), |found, today| {
            calendar::part_of_year(today, found.number("year"), Unit::Year, 1)
        }),
    ]
}
