//! `generate`: what it promises of every pack, seed and table.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::command::{DOMAINS, Scratch, each_turn, reference};

fn strings<'j>(values: impl IntoIterator<Item = &'j Json>) -> BTreeSet<String> {
    values.into_iter().map(|value| value.as_str().unwrap().to_owned()).collect()
}

/// The tests of every built-in pack, apart so that they run side by side.
macro_rules! of_each_pack {
    ($($pack:ident),*) => {
        $(mod $pack {
            #[test]
            fn every_locale_is_reproducible_passes_audit_and_scores_its_own_gold() {
                super::is_reproducible_and_sound(stringify!($pack));
            }

            #[test]
            fn it_passes_its_own_check() {
                super::passes_its_own_check(stringify!($pack));
            }
        })*

        #[test]
        fn no_pack_goes_untested() {
            assert_eq!([$(stringify!($pack)),*], DOMAINS);
        }
    };
}

of_each_pack!(travel, finance, legal, medical, manufacturing, defense);

fn is_reproducible_and_sound(domain: &str) {
    for locale in ["en", "ko"] {
        let (scratch, flags) = (Scratch::new(), format!("--domain {domain} --locale {locale} --seed 11"));
        scratch.run(&format!("generate {flags} --train 100 --validation 20 --test 60 --threads 2 --out two")).ok();
        scratch.run(&format!("generate {flags} --train 90 --threads 1 --out one")).ok();
        assert!(scratch.read("two/train.jsonl").starts_with(&scratch.read("one/train.jsonl")), "{flags}");
        scratch.run("audit two").ok();
        for dialect in ["code", "calls"] {
            scratch.run(&format!("export two --format gold --dialect {dialect} --out gold")).ok();
            scratch.run("check two --replies gold --min-score 1").ok();
        }
    }
}

fn passes_its_own_check(domain: &str) {
    let out = Scratch::new().run(&format!("domain check {domain}")).ok().out;
    assert!(out.contains("0 faults, 0 warnings"), "{out}");
}

/// The audit runs every printed plan again, and traces every argument and every stated value.
#[test]
fn thousands_of_dialogues_keep_every_rule_and_are_as_varied_as_peoples() {
    let scratch = Scratch::new();
    scratch.run("generate --train 2000 --seed 3 --out data").ok();
    let audit = scratch.run("audit data --json").ok().json();
    let (train, variety) = (&audit["splits"]["train"], &audit["variety"]);
    assert_eq!((&train["turns_per_dialogue"], &variety["turns"]), (&json!([2, 12]), &json!(5000)));
    for (figure, range) in [
        (&train["reusing"], 0.75..1.0),
        (&train["revising"], 0.2..1.0),
        (&train["inquiring"], 0.5..1.0),
        (&train["accepting"], 0.5..1.0),
        (&train["asking_for_alternative"], 0.2..1.0),
        (&train["acting"], 0.45..1.0),
        (&train["goal_met_or_refused"], 0.9..1.0),
        (&train["relative_date"], 0.5..1.0),
        (&variety["distinct_masked"], 0.92..1.0),
        (&variety["distinct_trigrams"], 0.36..1.0),
        (&variety["gzip_ratio"], 1.0..4.1),
        (&variety["words_per_turn"], 9.0..14.0),
    ] {
        assert!(range.contains(&figure.as_f64().unwrap()), "{figure} is not in {range:?}: {variety}");
    }
}

