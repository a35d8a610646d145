//! Texts that meet a schema's `pattern` and lengths.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::shape::Shape;
use crate::base::random::{Dice, Draw, hash};

/// The longest text that is made up.
const LENGTH_LIMIT: usize = 400;

/// Those of the `candidates` that the schema allows.
pub fn allowed(shape: &Shape, mut candidates: Vec<String>) -> Vec<String> {
    let lengths = shape.shortest.unwrap_or(1).max(1)..=shape.longest.unwrap_or(usize::MAX);
    candidates.retain(|text| lengths.contains(&text.chars().count()));
    if !shape.pattern.is_empty() {
        // A pattern that cannot be compiled, such as one that looks ahead, vouches for nothing but its own examples.
        let pattern = regex::Regex::new(&shape.pattern);
        let is_example = |text: &str| shape.examples.iter().any(|example| example == text);
        candidates.retain(|text| pattern.as_ref().map_or_else(|_| is_example(text), |pattern| pattern.is_match(text)));
    }
    candidates
}

/// Up to `count` different texts that the schema allows.
pub fn made_up(shape: &Shape, count: usize) -> Vec<String> {
    let longest = shape.longest.unwrap_or(LENGTH_LIMIT).min(LENGTH_LIMIT);
    let length = shape.shortest.unwrap_or(0).max(6).min(longest);
    let plain = format!("[a-z]{{{length}}}");
    let pattern = if shape.pattern.is_empty() { &plain } else { &shape.pattern };
    let Ok(parsed) = regex_syntax::parse(pattern) else { return Vec::new() };
    let mut dice = Dice(hash(0, pattern));
    let texts = (0..count * 3).map(|_| {
        let mut text = String::new();
        spell(&parsed, length as u32, &mut dice, &mut text);
        text
    });
    allowed(shape, texts.collect::<indexmap::IndexSet<_>>().into_iter().collect()).into_iter().take(count).collect()
}

fn spell(part: &Hir, length: u32, dice: &mut Dice, text: &mut String) {
    match part.kind() {
        _ if text.len() > LENGTH_LIMIT => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(class) => {
            let holds = |c: &char| match class {
                Class::Unicode(class) => class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c)),
                Class::Bytes(class) => {
                    class.ranges().iter().any(|range| (range.start()..=range.end()).contains(&(*c as u8)))
                }
            };
            let readable = ('a'..='z').chain('0'..='9').filter(holds);
            let readable = readable.chain(('A'..='Z').filter(|c| holds(c) && !holds(&c.to_ascii_lowercase())));
            text.extend(dice.choose(readable).or_else(|| (' '..='~').find(holds)));
        }
        HirKind::Repetition(repeated) => {
            let most = repeated.max.unwrap_or(u32::MAX).min(repeated.min.max(length)).min(LENGTH_LIMIT as u32);
            let times = if most > 2 { most } else { dice.between(repeated.min.into(), most.into()) as u32 };
            for _ in 0..times {
                let before = text.len();
                spell(&repeated.sub, length / 2 + 1, dice, text);
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Capture(group) => spell(&group.sub, length, dice, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| spell(part, length, dice, text)),
        HirKind::Alternation(parts) => spell(&parts[dice.below(parts.len())], length, dice, text),
        HirKind::Empty | HirKind::Look(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn made_up_texts_match_their_pattern() {
        for pattern in [r"^[A-Z]{3}-\d{4}$", r"^(cus|acct)_[a-zA-Z0-9]+$", r"^\+?[1-9]\d{7,14}$", "^#[0-9a-f]{6}$"] {
            let texts = made_up(&Shape::of_input(&json!({"pattern": pattern})), 20);
            assert_eq!(texts.len(), 20, "{pattern}");
            assert!(texts.iter().all(|text| regex::Regex::new(pattern).unwrap().is_match(text)));
        }
    }
}
