//! Marks that stand in a draft until its last pass, and the agreement that they call for. They are Unicode's
//! noncharacters, which are set aside for a program's own use.

use std::borrow::Cow;

/// Opens and closes text that must stay exactly as it is.
pub const VERBATIM: char = '\u{fdd0}';
/// Opens a mention. The next character holds its number.
pub const OPEN: char = '\u{fdd1}';
pub const CLOSE: char = '\u{fdd2}';
/// Stands before the punctuation that ends a sentence.
pub const STOP: char = '\u{fdd3}';
/// The last number said was 1; it was another.
pub const ONE: char = '\u{fdd4}';
pub const MANY: char = '\u{fdd5}';
pub const PLURAL: char = '\u{fdd6}';
pub const ARTICLE: char = '\u{fdd7}';
/// In the values that a script is given: a variable is true; the next one starts.
pub const TRUE: char = '\u{fdee}';
pub const NEXT_VARIABLE: char = '\u{fdef}';
/// The first of each mark's three bytes, which few other characters have.
pub const FIRST_BYTE: u8 = 0xef;
const FIRST_PARTICLE: u32 = 0xfdd8;
const FIRST_NUMBER: u32 = 0xf_0000;

/// Each Korean particle as it is written, then its form after a consonant and after a vowel.
const PARTICLES: [[&str; 3]; 8] = [
    ["(으)로", "으로", "로"],
    ["을(를)", "을", "를"],
    ["이(가)", "이", "가"],
    ["은(는)", "은", "는"],
    ["과(와)", "과", "와"],
    ["와(과)", "과", "와"],
    ["이에요(예요)", "이에요", "예요"],
    ["(이)", "이", ""],
];

pub fn is_mark(c: char) -> bool {
    ('\u{fdd0}'..='\u{fdef}').contains(&c)
}

/// A text without any marks that it holds.
pub fn unmarked(text: &str) -> Cow<'_, str> {
    match text.is_ascii() || !text.as_bytes().contains(&FIRST_BYTE) {
        true => Cow::Borrowed(text),
        false => Cow::Owned(text.replace(is_mark, "")),
    }
}

/// Where a mark stands in a draft.
pub fn places(draft: &str, mark: char) -> impl Iterator<Item = usize> {
    let is_there = move |at: &usize| draft.as_bytes()[*at] == FIRST_BYTE && draft[*at..].starts_with([mark]);
    (0..draft.len()).filter(is_there)
}

/// What stands between a draft's spaces. Words are too short to be worth the searcher that `split(' ')` sets up.
pub fn words(draft: &str) -> impl Iterator<Item = &str> {
    draft.split([' '])
}

pub fn first_word(draft: &str) -> &str {
    &draft[..draft.bytes().position(|byte| byte == b' ').unwrap_or(draft.len())]
}

pub fn is_hangul(c: char) -> bool {
    ('가'..='힣').contains(&c)
}

/// Whether it is a letter or digit. Unicode's tables are slow to search, so what drafts are made of is told apart first.
pub fn is_letter(c: char) -> bool {
    is_hangul(c) || !is_mark(c) && c.is_alphanumeric()
}

/// A text in lower case, for searching. Hangul has no case, and is spared Unicode's tables.
pub fn lower_case(text: &str) -> String {
    match text.is_ascii() || text.chars().all(|c| c.is_ascii() || is_hangul(c) || !c.is_uppercase()) {
        true => text.to_ascii_lowercase(),
        false => text.to_lowercase(),
    }
}

pub fn of_number(number: usize) -> char {
    char::from_u32(FIRST_NUMBER + number as u32).unwrap_or(char::MAX)
}

pub fn number(mark: char) -> Option<usize> {
    u32::from(mark).checked_sub(FIRST_NUMBER).map(|number| number as usize)
}

/// A template with marks in place of `a(n)`, `(s)` and the particles.
pub fn mark_agreement(source: &str) -> Cow<'_, str> {
    let mut marked = unmarked(source);
    if marked.contains('(') {
        let particles = (FIRST_PARTICLE..).filter_map(char::from_u32).zip(PARTICLES.map(|forms| forms[0]));
        for (mark, written) in [(ARTICLE, "a(n)"), (ARTICLE, "A(n)"), (PLURAL, "(s)")].into_iter().chain(particles) {
            if marked.contains(written) {
                marked = marked.replace(written, mark.encode_utf8(&mut [0; 4])).into();
            }
        }
    }
    marked
}

/// "a" or "an", by how the text that follows is spoken.
pub fn article(following: &str) -> &'static str {
    let word = following.trim_start_matches(|c| !is_letter(c));
    let end = word.char_indices().enumerate().find(|(place, (_, c))| *place == 12 || !is_letter(*c));
    let word = end.map_or(word, |(_, (end, _))| &word[..end]);
    let lower = lower_case(word);
    let digits = word.bytes().take_while(u8::is_ascii_digit).count();
    let starts = |starts: &[&str]| starts.iter().any(|start| lower.starts_with(start));
    let vowel = if digits > 0 {
        starts(&["8"]) || digits % 3 == 2 && starts(&["11", "18"])
    } else if word.chars().all(|c| !c.is_lowercase()) {
        word.starts_with(|c| "AEFHILMNORSX".contains(c))
    } else {
        let glides = starts(&["one", "once", "eu", "uni", "us", "ut", "ura", "uri"]) && !starts(&["unin", "unid"]);
        starts(&["a", "e", "i", "o", "u", "hour", "honest", "honor", "heir"]) && !glides
    };
    if vowel { "an" } else { "a" }
}

#[derive(PartialEq)]
enum Ending {
    Vowel,
    /// ㄹ, which takes 로 as a vowel does.
    Liquid,
    Consonant,
}

/// How Korean speakers end the last word of a text, be it in Hangul, digits or Latin letters.
fn ending(text: &str) -> Ending {
    // A particle goes by the word before a bracket.
    let text = text.strip_suffix(')').and_then(|open| open.rsplit_once('(')).map_or(text, |(before, _)| before);
    let text = text.trim_end_matches(|c: char| !is_letter(c) && c != '%');
    let ends = |ends: &[&str]| ends.iter().any(|end| text.ends_with(end));
    let after_vowel = || text.chars().rev().nth(1).is_some_and(|c| "aeiouc".contains(c));
    match text.chars().next_back() {
        Some(syllable @ '가'..='힣') => match (u32::from(syllable) - u32::from('가')) % 28 {
            0 => Ending::Vowel,
            8 => Ending::Liquid,
            _ => Ending::Consonant,
        },
        Some('1' | '7' | '8' | 'L' | 'R' | 'l') => Ending::Liquid,
        Some('0' | '3' | '6' | 'M' | 'N' | 'm' | 'n') => Ending::Consonant,
        Some('k' | 'p' | 't') if after_vowel() => Ending::Consonant,
        _ if ends(&["le"]) => Ending::Liquid,
        _ if ends(&["ng", "me", "ne", "type"]) => Ending::Consonant,
        _ => Ending::Vowel,
    }
}

/// The form of a particle that fits the text before it.
pub fn particle(mark: char, before: &str) -> &'static str {
    let Some(&[_, closed, open]) = PARTICLES.get(u32::from(mark).wrapping_sub(FIRST_PARTICLE) as usize) else {
        return "";
    };
    match ending(before) {
        Ending::Vowel => open,
        Ending::Liquid if u32::from(mark) == FIRST_PARTICLE => open,
        _ => closed,
    }
}
