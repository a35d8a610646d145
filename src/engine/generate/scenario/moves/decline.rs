//! The user wants what no tool on offer does.

use crate::base::random::Random;
use crate::engine::generate::scenario::acts::{Need, UserAct};
use crate::engine::generate::scenario::state::{Change, Status};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

pub fn say(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let words = &turn.recipe.locale.words;
    let own = words.goal.get(turn.dialogue.mix.name.as_str()).is_some_and(|goal| !goal.beyond.is_empty());
    let is_let_down = matches!(turn.state.last_move, Some(Move::Decline | Move::Insist))
        || turn.state.intents.last().is_some_and(|last| last.status == Status::Forbidden);
    let need = match turn.goal.withheld {
        Some(tool) => Some(Need { tool, stated: turn.draw(random, tool, &[], 0)?.stated, link: None }),
        None if words.beyond.is_empty() && !own || is_let_down => return None,
        None => None,
    };
    Some(Change::says(Move::Decline, UserAct::Decline(need)))
}
