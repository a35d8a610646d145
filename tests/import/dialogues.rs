//! The dialogues of a pack that was imported and not edited.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::{
    billing, called, calls, has_move, imported, object, originals, passes_a_result_on, said, sound_dialogues, title,
    tool, with_output,
};
use crate::command::each_turn;

#[test]
fn an_unedited_pack_calls_every_tool_and_passes_ids_on() {
    let (scratch, summary) = imported(&billing());
    assert!(summary.contains("4 of 4 tools, 3 of which write") && summary.contains("invoice_id: from"), "{summary}");
    assert!(scratch.run("domain check shop").ok().out.contains("0 faults"));
    let dialogues = sound_dialogues(&scratch, "--train 20 --test 30");
    assert_eq!(called(&dialogues).len(), 4);
    assert!(dialogues.iter().filter(|dialogue| passes_a_result_on(dialogue)).count() >= 15);
    scratch.run("export data --format episodes --out episodes").ok();
    assert_eq!(scratch.run("check data --episodes episodes --json").ok().json()["outcome"]["value"], 1.0);
}

#[test]
fn tools_with_nothing_to_vary_still_fill_every_split() {
    let token = object(&["token"], json!({"token": {"type": "string"}}));
    let names = ["rtm_connect", "usergroups_create", "usergroups_disable", "usergroups_enable"];
    let (scratch, _) = imported(&names.map(|name| tool(name, "", token.clone())));
    let dialogues = sound_dialogues(&scratch, "--train 4 --validation 4 --test 4");
    assert!(called(&dialogues).len() > 1 && !said(&dialogues).contains("token"));
}

#[test]
fn a_bound_narrows_the_rows_and_keeps_to_its_schema() {
    let (any, listed) = (json!({"type": "number"}), json!({"type": "integer", "enum": [10, 20, 30, 40]}));
    let bounds = [
        ("max_price", json!({"type": "number", "minimum": 0}), &any),
        ("max_price", json!({"type": "integer", "minimum": 100, "maximum": 400, "multipleOf": 25}), &any),
        ("min_price", json!({"type": "integer", "minimum": 50}), &any),
        ("min_price", json!({"type": "integer"}), &listed),
    ];
    for (name, bound, price) in bounds {
        let lamp = object(&[], json!({"lamp_id": {"type": "string"}, "price": price}));
        let mut search = tool("search_lamps", "Search lamps.", object(&[name], json!({name: bound})));
        search["outputSchema"] = object(&[], json!({"lamps": {"type": "array", "items": lamp}}));
        let (scratch, _) = imported(&[search]);
        let dialogues = sound_dialogues(&scratch, "--test 12");
        scratch.run("export data --format states --out states").ok();
        let (number, mut rows) = (|value: &Json| value.as_f64(), 0);
        for (turn, state) in each_turn(&dialogues).zip(scratch.lines("states")) {
            for call in turn["calls"].as_array().unwrap() {
                let said = number(&call["arguments"][name]).unwrap();
                assert!(number(&bound["minimum"]).is_none_or(|least| least <= said));
                assert!(number(&bound["maximum"]).is_none_or(|most| said <= most));
                assert!(number(&bound["multipleOf"]).is_none_or(|step| said % step == 0.0));
                for row in state["cache"][call["key"].as_str().unwrap()].as_array().unwrap() {
                    let price = number(&row["price"]).unwrap();
                    assert!(if name == "max_price" { price <= said } else { price >= said }, "{call} found {row}");
                    rows += 1;
                }
            }
        }
        assert!(rows > 0);
    }
}

#[test]
fn a_field_named_by_a_preposition_is_given_a_noun() {
    let (email, unit) = (json!({"type": "string", "format": "email"}), json!({"enum": ["feet", "metres"]}));
    let draft = object(&["from"], json!({"from": email}));
    let span = object(&["from", "to"], json!({"from": unit, "to": unit}));
    for (name, member, shape, called) in
        [("send", "draft", draft, "the sender"), ("convert", "options", span, "the “from” value")]
    {
        let (own, result) = (tool(name, "", object(&[member], json!({member: shape}))), json!({"type": "number"}));
        let (scratch, _) = imported(&[with_output(own, result)]);
        assert!(scratch.read("shop/en.toml").contains(called), "{called}");
    }
}

#[test]
fn a_recipe_can_insist_on_long_dialogues() {
    let dialogues = sound_dialogues(&imported(&billing()).0, "--test 10 --turns 10..14");
    assert!(dialogues.iter().all(|dialogue| dialogue["turns"].as_array().unwrap().len() >= 10));
}

