//! Values that meet a schema.

use std::cell::RefCell;

use regex_syntax::hir::{Class, Hir, HirKind};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::shape::{Shape, Ty};
use super::values::Draft;
use crate::base::random::{Dice, Draw, hash};

/// The longest text that is made up.
const LENGTH_LIMIT: usize = 400;
const PATTERNS_KEPT: usize = 64;

/// A catalog has few patterns, and each is tried on many texts.
fn compiled(pattern: &str) -> Option<regex::Regex> {
    thread_local!(static KNOWN: RefCell<FxHashMap<String, Option<regex::Regex>>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        if known.len() == PATTERNS_KEPT {
            known.clear();
        }
        known.entry(pattern.to_owned()).or_insert_with(|| regex::Regex::new(pattern).ok()).clone()
    })
}

/// Those of the `candidates` that the schema allows.
pub fn allowed(shape: &Shape, mut candidates: Vec<String>) -> Vec<String> {
    let lengths = shape.shortest.unwrap_or(1).max(1)..=shape.longest.unwrap_or(usize::MAX);
    candidates.retain(|text| lengths.contains(&text.chars().count()));
    if !shape.pattern.is_empty() {
        // A pattern that cannot be compiled, such as one that looks ahead, vouches for nothing but its own examples.
        let pattern = compiled(&shape.pattern);
        let is_example = |text: &str| shape.examples.iter().any(|example| example == text);
        candidates.retain(|text| pattern.as_ref().map_or_else(|| is_example(text), |pattern| pattern.is_match(text)));
    }
    candidates
}

pub fn is_within(shape: &Shape, number: f64) -> bool {
    shape.minimum.is_none_or(|least| least <= number) && shape.maximum.is_none_or(|most| number <= most)
}

/// A value that a person wrote, in the schema's type, if the schema allows it.
pub fn as_allowed(shape: &Shape, value: &Json) -> Option<Json> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite());
    let is_step =
        |number: &f64| shape.multiple.is_none_or(|step| (number / step - (number / step).round()).abs() < 1e-6);
    let number = number.filter(|number| is_within(shape, *number) && is_step(number) && number.abs() < 9e15);
    let typed = match (shape.ty, value) {
        (Ty::Integer | Ty::Number, _) if let Some(whole) = number.filter(|number| number.fract() == 0.0) => {
            json!(whole as i64)
        }
        (Ty::Number, _) => json!(number?),
        (Ty::Boolean, Json::Bool(_)) | (Ty::Object, Json::Object(_)) => value.clone(),
        (Ty::Text | Ty::Any, Json::String(text)) => json!(allowed(shape, vec![text.clone()]).pop()?),
        (Ty::Text, Json::Number(number)) => json!(allowed(shape, vec![number.to_string()]).pop()?),
        _ => return None,
    };
    let is_same = |own: &&Json| **own == typed || own.is_number() && own.as_f64() == typed.as_f64();
    if shape.values.is_empty() { Some(typed) } else { shape.values.iter().find(is_same).cloned() }
}

/// Whether the schema allows every value of a kind.
pub fn holds_all(shape: &Shape, kind: &Draft) -> bool {
    let is_open = shape.values.is_empty() && shape.pattern.is_empty() && shape.multiple.is_none();
    match (shape.ty, kind.ty()) {
        (Ty::Boolean, "boolean") => shape.values.is_empty(),
        (Ty::Text, "date" | "datetime" | "time") => shape.values.is_empty(),
        (Ty::Text, "text") if shape.format == "uuid" && kind.texts().any(|text| text.len() != 36) => false,
        (Ty::Text, "text") if is_open && shape.shortest.or(shape.longest).is_none() => true,
        (Ty::Text, "text") | (Ty::Integer | Ty::Number, "integer") | (Ty::Number, "number") => match kind.range() {
            Some(ends) => {
                shape.values.is_empty() && shape.multiple.is_none() && ends.iter().all(|end| is_within(shape, *end))
            }
            None => {
                (is_open || !kind.pool().is_empty())
                    && kind.pool().iter().all(|value| as_allowed(shape, value).is_some())
            }
        },
        _ => false,
    }
}

/// Texts of a pattern that spells out a code, as `^[A-Z]{2}-\d{4}$` does and `^[a-z-]+$` does not.
pub fn codes(shape: &Shape, count: usize) -> Vec<String> {
    let has_free_letters = pattern!(r"(\.|\\[wS]|\[[^\]]*(\^|[a-zA-Z]-[a-zA-Z]|\\w)[^\]]*\])([*+]|\{\d*,\d*\})")
        .is_match(&shape.pattern.replace("\\.", ""));
    let texts = if shape.pattern.is_empty() || has_free_letters { Vec::new() } else { made_up(shape, count) };
    let is_listed = !shape.pattern.contains(['[', '\\', '.']);
    texts.into_iter().filter(|text| is_listed || text.contains(char::is_numeric)).collect()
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
