//! The checklist, on planted faults and on sound data.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::command::Scratch;
use crate::paired::{edited, read, sound, write};

/// Each line is a rule, its severity, the cell that it names in a workbook (`-` where a workbook cannot hold the
/// fault), and the edits that plant it. `ok` marks a rewording that is no fault.
const PLANTED: &str = include_str!("fixtures/planted.txt");

fn expanded(edits: &str) -> Json {
    let places = [
        ("\"A/", "\"/scenarios/0/messages/1/tool_calls/0/arguments/"),
        ("\"B/", "\"/scenarios/0/messages/5/tool_calls/0/arguments/"),
        ("\"C/", "\"/scenarios/1/messages/3/tool_calls/0/arguments/"),
        ("\"M/", "\"/scenarios/0/messages/"),
        ("\"N/", "\"/scenarios/1/messages/"),
    ];
    serde_json::from_str(&places.iter().fold(edits.to_owned(), |edits, (short, long)| edits.replace(short, long)))
        .expect(edits)
}

fn findings(scratch: &Scratch, arguments: &str) -> Vec<Json> {
    let ran = scratch.run(&format!("review {arguments} --json"));
    let findings = ran.json()["findings"].as_array().unwrap().clone();
    assert_eq!(ran.status, i32::from(findings.iter().any(|finding| finding["severity"] == "error")));
    findings
}

