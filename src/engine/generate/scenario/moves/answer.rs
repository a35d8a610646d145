//! The user supplies what was asked for, perhaps in part.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{Need, UserAct};
use crate::engine::generate::scenario::state::{Change, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

pub fn propose(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let (index, waiting) = turn.waiting()?;
    let mut intent = waiting.clone();
    let confirm = turn.pack.tools[intent.tool].confirm;
    let in_part = intent.unsaid.len() > 1 && turn.spare_turns > usize::from(confirm) && random.chance(0.3);
    let given: Vec<_> = intent.unsaid.drain(..if in_part { 1 } else { intent.unsaid.len() }).collect();
    intent.stated.extend(given.iter().cloned());
    if !in_part {
        intent.status = if confirm { Status::AwaitingConfirmation } else { Status::Done };
    }
    let need = Need { tool: intent.tool, stated: given, link: None };
    Some(Change::says(Move::Answer, UserAct::Answer(need)).edits(index, intent, Want::Result))
}
