//! Numbers in prose: in digits, in English or Korean words, or in a mix such as `1.8 million` and `3만 오천`.

use std::ops::Range;

use crate::reading::dates::is_hangul;

/// A pattern for what [`count`] reads, but for Sino-Korean numerals, which are also common syllables.
pub const COUNT: &str = concat!(
    r"[0-9]{1,4}|(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)",
    r"(?:[-\s](?:one|two|three|four|five|six|seven|eight|nine))?",
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve",
    r"|열(?:한|두|세|네|다섯|여섯|일곱|여덟|아홉)?|한|두|세|석|네|넉|다섯|여섯|일곱|여덟|아홉|스무",
);

/// The words for 1, 2, 3 and so on. Commas part the spellings of one number.
const SERIES: [&str; 5] = [
    "one,a,an two,couple three four five six seven eight nine ten eleven twelve,dozen thirteen fourteen fifteen \
     sixteen seventeen eighteen nineteen",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth \
     fifteenth sixteenth seventeenth eighteenth nineteenth",
    "한,하나 두,둘 세,석,셋 네,넉,넷 다섯 여섯 일곱 여덟 아홉",
    "하루 이틀 사흘 나흘 닷새 엿새 이레 여드레 아흐레 열흘 열하루 열이틀 열사흘 열나흘 보름",
    "일 이 삼 사 오 육 칠 팔 구",
];

const TENS: &str = "열,십 twenty,twentieth,스물,스무,이십 thirty,thirtieth,서른,삼십 forty,마흔,사십 fifty,쉰,오십 \
                    sixty,육십 seventy,칠십 eighty,팔십 ninety,구십";

fn numbered(series: &'static str) -> impl Iterator<Item = (i32, &'static str)> {
    (1..).zip(series.split(' ')).flat_map(|(number, words)| words.split(',').map(move |word| (number, word)))
}

/// Reads `14`, `14th`, `fourteen`, `twenty-first`, `열두`, `삼십` or `사흘`, in lower case.
pub fn count(text: &str) -> Option<i32> {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return text.trim_end_matches(char::is_alphabetic).parse().ok();
    }
    let small = |text: &str| SERIES.into_iter().flat_map(numbered).find(|(_, word)| *word == text).map(|(n, _)| n);
    small(text).or_else(|| {
        numbered(TENS).find_map(|(tens, word)| match text.strip_prefix(word)?.trim_start_matches(['-', ' ']) {
            "" => Some(tens * 10),
            rest => Some(tens * 10 + small(rest)?),
        })
    })
}

/// A number that a text states.
#[derive(Debug, Clone, PartialEq)]
pub struct Number {
    /// Its bytes, without a sign, currency or counter.
    pub span: Range<usize>,
    pub value: f64,
    /// It may be another word: with no counter after it, 네 is more often "yes" than "four".
    pub is_doubtful: bool,
}

const SCALES: [(&str, f64); 7] =
    [("hundred", 1e2), ("thousand", 1e3), ("grand", 1e3), ("million", 1e6), ("mn", 1e6), ("billion", 1e9), ("bn", 1e9)];
const SINO_DIGITS: &str = "일이삼사오육칠팔구";
const SINO_UNITS: [(char, f64); 6] = [('십', 1e1), ('백', 1e2), ('천', 1e3), ('만', 1e4), ('억', 1e8), ('조', 1e12)];
const CURRENCIES: [&str; 5] = ["원", "달러", "유로", "엔", "파운드"];
/// Those that a number may be converted from, and 달러, which is not 달.
const KOREAN_UNITS: [&str; 7] = ["시간", "년", "개월", "달러", "달", "주", "톤"];
const COUNTERS: &str = "개명건곳대장분사시박달부권통회병상세번편일주년차알정";
/// What may follow a counter within its word: the rest of a longer counter, or a particle.
const AFTER_COUNTER: &str = "간람월트스자째례이가은는을를의에도만과와씩쯤요입인으로까부밖짜뿐당치동반예랑였";
/// Words that open as a native numeral and its counter do.
const LOOKALIKES: [&str; 17] = [
    "두세요",
    "두시면",
    "두시고",
    "두시겠",
    "두시기",
    "두통",
    "세부",
    "세상",
    "세일",
    "세대",
    "세차",
    "세분화",
    "한정",
    "한편",
    "한시적",
    "열차",
    "열정",
];
/// The first syllables of the native Korean numerals, which spare every other word the search.
const NATIVE_STARTS: &str = "한하두둘세석셋네넉넷다여일아열스서마쉰이사나닷엿보";

