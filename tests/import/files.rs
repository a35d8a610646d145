//! The files that `import` reads, refuses and replaces.

use serde_json::{Value as Json, json};

use super::{billing, called, imported, object, originals, sound_dialogues, tool, with_schema_as};
use crate::command::Scratch;

#[test]
fn every_spelling_of_a_tool_list_gives_the_same_pack() {
    let (plain, _) = imported(&billing());
    let wrapped: Vec<Json> = billing().iter().map(|tool| json!({"type": "function", "function": tool})).collect();
    let bfcl: String = billing().iter().map(|tool| format!("{tool}\n").replace(r#""object""#, r#""dict""#)).collect();
    let windows = format!("\u{feff}{:#}\n", json!(billing())).replace('\n', "\r\n");
    let spellings: [(&str, Vec<u8>); 6] = [
        ("OpenAI", json!({"tools": wrapped}).to_string().into()),
        ("Anthropic", json!(with_schema_as("input_schema")).to_string().into()),
        ("MCP", json!({"jsonrpc": "2.0", "result": {"tools": with_schema_as("inputSchema")}}).to_string().into()),
        ("BFCL", bfcl.into()),
        ("UTF-16", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("BOM and CRLF", windows.into()),
    ];
    for (spelling, bytes) in spellings {
        let scratch = Scratch::new();
        scratch.write("tools.json", bytes);
        scratch.run("import tools.json --out shop").ok();
        assert_eq!(scratch.files("shop"), plain.files("shop"), "{spelling}");
    }
    let scratch = Scratch::new();
    for (number, tool) in with_schema_as("inputSchema").iter().enumerate() {
        scratch.write(&format!("tools/{number}.json"), tool.to_string());
    }
    scratch.run("import tools --out shop").ok();
    assert_eq!(scratch.files("shop"), plain.files("shop"), "a folder");
}

const GARDEN: &str = r##"
openapi: 3.0.3
paths:
  /plants:
    get:
      operationId: listPlants
      summary: List plants.
      parameters: [{name: frost-proof, in: query, schema: {type: string, enum: [yes, no]}}]
      responses:
        "200": {content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Plant"}}}}}
    post:
      operationId: addPlant
      summary: Add a plant.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Plant"}}}}
  /plants/{id}:
    parameters:
      - name: id
        in: path
        schema:
          type: integer
          minimum: -9223372036854776000
    delete: {summary: Delete a plant.}
components:
  schemas:
    Plant:
      required: [name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, examples: [Fern, Aloe, Basil, Ivy]}
        parent: {$ref: "#/components/schemas/Plant"}
"##;

#[test]
fn an_openapi_operation_is_a_tool_whose_schema_stands_alone_circles_and_all() {
    let scratch = Scratch::new();
    scratch.write("garden.yaml", GARDEN);
    scratch.run("import garden.yaml --out shop").ok();
    let tools = originals(&scratch);
    assert_eq!(tools[0]["parameters"]["properties"]["frost-proof"]["enum"], json!(["yes", "no"]));
    let body = &tools[1]["parameters"];
    assert_eq!((&body["required"], &body["properties"]["id"]), (&json!(["name"]), &Json::Null));
    assert_eq!(body["$defs"]["Plant"]["properties"]["parent"]["$ref"], "#/$defs/Plant");
    assert_eq!(called(&sound_dialogues(&scratch, "--test 20")), ["addPlant", "delete_plants_id", "listPlants"].into());
}

#[test]
fn a_paired_catalog_keeps_its_tasks() {
    let scratch = Scratch::new();
    let roles = ["target", "similar", "decoy", "target"];
    let mut tools = billing();
    tools.iter_mut().zip(roles).for_each(|(tool, role)| tool["role"] = json!(role));
    let catalog = json!([{"domain": "Finance", "sub_domain": "Billing", "task": "Tidy up", "tools": tools}]);
    scratch.write("tools_catalog_multiturn.json", catalog.to_string());
    scratch.run("import tools_catalog_multiturn.json --out shop").ok();
    let pack: toml::Table = scratch.read("shop/pack.toml").parse().unwrap();
    let mixes = json!(pack["mix"]);
    let task = mixes.as_object().unwrap().values().find(|mix| mix["group"] == "Billing").unwrap();
    let intents = task["intents"].as_array().unwrap();
    assert!(intents.contains(&json!("list_invoices")) && intents.contains(&json!("delete_invoice")), "{task}");
    sound_dialogues(&scratch, "--test 10");
}

#[test]
fn a_tool_that_requires_an_endless_or_remote_schema_is_skipped_with_the_reason() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/payer.json", listener.local_addr().unwrap());
    let mut endless = object(&["node"], json!({"node": {"$ref": "#/$defs/Node"}}));
    endless["$defs"] = json!({"Node": object(&["next"], json!({"next": {"$ref": "#/$defs/Node"}}))});
    let remote = object(&["payer"], json!({"payer": {"$ref": url}}));
    let extra = [tool("add_node", "Add a node.", endless), tool("add_payer", "Add a payer.", remote)];
    let (scratch, summary) = imported(&[billing(), extra.into()].concat());
    assert!(summary.contains("4 of 6 tools"), "{summary}");
    assert!(summary.contains("add_node: it requires `node`, and it requires `next`, and it holds itself"), "{summary}");
    assert!(summary.contains("payer.json` is not in the file"), "{summary}");
    assert!(listener.accept().is_err(), "the importer connected");
    assert_eq!(originals(&scratch), billing());
}

#[test]
fn of_two_tools_with_one_name_the_first_is_kept_and_the_other_reported() {
    let other = tool("list_invoices", "List old invoices.", object(&[], json!({"year": {"type": "integer"}})));
    let (scratch, summary) = imported(&[billing(), vec![other, billing().remove(1)]].concat());
    assert!(summary.contains("4 of 5 tools") && summary.contains("already has a `list_invoices`"), "{summary}");
    assert_eq!(originals(&scratch), billing());
}

#[test]
fn a_catalog_that_cannot_be_used_is_refused_and_nothing_is_written() {
    let nameless = json!([{"description": "List invoices.", "parameters": {}}]).to_string();
    for (name, text, cause) in [
        ("tools.json", "[]", "holds no tools"),
        ("tools.json", "", "holds no tools"),
        ("tools.json", r#"{"tools": []}"#, "holds no tools"),
        ("api.yaml", "openapi: 3.1.0\npaths: {}\n", "holds no tools"),
        ("tools.json", "[\n{\"name\": }]", "tools.json:2"),
        ("api.yaml", "openapi: 3.1.0\npaths: [\n", "not YAML"),
        ("tools.json", &nameless, "tool 1 has no `name`"),
    ] {
        let scratch = Scratch::new();
        scratch.write(name, text);
        let message = scratch.run(&format!("import {name} --out shop")).refused();
        assert!(message.contains(cause) && message.contains(name), "{text}: {message}");
        assert!(!scratch.path("shop").exists());
    }
}

#[test]
fn an_edit_is_replaced_only_when_asked_and_then_kept_as_a_copy() {
    let (scratch, _) = imported(&billing());
    let first = scratch.read("shop/en.toml");
    scratch.run("import tools.json --out shop").ok();
    let edited = first.replace("title = \"shop\"", "title = \"Our shop\"");
    scratch.write("shop/en.toml", &edited);
    let before = scratch.files("shop");
    let message = scratch.run("import tools.json --out shop").refused();
    assert!(message.contains("en.toml") && message.contains("--force"), "{message}");
    assert_eq!(scratch.files("shop"), before);
    scratch.run("import tools.json --out shop --force").ok();
    assert_eq!((scratch.read("shop/en.toml"), scratch.read("shop/en.toml.bak")), (first, edited));
}

#[test]
fn a_catalog_in_the_packs_own_folder_is_never_replaced() {
    let (scratch, catalog) = (Scratch::new(), json!(with_schema_as("input_schema")).to_string());
    scratch.write("shop/tools.json", &catalog);
    scratch.run("import shop/tools.json --out shop --force").refused();
    assert_eq!(scratch.read("shop/tools.json"), catalog);
}
