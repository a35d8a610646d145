//! The user changes, loosens or drops a constraint. After an empty result, this is `relax`.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::scene::Scene;
use crate::engine::generate::scenario::speech::{How, Revision, Speech, Stated};
use crate::engine::generate::scenario::state::{Change, Goal, Intent, without};
use crate::engine::pack::{Comparison, Required, Type};

pub fn propose(scene: &Scene, random: &mut Random) -> Option<Change> {
    // A write can be changed only while it waits for confirmation.
    let waiting = scene.waiting().filter(|(_, intent)| intent.correction.is_none());
    let (index, intent) = match scene.waiting() {
        Some(_) => waiting?,
        None if !scene.pack.builtins && scene.state.last_move == "revise" => return None,
        None => scene.subject(random, |intent| !scene.pack.tools[intent.tool].writes())?,
    };
    let (revision, revised) = revise(scene, random, index, intent, true)?;
    Some(Change::says("revise", Speech::Revise { topic: scene.topic(index)?, revision }).edits(
        index,
        revised,
        Goal::Result,
    ))
}

pub fn relax(scene: &Scene, random: &mut Random) -> Option<Change> {
    let (index, intent) = scene.waiting()?;
    let (revision, revised) = revise(scene, random, index, intent, false)?;
    let is_looser = revised.query.covers(&intent.query);
    let speech = Speech::Relax { topic: scene.topic(index)?, revision };
    is_looser.then(|| Change::says("relax", speech).edits(index, revised, Goal::Result))
}

/// Whether something else hangs on a required argument, so that changing it would leave the rest in doubt.
fn is_tied(scene: &Scene, index: usize, intent: &Intent, at: usize) -> bool {
    let from_link = intent.parent.is_some_and(|(link, _)| {
        scene.pack.links[link].carry.iter().chain(&scene.pack.links[link].after).any(|carried| carried.parameter == at)
    });
    let has_children = scene.state.intents.iter().any(|other| other.parent.is_some_and(|(_, parent)| parent == index));
    from_link
        || has_children
        || intent.arguments.iter().any(|(other, _)| scene.parameter(intent.tool, *other).after == Some(at))
}

/// Whether a change to an argument is a change of mind. "Change the stock to X" might ask for a write, a record lies in
/// one scope only, another mode is another question about it, and an option that filters nothing is no condition to give up.
fn is_criterion(scene: &Scene, intent: &Intent, at: usize) -> bool {
    let is_id = |at: usize| scene.pack.kinds[scene.parameter(intent.tool, at).kind].owner.is_some();
    let parameter = scene.parameter(intent.tool, at);
    let is_option = scene.pack.kinds[parameter.kind].ty == Type::Boolean && parameter.comparison == Comparison::None;
    let is_mode = scene.pack.kinds[parameter.kind].listed && !scene.searches(intent.tool);
    let names_record = intent.arguments.iter().any(|(other, _)| is_id(*other));
    !(is_id(at) || is_option || (parameter.scope || is_mode) && names_record)
}

fn revise(
    scene: &Scene,
    random: &mut Random,
    index: usize,
    intent: &Intent,
    required_too: bool,
) -> Option<(Revision, Intent)> {
    let (tool, declared) = (intent.tool, &scene.pack.tools[intent.tool]);
    let changeable = scene.restated(intent).into_iter().map(|old| {
        let weight = match declared.parameters[old.parameter].is_required() {
            _ if !scene.pack.builtins && !is_criterion(scene, intent, old.parameter) => 0.0,
            true if !required_too || is_tied(scene, index, intent, old.parameter) => 0.0,
            // Another record is another request, more than a change to this one.
            true if scene.pack.kinds[declared.parameters[old.parameter].kind].owner.is_some() => {
                if scene.state.last_move == "revise" || declared.writes() || random.chance(0.8) { 0.0 } else { 0.1 }
            }
            true if scene.state.last_move == "revise" => 0.1,
            true => 0.4,
            false => 1.0,
        };
        (old, weight)
    });
    let changeable: Vec<(Stated, f64)> = changeable.collect();
    let old = random.weighted(changeable)?;
    let (at, parameter) = (old.parameter, &declared.parameters[old.parameter]);
    let rest = without(&intent.arguments, declared, at);
    let is_flag = scene.pack.kinds[parameter.kind].ty == Type::Boolean;
    let can_go = *parameter.need() == Required::No && (scene.pack.builtins || parameter.comparison != Comparison::None);
    let (revision, arguments) = if can_go && (is_flag || random.chance(0.3)) {
        (!rest.is_empty()).then_some((Revision::Drop(at, old.value), rest))?
    } else {
        // A required value may key the partition, so it is drawn with the other required ones alone.
        let (stated, rows) = if parameter.is_required() && scene.searches(tool) {
            let mut kept = scene.restated(intent);
            kept.retain(|kept| kept.parameter != at && declared.parameters[kept.parameter].is_required());
            let drawn = scene.draw(random, tool, &kept, 0)?;
            (drawn.stated.into_iter().find(|stated| stated.parameter == at)?, Vec::new())
        } else {
            let rows = if scene.searches(tool) { scene.probe(tool, &rest)?.1 } else { Vec::new() };
            (scene.constrain(random, tool, at, &rest, &rows)?, rows)
        };
        let can_extend = parameter.list
            && !parameter.is_range()
            && parameter.choices.is_empty()
            && parameter.several > 0.0
            && parameter.items.is_none();
        if can_extend && old.value.items().len() < 3 && random.chance(0.45) {
            let list = scene.with_alternative(random, tool, at, &rest, &rows, &old.value)?;
            let added = Stated::plain(at, list.items().last().cloned().into_iter().collect());
            (Revision::Extend(added), scene.with(tool, &rest, &Stated::plain(at, list)))
        } else {
            let overlaps = parameter.list
                && !parameter.is_range()
                && parameter.choices.is_empty()
                && stated.value.items().iter().any(|item| old.value.items().contains(item));
            let stated = if matches!(stated.how, How::Span(_)) { Stated::plain(at, stated.value) } else { stated };
            let arguments = scene.with(tool, &rest, &stated);
            (!overlaps).then_some((Revision::Replace(stated), arguments))?
        }
    };
    let revised = scene.rewritten(intent, arguments).filter(|revised| !revised.rows.is_empty())?;
    let changes_rows = !scene.searches(tool) || revised.rows != intent.rows && !intent.query.covers(&revised.query);
    let is_twin = scene.rivals(index).any(|rival| rival.query == revised.query)
        || !scene.pack.builtins && scene.is_cached(tool, &revised.query)
        || scene.moves_a_row(tool, &revised.query, &revised.rows);
    (changes_rows && revised.query != intent.query && !is_twin).then_some((revision, revised))
}