/// The numbers of a text in lower case, in order.
pub fn find(text: &str) -> Vec<Number> {
    let (mut found, mut end, mut in_word) = (Vec::new(), 0, false);
    for (start, c) in text.char_indices() {
        let rest = &text[start..];
        let read = match c {
            _ if start < end => None,
            '0'..='9' => in_digits(rest, in_word || text[..start].ends_with('-')),
            _ if in_word => None,
            'a' | 'e' | 'f' | 'h' | 'n' | 'o' | 's' | 't' | 'z' if opens_number(first_word(rest)) => in_english(rest),
            _ if is_hangul(c) => {
                in_one_syllable(rest).or_else(|| in_sino_korean(rest)).or_else(|| in_native_korean(rest))
            }
            _ => None,
        };
        if let Some(number) = read {
            end = start + number.span.end;
            found.push(Number { span: start..end, ..number });
        }
        in_word = c.is_ascii_alphanumeric() || is_hangul(c);
    }
    found
}

impl Number {
    /// The number that `text` holds before `rest`.
    fn before(rest: &str, text: &str, value: f64) -> Self {
        Self { span: 0..text.len() - rest.len(), value, is_doubtful: false }
    }

    pub fn is_percentage(&self, text: &str) -> bool {
        let after = text[self.span.end..].trim_start_matches([' ', '-']);
        ["%", "퍼센트", "프로", "percent"].iter().any(|unit| after.starts_with(unit))
    }

    /// Its value, and then what it is in the other units that a parameter may take.
    pub fn meanings(&self, text: &str) -> Vec<f64> {
        let (number, said) = (self.value, &text[self.span.clone()]);
        let after = text[self.span.end..].trim_start_matches([' ', '-']);
        let unit = match first_word(after) {
            "" => KOREAN_UNITS.into_iter().find(|unit| after.starts_with(unit)).unwrap_or_default(),
            word => word.strip_suffix('s').unwrap_or(word),
        };
        let minutes = || {
            let start = after.bytes().take(12).position(|byte| byte.is_ascii_digit())?;
            Some(decimal(&after[start..])?.0)
        };
        let others: &[f64] = match unit {
            _ if said.ends_with("illion") || !said.is_ascii() && said.contains(['만', '억']) => {
                &[number / 1e3, number / 1e4, number / 1e6, number / 1e8]
            }
            _ if self.is_percentage(text) => &[number / 100.0],
            "시간" | "h" | "hr" | "hour" => &[number * 60.0, number * 60.0 + minutes().unwrap_or(30.0), number + 0.5],
            "년" | "year" => &[number * 12.0, number * 365.0],
            "개월" | "달" | "month" => &[number * 30.0],
            "주" | "week" => &[number * 7.0],
            "k" | "톤" | "ton" | "tonne" => &[number * 1e3],
            "m" => &[number * 1e6],
            "b" => &[number * 1e9],
            _ => &[],
        };
        [number].into_iter().chain(others.iter().copied().map(tidy)).collect()
    }
}

/// Without the error that scaling leaves: 4.1 million is 4,100,000.
fn tidy(number: f64) -> f64 {
    (number * 1e6).round() / 1e6
}

fn first_word(text: &str) -> &str {
    &text[..text.bytes().position(|byte| !byte.is_ascii_lowercase()).unwrap_or(text.len())]
}

/// Reads `1,250.50` at the start of a text, and gives what follows it.
fn decimal(text: &str) -> Option<(f64, &str)> {
    let run = |from: usize| text.bytes().skip(from).take_while(u8::is_ascii_digit).count();
    let mut end = Some(run(0)).filter(|digits| *digits > 0)?;
    while text[end..].starts_with(',') && run(end + 1) == 3 {
        end += 4;
    }
    if text[end..].starts_with('.') && run(end + 1) > 0 {
        end += 1 + run(end + 1);
    }
    let (digits, rest) = text.split_at(end);
    Some((digits.parse().or_else(|_| digits.replace(',', "").parse()).ok()?, rest))
}