#[test]
fn dates_are_right_across_leap_days_month_ends_and_year_ends() {
    let scratch = Scratch::new();
    let cases = [
        ("travel", "2028-02-28", "tomorrow", json!("2028-02-29")),
        ("travel", "2026-12-30", "in 3 days", json!("2027-01-02")),
        ("finance", "2026-03-31", "last month", json!("2026-02-28")),
    ];
    for (domain, today, phrase, value) in cases {
        let weights = "[weights.dates]\nin_days = 10\ntomorrow = 5\nlast_month = 10";
        scratch.write("r.toml", format!("test = 200\n[dialogue]\nnow = ['{today}', '{today}']\n{weights}"));
        scratch.run(&format!("generate r.toml --domain {domain} --turns 2..3 --out data --force")).ok();
        scratch.run("audit data").ok();
        let dialogues = scratch.lines("data/test.jsonl");
        let turns = each_turn(&dialogues).filter(|turn| turn["now"].as_str().unwrap().starts_with(today));
        let mentions = turns.flat_map(|turn| turn["mentions"].as_array().unwrap());
        let said = mentions.filter(|mention| mention["text"].as_str().unwrap().replace("three", "3") == phrase);
        let values = strings(said.filter(|mention| mention["slot"] != "start_date").map(|mention| &mention["value"]));
        assert_eq!(values, strings([&value]), "{phrase} on {today}");
        scratch.run("export data --format prompts --bare --out prompts").ok();
        assert!(scratch.lines("prompts")[0]["messages"][1]["content"].as_str().unwrap().contains(today));
    }
}

#[test]
fn nobody_says_a_bare_next_friday() {
    let scratch = Scratch::new();
    scratch.write("r.toml", "train = 300\n[dialogue]\nnow = [2026-03-12, 2026-03-12]");
    scratch.run("generate r.toml --mix flighthotel --out data").ok();
    let ambiguous = regex::Regex::new("(?i)next (mon|tues|wednes|thurs|fri|satur|sun)day").unwrap();
    let dialogues = scratch.lines("data/train.jsonl");
    let said = strings(each_turn(&dialogues).map(|turn| &turn["user"]));
    assert!(said.iter().any(|text| text.contains("Friday")));
    assert_eq!(said.iter().find(|text| ambiguous.is_match(text)), None);
}

/// Turns that name several earlier requests are the ones whose wording has most to keep track of.
#[test]
fn separate_processes_write_the_same_bytes_on_any_number_of_threads() {
    let scratch = Scratch::new();
    let weights = "[weights.moves]\nshift_date = 20\nrequest = 8";
    scratch
        .write("r.toml", format!("seed = 5\ntrain = 300\nmixes = ['flight']\n[dialogue]\nturns = [10, 12]\n{weights}"));
    let runs = [1, 2, 7].map(|threads| {
        scratch.run(&format!("generate r.toml --threads {threads} --out {threads}")).ok();
        scratch.files(&threads.to_string())
    });
    assert_eq!([&runs[1], &runs[2]], [&runs[0]; 2]);
}

#[test]
fn dialogues_of_one_turn_are_not_worded_alike_in_two_splits() {
    let scratch = Scratch::new();
    scratch.run("generate --domain finance --seed 1 --turns 1 --train 3000 --test 300 --out data").ok();
    let said = |file: &str| strings(each_turn(&scratch.lines(file)).map(|turn| &turn["user"]));
    assert_eq!(said("data/train.jsonl").intersection(&said("data/test.jsonl")).next(), None);
}

#[test]
fn the_bytes_do_not_depend_on_the_time_zone_or_the_language_of_the_system() {
    let scratch = Scratch::new();
    for (out, zone, language) in [("a", "UTC", "C"), ("b", "Pacific/Kiritimati", "tr_TR.UTF-8")] {
        let mut command = scratch.command(&format!("generate --test 50 --out {out}"));
        assert!(command.env("TZ", zone).env("LC_ALL", language).output().unwrap().status.success());
    }
    assert_eq!(scratch.files("a"), scratch.files("b"));
}

