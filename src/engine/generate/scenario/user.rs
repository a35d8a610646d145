//! The simulated user. It knows of the assistant only its acts: it answers those that wait for it, and otherwise says
//! the next item of its agenda.

use std::collections::VecDeque;

use super::acts::AssistantAct;
use super::goal::Goal;
use super::moves::{self, Item, accept, answer, clarify, confirm, forbidden, retry, revise};
use super::play::DeadEnd;
use super::state::Change;
use super::turn_context::TurnContext;
use crate::base::random::{Random, mix};

#[derive(Clone)]
pub struct User {
    pub goal: Goal,
    /// What is left to say of the task at hand.
    agenda: VecDeque<Item>,
}

impl User {
    pub fn new(goal: Goal) -> Self {
        Self { goal, agenda: VecDeque::new() }
    }

    /// A digest of the moves and tools that the user is set on, having just said this.
    pub fn course(&self, change: &Change) -> u64 {
        let moves = change.moves.iter().map(|kind| *kind as u64);
        moves.chain(change.taken().map(|edit| edit.intent.tool.number() as u64)).fold(self.agenda.len() as u64, mix)
    }

    /// What the user says on hearing these acts. With nothing, they leave.
    pub fn reply(
        &mut self,
        turn: &TurnContext,
        heard: &[AssistantAct],
        random: &mut Random,
    ) -> Result<Option<Change>, DeadEnd> {
        if self.goal.is_out_of_turns() {
            return Ok(None);
        }
        let mut change = match react(&self.goal.view(turn), heard, random) {
            Some(reaction) => reaction.ok_or(DeadEnd::Moves)?,
            None => match self.agenda.pop_front() {
                Some(item) => item(&self.goal.view(turn), random).ok_or(DeadEnd::Moves)?,
                None => {
                    let Some((change, rest)) = self.goal.next_task(turn, random)? else { return Ok(None) };
                    self.agenda = rest.into();
                    change
                }
            },
        };
        // On leaving a list, the user says which row it is to be.
        let is_left = |index: &_| change.taken().all(|edit| edit.index != *index);
        if let Some(index) = self.goal.unaccepted.iter().copied().find(is_left) {
            accept::add(&self.goal.view(turn), random, index, &mut change);
            self.goal.unaccepted.retain(|other| *other != index);
        }
        moves::garnish(&self.goal.view(turn), random, &mut change);
        self.goal.note(turn, &change);
        Ok(Some(change))
    }
}

/// The answer to an act that waits for one, if there is such an act.
fn react(turn: &TurnContext, heard: &[AssistantAct], random: &mut Random) -> Option<Option<Change>> {
    let last = heard.iter().rfind(|act| !matches!(act, AssistantAct::Suggestion { .. }))?;
    Some(match heard.iter().find(|act| act.is_question()).unwrap_or(last) {
        AssistantAct::Question { .. } => answer::say(turn, random),
        AssistantAct::Forbidden(ruled) => Some(forbidden::react(turn, random, ruled)?),
        AssistantAct::Which(_) => clarify::say(turn, random),
        AssistantAct::Confirmation { .. } => confirm::say(turn, random),
        AssistantAct::Result { found, .. } if found.result.refusal.is_some() => retry::say(turn),
        AssistantAct::Result { found, .. } if found.result.rows.is_empty() => revise::relax(turn, random, found.intent),
        _ => return None,
    })
}