fn scale(word: &str) -> Option<f64> {
    SCALES.iter().find(|(name, _)| *name == word).map(|(_, scale)| *scale)
}

/// The digits that end a code take no unit from the next word: AC-1001 만 원.
fn in_digits(text: &str, in_code: bool) -> Option<Number> {
    let (value, rest) = decimal(text)?;
    let spaced = rest.strip_prefix(' ').unwrap_or(rest);
    let word = first_word(spaced);
    Some(match (scale(word), spaced.chars().next().and_then(sino_unit)) {
        (Some(scale), _) => Number::before(&spaced[word.len()..], text, tidy(value * scale)),
        (_, Some(unit)) if spaced.len() == rest.len() || !in_code && (unit >= 1e4 || value < 10.0) => {
            with_sino_units(text).unwrap_or_else(|| Number::before(rest, text, value))
        }
        _ => Number::before(rest, text, value),
    })
}

/// Rules out most words at a glance.
fn opens_number(word: &str) -> bool {
    let stems: [&[u8]; 15] = [
        b"zer", b"one", b"two", b"thr", b"fou", b"fiv", b"six", b"sev", b"eig", b"nin", b"ten", b"ele", b"twe", b"thi",
        b"fif",
    ];
    matches!(word, "a" | "half" | "forty") || word.as_bytes().get(..3).is_some_and(|stem| stems.contains(&stem))
}

/// Reads `twenty-one`, `a hundred`, `two hundred and fifty thousand` or `one and a half million`.
fn in_english(text: &str) -> Option<Number> {
    const SMALL: [&str; 20] = [
        "zero",
        "one",
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
        "ten",
        "eleven",
        "twelve",
        "thirteen",
        "fourteen",
        "fifteen",
        "sixteen",
        "seventeen",
        "eighteen",
        "nineteen",
    ];
    const ROUND: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
    let (mut total, mut group, mut room, mut rest, mut read) = (0.0, 0.0, 100.0, text, None);
    loop {
        let word = first_word(rest);
        let small = SMALL.iter().position(|known| *known == word);
        let small = small.or_else(|| Some(ROUND.iter().position(|known| *known == word)? * 10 + 20));
        let is_whole = match (small.map(|small| small as f64), word) {
            (Some(small), _) if small < room => {
                (group, room) = (group + small, if small >= 20.0 { 10.0 } else { 0.0 });
                true
            }
            (_, "a") if rest.len() == text.len() => {
                (group, room) = (1.0, 0.0);
                false
            }
            (_, "half") if rest.len() == text.len() || read.is_some() => {
                (group, room) = (group + 0.5, 0.0);
                false
            }
            (_, "and" | "a") if group + total > 0.0 && room != 10.0 => false,
            (_, "dozen") if group > 0.0 => {
                group *= 12.0;
                true
            }
            _ => match (group > 0.0).then(|| scale(word)).flatten() {
                Some(scale) => {
                    (total, group) = if scale < 1e3 { (total, group * scale) } else { (total + group * scale, 0.0) };
                    room = 100.0;
                    true
                }
                None => return read,
            },
        };
        rest = &rest[word.len()..];
        if is_whole {
            read = Some(Number::before(rest, text, total + group));
        }
        let Some(next) = rest.strip_prefix([' ', '-']) else { return read };
        rest = next;
    }
}

fn sino_unit(c: char) -> Option<f64> {
    SINO_UNITS.iter().find(|(unit, _)| *unit == c).map(|(_, scale)| *scale)
}

fn is_money(rest: &str) -> bool {
    CURRENCIES.iter().any(|currency| rest.trim_start_matches(' ').starts_with(currency))
}

fn is_counted(rest: &str) -> bool {
    rest.strip_prefix(' ').unwrap_or(rest).starts_with(|c| COUNTERS.contains(c))
}

