use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Dialogue, Domain};
use crate::base::error::{Error, Result};
use crate::base::value::{Value, time};
use crate::engine::session;
use crate::eval::chat::{call_tool, fault_content};

/// A world of its own, in which to call a domain's tools. Writes last as long as the session, and no other sees them.
///
/// It stays on its thread. To go on elsewhere, send a [`Snapshot`].
///
/// ```
/// use serde_json::json;
/// use turnsmith::{Generator, Recipe, Session};
///
/// let domain = Generator::new(Recipe::open("default")?)?.domain();
/// let mut session = Session::new(&domain, "2026-03-10T09:00")?;
/// let found = session.call("search_attractions", &json!({"city": "Boston"}))?;
/// assert!(found.contains(r#""city":"Boston""#));
/// assert_eq!(session.call("order_pizza", &json!({}))?, r#"{"error":"there is no tool named `order_pizza`"}"#);
/// assert_eq!(session.diff(), json!({"made": [], "changed": [], "deleted": []}));
///
/// let snapshot = session.snapshot();
/// let again = move || Session::resume(&snapshot).call("get_results_from_cache", &json!({"key": "attraction_1"}));
/// assert_eq!(std::thread::spawn(again).join().unwrap()?, found);
/// # Ok::<(), turnsmith::Error>(())
/// ```
pub struct Session(session::Session);

/// A session at one moment, which can be sent to another thread.
#[derive(Clone)]
pub struct Snapshot(session::Snapshot);

impl Session {
    /// Starts at a date, or a date and time, in ISO 8601, with every tool on offer.
    pub fn new(domain: &Domain, now: &str) -> Result<Self> {
        let unreadable = || Error::new(format!("`{now}` is no date or time")).cure("write it as 2026-03-10T09:14:00");
        Ok(Self(session::Session::new(domain.world.clone(), time::local_time(now).ok_or_else(unreadable)?)))
    }

    /// Starts at a dialogue's first turn, with the tools that it offers.
    pub fn for_dialogue(domain: &Domain, dialogue: &Dialogue) -> Result<Self> {
        session::Session::for_dialogue(domain.world.clone(), dialogue.fields()).map(Self)
    }

    /// Ends the current turn, and moves the clock to a turn of a dialogue. A turn may make 1,000 calls.
    pub fn begin_turn(&mut self, dialogue: &Dialogue, turn: usize) -> Result<()> {
        dialogue.turn(turn).map(|turn| self.0.begin_turn(turn.now, turn.visit))
    }

    /// Runs a tool, and returns the content of its message: JSON text, with `error` if the call was malformed.
    pub fn call(&mut self, tool: &str, arguments: &Json) -> Result<String> {
        let result = self.0.call_through(call_tool, tool, &Value::deserialize(arguments)?);
        Ok(result.map_or_else(|fault| fault_content(&fault.message), |(_, content)| content))
    }

    /// How the world differs from the start: the lists `made`, `changed` and `deleted`. Each item has a row's `entity`
    /// and `key`, and its cells `before` and `after`. For a changed row those are the cells that differ.
    pub fn diff(&self) -> Json {
        json!(self.0.diff())
    }

    /// A session in the same state, which goes its own way from here.
    pub fn fork(&self) -> Self {
        Self(self.0.fork())
    }

    /// What [`resume`](Self::resume) needs.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.0.snapshot())
    }

    /// The session as it was, rebuilt by making its calls again.
    pub fn resume(snapshot: &Snapshot) -> Self {
        Self(session::Session::resume(&snapshot.0))
    }
}
