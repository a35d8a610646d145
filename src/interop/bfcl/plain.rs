//! Whether an argument is the plain value that a person wrote down. BFCL's rule for strings is the start, but it
//! takes "15 mg" for "1.5 mg", and one password for another.

use std::sync::LazyLock;

use regex::Regex;

use super::rules::standard;
use crate::base::text::composed;
use crate::base::value::Value;
use crate::engine::pack::is_exact;

/// `name` is that of the argument or field. A field that is null counts as left out.
pub fn is_same(name: &str, right: &Value, given: &Value) -> bool {
    match (right, given) {
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| is_same(name, a, b))
        }
        (Value::Object(fields), Value::Object(others)) => {
            fields.iter().all(|(name, value)| is_same(name, value, given.field(name).unwrap_or(&Value::Null)))
                && others.iter().all(|(name, value)| value.is_null() || right.field(name).is_some())
        }
        (Value::Text(a), Value::Text(b)) if a != b => {
            let (a, b) = (composed(a), composed(b));
            let is_alike = match is_exact(name, std::slice::from_ref(right)) {
                true => a.replace(' ', "") == b.replace(' ', ""),
                false => standard(&a) == standard(&b),
            };
            is_alike && has_same_figures(&a, &b)
        }
        _ => right == given,
    }
}

/// Runs of digits, with the marks between them and any sign or point before them.
struct Figure {
    groups: Vec<String>,
    marks: Vec<String>,
}

impl Figure {
    fn all(text: &str) -> Vec<Self> {
        static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:(?:^|[ (=])(-?\.?))?([0-9]+(?:[ ,./_*^-]+[0-9]+)*)").expect("the pattern is valid")
        });
        FIGURE
            .captures_iter(text)
            .map(|found| Self::new(found.get(1).map_or("", |sign| sign.as_str()), &found[2]))
            .collect()
    }

    fn new(sign: &str, mut rest: &str) -> Self {
        let (mut figure, mut mark) = (Self { groups: Vec::new(), marks: Vec::new() }, sign);
        while !rest.is_empty() {
            let (group, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
            match figure.groups.last_mut() {
                Some(thousands) if mark == "," && group.len() == 3 => thousands.push_str(group),
                _ => {
                    figure.groups.push(group.into());
                    figure.marks.push(mark.replace([' ', ','], ""));
                }
            }
            (mark, rest) = after.split_at(after.find(|c: char| c.is_ascii_digit()).unwrap_or(after.len()));
        }
        figure
    }

    /// A date, a telephone number or the like, whose marks only make it easier to read.
    fn is_serial(&self) -> bool {
        let points = self.marks.iter().filter(|mark| mark.contains('.')).count();
        self.groups.len() > 2 && self.groups.concat().len() > 5 && (points == 0 || points + 1 == self.groups.len())
    }

    fn is_like(&self, other: &Self) -> bool {
        let respells =
            |a: &Self, b: &Self| a.is_serial() && (b.groups.len() == 1 || b.is_serial() && a.groups == b.groups);
        self.groups == other.groups && self.marks == other.marks || respells(self, other) || respells(other, self)
    }
}

fn has_same_figures(a: &str, b: &str) -> bool {
    let (a, b) = (Figure::all(a), Figure::all(b));
    a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| a.is_like(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_count_where_they_change_a_number() {
        let cases: [(&str, &[&str], &[&str]); 9] = [
            ("1.5 mg", &["1.5mg", "1.5 MG."], &["15 mg", "1-5 mg", "1/5 mg", "1 5 mg", "-1.5 mg"]),
            ("5 C", &["5c"], &["-5 C", ".5 C"]),
            ("10.25-20.5", &["10.25 - 20.5"], &["1025205", "10/25-20/5"]),
            ("1,500 won", &["1500 won"], &["1.500 won", "15,00 won"]),
            ("2026-01-11", &["2026/01/11", "20260111"], &["2026-011-1"]),
            ("010-1234-5678", &["01012345678", "010 1234 5678"], &[]),
            ("May 9, 2026", &["may 9 2026"], &["May 92026"]),
            ("A-1042", &["a1042", "A 1042"], &["A-10.42"]),
            ("Café 임차료", &["cafe\u{301} \u{110b}\u{1175}\u{11b7}차료"], &["Cafe 임차료"]),
        ];
        for (right, same, other) in cases {
            for given in same.iter().chain(other) {
                assert_eq!(is_same("note", &right.into(), &(*given).into()), same.contains(given), "{right} {given}");
            }
        }
    }

    #[test]
    fn a_password_keeps_its_case_at_any_depth_and_a_null_field_is_left_out() {
        let value = |json: &str| serde_json::from_str::<Value>(json).unwrap();
        let right = value(r#"{"user": "Ann", "password": "Blue7!kettle"}"#);
        assert!(is_same("login", &right, &value(r#"{"user": "ann", "password": "Blue7!kettle", "note": null}"#)));
        assert!(!is_same("login", &right, &value(r#"{"user": "Ann", "password": "blue7!Kettle"}"#)));
        assert!(!is_same("login", &right, &value(r#"{"user": "Ann", "password": null}"#)));
    }
}
