//! A team's own spreadsheet, read by the file that `review` proposes.

use serde_json::{Value as Json, json};

use crate::command::Scratch;
use crate::paired::read;
use crate::workbook::Book;

/// Each sheet is its name and then its rows, with `|` between cells and `¶` for a line break.
fn save(scratch: &Scratch, sheets: &[&str]) {
    let sheet = |text: &&str| {
        let (name, rows) = text.split_once('\n').unwrap();
        (
            name.to_owned(),
            rows.lines().map(|row| row.split('|').map(|cell| cell.trim().replace('¶', "\n")).collect()).collect(),
        )
    };
    Book(sheets.iter().map(sheet).collect()).save(scratch, "team.xlsx", false);
}

/// The messages of each scenario, as read by the proposal.
#[track_caller]
fn proposed(scratch: &Scratch, file: &str) -> Json {
    let ran = scratch.run(&format!("review {file}"));
    assert!(ran.status == 2 && ran.err.contains("--columns") && ran.out.lines().count() < 20, "{}{}", ran.out, ran.err);
    scratch.write("columns.toml", &ran.out);
    assert_eq!(
        scratch.run(&format!("review {file} --columns columns.toml --json")).ok().json()["findings"],
        json!([]),
        "{}",
        ran.out
    );
    scratch.run(&format!("convert {file} paired --columns columns.toml")).ok();
    read(scratch, "paired")["scenarios"]
        .as_array()
        .unwrap()
        .iter()
        .map(|scenario| scenario["messages"].clone())
        .collect()
}

const CALL: &str = r#"{"name": "get_balance", "arguments": {"account": "AC-1001"}}"#;

fn conversation(result: bool) -> Json {
    let mut messages = vec![
        json!({"role": "user", "content": "잔액 알려 줘"}),
        json!({"role": "assistant", "content": "어느 계좌요?"}),
        json!({"role": "user", "content": "AC-1001"}),
        json!({"role": "assistant", "content": "", "tool_calls": [serde_json::from_str::<Json>(CALL).unwrap()]}),
        json!({"role": "tool", "name": "get_balance", "content": "잔액 52,000원"}),
        json!({"role": "assistant", "content": "52,000원입니다."}),
    ];
    messages.retain(|message| result || message["role"] != "tool");
    messages.into()
}

#[test]
fn every_layout_of_one_conversation_reads_the_same() {
    let layouts = [
        format!("시트\n2026년 검증 세트\n\n케이스 ID|턴|사용자 질문|기대 호출|API 결과|최종 답변|작성자\nS1|1|잔액 알려 줘|없음|-|어느 계좌요?|가\n|2|AC-1001|{CALL}|잔액 52,000원|52,000원입니다.|가"),
        "대화\nNo|시나리오 번호|화자|내용|함수명|파라미터\n1|7|고객|잔액 알려 줘\n2|7|챗봇|어느 계좌요?\n3|7|고객|AC-1001\n4|7|함수 호출||get_balance|account=AC-1001\n5|7|함수 결과|잔액 52,000원\n6|7|챗봇|52,000원입니다.".into(),
        "Cases\nCase|User 1|Call 1|Result 1|Answer 1|User 2|Call 2|Result 2|Answer 2\n1|잔액 알려 줘|||어느 계좌요?|AC-1001|get_balance(account='AC-1001')|잔액 52,000원|52,000원입니다.".into(),
        format!("로그\n번호|대화 전문\n1|사용자: 잔액 알려 줘¶상담원: 어느 계좌요?¶사용자: AC-1001¶호출: {CALL}¶결과: 잔액 52,000원¶상담원: 52,000원입니다."),
        // The headers of these mislead, or say nothing.
        "점검\n번호|문의 날짜|고객 등급|문의|호출|반환|답변|결과\n1|26.5.13(수)|우수|잔액 알려 줘|||어느 계좌요?|PASS\n||우수|AC-1001|get_balance(account='AC-1001')|잔액 52,000원|52,000원입니다.|PASS".into(),
        format!("표\n번호|유형|화자|내용\n1|단일 호출|사용자|잔액 알려 줘\n||챗봇|어느 계좌요?\n||사용자|AC-1001\n||챗봇|{CALL}\n||도구 결과|잔액 52,000원\n||챗봇|52,000원입니다."),
        format!("표\n번호|구분|답변|결과|호출|질문\n1|단일 호출|어느 계좌요?|||잔액 알려 줘\n||52,000원입니다.|잔액 52,000원|{CALL}|AC-1001"),
        "Set\nCase|When|Member says 1|Wire 1|Stub 1|Back 1|Member says 2|Wire 2|Stub 2|Back 2\n1|May 13, 2026|잔액 알려 줘|||어느 계좌요?|AC-1001|get_balance(account='AC-1001')|잔액 52,000원|52,000원입니다.".into(),
        format!("표\n케이스 번호|화자|한 말\nK1|조합원|잔액 알려 줘\n|도우미|어느 계좌요?\n|조합원|AC-1001\n|호출|{CALL}\n|코어뱅킹|잔액 52,000원\n|도우미|52,000원입니다."),
    ];
    for layout in layouts {
        let scratch = Scratch::new();
        save(&scratch, &[&layout]);
        assert_eq!(proposed(&scratch, "team.xlsx"), json!([conversation(true)]), "{layout}");
    }
}

