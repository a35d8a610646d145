//! The trip from paired files to a workbook and back.

use calamine::Reader;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::{Value as Json, json};

use crate::command::Scratch;
use crate::paired::{edited, read, sound, write};

/// A workbook's sheets, as rows of text.
pub struct Book(pub Vec<(String, Vec<Vec<String>>)>);

impl Book {
    /// It must hold no formula.
    pub fn read(scratch: &Scratch, name: &str) -> Self {
        let mut book: calamine::Xlsx<_> = calamine::open_workbook(scratch.path(name)).unwrap();
        for sheet in book.sheet_names() {
            assert!(book.worksheet_formula(&sheet).unwrap().used_cells().next().is_none());
        }
        let rows = |range: calamine::Range<_>| {
            range.rows().map(|row| row.iter().map(calamine::Data::to_string).collect()).collect()
        };
        Self(book.worksheets().into_iter().map(|(name, range)| (name, rows(range))).collect())
    }

    pub fn sheet(&mut self, name: &str) -> &mut Vec<Vec<String>> {
        &mut self.0.iter_mut().find(|(known, _)| known == name).unwrap().1
    }

    /// An untidy copy has a title, blank rows, merged first cells, and cells typed as dates and numbers.
    pub fn save(&self, scratch: &Scratch, name: &str, untidy: bool) {
        let (mut book, plain) = (Workbook::new(), Format::new());
        for (name, rows) in &self.0 {
            let page = book.add_worksheet().set_name(name).unwrap();
            let line = |row: usize| if untidy { 2 + 2 * row as u32 } else { row as u32 };
            if untidy {
                page.merge_range(0, 0, 0, 4, "2026년 상반기 작성본", &plain).unwrap();
                let starts: Vec<usize> =
                    (1..rows.len()).filter(|row| !rows[*row][0].is_empty()).chain([rows.len()]).collect();
                starts
                    .windows(2)
                    .for_each(|pair| _ = page.merge_range(line(pair[0]), 0, line(pair[1]) - 1, 0, "", &plain).unwrap());
            }
            let cells = rows
                .iter()
                .enumerate()
                .flat_map(|(row, cells)| (0..).zip(cells).map(move |(at, text)| (line(row), at, text)));
            for (row, column, text) in cells.filter(|(_, _, text)| !text.is_empty()) {
                let date =
                    ExcelDateTime::parse_from_str(text).ok().filter(|_| text.starts_with("2026-") && text.len() < 20);
                match (date, text.parse::<u32>().ok().filter(|number| number.to_string() == *text)) {
                    (Some(date), _) if untidy => {
                        page.write_with_format(row, column, date, &Format::new().set_num_format("m/d/yy"))
                    }
                    (_, Some(number)) if untidy => page.write(row, column, number),
                    _ => page.write_string(row, column, text),
                }
                .unwrap();
            }
        }
        book.save(scratch.path(name)).unwrap();
    }
}

/// Values that a spreadsheet would like to change, and fields that have no column.
fn awkward(scratch: &Scratch) -> Json {
    let arguments = json!({"network_id": "0012", "region_id": "1E5", "detailed_log": "yes", "big": 9_007_199_254_740_993_u64,
        "ratio": 1.0, "none": null, "blank": "", "spaced": " a\tb\r\n", "list": ["a, b", "c"], "one": ["x"], "empty": [],
        "odd.name": {"a": [{"b": true}]}, "escape": "_x000D_", "sum": "=SUM(A1:A2)", "quoted": "'007", "exact": "json:1"});
    let edits = json!({
        "/scenarios/0/messages/0/content": "=HYPERLINK(\"#A1\")\n+82-2 @home 😀",
        "/scenarios/0/messages/1/tool_calls/0/arguments": arguments,
        "/scenarios/0/messages/1/tool_calls/0/id": "call_1",
        "/scenarios/0/messages/2/content": {"rows": [1, 2.5]},
        "/scenarios/0/messages/4/now": "2026-03-11T00:00:00",
        "/scenarios/0/messages/4/asides": ["1,000", "어제"],
        "/scenarios/0/messages/6/content": "긴 결과 ".repeat(9000),
        "/scenarios/0/metadata/author": "검수 2조",
        "/scenarios/0/metadata/context": {"unit_id": "00417", "floor": 3},
        "/scenarios/1/tools/0/description": "다른 설명",
        "/catalog/1/tools/1/parameters/properties/order_id/pattern": "^WO-[0-9]+$",
        "/catalog/1/source": ["규정집"],
    });
    edited(&sound(scratch), &edits)
}

