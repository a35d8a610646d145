//! The day of a conversation, where a cell or a system message gives it in its author's own spelling.

use std::sync::LazyLock;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use regex::Regex;

use super::lint::announces_today;
use crate::base::value::time::local_time;
use crate::reading::dates::{Form, is_hangul};
use crate::reading::passage::{Fact, Passage};

/// The first date of a text that has its year and one reading, with the time that follows it.
pub fn stated_moment(text: &str) -> Option<NaiveDateTime> {
    let compact = || NaiveDate::parse_from_str(text, "%Y%m%d").ok().filter(|_| text.len() == 8).map(Into::into);
    // Korean puts the year first, even where it has two digits: 26.6.8(월).
    static SHORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^['’]?([0-9]{2} ?[./년-] ?[0-9]{1,2} ?[./월-] ?[0-9]{1,2}(?:[^0-9].*)?)$")
            .expect("a fixed pattern")
    });
    if let Some(short) = SHORT.captures(text).filter(|_| text.contains(is_hangul)) {
        return stated_moment(&format!("20{}", &short[1]));
    }
    local_time(text).or_else(compact).or_else(|| {
        // A date without its year is read as one near the default day, long before any that is meant.
        let passage = Passage::new(text, NaiveDate::default());
        let has_year = |day: NaiveDate| chrono::Datelike::year(&day) > 1990;
        let mut days = passage.phrases.iter().filter(|phrase| phrase.is_day && phrase.form == Form::Explicit);
        let phrase = days.find(|phrase| phrase.readings.len() == 1 && has_year(phrase.meaning().start))?;
        let after = passage.atoms.iter().filter(|atom| atom.span.start >= phrase.span.start).take(2);
        let time = after.flat_map(|atom| &atom.facts).find_map(|fact| match fact {
            Fact::Time(seconds) => NaiveTime::from_num_seconds_from_midnight_opt(*seconds, 0),
            _ => None,
        });
        Some(phrase.meaning().start.and_time(time.unwrap_or(NaiveTime::MIN)))
    })
}

/// The moment after words such as "today is" or "현재 시각".
pub fn announced(text: &str) -> Option<NaiveDateTime> {
    const REACH: usize = 60;
    let text = text.to_ascii_lowercase();
    announces_today(&text).find_map(|end| stated_moment(&text[end..text.floor_char_boundary(end + REACH)]))
}
