//! Phrases that count from another, or pick a part of it: 다음 주 금요일 전날, "the last Friday of June".

use std::sync::LazyLock;

use chrono::NaiveDate;

use super::Form::{self, Relative};
use super::calendar::{self, Meaning, Period, Unit};
use super::holidays::{is_closed, is_weekend};
use super::korean::{self, NTH, WEEKDAY};
use super::{COUNT, Found, Phrase, compile, english, is_hangul};

/// The phrase that is counted from.
struct Base<'b> {
    phrase: &'b Phrase,
    words: &'b str,
}

type Resolve = fn(&Found, &Base) -> Option<Meaning>;

impl Base<'_> {
    /// Each reading, moved on from its end or back from its start.
    fn moved(&self, is_back: bool, step: impl Fn(NaiveDate) -> Option<NaiveDate>) -> Option<Meaning> {
        Meaning::days(self.phrase.readings.iter().map(|days| step(if is_back { days.start } else { days.end })))
    }

    fn shifted(&self, unit: Unit, count: i32) -> Option<Meaning> {
        self.moved(count < 0, |day| unit.shift(day, count))
    }

    /// The whole weeks, months or the like that it names. "This month" is otherwise read as ending today.
    fn wholes(&self) -> Option<(Unit, Vec<Period>)> {
        let ends = |words: &[&str]| words.iter().any(|word| self.words.ends_with(word));
        let unit = match () {
            () if self.phrase.is_day => return None,
            () if ends(&["분기", "quarter"]) => Unit::Quarter,
            () if ends(&["반기"]) => Unit::Half,
            () if ends(&["주", "week"]) => Unit::Week,
            () if ends(&["년", "해", "year"]) => Unit::Year,
            () => Unit::Month,
        };
        let own = self
            .phrase
            .readings
            .iter()
            .filter_map(|days| unit.period(days.start, 0).filter(|it| it.contains(days.end)));
        Some((unit, own.collect()))
    }

    fn months(&self) -> Option<Vec<Period>> {
        self.wholes().filter(|(unit, _)| *unit == Unit::Month).map(|(_, months)| months)
    }

    /// The first or last day of a period on which offices are open.
    fn open_edge(&self, is_last: bool, closed: fn(NaiveDate) -> bool) -> Option<Meaning> {
        let edge = |days: &Period| match is_last {
            true => calendar::business_days(days.end.succ_opt()?, -1, closed),
            false => calendar::business_days(days.start.pred_opt()?, 1, closed),
        };
        Meaning::days(self.wholes()?.1.iter().map(edge))
    }

    /// The nearest such weekday before or after it.
    fn weekday(&self, is_back: bool, weekday: i32) -> Option<Meaning> {
        let which = if is_back { calendar::Which::Last } else { calendar::Which::Coming };
        self.moved(is_back, |day| Some(calendar::weekday(day, which, weekday)?.readings[0].start))
    }

    /// "Today" is said before any phrase, so only a day that is named is counted from by weeks.
    fn is_named(&self) -> bool {
        self.phrase.form != Relative || self.words.ends_with("연휴")
    }

    fn is_day_or_holidays(&self) -> bool {
        self.phrase.is_day || self.words.ends_with("연휴") || self.words.ends_with("주말")
    }
}

fn signed(found: &Found, count: i32) -> i32 {
    if found.has("back") { -count } else { count }
}

fn business(found: &Found, base: &Base) -> Option<Meaning> {
    let count = signed(found, korean::count(found).unwrap_or(1));
    base.moved(count < 0, |day| calendar::business_days(day, count, is_closed)).filter(|_| base.is_day_or_holidays())
}

