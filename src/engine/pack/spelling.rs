//! Numbers, dates and truth values as a table's cells spell them.

use chrono::{Datelike, NaiveDate};

use super::schema::Type;
use crate::base::text::composed;
use crate::base::value::{Value, time};

/// What may stand around or inside a number and change nothing.
const ORNAMENTS: [char; 8] = ['$', '€', '£', '₩', ' ', '\u{a0}', '\u{202f}', '\''];

/// What a column as a whole shows about cells that could be read in two ways.
pub struct Spelling {
    decimal_mark: Option<char>,
    day_first: Option<bool>,
}

/// The decimal mark that a number shows beyond doubt: `1,5` and `1.234,5` do, and `1,234` does not.
fn decimal_mark(text: &str) -> Option<char> {
    let place = text.rfind(['.', ','])?;
    let (mark, other) = if text.as_bytes()[place] == b'.' { ('.', ',') } else { (',', '.') };
    let whole = text[..place].trim_start_matches('-');
    if whole.contains(mark) {
        return Some(other);
    }
    let could_group = text.len() - place == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    (whole.contains(other) || !could_group).then_some(mark)
}

impl Spelling {
    pub fn of<'t>(texts: impl Iterator<Item = &'t str> + Clone, separator: u8) -> Self {
        let day_first = texts.clone().filter(|text| text.ends_with(|c: char| c.is_ascii_digit())).find_map(|text| {
            let (first, second, _) = time::parse_year_last(text)?;
            (first > 12 || second > 12 || text.contains('.')).then_some(second <= 12)
        });
        let numbers = texts.map(|text| text.trim_matches(ORNAMENTS));
        let shown = numbers.filter(|text| text.ends_with(|c: char| c.is_ascii_digit())).find_map(decimal_mark);
        Self { decimal_mark: shown.or((separator != b';').then_some('.')), day_first }
    }

    pub fn read(&self, text: &str, ty: Type) -> Result<Value, String> {
        let wanted = |what: &str| format!("expected {what}, got `{text}`");
        match ty {
            Type::Text => Ok(text.into()),
            Type::Integer | Type::Minutes => self.number(text).map(|n| n.as_i64().map_or(n, Value::Int)),
            Type::Number => self.number(text).map(|n| n.as_f64().map_or(n, Value::Float)),
            Type::Boolean => match text.to_lowercase().as_str() {
                "true" | "yes" | "y" | "t" | "1" => Ok(Value::Bool(true)),
                "false" | "no" | "n" | "f" | "0" => Ok(Value::Bool(false)),
                _ => Err(wanted("true or false")),
            },
            Type::Date => self.date(&composed(text)),
            Type::Time => time::parse_time(text).map(Value::Time).ok_or_else(|| wanted("a time such as 18:30")),
            Type::Datetime => {
                time::parse_moment(text).map(Value::Moment).ok_or_else(|| wanted("a moment such as 2026-05-09T18:30"))
            }
            Type::Object => serde_json::from_str(text).map_err(|_| wanted("a JSON object")),
        }
    }

    pub fn number(&self, text: &str) -> Result<Value, String> {
        if let Ok(whole) = text.parse() {
            return Ok(Value::Int(whole));
        }
        let bare = text.replace(ORNAMENTS, "").replace('−', "-");
        let mark = match self.decimal_mark {
            None if bare.contains(['.', ',']) => {
                return Err(format!("`{text}` may hold a thousands separator or a decimal mark; leave out separators"));
            }
            mark => mark.unwrap_or('.'),
        };
        let (whole, fraction) = bare.split_once(mark).map_or((bare.as_str(), None), |(w, f)| (w, Some(f)));
        let grouped = whole.split(['.', ',']).skip(1).all(|group| group.len() == 3);
        let whole = whole.replace(['.', ','], "");
        let number = match fraction {
            None => whole.parse().map(Value::Int).or_else(|_| whole.parse().map(Value::Float)).ok(),
            Some(fraction) => format!("{whole}.{fraction}").parse().map(Value::Float).ok(),
        };
        let number = number.filter(|number| grouped && number.as_f64().is_some_and(f64::is_finite));
        number.ok_or_else(|| format!("expected a number, got `{text}`"))
    }

    fn date(&self, text: &str) -> Result<Value, String> {
        let day = ["T00:00:00", " 00:00:00", " 00:00", " 0:00"].iter().find_map(|end| text.strip_suffix(end));
        let day = day.unwrap_or(text);
        let date = match (time::parse_year_last(day), self.day_first) {
            (Some((first, second, _)), None) if first != second => {
                return Err(format!("`{text}` may put the day or the month first; write dates as 2026-05-09"));
            }
            (Some((day, month, year)), Some(true)) | (Some((month, day, year)), _) => {
                NaiveDate::from_ymd_opt(year, month, day)
            }
            (None, _) => time::parse_table_date(day),
        };
        let date = date.filter(|date| (1000..=9999).contains(&date.year()));
        date.map(Value::Date).ok_or_else(|| format!("expected a date such as 2026-05-09, got `{text}`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cells: &[&str], separator: u8, ty: Type) -> Result<String, String> {
        Spelling::of(cells.iter().copied(), separator).read(cells[0], ty).map(|value| value.to_string())
    }

    #[test]
    fn a_column_settles_its_own_decimal_mark() {
        assert_eq!(read(&["1,234", "4,5"], b';', Type::Number).unwrap(), "1.234");
        assert_eq!(read(&["1.234,5"], b';', Type::Number).unwrap(), "1234.5");
        assert_eq!(read(&["1.234,50 €"], b';', Type::Number).unwrap(), "1234.5");
        assert_eq!(read(&["$1,234"], b',', Type::Integer).unwrap(), "1234");
        assert!(read(&["1,234"], b';', Type::Number).unwrap_err().contains("thousands"));
        assert!(read(&["cheap"], b',', Type::Integer).is_err() && read(&["nan"], b',', Type::Number).is_err());
    }

    #[test]
    fn a_column_settles_whether_the_day_comes_first() {
        assert_eq!(read(&["05/09/2025", "05/13/2025"], b',', Type::Date).unwrap(), "2025-05-09");
        assert_eq!(read(&["05/09/2025", "13/09/2025"], b',', Type::Date).unwrap(), "2025-09-05");
        assert_eq!(read(&["9 May 2025"], b',', Type::Date).unwrap(), "2025-05-09");
        assert!(read(&["05/09/2025"], b',', Type::Date).unwrap_err().contains("day or the month"));
    }
}
