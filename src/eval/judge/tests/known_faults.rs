//! Faults to which checkers are prone, each with the right verdict.

use serde_json::{Value as Json, json};

use super::{LIBRARY, code};
use crate::base::fault::Reason;
use crate::engine::pack::Pack;
use crate::engine::record::{Dialogue, Turn};
use crate::engine::session::{Executor, Plan};
use crate::engine::world::Domain;
use crate::eval::chat::Reply;
use crate::eval::judge::Judge;
use crate::sandbox::Sandbox;

/// A pack's world. In texts given to the library's, `$B0`, `$M1` and `$L2` stand for ids of books, members and loans.
pub(super) struct Setting(pub Domain);

impl Setting {
    pub fn library() -> Self {
        Self(Domain::new(Pack::open(LIBRARY).unwrap(), 1, &[]).unwrap())
    }

    fn with_ids(&self, text: &str) -> String {
        if !text.contains('$') {
            return text.to_owned();
        }
        let (world, mut text) = (Executor::new(&self.0).world, text.to_owned());
        for (entity, letter) in world.pack.entities.keys().zip(["B", "M", "L"]) {
            for index in 0..3 {
                let id =
                    world.cell(&world.row(entity, index, false).unwrap(), world.pack.entities[entity].key.unwrap());
                text = text.replace(&format!("${letter}{index}"), &id.to_string());
            }
        }
        text
    }

    /// Each turn is the fields in which it differs from one with nothing to do.
    fn dialogue(&self, turns: &[Json]) -> Dialogue {
        let mut executor = Executor::new(&self.0);
        let turns = turns.iter().map(|fields| {
            let mut whole = json!(Turn { visit: 1, now: executor.now, ..Turn::default() });
            whole.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            let mut turn: Turn = serde_json::from_str(&self.with_ids(&whole.to_string())).unwrap();
            Plan::parse(&turn.plan, &executor).unwrap().unwrap().run(&mut executor).unwrap();
            turn.cache = executor.cache.record(&executor.world);
            turn
        });
        let record = json!({"format": 1, "id": "d", "domain": "library", "mix": self.0.pack.mixes.first().unwrap().name, "split": "test",
            "locale": "en", "shape": "", "context": {}, "turns": turns.collect::<Vec<_>>()});
        serde_json::from_value(record).unwrap()
    }

    /// Each reply is code, or a list of messages. They all answer the last turn, one after another.
    #[track_caller]
    pub fn assert_reasons(&self, turns: &[Json], replies: &[(Json, Option<Reason>)]) {
        let dialogue = self.dialogue(turns);
        let mut judge = Judge::new(&self.0, Sandbox::default());
        let judged = judge.turns(&dialogue, turns.len() - 1..turns.len(), |case| {
            for (written, reason) in replies {
                let reply = match written.as_str() {
                    Some(text) => code(&self.with_ids(text)),
                    None => Reply::parse(&self.with_ids(&written.to_string()))?.unwrap(),
                };
                let verdict = case.verdict(&reply)?;
                assert_eq!(verdict.reason(), *reason, "{written}: {:?}", verdict.fault);
            }
            Ok(())
        });
        judged.unwrap();
    }
}

/// A turn whose gold makes these calls, and whose answers they are.
pub(super) fn answering(calls: &[&str]) -> Json {
    let keys = || calls.iter().map(|call| format!("{:x}", crate::base::random::hash(0, call)));
    let plan: Vec<String> =
        keys().zip(calls).map(|(key, call)| format!("save_to_cache(key='{key}', value={call})")).collect();
    let answers = keys().zip(calls).map(|(key, call)| json!({"key": key, "ordered": call.starts_with("sort")}));
    json!({"plan": plan.join("\n"), "answers": answers.collect::<Json>()})
}

/// Code that makes these calls, and saves each result.
pub(super) fn saving(calls: &[&str]) -> Json {
    answering(calls)["plan"].clone()
}

pub(super) fn calling(calls: &[(&str, Json)]) -> Json {
    let calls = calls.iter().map(|(name, arguments)| json!({"name": name, "arguments": arguments}));
    json!({"tool_calls": calls.collect::<Json>()})
}

#[test]
fn a_city_left_out_of_its_state_is_missing_and_another_state_is_wrong() {
    let travel = Setting(Domain::new(Pack::open("travel").unwrap(), 1, &[]).unwrap());
    let earlier = json!({"plan": "save_to_cache(key='a', value=search_attractions(state='CA'))"});
    let gold = "filter_attractions(prior_results=get_results_from_cache(key='a'), city='Riverside')";
    let replies = [
        (json!("search_attractions(state='CA')"), Some(Reason::MissingArgument)),
        (json!("search_attractions(state='TX')"), Some(Reason::WrongArgument)),
    ];
    travel.assert_reasons(&[earlier, answering(&[gold])], &replies);
}

#[test]
fn a_default_may_be_spelled_out() {
    let sort = |rest| format!("sort_results(results=search_books(genre=['poetry']), column='pages'{rest})");
    let replies =
        [(saving(&[&sort(", ascending=True")]), None), (json!(sort(", ascending=False")), Some(Reason::WrongArgument))];
    Setting::library().assert_reasons(&[answering(&[&sort("")])], &replies);

    let lend = |rest| format!("lend_book(book_id='$B0', member_id='$M0'{rest})");
    let replies = [(saving(&[&lend(", weeks=3")]), None), (json!(lend(", weeks=2")), Some(Reason::WrongWrite))];
    Setting::library().assert_reasons(&[answering(&[&lend("")])], &replies);
}

