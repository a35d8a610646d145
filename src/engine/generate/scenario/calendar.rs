//! The date and period phrases that have exactly one reading. Weeks run from Monday to Sunday.

use chrono::{Datelike, Months, NaiveDate, TimeDelta};

use crate::engine::record::ABSOLUTE_DATE;

/// A way to name one day.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DayPhrase {
    Absolute,
    Today,
    Tomorrow,
    DayAfterTomorrow,
    Yesterday,
    DayBeforeYesterday,
    InDays,
    DaysAgo,
    InWeeks,
    WeeksAgo,
    ThisWeekday,
    NextWeekday,
    LastWeekday,
    DayOfNextMonth,
}

/// Each with its name in recipes and mentions, and its usual weight.
pub const DAY_PHRASES: [(DayPhrase, &str, f64); 14] = [
    (DayPhrase::Absolute, ABSOLUTE_DATE, 2.4),
    (DayPhrase::Today, "today", 4.0),
    (DayPhrase::Tomorrow, "tomorrow", 2.0),
    (DayPhrase::DayAfterTomorrow, "day_after_tomorrow", 1.5),
    (DayPhrase::Yesterday, "yesterday", 2.0),
    (DayPhrase::DayBeforeYesterday, "day_before_yesterday", 1.0),
    (DayPhrase::InDays, "in_days", 1.2),
    (DayPhrase::DaysAgo, "days_ago", 1.0),
    (DayPhrase::InWeeks, "in_weeks", 1.5),
    (DayPhrase::WeeksAgo, "weeks_ago", 1.0),
    (DayPhrase::ThisWeekday, "this_weekday", 3.0),
    (DayPhrase::NextWeekday, "weekday_next_week", 3.0),
    (DayPhrase::LastWeekday, "weekday_last_week", 2.0),
    (DayPhrase::DayOfNextMonth, "day_of_next_month", 0.4),
];

fn weekday(date: NaiveDate) -> i64 {
    date.weekday().num_days_from_monday().into()
}

fn first_of_month(date: NaiveDate) -> NaiveDate {
    date - TimeDelta::days(date.day0().into())
}

impl DayPhrase {
    /// The days from today that it can name: the first, the last, and the step between them.
    pub fn reach(self, today: NaiveDate) -> Option<(i64, i64, i64)> {
        let monday = -weekday(today);
        // On a weekend "next week" may be two days away or nine, and some calendars start the week on Sunday.
        let workday = weekday(today) < 5;
        Some(match self {
            Self::Absolute => (-100_000, 100_000, 1),
            Self::Today => (0, 0, 1),
            Self::Tomorrow => (1, 1, 1),
            Self::DayAfterTomorrow => (2, 2, 1),
            Self::Yesterday => (-1, -1, 1),
            Self::DayBeforeYesterday => (-2, -2, 1),
            Self::InDays => (3, 12, 1),
            Self::DaysAgo => (-12, -3, 1),
            Self::InWeeks => (7, 42, 7),
            Self::WeeksAgo => (-28, -7, 7),
            Self::ThisWeekday if workday => (2, monday + 6, 1),
            Self::NextWeekday if workday => (monday + 7, monday + 12, 1),
            Self::LastWeekday if workday => (monday - 7, monday - 2, 1),
            Self::ThisWeekday | Self::NextWeekday | Self::LastWeekday => return None,
            Self::DayOfNextMonth => {
                let [first, last] = Period::NextMonth.days(today).map(|day| (day - today).num_days());
                (first.max(7), last, 1)
            }
        })
    }

    pub fn names(self, date: NaiveDate, today: NaiveDate) -> bool {
        let days = (date - today).num_days();
        self.reach(today).is_some_and(|(first, last, step)| (first..=last).contains(&days) && days % step == 0)
    }
}

/// A way to name a run of days.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Period {
    /// Both dates are spelled out.
    Explicit,
    Yesterday,
    LastWeek,
    NextWeek,
    ThisMonth,
    LastMonth,
    NextMonth,
    ThisQuarter,
    LastQuarter,
    ThisYear,
    LastYear,
    /// So many days, the last of which is today.
    PastDays(i64),
    /// The month so many before this one, by its name.
    MonthsAgo(u32),
}

