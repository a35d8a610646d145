//! The values that a text names: ids, numbers, dates, times and quotations.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{NaiveDate, Timelike};
use regex::{Captures, Regex};
use serde_json::Value as Json;

use crate::base::value::time::{local_time, parse_compact_date, parse_time};
use crate::reading::dates::{self, Period, Phrase, is_hangul};
use crate::reading::numbers;

/// A value, whatever its spelling. Text is in lower case, without spaces or punctuation.
#[derive(Debug, Clone, PartialEq)]
pub enum Fact {
    Id(String),
    Number(f64),
    Days(Period),
    /// Seconds since midnight.
    Time(u32),
    Words(String),
    Truth(bool),
}

/// A part of a text that names a value.
#[derive(Debug)]
pub struct Atom {
    pub span: Range<usize>,
    /// What it may mean, likeliest first.
    pub facts: Vec<Fact>,
}

pub struct Passage {
    pub original: String,
    /// Only ASCII has changed case, so that spans hold for the original.
    pub text: String,
    pub phrases: Vec<Phrase>,
    pub atoms: Vec<Atom>,
    /// Numbers that are part of something else, as in "the past 30 days".
    inner_numbers: Vec<f64>,
}

macro_rules! pattern {
    ($name:ident = $pattern:expr) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new(&$pattern).expect("a fixed pattern"));
    };
}

pattern!(
    CODE = r"[0-9]{2,4}(?:[가나다라마바사고구노도드르므부카타하허후형][가-힣]?)[0-9]{3,}|[a-z0-9]+(?:[-_.@][a-z0-9]+)*"
);
pattern!(QUOTE = r#""([^"\n]+)"|“([^”\n]+)”|‘([^’\n]+)’|「([^」\n]+)」|(?:^|[^a-z0-9…])'([^'\n]+)'"#);
pattern!(
    TIME = concat!(
        r"(?:(?<before>오전|오후|아침|저녁|밤|낮|새벽)\s*)?(?:(?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2})(?::[0-9]{2})?(?:\s*(?<after>[ap])\.?m(?-u:\b))?",
        r"|\s*(?<only>[ap])\.?m(?-u:\b))|(?<count>[0-9]{1,2}|열한|열두|한|두|세|네|다섯|여섯|일곱|여덟|아홉|열)\s*시(?<length>간|즌|트|리즈)?",
        r"(?:\s*(?:(?<minutes>[0-9]{1,2})분|(?<half>반)))?)|(?<noon>(?-u:\b)noon|정오)"
    )
);

/// Letters and digits only.
pub fn squeeze(text: &str) -> String {
    let mut letters = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            'a'..='z' | '0'..='9' | '가'..='힣' => letters.push(c),
            'A'..='Z' => letters.push(c.to_ascii_lowercase()),
            _ if !c.is_ascii() && c.is_alphanumeric() => letters.extend(c.to_lowercase()),
            _ => {}
        }
    }
    letters
}

/// Whether a word is an id such as `net-204`, `110-234-567890` or `2025가합1234`, and not a measure such as `3-day`.
fn is_id(word: &str) -> bool {
    let (digits, letters) = (word.bytes().filter(u8::is_ascii_digit).count(), word.contains(char::is_alphabetic));
    match word.starts_with(|c: char| c.is_ascii_digit()) {
        false => digits > 0 || word.contains('@'),
        true if letters => digits >= 4 && word.ends_with(|c: char| c.is_ascii_digit()),
        true => {
            word.contains('-') && digits >= 7
                || word.matches('.').count() == 3
                || word.starts_with('0') && digits >= 4 && !word.contains('.')
        }
    }
}

/// Where the ids of a text in lower case stand.
pub fn ids(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Only a word with a digit or an @ can be one, which spares all others the pattern.
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let sign = from + text.as_bytes()[from..].iter().position(|byte| byte.is_ascii_digit() || *byte == b'@')?;
            let space = text.as_bytes()[from..sign].iter().rposition(|byte| *byte == b' ');
            let code = CODE.find_at(text, space.map_or(from, |space| from + space))?;
            from = code.end();
            if is_id(code.as_str()) {
                return Some(code.range());
            }
        }
    })
}

/// Where the words of a text's quotations stand.
pub(super) fn quotations(text: &str) -> impl Iterator<Item = Range<usize>> {
    QUOTE.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
}

impl Fact {
    pub fn of(value: &Json) -> Vec<Self> {
        match value {
            Json::Bool(truth) => vec![Self::Truth(*truth)],
            Json::Number(number) => number.as_f64().map(Self::Number).into_iter().collect(),
            Json::String(text) => Self::of_text(text),
            _ => Vec::new(),
        }
    }

