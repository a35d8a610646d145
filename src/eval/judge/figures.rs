//! The figures that stand beside `outcome`, for one reply.

use std::rc::Rc;

use super::effects::Effects;
use super::gold::Gold;
use crate::engine::pack::Pack;
use crate::engine::session::cache::Cache;
use crate::engine::world::{Origin, ToolResult};

/// Whether the cache holds the same results as the gold's, keys and repeats aside. A stale entry can no longer be
/// used, so it holds nothing.
pub(super) fn cache_match(gold: &Gold, reply: &Effects, pack: &Pack) -> bool {
    fn fresh(cache: &Cache) -> impl Iterator<Item = &Rc<ToolResult>> {
        cache.entries().iter().filter(|entry| !entry.stale).map(|entry| &entry.result)
    }
    let (own, others) = (&gold.effects.cache, &reply.cache);
    let holds = |cache: &Cache, result: &Rc<ToolResult>| fresh(cache).any(|known| Rc::ptr_eq(known, result));
    let ordered = gold.answers.iter().filter(|answer| answer.ordered && holds(own, &answer.result));
    fresh(own).all(|result| holds(others, result) || fresh(others).any(|other| result.is_same_as(other, pack)))
        && fresh(others).all(|other| holds(own, other) || fresh(own).any(|result| result.is_same_as(other, pack)))
        && ordered.into_iter().all(|answer| fresh(others).any(|other| answer.is_met_by(other, pack)))
}

/// Where the gold reuses the cache, whether the reply did too. Reading an entry and fetching it anyway is no reuse.
/// In the calls dialect earlier results are in the conversation, so not to fetch them is enough.
pub(super) fn reuse(gold: &Gold, reply: &Effects, pack: &Pack, in_code: bool) -> Option<bool> {
    gold.effects.read().next()?;
    let fetches_again = reply.made().any(|made| {
        matches!(made.origin, Origin::Called { .. })
            && gold.effects.read().any(|(_, read)| read.tool() == made.tool())
            && !gold.effects.made().any(|own| matches!(own.origin, Origin::Called { .. }) && own.is_same_as(made, pack))
    });
    Some((!in_code || reply.read().next().is_some()) && !fetches_again)
}