#[test]
fn hangul_that_is_saved_letter_by_letter_is_read_as_any_other() {
    use unicode_normalization::UnicodeNormalization;
    let scratch = Scratch::new();
    let sheet = "표\n번호|화자|내용\n1|사용자|삼만 원 보내 줘\n|호출|pay(amount=3000)\n|챗봇|보냈습니다.";
    save(&scratch, &[&sheet.nfd().collect::<String>()]);
    scratch.write("columns.toml", scratch.run("review team.xlsx").out);
    let call = json!({"role": "assistant", "tool_calls": [{"name": "pay", "arguments": {"amount": 3000}}]});
    let line = json!({"messages": [{"role": "user", "content": "삼만 원 보내 줘"}, call]});
    scratch.write("log.jsonl", line.to_string().nfd().collect::<String>());
    for source in ["team.xlsx --columns columns.toml", "log.jsonl --layout chat"] {
        let result = scratch.run(&format!("review {source} --json")).json();
        assert!(result["findings"][0]["message"].as_str().unwrap().contains("“삼만”"), "{result:#}");
    }
}

#[test]
fn a_columns_cells_outweigh_its_header() {
    let scratch = Scratch::new();
    let turns =
        [("잔액 알려 줘", "52,000원입니다."), ("한도 얼마야", "백만 원입니다."), ("카드 막아 줘", "막았습니다.")];
    let rows = (1..)
        .zip(turns)
        .map(|(case, (user, answer))| format!("\nT{case}|1|2026-05-1{case}|회원|{user}\n|2||안내원|{answer}"));
    let by_message = format!("표\n케이스 ID|순번|언제|쪽|말{}", rows.collect::<String>());
    let by_turn = "표\n가|나|다|라|마\n잔액 알려 줘|get_balance|account=AC-1|{\"balance\": 5}|5원입니다.".to_owned();
    for (layout, lines) in [
        (
            by_message,
            [
                "id = \"케이스 ID\"",
                "now = \"언제\"",
                "speaker = \"쪽\"",
                "message = \"말\"",
                "speakers = { user = \"회원\", assistant = \"안내원\" }",
            ],
        ),
        (by_turn, ["user = \"가\"", "tool = \"나\"", "arguments = \"다\"", "result = \"라\"", "answer = \"마\""]),
    ] {
        save(&scratch, &[&layout]);
        let proposal = scratch.run("review team.xlsx").out;
        assert!(lines.iter().all(|line| proposal.contains(line)), "{proposal}");
    }
}

#[test]
fn a_row_is_a_scenario_in_a_workbook_and_in_a_csv_file() {
    let scratch = Scratch::new();
    save(
        &scratch,
        &[&format!("Sheet1\n번호|질문|정답 호출|답변\n1|잔액 알려 줘||어느 계좌요?\n2|AC-1001|{CALL}|52,000원입니다.")],
    );
    let messages = conversation(false);
    let expected = json!([messages.as_array().unwrap()[..2], messages.as_array().unwrap()[2..]]);
    assert_eq!(proposed(&scratch, "team.xlsx"), expected);
    let call = CALL.replace('"', "\"\"");
    scratch.write("team.csv", format!("\u{feff}번호;질문;정답 호출;답변\r\n1;잔액 알려 줘;;어느 계좌요?\r\n\r\n2;AC-1001;\"{call}\";52,000원입니다.\r\n"));
    assert_eq!(proposed(&scratch, "team.csv"), expected);
}

#[test]
fn calls_are_held_to_the_teams_sheet_of_tools_and_findings_stand_beside_their_cells() {
    let scratch = Scratch::new();
    let rows = "시나리오\n번호|기준일|질문|호출\n1|2026. 5. 13.|모레 삼만 원 보내 줘|pay(amount=3000, on=2026-05-15)\n2|2026년 5월 13일|내일 만 원|pay(sum=10000, on=2026-05-14)";
    save(&scratch, &[rows, "도구\n함수명|설명|파라미터|타입|필수\npay|송금합니다.|amount|정수|Y\n||on|날짜|N"]);
    scratch.write("columns.toml", scratch.run("review team.xlsx").out);
    let result = scratch.run("review team.xlsx --columns columns.toml --annotate copy.xlsx --json").json();
    let found: Vec<Json> =
        result["findings"].as_array().unwrap().iter().map(|it| json!([it["rule"], it["place"]])).collect();
    assert_eq!(
        json!(found),
        json!([
            ["unstated_value", "시나리오!D2"],
            ["undeclared_argument", "시나리오!D3"],
            ["required_missing", "시나리오!D3"]
        ])
    );
    assert!(Book::read(&scratch, "copy.xlsx").sheet("시나리오")[1][4].contains("삼만"));
    assert_eq!(scratch.run("review copy.xlsx --columns columns.toml --json").json(), result);
}

#[test]
fn what_cannot_be_read_is_refused_all_at_once() {
    let scratch = Scratch::new();
    save(
        &scratch,
        &["표\n번호|날짜|질문|호출\n1|03/05/2026|가|f(a=1)\n2|2026-03-05|나|{\"name\": \"f\", \"arguments\": {"],
    );
    scratch.write("columns.toml", "id = \"번호\"\nnow = \"날짜\"\nuser = \"질문\"\ncalls = \"호출\"");
    let refusal = scratch.run("convert team.xlsx out --columns columns.toml").refused();
    assert!(
        refusal.contains("표!B2: `03/05/2026`") && refusal.contains("표!D3: this cannot be read as a call"),
        "{refusal}"
    );
    scratch.write("columns.toml", "usr = \"질문\"");
    assert!(scratch.run("review team.xlsx --columns columns.toml").refused().contains("did you mean `user`"));
}