#[test]
fn every_rule_catches_its_planted_fault_in_both_forms_and_languages() {
    let (scratch, mut rules, mut misses) = (Scratch::new(), BTreeSet::new(), Vec::new());
    let documents = sound(&scratch);
    assert_eq!(findings(&scratch, "sound"), [] as [Json; 0]);
    for line in PLANTED.lines().filter(|line| !line.is_empty()) {
        let (head, edits) = line.split_at(line.find('{').unwrap());
        write(&scratch, "faulty", &edited(&documents, &expanded(edits)));
        let found = findings(&scratch, "faulty");
        let [rule, severity, cell] = head.split_whitespace().collect::<Vec<_>>()[..] else {
            misses.extend((!found.is_empty()).then(|| format!("{line}\n  {}", json!(found))));
            continue;
        };
        let is_it = |finding: &&Json| finding["rule"] == rule && finding["severity"] == severity;
        if !found.iter().filter(is_it).any(|finding| finding["place"].as_str().unwrap().contains(".json $[")) {
            misses.push(format!("{line}\n  {}", json!(found)));
        }
        rules.insert(rule);
        if cell != "-" {
            scratch.run("convert faulty faulty.xlsx --locale en --force").ok();
            let found = findings(&scratch, "faulty.xlsx --locale ko");
            let is_korean = |finding: &Json| finding["message"].as_str().unwrap().contains(['다', '요']);
            if !found.iter().filter(is_it).any(|finding| finding["place"] == cell && is_korean(finding)) {
                misses.push(format!("{line}\n  {}", json!(found)));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
    let manual = include_str!("../docs/authoring.md").split("\n## ").find(|part| part.starts_with("Rules")).unwrap();
    assert_eq!(rules, manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect());
}

#[test]
fn a_warning_can_be_accepted_and_an_error_cannot() {
    let scratch = Scratch::new();
    let edits = r#"{"M/1/think": "상태를 진단한다.", "M/1/accepted_warnings": ["think_omits_tool", "required_missing"],
                    "A/region_id": null, "M/5/think": "장애를 조회한다."}"#;
    write(&scratch, "faulty", &edited(&sound(&scratch), &expanded(edits)));
    scratch.run("convert faulty faulty.xlsx").ok();
    for path in ["faulty", "faulty.xlsx"] {
        let result = scratch.run(&format!("review {path} --json")).json();
        let rules: Vec<&Json> = result["findings"].as_array().unwrap().iter().map(|finding| &finding["rule"]).collect();
        assert_eq!((json!(rules), &result["accepted"]), (json!(["required_missing", "think_omits_tool"]), &json!(1)));
    }
}

#[test]
fn only_passing_lists_what_it_leaves_out() {
    let scratch = Scratch::new();
    let documents = edited(&sound(&scratch), &expanded(r#"{"B/severity": "fatal", "N/3/think": "청구한다."}"#));
    write(&scratch, "faulty", &documents);
    let out = scratch.run("convert faulty kept --only-passing").ok().out;
    assert!(out.contains("Left out DEF-00001: argument_enum") && out.contains("1 of 2"), "{out}");
    assert_eq!(read(&scratch, "kept"), edited(&documents, &json!({"/scenarios/0": null})));
}

#[test]
fn an_annotated_copy_has_findings_beside_their_cells_until_they_are_mended() {
    let scratch = Scratch::new();
    let documents = edited(&sound(&scratch), &expanded(r#"{"B/severity": "fatal"}"#));
    write(&scratch, "faulty", &documents);
    scratch.run("convert faulty faulty.xlsx").ok();
    assert_eq!(scratch.run("review faulty.xlsx --locale ko --annotate copy.xlsx").status, 1);
    let mut book = crate::workbook::Book::read(&scratch, "copy.xlsx");
    let row = book.sheet("대화").iter_mut().find(|row| row.contains(&"fatal".into())).unwrap();
    assert!(row.last().unwrap().starts_with("오류 argument_enum: severity 값"), "{row:?}");
    scratch.run("convert copy.xlsx back").ok();
    assert_eq!(read(&scratch, "back"), documents);

    *row.iter_mut().find(|cell| *cell == "fatal").unwrap() = "major".into();
    book.save(&scratch, "mended.xlsx", false);
    scratch.run("review mended.xlsx --annotate again.xlsx").ok();
    let mut again = crate::workbook::Book::read(&scratch, "again.xlsx");
    assert!(!again.sheet("대화").concat().concat().contains("argument_enum"));
    assert!(scratch.run("review mended.xlsx --annotate mended.xlsx").refused().contains("input"));
}

#[test]
fn generated_data_has_no_finding_survives_a_workbook_and_scores_its_own_gold() {
    let packs = [
        ("travel", "TRV"),
        ("finance", "FIN"),
        ("legal", "LEG"),
        ("medical", "MED"),
        ("manufacturing", "MFG"),
        ("defense", "DEF"),
        ("retail", "RET"),
    ];
    for ((domain, code), locale) in packs.into_iter().flat_map(|pack| ["en", "ko"].map(|locale| (pack, locale))) {
        let scratch = Scratch::new();
        scratch.run(&format!("generate --domain {domain} --locale {locale} --test 30 --out data")).ok();
        scratch.run("export data --format paired --out paired").ok();
        assert_eq!(findings(&scratch, "paired"), [] as [Json; 0], "{domain} {locale}");
        let documents = read(&scratch, "paired");
        assert_eq!(documents["scenarios"][29]["query_id"], format!("{code}-00030"));
        scratch.run("export data --format xlsx --out book.xlsx").ok();
        scratch.run("convert book.xlsx back").ok();
        assert!(read(&scratch, "back") == documents, "{domain} {locale}");
        scratch.run("export paired --layout paired --format gold --dialect calls --out gold.jsonl").ok();
        scratch.run("check paired --layout paired --replies gold.jsonl --min-score 1").ok();
    }
}

#[test]
fn words_that_only_look_like_an_argument_are_no_finding() {
    let scratch = Scratch::new();
    let (text, number, switch) = (
        json!({"type": "string"}),
        json!({"type": "integer"}),
        |about: &str| json!({"type": "boolean", "description": about}),
    );
    let one_of = |members: [&str; 2]| json!({"type": "string", "enum": members});
    let cases = [
        (
            "Hope your day is going well. List the lots of PRD-26.",
            "search_lots",
            json!({"product": text, "shift": one_of(["day", "night"])}),
            json!({"product": "PRD-26"}),
        ),
        (
            "Mark LV-402 as approved.",
            "approve_leave",
            json!({"leave": text, "status": one_of(["pending", "approved"])}),
            json!({"leave": "LV-402"}),
        ),
        (
            "My drawer was off by 20,000 won. List the transfers of AC-77.",
            "search_transfers",
            json!({"account": text, "least": {"type": "integer", "description": "Smallest sum in won"}}),
            json!({"account": "AC-77"}),
        ),
        (
            "Nonstop, and at most 4 hours and 30 minutes.",
            "search_flights",
            json!({"stops": number, "minutes": number}),
            json!({"stops": 0, "minutes": 270}),
        ),
        (
            "프리스코에서 메뉴가 많은 식당을 찾아 줘.",
            "search_restaurants",
            json!({"city": text, "no_gluten": switch("글루텐 프리 메뉴"), "vegan": switch("비건 메뉴")}),
            json!({"city": "Frisco"}),
        ),
        (
            "생산 계획 점검 중이에요. PRD-26 오더를 조회해 주세요.",
            "search_work_orders",
            json!({"product": text, "status": one_of(["planned", "closed"])}),
            json!({"product": "PRD-26"}),
        ),
        (
            "열람 제한은 안 걸어도 돼요. DOC-274 제출해 주세요.",
            "file_with_court",
            json!({"document": text, "under_seal": switch("열람 제한")}),
            json!({"document": "DOC-274"}),
        ),
    ];
    for (said, name, properties, arguments) in cases {
        let edits = json!({
            "/scenarios/0/tools/0": {"name": name, "description": "", "parameters": {"type": "object", "properties": properties}},
            "/scenarios/0/messages/0/content": said,
            "/scenarios/0/messages/1/think": name,
            "/scenarios/0/messages/1/tool_calls/0": {"name": name, "arguments": arguments},
        });
        write(&scratch, "edited", &edited(&sound(&scratch), &edits));
        let mut found = findings(&scratch, "edited");
        found.retain(|finding| finding["rule"] == "optional_missing" || finding["rule"] == "unstated_value");
        found.retain(|finding| finding["place"].as_str().unwrap().contains("messages[1]"));
        assert_eq!(found, [] as [Json; 0], "{said}");
    }
}

#[test]
fn a_domains_template_holds_its_catalog() {
    let scratch = Scratch::new();
    scratch.run("template --domain defense --locale ko --out book.xlsx").ok();
    assert_eq!(findings(&scratch, "book.xlsx"), [] as [Json; 0]);
    scratch.run("convert book.xlsx paired").ok();
    let catalog = read(&scratch, "paired")["catalog"].to_string();
    assert!(["국방", "diagnose_network_status", "decoy", "similar"].iter().all(|word| catalog.contains(word)));
}

#[test]
fn a_sound_scenario_keeps_the_id_that_a_faulty_one_repeats() {
    let scratch = Scratch::new();
    let documents =
        edited(&sound(&scratch), &json!({"/scenarios/0/task": "없는 과업", "/scenarios/0/query_id": "DEF-00002"}));
    write(&scratch, "faulty", &documents);
    let out = scratch.run("convert faulty kept --only-passing").ok().out;
    assert!(out.contains("Left out DEF-00002: id_repeated, unknown_task"), "{out}");
    assert_eq!(read(&scratch, "kept")["scenarios"], json!([documents["scenarios"][1]]));
}
