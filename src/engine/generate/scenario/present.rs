//! What the assistant adds to the gold: the column that tells a list's rows apart, and one useful next question.

use super::acts::{AssistantAct, Found, Hint, UserAct};
use super::draw::{Drawn, Narrowing};
use super::state::{Change, Want};
use super::turn_context::TurnContext;
use crate::base::random::{Draw, Random};
use crate::engine::pack::{ToolKind, Type};
use crate::engine::record::Move;
use crate::engine::session::FIRST_ROWS;
use crate::engine::world::argument;

/// How often a long list comes with a way to narrow it, the first time and the second.
const SUGGESTING_SHARES: [f64; 2] = [0.8, 0.2];

pub fn present(turn: &TurnContext, random: &mut Random, change: &Change, acts: &mut Vec<AssistantAct>) {
    for act in acts.iter_mut() {
        if let AssistantAct::Result { found, listed, naming, .. } = act
            && listed.end > 1
        {
            let rows = &found.result.rows[..listed.end];
            let telling =
                turn.sayable(found.tool).naming.iter().filter(|(column, _)| {
                    turn.pack.tools[found.tool].shows(*column) && turn.tells_apart(rows, *column)
                });
            // More of a list goes by the same column as its start, or by none.
            *naming =
                random.weighted(telling.copied().filter(|(column, _)| listed.start == 0 || *naming == Some(*column)));
        }
    }
    let is_loosened = matches!(change.moves[0], Move::Revise | Move::Relax | Move::Revert);
    let suggestion = match &acts[..] {
        _ if change.taken().count() != 1 => None,
        // Whoever has just given a wish up is not asked for another.
        [AssistantAct::Result { found, .. }] if found.result.rows.len() > 1 && is_loosened => None,
        [AssistantAct::Result { found, .. }] if found.result.rows.is_empty() => blame(change).map(|hint| (found, hint)),
        [AssistantAct::Result { found, .. }] if found.result.rows.len() == 1 => {
            next(turn, found).map(|hint| (found, hint))
        }
        [AssistantAct::Result { found, .. }] if change.taken().all(|edit| edit.want == Want::Result) => {
            narrowing(turn, random, found).map(|hint| (found, hint))
        }
        [AssistantAct::Offer { found, place, .. }] if *place == 0 => next(turn, found).map(|hint| (found, hint)),
        _ => None,
    };
    let suggestion =
        suggestion.map(|(found, hint)| AssistantAct::Suggestion { intent: found.intent, tool: found.tool, hint });
    acts.extend(suggestion);
}

/// There were rows until the user added this.
fn blame(change: &Change) -> Option<Hint> {
    let UserAct::Narrow { stated, .. } = change.user_acts.last()? else { return None };
    Some(Hint::Drop(stated.last()?.clone()))
}

fn next(turn: &TurnContext, found: &Found) -> Option<Hint> {
    let mut links = turn.pack.links.iter().filter(|link| link.takes && link.from == found.tool);
    links
        .find(|link| turn.mix().intents.contains(&link.to) || turn.goal.tools.contains(&link.to))
        .map(|link| Hint::Next(link.to))
}

/// It suggests a value only where a row in view has it.
fn narrowing(turn: &TurnContext, random: &mut Random, found: &Found) -> Option<Hint> {
    let earlier = turn.state.suggested.iter().filter(|(about, _)| *about == found.intent);
    let mut never: Vec<_> = earlier.map(|(_, parameter)| *parameter).collect();
    let is_long =
        turn.pack.is_long_list(found.result.rows.len()) && turn.pack.tools[found.tool].kind == ToolKind::Search;
    (is_long && random.chance(*SUGGESTING_SHARES.get(never.len())?)).then_some(())?;
    // A good question is about what most people care for, and never about a name or an id.
    let usual = turn.optional(found.tool).map(|(_, weight)| weight).fold(0.0, f64::max) / 4.0;
    let is_poor = |at, weight| {
        let parameter = turn.parameter(found.tool, at);
        let kind = &turn.pack.kinds[parameter.kind];
        // How many they are is a fact, and not a matter of taste.
        let is_head_count = kind.is_numeric() && !parameter.list && !parameter.choices.is_empty();
        weight < usual || is_head_count || kind.free || kind.owner.is_some() || argument(&found.arguments, at).is_some()
    };
    never.extend(turn.optional(found.tool).filter(|(at, weight)| is_poor(*at, *weight)).map(|(at, _)| at));
    let witness = found.result.rows.get(random.below(FIRST_ROWS));
    let wanted = Narrowing { least: 2, is_later: true, witness, only: None, never: &never };
    let stated = turn.narrowed(random, found.tool, &Drawn::of(turn.intent(found.intent)), wanted)?.stated.pop()?;
    let parameter = turn.parameter(found.tool, stated.parameter);
    let ty = turn.pack.kinds[parameter.kind].ty;
    let has_alternatives = ty == Type::Text || !parameter.choices.is_empty();
    let is_yes_or_no =
        ty == Type::Boolean || has_alternatives && parameter.list && !parameter.is_range() && random.chance(0.6);
    Some(if is_yes_or_no { Hint::Only(stated) } else { Hint::Narrow(stated.parameter) })
}
