//! The user supplies what was asked for, perhaps in part.

use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{Need, UserAct};
use crate::engine::generate::scenario::state::{Change, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;

pub fn say(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let (index, waiting) = turn.waiting(Status::Incomplete)?;
    let (mut intent, tool) = (waiting.clone(), &turn.pack.tools[waiting.tool]);
    let in_part = intent.unsaid.len() > 1 && turn.room > 1 + usize::from(tool.confirm) && random.chance(0.2);
    let given: Vec<_> = intent.unsaid.drain(..if in_part { 1 } else { intent.unsaid.len() }).collect();
    intent.stated.extend(given.iter().cloned());
    if !in_part {
        intent.status = Status::ready(tool);
    }
    let need = Need { tool: intent.tool, stated: given, link: None };
    Some(Change::says(Move::Answer, UserAct::Answer(need)).edits(index, intent, Want::Result))
}
