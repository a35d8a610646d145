//! What users say: no value without evidence, codes in plain words, and no tool's name.

use serde_json::{Value as Json, json};

use super::{called, calls, imported, object, said, sound_dialogues, summary, tool, with_output};
use crate::command::{Scratch, each_turn};

#[test]
fn a_text_with_no_evidence_is_left_unsaid_and_a_tool_that_requires_one_is_only_on_offer() {
    let (text, day) = (json!({"type": "string"}), json!({"type": "string", "format": "date"}));
    let (scratch, _) = imported(&[
        tool("list_kilns", "List kilns.", object(&["day"], json!({"day": day, "glaze": text}))),
        tool("fire_kiln", "Fire a kiln.", object(&["cone"], json!({"cone": text}))),
    ]);
    let needs = &summary(&scratch, "")["needs_notes"];
    assert_eq!((needs.as_array().unwrap().len(), &needs[0]["tool"]), (1, &json!("fire_kiln")));
    assert!(scratch.read("shop/notes.toml").contains("# cone = "));
    let dialogues = sound_dialogues(&scratch, "--test 15");
    assert_eq!(called(&dialogues), ["list_kilns"].into());
    assert!(calls(&dialogues).all(|call| call["arguments"].get("glaze").is_none()));
    assert_eq!(super::originals(&scratch).len(), 2);
}

#[test]
fn with_no_tool_to_ask_for_only_the_questions_are_written() {
    let scratch = Scratch::new();
    let fire = tool("fire_kiln", "Fire a kiln.", object(&["cone"], json!({"cone": {"type": "string"}})));
    scratch.write("tools.json", json!([fire]).to_string());
    assert_eq!(scratch.run("import tools.json --out shop").status, 1);
    assert!(scratch.path("shop/notes.toml").exists() && !scratch.path("shop/pack.toml").exists());
}

#[test]
fn returning_items_is_a_write_and_returning_a_list_is_not() {
    let id = json!({"type": "string"});
    let reason = json!({"type": "string", "enum": ["torn", "too large"]});
    let parcel = object(&["parcel_id"], json!({"parcel_id": id}));
    let (scratch, printed) = imported(&[
        with_output(
            tool("parcels", "Return a list of parcels.", object(&[], json!({}))),
            object(&[], json!({"parcels": {"type": "array", "items": parcel}})),
        ),
        tool(
            "return_parcel_items",
            "Return items of a parcel.",
            object(&["parcel_id", "reason"], json!({"parcel_id": id, "reason": reason})),
        ),
    ]);
    assert!(printed.contains("1 of which write"), "{printed}");
    let said = said(&sound_dialogues(&scratch, "--test 10"));
    assert!(said.contains("return items of") && !said.contains("look up items"), "{said}");
}

#[test]
fn a_code_is_said_in_words_and_a_placeholder_or_a_constant_is_never_asked_for() {
    let speed =
        json!({"type": "string", "enum": ["SP_ON", "SP_3D"], "description": "SP_ON: overnight. SP_3D: three days."});
    let stage = json!({"type": "string", "enum": ["STAGE_UNSPECIFIED", "ON_HOLD", "READY_FOR_PICKUP"]});
    let day = json!({"type": "string", "format": "date"});
    let (scratch, _) = imported(&[
        tool("book_courier", "Book a courier.", object(&["day", "speed"], json!({"day": day, "speed": speed}))),
        tool("list_crates", "List crates.", object(&["stage"], json!({"stage": stage}))),
        tool("export_stock", "Export the stock.", object(&["format"], json!({"format": {"enum": ["tsv"]}}))),
    ]);
    let dialogues = sound_dialogues(&scratch, "--test 30");
    let (said, gold) = (said(&dialogues), json!(calls(&dialogues).collect::<Vec<_>>()).to_string());
    assert!(["overnight", "on hold"].iter().all(|words| said.contains(words)), "{said}");
    assert!(["SP_", "ON_HOLD", "tsv", "nspecified"].iter().all(|code| !said.contains(code)), "{said}");
    assert!(["SP_ON", "ON_HOLD", "tsv"].iter().all(|code| gold.contains(code)) && !gold.contains("UNSPECIFIED"));
    assert!(each_turn(&dialogues).all(|turn| !turn["assistant"].as_str().unwrap().contains("format")));
}

