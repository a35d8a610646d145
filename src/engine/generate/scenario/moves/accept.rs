//! The user takes a row that was offered.

use std::rc::Rc;

use crate::base::random::Random;
use crate::engine::generate::scenario::acts::{How, Naming, Pick, Reference, Stated, UserAct};
use crate::engine::generate::scenario::state::{Change, IntentId};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::LinkId;
use crate::engine::record::Move;

/// Has the user say so before the rest, unless the rest takes that row anyway.
pub fn add(turn: &TurnContext, random: &mut Random, index: IntentId, change: &mut Change) -> Option<()> {
    let witness = turn.goal.witness(index).filter(|_| turn.may(Move::Accept) && change.later.is_none())?;
    let takes_row =
        |stated: &Stated| stated.reference().is_some_and(|read| read.topic.intent == index && read.column.is_some());
    let is_taken =
        |link: &LinkId| turn.pack.links[*link].takes && turn.pack.links[*link].from == turn.intent(index).tool;
    let picks =
        change.taken().flat_map(|edit| &edit.intent.stated).any(|stated| takes_row(stated) && stated.pick().is_some());
    if !change.links.iter().any(is_taken) && (!picks || make_subject(change, index)) {
        let row = Reference { chosen: Some(witness.clone()), ..turn.cell_of(random, index, witness, None)? };
        change.user_acts.insert(0, UserAct::Accept(row));
    }
    change.add_move(Move::Accept);
    Some(())
}

/// Has a request that a link feeds from the row call it "it", and says whether it named it. Nobody first names their
/// flight within "from the day the one at 7:30 lands".
fn make_subject(change: &mut Change, index: IntentId) -> bool {
    let [UserAct::Request { need, .. }] = &mut change.user_acts[..] else { return false };
    let mut was_named = false;
    for stated in &mut need.stated {
        if let How::Reference(reference) = &mut stated.how
            && reference.link.is_some()
            && reference.topic.intent == index
            && let Some(Pick::Shown { naming, .. }) = &mut Rc::make_mut(reference).pick
        {
            was_named |= std::mem::replace(naming, Naming::Subject) != Naming::Subject;
        }
    }
    was_named
}
