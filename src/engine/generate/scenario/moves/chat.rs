//! The user thanks, or remarks.

use crate::base::random::Random;
use crate::engine::generate::scenario::acts::UserAct;
use crate::engine::generate::scenario::state::Change;
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

pub fn propose(turn: &TurnContext, _: &mut Random) -> Option<Change> {
    let follows_help = !matches!(turn.state.last_move, Some(Move::Chat | Move::Decline | Move::Withdraw));
    let logs_out = turn.dialogue.mix.intents.iter().any(|tool| turn.pack.tools[*tool].last);
    let closing = turn.spare_turns == 0 && turn.state.pending_tools.is_empty() && turn.state.withheld.is_none();
    let closing = closing && !logs_out;
    (follows_help || closing && turn.state.last_move != Some(Move::Chat))
        .then(|| Change::says(Move::Chat, UserAct::Chat { closing }))
}
