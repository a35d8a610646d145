//! Rule 6: a reply saves its answers, and wastes few calls.

use std::mem::discriminant;
use std::rc::Rc;

use super::case::{Breach, Case};
use super::effects::Effects;
use super::explain;
use super::gold::{Answer, Order};
use crate::base::fault::Reason;
use crate::engine::pack::Pack;
use crate::engine::world::ToolResult;

/// How many malformed or repeated calls a turn may have.
const SLIP_LIMIT: usize = 2;

pub(super) fn check(case: &Case, reply: &Effects) -> Result<(), Breach> {
    let (world, gold) = (&case.executor.world, &case.gold);
    let pack = world.pack;
    // Others' gold does not always save.
    let is_unsaved =
        |answer: &&Answer| !answer.in_view && !has_saved(reply, answer, pack) && has_saved(&gold.effects, answer, pack);
    if let Some(answer) = gold.answers.iter().find(is_unsaved) {
        let explanation =
            format!("it obtains {}, and leaves it out of the cache", explain::call(world, &answer.result));
        return Err(Breach::new(Reason::Unsaved, explanation));
    }
    // The first call repeats nothing.
    if reply.slips + reply.made().count().saturating_sub(1) <= SLIP_LIMIT {
        return Ok(());
    }
    let wasted = reply.slips + repeats(reply, pack).saturating_sub(repeats(&gold.effects, pack));
    if wasted > SLIP_LIMIT {
        let explanation = format!("{wasted} of its calls are malformed or repeated, and at most {SLIP_LIMIT} may be");
        return Err(Breach::new(Reason::WastedCalls, explanation));
    }
    Ok(())
}

/// An entry from an earlier turn will do while it is fresh, unless it records an earlier write.
fn has_saved(effects: &Effects, answer: &Answer, pack: &Pack) -> bool {
    let is_write = pack.tools[answer.result.tool()].writes();
    effects.cache.entries().iter().rev().any(|entry| {
        let is_own = || effects.obtained.iter().any(|known| Rc::ptr_eq(&known.result, &entry.result));
        (!entry.stale && !is_write || is_own()) && answer.is_met_by(&entry.result, pack)
    })
}

/// How many calls give what an earlier one gave in the same way. Looking again after a write is no repeat.
fn repeats(effects: &Effects, pack: &Pack) -> usize {
    let writes = |result: &ToolResult| pack.tools[result.tool()].writes();
    let (mut seen, mut count) = (Vec::<&ToolResult>::new(), 0);
    for made in effects.made() {
        let is_repeated = |earlier: &&ToolResult| {
            earlier.tool() == made.tool()
                && discriminant(&earlier.origin) == discriminant(&made.origin)
                && Order::of(earlier) == Order::of(made)
                && earlier.is_same_as(made, pack)
        };
        if seen.iter().any(is_repeated) {
            count += 1;
            continue;
        }
        if writes(made) {
            seen.retain(|earlier| writes(earlier));
        }
        seen.push(made);
    }
    count
}
