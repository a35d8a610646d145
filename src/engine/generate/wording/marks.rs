//! Marks that stand in a draft until its last pass, and the agreement that they call for. They are Unicode's
//! noncharacters, which are set aside for a program's own use.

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

pub fn of_number(number: usize) -> char {
    char::from_u32(FIRST_NUMBER + number as u32).unwrap_or(char::MAX)
}

pub fn number(mark: char) -> Option<usize> {
    u32::from(mark).checked_sub(FIRST_NUMBER).map(|number| number as usize)
}

/// A template with marks in place of `a(n)`, `(s)` and the particles.
pub fn mark_agreement(source: &str) -> String {
    let mut marked = source.replace(is_mark, "");
    if marked.contains('(') {
        let particles = (FIRST_PARTICLE..).filter_map(char::from_u32).zip(PARTICLES.map(|forms| forms[0]));
        for (mark, written) in [(ARTICLE, "a(n)"), (ARTICLE, "A(n)"), (PLURAL, "(s)")].into_iter().chain(particles) {
            marked = marked.replace(written, mark.encode_utf8(&mut [0; 4]));
        }
    }
    marked
}

/// "a" or "an", by how the text that follows is spoken.
pub fn article(following: &str) -> &'static str {
    let word = following.chars().skip_while(|c| !c.is_alphanumeric());
    let word: String = word.take_while(|c| c.is_alphanumeric()).take(12).collect();
    let lower = word.to_lowercase();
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
    let text = text.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '%');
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
