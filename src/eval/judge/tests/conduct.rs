//! What a reply does beside obtaining its answers: saving them, repeating itself and looking around.

use serde_json::{Value as Json, json};

use super::known_faults::{Setting, answering, calling, saving};
use crate::base::fault::Reason;
use crate::engine::pack::Pack;
use crate::engine::session::Executor;
use crate::engine::world::Domain;

const POETRY: &str = "search_books(genre=['poetry'])";
const SHORT: &str = "search_books(genre=['poetry'], max_pages=300)";

#[test]
fn an_answer_must_be_left_in_the_cache_under_any_key() {
    let narrowed = format!("all = {POETRY}\nshort = filter_books(prior_results=all, max_pages=300)");
    let then = |saves: &str| json!(format!("{narrowed}\n{saves}"));
    let replies = [
        (json!(SHORT), Some(Reason::Unsaved)),
        (then("save_to_cache(key='book_1', value=all)"), Some(Reason::Unsaved)),
        (then("save_to_cache(key='k', value=short)\nsave_to_cache(key='k', value=all)"), Some(Reason::Unsaved)),
        (then("save_to_cache(key='mine', value=short)"), None),
    ];
    Setting::library().assert_reasons(&[answering(&[SHORT])], &replies);
}

#[test]
fn an_earlier_entry_holds_an_answer_unless_it_is_stale_or_records_a_write() {
    let library = Setting::library();
    library.assert_reasons(&[answering(&[POETRY]), answering(&[POETRY])], &[(json!(POETRY), None)]);
    let (renew, member) = ("renew_loan(loan_id='$L0', weeks=1)", "lend_book(book_id='$B0', member_id='$M0')");
    library.assert_reasons(&[answering(&[renew]), answering(&[renew])], &[(json!(renew), Some(Reason::Unsaved))]);
    let book = "get_book(book_id='$B0')";
    let turns = [answering(&[book]), answering(&[member]), answering(&[book])];
    library.assert_reasons(&turns, &[(json!(book), Some(Reason::Unsaved))]);
}

#[test]
fn two_calls_may_be_wasted_and_three_may_not() {
    let gold = calling(&[("search_books", json!({"genre": ["poetry"]}))]);
    let slips = [
        gold.clone(),
        calling(&[("list_books", json!({}))]),
        calling(&[("search_books", json!({"kind": "poetry"}))]),
        calling(&[("search_books", json!("{\"genre\": "))]),
    ];
    let mut replies = vec![(json!([slips[1], slips[2], gold, gold]), Some(Reason::WastedCalls))];
    for (count, reason) in [(2, None), (3, Some(Reason::WastedCalls))] {
        for slip in &slips {
            let (wasted, done) = (vec![slip.clone(); count], [json!({"content": "Here they are."})]);
            let gold = std::slice::from_ref(&gold);
            replies.extend(
                [[&wasted, gold, &done], [gold, &wasted, &done]].map(|steps| (Json::from(steps.concat()), reason)),
            );
        }
        let read = calling(&[("get_results_from_cache", json!({"key": "book_1"}))]);
        replies.push((Json::from([vec![gold.clone()], vec![read; count + 1]].concat()), reason));
        for call in [POETRY, "list_books()", "search_books(kind='poetry')"] {
            let tries = format!("for _ in range({count}):\n  try:\n    {call}\n  except Exception:\n    pass");
            replies.push((json!(format!("{tries}\nsave_to_cache(key='k', value={POETRY})")), reason));
        }
    }
    Setting::library().assert_reasons(&[answering(&[POETRY])], &replies);
}

#[test]
fn looking_again_after_each_write_is_no_repeat() {
    let lend = [1, 2, 3].map(|weeks| format!("lend_book(book_id='$B0', member_id='$M0', weeks={weeks})"));
    let (writes, look) = (lend.each_ref().map(String::as_str), "get_book(book_id='$B0')");
    let reply = saving(&[look, writes[0], look, writes[1], look, writes[2], look]);
    Setting::library().assert_reasons(&[answering(&writes)], &[(reply, None)]);
}

#[test]
fn the_record_of_a_waiting_call_may_be_read_before_the_question() {
    let asking = json!({"plan": "seek_information('For which member?')", "asks": ["member_id"],
        "pending": [{"name": "lend_book", "arguments": {"book_id": "$B0"}}]});
    let after = |call: &str| json!(format!("{call}\nseek_information('For which member?')"));
    let replies =
        [(after("get_book(book_id='$B0')"), None), (after("get_book(book_id='$B1')"), Some(Reason::StrayCall))];
    Setting::library().assert_reasons(&[asking], &replies);
}

#[test]
fn a_total_needs_its_records_or_its_parts_and_may_follow_a_broken_call() {
    let retail = Setting(Domain::new(Pack::open("retail").unwrap(), 1, &[]).unwrap());
    let world = Executor::new(&retail.0).world;
    let entity = world.pack.entity("orders").unwrap();
    let [(first, a), (second, b)] = [0, 1].map(|number| {
        let row = world.row(entity, number, false).unwrap();
        let mut cells = world.pack.entities[entity].visible().map(|(at, _)| world.cell(&row, at));
        let price = cells.find_map(|cell| cell.items().first()?.field("price")?.as_f64()).unwrap();
        (world.cell(&row, world.pack.entities[entity].key.unwrap()), price)
    });
    let looks = [&first, &second].map(|id| format!("get_order_details(order_id='{id}')"));
    let (both, total) = (saving(&[&looks[0], &looks[1]]), ((a + b) * 100.0).round() / 100.0);
    let said = format!("That is {total} dollars: {a} dollars in order {first}, and {b} dollars in order {second}.");
    let turn = json!({"plan": both, "assistant": said, "tells": [{"slot": "spent", "value": total}]});
    let broken = calling(&[("get_order_details", json!({}))]);
    let replies = [
        (both, None),
        (json!(format!("print({a} + {b})")), None),
        (json!("print('Here you are.')"), Some(Reason::NoAction)),
        (json!(format!("print({a})")), Some(Reason::NoAction)),
        (json!(looks[0]), Some(Reason::Incomplete)),
        (json!([broken, {"content": said}]), None),
        (json!([broken, {"content": "Sorry."}]), Some(Reason::WrongAnswer)),
    ];
    retail.assert_reasons(&[turn], &replies);
}

#[test]
fn a_broken_call_is_no_way_to_refuse_by_what_is_in_view() {
    let book = "get_book(book_id='$B0')";
    let key = &answering(&[book])["answers"][0]["key"];
    let refusing = json!({"plan": format!("get_results_from_cache(key={key})\nget_book(book_id='$B1')"),
        "calls": [{"step": 1, "key": "other", "name": "get_book", "arguments": {"book_id": "$B1"}}],
        "moves": ["forbidden"], "answers": [{"key": key, "ordered": false, "in_view": true}]});
    let refusal = json!({"content": "I can't do that."});
    let replies =
        [(json!([refusal]), None), (json!([calling(&[("lend_book", json!({}))]), refusal]), Some(Reason::InvalidCall))];
    Setting::library().assert_reasons(&[answering(&[book]), refusing], &replies);
}