#[test]
fn a_test_split_shares_nothing_held_out_with_the_train_split_of_another_seed() {
    let scratch = Scratch::new();
    scratch.run("generate --seed 1 --train 500 --out one").ok();
    scratch.run("generate --seed 2 --train 100 --test 300 --out two").ok();
    let held = |file: &str| {
        let dialogues = scratch.lines(file);
        let list = |turn: &'_ Json, name: &str| turn[name].as_array().cloned().unwrap_or_default();
        let calls: Vec<Json> = each_turn(&dialogues).flat_map(|turn| list(turn, "calls")).collect();
        let cities = ["city", "start_airport_city", "end_airport_city"].map(|name| format!("/arguments/{name}"));
        let long = dialogues.iter().filter(|dialogue| list(dialogue, "turns").len() >= 4);
        let said = |dialogue: &Json| list(dialogue, "turns").iter().map(|turn| turn["user"].to_string()).collect();
        [
            strings(calls.iter().flat_map(|call| cities.iter().filter_map(|city| call.pointer(city)))),
            strings(&each_turn(&dialogues).flat_map(|turn| list(turn, "frames")).collect::<Vec<_>>()),
            strings(long.map(|dialogue| &dialogue["shape"])),
            dialogues.iter().map(said).collect(),
        ]
    };
    let (train, test) = (held("one/train.jsonl"), held("two/test.jsonl"));
    for (train, test) in train.iter().zip(&test) {
        assert!(train.len() > 40 && test.len() > 40);
        assert_eq!(train.intersection(test).next(), None);
    }
    assert!(train[3].is_disjoint(&held("two/train.jsonl")[3]));
    scratch.run("audit two --against one").ok();
}

#[test]
fn a_dialogue_may_have_200_turns() {
    for domain in ["travel", "finance"] {
        let scratch = Scratch::new();
        scratch.run(&format!("generate --domain {domain} --test 4 --turns 200 --out data")).ok();
        assert_eq!(each_turn(&scratch.lines("data/test.jsonl")).count(), 800);
        scratch.run("audit data").ok();
    }
}

#[test]
fn a_pack_that_can_say_little_stops_a_large_run_with_the_cause() {
    let scratch = Scratch::new();
    scratch.write(
        "tiny/pack.toml",
        "format = 1\nname = 'tiny'\n[tool.ring]\nkind = 'write'\nreturns = { rung = { kind = 'boolean' } }\n\
         [mix.bell]\nintents = ['ring']",
    );
    let words = "description = 'Rings the bell.'\nnouns = ['bell']\ndo = ['ring the bell']\ndone = ['it rang.']";
    scratch.write("tiny/en.toml", format!("title = 'Bell'\ndescription = 'You ring.'\n[tool.ring]\n{words}"));
    let error = scratch.run("generate --domain tiny --train 10000 --turns 1 --out data").refused();
    assert!(error.contains("duplicates"), "{error}");
    assert!(!scratch.path("data/manifest.json").exists());
}

#[test]
fn parts_join_into_the_whole_in_any_order_and_a_missing_one_is_named() {
    let scratch = Scratch::new();
    let generate = |flags: &str| scratch.run(&format!("generate --train 30 --test 10 {flags}")).ok().out;
    generate("--out whole");
    for part in [3, 1] {
        generate(&format!("--parts 3 --part {part} --compress --out parts"));
    }
    assert!(scratch.run("show parts").refused().contains("part 2 of 3 is missing"));
    assert!(generate("--parts 3 --compress --out parts").contains("2 of its parts were there"));
    let part = |number| std::fs::read(scratch.path(&format!("parts/train-0000{number}-of-00003.jsonl.zst"))).unwrap();
    let joined = zstd::decode_all(&[part(1), part(2), part(3)].concat()[..]).unwrap();
    assert_eq!(String::from_utf8(joined).unwrap(), scratch.read("whole/train.jsonl"));
    scratch.run("audit parts").ok();
    scratch.run("export whole --format gold --out gold").ok();
    scratch.run("check parts --replies gold --min-score 1").ok();
}

/// Attractions in 60 towns, with the separator and the decimal mark given.
pub fn attractions(separator: &str, point: &str) -> String {
    let header = ["city", "state", "attraction_name", "type", "latitude", "longitude", "neighborhood"].join(separator);
    let rows = (0..720).map(|number| {
        let (town, kind) = (number / 12, ["Art", "Scenic", "Guided"][number % 3]);
        let place = [format!("4{}{point}{number:03}1", town % 10), format!("-9{}{point}25", town % 7)];
        let area = ["Old Town", "Docks", "Uptown", "Riverside"][number % 4].into();
        let [latitude, longitude] = place;
        [format!("Town{town}"), "OH".into(), format!("Sight {number}"), kind.into(), latitude, longitude, area]
            .join(separator)
    });
    std::iter::once(header).chain(rows).map(|row| row + "\n").collect()
}

