//! A session that owns its share of the domain, and so can be kept between requests, forked and resumed.

use std::rc::Rc;
use std::sync::Arc;

use chrono::NaiveDateTime;

use super::Executor;
use super::replay::Replay;
use crate::base::error::Result;
use crate::base::fault::Fault;
use crate::base::value::{Text, Value};
use crate::engine::pack::ToolId;
use crate::engine::record::{CellChange, Dialogue};
use crate::engine::world::{Domain, StateDiff, ToolResult};

self_cell::self_cell!(
    struct OwnedExecutor {
        owner: Arc<Domain>,
        #[covariant]
        dependent: Executor,
    }
);

/// One conversation's world and cache, in the calls dialect.
///
/// It is not `Send`: rows draw their cells lazily, and locks there would slow every dialogue. A [`Snapshot`] is.
pub struct Session {
    executor: OwnedExecutor,
    history: Snapshot,
}

/// All that a session has been told. A world is a pure function of that, so doing it again gives the same session.
#[derive(Clone)]
pub struct Snapshot {
    domain: Arc<Domain>,
    start: NaiveDateTime,
    offered: Option<Vec<ToolId>>,
    context: Value,
    events: Vec<Event>,
}

#[derive(Clone)]
enum Event {
    Turn { now: NaiveDateTime, visit: u32 },
    Call { tool: Text, arguments: Value },
    Change(CellChange),
}

impl Session {
    /// The first turn of the first visit, with nothing written and every tool on offer.
    pub fn new(domain: Arc<Domain>, now: NaiveDateTime) -> Self {
        Self::before_events(Snapshot { domain, start: now, offered: None, context: Value::Null, events: Vec::new() })
    }

    /// At a dialogue's first turn, with the tools that it offers.
    pub fn for_dialogue(domain: Arc<Domain>, dialogue: &Dialogue) -> Result<Self> {
        let mut executor = Executor::new(&domain);
        Replay::new(&mut executor, dialogue)?;
        let Executor { now, offered, context, .. } = executor;
        Ok(Self::before_events(Snapshot { domain: domain.clone(), start: now, offered, context, events: Vec::new() }))
    }

    fn before_events(history: Snapshot) -> Self {
        let executor = OwnedExecutor::new(history.domain.clone(), |domain| {
            let mut executor = Executor::new(domain);
            executor.begin_dialogue(history.start);
            executor.offered.clone_from(&history.offered);
            executor.context.clone_from(&history.context);
            executor
        });
        Self { executor, history }
    }