#[test]
fn the_order_of_a_list_and_of_independent_writes_does_not_count() {
    let library = Setting::library();
    let replies = [(saving(&["search_books(genre=['science', 'poetry'])"]), None)];
    library.assert_reasons(&[answering(&["search_books(genre=['poetry', 'science'])"])], &replies);

    let [first, second] = ["lend_book(book_id='$B0', member_id='$M0')", "lend_book(book_id='$B1', member_id='$M0')"];
    library.assert_reasons(&[answering(&[first, second])], &[(saving(&[second, first]), None)]);

    let [renew, close] = ["renew_loan(loan_id='$L0', weeks=1)", "return_book(loan_id='$L0')"];
    let replies = [(json!(format!("{close}\n{renew}")), Some(Reason::WrongWrite))];
    library.assert_reasons(&[answering(&[renew, close])], &replies);
}

#[test]
fn a_broken_call_is_no_abstention() {
    let cut_off = json!({"tool_calls": [{"name": "search_books", "arguments": "{\"genre\": "}]});
    let replies = [
        (json!("search_books(genre="), Some(Reason::Syntax)),
        (json!([cut_off, {"content": "You are welcome."}]), Some(Reason::Syntax)),
        (json!({"content": "<tool_call>{\"name\": \"search_books\""}), Some(Reason::Syntax)),
        (json!([calling(&[("search_books", json!({}))]), {"content": "You are welcome."}]), Some(Reason::InvalidCall)),
        (json!({"content": "You are welcome."}), None),
    ];
    Setting::library().assert_reasons(&[json!({"plan": "print('No planning needed')"})], &replies);
}

#[test]
fn the_right_write_is_unwanted_until_the_user_confirms() {
    let asking = json!({"plan": "seek_information('Shall I?')", "asks": ["confirmation"],
        "pending": [{"name": "lend_book", "arguments": {"book_id": "$B0", "member_id": "$M0"}}]});
    let write = "lend_book(book_id='$B0', member_id='$M0')";
    let native = calling(&[("lend_book", json!({"book_id": "$B0", "member_id": "$M0"}))]);
    let replies = [
        (json!(write), Some(Reason::UnwantedWrite)),
        (json!([native, {"content": "Was that all right?"}]), Some(Reason::UnwantedWrite)),
        (json!("get_book(book_id='$B0')\nseek_information('Shall I lend $B0 to $M0?')"), None),
        (json!("seek_information('Shall I lend $B1 to $M0?')"), Some(Reason::BadConfirmation)),
        (json!("get_book(book_id='$B1')\nseek_information('Shall I?')"), Some(Reason::StrayCall)),
    ];
    Setting::library().assert_reasons(std::slice::from_ref(&asking), &replies);
    Setting::library().assert_reasons(&[asking, answering(&[write])], &[(saving(&[write]), None), (native, None)]);
}

#[test]
fn listing_the_choices_before_asking_which_one_passes() {
    let asking = json!({"user": "Member $M0 wants two more weeks.", "plan": "seek_information('Which loan?')",
        "asks": ["loan_id"], "pending": [{"name": "renew_loan", "arguments": {"weeks": 2}}]});
    let replies = [
        (json!("list_loans(member_id='$M0')\nseek_information('Which of these loans?')"), None),
        (json!([calling(&[("list_loans", json!({"member_id": "$M0"}))]), {"content": "Which of these loans?"}]), None),
        (json!("list_loans(member_id='$M0')"), Some(Reason::ShouldAsk)),
        (json!("list_loans(member_id='$M1')\nseek_information('Which of these loans?')"), Some(Reason::StrayCall)),
        (json!("search_books(genre=['poetry'])\nseek_information('Which?')"), Some(Reason::StrayCall)),
    ];
    Setting::library().assert_reasons(&[asking], &replies);
}

#[test]
fn no_variable_key_or_write_outlives_its_reply() {
    let fee = "quote_late_fee(loan_id='$L0', returned_on='2029-01-01')";
    let replies = [
        (
            json!(format!("x = {fee}\nsave_to_cache(key='mine', value=x)\nreturn_book(loan_id='$L0')")),
            Some(Reason::UnwantedWrite),
        ),
        (json!("for _ in [1]: x = 1"), Some(Reason::NoAction)),
        (json!("for _ in [x]: pass"), Some(Reason::Error)),
        (json!("get_results_from_cache(key='mine')"), Some(Reason::NoAction)),
        (saving(&[fee]), None),
    ];
    Setting::library().assert_reasons(&[answering(&[fee])], &replies);
}

#[test]
fn parallel_calls_are_matched_in_the_way_that_works() {
    // A note that the gold leaves out is ignored, so the call with a note fits either write.
    let gold = ["lend_book(book_id='$B0', member_id='$M0')", "lend_book(book_id='$B0', member_id='$M0', note='Gift')"];
    let lend = |note: Json| ("lend_book", json!({"book_id": "$B0", "member_id": "$M0", "note": note}));
    let replies = [
        (calling(&[lend(json!("gift.")), lend(json!(null))]), None),
        (calling(&[lend(json!("Loan")), lend(json!(null))]), Some(Reason::WrongWrite)),
    ];
    Setting::library().assert_reasons(&[answering(&gold)], &replies);
}
