//! T1's exact match of caches, which goes by how results were made and not by what they hold.

use crate::engine::session::cache::Cache;
use crate::engine::world::{Arguments, Origin, ToolResult, argument};

/// Whether the caches are equal as multisets, keys aside.
pub fn same_cache(gold: &Cache, reply: &Cache) -> bool {
    let mut unused: Vec<&ToolResult> = reply.entries().iter().map(|entry| &*entry.result).collect();
    let mut take = |result| unused.iter().position(|other| same_chain(result, other)).map(|at| unused.swap_remove(at));
    gold.entries().len() == reply.entries().len() && gold.entries().iter().all(|entry| take(&entry.result).is_some())
}

fn same_chain(a: &ToolResult, b: &ToolResult) -> bool {
    use Origin::{Called, Filtered, Paired, Sorted};
    match (&a.origin, &b.origin) {
        _ if std::ptr::eq(a, b) => true,
        (Called { tool, arguments }, Called { tool: other, arguments: others }) => {
            tool == other && same_arguments(arguments, others)
        }
        (Filtered { prior, arguments, .. }, Filtered { prior: other, arguments: others, .. }) => {
            same_arguments(arguments, others) && same_chain(prior, other)
        }
        (Sorted { prior, .. }, Sorted { prior: other, .. }) => a.order() == b.order() && same_chain(prior, other),
        (Paired { sides, group, .. }, Paired { sides: others, group: other, .. }) => {
            group == other && sides.iter().zip(others).all(|((_, side), (_, other))| same_chain(side, other))
        }
        _ => false,
    }
}

/// Dates are already canonical, and lists keep their order.
fn same_arguments(a: &Arguments, b: &Arguments) -> bool {
    a.len() == b.len() && a.iter().all(|(parameter, value)| argument(b, *parameter) == Some(value))
}
