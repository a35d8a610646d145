//! Brings an executor to any turn of a record, by running the gold plans before it.

use crate::base::error::{Error, Result};
use crate::base::value::Value;
use crate::engine::pack::Pack;
use crate::engine::record::{Dialogue, Turn};
use crate::engine::session::cache::CAPACITY;
use crate::engine::session::{Executor, Plan, Script, Trace};

/// ```text
/// let mut replay = Replay::new(&mut session, &dialogue)?;
/// while let Some(turn) = replay.next_turn()? {
///     // `replay.executor` has the cache and the writes from before the turn.
///     replay.run_gold()?;
///     // Now it has those after it, and the gold's trace.
/// }
/// ```
pub struct Replay<'r, 'd> {
    pub executor: &'r mut Executor<'d>,
    dialogue: &'r Dialogue,
    /// The current turn's number, from 1.
    number: usize,
    gold_has_run: bool,
}

impl<'r, 'd> Replay<'r, 'd> {
    pub fn new(executor: &'r mut Executor<'d>, dialogue: &'r Dialogue) -> Result<Self> {
        let pack = executor.world.pack;
        let tool = |name: &str| {
            pack.tool(name).ok_or_else(|| Error::new(format!("{} offers `{name}`, which its pack lacks", dialogue.id)))
        };
        executor.begin_dialogue(dialogue.turns.first().map_or(executor.now, |turn| turn.now));
        executor.context = typed_context(pack, &dialogue.context);
        executor.offered =
            dialogue.tools.as_ref().map(|names| names.iter().map(|name| tool(name)).collect()).transpose()?;
        Ok(Self { executor, dialogue, number: 0, gold_has_run: true })
    }

    /// Ends the current turn, running its gold if that is still to do, and starts the next.
    pub fn next_turn(&mut self) -> Result<Option<&'r Turn>> {
        self.run_gold()?;
        self.executor.end_turn();
        let Some(turn) = self.dialogue.turns.get(self.number) else { return Ok(None) };
        self.executor.begin_turn(turn.now, turn.visit);
        (self.number, self.gold_has_run) = (self.number + 1, false);
        Ok(Some(turn))
    }

    /// Runs the current turn's gold plan, once. The cache is not yet cut down to its newest results.
    pub fn run_gold(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.gold_has_run, true) {
            return Ok(());
        }
        let code = &self.dialogue.turns[self.number - 1].plan;
        let outcome = Plan::parse(code, self.executor).and_then(|plan| match plan {
            Some(plan) => plan.run(self.executor),
            None => Script::default().run(code, self.executor),
        });
        outcome.map_err(|fault| self.error(format!("the gold plan fails: {}", fault.message)))
    }

    /// Runs something else at this point, such as a reply, and undoes it. Returns what it gave and what it did.
    pub fn trying<T>(&mut self, attempt: impl FnOnce(&mut Executor<'d>) -> T) -> (T, Trace) {
        let (checkpoint, trace) = (self.executor.checkpoint(), std::mem::take(&mut self.executor.trace));
        let outcome = attempt(self.executor);
        let tried = self.executor.restore(checkpoint);
        self.executor.trace = trace;
        (outcome, tried)
    }

    /// Refuses a record whose cache is not the one that its gold has just left, by keys, sizes and staleness.
    pub fn verify_cache(&self) -> Result<()> {
        let entries = self.executor.cache.entries();
        let kept = entries[entries.len().saturating_sub(CAPACITY)..].iter();
        let recorded = self.dialogue.turns[self.number - 1].cache.iter().map(|e| (&e.key, e.rows, e.stale));
        let agrees = kept.map(|entry| (&entry.key, entry.result.rows.len(), entry.stale)).eq(recorded);
        if agrees { Ok(()) } else { Err(self.error("the gold plan does not give the recorded cache")) }
    }

    /// An error in the current turn's record.
    pub fn error(&self, message: impl AsRef<str>) -> Error {
        Error::new(format!("{}, turn {}: {}", self.dialogue.id, self.number, message.as_ref()))
            .cure("the record or its pack was changed after it was generated; generate the dataset again")
    }
}

/// A record holds dates as text.
fn typed_context(pack: &Pack, context: &Value) -> Value {
    let facts = pack.context.iter().filter_map(|(name, kind)| {
        Some((name.clone(), pack.kinds[*kind].convert(context.field(name)?, &pack.kinds).ok()?))
    });
    Value::Object(facts.collect())
}
