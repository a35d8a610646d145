//! The user thanks, or remarks.

use crate::base::random::Random;
use crate::engine::generate::scenario::scene::Scene;
use crate::engine::generate::scenario::speech::Speech;
use crate::engine::generate::scenario::state::Change;

pub fn propose(scene: &Scene, _: &mut Random) -> Option<Change> {
    let follows_help = !matches!(scene.state.last_move, "chat" | "decline" | "withdraw");
    let logs_out = scene.cast.mix.intents.iter().any(|tool| scene.pack.tools[*tool].last);
    let closing = scene.spare_turns == 0 && scene.state.agenda.is_empty() && scene.state.withheld.is_none();
    let closing = closing && !logs_out;
    (follows_help || closing && scene.state.last_move != "chat").then(|| Change::says("chat", Speech::Chat { closing }))
}
