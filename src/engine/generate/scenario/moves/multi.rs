//! The user asks for two things at once.

use super::{narrow, request, underspecify};
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::scene::Scene;
use crate::engine::generate::scenario::state::Change;

pub fn propose(scene: &Scene, random: &mut Random) -> Option<Change> {
    let reads = |scene: &Scene, random: &mut Random| {
        request::open(scene, random, false).filter(|intent| !scene.pack.tools[intent.tool].writes())
    };
    let mut change = if scene.state.intents.is_empty() || random.chance(0.6) {
        request::announce(scene, reads(scene, random)?)
    } else {
        narrow::narrow(scene, random)?
    };
    // A row could not be picked from a list that is only one of two answers.
    if !scene.pack.builtins && scene.searches(change.edits[0].intent.tool) && !scene.state.agenda.is_empty() {
        return None;
    }
    let mut state = scene.state.clone();
    state.apply(&change);
    let scene = &Scene { state: &state, ..*scene };
    let mut intent = reads(scene, random)?;
    // Two calls of one tool might as well be one call with a list.
    if intent.tool == change.edits[0].intent.tool && intent.parent.is_none()
        || intent.stated.iter().any(|stated| stated.is_picked() || !scene.pack.builtins && !stated.is_plain())
    {
        return None;
    }
    if scene.pack.builtins && scene.spare_turns > 0 && random.chance(0.3 * scene.stage.factor("underspecify")) {
        intent = underspecify::leave_out(scene, random, intent.clone()).unwrap_or(intent);
    }
    let second = request::announce(scene, intent);
    change.moves.insert(0, "multi");
    second.moves.into_iter().for_each(|name| change.add_move(name));
    change.speech.extend(second.speech);
    change.edits.extend(second.edits);
    change.links.extend(second.links);
    Some(change)
}
