//! Dates and periods in words, relative to the turn's day where a phrase has only one reading.

use chrono::{Datelike, NaiveDate};

use super::template::{Key, Name};
use super::writer::Writer;
use crate::base::random::Draw;
use crate::base::value::{Value, time};
use crate::engine::generate::scenario::calendar::{DAY_PHRASES, DayPhrase, Period};
use crate::engine::pack::Parameter;
use crate::engine::record::{MentionForm, Role};

/// A date without its year is the nearest such date, so one further off than this needs it.
const YEARLESS_DAYS: i64 = 170;

fn days_apart(date: NaiveDate, today: NaiveDate) -> i64 {
    (date.num_days_from_ce() - today.num_days_from_ce()).abs().into()
}

impl Writer<'_> {
    fn date_slot(&mut self, date: NaiveDate, key: &Key) -> Option<bool> {
        let (today, day) = (self.today, i64::from(date.day()));
        let days = || days_apart(date, today);
        let slots = scope!(|w|
            "month" => w.nth(name!("list.months"), date.month0() as usize),
            "short_month" => w.nth(name!("list.short_months"), date.month0() as usize),
            "month_number" => w.count(date.month().into()),
            "day" => w.count(day),
            "ordinal" => w.count(day) && w.nth(name!("list.ordinal_endings"), if day / 10 == 1 { 0 } else { day as usize % 10 }),
            "weekday" => w.nth(name!("list.weekdays"), date.weekday().num_days_from_monday() as usize),
            "year" => w.count(date.year().into()),
            "iso" => w.verbatim(&time::iso_date(date)),
            "days" => w.count(days()),
            "days_word" => w.number_word(days()),
            "day_count" => w.day_count(days()),
            "weeks" => w.count(days() / 7),
            "weeks_word" => w.number_word(days() / 7),
            "one_week" => days() == 7,
            "far" => w.gives_years || days() > YEARLESS_DAYS,
            "pointing" => w.is_muted,
            // No month has this number, so digits alone cannot be misread.
            "late" => day > 12,
            "day_first" => w.is_user && (w.persona.habits / 8).is_multiple_of(10),
        );
        let slots: super::writer::Scope = slots;
        slots(self, key)
    }

    /// The locale's own word for so many days, such as 이틀.
    pub(super) fn day_count(&mut self, days: i64) -> bool {
        self.nth(name!("list.days"), days as usize)
    }

    pub(super) fn spelled_date(&mut self, date: NaiveDate) -> bool {
        self.has_needed_year |= days_apart(date, self.today) > YEARLESS_DAYS;
        // Nobody moves "the May 8 one" to "the 14th of next month".
        self.spelled_dates |= self.is_muted;
        self.habitually(name!("date.absolute"), &|w, key| w.date_slot(date, key))
    }

    /// Writes all dates with their years if one needs it, since the others would seem to lie in another.
    pub(super) fn with_years_alike(&mut self, write: impl Fn(&mut Self) -> bool) -> bool {
        let start = self.draft.len();
        self.has_needed_year = false;
        let mut written = write(self);
        if written && self.has_needed_year {
            self.draft.truncate(start);
            self.gives_years = true;
            written = write(self);
            self.gives_years = false;
        }
        written
    }

    /// A way to name a date that suits the recipe and the rest of the turn.
    fn day_phrase(&mut self, parameter: &Parameter, date: NaiveDate, on: bool) -> (DayPhrase, &'static str) {
        let (today, (absolute, absolute_name, _)) = (self.today, DAY_PHRASES[0]);
        if !self.is_user || self.in_topic || self.spelled_dates {
            return (absolute, absolute_name);
        }
        // Nobody stays "from 3 days from now" or "until 9 days from now".
        let suits = |phrase: DayPhrase| {
            on && parameter.after.is_none() || !matches!(phrase, DayPhrase::InDays | DayPhrase::InWeeks)
        };
        let open = DAY_PHRASES
            .iter()
            .zip(&self.recipe.day_weights)
            .filter(|((phrase, ..), _)| suits(*phrase) && phrase.names(date, today));
        // The date was drawn to suit a phrase, so one that fits is seldom passed over.
        let open = open.map(|(day, weight)| (day, if day.0 == DayPhrase::Absolute { weight / 12.0 } else { *weight }));
        let (phrase, name, _) = self.random.weighted(open).unwrap_or(&DAY_PHRASES[0]);
        (*phrase, name)
    }

    /// With `on`, the phrase comes with its preposition, if it takes one.
    fn with_preposition(&mut self, table: Name, phrase: &str, on: bool, write: &dyn Fn(&mut Self) -> bool) -> bool {
        let slots = scope!(|w| "value" => write(w));
        match on.then(|| self.lexicon.rule(table.and(phrase))).flatten() {
            Some(rule) => self.expand(rule, slots),
            None => write(self),
        }
    }

    /// A date as an argument, with its mention. `slip` is what the user says first, by mistake.
    pub(super) fn date(&mut self, parameter: &Parameter, date: NaiveDate, slip: Option<NaiveDate>, on: bool) -> bool {
        let (mut phrase, mut name) = self.day_phrase(parameter, date, on);
        if slip.is_some_and(|slip| !phrase.names(slip, self.today)) {
            (phrase, name, _) = DAY_PHRASES[0];
        }
        self.spelled_dates |= phrase == DayPhrase::Absolute && !self.in_topic;
        let one = |w: &mut Self, date: NaiveDate, role: Role| {
            let start = w.draft.len();
            w.habitually(name!("date.").and(name), scope!(|w, key| "on" => on; else w.date_slot(date, key)))
                && w.mention(start, &parameter.name, &Value::Date(date), role, Some(MentionForm::Phrase(name.into())))
        };
        self.with_preposition(name!("date_on."), name, on, &|w| match slip {
            Some(slip) => w.say(
                name!("value.slip"),
                scope!(|w| "wrong" => one(w, slip, Role::Superseded), "right" => one(w, date, Role::Used)),
            ),
            None => one(w, date, Role::Used),
        })
    }

    /// A period, with a mention for each of its two parameters.
    pub(super) fn period(&mut self, ends: [(&Parameter, &Value); 2], period: Period, on: bool) -> bool {
        let [Some(first), Some(last)] = ends.map(|(_, value)| value.as_date()) else { return false };
        let period = if self.is_user { period } else { Period::Explicit };
        let mention = |w: &mut Self, start: usize, end: usize, form: &str| {
            w.mention(start, &ends[end].0.name, ends[end].1, Role::Used, Some(MentionForm::Phrase(form.into())))
        };
        if first == last && period == Period::Explicit {
            let form = DAY_PHRASES[0].1;
            return self.with_preposition(name!("date_on."), form, on, &|w| {
                let start = w.draft.len();
                w.spelled_date(first) && [1, 0].into_iter().all(|end| mention(w, start, end, form))
            });
        }
        let end = |w: &mut Self, end: usize, date: NaiveDate| {
            let start = w.draft.len();
            w.spelled_date(date) && mention(w, start, end, DAY_PHRASES[0].1)
        };
        self.with_preposition(name!("period_on."), period.name(), on, &|w| {
            let start = w.draft.len();
            let slots = scope!(|w, key|
                "on" => on,
                "from" => end(w, 0, first),
                "to" => end(w, 1, last),
                "days" => w.count((last - first).num_days() + 1)
                ; else w.date_slot(first, key));
            w.say(name!("period.").and(period.name()), slots)
                && (period == Period::Explicit || [1, 0].into_iter().all(|end| mention(w, start, end, period.name())))
        })
    }
}
