//! Every fixed spelling of a date or a time. Phrases such as "next Friday" are read in `reading`.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike, Days, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};
use compact_str::ToCompactString;
use regex::Regex;

use super::Text;

/// Seconds in a day.
pub const DAY: u32 = 86_400;

/// The date some days later or earlier, unless that leaves the years 1 to 9999.
pub fn add_days(date: NaiveDate, days: i64) -> Option<NaiveDate> {
    let span = Days::new(days.unsigned_abs());
    let moved = if days < 0 { date.checked_sub_days(span) } else { date.checked_add_days(span) };
    moved.filter(|date| (1..=9999).contains(&date.year()))
}

fn two_digits(number: u32) -> [u8; 2] {
    [number / 10 % 10, number % 10].map(|digit| b'0' + digit as u8)
}

/// `2026-03-12`. Written by hand because dates are printed several times in every turn.
pub fn iso_date(date: NaiveDate) -> Text {
    let year = date.year().unsigned_abs();
    let [[a, b], [c, d], [e, f], [g, h]] = [year / 100, year, date.month(), date.day()].map(two_digits);
    Text::from_utf8([a, b, c, d, b'-', e, f, b'-', g, h]).unwrap_or_default()
}

/// `18:30`, or `18:30:00` when the seconds are wanted or are not zero.
pub fn clock(seconds: u32, with_seconds: bool) -> Text {
    let [[a, b], [c, d], [e, f]] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(two_digits);
    let len = if with_seconds || !seconds.is_multiple_of(60) { 8 } else { 5 };
    Text::from_utf8(&[a, b, b':', c, d, b':', e, f][..len]).unwrap_or_default()
}

/// `2026-03-12T18:30:00`.
pub fn iso_moment(moment: NaiveDateTime) -> Text {
    iso_date(moment.date()) + "T" + &clock(moment.num_seconds_from_midnight(), true)
}

/// `Thursday 2026-03-12 18:30`, for people.
pub fn with_weekday(moment: NaiveDateTime) -> String {
    moment.format("%A %Y-%m-%d %H:%M").to_string()
}

/// Reads `2025-05-09`, `May 9, 2025` or `Sep 9, 2025`.
pub fn parse_date(text: &str) -> Option<NaiveDate> {
    let text = text.trim();
    let date = match text.as_bytes() {
        [_, _, _, _, b'-', ..] => {
            let mut parts = text.splitn(3, '-').map(|part| part.parse::<u32>().ok());
            NaiveDate::from_ymd_opt(parts.next()?? as i32, parts.next()??, parts.next()??)
        }
        _ => NaiveDate::parse_from_str(text, "%B %d, %Y").ok(),
    };
    date.filter(|date| (1000..=9999).contains(&date.year()))
}

/// Reads `20250509`.
pub fn parse_compact_date(text: &str) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(text, "%Y%m%d").ok()
}

/// Reads a date as a table's cell may spell it, with its month as a word or its year first.
pub fn parse_table_date(text: &str) -> Option<NaiveDate> {
    let formats = ["%Y/%m/%d", "%Y.%m.%d", "%Y. %m. %d.", "%d %B %Y", "%d-%B-%Y", "%B %d %Y", "%Y년 %m월 %d일"];
    let formatted = || formats.iter().find_map(|format| NaiveDate::parse_from_str(text, format).ok());
    parse_date(text).or_else(|| parse_compact_date(text)).or_else(formatted)
}

/// The first two numbers and the year of `9/5/2025` and its like. Which of the two is the day is not known.
pub fn parse_year_last(text: &str) -> Option<(u32, u32, i32)> {
    let mut parts = text.split(['/', '.', '-']);
    let (first, second, year) = (parts.next()?, parts.next()?, parts.next()?);
    let whole = parts.next().is_none() && first.len() <= 2 && year.len() == 4;
    Some((first.parse().ok()?, second.parse().ok()?, year.parse().ok().filter(|_| whole)?))
}