#[test]
fn the_calls_dialect_offers_the_catalogs_own_definitions_and_no_others() {
    let (scratch, _) = imported(&billing());
    scratch.run("generate --domain shop --test 3 --out data").ok();
    scratch.run("export data --format prompts --dialect calls --out prompts").ok();
    for prompt in scratch.lines("prompts") {
        let offered: Vec<&Json> = prompt["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]).collect();
        assert_eq!(offered.len(), 4);
        assert!(billing().iter().all(|tool| offered.contains(&tool)), "{offered:?}");
    }
}

#[test]
fn a_nested_value_is_spoken_and_a_wrong_one_fails() {
    let (scratch, _) = imported(&billing());
    let dialogues = sound_dialogues(&scratch, "--test 12");
    let mut cities = BTreeSet::new();
    for dialogue in dialogues.chunks(1) {
        let said: String = each_turn(dialogue).map(|turn| turn["user"].as_str().unwrap()).collect();
        for call in calls(dialogue).filter(|call| call["name"] == "create_invoice") {
            let (city, product) = (&call["arguments"]["address"]["city"], &call["arguments"]["lines"][0]["product"]);
            assert!([city, product].iter().all(|value| said.contains(value.as_str().unwrap())), "{said}");
            cities.insert(city.as_str().unwrap());
        }
    }
    scratch.write("wrong", scratch.read("gold").replace(cities.first().unwrap(), "Atlantis"));
    assert_eq!(scratch.run("check data --replies wrong --min-score 1").status, 1);
}

#[test]
fn nothing_is_asked_of_a_deleted_record_or_after_a_logout() {
    let text = json!({"type": "string"});
    let credentials = object(&["username", "password"], json!({"username": text, "password": text}));
    let session = [tool("login", "Log in.", credentials), tool("logout", "Log out.", object(&[], json!({})))];
    let (scratch, _) = imported(&[billing(), session.into()].concat());
    let dialogues = sound_dialogues(&scratch, "--test 60");
    assert_eq!(called(&dialogues).len(), 6);
    for dialogue in dialogues.chunks(1) {
        let calls: Vec<&Json> = calls(dialogue).collect();
        for (place, call) in calls.iter().enumerate() {
            let (id, later) = (&call["arguments"]["invoice_id"], &calls[place + 1..]);
            match call["name"].as_str().unwrap() {
                "login" => assert_eq!(place, 0),
                "logout" => assert!(later.is_empty()),
                "delete_invoice" => assert!(later.iter().all(|call| call["arguments"]["invoice_id"] != *id)),
                _ => {}
            }
        }
    }
}

#[test]
fn a_parameter_may_be_named_after_a_record() {
    let mut tools = billing();
    let invoice = object(&["title"], json!({"title": title()}));
    tools[1]["parameters"] = object(&["invoice"], json!({"invoice": invoice}));
    let by_kind = object(&[], json!({"invoice": {"type": "string", "enum": ["paper", "electronic"]}}));
    tools.push(tool("list_overdue_invoices", "List overdue invoices.", by_kind));
    assert_eq!(called(&sound_dialogues(&imported(&tools).0, "--test 20")).len(), 5);
}

#[test]
fn template_syntax_in_a_catalog_is_only_text() {
    let mut tools = billing();
    let description = "Share {{ 7 * 7 }} an invoice {% if x %} [a|b] @home {{ unclosed.";
    tools[2]["description"] = json!(description);
    tools[2]["parameters"]["properties"]["email"]["description"] = json!("As in {{ user.email }}");
    tools[0]["parameters"]["properties"]["status"]["enum"] = json!(["{{ draft }}", "[sent|paid]"]);
    let (scratch, _) = imported(&tools);
    assert_eq!(originals(&scratch)[2]["description"], description);
    let dialogues = sound_dialogues(&scratch, "--test 20");
    let said: String = each_turn(&dialogues).map(|turn| turn["user"].as_str().unwrap()).collect();
    assert!(said.contains("{{ draft }}") && said.contains("[sent|paid]") && !said.contains("hare 49"), "{said}");
    assert_eq!(called(&dialogues).len(), 4);
}

#[test]
fn a_call_of_a_tool_that_no_request_could_tell_apart_passes() {
    let mut twin = billing().remove(2);
    twin["name"] = json!("send_invoice");
    let (scratch, summary) = imported(&[billing(), vec![twin]].concat());
    assert!(summary.contains("send_invoice is accepted for share_invoice"), "{summary}");
    assert!(called(&sound_dialogues(&scratch, "--test 20")).contains("share_invoice"));
    scratch.write("other", scratch.read("gold").replace("\"name\":\"share_invoice\"", "\"name\":\"send_invoice\""));
    assert_ne!(scratch.read("other"), scratch.read("gold"));
    scratch.run("check data --replies other --min-score 1").ok();
}

#[test]
fn a_large_catalog_is_offered_in_part_and_a_withheld_tool_is_declined() {
    let nouns = ["invoice", "quote", "receipt", "contract", "permit", "voucher"];
    let tools = nouns.map(|noun| json!(billing()).to_string().replace("invoice", noun));
    let (scratch, _) = imported(&tools.map(|tools| serde_json::from_str(&tools).unwrap()));
    scratch.write("recipe.toml", "[dialogue]\ntools = 8\nwithhold = 1.0\n[weights.moves]\ndecline = 0\n");
    for dialogue in sound_dialogues(&scratch, "recipe.toml --test 20").chunks(1) {
        let offered = dialogue[0]["tools"].as_array().unwrap();
        assert!(offered.len() <= 8 && calls(dialogue).all(|call| offered.contains(&call["name"])), "{offered:?}");
        let declined: Vec<&Json> = each_turn(dialogue).filter(|turn| has_move(turn, "decline")).collect();
        assert!(matches!(declined[..], [turn] if turn["calls"] == json!([])), "{}", dialogue[0]);
        assert!(nouns.iter().any(|noun| declined[0]["user"].as_str().unwrap().contains(noun)), "{declined:?}");
    }
}