#[track_caller]
fn assert_holds(scratch: &Scratch, book: &str, documents: &Json) {
    assert_eq!(scratch.run(&format!("convert {book} back --force")).ok().err, "");
    assert_eq!(read(scratch, "back"), *documents);
}

#[test]
fn files_survive_the_trip_in_either_language_and_text_stays_text() {
    let scratch = Scratch::new();
    let documents = awkward(&scratch);
    write(&scratch, "awkward", &documents);
    for (locale, sheet) in [("en", "Dialogue"), ("ko", "대화")] {
        scratch.run(&format!("convert awkward book.xlsx --locale {locale} --force")).ok();
        assert_holds(&scratch, "book.xlsx", &documents);
        assert!(Book::read(&scratch, "book.xlsx").sheet(sheet).concat().contains(&"=SUM(A1:A2)".into()));
    }
}

#[test]
fn ordinary_scenarios_need_no_json_and_come_back_as_the_same_bytes() {
    let scratch = Scratch::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/paired");
    scratch.run("convert @repo/tests/fixtures/paired book.xlsx").ok();
    let cells = Book::read(&scratch, "book.xlsx").0.into_iter().flat_map(|(_, rows)| rows.concat());
    let in_json: Vec<String> = cells.filter(|cell| cell.starts_with("json:") || cell.starts_with(['{', '['])).collect();
    assert_eq!(in_json, [r#"{"status": "degraded", "loss": 0.04}"#]);
    scratch.run("convert book.xlsx back").ok();
    let name = "benchmark_scenarios_multiturn.json";
    assert_eq!(scratch.read(&format!("back/{name}")), scratch.read(&format!("{fixture}/{name}")));
}

#[test]
fn a_title_blank_rows_merged_ids_and_typed_cells_change_nothing() {
    let scratch = Scratch::new();
    let documents = sound(&scratch);
    scratch.run("convert sound book.xlsx").ok();
    Book::read(&scratch, "book.xlsx").save(&scratch, "untidy.xlsx", true);
    assert_holds(&scratch, "untidy.xlsx", &documents);
}

#[test]
#[ignore = "needs LibreOffice"]
fn files_survive_being_saved_by_libreoffice() {
    let scratch = Scratch::new();
    let (plain, documents) = (sound(&scratch), awkward(&scratch));
    write(&scratch, "awkward", &documents);
    scratch.run("convert awkward book.xlsx").ok();
    scratch.run("convert sound sound.xlsx").ok();
    Book::read(&scratch, "sound.xlsx").save(&scratch, "untidy.xlsx", true);
    assert_eq!(scratch.run("review book.xlsx --annotate annotated.xlsx").status, 1);
    let mut office = std::process::Command::new("soffice");
    office
        .current_dir(scratch.path(""))
        .arg(format!("-env:UserInstallation=file://{}", scratch.path("profile").display()));
    let arguments = "--headless --convert-to xlsx --outdir saved book.xlsx annotated.xlsx untidy.xlsx";
    assert!(office.args(arguments.split(' ')).output().expect("soffice is installed").status.success());
    for (book, documents) in [("book", &documents), ("annotated", &documents), ("untidy", &plain)] {
        assert_holds(&scratch, &format!("saved/{book}.xlsx"), documents);
    }
}

#[test]
fn the_templates_example_passes_review_when_typed_into_its_sheets() {
    for (locale, example) in [("en", "Example"), ("ko", "예시")] {
        let scratch = Scratch::new();
        scratch.run(&format!("template --locale {locale} --out blank.xlsx")).ok();
        let mut book = Book::read(&scratch, "blank.xlsx");
        for part in book.sheet(example).clone().split(|row| row.concat().is_empty()) {
            book.sheet(&part[0][0]).extend_from_slice(&part[2..]);
        }
        book.save(&scratch, "filled.xlsx", false);
        let result = scratch.run("review filled.xlsx --json").ok().json();
        assert_eq!((&result["findings"], &result["passing"]), (&json!([]), &json!(1)));
        assert!(scratch.run("template --out filled.xlsx").refused().contains("--force"));
    }
}

#[test]
fn a_workbook_that_cannot_be_read_is_refused_with_the_place() {
    let scratch = Scratch::new();
    sound(&scratch);
    scratch.run("convert sound book.xlsx --locale en").ok();
    for (sheet, row, column, text, message) in [
        ("Dialogue", 1, 0, "DEF-00009", "Dialogue!A2: no scenario has the id"),
        ("Dialogue", 1, 1, "robot", "Dialogue!B2: choose who speaks"),
        ("Tools", 1, 3, "blob", "Tools!D2: choose a type"),
        ("Tasks", 0, 4, "Part", "no column headed `Role`"),
    ] {
        let mut book = Book::read(&scratch, "book.xlsx");
        book.sheet(sheet)[row][column] = text.into();
        book.save(&scratch, "broken.xlsx", false);
        let refusal = scratch.run("review broken.xlsx").refused();
        assert!(refusal.contains("broken.xlsx") && refusal.contains(message), "{refusal}");
    }
    scratch.write("text.xlsx", "id,message");
    assert!(scratch.run("convert text.xlsx out").refused().contains("save it as an Excel workbook"));
}

#[test]
fn all_problems_are_reported_at_once_in_the_chosen_language() {
    let scratch = Scratch::new();
    sound(&scratch);
    scratch.run("convert sound book.xlsx --locale ko").ok();
    let refusal = |edit: &dyn Fn(&mut Book)| {
        let mut book = Book::read(&scratch, "book.xlsx");
        edit(&mut book);
        book.save(&scratch, "broken.xlsx", false);
        scratch.run("review broken.xlsx --locale ko").refused()
    };
    let ids = refusal(&|book| {
        book.sheet("대화").iter_mut().skip(1).for_each(|row| row[0] = row[0].replace("DEF-0", "DEF-9"));
        book.sheet("도구")[1][3] = "덩어리".into();
    });
    for part in ["3군데", "ID가 `DEF-90001`인", "ID가 `DEF-90002`인", "도구!D2: 자료형"] {
        assert!(ids.contains(part), "{ids}");
    }
    let headers = refusal(&|book| {
        book.sheet("대화")[0][1] = "누가".into();
        book.sheet("과업")[0][4] = "쓰임".into();
    });
    assert!(["2군데", "`화자`인 열이", "`역할`인 열이"].iter().all(|part| headers.contains(part)), "{headers}");
}

#[test]
fn a_whole_call_in_a_tool_cell_is_read_as_the_call() {
    let scratch = Scratch::new();
    let documents = sound(&scratch);
    scratch.run("convert sound book.xlsx --locale ko").ok();
    let call = &documents["scenarios"][0]["messages"][1]["tool_calls"][0];
    let mut book = Book::read(&scratch, "book.xlsx");
    let rows = book.sheet("대화");
    rows.drain(3..2 + call["arguments"].as_object().unwrap().len());
    rows[2][4..7].clone_from_slice(&[call.to_string(), String::new(), String::new()]);
    book.save(&scratch, "pasted.xlsx", false);
    assert_holds(&scratch, "pasted.xlsx", &documents);
}