/// Reads a date as it is typed into a workbook, such as `2025. 5. 9.`, and gives the text of any time after it.
pub fn parse_typed_date(text: &str) -> Option<(NaiveDate, Option<&str>)> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]{4})[-/.년] ?([0-9]{1,2})[-/.월] ?([0-9]{1,2})[.일]?(?:[T ](.+))?$")
            .expect("a fixed pattern")
    });
    let Some(parts) = DATE.captures(text) else { return Some((parse_date(text)?, None)) };
    let date = NaiveDate::from_ymd_opt(parts[1].parse().ok()?, parts[2].parse().ok()?, parts[3].parse().ok()?)?;
    Some((date, parts.get(4).map(|time| time.as_str())))
}

/// Reads a date in a pack's own format. One that is written with a time of day means that day, whatever the time.
pub fn parse_formatted_date(text: &str, format: &str) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(text, format).ok().or_else(|| parse_date(text.split_once(['T', ' '])?.0))
}

/// Spells `date` the way that `model`, another date, is spelled.
pub fn spell_like(date: NaiveDate, model: &str) -> Text {
    match model.split_whitespace().next() {
        Some(month) if month.starts_with(char::is_alphabetic) => {
            let short = month.len() == 3 && !month.eq_ignore_ascii_case("may");
            date.format(if short { "%b %d, %Y" } else { "%B %d, %Y" }).to_compact_string()
        }
        _ => iso_date(date),
    }
}

/// Reads `18:30`, `18:30:00` or `6:30 PM`, as seconds since midnight.
pub fn parse_time(text: &str) -> Option<u32> {
    ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"]
        .iter()
        .find_map(|format| NaiveTime::parse_from_str(text.trim(), format).ok())
        // chrono takes no time without its minutes, as in "1 pm".
        .or_else(|| NaiveTime::parse_from_str(&format!("{} 0", text.trim()), "%I %p %M").ok())
        .map(|time| time.num_seconds_from_midnight())
}

/// Reads an ISO 8601 date and time: what its own clock shows, and how far that is ahead of UTC if it says.
pub fn parse_clock(text: &str) -> Option<(NaiveDateTime, TimeDelta)> {
    let text = text.trim();
    let zoned = ["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M%#z"];
    let plain = || {
        let (date, time) = text.trim_end_matches('Z').split_once(['T', ' '])?;
        Some(parse_date(date)?.and_time(NaiveTime::from_num_seconds_from_midnight_opt(parse_time(time)?, 0)?))
    };
    let split = |moment: DateTime<FixedOffset>| (moment.naive_local(), moment.naive_local() - moment.naive_utc());
    (DateTime::parse_from_rfc3339(text).ok().map(split))
        .or_else(|| Some((plain()?, TimeDelta::zero())))
        .or_else(|| zoned.iter().find_map(|format| DateTime::parse_from_str(text, format).ok()).map(split))
}

/// Reads an ISO 8601 date and time as an instant. One without an offset is taken as UTC.
pub fn parse_moment(text: &str) -> Option<NaiveDateTime> {
    parse_clock(text).and_then(|(moment, ahead)| moment.checked_sub_signed(ahead))
}

/// The time on the speaker's clock: an offset from UTC must not change which day "today" is.
pub fn local_time(text: &str) -> Option<NaiveDateTime> {
    parse_clock(text).map(|(moment, _)| moment).or_else(|| parse_date(text).map(NaiveDate::into))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_may_be_spelled_in_any_of_isos_ways() {
        for end in ["T15:00:00+09:00", "T15:00+09:00", "T15:00:00.000+0900", " 15:00:00+09", " 15:00 +09:00"] {
            let text = format!("2027-03-13{end}");
            assert_eq!(local_time(&text).map(iso_moment).as_deref(), Some("2027-03-13T15:00:00"), "{text}");
            assert_eq!(parse_moment(&text).map(iso_moment).as_deref(), Some("2027-03-13T06:00:00"), "{text}");
        }
    }

    #[test]
    fn a_time_may_be_spelled_as_people_say_it() {
        for text in ["13:00", "1:00 PM", "1 pm", "1PM"] {
            assert_eq!(parse_time(text), Some(13 * 3600), "{text}");
        }
        assert_eq!([parse_time("1"), parse_time("13 pm")], [None, None]);
    }
}
