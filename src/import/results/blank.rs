//! What stands in a result where its schema requires a member of which nothing is known: the schema's own example, or
//! else the emptiest value that it allows.

use serde_json::{Value as Json, json};

use crate::import::document::literal;
use crate::import::shape::{Shape, Ty};
use crate::import::{english, matching, values};

const DEPTH_LIMIT: usize = 8;
/// A longer example is left out.
const EXAMPLE_BYTES: usize = 100;

/// It is written as an expression.
pub fn blank(name: &str, shape: &Shape) -> String {
    literal(&value(name, shape, 0))
}

fn value(name: &str, shape: &Shape, depth: usize) -> Json {
    let evidence = &shape.evidence().values;
    let mut known = shape.default.iter().chain(&shape.values).chain(evidence).chain(&shape.examples);
    let known = known.find(|known| {
        shape.is_scalar()
            && known.to_string().len() < EXAMPLE_BYTES
            && matching::as_allowed(shape, known).as_ref() == Some(known)
    });
    match shape.ty {
        _ if shape.nullable => Json::Null,
        Ty::Boolean if shape.values.is_empty() => json!(false),
        _ if let Some(known) = known => known.clone(),
        Ty::Integer | Ty::Number => {
            let number = 0f64.max(shape.minimum.unwrap_or(0.0)).min(shape.maximum.unwrap_or(f64::MAX));
            let number = shape.multiple.map_or(number, |step| (number / step).ceil() * step);
            if number.fract() == 0.0 || shape.ty == Ty::Integer { json!(number.ceil() as i64) } else { json!(number) }
        }
        Ty::List => {
            let count = shape.shortest.unwrap_or(0).min(if depth < DEPTH_LIMIT { 10 } else { 0 });
            (0..count).map(|_| value(name, shape.single(), depth + 1)).collect()
        }
        Ty::Object => {
            let required = shape.members.iter().filter(|member| member.required && depth < DEPTH_LIMIT);
            required.map(|member| (member.name.clone(), value(&member.name, &member.shape, depth + 1))).collect()
        }
        _ => text(name, shape).into(),
    }
}

fn text(name: &str, shape: &Shape) -> String {
    if let Some((format, _)) = values::date_format(&english::label(name), shape) {
        let day = chrono::NaiveDate::from_ymd_opt(2025, 1, 6).unwrap_or_default();
        return day.and_hms_opt(9, 0, 0).unwrap_or_default().format(&format).to_string();
    }
    let formatted = match shape.format.as_str() {
        "uri" | "url" | "uri-template" | "uri-reference" => "https://example.com/",
        "email" => "noreply@example.com",
        "uuid" => "00000000-0000-4000-8000-000000000000",
        "hostname" => "example.com",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "time" => "09:00:00Z",
        "duration" => "PT0S",
        _ => "",
    };
    let is_bound = !shape.pattern.is_empty() || shape.shortest > Some(0);
    let allowed = || {
        matching::allowed(shape, vec![formatted.to_owned(), "-".repeat(shape.shortest.unwrap_or(1).min(64))])
            .into_iter()
            .chain(matching::made_up(shape, 1))
            .next()
    };
    is_bound.then(allowed).flatten().unwrap_or_else(|| formatted.to_owned())
}
