//! The user tightens a search that has already been answered.

use super::revise;
use crate::base::random::{Draw, Random};
use crate::engine::generate::scenario::acts::{Hint, Stated, UserAct};
use crate::engine::generate::scenario::draw::{Drawn, Narrowing};
use crate::engine::generate::scenario::state::{Change, Intent, IntentId, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::pack::{ParameterId, ToolKind, Type};
use crate::engine::record::Move;
use crate::engine::session::ROWS_IN_VIEW;
use crate::engine::world::{Arguments, Row};

/// How often the user has a wish about just what the assistant has asked.
const PROMPTED_SHARE: f64 = 0.65;

/// How often a wish that leaves nothing is brought up although all that the user can do is take it back.
const FUTILE_SHARE: f64 = 0.1;

/// How often a search for records comes with a detail that none of them has.
const MISREMEMBERING_SHARE: f64 = 0.12;

/// The parameters that the user was asked about or has given up, and so has said all that they have to say of.
pub fn waived(turn: &TurnContext, index: IntentId) -> Vec<ParameterId> {
    let spent = turn.state.suggested.iter().chain(&turn.state.dropped);
    spent.filter(|(about, _)| *about == index).map(|(_, parameter)| *parameter).collect()
}

/// With a `witness`, the user says what they know of that row, and as much as it takes to get a short list.
pub fn say(
    turn: &TurnContext,
    random: &mut Random,
    index: IntentId,
    witness: Option<&Row>,
    want: Want,
) -> Option<Change> {
    let (intent, mut never) = (turn.intent(index), waived(turn, index));
    // Whoever has stated a limit does not state another for the same thing, as if for the first time.
    never.extend(intent.arguments.iter().map(|(at, _)| *at));
    (turn.pack.tools[intent.tool].kind == ToolKind::Search && turn.pack.is_long_list(intent.rows.len()))
        .then_some(())?;
    let (current, least) = (Drawn::of(intent), if witness.is_some() { 1 } else { 2 });
    let wanted = Narrowing { least, is_later: true, witness, only: None, never: &never };
    let prompted = match turn.state.hint(index).filter(|_| want == Want::Result && random.chance(PROMPTED_SHARE)) {
        Some(Hint::Only(stated)) if turn.may(Move::Accept) => {
            let agreed = turn.rewritten(intent, turn.with(intent.tool, &intent.arguments, stated));
            if let Some(agreed) = agreed.filter(|agreed| witness.is_none_or(|row| agreed.rows.contains(row))) {
                let mut change = Change::says(Move::Narrow, UserAct::Agree(intent.tool, Some(stated.clone())));
                change.add_move(Move::Accept);
                return Some(change.edits(index, agreed, want));
            }
            None
        }
        Some(Hint::Narrow(at)) => turn.narrowed(random, intent.tool, &current, Narrowing { only: Some(*at), ..wanted }),
        _ => None,
    };
    let mut drawn = prompted.or_else(|| turn.narrowed(random, intent.tool, &current, wanted))?;
    if drawn.rows.len() > ROWS_IN_VIEW
        && want == Want::Result
        && random.chance(if witness.is_some() { 0.75 } else { 0.2 })
    {
        drawn = turn.narrowed(random, intent.tool, &drawn, wanted).unwrap_or(drawn);
    }
    let mut change =
        Change::says(Move::Narrow, UserAct::Narrow { topic: turn.topic(index)?, stated: drawn.stated, want });
    change.moves.extend((want != Want::Result).then_some(Move::Tally));
    Some(change.edits(index, intent.with(drawn.arguments, drawn.query, drawn.rows), want))
}

/// The next turn gives up one of the constraints.
pub fn ask_too_much(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<Change> {
    let (stated, emptied) = unmet(turn, random, index)?;
    (random.chance(FUTILE_SHARE) || revise::loosened(turn, random, index, &emptied).is_some()).then_some(())?;
    let act = UserAct::Narrow { topic: turn.topic(index)?, stated: vec![stated], want: Want::Result };
    Some(Change::says(Move::Narrow, act).edits(index, Intent { rethought: true, ..emptied }, Want::Result))
}

/// Now and then, a new search for records with a detail that the user is wrong about. The next turn gives that up.
pub fn misremembered(turn: &TurnContext, random: &mut Random, intent: &Intent) -> Option<Intent> {
    let (tool, declared) = (intent.tool, &turn.pack.tools[intent.tool]);
    let is_plain = declared.kind == ToolKind::Search
        && intent.stated.iter().all(|stated| declared.parameters[stated.parameter].is_required());
    let may_err = is_plain
        && !intent.stated.is_empty()
        && !turn.is_on_offer(tool)
        && turn.pack.style.has_cache_tools
        && turn.room > 1;
    (may_err && turn.feels_like(random, Move::Relax, MISREMEMBERING_SHARE)).then_some(())?;
    let is_listed = |(at, _): &(ParameterId, f64)| turn.pack.kinds[declared.parameters[*at].kind].listed;
    (0..8).find_map(|_| {
        let at = random.weighted(turn.optional(tool).filter(is_listed))?;
        let wrong = Stated::plain(at, turn.free_value(random, tool, at, &intent.arguments)?);
        let emptied = turn.rewritten(intent, turn.with(tool, &intent.arguments, &wrong))?;
        let stated = intent.stated.iter().cloned().chain([wrong]).collect();
        emptied.rows.is_empty().then_some(Intent { stated, rethought: true, first: None, ..emptied })
    })
}

/// A constraint that some row meets, but none that meets the others too; and the intent with it.
pub fn unmet(turn: &TurnContext, random: &mut Random, index: IntentId) -> Option<(Stated, Intent)> {
    let (intent, never) = (turn.intent(index), waived(turn, index));
    let tool = intent.tool;
    let is_optional = |at: ParameterId| turn.optional(tool).any(|(other, _)| other == at);
    let required: Arguments = intent.arguments.iter().filter(|(at, _)| !is_optional(*at)).cloned().collect();
    let (_, all) = turn.probe(tool, &required).filter(|_| required.len() < intent.arguments.len())?;
    let left_out: Vec<Row> = all.into_iter().filter(|row| !intent.rows.contains(row)).collect();
    // A second bound on one column would contradict the first.
    let column = |at: ParameterId| turn.parameter(tool, at).comparison.column();
    let is_open = |at: ParameterId| {
        // An id or a name with the wrong attributes is a contradiction, not a wish.
        let kind = &turn.pack.kinds[turn.parameter(tool, at).kind];
        let is_apart = |given: ParameterId| given != at && (column(at).is_none() || column(given) != column(at));
        (kind.listed || kind.ty != Type::Text)
            && !never.contains(&at)
            && intent.arguments.iter().all(|(given, _)| is_apart(*given))
    };
    (0..20).find_map(|_| {
        let at = random.weighted(turn.optional(tool).filter(|(at, _)| is_open(*at)))?;
        let stated = Stated { strict: false, ..turn.constrain(random, tool, at, &intent.arguments, &left_out)? };
        let emptied = turn.rewritten(intent, turn.with(tool, &intent.arguments, &stated))?;
        emptied.rows.is_empty().then_some((stated, emptied))
    })
}
