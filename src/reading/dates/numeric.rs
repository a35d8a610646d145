//! Dates in digits, which both languages write.

use super::Form::{Doubtful, Explicit};
use super::calendar::{Meaning, Unit, date, month_day, part_of_year};
use super::{Rule, korean};

pub fn rules() -> Vec<Rule> {
    let weekday = korean::WEEKDAY_AFTER;
    vec![
        Rule::new(
            Explicit,
            &format!(r"(?<y>\d{{4}})(?:[-/]|\. )(?<m>\d\d?)(?:[-/]|\. )(?<d>\d\d?)(?:t\d\d:[0-9:.]*\dz?)?{weekday}"),
            |found, today| {
                let day = month_day(today, found.number("y"), found.number("m")?, found.number("d")?)?;
                Some(day.on_weekday(korean::weekday_after(found)))
            },
        ),
        Rule::new(Explicit, r"(?<a>\d\d?)(?<mark>[-/.])(?<b>\d\d?)[-/.](?<y>(?:19|20)\d\d)", |found, _| {
            let (year, a, b) = (found.number("y")?, found.number("a")?, found.number("b")?);
            let (month, day) = if found.text("mark") == "." { (b, a) } else { (a, b) };
            Meaning::days([date(year, month, day), date(year, day, month)])
        }),
        Rule::new(Doubtful, &format!(r"(?<m>\d\d?)/(?<d>\d\d?)(?:/(?<y>\d\d))?{weekday}"), |found, today| {
            month_day(today, found.number("y").map(|year| 2000 + year), found.number("m")?, found.number("d")?)
        }),
        Rule::new(Doubtful, r"(?<it>(?<y>20\d\d)-(?<m>\d\d))(?:$|[^-0-9])", |found, today| {
            part_of_year(today, found.number("y"), Unit::Month, found.number("m")?)
        }),
    ]
}