    pub fn of_text(text: &str) -> Vec<Self> {
        /// Longer text is a sentence, which another may put in other words.
        const LONGEST: usize = 40;
        if text.chars().count() > LONGEST {
            return Vec::new();
        }
        let text = text.trim().to_ascii_lowercase();
        if text.starts_with(|c: char| c.is_ascii_digit()) {
            // An account's number is spared the dozen formats of dates and times.
            let is_serial = !text.contains([':', ' ', '/']) && text.find('-').is_some_and(|at| at != 4);
            if let Some(moment) = (!is_serial).then(|| local_time(&text.to_ascii_uppercase())).flatten() {
                let time = Some(moment.num_seconds_from_midnight()).filter(|time| (1..86_340).contains(time));
                return [Self::Days(Period::day(moment.date()))].into_iter().chain(time.map(Self::Time)).collect();
            }
            let compact = || parse_compact_date(&text).filter(|_| text.len() == 8).map(Period::day);
            let whole = || {
                let mut phrases = dates::find(&text, NaiveDate::default()).into_iter();
                phrases.find(|phrase| phrase.span.len() == text.len()).map(|phrase| phrase.meaning())
            };
            let period = text.starts_with("20").then(|| compact().or_else(whole)).flatten();
            let number = text.parse().ok().filter(|_| !is_id(&text));
            let time = (text.contains(':') || text.ends_with('m')).then(|| parse_time(&text)).flatten();
            if let Some(fact) = period.map(Self::Days).or(time.map(Self::Time)).or(number.map(Self::Number)) {
                return vec![fact];
            }
        }
        match squeeze(&text) {
            letters if letters.is_empty() => Vec::new(),
            letters if is_id(&text) && CODE.find(&text).is_some_and(|code| code.len() == text.len()) => {
                vec![Self::Id(letters)]
            }
            letters => vec![Self::Words(letters)],
        }
    }

