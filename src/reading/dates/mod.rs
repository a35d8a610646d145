//! Finds date and period phrases in English and Korean text, and resolves them against a day.
//!
//! It shares nothing with the code that words dates, so that it can check that code.
//!
//! Each phrase has one reading by our conventions: weeks run from Monday to Sunday, "the past N days" is N days that
//! end today, "this month" runs from its first day to today, and a date without a year is the nearest such date. It
//! also carries the other readings that a reasonable person might mean.

mod calendar;
mod compound;
mod english;
mod holidays;
mod korean;
mod numeric;

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use chrono::{Datelike, NaiveDate};
use regex::{Captures, Regex, RegexSet};

pub use calendar::Period;
use calendar::{Meaning, Unit};

use crate::reading::numbers::{COUNT, count};

/// Words that name a day or a period.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Phrase {
    /// Its bytes in the text.
    pub span: Range<usize>,
    pub form: Form,
    /// It names one day, not a period (which may be one day long).
    pub is_day: bool,
    /// Never empty. The first follows our conventions.
    pub readings: Vec<Period>,
    /// It ends a range that the phrase before it starts: "from March 3 to *9*".
    pub ends_range: bool,
    /// It gives a weekday on which the date does not fall.
    pub wrong_weekday: bool,
    /// It counts from a day or period that it names itself: "the day before next Friday".
    pub is_compound: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// "Yesterday", "last quarter".
    Relative,
    /// "March 12", "Q1 2026".
    Explicit,
    /// It may be no date at all: "3/4", "the 2nd".
    Doubtful,
}

impl Phrase {
    /// What the phrase means by our conventions.
    pub fn meaning(&self) -> Period {
        self.readings[0]
    }

    fn new(span: Range<usize>, form: Form, meaning: Meaning) -> Self {
        let Meaning { is_day, readings, wrong_weekday } = meaning;
        Self { span, form, is_day, readings, ends_range: false, wrong_weekday, is_compound: false }
    }
}

type Resolve = fn(&Found, NaiveDate) -> Option<Meaning>;

/// A pattern over text in lower case, and what a match means. A space stands for optional white space.
struct Rule {
    pattern: String,
    /// Most rules never match, and so are never compiled alone.
    compiled: OnceLock<Regex>,
    form: Form,
    resolve: Resolve,
}

impl Rule {
    fn new(form: Form, pattern: &str, resolve: Resolve) -> Self {
        Self { pattern: pattern.into(), compiled: OnceLock::new(), form, resolve }
    }
}

/// The rules of one script, and a search for all of them at once.
struct Rules(Vec<Rule>, RegexSet);

impl Rules {
    fn new(rules: Vec<Rule>) -> Self {
        let set = RegexSet::new(rules.iter().map(|rule| spelled_out(&rule.pattern))).expect("fixed patterns");
        Self(rules, set)
    }
}

fn spelled_out(pattern: &str) -> String {
    pattern.replace(' ', r"\s*").replace(r"\d", "[0-9]").replace(r"\b", r"(?-u:\b)")
}

fn compile(pattern: &str) -> Regex {
    Regex::new(&spelled_out(pattern)).expect("a fixed pattern")
}

/// The named groups of one match.
struct Found<'t>(Captures<'t>);

impl Found<'_> {
    /// Empty where the group took no part.
    fn text(&self, group: &str) -> &str {
        self.0.name(group).map_or("", |found| found.as_str())
    }

    fn has(&self, group: &str) -> bool {
        !self.text(group).is_empty()
    }

    fn number(&self, group: &str) -> Option<i32> {
        count(self.text(group))
    }
}

/// The rules that match somewhere in a text.
fn rules_for(text: &str) -> impl Iterator<Item = &'static Rule> {
    static RULES: [LazyLock<Rules>; 3] = [
        LazyLock::new(|| Rules::new(numeric::rules())),
        LazyLock::new(|| Rules::new(english::rules())),
        LazyLock::new(|| Rules::new(korean::rules())),
    ];
    let scripts: [fn(char) -> bool; 3] = [|c| c.is_ascii_digit(), |c| c.is_ascii_lowercase(), is_hangul];
    let written = RULES.iter().zip(scripts).filter(move |(_, script)| text.contains(*script));
    written.flat_map(move |(rules, _)| rules.1.matches(text).into_iter().map(|at| &rules.0[at]))
}

