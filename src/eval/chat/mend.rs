//! Makes a fair target of a record that has no reasoning by step. The first release wrote those, and their plans and
//! reasoning state what only a later result shows.

use std::borrow::Cow;
use std::fmt::Write;

use super::learnt::{learnt, misstates, sentences};
use crate::base::error::Result;
use crate::base::text::find_word;
use crate::base::value::{Text, Value};
use crate::engine::pack::{GET_FROM_CACHE, SEEK_INFORMATION};
use crate::engine::record::{Dialogue, MentionForm, Move, Turn};
use crate::engine::session::replay::Replay;
use crate::engine::session::{Executor, FIRST_ROWS, Plan, ReadCell, Term};

/// The dialogue as it is put to a model. Its gold does the same as the record's.
pub fn mended<'r>(executor: &mut Executor, dialogue: &'r Dialogue) -> Result<Cow<'r, Dialogue>> {
    if dialogue.turns.iter().all(|turn| !turn.thoughts.is_empty()) {
        return Ok(Cow::Borrowed(dialogue));
    }
    let (mut mended, mut replay) = (dialogue.clone(), Replay::new(executor, dialogue)?);
    let (mut conversation, mut visit) = (String::new(), None);
    for turn in &mut mended.turns {
        replay.next_turn()?;
        if visit.replace(turn.visit) != Some(turn.visit) {
            conversation = dialogue.context.to_string();
        }
        _ = writeln!(conversation, " {}", turn.user);
        for mention in turn.mentions.iter().filter(|mention| !mention.has_form(MentionForm::Reference)) {
            _ = writeln!(conversation, "{}", mention.value);
        }
        let executor = &*replay.executor;
        let summaries = executor.cache.entries().iter().map(|entry| entry.result.summary(&executor.world));
        let shown = summaries.chain([conversation.as_str()]).collect::<Vec<_>>().join("\n");
        replay.run_gold()?;
        if turn.thoughts.is_empty() {
            mend(replay.executor, turn, &shown);
        }
        conversation.push_str(&turn.assistant);
    }
    Ok(Cow::Owned(mended))
}

fn mend(executor: &Executor, turn: &mut Turn, shown: &str) {
    let recorded = Plan::parse(&turn.plan, executor).ok().flatten().unwrap_or_default();
    let mut unseen = learnt(executor, turn, &recorded);
    unseen.retain(|cell| find_word(shown, &cell.text).is_none());

    let (mut plan, mut at_hand) = (recorded.clone(), Vec::new());
    plan.edit(&mut |target, term| {
        read_cells(term, &at_hand);
        let held = unseen.iter().filter(|cell| cell.term.source() == target.as_deref());
        // The latest result is the one that was sorted or narrowed to find the row.
        at_hand.splice(..0, held.filter(|cell| is_id(executor, cell)).cloned());
    });
    if plan != recorded {
        turn.plan = plan.print();
    }

    let think = std::mem::take(&mut turn.think);
    let steps = turn.calls.last().map_or(0, |call| call.step);
    let (mut thoughts, mut place) = (vec![String::new(); steps as usize + 1], 0);
    for sentence in sentences(&think) {
        if misstates(executor.world.pack, turn, sentence) {
            continue;
        }
        let states = |text: &Text| find_word(sentence, text).is_some();
        let first_seen =
            |cell: &ReadCell| unseen.iter().filter(|same| same.text == cell.text).map(|same| same.step).min();
        let values = unseen.iter().filter(|cell| states(&cell.text)).filter_map(first_seen).max();
        let keys =
            turn.calls.iter().filter(|call| call.name != GET_FROM_CACHE && states(&call.key)).map(|call| call.step);
        let needs = keys.chain(values).max().unwrap_or(0);
        if needs <= steps {
            place = needs.max(place);
            thoughts[place as usize].push_str(sentence);
        }
        turn.think.push_str(if values.is_none() { sentence } else { "" });
    }
    turn.think.truncate(turn.think.trim_end().len());
    turn.thoughts = thoughts.iter().map(|thought| thought.trim_end().to_owned()).collect();

    // After its opening sentence, the text names the closest pair of all, which may lie below the rows that are shown.
    let pairs = turn.answers.iter().filter_map(|answer| Some(&executor.cache.get(&answer.key)?.result.partners));
    let mut closest =
        pairs.filter_map(|pairs| (0..pairs.len()).min_by(|a, b| pairs[*a].miles.total_cmp(&pairs[*b].miles)));
    if turn.has_move(Move::Nearest) && closest.any(|row| row >= FIRST_ROWS) {
        turn.assistant = sentences(&turn.assistant).first().map_or("", |first| first.trim_end()).to_owned();
    }
}

fn is_id(executor: &Executor, cell: &ReadCell) -> bool {
    let kinds = executor.world.pack.kinds.iter();
    kinds.filter_map(|kind| kind.owner).any(|entity| executor.world.find(entity, &cell.value, true).is_some())
}

/// Has a call read the values that it spells out.
fn read_cells(term: &mut Term, cells: &[ReadCell]) {
    match term {
        Term::Call { name, positional, .. } if name == SEEK_INFORMATION => {
            if let [Term::Literal(Value::Text(question))] = &positional[..] {
                *positional = vec![Term::sentence(question, cells)];
            }
        }
        Term::Call { named, .. } => named.iter_mut().for_each(|(_, term)| read_cells(term, cells)),
        Term::Literal(value) => {
            let read = |item: &Value| cells.iter().find(|cell| cell.value == *item).map(|cell| cell.term.clone());
            let items = value.items().iter().map(|item| read(item).unwrap_or_else(|| Term::Literal(item.clone())));
            let mut items: Vec<Term> = items.collect();
            if items.iter().any(|item| item.source().is_some()) {
                *term = if matches!(value, Value::List(_)) { Term::List(items) } else { items.remove(0) };
            }
        }
        _ => {}
    }
}
