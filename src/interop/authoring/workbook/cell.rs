//! Values as the text of a cell. Reading is guided by a schema; what does not fit it stays text, for `review` to name.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use super::words::{Term, Words};
use crate::base::value::time::{iso_date, iso_moment, parse_time, parse_typed_date};
use crate::interop::authoring::{plain, types};

/// Starts the exact spelling of a value that the friendly one would change.
const EXACT: &str = "json:";

/// Characters that a spreadsheet drops or alters.
fn is_fragile(c: char) -> bool {
    c.is_control() && c != '\n' || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// JSON that no spreadsheet alters.
pub fn json(value: &Json) -> String {
    let escape = |c: char| if is_fragile(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    value.to_string().chars().map(escape).collect::<String>().replace("_x", "\\u005fx")
}

pub fn exact(value: &Json) -> String {
    format!("{EXACT}{}", json(value))
}

pub fn read_exact(text: &str) -> Option<Json> {
    serde_json::from_str(text.strip_prefix(EXACT)?).ok()
}

/// The first spelling that reads back as `value`.
pub fn first_faithful(
    value: &Json,
    spellings: impl IntoIterator<Item = String>,
    read: impl Fn(&str) -> Json,
) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("_x[0-9a-fA-F]{1,4}_").expect("a fixed pattern"));
    let survives =
        |text: &str| !text.is_empty() && text.trim() == text && !text.contains(is_fragile) && !ESCAPE.is_match(text);
    spellings.into_iter().find(|text| survives(text) && read(text) == *value).unwrap_or_else(|| exact(value))
}

pub fn read_text(text: &str) -> Json {
    read_exact(text).unwrap_or_else(|| text.into())
}

pub fn write_text(value: &Json) -> String {
    first_faithful(value, [plain(value).into_owned()], read_text)
}

/// The items of a cell: its lines, or on one line what commas part.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(if text.contains('\n') { '\n' } else { ',' }).map(str::trim).filter(|item| !item.is_empty())
}

pub fn read(text: &str, schema: &Json) -> Json {
    if let Some(value) = read_exact(text) {
        return value;
    }
    let typed = match types(schema).into_iter().find(|name| *name != "null") {
        Some("integer" | "number") => number(text),
        Some("boolean") => Words::truth(text).map(Json::from),
        Some("array") => Some(read_list(text, &schema["items"])),
        Some("object") => serde_json::from_str(text).ok().filter(Json::is_object),
        Some(_) => dated(text, schema["format"].as_str().unwrap_or_default()).map(Json::from),
        None => serde_json::from_str(text).ok().filter(|value: &Json| value.is_number() || value.is_boolean()),
    };
    typed.unwrap_or_else(|| text.into())
}

pub fn read_list(text: &str, item: &Json) -> Json {
    let whole = read_exact(text).or_else(|| serde_json::from_str(text).ok().filter(Json::is_array));
    // Among numbers, the commas of "1,000, 2,500" that no space follows are not separators.
    let is_numeric = types(item).iter().any(|name| matches!(*name, "integer" | "number"));
    match whole {
        Some(list) => list,
        None if is_numeric && !text.contains('\n') && text.split(", ").all(|part| number(part).is_some()) => {
            text.split(", ").map(|part| read(part, item)).collect()
        }
        None => split(text).map(|part| read(part, item)).collect(),
    }
}

fn number(text: &str) -> Option<Json> {
    static GROUPED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^-?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?$").expect("a fixed pattern"));
    let digits = if GROUPED.is_match(text) { text.replace(',', "") } else { text.to_owned() };
    serde_json::from_str(&digits).ok().filter(Json::is_number)
}

/// Gives the wire form to a date whose spelling has only one reading.
fn dated(text: &str, format: &str) -> Option<String> {
    let (date, time) = parse_typed_date(text)?;
    match format {
        "date" if time.is_none() => Some(iso_date(date).into()),
        "date-time" => {
            let time = chrono::NaiveTime::from_num_seconds_from_midnight_opt(time.map_or(Some(0), parse_time)?, 0)?;
            Some(iso_moment(date.and_time(time)).into())
        }
        _ => None,
    }
}

fn friendly(value: &Json, words: &Words) -> String {
    match value {
        Json::Bool(truth) => words.terms[if *truth { &Term::Yes } else { &Term::No }].clone(),
        other => plain(other).into_owned(),
    }
}

/// The ways to spell a value, friendliest first.
pub fn spellings(value: &Json, words: &Words) -> Vec<String> {
    match value.as_array() {
        Some(items) if items.iter().any(|item| item.is_array() || item.is_object()) => Vec::new(),
        Some(items) => {
            let items: Vec<String> = items.iter().map(|item| friendly(item, words)).collect();
            vec![items.join(", "), items.join("\n")]
        }
        None => vec![friendly(value, words)],
    }
}

pub fn write(value: &Json, schema: &Json, words: &Words) -> String {
    first_faithful(value, spellings(value, words), |text| read(text, schema))
}

/// The schema of the "Now" column.
pub fn moment() -> Json {
    serde_json::json!({"type": "string", "format": "date-time"})
}

pub fn texts() -> Json {
    serde_json::json!({"type": "array", "items": {"type": "string"}})
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cells_are_read_as_people_type_them() {
        let of = |name: &str| json!({"type": name});
        let list = |name: &str| json!({"type": "array", "items": of(name)});
        assert_eq!(read("1,500,000", &of("integer")), json!(1_500_000));
        assert_eq!(read("1,5", &of("number")), json!("1,5"));
        assert_eq!(read("00123", &of("string")), json!("00123"));
        assert_eq!(read("예", &of("boolean")), json!(true));
        assert_eq!(read("FALSE", &of("boolean")), json!(false));
        assert_eq!(read("1,000, 2,500", &list("integer")), json!([1000, 2500]));
        assert_eq!(read("1,2", &list("integer")), json!([1, 2]));
        assert_eq!(read("Lee, Ann\nKim, Bo", &list("string")), json!(["Lee, Ann", "Kim, Bo"]));
        assert_eq!(read("2026. 3. 5.", &json!({"type": "string", "format": "date"})), json!("2026-03-05"));
        assert_eq!(read("03/05/2026", &json!({"type": "string", "format": "date"})), json!("03/05/2026"));
        assert_eq!(read("2026-03-10 9:14", &moment()), json!("2026-03-10T09:14:00"));
    }
}
