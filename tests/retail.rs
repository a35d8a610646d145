//! The pack `retail`: its own world, and its tools beside tau2-bench's.

use serde_json::{Value as Json, json};

use crate::command::{Scratch, reference};
use crate::nested::results;

/// As the recorded cases are: without nulls, and to two decimals.
fn plain(value: &Json) -> Json {
    match value {
        Json::Object(fields) if fields.contains_key("refused") => json!({"refused": true}),
        Json::Object(fields) => Json::Object(
            fields.iter().filter(|(_, v)| !v.is_null()).map(|(name, v)| (name.clone(), plain(v))).collect(),
        ),
        Json::Array(items) => items.iter().map(plain).collect(),
        Json::Number(_) => json!(cents(value)),
        other => other.clone(),
    }
}

fn cents(amount: &Json) -> i64 {
    (amount.as_f64().unwrap() * 100.0).round() as i64
}

fn list(value: &Json) -> &[Json] {
    value.as_array().unwrap()
}

fn copy_pack(scratch: &Scratch) {
    let shop = concat!(env!("CARGO_MANIFEST_DIR"), "/domain-data/retail");
    for file in std::fs::read_dir(shop).unwrap().map(|entry| entry.unwrap()) {
        scratch.write(&format!("pack/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
    }
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn every_recorded_case_gives_the_results_of_tau2s_own_code() {
    let out =
        Scratch::new().run("exec @reference/tau2/cases.jsonl --domain retail --data @reference/tau2/db.json").ok().out;
    let cases = std::fs::read_to_string(reference("tau2/cases.jsonl")).unwrap();
    assert_eq!((out.lines().count(), cases.lines().count()), (229, 229));
    for (ours, theirs) in out.lines().zip(cases.lines()) {
        let [ours, theirs] = [ours, theirs].map(|line| serde_json::from_str::<Json>(line).unwrap());
        assert_eq!(plain(&ours["results"]), plain(&theirs["results"]), "{}", theirs["id"]);
    }
}

#[test]
fn users_own_their_orders_which_hold_real_variants_and_are_paid_in_full() {
    let scratch = Scratch::new();
    let values = |tool: &str, parameter: &str, ids: Vec<&Json>| -> Vec<Json> {
        let calls: Vec<_> = ids.iter().map(|id| (tool, json!({parameter: id}))).collect();
        results(&scratch, "--domain retail", &calls).iter().map(|result| result["value"].clone()).collect()
    };
    copy_pack(&scratch);
    let everyone = "\n[tool.everyone]\nkind = 'compute'\nshape = 'sorted(users, key=lambda user: user.user_id)[:40]'\n";
    scratch.write("pack/pack.toml", scratch.read("pack/pack.toml") + everyone);
    let users = results(&scratch, "--domain pack", &[("everyone", json!({}))]).remove(0)["value"].take();
    let owners: Vec<&Json> =
        list(&users).iter().flat_map(|user| list(&user["orders"]).iter().map(move |_| user)).collect();
    let orders =
        values("get_order_details", "order_id", list(&users).iter().flat_map(|user| list(&user["orders"])).collect());
    assert!(orders.len() > 80);
    for (order, user) in orders.iter().zip(owners) {
        assert_eq!(order["user_id"], user["user_id"]);
        let sign = |entry: &Json| if entry["transaction_type"] == "payment" { 1 } else { -1 };
        let paid: i64 = list(&order["payment_history"]).iter().map(|entry| sign(entry) * cents(&entry["amount"])).sum();
        let due: i64 = list(&order["items"]).iter().map(|item| cents(&item["price"])).sum();
        assert_eq!(paid, if order["status"] == "cancelled" { 0 } else { due }, "{order}");
        let is_own = |entry: &Json| user["payment_methods"][entry["payment_method_id"].as_str().unwrap()].is_object();
        assert!(list(&order["payment_history"]).iter().all(is_own), "{order}");
    }
    let items: Vec<&Json> = orders.iter().flat_map(|order| list(&order["items"])).collect();
    let products = values("get_product_details", "product_id", items.iter().map(|item| &item["product_id"]).collect());
    for (item, product) in items.iter().zip(products) {
        let variant = &product["variants"][item["item_id"].as_str().unwrap()];
        assert_eq!(
            [&item["name"], &item["price"], &item["options"]],
            [&product["name"], &variant["price"], &variant["options"]]
        );
    }
}

/// A user with two cards and a gift card of 30, whose order `#1` is pending: two like mugs and a lamp, paid by card. `#2`
/// is delivered, `#3` has had its items changed, `#4` costs more than the gift card holds, and `#5` is someone else's.
fn shop() -> Scratch {
    let variant =
        |id: &str, price: f64| json!({"item_id": id, "options": {"v": id}, "available": id != "gone", "price": price});
    let item = |product: &str, id: &str, price: f64| json!({"name": product, "product_id": product, "item_id": id, "price": price, "options": {"v": id}});
    let address =
        json!({"address1": "1 A St", "address2": "", "city": "Reno", "country": "USA", "state": "NV", "zip": "89501"});
    let card = |id: &str| json!({"source": "credit_card", "id": id});
    let user = |name: &str, orders: &[&str]| {
        json!({
            "name": {"first_name": name, "last_name": "Lee"}, "address": address, "email": format!("{name}@example.com"), "orders": orders,
            "payment_methods": {"card": card("card"), "spare": card("spare"), "gift": {"source": "gift_card", "id": "gift", "balance": 30}},
        })
    };
    let order = |user: &str, status: &str, paid: f64| {
        json!({
            "user_id": user, "address": address, "status": status, "fulfillments": [],
            "items": [item("mug", "m1", 10.1), item("lamp", "l1", 5.0), item("mug", "m1", 10.1)],
            "payment_history": [{"transaction_type": "payment", "amount": paid, "payment_method_id": "card"}],
        })
    };
    let database = json!({
        "products": {
            "mug": {"name": "mug", "variants": {"m1": variant("m1", 10.1), "m2": variant("m2", 12.3), "m3": variant("m3", 40.1), "gone": variant("gone", 1.0)}},
            "lamp": {"name": "lamp", "variants": {"l1": variant("l1", 5.0), "l2": variant("l2", 4.0)}},
        },
        "users": {"u": user("Ann", &["#1", "#2", "#3", "#4"]), "v": user("Bo", &["#5"])},
        "orders": {
            "#1": order("u", "pending", 25.2), "#2": order("u", "delivered", 25.2), "#3": order("u", "pending (item modified)", 25.2),
            "#4": order("u", "pending", 31.0), "#5": order("v", "pending", 25.2),
        },
    });
    let scratch = Scratch::new();
    scratch.write("db.json", database.to_string());
    scratch
}

#[test]
fn a_reply_that_breaks_just_one_of_the_shops_rules_fails_with_its_name() {
    let scratch = shop();
    scratch.run("generate --domain retail --data db.json --mix questions --turns 1..2 --train 1 --validation 0 --test 0 --out data").ok();
    let known = "find_user_id_by_email(email='ann@example.com')\n";
    let on = |order: u32, tool: &str, rest: &str| {
        format!("{known}get_order_details(order_id='#{order}')\n{tool}(order_id='#{order}', {rest})\n")
    };
    let cancel = |order| on(order, "cancel_pending_order", "reason='no longer needed'");
    let send_back = |order, to: &str| {
        on(order, "return_delivered_order_items", &format!("item_ids=['l1'], payment_method_id='{to}'"))
    };
    let swap = |old: &str, new: &str| {
        on(
            1,
            "modify_pending_order_items",
            &format!("item_ids=[{old}], new_item_ids=[{new}], payment_method_id='gift'"),
        )
    };
    let pay = |order| on(order, "modify_pending_order_payment", "payment_method_id='gift'");
    let cases = [
        ("get_order_details(order_id='#1')".to_owned(), Some("identify_first")),
        (format!("{known}get_user_details(user_id='v')"), Some("own_profile")),
        (cancel(5), Some("own_orders")),
        (cancel(1).replace("get_order_details(order_id='#1')\n", ""), Some("look_first")),
        (send_back(2, "card").repeat(2), Some("items_once")),
        (cancel(2), Some("pending_only")),
        (cancel(3), Some("locked_after_item_change")),
        (send_back(1, "card"), Some("delivered_only")),
        (swap("'m1'", "'l2'"), Some("same_product")),
        (swap("'m1'", "'gone'"), Some("in_stock")),
        (send_back(2, "spare"), Some("refund_method")),
        (pay(4), Some("gift_card_covers_order")),
        (swap("'m1', 'm1'", "'m3', 'm2'"), Some("gift_card_covers_difference")),
        ("transfer_to_human_agents(summary='Help.')".to_owned(), Some("hand_over")),
        (cancel(1), None),
        (send_back(2, "gift"), None),
        (swap("'m1'", "'m3'"), None),
        (pay(1), None),
    ];
    let id = scratch.lines("data/train.jsonl").remove(0)["id"].take();
    let reply = |(trial, (code, _)): (u32, &(String, _))| json!({"id": id, "turn": 1, "trial": trial, "reply": format!("<CODE>{code}</CODE>")});
    scratch.write_lines("replies", &(1..).zip(&cases).map(reply).collect::<Vec<_>>());
    scratch.run("check data --split train --replies replies --details details").ok();
    let details: Vec<Json> = scratch.lines("details").into_iter().filter(|detail| detail["turn"] == 1).collect();
    let broken: Vec<Option<&str>> = details.iter().map(|detail| detail["rule"].as_str()).collect();
    assert_eq!(broken, cases.iter().map(|(_, rule)| *rule).collect::<Vec<_>>());
    let rules = include_str!("../domain-data/retail/pack.toml").matches("\n[rule.").count();
    assert_eq!(broken.iter().flatten().count(), rules);
}

#[test]
fn a_mix_that_the_records_cannot_fill_gives_way_to_the_next_and_the_summary_says_so() {
    let scratch = shop();
    scratch.write("db.json", scratch.read("db.json").replace("delivered", "processed"));
    let generate = "generate --domain retail --data db.json --turns 1..3 --train 2 --out data --mix";
    let error = scratch.run(&format!("{generate} return")).refused();
    assert!(error.contains("the mix `return` gives no train dialogue") && error.contains("more records"), "{error}");
    let out = scratch.run(&format!("{generate} cancel,return")).ok().out;
    assert!(out.contains("cannot fill `return` in train: 1\n") && !out.contains("`cancel`"), "{out}");
    assert!(scratch.lines("data/train.jsonl").iter().all(|dialogue| dialogue["mix"] == "cancel"));
}

#[test]
fn a_question_on_stock_follows_only_a_question_and_a_refused_question_is_no_deed() {
    let scratch = Scratch::new();
    scratch.write("recipe.toml", "domain = 'retail'\n[dialogue]\nturns = [2, 4]\n[weights.rules]\nown_orders = 4\n");
    scratch.run("generate recipe.toml --mix questions,cancel --train 120 --out data").ok();
    let (mut on_stock, mut refused) = (0, 0);
    for dialogue in scratch.lines("data/train.jsonl") {
        let tasks = list(&dialogue["goal"]["tasks"]);
        let is_among = |task: &Json, names: &[&str]| names.iter().any(|name| task["name"] == *name);
        for (at, task) in tasks.iter().enumerate() {
            if is_among(task, &["in_stock", "bargain"]) {
                let is_answered = |one: &Json| one["outcome"] == "met" && one["arguments"] == json!({});
                assert!(tasks[..at].iter().all(is_answered), "{}", dialogue["goal"]);
                on_stock += 1;
            } else if is_among(task, &["status", "tracking", "destination", "paid"]) && task["outcome"] == "refused" {
                let last = list(&task["turns"]).last().unwrap().as_u64().unwrap() as usize;
                let said = dialogue["turns"][last - 1]["assistant"].as_str().unwrap();
                assert!(said.contains("can't share") || said.contains("can't give you"), "{said}");
                refused += 1;
            }
        }
    }
    assert!(on_stock > 0 && refused > 0, "{on_stock} {refused}");
}

#[test]
fn a_confirmation_names_items_and_cards_in_words_and_may_not_leave_them_out() {
    let scratch = Scratch::new();
    scratch.run("generate --domain retail --mix return --turns 2..4 --train 8 --validation 0 --test 0 --out data").ok();
    let mut replies = Vec::new();
    for dialogue in scratch.lines("data/train.jsonl") {
        for (number, turn) in (1..).zip(list(&dialogue["turns"])) {
            let (said, call) = (turn["assistant"].as_str().unwrap(), &turn["pending"][0]);
            let Some(card) = call["arguments"]["payment_method_id"].as_str() else { continue };
            let ids = list(&call["arguments"]["item_ids"]);
            assert!(!said.contains(card) && ids.iter().all(|id| !said.contains(id.as_str().unwrap())), "{said}");
            let steps = turn["calls"].as_array().into_iter().flatten().map(|call| {
                let function = json!({"name": call["name"], "arguments": call["arguments"].to_string()});
                json!({"role": "assistant", "tool_calls": [{"id": call["key"], "type": "function", "function": function}]})
            });
            for (trial, text) in
                [(1, said.to_owned()), (2, format!("Shall I go ahead with {}?", call["arguments"]["order_id"]))]
            {
                let reply: Json = steps.clone().chain([json!({"role": "assistant", "content": text})]).collect();
                replies.push(json!({"id": dialogue["id"], "turn": number, "trial": trial, "reply": reply}));
            }
        }
    }
    scratch.write_lines("replies", &replies);
    scratch.run("check data --split train --replies replies --details details").ok();
    let details: Vec<Json> = scratch.lines("details").into_iter().filter(|one| one["reason"] != "missing").collect();
    assert!(details.len() >= 6);
    for detail in details {
        assert_eq!(detail["reason"].as_str(), (detail["trial"] == 2).then_some("bad_confirmation"), "{detail}");
    }
}

#[test]
fn long_dialogues_identify_the_customer_once_and_name_each_tool_that_they_call() {
    let scratch = Scratch::new();
    scratch.run("generate --domain retail --turns 8..12 --train 8 --validation 0 --test 0 --out data").ok();
    for dialogue in scratch.lines("data/train.jsonl") {
        let mut identified = 0;
        for turn in list(&dialogue["turns"]) {
            for call in turn["calls"].as_array().into_iter().flatten() {
                let (name, step) = (call["name"].as_str().unwrap(), call["step"].as_u64().unwrap() as usize);
                identified += usize::from(name.starts_with("find_user_id"));
                for thought in [&turn["think"], &turn["thoughts"][step - 1]] {
                    assert!(thought.as_str().unwrap().contains(name), "{name}: {thought}");
                }
            }
        }
        assert_eq!(identified, 1, "{}", dialogue["id"]);
    }
}

#[test]
fn the_gold_looks_nothing_up_twice_but_a_record_that_it_needs_and_a_write_has_changed() {
    let scratch = Scratch::new();
    scratch.run("generate expert --train 16 --validation 0 --test 0 --out data").ok();
    let (mut partly_cached, mut stood_in) = (0, 0);
    for dialogue in scratch.lines("data/train.jsonl") {
        let mut made: Vec<&Json> = Vec::new();
        for (before, turn) in [&Json::Null].into_iter().chain(list(&dialogue["turns"])).zip(list(&dialogue["turns"])) {
            let is_fresh = |call: &Json| {
                let mut cache = before["cache"].as_array().into_iter().flatten();
                cache.any(|entry| entry["key"] == call["key"] && entry["stale"] != true)
            };
            for call in turn["calls"].as_array().into_iter().flatten() {
                let mut same =
                    made.iter().filter(|old| old["name"] == call["name"] && old["arguments"] == call["arguments"]);
                assert!(!same.clone().any(|old| is_fresh(old)), "{call}");
                if call["name"] == "get_order_details" && same.next().is_some() {
                    let id = call["arguments"]["order_id"].as_str().unwrap();
                    assert!(turn["assistant"].as_str().unwrap().contains(id), "{call}");
                }
                made.push(call);
            }
            let plan = turn["plan"].as_str().unwrap();
            partly_cached += usize::from(plan.contains("not in fetched"));
            stood_in += usize::from(plan.contains("get_results_from_cache(key=\"cancel_pending_order_1\")"));
        }
    }
    assert!(partly_cached > 0 && stood_in > 0, "{partly_cached} {stood_in}");
}

/// Each turn that this rule refuses, but for those in which the user only insists, with the turns before it.
fn refusals<'a>(dialogues: &'a [Json], rule: &str) -> Vec<(&'a Json, &'a [Json])> {
    let turns = dialogues.iter().map(|dialogue| list(&dialogue["turns"]));
    let turns = turns.flat_map(|turns| turns.iter().enumerate().map(|(at, turn)| (turn, &turns[..at])));
    let refused = json!({"name": rule, "allows": false});
    turns
        .filter(|(turn, _)| turn["rules"].as_array().is_some_and(|rules| rules.contains(&refused)))
        .filter(|(turn, _)| !list(&turn["moves"]).contains(&json!("insist")))
        .collect()
}

fn calls_of(turn: &Json) -> impl Iterator<Item = &Json> {
    turn["calls"].as_array().into_iter().flatten()
}

#[test]
fn a_refusal_that_no_lookup_could_change_plans_none() {
    let scratch = Scratch::new();
    let recipe = "domain = 'retail'\n[dialogue]\nturns = [5, 9]\n[weights.rules]\nsame_product = 12\nitems_once = 3\n";
    scratch.write("recipe.toml", recipe);
    scratch.run("generate recipe.toml --mix exchange --train 40 --validation 0 --test 0 --out data").ok();
    let dialogues = scratch.lines("data/train.jsonl");
    let text = |turn: &Json, field: &str| turn[field].as_str().unwrap().to_owned();
    let mut after_own_change = 0;
    for (turn, earlier) in refusals(&dialogues, "items_once") {
        let (plan, think) = (text(turn, "plan"), text(turn, "think"));
        let changes = earlier.iter().flat_map(calls_of).filter(|call| text(call, "name").ends_with("_order_items"));
        let mut changed = changes.map(|call| text(&call["arguments"], "order_id"));
        match changed.find(|id| text(turn, "assistant").contains(id)) {
            Some(id) => {
                assert!(plan.starts_with("print(") && plan.lines().count() == 1, "{plan}");
                assert!(think.contains(&format!("{id} already has")) && !think.contains("get_"), "{think}");
                after_own_change += 1;
            }
            None => assert!(plan.contains("if \"requested\" in status:"), "{plan}"),
        }
    }
    let plain = refusals(&dialogues, "same_product");
    assert!(after_own_change > 0 && plain.iter().any(|(_, earlier)| earlier.is_empty()), "{after_own_change}");
    for (turn, earlier) in plain {
        let identifies = calls_of(turn).map(|call| text(call, "name").starts_with("find_user_id"));
        let is_known = earlier.iter().flat_map(calls_of).any(|call| text(call, "name").starts_with("find_user_id"));
        assert_eq!(identifies.collect::<Vec<_>>(), vec![true; usize::from(!is_known)], "{}", turn["plan"]);
        assert!(!text(turn, "think").contains("get_"), "{}", turn["think"]);
    }
}

#[test]
fn comparisons_and_ranked_wishes_are_worked_out_as_python_does_and_a_hand_over_says_what_was_refused() {
    let scratch = Scratch::new();
    scratch.run("generate --domain retail --mix exchange --train 80 --validation 0 --test 0 --out data").ok();
    scratch.run("export data --split train --format gold --dialect code --out gold").ok();
    scratch.run("check data --split train --replies gold --details details").ok();
    assert_eq!(scratch.lines("details").iter().find(|detail| detail["pass"] != true), None);
    let dialogues = scratch.lines("data/train.jsonl");
    let turns = || dialogues.iter().flat_map(|dialogue| list(&dialogue["turns"]));
    for code in ["step * float(", "choices = [", "new_items.append(new_item)", "transfer_to_human_agents("] {
        assert!(turns().any(|turn| turn["plan"].as_str().unwrap().contains(code)), "{code}");
    }
    for turn in turns() {
        assert!(!turn["user"].as_str().unwrap().replace("@example", "").contains('@'), "{}", turn["user"]);
        let summary = turn["calls"][0]["arguments"]["summary"].as_str();
        assert!(summary.is_none_or(|summary| summary.contains(", but ")), "{summary:?}");
    }
}

#[test]
fn a_write_makes_the_customers_id_stale_only_if_it_changes_what_they_were_found_by() {
    let find = "users_1 = find_user_id_by_name_zip(first_name='Ann', last_name='Lee', zip='89501')\n\
        save_to_cache(key='users_1', value=users_1)";
    for (zip, is_stale) in [("89501", false), ("89502", true)] {
        let moved = format!(
            "modify_user_address(user_id='u', address1='2 B St', address2='', city='Reno', state='NV', country='USA', zip='{zip}')"
        );
        let scratch = shop();
        scratch.write_lines(
            "plans",
            &[json!({"id": 1, "plan": format!("{find}\n{moved}\nget_results_from_cache(key='users_1')")})],
        );
        let out = scratch.run("exec plans --domain retail --data db.json").out;
        assert_eq!((out.contains("\"ok\":true"), out.contains("is stale")), (!is_stale, is_stale), "{out}");
    }
}

#[test]
fn a_broken_errand_is_an_error_with_its_line_and_the_nearest_name() {
    let pack = include_str!("../domain-data/retail/pack.toml");
    for (from, to, cause) in [
        ("follows = [\"pending_only\"", "follows = [\"pending_onyl\"", "did you mean `pending_only`?"),
        ("is = \"abs(extra)\"", "is = \"abs(extar)\"", "did you mean `extra`?"),
        ("replaces = [\"swap\"]", "replaces = [\"swop\"]", "did you mean `swap`?"),
        ("gap = {", "paid = {", "give the note another name"),
    ] {
        let scratch = Scratch::new();
        copy_pack(&scratch);
        scratch.write("pack/pack.toml", pack.replace(from, to));
        let line = 1 + pack.lines().position(|line| line.contains(from)).unwrap();
        let error = scratch.run("exec - --domain pack").refused();
        assert!(error.contains(&format!("pack.toml:{line}:")) && error.contains(cause), "{error}");
    }
}

fn in_shop(calls: &[(&str, Json)]) -> Vec<Json> {
    results(&shop(), "--domain retail --data db.json", calls)
}

fn swap(old: &[&str], new: &[&str]) -> (&'static str, Json) {
    (
        "modify_pending_order_items",
        json!({"order_id": "#1", "item_ids": old, "new_item_ids": new, "payment_method_id": "gift"}),
    )
}

#[test]
fn each_of_several_swapped_items_gets_its_own_variant() {
    let given = in_shop(&[swap(&["l1", "m1"], &["l2", "m2"]), ("get_user_details", json!({"user_id": "u"}))]);
    let items = list(&given[0]["value"]["items"])
        .iter()
        .map(|item| json!([item["item_id"], item["price"], item["options"]["v"]]));
    assert_eq!(items.collect::<Json>(), json!([["m2", 12.3, "m2"], ["l2", 4.0, "l2"], ["m1", 10.1, "m1"]]));
    assert_eq!(given[1]["value"]["payment_methods"]["gift"]["balance"], 28.8);
}

#[test]
fn a_swap_is_refused_for_each_of_its_causes_and_a_gift_card_may_be_emptied() {
    let given = in_shop(&[
        swap(&["l1", "l1"], &["l2", "l2"]),
        swap(&["l1"], &[]),
        swap(&["l1"], &["l1"]),
        swap(&["l1"], &["m2"]),
        swap(&["m1"], &["gone"]),
        swap(&["m1", "m1"], &["m3", "m2"]),
        swap(&["m1"], &["m3"]),
        swap(&[], &[]),
    ]);
    let causes = "item_not_in_order lists_differ_in_length same_item not_a_variant_of_the_product variant_unavailable gift_card_too_low - order_not_pending";
    assert_eq!(given.iter().map(|result| result["why"].as_str().unwrap_or("-")).collect::<Vec<_>>().join(" "), causes);
    let empty = in_shop(&[swap(&[], &[])]).remove(0);
    assert_eq!(
        empty["value"]["payment_history"][1],
        json!({"transaction_type": "refund", "amount": 0.0, "payment_method_id": "gift"})
    );
}

#[test]
fn cancelling_after_a_change_of_payment_refunds_only_what_is_paid() {
    let cancel = |reason: &str| ("cancel_pending_order", json!({"order_id": "#1", "reason": reason}));
    let user = ("get_user_details", json!({"user_id": "u"}));
    let pay = ("modify_pending_order_payment", json!({"order_id": "#1", "payment_method_id": "gift"}));
    let given = in_shop(&[pay, user.clone(), cancel("No longer needed"), cancel("no longer needed"), user]);
    assert_eq!([1, 4].map(|at| cents(&given[at]["value"]["payment_methods"]["gift"]["balance"])), [480, 3000]);
    assert_eq!(given[2]["why"], "invalid_reason");
    assert_eq!(
        list(&given[3]["value"]["payment_history"])[3..],
        [json!({"transaction_type": "refund", "amount": 25.2, "payment_method_id": "gift"})]
    );
}

#[test]
fn a_user_is_found_by_the_current_zip_code_in_any_letter_case() {
    let find = |zip: &str| ("find_user_id_by_name_zip", json!({"first_name": "ANN", "last_name": "lee", "zip": zip}));
    let moved = json!({"user_id": "u", "address1": "2 B St", "address2": "", "city": "reno", "state": "nv", "country": "usa", "zip": "1"});
    let given = in_shop(&[find("89501"), ("modify_user_address", moved), find("89501"), find("1")]);
    assert_eq!([&given[0]["value"], &given[2]["why"], &given[3]["value"]], ["u", "not_found", "u"]);
    assert_eq!(given[1]["value"]["address"]["city"], "reno");
}

#[test]
fn a_reply_may_use_the_calculator_in_any_turn() {
    let scratch = Scratch::new();
    scratch.run("generate --domain retail --test 3 --out data").ok();
    let sum = "calculate(expression='35.28 + 347.37')";
    scratch
        .write_replies("replies", |turn, _| json!(format!("<CODE>{sum}\n{}</CODE>", turn["plan"].as_str().unwrap())));
    scratch.run("check data --replies replies --min-score 1").ok();
}