    /// The world, the cache, and the trace of the current turn.
    pub fn executor(&self) -> &Executor<'_> {
        self.executor.borrow_dependent()
    }

    /// Ends the current turn and starts another. In a later visit, the results that have aged are stale.
    pub fn begin_turn(&mut self, now: NaiveDateTime, visit: u32) {
        self.history.events.push(Event::Turn { now, visit });
        self.executor.with_dependent_mut(|_, executor| {
            executor.end_turn();
            executor.begin_turn(now, visit);
        });
    }

    /// Runs a call whose `arguments` are an object. Returns the result with its key in the cache.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Result<(Text, Rc<ToolResult>), Fault> {
        self.call_through(|executor, tool, arguments| executor.call_native(tool, arguments), tool, arguments)
    }

    /// Like `call`, for a caller that looks at the executor before and after, as the writer of a tool message does.
    /// `make` must make this one native call, and change nothing else.
    pub fn call_through<T>(
        &mut self,
        make: impl FnOnce(&mut Executor, &str, &Value) -> T,
        tool: &str,
        arguments: &Value,
    ) -> T {
        self.history.events.push(Event::Call { tool: tool.into(), arguments: arguments.clone() });
        self.executor.with_dependent_mut(|_, executor| make(executor, tool, arguments))
    }

    /// Someone else changes a record.
    pub fn set_cell(&mut self, change: &CellChange) {
        self.history.events.push(Event::Change(change.clone()));
        self.executor.with_dependent_mut(|_, executor| executor.world.set_cell(change));
    }

    pub fn diff(&self) -> StateDiff {
        self.executor().world.diff()
    }

    /// A session in the same state, which goes its own way from here. No call is run again.
    pub fn fork(&self) -> Self {
        let (mut fork, own) = (Self::before_events(self.history.clone()), self.executor());
        fork.executor.with_dependent_mut(|_, executor| {
            executor.restore(own.checkpoint());
            executor.trace = own.trace.clone();
        });
        fork
    }

    pub fn snapshot(&self) -> Snapshot {
        self.history.clone()
    }

    pub fn resume(snapshot: &Snapshot) -> Self {
        let mut start = snapshot.clone();
        let events = &std::mem::take(&mut start.events);
        let mut session = Self::before_events(start);
        for event in events {
            match event {
                Event::Turn { now, visit } => session.begin_turn(*now, *visit),
                // A call that raised does so again, and counts toward the turn's limits as it did.
                Event::Call { tool, arguments } => _ = session.call(tool, arguments),
                Event::Change(change) => session.set_cell(change),
            }
        }
        session
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::base::fault::Reason;
    use crate::engine::pack::Pack;
    use crate::engine::record::CacheEntry;

    fn library() -> Session {
        let pack = Pack::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/packs/library")).unwrap();
        Session::new(Arc::new(Domain::new(pack, 1, &[]).unwrap()), "2026-03-10T09:00:00".parse().unwrap())
    }

    /// The first row that the call returns.
    fn call(session: &mut Session, tool: &str, arguments: Json) -> Result<Json, Reason> {
        let (_, result) = session.call(tool, &serde_json::from_value(arguments).unwrap()).map_err(|f| f.reason)?;
        Ok(json!(result.objects(&session.executor().world).next()))
    }

    /// Lends a book, and returns it as it was, with the loan.
    fn lend(session: &mut Session) -> (Json, Json) {
        let book = call(session, "search_books", json!({"genre": ["poetry"]})).unwrap();
        let member = call(session, "find_member", json!({"name": "Ada Abbot"})).unwrap();
        let loan = call(session, "lend_book", json!({"book_id": book["book_id"], "member_id": member["member_id"]}));
        (book, loan.unwrap())
    }

    fn state(session: &Session) -> (StateDiff, Vec<CacheEntry>) {
        (session.diff(), session.executor().cache.record(&session.executor().world))
    }

    #[test]
    fn a_diff_holds_the_rows_that_were_made_changed_and_deleted_and_nothing_that_was_undone() {
        let mut session = library();
        let member = call(&mut session, "find_member", json!({"name": "Ada Abbot"})).unwrap();
        let old = call(&mut session, "list_loans", json!({"member_id": member["member_id"]})).unwrap();
        assert_eq!(session.diff(), StateDiff::default());

        let (book, loan) = lend(&mut session);
        call(&mut session, "return_book", json!({"loan_id": old["loan_id"]})).unwrap();
        let copies = book["copies"].as_i64().unwrap();
        let made = json!({"loan_id": loan["loan_id"], "member_id": member["member_id"], "book_id": book["book_id"],
            "due": "2026-03-31"});
        let mut expected = json!({
            "made": [{"entity": "loan", "key": loan["loan_id"], "before": null, "after": made}],
            "changed": [{"entity": "book", "key": book["book_id"],
                "before": {"copies": copies}, "after": {"copies": copies - 1}}],
            "deleted": [{"entity": "loan", "key": old["loan_id"], "before": old, "after": null}],
        });
        assert_eq!(json!(session.diff()), expected);

        call(&mut session, "return_book", json!({"loan_id": loan["loan_id"]})).unwrap();
        expected["made"] = json!([]);
        assert_eq!(json!(session.diff()), expected);
    }

    #[test]
    fn a_fork_and_its_origin_do_not_see_each_others_writes() {
        let mut session = library();
        let (_, loan) = lend(&mut session);
        let (mut fork, before) = (session.fork(), state(&session));
        assert_eq!(state(&fork), before);
        call(&mut fork, "return_book", json!({"loan_id": loan["loan_id"]})).unwrap();
        assert_eq!(state(&session), before);
        call(&mut session, "renew_loan", json!({"loan_id": loan["loan_id"], "weeks": 1})).unwrap();
        assert_eq!(json!(session.diff().made[0].after)["due"], "2026-04-07");
        assert_eq!(fork.diff().made, []);
        assert_eq!(state(&Session::resume(&fork.snapshot())), state(&fork));
    }

    #[test]
    fn a_snapshot_goes_on_alike_on_another_thread() {
        let mut session = library();
        lend(&mut session);
        assert_eq!(call(&mut session, "burn_book", json!({})), Err(Reason::UnknownTool));
        call(&mut session, "search_books", json!({"genre": ["history"]})).unwrap();
        session.begin_turn(session.executor().now + TimeDelta::days(2), 2);
        let go_on = |mut session: Session| {
            assert_eq!(call(&mut session, "get_results_from_cache", json!({"key": "book_2"})), Err(Reason::Stale));
            (lend(&mut session), state(&session))
        };
        let snapshot = session.snapshot();
        let resumed = std::thread::spawn(move || go_on(Session::resume(&snapshot))).join().unwrap();
        assert_eq!(resumed, go_on(session));
    }
}
