//! What phrases mean, whatever their language.

use std::fmt;

use chrono::{Datelike, Months, NaiveDate};

use super::holidays;
use crate::base::value::time::add_days;

/// A run of days, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub start: NaiveDate,
    pub end: NaiveDate,
}

impl Period {
    pub fn day(day: NaiveDate) -> Self {
        Self { start: day, end: day }
    }

    pub fn contains(self, day: NaiveDate) -> bool {
        (self.start..=self.end).contains(&day)
    }

    fn between(start: Option<NaiveDate>, end: Option<NaiveDate>) -> Option<Self> {
        Some(Self { start: start?, end: end? }).filter(|period| period.start <= period.end)
    }

    fn distance(self, day: NaiveDate) -> i64 {
        (self.start - day).num_days().max((day - self.end).num_days()).max(0)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.start == self.end { self.start.fmt(f) } else { write!(f, "{}~{}", self.start, self.end) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Day,
    Week,
    Month,
    Quarter,
    Half,
    Year,
}

impl Unit {
    fn months(self) -> Option<i32> {
        match self {
            Self::Day | Self::Week => None,
            Self::Month => Some(1),
            Self::Quarter => Some(3),
            Self::Half => Some(6),
            Self::Year => Some(12),
        }
    }

    pub fn shift(self, day: NaiveDate, times: i32) -> Option<NaiveDate> {
        let Some(months) = self.months() else {
            return add_days(day, i64::from(times) * if self == Self::Week { 7 } else { 1 });
        };
        let months = Months::new(months.checked_mul(times)?.unsigned_abs());
        if times < 0 { day.checked_sub_months(months) } else { day.checked_add_months(months) }
    }

    /// The calendar week, month and so on that lies `offset` from the one that holds `day`.
    pub fn period(self, day: NaiveDate, offset: i32) -> Option<Period> {
        let first = match self.months() {
            Some(months) => NaiveDate::from_ymd_opt(day.year(), day.month() - day.month0() % months as u32, 1)?,
            None if self == Self::Week => add_days(day, -i64::from(day.weekday().num_days_from_monday()))?,
            None => day,
        };
        Period::between(self.shift(first, offset), self.shift(first, offset + 1)?.pred_opt())
    }
}

/// The readings of a phrase, ours first.
pub struct Meaning {
    pub is_day: bool,
    pub readings: Vec<Period>,
    pub wrong_weekday: bool,
}

impl Meaning {
    pub fn periods(periods: impl IntoIterator<Item = Option<Period>>) -> Option<Self> {
        let mut readings = Vec::new();
        for period in periods.into_iter().flatten() {
            if !readings.contains(&period) {
                readings.push(period);
            }
        }
        (!readings.is_empty()).then_some(Self { is_day: false, readings, wrong_weekday: false })
    }

    pub fn days(days: impl IntoIterator<Item = Option<NaiveDate>>) -> Option<Self> {
        Some(Self { is_day: true, ..Self::periods(days.into_iter().map(|day| day.map(Period::day)))? })
    }

    /// Notes whether the date can fall on the weekday, counted from Monday, that was said with it.
    pub fn on_weekday(mut self, weekday: Option<i32>) -> Self {
        self.wrong_weekday = weekday.is_some_and(|said| self.readings.iter().all(|day| weekday_of(day.start) != said));
        self
    }
}

fn weekday_of(day: NaiveDate) -> i32 {
    day.weekday().num_days_from_monday() as i32
}

pub fn date(year: i32, month: i32, day: i32) -> Option<NaiveDate> {
    NaiveDate::from_ymd_opt(year, month.try_into().ok()?, day.try_into().ok()?)
}

/// Of something that recurs, the nearest time, and then the nearest on the other side of today.
fn nearest(today: NaiveDate, times: impl Iterator<Item = Option<Period>>) -> Vec<Period> {
    let mut times: Vec<Period> = times.flatten().collect();
    times.sort_by_key(|time| (time.distance(today), time.start < today));
    let side = |time: &Period| (time.end < today, time.start > today);
    let other = times.first().and_then(|first| times.iter().find(|time| side(time) != side(first)));
    times.first().into_iter().chain(other).copied().collect()
}

fn years(today: NaiveDate, year: Option<i32>) -> std::ops::RangeInclusive<i32> {
    year.map_or(today.year() - 1..=today.year() + 1, |year| year..=year)
}

/// "March 12", with or without its year.
pub fn month_day(today: NaiveDate, year: Option<i32>, month: i32, day: i32) -> Option<Meaning> {
    let times = years(today, year).map(|year| date(year, month, day).map(Period::day));
    Meaning::days(nearest(today, times).into_iter().map(|time| Some(time.start)))
}

/// "The 14th of next month", or with no `offset` "the 14th".
pub fn day_of_month(today: NaiveDate, offset: Option<i32>, day: i32) -> Option<Meaning> {
    let offsets = offset.map_or(-1..=1, |offset| offset..=offset);
    let times = offsets.map(|offset| Unit::Month.period(today, offset)?.start.with_day(day as u32).map(Period::day));
    Meaning::days(nearest(today, times).into_iter().map(|time| Some(time.start)))
}

/// "March" or "Q1": the `number`th such part of a year.
pub fn part_of_year(today: NaiveDate, year: Option<i32>, unit: Unit, number: i32) -> Option<Meaning> {
    let month = (number - 1) * unit.months()? + 1;
    let times = nearest(today, years(today, year).map(|year| unit.period(date(year, month, 1)?, 0)));
    let so_far = times.iter().find(|time| time.contains(today)).map(|time| Period { end: today, ..*time });
    Meaning::periods(times.into_iter().map(Some).chain([so_far]))
}

/// "Last month", "this week", "next quarter".
pub fn calendar_period(today: NaiveDate, unit: Unit, offset: i32) -> Option<Meaning> {
    let mut whole = vec![unit.period(today, offset)?];
    if unit == Unit::Week {
        let from_sunday = unit.period(today.succ_opt()?, offset)?;
        whole.extend(Period::between(from_sunday.start.pred_opt(), from_sunday.end.pred_opt()));
        whole.extend(Period::between(Some(whole[0].start), add_days(whole[0].start, 4)));
    }
    let (first, last) = (Some(whole[0].start), Some(whole[0].end));
    let partial = match offset {
        0 => vec![
            Period::between(first, Some(today)),
            Period::between(first, today.pred_opt()),
            Period::between(Some(today), last),
        ],
        _ => Vec::new(),
    };
    Meaning::periods(partial.into_iter().chain(whole.into_iter().map(Some)))
}

/// "The past 30 days", or for a positive `count` "the next 30 days".
pub fn rolling(today: NaiveDate, unit: Unit, count: i32) -> Option<Meaning> {
    let by_thirties = unit.months().and_then(|months| add_days(today, i64::from(months) * i64::from(count) * 30));
    let mut readings = Vec::new();
    for far in [unit.shift(today, count), by_thirties].into_iter().flatten() {
        let (near, edge) = (Some(today), Some(far));
        readings.extend(if count < 0 {
            [(far.succ_opt(), near), (edge, near), (edge, today.pred_opt())]
        } else {
            [(near, far.pred_opt()), (near, edge), (today.succ_opt(), edge)]
        });
    }
    if count < 0 && unit != Unit::Day {
        let start = |offset| unit.period(today, offset).map(|period| period.start);
        readings.extend([(start(count), start(0)?.pred_opt()), (start(count + 1), Some(today))]);
    }
    Meaning::periods(readings.into_iter().map(|(start, end)| Period::between(start, end)))
}

/// "Friday of next week". Weekdays count from Monday, which is 0.
pub fn weekday_in_week(today: NaiveDate, offset: i32, weekday: i32) -> Option<Meaning> {
    let from_monday = add_days(Unit::Week.period(today, offset)?.start, weekday.into());
    let from_sunday = add_days(Unit::Week.period(today.succ_opt()?, offset)?.start, ((weekday + 1) % 7 - 1).into());
    Meaning::days([from_monday, from_sunday])
}

/// The word before a weekday.
#[derive(Clone, Copy)]
pub enum Which {
    Bare,
    This,
    Coming,
    Next,
    Last,
}

pub fn weekday(today: NaiveDate, which: Which, weekday: i32) -> Option<Meaning> {
    let this_week = weekday - weekday_of(today);
    let (coming, past) = ((this_week + 6).rem_euclid(7) + 1, this_week.rem_euclid(7) - 7);
    let offsets = match which {
        Which::Bare => vec![coming, this_week, past],
        Which::This => vec![this_week.rem_euclid(7), this_week],
        Which::Coming => vec![coming],
        Which::Next => vec![this_week + 7, coming],
        Which::Last => vec![past, this_week - 7],
    };
    Meaning::days(offsets.into_iter().map(|offset| add_days(today, offset.into())))
}

pub fn weekend(today: NaiveDate, offset: i32) -> Option<Meaning> {
    let sunday = Unit::Week.period(today, offset)?.end;
    Meaning::periods([1, 2].map(|days| Period::between(add_days(sunday, -days), Some(sunday))))
}

/// "The end of last month", or its start.
pub fn edge(today: NaiveDate, unit: Unit, offset: i32, is_end: bool) -> Option<Meaning> {
    let period = unit.period(today, offset)?;
    let friday = add_days(period.start, 4).filter(|_| is_end && unit == Unit::Week);
    Meaning::days([Some(if is_end { period.end } else { period.start }), friday])
}

/// The day that lies `count` open days from another.
pub fn business_days(day: NaiveDate, count: i32, is_closed: fn(NaiveDate) -> bool) -> Option<NaiveDate> {
    let days = std::iter::successors(Some(day), |day| add_days(*day, count.signum().into())).skip(1);
    days.filter(|day| !is_closed(*day)).nth((count.unsigned_abs() as usize).checked_sub(1)?)
}

/// The `nth` week of a month, or for -1 its last. People count from the week that holds the 1st, from the first that is
/// mostly in the month, or from its first Monday.
pub fn nth_week(month: Period, nth: i32) -> Vec<Option<Period>> {
    let week = |inward: i64| match nth {
        -1 => Unit::Week.period(add_days(month.end, -inward)?, 0),
        _ => Unit::Week.period(add_days(month.start, inward)?, nth - 1),
    };
    let weeks = [0, 3, 6].map(week).into_iter().flatten();
    let by_sevens =
        Period::between(add_days(month.start, 7 * i64::from(nth - 1)), add_days(month.start, 7 * i64::from(nth) - 1));
    let cuts = |week: Period| {
        let within = Period::between(Some(week.start.max(month.start)), Some(week.end.min(month.end)));
        [Some(week), within, Period::between(Some(week.start), add_days(week.start, 4))]
    };
    weeks.flat_map(cuts).chain([by_sevens.filter(|_| nth > 0)]).collect()
}

/// "The second Tuesday", or for -1 the last. `by_week` adds the Tuesday of the second week, which may be another.
pub fn nth_weekday(month: Period, nth: i32, weekday: i32, by_week: bool) -> Vec<Option<NaiveDate>> {
    let mut all = month.start.iter_days().take_while(|day| *day <= month.end).filter(|day| weekday_of(*day) == weekday);
    let counted = if nth < 0 { all.last() } else { all.nth((nth - 1).max(0) as usize) };
    let weeks = nth_week(month, nth).into_iter().flatten().filter(|week| by_week && weekday_of(week.start) == 0);
    let in_weeks = weeks.map(|week| add_days(week.start, weekday.into()).filter(|day| month.contains(*day)));
    [counted].into_iter().chain(in_weeks).collect()
}

/// A holiday's nearest day, with the days off around it for `is_whole`.
pub fn holiday(today: NaiveDate, year: Option<i32>, name: &str, is_whole: bool) -> Option<Meaning> {
    let days = nearest(today, years(today, year).map(|year| holidays::named(name, year).map(Period::day)));
    if !is_whole {
        return Meaning::days(days.iter().map(|day| Some(day.start)));
    }
    let run = |day: NaiveDate| {
        let edge = |step| add_days(business_days(day, step, holidays::is_closed)?, (-step).into());
        [Period::between(edge(-1), edge(1)), Period::between(day.pred_opt(), day.succ_opt())]
    };
    Meaning::periods(days.iter().flat_map(|day| run(day.start)))
}
