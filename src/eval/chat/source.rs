//! What a set of dialogues must do to be put to a model, or exported.

use std::ops::RangeInclusive;

use super::{Cut, Dialect, Message, Prompt};
use crate::base::error::Result;
use crate::base::value::{Text, Value};
use crate::eval::chat::Step;

/// Every turn of a dialogue, for [`PromptSource::reader`].
pub const ALL_TURNS: RangeInclusive<usize> = 1..=usize::MAX;

/// What is done with each turn that a reader hands over.
pub type Visitor<'v> = &'v mut dyn FnMut(&mut dyn PromptTurn) -> Result<()>;

/// Dialogues with their prompts: a split of one of our datasets, or others' files.
pub trait PromptSource: Sync {
    /// One dialogue on its way to a reader. One thread fetches them all, so parsing is best left to the reader.
    type Dialogue: Send + Sync;

    fn dialect(&self) -> Dialect;

    /// How many dialogues there are, if that is known beforehand.
    fn size(&self) -> Option<u64>;

    fn dialogues(&self) -> impl Iterator<Item = Result<Self::Dialogue>> + Send;

    /// A dialogue's id, and how many user turns it has.
    fn outline(&self, dialogue: &Self::Dialogue) -> Result<(String, usize)>;

    /// Makes one thread's reader, on that thread. It hands over the wanted turns, which count from 1, in order.
    fn reader(&self) -> impl FnMut(&Self::Dialogue, RangeInclusive<usize>, Visitor) -> Result<()>;
}

/// One user turn, with the gold's history, cache and writes before it.
pub trait PromptTurn {
    fn id(&self) -> &str;

    /// Counts from 1.
    fn number(&self) -> usize;

    /// A `cut` leaves out what the gold does not need, where the source knows what that is.
    fn prompt(&self, cut: Option<&Cut>) -> Result<Prompt>;

    /// In the calls dialect, the turn as one message, with which a training row can start in the middle of a visit.
    fn retold(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Whether the gold answers, without a call, from a tool's message that came before the turn with that number.
    fn looks_back_past(&self, _turn: usize) -> bool {
        false
    }

    /// The keys under which the gold of earlier turns saved what is in the cache, where the source knows them.
    fn cache_keys(&self) -> Vec<Text> {
        Vec::new()
    }

    /// Takes out of a tool's message the columns that the dialogue has no use for.
    fn thin(&self, _message: &mut Message) {}

    /// The messages that answer the turn rightly. In the calls dialect they include the tools' own.
    fn gold(&self) -> Result<Vec<Message>>;

    /// In the calls dialect, what the prompt says of the date, the context and the cache as the visit began.
    fn setting(&self) -> &str {
        ""
    }

    /// Whether the next turn's prompt no longer holds this turn's messages.
    fn ends_visit(&self) -> bool;

    /// The content of the tool message for each call of a reply so far, or `None` where nothing answers calls. The
    /// turn is left as it was.
    fn results(&mut self, steps: &[Step]) -> Option<Vec<String>>;

    /// Each key of the cache after the gold, with its rows. Nothing else may be asked of the turn afterwards.
    fn cache_after(&mut self) -> Result<Value> {
        Ok(Value::Object(Default::default()))
    }
}
