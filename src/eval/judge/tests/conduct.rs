//! What a reply does beside obtaining its answers: saving them, repeating itself and looking around.

use serde_json::{Value as Json, json};

use super::known_faults::{Setting, answering, calling, saving};
use crate::base::fault::Reason;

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
