//! Rule 2: a reply attempts exactly the gold's writes.

use super::case::{Breach, Case};
use super::effects::Effects;
use super::explain::{self, Difference};
use crate::base::fault::Reason;
use crate::base::matching::matching;
use crate::base::value::Value;
use crate::engine::pack::{EntityId, ParameterId, ToolId};
use crate::engine::world::{Row, ToolResult, World};

pub(super) fn check(case: &mut Case, reply: &Effects) -> Result<(), Breach> {
    let pack = case.executor.world.pack;
    let expected: Vec<&ToolResult> = case.gold.effects.writes(pack).collect();
    let made: Vec<&ToolResult> = reply.writes(pack).collect();
    let fits = |own: usize, other: usize| {
        expected[own].tool() == made[other].tool() && expected[own].query.is_met_by(&made[other].query)
    };
    let partners = matching(expected.len(), made.len(), fits);
    let missing = (0..expected.len()).find(|own| !partners.contains(&Some(*own))).map(|own| expected[own]);
    let extra = || made.iter().zip(&partners).filter(|(_, partner)| partner.is_none()).map(|(write, _)| *write);
    let world = &case.executor.world;
    match (missing, extra().next()) {
        (Some(missing), Some(first)) => {
            let alike = extra().filter(|write| write.tool() == missing.tool());
            let breach = match Difference::least(world, missing, alike) {
                Some(difference) => difference.explain(case),
                None => explain::wrong_tool(world, missing, first),
            };
            return Err(Breach { culprit: breach.culprit, ..Breach::new(Reason::WrongWrite, breach.fault.message) });
        }
        (Some(missing), None) => {
            let explanation = format!("expected the write {}, which it does not make", explain::call(world, missing));
            return Err(Breach::new(Reason::MissingWrite, explanation));
        }
        (None, Some(extra)) => {
            let why = if expected.iter().any(|own| own.tool() == extra.tool() && own.query.is_met_by(&extra.query)) {
                "is made more than once"
            } else if case.gold.asks_to_confirm() && case.gold.pending(pack).any(|(tool, _)| tool == extra.tool()) {
                "is made before the user has confirmed"
            } else {
                "is a write that is not due"
            };
            return Err(Breach::new(Reason::UnwantedWrite, format!("{} {why}", explain::call(world, extra))));
        }
        (None, None) => {}
    }
    let reordered: Vec<&ToolResult> = partners.iter().flatten().map(|own| expected[*own]).collect();
    let refused_alike = reordered.iter().zip(&made).all(|(own, other)| own.refusal == other.refusal);
    let world = &mut case.executor.world;
    if refused_alike
        && (partners.is_sorted() || outcome(world, &expected, &expected) == outcome(world, &reordered, &expected))
    {
        return Ok(());
    }
    let names: Vec<&str> = expected.iter().map(|write| pack.tools[write.tool()].name.as_str()).collect();
    let explanation = format!("the writes come out differently than in the order asked for: {}", names.join(", then "));
    Err(Breach::new(Reason::WrongWrite, explanation))
}

/// The records that `named` name, as `writes` in this order would leave them.
fn outcome(world: &mut World, writes: &[&ToolResult], named: &[&ToolResult]) -> Vec<Option<Row>> {
    let before = world.overlay.clone();
    for write in writes {
        let made = world.make(write.tool(), write.arguments(world));
        world.write(&made);
    }
    let records = named.iter().flat_map(|write| named_records(world, write.tool(), &write.arguments(world)));
    let rows = records.map(|(entity, key)| world.find(entity, &key, true)).collect();
    world.overlay = before;
    rows
}

/// The records that a call's arguments name, each as its entity and key.
pub(super) fn named_records(world: &World, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Vec<(EntityId, Value)> {
    let mut records = Vec::new();
    for (parameter, value) in arguments {
        if let Some(entity) = world.pack.kinds[world.pack.tools[tool].parameters[*parameter].kind].owner {
            records.extend(value.items().iter().map(|key| (entity, key.clone())));
        }
    }
    records
}
