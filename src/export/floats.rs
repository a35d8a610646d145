//! Floats that survive Hugging Face's `datasets`.
//!
//! It reads a free-form object with a parser that takes `0.7` for 7 × 0.1, which is 0.7000000000000001. The same
//! number with more zeros, `0.700`, comes out right. It respells the numbers of an object in a JSON Lines file, but
//! keeps a string that holds JSON as it is.

use std::io;

use serde::Serialize;
use serde_json::Value as Json;
use serde_json::ser::{Formatter, Serializer};

/// Its parser drops later decimals.
const TENTHS: [f64; 16] =
    [1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15];
/// How many decimals it keeps when it respells.
const KEPT_DECIMALS: usize = 10;

fn is_read_exactly(spelling: &str, number: f64) -> bool {
    let (whole, decimals) = spelling.trim_start_matches('-').split_once('.').unwrap_or((spelling, "0"));
    let parts = whole.parse::<f64>().ok().zip(decimals.parse::<f64>().ok()).zip(TENTHS.get(decimals.len()));
    parts.is_some_and(|((whole, decimals), tenths)| whole + decimals * tenths == number.abs())
}

fn is_altered(json: &Json) -> bool {
    match json {
        Json::Array(items) => items.iter().any(is_altered),
        Json::Object(fields) => fields.values().any(is_altered),
        Json::Number(number) => number.as_f64().filter(|_| number.is_f64()).is_some_and(|float| {
            let spelling = number.to_string();
            !is_read_exactly(&spelling, float) || spelling.split('.').nth(1).is_some_and(|d| d.len() > KEPT_DECIMALS)
        }),
        _ => false,
    }
}

struct Padded;

impl Formatter for Padded {
    fn write_f64<W: ?Sized + io::Write>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        let plain = Json::from(number).to_string();
        let mut padded = (0..TENTHS.len()).map(|zeros| plain.clone() + &"0".repeat(zeros));
        let exact = padded.find(|spelling| !plain.contains('e') && is_read_exactly(spelling, number));
        out.write_all(exact.as_ref().unwrap_or(&plain).as_bytes())
    }
}

/// JSON text that any parser reads as `json`, that of `datasets` included.
pub fn exact_text(json: &Json) -> String {
    let mut text = Vec::new();
    json.serialize(&mut Serializer::with_formatter(&mut text, Padded)).expect("JSON can be written to memory");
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
        assert_eq!(unalterable(json!({"rate": 0.7, "n": 1.5})), json!(r#"{"rate":0.7000,"n":1.5}"#));
    }

    #[test]
    fn every_amount_in_cents_has_an_exact_spelling() {
        for number in (0..100_000).map(|cents| f64::from(cents) / 100.0) {
            let spelling = exact_text(&json!(number));
            assert!(is_read_exactly(&spelling, number) && spelling.parse() == Ok(number), "{spelling}");
        }
    }
}
