//! What OpenAPI and JSON Schema can say that a gold call must keep to. `audit` holds each call to the offered schema.

use serde_json::{Value as Json, json};

use super::{called, calls, originals, sound_dialogues};
use crate::command::{Scratch, each_turn};

fn document(paths: Json, schemas: Json) -> Json {
    json!({"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}})
}

fn operation(name: &str, summary: &str, body: Json) -> Json {
    let body = json!({"required": true, "content": {"application/json": {"schema": body}}});
    json!({"operationId": name, "summary": summary, "requestBody": body})
}

fn to(name: &str) -> Json {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn dialogues(document: &Json) -> (Scratch, Vec<Json>) {
    let scratch = Scratch::new();
    scratch.write("api.json", document.to_string());
    scratch.run("import api.json --out shop").ok();
    let dialogues = sound_dialogues(&scratch, "--test 16");
    (scratch, dialogues)
}

fn said(dialogues: &[Json]) -> String {
    each_turn(dialogues).map(|turn| format!("{} {}\n", turn["user"], turn["assistant"]).to_lowercase()).collect()
}

fn day() -> Json {
    json!({"type": "string", "format": "date"})
}

#[test]
fn what_an_http_client_adds_is_neither_offered_nor_said() {
    let header = |name: &str| json!({"name": name, "in": "header", "required": true, "schema": {"type": "string"}});
    let mut parameters =
        ["X-Api-Key", "Authorization", "Idempotency-Key", "Ferry-Version", "X-Pass"].map(header).to_vec();
    parameters.push(json!({"name": "date", "in": "query", "required": true, "schema": day()}));
    parameters.push(json!({"name": "access_token", "in": "query", "required": true, "schema": {"type": "string"}}));
    let book = json!({"operationId": "bookCrossing", "summary": "Book a crossing", "parameters": parameters});
    let mut api = document(json!({"/crossings": {"post": book}}), json!({}));
    api["components"]["securitySchemes"] = json!({"pass": {"type": "apiKey", "in": "header", "name": "x-pass"}});
    let (scratch, dialogues) = dialogues(&api);
    assert_eq!(originals(&scratch)[0]["parameters"]["properties"], json!({"date": day()}));
    assert!(calls(&dialogues).all(|call| call["arguments"].as_object().unwrap().len() == 1));
}

#[test]
fn what_only_the_server_writes_is_no_part_of_a_request_at_any_depth() {
    let home = json!({"required": ["city", "checked_on"], "properties": {"city": {"type": "string"}, "checked_on": to("Stamp")}});
    let properties = json!({"email": {"type": "string"}, "joined_on": {"allOf": [to("Stamp")]}, "home": to("Home")});
    let body = json!({"required": ["email", "joined_on", "home"], "properties": properties});
    let schemas = json!({"Stamp": {"type": "string", "format": "date", "readOnly": true}, "Home": home});
    let (scratch, dialogues) =
        dialogues(&document(json!({"/members": {"post": operation("addMember", "Add a member", body)}}), schemas));
    for text in [scratch.read("shop/tools.json"), scratch.read("gold"), said(&dialogues)] {
        assert!(!text.contains("joined") && !text.contains("checked"), "{text}");
    }
    assert!(calls(&dialogues).all(|call| call["arguments"]["home"]["city"].is_string()));
}

#[test]
fn every_part_of_a_schema_holds_and_audit_fails_a_gold_that_breaks_one() {
    let seats = json!({"type": "integer", "minimum": 2, "maximum": 60});
    let deck = json!({"type": "string", "enum": ["upper", "lower", "cabin"]});
    let base = json!({"required": ["date"], "properties": {"date": day(), "seats": seats, "deck": deck}});
    let more = json!({"required": ["seats", "deck"], "properties": {"seats": {"maximum": 5}, "deck": {"enum": ["upper", "lower"]}}});
    let mut beside = more.clone();
    beside["$ref"] = to("Base")["$ref"].clone();
    for body in [json!({"allOf": [to("Base"), more]}), beside] {
        let paths = json!({"/crossings": {"post": operation("bookCrossing", "Book a crossing", body)}});
        let (scratch, dialogues) = dialogues(&document(paths, json!({"Base": base})));
        for given in calls(&dialogues).map(|call| &call["arguments"]) {
            assert!((2..=5).contains(&given["seats"].as_i64().unwrap()), "{given}");
            assert!(given["deck"] == "upper" || given["deck"] == "lower", "{given}");
        }
        scratch.write("shop/tools.json", scratch.read("shop/tools.json").replace(r#""maximum":5"#, r#""maximum":2"#));
        scratch.run("generate --domain shop --test 16 --out broken").ok();
        let audit = scratch.run("audit broken");
        assert!(audit.status == 1 && audit.out.contains("breaks the tool's schema: `seats` is"), "{}", audit.out);
    }
}

#[test]
fn a_reference_to_a_file_is_read_from_the_file_that_holds_it() {
    let scratch = Scratch::new();
    let book = operation("bookCrossing", "Book a crossing", json!({"$ref": "./parts/bodies.yaml#/Crossing"}));
    let pry = operation("addNote", "Add a note", json!({"$ref": ".private/note.json"}));
    let paths = json!({"/crossings": {"post": book}, "/ports": {"$ref": "parts/ports.json"}, "/notes": {"post": pry}});
    scratch.write("api/main.json", document(paths, json!({"Day": day()})).to_string());
    scratch.write(
        "api/parts/bodies.yaml",
        "Crossing: {required: [date, email], properties: {date: {$ref: '../main.json#/components/schemas/Day'}, \
         email: {$ref: '#/Mail'}}}\nMail: {type: string, format: email}\n",
    );
    let list = json!({"operationId": "listPorts", "summary": "List ports", "parameters": [{"$ref": "coast.json"}]});
    scratch.write("api/parts/ports.json", json!({"get": list}).to_string());
    let coast = json!({"name": "coast", "in": "query", "required": true, "schema": {"enum": ["east", "west"]}});
    scratch.write("api/parts/coast.json", coast.to_string());
    scratch.write("api/.private/note.json", json!({"description": "hunter2", "type": "object"}).to_string());
    for catalog in ["api/main.json", "api"] {
        let summary = scratch.run(&format!("import {catalog} --out shop")).ok().out;
        assert!(summary.contains("2 of 3 tools") && summary.contains("note.json` is not in the file"), "{summary}");
        assert!(!scratch.read("shop/tools.json").contains("hunter2"));
    }
    assert_eq!(called(&sound_dialogues(&scratch, "--test 12")), ["bookCrossing", "listPorts"].into());
}

#[test]
fn an_id_in_both_the_path_and_the_body_is_given_once() {
    let seats = json!({"type": "integer", "minimum": 2, "maximum": 30});
    let cabin = json!({"required": ["id", "seats"], "properties": {"id": {"type": "integer"}, "seats": seats}});
    let id = json!({"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}});
    let paths = json!({"/cabins/{id}": {"parameters": [id], "put": operation("updateCabin", "Update a cabin", cabin)}});
    let (_, dialogues) = dialogues(&document(paths, json!({})));
    assert!(calls(&dialogues).all(|call| call["arguments"].as_object().unwrap().keys().eq(["id", "seats"])));
}

#[test]
fn the_tag_of_an_alternative_is_said_and_sent_and_nullable_is_a_type() {
    let way = |tag: &str| {
        let kind = json!({"type": "string", "enum": [tag], "default": tag});
        json!({"type": "object", "required": ["amount"], "properties": {"kind": kind, "amount": {"type": "number"}}})
    };
    let mut voucher = way("voucher");
    voucher["properties"]["expires"] = json!({"type": "string", "format": "date", "nullable": true});
    let body = json!({"oneOf": [to("card"), to("voucher")], "discriminator": {"propertyName": "kind"}});
    let paths = json!({"/payments": {"post": operation("addPayment", "Add a payment", body)}});
    let (scratch, dialogues) = dialogues(&document(paths, json!({"card": way("card"), "voucher": voucher})));
    let expires = &originals(&scratch)[0]["parameters"]["$defs"]["voucher"]["properties"]["expires"];
    assert_eq!(*expires, json!({"type": ["string", "null"], "format": "date"}));
    let mut tags = std::collections::BTreeSet::new();
    for dialogue in dialogues.chunks(1) {
        for tag in calls(dialogue).map(|call| call["arguments"]["body"]["kind"].as_str().unwrap()) {
            assert!(said(dialogue).contains(tag), "{}", said(dialogue));
            tags.insert(tag);
        }
    }
    assert_eq!(tags, ["card", "voucher"].into());
}
