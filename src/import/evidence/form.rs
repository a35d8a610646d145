//! The form of an id or a code, from which others like it are made.

use crate::base::random::{Dice, Draw};

const DIGITS: &str = "0123456789";
const LOWER: &str = "abcdefghijkmnpqrstuvwxyz";
const UPPER: &str = "ABCDEFGHJKLMNPQRSTUVWXYZ";
/// A run of letters up to this long, before digits, is a prefix and no part of a random text.
const PREFIX: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Form(Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Piece {
    Fixed(String),
    /// So many characters of an alphabet.
    Random(String, usize),
    FirstName,
    LastName,
}

impl Form {
    /// `keeps` says which words of the example may stand in the form. In a person's id, two other words are a name.
    pub fn of(example: &str, is_personal: bool, keeps: impl Fn(&str) -> bool) -> Self {
        let mut pieces = Vec::new();
        let name = pattern!(r"^([a-z]{2,})([._-])([a-z]{2,})([._-]?\d*)$").captures(example);
        let rest = match name.filter(|name| is_personal && !(keeps(&name[1]) && keeps(&name[3]))) {
            Some(name) => {
                pieces.extend([Piece::FirstName, Piece::Fixed(name[2].into()), Piece::LastName]);
                &example[example.len() - name[4].len()..]
            }
            None => example,
        };
        let is_hex = pattern!(r"^[0-9a-f-]{16,}$").is_match(rest) && rest.contains(char::is_alphabetic);
        for chunk in pattern!(r"[\p{L}\p{N}]+|[^\p{L}\p{N}]+").find_iter(rest).map(|found| found.as_str()) {
            let (letters, digits) = chunk.split_at(chunk.find(|c: char| !c.is_alphabetic()).unwrap_or(chunk.len()));
            let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
            match chunk.chars().count() {
                _ if !chunk.starts_with(char::is_alphanumeric) => pieces.push(Piece::Fixed(chunk.into())),
                length if is_hex => pieces.push(Piece::Random("0123456789abcdef".into(), length)),
                _ if chunk != rest && pattern!(r"^20[1-3]\d$").is_match(chunk) => {
                    pieces.push(Piece::Fixed("2025".into()))
                }
                _ if is_plain && (digits.is_empty() || letters.len() <= PREFIX || keeps(letters)) => {
                    pieces.push(if letters.is_empty() || keeps(letters) {
                        Piece::Fixed(letters.into())
                    } else {
                        like(letters)
                    });
                    pieces.extend(number(digits));
                }
                _ => match chunk.split_at_checked(1).filter(|(first, _)| keeps(first) && !letters.is_empty()) {
                    Some((first, rest)) => pieces.extend([Piece::Fixed(first.into()), like(rest)]),
                    None => pieces.push(like(chunk)),
                },
            }
        }
        Self(pieces)
    }

    pub fn names_a_person(&self) -> bool {
        self.0.contains(&Piece::FirstName)
    }

    /// Whether it says no more than how long a word is.
    pub fn is_only_words(&self) -> bool {
        self.0.iter().all(|piece| match piece {
            Piece::Random(alphabet, _) => !alphabet.contains('9'),
            Piece::Fixed(_) => true,
            Piece::FirstName | Piece::LastName => false,
        })
    }

    pub fn sample(&self, dice: &mut Dice, [first, last]: [&str; 2]) -> String {
        let mut text = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Fixed(fixed) => text.push_str(fixed),
                Piece::Random(alphabet, count) => {
                    text.extend((0..*count).map(|_| char::from(alphabet.as_bytes()[dice.below(alphabet.len())])));
                }
                Piece::FirstName => text.push_str(first),
                Piece::LastName => text.push_str(last),
            }
        }
        text
    }
}

/// Random characters of the classes that a text has.
fn like(text: &str) -> Piece {
    type Test = fn(char) -> bool;
    let classes: [(&str, Test); 3] =
        [(DIGITS, char::is_numeric), (UPPER, char::is_uppercase), (LOWER, |c| c.is_alphabetic() && !c.is_uppercase())];
    let alphabet: String = classes.iter().filter(|(_, is_of)| text.contains(*is_of)).map(|(class, _)| *class).collect();
    Piece::Random(if alphabet.is_empty() { LOWER.into() } else { alphabet }, text.chars().count())
}

/// As many digits. Zeros that pad a number stay, as far as three digits are left to vary.
fn number(digits: &str) -> Vec<Piece> {
    let zeros = digits.len() - digits.trim_start_matches('0').len();
    let zeros = if zeros == digits.len() { 0 } else { zeros.min(digits.len().saturating_sub(3)) };
    match digits.len() - zeros {
        0 => Vec::new(),
        rest => vec![
            Piece::Fixed("0".repeat(zeros)),
            Piece::Random(DIGITS[1..].into(), 1),
            Piece::Random(DIGITS.into(), rest - 1),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_has_the_form_of_its_example_and_only_the_words_that_may_stay() {
        for (example, is_personal, expected) in [
            ("#W0000000", false, r"^#W[1-9]\d{6}$"),
            ("gift_card_9513926", false, r"^gift_card_\d{7}$"),
            ("INV-2024-00042", false, r"^INV-2025-00\d{3}$"),
            ("sara_doe_496", true, r"^ida_berg_\d{3}$"),
            ("sara-12", false, r"^[a-z]{4}-\d{2}$"),
            ("3f2a9c10-52d0-4b9a-8f3e-1a6b0c9d27e5", false, r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"),
        ] {
            let form = Form::of(example, is_personal, |word| ["W", "gift", "card", "INV"].contains(&word));
            let sample = form.sample(&mut Dice(1), ["ida", "berg"]);
            assert!(regex::Regex::new(expected).unwrap().is_match(&sample) && !sample.contains("sara"), "{sample}");
        }
    }
}