/// What may follow a Korean phrase.
fn tails() -> Vec<(String, Resolve)> {
    let (length, way) = (korean::length(), "(?:뒤|후|(?<back>전|앞))");
    vec![
        (format!(r"{NTH} (?<week>주차?)?의? {WEEKDAY}"), |found, base| {
            let (nth, weekday) = (korean::nth(found)?, korean::weekday_after(found)?);
            Meaning::days(
                base.months()?
                    .into_iter()
                    .flat_map(|month| calendar::nth_weekday(month, nth, weekday, found.has("week"))),
            )
        }),
        (format!(r"{NTH} 주차?"), |found, base| {
            let nth = korean::nth(found)?;
            Meaning::periods(base.months()?.into_iter().flat_map(|month| calendar::nth_week(month, nth)))
        }),
        (r"(?:첫 (?:번째)?|(?<last>마지막)) (?:영업일|근무일|평일)".into(), |found, base| {
            base.open_edge(found.has("last"), is_closed)
        }),
        (
            r"(?<last>말일|마지막 날)|첫 날|초하루|(?<end>말)(?:까지|자|로| 기준)".into(),
            |found, base| {
                let is_end = found.has("last") || found.has("end");
                Meaning::days(base.wholes()?.1.iter().map(|days| Some(if is_end { days.end } else { days.start })))
            },
        ),
        (r"(?<part>초순|상순|중순|하순)".into(), |found, base| {
            let spans: &[(i32, i32)] = match found.text("part") {
                "중순" => &[(10, 19), (10, 14)],
                "하순" => &[(20, 30)],
                _ => &[(0, 9)],
            };
            let part = |month: Period, (first, last): (i32, i32)| {
                Some(Period {
                    start: Unit::Day.shift(month.start, first)?,
                    end: Unit::Day.shift(month.start, last)?.min(month.end),
                })
            };
            Meaning::periods(
                base.months()?.into_iter().flat_map(|month| spans.iter().map(move |span| part(month, *span))),
            )
        }),
        (
            r"(?:지나고|끝나고|이후|후)? (?:바로|그)? (?:다음|첫|익|(?<back>직전|이전|전)) (?:영업일|근무일|평일)"
                .into(),
            business,
        ),
        (format!(r"(?<count>{COUNT}) 영업일 (?:{way}|이내|째)"), business),
        (
            format!(r"영업일 (?:기준)?(?:으?로)? (?:(?<days>{})|(?<count>{COUNT}) 일) (?:{way}|이내|째)", korean::DAYS),
            business,
        ),
        (
            r"(?:끝나고|끝난)? (?:바로|그)? (?:(?<two>전전|다다음) 날|(?:전|다음|이튿|뒷) 날|전일|익일)".into(),
            |found, base| {
                let days = if found.has("two") { 2 } else { 1 };
                base.shifted(Unit::Day, if found.0[0].contains('전') { -days } else { days })
                    .filter(|_| base.is_day_or_holidays())
            },
        ),
        (r"당일".into(), |_, base| {
            base.shifted(Unit::Day, 0).filter(|_| base.phrase.form == Form::Doubtful && base.phrase.is_day)
        }),
        (format!(r"(?:딱|정확히)? {length} {way}"), |found, base| {
            base.shifted(korean::unit(found), signed(found, korean::count(found)?))
                .filter(|_| base.is_day_or_holidays())
        }),
        (
            format!(r"(?:[이가]? (?:있는|속한|낀)|그|(?:그|끝나고)? (?:(?<next>다음)|(?<back>전))) 주 {WEEKDAY}"),
            |found, base| {
                let (weeks, weekday) =
                    (signed(found, i32::from(found.has("next") || found.has("back"))), korean::weekday_after(found)?);
                let meanings = base
                    .phrase
                    .readings
                    .iter()
                    .filter_map(|days| calendar::weekday_in_week(days.start, weeks, weekday));
                Meaning::periods(meanings.flat_map(|it| it.readings).map(Some))
                    .map(|meaning| Meaning { is_day: true, ..meaning })
                    .filter(|_| base.is_named() && base.is_day_or_holidays())
            },
        ),
        (
            format!(r"(?:(?<back>직전|바로 전)|직후|(?:지나고|끝나고|이후|후|다음) (?:첫 (?:번째)?)?) {WEEKDAY}"),
            |found, base| {
                base.weekday(found.has("back"), korean::weekday_after(found)?)
                    .filter(|_| base.is_named() && base.is_day_or_holidays())
            },
        ),
    ]
}

