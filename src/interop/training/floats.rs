//! Floats that survive Hugging Face's `datasets`.
//!
//! It reads a free-form object with a parser that takes `0.7` for 7 × 0.1, which is 0.7000000000000001. The same
//! number with more zeros, `0.700000`, comes out right, and 1.64 needs an exponent. It respells the numbers of an
//! object in a JSON Lines file, but keeps a string that holds JSON as it is.

use std::io;

use serde::Serialize;
use serde_json::Value as Json;
use serde_json::ser::{Formatter, Serializer};

/// The most digits on either side of the point that its parser takes in whole.
const DIGITS: usize = 15;
/// How many decimals it keeps when it respells.
const KEPT_DECIMALS: usize = 10;

/// Its parser's arithmetic, for a number without a sign.
fn as_read(spelling: &str) -> Option<f64> {
    let (mantissa, exponent) = spelling.split_once('e').unwrap_or((spelling, "0"));
    let (whole, decimals) = mantissa.split_once('.').filter(|(w, d)| w.len() <= DIGITS && d.len() <= DIGITS)?;
    let number = |text: &str| text.parse::<f64>().ok();
    let fraction = number(decimals)? * number(&format!("1e-{}", decimals.len()))?;
    Some((number(whole)? + fraction) * number(&format!("1e{exponent}"))?)
}

fn is_read_exactly(spelling: &str, number: f64) -> bool {
    as_read(spelling.trim_start_matches('-')) == Some(number.abs())
}

/// Ways to write one number, plainest first: with more zeros, and then with the point moved.
fn spellings(number: f64) -> impl Iterator<Item = String> {
    let (plain, sign) = (number.abs().to_string(), if number.is_sign_negative() { "-" } else { "" });
    let (whole, decimals) = plain.split_once('.').unwrap_or((&plain, ""));
    let (digits, point) = (format!("{0}{whole}{decimals}{0}", "0".repeat(DIGITS)), DIGITS + whole.len());
    let exponents = std::iter::once(0).chain((1..=DIGITS as isize).flat_map(|size| [-size, size]));
    exponents.flat_map(move |exponent| {
        let (whole, decimals) = digits.split_at(point.saturating_add_signed(-exponent));
        let (whole, decimals) = (whole.trim_start_matches('0'), decimals.trim_end_matches('0'));
        let short = format!("{sign}{whole:0>1}.{decimals:0<1}");
        let end = if exponent == 0 { String::new() } else { format!("e{exponent}") };
        (0..DIGITS).map(move |zeros| format!("{short}{}{end}", "0".repeat(zeros)))
    })
}

fn is_altered(json: &Json) -> bool {
    match json {
        Json::Array(items) => items.iter().any(is_altered),
        Json::Object(fields) => fields.values().any(is_altered),
        Json::Number(number) => number.as_f64().filter(|_| number.is_f64()).is_some_and(|float| {
            let spelling = number.to_string();
            let is_long = spelling.split('.').nth(1).is_some_and(|decimals| decimals.len() > KEPT_DECIMALS);
            is_long || spelling.contains('e') || spelling == "-0.0" || !is_read_exactly(&spelling, float)
        }),
        _ => false,
    }
}

struct Exact;

impl Formatter for Exact {
    fn write_f64<W: ?Sized + io::Write>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        let exact = spellings(number).find(|spelling| is_read_exactly(spelling, number));
        out.write_all(exact.unwrap_or_else(|| Json::from(number).to_string()).as_bytes())
    }
}

/// JSON text that any parser reads as `json`, that of `datasets` included.
pub fn exact_text(json: &Json) -> String {
    let mut text = Vec::new();
    json.serialize(&mut Serializer::with_formatter(&mut text, Exact)).expect("JSON can be written to memory");
    String::from_utf8(text).expect("JSON is UTF-8")
}

/// A message for a JSON Lines file: itself, or in the rare case that `datasets` would alter it, its exact text.
pub fn unalterable(message: Json) -> Json {
    if is_altered(&message) { exact_text(&message).into() } else { message }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_message_with_an_endangered_float_is_respelled() {
        assert_eq!(unalterable(json!({"rating": [4.5, 5, -2.25]})), json!({"rating": [4.5, 5, -2.25]}));
        assert_eq!(unalterable(json!({"rate": 0.7, "n": 1.5})), json!(r#"{"rate":0.700000,"n":1.5}"#));
    }

    #[test]
    fn every_amount_in_thousandths_has_an_exact_spelling() {
        for number in (-2_000..30_000).map(|amount| f64::from(amount) / 1000.0).chain([1e-7, 1e21, 0.1 + 0.2]) {
            let spelling = exact_text(&json!(number));
            assert!(is_read_exactly(&spelling, number) && spelling.parse() == Ok(number), "{spelling}");
        }
    }
}
