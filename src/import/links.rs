//! Gives an argument the same id as the result that it takes its value from, where notes or recorded calls show that.

use super::Tool;
use super::evidence::{Flow, IdOf, Spot, Witness};
use super::keys::{Keys, Owner, noun_of};
use super::shape::{Shape, Ty};

/// The shape at a spot of a tool's result, with the noun of what it is a member of.
fn in_result<'t>(tool: &'t Tool, path: &[String]) -> Option<(&'t Shape, String)> {
    let output = tool.definition.output.as_ref()?;
    let (mut shape, mut noun) = (output, noun_of("", output, tool.purpose.noun()));
    for (place, step) in path.iter().enumerate() {
        shape = &shape.element().member(step)?.shape;
        if place + 1 < path.len() {
            noun = noun_of(step, shape, &noun);
        }
    }
    Some((shape.element(), noun))
}

pub fn apply(flows: &[Flow], tools: &mut [Tool]) {
    let keys = Keys::of_nouns(tools);
    for Flow { from, to, witness } in flows {
        let (giver, taker) = (&tools[from.tool], &tools[to.tool]);
        let Some(at) = taker.definition.input.members.iter().position(|member| member.path() == to.path) else {
            continue;
        };
        let member = &taker.definition.input.members[at];
        let (taken, given) = (member.shape.single(), in_result(giver, &from.path));
        let is_noted = *witness == Witness::Notes;
        // A value that a user merely repeats, such as a postal code, names no record.
        let is_id = matches!(taken.ty, Ty::Text | Ty::Integer)
            && taken.values.is_empty()
            && (is_noted || taken.evidence().values.is_empty());
        if !is_id
            || taken.evidence().id_of == Some(None)
            || given.as_ref().is_some_and(|(given, _)| given.ty != taken.ty)
        {
            continue;
        }
        let (source, name) = (giver.definition.source, from.path.last().map_or("", String::as_str));
        let noun = given.as_ref().map_or(giver.purpose.noun(), |(_, noun)| noun);
        let as_given =
            keys.read(Owner { noun, ..giver.owner() }, name, given.as_ref().map_or(taken, |(shape, _)| shape));
        let as_taken = keys.read(taker.owner(), &member.name, taken);
        let settled = taken.evidence().id_of.clone().flatten();
        let named = as_given.or(as_taken.filter(|_| !is_noted || given.is_some())).map(|(noun, form)| IdOf {
            source,
            noun,
            form,
        });
        let id = settled.or(named).unwrap_or_else(|| IdOf {
            source,
            noun: if noun.is_empty() { "record" } else { noun }.to_owned(),
            form: "id".into(),
        });
        mark(tools[to.tool].definition.input.members[at].shape.single_mut(), &id, *witness);
        if let Some(shape) = result_at(tools, from) {
            mark(shape, &id, *witness);
        }
    }
}

fn result_at<'t>(tools: &'t mut [Tool], spot: &Spot) -> Option<&'t mut Shape> {
    let output = tools[spot.tool].definition.output.as_mut()?;
    let inner = |shape: &'t mut Shape, step: &String| {
        Some(&mut shape.element_mut().members.iter_mut().find(|member| member.name == *step)?.shape)
    };
    Some(spot.path.iter().try_fold(output, inner)?.element_mut())
}

fn mark(shape: &mut Shape, id: &IdOf, witness: Witness) {
    let evidence = shape.evidence_mut();
    if evidence.id_of.is_none() {
        (evidence.id_of, evidence.linker) = (Some(Some(id.clone())), witness);
    }
}
