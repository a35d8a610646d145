//! Rule 7, for the facts in a turn's `tells`: the reply states each, and no other in its place.

use super::case::Case;
use super::explain::shortened;
use super::gold::Answer;
use crate::base::fault::{Fault, Reason};
use crate::engine::record::{Fact, Move};
use crate::engine::world::ToolResult;
use crate::reading::candidates::Candidate;
use crate::reading::facts::{Expected, Telling};
use crate::reading::{Prose, Vocabulary};

/// The rows of a result that a reply may be naming.
const ROWS: usize = 20;

pub(super) fn check(case: &Case, words: &Vocabulary, prose: &Prose) -> Option<Fault> {
    let (turn, pack) = (case.turn(), case.executor.world.pack);
    if turn.tells.is_empty() {
        return unnamed_rows(case, words, prose);
    }
    turn.tells.iter().find_map(|fact| {
        let answers = case.gold.answers.iter().map(|answer| answer.result.as_ref());
        let mut results = answers.chain(case.gold.effects.obtained.iter().map(|known| known.result.as_ref()));
        let source = results.find_map(|result| {
            let (column, _) = pack.entities[result.entity].visible().find(|(_, own)| own.name == fact.slot)?;
            Some((result, column))
        });
        let expected = match source {
            Some((result, column)) => words.fact(result.entity, column, &fact.value),
            None => Expected { slot: vec![fact.slot.to_string()], ..Expected::plain(fact.value.clone()) },
        };
        let got = match prose.tells(&expected) {
            Telling::Tells => return None,
            Telling::Other(other) => format!("but it says “{}”", shortened(&other)),
            Telling::Silent if source.is_some_and(|(result, _)| describes(case, words, prose, result, fact)) => {
                return None;
            }
            Telling::Silent => "which it does not state".into(),
        };
        // Where the reader cannot find the fact in the gold's own words, it does not know how the pack says it.
        let gold = Prose::new(&turn.assistant, turn.now.date());
        (gold.tells(&expected) == Telling::Tells || prose.strays_from(&gold, &expected))
            .then(|| Fault::new(Reason::WrongAnswer, format!("{}: expected {}, {got}", fact.slot, fact.value)))
    })
}

/// Rows that are in view need no call, so only words can show them: "Show me the rest".
fn unnamed_rows(case: &Case, words: &Vocabulary, prose: &Prose) -> Option<Fault> {
    let answer = case.gold.answers.iter().find(|answer| answer.in_view)?;
    let (turn, candidates) = (case.turn(), candidates(case, words, &answer.result));
    let is_silent = |prose: &Prose| prose.names(&candidates).is_empty();
    (is_silent(prose) && !is_silent(&Prose::new(&turn.assistant, turn.now.date())))
        .then(|| Fault::new(Reason::WrongAnswer, "it names none of the rows that were asked for"))
}

/// Whether the turn refuses by a record of which an earlier reply has told. Code sees no results, but it sees that.
pub(super) fn are_grounds_told(case: &Case, answer: &Answer) -> bool {
    let Some(words) = case.words.filter(|_| case.turn().has_move(Move::Forbidden)) else { return false };
    let Some(row) = answer.result.rows.get(answer.row.unwrap_or(0)) else { return false };
    let record = [words.candidate(answer.result.entity, |column| case.executor.world.cell(row, column))];
    let mut visit = case.gold.earlier.iter().rev().take_while(|turn| turn.visit == case.turn().visit);
    visit.any(|turn| !Prose::new(&turn.assistant, turn.now.date()).names(&record).is_empty())
}

fn candidates(case: &Case, words: &Vocabulary, result: &ToolResult) -> Vec<Candidate> {
    let rows = result.rows.iter().take(ROWS);
    rows.map(|row| words.candidate(result.entity, |column| case.executor.world.cell(row, column))).collect()
}

/// Whether the fact says which row is meant, and the text names that row in another way: "the 9:20 flight".
fn describes(case: &Case, words: &Vocabulary, prose: &Prose, result: &ToolResult, fact: &Fact) -> bool {
    let world = &case.executor.world;
    let entity = &world.pack.entities[result.entity];
    let Some(label) = entity.label.filter(|label| entity.columns[*label].name == fact.slot) else { return false };
    let mut candidates = candidates(case, words, result);
    // "The cheapest is $43" does not say which that is.
    for candidate in &mut candidates {
        candidate
            .marks
            .retain(|mark| case.turn().tells.iter().all(|told| told.value.as_f64().is_none() || told.value != *mark));
    }
    prose.names(&candidates).first().is_some_and(|at| world.cell(&result.rows[*at], label) == fact.value)
}