/// Reads `3억 5천만`, `오백만`, `3만 오천` or `7,360만 1,000`. The units must fall, which parts two numbers in a row.
fn with_sino_units(text: &str) -> Option<Number> {
    let (mut total, mut group, mut digit) = (0.0, 0.0, None);
    let (mut small, mut large, mut rest, mut read, mut spaced) = (1e4, f64::MAX, text, None, false);
    while let Some(c) = rest.chars().next() {
        let mut after = &rest[c.len_utf8()..];
        match (c, sino_unit(c)) {
            (' ', _) if !after.starts_with(' ') => spaced = true,
            (_, Some(unit)) if unit < if unit < 1e4 { small } else { large } => {
                let count = digit.take();
                if unit < 1e4 {
                    (group, small) = (group + count.unwrap_or(1.0) * unit, unit);
                } else {
                    let count = Some(group + count.unwrap_or(0.0)).filter(|sum| *sum > 0.0);
                    let Some(count) = count.or((total == 0.0).then_some(1.0)) else { break };
                    (total, group, small, large) = (total + (count * unit).round(), 0.0, 1e4, unit);
                }
                // After a space, a unit's syllable may start another word: 3 만료, 2만 천안.
                let follows_digit = text[..text.len() - rest.len()].ends_with(|c: char| c.is_ascii_digit());
                let is_unit = follows_digit || is_counted(after) || after.starts_with("짜리");
                if !spaced || !after.starts_with(is_hangul) || is_money(after) || c != '조' && is_unit {
                    (read, spaced) = (Some(Number::before(after, text, total + group)), false);
                }
            }
            (_, None) if digit.is_none() => {
                let word = SINO_DIGITS.chars().position(|known| known == c).map(|at| (at as f64 + 1.0, after));
                let Some((value, left)) = decimal(rest).or(word) else { break };
                (digit, after) = (Some(value), left);
                let is_clipped = large == 1e8 && value >= 1e3 && !is_counted(after);
                let ends = is_money(after) || is_clipped || !spaced && (word.is_none() || is_counted(after));
                if read.is_some() && value < small && ends {
                    read = Some(Number::before(after, text, total + group + value));
                }
            }
            _ => break,
        }
        rest = after;
    }
    // 5억 2천 is said for 5억 2천만.
    read.map(|number| {
        let (said, after) = text.split_at(number.span.end);
        let is_clipped = said.contains('억') && !said.contains('만') && !is_money(after) && number.value % 1e8 < 1e4;
        Number { value: number.value + if is_clipped { number.value % 1e8 * 9999.0 } else { 0.0 }, ..number }
    })
}

/// Its syllables are common in other words, so it needs a currency, or a counter after a space.
/// A numeral of one syllable is as often another word, unless it stands alone before a unit and a bound: 오 년 이상.
fn in_one_syllable(text: &str) -> Option<Number> {
    const UNITS: [&str; 10] = ["년", "개월", "주", "일", "분", "층", "회", "인", "퍼센트", "킬로"];
    const BOUNDS: [&str; 8] = ["이상", "이하", "미만", "초과", "이내", "넘", "안쪽", "짜리"];
    let (word, rest) =
        text.split_at(text.chars().next().filter(|c| SINO_DIGITS.contains(*c) || *c == '십')?.len_utf8());
    let after = UNITS.iter().find_map(|unit| rest.strip_prefix(' ')?.strip_prefix(unit))?.trim_start();
    let is_bound = BOUNDS.iter().any(|bound| after.starts_with(bound));
    Some(Number::before(rest, text, count(word).filter(|_| is_bound)?.into()))
}

fn in_sino_korean(text: &str) -> Option<Number> {
    let number = with_sino_units(text).filter(|_| !text.starts_with(['억', '조']))?;
    let (said, rest) = text.split_at(number.span.end);
    let is_plain = said.chars().count() > 1 && !said.contains('조') && said != "이만";
    let is_sure = is_money(rest) || is_plain && rest.starts_with(' ') && is_counted(rest);
    // 오백 alone may be an amount, and 이천 a city.
    (is_sure || is_plain && !rest.starts_with(|c| is_hangul(c) && !"이으요만".contains(c)))
        .then_some(Number { is_doubtful: !is_sure, ..number })
}

/// Whether a text opens with a word that only looks like a count: 두세요 is "please put".
pub fn is_lookalike(text: &str) -> bool {
    LOOKALIKES.iter().any(|word| text.starts_with(word))
}

