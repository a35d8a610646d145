//! `import --calls`: a log gives shapes, forms and links, and nothing of anyone in it.

use serde_json::{Value as Json, json};

use super::{calls, exchanges, object, sound_dialogues, summary, tool};
use crate::command::{Scratch, reference};

const PEOPLE: [&str; 8] = [
    "Rosa Delgado",
    "Ines Haddad",
    "Ottoline Vask",
    "Bram Quill",
    "Yusuf Rossi",
    "Noah Patel",
    "Edda Thorne",
    "Ciro Valdane",
];

fn rentals() -> Scratch {
    let (scratch, text) = (Scratch::new(), json!({"type": "string"}));
    let tools = [
        tool("list_rentals", "List rentals.", object(&["email"], json!({"email": text}))),
        tool("extend_rental", "Extend a rental.", object(&["ticket", "plan"], json!({"ticket": text, "plan": text}))),
    ];
    scratch.write("tools.json", json!(tools).to_string());
    scratch
}

/// Each person's calls, as plain lines.
fn visits() -> Vec<[Json; 2]> {
    let visit = |number: usize| {
        let (name, id) = (PEOPLE[number % 8], format!("RN-{}", 48_213 + number * 977));
        let email = format!("{}@post.test", name.to_lowercase().replace(' ', "."));
        let renter = json!({"name": name, "email": email, "street": format!("{} Tanners Wynd", 11 + number % 8)});
        let rental = json!({"rental_id": id, "renter": renter, "remark": format!("{name} lost the key again")});
        [
            json!({"name": "list_rentals", "arguments": {"email": email}, "result": {"rentals": [rental]}}),
            json!({"name": "extend_rental", "arguments": {"ticket": id, "plan": (["weekend", "fortnight"][number % 2])}, "result": {"ok": true}}),
        ]
    };
    (0..24).map(visit).collect()
}

fn lines(rows: impl IntoIterator<Item = Json>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

fn everything(scratch: &Scratch) -> String {
    let files = ["shop/pack.toml", "shop/en.toml", "shop/notes.toml", "data/test.jsonl", "played.jsonl"];
    files.map(|file| scratch.read(file)).concat().to_lowercase()
}

#[test]
fn a_log_gives_shapes_forms_and_links_and_no_one_in_it_is_named() {
    let scratch = rentals();
    scratch.write("calls.jsonl", lines(visits().concat()));
    assert_eq!(summary(&scratch, "--calls calls.jsonl")["links"][0]["takers"], json!(["extend_rental"]));
    let dialogues = sound_dialogues(&scratch, "--test 30");
    let extensions: Vec<&Json> = calls(&dialogues).filter(|call| call["name"] == "extend_rental").collect();
    assert!(!extensions.is_empty());
    for call in extensions {
        let (id, plan) = (call["arguments"]["ticket"].as_str().unwrap(), call["arguments"]["plan"].as_str().unwrap());
        assert!(id.starts_with("RN-") && id.len() == 8 && ["weekend", "fortnight"].contains(&plan), "{call}");
    }
    assert!(
        exchanges(&scratch).iter().flatten().any(|(.., result)| result["rentals"][0]["renter"]["name"].is_string())
    );
    let all = everything(&scratch);
    let ids = visits().into_iter().map(|[_, call]| call["arguments"]["ticket"].as_str().unwrap().to_owned());
    for private in PEOPLE.into_iter().chain(["post.test", "Tanners", "lost the key"]).map(str::to_owned).chain(ids) {
        assert!(!all.contains(&private.to_lowercase()), "{private}");
    }
}

#[test]
fn chats_of_openai_and_anthropic_give_the_same_pack() {
    let openai = |call: &Json| {
        let function = json!({"name": call["name"], "arguments": call["arguments"].to_string()});
        [
            json!({"role": "assistant", "tool_calls": [{"id": call["name"], "type": "function", "function": function}]}),
            json!({"role": "tool", "tool_call_id": call["name"], "content": call["result"].to_string()}),
        ]
    };
    let anthropic = |call: &Json| {
        let result = json!([{"type": "text", "text": call["result"].to_string()}]);
        [
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": call["name"], "name": call["name"], "input": call["arguments"]}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": call["name"], "content": result}]}),
        ]
    };
    let packs = [&openai as &dyn Fn(&Json) -> [Json; 2], &anthropic].map(|messages| {
        let scratch = rentals();
        scratch.write(
            "calls.jsonl",
            lines(visits().iter().map(|visit| json!({"messages": visit.each_ref().map(messages).concat()}))),
        );
        assert_eq!(summary(&scratch, "--calls calls.jsonl")["calls"], 48);
        scratch.read("shop/pack.toml")
    });
    assert!(packs[0] == packs[1] && packs[0].contains("fortnight"));
}

#[test]
fn a_broken_line_is_named_without_being_shown_and_the_rest_is_read() {
    let scratch = rentals();
    let log = lines(visits().concat()).replacen(
        '\n',
        "\n{\"name\": \"list_rentals\", \"arguments\": {\"email\": \"rosa@\n",
        1,
    );
    scratch.write("calls.jsonl", log);
    let found = summary(&scratch, "--calls calls.jsonl");
    let warning = found["warnings"][0].as_str().unwrap();
    assert!(found["calls"] == 48 && warning.contains("calls.jsonl:2") && !warning.contains("rosa"), "{found}");
    scratch.write("calls.jsonl", "{\"hello\": 1}\n");
    assert!(scratch.run("import tools.json --out shop --calls calls.jsonl").refused().contains("calls.jsonl"));
}

fn private_texts(value: &Json, found: &mut Vec<String>) {
    if let (Some(first), Some(last)) = (value["first_name"].as_str(), value["last_name"].as_str()) {
        found.push(format!("{first} {last}"));
    }
    found.extend(
        ["email", "address1", "user_id", "order_id"].iter().filter_map(|name| Some(value[name].as_str()?.to_owned())),
    );
    let inner =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|all| all.values()));
    inner.for_each(|inner| private_texts(inner, found));
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn the_retail_log_of_tau2_gives_its_nesting_and_none_of_its_people() {
    let (scratch, folder) = (Scratch::new(), reference("tau2"));
    let cases = std::fs::read_to_string(folder.join("cases.jsonl")).unwrap();
    std::fs::copy(folder.join("tools.json"), scratch.path("tools.json")).unwrap();
    scratch.write("calls.jsonl", &cases);
    summary(&scratch, "--calls calls.jsonl");
    sound_dialogues(&scratch, "--test 40");
    let played = exchanges(&scratch);
    // A user may mistype an id.
    let is_found = |result: &Json| result.get("refused").is_none();
    let lookups = played.iter().flatten().filter(|(name, _, result)| name == "get_order_details" && is_found(result));
    let mut orders = lookups.peekable();
    assert!(orders.peek().is_some());
    for (.., order) in orders {
        assert!(order["order_id"].as_str().unwrap().starts_with("#W"), "{order}");
        assert!(order["address"]["zip"].is_string() && order["items"][0]["item_id"].is_string(), "{order}");
    }
    let (mut private, all) = (Vec::new(), everything(&scratch));
    cases.lines().for_each(|line| private_texts(&serde_json::from_str(line).unwrap(), &mut private));
    // The catalog's own descriptions have examples.
    let catalog = scratch.read("tools.json");
    private.retain(|text| !text.is_empty() && !catalog.contains(text));
    assert!(private.len() > 100);
    assert_eq!(private.iter().find(|text| all.contains(&text.to_lowercase())), None);
}
