//! A dialogue as it goes when its world misbehaves: what the user then says, and how the gold agent recovers.

use std::sync::Arc;

use tera::context;

use crate::base::error::{Error, Result};
use crate::engine::record::{Call, Dialogue, MishapKind};
use crate::eval::chat::Sentences;

/// The same whether or not the call was run, so that the agent has to look.
pub const TIMED_OUT: &str = "the request timed out, and may or may not have been carried out";

/// The plans stay as they are, and give the end state.
pub fn as_played(mut dialogue: Arc<Dialogue>, lines: &Sentences) -> Result<Arc<Dialogue>> {
    let Some(mishap) = dialogue.mishap().cloned() else { return Ok(dialogue) };
    let Dialogue { id, turns, goal, .. } = Arc::make_mut(&mut dialogue);
    let cue = goal.as_mut().and_then(|goal| Some((goal.casual, goal.agenda.get_mut(mishap.turn.checked_sub(1)?)?)));
    let Some((casual, cue)) = cue else {
        return Err(Error::new(format!("{id} has no turn {}, at which its mishap is", mishap.turn)));
    };
    let turn = &mut turns[mishap.turn - 1];
    let check =
        mishap.check.map(|check| Call { step: 0, key: "".into(), name: check.name, arguments: check.arguments });
    match (mishap.kind, mishap.change) {
        (MishapKind::Change, Some(change)) => {
            let warned = |request: &str| lines.say("user.changed", &context! { casual => &casual, request => request });
            cue.again = cue.again.as_deref().map(warned).transpose()?;
            turn.user = warned(&turn.user)?;
            turn.assistant = lines.say("recovered.changed", &context! { value => &change.value.to_string() })?;
            turn.tells.iter_mut().for_each(|fact| fact.value = change.value.clone());
            turn.calls = check.into_iter().collect();
        }
        (MishapKind::LostReply, _) => {
            turn.assistant = lines.say("recovered.made", &context! {})?;
            turn.calls.extend(check);
        }
        _ => {
            let again = turn.calls.last().cloned();
            turn.calls.extend(check.into_iter().chain(again));
        }
    }
    Ok(dialogue)
}