/// Whether a counter is a word of its own. In 네 부탁합니다 it is not, and 네 is "yes".
fn is_counted_plainly(rest: &str) -> bool {
    let after = rest.trim_start_matches(' ').chars().nth(1);
    is_counted(rest) && after.is_none_or(|c| !is_hangul(c) || AFTER_COUNTER.contains(c))
}

fn in_native_korean(text: &str) -> Option<Number> {
    if let Some(rest) = text.strip_prefix("일주일") {
        return Some(Number::before(rest, text, 7.0));
    }
    let starts = text.starts_with(|c| NATIVE_STARTS.contains(c)) && !is_lookalike(text);
    let ends = text.char_indices().take_while(|(_, c)| starts && is_hangul(*c)).take(4);
    let words = ends.map(|(at, c)| text.split_at(at + c.len_utf8()));
    let words = words.filter(|(word, _)| !word.chars().all(|c| SINO_DIGITS.contains(c) || sino_unit(c).is_some()));
    let (word, rest, value) = words.filter_map(|(word, rest)| Some((word, rest, count(word)?))).last()?;
    let stands_alone = numbered(SERIES[3]).any(|(_, day)| day == word) || word.ends_with(['나', '둘', '셋', '넷']);
    let has_counter = if word == "네" { is_counted_plainly(rest) } else { is_counted(rest) };
    let is_sure = stands_alone || value > 20 && !rest.starts_with(is_hangul) || has_counter;
    (is_sure || !rest.starts_with(is_hangul))
        .then(|| Number { is_doubtful: !is_sure, ..Number::before(rest, text, value.into()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<f64> {
        find(text).iter().filter(|number| !number.is_doubtful).map(|number| number.value).collect()
    }

    #[test]
    fn a_number_is_read_in_digits_words_or_both() {
        for (text, value) in [
            ("$1,250.50", 1250.5),
            ("4.1 million won", 4_100_000.0),
            ("twenty-one units", 21.0),
            ("a hundred", 100.0),
            ("half a million", 500_000.0),
            ("one and a half million", 1_500_000.0),
            ("two hundred and fifty thousand dollars", 250_000.0),
            ("칠 년 이상", 7.0),
            ("삼백만 원", 3_000_000.0),
            ("만 원", 10_000.0),
            ("3만 오천 원", 35_000.0),
            ("삼만오천원", 35_000.0),
            ("3백50만 원", 3_500_000.0),
            ("천이백오십만 원", 12_500_000.0),
            ("일억 이천만 원", 120_000_000.0),
            ("7,360만 1,000원", 73_601_000.0),
            ("2억 4,659만 원", 246_590_000.0),
            ("1.5억", 150_000_000.0),
            ("4억 7천짜리", 470_000_000.0),
            ("2억 3천5백까지", 235_000_000.0),
            ("1억 5000", 150_000_000.0),
            ("1억 2천 원", 100_002_000.0),
            ("300 만원", 3_000_000.0),
            ("이십오 개", 25.0),
            ("열두 명", 12.0),
            ("네 시간", 4.0),
            ("네 건입니다", 4.0),
            ("두부만", 2.0),
            ("사흘 동안", 3.0),
        ] {
            assert_eq!(read(text), [value], "{text}");
        }
    }

    #[test]
    fn neighbours_stay_apart_and_lookalike_words_are_no_numbers() {
        assert_eq!(read("5만 이상, 100만 200만, 3만 5개"), [50_000.0, 1e6, 2e6, 30_000.0, 5.0]);
        assert_eq!(read("br-6204 천오백 개, ac-1001 만 원, 마흔다섯"), [6204.0, 1500.0, 1001.0, 10_000.0, 45.0]);
        assert_eq!(read("two and three, 1,2, 5 조회"), [2.0, 3.0, 1.0, 2.0, 5.0]);
        assert_eq!(read("someone often has a tent. 네, 천만에요. 조건, 사원, 만일, 한도, 세금"), [0.0; 0]);
        assert_eq!(read("적어 두세요. 네 부탁합니다. 네 알겠어요. 세부 내역, 열차, 두통"), [0.0; 0]);
    }
}
