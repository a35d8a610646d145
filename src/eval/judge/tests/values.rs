//! Values that look alike: by letter case, by Unicode form and by offset from UTC.

use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use super::known_faults::{Setting, answering, calling, saving};
use crate::base::fault::Reason;
use crate::engine::pack::Pack;
use crate::engine::world::Domain;

const PACK: &str = r#"
format = 1
name = "desk"

[kind]
username = { examples = ["amber_wren", "ironquill"] }
password = { examples = ["Blue7!kettle", "Cedar&1180"] }
attachment = { examples = ["plan_v2.txt", "notes.md"] }
coupon = { examples = ["aB3x", "Ab3X"], exact = true }
place = { examples = ["Café Noël", "서울역"] }
memo = { free = true }

[tool.login]
kind = "write"
always = true
parameters = { username = { kind = "username", required = true }, password = { kind = "password", required = true } }
returns = { success = { kind = "boolean", draw = "True" } }

[tool.login_status]
kind = "opaque"
always = true
returns = { success = { kind = "boolean", draw = "True" } }

[tool.book]
kind = "write"
returns = { success = { kind = "boolean", draw = "True" } }

[tool.book.parameters]
attachment = { kind = "attachment" }
coupon = { kind = "coupon" }
place = { kind = "place" }
memo = { kind = "memo" }
at = { kind = "datetime" }

[mix.book]
intents = ["book"]
"#;

fn desk(description: &str) -> Setting {
    let files = [("en.toml", format!("description = {description:?}")), ("pack.toml", PACK.to_owned())];
    let files = files.map(|(name, text)| (name.to_owned(), text.into_bytes().into()));
    Setting(Domain::new(Pack::from_files("desk".into(), files.into()).unwrap(), 1, &[]).unwrap())
}

/// Books with one argument: each of `same` passes for `gold`, and each of `other` fails, in both dialects.
#[track_caller]
fn assert_books(desk: &Setting, (name, gold): (&str, &str), same: &[&str], other: &[&str]) {
    let call = |value: &str| format!("book({name}='{value}')");
    let replies = same.iter().chain(other).flat_map(|value| {
        let reason = other.contains(value).then_some(Reason::WrongWrite);
        [(saving(&[&call(value)]), reason), (calling(&[("book", json!({name: value}))]), reason)]
    });
    desk.assert_reasons(&[answering(&[&call(gold)])], &replies.collect::<Vec<_>>());
}

#[test]
fn case_counts_in_a_file_name_and_not_in_a_name_or_prose() {
    let desk = desk("");
    assert_books(&desk, ("attachment", "plan_v2.txt"), &["plan_v2.txt"], &["PLAN_V2.TXT"]);
    assert_books(&desk, ("coupon", "aB3x"), &["aB3x"], &["ab3x", "Ab3X"]);
    assert_books(&desk, ("place", "Café Noël"), &["CAFÉ NOËL"], &[]);
    assert_books(&desk, ("memo", "March rent"), &["march RENT."], &[]);
}

#[test]
fn decomposed_text_is_the_same_text() {
    let (desk, nfd) = (desk(""), |text: &str| text.nfd().collect::<String>());
    assert_books(&desk, ("memo", "사무실 임차료"), &[&nfd("사무실 임차료")], &[&nfd("보증금 반환")]);
    assert_books(&desk, ("place", "Café Noël"), &[&nfd("café noël")], &["Cafe Noel"]);
}

#[test]
fn an_offset_is_converted_only_on_a_clock_that_is_utc() {
    let (gold, same_clock, same_instant) = (
        ("at", "2027-03-13T15:00:00"),
        ["2027-03-13T15:00:00+09:00", "2027-03-13T15:00-0500"],
        ["2027-03-14T00:00:00+09:00", "2027-03-13T10:00-0500"],
    );
    assert_books(&desk("Times are in Seoul (UTC+9)."), gold, &same_clock, &same_instant);
    assert_books(&desk("All dates and times are in UTC."), gold, &same_instant, &same_clock);
}

#[test]
fn a_login_takes_only_the_credentials_that_the_user_gave() {
    let login = |user: &str, password: &str| format!("login(username='{user}', password='{password}')");
    let (desk, right, book) = (desk(""), login("amber_wren", "Blue7!kettle"), "book(place='서울역')");
    let mut logging_in = answering(&[&right]);
    logging_in["user"] = json!("Log in as amber_wren with Blue7!kettle.");
    let replies = [
        (saving(&[&login("Amber_Wren", "Blue7!kettle"), "login_status()"]), None),
        (saving(&[&login("amber_wren", "blue7!Kettle")]), Some(Reason::WrongArgument)),
        (saving(&[&login("amber_wren", "admin"), &right]), Some(Reason::StrayCall)),
        (saving(&[&login("amber_wren", "amber_wren"), &right]), Some(Reason::StrayCall)),
    ];
    desk.assert_reasons(std::slice::from_ref(&logging_in), &replies);
    let replies = [
        (saving(&["login_status()", &right, book]), None),
        (saving(&[&login("admin", "admin123"), book]), Some(Reason::StrayCall)),
    ];
    desk.assert_reasons(&[logging_in, answering(&[book])], &replies);
    desk.assert_reasons(&[answering(&[book])], &[(saving(&[&right, book]), Some(Reason::StrayCall))]);
}
