//! The user wants what no tool on offer does.

use crate::base::random::Random;
use crate::engine::generate::scenario::acts::{Need, UserAct};
use crate::engine::generate::scenario::state::Change;
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

pub fn propose(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let need = match turn.state.withheld {
        Some(tool) => Some(Need { tool, stated: turn.draw(random, tool, &[], 0)?.stated, link: None }),
        None if turn.recipe.locale.words.beyond.is_empty() || turn.state.last_move == Some(Move::Decline) => {
            return None;
        }
        None => None,
    };
    Some(Change::says(Move::Decline, UserAct::Decline(need)))
}