/// Each with its name in recipes and mentions, and its usual weight.
pub const PERIODS: [(Period, &str, f64); 19] = [
    (Period::Explicit, "date_range", 1.5),
    (Period::Yesterday, "yesterday", 2.0),
    (Period::LastWeek, "last_week", 2.0),
    (Period::NextWeek, "next_week", 3.0),
    (Period::ThisMonth, "this_month", 1.0),
    (Period::LastMonth, "last_month", 2.0),
    (Period::NextMonth, "next_month", 3.0),
    (Period::ThisQuarter, "this_quarter", 0.5),
    (Period::LastQuarter, "last_quarter", 1.5),
    (Period::ThisYear, "this_year", 0.5),
    (Period::LastYear, "last_year", 0.5),
    (Period::PastDays(7), "past_days", 0.6),
    (Period::PastDays(14), "past_days", 0.4),
    (Period::PastDays(30), "past_days", 1.0),
    (Period::PastDays(60), "past_days", 0.3),
    (Period::PastDays(90), "past_days", 0.5),
    (Period::MonthsAgo(2), "named_month", 0.4),
    (Period::MonthsAgo(3), "named_month", 0.3),
    (Period::MonthsAgo(4), "named_month", 0.2),
];

impl Period {
    pub fn name(self) -> &'static str {
        PERIODS.iter().find(|known| known.0 == self).map_or(PERIODS[0].1, |known| known.1)
    }

    /// Its first and last day. A period that is still running ends today.
    pub fn days(self, today: NaiveDate) -> [NaiveDate; 2] {
        let day = |offset: i64| today + TimeDelta::days(offset);
        let back = |months: u32| first_of_month(today) - Months::new(months);
        let whole = |first: NaiveDate, months: u32| [first, first + Months::new(months) - TimeDelta::days(1)];
        let monday = -weekday(today);
        match self {
            Self::Explicit => [today, today],
            Self::Yesterday => [day(-1), day(-1)],
            Self::LastWeek => [day(monday - 7), day(monday - 1)],
            Self::NextWeek => [day(monday + 7), day(monday + 13)],
            Self::ThisMonth => [back(0), today],
            Self::LastMonth => whole(back(1), 1),
            Self::NextMonth => whole(back(0) + Months::new(1), 1),
            Self::ThisQuarter => [back(today.month0() % 3), today],
            Self::LastQuarter => whole(back(today.month0() % 3 + 3), 3),
            Self::ThisYear => [back(today.month0()), today],
            Self::LastYear => whole(back(today.month0() + 12), 12),
            Self::PastDays(count) => [day(1 - count), today],
            Self::MonthsAgo(months) => whole(back(months), 1),
        }
    }

    /// Whether it has one reading today.
    pub fn is_clear(self, today: NaiveDate) -> bool {
        !matches!(self, Self::LastWeek | Self::NextWeek) || weekday(today) < 5
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn date(text: &str) -> NaiveDate {
        text.parse().unwrap()
    }

    #[test]
    fn relative_days_cross_leap_days_and_year_ends() {
        assert!(DayPhrase::Tomorrow.names(date("2028-02-29"), date("2028-02-28")));
        assert!(DayPhrase::InDays.names(date("2027-01-02"), date("2026-12-30")));
        assert!(DayPhrase::DayOfNextMonth.names(date("2027-01-14"), date("2026-12-30")));
        assert!(!DayPhrase::InWeeks.names(date("2026-03-20"), date("2026-03-12")));
    }

    #[test]
    fn next_week_is_not_said_on_a_weekend_or_of_a_sunday() {
        assert!(DayPhrase::NextWeekday.names(date("2026-03-20"), date("2026-03-12")));
        assert!(!DayPhrase::NextWeekday.names(date("2026-03-20"), date("2026-03-14")));
        assert!(!DayPhrase::NextWeekday.names(date("2026-03-22"), date("2026-03-12")));
    }

    #[test]
    fn periods_end_where_the_calendar_does() {
        let days = |period: Period, today| period.days(date(today)).map(|day| day.to_string());
        assert_eq!(days(Period::LastMonth, "2026-03-31"), ["2026-02-01", "2026-02-28"]);
        assert_eq!(days(Period::LastQuarter, "2026-02-10"), ["2025-10-01", "2025-12-31"]);
        assert_eq!(days(Period::PastDays(30), "2028-03-15"), ["2028-02-15", "2028-03-15"]);
        assert_eq!(days(Period::LastWeek, "2026-03-12"), ["2026-03-02", "2026-03-08"]);
    }
}