#[test]
fn a_table_as_spreadsheets_save_it_gives_the_same_dialogues() {
    let (scratch, clean) = (Scratch::new(), attractions(",", "."));
    let generate = |table: &[u8]| {
        scratch.write("table.csv", table);
        scratch.run("generate --mix attraction --data attraction=table.csv --test 20 --out data --force").ok();
        scratch.read("data/test.jsonl")
    };
    let expected = generate(clean.as_bytes());
    assert!(expected.contains("Town"));
    let utf16: Vec<u8> =
        format!("\u{feff}{}", attractions("\t", ".")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(generate(&utf16), expected);
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        attractions(";", ","),
        format!("Our sights,,,,,,\n,,,,,,\n{clean},,,,,,\n\n"),
        clean.replacen("city,state", "City, STATE", 1),
    ] {
        assert_eq!(generate(saved.as_bytes()), expected, "{}", &saved[..120]);
    }
}

#[test]
fn a_recipe_and_a_pack_as_windows_saves_them_give_the_same_dialogues() {
    let scratch = Scratch::new();
    scratch.run("domain new pack").ok();
    scratch.write("recipe.toml", "domain = './pack'\nlocale = 'en'\ntest = 5\n");
    scratch.run("generate recipe.toml --out clean").ok();
    scratch.write("recipe.toml", scratch.read("recipe.toml").replace("'en'", "'EN'"));
    for file in ["recipe.toml", "pack/pack.toml", "pack/en.toml"] {
        scratch.write(file, format!("\u{feff}{}", scratch.read(file).replace('\n', "\r\n")));
    }
    scratch.run("generate recipe.toml --out saved").ok();
    assert_eq!(scratch.read("saved/test.jsonl"), scratch.read("clean/test.jsonl"));
}

#[test]
fn a_bad_table_is_refused_with_its_file_row_and_column() {
    let (scratch, clean) = (Scratch::new(), attractions(",", "."));
    for (table, cause) in [
        (clean.replacen("latitude", "height", 1), ["table.csv", "`latitude`"]),
        (clean.replacen("40.0011", "north", 1), ["table.csv, row 3", "`latitude`"]),
        (clean.replacen("Scenic", "Karaoke", 1), ["table.csv, row 3, column `type`", "`Karaoke`"]),
        (clean.replacen("40.0011", "\u{1b}[31mx", 1), ["table.csv, row 3", "\u{fffd}[31mx"]),
    ] {
        scratch.write("table.csv", table);
        let error = scratch.run("generate --data attraction=table.csv --out data").refused();
        assert!(cause.iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn a_cell_that_a_spreadsheet_would_run_is_not_exported_to_csv() {
    for name in ["=1+1", "+cmd", "-1+A1", "@SUM(A1)"] {
        let scratch = Scratch::new();
        scratch.write("table.csv", attractions(",", ".").replacen("Sight 1,", &format!("{name},"), 1));
        scratch.run("generate --mix attraction --data attraction=table.csv --test 1 --out data").ok();
        let error = scratch.run("export data --format t1 --out t1").refused();
        assert!(error.contains(name) && error.contains("row 3, column `attraction_name`"), "{error}");
        assert!(!scratch.path("t1").exists());
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn t1s_real_attractions_give_dialogues_about_them_with_no_accidental_empty_result() {
    let (scratch, table) = (Scratch::new(), "t1/real/ontology/single-domain/t1_attraction_data.csv");
    scratch.run(&format!("generate --mix attraction --data attraction=@reference/{table} --test 200 --out data")).ok();
    scratch.run("audit data").ok();
    scratch.run("export data --format states --out states").ok();
    let (real, states) = (std::fs::read_to_string(reference(table)).unwrap(), scratch.lines("states"));
    let results = states.iter().flat_map(|state| state["cache"].as_object().unwrap().values());
    let names = strings(results.flat_map(|rows| rows.as_array().unwrap()).map(|row| &row["attraction_name"]));
    assert!(names.len() > 50 && names.iter().all(|name| real.contains(&name.replace('"', "\"\""))));
}
