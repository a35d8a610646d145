//! The user wants what no tool on offer does.

use crate::base::random::Random;
use crate::engine::generate::scenario::scene::Scene;
use crate::engine::generate::scenario::speech::{Need, Speech};
use crate::engine::generate::scenario::state::Change;

pub fn propose(scene: &Scene, random: &mut Random) -> Option<Change> {
    let need = match scene.state.withheld {
        Some(tool) => Some(Need { tool, stated: scene.draw(random, tool, &[], 0)?.stated, link: None }),
        None if scene.stage.locale.words.beyond.is_empty() || scene.state.last_move == "decline" => return None,
        None => None,
    };
    Some(Change::says("decline", Speech::Decline(need)))
}