/// What may come before an English one.
fn heads() -> Vec<(String, Resolve)> {
    let (way, weekday) = (r"(?:after|following|(?<back>before|prior to))", english::WEEKDAY);
    let nth = r"(?:the )?(?:(?<nth>first|second|third|fourth|[1-4](?:st|nd|rd|th))|last)";
    vec![
        (format!(r"{nth} {weekday} (?:of|in)"), |found, base| {
            let (nth, weekday) = (found.number("nth").unwrap_or(-1), english::weekday(found)?);
            Meaning::days(
                base.months()?.into_iter().flat_map(|month| calendar::nth_weekday(month, nth, weekday, false)),
            )
        }),
        (r"(?:the )?(?:first|(?<last>last)) (?:business|working) day (?:of|in)".into(), |found, base| {
            base.open_edge(found.has("last"), is_weekend)
        }),
        (format!(r"(?:the (?:next|first|last)?|(?<count>{COUNT})) (?:business|working) days? {way}"), |found, base| {
            let count = signed(found, found.number("count").unwrap_or(1));
            base.moved(count < 0, |day| calendar::business_days(day, count, is_weekend)).filter(|_| base.phrase.is_day)
        }),
        (
            format!(
                r"(?<span>(?:for|within|the|first|next|last) )?(?:the day|(?<count>{COUNT}|a) (?:day|(?<week>week))s?) {way}"
            ),
            |found, base| {
                let (unit, count) =
                    (if found.has("week") { Unit::Week } else { Unit::Day }, found.number("count").unwrap_or(1));
                base.shifted(unit, signed(found, count))
                    .filter(|_| base.phrase.is_day && !(found.has("span") && found.has("count")))
            },
        ),
        (format!(r"the {weekday} {way}"), |found, base| {
            base.weekday(found.has("back"), english::weekday(found)?).filter(|_| base.phrase.is_day)
        }),
    ]
}

fn compiled(rules: Vec<(String, Resolve)>, before: &str, after: &str) -> Vec<(regex::Regex, Resolve)> {
    rules.into_iter().map(|(pattern, resolve)| (compile(&format!("{before}(?:{pattern}){after}")), resolve)).collect()
}

fn grown(span: std::ops::Range<usize>, meaning: Meaning) -> Phrase {
    Phrase { is_compound: true, ..Phrase::new(span, Relative, meaning) }
}

fn with_tail(text: &str, phrase: &Phrase) -> Option<Phrase> {
    static TAILS: LazyLock<Vec<(regex::Regex, Resolve)>> =
        LazyLock::new(|| compiled(tails(), r"^(?:의|보다|(?<from>부터|에서)|으?로부터|[을를]? 기준(?:으로)?)? ", ""));
    let rest = &text[phrase.span.end..text.floor_char_boundary(phrase.span.end + REACH)];
    let base = Base { phrase, words: &text[phrase.span.clone()] };
    rest.contains(is_hangul).then(|| &*TAILS)?.iter().find_map(|(pattern, resolve)| {
        let found = Found(pattern.captures(rest)?);
        let end = found.0.name("end").unwrap_or_else(|| found.0.get_match()).end();
        let after = &rest[end..];
        // 금요일부터 다음 날까지 is a range.
        let is_other = after.starts_with(|c| is_hangul(c) && !korean::SUFFIXES.contains(c))
            || found.has("from") && after.trim_start().starts_with("까지")
            || rest[..end].contains('\n');
        Some(grown(phrase.span.start..phrase.span.end + end, resolve(&found, &base).filter(|_| !is_other)?))
    })
}

fn with_head(text: &str, phrase: &Phrase) -> Option<Phrase> {
    static HEADS: LazyLock<Vec<(regex::Regex, Resolve)>> = LazyLock::new(|| compiled(heads(), r"\b", " $"));
    let start = text.floor_char_boundary(phrase.span.start.saturating_sub(REACH));
    let (before, base) = (&text[start..phrase.span.start], Base { phrase, words: &text[phrase.span.clone()] });
    (before.contains("day") || before.contains("week")).then(|| &*HEADS)?.iter().find_map(|(pattern, resolve)| {
        let found = Found(pattern.captures(before)?);
        let first = found.0.name("span").map_or(found.0.get_match().start(), |word| word.end());
        Some(grown(start + first..phrase.span.end, resolve(&found, &base)?))
    })
}

/// How many bytes around a phrase may belong to it.
const REACH: usize = 90;

/// The phrase with all the words around it that move it.
pub fn extend(text: &str, mut phrase: Phrase) -> Phrase {
    while let Some(longer) = with_tail(text, &phrase).or_else(|| with_head(text, &phrase)) {
        phrase = longer;
    }
    phrase
}