    /// Whether one could stand where the other does: two numbers, or two ids of one series.
    pub fn is_like(&self, other: &Self) -> bool {
        let series = |id: &str| id.chars().take_while(|c| c.is_alphabetic()).take(2).collect::<String>();
        match (self, other) {
            (Self::Id(a), Self::Id(b)) => series(a) == series(b),
            (Self::Days(a), Self::Days(b)) => (a.start == a.end) == (b.start == b.end),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Atom {
    pub fn means(&self, fact: &Fact) -> bool {
        self.facts.contains(fact)
    }
}

/// Whether a match is only syllables of other words: 요청한 시각, 적어 두시면.
fn is_in_word(text: &str, time: &Captures) -> bool {
    let (before, own) = text.split_at(time.get_match().start());
    let is_bare = time.name("before").is_none() && time.name("count").is_some() && own.starts_with(is_hangul);
    is_bare && (before.ends_with(is_hangul) || numbers::is_lookalike(own))
}

fn times(found: &Captures) -> Option<Vec<Fact>> {
    let text = |name| found.name(name).map_or("", |part| part.as_str());
    if !text("noon").is_empty() {
        return Some(vec![Fact::Time(12 * 3600)]);
    }
    let hour = numbers::count(&[text("hour"), text("count")].concat())
        .filter(|hour| *hour <= 24 && text("length").is_empty())?;
    let minute =
        if text("half").is_empty() { [text("minute"), text("minutes")].concat().parse().unwrap_or(0) } else { 30 };
    let hours = match [text("before"), text("after"), text("only")].concat().as_str() {
        "" | "낮" if hour < 12 && !text("hour").starts_with('0') => vec![hour, hour + 12],
        "" | "낮" => vec![hour],
        "a" | "오전" | "아침" | "새벽" => vec![hour % 12],
        _ => vec![hour % 12 + 12],
    };
    Some(hours.into_iter().map(|hour| Fact::Time((hour * 3600 + minute * 60) as u32)).collect())
}

impl Passage {
    pub fn new(original: &str, today: NaiveDate) -> Self {
        let text = original.to_ascii_lowercase();
        let (phrases, mut atoms, mut taken) = (dates::find(&text, today), Vec::new(), vec![false; text.len()]);
        let mut inner_numbers = Vec::new();
        let mut add = |span: Range<usize>, facts: Vec<Fact>| {
            let is_free = !taken[span.clone()].contains(&true);
            if is_free {
                taken[span.clone()].fill(true);
                atoms.push(Atom { span, facts });
            }
            is_free
        };
        for phrase in &phrases {
            let days =
                phrase.readings.iter().flat_map(|period| [*period, Period::day(period.start), Period::day(period.end)]);
            let time = text[phrase.span.clone()].split_once('t').and_then(|(_, time)| parse_time(time));
            add(phrase.span.clone(), days.map(Fact::Days).chain(time.map(Fact::Time)).collect());
            let years = phrase.readings.iter().map(|period| chrono::Datelike::year(&period.start));
            inner_numbers.extend(years.map(f64::from));
        }
        for found in TIME.captures_iter(&text).filter(|found| !is_in_word(&text, found)) {
            times(&found).map(|facts| add(found.get_match().range(), facts));
        }
        for code in ids(&text) {
            add(code.clone(), vec![Fact::Id(squeeze(&text[code]))]);
        }
        for number in numbers::find(&text).into_iter().filter(|number| !number.is_doubtful) {
            let meanings = number.meanings(&text);
            if !add(number.span, meanings.iter().copied().map(Fact::Number).collect()) {
                inner_numbers.extend(meanings);
            }
        }
        for quoted in quotations(&text) {
            let facts = vec![Fact::Words(squeeze(&text[quoted.clone()]))];
            // What is inside a quotation is dictated, and names no value of its own, unless it is all of it.
            if !atoms.iter().any(|atom| atom.span == quoted) {
                let (inner, outer): (Vec<Atom>, _) =
                    atoms.into_iter().partition(|atom| quoted.contains(&atom.span.start));
                atoms = outer;
                atoms.push(Atom {
                    span: quoted,
                    facts: facts.into_iter().chain(inner.into_iter().flat_map(|atom| atom.facts)).collect(),
                });
            }
        }
        atoms.sort_by_key(|atom| atom.span.start);
        Self { original: original.to_owned(), text, phrases, atoms, inner_numbers }
    }

    pub fn has(&self, fact: &Fact) -> bool {
        self.atoms.iter().any(|atom| atom.means(fact))
            || match fact {
                Fact::Number(number) => {
                    self.inner_numbers.contains(number) || *number < 0.0 && self.has(&Fact::Number(-number))
                }
                Fact::Words(letters) => squeeze(&self.text).contains(letters),
                Fact::Id(id) => {
                    let letters = squeeze(&self.text);
                    let is_cut = |other: &Fact| matches!(other, Fact::Id(longer) if longer.contains(id));
                    letters.contains(id) && !self.atoms.iter().flat_map(|atom| &atom.facts).any(is_cut)
                }
                _ => false,
            }
    }

    pub fn words(&self, span: &Range<usize>) -> &str {
        &self.original[span.clone()]
    }

    /// The clause around a span.
    pub fn clause(&self, span: &Range<usize>) -> &str {
        &self.text[clause(&self.text, span)]
    }

    /// Where a word stands whole. A Korean one may have any ending.
    pub fn find(&self, word: &str) -> Vec<Range<usize>> {
        find_word(&self.text, word)
    }
}

pub fn find_word(text: &str, word: &str) -> Vec<Range<usize>> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let found = text.match_indices(word).map(|(start, _)| start..start + word.len()).filter(|span| {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        !(word.starts_with(is_hangul) && before.ends_with(is_hangul)
            || word.starts_with(in_word) && before.ends_with(in_word)
            || word.ends_with(in_word) && after.starts_with(in_word))
    });
    found.filter(|span| !span.is_empty()).collect()
}

/// The part of a sentence that a span lies in.
pub fn clause(text: &str, span: &Range<usize>) -> Range<usize> {
    pattern!(BREAK = r"[.!?;](?:\s|$)|\n|(?:고|며|므로|지만|는데|니까|으나),\s");
    let start = BREAK.find_iter(&text[..span.start]).last().map_or(0, |found| found.end());
    start..BREAK.find_at(text, span.end).map_or(text.len(), |found| found.end())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn has(text: &str, value: Json) -> bool {
        let (passage, facts) = (Passage::new(text, "2026-03-10".parse().unwrap()), Fact::of(&value));
        !facts.is_empty() && facts.iter().all(|fact| passage.has(fact))
    }

    #[test]
    fn a_value_is_found_in_any_spelling() {
        for (text, value) in [
            ("3억 5천만 원을", json!(350_000_000)),
            ("1억 2,500만원", json!(125_000_000)),
            ("1.5억", json!(150_000_000)),
            ("오백만 원", json!(5_000_000)),
            ("12만 5천 원", json!(125_000)),
            ("for $1,250.50", json!(1250.5)),
            ("세 명이요", json!(3)),
            ("twenty-one units", json!(21)),
            ("3.5%로", json!(0.035)),
            ("1시간 30분", json!(90)),
            ("최근 30일", json!(30)),
            ("내일 오후 2시 반에", json!("2026-03-11T14:30:00")),
            ("at 6:05 pm", json!("18:05")),
            ("지난달", json!("2026-02")),
            ("net-204를", json!("NET-204")),
            ("2025가합1234 사건", json!("2025가합1234")),
            ("김민수 환자", json!("김민수")),
        ] {
            assert!(has(text, value.clone()), "{text}: {value}");
        }
    }

    #[test]
    fn a_value_is_not_found_in_a_longer_or_other_one() {
        for (text, value) in [
            ("NET-2045", json!("NET-204")),
            ("50만 원", json!(50_000)),
            ("someone", json!(1)),
            ("2시간", json!("14:00")),
            ("오전 9시", json!("21:00")),
            ("요청한 시각", json!("13:00")),
            ("적어 두시면", json!("14:00")),
        ] {
            assert!(!has(text, value.clone()), "{text}: {value}");
        }
    }
}
