//! Small counts, in digits or in words.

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

const TENS: &str = "열,십 twenty,twentieth,스물,스무,이십 thirty,thirtieth,서른,삼십 forty,사십 fifty,오십 sixty,육십 \
                    seventy,칠십 eighty,팔십 ninety,구십";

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
