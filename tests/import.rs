//! `import`: from a catalog in each format to dialogues whose gold is sound.

mod changes;
mod notes;
mod recorded;
mod results;
mod schemas;
mod words;

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::command::{Scratch, each_turn, reference};

const CATALOGS: [&str; 8] = [
    "anthropic_mail.json",
    "bfcl_file_system.json",
    "bfcl_ticket_api.json",
    "bfcl_trading_bot.json",
    "mcp_compiler_explorer.json",
    "openai_mail.json",
    "openai_slack.json",
    "openapi_petstore.yaml",
];

fn object(required: &[&str], properties: Json) -> Json {
    json!({"type": "object", "required": required, "properties": properties})
}

fn tool(name: &str, description: &str, parameters: Json) -> Json {
    json!({"name": name, "description": description, "parameters": parameters})
}

fn with_output(mut tool: Json, schema: Json) -> Json {
    tool["outputSchema"] = schema;
    tool
}

fn title() -> Json {
    json!({"type": "string", "examples": ["Spring order", "Roof repair", "Annual licence", "Catering"]})
}

/// Four tools that pass an invoice's id around. One takes an object, and a list of objects.
fn billing() -> Vec<Json> {
    let (id, text) = (json!({"type": "integer"}), json!({"type": "string"}));
    let line = object(&["product", "quantity"], json!({"product": text, "quantity": {"type": "integer"}}));
    let address = object(&["city"], json!({"city": text, "street": text}));
    let status = json!({"type": "string", "enum": ["draft", "sent", "paid"]});
    let invoice = json!({"title": title(), "address": address, "lines": {"type": "array", "items": line}});
    vec![
        tool("list_invoices", "List invoices.", object(&[], json!({"status": status}))),
        tool("create_invoice", "Create an invoice.", object(&["title", "address", "lines"], invoice)),
        tool(
            "share_invoice",
            "Share an invoice.",
            object(&["invoice_id", "email"], json!({"invoice_id": id, "email": text})),
        ),
        tool("delete_invoice", "Delete an invoice.", object(&["invoice_id"], json!({"invoice_id": id}))),
    ]
}

fn with_schema_as(key: &str) -> Vec<Json> {
    let renamed =
        |tool: &Json| json!({"name": tool["name"], "description": tool["description"], key: tool["parameters"]});
    billing().iter().map(renamed).collect()
}

/// Imports `tools` into `shop`, and returns the summary too.
fn imported(tools: &[Json]) -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.write("tools.json", json!(tools).to_string());
    let summary = scratch.run("import tools.json --out shop").ok().out;
    (scratch, summary)
}

/// Imports `tools.json` into `shop`.
#[track_caller]
fn summary(scratch: &Scratch, flags: &str) -> Json {
    scratch.run(&format!("import tools.json {flags} --out shop --json")).ok().json()
}

/// Dialogues from `shop`, which pass the audit and whose gold scores 1 in both dialects.
#[track_caller]
fn sound_dialogues(scratch: &Scratch, flags: &str) -> Vec<Json> {
    scratch.run(&format!("generate {flags} --domain shop --threads 1 --out data")).ok();
    scratch.run("audit data").ok();
    for dialect in ["code", "calls"] {
        scratch.run(&format!("export data --format gold --dialect {dialect} --out gold")).ok();
        scratch.run("check data --replies gold --min-score 1").ok();
    }
    scratch.lines("data/test.jsonl")
}

fn calls(dialogues: &[Json]) -> impl Iterator<Item = &Json> {
    each_turn(dialogues).flat_map(|turn| turn["calls"].as_array().unwrap())
}

fn called(dialogues: &[Json]) -> BTreeSet<&str> {
    calls(dialogues).map(|call| call["name"].as_str().unwrap()).collect()
}

fn said(dialogues: &[Json]) -> String {
    each_turn(dialogues).map(|turn| format!("{}\n", turn["user"].as_str().unwrap())).collect()
}

/// The calls of each dialogue in `data` as a model sees them: name, arguments and result.
fn exchanges(scratch: &Scratch) -> Vec<Vec<(String, Json, Json)>> {
    scratch.run("export data --format openai --dialect calls --split test --out played.jsonl").ok();
    let decoded = |text: &Json| serde_json::from_str(text.as_str().unwrap()).unwrap_or_else(|_| text.clone());
    let of_chat = |chat: &Json| {
        let messages = chat["messages"].as_array().unwrap();
        let calls = messages.iter().flat_map(|message| message["tool_calls"].as_array()).flatten();
        let results = messages.iter().filter(|message| message["role"] == "tool");
        let exchange = |(call, result): (&Json, &Json)| {
            let function = &call["function"];
            (
                function["name"].as_str().unwrap().to_owned(),
                decoded(&function["arguments"]),
                decoded(&result["content"]),
            )
        };
        calls.zip(results).map(exchange).collect()
    };
    scratch.lines("played.jsonl").iter().map(of_chat).collect()
}

fn originals(scratch: &Scratch) -> Vec<Json> {
    serde_json::from_str(&scratch.read("shop/tools.json")).unwrap()
}

fn has_move(turn: &Json, name: &str) -> bool {
    turn["moves"].as_array().unwrap().contains(&json!(name))
}

/// Whether the user points at a value that no earlier call was given, so that only a result can hold it.
fn passes_a_result_on(dialogue: &Json) -> bool {
    let mut given = Vec::new();
    dialogue["turns"].as_array().unwrap().iter().any(|turn| {
        let mut pointers = turn["mentions"].as_array().unwrap().iter().filter(|mention| mention["form"] == "reference");
        let passes = pointers.any(|mention| !given.contains(&&mention["value"]));
        let calls = turn["calls"].as_array().unwrap().iter();
        given.extend(calls.flat_map(|call| call["arguments"].as_object().unwrap().values()));
        passes
    })
}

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
        let dialogues = sound_dialogues(&scratch, "--test 12 --turns 3..5");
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

/// Returns how many of 40 dialogues pass a result on.
fn works_unedited(catalog: &str) -> usize {
    let scratch = Scratch::new();
    scratch.run(&format!("import @reference/catalogs/{catalog} --out shop")).ok();
    let dialogues = sound_dialogues(&scratch, "--test 40");
    assert!(called(&dialogues).len() * 2 >= originals(&scratch).len(), "{catalog}");
    dialogues.iter().filter(|dialogue| passes_a_result_on(dialogue)).count()
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn real_catalogs_with_output_schemas_work_unedited_and_pass_results_on() {
    for catalog in ["bfcl_ticket_api.json", "bfcl_trading_bot.json", "openapi_petstore.yaml"] {
        let passing = works_unedited(catalog);
        assert!(passing >= 20, "{catalog}: {passing}");
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn real_catalogs_of_messages_work_unedited() {
    for catalog in ["anthropic_mail.json", "openai_mail.json", "openai_slack.json"] {
        works_unedited(catalog);
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn real_catalogs_of_files_and_code_work_unedited() {
    for catalog in ["bfcl_file_system.json", "mcp_compiler_explorer.json"] {
        works_unedited(catalog);
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn the_real_catalogs_work_as_one_pack() {
    assert!(CATALOGS.iter().all(|catalog| reference("catalogs").join(catalog).is_file()));
    let (scratch, paths) = (Scratch::new(), CATALOGS.map(|catalog| format!("@reference/catalogs/{catalog}")));
    scratch.run(&format!("import {} --out shop", paths.join(" "))).ok();
    let dialogues = sound_dialogues(&scratch, "--test 100");
    assert!(called(&dialogues).len() * 10 >= originals(&scratch).len() * 7);
}
