//! The user says yes, or no, to a write that the assistant has restated.

use crate::base::random::Random;
use crate::engine::generate::scenario::scene::Scene;
use crate::engine::generate::scenario::speech::Speech;
use crate::engine::generate::scenario::state::{Change, Goal, Intent, Status};

pub fn confirm(scene: &Scene, _: &mut Random) -> Option<Change> {
    let (index, intent) = scene.waiting()?;
    let status = if intent.correction.is_some() { Status::Refused } else { Status::Done };
    Some(Change::says("confirm", Speech::Confirm).edits(index, Intent { status, ..intent.clone() }, Goal::Result))
}

pub fn withdraw(scene: &Scene, _: &mut Random) -> Option<Change> {
    let (index, intent) = scene.waiting()?;
    Some(Change::says("withdraw", Speech::Withdraw).edits(
        index,
        Intent { status: Status::Withdrawn, ..intent.clone() },
        Goal::Nothing,
    ))
}
