//! Results have the tool's own shape, and are true to the request.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::{exchanges, imported, object, sound_dialogues, tool, with_output};

/// An object that requires all that it has.
fn whole(properties: Json) -> Json {
    let names: Vec<String> = properties.as_object().unwrap().keys().cloned().collect();
    json!({"type": "object", "required": names, "properties": properties})
}

fn list(items: Json) -> Json {
    json!({"type": "array", "items": items})
}

fn names(value: &Json) -> Vec<&str> {
    value.as_object().unwrap().keys().map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Each call of each dialogue, as its name, arguments and result.
fn played(tools: &[Json]) -> Vec<Vec<(String, Json, Json)>> {
    let (scratch, _) = imported(tools);
    sound_dialogues(&scratch, "--test 20");
    exchanges(&scratch)
}

#[test]
fn a_filter_holds_under_another_name_and_inside_an_object() {
    let (id, stage) = (json!({"type": "integer"}), json!({"type": "string", "enum": ["new", "stuck", "solved"]}));
    let dialogues = played(&[
        with_output(
            tool("search_cases", "Search cases.", whole(json!({"status": stage}))),
            whole(json!({"cases": list(whole(json!({"case_id": id, "state": stage})))})),
        ),
        with_output(
            tool("list_chores", "List chores.", whole(json!({"filter": whole(json!({"status": stage}))}))),
            whole(json!({"chores": list(whole(json!({"chore_id": id, "status": stage})))})),
        ),
    ]);
    let mut seen = BTreeSet::new();
    for (name, arguments, result) in dialogues.iter().flatten() {
        let (rows, asked, column) = match name.as_str() {
            "search_cases" => (&result["cases"], &arguments["status"], "state"),
            _ => (&result["chores"], &arguments["filter"]["status"], "status"),
        };
        for row in rows.as_array().unwrap() {
            assert_eq!((&row[column], names(row).len()), (asked, 2));
            seen.insert(name);
        }
    }
    assert_eq!(seen.len(), 2);
}

#[test]
fn what_was_created_is_read_back_as_it_was_given() {
    let (id, text, day) =
        (json!({"type": "integer"}), json!({"type": "string"}), json!({"type": "string", "format": "date"}));
    let seats = json!({"type": "integer", "minimum": 2, "maximum": 30});
    let given = whole(json!({"date": day, "place": whole(json!({"city": text})), "seats": seats}));
    let kept = whole(json!({"tour_id": id, "tour_date": day, "city": text, "seat_count": id}));
    let (scratch, _) = imported(&[
        with_output(tool("create_tour", "Create a tour.", given), kept.clone()),
        with_output(tool("get_tour", "Get a tour.", whole(json!({"tour_id": id}))), kept),
    ]);
    let exec = |calls: &[Json]| {
        scratch.write_lines("calls.jsonl", &[json!({"id": 1, "calls": calls})]);
        scratch.run("exec calls.jsonl --domain shop").ok().json()["results"].clone()
    };
    let create =
        json!({"name": "create_tour", "arguments": {"date": "2027-03-05", "place": {"city": "Osaka"}, "seats": 7}});
    let made = exec(std::slice::from_ref(&create))[0]["value"].clone();
    assert_eq!(json!([made["tour_date"], made["city"], made["seat_count"]]), json!(["2027-03-05", "Osaka", 7]));
    assert_eq!(
        exec(&[create, json!({"name": "get_tour", "arguments": {"tour_id": made["tour_id"]}})])[1]["value"],
        made
    );
}

#[test]
fn a_nested_and_paged_result_has_the_shape_of_its_schema() {
    let (id, number) = (json!({"type": "integer"}), json!({"type": "number"}));
    let sum = whole(json!({"amount": number, "currency": {"type": "string", "enum": ["GBP", "JPY"]}}));
    let paging = json!({"limit": {"type": "integer", "minimum": 1, "maximum": 3}, "cursor": {"type": "string"}});
    let payer = whole(json!({"email": {"type": "string", "format": "email"}}));
    let dialogues = played(&[
        with_output(
            tool("list_bills", "List bills.", object(&[], paging)),
            whole(
                json!({"data": list(whole(json!({"bill_id": id, "sum": sum}))), "next_cursor": {"type": ["string", "null"]}}),
            ),
        ),
        with_output(
            tool("get_bill", "Get a bill.", whole(json!({"bill_id": id}))),
            whole(
                json!({"bill_id": id, "payer": payer, "lines": list(whole(json!({"quantity": id, "price": number})))}),
            ),
        ),
    ]);
    let (lists, gets): (Vec<_>, Vec<_>) = dialogues.iter().flatten().partition(|(name, ..)| name == "list_bills");
    assert!(!lists.is_empty() && !gets.is_empty());
    for (_, arguments, result) in lists {
        assert_eq!(
            (names(result), names(&result["data"][0]["sum"])),
            (vec!["data", "next_cursor"], vec!["amount", "currency"])
        );
        assert!(arguments["limit"].as_u64().is_none_or(|most| result["data"].as_array().unwrap().len() as u64 <= most));
    }
    for (_, arguments, result) in gets {
        assert_eq!(
            (names(result), names(&result["lines"][0])),
            (vec!["bill_id", "lines", "payer"], vec!["price", "quantity"])
        );
        assert!(result["bill_id"] == arguments["bill_id"] && result["payer"]["email"].as_str().unwrap().contains('@'));
    }
}

#[test]
fn an_id_inside_a_list_of_objects_is_one_that_was_listed() {
    let (id, count) = (json!({"type": "integer"}), json!({"type": "integer", "minimum": 1, "maximum": 4}));
    let dialogues = played(&[
        with_output(
            tool("list_seeds", "List seeds.", object(&[], json!({}))),
            whole(json!({"seeds": list(whole(json!({"seed_id": id, "price": {"type": "number"}})))})),
        ),
        tool(
            "place_order",
            "Place an order.",
            whole(json!({"lines": list(whole(json!({"seed_id": id, "quantity": count})))})),
        ),
    ]);
    let mut picked = 0;
    for calls in &dialogues {
        let listed: Vec<&Json> = calls.iter().flat_map(|(.., result)| result["seeds"].as_array()).flatten().collect();
        for line in calls.iter().flat_map(|(_, arguments, _)| arguments["lines"].as_array()).flatten() {
            picked += usize::from(listed.iter().any(|seed| seed["seed_id"] == line["seed_id"]));
        }
    }
    assert!(picked >= 5, "{picked}");
}

#[test]
fn an_address_agrees_with_itself_and_a_person_has_one_name() {
    let text = json!({"type": "string"});
    let (address, name) =
        (json!({"city": text, "state": text, "country": text}), json!({"first_name": text, "last_name": text}));
    let dialogues = played(&[
        tool("set_depot_address", "Set the depot address.", whole(address)),
        with_output(
            tool("find_member", "Find a member.", whole(name)),
            whole(json!({"member_id": text, "first_name": text, "last_name": text, "full_name": text})),
        ),
    ]);
    let (mut places, mut people) = (BTreeSet::new(), 0);
    for (name, given, result) in dialogues.iter().flatten() {
        let [city, state, country, first, last] = ["city", "state", "country", "first_name", "last_name"]
            .map(|part| given[part].as_str().unwrap_or_default());
        if name == "find_member" {
            assert_eq!(
                (&result["full_name"], &result["first_name"]),
                (&json!(format!("{first} {last}")), &json!(first))
            );
            people += 1;
        } else {
            places.insert((city, state, country));
        }
    }
    let cities: BTreeSet<&str> = places.iter().map(|(city, ..)| *city).collect();
    assert!(people > 0 && cities.len() > 1 && cities.len() == places.len(), "{places:?}");
    assert!(places.iter().all(|(_, state, _)| *state != "open"));
}

#[test]
fn a_search_for_what_is_before_a_day_leaves_that_day_out() {
    let day = json!({"type": "string", "format": "date"});
    let receipts = whole(json!({"receipts": list(whole(json!({"receipt_id": {"type": "integer"}, "date": day})))}));
    let search = tool("list_receipts", "List receipts.", whole(json!({"before": day})));
    let mut rows = 0;
    for (_, given, result) in played(&[with_output(search, receipts)]).iter().flatten() {
        for row in result["receipts"].as_array().unwrap() {
            assert!(row["date"].as_str().unwrap() < given["before"].as_str().unwrap(), "{given} found {row}");
            rows += 1;
        }
    }
    assert!(rows > 0);
}

#[test]
fn a_user_acts_on_a_record_that_was_listed_and_never_ends_one_that_is_over_or_new() {
    let (id, text) = (json!({"ticket_id": {"type": "integer"}}), json!({"type": "string"}));
    let status = json!({"type": "string", "enum": ["open", "resolved", "closed"]});
    let ticket = whole(json!({"ticket_id": {"type": "integer"}, "title": text, "status": status}));
    let dialogues = played(&[
        with_output(tool("list_tickets", "List tickets.", object(&[], json!({"status": status}))), list(ticket)),
        tool("create_ticket", "Create a ticket.", whole(json!({"title": text}))),
        tool("resolve_ticket", "Resolve a ticket.", whole(id.clone())),
        tool("close_ticket", "Close a ticket.", whole(id)),
    ]);
    let mut ended = 0;
    for calls in &dialogues {
        let listed: Vec<&Json> = calls.iter().flat_map(|(.., result)| result.as_array()).flatten().collect();
        for (_, given, _) in calls.iter().filter(|(_, given, _)| given.get("ticket_id").is_some()) {
            let row = listed.iter().find(|row| row["ticket_id"] == given["ticket_id"]);
            assert_eq!(row.map(|row| &row["status"]), Some(&json!("open")), "{calls:?}");
            ended += 1;
        }
    }
    assert!(ended > 5);
}