/// The phrases of a text, in order. Of two that overlap, the earlier and then the longer one is taken.
pub fn find(text: &str, today: NaiveDate) -> Vec<Phrase> {
    // Only ASCII changes case, so that spans hold for the original.
    let text = text.to_ascii_lowercase();
    let mut candidates = Vec::new();
    for rule in rules_for(&text) {
        for captures in rule.compiled.get_or_init(|| compile(&rule.pattern)).captures_iter(&text) {
            // A group named `it` is the phrase, and the rest of the match is only its setting.
            let whole = captures.name("it").unwrap_or_else(|| captures.get_match());
            let start = whole.end() - whole.as_str().trim_start().len();
            let span = start..start + whole.as_str().trim().len();
            if stands_alone(&text, &span) {
                let meaning = (rule.resolve)(&Found(captures), today);
                candidates.extend(meaning.map(|meaning| Phrase::new(span, rule.form, meaning)));
            }
        }
    }
    candidates.sort_by_key(|phrase| (phrase.span.start, std::cmp::Reverse(phrase.span.end)));

    let mut phrases: Vec<Phrase> = Vec::new();
    let mut candidates = candidates.into_iter().peekable();
    while let Some(phrase) = candidates.next() {
        if phrases.last().is_some_and(|last| phrase.span.start < last.span.end) {
            continue;
        }
        let mut phrase = compound::extend(&text, phrase);
        // "Last Friday" is no phrase of its own in "the last Friday of June".
        while phrases.pop_if(|last| last.span.end > phrase.span.start).is_some() {}
        if let Some(last) = phrases.last() {
            let between = &text[last.span.end..phrase.span.start];
            phrase.ends_range = !last.ends_range && joins(between, &text[..last.span.start]);
            // In "from Monday of last week to Friday", the Friday is the one after that Monday.
            if phrase.ends_range && last.is_day && is_bare_weekday(&text[phrase.span.clone()]) {
                let weekday = phrase.meaning().start.weekday().num_days_from_monday() as i32;
                let after = |start: &Period| calendar::weekday(start.start, calendar::Which::Coming, weekday);
                phrase.readings.splice(..0, last.readings.iter().filter_map(after).flat_map(|day| day.readings));
            }
        }
        while candidates.next_if(|next| next.span.start < phrase.span.end).is_some() {}
        let next = candidates.peek().filter(|next| next.form != Form::Doubtful);
        let limit = next.map_or(text.len(), |next| next.span.start);
        let end = short_end(&text, &phrase).filter(|end| end.span.end <= limit);
        phrases.push(phrase);
        phrases.extend(end);
    }
    phrases
}

/// Whether a match is neither part of a longer word nor of an id such as `INV-2026-03-01`.
fn stands_alone(text: &str, span: &Range<usize>) -> bool {
    let (before, inside, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let in_code = |mut outward: Box<dyn Iterator<Item = char> + '_>| match outward.next() {
        Some('-' | '_' | '#') => outward.next().is_some_and(|next| next.is_ascii_alphabetic()),
        next => next.is_some_and(|next| next.is_ascii_alphanumeric()),
    };
    let is_ascii = |c: char| c.is_ascii_alphanumeric();
    !(inside.starts_with(|c: char| c.is_ascii_digit()) && in_code(Box::new(before.chars().rev()))
        || inside.starts_with(is_ascii) && before.ends_with(|c: char| is_ascii(c) || c == '_')
        || inside.ends_with(is_ascii) && after.starts_with(|c: char| is_ascii(c) || c == '_')
        || inside.starts_with(is_hangul) && before.ends_with(is_hangul) && !before.ends_with("부터")
        || inside.ends_with(is_hangul) && after.starts_with(|c| is_hangul(c) && !korean::SUFFIXES.contains(c)))
}

/// Whether a phrase in lower case is a weekday alone, which may lie in any week that is being spoken of.
pub fn is_bare_weekday(words: &str) -> bool {
    static BARE: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^(?:[월화수목금토일]요일|(?:mon|tues|wednes|thurs|fri|satur|sun)day)$"));
    BARE.is_match(words)
}

pub fn is_hangul(c: char) -> bool {
    ('가'..='힣').contains(&c)
}

const JOINERS: [&str; 11] = ["to", "through", "thru", "until", "till", "-", "–", "—", "~", "부터", "에서"];

fn joins(between: &str, before: &str) -> bool {
    JOINERS.contains(&between.trim()) || between.trim() == "and" && before.trim_end().ends_with("between")
}