#[test]
fn a_short_list_is_read_out_whole_by_name_and_the_reasoning_says_what_its_tool_is_for() {
    let (scratch, _) = imported(&[
        tool("list_channels", "List the chat channels.", object(&[], json!({}))),
        tool("mute_channel", "Mute a channel.", object(&["channel_id"], json!({"channel_id": {"type": "string"}}))),
    ]);
    let dialogues = sound_dialogues(&scratch, "--test 6");
    let listing = each_turn(&dialogues).find(|turn| turn["calls"][0]["name"] == "list_channels").unwrap();
    let reply = listing["assistant"].as_str().unwrap();
    assert!(reply.contains("nine channels") && reply.contains("\n9. ") && !reply.contains("1. Channel"), "{reply}");
    assert!(listing.to_string().contains("o list the chat channels"), "{listing}");
}

#[test]
fn a_setting_is_said_only_with_a_note_and_a_full_page_is_no_count() {
    let (text, limit) = (json!({"type": "string"}), json!({"type": "integer", "default": 4}));
    let settings =
        json!({"status": {"enum": ["open", "closed"]}, "limit": limit, "format": {"enum": ["short", "long"]}});
    let (scratch, _) = imported(&[
        tool("list_tickets", "List tickets.", object(&[], settings)),
        tool("upload_photo", "Upload a photo.", object(&["ticket_id"], json!({"ticket_id": text}))),
    ]);
    assert_eq!(summary(&scratch, "")["needs_notes"][0]["tool"], "upload_photo");
    let dialogues = sound_dialogues(&scratch, "--test 8");
    assert!(calls(&dialogues).all(|call| call["arguments"].as_object().unwrap().keys().all(|key| key == "status")));
    let replies: String = each_turn(&dialogues).map(|turn| turn["assistant"].as_str().unwrap()).collect();
    assert!(replies.contains("the first four tickets") && !replies.contains("found four"), "{replies}");
    scratch.write("shop/notes.toml", "[say]\nformat = \"in the {value} format\"\n");
    summary(&scratch, "");
    assert!(calls(&sound_dialogues(&scratch, "--test 20 --force")).any(|call| call["arguments"]["format"].is_string()));
}

fn lockers() -> Json {
    let day = json!({"type": "string", "format": "date", "description": "맡길 날짜"});
    let size = json!({"type": "string", "enum": ["소형", "중형", "대형"], "description": "보관함 크기"});
    json!([
        tool("find_lockers", "빈 보관함을 찾습니다.", object(&["date"], json!({"date": day}))),
        tool(
            "lkr_tx_07",
            "보관함을 예약합니다. 예약 전에 사용자에게 확인을 받습니다.",
            object(&["date", "size"], json!({"date": day, "size": size}))
        ),
    ])
}

#[test]
fn a_korean_catalog_gives_korean_dialogues_in_which_nobody_says_a_tools_name() {
    let scratch = Scratch::new();
    scratch.write("tools.json", lockers().to_string());
    let found = summary(&scratch, "--locale ko");
    assert_eq!((&found["asked_for"], &found["writing"]), (&json!(2), &json!(1)));
    assert!(scratch.read("shop/pack.toml").contains("confirm = true"));
    let said = said(&sound_dialogues(&scratch, "--test 15"));
    assert!(
        said.replace("을 ", " ").contains("보관함 예약") && !said.contains(|c: char| c.is_ascii_alphabetic()),
        "{said}"
    );
    summary(&scratch, "");
    assert!(scratch.path("shop/ko.toml").exists() && !scratch.path("shop/en.toml").exists());
}

#[test]
fn a_tool_that_cannot_be_worded_in_the_locale_needs_a_note() {
    let scratch = Scratch::new();
    scratch.write("tools.json", lockers().to_string());
    let found = summary(&scratch, "");
    assert_eq!(found["needs_notes"][0]["tool"], "lkr_tx_07");
    assert!(found["warnings"][0].as_str().unwrap().contains("--locale ko"));
    assert!(!said(&sound_dialogues(&scratch, "--test 8")).contains("lkr"));
    assert!(scratch.run("import tools.json --out shop --locale xx").refused().contains("ko"));
}
