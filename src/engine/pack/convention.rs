//! What a pack leaves unsaid: in which values letter case counts, and whether its clock is UTC.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::embedded::{self, Grammars};
use crate::base::value::Value;

#[derive(Deserialize)]
struct Cues {
    exact_names: Vec<String>,
    host_endings: Vec<String>,
    not_utc: Vec<String>,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    embedded::source::<Grammars>("en/pack.toml").and_then(|file| file.toml()).expect("the built-in grammar is sound")
});

/// Whether a machine reads such values letter for letter, as it does a password, a path, a URL or code. That shows in
/// their name, or in the shape of a good part of the examples.
pub fn is_exact(name: &str, examples: &[Value]) -> bool {
    let shaped = examples.iter().filter_map(Value::as_str).filter(|text| has_exact_shape(text)).count();
    has_exact_name(name) || shaped > 0 && shaped * 2 >= examples.len()
}

fn has_exact_name(name: &str) -> bool {
    let (mut words, mut after_lower) = (String::from("_"), false);
    for letter in name.chars() {
        words.extend((after_lower && letter.is_uppercase()).then_some('_'));
        words.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { '_' });
        after_lower = letter.is_lowercase();
    }
    let stem = words.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    [stem, stem.strip_suffix('s').unwrap_or(stem)].into_iter().any(|stem| {
        let stem = stem.strip_suffix("_name").unwrap_or(stem);
        CUES.exact_names.iter().any(|cue| stem.strip_suffix(cue.as_str()).is_some_and(|rest| rest.ends_with('_')))
    })
}

fn has_exact_shape(text: &str) -> bool {
    let is_word = text.is_ascii() && !text.contains([' ', '@']);
    // Not a unit such as km/h, nor a date.
    let is_path = text.contains(['/', '\\']) && text.bytes().filter(u8::is_ascii_lowercase).count() > 5;
    let is_file = text.split_once('.').is_some_and(|(stem, ending)| {
        stem.len() > 1
            && (1..=4).contains(&ending.len())
            && ending.starts_with(|c: char| c.is_ascii_lowercase())
            && ending.bytes().all(|b| b.is_ascii_alphanumeric())
            && !CUES.host_endings.iter().any(|host| host == ending)
    });
    let is_code = text.contains('{') && text.contains('}') || text.contains("()") || text.contains(");");
    let is_command = text.split(' ').skip(1).any(|word| {
        word.starts_with('-') && word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic())
    });
    is_word && (is_path || is_file) || is_code || is_command
}

/// Whether a description gives UTC as the clock. "UTC+9" and "ahead of UTC" give another.
pub(super) fn says_utc(description: &str) -> bool {
    description.match_indices("UTC").any(|(at, name)| {
        let after = description[at + name.len()..].trim_start();
        let offset = after.strip_prefix(['+', '-', '−']).unwrap_or_default().trim_start_matches(['0', ':', ' ']);
        let before = description[..at].split_whitespace().next_back().unwrap_or_default();
        !offset.starts_with(|c: char| c.is_ascii_digit()) && !CUES.not_utc.iter().any(|cue| cue == before)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_counts_in_what_a_machine_reads_and_not_in_names_or_prose() {
        for name in ["password", "newPassword", "access_token_2", "image_urls", "file_name", "API-Key", "directory"] {
            assert!(is_exact(name, &[]), "{name}");
        }
        for text in ["plan_v2.txt", "https://example.com/a", "feature/login", "int f() { return 0; }", "ls -la"] {
            assert!(is_exact("value", &[text.into()]), "{text}");
        }
        for name in ["username", "profile", "city", "branch", "diagnosis_code", "description"] {
            assert!(!is_exact(name, &[]), "{name}");
        }
        for text in ["Ann Lee", "St.Louis", "ann@example.com", "example.com", "1.5mg", "km/h", "Late - call (Ann)"] {
            assert!(!is_exact("value", &[text.into()]), "{text}");
        }
    }

    #[test]
    fn only_utc_itself_is_utc() {
        assert!(["All times are in UTC.", "시각은 UTC 기준입니다.", "Use UTC+00:00."].into_iter().all(says_utc));
        assert!(!["Seoul time (UTC+9).", "UTC-05:00", "Nine hours ahead of UTC.", ""].into_iter().any(says_utc));
    }
}