/// The end of a range that leaves out the month: "March 3 to 9", "3월 1일부터 15일까지".
fn short_end(text: &str, first: &Phrase) -> Option<Phrase> {
    static TAIL: LazyLock<Regex> = LazyLock::new(|| {
        let joiners = JOINERS.join("|");
        Regex::new(&format!(r"^\s*({joiners}|and)\s*((?:the )?([0-9]{{1,2}})(?:st|nd|rd|th|일)?)(?:,? ([0-9]{{4}}))?"))
            .expect("a fixed pattern")
    });
    static COUNTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^(?:[0-9a-z:/%]|[.,-][0-9]|\s*(?:[ap]\.?m|day|night|week|month|people|[월시박주개명건간]|동안|뒤|후|전))",
        )
        .expect("a fixed pattern")
    });
    let tail = TAIL.captures(&text[first.span.end..]).filter(|_| first.is_day && !first.ends_range)?;
    let words = tail.get(2)?;
    let span = first.span.end + words.start()..first.span.end + words.end();
    let is_bare = words.len() == tail[3].len();
    if !joins(&tail[1], &text[..first.span.start])
        || COUNTED.is_match(&text[span.end..])
        || is_bare && first.form == Form::Relative
    {
        return None;
    }
    let day: u32 = tail[3].parse().ok()?;
    let year: Option<i32> = tail.get(4).and_then(|year| year.as_str().parse().ok());
    let ends = first.readings.iter().filter(|start| year.is_none_or(|year| year == start.start.year())).map(|start| {
        Unit::Month.period(start.start, i32::from(day < start.start.day())).and_then(|month| month.start.with_day(day))
    });
    Some(Phrase { ends_range: true, ..Phrase::new(span, first.form, Meaning::days(ends)?) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Tuesday.
    const TODAY: &str = "2026-03-10";

    fn read(text: &str, today: &str) -> String {
        let phrases = find(text, today.parse().unwrap());
        phrases.iter().map(|phrase| phrase.meaning().to_string()).collect::<Vec<_>>().join(" ")
    }

    fn assert_reads(table: &str) {
        let wrong: Vec<String> = table
            .lines()
            .filter_map(|line| line.split_once('='))
            .filter(|(text, meaning)| read(text, TODAY) != meaning.trim())
            .map(|(text, _)| format!("{text}= {}", read(text, TODAY)))
            .collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    #[test]
    fn english_phrases_resolve_by_our_conventions() {
        assert_reads(
            "Today = 2026-03-10
             the day after tomorrow = 2026-03-12
             the day before yesterday = 2026-03-08
             in three days = 2026-03-13
             in 2 weeks = 2026-03-24
             twenty-one days from now = 2026-03-31
             a week ago = 2026-03-03
             a week from tomorrow = 2026-03-18
             this Friday = 2026-03-13
             this coming Monday = 2026-03-16
             on Tuesday = 2026-03-17
             Friday of next week = 2026-03-20
             next week on Friday = 2026-03-20
             last Tuesday = 2026-03-03
             last Monday = 2026-03-09
             Thursday, March 12th = 2026-03-12
             Dec. 28 = 2025-12-28
             the 3rd of April 2027 = 2027-04-03
             the twenty-first of May = 2026-05-21
             12 Mar 2026 = 2026-03-12
             3/12/2026 = 2026-03-12
             25.03.2026 = 2026-03-25
             2026/3/5 = 2026-03-05
             2026-03-12T09:00:00 = 2026-03-12
             the 14th of next month = 2026-04-14
             the end of last month = 2026-02-28
             last week = 2026-03-02~2026-03-08
             this week = 2026-03-09~2026-03-10
             last month = 2026-02-01~2026-02-28
             last quarter = 2025-10-01~2025-12-31
             year to date = 2026-01-01~2026-03-10
             the past 30 days = 2026-02-09~2026-03-10
             the last two weeks = 2026-02-25~2026-03-10
             the next 7 days = 2026-03-10~2026-03-16
             in January = 2026-01-01~2026-01-31
             November 2025 = 2025-11-01~2025-11-30
             Q1 2026 = 2026-01-01~2026-03-31
             from the 7th of March through the 13th of April = 2026-03-07 2026-04-13
             they need to last nine days or less =
             a week ago today = 2026-03-03
             in exactly four weeks = 2026-04-07
             on 3 July. Second thing = 2026-07-03
             the third quarter of last year = 2025-07-01~2025-09-30
             the first half of 2025 = 2025-01-01~2025-06-30
             from March 3 to 9 = 2026-03-03 2026-03-09
             between March 28 and the 2nd = 2026-03-28 2026-04-02
             March 3 to 9 April = 2026-03-03 2026-04-09",
        );
    }

    #[test]
    fn korean_phrases_resolve_by_our_conventions() {
        assert_reads(
            "어제랑 오늘 = 2026-03-09 2026-03-10
             내일모레 = 2026-03-12
             그저께요 = 2026-03-08
             사흘 뒤에 = 2026-03-13
             열흘 전 = 2026-02-28
             2주 후 = 2026-03-24
             일주일 뒤 = 2026-03-17
             다음 주 금요일 = 2026-03-20
             이번주 월요일 = 2026-03-09
             지난 금요일 = 2026-03-06
             다음 달 14일 = 2026-04-14
             지난달 말일 = 2026-02-28
             2026년 3월 12일(목) = 2026-03-12
             작년 12월 3일 = 2025-12-03
             1980년 3월 14일생 = 1980-03-14
             85년 3월 14일생입니다 = 1985-03-14
             2026. 3. 5. = 2026-03-05
             지난달 = 2026-02-01~2026-02-28
             지지난주 = 2026-02-23~2026-03-01
             지난 분기의 = 2025-10-01~2025-12-31
             이번 달 = 2026-03-01~2026-03-10
             올해 = 2026-01-01~2026-03-10
             작년 4분기 = 2025-10-01~2025-12-31
             2025년 하반기 = 2025-07-01~2025-12-31
             최근 30일간 = 2026-02-09~2026-03-10
             최근 석 달 = 2025-12-11~2026-03-10
             지난 보름 동안 = 2026-02-24~2026-03-10
             2월 한 달 = 2026-02-01~2026-02-28
             3월 1일부터 15일까지 = 2026-03-01 2026-03-15
             4월 1일부터 5일간 = 2026-04-01
             2026-02-01부터 2026-02-10까지 = 2026-02-01 2026-02-10",
        );
    }

    #[test]
    fn a_phrase_may_count_from_another_or_pick_a_part_of_it() {
        assert_reads(
            "다음 주 금요일 전날 = 2026-03-19
             다음주 목요일 이틀 전으로 = 2026-03-17
             다음 달 말일 전날로 = 2026-04-29
             모레 다음 날 = 2026-03-13
             4월 3일로부터 2주 뒤 = 2026-04-17
             다음 달 첫째 주 월요일에 = 2026-04-06
             이번 달 마지막 금요일 = 2026-03-27
             5월 두 번째 화요일 = 2026-05-12
             다음 달 마지막 주 화요일 하루 전 = 2026-04-27
             셋째 주 수요일 = 2026-03-18
             2주 뒤 금요일 = 2026-03-27
             4월 15일이 있는 주 금요일 = 2026-04-17
             6월 12일 다음 영업일에 = 2026-06-15
             3영업일 뒤 = 2026-03-13
             올해 9월 23일부터 영업일 기준 이틀 후 = 2026-09-29
             5월 마지막 영업일 = 2026-05-29
             올해 추석 전날 = 2026-09-24
             올해 추석 연휴 끝나고 첫 영업일 = 2026-09-28
             지지난주 월요일부터 금요일까지 = 2026-02-23 2026-02-27
             말일 전날 = 2026-03-30
             6월 말까지 = 2026-06-30
             이번 분기 마지막 날 = 2026-03-31
             4월 중순 = 2026-04-11~2026-04-20
             유월 십오 일 = 2026-06-15
             6월 말고 7월 = 2026-06-01~2026-06-30 2026-07-01~2026-07-31
             오늘 다음 주 월요일 일정 잡아 줘 = 2026-03-10 2026-03-16
             the day before next Friday = 2026-03-19
             two days after April 3 = 2026-04-05
             the last Friday of next month = 2026-04-24
             the first Monday in June = 2026-06-01
             the next business day after June 12 = 2026-06-15
             for three days after April 3 = 2026-04-03",
        );
    }

    #[test]
    fn ids_and_lookalike_words_are_not_dates() {
        assert_reads(
            "INV-2026-03-01 =
             지난 주문 내역 =
             안내일정 =
             this may help =
             I sat in the sun =
             February 30, 2026 =
             3개월 할부 =
             the second one =",
        );
    }

    #[test]
    fn readings_cross_year_ends_and_leap_days() {
        assert_eq!(read("last month", "2024-03-31"), "2024-02-01~2024-02-29");
        assert_eq!(read("January 2", "2025-12-30"), "2026-01-02");
        assert_eq!(read("다음 주 월요일", "2025-12-28"), "2025-12-29");
        assert_eq!(read("February 29", "2027-12-01"), "2028-02-29");
    }

    #[test]
    fn other_reasonable_readings_are_kept() {
        let has = |text: &str, reading: &str| {
            find(text, TODAY.parse().unwrap())[0].readings.iter().any(|period| period.to_string() == reading)
        };
        assert!(has("최근 30일", "2026-02-08~2026-03-10"));
        assert!(has("this month", "2026-03-01~2026-03-31"));
        assert!(has("next Friday", "2026-03-13"));
        assert!(!has("yesterday", "2026-03-08"));
    }

    #[test]
    fn a_weekday_is_checked_against_its_date() {
        let wrong = |text| find(text, TODAY.parse().unwrap())[0].wrong_weekday;
        assert!(wrong("Friday, March 12, 2026") && wrong("3월 12일(금)"));
        assert!(!wrong("Thursday, March 12") && !wrong("3월 12일 목요일"));
    }
}
